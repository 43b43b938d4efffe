"""Columns of text from people's files, and the numbers and categories that they stand for."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError, listing, unknown
from ctaskfw.files import tables
from ctaskfw.files.formats import as_text

FILE = "file"
_SPACE = " "
_NUMBER = re.compile(r"[+\-−]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")


def fold(text: str) -> str:
    """What is left when letter case, and how a whole number is written, do not count."""
    whole = re.fullmatch(r"\+?(-?\d+)(?:[.,]0{0,2})?", text, re.ASCII)
    return str(int(whole[1])) if whole else normalize("NFKC", text).casefold()


@attrs.frozen(eq=False, slots=False)
class Sheet:
    """Columns of trimmed text. For each row, `files` and `lines` say where it stood. `separators`
    are those of the files; a workbook's or a data frame's is empty."""

    source: str
    header: Sequence[str]
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    files: Sequence[str]
    separators: frozenset[str] = frozenset([""])

    @classmethod
    def read(cls, paths: Sequence[str | Path], required: Sequence[str], most_rows: int) -> "Sheet":
        """Files, and parts of files, are joined by the names of their columns."""
        named = _by_name(paths)
        columns: dict[tuple[str, int], list[str]] = {}
        header: dict[tuple[str, int], str] = {}
        lines: list[int] = []
        files, separators = [], set()
        for name, path in named.items():
            for part in tables.parts(path, required, most_rows):
                for place, key in enumerate(_keys(part.header)):
                    cells = [row[place] for _, row in part.rows]
                    if key[0] or not (place == 0 and tables.are_row_numbers(cells)):
                        header.setdefault(key, part.header[place])
                        column = columns.setdefault(key, [])
                        column += [""] * (len(lines) - len(column)) + cells
                lines += [line for line, _ in part.rows]
                files += [name] * len(part.rows)
                separators.add(part.separator)
            limits.require(len(lines), most_rows, "rows")
        filled = [column + [""] * (len(lines) - len(column)) for column in columns.values()]
        source = next(iter(named)) if len(named) == 1 else f"{len(named):,} files"
        return cls(source, list(header.values()), filled, lines, files, frozenset(separators))

    @classmethod
    def from_frame(cls, frame: Any) -> "Sheet":
        columns = [_as_cells(values) for _, values in frame.items()]
        header, rows = [str(name).strip() for name in frame.columns], len(frame)
        return cls("the data frame", header, columns, range(1, rows + 1), [""] * rows)

    def only(self, rows: Sequence[int], names: Iterable[str] | None = None) -> "Sheet":
        """Some of the rows, of all columns or of those that are named."""
        header = self.header if names is None else list(dict.fromkeys(names))
        columns = self.columns if names is None else map(self.raw, header)
        files, *kept = ([column[row] for row in rows] for column in (self.files, *columns))
        lines = [self.lines[row] for row in rows]
        return attrs.evolve(self, header=header, columns=kept, lines=lines, files=files)

    def __contains__(self, name: str) -> bool:
        return any(each.casefold() == name.casefold() for each in self.header)

    def __getitem__(self, name: str) -> Sequence[str]:
        cells = self.raw(name)
        return [cell.strip() for cell in cells] if _SPACE in cells else cells

    def keys(self, name: str) -> Sequence[str]:
        """A column of responses, in which the space bar may be one."""
        cells = self.raw(name)
        return ["space" if cell == _SPACE else cell for cell in cells] if _SPACE in cells else cells

    def raw(self, name: str) -> Sequence[str]:
        found = [i for i, each in enumerate(self.header) if each.casefold() == name.casefold()]
        if len(found) > 1:
            raise UsageError(f"{self.source} has {len(found)} columns named '{name}'.")
        if not found and name.casefold() == FILE:
            return self.files
        if not found:
            raise UsageError(f"{self.source}: {unknown('column', name, filter(None, self.header))}")
        return self.columns[found[0]]

    def error(self, row: int, problem: str) -> UsageError:
        where = f"{self.files[row]}, line" if self.files[row] else f"{self.source}, row"
        return UsageError(f"{where} {self.lines[row]}: {problem}")

    def filled(self, name: str) -> Sequence[str]:
        cells = self[name]
        if "" in cells:
            raise self.error(cells.index(""), f"'{name}' is empty.")
        return cells

    def numbers(self, name: str, cells: Sequence[str] | None = None) -> list[float]:
        cells = self.filled(name) if cells is None else cells
        values = {}
        for cell in dict.fromkeys(cells):
            if not _NUMBER.fullmatch(cell):
                raise self.error(
                    cells.index(cell), f"'{name}' holds quantities, but '{cell}' is not a number."
                )
            if _GROUPED.fullmatch(cell) and cell[-4] not in self._decimal_marks:
                raise self.error(
                    cells.index(cell),
                    f"'{cell}' in '{name}' could be a fraction or thousands. Write thousands "
                    "with no mark, or add a 0 to the fraction.",
                )
            values[cell] = _value(cell)
        return [values[cell] for cell in cells]

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that the sheet shows to be decimal ones."""
        if self.separators == {""}:  # Such numbers were never text.
            return {"."}
        cells = {cell for column in self.columns for cell in set(column)}
        plain = [cell for cell in cells if _NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell)]
        marks = {mark for mark in ".," if any(mark in cell for cell in plain)}
        return marks or ({"."} if self.separators <= {",", ""} else set())

    def levels(self, name: str, numeric: bool) -> Sequence[str] | Sequence[float]:
        """A factor: quantities if it has fractions or is said to be `numeric`, else categories."""
        cells = self.filled(name)
        distinct = set(cells)
        if numeric or any(
            _NUMBER.fullmatch(c) and (_value(c) % 1 or _GROUPED.fullmatch(c)) for c in distinct
        ):
            numbers = self.numbers(name)
            if numeric or any(number % 1 for number in numbers):
                return numbers
        return self.names(name)

    def names(self, name: str) -> Sequence[str]:
        """A column of categories, with each whole number spelled one way."""
        cells, spellings, plain = self.filled(name), dict[str, str](), {}
        for cell in dict.fromkeys(cells):
            plain[cell] = re.sub(r"[.,]0{0,2}$", "", cell) if _NUMBER.fullmatch(cell) else cell
            first = spellings.setdefault(fold(cell), plain[cell])
            if first != plain[cell]:
                raise self.error(
                    cells.index(cell),
                    f"'{name}' has both '{first}' and '{cell}'. If they are the same, spell them "
                    "alike. If not, make them differ in more than letter case or leading zeros.",
                )
        return [plain[cell] for cell in cells]

    def factors(
        self, names: Sequence[str], numeric: Sequence[str]
    ) -> dict[str, Sequence[str] | Sequence[float]]:
        folded = [name.casefold() for name in names]
        for name in numeric:
            if name.casefold() not in folded:
                raise UsageError(f"{self.source}: {unknown('numeric column', name, names)}")
        quantities = {name.casefold() for name in numeric}
        return {name: self.levels(name, name.casefold() in quantities) for name in names}


