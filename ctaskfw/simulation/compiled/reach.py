"""The code that some methods can reach: other methods, plain functions and the names they use."""

import inspect
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from ctaskfw.contracts.parameters import by_class
from ctaskfw.provenance import libraries
from ctaskfw.provenance.digests import names_in
from ctaskfw.simulation.compiled import twins

# What the loops ask of agents and stages, and what those ask of the objects that they hold.
_ENTRANCES = (
    "step",
    "rewind",
    "numbers",
    "ask",
    "put_on",
    "settle",
    "episodes",
    "act",
    "update",
    "show",
    "respond",
    "pay",
    "is_met",
)
_KNOWN_TO_NUMBA = {"numpy", "numba", *sys.stdlib_module_names}


def plain_function(value: Any, caller: FunctionType) -> FunctionType | None:
    """The Python function behind a value, if it is one to compile with its caller.

    Other libraries' functions are not: they would fail in ways that say little to the user.
    """
    if isinstance(compiled := getattr(value, "py_func", None), FunctionType):
        return compiled
    if not isinstance(value, FunctionType) or value.__module__ == twins.__name__:
        return None
    package = libraries.installed_as(value.__code__.co_filename)
    own = libraries.CORE, None, libraries.installed_as(caller.__code__.co_filename)
    is_own = package in own and str(value.__module__).partition(".")[0] not in _KNOWN_TO_NUMBA
    return value if is_own else None


def attributes_used(module: ModuleType, function: FunctionType) -> dict[str, Any]:
    return {
        name: vars(module)[name] for name in names_in(function.__code__) if name in vars(module)
    }


@by_class
def names_used(cls: type) -> tuple[str, ...]:
    """Every name in the code that the loops can reach through a class."""
    found = dict.fromkeys(_ENTRANCES)
    seen: set[FunctionType] = set()
    functions = [method for name in found if (method := method_of(cls, name))]
    while functions:
        if (function := functions.pop()) in seen:
            continue
        seen.add(function)
        names = names_in(function.__code__)
        found |= dict.fromkeys(names)
        functions += filter(None, (method_of(cls, name) for name in names))
        functions += filter(None, (plain_function(each, function) for each in _referred(function)))
    return tuple(found)


def method_of(cls: type, name: str) -> FunctionType | None:
    member = inspect.getattr_static(cls, name, None)
    return member if isinstance(member, FunctionType) else None


def _referred(function: FunctionType) -> Iterator[Any]:
    closed = inspect.getclosurevars(function).nonlocals.values() if function.__closure__ else ()
    names = names_in(function.__code__)
    for value in *closed, *(function.__globals__.get(name) for name in names):
        yield from attributes_used(value, function).values() if inspect.ismodule(value) else [value]
