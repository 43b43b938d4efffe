"""Least squares on a group's learning curves, from one start."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import Diverged
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Found
from ctaskfw.fitting.fits import as_found
from ctaskfw.fitting.likelihood import Replay
from ctaskfw.fitting.search import Free
from ctaskfw.simulation import prediction
from ctaskfw.simulation.plan import Plan
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.simulation.runs import simulate

_ROUGH_RUNS = 6


@attrs.frozen(eq=False)
class Curve:
    """People's error in some blocks of one condition, and the runs that stand for those people."""

    blocks: Array
    errors: Array
    plans: Sequence[Plan]

    def model(self) -> Callable[[Any], Array]:
        """A function that gives a learner's error in those blocks."""
        lessons = [plan.lessons[0] for plan in self.plans]
        answers = np.concatenate(
            [p.layout.experiment.answers[p.lessons[0].items] for p in self.plans]
        )
        scored = np.flatnonzero(answers >= 0)
        blocks = np.concatenate([lesson.blocks for lesson in lessons])[scored]
        replays = [Replay([plan.lessons[0].trials], plan.streams) for plan in self.plans]

        def errors(learner: Any) -> Array:
            if lessons[0].phase.feedback == "reward":
                traces = [
                    history[0].trial_probabilities for history in simulate(learner, self.plans)
                ]
            else:
                traces = [replay(learner) for replay in replays]
            right = np.concatenate(traces)[scored, answers[scored]]
            return np.asarray(1 - (np.bincount(blocks, right) / np.bincount(blocks))[self.blocks])

        return errors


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
        prediction.require_feedback(free.learner, plan.lessons[0].phase.feedback)
        prediction.require_stepwise(free.at(np.full(len(free), 0.5)), plan.layout.space)
        exact = _Misfit(free, self.curves)
        best, converged = np.empty(0), True
        if len(free):
            # A few runs are enough to find the right valley.
            rough = _Misfit(
                free, [attrs.evolve(each, plans=each.plans[:_ROUGH_RUNS]) for each in self.curves]
            )
            starts = free.starts(
                rough.sse, 3, Streams(self.seed, self.start)(Role.SEARCH), 32 * len(free)
            )
            best, converged = exact.descend(
                min((rough.descend(each)[0] for each in starts), key=rough.sse)
            )
        learner = free.at(best)
        errors = exact.predicted(learner)
        return as_found(
            parameter=free.values(best),
            on_bound=free.on_bound(best, exact.sse),
            n=len(errors),
            sse=exact.sse(best),
            converged=converged,
            stable=Replay([plan.lessons[0].trials], plan.streams).is_stable(learner),
            errors=np.array([exact.people, errors]),
        )


class _Misfit:
    def __init__(self, free: Free, curves: Sequence[Curve]) -> None:
        self._free, self._models = free, [curve.model() for curve in curves]
        self.people = np.concatenate([curve.errors for curve in curves])
        self.sse = free.objective(
            lambda learner: float(((self.predicted(learner) - self.people) ** 2).sum())
        )

    def predicted(self, learner: Any) -> Array:
        return np.concatenate([model(learner) for model in self._models])

    def descend(self, start: Array) -> tuple[Array, bool]:
        from scipy.optimize import least_squares

        def residuals(point: Array) -> Array:
            try:
                return np.asarray(self.predicted(self._free.at(point)) - self.people)
            except Diverged:
                return np.ones(len(self.people))

        steps = [1e-4] * len(start)
        found = least_squares(
            residuals, start, bounds=(0, 1), diff_step=steps, ftol=1e-5, max_nfev=60
        )
        return found.x, found.success
