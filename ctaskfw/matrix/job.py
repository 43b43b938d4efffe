"""What a worker does for a matrix: runs of one task, through learners, to evaluators' scores."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.plugins import Evaluator, Learner, Task
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Found, Scores, Stop
from ctaskfw.simulation.plan import Plan, Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.simulation.record import Record
from ctaskfw.simulation.runs import History, simulate

_RUNS_AT_ONCE = 12
_TRIALS_AT_ONCE = 2_000_000


@attrs.frozen(eq=False)
class Part:
    """A learner with its evaluators, by key. It may build on the learner of an earlier part."""

    learner: Learner[Any]
    evaluators: Mapping[str, Evaluator]
    base: "Part | None" = None


@attrs.frozen(eq=False)
class Job:
    """The parts share each run's trials."""

    task: Task
    seed: int
    parts: Sequence[Part]

    def only(self, keys: Sequence[str]) -> "Job":
        """The job without the other keys, and without the plugins that only they need."""
        kept: dict[Part | None, Part] = {}
        for part in self.parts:
            if evaluators := {key: each for key, each in part.evaluators.items() if key in keys}:
                kept[part] = Part(part.learner, evaluators, kept.get(part.base))
        return attrs.evolve(self, parts=list(kept.values()))

    def __call__(self, runs: range) -> dict[str, Scores | Stop]:
        found: dict[str, list[Found]] = {key: [] for part in self.parts for key in part.evaluators}
        stops: dict[str, Stop] = {}
        planner, plans = Planner(self.task), []
        for run in runs:
            plans.append(planner.plan(Streams(self.seed, run)))
            trials = sum(len(lesson.items) for lesson in plans[-1].lessons) * len(plans)
            if len(plans) == _RUNS_AT_ONCE or trials > _TRIALS_AT_ONCE or run == runs[-1]:
                self._score(plans, found, stops)
                plans = []
        return {key: stops.get(key) or Scores.of(runs.start, found[key]) for key in found}

    def _score(
        self, plans: list[Plan], found: dict[str, list[Found]], stops: dict[str, Stop]
    ) -> None:
        bases: dict[Part | None, Sequence[History]] = {part.base: () for part in self.parts}
        for part in self.parts:
            if not (keys := [key for key in part.evaluators if key not in stops]):
                continue
            try:
                histories = simulate(part.learner, plans, bases[part.base])
            except (Exception, SystemExit) as error:
                stops |= dict.fromkeys(keys, Stop.of(error))
                continue
            if part in bases:
                bases[part] = histories
            for key in keys:
                try:
                    found[key] += [_phases(part.evaluators[key], history) for history in histories]
                except (Exception, SystemExit) as error:
                    stops[key] = Stop.of(error)


def _phases(evaluator: Evaluator, history: History) -> Found:
    return {
        (record.phase, name): value
        for record in history
        for name, value in evaluate(evaluator, record).items()
    }


def evaluate(evaluator: Evaluator, record: Record) -> dict[str, float | Array]:
    """An evaluator's output, if it is finite numbers by name."""
    output = evaluator.evaluate(record)
    if not isinstance(output, Mapping) or not all(isinstance(name, str) for name in output):
        raise ValueError("evaluate must return a dict of numbers by name")
    found: dict[str, float | Array] = {}
    for name, value in output.items():
        if isinstance(value, float) or not np.ndim(value):
            finite = isfinite(found.setdefault(name, float(value)))
        else:
            finite = bool(np.isfinite(found.setdefault(name, np.array(value, float))).all())
        if not finite:
            raise ValueError(f"the metric '{name}' is not finite: {value}")
    return found
