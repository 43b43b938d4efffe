"""The checks that a task's tests, probes and phases are what they are called."""

import re
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.testing.rules import Rule, require, rule_maker
from ctaskfw.testing.strategies import other_values
from ctaskfw.testing.tasks import Case, cases, first_experiment, has_items

RULES: list[Rule] = []
rule = rule_maker(RULES, cases, count=4, applies=has_items)
_TEST = re.compile(r"(\w+\W)?(test|probe)s?(\W.*)?", re.IGNORECASE)
_UNSEEN = re.compile(r"(test|probe|transfer|new|novel|untrained|unseen)s?( items)?", re.IGNORECASE)
_NEW = re.compile(r"(transfer|new|novel|untrained|unseen)( items)?", re.IGNORECASE)
_SHIFT = re.compile(r"shift|switch|revers(al|ed?)", re.IGNORECASE)
_LENGTH = re.compile(r"(n_)?([a-z]{4,})(_(trials|passes|blocks|repetitions|episodes|length))?")


@rule(
    'A phase gives feedback unless it has feedback="none", and an item is trained unless it has '
    "count=0. If that is meant, name it otherwise."
)
def tests_teach_nothing(case: Case) -> None:
    """The phase called test trains nothing, nor one such as "final test" any new item, nor the
    first phase a group that is called probes, transfer or new."""
    experiment = case.experiment
    for n, phase in enumerate(experiment.phases):
        new = (experiment.training[n] > 0) & ~experiment.training[:n].any(axis=0)
        new |= (experiment.training[n] > 0) & (phase.name.casefold() == "test")
        if n and new.any() and _TEST.fullmatch(phase.name):
            require(False, f"phase '{phase.name}' trains '{experiment.names[new.argmax()]}'")
    for group, members in experiment.groups.items():
        is_trained = experiment.training[0, members].all()
        require(not (is_trained and _UNSEEN.fullmatch(group)), f"the group '{group}' is trained")


@rule("A phase names the wrong items. One that is meant as a probe needs count=0.")
def items_are_shown(case: Case) -> None:
    """Every item that has a count is in some phase, and is trained if its own group is and
    another seems to stand in its place: one that is named twice, or has no count."""
    experiment = case.experiment
    trained = np.asarray(experiment.training.any(axis=0))
    has_repeats = any(len(set(x.items or ())) < len(x.items or ()) for x in experiment.phases)
    named = (experiment.find(x.items or ()) for x in experiment.phases if x.feedback != "none")
    has_stand_in = has_repeats or not all(experiment.items[n].count for own in named for n in own)
    for n, item in enumerate(experiment.items):
        require(experiment.counts[:, n].any() or not item.count, f"no phase shows '{item.name}'")
        if has_stand_in and item.group and item.count and item.outcomes and not trained[n]:
            seen = f"no phase trains '{item.name}', unlike others of the group '{item.group}'"
            require(not trained[experiment.groups[item.group]].any(), seen)


@rule("An item was copied, and not all of it was changed.")
def new_items_are_new(case: Case) -> None:
    """No item of a group that is called transfer or new has the input of one that is trained."""
    experiment = case.experiment
    trained = np.asarray(experiment.training.any(axis=0))
    names = {experiment.inputs[n].tobytes(): experiment.names[n] for n in np.flatnonzero(trained)}
    for item, x, is_trained in zip(experiment.items, experiment.inputs, trained, strict=True):
        if not is_trained and _NEW.fullmatch(item.group or "") and x.tobytes() in names:
            require(False, f"'{item.name}' has the input of '{names[x.tobytes()]}'")


@rule("The rule that gives the answer holds only for the trained items.")
def probe_answers_vary(case: Case) -> None:
    """Six or more probes do not all have one answer, which a mere bias would get right."""
    experiment = case.experiment
    answers = experiment.answers[~experiment.training.any(axis=0) & (experiment.answers >= 0)]
    if len(answers) >= 6:
        require(np.ptp(answers), f"it is always '{experiment.responses[answers[0]]}'")


@rule("A fixed factor or answer stands where it should follow from what was drawn.", count=8)
def shifts_shift(case: Case) -> None:
    """A phase that is called a shift or a reversal teaches something that the one before did
    not."""
    for run in range(case.run, case.run + 4):
        experiment = Case(case.task, run).experiment
        if not any(
            shifts := [n and _SHIFT.fullmatch(x.name) for n, x in enumerate(experiment.phases)]
        ):
            return
        lessons = np.c_[experiment.inputs, experiment.probabilities]
        taught = [{row.tobytes() for row in lessons[each > 0]} for each in experiment.training]
        for n in np.flatnonzero(list(map(bool, shifts))):
            seen = f"in run {run}, '{experiment.phases[n].name}' teaches just what came before"
            require(taught[n] != taught[n - 1], seen)


def _lengths(task: Any) -> dict[str, int]:
    """Each parameter such as `test_trials`, and the one phase that it is named after."""
    experiment, found = first_experiment(task), {}
    phases = [phase.name.casefold() for phase in experiment.phases] if experiment else []
    for name in parameters(type(task)):
        if (match := _LENGTH.fullmatch(name)) and isinstance(getattr(task, name), int):
            named = [n for n, phase in enumerate(phases) if phase.startswith(match[2][:5])]
            if len(named) == 1:
                found[name] = named[0]
    return found


@rule(
    "Two phases' lengths have changed places, or it is given as the `block`.",
    st.just,
    count=1,
    applies=_lengths,
)
def phase_lengths(task: Any) -> None:
    """A parameter that is named as the length of a phase changes that phase."""
    for name, phase in _lengths(task).items():
        try:
            longer = attrs.evolve(task, **{name: 2 * getattr(task, name)})
        except ValueError as error:
            raise Skip(str(error)) from None
        plans = [Case(each, 0).plan() for each in (task, longer)]
        lessons = [plan.lessons[phase] for plan in plans]
        # A bare name, such as `reversal`, may well count something else.
        if "_" not in name and lessons[0].phase.block == lessons[1].phase.block:
            continue
        lengths = {(len(each.items), each.repetitions) for each in lessons}
        require(len(lengths) > 1, f"twice the '{name}' leaves '{lessons[0].phase.name}' as long")


@rule("The parameter is not passed on to some items, which keep a default.", st.just, count=1)
def probabilities_follow(task: Any) -> None:
    """If a parameter is the probability of some items' outcomes, no other item stays at its
    default."""
    declared, task = parameters(type(task)), attrs.evolve(task, holdout=())
    values = [getattr(task, name, None) for name in declared]
    for (name, each), value in zip(declared.items(), values, strict=True):
        if each.kind is float and value and 0.5 < value < 1 and _is_unique(value, values):
            for other in other_values(each, value)[:1]:
                changed = Case(attrs.evolve(task, **{name: other}), 0).experiment
                old, new = (np.isclose(changed.probabilities, x) for x in (value, other))
                seen = f"with {name}={other}, '{changed.names[old.any(axis=1).argmax()]}' keeps"
                require(not (new.any() and old.any()), f"{seen} a probability of {value}")


def _is_unique(chance: float, values: list[Any]) -> bool:
    """No other parameter is the same, or its complement."""
    floats = np.array([each for each in values if isinstance(each, float)])
    return bool(np.isclose(abs(floats - 0.5), chance - 0.5).sum() == 1)
