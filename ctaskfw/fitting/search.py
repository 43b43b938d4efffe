"""Searching a learner's free parameters, each mapped from the interval 0 to 1."""

from collections.abc import Callable, Mapping
from math import expm1
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import Diverged
from ctaskfw.contracts.parameters import Parameter, parameters
from ctaskfw.contracts.trials import Array, Rng

if TYPE_CHECKING:
    from ctaskfw.registry.resolve import Resolved

Objective = Callable[[Array], float]
INFEASIBLE = 1e12
STARTS = Parameter("starts", 4, int, 1, 1000)
# Rates and gains matter by their ratios, so a range from 0 up is searched almost logarithmically.
_CURVATURE = 6.0
_NEAR = 1e-3
_APART = 0.15
_STEP = 1e-6
# Where a scan looks: evenly on the search scale, and evenly on the parameter's own.
_SCAN = np.r_[
    np.linspace(0, 1, 9), np.log1p(np.linspace(0.05, 1, 20) * expm1(_CURVATURE)) / _CURVATURE
]


@attrs.frozen(eq=False)
class Free:
    """A learner, and the range of each parameter that is to be fitted."""

    learner: Any
    ranges: Mapping[str, tuple[float, float]]

    @classmethod
    def of(cls, learner: "Resolved") -> "Free":
        return cls(learner.plugin, {name: (low, high) for name, low, high in learner.label.free})

    @staticmethod
    def ranges_of(learner: "Resolved") -> dict[str, tuple[float, float]]:
        fixed = {*learner.label.given, *getattr(learner.plugin, "unused", ())}
        declared = parameters(type(learner.plugin)).values()
        return {p.name: p.fit_range for p in declared if p.fit_range and p.name not in fixed}

    def __len__(self) -> int:
        return len(self.ranges)

    def values(self, point: Array) -> dict[str, float]:
        values = {}
        for (name, (low, high)), x in zip(self.ranges.items(), point.tolist(), strict=True):
            share = expm1(_CURVATURE * x) / expm1(_CURVATURE) if low >= 0 else x
            values[name] = float(min(max(low + (high - low) * share, low), high))
        return values

    def at(self, point: Array) -> Any:
        return attrs.evolve(self.learner, **self.values(point))

    def objective(self, loss: Callable[[Any], float]) -> Objective:
        """The loss at a point. Where the learner diverges, or refuses the values, it is huge."""

        def value(point: Array) -> float:
            try:
                learner = self.at(point)
            except ValueError:
                return INFEASIBLE
            try:
                return loss(learner)
            except Diverged:
                return INFEASIBLE

        return value

    def starts(self, objective: Objective, count: int, rng: Rng, screened: int) -> list[Array]:
        """The best points of a space-filling sample, kept apart to find different minima."""
        strata = rng.permuted(np.tile(np.arange(screened), (len(self), 1)), axis=1).T
        points = (strata + rng.random(strata.shape)) / screened
        losses = np.array([objective(point) for point in points])
        chosen: list[Array] = []
        for index in np.argsort(losses)[: max(1, (losses < INFEASIBLE).sum())]:
            if len(chosen) < count and all(
                abs(points[index] - other).max() > _APART for other in chosen
            ):
                chosen.append(points[index])
        return chosen

    def on_bound(self, point: Array, objective: Objective) -> dict[str, bool]:
        """For each parameter, whether it ended on a bound or at the edge of divergence."""
        return {
            name: any(
                not 0 <= side[step.argmax()] <= 1 or objective(side) >= INFEASIBLE
                for side in (point - step, point + step)
            )
            for name, step in zip(self.ranges, _NEAR * np.eye(len(self)), strict=True)
        }


def minimise(free: Free, objective: Objective, starts: int, rng: Rng) -> tuple[Array, bool]:
    """The best point found, and whether the search converged there.

    L-BFGS-B runs from each start, and again from any better place that a scan along each
    parameter finds. Nelder-Mead then finishes, as it minds neither the edge of divergence nor
    rounding noise.
    """
    from scipy.optimize import minimize

    if not len(free):
        return np.empty(0), True
    bounds, axes = [(0.0, 1.0)] * len(free), np.eye(len(free), dtype=bool)

    def with_slope(point: Array) -> tuple[float, Array]:
        # SciPy's own differences take longer than the learners do.
        here, steps = objective(point), np.where(point > 0.5, -_STEP, _STEP)
        return here, (np.array([objective(near) for near in point + np.diag(steps)]) - here) / steps

    def descend(point: Array) -> Array:
        rough: Any = {"ftol": 1e-7, "maxiter": 100}
        return np.asarray(
            minimize(with_slope, point, jac=True, method="L-BFGS-B", bounds=bounds, options=rough).x
        )

    points = free.starts(objective, starts, rng, screened=32 * len(free))
    best = min(points + list(map(descend, points)), key=objective)
    # Off the bounds, since at a gain of 0, say, no other parameter matters.
    inside = best.clip(0.01, 1)
    scanned = min((np.where(axis, x, inside) for axis in axes for x in _SCAN), key=objective)
    if objective(scanned) < objective(inside):
        best = min(best, descend(scanned), key=objective)
    simplex = np.vstack([best, best + np.diag(np.where(best > 0.5, -0.03, 0.03))])
    fine: Any = {
        "initial_simplex": simplex,
        "xatol": 5e-3,
        "fatol": 1e-4,
        "maxfev": 400 * len(free),
    }
    found = minimize(objective, best, method="Nelder-Mead", bounds=bounds, options=fine)
    return found.x, bool(found.success)
