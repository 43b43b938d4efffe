"""`ctaskfw fit`: maximum likelihood of each subject's choices."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.contracts.spelling import names
from ctaskfw.fitting.data import Columns, Subject, read_subjects
from ctaskfw.fitting.fits import Fit
from ctaskfw.fitting.kinds import SubjectFits
from ctaskfw.fitting.likelihood import SubjectFit
from ctaskfw.fitting.running import Fitter, Request, fitted_learners, fitter
from ctaskfw.fitting.search import STARTS, Free
from ctaskfw.pipeline import Options
from ctaskfw.provenance.digests import digest
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.resolve import Resolved, resolve_one
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams

Names = str | Sequence[str]


def fit(
    data: Any,
    learners: Any,
    *,
    subject: Names,
    cues: Names,
    choice: str,
    outcome: str | None = None,
    correct: str | None = None,
    numeric: Names = (),
    task: Any = None,
    feedback: str | None = None,
    starts: int = 4,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    plugins: Files = (),
    scheduler: Any = None,
) -> SubjectFits:
    """Fit each learner, and `chance`, to each subject in a CSV file or data frame.

    The data have a row per trial, in the order shown. With a `task`, `cues` is one column of its
    items' names. If people heard only right or wrong, set `feedback="reward"`, or name the
    `correct` column in place of `outcome`. A parameter that a SPEC sets is fixed; the learner's
    other fittable ones are free.
    """
    Parameter("feedback", None, str, choices=("label", "reward")).check(feedback)
    if correct and feedback == "label":
        raise UsageError(
            "Label feedback needs the column with the right answer (--outcome), not --correct."
        )
    STARTS.check(starts)
    options = Options(Registry(plugins), seed, jobs, scheduler, out)
    chosen = fitted_learners(learners, options.registry)
    supplier = None if task is None else resolve_one("task", task, options.registry)
    columns = Columns(
        subject=names(subject),
        cues=names(cues),
        choice=choice,
        outcome=outcome,
        correct=correct,
        numeric=names(numeric),
        task=Planner(supplier.plugin).holdout(Streams(seed, 0)).experiment if supplier else None,
        reward=feedback == "reward",
    )
    source, subjects, notes = read_subjects(data, columns)
    arguments = attrs.asdict(columns, recurse=False) | {
        "data": str(Path(data).resolve()) if isinstance(data, str | Path) else source,
        "task": str(supplier.label) if supplier else None,
    }
    with fitter(options) as fitting:
        fits = SubjectFits(
            source=source,
            columns=columns.subject,
            fits=fit_subjects(fitting, chosen, subjects, starts),
            setting=fitting.line.setting(1),
            notes=notes,
            method=method(starts),
        )
        return fitting.deliver(fits, arguments | {"starts": starts})


def fit_subjects(
    fitting: Fitter, learners: list[Resolved], subjects: Sequence[Subject], starts: int
) -> list[Fit]:
    options, requests = fitting.line.options, []
    if all(learner.label.name != "chance" for learner in learners):
        learners = learners + fitted_learners("chance", options.registry)
    for subject in subjects:
        content = digest(subject)
        for each in learners:
            compute = SubjectFit(Free.of(each), subject, options.seed, starts)
            requests.append(Request(subject.name, each, (options.seed, starts), content, compute))
    return fitting.complete(requests)


def method(starts: int) -> str:
    return (
        "Each learner was fitted to each subject by maximum likelihood, replaying the trials that "
        f"the subject saw. L-BFGS-B ran from the best {starts} points of a Latin "
        "hypercube, then "
        "from any better point in a scan along each parameter, and "
        "Nelder-Mead finished the best result. AIC is 2k + 2 NLL and BIC is k ln n + 2 NLL, "
        "for k free "
        "parameters and n choices. "
        "The later NLL is that of the second half of a subject's choices, "
        "with parameters fitted to the first half."
    )
