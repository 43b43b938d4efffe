"""The check of a learner whose learning is noisy."""

from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.trials import Array, Trials
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.testing.cases import Case
from ctaskfw.testing.problems import categories, main_feedback, otherwise, taught
from ctaskfw.testing.rules import Rule, numbers_in, require, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1, applies=lambda x: main_feedback(x) != "none")
_DRAWS = 24


@rule("The noise comes from rng.random(), which is never negative. Use rng.normal().")
def noise_goes_both_ways(learner: Any) -> None:
    """Noise that a parameter adds to learning does not always raise the same numbers, whatever the
    feedback."""
    case = taught(learner, categories(2), (0, 1), 4, main_feedback(learner))
    state, trial = case.learned(), case.trials[:1]
    if (ends := _ends(case, state, trial, 2)) is None or np.array_equal(*ends):
        return
    for name, each in parameters(type(learner)).items():
        if each.kind is float and each.low == 0 and getattr(learner, name):
            calm = attrs.evolve(case, learner=attrs.evolve(learner, **{name: 0.0}))
            shifts = [_shifts(case, calm, state, x) for x in (trial, otherwise(trial, 0))]
            is_upward = all(each.size and each.min() > 0 for each in shifts)
            require(not is_upward, f"'{name}' only ever adds to them", example=case)


def _ends(case: Case, state: Any, trial: Trials, draws: int) -> Any:
    """The state's numbers after the trial, for each draw; None if they differ in length."""
    ends = [numbers_in(case.after(fresh(state), trial, case.rng(n))) for n in range(draws)]
    return np.array(ends) if len(set(map(len, ends))) == 1 else None


def _shifts(case: Case, calm: Case, state: Any, trial: Trials) -> Array:
    """How far the noise moves each number that it makes different in every draw."""
    noisy, plain = _ends(case, state, trial, _DRAWS), _ends(calm, state, trial, 2)
    if noisy is None or plain is None or noisy[:2].shape != plain.shape or np.ptp(plain, 0).any():
        return np.empty(0)
    is_graded = np.diff(np.sort(noisy, axis=0), axis=0).all(axis=0)
    return np.asarray((noisy - plain[0])[:, is_graded])
