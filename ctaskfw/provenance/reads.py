"""What some work read, and whether all that is still as it was."""

import hashlib
import os
import platform
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import attrs

from ctaskfw.provenance import libraries

MISSING = "missing"
WORKING_FOLDER = "."


@attrs.frozen(slots=False)
class Reads:
    """`states` has the state of each thing, under its kind and name: `file PATH`, `folder PATH`,
    `library NAME`, `variable NAME` or `python version`. `unseen CAUSE` marks work that may have
    read more.

    `places` says where packages, plugin files and the working folder lay, so that a path can be
    followed when they have moved.
    """

    states: Mapping[str, str] = attrs.field(factory=dict)
    places: Mapping[str, str] = attrs.field(factory=dict)

    def __or__(self, other: "Reads") -> "Reads":
        return Reads({**self.states, **other.states}, {**self.places, **other.places})

    @cached_property
    def libraries(self) -> set[str]:
        return {name for kind, name in map(split, self.states) if kind == "library"}


def split(thing: str) -> tuple[str, str]:
    kind, _, name = thing.partition(" ")
    return kind, name


def state_of(kind: str, name: str) -> str:
    if kind == "library":
        return libraries.release(name)
    if kind == "python":
        return platform.python_version()
    try:
        if kind == "file":
            with Path(name).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        listed: object = os.environ[name] if kind == "variable" else _listing(name)
    except (OSError, KeyError):
        return MISSING
    return hashlib.sha256(repr(listed).encode()).hexdigest()


def _listing(folder: str) -> list[str]:
    return sorted(path.name for path in Path(folder).iterdir() if path.name != "__pycache__")


def place_of(module: str) -> str | None:
    """The folder from which a top-level module would be imported."""
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    root = next(iter(spec.submodule_search_locations or ()), spec.has_location and spec.origin)
    return str(Path(root).parent) if root else None


class Present:
    """The state of things now. Each is looked at once. `places` has those of plugin files."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self._places: dict[str, str | None] = {WORKING_FOLDER: str(Path.cwd()), **places}
        self._states: dict[tuple[str, str], str] = {}

    def changes(self, reads: Reads, missing_is_change: bool = True) -> Iterator[tuple[str, str]]:
        """The kind and name of each thing that is no longer as it was read."""
        moves = [
            (old, new) for name, old in reads.places.items() if (new := self._place(name)) != old
        ]
        for thing, then in reads.states.items():
            kind, name = split(thing)
            names = [name]
            if kind in ("file", "folder") and Path(name).is_absolute():
                # We cannot tell if the work would now read the old path or the moved one.
                names += [_moved(name, old, new) for old, new in moves if new]
            found = {self._state(kind, each) for each in names} if kind != "unseen" else {""}
            present = found - {MISSING}
            if (present or missing_is_change) and (present or {MISSING}) != {then}:
                yield kind, name

    def _place(self, name: str) -> str | None:
        if name not in self._places:
            self._places[name] = place_of(name) if name.isidentifier() else None
        return self._places[name]

    def _state(self, kind: str, name: str) -> str:
        if (kind, name) not in self._states:
            self._states[kind, name] = state_of(kind, name)
        return self._states[kind, name]


def _moved(path: str, old: str, new: str) -> str:
    try:
        return os.path.normpath(Path(new, os.path.relpath(path, old)))
    except ValueError:  # Another drive.
        return path


def in_words(kind: str, name: str) -> str:
    if kind == "unseen":
        return name
    if kind in ("file", "folder") and Path(name).is_relative_to(Path.cwd()):
        name = str(Path(name).relative_to(Path.cwd()))
    return f"the {kind} {name} changed"
