"""A file's rows of cells, whether it is text, compressed text or a workbook."""

import csv
import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.spelling import spell

TABLE_FILE = re.compile(r".*\.([ct]sv|txt|xls[xm]?)(\.gz)?", re.IGNORECASE | re.DOTALL)
SEPARATORS = ",;\t| "
Row = tuple[int, list[str]]  # The line on which it starts, and its cells.


@attrs.frozen
class Reading:
    """One way to see a file: with one of the separators, or as one of its worksheets."""

    rows: Callable[[], Iterator[Row]]
    separator: str = ""
    worksheet: str = ""


def readings(path: Path) -> list[Reading]:
    if path.suffix.casefold() == ".xls":
        raise UsageError(f"{path} is in Excel's old format. Save it as .xlsx or as 'CSV UTF-8'.")
    if path.suffix.casefold() in (".xlsx", ".xlsm"):
        return _worksheets(path)
    lines = io.StringIO(read_text(path), newline=None).readlines()
    return [Reading(partial(_text_rows, lines, each, path.name), each) for each in SEPARATORS]


def read_text(path: str | Path) -> str:
    opener: Any = gzip.open if Path(path).suffix.casefold() == ".gz" else open
    try:
        limits.require(Path(path).stat().st_size, limits.FILE_BYTES, f"bytes in {path}")
        with opener(path, "rb") as file:
            content = b"".join(_at_most(file, limits.FILE_BYTES, path))
        text: str = content.decode()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot read {path}: {cause}.") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(
            f"{path} is not UTF-8 text. Save it again as UTF-8 (in Excel: 'CSV UTF-8')."
        )
    # Files that were joined have a byte-order mark at the start of each part.
    return normalize("NFC", text.replace("\ufeff", ""))


def _at_most(file: Any, size: int, path: str | Path) -> Iterator[bytes]:
    while chunk := file.read(1 << 24):
        limits.require(file.tell(), size, f"bytes in {path}")
        yield chunk


def _text_rows(lines: list[str], separator: str, source: str) -> Iterator[Row]:
    csv.field_size_limit(limits.FILE_BYTES)
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader, start = parse(lines), 0
    for cells in reader:
        own = lines[start : reader.line_num]
        if len(own) > 1 and (not _is_strict(parse, own) or _swallows(own, separator, cells)):
            raise UsageError(f"{source}, line {start + 1}: a quote is never closed on its line.")
        yield start + 1, cells
        start = reader.line_num


def _is_strict(parse: Callable[..., Any], lines: list[str]) -> bool:
    try:
        list(parse(lines, strict=True))
    except csv.Error:
        return False
    return True


def _swallows(lines: list[str], separator: str, cells: list[str]) -> bool:
    """Two stray quotes, such as ditto marks, make one cell of the rows between them. Those look
    like the row that holds them."""
    first, *others = (line.rstrip("\n").split(separator) for line in lines)
    return any(
        len(other) == len(first) >= len(cells) > 1
        and any(a == b and a.strip('" ') for a, b in zip(first, other, strict=True))
        for other in others
    )


def _worksheets(path: Path) -> list[Reading]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        limits.require(unpacked, limits.FILE_BYTES, f"bytes in {path}, unpacked")
        with warnings.catch_warnings(action="ignore"):  # About styles and the like.
            book = openpyxl.load_workbook(
                io.BytesIO(path.read_bytes()), read_only=True, data_only=True
            )
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, KeyError) as error:
        raise UsageError(f"{path} is not an Excel workbook, or is damaged.") from error
    return [Reading(partial(_cell_rows, each), worksheet=each.title) for each in book.worksheets]


def _cell_rows(worksheet: Any) -> Iterator[Row]:
    worksheet.reset_dimensions()  # Some programs state too few rows.
    for line, values in enumerate(worksheet.iter_rows(values_only=True), 1):
        yield line, [as_text(value) for value in values]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return normalize("NFC", value)
    return "" if value is None else spell(value)
