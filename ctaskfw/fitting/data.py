"""People's trials, from a file or data frame as laboratories keep them."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError, listing, unknown
from ctaskfw.contracts.experiment import Experiment, Item
from ctaskfw.contracts.trials import Array, Space, Trials, distinct_rows
from ctaskfw.files.sheet import Sheet, fold, how_read, one_spelling

MISSED = -1
_MISSING = {"", "na", "nan", "n/a", "#n/a"}
_RIGHT, _WRONG = (
    {"1", "true", "yes", "right", "correct"},
    {"0", "false", "no", "wrong", "incorrect"},
)


@attrs.frozen(eq=False)
class Subject:
    """One person's trials. A part is trials with feedback, or the inputs of trials without.

    `choices` has each trial's response, or MISSED, and `best` the answer that was most often
    right for its input, or −1.
    """

    name: tuple[str, ...]
    space: Space
    parts: tuple[Trials | Array, ...]
    choices: Array
    best: Array

    @property
    def feedback(self) -> set[str]:
        return {part.feedback for part in self.parts if isinstance(part, Trials)}


@attrs.frozen(kw_only=True)
class Columns:
    """Which columns are which. With a `task`, the one cue column names that task's items."""

    subject: tuple[str, ...]
    cues: tuple[str, ...]
    choice: str
    outcome: str | None = None
    correct: str | None = None
    numeric: tuple[str, ...] = ()
    task: Experiment | None = None
    reward: bool = False

    def __attrs_post_init__(self) -> None:
        if (self.outcome is None) == (self.correct is None):
            raise UsageError(
                "Name the column with the right answer (--outcome), "
                "or else the one that says if the choice was right (--correct)."
            )
        if not self.subject or not self.cues:
            raise UsageError("Name at least one subject column and one cue column.")
        if self.task and len(self.cues) > 1:
            raise UsageError("With a task, --cues is the one column that names its items.")
        answers = {self.choice.casefold(), self.feedback.casefold()}
        if len(answers) < 2 or answers & {cue.casefold() for cue in self.cues}:
            raise UsageError("The cues, the choice and the outcome must be different columns.")

    @property
    def feedback(self) -> str:
        return self.outcome or self.correct or ""


def open_sheet(data: Any, required: Sequence[str]) -> Sheet:
    if isinstance(data, str | Path):
        return Sheet.read([data], required, limits.DATA_ROWS)
    if not hasattr(data, "notna"):
        raise UsageError(
            f"The data must be a CSV file's path or a pandas data frame, not {type(data).__name__}."
        )
    limits.require(len(data), limits.DATA_ROWS, "rows")
    return Sheet.from_frame(data)


def read_subjects(data: Any, columns: Columns) -> tuple[str, list[Subject], list[str]]:
    """The data's name, its subjects in order of appearance, and notes on how it was read."""
    whole = open_sheet(data, [*columns.subject, *columns.cues, columns.choice, columns.feedback])
    whole = _without_none(whole, columns)
    pairs = zip(whole[columns.choice], whole[columns.feedback], strict=True)
    sheet = whole.only([row for row, pair in enumerate(pairs) if not all(map(_is_missing, pair))])
    if not sheet.lines:
        raise UsageError(f"{sheet.source} has no row with a choice or an outcome.")
    labels, choices, named, right = _responses(sheet, columns)
    experiment, items, notes = _cues(sheet, columns)

    rows_of: dict[tuple[str, ...], list[int]] = {}
    for row, name in enumerate(
        zip(*(sheet.names(column) for column in columns.subject), strict=True)
    ):
        rows_of.setdefault(name, []).append(row)
    subjects = []
    for name, rows in rows_of.items():
        if (named[rows] < 0).all():
            raise sheet.error(rows[0], f"the subject {'+'.join(name)} has no trial with feedback.")
        told = None if right is None else right[rows]
        subjects.append(
            _subject(name, experiment, len(labels), items[rows], choices[rows], named[rows], told)
        )

    missed, untold = int((choices == MISSED).sum()), int(((named < 0) & (choices != MISSED)).sum())
    feedback = "feedback was " + ("the answer" if right is None else "right or wrong")
    counts = (
        f"{len(subjects):,} subjects and {len(choices):,} trials: {missed:,} missed responses, "
        f"{untold:,} trials without feedback; "
        f"{len(whole.lines) - len(choices):,} padding rows dropped."
    )
    return (
        sheet.source,
        subjects,
        [counts, "; ".join([*notes, f"the responses are {listing(labels)}", feedback]) + "."],
    )


