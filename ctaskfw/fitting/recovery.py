"""Whether fitting finds out what simulated subjects were."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts.errors import Diverged, Skip, UsageError
from ctaskfw.fitting import wording
from ctaskfw.fitting.estimating import Estimator
from ctaskfw.fitting.fits import Fit
from ctaskfw.fitting.kinds import Recovery
from ctaskfw.fitting.methods import freerun
from ctaskfw.fitting.methods.free import Ranges
from ctaskfw.fitting.methods.search import STARTS
from ctaskfw.fitting.people.subject import Subject
from ctaskfw.fitting.running import fitted_learners, fitter, with_chance
from ctaskfw.fitting.simulated import require_free, simulated
from ctaskfw.pipeline import Options
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.resolve import resolve_one
from ctaskfw.simulation.randomness import Streams
from ctaskfw.simulation.wholephase import first_pass


def recover(
    task: Any,
    learners: Any,
    *,
    subjects: int = 30,
    ranges: Ranges | None = None,
    starts: int = STARTS.default,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    plugins: Files = (),
    scheduler: Any = None,
) -> Recovery:
    """Simulate subjects from each learner, and fit every learner to them all.

    That gives parameter recovery (`recovered`) and model recovery (`confusion`), with their plots.
    """
    STARTS.check(starts)
    options = Options(Registry(plugins), seed, jobs, scheduler, out)
    chosen = fitted_learners(learners, options.registry)
    design = resolve_one("task", task, options.registry)
    require_free(ranges or {}, chosen)
    people, truths = [], []
    for learner in chosen:
        runs = simulated(design, learner, subjects, seed, ranges or {})
        for number, (values, history) in enumerate(runs, 1):
            if len(history) > 1 and first_pass(learner.plugin) is not learner.plugin:
                raise UsageError(
                    f"{learner.label} replays each phase, which a fit does not. Set its epochs=1."
                )
            name = str(learner.label), f"simulated-{number}"
            people.append(Subject(name, freerun.blocks_of(history)))
            truths.append(values)
    with fitter(options) as fitting:
        estimator = Estimator(fitting, with_chance(chosen, options.registry), people)
        note = f"{subjects} subjects were simulated from each learner on {design.label}."
        fits = _recovery(estimator, truths, starts, f"simulated subjects on {design.label}", note)
        arguments = {"task": design.label, "subjects": subjects, "starts": starts}
        return fitting.deliver(fits, "recover", arguments | {"ranges": dict(ranges or {})}, chosen)


def recover_fitted(estimator: Estimator, fits: Sequence[Fit], starts: int) -> Recovery:
    """From each subject's own trials and fitted values."""
    seed, people, truths = estimator.fitter.line.options.seed, [], []
    subjects = {subject.name: subject for subject in estimator.subjects}
    for learner in estimator.learners:
        for fit in (fit for fit in fits if fit.learner == learner.label and fit.scores):
            name = str(learner.label), "+".join(fit.subject)
            streams = Streams(seed, zlib.crc32(repr(name).encode()))
            try:
                twin = freerun.simulated(
                    fit.applied_to(learner.plugin), subjects[fit.subject], streams
                )
            except (Diverged, Skip):  # One sequence may have a likelihood where others run away.
                continue
            people.append(Subject(name, twin.blocks))
            truths.append(fit.point)
    note = f"{len(people):,} subjects were simulated from their fitted values, and fitted again."
    again = attrs.evolve(estimator, subjects=people, simulations=0)
    return _recovery(again, truths, starts, "subjects simulated from their fits", note)


def _recovery(
    estimator: Estimator, truths: Sequence[Mapping[str, float]], starts: int, source: str, note: str
) -> Recovery:
    return Recovery(
        source=source,
        columns=("true_learner", "subject"),
        fits=estimator.separately(starts),
        setting=estimator.fitter.line.setting(1),
        notes=[note],
        method=wording.separate_fits(starts),
        truths=truths,
    )
