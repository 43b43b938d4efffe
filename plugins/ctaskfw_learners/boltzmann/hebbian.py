"""Learning in a whole network at once, for `bm` and `dbm` (Reichert et al. 2013, Text S1, Eq. 1).

Δw_ij ∝ ⟨x_i x_j⟩ with the data clamped − ⟨x_i x_j⟩ running free.
"""

from collections.abc import Callable, Iterable, Iterator
from math import prod
from typing import TypeVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Space, Trials
from ctaskfw_learners import aligned, sizes
from ctaskfw_learners.aligned import padded
from ctaskfw_learners.boltzmann import likelihood
from ctaskfw_learners.boltzmann.chains import (
    Chains,
    Moments,
    Pairs,
    imagine,
    independent_states,
    moments,
)
from ctaskfw_learners.boltzmann.network import Network
from ctaskfw_learners.boltzmann.settings import Data, Settings, in_range
from ctaskfw_learners.numerics import logistic, require_bounded, softmax

Positive = Callable[[Network, Data], Moments]
Negative = Callable[[Network], Moments]


@attrs.frozen(eq=False)
class Machine:
    """`chains` are the persistent chains' states, and `data` the last trials."""

    network: Network
    velocity: Array | None = None
    chains: Array | None = None
    data: Data | None = None
    updates: int = 0


M = TypeVar("M", bound=Machine)


def require_room(space: Space, units: int, chains: int) -> None:
    """Each chain is a row of all the units, and in predicting, so is each item with each label."""
    sizes.skip_past(chains * units, sizes.NUMBERS, "chains × units")
    rows = len(space.inputs) * max(1, space.n_responses)
    sizes.skip_past(rows * units, sizes.NUMBERS, "items × responses × units")


def batches(trials: Trials, size: int, epochs: int, rng: Rng) -> Iterator[Data]:
    kinds, numbers = trials.distinct()
    for _ in range(epochs):
        for batch in np.array_split(rng.permutation(numbers), -(-len(numbers) // size)):
            counts = np.bincount(batch)
            present = np.flatnonzero(counts)
            yield Data(kinds.inputs[present], kinds.targets[present], counts[present] / len(batch))


class _Flat:
    """`numbers` has one for each of the network's `couplings`, which are its `weights`, and then
    one for each unit. `blocks` and `singles` are views of it."""

    def __init__(self, network: Network, pairs: Array, singles: Array) -> None:
        shapes = [network.weights[block].shape for block in network.couplings]
        ends = np.cumsum(list(map(prod, shapes)))
        self.weights = padded(int(ends[-1]))
        self.numbers = aligned.zeros(self.weights + padded(network.units))
        views = map(np.reshape, np.split(self.numbers, ends), shapes)
        self.blocks = list(zip(network.couplings, views, strict=True))
        self.singles = self.numbers[self.weights :][: network.units]
        self.fill(pairs, singles)

    def fill(self, pairs: Array | Pairs, singles: Array) -> None:
        for block, view in self.blocks:
            view[:] = pairs[block]
        self.singles[:] = singles


def learn(
    s: Settings,
    machine: M,
    lessons: Iterable[Data],
    positive: Positive,
    negative: Negative,
    rate: Callable[[int], float],
    connected: Array,
    blame: str,
) -> M:
    """One update for each batch. `rate` is given the number of updates so far."""
    from ctaskfw_learners.kernels.ascent import Rule, ascend

    network = machine.network
    theta, data, model = (_Flat(network, network.weights, network.bias) for _ in range(3))
    mask = _Flat(network, connected, network.bias).numbers[: theta.weights]
    velocity = aligned.copy(0 * theta.numbers if machine.velocity is None else machine.velocity)
    network = attrs.evolve(network, weights=network.weights.astype(np.float32), bias=theta.singles)
    updates = machine.updates
    for batch in lessons:
        data.fill(*positive(network, batch))
        model.fill(*negative(network))
        rule = Rule(float(rate(updates)), float(s.momentum), float(s.decay), theta.weights, mask)
        ascend(theta.numbers, velocity, data.numbers, model.numbers, 1, rule)
        require_bounded(theta.numbers, blame)
        for (rows, columns), block in theta.blocks:
            network.weights[rows, columns] = block
            if rows != columns:
                network.weights[columns, rows] = block.T
        updates += 1
    weights = network.weights.astype(float)
    network = attrs.evolve(
        network, weights=(weights + weights.T) / 2, bias=network.bias.astype(float)
    )
    return attrs.evolve(machine, network=network, velocity=velocity, updates=updates)


class Fantasies:
    """The negative phase from persistent chains, whose last `states` are kept."""

    def __init__(self, network: Network, states: Array, steps: int, rng: Rng) -> None:
        self.states, self._steps, self._chains = states, steps, Chains(network, states, rng)

    @classmethod
    def after(cls, machine: Machine, chains: int, steps: int, rng: Rng) -> "Fantasies":
        """They go on from the machine's chains, if it has any."""
        network, states = machine.network, machine.chains
        if states is None:
            states = independent_states(network, chains, rng)
        return cls(network, states, steps, rng)

    def __call__(self, network: Network) -> Moments:
        self._chains.weights[:], self._chains.bias[:] = network.weights, network.bias
        self.states = self._chains.step(self._steps)
        return moments(self.states, np.full(len(self.states), 1 / len(self.states)))


class WholeNetwork:
    """What `bm` and `dbm` do with a trained network."""

    __slots__ = ()

    def predict(self, state: Machine, inputs: Array) -> Array:
        return softmax(likelihood.log_weights(state.network, in_range(inputs))[0])

    def activity(self, state: Machine, inputs: Array) -> list[Array]:
        network = state.network
        means = network.mean_field(network.clamped(in_range(inputs)))
        return [means[:, layer] for layer in network.layers[1 : len(network.sizes)]]

    def receptive_fields(self, state: Machine) -> Array:
        return state.network.weights[state.network.layers[1], : state.network.inputs]

    def reconstruct(self, state: Machine, inputs: Array) -> Array:
        network = state.network
        means = network.mean_field(network.clamped(in_range(inputs)))
        return logistic((means @ network.weights + network.bias)[:, : network.inputs])

    def sample(
        self, state: Machine, known: Array, rng: Rng, steps: int, adaptation: float = 0.0
    ) -> Array:
        habits = (
            mean_field_moments(state.network, state.data) if adaptation and state.data else None
        )
        return imagine(state.network, known, rng, steps, adaptation, habits)

    def log_likelihood(self, state: Machine, inputs: Array, rng: Rng) -> tuple[Array, bool]:
        return likelihood.log_likelihood(state.network, in_range(inputs), rng)


def mean_field_moments(network: Network, data: Data) -> Moments:
    means = network.mean_field(network.clamped(data.inputs, data.labels), tolerance=1e-3, sweeps=30)
    return moments(means, data.shares)
