"""Results as tidy rows, for the CSV files and for pandas."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ctaskfw.contracts.spelling import literal
from ctaskfw.registry.label import Label, pick
from ctaskfw.results import statistics
from ctaskfw.results.entry import ROLES, Entry, Name

if TYPE_CHECKING:
    from pandas import DataFrame

    from ctaskfw.results.results import Results

Rows = Iterable[Sequence[Any]]  # The header first.
_COMPARED = "difference", "ci_low", "ci_high", "effect_size", "p", "p_holm"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@attrs.frozen
class _Keys:
    """The columns that say which cell a row is about: each parameter that was set anywhere."""

    parameters: list[tuple[str, str]]

    @classmethod
    def of(cls, results: "Results") -> "_Keys":
        given = (
            (r, key) for r in ROLES for entry in results.entries for key in getattr(entry, r).given
        )
        return cls(list(dict.fromkeys(given)))

    @property
    def header(self) -> list[str]:
        return ["task", "learner", *(f"{role}.{key}" for role, key in self.parameters)]

    def row(self, entry: Entry) -> list[str | None]:
        values = (getattr(entry, role).get(key) for role, key in self.parameters)
        return [entry.task.name, entry.learner.name, *values]


def scores_csv(results: "Results") -> Iterator[bytes]:
    """Millions of rows may pass here, so each cell's and metric's text is made only once."""
    keys = _Keys.of(results)
    yield from as_csv([[*keys.header, "run", "phase", "metric", "value"]])
    for entry in results.entries:
        if entry.scores:
            cell, columns = _line(keys.row(entry)), list(map(_line, entry.columns))
            yield "".join(
                f"{cell},{run},{column},{value!r}\n"
                for run, values in enumerate(entry.scores.values.tolist())
                for column, value in zip(columns, values, strict=True)
                if value == value
            ).encode()


def scores_frame(results: "Results") -> "DataFrame":
    keys = _Keys.of(results)
    done = [(entry, entry.scores.values) for entry in results.entries if entry.scores]
    rows = [[*keys.row(entry), *column] for entry, _ in done for column in entry.columns]
    series = frame([[*keys.header, "phase", "metric"], *rows])
    which, runs, numbers, start = [np.empty(0, int)], [np.empty(0, int)], [np.empty(0)], 0
    for _, values in done:
        run, column = np.nonzero(~np.isnan(values))
        which.append(start + column)
        runs.append(run)
        numbers.append(values[run, column])
        start += values.shape[1]
    scores = series.iloc[np.concatenate(which)].reset_index(drop=True)
    scores.insert(len(keys.header), "run", np.concatenate(runs))
    return scores.assign(value=np.concatenate(numbers))


def summary(results: "Results") -> Rows:
    keys = _Keys.of(results)
    yield [*keys.header, "phase", "metric", "mean", "sem", "n", "ci_low", "ci_high"]
    for entry in with_pools(results):
        if entry.scores:
            cell = keys.row(entry)
            for (phase, metric), values in zip(entry.columns, entry.scores.values.T, strict=True):
                estimate = statistics.estimate(values, entry.bounds(metric))
                yield [*cell, phase, metric, *attrs.astuple(estimate)]


def with_pools(results: "Results") -> Iterator[Entry]:
    """The entries, and then the weighted mean over each complete set of symmetry classes."""
    yield from results.entries
    for whole, classes in results.pools.items():
        weights = results.weights(classes)
        for learner in results.learners:
            cells = [results.cells.get((task, learner), []) for task in classes]
            for entries in zip(*cells, strict=False):
                first, parts = entries[0], [entry.scores for entry in entries if entry.scores]
                if len(parts) < len(classes) or any(
                    e.evaluator != first.evaluator for e in entries
                ):
                    continue
                shared = tuple(c for c in first.columns if all(c in part.columns for part in parts))
                values = [part.values[:, [part.columns.index(c) for c in shared]] for part in parts]
                pooled = attrs.evolve(
                    parts[0], columns=shared, values=np.average(values, 0, weights)
                )
                yield attrs.evolve(first, task=whole, scores=pooled)


def comparisons(results: "Results", metric: str, learners: Sequence[Name] | None = None) -> Rows:
    chosen = [pick("learner", name, results.learners) for name in learners or results.learners]
    tests: list[tuple[Label, Label, Label, statistics.Comparison]] = [
        (task, first, second, results.beats(first, second, metric, task))
        for task in results.tasks
        for first, second in combinations(
            [each for each in chosen if results.has(metric, each, task)], 2
        )
    ]
    yield ["task", "first", "second", *_COMPARED]
    corrected = statistics.holm([test.p for *_, test in tests])
    for (*cell, test), p_holm in zip(tests, corrected, strict=True):
        found = test.difference
        yield [*map(str, cell), found.mean, found.low, found.high, test.effect_size, test.p, p_holm]


def frame(rows: Rows) -> "DataFrame":
    """Parameter columns become numbers where all their values are."""
    import pandas as pd

    header, *body = rows
    table = pd.DataFrame(body, columns=list(header))
    for column in table.columns:
        is_parameter = column.startswith(("task.", "learner.", "evaluator."))
        if is_parameter and all(map(_is_number, table[column].dropna().unique())):
            table[column] = pd.to_numeric(table[column])
    return table


def as_csv(rows: Rows) -> Iterator[bytes]:
    waiting = iter(rows)
    while chunk := list(islice(waiting, 10_000)):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in chunk)
        yield text.getvalue().encode()


def _line(row: Sequence[Any]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(_cell, row))
    return text.getvalue().removesuffix("\r\n")


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if value == value else None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    # A spreadsheet would run such text as a formula; the apostrophe keeps it text.
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS) and not _is_number(value):
        return f"'{value}"
    return value


def _is_number(text: str) -> bool:
    return type(literal(text)) in (int, float)
