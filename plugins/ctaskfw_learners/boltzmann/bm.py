"""The general Boltzmann machine."""

from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Skip, Space, Trials, param
from ctaskfw_learners import sizes
from ctaskfw_learners.boltzmann import hebbian
from ctaskfw_learners.boltzmann.chains import Chains, Moments, moments
from ctaskfw_learners.boltzmann.hebbian import Fantasies, Machine, WholeNetwork
from ctaskfw_learners.boltzmann.likelihood import all_states
from ctaskfw_learners.boltzmann.network import Network
from ctaskfw_learners.boltzmann.settings import Data, Settings, in_range
from ctaskfw_papers import REICHERT

_MOST_UNITS = 5000


@attrs.frozen(kw_only=True)
class Bm(Settings, WholeNetwork):
    """A general Boltzmann machine, with any two units connected (Reichert et al. 2013, Text S1).

    Δw_ij ∝ ⟨x_i x_j⟩ clamped − ⟨x_i x_j⟩ free: a Hebbian and an anti-Hebbian phase. Each is exact
    while it has at most `exact` free units. Beyond that it is sampled, the free phase by
    persistent chains.
    """

    cite: ClassVar[str] = REICHERT
    hidden: int = param(6, 1, 1000, doc="hidden units")
    rate: float = param(0.2, 0, doc="learning rate")
    init_sd: float = param(1.0, 0, doc="spread of the first weights")
    steps: int = param(5, 1, sizes.STEPS, doc="Gibbs steps in a sampled phase")
    chains: int = param(100, 1, sizes.CHAINS, doc="persistent chains")
    exact: int = param(14, 0, 22, doc="the most free units that are enumerated")
    unlearning: float = param(1.0, 0, 1, fit=False, doc="the strength of the negative phase")

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        sizes.require(self.chains * self.hidden, sizes.NUMBERS, "chains × hidden units")

    def init(self, space: Space, rng: Rng) -> Machine:
        in_range(space.inputs)
        units = space.n_inputs + self.hidden + space.n_responses
        if units > _MOST_UNITS:
            raise Skip(
                f"{units:,} units are too many to connect all pairs; the limit is {_MOST_UNITS:,}"
            )
        hebbian.require_room(space, units, self.chains)
        self._require_enumerable(space, units)
        drawn = rng.normal(0, self.init_sd, (units, units)).astype(np.float32)
        upper = np.triu(drawn, 1).astype(float)
        network = Network(
            upper + upper.T,
            np.zeros(units),
            (space.n_inputs, self.hidden),
            space.n_responses,
            lateral=True,
        )
        return Machine(attrs.evolve(network, weights=network.weights * network.connections()))

    def learn(self, state: Machine, trials: Trials, rng: Rng) -> Machine:
        network, fantasies = state.network, None
        if network.hidden.stop > self.exact:
            fantasies = Fantasies.after(state, self.chains, self.steps, rng)

        def negative(network: Network) -> Moments:
            pairs, singles = (fantasies or free_moments)(network)
            return self.unlearning * pairs[:, :], self.unlearning * singles

        positive = (
            clamped_moments
            if self.hidden <= self.exact
            else _Inference(network, self.chains, self.steps, rng)
        )
        lessons = hebbian.batches(trials, self.batch, self.epochs, rng)
        learned = hebbian.learn(
            self,
            state,
            lessons,
            positive,
            negative,
            lambda _: self.rate,
            network.connections(),
            "rate",
        )
        return attrs.evolve(
            learned, chains=fantasies.states if fantasies else None, data=Data.of(trials)
        )

    def _require_enumerable(self, space: Space, units: int) -> None:
        """The exact phases have a table with a column for each state that they sum over."""
        what, labels = "numbers for an exact phase (lower 'exact')", max(1, space.n_responses)
        if self.hidden <= self.exact:
            rows = units + min(self.batch, len(space.inputs) * labels)
            sizes.skip_past(rows * 2**self.hidden, sizes.NUMBERS, what)
        if (free := space.n_inputs + self.hidden) <= self.exact:
            sizes.skip_past(labels * max(2**free, 2 ** (free // 2) * units), sizes.NUMBERS, what)


def _joint(network: Network, first: Array, second: Array) -> Array:
    """The goodness of each row of `first` plus each row of `second`, which set different units."""
    return np.asarray(
        network.goodness(first)[:, None]
        + network.goodness(second)
        + first @ network.weights @ second.T
    )


def _moments(first: Array, second: Array, chances: Array) -> Moments:
    a, b, across = chances.sum(axis=1), chances.sum(axis=0), first.T @ chances @ second
    within = (first.T * a) @ first + (second.T * b) @ second
    return within + across + across.T, a @ first + b @ second


def _states_of(network: Network, units: slice) -> Array:
    states = np.zeros((2 ** (units.stop - units.start), network.units))
    states[:, units] = all_states(units.stop - units.start)
    return states


def clamped_moments(network: Network, data: Data) -> Moments:
    """The exact positive phase."""
    visible, hidden = network.clamped(data.inputs, data.labels), _states_of(network, network.hidden)
    goodness = _joint(network, visible, hidden)
    odds = np.exp(goodness - goodness.max(axis=1, keepdims=True))
    return _moments(visible, hidden, odds * (data.shares / odds.sum(axis=1))[:, None])


def free_moments(network: Network) -> Moments:
    """The exact negative phase, from a table of one half of the units against the other."""
    half, stop = network.hidden.stop // 2, network.hidden.stop
    first, second = _states_of(network, slice(0, half)), _states_of(network, slice(half, stop))
    if network.labels:
        first = (first + np.eye(network.units)[stop:, None]).reshape(-1, network.units)
    goodness = _joint(network, first, second)
    odds = np.exp(goodness - goodness.max())
    return _moments(first, second, odds / odds.sum())


class _Inference:
    """The sampled positive phase: chains with the data clamped, from the hidden units off."""

    def __init__(self, network: Network, chains: int, steps: int, rng: Rng) -> None:
        free = np.zeros(network.units, bool)
        free[network.hidden] = True
        self._count, self._steps, self._rng = chains, steps, rng
        self._chains = Chains(network, np.zeros((chains, network.units)), rng, free)

    def __call__(self, network: Network, data: Data) -> Moments:
        quantiles = (np.arange(self._count) + self._rng.random()) / self._count
        rows = np.searchsorted(data.shares.cumsum()[:-1], quantiles)
        clamped = network.clamped(data.inputs[rows], data.labels[rows])
        self._chains.weights[:], self._chains.bias[:] = network.weights, network.bias
        self._chains.restart(self._rng.random(clamped.shape) < clamped)
        return moments(self._chains.step(self._steps), np.full(self._count, 1 / self._count))
