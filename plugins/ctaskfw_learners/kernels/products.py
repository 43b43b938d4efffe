"""Matrix products and transposes, for real and for binary matrices.

A binary matrix is packed: `bits[group, row]` is the byte with columns 8·group to 8·group + 7.
"""

import numpy as np

from ctaskfw import Array
from ctaskfw_learners.aligned import LANES
from ctaskfw_learners.kernels.jit import helper, inlined
from ctaskfw_learners.kernels.simd import (
    WIDE,
    Vector,
    evens,
    fma,
    in_strips,
    load,
    lower_halves,
    narrow,
    odds,
    store,
    upper_halves,
    width,
)

_BYTES_PER_TABLE = 5  # What fits in the first-level cache.
ONES_IN_BYTE = np.array([byte.bit_count() for byte in range(256)], np.uint8)
TABLE_SIZE = _BYTES_PER_TABLE * 32 * WIDE


@in_strips
def product(
    zero: Vector,
    column: int,
    a: Array,
    shape: tuple[int, int],
    steps: tuple[int, int],
    b: Array,
    bias: Array,
    out: Array,
) -> None:
    """out = A b + bias, where A[row, i] is a[row · steps[0] + i · steps[1]].

    Rows go two at a time, so that each load from `b` is used twice.
    """
    rows, inner = shape
    for first in range(0, rows, 2):
        second = min(first + 1, rows - 1)
        upper = lower = load(zero, bias, column)
        for i in range(inner):
            weights = load(zero, b, (i, column))
            upper = fma(a[np.uint64(first * steps[0] + i * steps[1])], weights, upper)
            lower = fma(a[np.uint64(second * steps[0] + i * steps[1])], weights, lower)
        store(out, (first, column), upper)
        store(out, (second, column), lower)


@inlined
def _tabulate(zero: Vector, column: int, b: Array, row: int, table: Array, entry: int) -> None:
    """The sums of all 16 subsets of four rows of `b`."""
    size = width(zero)
    first, second = load(zero, b, (row, column)), load(zero, b, (row + 1, column))
    _four_sums(zero, first, second, table, entry * size)
    _four_sums(load(zero, b, (row + 2, column)), first, second, table, (entry + 4) * size)
    _four_sums(load(zero, b, (row + 3, column)), first, second, table, (entry + 8) * size)
    both = load(zero, b, (row + 2, column)) + load(zero, b, (row + 3, column))
    _four_sums(both, first, second, table, (entry + 12) * size)


@inlined
def _four_sums(base: Vector, first: Vector, second: Vector, table: Array, at: int) -> None:
    size = width(base)
    store(table, at, base)
    store(table, at + 2 * size, base + second)
    base = base + first
    store(table, at + size, base)
    store(table, at + 3 * size, base + second)


@in_strips
def binary_product(
    zero: Vector,
    column: int,
    bits: Array,
    rows: int,
    units: tuple[int, int, int, int],
    b: Array,
    bias: Array,
    out: Array,
    table: Array,
) -> None:
    """out = A b + bias for a packed binary A, over the bytes that hold the columns from the first
    of `units` to the second. Those from the third to the fourth must count for nothing.

    Four columns of A select one of only 16 sums of rows of `b`. Looking that sum up replaces
    four multiplications and additions (the method of the Four Russians).
    """
    size = width(zero)
    first, last = units[0] // LANES, (units[1] + LANES - 1) // LANES
    for start in range(first, last, _BYTES_PER_TABLE):
        groups = min(_BYTES_PER_TABLE, last - start)
        if start > first and units[2] <= LANES * start and LANES * (start + groups) <= units[3]:
            continue
        for half in range(2 * groups):
            _tabulate(zero, column, b, LANES * start + 4 * half, table, 16 * half)
        for row in range(rows):
            sums = load(zero, bias, column) if start == first else load(zero, out, (row, column))
            for group in range(_BYTES_PER_TABLE):  # A fixed number of turns is unrolled.
                if group < groups:
                    byte = bits[np.uint64(start + group), row]
                    low = load(zero, table, (32 * group + (byte & 15)) * size)
                    high = load(zero, table, (32 * group + 16 + (byte >> 4)) * size)
                    sums = sums + low + high
            store(out, (row, column), sums)


@inlined
def _deal(matrix: Array, row: int, column: int) -> tuple[Vector, Vector, Vector, Vector]:
    """Four rows of eight, as two transposed tiles of 4 × 4 side by side."""
    a, b = load(narrow(), matrix, (row, column)), load(narrow(), matrix, (row + 1, column))
    c, d = load(narrow(), matrix, (row + 2, column)), load(narrow(), matrix, (row + 3, column))
    a, b, c, d = evens(a, b), evens(c, d), odds(a, b), odds(c, d)
    return evens(a, b), evens(c, d), odds(a, b), odds(c, d)


@helper
def transpose(matrix: Array, out: Array) -> None:
    for i in range(0, matrix.shape[0], LANES):
        for j in range(0, matrix.shape[1], LANES):
            (a, b, c, d), (e, f, g, h) = _deal(matrix, i, j), _deal(matrix, i + 4, j)
            _join(a, e, out, j, i)
            _join(b, f, out, j + 1, i)
            _join(c, g, out, j + 2, i)
            _join(d, h, out, j + 3, i)


@inlined
def _join(left: Vector, right: Vector, out: Array, row: int, column: int) -> None:
    store(out, (row, column), lower_halves(left, right))
    store(out, (row + 4, column), upper_halves(left, right))


@inlined
def _fold(matrix: Array, row: int) -> Vector:
    a, b, c, d = _deal(matrix, row, 0)
    return (a + c) + (b + d)


@inlined
def row_sums(matrix: Array, row: int) -> Vector:
    """The sums of eight rows of eight."""
    top, bottom = _fold(matrix, row), _fold(matrix, row + 4)
    return lower_halves(top, bottom) + upper_halves(top, bottom)


@inlined
def _swap(word: np.uint64, distance: int, mask: int) -> np.uint64:
    moved = (word ^ (word >> np.uint64(distance))) & np.uint64(mask)
    return word ^ moved ^ (moved << np.uint64(distance))


@helper
def transpose_bits(words: Array, out: Array) -> None:
    """Transpose a packed binary matrix, seen as uint64: each word is a tile of 8 × 8 bits."""
    for i in range(words.shape[0]):
        for j in range(words.shape[1]):
            word = _swap(words[i, j], 7, 0x00AA00AA00AA00AA)
            word = _swap(word, 14, 0x0000CCCC0000CCCC)
            out[j, i] = _swap(word, 28, 0x00000000F0F0F0F0)
