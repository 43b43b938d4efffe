"""The group distribution that maximises the marginal likelihood (after Huys et al. 2011).

The logit of each parameter's place in its range is normal across subjects. Each round draws from
every subject's posterior, and reweights those draws to move the group's means and spreads.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import count

import attrs
import numpy as np

from ctaskfw.contracts.trials import Array, Rng

LEAST_SUBJECTS = 3
_FARTHEST, _NARROWEST, _WIDEST = 14.0, 0.03, 8.0  # In logits.
_FIRST_SD = 3.0
_MOST_ROUNDS, _MOST_PEAKS = 12, 3
_WITHIN_REACH = 8  # A lower peak of the first round may yet win by this much log evidence.
_SETTLED = 0.3  # The gain in log evidence from one more round.
_FEWEST_EFFECTIVE = 10


@attrs.frozen(eq=False, slots=False)
class Sample:
    """`logits` is subjects × draws × parameters, and `log_weights` lacks only the group's density.

    A `group` is the means followed by the logarithms of the standard deviations.
    """

    logits: Array
    log_weights: Array

    @cached_property
    def _powers(self) -> Array:
        return np.concatenate([self.logits, self.logits**2], axis=2, dtype=float)

    def pooled(self, other: "Sample | None") -> "Sample":
        """Each one's weights average to the evidence, so theirs do together."""
        if other is None:
            return self
        pairs = (self.logits, other.logits), (self.log_weights, other.log_weights)
        return Sample(*(np.concatenate(pair, axis=1) for pair in pairs))

    def weigh(self, group: Array) -> tuple[Array, Array]:
        """Each subject's log evidence, and the share of each of their draws."""
        mean, sd = _parts(group)
        logs = self._powers @ np.r_[mean / sd**2, -0.5 / sd**2] + self.log_weights
        largest = logs.max(axis=1, keepdims=True)
        weights = np.exp(logs - largest, out=logs)
        sums = weights.sum(axis=1, keepdims=True)
        constant = (mean**2 / sd**2 / 2 + np.log(sd)).sum() + np.log(weights.shape[1])
        return (largest + np.log(sums))[:, 0] - constant, weights / sums

    def loss(self, group: Array) -> tuple[float, Array]:
        """The negative log evidence of all subjects, and its gradient."""
        (mean, sd), (evidence, shares) = _parts(group), self.weigh(group)
        first, second = np.split(shares.ravel() @ self._powers.reshape(-1, len(group)), 2)
        n = len(evidence)
        spread = second - 2 * mean * first + n * mean**2
        return -evidence.sum(), -np.r_[(first - n * mean) / sd**2, spread / sd**2 - n]

    def climb(self, start: Array, low: Array, high: Array) -> tuple[Array, float]:
        """The best group within the bounds, and its log evidence."""
        from scipy.optimize import minimize

        bounds, enough = list(zip(low, high, strict=True)), 1e-3 / max(1, abs(self.loss(start)[0]))
        found = minimize(
            self.loss,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"ftol": enough / 10},
        )
        return found.x, -float(found.fun)


Draw = Callable[[Array, Array, int, int], Sample]  # From the means, sds, draws and a stream.


@attrs.frozen(eq=False, slots=False)
class Hierarchy:
    sample: Sample
    group: Array
    is_steady: bool

    @cached_property
    def weighed(self) -> tuple[Array, Array]:
        return self.sample.weigh(self.group)

    @property
    def mean(self) -> Array:
        return _parts(self.group)[0]

    @property
    def sd(self) -> Array:
        return _parts(self.group)[1]

    @property
    def effective_draws(self) -> Array:
        return np.asarray(1 / (self.weighed[1] ** 2).sum(axis=1))

    @property
    def evidence_errors(self) -> Array:
        """As if the draws were independent. They are spread more evenly, so this errs high."""
        return np.asarray(np.sqrt(abs(1 / self.effective_draws - 1 / self.sample.logits.shape[1])))

    @property
    def is_settled(self) -> bool:
        return bool(self.is_steady and self.effective_draws.min() >= _FEWEST_EFFECTIVE)

    @cached_property
    def mean_errors(self) -> Array:
        """From the curvature of the log evidence."""
        size, n, step = len(self.mean), len(self.sample.logits), 1e-4
        moves = step * np.eye(2 * size)
        slopes = [
            self.sample.loss(self.group + m)[1] - self.sample.loss(self.group - m)[1] for m in moves
        ]
        curvature = (np.array(slopes) + np.transpose(slopes)) / (4 * step)
        # A spread that has shrunk to nothing is held there.
        kept = np.r_[np.ones(size, bool), np.diag(curvature)[size:] > 0.5]
        sharpness, axes = np.linalg.eigh(curvature[np.ix_(kept, kept)])
        variances = (axes**2 / sharpness.clip(1 / _FARTHEST**2)).sum(axis=1)[:size]
        return np.asarray(np.sqrt(variances * n / (n - 1)))


