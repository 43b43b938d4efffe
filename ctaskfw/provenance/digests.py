"""What a result depends on, as digests: parameter values, and the code behind a plugin."""

import hashlib
import inspect
import re
import secrets
import site
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError

_IMPORT = re.compile(
    rb"(?:^|[;:]|\xef\xbb\xbf)[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE
)
_LIBRARY_FOLDERS = [*site.getsitepackages(), site.getusersitepackages()]
_STARTED = time.time()
CORE = __name__.partition(".")[0]


@attrs.frozen
class Code:
    """Digests by top-level module. A worker imports those in `imported`, and must agree with them.

    `noted` has what travels with the work, and the versions of libraries.
    """

    imported: Mapping[str, str] = attrs.field(factory=dict)
    noted: Mapping[str, str] = attrs.field(factory=dict)
    folders: frozenset[str] = frozenset()

    def __or__(self, other: "Code") -> "Code":
        for name in self.imported.keys() & other.imported.keys():
            if self.imported[name] != other.imported[name]:
                raise UsageError(
                    f"Two plugins import different modules called '{name}'. Rename one."
                )
        return Code(
            {**self.imported, **other.imported},
            {**self.noted, **other.noted},
            self.folders | other.folders,
        )

    @property
    def key(self) -> str:
        return digest([self.imported, self.noted])


_FILES: dict[str, Code] = {}


def note_file(module: str, code: Code, travelling: set[str], loaded: set[str], folder: str) -> None:
    """Record a plugin file's code. `loaded` are the modules that Python had before it ran."""
    imported = {name: value for name, value in code.imported.items() if name not in travelling}
    # What the file took from a module that was edited since Python began may be the old version.
    doubtful = any(
        file.stat().st_mtime > _STARTED
        for name in imported.keys() & loaded
        for file in _files(name)
    )
    key = secrets.token_hex() if doubtful else code.key
    _FILES[module] = Code(imported, {module: key}, frozenset([folder]))


def digest(value: Any) -> str:
    """Equal for equal values. For a value that has no canonical form it is never the same twice."""
    hasher = hashlib.sha256()
    for part in _canonical(value):
        hasher.update(b"%d:" % len(part) + part)
    return hasher.hexdigest()


def _canonical(value: Any) -> Iterator[bytes]:
    value = value.item() if isinstance(value, np.generic) else value
    yield type(value).__qualname__.encode()
    if isinstance(value, bytes):
        yield value
    elif value is None or isinstance(value, str | int):
        yield str(value).encode()
    elif isinstance(value, float):
        yield value.hex().encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (f"{value.dtype.str}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, type) or inspect.isfunction(value):
        named = "<" not in value.__qualname__
        yield (
            f"{value.__module__}.{value.__qualname__}".encode() if named else secrets.token_bytes()
        )
    elif (parts := _parts(value)) is not None:
        yield b"%d" % len(parts)
        for part in parts:
            yield from _canonical(part)
    else:
        yield secrets.token_bytes()


def _parts(value: Any) -> list[Any] | None:
    if isinstance(value, tuple | list):
        return list(value)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda pair: str(pair[0]))
    if attrs.has(type(value)):
        given = (field.name for field in attrs.fields(type(value)) if field.init)
        return [type(value), {name: getattr(value, name) for name in given}]
    if hasattr(value, "get_params"):  # A scikit-learn estimator.
        return [type(value), value.get_params(deep=False)]
    return None


def _modules(value: Any) -> Iterator[str]:
    """The modules that define a value's classes and functions, and those of its parts."""
    if isinstance(value, type):
        yield from (base.__module__ for base in value.__mro__)
    elif inspect.isfunction(value):
        yield value.__module__
    else:
        yield from getattr(value, "source_modules", ())
        for part in _parts(value) or ():
            yield from _modules(part)


