"""BFGS within the unit cube, for many searches side by side. Importing this loads numba.

A step's arithmetic is compiled, since in NumPy it took longer than a simple model's likelihoods.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from ctaskfw.contracts.trials import Array
from ctaskfw.simulation.compiled.cache import cached_jit

_SETTLED = 1e-6  # A descent ends when it expects to gain less.
_STEP = 1e-6
_PATIENCE = 100  # A search goes on while it lags by less than this times what it expects to gain.
_MOST_STEPS = 150
_inner: Any = register_jitable(error_model="numpy")


class Searches(NamedTuple):
    """A row for each. It stands at its point, and is trying another within its reach."""

    points: Array
    losses: Array
    slopes: Array
    curvatures: Array
    reaches: Array
    tried: Array


def descend(
    loss: Callable[[Array, Array], Array], points: Array, problems: Array, to_beat: Array
) -> tuple[Array, Array]:
    """The ends and their losses. Searches come in equal groups, each with a loss `to_beat`, and
    one is given up once it is plainly losing."""
    count, size = points.shape
    state = (
        points.copy(),
        np.full(count, np.inf),
        np.zeros((count, size)),
        np.zeros((count, size, size)),
        np.full(count, 0.1),
        points.copy(),
    )
    going, found = np.arange(count), np.empty(0)
    for number in range(-1, _MOST_STEPS):
        going, probes = _advance(state, going, found, number, to_beat)
        if not len(going):
            break
        found = loss(probes, problems[going].repeat(size + 1))
    return state[0], state[1]


def _step_all(
    state: Any, going: Array, found: Array, number: int, to_beat: Array
) -> tuple[Array, Array]:
    """Takes the losses that were asked for. Returns the searches that go on, and the points that
    they need next: each one's trial point, and its neighbours for the slopes."""
    searches = Searches(*state)
    size, rivals = searches.points.shape[1], len(searches.points) // len(to_beat)
    for place in range(len(found) // (size + 1)):
        _learn(searches, going[place], found[place * (size + 1) : (place + 1) * (size + 1)])
    probes, kept = np.empty((len(going) * (size + 1), size)), 0
    for n in going:
        leader = to_beat[n // rivals]
        for rival in range(n - n % rivals, n - n % rivals + rivals):
            leader = min(leader, searches.losses[rival])
        behind = searches.losses[n] - leader if number >= 2 * size + 2 else 0.0
        if number < 0 or _propose(searches, n, behind):
            for row in range(size + 1):
                for d in range(size):
                    at = searches.tried[n, d]
                    probes[kept * (size + 1) + row, d] = at + _nudge(at) * (row == d + 1)
            going[kept], kept = n, kept + 1
    return going[:kept], probes[: kept * (size + 1)]


@_inner  # type: ignore[untyped-decorator]
def _nudge(place: float) -> float:
    return -_STEP if place > 0.5 else _STEP


@_inner  # type: ignore[untyped-decorator]
def _learn(searches: Searches, n: int, found: Array) -> None:
    """Move to the trial point if it is better, and adapt the reach and the curvature."""
    point, tried, slopes = searches.points[n], searches.tried[n], searches.slopes[n]
    size, is_better = len(point), found[0] < searches.losses[n]
    step, change = np.empty(size), np.empty(size)
    moved = steepness = 0.0
    for d in range(size):
        slope = (found[d + 1] - found[0]) / _nudge(tried[d])
        slope = slope if np.isfinite(slope) else 0.0
        step[d], change[d] = tried[d] - point[d], slope - slopes[d] if np.isfinite(found[0]) else 0
        moved, steepness = max(moved, abs(step[d])), steepness + slope**2
        if is_better:
            point[d], slopes[d] = tried[d], slope
    if np.isinf(searches.losses[n]):
        for d in range(size):
            searches.curvatures[n, d, d] = 3 * max(steepness**0.5, 0.1)
    else:
        _update(searches.curvatures[n], step, change)
        searches.reaches[n] = max(searches.reaches[n], 2 * moved) if is_better else moved / 3
    if is_better:
        searches.losses[n] = found[0]


@_inner  # type: ignore[untyped-decorator]
def _update(curvature: Array, step: Array, change: Array) -> None:
    """The BFGS update, with Powell's damping to keep the curvature positive."""
    size, expected = len(step), np.empty(len(step))
    for d in range(size):
        expected[d] = _dot(curvature[d], step)
    along, found = _dot(step, expected), _dot(step, change)
    share = 0.8 * along / (along - found) if found < 0.2 * along else 1.0
    for d in range(size):
        change[d] = share * change[d] + (1 - share) * expected[d]
    found = _dot(step, change)
    if np.isfinite(_dot(change, change) / found + _dot(expected, expected) / along):
        for d in range(size):
            for e in range(size):
                curvature[d, e] += change[d] * change[e] / found - expected[d] * expected[e] / along


@_inner  # type: ignore[untyped-decorator]
def _propose(searches: Searches, n: int, behind: float) -> bool:
    """Set the next trial point, unless there is too little to gain."""
    point, slopes, reach = searches.points[n], searches.slopes[n], searches.reaches[n]
    step = _newton_step(point, slopes, searches.curvatures[n])
    hope, length = -_dot(step, slopes) / 2, 0.0
    if not (np.isfinite(searches.losses[n]) and hope > max(_SETTLED, behind / _PATIENCE)):
        return False
    for d in range(len(step)):
        length = max(length, abs(step[d]))
    for d in range(len(step)):
        searches.tried[n, d] = min(max(point[d] + step[d] * min(1.0, reach / length), 0.0), 1.0)
    return bool(reach > _STEP)


@_inner  # type: ignore[untyped-decorator]
def _newton_step(point: Array, slopes: Array, curvature: Array) -> Array:
    """By Gauss-Jordan elimination. A coordinate that presses on its bound is held there."""
    size, matrix, step = len(point), curvature.copy(), np.empty(len(point))
    for d in range(size):
        is_held = point[d] < _STEP if slopes[d] > 0 else point[d] > 1 - _STEP
        for e in range(size if is_held else 0):
            matrix[d, e] = matrix[e, d] = 0
        matrix[d, d], step[d] = matrix[d, d] + 1e-9, 0.0 if is_held else -slopes[d]
    for d in range(size):
        for row in range(size):
            factor = matrix[row, d] / matrix[d, d] if row != d else 0.0
            for e in range(size):
                matrix[row, e] -= factor * matrix[d, e]
            step[row] -= factor * step[d]
    for d in range(size):
        step[d] /= matrix[d, d]
    return step


@_inner  # type: ignore[untyped-decorator]
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for d in range(len(first)):
        total += first[d] * second[d]
    return total


_advance = cached_jit(_step_all, "", "the search", error_model="numpy")
