"""The compiled twins of `twins`, and methods on packed objects. Importing this loads numba."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload, overload_method

from ctaskfw.simulation.compiled import twins

OPTIONS = {
    "boundscheck": True,
    "error_model": "numpy",
    "forceinline": True,
    "no_cfunc_wrapper": True,
}
STEP = types.intp, types.intp, types.intp, types.intp
_NO_NUMBERS = np.empty(0)
_NUMBERS = types.Number, types.Boolean
_twin: Any = lambda function: overload(function, jit_options=OPTIONS, strict=False)  # noqa: E731


@_twin(twins.as_numbers)  # type: ignore[untyped-decorator]
def _as_numbers(values: Any) -> Any:
    if isinstance(values, types.Optional):
        return lambda values: _NO_NUMBERS.copy() if values is None else _as_array(_given(values))
    if values == types.none or (isinstance(values, types.BaseTuple) and not len(values)):
        return lambda values: _NO_NUMBERS
    if isinstance(values, _NUMBERS):
        return lambda values: (values * 1.0,)
    if isinstance(values, types.Array) and values.ndim != 1:
        return None
    if isinstance(getattr(values, "dtype", None), _NUMBERS):
        return lambda values: values
    return lambda values: _as_array(values)


@_twin(twins.as_options)  # type: ignore[untyped-decorator]
def _as_options(values: Any) -> Any:
    def of_mask(values: Any) -> Any:
        found = np.flatnonzero(np.asarray(values))
        return found if len(found) else np.full(1, -1)

    parts = values if isinstance(values, types.BaseTuple) else [getattr(values, "dtype", None)]
    is_mask = len(parts) and all(isinstance(part, types.Boolean) for part in parts)
    return of_mask if is_mask else lambda values: twins.as_numbers(values)


@intrinsic  # type: ignore[untyped-decorator]
def _given(context: Any, optional: Any) -> Any:
    """An optional value that is not None. Declaring the argument's type makes numba unwrap it."""
    return optional.type(optional.type), lambda context, builder, signature, values: values[0]


def _as_array(values: Any) -> Any:
    raise NotImplementedError


@_twin(_as_array)  # type: ignore[untyped-decorator]
def _as_array_twin(values: Any) -> Any:
    if isinstance(values, _NUMBERS):
        return lambda values: np.full(1, values * 1.0)
    if isinstance(values, types.BaseTuple) and all(isinstance(v, _NUMBERS) for v in values):
        each = ", ".join(f"values[{n}] * 1.0" for n in range(len(values)))
        return eval(f"lambda values: np.array(({each},))")
    return None


@_twin(twins.fault)  # type: ignore[untyped-decorator]
def _fault(message: Any, first: Any, second: Any) -> Any:
    def fault(message: str, first: Any, second: Any) -> None:
        raise ValueError("a plugin broke its contract")

    return fault


@_twin(twins.require_form)  # type: ignore[untyped-decorator]
def _require_form(value: Any, length: Any, message: Any) -> Any:
    """A value of another form does not compile."""
    return lambda value, length, message: None


@intrinsic  # type: ignore[untyped-decorator]
def borrowed(context: Any, value: Any) -> Any:
    """Arrays that Python keeps alive, with their reference counts switched off. Counting took
    nine tenths of a trial."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _uncounted(builder, value, values[0])

    return value(value), generate


def _uncounted(builder: Any, kind: Any, value: Any) -> Any:
    """With no address for any count."""
    if isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
        member = 0 if isinstance(kind, types.Array) else 1
        return builder.insert_value(value, value.type.elements[member](None), member)
    for n, part in enumerate(kind if isinstance(kind, types.BaseTuple) else ()):
        own = _uncounted(builder, part, builder.extract_value(value, n))
        value = builder.insert_value(value, own, n)
    return value


@_twin(twins.write_at)  # type: ignore[untyped-decorator]
def _write_at(memory: Any, value: Any) -> Any:
    return lambda memory, value: _store(memory.ctypes.data, memory.nbytes, value)


@intrinsic  # type: ignore[untyped-decorator]
def _store(context: Any, address: Any, room: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start, size, stored = values
        needed = size.type(context.get_abi_sizeof(stored.type))
        with builder.if_then(builder.icmp_signed("<", size, needed)):
            context.call_conv.return_user_exc(builder, MemoryError)
        builder.store(stored, builder.inttoptr(start, stored.type.as_pointer()), align=8)
        return start

    return types.intp(types.uintp, types.intp, value), generate


def reader_of(kind: Any) -> Any:
    """A function that gives the value of that type which `write_at` has put at an address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[0], context.get_value_type(kind).as_pointer())
        return _uncounted(builder, kind, builder.load(pointer, align=8))

    def read(context: Any, address: Any) -> Any:
        return kind(types.intp), generate

    return intrinsic(read)


@_twin(twins.step_at)  # type: ignore[untyped-decorator]
def _step_at(address: Any, own: Any, shared: Any, start: Any, stop: Any) -> Any:
    return lambda address, own, shared, start, stop: _call(address, own, shared, start, stop)


@intrinsic  # type: ignore[untyped-decorator]
def _call(context: Any, address: Any, own: Any, shared: Any, start: Any, stop: Any) -> Any:
    """As numba calls any of its own functions, so that exceptions pass through."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        calls = context.call_conv
        pointer = calls.get_function_type(types.none, STEP).as_pointer()
        function = builder.inttoptr(values[0], pointer)
        status, _ = calls.call_function(builder, function, types.none, STEP, values[1:])
        with builder.if_then(status.is_error, likely=False):
            calls.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.intp, *STEP), generate


def expect_method(name: str, method: Callable[..., Any]) -> None:
    """Let the next compilation call this method. numba knows one signature for each name."""
    _finder(name).__signature__ = inspect.signature(method)


@cache
def _finder(name: str) -> Any:
    """A packed object is a named tuple, whose class has its methods under `_methods`."""

    def find(self: Any, *arguments: Any, **keywords: Any) -> Any:
        return getattr(getattr(self, "instance_class", None), "_methods", {}).get(name)

    # For any tuple, so that a named tuple's own fields come first.
    overload_method(types.BaseTuple, name, jit_options=OPTIONS, strict=False)(find)
    return find
