"""Splitting a plugin or a state into its shape, which is compiled in, and its numbers, which are
arguments. So one compilation serves every value of the parameters, and every size of a task."""

import inspect
import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple, cast

import attrs
import numpy as np

from ctaskfw.contracts.parameters import by_class, parameters
from ctaskfw.contracts.trials import Space
from ctaskfw.simulation.compiled.reach import method_of, names_used

# The shape of a number or an array is its type. An optional float travels as NaN if it is None.
OPTIONAL = "optional"
_known: ContextVar[dict[int, Any]] = ContextVar("known", default={})  # noqa: B039
_EXACT = 2**53  # A float holds every whole number below this.


class Constant(NamedTuple):
    value: str | FunctionType | None


class Group(NamedTuple):
    """A tuple, a named tuple or an object, with the shapes of its parts."""

    cls: type
    names: tuple[str, ...]
    parts: tuple[Any, ...]


class Varying:
    """Stands for a parameter that takes many values. It can be passed on, and refuses any other
    use."""

    def __init__(self, number: int, kind: type) -> None:
        self.number, self.kind = number, kind

    def _refuse(self, *_: object) -> Any:
        raise TypeError("this parameter has no value yet")

    __bool__ = __eq__ = __hash__ = __repr__ = _refuse


class Leaves:
    """What is passed to machine code. Python's own numbers travel together, as floats."""

    def __init__(self) -> None:
        self.numbers: list[Any] = []
        self.others: list[Any] = []

    @cached_property
    def arguments(self) -> tuple[Any, ...]:
        known = [math.nan if type(each) is Varying else each for each in self.numbers]
        return np.array(known, float), *self.others


class NotCompiled(Exception):
    """Says why, and where."""


def form(value: Any) -> Any:
    """All that numba's type of an array, a number or a tuple of them depends on. Asking numba
    takes ten times as long."""
    if type(value) is np.ndarray:
        flags = value.flags
        return value.dtype, value.ndim, flags.writeable, flags.c_contiguous or -flags.f_contiguous
    return (type(value), *map(form, value)) if isinstance(value, tuple) else type(value)


def pack(value: Any, leaves: Leaves) -> Any:
    """Returns the shape, and adds the numbers and arrays to `leaves`."""
    kind = type(value)
    if kind is np.ndarray and value.dtype != object:
        leaves.others.append(value)
        return form(value)
    if kind is float or kind is bool or (kind is int and abs(value) < _EXACT) or kind is Varying:
        leaves.numbers.append(value)
        return value.kind if kind is Varying else kind
    if isinstance(value, float | int | np.number | np.bool_):
        leaves.others.append(value)
        return (kind,)
    if value is None or kind is str or kind is FunctionType:
        return Constant(value)
    if isinstance(value, tuple):
        return Group(kind, (), tuple([pack(part, leaves) for part in value]))
    if kind is Space:  # A state may carry it, for the methods that are not compiled.
        return Constant(None)
    raise NotCompiled(f"its state holds a {kind.__name__}, and not only arrays and tuples")


def pack_object(plugin: Any, leaves: Leaves) -> Group:
    """Only what its compiled methods mention. Properties are worked out here, in Python."""
    names, parts = ["_"], [Constant(None)]  # numba cannot call the methods of an empty tuple.
    for name, kind in _attributes(type(plugin)):
        marks = len(leaves.numbers), len(leaves.others)
        try:
            parts.append(_pack_attribute(getattr(plugin, name), kind, leaves))
            names.append(name)
        except Exception:  # If it is really used, the compiler says so, with the line.
            del leaves.numbers[marks[0] :], leaves.others[marks[1] :]
    return Group(type(plugin), tuple(names), tuple(parts))


def _pack_attribute(value: Any, kind: Any, leaves: Leaves) -> Any:
    if kind and (value is None or isinstance(value, int | float | Varying)):
        leaves.numbers.append(math.nan if value is None else value)
        return kind
    if _is_object(type(value)):
        return (_pack_known if id(value) in _known.get() else pack_object)(value, leaves)
    return pack(tuple(value) if type(value) is list else value, leaves)


@by_class
def _is_object(cls: type) -> bool:
    return attrs.has(cls) and cls is not Space


@contextmanager
def unchanging(*plugins: object) -> Iterator[None]:
    """Meanwhile, these are packed only once. That took a fifth of a short run."""
    token = _known.set(dict.fromkeys(map(id, plugins)))
    try:
        yield
    finally:
        _known.reset(token)


def _pack_known(plugin: Any, leaves: Leaves) -> Group:
    known = _known.get()
    if not known[id(plugin)]:
        own = Leaves()
        known[id(plugin)] = pack_object(plugin, own), own
    shape, own = known[id(plugin)]
    leaves.numbers += own.numbers
    leaves.others += own.others
    return cast(Group, shape)


@by_class
def _attributes(cls: type) -> list[tuple[str, Any]]:
    """The name of each and, for a float parameter, its shape, whatever value it has."""
    fields = {field.name: parameters(cls).get(field.alias) for field in attrs.fields(cls)}
    floats = {
        name: OPTIONAL if parameter.is_optional else float
        for name, parameter in fields.items()
        if parameter and parameter.kind is float
    }
    return [
        (name, floats.get(name))
        for name in names_used(cls)
        if name in fields or inspect.getattr_static(cls, name, None) is not None
        if not method_of(cls, name) and not name.startswith("__")
    ]