def _without_none(sheet: Sheet, columns: Columns) -> Sheet:
    """PsychoPy writes None for no key. It is a label only as one of two outcomes."""
    cells = sheet[columns.outcome] if columns.outcome else ()
    outcomes = {cell.casefold() for cell in set(cells) if not _is_missing(cell)}
    if "none" in outcomes and len(outcomes) > 2:
        row = [cell.casefold() for cell in cells].index("none")
        raise sheet.error(
            row,
            f"'{cells[row]}' in '{columns.outcome}' could be an outcome or mean that there was "
            "none. Rename it, or leave those cells empty.",
        )
    if "none" in outcomes:
        return sheet
    answers = sheet[columns.choice], sheet[columns.feedback]
    cleared = [
        ["" if cell.casefold() == "none" else cell for cell in column]
        if any(column is each for each in answers)
        else column
        for column in sheet.columns
    ]
    return attrs.evolve(sheet, columns=cleared)


def _is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def _responses(sheet: Sheet, columns: Columns) -> tuple[list[str], Array, Array, Array | None]:
    """The labels; each trial's choice; the response that its feedback was about (−1 for none);
    and, for right/wrong feedback, whether that was right."""
    source = sheet[columns.outcome or columns.choice]
    spellings = one_spelling(cell for cell in source if not _is_missing(cell))
    numbers = {key: number for number, key in enumerate(sorted(spellings))}
    labels = [spellings[key] for key in numbers]
    if len(labels) < 2:
        raise UsageError(
            f"{sheet.source}: '{columns.outcome or columns.choice}' needs two or more "
            "different labels."
        )

    def coded(name: str, codes: dict[str, int], expected: str) -> Array:
        cells, found = sheet[name], {}
        for cell in dict.fromkeys(cells):
            if not _is_missing(cell) and fold(cell) not in codes:
                raise sheet.error(
                    cells.index(cell),
                    f"'{name}' is '{cell}', {expected}. Leave it empty if there was none.",
                )
            found[cell] = codes.get(fold(cell), MISSED)
        return np.array([found[cell] for cell in cells])

    choices = coded(columns.choice, numbers, f"which is not an outcome label ({listing(labels)})")
    if columns.correct:
        codes = dict.fromkeys(_RIGHT, 1) | dict.fromkeys(_WRONG, 0)
        right = coded(columns.correct, codes, "but it must be 1 or 0, or true or false")
        return labels, choices, np.where(right < 0, -1, choices), right > 0
    outcomes = coded(columns.feedback, numbers, "")
    if columns.reward:
        return labels, choices, np.where(outcomes < 0, -1, choices), choices == outcomes
    return labels, choices, outcomes, None


def _cues(sheet: Sheet, columns: Columns) -> tuple[Experiment, Array, list[str]]:
    """The distinct stimuli, the one on each trial, and how the columns were read."""
    if columns.task:
        cells = sheet.filled(columns.cues[0])
        numbers = {fold(name): n for n, name in enumerate(columns.task.names)}
        numbers |= {name: n for n, name in enumerate(columns.task.names)}
        found = {cell: numbers.get(cell, numbers.get(fold(cell))) for cell in dict.fromkeys(cells)}
        for cell, number in found.items():
            if number is None:
                raise sheet.error(cells.index(cell), str(unknown("item", cell, columns.task.names)))
        return (
            columns.task,
            np.array([found[cell] for cell in cells]),
            [f"'{columns.cues[0]}' names the task's items"],
        )
    factors = sheet.factors(columns.cues, columns.numeric)
    shown = list(zip(*factors.values(), strict=True))
    # Sorted, so that the coding does not depend on who comes first in the file.
    seen = {levels: number for number, levels in enumerate(sorted(set(shown)))}
    items = np.array([seen[levels] for levels in shown])
    stimuli = [
        Item(str(number), dict(zip(factors, levels, strict=True)))
        for levels, number in seen.items()
    ]
    return Experiment(stimuli), items, how_read(factors)


def _subject(
    name: tuple[str, ...],
    experiment: Experiment,
    responses: int,
    items: Array,
    choices: Array,
    named: Array,
    right: Array | None,
) -> Subject:
    told, seen = named >= 0, np.unique(items[named >= 0])
    inputs, distinct = distinct_rows(experiment.inputs[seen])
    space = Space(
        inputs, responses, tuple(factor.columns for factor in experiment.factors), experiment.image
    )
    rows = distinct[np.searchsorted(seen, items).clip(max=len(seen) - 1)]
    everything = Trials(space, rows, named, right)
    parts = []
    for has_feedback, numbers in groupby(range(len(items)), told.__getitem__):
        which = np.array(list(numbers))
        parts.append(everything[which] if has_feedback else experiment.inputs[items[which]])

    wins = everything[told if right is None else told & right].counts()
    clear = (wins == wins.max(axis=1, keepdims=True)).sum(axis=1) == 1
    best = np.where(clear[rows] & np.isin(items, seen), wins.argmax(axis=1)[rows], -1)
    return Subject(name, space, tuple(parts), choices, best)
