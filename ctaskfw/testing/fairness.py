"""The checks that a learner favours no input or response."""

import re
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.trials import Array
from ctaskfw.testing.cases import Case
from ctaskfw.testing.problems import (
    categories,
    main_feedback,
    otherwise,
    require_not_random,
    showing,
    taught,
)
from ctaskfw.testing.rules import Rule, require, require_close, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1, applies=lambda x: main_feedback(x) != "none")
_BIASES = re.compile("bias|prior_|go|pav|side|offset|threshold|criterion")


def is_unbiased(learner: Any) -> bool:
    names = parameters(type(learner))
    return main_feedback(learner) != "none" and not any(map(_BIASES.search, names))


@rule(
    "A memory of the last response starts at 0, which is a response, and not at −1.",
    applies=is_unbiased,
)
def starts_even(learner: Any) -> None:
    """With no random start or parameter for bias, it prefers no response before its first trial."""
    space, feedback = categories(3, responses=3), main_feedback(learner)
    cases = [taught(learner, space, (0, 1, 2), 1, feedback, seed) for seed in range(4)]
    found = np.array([case.output(case.start()) for case in cases])
    # argmax breaks a tie in favour of the first, and then stays as sure after learning.
    is_tie = np.allclose(np.sort(found[0]), np.sort(cases[0].result()))
    if not np.ptp(found, axis=0).any() and not is_tie:
        seen = f"untrained, it gives {found[0, 0].round(3)}"
        require(np.ptp(found[0], axis=1).min() < 0.02, seen, example=cases[0])


@rule(
    "Unfilled entries of a memory count as response 0, or a loop skips a response.",
    applies=is_unbiased,
)
def favours_no_response(learner: Any) -> None:
    """With no randomness or parameter for bias, renaming the responses renames its predictions."""
    case = taught(learner, categories(3, responses=3), (0, 1, 2), 4, main_feedback(learner))
    found = _graded_result(case)
    renamed = case.with_answers((case.trials.responses + 1) % 3).result()
    with showing(case):
        require_close(found, np.roll(renamed, -1, axis=1), "as they are, and renamed", 0.02)


@rule(
    "A table is read or written at a fixed row, or without one, as if there were one input; or a "
    "loop skips an input."
)
def favours_no_input(learner: Any) -> None:
    """With no randomness, renaming the levels of a factor renames its predictions."""
    steady = taught(learner, categories(3, responses=3), (0, 1, 1), 4, main_feedback(learner))
    _graded_result(steady)
    # A last surprise shows differences that near certainty would hide.
    for case in steady, attrs.evolve(steady, trials=otherwise(steady.trials, slice(9, 12))):
        renamed = attrs.evolve(case.trials, rows=(case.trials.rows + 1) % 3)
        with showing(case):
            found = np.roll(attrs.evolve(case, trials=renamed).result(), -1, axis=0)
            require_close(case.result(), found, "as is, and renamed", 0.02)


def _graded_result(case: Case) -> Array:
    require_not_random(case)
    # argmax breaks a tie in favour of the first, which is no fault.
    if _is_greedy(found := case.result()):
        raise Skip("it takes the first of its best responses")
    return found


def _is_greedy(probabilities: Any) -> bool:
    """One response has the most, and the others share the rest, alike for all inputs."""
    ordered = np.sort(probabilities)
    return bool(np.allclose(ordered, ordered[0]) and np.isclose(ordered[0, 0], ordered[0, 1]))
