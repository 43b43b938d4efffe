"""One restricted Boltzmann machine, and a stack of them trained in turn."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

from ctaskfw import Array, Rng, Space, Trials
from ctaskfw_learners import aligned, sizes
from ctaskfw_learners.aligned import padded
from ctaskfw_learners.boltzmann.network import Network
from ctaskfw_learners.boltzmann.settings import LayerSettings, in_range
from ctaskfw_learners.numerics import logistic, precision_for, require_bounded, softplus, stints

if TYPE_CHECKING:
    from ctaskfw_learners.kernels.contrastive import Side

_RATE = 0.2
_LONGEST = 100  # The mean squared length of input up to which that rate is safe.
# Persistent chains must keep up with the weights, and they mix ever more slowly as those grow.
# The rate holds until they have, since weights may take thousands of updates to leave zero.
_GROWN = 4.0
_PCD_RATE_HALVED_AFTER = 25  # Updates with a weight that large.
_VISIBLE_BIAS = -1.0986  # On a quarter of the time, as in Raudies et al.
_MOST_SURPLUS = 10  # Σ (mean activity − ¼)², over the inputs that are more active than that.
_WIDE_LAYER = 100


@attrs.frozen(eq=False, slots=False)
class Layer:
    """The visible units are the inputs and then any labels.

    `parameters` is flat and padded: the weights, the visible biases, the hidden biases. `gains`
    multiply the input to the hidden units and to the inputs. `connected` is inputs × hidden.
    """

    inputs: int
    labels: int
    hidden: int
    parameters: Array
    velocity: Array
    chains: Array | None = None
    gains: tuple[float, float] = (1.0, 1.0)
    connected: Array | None = None

    @classmethod
    def of(
        cls, weights: Array, visible_bias: Array, hidden_bias: Array, labels: int = 0
    ) -> "Layer":
        flat = _flat(weights, visible_bias, hidden_bias)
        return cls(len(weights) - labels, labels, len(hidden_bias), flat, np.zeros_like(flat))

    @cached_property
    def parts(self) -> tuple[Array, Array, Array]:
        """W, b and c of Eq. 4. The labels' weights U and biases d are their last rows."""
        visible = self.inputs + self.labels
        rows, columns = padded(visible), padded(self.hidden)
        flat = self.parameters.astype(float)
        weights, biases = flat[: rows * columns].reshape(rows, columns), flat[rows * columns :]
        return weights[:visible, : self.hidden], biases[:visible], biases[rows : rows + self.hidden]

    def hidden_fields(self, inputs: Array) -> Array:
        """The hidden units' input, with the labels off."""
        weights, _, c = self.parts
        kind = precision_for(weights)
        summed = np.asarray(inputs, kind) @ np.asarray(weights[: self.inputs], kind)
        return np.asarray(self.gains[0] * (summed + np.asarray(c, kind)))

    def up(self, inputs: Array) -> Array:
        return logistic(self.hidden_fields(inputs))

    def visible_fields(self, hidden: Array) -> Array:
        weights, b, _ = self.parts
        return np.asarray(self.gains[1] * (hidden @ weights[: self.inputs].T + b[: self.inputs]))

    def scores(self, inputs: Array) -> Array:
        """For each label k, the negative free energy: d_k + Σ_j softplus(xW + U_k + c)."""
        weights, b, _ = self.parts
        fields = self.hidden_fields(inputs)
        sums = [softplus(fields + row).sum(axis=1) for row in weights[self.inputs :]]
        return np.asarray(np.transpose(sums) + b[self.inputs :])

    def network(self) -> Network:
        return Network.layered([self.parts], self.labels)


def _flat(weights: Array, visible: Array, hidden: Array) -> Array:
    rows = np.zeros((padded(len(visible)), padded(len(hidden))))
    rows[: len(visible), : len(hidden)] = weights
    return aligned.copy(np.concatenate([rows.ravel(), aligned.copy(visible), aligned.copy(hidden)]))


def random_stack(s: LayerSettings, space: Space, rng: Rng) -> tuple[Layer, ...]:
    """Only the top layer has labels."""
    in_range(space.inputs)
    outer_weights = (space.n_inputs + space.n_responses) * s.hidden
    sizes.skip_past(outer_weights + s.inner_weights, sizes.WEIGHTS, "weights")
    sizes.skip_past(len(space.inputs) * s.depth * s.hidden, sizes.NUMBERS, "items × hidden units")
    stack = []
    for number in range(s.depth):
        inputs = s.hidden if number else space.n_inputs
        labels = space.n_responses * (number == s.depth - 1)
        weights = rng.normal(0, s.init_sd, (inputs + labels, s.hidden))
        visible = np.r_[_visible_biases(s, space, number), np.zeros(labels)]
        stack.append(Layer.of(weights, visible, np.full(s.hidden, s.hidden_bias), labels))
    return tuple(stack)


