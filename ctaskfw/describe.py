"""What `show` says."""

import inspect
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ctaskfw.contracts import abilities
from ctaskfw.contracts.errors import listing
from ctaskfw.contracts.experiment import NOTHING_SHOWN, Experiment
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.spelling import spell
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.resolve import Resolved, resolve_any
from ctaskfw.reporting.tables import aligned
from ctaskfw.scoring.running import designs_of
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.plan import Lesson, Plan, Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.simulation.runs import require_suited

_MOST_ITEMS = 64
_MOST_TRIALS = 8
_ABILITIES = {
    "trace": "trial-by-trial predictions",
    "activity": "hidden activity",
    "sample": "sampling",
}


def show(spec: Any, plugins: Files = ()) -> str:
    """A plugin's description and parameters and, for a task, the items of its first run."""
    registry = Registry(plugins)
    parts = (part for pair in resolve_any(spec, registry) for part in _parts(*pair, registry))
    return "\n\n".join(filter(None, parts))


def _parts(kind: str, resolved: Resolved, registry: Registry) -> Iterator[str]:
    plugin, label = resolved.plugin, resolved.label
    yield f"{label} ({kind})"
    yield inspect.cleandoc(type(plugin).__doc__ or "")
    yield "\n".join(
        textwrap.fill(f"Cite: {line}", 100, subsequent_indent="  ")
        for line in label.cite.splitlines()
    )
    yield _parameters(resolved, is_learner=kind == "learner")
    if kind == "learner":
        yield _learner(plugin)
    if kind == "effect":
        yield _effect(resolved, registry)
    if kind == "task":
        plan = Planner(plugin).plan(Streams(0, 0))
        yield from _task(plan)
        yield textwrap.fill(f"Learners that can take it: {_takers(plan, registry)}.", 100)


def _parameters(resolved: Resolved, is_learner: bool) -> str:
    declared, rows = parameters(type(resolved.plugin)), []
    for key, value in resolved.label.values:
        if each := declared.get(key):
            fitted_in = " to ".join(map(spell, each.fit_range or ()))
            rows.append([key, value, each.allowed, fitted_in, each.doc])
        else:
            rows.append([key, value, "", "", ""])
    table = [["parameter", "value", "allowed", "fitted in", "meaning"], *rows]
    is_fittable = is_learner and any(row[3] for row in rows)
    return aligned([row if is_fittable else row[:3] + row[4:] for row in table]) if rows else ""


def _learner(learner: Any) -> str:
    offered = [text for name, text in _ABILITIES.items() if abilities.offers(learner, name)]
    is_one_trial = abilities.is_one_trial(type(learner))
    facts = {
        "Written as": ["one trial" if is_one_trial else "whole phases"],
        "Feedback": abilities.feedback_of(learner),
        "Latents": abilities.declared_names(learner, "latents"),
        "Offers": [] if is_one_trial else offered,
    }
    return " ".join(f"{name}: {', '.join(each)}." for name, each in facts.items() if each)


def _effect(effect: Resolved, registry: Registry) -> str:
    plugin = effect.plugin
    people = "" if plugin.human is None else f" People's is {plugin.human:.3g}."
    lines = [
        *(f"{group or 'Design'}: {text}" for group, text in designs_of(effect, registry).items()),
        f"The smallest size that counts is {plugin.least:g}.{people} {plugin.evidence}",
    ]
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="  ") for line in lines)


def _takers(plan: Plan, registry: Registry) -> str:
    """With their defaults, going by what they declare and by a few trials."""
    names = []
    for offer in (offer for offer in registry.offers if offer.kind == "learner"):
        with suppress(Exception):
            require_suited(offer.cls(), plan)
            names.append(offer.name)
    return ", ".join(names) or "none"


def _task(plan: Plan) -> Iterator[str]:
    experiment = plan.layout.experiment
    sizes = f"{plan.layout.space.n_inputs:,} inputs, {len(experiment.responses)} responses"
    if experiment.items:
        yield _items(plan)
        sizes = (
            f"{len(experiment.items):,} items, {sizes}, {len(experiment.symmetries):,} symmetries"
        )
    lines = [f"{sizes}."]
    if experiment.worlds:
        lines.append(f"Responses: {listing(experiment.responses)}.")
        lines += (
            f"Factor '{f.name}': {listing(f.levels) or 'a quantity'}." for f in experiment.factors
        )
    for number, lesson in enumerate(plan.lessons):
        lines.append(_phase(lesson))
        if lesson.phase.world:
            lines += (
                "Its first trials, for someone who guesses:",
                _trials(experiment, guessed(plan, number)),
            )
    yield "\n".join([*lines, *experiment.notes])


def _phase(lesson: Lesson) -> str:
    phase = lesson.phase
    size = f"{lesson.repetitions:,} episodes" if phase.world else f"{len(lesson.items):,} trials"
    kind = "no" if lesson.feedback in (None, "none") else lesson.feedback
    text = f"Phase '{phase.name}': {size} with {kind} feedback"
    if phase.criterion:
        text += ", or until {} of the last {} are right".format(*phase.criterion)
    return f"{text}."


def _trials(experiment: Experiment, log: Log) -> str:
    factors = [f for f in experiment.factors if f != NOTHING_SHOWN]
    labels = (*experiment.responses, "")
    rows = [["episode", *(f.name for f in factors), "on offer", "best", "response", "reward"]]
    for t, x in enumerate(log.inputs[:_MOST_TRIALS]):
        offered = "all" if log.options[t].all() else listing(np.array(labels[:-1])[log.options[t]])
        reward = "" if np.isnan(log.rewards[t]) else f"{log.rewards[t]:.4g}"
        levels = (spell(factor.level_in(x)) for factor in factors)
        made = labels[log.best[t]], labels[log.responses[t]]
        rows.append([str(log.episodes[t] + 1), *levels, offered, *made, reward])
    return textwrap.indent(aligned(rows), "  ")


def _items(plan: Plan) -> str:
    experiment, counts = plan.layout.experiment, plan.layout.counts.max(axis=0)
    factors = list(experiment.items[0].levels)
    cues, group = (["cues"] if experiment.cues else []), (["group"] if experiment.groups else [])
    rows = [["item", *factors, *cues, "response", "trials per pass", *group]]
    for item, count in zip(experiment.items[:_MOST_ITEMS], counts, strict=False):
        row = [item.name, *(_level(item.levels[name]) for name in factors)]
        if cues:
            row.append(" ".join(item.cues))
        outcomes = (label if p == 1 else f"{label} {p:.2f}" for label, p in item.outcomes.items())
        row += ", ".join(outcomes), str(count or "probe")
        rows.append([*row, item.group or ""] if group else row)
    more = len(experiment.items) - _MOST_ITEMS
    return f"{aligned(rows)}\nand {more:,} more" if more > 0 else aligned(rows)


def _level(level: Any) -> str:
    return " or ".join(map(spell, level)) if isinstance(level, tuple) else spell(level)
