"""Which figures a set of results has: its study's, or else the general ones and its evaluators'."""

import warnings
from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from ctaskfw.contracts.errors import UsageError, explain, unknown
from ctaskfw.registry.discovery import Kind, Registry
from ctaskfw.reporting import matrixplots, plots
from ctaskfw.results.results import Results


def figures(results: Results) -> dict[str, Figure]:
    with plots.style():
        return dict(_figures(results))


def figure(results: Results, name: str | None) -> Figure:
    seen = []
    with plots.style():
        for each, drawn in _figures(results):
            if name in (None, each):
                return drawn
            seen.append(each)
    raise unknown("figure", name or "matrix", seen)


def _figures(results: Results) -> Iterator[tuple[str, Figure]]:
    if results.study and not results.study_failure:
        study = results.judge or _installed("study", results.study.name)
        if study:
            draw = (study() if isinstance(study, type) else study).figures
            yield from _guarded(results.study.name, draw, results).items()
            return
    if metrics := matrixplots.headline(results):
        yield "matrix", matrixplots.heat_map(results, metrics)
        for sweep in matrixplots.sweeps(results, metrics):
            yield f"sweep-{sweep.name}", matrixplots.sweep_lines(results, metrics, sweep)
        if matrixplots.has_holdouts(results, metrics):
            yield "holdouts", matrixplots.holdout_bars(results, metrics)
    for name in dict.fromkeys(entry.evaluator.name for entry in results.entries if entry.scores):
        evaluator = results.evaluators.get(name) or _installed("evaluator", name)
        if hasattr(evaluator, "plot"):
            for label, part in results.split(name).items():
                if isinstance(drawn := _guarded(name, evaluator.plot, part), Figure):
                    yield str(label), drawn


def _installed(kind: Kind, name: str) -> Any:
    try:
        return Registry().find(kind, name).cls
    except UsageError:
        return None


def _guarded(name: str, draw: Any, results: Results) -> Any:
    """A plugin's drawing must not cost the user the report."""
    try:
        return draw(results)
    except Exception as error:
        warnings.warn(f"'{name}' could not draw its figure: {explain(error)}", stacklevel=1)
        return {}
