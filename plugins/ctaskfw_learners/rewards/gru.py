"""A recurrent network, for context that must be remembered."""

import math
from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Skip, Space, Trial, param, unchecked
from ctaskfw_learners.vectors import add, dot, exponentiate

_MOST_STEPS = 64  # A longer episode is learned from in parts.
_MOST_WEIGHTS = 20_000_000
# Compiled, a plain number would turn a whole expression into 64 bits, which halves its speed.
_f = np.float32
_HALF, _ONE = _f(0.5), _f(1)


class Net(NamedTuple):
    """Each of the first three has its weights, their gradient, and Adam's two running means of it.
    The last row of weights is the biases. Gates come in the order r, z, n."""

    to_gates: Array  # W.
    recurrent: Array  # U.
    to_output: Array  # V, transposed.
    counts: Array  # Steps of this episode so far, and Adam's steps.
    # By step. Inputs and hidden activity end with a 1, and `hidden` starts with the earlier state.
    inputs: Array
    hidden: Array
    gates: Array  # xW, then the gates themselves, and then the gradient for xW.
    heard: Array  # hU, and then the gradient for it.
    errors: Array  # P − t.
    probabilities: Array  # Of the latest step.


@attrs.frozen
class Gru:
    """A gated recurrent unit (Cho et al. 2014), trained through each episode.

    r = σ(xW_r + hU_r);  z = σ(xW_z + hU_z);  n = tanh(xW_n + r · hU_n);  h ← (1 − z) n + z h;
    P = softmax(hV) over the responses on offer, all with biases, in 32 bits. h starts at 0 in each
    episode. At its end, Adam takes one step down the summed cross-entropy. The first weights are
    uniform on ±1/√hidden.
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

        def layer(weights: Array) -> Array:
            return np.array([weights, *np.zeros((3, *weights.shape))], _f) / _f(math.sqrt(units))

        return Net(
            layer(rng.uniform(-1, 1, (inputs + 1, 3 * units))),
            layer(rng.uniform(-1, 1, (units + 1, 3 * units))),
            layer(rng.uniform(-1, 1, (units + 1, responses)).T).copy(),
            np.zeros(2, int),
            np.ones((_MOST_STEPS, inputs + 1), _f),
            np.ones((_MOST_STEPS + 1, units + 1), _f),
            np.zeros((_MOST_STEPS, 3 * units), _f),
            np.zeros((_MOST_STEPS, 3 * units), _f),
            np.zeros((_MOST_STEPS, responses), _f),
            np.zeros(responses),
        )

    def act(self, net: Net, x: Array, trial: Trial) -> Array:
        if trial.first or net.counts[0] == _MOST_STEPS:
            for j in range(self.hidden):
                net.hidden[0, j] = 0.0 if trial.first else net.hidden[_MOST_STEPS, j]
            net.counts[0] = 0
        t, probabilities = net.counts[0], net.probabilities
        for i in range(len(x)):
            net.inputs[t, i] = x[i]
        _forward(net, t)
        net.errors[t].fill(0.0)
        net.counts[0] += 1
        for k in range(len(probabilities)):
            probabilities[k] = dot(net.to_output[0, k], net.hidden[t + 1])
        exponentiate(probabilities, trial.options)
        return probabilities

    def update(self, net: Net, x: Array, outcome: Outcome) -> tuple[float]:
        t, probabilities = net.counts[0] - 1, net.probabilities
        add(net.errors[t], 1.0, probabilities)
        net.errors[t, outcome.answer] -= 1
        if outcome.done or net.counts[0] == _MOST_STEPS:
            find_gradients(net)
            net.counts[1] += 1
            for layer in net.to_gates, net.recurrent, net.to_output:
                _adam(layer, self.rate, net.counts[1])
        return (-math.log(max(probabilities[outcome.answer], 1e-300)),)


@unchecked
def _forward(net: Net, t: int) -> None:
    gates, heard, old, new = net.gates[t], net.heard[t], net.hidden[t], net.hidden[t + 1]
    units = len(old) - 1
    gates.fill(0)
    for i in range(net.inputs.shape[1]):
        if net.inputs[t, i]:
            add(gates, net.inputs[t, i], net.to_gates[0, i])
    np.dot(old, net.recurrent[0], heard)
    for j in range(2 * units):
        gates[j] = _HALF + _HALF * _tanh(_HALF * (gates[j] + heard[j]))
    r, z, n, to_n = gates, gates[units:], gates[2 * units :], heard[2 * units :]
    for j in range(units):
        n[j] = _tanh(n[j] + r[j] * to_n[j])
        new[j] = (_ONE - z[j]) * n[j] + z[j] * old[j]


@unchecked
def find_gradients(net: Net) -> None:
    """Of the episode's cross-entropy, for W, U and V, by backpropagation through time."""
    steps, units = net.counts[0], net.hidden.shape[1] - 1
    later, through_gates = np.zeros_like(net.hidden[0]), np.zeros_like(net.hidden[0])
    for t in range(steps - 1, -1, -1):
        add(later, _ONE, through_gates)
        for k in range(net.errors.shape[1]):
            add(later, net.errors[t, k], net.to_output[0, k])
        gates, heard, old = net.gates[t], net.heard[t], net.hidden[t]
        r, z, n, to_n = gates, gates[units:], gates[2 * units :], heard[2 * units :]
        for j in range(units):
            candidate = later[j] * (_ONE - z[j]) * (_ONE - n[j] * n[j])
            later[j] *= z[j]
            z[j], n[j] = later[j] * (old[j] - n[j]) * (_ONE - z[j]), candidate
        for j in range(units):
            r[j], to_n[j] = n[j] * to_n[j] * r[j] * (_ONE - r[j]), n[j] * r[j]
        for j in range(2 * units):
            heard[j] = gates[j]
        if t:
            np.dot(net.recurrent[0], heard, through_gates)
    np.dot(net.inputs[:steps].T, net.gates[:steps], net.to_gates[1])
    np.dot(net.hidden[:steps].T, net.heard[:steps], net.recurrent[1])
    np.dot(net.errors[:steps].T, net.hidden[1 : steps + 1], net.to_output[1])


@unchecked
def _adam(layer: Array, rate: float, step: int) -> None:
    planes = layer.reshape(4, -1)
    weights, slopes, first, second = planes[0], planes[1], planes[2], planes[3]
    correction = math.sqrt(1 - 0.999**step)
    size, floor = _f(rate * correction / (1 - 0.9**step)), _f(1e-8 * correction)
    tiny = _f(1e-15)  # A mean that fades would become denormal, which is slow.
    kept, taken, kept_square, taken_square = _f(0.9), _f(0.1), _f(0.999), _f(0.001)
    for i in range(len(weights)):
        slope = slopes[i] + tiny
        mean = first[i] = kept * first[i] + taken * slope
        square = second[i] = kept_square * second[i] + taken_square * slope * slope
        weights[i] -= size * mean / (np.sqrt(square) + floor)


def _tanh(x: Any) -> Any:
    """To 32 bits, in arithmetic that a loop can do for many units at once: five terms of Lambert's
    continued fraction give tanh(x / 4) as p / q, and the angle is then doubled twice."""
    y = min(max(x, _f(-9)), _f(9)) * _f(0.25)
    p = y * (_f(945) + y * y * (_f(105) + y * y))
    q = _f(945) + y * y * (_f(420) + y * y * _f(15))
    p, q = (p + p) * q, p * p + q * q
    return (p + p) * q / (p * p + q * q)
