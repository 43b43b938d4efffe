"""Products with a vector, as plain loops where calling BLAS takes longer than the arithmetic.

Importing this loads numba.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

_MOST_FOR_LOOPS = 256  # Numbers in the matrix.
_compiled: Any = partial(overload, strict=False, jit_options={"boundscheck": False})


def dot(a: Any, b: Any) -> Any:
    return np.dot(a, b)


def outer(a: Any, b: Any) -> Any:
    return np.outer(a, b)


def _axes(*kinds: Any) -> tuple[int, ...]:
    """Of each, if they are all arrays of one kind of float."""
    dtypes = {x.dtype if isinstance(x, types.Array) else None for x in kinds}
    return tuple(x.ndim for x in kinds) if dtypes in ({types.float32}, {types.float64}) else ()


@_compiled(dot)  # type: ignore[untyped-decorator]
def _dot(a: Any, b: Any) -> Any:
    # np.dot also refuses lengths that differ.
    def from_left(a: Any, b: Any) -> Any:
        if b.size > _MOST_FOR_LOOPS or len(a) != len(b):
            return np.dot(a, b)
        found = np.empty(b.shape[1], b.dtype)
        for j in range(len(found)):
            total = b.dtype.type(0)
            for i in range(len(a)):
                total += a[i] * b[i, j]
            found[j] = total
        return found

    def from_right(a: Any, b: Any) -> Any:
        return dot(b, a.T)

    loops = {(1, 2): from_left, (2, 1): from_right}
    return loops.get(_axes(a, b), lambda a, b: np.dot(a, b))  # type: ignore[arg-type]


@_compiled(outer)  # type: ignore[untyped-decorator]
def _outer(a: Any, b: Any) -> Any:
    def of_vectors(a: Any, b: Any) -> Any:
        found = np.empty((len(a), len(b)), b.dtype)
        for i in range(len(a)):
            for j in range(len(b)):
                found[i, j] = a[i] * b[j]
        return found

    return of_vectors if _axes(a, b) == (1, 1) else lambda a, b: np.outer(a, b)
