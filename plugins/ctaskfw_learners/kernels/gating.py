"""Full-batch descent for the multiplicative network."""

import math

import numpy as np

from ctaskfw import Array
from ctaskfw_learners.aligned import LANES
from ctaskfw_learners.kernels.jit import helper, kernel
from ctaskfw_learners.kernels.simd import Vector, fma, load, narrow, store


@helper
def _project(weights: Array, columns: Array, values: Array, out: Array) -> None:
    for j in range(0, len(out), LANES):
        total: Vector = narrow()
        for i in range(len(columns)):
            total = fma(values[i], load(narrow(), weights, (columns[i], j)), total)
        store(out, j, total)


@kernel
def descend(
    weights: Array,
    gradient: Array,
    columns: Array,
    values: Array,
    shares: Array,
    rate: float,
    decay: float,
    steps: int,
) -> None:
    """A row of `weights` has one input's V and then its U, each as responses × factors, padded.
    `shares` is items × responses, and sums to 1."""
    like, responses, half = narrow(), shares.shape[1], weights.shape[1] // 2
    factors = half // responses
    projected, odds = np.empty(2 * half, np.float32), np.empty(responses)
    for _ in range(steps):
        for row in range(len(shares)):
            _project(weights, columns[row], values[row], projected)
            largest, total, share = -math.inf, 0.0, 0.0
            for k in range(responses):
                logit = np.float32(0)
                for j in range(k * factors, (k + 1) * factors):
                    logit += projected[np.uint64(j)] * projected[np.uint64(half + j)]
                odds[k], largest = logit, max(largest, float(logit))
            for k in range(responses):
                odds[k] = math.exp(odds[k] - largest)
                total, share = total + odds[k], share + shares[row, k]
            for k in range(responses):
                error = shares[row, k] - share * odds[k] / total
                for j in range(k * factors, (k + 1) * factors, LANES):
                    v, u = load(like, projected, j) * error, load(like, projected, half + j) * error
                    for i in range(columns.shape[1]):
                        at_v, at_u = (columns[row, i], j), (columns[row, i], half + j)
                        store(gradient, at_v, fma(values[row, i], u, load(like, gradient, at_v)))
                        store(gradient, at_u, fma(values[row, i], v, load(like, gradient, at_u)))
        for i in range(len(weights)):
            for j in range(0, 2 * half, LANES):
                old = load(like, weights, (i, j))
                store(
                    weights, (i, j), fma(fma(old, -decay, load(like, gradient, (i, j))), rate, old)
                )
                store(gradient, (i, j), like)
