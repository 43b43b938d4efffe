"""`--parameters`: each subject's values, from a file."""

from collections.abc import Sequence
from typing import Any

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import parameters
from ctaskfw.files.sheet import Sheet, fold
from ctaskfw.fitting.people.reading import open_sheet
from ctaskfw.fitting.people.subject import Name
from ctaskfw.registry.label import Label
from ctaskfw.registry.resolve import Resolved


class Given:
    """A table with the subject columns and a column for each free parameter, such as fits.csv."""

    def __init__(self, table: Any, subject: Sequence[str]) -> None:
        self._sheet, self._subject = open_sheet(table, subject), subject

    def of(self, learner: Resolved, subjects: Sequence[Name]) -> list[dict[str, Any]]:
        """Any other column that is named after one of the learner's parameters sets it too."""
        label, declared = learner.label, parameters(type(learner.plugin))
        free = [name for name, _, _ in label.free]
        fixed = set(label.given) - set(free)
        others = [name for name in declared if name not in fixed and self._column(name)]
        if not free and not others:
            return [{} for _ in subjects]
        sheet = self._rows_of(label)
        rows: dict[Name, int] = {}
        for row, name in enumerate(zip(*map(sheet.names, self._subject), strict=True)):
            if rows.setdefault(tuple(map(fold, name)), row) != row:
                raise sheet.error(row, f"the subject {'+'.join(name)} comes twice for {label}.")
        found = []
        for subject in subjects:
            if (row := rows.get(tuple(map(fold, subject)), -1)) < 0:
                raise UsageError(
                    f"{sheet.source} has no parameters of {label} for the subject "
                    f"{'+'.join(subject)}."
                )
            names = [*free, *(name for name in others if self._cell(sheet, name, row))]
            found.append({name: self._value(sheet, declared[name], row) for name in names})
        return found

    def _column(self, parameter: str) -> str | None:
        names = (name for name in (f"fitted.{parameter}", parameter) if name in self._sheet)
        return next((name for name in names if name not in self._subject), None)

    def _cell(self, sheet: Sheet, parameter: str, row: int) -> str:
        return sheet[self._column(parameter) or parameter][row]

    def _value(self, sheet: Sheet, parameter: Any, row: int) -> Any:
        cell = self._cell(sheet, parameter.name, row)
        if parameter.kind is float:  # No parameter comes in thousands, so a comma is decimal.
            cell = cell.replace(",", ".").replace("−", "-")
        try:
            return parameter.read(cell)
        except UsageError as error:
            raise sheet.error(row, str(error)) from error

    def _rows_of(self, label: Label) -> Sheet:
        """A fits.csv has the rows of several learners."""
        sheet = self._sheet
        if "learner" not in sheet:
            return sheet
        settings = {name[8:]: sheet[name] for name in sheet.header if name.startswith("learner.")}
        named = [row for row, name in enumerate(sheet["learner"]) if name == label.name]
        same = [
            row
            for row in named
            if all(
                fold(cells[row]) == fold(label.get(key) or "") for key, cells in settings.items()
            )
        ]
        return sheet.only(same or named)
