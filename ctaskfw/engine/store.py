"""Finished work. A piece is saved whole or not at all, with a checksum and with what it read."""

import hashlib
import io
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError
from ctaskfw.engine import database
from ctaskfw.engine.scores import Scores
from ctaskfw.provenance.reads import Reads

_UNKNOWN = Reads({"unseen the store's record of what was read is damaged": "unknown"})


@attrs.frozen
class Version:
    """One computation of the work called `name`, from what was `given`. Pieces are filed under
    its `key`."""

    name: str
    key: str
    given: Mapping[str, str]


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._db.text_factory = lambda text: text.decode(errors="replace")  # It may be damaged.

    @property
    def is_empty(self) -> bool:
        return self._db.execute("SELECT 1 FROM pieces LIMIT 1").fetchone() is None

    def versions(self, name: str) -> list[Version]:
        """The newest first."""
        query = "SELECT key, given FROM versions WHERE name = ? ORDER BY rowid DESC"
        rows = self._db.execute(query, [name])
        return [Version(name, key, _parsed(given) or {}) for key, given in rows]

    def read_by(self, key: str) -> list[str]:
        """The digests under which `reads` has what a key's pieces read."""
        query = "SELECT DISTINCT reads FROM pieces WHERE key = ?"
        return [digest for (digest,) in self._db.execute(query, [key])]

    def reads(self, digest: str) -> Reads:
        row = self._db.execute("SELECT content FROM reads WHERE digest = ?", [digest]).fetchone()
        return Reads(**json.loads(row[0])) if row and _checksum(row) == digest else _UNKNOWN

    def drop_damaged(self, key: str) -> int:
        """Returns how many pieces that was."""
        rows = self._db.execute("SELECT rowid, * FROM pieces WHERE key = ?", [key])
        damaged = [row[:1] for row in rows if _checksum(row[1:-1]) != row[-1]]
        with self._db:
            self._db.executemany("DELETE FROM pieces WHERE rowid = ?", damaged)
        return len(damaged)

    def finished(self, key: str) -> list[tuple[int, int]]:
        """The first run and the number of runs of each piece."""
        return self._db.execute("SELECT first, count FROM pieces WHERE key = ?", [key]).fetchall()

    def add(self, pieces: Iterable[tuple[Version, Scores]], reads: Reads) -> None:
        content = json.dumps({"states": reads.states, "places": reads.places}, sort_keys=True)
        digest = _checksum([content])
        self._db.execute("INSERT OR REPLACE INTO reads VALUES (?, ?)", [digest, content])
        for version, scores in pieces:
            known = version.name, version.key, json.dumps(version.given)
            self._db.execute("INSERT OR IGNORE INTO versions VALUES (?, ?, ?)", known)
            row = version.key, *_pack(scores), digest
            self._db.execute(f"INSERT INTO pieces VALUES ({'?, ' * 8}?)", [*row, _checksum(row)])

    def save(self) -> None:
        """Make what was added last."""
        self._db.commit()

    def scores(self, key: str, runs: int) -> Scores:
        query = "SELECT * FROM pieces WHERE key = ? AND first < ?"
        rows = self._db.execute(query, [key, runs]).fetchall()
        whole = [row for row in rows if row[-2:] == (None, None) or _checksum(row[:-1]) == row[-1]]
        if sum(min(count, runs - first) for _, first, count, *_ in whole) != runs:
            raise UsageError(
                "Some stored results are damaged. Restore the store from a copy, or run their "
                "command again, which computes what is lost."
            )
        return Scores.join([_unpack(*row[1:-2]) for row in whole], runs)

    def describe(self, description: dict[str, Any]) -> None:
        """Record which pieces make up a finished command's results."""
        text = json.dumps(description)
        with self._db:
            self._db.execute("DELETE FROM descriptions WHERE description = ?", [text])
            self._db.execute("INSERT INTO descriptions (description) VALUES (?)", [text])

    def description(self, back: int) -> Any:
        query = "SELECT description FROM descriptions ORDER BY id DESC LIMIT 1 OFFSET ?"
        row = self._db.execute(query, [back]).fetchone()
        if row and not _parsed(row[0]):
            raise UsageError("The store's record of that command is damaged. Run it again.")
        return _parsed(row[0]) if row else None

    def files(self) -> set[tuple[str, str]]:
        """The name and digest of every file that we have written beside the store."""
        return set(self._db.execute("SELECT name, digest FROM files"))

    def add_file(self, name: str, digest: str) -> None:
        with self._db:
            self._db.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", [name, digest])


@contextmanager
def open_store(folder: Path | None, write: bool = True) -> Iterator[Store]:
    """The store in a folder, or a passing one in memory."""
    with database.connect(folder / database.FILE if folder else None, write) as connection:
        yield Store(connection)


def _parsed(text: Any) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError):
        return None


def _checksum(row: Iterable[Any]) -> str:
    hasher = hashlib.sha256()
    for cell in row:
        hasher.update(cell if isinstance(cell, bytes) else repr(cell).encode())
    return hasher.hexdigest()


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
