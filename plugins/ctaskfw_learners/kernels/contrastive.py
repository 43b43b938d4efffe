"""Contrastive divergence for one restricted Boltzmann machine (Raudies et al., Eqs. 11-14)."""

from typing import Any, NamedTuple

import numpy as np

from ctaskfw import Array
from ctaskfw_learners import aligned
from ctaskfw_learners.aligned import LANES, MANY_WEIGHTS, padded
from ctaskfw_learners.kernels import gibbs
from ctaskfw_learners.kernels.ascent import Rule, ascend
from ctaskfw_learners.kernels.generator import shuffle
from ctaskfw_learners.kernels.gibbs import Block, activate, draw, step
from ctaskfw_learners.kernels.jit import helper, kernel
from ctaskfw_learners.kernels.products import (
    ONES_IN_BYTE,
    binary_product,
    product,
    transpose,
    transpose_bits,
)

# numba compiles a function again for each literal number that it is called with.
_typed: Any = np.int64
_MANY_ROWS = 32  # With fewer, BLAS spends longer on packing the weights than it saves.


class Parts(NamedTuple):
    """One number for each parameter: `flat`, and views of it as matrices."""

    flat: Array
    weights: Array
    visible: Array
    hidden: Array

    @classmethod
    def of(cls, flat: Array, visible: int, hidden: int) -> "Parts":
        rows, columns = padded(visible), padded(hidden)
        weights, biases = flat[: rows * columns], flat[rows * columns :]
        return cls(flat, weights.reshape(rows, columns), biases[None, :rows], biases[None, rows:])