def how_read(factors: dict[str, Sequence[str] | Sequence[float]]) -> list[str]:
    return [
        f"'{name}' was read as a quantity"
        if isinstance(levels[0], float)
        else f"'{name}' was read as a category ({listing(dict.fromkeys(levels), 8)})"
        for name, levels in factors.items()
    ]


def one_spelling(labels: Iterable[str]) -> dict[str, str]:
    """For each folded label, its commonest spelling."""
    return {fold(label): label for label, _ in reversed(Counter(labels).most_common())}


def _as_cells(series: Any) -> list[str]:
    if series.dtype.kind in "fiub":  # Each distinct number is spelled once. A missing one is −1.
        codes, distinct = series.factorize()
        spelled = [*map(as_text, distinct.tolist()), ""]
        return [spelled[code] for code in codes.tolist()]
    cells = map(as_text, series.astype(object).where(series.notna(), "").tolist())
    return [cell if cell == _SPACE else cell.strip() for cell in cells]


def _value(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))


def _by_name(paths: Sequence[str | Path]) -> dict[str, Path]:
    """Files go by their names, unless two have the same one."""
    files = [Path(path).expanduser() for path in paths]
    for file, count in Counter(map(Path.resolve, files)).items():
        if count > 1:
            raise UsageError(f"{file} is given {count} times.")
    clash = len({file.name for file in files}) < len(files)
    return {os.path.relpath(file) if clash else file.name: file for file in files}


def _keys(header: Sequence[str]) -> list[tuple[str, int]]:
    """Each name, with how often it has come before."""
    seen: Counter[str] = Counter()
    keys = []
    for name in map(str.casefold, header):
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys
