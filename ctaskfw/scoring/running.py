"""`ctaskfw score`: every effect's tasks with every learner, as one matrix."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.design import Design
from ctaskfw.contracts.errors import UsageError, explain
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.engine.scores import Stop
from ctaskfw.engine.work import Work
from ctaskfw.fitting.methods.free import Free
from ctaskfw.matrix.cells import Matrix
from ctaskfw.matrix.runner import Planned
from ctaskfw.pipeline import Options, Pipeline, pipeline
from ctaskfw.provenance.digests import digest
from ctaskfw.registry.discovery import Files, Kind, Registry
from ctaskfw.registry.label import Label, pick
from ctaskfw.registry.manifests import command_manifest
from ctaskfw.registry.resolve import Resolved, distinct, resolve, resolve_one, tasks_of
from ctaskfw.reporting.outputs import MANIFEST
from ctaskfw.results import tidy
from ctaskfw.results.results import Results
from ctaskfw.scoring.card import About, Line, Scorecard
from ctaskfw.scoring.exploring import DRAWS, Exploration, Trier
from ctaskfw.scoring.verdicts import Finding, finding

RUNS = Parameter("runs", 100, int, 2)
_TABLE = "scorecard.csv"


def score(
    learners: Any = None,
    effects: Any = None,
    *,
    explore: bool = False,
    runs: int = RUNS.default,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    plugins: Files = (),
    scheduler: Any = None,
) -> Scorecard:
    """Which effects does each learner show? By default, all that are installed of each.

    With `explore`, it also finds the share of each learner's parameter space that shows each.
    """
    RUNS.check(runs)
    options = Options(Registry(plugins), seed, jobs, scheduler, out)
    registry = options.registry
    asked, chosen = _named("learner", learners, registry), _named("effect", effects, registry)
    ranged = {_at_the_middle(each) if explore else each: each for each in asked}
    tasks = {effect: _tasks(effect, registry) for effect in chosen}
    matrices = [
        Matrix(list(own.values()), list(ranged), declared_names(effect.plugin, "evaluators"))
        for effect, own in tasks.items()
    ]
    planned = Planned.of(matrices, runs, options)
    with pipeline(options, [_TABLE]) as line:
        results, reused = planned.complete(line)
        lines = {
            (effect, each): Line(
                str(effect.label), each.label, _finding(effect, own, results, learner.label)
            )
            for effect, own in tasks.items()
            for learner, each in ranged.items()
        }
        card = Scorecard(
            {str(effect.label): _about(effect, registry) for effect in chosen},
            list((_explored(lines, line, runs) if explore else lines).values()),
            results,
            explore,
        )
        arguments = {
            "learners": [each.label for each in asked],
            "effects": [each.label for each in chosen],
            "explore": explore,
            "runs": runs,
        }

        def files(folder: Path) -> dict[str, Iterable[bytes]]:
            manifest = command_manifest("score", arguments, results.setting, folder)
            return {_TABLE: tidy.as_csv(card.rows()), MANIFEST: [manifest.encode()]}

        return line.deliver(card, reused, files)


def judge(effect: Any, results: Results, learner: Any, plugins: Files = ()) -> Finding:
    """The verdict from a matrix of your own that has the effect's tasks and evaluators."""
    registry = Registry(plugins)
    chosen = resolve_one("effect", effect, registry)
    label = pick("learner", learner, results.learners)
    return _finding(chosen, tasks_of(chosen, registry), results, label)


def _named(kind: Kind, wanted: Any, registry: Registry) -> list[Resolved]:
    """With none named, all that can be made with their defaults."""
    if wanted:
        return distinct(kind, resolve(kind, wanted, registry), {})
    found = []
    for name in dict.fromkeys(offer.name for offer in registry.offers if offer.kind == kind):
        try:
            found.append(resolve_one(kind, name, registry))
        except UsageError as error:
            warnings.warn(f"The {kind} '{name}' is left out. {error}", stacklevel=1)
    return found


