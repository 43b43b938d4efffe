"""From a learner's scores on an effect's tasks to a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np

from ctaskfw.contracts.effect import Effect, GroupScores
from ctaskfw.contracts.errors import explain
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Scores, Stop
from ctaskfw.results.statistics import brief, mean_and_sem

Verdict = Literal["present", "absent", "reversed", "skipped", "failed"]
SURE = 3  # Standard errors.
Bar = tuple[str, float, float]  # A name, a mean and its standard error.


@attrs.frozen
class Difference:
    """The `first` score less the `second`, paired by run."""

    first: Bar = attrs.field(converter=tuple)
    second: Bar = attrs.field(converter=tuple)
    size: float
    sem: float

    def verdict(self, least: float) -> Verdict:
        if not abs(self.size) >= max(least, SURE * self.sem):
            return "absent"
        return "present" if self.size > 0 else "reversed"

    def __str__(self) -> str:
        return f"{self.first[0]} − {self.second[0]} = {brief(self.size, self.sem, 2)}"


@attrs.frozen
class Finding:
    """Whether a learner shows an effect. The size is that of the first of its `differences`, and
    `reason` says why there is none, or which other one is wanting."""

    verdict: Verdict
    differences: Sequence[Difference] = ()
    reason: str = ""

    @property
    def size(self) -> float:
        return self.differences[0].size if self.differences else np.nan

    @property
    def sem(self) -> float:
        return self.differences[0].sem if self.differences else np.nan

    def __bool__(self) -> bool:
        return self.verdict == "present"

    def __str__(self) -> str:
        measured = [*map(str, self.differences[:1]), *filter(None, [self.reason])]
        return f"{self.verdict}: {'; '.join(measured)}"


def finding(effect: Effect, ends: Mapping[str, Sequence[Scores | Stop]]) -> Finding:
    """From what each evaluator came to, in each group."""
    stops = [end for group in ends.values() for end in group if isinstance(end, Stop)]
    if stops:
        stop = min(stops, key=lambda stop: stop.status != "failed")
        return Finding("skipped" if stop.status == "skipped" else "failed", reason=stop.reason)
    try:
        scores = GroupScores({group: _latest(each) for group, each in ends.items()})
        first, *others = differences = _differences(effect.contrast(scores))
    except Exception as error:
        return Finding("failed", reason=f"the effect's contrast: {explain(error)}")
    wanting = [each for each in others if each.verdict(effect.least) != "present"]
    if (verdict := first.verdict(effect.least)) == "present" and wanting:
        return Finding("absent", differences, f"but {wanting[0]}")
    return Finding(verdict, differences)


def _latest(found: Iterable[Any]) -> dict[str, Array]:
    return {
        metric: values
        for scores in found
        for (_, metric), values in zip(scores.columns, scores.values.T, strict=True)
    }


def _differences(contrasts: Any) -> list[Difference]:
    listed = contrasts if isinstance(contrasts, list | tuple) else [contrasts]
    if not listed or not all(isinstance(each, Mapping) and len(each) == 2 for each in listed):
        raise ValueError("it must return a dict of two scores by name, or a list of such dicts")
    found = []
    for contrast in listed:
        first, second = np.broadcast_arrays(*(np.asarray(x, float) for x in contrast.values()))
        if first.ndim != 1:
            raise ValueError("each score must have a value for each run, and not their mean")
        size, sem, runs = mean_and_sem(first - second)
        if runs < 2 or not np.isfinite(size):
            raise ValueError(f"{' − '.join(contrast)} is no number in nearly every run")
        bars: Any = (
            (name, *mean_and_sem(x)[:2]) for name, x in zip(contrast, (first, second), strict=True)
        )
        found.append(Difference(next(bars), next(bars), size, sem))
    return found
