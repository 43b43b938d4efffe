"""Simulated subjects, and whether fitting finds out what they were."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import Diverged, Skip, UsageError, unknown
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.contracts.trials import Rng
from ctaskfw.fitting.data import Subject
from ctaskfw.fitting.kinds import Recovery
from ctaskfw.fitting.running import fitted_learners, fitter
from ctaskfw.fitting.search import STARTS, Free
from ctaskfw.fitting.subjects import fit_subjects, method
from ctaskfw.pipeline import Options
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.resolve import Resolved, resolve_one
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.simulation.runs import History, simulate

if TYPE_CHECKING:
    from pandas import DataFrame

Ranges = Mapping[str, tuple[float, float]]
_SPREAD = 2.5  # Subjects' parameters lie within this factor of the defaults.
_MIDDLE = 0.35, 0.8  # Of the search scale; for a range from 0, about 2% to 30% of it.
_DRAWS = 100


def _draw(free: Free, ranges: Ranges, rng: Rng) -> dict[str, float]:
    """From the given range, or else around the default, or else from the middle of the scale."""
    values = free.values(rng.uniform(*_MIDDLE, len(free)))
    for name, (low, high) in free.ranges.items():
        default = getattr(free.learner, name) or 0
        if name in ranges:
            values[name] = rng.uniform(*ranges[name])
        elif default > 0 and 0 <= low <= default <= high:
            around = max(low, default / _SPREAD), min(high, default * _SPREAD)
            values[name] = float(np.exp(rng.uniform(*np.log(around))).clip(low, high))
    return values


def _simulated(
    task: Resolved, learner: Resolved, count: int, seed: int, ranges: Ranges
) -> Iterator[tuple[dict[str, float], History]]:
    """Each subject's free parameters and records. Values that diverge are drawn again."""
    Parameter("subjects", 1, int, 1, limits.FITS).check(count)
    planner, free = Planner(task.plugin), Free.of(learner)
    for run in range(count):
        plan = planner.plan(Streams(seed, run))
        rng = plan.streams(Role.SEARCH, 1)
        for draw in range(1, _DRAWS + 1):
            values = _draw(free, ranges, rng)
            try:
                (history,) = simulate(attrs.evolve(learner.plugin, **values), [plan])
                if all(len(record.responses) for record in history):
                    break
            except (Diverged, Skip) as error:
                if isinstance(error, Skip) or draw == _DRAWS:
                    raise UsageError(
                        f"{learner.label} cannot be simulated on {task.label}: {error}."
                    ) from error
        yield values, history


def _require_free(ranges: Ranges, learners: list[Resolved]) -> None:
    free = [name for learner in learners for name in Free.of(learner).ranges]
    for name in ranges.keys() - free:
        raise unknown("free parameter", name, free)


def simulate_subjects(
    task: Any,
    learner: Any,
    *,
    subjects: int = 20,
    ranges: Ranges | None = None,
    seed: int = 0,
    plugins: Files = (),
) -> "DataFrame":
    """Simulated people's trials, as `fit` takes them, with their parameters as `true_…` columns.

    Each subject has its own free parameters: uniform in any `ranges` given, and otherwise within
    a factor of 2.5 of their defaults.
    """
    import pandas as pd

    registry = Registry(plugins)
    resolve_one("learner", learner, registry)
    chosen = resolve_one("task", task, registry), fitted_learners(learner, registry)[0]
    _require_free(ranges or {}, [chosen[1]])
    rows = [
        {
            "subject": f"simulated-{number}",
            "item": record.experiment.names[item],
            **record.experiment.items[item].levels,
            "outcome": record.experiment.responses[answer],
            "choice": record.experiment.responses[response],
            **{f"true_{name}": value for name, value in values.items()},
        }
        for number, (values, history) in enumerate(
            _simulated(*chosen, subjects, seed, ranges or {}), 1
        )
        for record in history
        for item, answer, response in zip(
            record.items, record.outcomes, record.responses, strict=True
        )
    ]
    return pd.DataFrame(rows)


def recover(
    task: Any,
    learners: Any,
    *,
    subjects: int = 30,
    ranges: Ranges | None = None,
    starts: int = 4,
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
    _require_free(ranges or {}, chosen)
    people, truths = [], []
    for learner in chosen:
        for number, (values, history) in enumerate(
            _simulated(design, learner, subjects, seed, ranges or {}), 1
        ):
            choices = np.concatenate([record.responses for record in history])
            best = np.concatenate([record.experiment.answers[record.items] for record in history])
            parts = tuple(record.trials for record in history)
            people.append(
                Subject(
                    (str(learner.label), f"simulated-{number}"),
                    parts[0].space,
                    parts,
                    choices,
                    best,
                )
            )
            truths.append(values)
    with fitter(options) as fitting:
        fits = Recovery(
            source=f"simulated subjects on {design.label}",
            columns=("true_learner", "subject"),
            fits=fit_subjects(fitting, chosen, people, starts),
            setting=fitting.line.setting(1),
            notes=[f"{subjects} subjects were simulated from each learner on {design.label}."],
            method=method(starts),
            truths=truths,
        )
        arguments = {"task": str(design.label), "subjects": subjects, "starts": starts}
        return fitting.deliver(fits, arguments | {"ranges": dict(ranges or {})})
