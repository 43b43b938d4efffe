"""Small pieces that several learners share."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ctaskfw import Array, Diverged
from ctaskfw_learners.aligned import MANY_WEIGHTS

# A logistic unit is saturated at 40, so weights like this come only from steps that ran away.
_LARGEST_WEIGHT = 1e3
_WORK_PER_CALL = 1e9


def logistic(z: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * z))


def precision_for(weights: Array) -> Any:
    """The kernels work in 32 bits. With many weights, more is not worth its time."""
    return np.float32 if weights.size >= MANY_WEIGHTS else float


def softplus(z: Array) -> Array:
    return np.asarray(np.maximum(z, 0) + np.log1p(np.exp(-abs(z))))


def softmax(scores: Array) -> Array:
    # Responses are few and rows many, so NumPy is far faster down the columns.
    columns = np.array(scores.T, float, order="C")
    odds = np.exp(columns - columns.max(axis=0))
    return np.asarray((odds / odds.sum(axis=0)).T)


def log_sum_exp(terms: Array, axis: int = -1) -> Array:
    largest = terms.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(terms - largest).sum(axis=axis)) + largest.squeeze(axis))


def sparse(inputs: Array) -> tuple[Array, Array]:
    """The columns and values of each row's active inputs, padded with zeros to one length."""
    active = max(1, np.count_nonzero(inputs, axis=1).max())
    columns = np.argsort(inputs == 0, axis=1, kind="stable")[:, :active]
    return np.ascontiguousarray(columns), np.take_along_axis(inputs, columns, axis=1)


def constant(values: Any, dtype: Any = float) -> Array:
    """A read-only array, which copies of a state share."""
    array = np.array(values, dtype, order="C")
    array.flags.writeable = False
    return array


def require_bounded(weights: Array, parameter: str = "rate") -> None:
    if not abs(weights).max(initial=0) < _LARGEST_WEIGHT:
        raise Diverged(f"the weights ran away; lower '{parameter}'")


def stints(repeats: int, work: float) -> Iterator[range]:
    """Split repeats of some work into short kernel calls, since Ctrl-C waits for a call to end."""
    size = max(1, int(_WORK_PER_CALL / max(work, 1)))
    return (range(start, min(start + size, repeats)) for start in range(0, repeats, size))
