"""A private, compilable copy of the code that a loop can reach, and a digest of all of it.

numba freezes globals when it compiles, and keys its cache by one file's date. Copying lets us key
by everything that is frozen, and leaves the user's own functions as they were.
"""

import enum
from collections import namedtuple
from collections.abc import Callable
from functools import partial
from itertools import count
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from ctaskfw.provenance.digests import digest, names_in
from ctaskfw.simulation.compiled import fidelity, overloads, reach
from ctaskfw.simulation.compiled.packing import OPTIONAL, Constant, Group

_named_tuple: Any = namedtuple
_NUMBERS = {float: "{}", int: "int({})", bool: "{} != 0", OPTIONAL: "(None if isnan({0}) else {0})"}
_LIBRARY_MODULES = "numpy", "numba", "math", "cmath", "operator", "random"


class Clones:
    """`names` are the globals of the source that `expression` writes."""

    def __init__(self) -> None:
        self.names: dict[str, Any] = {"__name__": __name__, "isnan": np.isnan}
        self._functions: dict[FunctionType, Any] = {}
        self._classes: list[Any] = []
        self._frozen: list[Any] = []
        self._sources: list[tuple[Callable[[], Any], Any, Any]] = []
        self._numbers, self._others = count(), count(1)

    def is_current(self) -> bool:
        """Is each global and method still what was copied? A notebook may have changed one."""
        return all(
            (now := get()) is value and (copy is None or now.tobytes() == copy)
            for get, value, copy in self._sources
        )

    def seal(self, *more: Any) -> str:
        """The digest. It goes into every name, as numba links and recognises things by name."""
        key = digest([self._frozen, more])[:24]
        for clone in self._functions.values():
            clone.py_func.__qualname__ += f"_{key}"
        for cls in self._classes:
            cls.__name__ = cls.__qualname__ = f"{cls.__name__}_{key}"
        return key

    @property
    def methods(self) -> dict[str, Any]:
        return {name: method for cls in self._classes for name, method in cls._methods.items()}

    def name(self, value: Any) -> str:
        self.names[name := f"_{len(self.names)}"] = value
        return name

    def expression(self, shape: Any) -> str:
        """Source that builds a value of this shape from the next of `leaves`."""
        if shape in _NUMBERS:
            return _NUMBERS[shape].format(f"leaves[0][{next(self._numbers)}]")
        if not isinstance(shape, Constant | Group):
            return f"leaves[{next(self._others)}]"
        if isinstance(shape, Constant):
            is_function = isinstance(shape.value, FunctionType)
            return self.name(self.function(shape.value)) if is_function else repr(shape.value)
        parts = "".join(f"{self.expression(part)}, " for part in shape.parts)
        return f"{'' if shape.cls is tuple else self.name(self._class(shape))}({parts})"

    def _class(self, shape: Group) -> Any:
        if issubclass(shape.cls, tuple):
            return self._value(shape.cls, None)
        cls: Any = _named_tuple("Packed", [f"field{n}" for n in range(len(shape.names))])
        cls._fields, cls._methods = shape.names, {}  # namedtuple refuses a leading underscore.
        self._classes.append(cls)
        self._frozen.append(shape.names)
        for name in reach.names_used(shape.cls):
            if method := reach.method_of(shape.cls, name):
                self._watch(partial(getattr, shape.cls, name, None), method)
                self._frozen.append(name)
                cls._methods[name] = self.function(method).py_func
        cls.__name__ = f"{shape.cls.__name__}{len(self._classes)}"
        return cls

    def function(self, function: Any) -> Any:
        if function in self._functions:
            self._frozen.append(list(self._functions).index(function))
            return self._functions[function]
        code, names = function.__code__, {"__name__": __name__, fidelity.MARK: True}
        cells = tuple(CellType() for _ in code.co_freevars)
        clone = FunctionType(code, names, function.__name__, function.__defaults__, cells)
        clone.__kwdefaults__ = function.__kwdefaults__
        clone.__qualname__ = f"{function.__name__}{len(self._functions)}"
        options = overloads.OPTIONS | {"boundscheck": not hasattr(function, "is_unchecked")}
        self._functions[function] = numba.njit(clone, no_cpython_wrapper=True, **options)
        self._frozen.append([code, function.__defaults__, function.__kwdefaults__, options])
        for name in names_in(code):
            if name in function.__globals__:
                names[name] = self._take(partial(function.__globals__.get, name), function)
        for cell, own in zip(function.__closure__ or (), cells, strict=True):
            own.cell_contents = self._take(partial(getattr, cell, "cell_contents"), function)
        return self._functions[function]

    def _take(self, get: Callable[[], Any], user: FunctionType) -> Any:
        value = get()
        if not str(user.__module__).startswith(__name__.partition(".")[0] + "."):
            self._watch(get, value)
        return self._value(value, user)

    def _watch(self, get: Callable[[], Any], value: Any) -> None:
        self._sources.append((get, value, value.tobytes() if type(value) is np.ndarray else None))

    def _value(self, value: Any, user: Any) -> Any:
        if user and (function := reach.plain_function(value, user)):
            return self.function(function)
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] in _LIBRARY_MODULES:
            self._frozen.append(value.__name__)
        elif isinstance(value, ModuleType):
            return self._module(value, user)
        elif isinstance(value, type) and issubclass(value, tuple):
            fields = getattr(value, "_fields", ())
            self._frozen.append([value.__name__, fields, getattr(value, "_field_defaults", ())])
        elif isinstance(value, enum.EnumType):
            self._frozen.append(
                {name: each.value for name, each in vars(value)["_member_map_"].items()}
            )
        else:
            self._frozen.append(value)
        return value

    def _module(self, module: ModuleType, user: FunctionType) -> ModuleType:
        copy = ModuleType(module.__name__)
        for name, value in reach.attributes_used(module, user).items():
            is_submodule = getattr(value, "__name__", "") == f"{module.__name__}.{name}"
            if is_submodule or not isinstance(value, ModuleType):
                self._frozen.append(name)
                setattr(copy, name, self._take(partial(vars(module).get, name), user))
        return copy
