"""A Bayesian observer that sorts each factor's levels into groups."""

from functools import cache, lru_cache
from itertools import product
from math import factorial, log, prod
from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Skip, Space, Trials, param
from ctaskfw_learners.numerics import softmax
from ctaskfw_learners.sizes import NUMBERS, require, skip_past

_MOST_COMBINATIONS = 2_000_000
_MOST_LEVELS = 1000
_MOST_ENUMERATED = 1_000_000  # Partitions × items.
_MOST_SWEEPS = 1_000_000  # Over all the chains.
_MOST_TABULATED = 100_000
_BELL = 1, 1, 2, 5, 15, 52, 203, 877, 4140, 21147  # The partitions of 0, 1, 2, … things.


@attrs.frozen(eq=False)
class _Levels:
    """Levels numbered across factors. A quantity's levels are its `values` in training."""

    space: Space
    values: list[Array | None]
    starts: Array
    items: Array = attrs.field(init=False)

    @items.default
    def _trained(self) -> Array:
        _, items, shares = self.read(self.space.inputs)
        if (shares < 1).any():
            raise Skip("each trained item needs one level of each factor")
        return items

    @property
    def sizes(self) -> list[int]:
        return list(map(int, np.diff(self.starts)))

    def read(self, inputs: Array) -> tuple[Array, Array, Array]:
        """Each combination of levels that a row could be: the row, the levels, and their share."""
        rows = np.arange(len(inputs))
        items = np.empty((len(inputs), 0), int)
        shares = np.ones(len(inputs))
        for columns, values, start in zip(
            self.space.factors, self.values, self.starts, strict=False
        ):
            part = inputs[:, columns]
            if values is not None:
                part = np.eye(len(values))[abs(part - values).argmin(axis=1)]
            part = part + ~part.any(axis=1, keepdims=True)
            which, levels = np.nonzero(part[rows])
            rows, items = rows[which], np.column_stack([items[which], start + levels])
            shares = shares[which] * part[rows, levels] / part.sum(axis=1)[rows]
        return rows, items, shares

    def slots(self) -> Array:
        return np.full(prod(self.sizes), -1, np.int32)


@lru_cache(maxsize=16)
def _levels(space: Space) -> _Levels:
    values = [
        np.unique(space.inputs[:, each]) if len(each) == 1 else None for each in space.factors
    ]
    sizes = [
        len(each if found is None else found)
        for each, found in zip(space.factors, values, strict=True)
    ]
    if prod(sizes) > _MOST_COMBINATIONS or max(sizes) > _MOST_LEVELS:
        raise Skip(
            f"the factors have over {_MOST_COMBINATIONS:,} combinations of levels, "
            f"or one has over {_MOST_LEVELS:,}"
        )
    return _Levels(space, values, np.cumsum([0, *sizes]))


@cache
def _partitions(size: int) -> list[tuple[int, ...]]:
    found: list[tuple[int, ...]] = [()]
    for _ in range(size):
        found = [(*old, group) for old in found for group in range(max(old, default=-1) + 2)]
    return found


@lru_cache(maxsize=4)
def _all_partitions(sizes: tuple[int, ...], concentration: float) -> tuple[Array, Array]:
    """Every partition of every factor, with its log prior under the Chinese restaurant process."""

    def log_prior(groups: tuple[int, ...]) -> float:
        return sum(log(concentration * factorial(size - 1)) for size in np.bincount(groups))

    each = [_partitions(size) for size in sizes]
    priors = product(*([log_prior(groups) for groups in factor] for factor in each))
    partitions = np.array([sum(parts, ()) for parts in product(*each)])
    return partitions, np.array(list(priors)).sum(axis=1)


@attrs.frozen(eq=False)
class Belief:
    """Partitions with their probabilities, given `counts` of training inputs × responses."""

    counts: Array
    partitions: Array
    probabilities: Array
    space: Space