class Side(NamedTuple):
    """The visible or the hidden units of every chain."""

    block: Block
    probabilities: Array
    bits: Array

    @classmethod
    def of(cls, units: int, labels: int, opposite: int, chains: int, gain: float) -> "Side":
        free = aligned.copy(np.arange(units) < units - labels)
        return cls(
            Block(0, units - labels, units, (0, opposite, 0, 0), free, float(gain)),
            aligned.zeros(padded(chains), padded(units)),
            np.zeros((padded(units) // LANES, padded(chains)), np.uint8),
        )


class Batch(NamedTuple):
    """The distinct rows of a batch: `trial_rows` says which one each trial shows."""

    inputs: Array
    shares: Array
    trial_rows: Array
    slots: Array

    @classmethod
    def of(cls, patterns: Array, size: int) -> "Batch":
        return cls(
            aligned.zeros(min(size, len(patterns)), patterns.shape[1]),
            aligned.zeros(size),
            np.zeros(size, np.uint32),
            np.full(len(patterns), -1, np.int32),
        )


class Scratch(NamedTuple):
    down: Array
    words: Array
    words_by_unit: Array
    bits_by_unit: Array
    counting: Array
    zeros: Array
    ones: Array
    random: Array
    table: Array

    @classmethod
    def of(cls, visible: Side, hidden: Side, trials: int) -> "Scratch":
        (chains, rows), columns = visible.probabilities.shape, hidden.probabilities.shape[1]
        bits_by_unit = np.zeros((chains // LANES, rows), np.uint8)
        return cls(
            aligned.zeros(columns, rows),
            visible.bits.view(np.uint64),
            bits_by_unit.view(np.uint64),
            bits_by_unit,
            np.arange(chains, dtype=np.uint32),
            aligned.zeros(max(rows, columns)),
            aligned.ones(chains),
            np.zeros(padded(trials), np.uint32),
            gibbs.scratch(visible.block.stop - visible.block.labels),
        )


class Schedule(NamedTuple):
    """`persistent` counts the chains that outlive an update: 0 restarts them from the data.

    The rate is the rule's divided by `divisor[0]`, which gains `slowing` with each update that
    finds a weight past `grown`.
    """

    batches: int
    steps: int
    persistent: int
    sparsity: float
    sparsity_cost: float
    slowing: float
    grown: float
    divisor: Array


@helper
def _gather(patterns: Array, trials: Array, batch: Batch) -> int:
    """Collect the distinct rows among the trials, with the share of the batch that each is."""
    distinct, width = 0, patterns.shape[1]
    for t in range(len(trials)):
        pattern = trials[t]
        if batch.slots[pattern] < 0:
            batch.slots[pattern] = distinct
            batch.shares[distinct] = 0
            row = batch.inputs[distinct]
            for i in range(width):
                row[i] = patterns[pattern, i]
            distinct += 1
        slot = np.uint32(batch.slots[pattern])
        batch.trial_rows[t] = slot
        batch.shares[slot] += np.float32(1)
    for t in range(len(trials)):
        batch.slots[trials[t]] = -1
    for number in range(distinct):
        batch.shares[number] /= np.float32(len(trials))
    return distinct


@kernel  # A helper could not call np.dot, which counts references.
def _data_statistics(
    batch: Batch, distinct: int, theta: Parts, side: Side, data: Parts, zeros: Array
) -> None:
    """The positive phase, once for each distinct row."""
    (rows, columns), hidden = data.weights.shape, side.probabilities
    zero, one = _typed(0), _typed(1)
    is_large = rows * columns >= MANY_WEIGHTS and distinct >= _MANY_ROWS
    inputs, flat = batch.inputs[:distinct], batch.inputs.reshape(-1)
    if is_large:
        np.dot(inputs, theta.weights, hidden[:distinct])
        for slot in range(distinct):
            for j in range(columns):
                hidden[slot, j] += theta.hidden[0, j]
    else:
        shape, steps = (distinct, rows), (rows, one)
        product(zero, columns, flat, shape, steps, theta.weights, theta.hidden[0], hidden)
    activate(zero, columns, hidden, distinct, side.block)
    product(zero, columns, batch.shares, (one, distinct), (one, one), hidden, zeros, data.hidden)
    for i in range(rows):
        data.visible[0, i] = 0
    for slot in range(distinct):
        row, share = inputs[slot], batch.shares[slot]
        for i in range(rows):
            row[i] *= share
            data.visible[0, i] += row[i]
    if is_large:
        np.dot(inputs.T, hidden[:distinct], data.weights)
    else:
        product(zero, columns, flat, (rows, distinct), (one, rows), hidden, zeros, data.weights)


@helper
def _model_statistics(visible: Side, hidden: Array, chains: int, model: Parts, s: Scratch) -> None:
    rows, columns = model.weights.shape
    zero, one = _typed(0), _typed(1)
    for group in range(len(visible.bits)):
        for chain in range(chains, visible.bits.shape[1]):
            visible.bits[group, chain] = 0
    transpose_bits(s.words, s.words_by_unit)
    units = visible.block.stop
    binary_product(
        zero,
        columns,
        s.bits_by_unit,
        units,
        (zero, chains, zero, zero),
        hidden,
        s.zeros,
        model.weights,
        s.table,
    )
    product(zero, columns, s.ones, (one, chains), (one, one), hidden, s.zeros, model.hidden)
    for i in range(rows):
        count = 0
        for group in range(len(s.bits_by_unit)):
            count += ONES_IN_BYTE[s.bits_by_unit[group, i]]
        model.visible[0, i] = count


@helper
def _any_past(weights: Array, size: float) -> bool:
    count = 0
    for i in range(len(weights)):
        count += abs(weights[i]) > size
    return count > 0


@kernel
def train(
    theta: Parts,
    velocity: Array,
    patterns: Array,
    order: Array,
    epochs: int,
    schedule: Schedule,
    rule: Rule,
    sums: Array,
    visible: Side,
    hidden: Side,
    data: Parts,
    model: Parts,
    batch: Batch,
    s: Scratch,
    seed: Array,
) -> None:
    """Run whole epochs. Unless `sums` is empty, add the parameters to it after each update."""
    v, h, p = visible.bits, hidden.bits, hidden.probabilities
    up, b, c = theta.weights, theta.visible[0], theta.hidden[0]
    for _ in range(epochs):
        shuffle(order, seed, s.random)
        for number in range(schedule.batches):
            start = number * len(order) // schedule.batches
            size = (number + 1) * len(order) // schedule.batches - start
            chains = s.counting[: schedule.persistent or size]

            distinct = _gather(patterns, order[start : start + size], batch)
            _data_statistics(batch, distinct, theta, hidden, data, s.zeros)
            for j in range(hidden.block.stop if schedule.sparsity_cost else 0):
                data.hidden[0, j] += schedule.sparsity_cost * (
                    schedule.sparsity - data.hidden[0, j]
                )

            if schedule.persistent:
                step(v, up, c, hidden.block, chains, p, h, seed, s.table, schedule.steps > 0)
            else:
                draw(p, batch.trial_rows[:size], hidden.block, h, seed)
            transpose(up, s.down)
            for left in range(schedule.steps, 0, -1):
                step(
                    h,
                    s.down,
                    b,
                    visible.block,
                    chains,
                    visible.probabilities,
                    v,
                    seed,
                    s.table,
                    left > 0,
                )
                step(v, up, c, hidden.block, chains, p, h, seed, s.table, left > 1)
            _model_statistics(visible, p, len(chains), model, s)

            if schedule.slowing and _any_past(theta.flat[: rule.weights], schedule.grown):
                schedule.divisor[0] += schedule.slowing
            rate = rule.rate / schedule.divisor[0]
            now = Rule(rate, rule.momentum, rule.decay, rule.weights, rule.connected)
            ascend(theta.flat, velocity, data.flat, model.flat, len(chains), now)
            for i in range(len(sums)):
                sums[i] += theta.flat[i]
