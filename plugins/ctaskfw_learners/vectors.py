"""Small steps of arithmetic for one-trial learners. Compiled, they make no arrays on the way."""

import math

import numpy as np

from ctaskfw import Array, unchecked


@unchecked
def add(totals: Array, scale: float | np.float32, values: Array) -> None:
    """totals += scale · values, as far as the shorter goes."""
    for j in range(min(len(totals), len(values))):
        totals[j] += scale * values[j]


def dot(first: Array, second: Array) -> float:
    total = 0.0
    for j in range(min(len(first), len(second))):
        total += first[j] * second[j]
    return total


def times(x: Array, weights: Array) -> Array:
    """xW, skipping the inputs that are 0."""
    outputs = np.zeros(weights.shape[1])
    for i in range(len(x)):
        if x[i]:
            add(outputs, x[i], weights[i])
    return outputs


def largest(values: Array) -> float:
    """The largest absolute value."""
    found = 0.0
    for value in values:
        found = max(found, abs(value))
    return found


def normalise(values: Array) -> None:
    """Make them sum to 1, equally if they are all 0."""
    total = 0.0
    for value in values:
        total += value
    for j in range(len(values)):
        values[j] = values[j] / total if total else 1 / len(values)


def exponentiate(scores: Array, options: Array) -> None:
    """Turn scores into their softmax over the options, in place."""
    top = -math.inf
    for k in range(len(scores)):
        top = max(top, scores[k]) if options[k] else top
    for k in range(len(scores)):
        scores[k] = math.exp(scores[k] - top) if options[k] else 0.0
    normalise(scores)


def lapse_by(probabilities: Array, lapse: float, options: Array) -> None:
    """With the chance `lapse`, any of the options is as likely as another."""
    offered = 0
    for is_offered in options:
        offered += is_offered
    for k in range(len(probabilities)):
        probabilities[k] = (1 - lapse) * probabilities[k] + lapse * options[k] / offered
