"""What `show` says."""

import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np

from ctaskfw.contracts import abilities
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.spelling import spell
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.resolve import Resolved, resolve_any
from ctaskfw.reporting.tables import aligned
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams

_MOST_ITEMS = 64
_ABILITIES = {
    abilities.Traces: "trial-by-trial predictions",
    abilities.HasHidden: "hidden activity",
    abilities.Generates: "sampling and likelihood",
}


def show(spec: Any, plugins: Files = ()) -> str:
    """A plugin's description and parameters and, for a task, the items of its first run."""
    chosen = resolve_any(spec, Registry(plugins))
    return "\n\n".join(part for kind, resolved in chosen for part in _parts(kind, resolved) if part)


def _parts(kind: str, resolved: Resolved) -> Iterator[str]:
    plugin, label = resolved.plugin, resolved.label
    yield f"{label} ({kind})"
    yield inspect.cleandoc(type(plugin).__doc__ or "")
    yield "\n".join(
        textwrap.fill(f"Cite: {line}", 100, subsequent_indent="  ")
        for line in label.cite.splitlines()
    )
    declared = parameters(type(plugin))
    rows = [
        [
            key,
            value,
            *(
                (each.allowed, " to ".join(map(spell, each.fit_range or ())), each.doc)
                if each
                else [""] * 3
            ),
        ]
        for key, value in label.values
        for each in [declared.get(key)]
    ]
    table = [["parameter", "value", "allowed", "fitted in", "meaning"], *rows]
    fittable = kind == "learner" and any(row[3] for row in rows)
    yield aligned([row if fittable else row[:3] + row[4:] for row in table]) if rows else ""
    if kind == "learner":
        offered = [text for ability, text in _ABILITIES.items() if isinstance(plugin, ability)]
        yield f"Feedback: {', '.join(abilities.feedback_of(plugin))}." + (
            f" Offers: {', '.join(offered)}." if offered else ""
        )
    if kind == "task":
        yield from _task(plugin)


def _task(task: Any) -> Iterator[str]:
    plan = Planner(task).plan(Streams(0, 0))
    experiment, counts = plan.layout.experiment, plan.layout.counts
    factors = list(experiment.items[0].levels)
    rows = [["item", *factors, "response", "trials per pass", "group"]]
    for item, count in zip(experiment.items[:_MOST_ITEMS], counts.max(axis=0), strict=False):
        response = ", ".join(
            label if p == 1 else f"{label} {p:.2f}" for label, p in item.outcomes.items()
        )
        levels = (
            spell(item.levels[name]).replace("+", " or ")
            if isinstance(item.levels[name], tuple)
            else spell(item.levels[name])
            for name in factors
        )
        rows.append([item.name, *levels, response, str(count or "probe"), item.group or ""])
    more = len(experiment.items) - _MOST_ITEMS
    yield aligned([row if experiment.groups else row[:-1] for row in rows]) + (
        f"\nand {more:,} more" if more > 0 else ""
    )
    lines = [
        f"{len(experiment.items):,} items, {np.shape(experiment.inputs)[1]:,} inputs, "
        f"{len(experiment.responses)} responses, {len(experiment.symmetries):,} symmetries."
    ]
    for lesson in plan.lessons:
        feedback = lesson.phase.feedback if experiment.responses else "no"
        lines.append(
            f"Phase '{lesson.phase.name}': {len(lesson.items):,} trials with {feedback} feedback."
        )
    yield "\n".join([*lines, *experiment.notes])
