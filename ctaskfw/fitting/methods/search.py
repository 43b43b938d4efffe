"""Finding minima in the unit cube. Many searches go side by side, since likelihoods are cheapest
in batches."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ctaskfw.contracts.parameters import Parameter
from ctaskfw.contracts.trials import Array, Rng

# The loss at each point, in the problem with each number. It is infinite where a learner diverges.
Loss = Callable[[Array, Array], Array]
STARTS = Parameter("starts", 8, int, 1, 1000)
_SCREENED = 8  # For each start and dimension.
_APART = 0.12
_WORTHWHILE = 0.005
_SAME, RIVAL = 0.003, 5.0  # How far above the best a minimum is the same, and is a rival.
_MOST_ROUNDS = 6


class Minima(NamedTuple):
    """For each problem: the best point found, its loss, whether a last look around found nothing
    better, and whether the descents suggest that there are other minima to find."""

    points: Array
    losses: Array
    converged: Array
    doubtful: Array

    def best_with(self, other: "Minima", problems: Array) -> "Minima":
        """`other` is for some of the problems."""
        better, parts = other.losses < self.losses[problems] - 1e-6, [x.copy() for x in self]
        for ours, theirs in zip(parts, other, strict=True):
            ours[problems[better]] = theirs[better]
        return Minima(*parts)


def minimise(loss: Loss, problems: Array, sample: Array, starts: int, rng: Rng) -> Minima:
    """Screen the sample, and descend from its best points. Then look all round the best result, and
    descend again while that finds a better one."""
    if not sample.shape[1]:
        points, yes = np.empty((len(problems), 0)), np.ones(len(problems), bool)
        return Minima(points, loss(points, problems), yes, ~yes)
    best, ends = descend_from_best(loss, np.array([sample] * len(problems)), problems, starts)
    least = ends.min(axis=1)
    going = np.flatnonzero(np.isfinite(least))
    for _ in range(_MOST_ROUNDS):
        if not len(going):
            break
        points = _around(best[going], starts, rng)
        found, lower = descend_from_best(
            loss, points, problems[going], -(-starts // 4), least[going]
        )
        lower = lower.min(axis=1)
        gained, better = lower < least[going] - _WORTHWHILE, lower < least[going]
        best[going[better]], least[going[better]] = found[better], lower[better]
        going = going[gained]
    converged = ~np.isin(np.arange(len(problems)), going) & np.isfinite(least)
    return Minima(best, least, converged, _leave_doubt(np.sort(ends) - least[:, None]))


def _leave_doubt(gaps: Array) -> Array:
    """From how far above the best each descent ended, in order. There is doubt if half as many
    ended nearly as low elsewhere as reached it, or if those found two other minima."""
    are_rivals = (gaps > _SAME) & (gaps < RIVAL)
    others = (are_rivals & (np.diff(gaps, prepend=0) > _SAME)).sum(axis=1)
    return np.asarray((2 * are_rivals.sum(axis=1) >= (gaps <= _SAME).sum(axis=1)) | (others >= 2))


def thorough(size: int) -> int:
    """The starts in all, where the first ones leave a doubt. A descent costs about size², so with
    many parameters there are fewer."""
    return int(min(4 * 2**size, max(24, 1024 // size**2))) if size else 0


def sample_size(starts: int, size: int) -> int:
    return _SCREENED * starts * size


def latin_hypercube(count: int, size: int, rng: Rng) -> Array:
    """scipy.stats takes longer to load than hundreds of fits take."""
    strata = rng.permuted(np.tile(np.arange(count), (size, 1)), axis=1).T
    return np.asarray((strata + rng.random(strata.shape)) / count)


def _around(centres: Array, starts: int, rng: Rng) -> Array:
    """Problems × points: a scan along each parameter, and clouds of several sizes."""
    size = centres.shape[1]
    # Off the lower bounds, since at a gain of 0, say, no other parameter matters.
    inside = centres.clip(0.01, 1)[:, None]
    axes = np.eye(size, dtype=bool).repeat(11, axis=0)
    scans = np.where(axes, np.tile(np.linspace(0, 1, 11), size)[:, None], inside)
    count = 2 * starts * size
    offsets = rng.normal(size=(count, size)) * np.geomspace(0.003, 0.3, count)[:, None]
    return np.concatenate([scans, (centres[:, None] + offsets).clip(0, 1)], axis=1)


def descend_from_best(
    loss: Loss, points: Array, problems: Array, starts: int, to_beat: Array | None = None
) -> tuple[Array, Array]:
    """`points` is problems × points × dimensions. Returns each problem's best end, and the losses
    of all its ends."""
    from ctaskfw.fitting.methods.descent import descend

    count, size = points.shape[1:]
    losses = loss(points.reshape(-1, size), problems.repeat(count)).reshape(-1, count)
    chosen = np.concatenate(
        [own[spread(own, f, starts)] for own, f in zip(points, losses, strict=True)]
    )
    to_beat = np.full(len(problems), np.inf) if to_beat is None else to_beat
    ends, lowest = descend(loss, chosen, problems.repeat(starts), to_beat)
    winners = lowest.reshape(-1, starts).argmin(axis=1) + starts * np.arange(len(problems))
    return ends[winners], lowest.reshape(-1, starts)


def spread(points: Array, losses: Array, count: int) -> list[int]:
    """The best points, kept apart so that they find different minima."""
    chosen, left, columns = [], losses.copy(), points.T.copy()  # NumPy is quicker along many.
    for _ in range(count):
        best = int(left.argmin())
        chosen.append(best if np.isfinite(left[best]) else int(losses.argmin()))
        left[(abs(columns - columns[:, chosen[-1], None]) < _APART).all(axis=0)] = np.inf
    return chosen


def hessian(loss: Callable[[Array], Array], point: Array, steps: Array) -> Array:
    """Second derivatives, by central differences."""
    size, moves = len(point), np.diag(steps)
    signs = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    corners = (
        point
        + signs[:, 0, None, None, None] * moves[:, None]
        + signs[:, 1, None, None, None] * moves
    )
    losses = loss(corners.reshape(-1, size)).reshape(4, size, size)
    return np.asarray(np.tensordot([1, -1, -1, 1], losses, 1) / (4 * np.outer(steps, steps)))
