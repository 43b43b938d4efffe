"""The checks of a world that goes by what it has shown, or by how well it has been played."""

import ast
from collections import Counter
from itertools import product
from typing import Any

import numpy as np

from ctaskfw.contracts.coding import Factor
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.simulation.log import Log
from ctaskfw.testing import source
from ctaskfw.testing.advantages import offered, places
from ctaskfw.testing.rules import Rule, numbers_in, require, rule_maker
from ctaskfw.testing.tasks import Case
from ctaskfw.testing.worlds import has_world, logs_of, neighbours, own_case

RULES: list[Rule] = []
rule = rule_maker(RULES, own_case, count=1, applies=has_world)
_LAGS = range(1, 13)
_STREAK = r"(right|correct)( \w+)? in a row|consecutive(ly)? (right|correct)"


@rule(
    "A foil is drawn from all the stimuli, and so is sometimes the target. Draw again if it is.",
    neighbours,
    count=8,
)
def foils_are_no_matches(case: Case) -> None:
    """If a response is best only when a stimulus repeats an earlier step's, it is best whenever
    that stimulus does."""
    log, experiment = next(logs_of(case, 400)), case.experiment
    levels = _levels(log, experiment.factors)
    steps = np.arange(len(log)) - np.searchsorted(log.episodes, log.episodes)
    for lag, (response, label) in product(_LAGS, enumerate(experiment.responses)):
        repeats, is_best = levels[lag:] == levels[:-lag], log.best[lag:] == response
        compared = repeats[is_best].all(axis=0)
        if is_best.sum() < 30 or not np.ptp(levels[lag:][is_best][:, compared], axis=0).any():
            continue
        # What else is shown, and when, may be why it is not best.
        moments = np.unique(np.c_[steps, levels][lag:], axis=0, return_inverse=True)[1].ravel()
        is_asked = np.isin(moments, moments[is_best])
        is_match = repeats[:, compared].all(axis=1) & is_asked
        if np.array_equal(is_match, is_asked):  # It always repeats there, as a block's cue does.
            continue
        missed = (is_match & ~is_best & (log.best[lag:] >= 0)).sum()
        seen = f"'{label}' is not best on {missed} trials that repeat the one {lag} before"
        # One that is seldom best there is about something else, as a signal to change is.
        require(not 3 <= missed < is_best.sum(), seen)


def _levels(log: Log, factors: tuple[Factor, ...]) -> Any:
    """Trials × factors. A quantity has one level."""
    found = [log.inputs[:, list(each.columns)].argmax(axis=1) for each in factors]
    return np.reshape(found, (len(factors), len(log))).T


@rule("A staircase has no floor, so its size passes 0. Keep it within bounds.")
def quantities_keep_their_meaning(case: Case) -> None:
    """Where a quantity tells a guesser the best response, it does not go past that range for a good
    player, and tell the opposite."""
    guesser, expert = list(logs_of(case, 400))[:2]
    if len(guesser.space.inputs) or min(len(guesser), len(expert)) < 50:
        return
    known, answers = guesser.inputs[:400], guesser.best[:400]

    def nearest(inputs: Any, rank: int) -> Any:
        return answers[((inputs[:, None] - known) ** 2).sum(axis=2).argsort(axis=1)[:, rank]]

    is_past = (abs(expert.inputs[:2000]) > 2 * abs(known).max(axis=0)).any(axis=1)
    past = np.flatnonzero(is_past & (expert.best[:2000] >= 0))
    if len(past) >= 20 and (nearest(known, 1) == answers).mean() > 0.95:
        agreement = (nearest(expert.inputs[past], 0) == expert.best[past]).mean()
        require(agreement > 0.1, f"it comes to show {expert.inputs[past[-1]].round(3)}")


@rule(
    "The count of right responses is not set back after a wrong one.",
    applies=lambda task: has_world(task) and source.says(task, _STREAK),
)
def errors_end_a_streak(case: Case) -> None:
    """If its docstring speaks of right responses in a row, an error sets back a count of them."""
    rng, responses = np.random.default_rng(0), len(case.experiment.responses)
    for world in case.experiment.worlds:
        rises, falls = Counter[int](), set[int]()
        for place in places(world, responses, 60, rng):
            shown = world.show(place, rng)
            rivals = [k for k in offered(shown, responses) if k != shown.best]
            if shown.best < 0 or not rivals:
                continue
            before = numbers_in(place)
            right, wrong = (_after(world, place, shown, k) for k in (shown.best, rivals[0]))
            if len(before) == len(right) == len(wrong):
                rises.update(np.flatnonzero((right == before + 1) & (wrong != right)).tolist())
                falls.update(np.flatnonzero(wrong < before).tolist())
        counts = {place for place, times in rises.items() if times >= 5}
        require(not counts or counts & falls, "no count of right responses falls after an error")


def _after(world: Any, place: Any, shown: Any, response: int) -> Any:
    state = fresh(place)
    world.respond(state, shown, response, np.random.default_rng(0))
    return numbers_in(state)


def _tests_of_equality(task: Any) -> list[source.Place]:
    """Of something that its code counts up."""
    counted = {ast.unparse(each.node.target) for each in source.places(task, ast.AugAssign)}
    return [
        place
        for place in source.places(task, ast.Compare)
        if isinstance(place.node.ops[0], ast.Eq) and ast.unparse(place.node.left) in counted
    ]


@rule(
    "The count is not set back when it is reached, so it is reached only once.",
    applies=lambda task: has_world(task) and _tests_of_equality(task),
)
def streaks_start_again(case: Case) -> None:
    """A count of right responses that is compared with == does not run far past its mark."""
    watched = _tests_of_equality(case.task)
    excess = dict.fromkeys(watched, 0.0)

    def look(place: source.Place, value: source.Value) -> None:
        if (mark := value(place.node.comparators[0])) > 1:
            excess[place] = max(excess[place], float(value(place.node.left) - mark))

    logs = logs_of(case, 400)
    with source.watching(watched, look):
        next(logs)
        guessing = dict(excess)
        next(logs)
    for place, most in excess.items():
        require(most < 10 + 2 * guessing[place] or not 0 < guessing[place] < 15, str(place))
