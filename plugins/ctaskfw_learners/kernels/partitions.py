"""The infinite relational model.

Levels are numbered across all factors: factor f has those from `starts[f]` to `starts[f + 1]`.
A partition gives each level a group, numbered within its factor. `items` has each item's levels.
"""

import math

import numpy as np

from ctaskfw import Array
from ctaskfw_learners.kernels.jit import helper, inlined, kernel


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


@inlined
def _rise(table: Array, start: float, old: int, new: int) -> float:
    """ln Γ(start + old + new) − ln Γ(start + old). The table has the first values of ln Γ."""
    if old + new < len(table):
        return float(table[old + new] - table[old])
    return math.lgamma(start + old + new) - math.lgamma(start + old)


@helper
def _seat(members: Array, blocks: Array, counts: Array, into: Array, group: int, sign: int) -> None:
    for i in members:
        for k in range(counts.shape[1]):
            if counts[i, k]:
                into[blocks[i], k, group] += sign * counts[i, k]


@kernel
def resample(
    groups: Array,
    f: int,
    starts: Array,
    items: Array,
    order: Array,
    counts: Array,
    concentration: float,
    priors: Array,
    tables: Array,
    slots: Array,
    noise: Array,
) -> None:
    """One Gibbs step for each level of factor f, by which `order` sorts the items.

    `counts` has a last column of totals. `priors`, and `tables` of ln Γ, are for one response and
    for all. The best log probability plus `noise`, which is from Gumbel's law, is a sample.
    """
    first, levels, blocks = starts[f], starts[f + 1] - starts[f], np.empty(len(items), np.int64)
    used, columns = _number_blocks(items, groups, starts, f, slots, blocks), counts.shape[1]
    totals = np.zeros((used, columns, levels), np.int32)
    own = np.zeros((used, columns, 1), np.int32)
    bounds = np.searchsorted(items[order, f], np.arange(first, first + levels + 1))
    sizes, open_groups, scores = np.zeros(levels), np.empty(levels, np.int64), np.empty(levels)
    for level in range(levels):
        sizes[groups[first + level]] += 1
        _seat(
            order[bounds[level] : bounds[level + 1]],
            blocks,
            counts,
            totals,
            groups[first + level],
            1,
        )
    for level in range(levels):
        members = order[bounds[level] : bounds[level + 1]]
        sizes[groups[first + level]] -= 1
        _seat(members, blocks, counts, totals, groups[first + level], -1)
        _seat(members, blocks, counts, own, 0, 1)
        choices, fresh = 0, True
        for group in range(levels):  # Those in use, and the first that is not.
            if sizes[group] or fresh:
                fresh = fresh and sizes[group] > 0
                scores[choices] = noise[level, group] + math.log(sizes[group] or concentration)
                open_groups[choices], choices = group, choices + 1
        for block in blocks[members]:
            for k in range(columns):
                new, own[block, k, 0], is_total = own[block, k, 0], 0, int(k == columns - 1)
                if new:
                    table, old = tables[is_total], totals[block, k]
                    for n in range(choices):
                        rise = _rise(table, priors[is_total], old[open_groups[n]], new)
                        scores[n] += -rise if is_total else rise
        groups[first + level] = open_groups[scores[:choices].argmax()]
        sizes[groups[first + level]] += 1
        _seat(members, blocks, counts, totals, groups[first + level], 1)
