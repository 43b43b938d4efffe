"""Digests of values. Equal digests mean that two values, code included, behave alike."""

import copyreg
import hashlib
import os
import secrets
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_CODE = "code", "consts", "names", "varnames", "argcount", "kwonlyargcount", "exceptiontable"
# What Python and attrs derive from the rest of a class, or note about where it was written.
_DERIVED = frozenset(
    [
        "__annotate_func__",
        "__annotations_cache__",
        "__attrs_props__",
        "__dict__",
        "__doc__",
        "__firstlineno__",
        "__hash__",
        "__module__",
        "__orig_bases__",
        "__slotnames__",
        "__weakref__",
        "_abc_impl",
    ]
)


def digest(value: Any, folders: Sequence[str] = ()) -> str:
    """The digest of all that a worker would be sent of this value.

    Code that can be imported counts by its name. Other code counts by what it does, and by the
    globals that it uses. A path in one of the `folders` counts from that folder. What cannot be
    pickled never has the same digest twice.
    """
    return _Digester(folders)(value).hex()


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that some code mentions."""
    inner = (name for each in code.co_consts if type(each) is CodeType for name in names_in(each))
    return list(dict.fromkeys([*code.co_names, *inner]))


def can_be_imported(value: Any) -> bool:
    """Is it a module, or a class or function that another process could find by its name?"""
    if isinstance(value, ModuleType):
        return sys.modules.get(value.__name__) is value
    found: Any = sys.modules.get(value.__module__) if value.__module__ != "__main__" else None
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value


class _Digester:
    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = [folder.rstrip(os.sep) + os.sep for folder in folders]
        self._seen: dict[int, tuple[Any, bytes]] = {}

    def __call__(self, value: Any) -> bytes:
        kind = type(value)
        if kind is str:
            return b"s" + self._placeless(value).encode(errors="surrogatepass")
        if kind is bytes:
            return b"b%s" % value
        if value is None or kind in (bool, int, float, complex):
            return b"n" + repr(value).encode()
        if id(value) not in self._seen:
            # A value that holds itself finds this mark. Keeping the value keeps its id unique.
            self._seen[id(value)] = value, b"cycle %d" % len(self._seen)
            hasher = hashlib.sha256()
            for part in map(self, self._parts(value)):
                hasher.update(b"%d:" % len(part))
                hasher.update(part)
            self._seen[id(value)] = value, hasher.digest()
        return self._seen[id(value)][1]

    def _placeless(self, text: str) -> str:
        for number, folder in enumerate(self._folders):
            if (text + os.sep).startswith(folder):
                return f"\0{number}{text[len(folder) :]}"
        return text

    def _parts(self, value: Any) -> Sequence[Any]:
        kind = type(value)
        if kind in (tuple, list):
            return [kind.__name__, *value]
        if kind in (set, frozenset):
            return ["set", *sorted(map(self, value))]
        if kind is dict or kind is type(vars(type)):
            return ["dict", *value.keys(), *value.values()]
        if kind is np.ndarray and value.dtype != object:
            return ["array", str(value.dtype), value.shape, value.tobytes()]
        if isinstance(value, PurePath):
            return ["path", str(value)]
        return self._code(value) or _as_pickled(value)

    def _code(self, value: Any) -> list[Any]:
        if isinstance(value, ModuleType):
            if can_be_imported(value):
                return ["module", value.__name__]
            return ["module", {k: v for k, v in vars(value).items() if not k.startswith("__")}]
        if isinstance(value, type | FunctionType):
            if can_be_imported(value) or _is_built_in(value):
                return ["imported", value.__module__, value.__qualname__]
            return _class(value) if isinstance(value, type) else list(_function(value))
        if isinstance(value, CodeType):
            return ["code", *(getattr(value, f"co_{part}") for part in _CODE)]
        if isinstance(value, property):
            return ["property", value.fget, value.fset]
        if isinstance(value, MethodType):
            return ["method", value.__self__, value.__func__]
        if isinstance(value, cached_property):
            return ["cached", value.func]
        # Static methods, and functions under functools.cache or numba.njit.
        if callable(value) or isinstance(value, classmethod):
            wrapped = getattr(value, "__wrapped__", None)
            if isinstance(wrapped, FunctionType) and not _library_wrapper(value):
                return ["wrapped", type(value).__name__, wrapped]
        return []


def _is_built_in(value: type | FunctionType) -> bool:
    """Such as the type of None, which has no name to import."""
    return isinstance(value, type) and value.__module__ == "builtins"


def _library_wrapper(value: Any) -> bool:
    return (
        hasattr(value, "__qualname__") and can_be_imported(value) and not hasattr(value, "py_func")
    )


def _class(cls: type) -> list[Any]:
    own = {
        name: value
        for name, value in vars(cls).items()
        if name not in _DERIVED and not _is_generated(value)
    }
    return ["class", cls.__name__, cls.__bases__, dict(sorted(own.items()))]


def _is_generated(member: Any) -> bool:
    if isinstance(member, FunctionType):
        return member.__code__.co_filename.startswith("<attrs")
    return type(member).__name__ in ("member_descriptor", "_tuplegetter")


def _function(function: FunctionType) -> Iterator[Any]:
    yield from ("function", function.__code__, function.__defaults__, function.__kwdefaults__)
    yield vars(function)
    yield {
        name: function.__globals__[name]
        for name in names_in(function.__code__)
        if name in function.__globals__ and name != "__name__"
    }
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # It is not assigned yet.
            yield "empty"


def _as_pickled(value: Any) -> list[Any]:
    try:
        special: Any = copyreg.dispatch_table.get(type(value))
        recipe = special(value) if special else value.__reduce_ex__(4)
    except Exception:
        return [dict(value) if isinstance(value, Mapping) else secrets.token_bytes()]
    if isinstance(recipe, str):
        owner = value if isinstance(value, BuiltinFunctionType) else type(value)
        return ["global", getattr(value, "__module__", owner.__module__), recipe]
    return ["object", *recipe[:3], *(list(items or ()) for items in recipe[3:5])]
