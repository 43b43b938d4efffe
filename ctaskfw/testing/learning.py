"""The checks that a learner learns, from all that it says it can take."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import feedback_of
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters, rates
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
    lower_rates,
    main_feedback,
    otherwise,
    quantities,
    showing,
    taught,
)
from ctaskfw.testing.rules import Broken, Rule, numbers_in, require, rule_maker, snapshot

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_OTHER_RATES = re.compile("lapse|decay|forget|drop|explor|guess|hazard|base|error|noise|leak")
_MAIN_RATES = "rate", "learning_rate", "lr"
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
        return writes_one_trial(learner) and not _reads_its_input(learner)
    if not takes_rewards(learner):
        return False
    case = taught(learner, categories(2), (0, 1), 10, "reward")
    other = attrs.evolve(case.trials, rows=case.rng().integers(2, size=len(case.trials)))
    found = [case.replay(case.start(), as_log(each))[1] for each in (case.trials, other)]
    return np.array_equal(found[0].probabilities, found[1].probabilities)


def _reads_its_input(learner: Any) -> bool:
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


@rule(
    "It takes a reward for right or wrong, rounds or clips it, or drops its sign. A model that has "
    "no use for amounts should raise Skip on them.",
    applies=lambda learner: writes_one_trial(learner) and takes_rewards(learner),
)
def learns_from_amounts(learner: Any) -> None:
    """It prefers the larger of two rewards, be they fractions, negative or large."""
    for amounts in (0.1, 0.4), (0.6, 0.9), (-1, 0), (-1, -0.2), (2, 3), (-3, -2):
        case, shares = taught(learner, categories(1), [0], 600, "reward"), []
        example = f"{learner!r}\none input, and two responses that earn {amounts}"
        for better in 0, 1:  # With the same responses, so that nothing else differs.
            log = as_log(case.trials)
            log.columns.rewards[:] = np.where(log.responses == better, amounts[1], amounts[0])
            with showing(example), interpreting(False):
                late = case.replay(case.start(), log)[1].probabilities[300:]
            if _keeps_only_the_last(log.responses[299:-1], late):
                raise Skip("it goes by its last trial alone, so it has nothing to compare")
            shares.append(late[:, better].mean())
        seen = f"it gives the better a probability of {np.mean(shares):.3f}"
        require(np.mean(shares) > 0.5 + 1e-6, seen, example=example)


@rule(
    "exp overflows in a softmax. Subtract the largest value first, or use ctaskfw.softmax.",
    applies=lambda learner: writes_one_trial(learner) and takes_rewards(learner),
)
def large_rewards(learner: Any) -> None:
    """Rewards of 1,000 points give probabilities, unless they make its learning run away."""
    case = taught(learner, categories(1), [0], 8, "reward")
    log, state = as_log(case.trials), case.start()
    log.columns.rewards[:] *= 1000
    with showing(f"{learner!r}\na response that earns 1,000"), interpreting(False):
        for t in range(len(log)):
            if not abs(numbers_in(state)).max(initial=0) < 1e4:
                return
            state = case.replay(state, log[t : t + 1])[0]


def _keeps_only_the_last(previous: Array, probabilities: Array) -> bool:
    """As win-stay does: it leans to one response or another, by what it has just done."""
    each = [probabilities[previous == response, 0] for response in (0, 1)]
    leanings = [own[0] - 0.5 for own in each]
    return bool(
        not any(map(np.ptp, each))
        and leanings[0] * leanings[1] < 0
        and np.isclose(*np.abs(leanings))
    )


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


@rule("The rate weighs the old value and not the new, as in rate · old + (1 − rate) · new.")
def learns_by_its_rate(learner: Any) -> None:
    """With a far lower learning rate, the first trials change it no more than before."""
    names = [name for name in rates(type(learner)) if not _OTHER_RATES.search(name)]
    lower = lower_rates(learner, names, by=50)
    if not lower or any(getattr(learner, name) is None for name in names):
        raise Skip("it has no learning rate with a value")
    changes = []
    for each in learner, attrs.evolve(learner, **lower):
        runs = [taught(each, categories(2), (0, 1), 1, main_feedback(learner), s) for s in range(4)]
        changes.append(
            sum(abs(case.result() - case.output(case.start())).mean() for case in runs) / 4
        )
    seen = f"its predictions move by {changes[0]:.3g}, and by {changes[1]:.3g} with {lower}"
    require(changes[1] <= 1.02 * changes[0] + 1e-3, seen, example=runs[0])


@rule("The rate multiplies both a velocity or a change, and then the step as well.")
def learns_by_its_rate_once(learner: Any) -> None:
    """Half of a small learning rate changes its predictions half as much, and not a quarter."""
    declared = parameters(type(learner))
    for name in rates(type(learner)):
        if (rate := getattr(learner, name)) and not declared[name].low:
            changes = []
            for each in rate / 20, rate / 40, 0.0:
                slow = attrs.evolve(learner, **{name: each})
                case = taught(slow, categories(2), (0, 1), 1, main_feedback(learner))
                changes.append(case.output(case.after(case.start(), case.trials[:1])))
            larger, smaller = (abs(each - changes[2]).max() for each in changes[:2])
            is_square = smaller > 1e-12 and 3.8 < larger / smaller < 4.2
            require(not is_square, f"they change with the square of '{name}'", example=case)


@rule(
    "An update, such as that of a bias, is not multiplied by the rate; or `rate or default` takes "
    "0 for no rate."
)
def learns_by_its_rate_throughout(learner: Any) -> None:
    """With learning rates of 0 it does not follow a change of the answers, unless another parameter
    is in charge of that."""
    feedback, declared = main_feedback(learner), parameters(type(learner))
    still = _at_an_end(learner, rates(type(learner)))

    def gain(of: Any, answers: tuple[int, int], is_a_change: bool = False) -> float:
        """How much likelier the answers are after a phase that teaches them, than the opposite."""
        case = taught(of, categories(2), answers, 20, feedback)
        phases, found = (case.trials, otherwise(case.trials, slice(None))), []
        for last, before in phases, phases[::-1]:
            state = case.after(case.start(), before) if is_a_change else case.start()
            found.append(case.output(case.after(state, last)))
        return float((found[0] - found[1])[[0, 1], answers].mean())

    if feedback == "none" or still == learner or gain(still, (0, 0), is_a_change=True) < 0.3:
        return
    for name, end in product(declared, ("low", "high")):
        with suppress(ValueError, ArithmeticError):
            stiller, other = (_at_an_end(each, [name], end) for each in (still, learner))
            if gain(stiller, (0, 0), is_a_change=True) < 1e-9 < gain(other, (0, 1)):
                return
    # Another rate, such as that of attention, may rightly leave the main learning alone.
    is_main = any(each.learning_rate and name in _MAIN_RATES for name, each in declared.items())
    is_main |= 3 * gain(still, (0, 1)) < gain(learner, (0, 1)) > 0.3
    require(not is_main, "it still follows them", example=still)


def _at_an_end(learner: Any, names: Iterable[str], end: str = "low") -> Any:
    """With those parameters at 0, or at the top of their ranges, where they can be."""
    declared = parameters(type(learner))
    floats = {name: declared[name] for name in names if declared[name].kind is float}
    if end == "high":
        return attrs.evolve(learner, **{n: x.high for n, x in floats.items() if x.high is not None})
    return attrs.evolve(learner, **{n: 0.0 for n, x in floats.items() if (x.low or 0) <= 0})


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