def _visible_biases(s: LayerSettings, space: Space, number: int) -> Array:
    """If many units are more active than their biases expect, the first updates turn every unit
    above them on for good, to make up the difference. So those start at their own log odds."""
    if s.visible_bias is not None:
        return np.full(s.hidden if number else space.n_inputs, s.visible_bias)
    if number:
        return np.full(s.hidden, s.hidden_bias if s.hidden > _WIDE_LAYER else _VISIBLE_BIAS)
    means = space.inputs.mean(axis=0).clip(0.01, 0.99)
    surplus = (means - 0.25).clip(0)
    if surplus @ surplus > _MOST_SURPLUS:
        return np.asarray(np.log(means / (1 - means)))
    return np.full(space.n_inputs, _VISIBLE_BIAS)


def _rate(s: LayerSettings, inputs: Array) -> float:
    """A step moves a hidden unit's input by x·x times as much, and can saturate it for good."""
    if s.rate is not None:
        return float(s.rate)
    squared_length = float(np.einsum("ij,ij->", inputs, inputs, dtype=float)) / len(inputs)
    return _RATE / max(1, squared_length / _LONGEST)


def train_stack(
    s: LayerSettings, stack: Sequence[Layer], trials: Trials, rng: Rng
) -> tuple[Layer, ...]:
    """Each layer learns from the hidden probabilities of the one below."""
    inputs, trained = trials.space.inputs, []
    for layer in stack:
        patterns, order = inputs, trials.rows
        if layer.labels:
            kinds, order = trials.distinct()
            patterns = np.hstack([inputs[kinds.rows], kinds.targets])
        trained.append(train(s, layer, patterns, order, rng)[0])
        inputs = trained[-1].up(inputs) if len(trained) < len(stack) else inputs
    return tuple(trained)


def train(
    s: LayerSettings, layer: Layer, patterns: Array, order: Array, rng: Rng
) -> tuple[Layer, "Side", "Side"]:
    """Train on the rows of `patterns` that `order` lists. Also returns the last samples."""
    from ctaskfw_learners.kernels import ascent, contrastive, generator, gibbs
    from ctaskfw_learners.kernels.contrastive import Batch, Parts, Schedule, Scratch, Side

    seed, units = generator.seeds(rng), layer.inputs + layer.labels
    batches = -(-len(order) // s.batch)
    size = -(-len(order) // batches)
    sizes.skip_past(size * (units + layer.hidden), sizes.NUMBERS, "trials in a batch × units")
    chains = layer.chains
    if s.sampler == "pcd" and chains is None:
        chains = rng.random((size, units)) < patterns[rng.choice(order, size)]
    persistent = 0 if chains is None else len(chains)
    visible = Side.of(units, layer.labels, layer.hidden, max(size, persistent), layer.gains[1])
    hidden = Side.of(layer.hidden, 0, units, max(size, persistent), layer.gains[0])
    if chains is not None:
        visible.bits[:, : padded(persistent)] = gibbs.pack(chains)

    theta, data, model = (
        Parts.of(aligned.copy(layer.parameters), units, layer.hidden) for _ in range(3)
    )
    connected = aligned.zeros(0)
    if layer.connected is not None:
        mask = np.vstack([layer.connected, np.ones((layer.labels, layer.hidden))])
        connected = _flat(mask, np.ones(units), np.ones(layer.hidden))
    rate = _rate(s, patterns[:, : layer.inputs])
    slowing = 1 / _PCD_RATE_HALVED_AFTER if s.rate is None and s.sampler == "pcd" else 0.0
    rule = ascent.Rule(rate, float(s.momentum), float(s.decay), theta.weights.size, connected)
    sparsity = (0.0, 0.0) if s.sparsity is None else (float(s.sparsity), float(s.sparsity_cost))
    schedule = Schedule(batches, int(s.steps), persistent, *sparsity, slowing, _GROWN, np.ones(1))
    patterns = aligned.copy(patterns)
    order = order.astype(np.uint32)
    velocity = aligned.copy(layer.velocity)
    work = (
        visible,
        hidden,
        data,
        model,
        Batch.of(patterns, size),
        Scratch.of(visible, hidden, len(order)),
        seed,
    )

    averaged, sums = min(s.average, s.epochs), np.zeros(len(velocity))
    for epochs, into in (s.epochs - averaged, sums[:0]), (averaged, sums):
        for stint in stints(epochs, len(order) * len(velocity) * s.steps):
            contrastive.train(
                theta, velocity, patterns, order, len(stint), schedule, rule, into, *work
            )
            require_bounded(theta.flat)
    parameters = (sums / (averaged * batches)).astype(np.float32) if averaged else theta.flat
    chains = gibbs.unpack(visible.bits, persistent, units) if persistent else None
    return (
        attrs.evolve(layer, parameters=parameters, velocity=velocity, chains=chains),
        visible,
        hidden,
    )
