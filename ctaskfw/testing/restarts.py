"""The checks of how a world's episodes end and start again."""

import ast
from typing import Any

import numpy as np

from ctaskfw.contracts.errors import listing
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.testing import source
from ctaskfw.testing.advantages import offered, places
from ctaskfw.testing.rules import Rule, require, rule_maker, snapshot
from ctaskfw.testing.tasks import Case
from ctaskfw.testing.worlds import has_world, logs_of, neighbours, own_case

RULES: list[Rule] = []
rule = rule_maker(RULES, own_case, count=1, applies=has_world)


@rule("The state is not set back when an episode ends.")
def episodes_restart(case: Case) -> None:
    """What the first episode starts with is shown again."""
    for run in range(6):
        for log in logs_of(Case(case.task, run), 200):
            later = log.columns.shown[log.episodes > 0]
            is_few = 1 < len(log.space.inputs) <= 12 and log.episodes[-1] >= 50
            if not is_few or log.columns.shown[0] in later:
                return
    require(False, "in every run, the first input is never shown after the first episode")


@rule("The draw for later episodes differs from that in start, and stops one short.")
def episodes_start_alike(case: Case) -> None:
    """What runs may start with is also shown after the first episode, in some run."""
    firsts: set[int] = set()
    later: set[int] = set()
    for run in range(20):
        log = next(logs_of(Case(case.task, run), 60))
        if not 1 < len(log.space.inputs) <= 12 or log.episodes[-1] < 50:
            return
        firsts.add(int(log.rows[0]))
        later.update(log.rows[log.episodes > 0].tolist())
    for row in firsts - later:
        levels = [factor.level_in(log.space.inputs[row]) for factor in case.experiment.factors]
        require(False, f"the levels {levels} are shown only in a first episode")


@rule("Part of the state is not set back when an episode ends, or when it ends in one of its ways.")
def episodes_start_afresh(case: Case) -> None:
    """If every run opens alike and episodes have several steps, the second opens alike too, however
    the first was played."""
    world, responses = case.experiment.worlds[0], len(case.experiment.responses)
    firsts, seconds, lengths = set(), set(), []
    for run in range(40):
        state = fresh(world.start(np.random.default_rng(0)))
        luck, player = np.random.default_rng(run), np.random.default_rng([run, 1])
        firsts.add(str(world.show(fresh(world.start(luck)), luck).levels))
        done, steps = False, 0
        while not done and steps < 200:
            shown, steps = world.show(state, luck), steps + 1
            response = int(player.choice(offered(shown, responses)))
            _, done, _, truncated = world.respond(state, shown, response, luck)
        if truncated:
            world.show(state, luck)
        if done:
            lengths.append(steps)
            seconds.add(str(world.show(state, luck).levels))
    if len(firsts) == 1 and max(lengths, default=0) > 1:
        require(len(seconds) < 2, f"it opens with any of {listing(sorted(seconds), 4)}")


@rule("The count of steps is not set back in every episode, or done=False is left out.")
def cut_off_alike(case: Case) -> None:
    """Episodes that are cut off all have the same number of steps, which is more than one, and no
    other has more."""
    for log in logs_of(case, 200):
        steps = np.bincount(log.episodes)
        lengths = np.unique(steps[log.episodes[log.columns.truncated]])
        require(len(lengths) < 2 and 1 not in lengths, f"they have {listing(lengths, 6)} steps")
        for limit in lengths:
            require(steps.max() == limit, f"they have {limit} steps, and another {steps.max()}")


def _cuts_off(task: Any) -> bool:
    return any(place.node.arg == "truncated" for place in source.places(task, ast.keyword))


@rule(
    "respond and show test the time limit differently, as with == and >=.",
    neighbours,
    count=8,
    applies=lambda task: has_world(task) and _cuts_off(task),
)
def restarts_only_at_an_end(case: Case) -> None:
    """show does not set the state back to its start in the middle of an episode."""
    rng, responses = np.random.default_rng(0), len(case.experiment.responses)
    for world in case.experiment.worlds:
        start = snapshot(world.start(rng))
        for state in places(world, responses, 20, rng):
            before = snapshot(state)
            world.show(state, rng)
            require(before == start or snapshot(state) != start, "it does, with no cut-off before")


@rule("A stimulus is drawn in start, and never again. Draw it for each episode.")
def episodes_vary(case: Case) -> None:
    """What episodes open with at random varies within a run, and not only between runs."""
    kinds = set()
    for run in range(12):
        logs = list(logs_of(Case(case.task, run), 60))
        for log in logs:
            openings = log.inputs[np.diff(log.episodes, prepend=-1) > 0]
            if len(openings) < 10 or np.ptp(openings, axis=0).any():
                return
        kinds.add(logs[0].inputs[0].tobytes())
    require(len(kinds) == 1, "all episodes of a run open with one input, and other runs another")


@rule("After a cut-off, show sets the state back before it has read the input from it.")
def cut_off_shows_the_next(case: Case) -> None:
    """The input that would have come after a cut-off is not always the next episode's first,
    unless that goes on from where the last one stopped."""
    for log in logs_of(case, 200):
        cuts = np.flatnonzero(log.columns.truncated[:-1])
        last, first = log.inputs[cuts], log.inputs[cuts + 1]
        moves = np.c_[log.columns.shown[:-1], log.responses[:-1], log.columns.shown[1:]]
        usual = set(map(tuple, moves[~log.columns.done[:-1]]))
        goes_on = usual.issuperset(map(tuple, moves[cuts]))
        if (last != first).any(axis=1).sum() >= 5 and not goes_on:
            following = log.columns.table[log.columns.following[cuts]]
            require((following != first).any(), f"it is, after all {len(cuts)} cut-offs")


@rule("A memory of earlier steps is not cleared when an episode ends.")
def episodes_owe_nothing(case: Case) -> None:
    """Where the first episode always opens with one best response, the second does not open with
    another now and then."""
    openings = []
    for run in range(40):
        log = next(logs_of(Case(case.task, run), 2))
        if log.episodes[-1] != 1 or len(log) < 6:
            return
        openings.append(log.best[[0, int(np.argmax(log.episodes))]])
    first, second = np.transpose(openings)
    share = (first != second).mean()
    seen = f"it does in {share:.0%} of the runs"
    require(np.ptp(first) or first[0] < 0 or not 0.1 < share < 0.9, seen)
