"""`ctaskfw fit-curves`: least squares on a group's learning curves."""

from math import inf
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError, listing
from ctaskfw.contracts.parameters import Parameter, parameters
from ctaskfw.files.sheet import Sheet, fold
from ctaskfw.fitting.kinds import CurveFits
from ctaskfw.fitting.leastsquares import Curve, CurveFit
from ctaskfw.fitting.methods.free import Free
from ctaskfw.fitting.methods.search import STARTS
from ctaskfw.fitting.people.reading import open_sheet, paths_of
from ctaskfw.fitting.running import Request, fitted_learners, fitter
from ctaskfw.pipeline import Options
from ctaskfw.provenance.digests import digest
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.label import Label
from ctaskfw.registry.resolve import Resolved, resolve_one
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams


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
) -> CurveFits:
    """Fit each learner, with one set of parameters, to a group's error by block.

    The CSV file or data frame has the columns `block` (from 1) and `error`. A column named after a
    parameter of the task, such as `type`, sets it. The model's curves are means over `runs`.
    """
    Parameter("runs", 1, int, 1, 100_000).check(runs)
    STARTS.check(starts)
    options = Options(Registry(plugins), seed, jobs, scheduler, out)
    chosen = fitted_learners(learners, options.registry)
    base = resolve_one("task", task, options.registry)
    sheet = open_sheet(data, ["block", "error"])
    varied = [name for name in parameters(type(base.plugin)) if name in sheet and name != "path"]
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
    content = digest(curves)
    requests = [
        Request(
            (),
            each,
            (seed, start),
            content,
            CurveFit(Free.of(each), curves, seed, start),
            base.origin,
        )
        for each in chosen
        for start in range(starts)
    ]
    with fitter(options) as fitting:
        searches = fitting.complete(requests)
        fits = CurveFits(
            source=sheet.source,
            columns=(),
            # A search that failed has no error, and counts first.
            fits=[
                min(searches[first : first + starts], key=lambda fit: fit.numbers.get("sse", -inf))
                for first in range(0, len(searches), starts)
            ],
            setting=fitting.line.setting(1),
            notes=notes,
            method=method,
            points=points,
        )
        arguments = {
            "data": paths_of(data) or sheet.source,
            "task": base.label,
            "runs": runs,
            "starts": starts,
        }
        return fitting.deliver(fits, "fit-curves", arguments)


def _curve(
    sheet: Sheet, base: Resolved, settings: dict[str, str], seed: int, runs: int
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
    lesson, seen = plans[0].lessons[0], set()
    last = lesson.blocks(np.array((len(lesson.items) or lesson.repetitions) - 1)) + 1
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
