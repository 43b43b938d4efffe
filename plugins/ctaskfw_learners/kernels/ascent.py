"""The parameter update of every Boltzmann machine here."""

from typing import NamedTuple

from ctaskfw import Array
from ctaskfw_learners.aligned import LANES
from ctaskfw_learners.kernels.jit import kernel
from ctaskfw_learners.kernels.simd import fma, load, narrow, store


class Rule(NamedTuple):
    """`weights` counts the parameters that decay, which come before the biases.

    `connected` is 0 for each weight that must stay 0; it is empty if there are none.
    """

    rate: float
    momentum: float
    decay: float
    weights: int
    connected: Array


@kernel
def ascend(
    parameters: Array, velocity: Array, data: Array, model: Array, chains: int, rule: Rule
) -> None:
    """Follow the mean statistics of the data, less the model's, which are summed over chains.

    velocity ← momentum · velocity + rate · (gradient − decay · θ);  θ ← θ + velocity
    """
    like = narrow()
    for i in range(0, len(parameters), LANES):
        theta = load(like, parameters, i)
        gradient = fma(load(like, model, i), -1 / chains, load(like, data, i))
        if i < rule.weights:
            gradient = fma(theta, -rule.decay, gradient)
        if i < len(rule.connected):
            gradient = gradient * load(like, rule.connected, i)
        change = fma(gradient, rule.rate, load(like, velocity, i) * rule.momentum)
        store(velocity, i, change)
        store(parameters, i, theta + change)
