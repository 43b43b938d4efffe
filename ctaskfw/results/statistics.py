"""Means, intervals and paired comparisons. The run is always the unit."""

from collections.abc import Sequence
from functools import cache
from math import nan, sqrt

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.trials import Array

LEVEL = 0.95
_ROUNDING = 1e-12


@attrs.frozen
class Estimate:
    """A mean over `n` runs, with its standard error and 95% confidence interval."""

    mean: float
    sem: float
    n: int
    low: float
    high: float

    def __str__(self) -> str:
        return brief(self.mean, self.sem, self.n)


def brief(mean: float, sem: float, n: int) -> str:
    digits = 3 if abs(mean) < 10 else 2 if abs(mean) < 100 else 1
    return f"{mean:.{digits}f}" + (f" ± {sem:.{digits}f}" if n > 1 else "")


def mean_and_sem(values: Array) -> tuple[float, float, int]:
    values = values[~np.isnan(values)]
    n = len(values)
    if n < 2:
        return float(values[0]) if n else nan, nan, n
    if np.ptp(values) <= _ROUNDING * max(1, abs(values[0])):
        return float(values[0]), 0.0, n
    return float(values.mean()), float(values.std(ddof=1) / sqrt(n)), n


def estimate(values: Array | Sequence[float], bounds: Sequence[float] | None = None) -> Estimate:
    """The mean of one value per run, with Student's interval, cut to the metric's `bounds`.

    A run with no value, given as NaN, is left out of `n`.

    When all runs agree, that interval has no width, though a rare other outcome may have gone
    unseen. The interval then allows for one, as likely as Clopper and Pearson permit and as far
    off as the bounds permit. Without bounds there is no honest interval, and it is NaN.
    """
    mean, sem, n = mean_and_sem(np.asarray(values, float))
    if sem > 0:
        half = _critical_t(n - 1) * sem
        lowest, highest = bounds or (-np.inf, np.inf)
        return Estimate(mean, sem, n, max(mean - half, lowest), min(mean + half, highest))
    if not bounds or not n:
        return Estimate(mean, sem, n, nan, nan)
    unseen = 1 - ((1 - LEVEL) / 2) ** (1 / n)
    return Estimate(mean, sem, n, *(mean + unseen * (bound - mean) for bound in bounds))


@cache
def _critical_t(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + LEVEL) / 2))


@attrs.frozen
class Comparison:
    """First minus second, paired by run. It is true if the first is reliably lower.

    `effect_size` is Cohen's d of the differences, and `p` is two-sided.
    """

    difference: Estimate
    effect_size: float
    p: float

    def __bool__(self) -> bool:
        return self.difference.mean < 0 and self.p < 1 - LEVEL

    def __str__(self) -> str:
        return f"difference {self.difference}, d = {self.effect_size:.2f}, p = {self.p:.2g}"


def paired(
    first: Array, second: Array | float, bounds: Sequence[float] | None = None
) -> Comparison:
    """A paired t test or, if every run differs by the same amount, the exact sign test."""
    from scipy.special import stdtr

    if np.ndim(second) and np.shape(first) != np.shape(second):
        raise UsageError(
            f"Pairs need as many values on each side, not {np.size(first)} and {np.size(second)}."
        )
    span = (bounds[0] - bounds[1], bounds[1] - bounds[0]) if bounds else None
    difference = estimate(np.asarray(first, float) - second, span)
    mean, sem, n = difference.mean, difference.sem, difference.n
    if sem > 0:
        return Comparison(
            difference, mean / (sem * sqrt(n)), float(2 * stdtr(n - 1, -abs(mean / sem)))
        )
    if not abs(mean) > _ROUNDING:
        return Comparison(difference, 0.0, 1.0)
    return Comparison(difference, nan, 2.0 ** (1 - n))


def holm(p: Sequence[float]) -> Array:
    """p values corrected for the whole family of tests."""
    order = np.argsort(p)
    scaled, corrected = np.asarray(p)[order] * np.arange(len(p), 0, -1), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(scaled).clip(max=1)
    return corrected
