"""Any member of the family as one symmetric network: P(x) ∝ exp(½ xᵀW x + bias·x)."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from ctaskfw import Array
from ctaskfw_learners.aligned import MANY_WEIGHTS
from ctaskfw_learners.numerics import logistic, softplus
from ctaskfw_learners.sizes import JOINED_UNITS, skip_past

# A large network's mean field is in 32-bit floats, as its training is.
_MOST_PRECISE, _COARSE = 500, 1e-5
_STRIP = 32


@attrs.frozen(eq=False, slots=False)
class Network:
    """The units are the inputs, the hidden layers from the lowest, and the one-hot labels.

    `sizes` counts the inputs and each hidden layer. Only neighbouring layers are connected,
    unless the network is `lateral`: then any two units may be.
    """

    weights: Array
    bias: Array
    sizes: tuple[int, ...]
    labels: int = 0
    lateral: bool = False

    @classmethod
    def layered(cls, parts: Sequence[tuple[Array, Array, Array]], labels: int) -> "Network":
        """From each layer's weights, visible biases and hidden biases. Where two layers meet their
        biases add up. The top one's last `labels` visible units are the labels."""
        sizes = [len(b) for _, b, _ in parts] + [len(parts[-1][2])]
        sizes[-2] -= labels
        starts, total = np.cumsum([0, *sizes]), sum(sizes) + labels
        skip_past(total, JOINED_UNITS, "units to treat as one network")
        weights, bias = np.zeros((total, total)), np.zeros(total)
        for number, (w, b, c) in enumerate(parts):
            below = np.arange(*starts[number : number + 2])
            above = np.arange(*starts[number + 1 : number + 3])
            below = np.r_[below, np.arange(total - len(b) + len(below), total)]
            weights[np.ix_(below, above)] = w
            bias[below] += b
            bias[above] += c
        return cls(weights + weights.T, bias, tuple(sizes), labels)

    @property
    def units(self) -> int:
        return len(self.bias)

    @property
    def inputs(self) -> int:
        return self.sizes[0]

    @cached_property
    def layers(self) -> list[slice]:
        """The inputs, each hidden layer, and the labels if there are any."""
        edges = np.cumsum([0, *self.sizes, self.labels]).tolist()
        return [slice(*pair) for pair in pairwise(edges) if pair[0] < pair[1]]

    @cached_property
    def hidden(self) -> slice:
        return slice(self.inputs, self.units - self.labels)

    @cached_property
    def blocks(self) -> list[tuple[slice, slice]]:
        """Groups of units that are independent given the rest, each with a range that it hears."""
        if self.lateral:
            singles = [slice(unit, unit + 1) for unit in range(self.hidden.stop)]
            return [
                (block, slice(0, self.units)) for block in singles + self.layers[len(self.sizes) :]
            ]
        # The first and the last layer each have one neighbour.
        near = [self.layers[1], *self.layers, self.layers[-2]]
        return [
            (layer, slice(min(below.start, above.start), max(below.stop, above.stop)))
            for below, layer, above in zip(near, self.layers, near[2:], strict=False)
        ]

    @cached_property
    def couplings(self) -> list[tuple[slice, slice]]:
        """Blocks of the weights that, with their transposes, hold all that are not 0. A small
        network is quicker as one."""
        is_whole = self.lateral or self.weights.size < MANY_WEIGHTS
        return [(slice(None), slice(None))] if is_whole else list(pairwise(self.layers))

    def connections(self) -> Array:
        """Units × units: 1 where there may be a weight."""
        connected = np.zeros(self.weights.shape, np.float32)
        for block, heard in self.blocks:
            connected[heard, block] = 1
            connected[block, block] = 0
        return connected

    def goodness(self, states: Array) -> Array:
        """Minus the energy of each row."""
        if not self.lateral:
            pairs = pairwise(self.layers)
            coupled = (
                np.einsum("ij,ij->i", states[:, a] @ self.weights[a, b], states[:, b])
                for a, b in pairs
            )
            return np.asarray(sum(coupled, states @ self.bias))
        on = np.flatnonzero(states.any(axis=0))
        states, weights = states[:, on], self.weights[np.ix_(on, on)]
        return np.asarray(((0.5 * states @ weights + self.bias[on]) * states).sum(axis=1))

    def clamped(self, inputs: Array, labels: Array | None = None) -> Array:
        """States with these inputs and labels, and the other units off."""
        states = np.zeros((len(inputs), self.units))
        states[:, : self.inputs] = inputs
        states[:, self.hidden.stop :] = 0 if labels is None else labels
        return states

    def mean_field(self, clamped: Array, tolerance: float = 1e-9, sweeps: int = 200) -> Array:
        """The states with each hidden unit's probability filled in (Salakhutdinov & Hinton 2009).

        The first pass goes up, with doubled input to all but the top layer, which makes up for
        the silence above. Then the layers take turns until they settle.
        """
        hidden, means = self.hidden, clamped.copy()
        shown = np.r_[0 : self.inputs, hidden.stop : self.units]
        is_large = self.units > _MOST_PRECISE
        kind: Any = np.float32 if is_large else float
        bias = self.bias[hidden].astype(kind)
        inner = self.weights[hidden, hidden].astype(kind, copy=False)
        given = clamped[:, shown].astype(kind) @ self.weights[shown, hidden].astype(kind) + bias
        tolerance = max(tolerance, _COARSE) if is_large else tolerance
        rows = np.arange(len(clamped))
        now = self._updated(np.zeros_like(given), given, inner, bias)
        for _ in range(sweeps if self.lateral or len(self.sizes) > 2 else 0):
            before, now = now, self._updated(now.copy(), given, inner)
            moving = abs(now - before).max(axis=1) >= tolerance
            if not moving.any():
                break
            if is_large and not moving.all():  # Rows that have settled cost no more.
                means[rows[~moving], hidden] = now[~moving]
                rows, now, given = rows[moving], now[moving], given[moving]
        means[rows, hidden] = now
        return means

    def _updated(self, now: Array, given: Array, inner: Array, bias: Array | None = None) -> Array:
        """One turn for each hidden layer or unit, in place. The first is given the `bias`."""
        if self.lateral:
            for start in range(0, now.shape[1], _STRIP):
                strip = slice(start, start + _STRIP)
                fields = (given[:, strip] + now @ inner[:, strip]).T.copy()
                own = now[:, strip].T.copy()
                changes, within = np.zeros_like(own), inner[strip, strip].T.copy()
                for unit in range(len(own)):
                    new = logistic(fields[unit] + within[unit, :unit] @ changes[:unit])
                    changes[unit], own[unit] = new - own[unit], new
                now[:, strip] = own.T
            return now
        layers = [slice(*pair) for pair in pairwise(np.cumsum([0, *self.sizes[1:]]).tolist())]
        for n, layer in enumerate(layers):
            above = layers[n + 1 : n + 2]
            heard = layers[max(0, n - 1) : n] + (above if bias is None else [])
            field = given[:, layer] + sum(now[:, other] @ inner[other, layer] for other in heard)
            now[:, layer] = logistic(
                2 * field - bias[layer] if above and bias is not None else field
            )
        return now

    def bound(self, means: Array) -> Array:
        """A lower bound on log Σ_h exp(goodness), for any independent hidden probabilities."""
        p = means[:, self.hidden].clip(1e-15, 1 - 1e-15)
        odds = np.log(p / (1 - p))
        return np.asarray(self.goodness(means) + (softplus(odds) - p * odds).sum(axis=1))
