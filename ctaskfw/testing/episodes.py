"""The checks of how a one-trial learner takes episodes of several steps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.trials import Array, Trials
from ctaskfw.simulation.log import NONE, Log, with_blank
from ctaskfw.testing import problems, source
from ctaskfw.testing.cases import Case, takes_rewards, writes_one_trial
from ctaskfw.testing.fairness import is_unbiased
from ctaskfw.testing.meanings import DISCOUNTS, halved, named
from ctaskfw.testing.rules import Rule, require, require_close, rule_maker

RULES: list[Rule] = []


def _steps_by_rewards(learner: Any) -> bool:
    return writes_one_trial(learner) and takes_rewards(learner)


rule = rule_maker(RULES, st.just, count=1, applies=_steps_by_rewards)
A, B, BLANK = range(3)
_SPACE = problems.quantities((1, 0), (0, 1), (0, 0), responses=3)


class Step(NamedTuple):
    shown: int
    response: int = 2
    reward: float = np.nan
    following: int = NONE
    done: bool = True
    withheld: int | tuple[int, ...] = ()  # The responses that are not on offer.
    truncated: bool = False


_TEST_OF_A = Step(A)


def _after(learner: Any, steps: Sequence[Step], test: Step = _TEST_OF_A) -> Array:
    """Its probabilities on a test, after those steps."""
    each_step = zip(*steps, test, strict=True)
    shown, responses, rewards, following, done, withheld, truncated = each_step
    log = Log.blank(_SPACE, with_blank(_SPACE.inputs), np.array(shown))
    columns = log.columns
    columns.responses[:], columns.rewards[:] = responses, rewards
    columns.following[:], columns.done[:], columns.truncated[:] = following, done, truncated
    for t, response in enumerate(withheld):
        columns.options[t] = ~np.isin(range(3), response)
    case = Case(learner, Trials(_SPACE, columns.shown, columns.responses), _SPACE.inputs[:1])
    with problems.showing(f"{learner!r}\n{len(steps)} steps, which end: {steps[-3:]}"):
        state = case.replay(case.start(), log[:-1])[0]
        return np.asarray(case.replay(state, log[-1:], case.rng(2))[1].probabilities[0])


def _all_paid(shown: int) -> list[Step]:
    return [Step(shown, response, 1) for response in (0, 1, 2)] * 3


def _require_lookahead(learner: Any) -> None:
    """Does what it expects of the next input count as a reward?"""
    paid = _all_paid(B)
    on, off = (_after(learner, [*paid, Step(A, 0, 0, row, False)]) for row in (B, BLANK))
    if np.array_equal(on, off):
        raise Skip("it does not look ahead to the next input")


def _looks_ahead_later(learner: Any) -> bool:
    """As SARSA does, once it knows the next response: an unpaid step gains by the one after it."""
    steps = [Step(A, 0, 0, B, False), Step(B, 1, 0)]
    paid, unpaid = (_after(learner, [*[Step(B, 1, x)] * 3, *steps]) for x in (1, 0))
    return _keeps_inputs_apart(learner) and paid[0] > unpaid[0] + 1e-9


@rule(
    "It assumes that every episode has one step, or that every response is on offer.",
    problems.any_varied,
    count=12,
    applies=writes_one_trial,
)
def episodes(case: Case) -> None:
    """Episodes of several steps, limited options and any rewards give probabilities."""
    log = problems.eventful(case)
    if not np.isin(log.rewards, (0, 1)).all():  # Amounts have a check of their own.
        log.columns.rewards[:] = log.rewards > 0
    case.replay(case.start(), log)


@rule("It looks ahead to outcome.row, or to x, in place of outcome.next_row or next_input.")
def looks_at_the_next(learner: Any) -> None:
    """If it expects more when an episode goes on, that depends on what comes next."""

    def after(at_b: float, goes_on: bool) -> Array:
        paid = [Step(A, 0, 1), Step(B, 0, at_b)] * 3
        ends = [Step(A, 1, 0), Step(B, 1, 0, B, False)]
        steps = [Step(A, 1, 0, B, False), Step(B, 1, 0)] if goes_on else ends
        return _after(learner, [*paid, *steps, Step(B, 1, 0)])

    is_hopeful = after(1, True)[1] > after(1, False)[1] + 1e-9
    require(
        not is_hopeful or not np.array_equal(after(1, True), after(0, True)),
        "it expects as much after a next input that never pays",
    )
    paid = [Step(A, 0, 1), Step(B, 0, 1)] * 3
    onward, nowhere = ([*paid, Step(A, 1, 0, row, False)] for row in (B, BLANK))
    for name, less in halved(learner, DISCOUNTS):
        gaps = [abs(_after(learner, steps) - _after(less, steps)).max() for steps in (paid, onward)]
        is_blind = np.array_equal(_after(learner, onward), _after(learner, nowhere))
        seen = f"'{name}' discounts something, but not the next input's worth"
        require(not (is_blind and gaps[0] == 0 < gaps[1]), seen)


@rule("The next row is tested with > 0, where −1 marks an end. Write >= 0.")
def looks_at_every_row(learner: Any) -> None:
    """If it looks ahead to the second input, it also looks ahead to the first."""
    _require_lookahead(learner)
    paid = _all_paid(A)
    on, off = (
        _after(learner, [*paid, Step(B, 0, 0, row, False)], test=Step(B)) for row in (A, BLANK)
    )
    require(not np.array_equal(on, off), "it expects nothing of the input in row 0")


@rule(
    "It takes argmax for max, or the value of a fixed response.",
    applies=lambda learner: _steps_by_rewards(learner) and is_unbiased(learner),
)
def looks_at_values(learner: Any) -> None:
    """What it expects of the next input does not depend on which response pays there."""
    problems.require_not_random(problems.taught(learner, _SPACE, (0, 1, 2), 2, "reward"))

    def gap(last: Step) -> float:
        first, third = (_after(learner, [*[Step(B, k, 1)] * 3, last])[1] for k in (0, 2))
        return float(abs(first - third))

    seen = "it expects one amount if the first response pays there, and another if the third does"
    require(gap(Step(A, 1, 0, B, False)) < 1e-6 or gap(Step(A, 1, 0)) > 1e-9, seen)


@rule("It adds the value of outcome.next_row although outcome.done is true, or only then.")
def stops_at_the_end(learner: Any) -> None:
    """Nothing is expected after the end of an episode."""
    paid = _all_paid(BLANK)
    first, second = (_after(learner, [*paid, Step(A, 0, 0, row)]) for row in (NONE, BLANK))
    require_close(first, second, "with one next row and with another", 1e-9)
    _require_lookahead(learner)


@rule("It tests outcome.done alone. Look ahead if outcome.truncated or not outcome.done.")
def looks_past_a_cut_off(learner: Any) -> None:
    """If its code or its docstring speaks of cut-off episodes, it expects more after one."""
    paid = _all_paid(B)
    if not _looks_ahead_later(learner):
        _require_lookahead(learner)
    ended, cut = (_after(learner, [*paid, Step(A, 0, 0, B, truncated=x)]) for x in (False, True))
    # Many published models take a time limit for an ending, so we go by what this one says.
    is_meant = not (source.uses(learner, "truncated") or source.says(learner, "cut.off|truncat"))
    if is_meant and np.array_equal(ended, cut):
        raise Skip("it takes a time limit for an ending; outcome.truncated tells them apart")
    require(not np.array_equal(ended, cut), "it takes a cut-off for the episode's end")


@rule(
    "The trace of this step is set before the traces fade, or the reward is discounted too.",
    applies=lambda learner: _steps_by_rewards(learner) and named(learner, DISCOUNTS),
)
def discounts_only_the_future(learner: Any) -> None:
    """Where each episode has one step, its discount makes no difference."""
    _require_lookahead(learner)
    steps = [Step(A, 0, 1), Step(B, 1, 1), Step(A, 2, 0)]
    for name, less in halved(learner, DISCOUNTS):
        require_close(_after(learner, steps), _after(less, steps), f"with less '{name}'", 1e-9)


@rule("It takes the best of all responses, or of outcome.options. Use outcome.next_options.")
def looks_at_options(learner: Any) -> None:
    """Looking ahead, it does not count on a response that will not be on offer."""
    _require_lookahead(learner)

    def after(paying: Sequence[int], *last: Step) -> Array:
        taught = [step for k in paying for step in (Step(B, k, 1), Step(B, 2 - k, 0))]
        return _after(learner, [*taught, *last])

    def differ(first: Array, second: Array) -> bool:
        return not np.allclose(first, second, atol=1e-12, rtol=0)

    steady, mixed, onward = [2] * 6, [0, 2] * 3, Step(A, 1, 0, B, False)
    if differ(after(steady, Step(A, 1, 0)), after(mixed, Step(A, 1, 0))):
        raise Skip("what it learns of one input spreads to another")
    for reward in 0, np.nan:  # Some learn only with the next feedback, and traces pass that back.
        offered, withheld = (Step(B, 1, reward, withheld=k) for k in (0, 2))
        hopeful = after(steady, onward, withheld)
        # One value for each input, as a critic has, cannot tell them apart, and is no fault.
        require(
            differ(hopeful, after(steady, onward, offered))
            or not differ(hopeful, after(mixed, onward, withheld)),
            "it expects as much when the response that pays is not on offer",
        )


@rule(
    "update works out the probabilities again, over all responses. Keep to outcome.options.",
    applies=lambda learner: _steps_by_rewards(learner) and source.uses(learner, "options"),
)
def learns_among_options(learner: Any) -> None:
    """If it heeds what is on offer, a reward does not change the odds of a response that was not,
    against another that was not."""
    if not _keeps_inputs_apart(learner):
        raise Skip("what it learns of one input spreads to another")
    taught, test = [Step(A, 1, 1), Step(A, 2, 0)] * 2, Step(A, withheld=0)
    paid, unpaid = (
        _after(learner, [*taught, Step(A, 0, x, withheld=(1, 2))], test) for x in (1, 0)
    )
    require_close(paid, unpaid, "after a forced response that pays, and one that does not", 1e-9)


def _keeps_inputs_apart(learner: Any) -> bool:
    return np.array_equal(_after(learner, [Step(B, 2, 1)]), _after(learner, [Step(B, 2, 0)]))


@rule("An eligibility trace is not cleared when trial.first, or outcome.done, is true.")
def credit_stays_inside(learner: Any) -> None:
    """A reward is not credited to a response in an earlier episode."""
    _require_lookahead(learner)
    gains = []
    for response in 0, 1:
        paid, unpaid = (_after(learner, [Step(A, response, 0), Step(B, 2, x)]) for x in (1, 0))
        gains.append(paid[response] * unpaid[1 - response] - unpaid[response] * paid[1 - response])
    seen = "a reward makes the response of the episode before more likely"
    require(not _keeps_inputs_apart(learner) or min(gains) < 1e-9, seen)
