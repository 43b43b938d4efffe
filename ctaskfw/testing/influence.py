"""The check that each parameter has an effect."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import declared_names, offers
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.plugins import Task
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.testing import problems, strategies
from ctaskfw.testing.cases import writes_one_trial
from ctaskfw.testing.rules import Rule, require, snapshot

Behaviour = Callable[[Any, int], object]  # Of a plugin, in the situation with that number.
_SITUATIONS = 42


def rules(plugin: Any, behaviour: Behaviour) -> list[Rule]:
    """One for each parameter of the plugin's own whose other values we can tell."""
    common = parameters(Task) if isinstance(plugin, Task) else {}
    return [
        Rule(
            f"parameter[{name}]",
            f"The parameter '{name}' has an effect.",
            "It is never read, or a constant or another parameter stands in its place, or the "
            "array that it changes is a copy.",
            st.just,
            partial(_require_effect, name, behaviour),
            count=1,
        )
        for name, each in parameters(type(plugin)).items()
        if name not in common and strategies.other_values(each, each.default)
    ]


def _require_effect(name: str, behaviour: Behaviour, plugin: Any) -> None:
    """First with the other parameters as they are. It may matter only with others' values."""
    declared, tried, stop = parameters(type(plugin)), 0, None
    for situation in range(_SITUATIONS):
        rng = np.random.default_rng(situation)
        context = {
            other: values[rng.integers(len(values))]
            for other, each in declared.items()
            if situation >= 12 and other not in (name, *parameters(Task)) and rng.random() < 0.5
            if (values := strategies.other_values(each, getattr(plugin, other, each.default)))
        }
        values = strategies.other_values(declared[name], getattr(plugin, name, None))
        try:
            first = attrs.evolve(plugin, **context)
            second = attrs.evolve(
                first, **{name: values[(situation + situation // 6) % len(values)]}
            )
            if snapshot(behaviour(first, situation)) != _or_refusal(behaviour, second, situation):
                return
            tried += 1
        except (Skip, ArithmeticError, ValueError) as error:
            stop = error
    if not tried:
        raise Skip(f"no other value could be tried ({stop})")
    if name in declared_names(plugin, "unused"):
        raise Skip("it is declared to be unused")
    require(False, f"other values, such as {values[0]!r}, change nothing in {tried} situations")


def _or_refusal(behaviour: Behaviour, plugin: Any, situation: int) -> object:
    """A limit, such as on the size of a task, has its effect by skipping."""
    try:
        return snapshot(behaviour(plugin, situation))
    except Skip as refusal:
        return refusal


def of_learner(learner: Any, situation: int) -> object:
    case = problems.varied(learner, situation)
    if writes_one_trial(learner):
        with interpreting(situation < 12):  # A long search is quicker compiled.
            state, log = case.replay(case.start(), problems.eventful(case))
            return log.probabilities.round(12), case.output(state).round(12)
    state = case.learned()
    found = [case.output(case.start()), case.output(state), case.output(case.after(state))]
    if offers(learner, "activity"):
        found += learner.activity(state, case.inputs)
    return [np.round(np.asarray(each, float), 12) for each in found]
