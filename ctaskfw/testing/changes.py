"""The checks of how a world changes over a run."""

from collections import Counter
from typing import Any

import numpy as np

from ctaskfw.contracts.trials import Array
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.simulation.compiled.twins import as_numbers
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.onetrial import from_here
from ctaskfw.testing.advantages import offered, places
from ctaskfw.testing.rules import Rule, require, rule_maker
from ctaskfw.testing.tasks import Case
from ctaskfw.testing.worlds import has_world, logs_of, own_case

RULES: list[Rule] = []
rule = rule_maker(RULES, own_case, count=1, applies=has_world)
_DRAWS = 600


@rule("A clock is compared with >= and never set back, so a change comes on every trial.")
def stays_learnable(case: Case) -> None:
    """If an input's best response lasts early in a run, it also lasts late in one."""
    for log in logs_of(case, 1000):
        fifth = len(log) // 5
        early, late = _lasting(log[:fifth]), _lasting(log[len(log) - fifth :])
        seen = f"it is as last time on {early:.0%} of the first trials, and {late:.0%} of the last"
        require(not (early > 0.9 and late < 0.45), seen)


@rule("What was collected is not put back when an episode ends.")
def keeps_paying(case: Case) -> None:
    """If its first long episode pays a guesser, it does not stop paying for good a few later."""
    for run in range(3):
        log = next(logs_of(Case(case.task, run), 200))
        paid = log.episodes[np.nan_to_num(log.rewards) > 0]
        is_long = len(log) > 2 * log.episodes[-1] >= 60
        if not (is_long and len(paid) and paid[0] == 0 and 10 * paid[-1] < log.episodes[-1]):
            return
    require(False, f"nothing is earned after episode {paid[-1] + 1} of {log.episodes[-1] + 1}")


def _lasting(log: Log) -> float:
    """How often the best response is as it was when the input was last shown; NaN if unclear."""
    order = np.argsort(log.columns.shown, kind="stable")
    shown, best = log.columns.shown[order], log.best[order]
    again = (np.diff(shown) == 0) & (best[1:] >= 0) & (best[:-1] >= 0)
    return float((np.diff(best) == 0)[again].mean()) if again.sum() >= 30 else np.nan


@rule("A new best response is drawn from too few, as with % 3 among four.")
def changes_reach_all(case: Case) -> None:
    """If the best of three or more responses keeps changing, it also comes to each that a run may
    start with."""
    firsts: set[int] = set()
    later: list[int] = []
    for run in range(12):
        log = next(logs_of(Case(case.task, run), 300))
        if len(log.space.inputs) != 1 or log.space.n_responses < 3:
            return
        best = log.best[log.best >= 0]
        firsts.update(best[:1].tolist())
        later += best[1:][np.diff(best) != 0].tolist()
        if len(set(later)) == log.space.n_responses:
            return
    for response in firsts - set(later) if len(later) > 10 * log.space.n_responses else ():
        require(False, f"no change makes '{case.experiment.responses[response]}' the best")


@rule(
    "One random number decides both, or the response is paid by the state after it has changed. "
    "Draw a number for each, and pay first."
)
def pay_and_change_are_apart(case: Case) -> None:
    """Where a hidden change of the best response does not depend on the response, it does not
    depend on its luck either."""
    rng, responses = np.random.default_rng(0), len(case.experiment.responses)
    for world in case.experiment.worlds:
        visited = places(world, responses, 20, rng)
        for place in visited[:: 1 + len(visited) // 3]:
            shown = world.show(place, rng)
            each = [_futures(world, place, shown, k) for k in offered(shown, responses)[:3]]
            if all(np.array_equal(each[0][1], other[1]) for other in each):
                for rewards, changes in each:
                    seen = f"from the levels {as_numbers(shown.levels)}, the reward foretells it"
                    require(not _are_linked(rewards, changes), seen)


def _futures(world: Any, place: Any, shown: Any, response: int) -> tuple[Array, Array]:
    """For many draws: the reward, and whether the next best response differs from the commonest.
    That is shown with the same luck, so that only a change of the state makes it differ."""
    rewards, seen, inputs = [], [], set()
    luck, same = np.random.default_rng(0), from_here(np.random.default_rng(0))
    start = from_here(luck)
    for draw in range(_DRAWS):
        state = fresh(place)
        start().bit_generator.advance(draw << 32)  # type: ignore[attr-defined]
        rewards.append(world.respond(state, shown, response, luck)[0])
        following = world.show(state, same())
        seen.append(following.best)
        inputs.add(str(following.levels))
    is_hidden = len(inputs) == 1  # Otherwise it may be paid for predicting the next input.
    return np.array(rewards), is_hidden & (np.array(seen) != Counter(seen).most_common(1)[0][0])


def _are_linked(rewards: Array, changes: Array) -> bool:
    """All changes come with one of two rewards, as chance would not once in a million."""
    with_changes = np.unique(rewards[changes])
    if len(with_changes) != 1 or len(np.unique(rewards)) != 2:
        return False
    return bool((rewards == with_changes[0]).mean() ** changes.sum() < 1e-6)
