"""The checks that a learner's parameters do what their usual names say."""

import re
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.trials import Array, Trials
from ctaskfw.testing.cases import Case, takes_rewards
from ctaskfw.testing.invariants import weights_of
from ctaskfw.testing.problems import categories, main_feedback, showing, taught
from ctaskfw.testing.rules import Rule, numbers_in, require, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
DISCOUNTS = r"discount|gamma"
_SHARPENS = r"inv(erse)?_?temp(erature)?"
_FLATTENS = r"temp(erature)?|lapse(_rate)?"
_SHRINKS = r"(weight_)?decay|l2|ridge|forget(ting)?"
_REPEATS = r"stick(y|iness)?|persever(ation|ance)"


def named(plugin: Any, pattern: str) -> list[str]:
    declared = parameters(type(plugin))
    return [name for name in declared if re.fullmatch(pattern, name) and getattr(plugin, name)]


def halved(plugin: Any, pattern: str) -> Iterator[tuple[str, Any]]:
    """Each such parameter that is above 0, and the plugin with less of it."""
    for name in named(plugin, pattern):
        if (value := getattr(plugin, name)) > 0:
            low = max(0, parameters(type(plugin))[name].low or 0)
            yield name, attrs.evolve(plugin, **{name: (low + value) / 2})


@rule(
    "It multiplies where it should divide, or a lapse and its complement have changed places.",
    applies=lambda x: main_feedback(x) != "none" and named(x, f"{_SHARPENS}|{_FLATTENS}"),
)
def decisiveness(learner: Any) -> None:
    """Choices are surer with a higher inverse temperature, and less so with a higher temperature or
    lapse."""
    case = taught(learner, categories(1), [0], 4, main_feedback(learner))
    with showing(case):
        state = case.learned()
        for sign, pattern in (1, _SHARPENS), (-1, _FLATTENS):
            for name, less in halved(learner, pattern):
                usual, lower = (
                    attrs.evolve(case, learner=each).output(state).max() for each in (learner, less)
                )
                seen = f"the likeliest response has {usual:.4g}, and {lower:.4g} with less '{name}'"
                require(sign * (usual - lower) > -1e-9, seen)


@rule(
    "The mark of the last response is never cleared, or has the wrong sign.",
    applies=lambda learner: takes_rewards(learner) and named(learner, _REPEATS),
)
def stickiness(learner: Any) -> None:
    """Stickiness favours the last response over one that was made before it."""
    space = categories(1, responses=3)
    trials = Trials(space, np.zeros(3, int), np.array([2, 0, 1]), np.zeros(3, bool))

    def lead(of: Any) -> float:
        chances: Array = Case(of, trials, space.inputs).result()[0]
        if not 0 < chances.min() < 1:
            raise Skip("it rules a response out")
        return float(np.log(chances[1] / chances[0]))

    for name, less in halved(learner, _REPEATS):
        seen = f"'{name}' does not add to the last response's lead over the one before"
        require(
            lead(learner) > lead(less) + 1e-9, seen, example=Case(learner, trials, space.inputs)
        )


@rule(
    "The decay has the wrong sign.",
    applies=lambda learner: main_feedback(learner) != "none" and named(learner, _SHRINKS),
)
def decay_shrinks(learner: Any) -> None:
    """A decay does not make its largest weight larger, and its choices surer as well."""

    def size_and_sureness(of: Any) -> Array:
        case = taught(of, categories(2), (0, 1), 20, main_feedback(learner))
        state = case.learned()
        largest = abs(numbers_in(weights_of(state))).max(initial=0)
        return np.array([largest, case.output(state).max(axis=1).mean()])

    for name, less in halved(learner, _SHRINKS):
        if getattr(learner, name) < 0.2:  # A larger one may be the share that is kept.
            gains = size_and_sureness(learner) - size_and_sureness(less)
            require(not (gains > 1e-9).all(), f"both fall with less '{name}'")
