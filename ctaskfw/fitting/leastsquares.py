"""Least squares on a group's learning curves, from one start."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import attrs
import numpy as np

from ctaskfw.contracts.errors import Diverged
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Found, as_found
from ctaskfw.fitting.methods.free import Free
from ctaskfw.fitting.methods.likelihood import Likelihood
from ctaskfw.fitting.methods.search import latin_hypercube, spread
from ctaskfw.simulation.log import Log, miss
from ctaskfw.simulation.plan import Plan
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.simulation.runs import simulate

_NEAR = 1e-3
_ROUGH_RUNS = 6


@attrs.frozen(eq=False)
class Curve:
    """People's error in some blocks of one condition, and the runs that stand for those people."""

    blocks: Array
    errors: Array
    plans: Sequence[Plan]

    def model(self, free: Free) -> Callable[[Array], Array]:
        """A function that gives the error in those blocks, from the parameters' values."""
        lessons = [plan.lessons[0] for plan in self.plans]

        def played(values: Array) -> Array:
            records = [simulate(free.at(values), plan)[0] for plan in self.plans]
            errors = np.concatenate([record.trial_errors for record in records])
            return self._means(errors, np.concatenate([record.blocks for record in records]))

        if lessons[0].is_played:
            return played
        replays = [_replay(free, plan) for plan in self.plans]
        best = np.concatenate([each.layout.experiment.answers[each.items] for each in lessons])
        blocks = np.concatenate([each.blocks(np.arange(len(each.items))) for each in lessons])

        def replayed(values: Array) -> Array:
            logs = (replay.logs(values, verify=False)[0] for replay in replays)
            probabilities = np.concatenate([log.columns.probabilities for log in logs])
            return self._means(miss(probabilities, best), blocks)

        return replayed

    def _means(self, errors: Array, blocks: Array) -> Array:
        """A run that has met its criterion makes no more errors, as in published curves."""
        scored, size = ~np.isnan(errors), self.blocks.max() + 1
        sums = np.bincount(blocks[scored], errors[scored], size)
        counts = np.bincount(blocks[scored], minlength=size)
        if self.plans[0].lessons[0].phase.criterion:
            counts = np.full(len(counts), counts[0])
        return np.asarray(sums[self.blocks] / counts[self.blocks])


def _replay(free: Free, plan: Plan) -> Likelihood:
    return Likelihood(free, [Log.of(plan.lessons[0].trials)], plan.streams)


@attrs.frozen(eq=False)
class CurveFit:
    """The work of fitting one learner, by the search with the number `start`."""

    free: Free
    curves: Sequence[Curve]
    seed: int
    start: int

    @np.errstate(all="ignore")
    def __call__(self) -> Found:
        free, plan = self.free, self.curves[0].plans[0]
        with suppress(Diverged):  # It skips a learner that has no curve.
            simulate(free.at(free.middle), plan)[0].log  # noqa: B018
        ends = [self._search(whole) for whole in range(len(free.whole_values))]
        exact, point, converged = min(ends, key=lambda end: end[0].sse(end[1]))
        values = exact.values(point)
        edges = (values == free.bounds[0]) | (values == free.bounds[1])
        edges[~free.is_whole] = (point < _NEAR) | (point > 1 - _NEAR)
        return as_found(
            parameter=free.named(values),
            on_bound=dict(zip(free.ranges, edges, strict=True)),
            n=len(exact.people),
            errors=np.array([exact.people, exact.predicted(point)]),
            sse=exact.sse(point),
            converged=converged,
            stable=plan.lessons[0].is_played or _replay(free, plan).is_stable(values),
        )

    def _search(self, whole: int) -> tuple["_Misfit", Array, bool]:
        exact, size = _Misfit(self.free, whole, self.curves), int((~self.free.is_whole).sum())
        if not size:
            return exact, np.empty(0), True
        # A few runs are enough to find the right valley.
        few = [attrs.evolve(each, plans=each.plans[:_ROUGH_RUNS]) for each in self.curves]
        rough = _Misfit(self.free, whole, few)
        points = latin_hypercube(32 * size, size, Streams(self.seed, self.start)(Role.SEARCH))
        starts = points[spread(points, np.array(list(map(rough.sse, points))), 3)]
        valley = min((rough.descend(each)[0] for each in starts), key=rough.sse)
        return exact, *exact.descend(valley)


class _Misfit:
    def __init__(self, free: Free, whole: int, curves: Sequence[Curve]) -> None:
        self.values = partial(free.values, combinations=whole)
        self.people = np.concatenate([curve.errors for curve in curves])
        self._models = [curve.model(free) for curve in curves]

    def predicted(self, point: Array) -> Array:
        return np.concatenate([model(self.values(point)) for model in self._models])

    def residuals(self, point: Array) -> Array:
        try:
            return np.asarray(self.predicted(point) - self.people)
        except Diverged:
            return np.ones(len(self.people))

    def sse(self, point: Array) -> float:
        return float((self.residuals(point) ** 2).sum())

    def descend(self, start: Array) -> tuple[Array, bool]:
        from scipy.optimize import least_squares

        steps = [1e-4] * len(start)
        found = least_squares(
            self.residuals, start, bounds=(0, 1), diff_step=steps, ftol=1e-5, max_nfev=60
        )
        return found.x, found.success
