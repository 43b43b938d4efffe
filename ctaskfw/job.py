"""What a worker does for a matrix: runs of one task, through learners, to evaluators' scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts import Evaluator, Learner, Task
from ctaskfw.engine import stop_for
from ctaskfw.plan import Plan, Planner
from ctaskfw.randomness import Streams
from ctaskfw.record import Record
from ctaskfw.scores import Column, Scores, Stop
from ctaskfw.simulation import History, simulate
from ctaskfw.trials import Array

_RUNS_AT_ONCE = 12
_TRIALS_AT_ONCE = 2_000_000
Found = dict[Column, float | Array]


@attrs.frozen(eq=False)
class Job:
    """`cells` pairs each learner with its evaluators, by key. Any learner after the first builds
    on the first."""

    task: Task
    seed: int
    cells: Sequence[tuple[Learner[Any], Mapping[str, Evaluator]]]

    def __call__(self, keys: Sequence[str], runs: range) -> dict[str, Scores | Stop]:
        found: dict[str, list[Found]] = {key: [] for key in keys}
        stops: dict[str, Stop] = {}
        planner, plans = Planner(self.task), []
        for run in runs:
            plans.append(planner.plan(Streams(self.seed, run)))
            trials = sum(len(lesson.items) for lesson in plans[-1].lessons) * len(plans)
            if len(plans) == _RUNS_AT_ONCE or trials > _TRIALS_AT_ONCE or run == runs[-1]:
                self._score(plans, found, stops)
                plans = []
        return {key: stops.get(key) or Scores.of(runs.start, found[key]) for key in keys}

    def _score(
        self, plans: list[Plan], found: dict[str, list[Found]], stops: dict[str, Stop]
    ) -> None:
        bases: Sequence[History] = ()
        for learner, evaluators in self.cells:
            if not (keys := [key for key in evaluators if key in found and key not in stops]):
                continue
            try:
                histories = simulate(learner, plans, bases)
            except (Exception, SystemExit) as error:
                stops |= dict.fromkeys(keys, stop_for(error))
                continue
            if learner is self.cells[0][0]:
                bases = histories
            for key in keys:
                try:
                    found[key] += [_phases(evaluators[key], history) for history in histories]
                except (Exception, SystemExit) as error:
                    stops[key] = stop_for(error)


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
        found[name] = np.array(value, float) if np.ndim(value) else float(value)
        if not np.isfinite(found[name]).all():
            raise ValueError(f"the metric '{name}' is not finite: {value}")
    return found