def _at_the_middle(learner: Resolved) -> Resolved:
    """Of any ranges that its SPEC gives."""
    middles = {name: (low + high) / 2 for name, low, high in learner.label.free}
    if not middles:
        return learner
    plugin = attrs.evolve(learner.plugin, **Free.of(learner).named(np.array([*middles.values()])))
    label = learner.label
    return Resolved(plugin, Label.of(plugin, label.name, label.source, label.given), learner.origin)


def _tasks(effect: Resolved, registry: Registry) -> dict[str, Resolved]:
    try:
        return tasks_of(effect, registry)
    except Exception as error:
        raise UsageError(f"The effect {effect.label}: {explain(error)}") from error


def _finding(
    effect: Resolved, tasks: Mapping[str, Resolved], results: Results, learner: Label
) -> Finding:
    """An evaluator that only another effect asked for has no say."""
    ends = {}
    for group, task in tasks.items():
        named = (
            *declared_names(effect.plugin, "evaluators"),
            *declared_names(task.plugin, "measures"),
        )
        wanted = {"error", *(name.partition(":")[0] for name in named)}
        if (task.label, learner) not in results.cells:
            raise UsageError(f"{learner} was not run on {task.label}.")
        ends[group] = [
            entry.scores or Stop(entry.status, entry.reason)
            for entry in results.cells[task.label, learner]
            if entry.evaluator.name in wanted
        ]
    return finding(effect.plugin, ends)


def _explored(
    lines: dict[tuple[Resolved, Resolved], Line], line: Pipeline, runs: int
) -> dict[tuple[Resolved, Resolved], Line]:
    seed, registry = line.options.seed, line.options.registry
    triers = {effect: Trier.of(effect, registry, seed) for effect in {each for each, _ in lines}}
    lines, works = dict(lines), {}
    for (effect, learner), own in lines.items():
        free = Free(learner.plugin, Free.ranges_of(learner))
        if own.finding.verdict != "skipped" and len(free):
            name = digest(["explore", seed, runs, effect.name, learner.name, dict(free.ranges)])
            given = {
                f"the effect {effect.label.name}": digest(triers[effect]),
                f"the learner {learner.label.name}": learner.content,
            }
            work = Exploration(name, triers[effect], free, runs)
            works[effect, learner] = (
                name,
                Work({name: given}, work.only, effect.origin | learner.origin),
            )
        elif own.finding.differences:  # Its space is one point.
            lines[effect, learner] = attrs.evolve(own, share=float(bool(own.finding)), draws=1)
    done = line.complete([work for _, work in works.values()], DRAWS)
    for key, (name, _) in works.items():
        if (scores := done[name].scores) is None:
            failure = Finding("failed", reason=done[name].stop.reason)
            lines[key] = attrs.evolve(lines[key], finding=failure)
        elif ("", "shows") in scores.columns:
            shows = scores.values[:, scores.columns.index(("", "shows"))]
            share, draws = float(np.nanmean(shows)), int(np.isfinite(shows).sum())
            lines[key] = attrs.evolve(lines[key], share=share, draws=draws)
    return lines


def _about(effect: Resolved, registry: Registry) -> About:
    plugin, (summary, *details) = effect.plugin, _paragraphs(effect.plugin)
    designs = designs_of(effect, registry)
    return About(
        effect.label,
        summary,
        " ".join(details),
        plugin.evidence,
        designs,
        plugin.least,
        plugin.human,
    )


def designs_of(effect: Resolved, registry: Registry) -> dict[str, str]:
    """A line for each group: its notation, or its SPEC, or what its task says of itself."""
    return {
        group: task.plugin.trials
        if isinstance(task.plugin, Design)
        else f"{task.label}. {_paragraphs(task.plugin)[0]}"
        for group, task in tasks_of(effect, registry).items()
    }


def _paragraphs(plugin: object) -> list[str]:
    return [" ".join(part.split()) for part in (plugin.__doc__ or "").split("\n\n")]
