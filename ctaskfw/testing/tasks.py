"""The checks of a task's items and phases."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

import attrs
import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from ctaskfw.contracts import validity
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.experiment import Experiment
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.plugins import Task
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.layout import Layout
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.plan import Plan, Planner
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.testing import strategies
from ctaskfw.testing.generators import global_seed, require_own_seeds
from ctaskfw.testing.rules import Rule, on_worker, require, rule_maker, snapshot

RULES: list[Rule] = []
_COMMON = tuple(parameters(Task))
_LARGE = 100_000  # Items × inputs, past which we climb a range no further.


@attrs.frozen(eq=False, slots=False)
class Case:
    task: Task
    run: int

    @cached_property
    def experiment(self) -> Experiment:
        return self.task.build(Streams(0, self.run)(Role.TASK))

    def plan(self) -> Plan:
        return Planner(self.task).plan(Streams(0, self.run))

    def trials(self) -> list[object]:
        """All that a learner or an evaluator could notice of the run."""
        plan = self.plan()
        experiment = plan.layout.experiment
        found: list[Any] = [experiment.names, experiment.inputs, experiment.probabilities]
        found += [
            experiment.responses,
            experiment.factors,
            [item.group for item in experiment.items],
        ]
        for n, lesson in enumerate(plan.lessons):
            phase = lesson.phase
            found += [lesson.items, lesson.answers, lesson.repetitions, lesson.feedback]
            found += [phase.name, phase.block, phase.criterion]
            if phase.world:
                logs = both_players(plan, n, 300, steps=2000)
                found += [[x.inputs, x.options, x.best, x.rewards, x.episodes] for x in logs]
        return snapshot(found)

    def __str__(self) -> str:
        return f"{self.task!r}, run {self.run}"


def both_players(plan: Plan, phase: int, episodes: int, steps: int) -> Iterator[Log]:
    """Someone who guesses, and someone who knows the best response. Long episodes are fewer, so
    that there are about so many steps at most."""
    length = len(guessed(plan, phase, 2)) / 2
    episodes = min(episodes, max(4, int(steps / length)))
    return (guessed(plan, phase, episodes, is_expert) for is_expert in (False, True))


def cases(task: Any) -> st.SearchStrategy[Case]:
    # Other parameters may change the items, so a hold-out that was given would no longer fit.
    others = strategies.hyperparameters(attrs.evolve(task, holdout=()), keep=_COMMON)
    return st.builds(Case, st.just(task) | others, st.integers(0, 1000))


def across_ranges(task: Any) -> st.SearchStrategy[Case]:
    return st.sampled_from(_ladder(_Same(task))) | cases(task)


@attrs.frozen
class _Same:
    """A key for a task, which need not be hashable."""

    task: Any = attrs.field(eq=id)


@lru_cache(maxsize=1)
def _ladder(key: _Same) -> list[Case]:
    """The ends of each range, and whole numbers upwards for as long as the task stays small."""
    task = attrs.evolve(key.task, holdout=())
    found = [Case(each, 0) for each in strategies.range_ends(task, _COMMON, floats_only=True)]
    wholes = {n: p for n, p in parameters(type(task)).items() if p.kind is int and n not in _COMMON}
    for names in dict.fromkeys([*((name,) for name in wholes), tuple(wholes)]):
        for step in 0, 1, 2, 3, 4, 6, 8, 10, 12, 15, 19, 24, 30, 45, 70, 110, 300, 1000:
            tops = [(wholes[n].high or 30) for n in names]
            values = {
                n: int(min(top, (wholes[n].low or 1) + step))
                for n, top in zip(names, tops, strict=True)
            }
            try:
                found.append(case := Case(attrs.evolve(task, **values), 0))
                if list(values.values()) == tops or case.experiment.inputs.size > _LARGE:
                    break
            except Exception:  # If the task is at fault, a rule says so.
                continue
    return found


@st.composite
def _with_holdouts(draw: st.DrawFn, task: Any) -> Case:
    case = draw(cases(task))
    experiment = case.experiment
    held = experiment.find(draw(strategies.holdouts(experiment)))
    # In a reversal, one stimulus is another item in each phase, and they go together.
    same = (experiment.inputs[:, None] == experiment.inputs[held]).all(axis=2)
    apart = experiment.training.T @ experiment.training[:, held] == 0
    held += np.flatnonzero((same & apart).any(axis=1)).tolist()
    teaching = experiment.training[experiment.training.any(axis=1)]
    assume(np.delete(teaching, held, axis=1).any(axis=1).all())
    names = tuple(experiment.names[item] for item in dict.fromkeys(held))
    return Case(attrs.evolve(case.task, holdout=names), case.run)


def first_experiment(task: Any) -> Experiment | None:
    try:
        found = Case(task, 0).experiment
    except Exception:  # `builds` reports it.
        return None
    return found if isinstance(found, Experiment) else None


def has_items(task: Any) -> bool:
    return (experiment := first_experiment(task)) is None or bool(experiment.items)


rule = rule_maker(RULES, cases)
item_rule = rule_maker(RULES, across_ranges, count=100, applies=has_items)


@rule(
    "An item lacks a factor that the others have, or a phase names an unknown item.",
    across_ranges,
    count=100,
)
def builds(case: Case) -> None:
    """build returns an Experiment whose items all have the same factors."""
    validity.well_formed(case.experiment)


@item_rule("A name leaves out one of the factors, or runs numbers together, as 1 and 11 do.")
def unique_names(case: Case) -> None:
    """Every item and every phase has its own name."""
    validity.unique_names(case.experiment)


@item_rule("Counts or percentages were given in place of probabilities, or a rule is never false.")
def probabilities(case: Case) -> None:
    """There are two responses or more, and every trained item has probabilities that sum to 1."""
    validity.valid_probabilities(case.experiment)


@item_rule("A factor that decides the answer is missing from the items' levels.")
def consistent_answers(case: Case) -> None:
    """Within a phase, equal inputs never demand different deterministic answers."""
    validity.consistent_answers(case.experiment)


@item_rule("A label is misspelt. If it is meant, name them all: Experiment(..., responses=[...]).")
def consistent_labels(case: Case) -> None:
    """A probe's answer is one that training has, and no two labels differ only in their
    spelling."""
    experiment = case.experiment
    trained = np.asarray(experiment.training.any(axis=0))
    if not experiment.worlds and not experiment.names_responses:
        known = {
            k for item, t in zip(experiment.items, trained, strict=True) if t for k in item.outcomes
        }
        for item in experiment.items:
            for label in item.outcomes.keys() - known:
                require(False, f"'{item.name}' has the answer '{label}', which no trained item has")
    for labels in experiment.responses, *(factor.levels for factor in experiment.factors):
        spellings: dict[str, object] = {}
        for name in labels:
            text = str(name).strip()
            # Single letters may well differ in their case alone.
            first = spellings.setdefault(text.casefold() if len(text) > 1 else text, name)
            require(first is name, f"there are both {first!r} and {name!r}")


@rule(
    "A whole number is a category, with an input of its own and no order. Write float(level) for "
    "a quantity, or str(level) if categories are meant.",
    count=8,
    applies=has_items,
)
def quantities_are_floats(case: Case) -> None:
    """No factor has many levels that are whole numbers with gaps between them."""
    for factor in case.experiment.factors:
        levels = [level for level in factor.levels if not isinstance(level, str)]
        if len(levels) > 3 and len(levels) == len(factor.levels):
            gaps = np.diff(sorted(levels))
            require(gaps.min() == 1, f"'{factor.name}' has the levels {levels}")


@rule(
    "A rule is never false there, as with `a + b % 2` for `(a + b) % 2`.",
    count=8,
    applies=has_items,
)
def answers_vary(case: Case) -> None:
    """A phase that trains every level of its factors does not give all its items one answer."""
    experiment = case.experiment
    levels = [column for factor in experiment.factors if factor.levels for column in factor.columns]
    for phase, trained in zip(experiment.phases, experiment.training > 0, strict=True):
        is_whole = levels and experiment.inputs[trained][:, levels].any(axis=0).all()
        answers = set(experiment.answers[trained].tolist())
        if is_whole and trained.sum() > 3 and len(answers) == 1 and (only := answers.pop()) >= 0:
            require(False, f"in phase '{phase.name}' it is always '{experiment.responses[only]}'")


@item_rule("A probe has the same levels as a trained item, so it leaks, and tests only memory.")
def probes_untrained(case: Case) -> None:
    """No probe is trained under another name."""
    validity.well_formed(case.experiment)
    Layout.of(case.experiment)


@rule(
    "A symmetry swaps the responses but says that it keeps them, or the table has a slip.",
    applies=has_items,
)
def symmetries(case: Case) -> None:
    """Each declared symmetry maps the task onto itself."""
    if not case.experiment.symmetries:
        raise Skip("it declares none")
    validity.symmetries_hold(case.experiment)


@rule(
    "It uses np.random, random, the clock or something that it keeps. Use the rng argument.",
    count=8,
)
def same_seed(case: Case) -> None:
    """One seed and the same responses give the same trials, with no global random state."""
    with global_seed(1):
        first = case.trials()
    for seed in (2, 3, 4)[: 1 if case.experiment.worlds else 3]:  # A world draws far more often.
        with global_seed(seed):
            require(case.trials() == first, "two runs from one seed differ")


@rule("A seed is written into the code, so every run is the same. Use the rng argument.", count=3)
def seed_matters(case: Case) -> None:
    """What is random varies with the seed."""
    require_own_seeds(case.task, lambda run: Case(case.task, run).trials())


@rule(
    "Two items have the same input: a level was copied by mistake, or they share a list. If they "
    "are meant to be alike, make them one, with a count of 2.",
    _with_holdouts,
    applies=has_items,
)
def holdout_untrained(case: Case) -> None:
    """No held-out item is trained, under its own name or another."""
    plan = case.plan()
    experiment = plan.layout.experiment
    held = experiment.inputs[experiment.find(case.task.holdout)]
    for lesson in (each for each in plan.lessons if each.feedback):
        shown = experiment.inputs[np.unique(lesson.items)]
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
    there = on_worker(Case(case.task, case.run).trials, case.task)
    require(there == case.trials(), "the trials differ on a worker")


def behaviour(task: Any, situation: int) -> object:
    return Case(attrs.evolve(task, holdout=()), situation).trials()