class Sources:
    """Reads the code behind plugins, each module once."""

    def __init__(self) -> None:
        self._seen: dict[str, Code] = {}

    def behind(self, plugin: Any) -> Code:
        """The core, the plugin's own packages, and what those import."""
        code = self._module(CORE)
        for name in {module.partition(".")[0] for module in _modules(plugin)}:
            code |= self._module(name)
        return code

    def _module(self, name: str) -> Code:
        if name not in self._seen:
            self._seen[name] = _FILES.get(name) or _code_of(name)
        return self._seen[name]


def _code_of(name: str) -> Code:
    if name in sys.stdlib_module_names:
        return Code()
    if name != "__main__" and name in sys.modules and (files := _files(name)):
        own = Code({name: _contents(files)}, {"numpy": np.__version__})
        library = name == CORE or (_is_library(files[0]) and len(files) > 500)
        return own if library else own | imported_by(_python(files), {name})
    # A class from a script or notebook can depend on anything there, so it is never the same
    # twice. Workers must still be kept up to date with the modules that it may use.
    namespace = vars(sys.modules[name]).values() if name in sys.modules else ()
    used = {module.__name__ for module in map(inspect.getmodule, namespace) if module}
    lines = "\n".join(f"import {module}" for module in used - {"__main__"})
    return imported_by(lines.encode()) | Code(noted={name: secrets.token_hex()})


def imported_by(source: bytes, skip: Iterable[str] = ()) -> Code:
    """Digests of the local modules that the source imports, at any depth, and library versions."""
    imported, noted, seen, waiting = {}, {}, {CORE, *skip, *sys.stdlib_module_names}, [source]
    while waiting:
        for name in _imports(waiting.pop()) - seen:
            seen.add(name)
            if not (roots := _roots(name)):
                continue
            if _is_library(roots[0]):
                noted[name] = _version(name, roots[0])
            else:
                files = _files(name)
                imported[name] = _contents(files)
                waiting.append(_python(files))
    return Code(imported, noted)


def _imports(source: bytes) -> set[str]:
    listed = (name for pair in _IMPORT.findall(source) for name in b"".join(pair).split(b","))
    return {match[0].decode() for name in listed if (match := re.search(rb"\w+", name))}


def _roots(name: str) -> list[Path]:
    try:
        spec = find_spec(name)
    except ValueError:  # A module made at run time.
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(spec.origin)] if spec.origin and spec.has_location else []


def _files(name: str) -> list[Path]:
    found = (path for root in _roots(name) for path in (root, *sorted(root.rglob("*"))))
    return [
        path
        for path in found
        if "__pycache__" not in path.parts and not path.name.startswith(".") and path.is_file()
    ]


def _contents(files: list[Path]) -> str:
    for source in (file for file in files if file.suffix == ".py" and not _is_library(file)):
        # Python would miss an edit that keeps the size and comes within a second of the last.
        cached = Path(cache_from_source(source))
        with suppress(OSError):
            if cached.stat().st_mtime_ns <= source.stat().st_mtime_ns:
                cached.unlink()
    return digest([(file.name, file.read_bytes()) for file in files])


def _python(files: list[Path]) -> bytes:
    return b"\n".join(file.read_bytes() for file in files if file.suffix == ".py")


def _is_library(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _LIBRARY_FOLDERS)


def _version(name: str, root: Path) -> str:
    try:
        return version(name)
    except PackageNotFoundError:  # Its distribution has another name.
        return _contents([file for file in (root, *sorted(root.glob("*.py"))) if file.is_file()])


def installed(name: str) -> str | None:
    """The digest of the module that this process would import, if there is one."""
    return _contents(files) if (files := _files(name)) else None


def is_helper(module: ModuleType, folder: str) -> bool:
    """Is it a top-level module or package in the folder, or any single file of the user's own?"""
    name, file = getattr(module, "__name__", "."), getattr(module, "__dict__", {}).get("__file__")
    if "." in name or name in sys.stdlib_module_names:
        return False
    if folders := list(getattr(module, "__dict__", {}).get("__path__", ())):
        return str(Path(folders[0]).parent) == folder
    return bool(
        file
        and file.endswith(".py")
        and (str(Path(file).parent) == folder or not _is_library(Path(file)))
    )
