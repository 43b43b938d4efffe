"""The store's SQLite file: its formats, and what to do when it cannot be used."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ctaskfw.contracts.errors import UsageError

FILE = "results.sqlite"
_APPLICATION = int.from_bytes(b"ctfw")
_NOT_OURS = "{} is not a ctaskfw store, so it is left alone. Choose another folder."
# The steps to each format from the one before. A new store takes them all.
_STEPS = [
    [
        # A piece holds `count` runs from `first` on. `numbers` is little-endian float64, runs ×
        # columns.
        """CREATE TABLE pieces (key TEXT, first INTEGER, count INTEGER, columns TEXT, numbers BLOB,
           array_names TEXT, arrays BLOB, PRIMARY KEY (key, first))""",
        "CREATE TABLE descriptions (id INTEGER PRIMARY KEY, description TEXT)",
        "CREATE TABLE files (name TEXT, digest TEXT, PRIMARY KEY (name, digest))",
        f"PRAGMA application_id = {_APPLICATION}",
    ],
    [
        # Pieces from format 1 have neither, and belong to no version.
        "ALTER TABLE pieces ADD COLUMN reads TEXT",
        "ALTER TABLE pieces ADD COLUMN checksum TEXT",
        "CREATE TABLE reads (digest TEXT PRIMARY KEY, content TEXT)",
        "CREATE TABLE versions (name TEXT, key TEXT, given TEXT, PRIMARY KEY (name, key))",
    ],
]
FORMAT = len(_STEPS)


class Damaged(UsageError):
    """Part of the file cannot be read."""


@contextmanager
def connect(path: Path | None, write: bool) -> Iterator[sqlite3.Connection]:
    """The file in the present format, or a passing database in memory. Reading changes no file."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=0.5)) as file:
            with file:
                file.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
                version = _format(file, path, write)
                if write:
                    file.execute("PRAGMA locking_mode = EXCLUSIVE")
                    if file.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                        raise _damaged(path)
                    _upgrade(file, version)
            if write or version == FORMAT:
                yield file
                return
            with closing(sqlite3.connect("")) as copy:
                file.backup(copy)
                _upgrade(copy, version)
                yield copy
    except sqlite3.Error as error:
        raise _trouble(error, path or Path()) from error


def _format(file: sqlite3.Connection, path: Path | None, write: bool) -> int:
    (application,) = file.execute("PRAGMA application_id").fetchone()
    (version,) = file.execute("PRAGMA user_version").fetchone()
    (tables,) = file.execute("SELECT count(*) FROM sqlite_master").fetchone()
    if application != _APPLICATION and (tables or application or not write):
        raise UsageError(_NOT_OURS.format(path))
    if version > FORMAT:
        raise UsageError(
            f"{path} has format {version}; this version reads up to {FORMAT}. Upgrade ctaskfw."
        )
    return int(version) if tables else 0


def _upgrade(file: sqlite3.Connection, version: int) -> None:
    for number, statements in enumerate(_STEPS[version:], version + 1):
        for statement in *statements, f"PRAGMA user_version = {number}":
            file.execute(statement)


def salvage(damaged: Path, path: Path) -> None:
    """Make a store at `path` of the rows that can still be read."""
    with closing(sqlite3.connect(damaged)) as old, connect(path, write=True) as new, new:
        for table in "files", "descriptions", "reads", "versions", "pieces":
            width = len(new.execute(f"SELECT * FROM {table}").description)
            insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * width)})"
            for order in "ASC", "DESC":  # Each reads as far as the damage.
                with suppress(sqlite3.Error):
                    for row in old.execute(f"SELECT * FROM {table} ORDER BY rowid {order}"):
                        new.execute(insert, row + (None,) * (width - len(row)))


def _damaged(path: Path | None) -> Damaged:
    return Damaged(
        f"{path} is damaged. Restore it from a copy, or run its command again, which saves what "
        "it can and computes the rest."
    )


def _trouble(error: sqlite3.Error, path: Path) -> UsageError:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_BUSY", "SQLITE_IOERR")) and not _has_locks(path.parent):
        return UsageError(
            f"The file system of {path.parent} has no locks, as on some NFS and Lustre mounts, and "
            "the store needs them. Give --out a folder on a local disk, and copy it afterwards."
        )
    if code.startswith("SQLITE_BUSY"):
        return UsageError(
            f"Another process is using {path}. Wait for it, or choose another folder."
        )
    if code == "SQLITE_NOTADB":
        return UsageError(_NOT_OURS.format(path))
    if code.startswith("SQLITE_CORRUPT") and _is_cut_short(path):
        return UsageError(
            f"{path} is cut short, as by a copy that did not finish. Copy it again, or choose "
            "another folder to compute afresh."
        )
    if code.startswith("SQLITE_CORRUPT"):
        return _damaged(path)
    if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return UsageError(
            f"Cannot write {path}: {error}. Finished work is kept; free some space and run again."
        )
    return UsageError(f"Cannot use {path}: {error}.")


def _has_locks(folder: Path) -> bool:
    if os.name != "posix":
        return True
    import fcntl

    with suppress(OSError), tempfile.TemporaryFile(dir=folder) as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def _is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(32)
    page_size, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
    return path.stat().st_size < max(100, page_size * pages)
