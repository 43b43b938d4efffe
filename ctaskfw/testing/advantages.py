"""How much more a world's best response earns than its rivals, with the same luck."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.trials import Rng
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.simulation.compiled.twins import as_numbers, as_options
from ctaskfw.testing.rules import snapshot
from ctaskfw.testing.tasks import Case

_SURE, _SUSPECT = 4.5, 1.5  # In standard errors.
_STARTS, _PLACES, _SAMPLES = 10, 6, 20


class Comparison(NamedTuple):
    """At one place in a run. `is_last` says that the episode ends there, and `is_detour` that the
    rival made it longer."""

    levels: tuple[int, ...]
    best: int
    rival: int
    is_last: bool
    is_detour: bool
    is_late: bool
    gains: list[float]

    def is_lost(self, errors: float) -> bool:
        if (count := len(self.gains)) < 4:
            return False
        error = np.std(self.gains) / np.sqrt(count - 1)
        return bool((count >= 10 or not error) and np.mean(self.gains) < -errors * error - 1e-9)


def comparisons(case: Case) -> list[Comparison]:
    found: list[Comparison] = []
    rng, responses = np.random.default_rng(case.run), len(case.experiment.responses)
    for world, visited in _runs(case, rng):
        for n in rng.permutation(len(visited))[:_PLACES]:
            here = world, visited[n], responses, bool(2 * n > len(visited)), rng
            own = _compare(*here, _SAMPLES)
            is_suspect = any(each.is_lost(_SUSPECT) for each in own)
            found += _compare(*here, 15 * _SAMPLES) if is_suspect else own
    if not found:
        raise Skip("it calls no response best")
    return found


def losses(case: Case) -> Iterator[Comparison]:
    """Where luck was drawn beforehand, and is hidden, even the best response is sure to lose at
    some places. So that counts only if it never wins at places that look the same, or loses over
    them all, or loses by one amount throughout a run."""
    sure = [each for each in comparisons(case) if each.is_lost(_SURE)]
    rng, responses = np.random.default_rng(case.run), len(case.experiment.responses)
    is_open = sure and all(_hides_no_luck(each, responses) for each in case.experiment.worlds)
    yield from (each for each in sure if is_open or np.ptp(each.gains))
    alike = defaultdict[Any, list[float]](list)
    for world, visited in _runs(case, rng) if sure else ():
        own: dict[Any, Comparison] = {}
        for n in rng.permutation(len(visited))[: 20 * _PLACES]:
            for each in _compare(world, visited[n], responses, 2 * n > len(visited), rng, 1):
                alike[each.levels, each.is_late] += each.gains
                own.setdefault(each[:3], each._replace(gains=[])).gains.extend(each.gains)
        steady = (x for x in own.values() if len(x.gains) >= 20 and np.ptp(x.gains) < 1e-9)
        yield from (each for each in steady if each.gains[0] < -1e-9)
    for loss in sure:
        usual = loss._replace(gains=alike[loss.levels, loss.is_late])
        if (len(usual.gains) >= 20 and max(usual.gains) <= 0) or usual.is_lost(_SUSPECT * 2):
            yield loss


def _hides_no_luck(world: Any, responses: int) -> bool:
    """Does its state follow from what has been shown, and from the responses?"""
    rng = np.random.default_rng(0)
    if len({str(snapshot(world.start(rng))) for _ in range(_SAMPLES)}) > 1:
        return False
    for place in places(world, responses, 5, rng)[:_SAMPLES]:
        following: dict[str, list[object]] = {}
        for _ in range(_SAMPLES):
            shown = world.show(state := fresh(place), rng)
            if np.any(np.array(as_numbers(shown.levels)) % 1):  # Noise may blur a quantity.
                return False
            world.respond(state, shown, response := rng.choice(offered(shown, responses)), rng)
            seen = str((shown.levels, response))
            if following.setdefault(seen, snapshot(state)) != snapshot(state):
                return False
    return True


def _runs(case: Case, rng: Rng) -> Iterator[tuple[Any, list[Any]]]:
    """Each world several times, with its places."""
    for lesson in (each for each in case.plan().lessons if each.phase.world):
        world, responses = lesson.phase.world, lesson.layout.space.n_responses
        for _ in range(_STARTS):
            yield world, places(world, responses, min(lesson.repetitions, 400), rng)


def places(world: Any, responses: int, episodes: int, rng: Rng) -> list[Any]:
    """The states that a mostly good player passes through, each just before `show`."""
    state, found = fresh(world.start(rng)), list[Any]()
    while episodes and len(found) < 1000:
        found.append(fresh(state))
        shown = world.show(state, rng)
        is_right = shown.best >= 0 and rng.random() < 0.9
        response = shown.best if is_right else int(rng.choice(offered(shown, responses)))
        _, done, over, truncated = world.respond(state, shown, response, rng)
        if truncated:
            world.show(state, rng)
        episodes = 0 if over else episodes - done
    return found


def offered(shown: Any, responses: int) -> list[int]:
    return list(map(int, as_options(shown.options))) or list(range(responses))


def _compare(
    world: Any, place: Any, responses: int, is_late: bool, rng: Rng, samples: int
) -> list[Comparison]:
    found: dict[tuple[tuple[int, ...], int, int], list[float]] = {}
    going_on, detours = set(), set()
    for _ in range(samples):
        state = fresh(place)
        shown, seed = world.show(state, rng), int(rng.integers(2**63))
        if shown.best < 0:
            continue
        levels = tuple(int(level) for level in as_numbers(shown.levels) if not level % 1)
        best = _rewards(world, fresh(state), shown, shown.best, responses, seed)
        for rival in [k for k in offered(shown, responses) if k != shown.best][:6]:
            own = _rewards(world, fresh(state), shown, rival, responses, seed)
            found.setdefault(key := (levels, shown.best, rival), []).append(sum(best) - sum(own))
            if len(best) + len(own) > 2:
                going_on.add(key)
            if len(own) > len(best):
                detours.add(key)
    return [
        Comparison(*key, key not in going_on, key in detours, is_late, gains)
        for key, gains in found.items()
    ]


def _rewards(
    world: Any, state: Any, shown: Any, response: int, responses: int, seed: int
) -> list[float]:
    """To the end of the episode, with the best responses after this one."""
    rng, rewards = np.random.default_rng(seed), list[float]()
    while len(rewards) < 200:
        reward, done, _, _ = world.respond(state, shown, response, rng)
        rewards.append(reward)
        if done:
            break
        shown = world.show(state, rng)
        response = shown.best if shown.best >= 0 else offered(shown, responses)[0]
    return rewards
