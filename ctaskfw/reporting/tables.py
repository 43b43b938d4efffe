"""The task × learner table of mean ± standard error, and the lines that go with it."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import attrs

from ctaskfw.registry.label import Label
from ctaskfw.results import statistics, tidy
from ctaskfw.results.entry import Entry
from ctaskfw.results.facts import TaskFacts
from ctaskfw.results.results import Results

_MOST_COLUMNS = 8
_MOST_PROBLEMS = 12
_HEADLINES = "error", "probe_error", "reward", "trials"


@attrs.frozen
class Table:
    title: str
    rows: Sequence[Sequence[str]]  # The header first.

    def __str__(self) -> str:
        return f"{self.title}\n{aligned(self.rows)}"


def tables(results: Results) -> list[Table]:
    """One for `error` with `probe_error` beside it, and one for each other evaluator."""
    by_evaluator: dict[Label, list[Entry]] = {}
    for entry in tidy.with_pools(results):
        by_evaluator.setdefault(entry.evaluator, []).append(entry)
    found = (_table(results, evaluator, entries) for evaluator, entries in by_evaluator.items())
    return [table for table in found if len(table.rows) > 1]


def _table(results: Results, evaluator: Label, entries: list[Entry]) -> Table:
    is_error = evaluator.name == "error"
    texts: dict[tuple[Label, str], dict[Label, str]] = {}
    earlier = _of_earlier_phases(results, entries)
    for entry in entries:
        for metric, text in _means(results, entry, earlier).items():
            if metric in _HEADLINES if is_error else "[" not in metric:
                texts.setdefault((entry.task, metric), {})[entry.learner] = text
    texts = {line: own for line, own in texts.items() if line[1] != "trials" or _varies(own)}
    stops = {(entry.task, entry.learner): entry.status for entry in entries if not entry.scores}
    scored = {task for task, _ in texts}
    if is_error:
        texts |= {(task, "error"): {} for task, _ in stops if task not in scored}
    order = {
        task: place for place, task in enumerate(dict.fromkeys(entry.task for entry in entries))
    }
    lines = sorted(texts, key=lambda line: order[line[0]])
    learners = list(dict.fromkeys(entry.learner for entry in entries))

    worded = {metric for entry in entries for metric in entry.absent}
    names = {x: f"{x[1]} ({phase})" for x, phase in earlier.items() if x[1] not in worded}
    rows = [["task", "metric", *map(str, learners)]]
    for task, metric in lines:
        cells = (texts[task, metric].get(each) or stops.get((task, each), "") for each in learners)
        rows.append([str(task), names.get((task, metric), metric), *cells])
    facts = [_facts(results, task) for task, _ in lines]
    chance = [
        f"{each.chance:.3f}" if is_error and each.chance is not None and "error" in metric else ""
        for each, (_, metric) in zip(facts, lines, strict=True)
    ]
    people = [
        f"{each.human[m]:.3f}" if m in each.human else ""
        for each, (_, m) in zip(facts, lines, strict=True)
    ]
    for name, column in ("(chance)", chance), ("(people)", people):
        if any(column):
            rows = [[*row, cell] for row, cell in zip(rows, [name, *column], strict=True)]
    if any(people):
        rows = _with_presentations(rows, results, [task for task, _ in lines], learners)
    if lines and len(learners) > max(_MOST_COLUMNS, len(lines)):
        rows = [list(column) for column in zip(*rows, strict=True)]
    runs = f"mean ± standard error over {results.runs} runs" if results.runs > 1 else "1 run"
    return Table(f"{evaluator}: {runs}, after the last phase", rows)


def _facts(results: Results, task: Label) -> TaskFacts:
    """A pool of symmetry classes has those of its first."""
    return results.facts[results.pools.get(task, [task])[0]]


def _of_earlier_phases(results: Results, entries: list[Entry]) -> dict[tuple[Label, str], str]:
    """For each metric that no learner has in the last phase, the latest phase in which one does."""
    found: dict[tuple[Label, str], set[str]] = {}
    for entry in entries:
        for phase, metric in entry.columns:
            found.setdefault((entry.task, metric), set()).add(phase)
    return {
        line: max(phases, key=order.index)
        for line, phases in found.items()
        if phases <= set((order := _facts(results, line[0]).phases)[:-1])
    }


def _varies(texts: dict[Label, str]) -> bool:
    """Between runs or learners."""
    numbers = [text.partition(" ± ") for text in texts.values()]
    return len({mean for mean, _, _ in numbers}) > 1 or any(e.strip("0.") for _, _, e in numbers)


def _means(results: Results, entry: Entry, earlier: dict[tuple[Label, str], str]) -> dict[str, str]:
    """Each metric in the phase that its row shows. One that some runs lack says so."""
    if not entry.scores:
        return {}
    values, last = entry.scores.values, _facts(results, entry.task).phases[-1]
    texts = {}
    for (when, metric), column in zip(entry.columns, values.T, strict=True):
        if when != earlier.get((entry.task, metric), last):
            continue
        mean, sem, n = statistics.mean_and_sem(column)
        lacking = f", {entry.absent.get(metric, 'none')} in {len(values) - n}"
        # Its words for the last phase then have a row of their own.
        name = f"{metric} ({when})" if metric in entry.absent and when != last else metric
        texts[name] = statistics.brief(mean, sem, n) + (lacking if n < len(values) else "")
    return dict(entry.absent) | texts


def _with_presentations(
    rows: list[list[str]], results: Results, tasks: list[Label], learners: list[Label]
) -> list[list[str]]:
    """Beside people, say how many trials each learner really had."""
    extended = rows[:1]
    ran = {cell for cell, entries in results.cells.items() if any(x.scores for x in entries)}
    for row, task, following in zip(rows[1:], tasks, [*tasks[1:], None], strict=True):
        extended.append(row)
        if task != following and task in results.facts and results.facts[task].human:
            counts = [
                f"{results.presentations(each, task):,}" if (task, each) in ran else ""
                for each in learners
            ]
            line = [str(task), "presentations", *counts]
            extended.append(line + [""] * (len(row) - len(line)))
    return extended


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def tally(results: Results) -> str:
    def status(entries: list[Entry]) -> str:
        return "failed" if any(entry.status == "failed" for entry in entries) else entries[0].status

    counts = Counter(map(status, results.cells.values()))
    parts = (f"{counts[each]:,} {each}" for each in ("done", "skipped", "failed") if counts[each])
    return f"Cells: {', '.join(parts)}."


def notes(results: Results) -> list[str]:
    return list(
        dict.fromkeys(
            f"{task.name}: {note}" for task, facts in results.facts.items() for note in facts.notes
        )
    )


def by_reason(stops: Iterable[tuple[str, str, str]]) -> Iterator[str]:
    """Lines for each status, reason and cell. Cells that stopped for one reason go together."""
    groups: dict[tuple[str, str], list[str]] = {}
    for status, reason, cell in stops:
        groups.setdefault((status, reason), []).append(cell)
    for (status, reason), cells in groups.items():
        yield f"{status.capitalize()}: {reason}"
        yield from (f"  {cell}" for cell in cells[:_MOST_PROBLEMS])
        if cells[_MOST_PROBLEMS:]:
            yield f"  and {len(cells) - _MOST_PROBLEMS:,} more"


def _problems(results: Results) -> Iterator[str]:
    def cell(entry: Entry) -> str:
        evaluator = "" if entry.evaluator.name == "error" else f" ({entry.evaluator})"
        return f"{entry.learner} on {entry.task}{evaluator}"

    yield from by_reason((entry.status, entry.reason, cell(entry)) for entry in results.problems)
    if results.study_failure:
        yield f"The study's claims could not be judged: {results.study_failure}"


def _claims(results: Results) -> Iterator[str]:
    for claim in results.claims:
        verdict = "holds  " if claim.holds else "FAILS  "
        yield textwrap.fill(claim.claim, 100, initial_indent=verdict, subsequent_indent=" " * 7)
        details = f"expected {claim.expected}; measured {claim.measured}"
        yield textwrap.indent(textwrap.fill(details, 91), " " * 9)
    yield f"{sum(claim.holds for claim in results.claims)} of {len(results.claims)} claims hold."


def _untabled(results: Results) -> list[str]:
    """Evaluators with indexed metrics, which are too many for a table."""
    metrics: dict[Label, list[str]] = {}
    for entry in (each for each in tidy.with_pools(results) if each.scores and not results.claims):
        indexed = (metric for _, metric in entry.columns if "[" in metric)
        metrics.setdefault(entry.evaluator, []).extend(indexed)
    return [
        f"{evaluator}: numbers such as {own[0]} are in summary.csv and scores.csv (--out)."
        for evaluator, own in metrics.items()
        if own and evaluator.name != "error"
    ]


def as_text(results: Results) -> str:
    parts = ["\n".join(_claims(results))] if results.claims else list(map(str, tables(results)))
    parts += [
        "\n".join(_untabled(results)),
        "\n".join(notes(results)),
        "\n".join(_problems(results)),
        tally(results),
    ]
    parts.append("\n".join(results.delivery.news))
    return "\n\n".join(filter(None, parts))
