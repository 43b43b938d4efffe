"""Random numbers inside kernels: Blackman & Vigna's xoshiro128+, one generator per lane."""

import numpy as np

from ctaskfw import Array, Rng
from ctaskfw_learners.aligned import LANES
from ctaskfw_learners.kernels.jit import helper, inlined, kernel
from ctaskfw_learners.kernels.simd import Vector, load, narrow, reinterpret, store

Lanes = tuple[Vector, Vector, Vector, Vector]


def seeds(rng: Rng) -> Array:
    return rng.integers(1, 2**32, (4, LANES), np.uint32)


@inlined
def resume(seed: Array) -> Lanes:
    like = narrow()
    return (
        load(like, seed, (0, 0)),
        load(like, seed, (1, 0)),
        load(like, seed, (2, 0)),
        load(like, seed, (3, 0)),
    )


@inlined
def suspend(lanes: Lanes, seed: Array) -> None:
    for word in range(4):
        store(seed, (word, 0), lanes[word])


@inlined
def integers(lanes: Lanes) -> tuple[Vector, Lanes]:
    a, b, c, d = lanes
    e, f = c ^ a, d ^ b
    return a + d, (a ^ f, b ^ e, e ^ (b << 9), (f << 11) ^ (f >> 21))


@inlined
def uniform(lanes: Lanes) -> tuple[Vector, Lanes]:
    """Numbers in [0, 1): 23 random bits as the mantissa of a float in [1, 2), less 1."""
    bits, lanes = integers(lanes)
    return reinterpret((bits >> 9) ^ 0x3F800000) - 1.0, lanes


@helper
def shuffle(order: Array, seed: Array, scratch: Array) -> None:
    """Fisher and Yates's shuffle. `scratch` holds as many uint32 as `order`, padded."""
    lanes = resume(seed)
    for start in range(0, len(order), LANES):
        bits, lanes = integers(lanes)
        store(scratch, start, bits)
    suspend(lanes, seed)
    for last in range(len(order)):
        other = (np.uint64(scratch[last]) * np.uint64(last + 1)) >> np.uint64(32)
        order[last], order[other] = order[other], order[last]


@kernel
def reshuffle(order: Array, seed: Array, scratch: Array) -> None:
    """The same, for Python to call."""
    shuffle(order, seed, scratch)
