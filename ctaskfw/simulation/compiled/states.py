"""Copying states."""

from collections.abc import Callable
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


def require_apart(state: Any) -> Any:
    """The state, unless its arrays overlap. A copy would part them, and silently be another."""
    owners: dict[int, list[Array]] = {}
    for array in _writable(state):
        others = owners.setdefault(id(array if array.base is None else array.base), [])
        if others and any(np.shares_memory(array, other) for other in others):
            raise ValueError(
                "two arrays of the state are the same, or one is a view of the other. Give each "
                "its own numbers, and take views inside act and update"
            )
        others.append(array)
    return state


def _is_plain(state: Any) -> bool:
    if isinstance(state, tuple):
        return all(map(_is_plain, state))
    if isinstance(state, np.ndarray):
        return not state.dtype.hasobject
    return state is None or isinstance(state, int | float | str | np.generic | Space)


def _writable(state: Any) -> list[Array]:
    found: list[Array] = []
    _copy(state, found.append)
    return found


def _copy(state: Any, copy: Callable[[Array], Any]) -> Any:
    if isinstance(state, np.ndarray):
        return copy(state) if state.flags.writeable and not state.dtype.hasobject else state
    if isinstance(state, tuple):
        return tuple.__new__(type(state), [_copy(part, copy) for part in state])
    return state
