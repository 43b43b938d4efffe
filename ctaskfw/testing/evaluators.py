"""The checks of an evaluator."""

from functools import cache, partial
from typing import Any

import attrs
from hypothesis import strategies as st

from ctaskfw.matrix.job import evaluate
from ctaskfw.registry.discovery import Registry
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.simulation.runs import History, simulate
from ctaskfw.testing import strategies
from ctaskfw.testing.rules import Rule, global_seed, on_worker, require, rule_maker, snapshot
from ctaskfw.testing.strategies import FactorialTask

RULES: list[Rule] = []
# Between them they have every optional ability, and none.
_LEARNERS = {
    "lookup": {},
    "chance": {},
    "mlp": {"hidden": 3, "epochs": 2},
    "rbm": {"hidden": 3, "epochs": 2},
}


@cache
def _learner(name: str) -> Any:
    return Registry().find("learner", name).cls(**_LEARNERS[name])


@attrs.frozen
class Case:
    evaluator: Any
    task: FactorialTask
    learner: Any
    run: int

    def history(self) -> History:
        return simulate(self.learner, [Planner(self.task).plan(Streams(0, self.run))])[0]

    def scores(self, history: History | None = None) -> list[dict[str, Any]]:
        return [evaluate(self.evaluator, record) for record in history or self.history()]

    def __str__(self) -> str:
        return f"{self.evaluator!r}\n{self.task!r}\n{self.learner!r}, run {self.run}"


@st.composite
def cases(draw: st.DrawFn, evaluator: Any) -> Case:
    task = draw(strategies.factorial_tasks())
    task = attrs.evolve(
        task,
        holdout=draw(strategies.holdouts(task, 2)),
        phases=draw(st.integers(1, 2)),
        transfer=draw(st.booleans()),
    )
    learner = _learner(draw(st.sampled_from(list(_LEARNERS))))
    return Case(
        draw(strategies.hyperparameters(evaluator)), task, learner, draw(st.integers(0, 1000))
    )


rule = rule_maker(RULES, cases)


@rule(
    "A mean of nothing (no probes, say), or over items that are unscored (see record.scored).",
    count=60,
)
def numbers(case: Case) -> None:
    """evaluate returns finite numbers by name; those declared as proportions lie in 0 to 1."""
    for scores in case.scores():
        for name, value in scores.items():
            if name.partition("[")[0] in getattr(case.evaluator, "proportions", ()):
                require(-1e-9 <= value <= 1 + 1e-9, f"'{name}' is {value}")


@rule("It draws from somewhere other than record.rng(), or keeps something from an earlier run.")
def same_seed(case: Case) -> None:
    """One record gives the same numbers, and global random state is neither used nor changed."""
    with global_seed(1):
        first = snapshot(case.scores())
    attrs.evolve(case, run=case.run + 1).scores()
    with global_seed(2):
        require(snapshot(case.scores()) == first, "two evaluations of one run differ")


@rule("It changes record.state in place, which would spoil the next phase. Work on a copy.")
def keeps_record(case: Case) -> None:
    """The record is not altered."""
    history = case.history()
    before = snapshot(history)
    case.scores(history)
    require(snapshot(history) == before, "the record has changed")


@rule("It holds something that cannot be pickled, or depends on this process's history.", count=6)
def reaches_a_worker(case: Case) -> None:
    """Another process gives the same numbers."""
    here = case.scores()
    there = on_worker(partial(Case.scores, case), case.evaluator)
    require(snapshot(here) == snapshot(there), "the numbers differ on a worker")
