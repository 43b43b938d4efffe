"""Weighted draws from one subject's posterior, given the group's distribution."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import attrs
import numpy as np

from ctaskfw.contracts.errors import Diverged
from ctaskfw.contracts.trials import Array, Rng
from ctaskfw.engine.scores import Found, as_found
from ctaskfw.fitting.methods.individual import Individual
from ctaskfw.fitting.methods.search import descend_from_best, hessian, latin_hypercube, sample_size
from ctaskfw.simulation.randomness import Role, Streams

_WIDTH = 12  # Of the search for the mode, in the group's standard deviations.
_SLICES = 3
_BITS = 30  # Of each coordinate of a Sobol point.


class Normal(NamedTuple):
    """One part of the proposal, and how many draws it gives. `root` is that of its covariance."""

    mean: Array
    root: Array
    draws: int


@attrs.frozen(eq=False)
class Posterior:
    """Adaptive importance sampling, in logits that are standardised by the group's `mean` and `sd`.

    A quarter of the draws come from the group, which bounds the weights. The others start around
    the mode, and then follow the weighted draws so far.
    """

    individual: Individual
    mean: tuple[float, ...]
    sd: tuple[float, ...]
    count: int
    stream: int

    @np.errstate(all="ignore")
    def __call__(self) -> Found:
        likelihood, size = self.individual.likelihood(), len(self.mean)
        rng = Streams(self.individual.seed, self.stream)(Role.SEARCH)

        def surprise(points: Array) -> Array:
            return likelihood(self.individual.free.from_logits(self.mean + points * self.sd))

        quarter, zeros = self.count // 4, np.zeros(size)
        parts = [Normal(zeros, 1.15 * np.eye(size), quarter), self._at_mode(surprise, quarter, rng)]
        points = _draw(parts, rng)
        surprises = surprise(points)
        for _ in range(2):
            weights = -surprises - (points**2).sum(axis=1) / 2 - _log_proposal(parts, points)
            if not np.isfinite(weights.max()):
                raise Diverged("the learner diverges at every draw from the group")
            more = _following(points, weights, quarter)
            drawn, parts = _draw(more, rng), parts + more
            points, surprises = np.concatenate([points, drawn]), np.r_[surprises, surprise(drawn)]
        # Times the group's density, over the same constant, these average to the evidence.
        weights = -surprises - _log_proposal(parts, points) + np.log(self.sd).sum()
        logits = (self.mean + points * self.sd).astype(np.float32)
        return as_found(n=len(points), logits=logits, weights=weights)

    def _at_mode(self, surprise: Callable[[Array], Array], count: int, rng: Rng) -> Normal:
        def loss(points: Array) -> Array:
            return np.asarray(surprise(points) + (points**2).sum(axis=1) / 2)

        size, smooth = len(self.mean), ~self.individual.free.is_whole
        cube, only = latin_hypercube(sample_size(2, size), size, rng)[None], np.zeros(1, int)
        found = descend_from_best(lambda cube, _: loss(_WIDTH * (cube - 0.5)), cube, only, 2)
        mode = _WIDTH * (found[0][0] - 0.5)
        curvature = hessian(loss, mode, 0.02 / np.maximum(self.sd, 1))
        curvature = np.where(np.outer(smooth, smooth) & np.isfinite(curvature), curvature, 0)
        sharpness, axes = np.linalg.eigh(curvature)
        covariance = axes / sharpness.clip(0.7, 1e8) @ axes.T
        return Normal(mode, 1.3 * np.linalg.cholesky(covariance), count)


def _draw(parts: list[Normal], rng: Rng) -> Array:
    from scipy.special import ndtri

    counts = [part.draws for part in parts]
    net = _sobol(len(parts[0].mean), (sum(counts) - 1).bit_length())
    # Flipping the same random bits of every point keeps them evenly spread, and each one uniform.
    shifted = net ^ rng.integers(2**_BITS, size=net.shape[1])
    standard = np.split(ndtri((shifted + 0.5) / 2**_BITS), np.cumsum(counts))
    points = [p.mean + z @ p.root.T for p, z in zip(parts, standard, strict=False)]
    return np.asfortranarray(np.concatenate(points))  # NumPy is quicker along many.


@lru_cache(maxsize=16)
def _sobol(size: int, doublings: int) -> Array:
    from scipy.stats import qmc

    points = qmc.Sobol(size, bits=_BITS, seed=0).random_base2(doublings)
    return np.asarray(points * 2**_BITS, int)


def _log_proposal(parts: list[Normal], points: Array) -> Array:
    """Up to the constant that all normal densities share."""
    means, roots, draws = map(np.array, zip(*parts, strict=True))
    standard = np.linalg.inv(roots) @ (points.T - means[..., None])
    scales = np.log(draws / len(points)) - np.log(roots.diagonal(0, 1, 2)).sum(axis=1)
    densities = scales[:, None] - (standard**2).sum(axis=1) / 2
    largest = densities.max(axis=0)
    return np.asarray(largest + np.log(np.exp(densities - largest).sum(axis=0)))


def _following(points: Array, log_weights: Array, count: int) -> list[Normal]:
    """A normal for the whole posterior, and one for each slice along its longest axis, which is
    how a bent ridge is followed."""
    size = points.shape[1]
    weights = np.exp(log_weights - log_weights.max())
    while weights.sum() ** 2 < min(8 * size, np.count_nonzero(weights) / 2) * (weights**2).sum():
        weights = np.sqrt(weights)  # Too few draws count yet to show a shape.
    mean, covariance = _moments(points, weights)
    order = np.argsort(points @ np.linalg.eigh(covariance)[1][:, -1])
    shares = np.cumsum(weights[order]) / weights.sum()
    each = count // (_SLICES + 1)
    parts = [Normal(mean, 1.5 * np.linalg.cholesky(covariance), count - _SLICES * each)]
    for number in range(_SLICES):
        own = order[(abs(_SLICES * shares - number - 0.5) <= 0.6) & (weights[order] > 0)]
        centre, spread = _moments(points[own], weights[own]) if len(own) else (mean, covariance)
        parts.append(Normal(centre, 1.15 * np.linalg.cholesky(spread + 0.1 * covariance), each))
    return parts


def _moments(points: Array, weights: Array) -> tuple[Array, Array]:
    shares = weights / weights.sum()
    centred = points - shares @ points
    return shares @ points, (centred.T * shares) @ centred + 1e-8 * np.eye(points.shape[1])


def sample(how: tuple[Any, ...], individual: Individual) -> Found:
    return Posterior(individual, *how)()
