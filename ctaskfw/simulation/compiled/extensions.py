"""Everyday NumPy that numba lacks. Importing this loads numba."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import overload, overload_method, register_jitable
from numba.np import arrayobj

_extend: Any = partial(overload, strict=False)
_extend_method: Any = partial(overload_method, strict=False)
_jitable: Any = register_jitable


@_extend(float)  # type: ignore[untyped-decorator]
def _float(x: Any) -> Any:
    return (lambda x: x * 1.0) if isinstance(x, types.Boolean) else None


@_extend(np.clip)  # type: ignore[untyped-decorator]
def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    if all(isinstance(each, types.Number) for each in (a, a_min, a_max)):
        return lambda a, a_min, a_max: np.minimum(np.maximum(a, a_min), a_max)
    return None


@_extend(operator.setitem)  # type: ignore[untyped-decorator]
def _set_where(array: Any, mask: Any, value: Any) -> Any:
    def set_where(array: Any, mask: Any, value: Any) -> None:
        if array.shape != mask.shape:
            raise IndexError("the mask has another shape")
        for place in np.ndindex(array.shape):
            if mask[place]:
                array[place] = value

    is_mask = isinstance(mask, types.Array) and mask.dtype == types.boolean
    fits = is_mask and isinstance(array, types.Array) and array.mutable and array.ndim == mask.ndim
    return set_where if fits and mask.ndim > 1 and isinstance(value, types.Number) else None


def _put_first(function: Any, own: Any) -> None:
    """numba takes the first form that it can type. If it was in use before us, that is its own."""
    cpu_target.typing_context.refresh()
    kind = cpu_target.typing_context.resolve_value_type(function)
    kind.templates = tuple(
        sorted(kind.templates, key=lambda each: getattr(each, "_overload_func", None) is not own)
    )


_put_first(operator.setitem, _set_where)  # numba types a mask of a matrix, and then fails on it.


@_extend_method(types.NumPyRandomGeneratorType, "choice")  # type: ignore[untyped-decorator]
def _choice(rng: Any, a: Any, p: Any = None) -> Any:
    """One draw, from the same random numbers as NumPy's."""
    if not isinstance(a, types.Integer):
        return lambda rng, a, p=None: a[rng.choice(len(a), p=p)]
    if p is None or isinstance(p, types.NoneType | types.Omitted):
        return lambda rng, a, p=None: rng.integers(0, a)

    def weighted(rng: Any, a: int, p: Any = None) -> Any:
        chances = np.asarray(p) * 1.0
        below = np.cumsum(chances)
        if len(below) != a or not (chances.min() >= 0 and abs(below[-1] - 1) < 1.5e-8):
            raise ValueError("p must have a probability for each choice")
        return np.searchsorted(below / below[-1], rng.random(), side="right")

    return weighted


def _along(reduce: Any) -> Any:
    """The reduction along an axis of a vector or a matrix."""

    def along(array: Any, axis: int, keepdims: bool = False) -> Any:
        raise NotImplementedError

    @_jitable  # type: ignore[untyped-decorator]
    def of_lines(matrix: Any, axis: int) -> Any:
        if not -2 <= axis < 2:
            raise IndexError("there is no such axis")
        return np.array(
            [reduce(matrix[n]) for n in range(len(matrix))]
            if axis % 2
            else [reduce(matrix[:, n]) for n in range(matrix.shape[1])]
        )

    def kept(array: Any, axis: int, keepdims: bool = False) -> Any:
        found = of_lines(array, axis)
        return found.reshape((len(found), 1) if axis % 2 else (1, len(found)))

    @_extend(along, prefer_literal=True)  # type: ignore[untyped-decorator]
    def _(array: Any, axis: Any, keepdims: Any = False) -> Any:
        keeps = getattr(keepdims, "literal_value", getattr(keepdims, "value", keepdims))
        if not isinstance(array, types.Array) or not isinstance(keeps, bool):
            return None
        if reduce is np.sum and not keeps:  # numba has this, for any number of axes.
            return lambda array, axis, keepdims=False: array.sum(axis=axis)
        if array.ndim == 1 and keeps:
            return lambda array, axis, keepdims=False: np.full(1, reduce(array))
        if array.ndim == 1:
            return lambda array, axis, keepdims=False: reduce(array)
        if array.ndim == 2:
            return kept if keeps else lambda array, axis, keepdims=False: of_lines(array, axis)
        return None

    return along


@_jitable  # type: ignore[untyped-decorator]
def _length(vector: Any) -> Any:
    return np.sqrt(np.sum(vector * vector))


ALONG = {
    name: _along(getattr(np, name, _length))
    for name in ("sum", "prod", "mean", "std", "var", "min", "max", "any", "all", "norm")
}


@_jitable  # type: ignore[untyped-decorator]
def _bounds(array: Any) -> Any:
    low = high = np.intp(array.ctypes.data)
    for axis in range(array.ndim):
        reach = (array.shape[axis] - 1) * array.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return low, high


@_jitable  # type: ignore[untyped-decorator]
def overlap(first: Any, second: Any) -> bool:
    """As `np.may_share_memory`."""
    (low, high), (other_low, other_high) = _bounds(first), _bounds(second)
    return bool(low <= other_high and other_low <= high)


@_jitable  # type: ignore[untyped-decorator]
def _refuse_shapes(given: Any, wanted: Any) -> None:
    raise ValueError("the shapes differ")


@contextmanager
def terse_errors() -> Iterator[None]:
    """numba's message for `w[:] = v` with a wrong shape takes longer to compile than most learners.
    Nobody would see it, since work that fails is done again as Python."""
    with global_compiler_lock:
        usual = arrayobj.raise_with_shape_context
        arrayobj.raise_with_shape_context = _refuse_shapes
        try:
            yield
        finally:
            arrayobj.raise_with_shape_context = usual
