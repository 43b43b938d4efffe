"""`ctaskfw fit`: maximum likelihood of each subject's choices."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import Parameter, names
from ctaskfw.fitting.data import Columns, Subject, read_subjects
from ctaskfw.fitting.fits import Fits
from ctaskfw.fitting.likelihood import SubjectFit
from ctaskfw.fitting.running import Fitter
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.resolve import Choice, choose_one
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
) -> Fits:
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
    fitter = Fitter(Registry(plugins), seed, starts, jobs, scheduler, out)
    chosen = fitter.learners(learners)
    supplier = None if task is None else choose_one("task", task, fitter.registry)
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
    return fit_subjects(
        fitter,
        chosen,
        subjects,
        arguments,
        kind="subjects",
        source=source,
        columns=columns.subject,
        notes=notes,
    )


def fit_subjects(
    fitter: Fitter,
    learners: list[Choice],
    subjects: Sequence[Subject],
    arguments: Mapping[str, Any],
    **described: Any,
) -> Fits:
    if all(learner.label.name != "chance" for learner in learners):
        learners = learners + fitter.learners("chance")
    method = (
        "Each learner was fitted to each subject by maximum likelihood, replaying the trials that "
        f"the subject saw. L-BFGS-B ran from the best {fitter.starts} points of a Latin "
        "hypercube, then "
        "from any better point in a scan along each parameter, and "
        "Nelder-Mead finished the best result. AIC is 2k + 2 NLL and BIC is k ln n + 2 NLL, "
        "for k free "
        "parameters and n choices. "
        "The later NLL is that of the second half of a subject's choices, "
        "with parameters fitted to the first half."
    )
    # A fit depends on the trials and not on the subject's name, so that is left out of its key.
    targets = {each.name: attrs.evolve(each, name=()) for each in subjects}
    return fitter.run(
        learners,
        targets,
        lambda free, each: SubjectFit(free, each, fitter.seed, fitter.starts),
        1,
        arguments,
        method=method,
        **described,
    )
