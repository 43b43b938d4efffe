"""A task from a spreadsheet, with a row per item."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import attrs

from ctaskfw.contracts import limits, validity
from ctaskfw.contracts.errors import UsageError, listing
from ctaskfw.contracts.experiment import Experiment, Item
from ctaskfw.contracts.parameters import param
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.symmetry import with_symmetries
from ctaskfw.contracts.trials import Rng
from ctaskfw.files.sheet import Sheet, fold, how_read, one_spelling

_RESERVED = "response", "item", "phase", "count"


@attrs.frozen(slots=False)
class FileTask(Task):
    """A task from a spreadsheet: a `response` column, optionally `item`, `phase` and `count`, and
    a column for each factor."""

    path: str = attrs.field(converter=str)
    numeric: tuple[str, ...] = param((), doc="columns of whole numbers that are quantities")
    responses: tuple[str, ...] = param((), doc="all the responses, if some are never the answer")

    @cached_property
    def experiment(self) -> Experiment:
        return read_task(Path(self.path), self.numeric, self.responses)

    def build(self, rng: Rng) -> Experiment:
        return self.experiment


def read_task(path: Path, numeric: Sequence[str], named: Sequence[str]) -> Experiment:
    sheet = Sheet.read([path], ["response"], limits.ITEMS)
    for place, (name, cells) in enumerate(zip(sheet.header, sheet.columns, strict=True), 1):
        if not name and any(cells):
            raise UsageError(f"{sheet.source}: column {place} has no name. Name it, or delete it.")
    names = [name for name in sheet.header if name and name.casefold() not in _RESERVED]
    if not names:
        raise UsageError(
            f"{sheet.source} has no factor: add a column other than {listing(_RESERVED)}."
        )
    for name in names:
        if "" in (cells := sheet[name]):
            raise sheet.error(
                cells.index(""),
                f"'{name}' is empty. Every column but {listing(_RESERVED)} is a factor that "
                "learners see, so delete any notes.",
            )
    factors = sheet.factors(names, numeric)
    probes, counts = _probes(sheet), _counts(sheet)
    responses = _responses(sheet, probes, counts, named)

    rows_of: dict[tuple[str | float, ...], list[int]] = {}
    for row, levels in enumerate(zip(*factors.values(), strict=True)):
        rows = rows_of.setdefault(levels, [])
        if rows and probes[rows[0]] != probes[row]:
            raise sheet.error(
                row,
                f"line {sheet.lines[rows[0]]} has the same factors, "
                "so both must be trained or both be probes.",
            )
        rows.append(row)

    items = []
    for name, (levels, rows) in zip(_names(sheet, rows_of), rows_of.items(), strict=True):
        total = sum(counts[row] for row in rows)
        weights: Counter[str] = Counter()
        for row in rows:
            if responses[row]:
                weights[responses[row]] += counts[row] if total else 1
        outcomes = {label: weight / weights.total() for label, weight in weights.items() if weight}
        items.append(
            Item(
                name,
                dict(zip(names, levels, strict=True)),
                outcomes,
                0 if probes[rows[0]] else total,
            )
        )
    labels = listing(named or sorted(set(filter(None, responses))))
    note = "; ".join([*how_read(factors), f"the responses are {labels}"]) + "."
    experiment = Experiment(items, notes=(note,), responses=named)
    validity.well_formed(experiment)
    return with_symmetries(experiment)


def _probes(sheet: Sheet) -> list[bool]:
    phases = (
        [cell.casefold() for cell in sheet["phase"]]
        if "phase" in sheet
        else ["train"] * len(sheet.lines)
    )
    # A blank is plain only when just the probes are marked.
    allowed = {"probe", "train" if "train" in phases else ""}
    for row, phase in enumerate(phases):
        if phase not in allowed:
            raise sheet.error(
                row, f"the phase must be train or probe, not '{sheet['phase'][row]}'."
            )
    return [phase == "probe" for phase in phases]


def _counts(sheet: Sheet) -> list[int]:
    if "count" not in sheet:
        return [1] * len(sheet.lines)
    cells = [cell or "1" for cell in sheet["count"]]
    counts = sheet.numbers("count", cells)
    for row, count in enumerate(counts):
        if not 0 <= count <= limits.TRIALS or count % 1:
            raise sheet.error(
                row,
                f"a count must be a whole number from 0 to {limits.TRIALS:,}, not '{cells[row]}'.",
            )
    return list(map(int, counts))


def _responses(
    sheet: Sheet, probes: list[bool], counts: list[int], named: Sequence[str]
) -> list[str]:
    """Only trained rows say which responses exist, so a probe's answer can never leak."""
    cells = sheet.keys("response")
    rows = zip(cells, probes, counts, strict=True)
    known = one_spelling(named or (c for c, probe, count in rows if c and count and not probe))
    for row, cell in enumerate(cells):
        if not cell and not probes[row]:
            raise sheet.error(row, "'response' is empty. Only a probe can do without one.")
        if cell and known and fold(cell) not in known:
            raise sheet.error(
                row,
                f"no trained row has the response '{cell}'. They have: {listing(known.values())}. "
                "To allow others, name them all: FILE:responses=a+b.",
            )
    if not known:
        raise UsageError(f"{sheet.source}: every row is a probe. Leave at least one to train.")
    return [cell and known[fold(cell)] for cell in cells]


def _names(sheet: Sheet, rows_of: dict[tuple[str | float, ...], list[int]]) -> list[str]:
    given = sheet["item"] if "item" in sheet else [""] * len(sheet.lines)
    for joint in "", "-", "|":
        names = [
            given[rows[0]]
            or joint.join(
                f"{level:.12g}" if isinstance(level, float) else level for level in levels
            )
            for levels, rows in rows_of.items()
        ]
        if len(set(names)) == len(names):
            return names
    twice = Counter(names).most_common(1)[0][0]
    first, second, *_ = (
        rows[0] for name, rows in zip(names, rows_of.values(), strict=True) if name == twice
    )
    raise sheet.error(second, f"the item '{twice}' has other factors on line {sheet.lines[first]}.")
