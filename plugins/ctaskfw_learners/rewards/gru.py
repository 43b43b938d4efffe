"""A recurrent network, for context that must be remembered."""

import math
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Skip, Space, Trial, param, softmax
from ctaskfw_learners.vectors import add, times

_MOST_STEPS = 64  # A longer episode is learned from in parts.
_MOST_WEIGHTS = 20_000_000


class Net(NamedTuple):
    """Each of the first three has its weights, and then Adam's two running means of their
    gradients. The last row of weights is the biases. Gates come in the order r, z, n."""

    to_gates: Array  # W.
    recurrent: Array  # U.
    to_output: Array  # V.
    counts: Array  # Steps of this episode so far, and Adam's steps.
    # By step. Inputs and hidden activity end with a 1, and `hidden` starts with the earlier state.
    inputs: Array
    hidden: Array
    gates: Array  # r, z, n, and the recurrent input to n.
    errors: Array  # P − t.
    probabilities: Array  # Of the latest step.


@attrs.frozen
class Gru:
    """A gated recurrent unit (Cho et al. 2014), trained through each episode.

    r = σ(xW_r + hU_r);  z = σ(xW_z + hU_z);  n = tanh(xW_n + r · hU_n);  h ← (1 − z) n + z h;
    P = softmax(hV), all with biases. h starts at 0 in each episode. At its end, Adam takes one step
    down the summed cross-entropy. The first weights are uniform on ±1/√hidden.
    """

    cite: ClassVar[str] = "Cho et al. (2014). Proceedings of EMNLP: 1724."
    latents: ClassVar = ("surprise",)
    invariants: ClassVar = "chunks", "rate-0"
    hidden: int = param(32, 1, 2000, doc="recurrent units")
    rate: float = param(0.005, 0, fit=(0, 0.1), doc="Adam's learning rate")

    def init(self, space: Space, rng: Rng) -> Net:
        units, inputs, responses = self.hidden, space.n_inputs, space.n_responses
        if (inputs + units) * 3 * units > _MOST_WEIGHTS:
            raise Skip(f"it would have over {_MOST_WEIGHTS:,} weights")

        def layer(rows: int, columns: int) -> Array:
            whole = np.zeros((3, rows + 1, columns))
            whole[0] = rng.uniform(-1, 1, whole.shape[1:]) / math.sqrt(units)
            return whole

        return Net(
            layer(inputs, 3 * units),
            layer(units, 3 * units),
            layer(units, responses),
            np.zeros(2, int),
            np.ones((_MOST_STEPS, inputs + 1)),
            np.ones((_MOST_STEPS + 1, units + 1)),
            np.zeros((_MOST_STEPS, 4, units)),
            np.zeros((_MOST_STEPS, responses)),
            np.zeros(responses),
        )

    def act(self, net: Net, x: Array, trial: Trial) -> Array:
        if trial.first or net.counts[0] == _MOST_STEPS:
            for j in range(self.hidden):
                net.hidden[0, j] = 0.0 if trial.first else net.hidden[_MOST_STEPS, j]
            net.counts[0] = 0
        t, units = net.counts[0], self.hidden
        for i in range(len(x)):
            net.inputs[t, i] = x[i]
        fed, recalled = times(net.inputs[t], net.to_gates[0]), net.hidden[t] @ net.recurrent[0]
        gates, old, new = net.gates[t], net.hidden[t], net.hidden[t + 1]
        for j in range(units):
            r = gates[0, j] = _logistic(fed[j] + recalled[j])
            z = gates[1, j] = _logistic(fed[units + j] + recalled[units + j])
            gates[3, j] = recalled[2 * units + j]
            n = gates[2, j] = 2 * _logistic(2 * (fed[2 * units + j] + r * gates[3, j])) - 1
            new[j] = (1 - z) * n + z * old[j]
        net.errors[t].fill(0.0)
        net.counts[0] += 1
        probabilities = softmax(new @ net.to_output[0])
        for k in range(len(probabilities)):
            net.probabilities[k] = probabilities[k]
        return probabilities

    def update(self, net: Net, x: Array, outcome: Outcome) -> tuple[float]:
        t, probabilities = net.counts[0] - 1, net.probabilities
        add(net.errors[t], 1.0, probabilities)
        net.errors[t, outcome.answer] -= 1
        if outcome.done or net.counts[0] == _MOST_STEPS:
            to_gates, recurrent, to_output = gradients(net)
            net.counts[1] += 1
            _adam(net.to_gates, to_gates, self.rate, net.counts[1])
            _adam(net.recurrent, recurrent, self.rate, net.counts[1])
            _adam(net.to_output, to_output, self.rate, net.counts[1])
        return (-math.log(max(probabilities[outcome.answer], 1e-300)),)


def gradients(net: Net) -> tuple[Array, Array, Array]:
    """Of the episode's cross-entropy, for W, U and V, by backpropagation through time."""
    steps, units = net.counts[0], net.gates.shape[2]
    by_fed, by_recalled = np.empty((steps, 3 * units)), np.empty((steps, 3 * units))
    later = np.zeros(units + 1)
    for t in range(steps - 1, -1, -1):
        add(later, 1.0, net.to_output[0] @ net.errors[t])
        gates, old, fed, recalled = net.gates[t], net.hidden[t], by_fed[t], by_recalled[t]
        for j in range(units):
            r, z, n = gates[0, j], gates[1, j], gates[2, j]
            candidate = fed[2 * units + j] = later[j] * (1 - z) * (1 - n * n)
            recalled[2 * units + j] = candidate * r
            fed[j] = recalled[j] = candidate * gates[3, j] * r * (1 - r)
            fed[units + j] = recalled[units + j] = later[j] * (old[j] - n) * z * (1 - z)
            later[j] *= z
        add(later, 1.0, net.recurrent[0] @ recalled)
    return (
        net.inputs[:steps].T @ by_fed,
        net.hidden[:steps].T @ by_recalled,
        net.hidden[1 : steps + 1].T @ net.errors[:steps],
    )


def _adam(layer: Array, gradient: Array, rate: float, step: int) -> None:
    weights = layer[0].ravel()
    first = layer[1].ravel()
    second = layer[2].ravel()
    slopes = gradient.ravel()
    correction = math.sqrt(1 - 0.999**step)
    size, floor = rate * correction / (1 - 0.9**step), 1e-8 * correction
    for i in range(min(min(len(weights), len(slopes)), min(len(first), len(second)))):
        # The tiny term keeps a mean that fades from becoming denormal, which is very slow.
        mean = first[i] = 0.9 * first[i] + 0.1 * slopes[i] + 1e-200
        square = second[i] = 0.999 * second[i] + 0.001 * slopes[i] ** 2 + 1e-200
        weights[i] -= size * mean / (math.sqrt(square) + floor)


def _logistic(z: float) -> float:
    return 1 / (1 + math.exp(-max(z, -700.0)))
