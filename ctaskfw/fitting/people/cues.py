"""What was shown: from the cue columns themselves, or from a task."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError, listing, unknown
from ctaskfw.contracts.experiment import Experiment, Item
from ctaskfw.contracts.trials import Array
from ctaskfw.files.sheet import Sheet, fold, how_read
from ctaskfw.fitting.people.columns import Columns
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.plan import Plan

Levels = Sequence[str] | Sequence[float]


@attrs.frozen(eq=False)
class Cues:
    """`items` is rows × steps: the item of the `experiment` that each choice was about."""

    experiment: Experiment
    items: Array
    notes: list[str]


def read_cues(sheet: Sheet, columns: Columns, plan: Plan | None, taught: Array) -> Cues:
    if plan and plan.layout.experiment.worlds:
        return _from_world(sheet, columns, plan)
    if len(columns.choice) > 1:
        raise UsageError("Several choices in a row need the task (-t) that has such episodes.")
    if plan:
        return _from_items(sheet, columns, plan.layout.experiment)
    factors = _factors(sheet, columns)
    stimuli, items = _distinct(factors or {"context": ["same"] * len(sheet.lines)})
    experiment = Experiment(stimuli)
    if columns.quantities == "scaled" and taught.any():
        experiment = experiment.scaled_by(np.isin(np.arange(len(stimuli)), items[taught]))
    notes = how_read(factors) if factors else ["there were no cues"]
    scalings = (note.replace("quantities=", "--quantities ") for note in experiment.notes)
    return Cues(experiment, items[:, None], [*notes, *(note[:-1] for note in scalings)])


def _factors(sheet: Sheet, columns: Columns) -> dict[str, Levels]:
    spelled = _spelled(sheet, columns)
    numeric = set(map(str.casefold, columns.numeric))
    plain = sheet.factors(
        [cue for cue in columns.cues if cue not in spelled],
        [name for name in columns.numeric if name.casefold() not in map(str.casefold, spelled)],
    )
    factors: dict[str, Levels] = {}
    for cue in columns.cues:
        if cue not in spelled:
            factors[cue] = plain[cue]
            continue
        for place, characters in enumerate(_characters(sheet, cue), 1):
            is_numeric = cue.casefold() in numeric
            factors[f"{cue}[{place}]"] = (
                sheet.numbers(cue, characters) if is_numeric else characters
            )
    return factors


def _spelled(sheet: Sheet, columns: Columns) -> list[str]:
    """Unless the user says, those cues whose cells are all as many 0s and 1s, like 011."""
    if columns.spelled is not None:
        cues = {cue.casefold(): cue for cue in columns.cues}
        for name in columns.spelled:
            if name.casefold() not in cues:
                raise unknown("cue", name, columns.cues)
        return [cues[name.casefold()] for name in columns.spelled]

    def is_pattern(cells: set[str]) -> bool:
        alike = len(set(map(len, cells))) == 1 and not any(cell.strip("01") for cell in cells)
        return alike and any(len(cell) > 1 and cell[0] == "0" for cell in cells)

    return [cue for cue in columns.cues if is_pattern(set(sheet[cue]))]


def _characters(sheet: Sheet, cue: str) -> list[tuple[str, ...]]:
    cells = sheet.filled(cue)
    width = max(map(len, cells))
    # A spreadsheet drops leading zeros.
    cells = [cell.zfill(width) if cell.isdecimal() else cell for cell in cells]
    for row, cell in enumerate(cells):
        if len(cell) != width:
            raise sheet.error(row, f"'{cue}' is '{cell}', where others have {width} characters.")
    return list(zip(*cells, strict=True))


def _distinct(factors: dict[str, Levels], order: Any = None) -> tuple[list[Item], Array]:
    shown = list(zip(*factors.values(), strict=True))
    # Sorted, so that the coding does not depend on who comes first in the file.
    numbers = {levels: number for number, levels in enumerate(sorted(set(shown), key=order))}
    items = [Item(str(n), dict(zip(factors, levels, strict=True))) for levels, n in numbers.items()]
    return items, np.array([numbers[levels] for levels in shown])


def _among(sheet: Sheet, column: str, known: Sequence[object], what: str) -> Array:
    """The number of each cell among the known names."""
    names, cells = list(map(str, known)), sheet.filled(column)
    numbers = {fold(name): n for n, name in enumerate(names)}
    numbers |= {name: n for n, name in enumerate(names)}
    found = {cell: numbers.get(cell, numbers.get(fold(cell))) for cell in dict.fromkeys(cells)}
    for cell, number in found.items():
        if number is None:
            raise sheet.error(cells.index(cell), str(unknown(what, cell, names)))
    return np.array([found[cell] for cell in cells])


def _from_items(sheet: Sheet, columns: Columns, experiment: Experiment) -> Cues:
    if len(columns.cues) != 1:
        raise UsageError("With this task, --cues is the one column that names its items.")
    items = _among(sheet, columns.cues[0], experiment.names, "item")
    scalings = (note[:-1] for note in experiment.notes if "quantities=raw" in note)
    return Cues(
        experiment, items[:, None], [f"'{columns.cues[0]}' names the task's items", *scalings]
    )


def _from_world(sheet: Sheet, columns: Columns, plan: Plan) -> Cues:
    """Each choice has a cue column for each factor, apart from the first of several."""
    world = plan.layout.experiment
    factors, steps = world.factors, len(columns.choice)
    opening = [_opening(plan)] if steps > 1 or not columns.cues else []
    if len(columns.cues) != len(factors) * (steps - len(opening)):
        raise UsageError(
            "With this task, --cues has a column for each factor "
            f"({listing(factor.name for factor in factors)})"
            + (", for each choice after the first." if steps > 1 else ".")
        )
    rows, cues = len(sheet.lines), iter(columns.cues)
    shown: dict[str, Any] = {
        f.name: [x[f.name] for x in opening for _ in range(rows)] for f in factors
    }
    for _ in range(steps - len(opening)):
        for factor, cue in zip(factors, cues, strict=False):
            if factor.levels:
                numbers = _among(sheet, cue, factor.levels, f"level of '{factor.name}'")
                shown[factor.name] += [factor.levels[n] for n in numbers]
            else:
                shown[factor.name] += sheet.numbers(cue)
    stimuli, items = _distinct(shown, order=str)
    experiment = Experiment(stimuli, [phase for phase in world.phases if phase.world])
    return Cues(experiment, items.reshape(steps, rows).T, ["the inputs are the task's"])


def _opening(plan: Plan) -> dict[str, object]:
    """The levels with which every episode of the task begins."""
    phase = next(n for n, lesson in enumerate(plan.lessons) if lesson.phase.world)
    log = guessed(plan, phase)
    firsts = log.inputs[np.diff(log.episodes, prepend=-1) > 0]
    if (firsts != firsts[0]).any():
        raise UsageError(
            "This task's episodes begin with different inputs, which --cues must give."
        )
    return {factor.name: factor.level_in(firsts[0]) for factor in plan.layout.experiment.factors}
