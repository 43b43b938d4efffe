"""Arrays laid out as the vector kernels need them: float32, padded to whole vectors, aligned."""

from math import prod

import numpy as np

from ctaskfw import Array

LANES = 8
MANY_WEIGHTS = 50_000  # From which BLAS, and 32 bits outside the kernels, pay.
_CACHE_LINE = 64


def padded(size: int) -> int:
    return -(-size // LANES) * LANES


def zeros(*shape: int) -> Array:
    """Zeros that start on a cache line; a vector that straddles two takes twice as long."""
    size = prod(shape)
    memory = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -memory.__array_interface__["data"][0] % _CACHE_LINE // 4
    return memory[start : start + size].reshape(shape)


def copy(array: Array) -> Array:
    """An aligned copy, with zeros added to fill the last vector of each row."""
    result = zeros(*array.shape[:-1], padded(array.shape[-1]))
    result[..., : array.shape[-1]] = array
    return result


def ones(size: int) -> Array:
    """1 for each real unit and 0 for the padding."""
    return copy(np.ones(size))
