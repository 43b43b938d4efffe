"""The Gibbs step of every Boltzmann machine here: redraw some units, given the others."""

from typing import NamedTuple

import numpy as np

from ctaskfw import Array
from ctaskfw_learners import aligned
from ctaskfw_learners.aligned import LANES, padded
from ctaskfw_learners.kernels.generator import resume, suspend, uniform
from ctaskfw_learners.kernels.jit import helper, kernel
from ctaskfw_learners.kernels.logistic import exp_minus, logistic
from ctaskfw_learners.kernels.products import ONES_IN_BYTE, TABLE_SIZE, binary_product
from ctaskfw_learners.kernels.simd import (
    WIDE,
    Vector,
    below,
    fma,
    in_strips,
    load,
    maximum,
    narrow,
    store,
)


class Block(NamedTuple):
    """Units `start` to `stop` are independent given the units from the first of `sources` to the
    second, among which those from the third to the fourth are not heard.

    Those from `labels` on are one softmax group. `free` is 1 for the others, unless clamped,
    and `gain` multiplies their input.
    """

    start: int
    labels: int
    stop: int
    sources: tuple[int, int, int, int]
    free: Array
    gain: float


def scratch(labels: int) -> Array:
    return aligned.zeros(max(TABLE_SIZE, LANES * labels))


def pack(states: Array) -> Array:
    """Rows of 0 and 1 as a packed binary matrix."""
    bits = np.zeros((padded(states.shape[1]) // LANES, padded(len(states))), np.uint8)
    bits[:, : len(states)] = np.packbits(states.astype(bool), axis=1, bitorder="little").T
    return bits


def unpack(bits: Array, rows: int, units: int) -> Array:
    return np.unpackbits(bits.T[:rows], axis=1, count=units, bitorder="little")


@in_strips
def activate(zero: Vector, column: int, fields: Array, rows: int, block: Block) -> None:
    """Turn summed inputs into probabilities (Eqs. 6 and 7), in place."""
    present = load(zero, block.free, column)
    for row in range(rows):
        store(
            fields,
            (row, column),
            logistic(load(zero, fields, (row, column)) * block.gain) * present,
        )


@helper
def draw(probabilities: Array, rows: Array, block: Block, bits: Array, seed: Array) -> None:
    """Sample the block's free units; state r is drawn from `probabilities[rows[r]]`."""
    zero, lanes = narrow(), resume(seed)
    for column in range(block.start // LANES * LANES, block.labels, LANES):
        kept = ~below(zero, load(zero, block.free, column))
        group = np.uint64(column // LANES)
        for r in range(len(rows)):
            chance, lanes = uniform(lanes)
            on = below(chance, load(zero, probabilities, (rows[r], column)))
            bits[group, r] = (bits[group, r] & kept) | on
    suspend(lanes, seed)


@helper
def _choose(fields: Array, rows: int, block: Block, bits: Array, seed: Array, work: Array) -> None:
    """Sample the block's softmax group, with one row in each lane."""
    zero, lanes = narrow(), resume(seed)
    labels = block.stop - block.labels
    for first in range(0, rows, LANES):
        for k in range(labels):
            for lane in range(LANES):
                work[np.uint64(k * LANES + lane)] = fields[
                    np.uint64(first + lane), np.uint64(block.labels + k)
                ]
        largest, running = load(zero, work, 0), zero
        for k in range(1, labels):
            largest = maximum(largest, load(zero, work, k * LANES))
        for k in range(labels):
            running = running + exp_minus(largest - load(zero, work, k * LANES))
            store(work, k * LANES, running)
        chance, lanes = uniform(lanes)
        decided = 0
        for k in range(labels):
            reached = (
                255 if k == labels - 1 else below(chance * running, load(zero, work, k * LANES))
            )
            chosen, decided = reached & ~decided, reached
            group, place = np.uint64((block.labels + k) // LANES), (block.labels + k) % LANES
            for lane in range(LANES):
                row = np.uint64(first + lane)
                bits[group, row] = bits[group, row] & ~(1 << place) | (chosen >> lane & 1) << place
    suspend(lanes, seed)


@helper
def step(
    given: Array,
    weights: Array,
    bias: Array,
    block: Block,
    rows: Array,
    fields: Array,
    bits: Array,
    seed: Array,
    work: Array,
    sample: bool,
) -> None:
    """Put the block's probabilities in `fields` and, if `sample`, its new states in `bits`.

    `rows` counts from 0 to the number of chains.
    """
    chains = len(rows)
    binary_product(
        block.start, block.stop, given, chains, block.sources, weights, bias, fields, work
    )
    if block.labels < block.stop:
        _choose(fields, chains, block, bits, seed, work)
    activate(block.start, block.labels, fields, chains, block)
    if sample:
        draw(fields, rows, block, bits, seed)


@helper
def _in_turn(
    weights: Array,
    bias: Array,
    block: Block,
    chains: int,
    fields: Array,
    bits: Array,
    seed: Array,
    work: Array,
) -> None:
    """Redraw units that hear each other, one after another.

    One product gives the fields of a whole strip of them, and each unit that flips corrects those.
    """
    zero, lanes = narrow(), resume(seed)
    for start in range(0, block.stop, WIDE):
        stop = min(start + WIDE, block.stop)
        binary_product(start, stop, bits, chains, block.sources, weights, bias, fields, work)
        for column in range(start, stop, LANES):
            group, free = column // LANES, np.int64(below(zero, load(zero, block.free, column)))
            for chain in range(chains):
                chance, lanes = uniform(lanes)
                waiting = free
                while waiting:
                    on = below(chance, logistic(load(zero, fields, (chain, column))))
                    flips = np.int64(on ^ bits[group, chain]) & waiting
                    if not flips:
                        break
                    first = flips & -flips
                    bits[group, chain] ^= first
                    waiting &= -2 * first
                    unit, sign = column + ONES_IN_BYTE[first - 1], 1.0 if on & first else -1.0
                    for later in range(column, stop, LANES):
                        before = load(zero, fields, (chain, later))
                        store(
                            fields,
                            (chain, later),
                            fma(load(zero, weights, (unit, later)), sign, before),
                        )
    suspend(lanes, seed)


@kernel
def sweep(
    bits: Array,
    weights: Array,
    bias: Array,
    spans: Array,
    free: Array,
    rows: Array,
    fields: Array,
    seed: Array,
    work: Array,
    steps: int,
) -> None:
    """Redraw each block in turn, `steps` times. A row of `spans` has a block's five bounds,
    and whether its units hear each other."""
    for _ in range(steps):
        for n in range(len(spans)):
            start, stop = spans[n, 0], spans[n, 2]
            sources = spans[n, 3], spans[n, 4], start, start if spans[n, 5] else stop
            block = Block(start, spans[n, 1], stop, sources, free[n], 1.0)
            if spans[n, 5]:
                _in_turn(weights, bias, block, len(rows), fields, bits, seed, work)
            else:
                step(bits, weights, bias, block, rows, fields, bits, seed, work, steps > 0)
