"""Perception, and its loss, in a trained deep Boltzmann machine (after Reichert et al. 2013)."""

from collections.abc import Iterator

import numpy as np

from ctaskfw import Array, Rng
from ctaskfw_learners.boltzmann.chains import Chains
from ctaskfw_learners.boltzmann.network import Network
from ctaskfw_learners.numerics import logistic


class Perceiver:
    """Chains with their inputs clamped.

    `balance` is acetylcholine's α: a layer's input is scaled by 2α from below and by 2(1 − α) from
    above. The top layer has only one source, which is left as it is.
    """

    def __init__(self, network: Network, chains: int, rng: Rng, balance: float = 0.5) -> None:
        self._network = network
        free = np.arange(network.units) >= network.inputs
        self._chains = Chains(network, np.zeros((chains, network.units)), rng, free)
        layers = network.layers
        for below, layer, above in zip(layers, layers[1:], layers[2:], strict=False):
            self._chains.weights[below, layer] *= 2 * balance
            self._chains.weights[above, layer] *= 2 * (1 - balance)

    def look(self, inputs: Array, steps: int) -> tuple[Array, Array]:
        """One trial, from silence. Returns each unit's mean activity, and the last states."""
        self._chains.restart(self._network.clamped(inputs))
        states = np.array([self._chains.step() for _ in range(steps)])
        return states.mean(axis=(0, 1)), states[-1]

    def adapt(self, inputs: Array, normal: Array, rate: float, steps: int) -> Iterator[Array]:
        """Homeostasis, trial after trial: c ← c + rate · (normal activity − present activity)."""
        hidden = self._network.hidden
        while True:
            activity, states = self.look(inputs, steps)
            yield states
            self._chains.bias[hidden] += rate * (normal - activity)[hidden]


def decode(network: Network, states: Array) -> Array:
    """The picture that the top layer stands for: one pass down, with doubled weights to make up
    for the missing input from below."""
    layers = network.layers[: len(network.sizes)]
    activity = states[:, layers[-1]]
    for below, above in zip(layers[-2::-1], layers[:0:-1], strict=True):
        gain = 1 if below is layers[0] else 2
        activity = logistic(gain * activity @ network.weights[above, below] + network.bias[below])
    return activity


def quality(pictures: Array, shapes: Array) -> Array:
    """Each picture's best normalised correlation with any of the shapes."""

    def unit(rows: Array) -> Array:
        centred = rows - rows.mean(axis=1, keepdims=True)
        return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9))

    return np.asarray((unit(pictures) @ unit(shapes).T).max(axis=1))
