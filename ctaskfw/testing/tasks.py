"""The checks of a task."""

from typing import Any

import attrs
import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from ctaskfw.contracts import validity
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.experiment import Experiment
from ctaskfw.contracts.plugins import Task
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.testing import strategies
from ctaskfw.testing.rules import Rule, global_seed, on_worker, require, rule_maker, snapshot

RULES: list[Rule] = []


@attrs.frozen
class Case:
    task: Task
    run: int

    def experiment(self) -> Experiment:
        return self.task.build(Streams(0, self.run)(Role.TASK))

    def trials(self) -> list[object]:
        plan = Planner(self.task).plan(Streams(0, self.run))
        experiment = plan.layout.experiment
        return snapshot(
            [experiment.names, experiment.inputs, experiment.probabilities, plan.lessons]
        )

    def __str__(self) -> str:
        return f"{self.task!r}, run {self.run}"


def cases(task: Any) -> st.SearchStrategy[Case]:
    # Other parameters may change the items, so a hold-out that was given would no longer fit.
    variants = st.just(task) | strategies.hyperparameters(attrs.evolve(task, holdout=()))
    return st.builds(Case, variants, st.integers(0, 1000))


@st.composite
def _with_holdouts(draw: st.DrawFn, task: Any) -> Case:
    case = draw(cases(task))
    experiment = case.experiment()
    held = experiment.find(draw(strategies.holdouts(experiment)))
    # In a reversal, one stimulus is another item in each phase, and they go together.
    same = (experiment.inputs[:, None] == experiment.inputs[held]).all(axis=2)
    apart = experiment.counts.T @ experiment.counts[:, held] == 0
    held += np.flatnonzero((same & apart).any(axis=1)).tolist()
    assume(np.delete(experiment.counts, held, axis=1).any(axis=1).all())
    names = tuple(experiment.names[item] for item in dict.fromkeys(held))
    return Case(attrs.evolve(case.task, holdout=names), case.run)


rule = rule_maker(RULES, cases)


@rule("An item lacks a factor that the others have, or a phase names an unknown item.")
def builds(case: Case) -> None:
    """build returns an Experiment whose items all have the same factors."""
    validity.well_formed(case.experiment())


@rule("A name leaves out one of the factors.")
def unique_names(case: Case) -> None:
    """Every item and every phase has its own name."""
    validity.unique_names(case.experiment())


@rule("Counts or percentages were given in place of probabilities.")
def probabilities(case: Case) -> None:
    """Response probabilities are 0 or more and sum to 1, and every trained item has some."""
    validity.valid_probabilities(case.experiment())


@rule("A factor that decides the answer is missing from the items' levels.")
def consistent_answers(case: Case) -> None:
    """Within a phase, equal inputs never demand different deterministic answers."""
    validity.consistent_answers(case.experiment())


@rule("A symmetry swaps the responses but says that it keeps them, or the table has a slip.")
def symmetries(case: Case) -> None:
    """Each declared symmetry maps the task onto itself."""
    if not case.experiment().symmetries:
        raise Skip("it declares none")
    validity.symmetries_hold(case.experiment())


@rule("build uses np.random, random, the clock or something that it keeps. Use the rng argument.")
def same_seed(case: Case) -> None:
    """One seed gives the same trials, and global random state is neither used nor changed."""
    with global_seed(1):
        first = case.trials()
    for seed in 2, 3, 4:
        with global_seed(seed):
            require(case.trials() == first, "two builds from one seed differ")


@rule("Two items have the same input. Make them one, with a count of 2.", _with_holdouts)
def holdout_untrained(case: Case) -> None:
    """No held-out item is trained, under its own name or another."""
    plan = Planner(case.task).plan(Streams(0, case.run))
    experiment = plan.layout.experiment
    held = experiment.inputs[experiment.find(case.task.holdout)]
    for lesson in plan.lessons:
        shown = lesson.trials.space.inputs[np.unique(lesson.trials.rows)]
        require(
            not (shown[:, None] == held).all(axis=2).any(),
            f"phase '{lesson.phase.name}' trains one",
        )


@rule(
    "It holds something that cannot be pickled, or orders its items through a set of strings.",
    count=3,
)
def reaches_a_worker(case: Case) -> None:
    """Another process builds the same trials."""
    require(on_worker(case.trials, case.task) == case.trials(), "the trials differ on a worker")
