"""The checks that a learner goes on learning."""

from contextlib import suppress
from itertools import product
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.simulation.log import likeliest, miss
from ctaskfw.testing.cases import Case, takes_labels, writes_whole_phases
from ctaskfw.testing.invariants import weights_of
from ctaskfw.testing.learning import is_blind, require_graded_inputs
from ctaskfw.testing.problems import (
    categories,
    main_feedback,
    quantities,
    showing,
    taught,
)
from ctaskfw.testing.rules import Rule, numbers_in, require, rule_maker
from ctaskfw.testing.strategies import other_values

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1, applies=lambda x: main_feedback(x) != "none")


def _error(case: Case, state: Any, answers: tuple[int, ...]) -> float:
    return float(miss(likeliest(case.output(state)), np.array(answers)).mean())


@rule("A loop over the inputs stops one short, or starts one late.")
def learns_from_every_input(learner: Any) -> None:
    """Whichever input alone tells two items apart, it tells them apart."""
    if is_blind(learner):
        raise Skip("it does not look at its input")
    for column in range(3):
        # Beside inputs of a half it is also the largest, which is all that a table looks at.
        pairs = (np.where(np.arange(3) == column, [[1], [0]], others) for others in (1, 0.5))
        cases = [
            taught(learner, quantities(*pair), answers, 60, main_feedback(learner))
            for pair, answers in product(pairs, ((0, 1), (1, 0)))
        ]
        with showing(cases[0]), interpreting(False):
            differs = any(np.ptp(case.result(), axis=0).any() for case in cases)
            if not differs and cases[0].heeds_its_errors():
                differs = any(np.ptp(case.output(case.played()), axis=0).any() for case in cases)
        if not differs:
            require_graded_inputs(learner)
        require(differs, f"input {column + 1} of 3 makes no difference", example=cases[0])


@rule("The update takes an input for present if x > 0. Write x != 0.")
def learns_from_negative_inputs(learner: Any) -> None:
    """If a negative input changes its predictions, it can also learn from one."""
    positive, negative = (
        taught(learner, quantities((x, 1), (0, 1)), (0, 1), 30, main_feedback(learner))
        for x in (1, -1)
    )
    with suppress(ValueError, ArithmeticError):  # It takes no such inputs.
        is_heeded = np.ptp(positive.output(positive.learned(), negative.inputs), axis=0).any()
        is_learned = np.ptp(negative.result(), axis=0).any()
        require(is_learned or not is_heeded, "it learns nothing of −1", example=negative)


def _other_forms(learner: Any) -> list[dict[str, Any]]:
    """Settings such as a metric of 1 or 2. One of 0 or "none" may well cut the input off."""
    return [
        {name: value}
        for name, each in parameters(type(learner)).items()
        if each.choices or (each.kind is int and 0 < (each.high or 0) <= 3)
        for value in other_values(each, getattr(learner, name))
        if value and value != "none"
    ]


@rule(
    "A formula holds only for the default, as when a distance lacks abs and is not squared.",
    applies=lambda learner: takes_labels(learner) and _other_forms(learner),
)
def learns_in_every_form(learner: Any) -> None:
    """With each other choice of a parameter, it still tells two items apart."""

    def tells_apart(of: Any) -> bool:
        return bool(np.ptp(taught(of, categories(2), (0, 1), 30, "label").result(), axis=0).any())

    for form in _other_forms(learner) if tells_apart(learner) else ():
        with suppress(Skip, ValueError):  # That form takes other tasks, or other settings.
            require(tells_apart(attrs.evolve(learner, **form)), f"with {form} they are alike")


@rule(
    "A memory fills up and is never written again, an index does not wrap, or a rate falls to 0.",
    applies=takes_labels,
)
def learns_a_reversal(learner: Any) -> None:
    """After 300 trials, ten times as many with the opposite answers turn it round."""
    first = taught(learner, categories(2), (0, 1), 150, "label")
    later = taught(learner, categories(2), (1, 0), 150, "label").trials
    with showing(first), interpreting(False):
        state = first.learned()
        for _ in range(10):
            state = first.after(state, later)
            if _error(first, state, (1, 0)) < 1:
                return
    require(False, "it still gives the old answers", example=first)


@rule(
    "Part of the state, such as a count, starts afresh in each call while the rest adds up; or "
    "inputs are added at one end of a memory, and answers at the other.",
    applies=lambda learner: writes_whole_phases(learner) and takes_labels(learner),
)
def learns_again(learner: Any) -> None:
    """More phases of the same trials, in any order, do not undo what it has learned."""
    for space in categories(2), quantities((0.3,), (0.7,)), quantities((0.2, 0.3), (0.8, 0.9)):
        case, errors = taught(learner, space, (0, 1), 20, "label"), []
        state, rows = case.start(), 1 - case.trials.rows
        for trials in [case.trials, attrs.evolve(case.trials, rows=rows, responses=rows)] * 2:
            state = case.after(state, trials)
            is_sure = (abs(case.output(state) - 0.5) > 0.05).all()
            errors.append(_error(case, state, (0, 1)) if is_sure else np.nan)
        seen = f"its errors after each of four phases are {errors}"
        require(errors[0] != 0 or not errors[-1] > 0, seen, example=case)


@rule(
    "It is assigned where it should be added to, as in total = new for total = total + new.",
    applies=lambda learner: writes_whole_phases(learner) and takes_labels(learner),
)
def learns_with_all_its_state(learner: Any) -> None:
    """No array that sums up a call's trials, and that predictions use, forgets the calls before."""
    case = taught(learner, categories(2, 3), (0, 1, 1, 0, 0, 1), 4, "label")
    trials = case.trials
    short, long = (case.after(case.start(), trials[:n]) for n in (5, 17))
    usual, after_more = (case.after(each, trials[16:]) for each in (short, long))
    # With the same last trials, so that a memory of just those does not count.
    after_fewer = case.after(short, trials[19:])
    each_state = list(map(weights_of, (usual, after_more, after_fewer)))
    # A list that grows has no arrays that match.
    arrays = zip(*each_state, strict=True) if len(set(map(len, each_state))) == 1 else ()
    for number, (own, more, fewer) in enumerate(arrays, 1):
        if np.array_equal(own, more) and own.shape == fewer.shape and (own != fewer).any():
            before, own[...] = case.output(usual), fewer
            seen = f"array {number} of the state is the same whatever the earlier call taught"
            require(np.array_equal(before, case.output(usual)), seen, example=case)


@rule(
    "A decay has the wrong sign, a running mean keeps more than all of its old value, or a total "
    "is added to the count that it includes."
)
def stays_bounded(learner: Any) -> None:
    """On a steady task, no number in its state grows exponentially."""
    case = taught(learner, categories(2), (0, 1), 500, main_feedback(learner))
    state, sizes = case.start(), []
    with showing(case), interpreting(False):
        for _ in range(4):
            for start in range(0, 1000, 250):
                state = case.after(state, case.trials[start : start + 250])
            numbers = numbers_in(weights_of(state))
            sizes.append(abs(numbers[np.isfinite(numbers)]).max(initial=1e-9))
    # From 1,000 trials to 4,000, even a sum of counts grows only 16-fold.
    seen = f"its largest is {sizes[0]:.3g} after 1,000 trials, and {sizes[-1]:.3g} after 4,000"
    require(sizes[-1] < 100 * max(1, sizes[0]), seen, example=case)