def fit_hierarchy(draw: Draw, centre: Array, rng: Rng) -> Hierarchy:
    """The evidence can have several peaks, so each that a broad first sample shows is climbed."""
    size, streams = len(centre), count(1)
    draws = 2 ** int(np.ceil(np.log2(256 * size)))
    first = draw(centre, np.full(size, _FIRST_SD), 2 * draws, next(streams))
    reached: list[tuple[Hierarchy, float]] = []

    def settle(group: Array, draws: int, earlier: Sample | None = None) -> tuple[Hierarchy, float]:
        for _ in range(_MOST_ROUNDS):
            sample = draw(*_parts(group), draws, next(streams)).pooled(earlier)
            before = -sample.loss(group)[0]
            group, evidence = sample.climb(group, *_trusted(group))
            if steady := evidence - before < _SETTLED:
                break
        return Hierarchy(sample, group, steady), evidence

    for peak in _peaks(first, rng):
        if not any(_is_near(peak, other.group) for other, _ in reached):
            reached.append(settle(peak, draws))
    best = max(reached, key=lambda peak: peak[1])[0]
    # Few subjects say little, and are cheap, so they get more draws.
    if len(first.logits) < 100:
        return settle(best.group, 8 * draws)[0]
    return settle(best.group, draws, best.sample)[0]


def _peaks(sample: Sample, rng: Rng) -> list[Array]:
    size = sample.logits.shape[2]
    broad = np.r_[sample.logits.mean(axis=(0, 1)), np.full(size, np.log(_FIRST_SD))]
    _, shares = sample.weigh(broad)
    middle = np.median((shares[..., None] * sample.logits).sum(axis=1), axis=0)
    spreads = [np.ones(size), *(2 - 1.6 * np.eye(size)), *rng.choice([0.4, 2], (4, size))]
    low = np.r_[np.full(size, -_FARTHEST), np.full(size, np.log(0.25))]
    high = np.r_[np.full(size, _FARTHEST), np.full(size, np.log(_WIDEST))]
    found = [sample.climb(np.r_[middle, np.log(sd)], low, high) for sd in spreads]
    found.sort(key=lambda peak: -peak[1])
    peaks: list[Array] = []
    for group, evidence in found:
        if evidence > found[0][1] - _WITHIN_REACH and not any(_is_near(group, p) for p in peaks):
            peaks.append(group)
    return peaks[:_MOST_PEAKS]


def _is_near(first: Array, second: Array) -> bool:
    (means, sds), (other_means, other_sds) = _parts(first), _parts(second)
    scale = 0.25 + 0.25 * np.minimum(sds, other_sds)
    return bool((abs(means - other_means) < scale).all() and (abs(sds - other_sds) < scale).all())


def _trusted(group: Array) -> tuple[Array, Array]:
    """How far draws from one group distribution can speak for another."""
    mean, sd = _parts(group)
    low = np.r_[(mean - 2 * sd).clip(-_FARTHEST), np.log((0.4 * sd).clip(_NARROWEST))]
    high = np.r_[(mean + 2 * sd).clip(max=_FARTHEST), np.log((1.8 * sd).clip(max=_WIDEST))]
    return low, high


def _parts(group: Array) -> tuple[Array, Array]:
    mean, log_sd = np.split(group, 2)
    return mean, np.exp(log_sd)
