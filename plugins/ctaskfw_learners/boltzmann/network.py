"""Any member of the family as one symmetric network: P(x) ∝ exp(½ xᵀW x + bias·x)."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import attrs
import numpy as np

from ctaskfw import Array
from ctaskfw_learners.numerics import logistic, softplus
from ctaskfw_learners.sizes import JOINED_UNITS, skip_past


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
            below, above = (
                np.arange(*starts[number : number + 2]),
                np.arange(*starts[number + 1 : number + 3]),
            )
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

    def connections(self) -> Array:
        """Units × units: 1 where there may be a weight."""
        connected = np.zeros(self.weights.shape, np.float32)
        for block, heard in self.blocks:
            connected[heard, block] = 1
            connected[block, block] = 0
        return connected

    def goodness(self, states: Array) -> Array:
        """Minus the energy of each row."""
        return np.asarray(((0.5 * states @ self.weights + self.bias) * states).sum(axis=1))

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
        means = clamped.copy()
        given = clamped @ self.weights[:, self.hidden] + self.bias[self.hidden]
        hidden, inner = np.zeros_like(given), self.weights[self.hidden, self.hidden]
        blocks = [
            (
                slice(block.start - self.inputs, block.stop - self.inputs),
                slice(max(0, heard.start - self.inputs), heard.stop - self.inputs),
            )
            for block, heard in self.blocks
            if self.inputs <= block.start < self.hidden.stop
        ]
        for block, heard in blocks:
            field = given[:, block] + hidden[:, heard] @ inner[heard, block]
            doubled = not self.lateral and block is not blocks[-1][0]
            hidden[:, block] = logistic(
                2 * field - self.bias[self.hidden][block] if doubled else field
            )
        for _ in range(sweeps if len(blocks) > 1 else 0):
            before = hidden.copy()
            for block, heard in blocks:
                hidden[:, block] = logistic(
                    given[:, block] + hidden[:, heard] @ inner[heard, block]
                )
            if abs(hidden - before).max() < tolerance:
                break
        means[:, self.hidden] = hidden
        return means

    def bound(self, means: Array) -> Array:
        """A lower bound on log Σ_h exp(goodness), for any independent hidden probabilities."""
        p = means[:, self.hidden].clip(1e-15, 1 - 1e-15)
        odds = np.log(p / (1 - p))
        return np.asarray(self.goodness(means) + (softplus(odds) - p * odds).sum(axis=1))