@attrs.frozen
class LatentGroups:
    """A Bayesian observer that groups levels which behave alike (an infinite relational model).

    Each factor's levels are partitioned under a Chinese restaurant prior, and each block of the
    product has its own Dirichlet distribution of responses. Predictions average over partitions:
    exactly while partitions × items is under a million, and by Gibbs sampling beyond. A
    quantity's levels are its trained values, and another value counts as the nearest.
    """

    cite: ClassVar[str] = (
        "Kemp, Tenenbaum, Griffiths, Yamada & Ueda (2006). Proceedings of AAAI 21."
    )
    invariants: ClassVar = "chunks", "relabel-inputs", "relabel-responses"
    concentration: float = param(1.0, 1e-3, fit=(1e-3, 20), doc="readiness to make new groups")
    prior: float = param(
        0.1, 1e-3, fit=(1e-3, 20), doc="imagined trials with each response in a block"
    )
    chains: int = param(8, 1, 10_000, doc="Gibbs chains, where sampling is needed")
    sweeps: int = param(60, 2, _MOST_SWEEPS, doc="sweeps of each chain; the later half are kept")

    def __attrs_post_init__(self) -> None:
        require(self.chains * self.sweeps, _MOST_SWEEPS, "sweeps in all (chains × sweeps)")

    def init(self, space: Space, rng: Rng) -> Belief:
        sizes = _levels(space).sizes
        skip_past(self.chains * self.sweeps * sum(sizes), NUMBERS, "chains × sweeps × levels")
        blocks = min(prod(sizes), max(sizes) * len(space.inputs))
        skip_past(blocks * space.n_responses, NUMBERS, "combinations of levels × responses")
        counts = np.zeros((len(space.inputs), space.n_responses))
        return Belief(counts, np.zeros((1, sum(sizes)), int), np.ones(1), space)

    def learn(self, state: Belief, trials: Trials, rng: Rng) -> Belief:
        from ctaskfw_learners.kernels.partitions import assess

        levels, counts = _levels(state.space), state.counts + trials.counts()
        enumerable = max(levels.sizes) < len(_BELL)
        if (
            enumerable
            and prod(_BELL[size] for size in levels.sizes) * len(counts) <= _MOST_ENUMERATED
        ):
            partitions, priors = _all_partitions(tuple(levels.sizes), self.concentration)
            scores = priors.copy()
            assess(
                partitions,
                levels.starts,
                levels.items,
                counts,
                float(self.prior),
                levels.slots(),
                scores,
                np.empty((0, 0)),
            )
            probabilities = softmax(scores[None])[0]
        else:
            partitions = self.sample_partitions(state.space, counts, rng)
            probabilities = np.full(len(partitions), 1 / len(partitions))
        likely = probabilities > 1e-16
        return Belief(counts, partitions[likely], probabilities[likely], state.space)

    def predict(self, state: Belief, inputs: Array) -> Array:
        from ctaskfw_learners.kernels.partitions import assess

        levels = _levels(state.space)
        rows, asked, shares = levels.read(inputs)
        items = np.concatenate([asked, levels.items])
        found = np.zeros((len(asked), state.space.n_responses))
        counts = np.concatenate([found, state.counts])
        assess(
            state.partitions,
            levels.starts,
            items,
            counts,
            float(self.prior),
            levels.slots(),
            state.probabilities,
            found,
        )
        return np.asarray(
            np.add.reduceat(found * shares[:, None], np.searchsorted(rows, np.arange(len(inputs))))
        )

    def sample_partitions(self, space: Space, counts: Array, rng: Rng) -> Array:
        from scipy.special import gammaln

        from ctaskfw_learners.kernels.partitions import resample

        levels, samples = _levels(space), []
        orders = [np.argsort(column, kind="stable") for column in levels.items.T]
        with_totals = np.c_[counts, counts.sum(axis=1)].astype(np.int32)
        priors = self.prior * np.array([1.0, space.n_responses])
        tables = gammaln(priors[:, None] + np.arange(min(counts.sum() + 1, _MOST_TABULATED)))
        given = with_totals, float(self.concentration), priors, tables, levels.slots()
        for _ in range(self.chains):
            # Chains start with every level apart: it is far easier to merge groups than to
            # split them.
            groups = np.concatenate([np.arange(size) for size in levels.sizes])
            for sweep in range(self.sweeps):
                for factor, size in enumerate(levels.sizes):
                    noise = rng.gumbel(size=(size, size))
                    resample(
                        groups, factor, levels.starts, levels.items, orders[factor], *given, noise
                    )
                if 2 * sweep >= self.sweeps:
                    samples.append(groups.copy())
        return np.array(samples)
