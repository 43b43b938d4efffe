"""Exemplar models. `stored` is inputs × exemplars, and `spans` has each factor's columns."""

import math

import numpy as np

from ctaskfw import Array
from ctaskfw_learners.kernels.jit import helper, kernel


@helper
def _distances(x: Array, stored: Array, spans: Array, out: Array) -> None:
    """Factors × exemplars: two levels are 1 apart, and quantities their difference."""
    for f in range(len(spans)):
        first, stop = spans[f, 0], spans[f, 1]
        for j in range(stored.shape[1]):
            out[f, j] = abs(x[first] - stored[first, j]) if stop - first == 1 else 1.0
        for column in range(first, stop if stop - first > 1 else first):
            for j in range(stored.shape[1] if x[column] else 0):
                out[f, j] -= min(x[column], stored[column, j])


@helper
def _power(x: float, exponent: float) -> float:
    return x if exponent == 1 else float(max(x, 0.0) ** exponent)


@kernel
def gcm(
    inputs: Array,
    rows: Array,
    responses: Array,
    stored: Array,
    spans: Array,
    counts: Array,
    weights: Array,
    c: float,
    r: float,
    p: float,
    out: Array,
) -> None:
    """The log of each category's summed similarity on each trial. Unless `responses` is empty,
    each trial is then stored in `counts`."""
    n, categories = counts.shape
    distances, costs = np.empty((len(spans), n)), np.empty(n)
    for t in range(len(rows)):
        _distances(inputs[rows[t]], stored, spans, distances)
        for j in range(n):
            total = 0.0
            for f in range(len(spans)):
                total += weights[f] * _power(distances[f, j], r)
            costs[j] = c * _power(total, p / r)
        for k in range(categories):
            # Measured from the nearest exemplar, so that no sum underflows.
            least, total = math.inf, 0.0
            for j in range(n):
                if counts[j, k] and costs[j] < least:
                    least = costs[j]
            for j in range(n):
                if counts[j, k]:
                    total += counts[j, k] * math.exp(least - costs[j])
            out[t, k] = math.log(total) - least if total else -math.inf
        if len(responses):
            counts[rows[t], responses[t]] += 1


@helper
def _shift_attention(attention: Array, changes: Array, conserved: bool) -> None:
    mean = total = 0.0
    for f in range(len(attention) if conserved else 0):
        mean += changes[f] / len(attention)
    for f in range(len(attention)):
        attention[f] = max(0.0, attention[f] + changes[f] - mean)
        total += attention[f]
    for f in range(len(attention) if conserved else 0):
        attention[f] /= total


@kernel
def alcove(
    inputs: Array,
    rows: Array,
    responses: Array,
    right: Array,
    stored: Array,
    spans: Array,
    weights: Array,
    attention: Array,
    c: float,
    rate: float,
    attention_rate: float,
    nosofsky: bool,
    out: Array,
) -> None:
    """The outputs on each trial, followed by learning unless `responses` is empty. If `right` is
    not empty, only the response that was made learns. `weights` is responses × exemplars."""
    categories, n = weights.shape
    distances, changes = np.empty((len(spans), n)), np.empty(len(spans))
    active, blame = np.empty(n), np.empty(n)
    for t in range(len(rows)):
        _distances(inputs[rows[t]], stored, spans, distances)
        for j in range(n):
            total = 0.0
            for f in range(len(spans)):
                total += attention[f] * distances[f, j]
            active[j], blame[j] = math.exp(-c * total), 0.0
        for k in range(categories):
            output = 0.0
            for j in range(n):
                output += weights[k, j] * active[j]
            out[t, k] = output
            if not len(responses) or (len(right) and k != responses[t]):
                continue
            is_right = right[t] if len(right) else k == responses[t]
            teacher = max(1.0, output) if is_right else min(0.0 if nosofsky else -1.0, output)
            for j in range(n):
                blame[j] += (teacher - output) * weights[k, j] * active[j]
                weights[k, j] += rate * (teacher - output) * active[j]
        if len(responses):
            for f in range(len(spans)):
                total = 0.0
                for j in range(n):
                    total += blame[j] * distances[f, j]
                changes[f] = -attention_rate * c * total
            _shift_attention(attention, changes, nosofsky)
