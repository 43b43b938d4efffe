"""EXIT."""

import math
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Diverged, Outcome, Rng, Space, param, softmax
from ctaskfw_learners.numerics import constant
from ctaskfw_learners.teaching import errors_of, require_strengths
from ctaskfw_learners.vectors import add, dot, largest, times

_SHIFTS = 10
_RUNAWAY = 1e6


class Network(NamedTuple):
    weights: Array  # Cues × responses.
    attention_weights: Array  # U, cues × exemplars.
    is_met: Array  # For each exemplar.
    exemplars: Array  # Cues × exemplars.
    sizes: Array  # Each exemplar's sum over the cues that are no bias.
    is_bias: Array  # For each cue: is it on in every trial?


@attrs.frozen
class Exit:
    """Attention shifts quickly away from cues that cause error, and that is learned (Kruschke
    2001).

    a_j = exp(−c Σ_i σ_i |e_ji − x_i|);  g_i = x_i σ_i exp(Σ_j a_j U_ji);  α = g / ‖g‖_p;  o = αW;
    P = softmax(phi · o). After the answer, g takes ten steps down the squared error. Then
    ΔW_i = rate · α_i δ, and U moves towards the new g. The defaults are those of catlearn's fit to
    the inverse base-rate effect.
    """

    cite: ClassVar[str] = "Kruschke (2001). Journal of Mathematical Psychology 45: 812."
    passive: ClassVar = True
    latents: ClassVar = ("error",)
    invariants: ClassVar = "chunks", "rate-0", "relabel-responses"
    inapplicable: ClassVar = {
        "learns-quantities": "attention is shared among the cues, whatever their strengths"
    }
    c: float = param(2.87, 0, 20, doc="specificity")
    p: float = param(2.48, 1.01, 10, doc="how little the cues compete for attention")
    phi: float = param(4.42, 0, 20, doc="decisiveness")
    shift_rate: float = param(4.42, 0, 20, doc="λ_g, of attention within a trial")
    rate: float = param(0.222, 0, 1, doc="λ_w, of the weights", learning_rate=True)
    exemplar_rate: float = param(1.13, 0, 20, doc="λ_x, of attention for each exemplar")
    bias_salience: float = param(0.401, 0, 1, doc="σ of a cue that is always on; others have 1")

    def init(self, space: Space, rng: Rng) -> Network:
        require_strengths(space)
        exemplars = space.inputs
        is_bias = (exemplars == 1).all(axis=0) & (len(exemplars) > 1)
        return Network(
            np.zeros((space.n_inputs, space.n_responses)),
            np.zeros(exemplars.shape[::-1]),
            np.zeros(len(exemplars), bool),
            constant(exemplars.T),
            constant(abs(exemplars[:, ~is_bias]).sum(axis=1)),
            constant(is_bias, bool),
        )

    def act(self, net: Network, x: Array) -> Array:
        gains = self.gains(net, x, self.activations(net, x))
        return softmax(times(self.attention(gains)[0], net.weights), self.phi)

    def update(self, net: Network, x: Array, outcome: Outcome) -> tuple[float]:
        net.is_met[outcome.row] = True
        activations = self.activations(net, x)
        first = self.gains(net, x, activations)
        gains = first.copy()
        for shift in range(_SHIFTS + 1):
            attention, norm = self.attention(gains)
            outputs = times(attention, net.weights)
            errors = errors_of(outcome, outputs)
            for i in range(len(x) if shift < _SHIFTS and norm else 0):
                if x[i]:
                    pull = dot(errors, net.weights[i]) * x[i]
                    pull -= attention[i] ** (self.p - 1) * dot(errors, outputs)
                    gains[i] = max(0.0, gains[i] + self.shift_rate * pull / norm)
        if not largest(errors) < _RUNAWAY:
            raise Diverged("the weights ran away; lower 'rate'")
        for i in range(len(x)):
            if x[i]:
                add(net.weights[i], self.rate * attention[i], errors)
                change = self.exemplar_rate * (gains[i] - first[i]) * first[i]
                for j in range(len(activations)):
                    net.attention_weights[i, j] += change * activations[j] * net.exemplars[i, j]
        return (largest(errors),)

    def salience(self, net: Network, cue: int) -> float:
        return self.bias_salience if net.is_bias[cue] else 1.0

    def activations(self, net: Network, x: Array) -> Array:
        """Distances start as those from a blank, so that absent cues cost no time."""
        found = net.sizes.copy()
        for i in range(len(x)):
            if x[i] or net.is_bias[i]:
                salience, stored = self.salience(net, i), net.exemplars[i]
                for j in range(len(found)):
                    counted = 0.0 if net.is_bias[i] else abs(stored[j])
                    found[j] += salience * (abs(stored[j] - x[i]) - counted)
        for j in range(len(found)):
            found[j] = math.exp(-self.c * found[j]) if net.is_met[j] else 0.0
        return found

    def gains(self, net: Network, x: Array, activations: Array) -> Array:
        found = np.zeros(len(x))
        for i in range(len(x)):
            if x[i] > 0:
                learned = min(100.0, max(-100.0, dot(activations, net.attention_weights[i])))
                found[i] = x[i] * self.salience(net, i) * math.exp(learned)
        return found

    def attention(self, gains: Array) -> tuple[Array, float]:
        """α, and the norm that it was divided by."""
        top, total, attention = largest(gains), 0.0, np.zeros(len(gains))
        for gain in gains:
            if gain:
                total += (gain / top) ** self.p  # As shares of the largest, which cannot overflow.
        norm = top * total ** (1 / self.p)
        if norm:
            add(attention, 1 / norm, gains)
        return attention, norm
