"""Simulated subjects, each with parameters of its own."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import Diverged, Skip, UsageError, unknown
from ctaskfw.contracts.experiment import NOTHING_SHOWN
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.contracts.trials import Rng
from ctaskfw.fitting.methods.free import Free, Ranges
from ctaskfw.fitting.running import fitted_learners
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.resolve import Resolved, resolve_one
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.simulation.record import Record
from ctaskfw.simulation.runs import History, simulate

if TYPE_CHECKING:
    from pandas import DataFrame

_SPREAD = 2.5  # Subjects' parameters lie within this factor of the defaults.
_MIDDLE = 0.35, 0.8  # Of the search scale; for a range from 0, about 2% to 30% of it.
_DRAWS = 100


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
    design, chosen = resolve_one("task", task, registry), fitted_learners(learner, registry)
    if len(chosen) > 1:
        raise UsageError(f"Give one learner here, not {len(chosen)}.")
    require_free(ranges or {}, chosen)
    rows = [
        {"subject": f"simulated-{number}"}
        | ({"phase": record.phase} if len(history) > 1 else {})
        | row
        | {f"true_{name}": value for name, value in values.items()}
        for number, (values, history) in enumerate(
            simulated(design, chosen[0], subjects, seed, ranges or {}), 1
        )
        for record in history
        for row in (_episodes(record) if record.is_world else _trials(record))
    ]
    return pd.DataFrame(rows)


def simulated(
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
                history = simulate(attrs.evolve(learner.plugin, **values), plan)
                if all(len(record.log) for record in history):
                    break
            except (Diverged, Skip) as error:
                if isinstance(error, Skip) or draw == _DRAWS:
                    raise UsageError(
                        f"{learner.label} cannot be simulated on {task.label}: {error}."
                    ) from error
        yield values, history


def require_free(ranges: Ranges, learners: Sequence[Resolved]) -> None:
    free = [name for learner in learners for name in Free.of(learner).ranges]
    for name in ranges.keys() - free:
        raise unknown("free parameter", name, free)


def _draw(free: Free, ranges: Ranges, rng: Rng) -> dict[str, float]:
    """From the given range, or else around the default, or else from the middle of the scale."""
    point = rng.uniform(*_MIDDLE, (~free.is_whole).sum())
    values = free.values(point, int(rng.integers(len(free.whole_values))))
    for n, (name, (low, high)) in enumerate(free.ranges.items()):
        default = getattr(free.learner, name) or 0
        if name in ranges:
            values[n] = rng.uniform(*ranges[name])
        elif default > 0 and 0 <= low <= default <= high and not free.is_whole[n]:
            around = max(low, default / _SPREAD), min(high, default * _SPREAD)
            values[n] = np.exp(rng.uniform(*np.log(around))).clip(low, high)
    return free.named(values)


def _trials(record: Record) -> Iterator[dict[str, Any]]:
    experiment, log = record.experiment, record.log
    labels = *experiment.responses, None  # No answer is −1.
    for t, item in enumerate(record.items):
        yield {
            "item": experiment.names[item],
            **experiment.levels_of(experiment.items[item]),
            "outcome": labels[record.outcomes[t]],
            "choice": labels[log.responses[t]],
            **({"reward": log.rewards[t]} if record.feedback == "reward" else {}),
        }


def _episodes(record: Record) -> Iterator[dict[str, Any]]:
    """A row for each episode if they are all as long, as `fit` takes them; or else for each
    step."""
    log, lengths = record.log, np.bincount(record.log.episodes)
    steps = [_step(record, t) for t in range(len(log))]
    if lengths.min() < lengths.max():
        yield from ({"episode": e + 1} | step for e, step in zip(log.episodes, steps, strict=True))
    elif lengths[0] == 1:
        yield from steps
    else:
        for start in range(0, len(log), lengths[0]):
            own = enumerate(steps[start : start + lengths[0]], 1)
            row = {f"{key}{n}": v for n, step in own for key, v in step.items() if key != "reward"}
            yield row | {"reward": log.rewards[start : start + lengths[0]].sum()}


def _step(record: Record, t: int) -> dict[str, Any]:
    log, labels = record.log, (*record.experiment.responses, None)
    row: dict[str, Any] = {}
    for factor in record.experiment.factors:
        if factor != NOTHING_SHOWN:
            row[factor.name] = factor.level_in(log.inputs[t])
    if not log.options[t].all():
        row |= {f"option{n}": labels[k] for n, k in enumerate(np.flatnonzero(log.options[t]), 1)}
    if record.feedback == "label":
        row["outcome"] = labels[log.answers[t]]
    return row | {"choice": labels[log.responses[t]], "reward": log.rewards[t]}
