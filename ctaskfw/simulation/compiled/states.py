"""Copying states."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from ctaskfw.contracts.trials import Array, Space

_LINE = 64  # Bytes. Vector loads are quickest from the start of a cache line.


def fresh(state: Any) -> Any:
    """A copy that can be changed freely. Read-only arrays are shared."""
    return _copy(state, np.ndarray.copy) if _is_plain(state) else deepcopy(state)


def in_one_block(state: Any) -> tuple[Any, Array]:
    """A copy, and the memory that holds all its writable arrays."""
    sizes = [-(-array.nbytes // _LINE) * _LINE for array in _writable(state)]
    memory = np.empty(sum(sizes) // 8 + _LINE // 8, np.int64)
    start, following = -memory.ctypes.data % _LINE if sum(sizes) > 4096 else 0, iter(sizes)

    def place(array: Array) -> Array:
        nonlocal start
        placed: Array = np.ndarray(array.shape, array.dtype, memory, start)
        placed[...], start = array, start + next(following)
        return placed

    return _copy(state, place), memory


def require_apart(state: Any) -> None:
    """A copy would part them, and the learner would silently be another."""
    owners: dict[int, list[Array]] = {}
    for array in _writable(state):
        others = owners.setdefault(id(array if array.base is None else array.base), [])
        if any(np.shares_memory(array, other) for other in others):
            raise ValueError(
                "two arrays of the state are the same, or one is a view of the other. Give each "
                "its own numbers, and take views inside act and update"
            )
        others.append(array)


def _is_plain(state: Any) -> bool:
    if isinstance(state, tuple):
        return all(map(_is_plain, state))
    if isinstance(state, np.ndarray):
        return not state.dtype.hasobject
    return state is None or isinstance(state, int | float | str | np.generic | Space)


def _is_writable(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.flags.writeable and not value.dtype.hasobject


def _writable(state: Any) -> Iterator[Array]:
    if isinstance(state, tuple):
        for part in state:
            yield from _writable(part)
    elif _is_writable(state):
        yield state


def _copy(state: Any, copy: Callable[[Array], Array]) -> Any:
    if isinstance(state, tuple):
        return tuple.__new__(type(state), [_copy(part, copy) for part in state])
    return copy(state) if _is_writable(state) else state
