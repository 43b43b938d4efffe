"""From a table of trials to each subject's logs."""

import glob
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError, listing
from ctaskfw.contracts.trials import Array
from ctaskfw.files.sheet import Sheet, fold
from ctaskfw.fitting.people import responses
from ctaskfw.fitting.people.columns import Columns
from ctaskfw.fitting.people.cues import Cues, read_cues
from ctaskfw.fitting.people.logs import Reader
from ctaskfw.fitting.people.subject import Name, Subject
from ctaskfw.simulation.log import NONE
from ctaskfw.simulation.plan import Plan

_COUNTER = re.compile(r"trial[ _.]?(n|no|nr|num|number|index|id)?|.*\.this(trial)?n", re.IGNORECASE)


@attrs.frozen(eq=False)
class People:
    """`rows` has, for each subject, the row of the `sheet` behind each trial of their logs."""

    sheet: Sheet
    subjects: list[Subject]
    rows: list[Array]
    groups: list[str]
    labels: list[str]
    notes: list[str]


def paths_of(data: Any) -> list[Path]:
    """The files, if the data are files. Not every shell expands a pattern."""
    listed = data if isinstance(data, list | tuple) else [data]
    if not listed or not all(isinstance(each, str | Path) for each in listed):
        return []
    found = ([each] if Path(each).exists() else _matching(str(each)) for each in listed)
    return [Path(path) for paths in found for path in paths]


def _matching(pattern: str) -> list[str]:
    return sorted(glob.glob(pattern)) or [pattern]  # noqa: PTH207


def open_sheet(data: Any, required: Sequence[str]) -> Sheet:
    if paths := paths_of(data):
        return Sheet.read(paths, required, limits.DATA_ROWS)
    if not hasattr(data, "notna"):
        raise UsageError(
            f"The data must be paths of files or a pandas data frame, not {type(data).__name__}."
        )
    limits.require(len(data), limits.DATA_ROWS, "rows")
    return Sheet.from_frame(data)


def read_people(data: Any, columns: Columns, task: Any, plan: Plan | None) -> People:
    """`plan` is a run of the `task`, if there is one. Subjects come in order of appearance."""
    whole = open_sheet(data, columns.needed)
    counters = [name for name in whole.header if _COUNTER.fullmatch(name)]
    names = [*columns.needed, *counters, *(["file"] if "file" in whole else [])]
    wanted = whole.only(_meeting(whole, columns), {n.casefold(): n for n in names}.values())
    of_task = plan.layout.experiment.responses if plan else ()
    codes = responses.missing_codes(wanted, columns, of_task)
    sheet = wanted.only(np.flatnonzero(_are_trials(wanted, columns, codes)).tolist())
    if not sheet.lines:
        raise UsageError(f"{sheet.source} has no row with a choice or an outcome.")
    for column in filter(None, [*columns.subject, columns.by]):
        responses.require_named(sheet, column)
    made = responses.read_responses(sheet, columns, codes, of_task)
    is_told = _is_told(columns, plan)
    cues = _cues(sheet, columns, plan, made)
    reader = Reader(made, cues, is_told, task, plan.layout.experiment if plan else None)

    subjects, rows, groups = [], [], []
    restarts: dict[str, list[int]] = {name: [] for name in counters}
    by = sheet.names(columns.by) if columns.by else [""] * len(sheet.lines)
    counts = {name: sheet[name] for name in counters}
    resets = list(zip(*(sheet.names(name) for name in columns.reset), strict=True))
    for name, own in _rows_by_subject(sheet, columns).items():
        blocks = [list(run) for _, run in groupby(own, resets.__getitem__)] if resets else [own]
        subject, used = reader.subject(name, blocks)
        if not subject.blocks or not subject.column("taught").any():
            raise sheet.error(own[0], f"the subject {'+'.join(name)} has no trial with feedback.")
        subjects.append(subject)
        rows.append(used)
        groups.append(_group(sheet, by, columns, name, own))
        for counter, cells in counts.items():
            restarts[counter] += islice(_restarts(cells, blocks), 1)

    missed = int((made.choices == NONE).any(axis=1).sum())
    untold = int((np.isnan(made.rewards) & (made.choices != NONE).all(axis=1)).sum())
    left_out = len(whole.lines) - len(wanted.lines)
    kind = "the answer" if is_told else "a reward" if columns.reward else "right or wrong"
    notes = [
        f"{len(subjects):,} subjects and {len(sheet.lines):,} trials: {missed:,} missed responses, "
        f"{untold:,} trials without feedback; {len(wanted.lines) - len(sheet.lines):,} padding "
        f"rows dropped{f', and {left_out:,} by --where' if left_out else ''}.",
        "; ".join([*cues.notes, _responses_note(made.labels, of_task), f"feedback was {kind}."]),
    ]
    for counter, where in [pair for pair in restarts.items() if pair[1]][:1]:
        notes.append(
            f"'{counter}' starts again within {len(where):,} subjects "
            f"({str(sheet.error(where[0], ''))[:-2]}). Learning carries on there, unless "
            "--reset or --subject names the column that changes."
        )
    return People(sheet, subjects, rows, groups, made.labels, notes)


