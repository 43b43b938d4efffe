"""Seeing what a process really reads, through Python's audit events."""

import os
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from ctaskfw.provenance import libraries
from ctaskfw.provenance.reads import MISSING, WORKING_FOLDER, Reads, place_of, split, state_of

_OPENS = {"open", "sqlite3.connect", "ctypes.dlopen"}
_LISTS = {"os.listdir", "os.scandir"}
_LEAVES = {
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn"), "runs another program"),
    "socket.connect": "uses the network",
}
_EVENTS = frozenset({*_OPENS, *_LISTS, *_LEAVES})
# These open files from compiled code, which raises no event.
_NATIVE_READERS = frozenset(
    [
        "cv2",
        "duckdb",
        "h5py",
        "netCDF4",
        "onnxruntime",
        "polars",
        "pyarrow.csv",
        "pyarrow.dataset",
        "rpy2",
        "safetensors",
        "soundfile",
        "tables",
        "tensorflow",
    ]
)
_IMPORTERS = "importlib", "frozen_importlib"
_MACHINE = "/dev/", "/proc/", "/sys/"
_BOOKKEEPING = ".dist-info", ".egg-info", ".nbi", ".nbc"
_CORE_FOLDER = str(Path(__file__).parent.parent) + os.sep


class Watcher:
    """Notes each thing when it is first read. The `own` packages count by their files, wherever
    they are installed, and other installed packages by their releases."""

    def __init__(self, own: Collection[str] = ()) -> None:
        self._own = {libraries.CORE, *own}
        self._states: dict[str, str] = {}
        self._stamps: dict[str, object] = {}
        self._made: set[str] = set()
        self._modules: set[str] = set()
        self._places = {WORKING_FOLDER: str(Path.cwd())}

    @property
    def reads(self) -> Reads:
        return Reads(dict(self._states), dict(self._places))

    @property
    def is_outdated(self) -> bool:
        """Has anything changed that this process may still hold in memory?"""
        return any(_stamp(path) != stamp for path, stamp in list(self._stamps.items()))

    def note_modules(self) -> None:
        """Modules may have been loaded before the watch began, or by compiled code."""
        with _unwatched():
            self._note("python", "version")
            for name in sys.modules.keys() - self._modules:
                self._modules.add(name)
                if name in _NATIVE_READERS:
                    self._unseen(f"uses {name}, which opens files unseen")
                file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
                if isinstance(file, str) and name not in ("__main__", "__mp_main__"):
                    self._read(file)
                    if "." not in name and f"file {file}" in self._states:
                        self._places[name] = place_of(name) or str(Path(file).parent)

    def hear(self, event: str, arguments: tuple[Any, ...], caller: FrameType) -> None:
        if event in _LEAVES:
            if self._is_plugins(caller):
                self._unseen(_LEAVES[event])
        elif event == "variable":
            if self._is_plugins(caller):
                self._note(event, arguments[0])
        elif event in _LISTS:
            # Imports list every folder on the path, and find the same whatever else is there.
            importing = caller.f_globals.get("__name__", "").lstrip("_").startswith(_IMPORTERS)
            if not importing and not isinstance(arguments[0], int):
                self._read(os.fsdecode(arguments[0] or "."), "folder")
        elif isinstance(arguments[0], str | bytes | os.PathLike):
            path, flags = os.fsdecode(arguments[0]), arguments[2] if event == "open" else 0
            if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
                self._written(path, afresh=bool(flags & (os.O_TRUNC | os.O_EXCL)))
            else:
                self._read(_source_of(path) if path.endswith(".pyc") else path)

    def _read(self, path: str, kind: str = "file") -> None:
        if path in self._stamps or path in self._made or libraries.is_standard(path):
            return
        if path.startswith(_MACHINE) or any(part in path for part in _BOOKKEEPING):
            return
        top = libraries.installed_as(path)
        if top and top.partition(".")[0] not in self._own and (owner := libraries.owner(top)):
            if f"library {owner}" not in self._states:
                self._stamps[path] = _stamp(path)
                self._note("library", owner)
        elif kind == "folder" or Path(path).is_file() or not Path(path).exists():
            self._stamps[path] = _stamp(path)
            self._note(kind, path)

    def _written(self, path: str, afresh: bool) -> None:
        """A file that the work made is no input, but one that it read and then changes is."""
        was = self._states.pop(f"file {path}", MISSING)
        self._stamps.pop(path, None)
        if was != MISSING:
            self._unseen(f"changes {path}, which it also reads")
        if afresh:
            self._made.add(path)

    def _note(self, kind: str, name: str) -> None:
        if f"{kind} {name}" not in self._states:
            self._states[f"{kind} {name}"] = state_of(kind, name)

    def _unseen(self, cause: str) -> None:
        self._states[f"unseen a plugin {cause}"] = "unknown"

    def _is_plugins(self, frame: FrameType | None) -> bool:
        """Did a plugin ask for this itself? Libraries look around for ends of their own."""
        while frame and _is_pythons(frame):
            frame = frame.f_back
        if frame is None or frame.f_code.co_filename.startswith(_CORE_FOLDER):
            return False
        top = libraries.installed_as(frame.f_code.co_filename)
        return top is None or top.partition(".")[0] in self._own


def _is_pythons(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return file.startswith("<frozen") or libraries.is_standard(file)


def _stamp(path: str) -> object:
    try:
        found = Path(path).stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _source_of(cached: str) -> str:
    """Also drops bytecode that may be outdated: Python would miss an edit that keeps the size
    and comes within a second of the last."""
    try:
        source = source_from_cache(cached)
    except ValueError:
        return cached
    with suppress(OSError):
        is_users = not libraries.installed_as(source) and not libraries.is_standard(source)
        if is_users and Path(cached).stat().st_mtime_ns <= Path(source).stat().st_mtime_ns:
            Path(cached).unlink()
    return source


_watchers: list[Watcher] = []
_listening = threading.local()


@contextmanager
def _unwatched() -> Iterator[None]:
    _listening.paused = True
    try:
        yield
    finally:
        _listening.paused = False


def _listen(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EVENTS and _watchers:
        _tell(event, arguments)


def _tell(event: str, arguments: tuple[Any, ...]) -> None:
    if not getattr(_listening, "paused", False) and (caller := sys._getframe(1).f_back):
        with _unwatched():
            for watcher in _watchers:
                watcher.hear(event, arguments, caller)


@cache
def _start_listening() -> None:
    sys.addaudithook(_listen)


@contextmanager
def watch(watcher: Watcher) -> Iterator[None]:
    _start_listening()
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def watch_variables() -> None:
    """For a process that is ours. Reading the environment raises no audit event."""

    class Watched(type(os.environ)):  # type: ignore[misc]
        def __getitem__(self, name: str) -> Any:
            _tell("variable", (name,))
            return super().__getitem__(name)

    os.environ.__class__ = Watched


def files_only(reads: Reads) -> Reads:
    kept = {thing: state for thing, state in reads.states.items() if split(thing)[0] == "file"}
    return Reads(kept, reads.places)
