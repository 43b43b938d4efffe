"""The checks that a task's tests, probes and phases are what they are called."""

import re
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.testing.rules import Rule, require, rule_maker
from ctaskfw.testing.tasks import Case, cases, first_experiment, has_items

RULES: list[Rule] = []
rule = rule_maker(RULES, cases, count=4, applies=has_items)
_TEST = re.compile(r"(\w+\W)?(test|probe)s?(\W.*)?", re.IGNORECASE)
_UNSEEN = re.compile(r"(test|probe|transfer|new|novel|untrained|unseen)s?( items)?", re.IGNORECASE)
_LENGTH = re.compile(r"(n_)?([a-z]{4,})_(trials|passes|blocks|repetitions|episodes|length)")
_MOST_COMPARED = 500  # Items.


@rule(
    'A phase gives feedback unless it has feedback="none", and an item is trained unless it has '
    "count=0. If that is meant, name it otherwise."
)
def tests_teach_nothing(case: Case) -> None:
    """A phase that is called a test trains no new item, and the first phase no group that is called
    probes, transfer or new."""
    experiment = case.experiment
    for n, phase in enumerate(experiment.phases):
        new = (experiment.training[n] > 0) & ~experiment.training[:n].any(axis=0)
        if n and new.any() and _TEST.fullmatch(phase.name):
            require(False, f"phase '{phase.name}' trains '{experiment.names[new.argmax()]}'")
    for group, members in experiment.groups.items():
        is_trained = experiment.training[0, members].all()
        require(not (is_trained and _UNSEEN.fullmatch(group)), f"the group '{group}' is trained")


@rule("A phase names the wrong items. One that is meant as a probe needs count=0.")
def items_are_shown(case: Case) -> None:
    """Every item that has a count is in some phase."""
    experiment = case.experiment
    for item, showings in zip(experiment.items, experiment.counts.sum(axis=0), strict=True):
        require(showings or not item.count, f"no phase shows '{item.name}'")


@rule("The rule that gives the answer holds only for the trained items.")
def probe_answers_vary(case: Case) -> None:
    """Six or more probes do not all have one answer, which a mere bias would get right."""
    experiment = case.experiment
    answers = experiment.answers[~experiment.training.any(axis=0) & (experiment.answers >= 0)]
    if len(answers) >= 6:
        require(np.ptp(answers), f"it is always '{experiment.responses[answers[0]]}'")


@rule("A probe is made from another category's prototype: an index is off by one, or left over.")
def probes_fit_their_category(case: Case) -> None:
    """Where categories are clusters of quantities, most probes are not inside another's cluster."""
    experiment = case.experiment
    inputs, answers = experiment.inputs, experiment.answers
    trained = np.asarray(experiment.training.any(axis=0))
    if len(np.unique(inputs)) < len(inputs) or len(inputs) > _MOST_COMPARED or inputs.shape[1] < 2:
        return
    distances = np.array([np.linalg.norm(inputs[trained] - x, axis=1) for x in inputs])
    distances[trained, np.arange(trained.sum())] = np.inf
    is_own = answers[:, None] == answers[trained]
    own, other = (np.where(kept, distances, np.inf).min(axis=1) for kept in (is_own, ~is_own))
    if not (own < other)[trained].all():
        return
    for answer, label in enumerate(experiment.responses):
        for group in dict.fromkeys(item.group for item in experiment.items):
            in_group = [item.group == group for item in experiment.items]
            probes = np.flatnonzero(~trained & (answers == answer) & in_group)
            if len(probes) and (own[probes] > 2 * other[probes]).all():
                name = experiment.names[probes[0]]
                require(False, f"'{name}' is far nearer another category than its own, '{label}'")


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


@rule("Two phases' lengths have changed places.", st.just, count=1, applies=_lengths)
def phase_lengths(task: Any) -> None:
    """A parameter that is named as the length of a phase changes that phase."""
    for name, phase in _lengths(task).items():
        try:
            longer = attrs.evolve(task, **{name: 2 * getattr(task, name)})
        except ValueError as error:
            raise Skip(str(error)) from None
        lessons = [Case(each, 0).plan().lessons[phase] for each in (task, longer)]
        lengths = {(len(each.items), each.repetitions) for each in lessons}
        require(len(lengths) > 1, f"twice the '{name}' leaves '{lessons[0].phase.name}' as long")
