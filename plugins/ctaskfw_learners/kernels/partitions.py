"""The infinite relational model.

Levels are numbered across all factors: factor f has those from `starts[f]` to `starts[f + 1]`.
A partition gives each level a group, numbered within its factor. `items` has each item's levels.
"""

import math

import numpy as np

from ctaskfw import Array
from ctaskfw_learners.kernels.jit import helper, kernel


@helper
def _block(item: Array, groups: Array, starts: Array, without: int) -> int:
    block = 0
    for f in range(len(item)):
        if f != without:
            block = block * (starts[f + 1] - starts[f]) + groups[item[f]]
    return block


@helper
def _number_blocks(
    items: Array, groups: Array, starts: Array, without: int, slots: Array, blocks: Array
) -> int:
    """Number the blocks that hold items, in `blocks`. `slots` is all −1 before and after."""
    used = 0
    for i in range(len(items)):
        block = _block(items[i], groups, starts, without)
        if slots[block] < 0:
            slots[block], used = used, used + 1
        blocks[i] = slots[block]
    for i in range(len(items)):
        slots[_block(items[i], groups, starts, without)] = -1
    return used


@helper
def _log_evidence(old: Array, new: Array, prior: float) -> float:
    """The log probability of new responses in a block that has seen the old ones."""
    result, before, added = 0.0, prior * len(old), 0.0
    for k in range(len(old)):
        if new[k]:
            result += math.lgamma(prior + old[k] + new[k]) - math.lgamma(prior + old[k])
        before, added = before + old[k], added + new[k]
    return result - math.lgamma(before + added) + math.lgamma(before) if added else 0.0


@kernel
def assess(
    partitions: Array,
    starts: Array,
    items: Array,
    counts: Array,
    prior: float,
    slots: Array,
    evidence: Array,
    predictions: Array,
) -> None:
    """For each partition, add its log likelihood to `evidence` if `predictions` is empty. If not,
    add its prediction for each item, weighted by `evidence`."""
    responses = counts.shape[1]
    blocks, totals = np.empty(len(items), np.int64), np.zeros((len(items) + 1, responses))
    for n in range(len(partitions)):
        used = _number_blocks(items, partitions[n], starts, len(starts), slots, blocks)
        for i in range(len(items)):
            for k in range(responses):
                totals[blocks[i], k] += counts[i, k]
        for i in range(len(predictions)):
            total = prior * responses
            for k in range(responses):
                total += totals[blocks[i], k]
            for k in range(responses):
                predictions[i, k] += evidence[n] * (totals[blocks[i], k] + prior) / total
        for block in range(used):
            if not len(predictions):
                evidence[n] += _log_evidence(totals[-1], totals[block], prior)
            for k in range(responses):
                totals[block, k] = 0


@helper
def _move(own: Array, total: Array, sign: float) -> None:
    for block in range(len(own)):
        for k in range(own.shape[1]):
            total[block, k] += sign * own[block, k]


@helper
def _reseat(
    own: Array, totals: Array, sizes: Array, concentration: float, prior: float, noise: Array
) -> int:
    """Draw a level's group: the best log probability plus Gumbel noise is a sample."""
    chosen, best, fresh = 0, -math.inf, True
    for group in range(len(sizes)):
        if sizes[group] or fresh:
            fresh = fresh and sizes[group] > 0
            score = noise[group] + math.log(sizes[group] or concentration)
            for block in range(len(own)):
                score += _log_evidence(totals[group, block], own[block], prior)
            if score > best:
                chosen, best = group, score
    return chosen


@kernel
def resample(
    groups: Array,
    f: int,
    starts: Array,
    items: Array,
    counts: Array,
    concentration: float,
    prior: float,
    slots: Array,
    noise: Array,
) -> None:
    """One Gibbs step for each level of factor f. `noise` is levels × levels, from Gumbel's law."""
    first, levels, blocks = starts[f], starts[f + 1] - starts[f], np.empty(len(items), np.int64)
    used = _number_blocks(items, groups, starts, f, slots, blocks)
    own, totals = (
        np.zeros((levels, used, counts.shape[1])),
        np.zeros((levels, used, counts.shape[1])),
    )
    sizes = np.zeros(levels)
    for i in range(len(items)):
        for k in range(counts.shape[1]):
            own[items[i, f] - first, blocks[i], k] += counts[i, k]
    for level in range(levels):
        sizes[groups[first + level]] += 1
        _move(own[level], totals[groups[first + level]], 1.0)
    for level in range(levels):
        sizes[groups[first + level]] -= 1
        _move(own[level], totals[groups[first + level]], -1.0)
        groups[first + level] = _reseat(
            own[level], totals, sizes, concentration, prior, noise[level]
        )
        sizes[groups[first + level]] += 1
        _move(own[level], totals[groups[first + level]], 1.0)
