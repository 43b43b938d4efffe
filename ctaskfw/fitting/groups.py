"""Each group's distribution of each parameter, and the differences between groups."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.trials import Array
from ctaskfw.fitting.fits import Fit
from ctaskfw.results.statistics import LEVEL

_RESAMPLES = 4000
_TAILS = 50 * (1 - LEVEL), 50 * (1 + LEVEL)
_EDGE = 1e-6  # An estimate on a bound has no logit, so it counts as this far inside.


@attrs.frozen(eq=False)
class Distribution:
    """One parameter in one group. `mean` and `sd` are of logits, and the `median` is in its own
    units. `means` and `medians` are draws that show how uncertain those are."""

    mean: float
    sd: float
    median: float
    means: Array
    medians: Array

    @classmethod
    def of_estimates(cls, values: Array, low: float, high: float, seed: int) -> "Distribution":
        """Of separate fits, with the subjects resampled."""
        places = ((values - low) / (high - low)).clip(_EDGE, 1 - _EDGE)
        logits = np.log(places / (1 - places))
        if len(values) < 2:
            return cls(logits[0], np.nan, values[0], np.full(1, np.nan), np.full(1, np.nan))
        rng = np.random.default_rng(seed)
        picks = (rng.integers(len(values), size=(_RESAMPLES // 20, len(values))) for _ in range(20))
        pairs = [(logits[each].mean(axis=1), np.median(values[each], axis=1)) for each in picks]
        means, medians = np.concatenate(pairs, axis=1)
        return cls(logits.mean(), logits.std(ddof=1), float(np.median(values)), means, medians)

    @classmethod
    def of_hierarchy(
        cls, mean: float, sd: float, error: float, subjects: int, low: float, high: float, seed: int
    ) -> "Distribution":
        """With Student's distribution for the mean."""
        from scipy.special import expit, stdtrit

        quantiles = stdtrit(subjects - 1, (np.arange(_RESAMPLES) + 0.5) / _RESAMPLES)
        means = mean + error * np.random.default_rng(seed).permutation(quantiles)
        span = high - low
        return cls(mean, sd, float(low + span * expit(mean)), means, low + span * expit(means))

    def minus(self, other: "Distribution") -> "Distribution":
        return Distribution(
            self.mean - other.mean,
            np.nan,
            self.median - other.median,
            self.means - other.means,
            self.medians - other.medians,
        )

    def numbers(self) -> list[float]:
        spans = (np.percentile(draws, _TAILS) for draws in (self.medians, self.means))
        return list(map(float, [self.mean, self.sd, self.median, *next(spans), *next(spans)]))


MEASURES = "mean", "sd", "median", "ci_low", "ci_high", "mean_ci_low", "mean_ci_high"


def rows_of(
    learner: str, by_group: Mapping[str, Mapping[str, Distribution]], settled: Mapping[str, Any]
) -> Iterator[list[Any]]:
    """The learner, group, parameter, its `MEASURES`, and whether its fit settled."""
    for group, distributions in by_group.items():
        for parameter, each in distributions.items():
            yield [learner, group, parameter, *each.numbers(), settled.get(group)]
    for first, second in combinations(by_group, 2):
        both = settled[first] and settled[second] if settled else None
        for parameter, each in by_group[first].items():
            difference = each.minus(by_group[second][parameter])
            yield [learner, f"{first} - {second}", parameter, *difference.numbers(), both]


def of_separate_fits(fits: Sequence[Fit], groups: Mapping[Any, str]) -> Iterator[list[Any]]:
    for learner in dict.fromkeys(fit.learner for fit in fits):
        own = [fit for fit in fits if fit.learner == learner and fit.scores]
        by_group = {
            group: {
                name: Distribution.of_estimates(
                    np.array([fit.parameters[name] for fit in own if groups[fit.subject] == group]),
                    low,
                    high,
                    seed,
                )
                for name, low, high in learner.free
            }
            for seed, group in enumerate(dict.fromkeys(groups[fit.subject] for fit in own))
        }
        yield from rows_of(str(learner), by_group, {})
