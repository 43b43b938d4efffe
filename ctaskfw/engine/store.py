"""Finished work in SQLite. A piece is saved whole or not at all, by one process at a time."""

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ctaskfw.contracts.errors import UsageError
from ctaskfw.engine.scores import Scores

FILE = "results.sqlite"
FORMAT = 1
_APPLICATION = int.from_bytes(b"ctfw")
_NOT_OURS = "{} is not a ctaskfw store, so it is left alone. Choose another folder."
_SCHEMA = [
    # A piece holds `count` runs from `first` on. `numbers` is little-endian float64, runs ×
    # columns.
    """CREATE TABLE pieces (key TEXT, first INTEGER, count INTEGER, columns TEXT, numbers BLOB,
       array_names TEXT, arrays BLOB, PRIMARY KEY (key, first))""",
    "CREATE TABLE descriptions (id INTEGER PRIMARY KEY, description TEXT)",
    "CREATE TABLE files (name TEXT, digest TEXT, PRIMARY KEY (name, digest))",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
]


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def finished(self, key: str) -> list[tuple[int, int]]:
        """The first run and the number of runs of each piece."""
        return self._db.execute("SELECT first, count FROM pieces WHERE key = ?", [key]).fetchall()

    def add(self, pieces: Iterable[tuple[str, Scores]]) -> None:
        rows = [(key, *_pack(scores)) for key, scores in pieces]
        with self._db:
            self._db.executemany("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def scores(self, key: str, runs: int) -> Scores:
        rows = self._db.execute("SELECT * FROM pieces WHERE key = ? AND first < ?", [key, runs])
        return Scores.join([_unpack(*row[1:]) for row in rows], runs)

    def describe(self, description: dict[str, Any]) -> None:
        """Record which pieces make up a finished command's results."""
        text = json.dumps(description)
        with self._db:
            self._db.execute("DELETE FROM descriptions WHERE description = ?", [text])
            self._db.execute("INSERT INTO descriptions (description) VALUES (?)", [text])

    def description(self, back: int) -> Any:
        query = "SELECT description FROM descriptions ORDER BY id DESC LIMIT 1 OFFSET ?"
        row = self._db.execute(query, [back]).fetchone()
        return json.loads(row[0]) if row else None

    def files(self) -> set[tuple[str, str]]:
        """The name and digest of every file that we have written beside the store."""
        return set(self._db.execute("SELECT name, digest FROM files"))

    def add_file(self, name: str, digest: str) -> None:
        with self._db:
            self._db.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", [name, digest])


@contextmanager
def open_store(folder: Path | None, write: bool = True) -> Iterator[Store]:
    """The store in a folder, or a passing one in memory."""
    path = folder / FILE if folder else ":memory:"
    try:
        with closing(sqlite3.connect(path, timeout=0.5)) as connection:
            with connection:
                connection.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
                if write:
                    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                _prepare(connection, path, write)
            yield Store(connection)
    except sqlite3.Error as error:
        raise UsageError(_trouble(error, path)) from error


def _prepare(connection: sqlite3.Connection, path: object, write: bool) -> None:
    (application,), (version,), (tables,) = (
        connection.execute(query).fetchone()
        for query in (
            "PRAGMA application_id",
            "PRAGMA user_version",
            "SELECT count(*) FROM sqlite_master",
        )
    )
    if not tables and not application and write:
        for statement in _SCHEMA:
            connection.execute(statement)
    elif application != _APPLICATION:
        raise UsageError(_NOT_OURS.format(path))
    elif version > FORMAT:
        raise UsageError(
            f"{path} has format {version}; this version reads up to {FORMAT}. Upgrade ctaskfw."
        )


def _trouble(error: sqlite3.Error, path: object) -> str:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith("SQLITE_BUSY"):
        return f"Another process is using {path}. Wait for it, or choose another folder."
    if code == "SQLITE_NOTADB":
        return _NOT_OURS.format(path)
    if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return (
            f"Cannot write {path}: {error}. Finished work is kept; free some space and run again."
        )
    return f"Cannot use {path}: {error}."


def _pack(scores: Scores) -> tuple[Any, ...]:
    arrays = io.BytesIO()
    for array in scores.arrays.values():
        np.save(arrays, array, allow_pickle=False)
    numbers = scores.values.astype("<f8").tobytes()
    columns, names = json.dumps(scores.columns), json.dumps(list(scores.arrays))
    return scores.first, len(scores.values), columns, numbers, names, arrays.getvalue()


def _unpack(
    first: int, count: int, columns: str, numbers: bytes, names: str, arrays: bytes
) -> Scores:
    pairs, stream = tuple(map(tuple, json.loads(columns))), io.BytesIO(arrays)
    values = np.frombuffer(numbers, "<f8").reshape(count, len(pairs))
    return Scores(
        first, pairs, values, {tuple(name): np.load(stream) for name in json.loads(names)}
    )
