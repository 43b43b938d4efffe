"""What a worker does for a matrix: runs of one task, through learners, to evaluators' scores."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.plugins import Evaluator, Task
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Found, Scores, Stop
from ctaskfw.simulation.compiled.packing import unchanging
from ctaskfw.simulation.plan import Plan, Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.simulation.record import Record
from ctaskfw.simulation.runs import History, naming_the_rate, simulate_many

_RUNS_AT_ONCE = 12
_TRIALS_AT_ONCE = 2_000_000


@attrs.frozen(eq=False)
class Part:
    """A learner with its evaluators, by key. It may build on the learner of an earlier part."""

    learner: Any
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
        with unchanging(self.task, *(part.learner for part in self.parts)):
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
            histories: list[History] = []
            try:
                for history in simulate_many(part.learner, plans, bases[part.base]):
                    if part in bases:
                        histories.append(history)
                    self._evaluate(part, history, found, stops)
            except (Exception, SystemExit) as error:
                stops |= dict.fromkeys(keys, Stop.of(error))
                continue
            if part in bases:
                bases[part] = histories

    def _evaluate(
        self, part: Part, history: History, found: dict[str, list[Found]], stops: dict[str, Stop]
    ) -> None:
        for key, evaluator in part.evaluators.items():
            try:
                if key not in stops:
                    with naming_the_rate(part.learner):
                        found[key].append(_phases(evaluator, history))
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
