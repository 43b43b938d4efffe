"""The MLP on many dense inputs, where the work is best done as matrix products.

For a block of trials, one product gives each one's input to the hidden units. A trial's update
changes that of another by the product of their inputs times its blame, so the kernel can go through
the block without the first layer's weights. One more product then updates those. It is exact.
"""

import numpy as np

from ctaskfw import Array, Rng, Trials
from ctaskfw_learners import aligned
from ctaskfw_learners.numerics import require_bounded

_BLOCK = 40


def pays(trials: Trials, hidden: int) -> bool:
    inputs = trials.space.inputs
    is_large = inputs.shape[1] * hidden >= aligned.MANY_WEIGHTS and len(trials) >= _BLOCK
    return (
        is_large and np.count_nonzero(inputs[:: 1 + len(inputs) // 64], axis=1).max() > 2 * _BLOCK
    )


def train(
    lower: Array, upper: Array, bias: Array, trials: Trials, rates: Array, epochs: int, rng: Rng
) -> tuple[Array, Array, Array]:
    """`lower` is the first layer's weights, and `upper` the hidden biases and each output's."""
    from scipy.linalg.blas import sgemm

    from ctaskfw_learners.kernels import backprop, generator

    hidden, k, inputs = lower.shape[1], len(bias), trials.space.inputs.astype(np.float32)
    lower, bias = aligned.copy(lower), aligned.copy(bias)
    # After the upper rows come each trial's summed input, and then its blame.
    rows = aligned.copy(np.concatenate([upper, np.zeros((2 * _BLOCK, hidden))]))
    summed, blames = np.split(rows[1 + k :], 2)
    networks = backprop.Networks(rows.reshape(-1), bias, aligned.ones(hidden), hidden, rows.size)
    places = (1 + k + np.arange(2 * _BLOCK)) * rows.shape[1]
    offsets = np.c_[np.tile(places[:_BLOCK], (_BLOCK, 1)), places[_BLOCK:]].ravel()
    values = np.ones((_BLOCK, _BLOCK + 1), np.float32)
    targets, steps = np.zeros((2, _BLOCK, k), np.float32)
    lessons = backprop.Lessons(
        offsets,
        values.ravel(),
        places,
        targets.ravel(),
        steps.ravel(),
        np.empty(_BLOCK + 1),
        np.empty(k),
    )
    activity = backprop.Activity.of(1, hidden, k, _BLOCK)
    counting = np.arange(_BLOCK, dtype=np.uint32)
    once = np.zeros(1, int), np.empty((0, 0, 0), np.uint32), np.empty((0, len(bias)), np.float32)
    order = np.arange(len(trials), dtype=np.uint32)
    seed = generator.seeds(rng) if epochs > 1 else order  # One pass draws nothing.
    scratch = np.zeros(aligned.padded(len(order)), np.uint32)
    for epoch in range(epochs):
        if epoch:
            generator.reshuffle(order, seed, scratch)
        for start in range(0, len(order), _BLOCK):
            block = order[start : start + _BLOCK]
            x, n = inputs[trials.rows[block]], len(block)
            np.matmul(x, lower, out=summed[:n])
            values[:n, :n], blames[:] = x @ x.T, 0
            targets[:n], steps[:n] = trials.targets[block], rates[block]
            backprop.train(networks, lessons, activity, counting[None, :n], *once)
            sgemm(1, blames[:n].T, x.T, 1, lower.T, trans_b=True, overwrite_c=True)
    require_bounded(lower)
    require_bounded(rows[: 1 + k])
    return lower[:, :hidden].copy(), rows[: 1 + k, :hidden].copy(), bias[:k].copy()
