"""`ctaskfw fit-curves`: least squares on a group's learning curves."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import Diverged, UsageError, listing
from ctaskfw.contracts.parameters import Parameter, parameters
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Found
from ctaskfw.files.sheet import Sheet, fold
from ctaskfw.fitting.data import open_sheet
from ctaskfw.fitting.fits import Fits
from ctaskfw.fitting.likelihood import Replay
from ctaskfw.fitting.running import Fitter
from ctaskfw.fitting.search import Free
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.label import Label
from ctaskfw.registry.resolve import Choice, choose_one
from ctaskfw.simulation import prediction
from ctaskfw.simulation.plan import Plan, Planner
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
    """The work of fitting one learner. Each run is a search from its own start."""

    free: Free
    curves: Sequence[Curve]
    seed: int

    @np.errstate(all="ignore")
    def __call__(self, run: int) -> Found:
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
            starts = free.starts(rough.sse, 3, Streams(self.seed, run)(Role.SEARCH), 32 * len(free))
            best, converged = exact.descend(
                min((rough.descend(each)[0] for each in starts), key=rough.sse)
            )
        learner = free.at(best)
        errors = exact.predicted(learner)
        numbers = {
            "n": len(errors),
            "sse": exact.sse(best),
            "converged": converged,
            "stable": Replay([plan.lessons[0].trials], plan.streams).is_stable(learner),
        }
        return {
            **dict(free.report(best, exact.sse)),
            **{("", name): float(value) for name, value in numbers.items()},
            ("", "errors"): np.array([exact.people, errors]),
        }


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


def fit_curves(
    data: Any,
    task: Any,
    learners: Any,
    *,
    runs: int = 100,
    starts: int = 4,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    plugins: Files = (),
    scheduler: Any = None,
) -> Fits:
    """Fit each learner, with one set of parameters, to a group's error by block.

    The CSV file or data frame has the columns `block` (from 1) and `error`. A column named after a
    parameter of the task, such as `type`, sets it. The model's curves are means over `runs`.
    """
    Parameter("runs", 1, int, 1, 100_000).check(runs)
    fitter = Fitter(Registry(plugins), seed, starts, jobs, scheduler, out)
    chosen, base = fitter.learners(learners), choose_one("task", task, fitter.registry)
    sheet = open_sheet(data, ["block", "error"])
    varied = [name for name in parameters(type(base.plugin)) if name in sheet]
    for name in set(varied) & set(base.label.given):
        raise UsageError(
            f"'{name}' is set both in {base.label} and by a column of {sheet.source}. Drop one."
        )
    rows_of: dict[tuple[Any, ...], list[int]] = {}
    for row, (_, *given) in enumerate(zip(sheet.lines, *map(sheet.names, varied), strict=True)):
        rows_of.setdefault(tuple(given), []).append(row)
    curves, points = [], []
    for cells, rows in rows_of.items():
        label, curve = _curve(
            sheet.only(rows), base, dict(zip(varied, cells, strict=True)), seed, runs
        )
        curves.append(curve)
        points += [(str(label), block + 1) for block in curve.blocks.tolist()]

    known = {"", "block", "error", *(name.casefold() for name in varied)}
    ignored = [name for name in sheet.header if name.casefold() not in known]
    notes = [
        f"{len(points)} points on {len(curves)} curves."
        + (f" Not used: {listing(ignored)}." if ignored else "")
    ]
    method = (
        f"Each learner was fitted to all {len(points)} block means at once, by least squares from "
        f"{starts} starts. Its curves are its expected error, "
        f"averaged over {runs} runs of each condition."
    )
    where = str(Path(data).resolve()) if isinstance(data, str | Path) else sheet.source
    return fitter.run(
        chosen,
        {(): curves},
        lambda free, target: CurveFit(free, target, seed),
        starts,
        {"data": where, "task": str(base.label), "runs": runs},
        kind="curves",
        source=sheet.source,
        columns=(),
        notes=notes,
        method=method,
        points=points,
    )


def _curve(
    sheet: Sheet, base: Choice, settings: dict[str, str], seed: int, runs: int
) -> tuple[Label, Curve]:
    declared = parameters(type(base.plugin))
    try:
        values = {
            name: declared[name].read(fold(cell) if declared[name].choices else cell)
            for name, cell in settings.items()
        }
    except UsageError as error:
        raise sheet.error(0, str(error)) from error
    task = attrs.evolve(base.plugin, **values)
    label, planner = Label.of(task, base.label.name, base.label.source, values), Planner(task)
    plans = [planner.plan(Streams(seed, run)) for run in range(runs)]
    if len(plans[0].lessons) > 1 or not plans[0].layout.space.n_responses:
        raise UsageError(
            f"Curves can be fitted only on a labelled task with one phase, which {label} is not."
        )
    last, seen = plans[0].lessons[0].blocks[-1] + 1, set()
    blocks, errors = sheet.numbers("block"), sheet.numbers("error")
    for row, (block, wrong) in enumerate(zip(blocks, errors, strict=True)):
        if block % 1 or not 1 <= block <= last:
            raise sheet.error(row, f"{label} has blocks 1 to {last}, not {block:g}.")
        if not 0 <= wrong <= 1:
            raise sheet.error(row, f"an error is a share from 0 to 1, not {wrong:g}.")
        if block in seen:
            raise sheet.error(
                row,
                f"block {block:g} of {label} comes twice. A column for conditions must be named "
                f"after one of: {listing(declared)}.",
            )
        seen.add(block)
    return label, Curve(np.array(blocks, int) - 1, np.array(errors), plans)
