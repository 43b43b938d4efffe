"""Finding the table in a file: its header, under any title, and the parts that were joined."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import attrs

from ctaskfw.contracts.errors import UsageError, listing, unknown
from ctaskfw.files.formats import SEPARATORS, Reading, Row, readings

_HEADER_WITHIN = 50  # Rows.


@attrs.frozen
class Part:
    """The rows under one header, each as long as it."""

    header: list[str]
    rows: list[Row]
    separator: str


def parts(path: Path, required: Sequence[str], most_rows: int) -> list[Part]:
    """A header is a row with the `required` names."""
    wanted = [name.casefold() for name in required]
    reading, first_line = _find_header(path, required)
    found: list[Part] = []
    count = 0
    for line, cells in _filled(reading):
        if line == first_line or (found and _is_header(cells, found[-1].header, wanted)):
            _require(cells, required, path.name, line)
            while found and found[-1].rows and _is_title(found[-1].rows[-1][1], found[-1].header):
                found[-1].rows.pop()
            found.append(Part(cells, [], reading.separator))
        elif found:
            _refuse_other_separator(cells, wanted, path.name, line)
            found[-1].rows.append((line, cells))
            if (count := count + 1) > most_rows:
                raise UsageError(f"{path.name} has too many rows. The limit is {most_rows:,}.")
    if not any(part.rows for part in found):
        raise UsageError(f"{path.name} has no rows under its header.")
    return [_squared(part, path.name) for part in found]


def _filled(reading: Reading) -> Iterator[Row]:
    """A cell of one space stays, as it may be the space bar. Other spaces do not count."""
    for line, row in reading.rows():
        cells = [cell if cell == " " else " ".join(cell.split()) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if any(map(str.strip, cells)):
            yield line, cells


def _find_header(path: Path, required: Sequence[str]) -> tuple[Reading, int]:
    wanted, candidates, errors = {name.casefold() for name in required}, [], []
    for reading in readings(path):
        try:
            for line, cells in islice(_filled(reading), _HEADER_WITHIN):
                named = len(wanted & set(map(str.casefold, cells)))
                # Any sentence is a row of words, so spaces come last.
                rank = named, reading.separator != " " or len(cells) < 2, sum(map(bool, cells))
                candidates.append((rank, reading, line, cells))
        except UsageError as error:  # Quotes make sense only with the right separator.
            errors.append(error)
    if not candidates:
        raise errors[0] if errors else UsageError(f"{path.name} is empty.")
    _, reading, line, cells = max(candidates, key=lambda candidate: candidate[0])
    _require(cells, required, path.name, line)
    headers = [each for each in candidates if each[0][0] == len(wanted)]
    if len(sheets := {each[1].worksheet for each in headers}) > 1:
        raise UsageError(
            f"{path.name} has these columns on several worksheets ({listing(sorted(sheets))}). "
            "Save each one that counts as a file of its own."
        )
    # Where files were joined, a later header may have more columns. The first one counts.
    return next(
        (each, line)
        for _, each, line, first in headers
        if each is reading and _is_header(first, cells, list(wanted))
    )


def _is_header(cells: list[str], header: list[str], wanted: list[str]) -> bool:
    """Is it another such header? One that lacks a name is too, so that it gets its error."""
    if len(wanted) > 1 and wanted[0] not in map(str.casefold, cells):
        return False
    folded = set(map(str.casefold, cells))
    shared = folded.intersection(map(str.casefold, filter(None, header)))
    return 2 * len(folded.intersection(wanted)) > len(wanted) and len(shared) >= min(2, len(header))


def _is_title(cells: list[str], header: list[str]) -> bool:
    return len(cells) == 1 < len(header)


def _require(header: list[str], required: Sequence[str], source: str, line: int) -> None:
    for name in required:
        if name.casefold() not in map(str.casefold, header):
            raise UsageError(
                f"{source}, line {line}: {unknown('column', name, filter(None, header))}"
            )


def _refuse_other_separator(cells: list[str], wanted: list[str], source: str, line: int) -> None:
    if len(cells) > 1:
        return
    for separator in SEPARATORS:  # Tabs have become spaces by now.
        words = {word.strip('" ') for word in cells[0].casefold().split(separator)}
        if len(words) > 1 and len(wanted) > 1 and words.issuperset(wanted):
            raise UsageError(
                f"{source}, line {line}: a part with another separator starts here. "
                "Give the parts as separate files."
            )


def _squared(part: Part, source: str) -> Part:
    header = ["", *part.header] if _has_row_names(part) else part.header
    for line, cells in part.rows:
        if any(map(str.strip, cells[len(header) :])):
            hint = f" A cell with '{part.separator}' in it needs quotes." if part.separator else ""
            raise UsageError(
                f"{source}, line {line}: {len(cells)} cells under {len(header)} column names.{hint}"
            )
        cells[len(header) :] = []
        cells += [""] * (len(header) - len(cells))
    return Part([name.strip() for name in header], part.rows, part.separator)


def _has_row_names(part: Part) -> bool:
    """R's write.table numbers the rows, and gives that column no place in the header. With
    commas, the extra cell could be half of a decimal number."""
    return (
        part.separator in (" ", "\t", ";")
        and all(len(cells) == len(part.header) + 1 for _, cells in part.rows)
        and are_row_numbers([cells[0] for _, cells in part.rows])
    )


def are_row_numbers(cells: Sequence[str]) -> bool:
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
