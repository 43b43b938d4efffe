"""What the page says of a matrix."""

from collections.abc import Mapping
from math import isnan
from typing import Any

from ctaskfw.reporting import page, tables
from ctaskfw.reporting.tables import Table
from ctaskfw.results import tidy
from ctaskfw.results.results import Results

_MOST_COMPARISONS = 400


def for_notebook(results: Results) -> str:
    return page.for_notebook(_content(results))


def report(results: Results, pictures: Mapping[str, bytes]) -> str:
    return page.report(_content(results) | _analysis(results), pictures)


def _content(results: Results) -> dict[str, Any]:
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
        **page.provenance(results.setting, study | plugins),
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


def _text(form: str, *numbers: float) -> str:
    return "–" if any(map(isnan, numbers)) else form.format(*numbers)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
