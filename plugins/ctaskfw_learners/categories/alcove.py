"""ALCOVE."""

import math
from functools import lru_cache
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Diverged, OneTrial, Outcome, Rng, Space, param, softmax
from ctaskfw_learners.categories.exemplars import Exemplars, exemplars_of, measure
from ctaskfw_learners.teaching import is_about, require_right_or_wrong, target
from ctaskfw_learners.vectors import add, dot
from ctaskfw_papers import NOSOFSKY

_RATE, _ATTENTION_RATE = 0.179, 0.409  # Those of Nosofsky et al. 1994.
_SAFE_OVERLAP = 2.5
_RUNAWAY = 1000


class Network(NamedTuple):
    weights: Array  # Responses × exemplars.
    attention: Array
    exemplars: Exemplars
    slowing: float  # Of the default rates.
    # What `act` works out, and `update` needs.
    distances: Array
    activations: Array
    outputs: Array
    blame: Array
    shifts: Array
    space: Space


@attrs.frozen
class Alcove(OneTrial):
    """An exemplar network that learns what to attend to (Kruschke 1992).

    a_j = exp(−c Σ_i α_i |e_ji − x_i|), with a node for each training item;  o_k = Σ_j w_kj a_j.
    Weights and attention descend the squared error from a humble teacher t. In Kruschke's form
    t is max(1, o) or min(−1, o), and P = softmax(phi · o). In that of Nosofsky et al. 1994, a wrong
    category's t is min(0, o), P(k) ∝ max(o_k, 0) + b, and attention always sums to 1. The defaults
    are their fit to the six types, with lower rates where many exemplars overlap.
    """

    cite: ClassVar[str] = f"Kruschke (1992). Psychological Review 99: 22.\n{NOSOFSKY}"
    feedback: ClassVar = "label", "reward"
    invariants: ClassVar = "chunks", "rate-0", "relabel-inputs", "relabel-responses"
    form: str = param("nosofsky", choices=("nosofsky", "kruschke"), doc="the version of the model")
    c: float = param(6.33, 0, fit=(0, 20), doc="specificity")
    rate: float | None = param(
        None, 0, fit=(0, 1), doc="learning rate of the weights; none means 0.179, or less"
    )
    attention_rate: float | None = param(
        None, 0, fit=(0, 1), doc="learning rate of attention; none means 0.409, or less"
    )
    b: float = param(0.011, 1e-6, fit=(1e-6, 2), doc="background noise, in Nosofsky's form")
    phi: float = param(2.0, 0, fit=(0, 20), doc="decisiveness, in Kruschke's form")

    @property
    def unused(self) -> tuple[str, ...]:
        return ("phi",) if self.is_nosofskys else ("b",)

    @property
    def is_nosofskys(self) -> bool:
        return self.form == "nosofsky"

    def init(self, space: Space, rng: Rng) -> Network:
        dimensions, responses, n = len(space.factors), space.n_responses, len(space.inputs)
        has_default = self.rate is None or self.attention_rate is None
        return Network(
            np.zeros((responses, n)),
            np.full(dimensions, 1 / dimensions),
            exemplars_of(space),
            min(1.0, _SAFE_OVERLAP / _overlap(space, self.c)) if has_default else 1.0,
            distances=np.zeros((dimensions, n)),
            activations=np.zeros(n),
            outputs=np.zeros(responses),
            blame=np.zeros(n),
            shifts=np.zeros(dimensions),
            space=space,
        )

    def act(self, net: Network, x: Array) -> Array:
        activations, outputs = net.activations, net.outputs
        measure(x, net.exemplars, net.distances)
        activations.fill(0.0)
        for i in range(len(net.attention)):
            add(activations, net.attention[i], net.distances[i])
        for j in range(len(activations)):
            activations[j] = math.exp(-self.c * activations[j])
        total = 0.0
        for k in range(len(outputs)):
            outputs[k] = dot(net.weights[k], activations)
            total += max(outputs[k], 0.0) + self.b
            if not abs(outputs[k]) < _RUNAWAY:
                raise Diverged("the weights ran away; lower 'rate' or 'attention_rate'")
        if not self.is_nosofskys:
            return softmax(outputs, self.phi)
        probabilities = np.empty(len(outputs))
        for k in range(len(outputs)):
            probabilities[k] = (max(outputs[k], 0.0) + self.b) / total
        return probabilities

    def update(self, net: Network, x: Array, outcome: Outcome) -> None:
        require_right_or_wrong(outcome)
        rate = _RATE * net.slowing if self.rate is None else self.rate
        floor, blame = 0.0 if self.is_nosofskys else -1.0, net.blame
        blame.fill(0.0)
        for k in range(len(net.outputs)):
            if is_about(outcome, k):
                output = net.outputs[k]
                error = (max(1.0, output) if target(outcome, k) else min(floor, output)) - output
                add(blame, error, net.weights[k])
                add(net.weights[k], rate * error, net.activations)
        for j in range(min(len(blame), len(net.activations))):
            blame[j] *= net.activations[j]
        self.shift_attention(net)

    def shift_attention(self, net: Network) -> None:
        attention, shifts, given = net.attention, net.shifts, self.attention_rate
        rate = _ATTENTION_RATE * net.slowing if given is None else given
        for i in range(len(attention)):
            shifts[i] = -rate * self.c * dot(net.blame, net.distances[i])
        mean = shifts.sum() / len(shifts) if self.is_nosofskys else 0.0
        for i in range(len(attention)):
            attention[i] = max(0.0, attention[i] + shifts[i] - mean)
        if self.is_nosofskys:
            total = attention.sum()
            for i in range(len(attention)):
                attention[i] /= total


@lru_cache(maxsize=16)
def _overlap(space: Space, c: float) -> float:
    """The mean of Σ_j a_j over some of the trained items, before attention has moved."""
    inputs = space.inputs
    # A change of level moves two inputs.
    halves = np.where(exemplars_of(space).is_category[exemplars_of(space).dimension], 0.5, 1)
    sample = inputs[:: -(-len(inputs) // 32)]
    sums = [np.exp(-c * abs(inputs - x) @ halves / len(space.factors)).sum() for x in sample]
    return float(np.mean(sums))