def _meeting(sheet: Sheet, columns: Columns) -> list[int]:
    kept = np.ones(len(sheet.lines), bool)
    for column, must_match, values in columns.conditions:
        cells = sheet[column]
        for value in values:
            if not responses.is_missing(cells, {fold(value)}).any():
                raise UsageError(
                    f"{sheet.source}: '{column}' is never '{value}'. "
                    f"It has: {listing(dict.fromkeys(filter(None, cells)))}."
                )
        kept &= responses.is_missing(cells, set(map(fold, values))) == must_match
    return list(map(int, np.flatnonzero(kept)))


def _are_trials(sheet: Sheet, columns: Columns, codes: set[str]) -> Array:
    """Instructions, fixations and padding have neither a choice nor feedback. With only one of
    those, a row that shows nothing is no trial either."""
    no_choice = np.all([responses.is_missing(sheet.keys(c), codes) for c in columns.choice], axis=0)
    no_feedback = responses.lacks_feedback(sheet, columns, codes)
    shown = [*columns.cues, *columns.options] if len(columns.choice) == 1 else []
    empty = [responses.is_missing(sheet[name], {"", "null", "undefined"}) for name in shown]
    # R writes NA in every empty cell, but NA may also be a level. Then some whole trial has it.
    for gaps, name in zip(empty, shown, strict=True):
        is_na = responses.is_missing(sheet[name], {"na"})
        gaps |= is_na & ~(is_na & ~no_choice & ~no_feedback).any()
    shows_nothing = np.all(empty, axis=0) if shown else np.zeros(len(no_choice), bool)
    is_half = no_feedback | (no_choice & (columns.outcome is None))
    return np.asarray(~(no_choice & no_feedback) & ~(shows_nothing & is_half))


def _is_told(columns: Columns, plan: Plan | None) -> bool:
    """Were people told the answer? The task says, unless it is left to its default."""
    kinds = {lesson.feedback for lesson in plan.lessons} - {None} if plan else {"label"}
    if "none" in kinds:
        raise UsageError("This task has no responses, so nobody's choices can be fitted on it.")
    if columns.feedback == "label" and kinds == {"reward"}:
        raise UsageError(
            "The task gives only rewards. For --feedback label, set its feedback=label."
        )
    if columns.outcome and not columns.feedback and len(kinds) > 1:
        raise UsageError("The task's phases differ in their feedback. Say which with --feedback.")
    return bool(columns.outcome) and (columns.feedback or kinds.pop()) == "label"


def _cues(sheet: Sheet, columns: Columns, plan: Plan | None, made: responses.Responses) -> Cues:
    """An episode in which a choice was missed is skipped whole, so its cues may be codes too."""
    taught = ~np.isnan(made.rewards)
    if len(columns.choice) == 1:
        return read_cues(sheet, columns, plan, taught)
    whole = np.flatnonzero((made.choices != NONE).all(axis=1))
    cues = read_cues(sheet.only(whole.tolist()), columns, plan, taught[whole])
    items = np.zeros(made.choices.shape, int)
    items[whole] = cues.items
    return attrs.evolve(cues, items=items)


def _rows_by_subject(sheet: Sheet, columns: Columns) -> dict[Name, list[int]]:
    found: dict[Name, list[int]] = {}
    for row, name in enumerate(zip(*map(sheet.names, columns.subject), strict=True)):
        found.setdefault(name, []).append(row)
    return found


def _group(
    sheet: Sheet, cells: Sequence[str], columns: Columns, name: Name, rows: list[int]
) -> str:
    for row in rows:
        if cells[row] != cells[rows[0]]:
            raise sheet.error(
                row,
                f"the subject {'+'.join(name)} is in two groups of '{columns.by}': "
                f"'{cells[rows[0]]}' and '{cells[row]}'. For a condition within people, add "
                f"'{columns.by}' to --subject.",
            )
    return cells[rows[0]]


def _restarts(counter: Sequence[str], blocks: list[list[int]]) -> Iterator[int]:
    for rows in blocks:
        counted = [(int(counter[row]), row) for row in rows if counter[row].isdecimal()]
        yield from (row for (a, _), (b, row) in pairwise(counted) if b < a)


def _responses_note(labels: list[str], of_task: Sequence[str]) -> str:
    if of_task and labels != list(of_task):
        return (
            f"the responses are {listing(labels)}, in the places of the task's {listing(of_task)}"
        )
    return f"the responses are {listing(labels)}"
