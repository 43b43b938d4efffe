"""The report: one HTML file that works offline. Jinja escapes all text that goes into it."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import isnan
from typing import TYPE_CHECKING, Any

import jinja2

from ctaskfw.registry.label import Label
from ctaskfw.reporting import tables
from ctaskfw.reporting.tables import Table
from ctaskfw.results import tidy
from ctaskfw.results.results import Results
from ctaskfw.results.setting import Setting

if TYPE_CHECKING:
    from ctaskfw.fitting.fits import Fits

_MOST_COMPARISONS = 400


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("ctaskfw.reporting")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def for_notebook(results: "Results | Fits") -> str:
    return _templates().get_template("results.html").render(_content(results))


def render(results: "Results | Fits", pictures: Mapping[str, bytes]) -> str:
    content = _content(results)
    if isinstance(results, Results):
        content |= _analysis(results)
    encoded = {name: b64encode(picture).decode() for name, picture in pictures.items()}
    return _templates().get_template("report.html").render(content, pictures=encoded)


def _content(results: "Results | Fits") -> dict[str, Any]:
    if not isinstance(results, Results):
        return {
            "title": f"Fits to {results.source}",
            "tables": results.tables(),
            "notes": results.notes,
            "problems": results.problem_rows(),
            "method": results.method,
            **_provenance(results.setting, {"Learners": results.learners}),
        }
    size = f"{_count(len(results.tasks), 'task')} × {_count(len(results.learners), 'learner')}"
    return {
        "title": f"Study {results.study}" if results.study else size,
        "tally": f"{_count(results.runs, 'run')} of each cell. {tables.tally(results)}",
        "tables": tables.tables(results),
        "notes": [*tables.notes(results), *filter(None, [results.study_failure])],
        "claims": results.claims,
        "problems": [
            [f"{e.learner} on {e.task}", e.evaluator, e.status, e.reason] for e in results.problems
        ],
    }


def _analysis(results: Results) -> dict[str, Any]:
    evaluators = list(dict.fromkeys(entry.evaluator for entry in results.entries))
    plugins = {"Tasks": results.tasks, "Learners": results.learners, "Evaluators": evaluators}
    method = (
        f"Each learner was trained on each task in {_count(results.runs, 'independent run')}. Runs "
        "with the same number share their random streams across cells, so comparisons are paired. "
        "Error is the share of items on which the most probable response is wrong, a tie earning "
        "its expected error; probe error is the same for items that were never trained. Means are "
        "over runs, with standard errors. Comparisons are two-sided paired t tests (exact sign "
        "tests where every run differs by the same amount), with Cohen's d of the differences, "
        "95% confidence intervals, and Holm's correction over all the comparisons shown."
    )
    study = {"Study": [results.study]} if results.study else {}
    return {
        "method": method,
        **_comparisons(results),
        **_provenance(results.setting, study | plugins),
    }


def _comparisons(results: Results) -> dict[str, Any]:
    sizes = [
        sum(results.has("error", each, task) for each in results.learners) for task in results.tasks
    ]
    count = sum(size * (size - 1) // 2 for size in sizes)
    if count > _MOST_COMPARISONS:
        return {"too_many": f"{count:,}"}
    _, *tests = tidy.comparisons(results, "error")
    rows = [
        [
            *names,
            f"{mean:+.3f}",
            _text("{:+.3f} to {:+.3f}", low, high),
            _text("{:.2f}", d),
            f"{p:.2g}",
            names[1 + (mean > 0)] if p < 0.05 else "–",
        ]
        for *names, mean, low, high, d, _, p in tests
    ]
    header = [
        "task",
        "first",
        "second",
        "first − second",
        "95% interval",
        "d",
        "p (Holm)",
        "lower error",
    ]
    return {"comparisons": Table("error, paired by run", [header, *rows]) if rows else None}


def _provenance(setting: Setting, plugins: Mapping[str, Sequence[Label]]) -> dict[str, Any]:
    return {
        "setting": setting,
        "parameters": {kind: _by_name(labels) for kind, labels in plugins.items()},
        "papers": list(
            dict.fromkeys(
                line
                for labels in plugins.values()
                for label in labels
                for line in label.cite.splitlines()
            )
        ),
    }


def _by_name(labels: Iterable[Label]) -> dict[str, dict[str, list[str]]]:
    """For each plugin, every value that each of its parameters took."""
    found: dict[str, dict[str, dict[str, None]]] = {}
    for label in labels:
        parameters = found.setdefault(label.name, {})
        for key, value in label.values:
            parameters.setdefault(key, {})[value] = None
    return {
        name: {key: list(values) for key, values in each.items()} for name, each in found.items()
    }


def _text(form: str, *numbers: float) -> str:
    return "–" if any(map(isnan, numbers)) else form.format(*numbers)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
