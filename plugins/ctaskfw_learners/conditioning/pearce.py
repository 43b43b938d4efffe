"""Pearce's configural theory."""

import math
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Space, param, softmax
from ctaskfw_learners.numerics import constant
from ctaskfw_learners.teaching import errors_of, named
from ctaskfw_learners.vectors import add, dot, times


class Patterns(NamedTuple):
    directions: Array  # Inputs × patterns: the trained ones, each of length 1.
    strengths: Array  # Patterns × responses.


@attrs.frozen
class Pearce:
    """Whole patterns are learned about, and generalise by their overlap (Pearce 1987, 1994).

    s_j = (x·e_j / |x||e_j|)^d;  o = Σ_j s_j V_j;  P = softmax(gain · o). Only the present pattern
    learns: ΔV = rate · δ. With d = 2, s is shared² / (n₁ n₂).
    """

    cite: ClassVar[str] = "Pearce (1994). Psychological Review 101: 587."
    feedback: ClassVar = "label", "reward"
    passive: ClassVar = True
    latents: ClassVar = ("prediction_error",)
    invariants: ClassVar = "chunks", "rate-0", "relabel-inputs", "relabel-responses"
    rate: float = param(0.2, 0, 1, doc="β, the learning rate")
    d: float = param(2.0, 1, 20, doc="how sharply similarity falls")
    gain: float = param(3.0, 0, 20, doc="how decisively outputs become choices")

    def init(self, space: Space, rng: Rng) -> Patterns:
        space.require_inputs()
        lengths = np.linalg.norm(space.inputs, axis=1, keepdims=True).clip(1e-300)
        return Patterns(
            constant((space.inputs / lengths).T), np.zeros((len(lengths), space.n_responses))
        )

    def act(self, state: Patterns, x: Array) -> Array:
        return softmax(self.outputs(state, x), self.gain)

    def update(self, state: Patterns, x: Array, outcome: Outcome) -> tuple[float]:
        errors = errors_of(outcome, self.outputs(state, x))
        add(state.strengths[outcome.row], self.rate, errors)
        return (errors[named(outcome)],)

    def outputs(self, state: Patterns, x: Array) -> Array:
        found, length = np.zeros(state.strengths.shape[1]), math.sqrt(dot(x, x))
        for j, overlap in enumerate(times(x, state.directions)):
            if overlap > 0:
                add(found, (overlap / length) ** self.d, state.strengths[j])
        return found
