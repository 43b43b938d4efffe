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
from ctaskfw.testing import source
from ctaskfw.testing.cases import Case, takes_labels, takes_rewards
from ctaskfw.testing.problems import categories, main_feedback, require_not_random, showing, taught
from ctaskfw.testing.rules import Rule, numbers_in, numeric_leaves, require, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
DISCOUNTS = r"discount|gamma"
_SHARPENS = r"inv(erse)?_?temp(erature)?"
_FLATTENS = r"temp(erature)?|lapse(_rate)?"
_SHRINKS = r"(weight_)?decay|l2|ridge|forget(ting)?"
_FADES = r"(memory_)?decay|forget(ting)?|fading|recency"
_REPEATS = r"stick(y|iness)?|persever(ation|ance)"
_GOOD_NEWS = r"(?<![a-z])(good|gains?|wins?|pos(itive)?|plus|rew(ard)?)(?![a-z])"
_BAD_NEWS = r"(bad|loss(es)?|lose|neg(ative)?|minus|pun(ish(ment)?)?)"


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
    """A decay does not make its weights larger, and its choices surer as well."""

    def size_and_sureness(of: Any) -> Array:
        case = taught(of, categories(2), (0, 1), 20, main_feedback(learner))
        state = case.learned()
        floats = [x for x in numeric_leaves(state) if np.ndim(x) and x.dtype.kind == "f"]
        size = np.linalg.norm(numbers_in(floats))
        return np.array([size, case.output(state).max(axis=1).mean()])

    for name, less in halved(learner, _SHRINKS):
        if getattr(learner, name) < 0.2:  # A larger one may be the share that is kept.
            gains = size_and_sureness(learner) - size_and_sureness(less)
            require(not (gains > 1e-9).all(), f"both fall with less '{name}'")


def _forgetting(learner: Any) -> list[str]:
    is_of_memory = source.says(learner, r"\b(forget|fade|fading|recen|age\b)")
    return named(learner, _FADES) if is_of_memory and takes_labels(learner) else []


@rule("Ages are counted from the first trial, and not from the latest.", applies=_forgetting)
def fading_favours_the_recent(learner: Any) -> None:
    """If its docstring speaks of forgetting, more of that does not make the first trials outweigh
    the last."""
    case = taught(learner, categories(1), [0], 8, "label").with_answers(np.arange(8) // 4)
    require_not_random(case)
    for name, less in halved(learner, _FADES):
        usual, lower = (attrs.evolve(case, learner=x).result()[0, 0] for x in (learner, less))
        seen = f"the earlier answer has {usual:.3g}, and {lower:.3g} with less '{name}'"
        require(not usual > lower > 0.5, seen, example=case)


def _news_pairs(learner: Any) -> list[tuple[str, str]]:
    """Such as rate_gain and rate_loss. A lone `gain` is the softmax's."""
    declared = parameters(type(learner))
    return [
        (good, bad)
        for good in declared
        if good != "gain" and (pattern := re.sub(_GOOD_NEWS, _BAD_NEWS, good)) != good
        for bad in named(learner, pattern)
    ]


@rule(
    "The two have changed places, or the test of the error's sign is the wrong way round.",
    applies=lambda learner: takes_rewards(learner) and _news_pairs(learner),
)
def good_and_bad_news(learner: Any) -> None:
    """Of two parameters that are named for gains and for losses, it is not the second alone that
    bears on a first reward."""
    space = categories(1)
    rewarded = Trials(space, np.zeros(1, int), np.zeros(1, int), np.ones(1, bool))
    case = Case(learner, rewarded, space.inputs)

    def matters(name: str) -> bool:
        others = (attrs.evolve(case, learner=less) for _, less in halved(learner, name))
        return any(not np.array_equal(case.result(), each.result()) for each in others)

    for good, bad in _news_pairs(learner):
        seen = f"what a reward teaches depends on '{bad}', and not on '{good}'"
        require(matters(good) or not matters(bad), seen, example=case)
