"""Reading a CSV file as people save it. Task files and trial files both come through here."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError, listing, unknown

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # Rows.
_NUMBER = re.compile(r"[+\-−]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")


def read_text(path: str | Path) -> str:
    try:
        limits.require(Path(path).stat().st_size, limits.FILE_BYTES, f"bytes in {path}")
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(
            f"{path} is not UTF-8 text. Save it again as UTF-8 (in Excel: 'CSV UTF-8')."
        )
    return normalize("NFC", text)


def fold(text: str) -> str:
    """What is left when letter case, and how a whole number is written, do not count."""
    whole = re.fullmatch(r"\+?(-?\d+)(?:[.,]0{0,2})?", text, re.ASCII)
    return str(int(whole[1])) if whole else normalize("NFKC", text).casefold()


@attrs.frozen(eq=False, slots=False)
class Sheet:
    """Columns of trimmed text. `lines` has the number of each row in the source."""

    source: str
    header: Sequence[str]
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    separator: str = ","

    @classmethod
    def read(cls, path: str | Path, required: Sequence[str], most_rows: int) -> "Sheet":
        """The header is the row with the `required` names; what stands above it is a title."""
        text, source = read_text(path), Path(path).name
        separator, start, header = _find_header(text, source, required)
        folded, rows, lines = [name.casefold() for name in header], [], []
        for line, cells in _rows(text, separator, source):
            if line <= start or (
                cells[0].casefold() == folded[0] and [c.casefold() for c in cells] == folded
            ):
                continue
            if any(cells[len(header) :]):
                raise UsageError(
                    f"{source}, line {line}: {len(cells)} cells under {len(header)} column names. "
                    f"A cell with '{separator}' in it needs quotes."
                )
            rows.append((cells + [""] * len(header))[: len(header)])
            lines.append(line)
            if len(rows) > most_rows:
                raise UsageError(f"{source} has too many rows. The limit is {most_rows:,}.")
        if not rows:
            raise UsageError(f"{source} has no rows under its header.")
        return cls(source, header, list(zip(*rows, strict=True)), lines, separator)

    @classmethod
    def from_frame(cls, frame: Any) -> "Sheet":
        texts = frame.astype(str).where(frame.notna(), "")
        columns = [[cell.strip() for cell in column] for _, column in texts.items()]
        header = [str(name).strip() for name in frame.columns]
        return cls("the data frame", header, columns, range(1, len(frame) + 1), "")

    def only(self, rows: Sequence[int]) -> "Sheet":
        columns = [[column[row] for row in rows] for column in self.columns]
        return attrs.evolve(self, columns=columns, lines=[self.lines[row] for row in rows])

    def __contains__(self, name: str) -> bool:
        return any(each.casefold() == name.casefold() for each in self.header)

    def __getitem__(self, name: str) -> Sequence[str]:
        found = [i for i, each in enumerate(self.header) if each.casefold() == name.casefold()]
        if len(found) > 1:
            raise UsageError(f"{self.source} has {len(found)} columns named '{name}'.")
        if not found:
            raise UsageError(f"{self.source}: {unknown('column', name, filter(None, self.header))}")
        return self.columns[found[0]]

    def error(self, row: int, problem: str) -> UsageError:
        unit = "line" if self.separator else "row"
        return UsageError(f"{self.source}, {unit} {self.lines[row]}: {problem}")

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
        cells = {cell for column in self.columns for cell in set(column)}
        plain = [cell for cell in cells if _NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell)]
        marks = {mark for mark in ".," if any(mark in cell for cell in plain)}
        return marks or ({"."} if self.separator in (",", "") else set())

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


def _value(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))


def _rows(text: str, separator: str, source: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            # A cell may have line breaks, but not whole rows in it.
            swallowed = max((cell.count(separator) for cell in row if "\n" in cell), default=0)
            if swallowed and (swallowed >= len(row) - 1 or text.count('"') % 2):
                raise UsageError(f"{source}, line {line}: a quote is never closed on its line.")
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{source}, line {line}: {error}. Is a quote left open?") from error


def _find_header(text: str, source: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    wanted = {name.casefold() for name in required}
    start = "".join(islice(io.StringIO(text), 20 * _HEADER_WITHIN))
    candidates = [
        (separator, line, cells)
        for separator in _SEPARATORS
        for line, cells in islice(_rows(start, separator, source), _HEADER_WITHIN)
    ]
    if not candidates:
        raise UsageError(f"{source} is empty.")
    separator, line, cells = max(
        candidates,
        key=lambda row: (len(wanted & {c.casefold() for c in row[2]}), sum(map(bool, row[2]))),
    )
    for name in required:
        if name.casefold() not in {cell.casefold() for cell in cells}:
            raise UsageError(
                f"{source}, line {line}: {unknown('column', name, filter(None, cells))}"
            )
    # Where files were joined, a later header may have more columns. The first one counts.
    names = {cell.casefold() for cell in cells} | {""}
    return next(
        row
        for row in candidates
        if row[0] == separator
        and min(2, len(cells)) <= len(row[2])
        and wanted <= {cell.casefold() for cell in row[2]} <= names
    )
