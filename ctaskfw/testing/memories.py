"""The checks of what a one-trial learner carries from one step to the next."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.trials import Array
from ctaskfw.simulation.log import Log, with_blank
from ctaskfw.testing import problems, source
from ctaskfw.testing.cases import writes_one_trial
from ctaskfw.testing.rules import Rule, require, require_close, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1, applies=writes_one_trial)


@rule("A memory is not cleared when trial.first is true.", invariant=True)
def episodes_apart(learner: Any) -> None:
    """Without feedback, an episode's probabilities owe nothing to the episode before."""
    _require_apart(learner)


@rule(
    "A memory is not cleared when trial.first is true. If it is meant to last, leave out act's "
    "third argument.",
    applies=lambda learner: writes_one_trial(learner) and source.ignores(learner, "act", 3),
)
def reads_its_trial(learner: Any) -> None:
    """An act that asks for the Trial, and never reads it, has no memory to clear."""
    _require_apart(learner)


@rule("The test of trial.first is the wrong way round.", applies=writes_one_trial)
def remembers_within_episodes(learner: Any) -> None:
    """If it remembers the step before when an episode starts, it also does within one."""
    across, within = (np.ptp(_second_steps(learner, done), axis=0).max() for done in (True, False))
    require(within > 0 or across < 1e-9, "the step before counts only if it ended an episode")


def _require_apart(learner: Any) -> None:
    first, second = _second_steps(learner, done=True)
    require_close(first, second, "after one episode and after another", 1e-9)


def _second_steps(learner: Any, done: bool) -> list[Array]:
    """Its probabilities for one input after each of two others, with no feedback."""
    case = problems.varied(learner, 0)
    state, table = case.learned(), with_blank(case.trials.space.inputs)
    logs = [Log.blank(case.trials.space, table, np.array([row, 0])) for row in (0, 3)]
    for log in logs:
        log.columns.done[0] = done
    return [case.replay(state, log)[1].probabilities[1:] for log in logs]
