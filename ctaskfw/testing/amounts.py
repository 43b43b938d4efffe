"""The checks that a learner takes rewards of any size."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.trials import Array
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.testing.cases import (
    as_log,
    takes_rewards,
    writes_one_trial,
)
from ctaskfw.testing.problems import (
    categories,
    showing,
    taught,
)
from ctaskfw.testing.rules import Rule, numbers_in, require, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)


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
