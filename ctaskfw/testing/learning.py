"""The checks that a learner learns, from all that it says it can take."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import feedback_of
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.trials import Array, Space
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.simulation.compiled.reach import names_used
from ctaskfw.simulation.log import likeliest, miss
from ctaskfw.testing import source, strategies
from ctaskfw.testing.cases import (
    Case,
    as_log,
    takes_labels,
    takes_rewards,
    writes_one_trial,
    writes_whole_phases,
)
from ctaskfw.testing.problems import (
    categories,
    main_feedback,
    otherwise,
    quantities,
    showing,
    taught,
)
from ctaskfw.testing.rules import Broken, Rule, require, rule_maker, snapshot

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_TRIALS = 120, 4000  # The longer try is for a learner that has not got there after the shorter.


def _require_mastery(learner: Any, space: Space, answers: Sequence[int], feedback: str) -> None:
    if feedback == "none":
        raise Skip("it takes no feedback")
    for trials in _TRIALS:
        runs = [
            taught(learner, space, answers, trials // len(answers), feedback, s) for s in (0, 1)
        ]
        with showing(runs[0]), interpreting(False):
            error = np.mean([_error(case, np.array(answers)) for case in runs])
        # Someone else's guesses teach a learner such as win-stay only so much.
        if error <= (0.1 if feedback == "label" else 0.55 * (1 - 1 / space.n_responses)):
            return
    if runs[0].heeds_its_errors():
        own = (attrs.evolve(case, trials=case.trials[:200]) for case in runs)
        with showing(runs[0]), interpreting(False):
            ends = [likeliest(case.output(case.played())) for case in own]
        if np.mean([miss(each, np.array(answers)) for each in ends]) <= 0.1:
            return
    seen = f"its error is {error:.2f} after {trials:,} trials, whose answers are {list(answers)}"
    require(False, seen, example=runs[0])


def _error(case: Case, answers: Array) -> float:
    if case.trials.right is None:
        return float(miss(likeliest(case.result()), answers).mean())
    log = case.replay(case.start(), as_log(case.trials))[1]
    errors = miss(likeliest(log.probabilities), answers[log.rows])
    return float(errors[len(errors) // 2 :].mean())


def is_blind(learner: Any) -> bool:
    """A model of bandits takes only rewards, and does the same whatever it is shown. One that is
    told answers may be so by a slip, unless it never so much as reads its input."""
    if takes_labels(learner):
        return not _reads_its_input(learner)
    if not takes_rewards(learner):
        return False
    case = taught(learner, categories(2), (0, 1), 10, "reward")
    other = attrs.evolve(case.trials, rows=case.rng().integers(2, size=len(case.trials)))
    found = [case.replay(case.start(), as_log(each))[1] for each in (case.trials, other)]
    return np.array_equal(found[0].probabilities, found[1].probabilities)


def _reads_its_input(learner: Any) -> bool:
    if writes_whole_phases(learner):  # Its predict must still count the rows.
        reads_trials = {"inputs", "rows", "counts"} & set(names_used(type(learner)))
        return bool(reads_trials) or not source.ignores(learner, "predict", 2)
    ignores_x = source.ignores(learner, "act", 2) and source.ignores(learner, "update", 2)
    return not ignores_x or "row" in names_used(type(learner))


def _require_by_cue(learner: Any, responses: int, feedback: str) -> None:
    """Each way round, so that no fixed answer can pass."""
    shown = 1 if is_blind(learner) else responses
    for first in range(responses):
        answers = np.roll(np.arange(responses), -first)[:shown].tolist()
        _require_mastery(learner, categories(len(answers), responses=responses), answers, feedback)


@rule(
    "update makes a new array, as in w = w + change, writes to a copy, or adds fractions to an "
    "array of whole numbers. Write w += change, or w[...] = new.",
    applies=writes_one_trial,
)
def learns_in_place(learner: Any) -> None:
    """update changes the state, so that feedback makes a difference."""
    for case in _single_showings(learner, 6):
        other = case.after(case.start(), otherwise(case.trials, slice(6)))
        if snapshot(case.learned()) != snapshot(other):
            return
    require(False, "with the opposite feedback, the state ends the same", example=case)


@rule(
    "The update has the wrong sign or is lost, skips a factor or a response, or pairs inputs with "
    "other trials' answers; or the default rate is far too small."
)
def learns(learner: Any) -> None:
    """With its own parameters it learns four items whose answer follows one factor or, if it takes
    only rewards, two. One that ignores its input by design learns one."""
    if not takes_labels(learner) or is_blind(learner):
        _require_by_cue(learner, 2, main_feedback(learner))
        return
    for answers in (0, 0, 1, 1), (1, 1, 0, 0), (0, 1, 0, 1), (1, 0, 1, 0):
        _require_mastery(learner, categories(2, 2), answers, "label")


@rule("It assumes two responses, as in 1 − response or min(response, 1), or two levels.")
def learns_three_responses(learner: Any) -> None:
    """It learns three responses to three levels."""
    _require_by_cue(learner, 3, main_feedback(learner))


@rule(
    "It numbers the responses that it has met, as np.unique and scikit-learn's classes_ do.",
    applies=takes_labels,
)
def learns_with_a_spare_response(learner: Any) -> None:
    """It learns two answers although the first of three responses is never one."""
    answers = (1,) if is_blind(learner) else (2, 1)
    _require_mastery(learner, categories(len(answers), responses=3), answers, "label")


@rule("It takes inputs for 0 or 1, as in x == 1, x > 0 or astype(int).")
def learns_quantities(learner: Any) -> None:
    """It learns which of two quantities is the larger."""
    feedback = main_feedback(learner)
    if is_blind(learner):
        raise Skip("it does not look at its input")
    for low, high in (0.2, 0.8), (0.1, 0.45), (0.55, 0.95):
        try:
            _require_mastery(learner, quantities((high, low), (low, high)), (1, 0), feedback)
        except Broken:  # It may take such near inputs for one.
            require_graded_inputs(learner)
            space = quantities((high, low) * 4, (low, high) * 4)
            if _attends_to_one(learner, space):
                raise Skip("it goes by one of the quantities at a time") from None
            _require_mastery(learner, space, (1, 0), feedback)


def _attends_to_one(learner: Any, space: Space) -> bool:
    case = taught(learner, space, (1, 0), 10, main_feedback(learner))
    nudged = space.inputs[0] + np.r_[np.zeros((1, space.n_inputs)), np.eye(space.n_inputs) / 50]
    found = case.output(case.learned(), nudged)
    return bool((found[1:] != found[0]).any(axis=1).sum() == 1)


def require_graded_inputs(learner: Any) -> None:
    """A threshold of a half is no slip, as x == 1 and x > 0 may be."""
    for place in source.places(learner, ast.Compare):
        if re.fullmatch(r".*\b(x|inputs)\b.* >=? 0\.5\b.*", ast.unparse(place.node)):
            raise Skip(f"it takes inputs for present or absent, in {place}")


@rule(
    "With rewards the response is the one that was made, and not the answer: trials.right or "
    "outcome.reward says how it went, and outcome.answer is −1.",
    applies=lambda learner: {"label", "reward"} <= set(feedback_of(learner)),
)
def learns_from_right_and_wrong(learner: Any) -> None:
    """It learns when it hears only whether a response was right."""
    for responses in 2, 3:
        _require_by_cue(learner, responses, "reward")


@rule(
    "The error is masked by trials.targets, which are all 0 after a wrong response, or is not "
    "masked at all. Use trials.told.",
    applies=lambda learner: writes_whole_phases(learner) and takes_rewards(learner),
)
def learns_from_wrong(learner: Any) -> None:
    """Being told that responses are wrong changes what it has learned. If it reads the targets,
    it matters which responses those were."""
    case = taught(learner, categories(2), (0, 1), 10, "reward")
    state, wrong = case.learned(), attrs.evolve(case.trials, right=np.zeros(20, bool))
    is_deaf = np.array_equal(case.output(state), case.output(case.after(state, wrong)))
    require(not is_deaf, "20 wrong responses change nothing", example=case)
    if source.uses(learner, "targets"):
        others = attrs.evolve(wrong, responses=1 - wrong.responses)
        ends = (case.after(state, each) for each in (wrong, others))
        require(_differ(case, *ends), "any wrong response teaches the same", example=case)


def _differ(case: Case, first: Any, second: Any) -> bool:
    """A learner that is always certain may need many trials to show a change in its state."""
    outputs = case.output(first), case.output(second)
    is_certain = bool(np.isin(outputs, (0, 1)).all())
    return not np.array_equal(*outputs) or (is_certain and snapshot(first) != snapshot(second))


def _single_showings(learner: Any, length: int) -> Iterator[Case]:
    """Each trial has an input of its own."""
    for seed, feedback in product(range(3), feedback_of(learner)):
        answers = np.random.default_rng(seed).integers(2, size=max(2, length))
        case = taught(learner, categories(len(answers)), answers.tolist(), 1, feedback, seed)
        yield attrs.evolve(case, trials=case.trials[:length])


@rule(
    "A loop stops one short or starts one late, or a last batch is dropped.",
    lambda learner: st.sampled_from(strategies.neighbours(learner, below=2)),
    count=4,
    applies=writes_whole_phases,
)
def learns_every_trial(learner: Any) -> None:
    """Every trial counts: with other feedback on just that one, it ends otherwise."""
    places = [(n, t) for n in (1, 2, 5) for t in range(n)] + [(8, 7), (35, 34), (131, 130)]
    for length, t in places:
        tried = [
            c for c in _single_showings(learner, length) if length == 1 or c.trials.right is None
        ]
        counts = (
            snapshot(case.learned()) != snapshot(other) or _differ(case, case.learned(), other)
            for case in tried
            for other in [case.after(case.start(), otherwise(case.trials, t))]
        )
        seen = f"trial {t + 1} of {length} makes no difference"
        require(not tried or any(counts), seen, example=tried and tried[0])


@rule(
    "learn starts from scratch, and ignores the state that it is given.",
    applies=writes_whole_phases,
)
def learns_on(learner: Any) -> None:
    """A later call of learn builds on the earlier ones."""
    for case in _single_showings(learner, 6):
        early, late = case.trials[:5], case.trials[5:]
        ends = (
            case.after(case.after(case.start(), x), late)
            for x in (early, otherwise(early, slice(5)))
        )
        if _differ(case, *ends):
            return
    if not takes_labels(learner) and is_blind(learner):
        raise Skip("it goes by its last trial alone")
    require(False, "what the first call taught makes no difference after a second", example=case)


@rule(
    "A count or a weight grows without bound, and exp overflows; a product underflows; or a slot "
    "of a memory keeps its old answer."
)
def long_runs(learner: Any) -> None:
    """After thousands of trials it still gives probabilities, and knows what it knew early on."""
    for feedback in feedback_of(learner):  # A count of 8 bits is back at 0 after 1,536.
        runs = [taught(learner, categories(2), (0, 1), n, feedback) for n in (8, 30, 1536)]
        with showing(case := runs[-1]), interpreting(False):
            *early, after = (np.trace(each.result()) / 2 for each in runs)
        before = max(early)
        seen = f"it gives the answer a probability of {before:.2f}, and later of {after:.2f}"
        require(feedback != "label" or before < 0.8 or after > 0.6, seen, example=case)
    contradicted = attrs.evolve(case, trials=otherwise(case.trials, slice(None, None, 3)))
    with showing(contradicted), interpreting(False):
        contradicted.result()
