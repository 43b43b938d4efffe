"""The check that a learner's parameters have the units that their names say.

If doubling the rewards or the inputs can be undone by changing some parameters, the powers of two
that do so are those parameters' units. They are the null space of the predictions' derivatives.
"""

import re
from itertools import combinations
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.trials import Array
from ctaskfw.testing import source
from ctaskfw.testing.cases import as_log, writes_one_trial
from ctaskfw.testing.problems import main_feedback, quantities, taught
from ctaskfw.testing.rules import Rule, require, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_INPUTS, _REWARDS = "the inputs", "the rewards"
_POWERS = {"sd|std|stdev": (r"(standard deviation|sd\b)", 1), "var|variance": ("variance", 2)}
_STEP = 1e-4


def _powers(learner: Any) -> dict[str, int]:
    """Of each parameter that is called a standard deviation or a variance."""
    return {
        name: power
        for name, each in parameters(type(learner)).items()
        for short, (long, power) in _POWERS.items()
        if re.fullmatch(rf"(\w+_)?({short})", name)
        or re.match(rf"(the |a )?{long}", each.doc, re.IGNORECASE)
        or source.says(learner, rf"\b{name}`? is (the|a|its) {long}")
    }


@rule(
    "A standard deviation is used where its square belongs, or the other way round.",
    applies=lambda learner: main_feedback(learner) != "none" and _powers(learner),
)
def units(learner: Any) -> None:
    """Standard deviations scale as each other, and as the rewards or inputs that they are of do;
    variances as their squares."""
    floats = [name for name in parameters(type(learner)) if type(getattr(learner, name)) is float]
    slopes = {name: _slopes(learner, name) for name in [*floats, _INPUTS, _REWARDS]}
    if not (slopes := {name: each for name, each in slopes.items() if abs(each).max() > 1e-4}):
        raise Skip("nothing has an effect")
    _, strengths, directions = np.linalg.svd(np.transpose(list(slopes.values())))
    scalings = dict(zip(slopes, directions[: len(strengths)][strengths < 1e-6].T, strict=True))
    powers = _powers(learner) | {_INPUTS: 1, _REWARDS: 1}
    for first, second in combinations([name for name in powers if name in slopes], 2):
        a, b = scalings[first] / powers[first], scalings[second] / powers[second]
        is_off = any(np.allclose(a, ratio * b, 1e-3, 1e-6) for ratio in (2, 0.5))
        seen = f"'{first}' and '{second}' do not scale together, but one as the other's square"
        require(not (is_off and abs(a).max(initial=0) > 1e-3 and first != _INPUTS), seen)


def _slopes(learner: Any, name: str) -> Array:
    """Of all its predictions, by the logarithm of a parameter, the inputs' size or the rewards'."""

    def predictions(scale: float) -> Array:
        own, rows = learner, np.random.default_rng(0).random((12, 2))
        if name not in (_INPUTS, _REWARDS):
            with attrs.validators.disabled():  # It may be on a bound.
                own = attrs.evolve(learner, **{name: scale * getattr(learner, name)})
        is_bandit = main_feedback(learner) == "reward"
        space = quantities(*rows[: 2 if is_bandit else 12] * (scale if name == _INPUTS else 1))
        answers = space.inputs[:, 0] > space.inputs[:, 1]
        passes = 400 if is_bandit else 2  # Long enough to forget a first variance that is fixed.
        case = taught(own, space, answers.astype(int), passes, main_feedback(learner))
        if not (is_bandit and writes_one_trial(learner)):
            return case.result().ravel()
        log = as_log(case.trials)
        log.columns.rewards[:] = (log.rewards + case.rng().random(len(log))) / 2
        log.columns.rewards[:] *= scale if name == _REWARDS else 1
        return case.replay(case.start(), log)[1].probabilities[-40:].ravel()

    return np.asarray((predictions(np.exp(_STEP)) - predictions(np.exp(-_STEP))) / (2 * _STEP))
