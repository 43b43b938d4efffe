"""`ctaskfw fit`: learners fitted to each subject's choices."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.fitting import groups, wording
from ctaskfw.fitting.estimating import Estimator
from ctaskfw.fitting.kinds import GroupFits, SubjectFits
from ctaskfw.fitting.methods.freerun import can_be_simulated
from ctaskfw.fitting.methods.search import STARTS
from ctaskfw.fitting.people.columns import Columns, Names
from ctaskfw.fitting.people.given import Given
from ctaskfw.fitting.people.reading import paths_of, read_people
from ctaskfw.fitting.recovery import recover_fitted
from ctaskfw.fitting.running import fitted_learners, fitter, with_chance
from ctaskfw.fitting.trialtable import observed
from ctaskfw.pipeline import Options
from ctaskfw.provenance.origins import Origin
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.resolve import resolve_one
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams

_METHOD = Parameter("method", "mle", str, choices=("mle", "hierarchical"))
_SIMULATIONS = Parameter("simulations", 10, int, 0, 10_000)


def fit(
    data: Any,
    learners: Any,
    *,
    subject: Names,
    choice: Names,
    outcome: str | None = None,
    correct: str | None = None,
    reward: Names = (),
    cues: Names = (),
    numeric: Names = (),
    spelled: Names | None = None,
    quantities: str = "scaled",
    task: Any = None,
    feedback: str | None = None,
    options: Names = (),
    reset: Names = (),
    missing: Any = (),
    responses: Any = (),
    where: Names | Mapping[str, Any] = (),
    by: str | None = None,
    against: Names = (),
    method: str = "mle",
    parameters: Any = None,
    recover: bool = False,
    simulations: int = _SIMULATIONS.default,
    starts: int = STARTS.default,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    plugins: Files = (),
    scheduler: Any = None,
) -> SubjectFits:
    """Fit each learner, and `chance`, to each subject in some files or a data frame.

    The data have a row per trial, in the order shown. The arguments are the flags of
    `ctaskfw fit`, and one that names columns takes a list too. A parameter that a SPEC sets is
    fixed, unless it is given a range; the learner's other fittable ones are free.
    """
    given = locals()
    columns = Columns(**{name: given[name] for name in attrs.fields_dict(Columns)})
    for declared, value in (STARTS, starts), (_METHOD, method), (_SIMULATIONS, simulations):
        declared.check(value)
    if parameters is not None and method != "mle":
        raise UsageError(
            "With --parameters nothing is searched, so there is no --method to choose."
        )
    work = Options(Registry(plugins), seed, jobs, scheduler, out)
    chosen = with_chance(fitted_learners(learners, work.registry), work.registry)
    design = None if task is None else resolve_one("task", task, work.registry)
    plan = Planner(design.plugin).plan(Streams(seed, 0)) if design else None
    people = read_people(data, columns, design and design.plugin, plan)
    table = None if parameters is None else Given(parameters, columns.subject)
    if recover and not all(map(can_be_simulated, people.subjects)):
        raise UsageError(f"--recover must simulate choices, but {wording.NO_SIMULATION}")

    with fitter(work, ["trials.csv", "group.csv"]) as fitting:
        origin = design.origin if design else Origin()
        estimator = Estimator(fitting, chosen, people.subjects, simulations, origin)
        if method == "hierarchical":
            found, distributions = estimator.hierarchically(people.groups)
        else:
            found = estimator.at(table) if table else estimator.separately(starts)
            group_of = {s.name: g for s, g in zip(people.subjects, people.groups, strict=True)}
            distributions = list(groups.of_separate_fits(found, group_of))
        fits = (GroupFits if method == "hierarchical" else SubjectFits)(
            source=people.sheet.source,
            columns=columns.subject,
            fits=found,
            notes=[*people.notes, *wording.cautions(found, people.subjects, method, simulations)],
            method=wording.methods(
                people, columns, "given" if table else method, starts, simulations
            ),
            people=observed(people, columns),
            responses=people.labels,
            by=by,
            distributions=distributions,
            recovery=recover_fitted(estimator, found, starts) if recover else None,
            setting=fitting.line.setting(1),
        )
        arguments = {
            "data": paths_of(data) or people.sheet.source,
            **columns.given(),
            "task": design and design.label,
            "method": method,
            "parameters": table and (paths_of(parameters) or "a data frame"),
            "recover": recover,
            "simulations": simulations,
            "starts": starts,
        }
        return fitting.deliver(fits, "fit", arguments)
