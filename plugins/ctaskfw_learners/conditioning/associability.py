"""Two rival accounts of how a cue's associability α changes."""

from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Diverged, Outcome, Rng, Space, param, softmax
from ctaskfw_learners.teaching import errors_of, is_about, named, require_strengths, target
from ctaskfw_learners.vectors import add, dot, largest, times

_SYMMETRIC = "chunks", "rate-0", "relabel-inputs", "relabel-responses"
_RUNAWAY = 1e9


class Cues(NamedTuple):
    weights: Array  # Cues × responses.
    associability: Array


@attrs.frozen
class PearceHall:
    """The hybrid of Rescorla-Wagner and Pearce-Hall: surprise draws attention (Li et al. 2011).

    ΔW_i = rate · α_i x_i δ; then, for present cues, α_i += eta · (min(1, ‖δ‖) − α_i), from α = 1.
    ‖·‖ is the largest absolute component, and P = softmax(gain · xW).
    """

    cite: ClassVar[str] = (
        "Li, Schiller, Schoenbaum, Phelps & Daw (2011). Nature Neuroscience 14: 1250."
    )
    feedback: ClassVar = "label", "reward"
    passive: ClassVar = True
    latents: ClassVar = "prediction_error", "associability"
    invariants: ClassVar = _SYMMETRIC
    rate: float | None = param(None, 0, 1, doc="κ; none means 0.2, or less past 5 active cues")
    eta: float = param(0.3, 0, 1, doc="η, how fast associability follows surprise")
    gain: float = param(3.0, 0, 20, doc="how decisively outputs become choices")

    def init(self, space: Space, rng: Rng) -> Cues:
        return Cues(np.zeros((space.n_inputs, space.n_responses)), np.ones(space.n_inputs))

    def act(self, state: Cues, x: Array) -> Array:
        return softmax(times(x, state.weights), self.gain)

    def update(self, state: Cues, x: Array, outcome: Outcome) -> tuple[float, float]:
        errors, alpha = errors_of(outcome, times(x, state.weights)), state.associability
        surprise, before = largest(errors), dot(alpha, x)
        if not surprise < _RUNAWAY:
            raise Diverged("the weights ran away; lower 'rate'")
        rate = 1 / max(5.0, dot(x, x)) if self.rate is None else self.rate
        for i in range(len(x)):
            if x[i]:
                add(state.weights[i], rate * alpha[i] * x[i], errors)
                alpha[i] += self.eta * (min(1.0, surprise) - alpha[i])
        return errors[named(outcome)], before

    def require_stable(self, space: Space) -> None:
        energy = (space.inputs**2).sum(axis=1).max(initial=0)
        if (self.rate or 0) * energy >= 2:
            raise Diverged(f"with {energy:.4g} active cues, lower 'rate' to under {2 / energy:.4g}")


@attrs.frozen
class Mackintosh:
    """The best predictor draws attention (Mackintosh 1975; the α rule of Le Pelley et al. 2016).

    Each present cue has its own error: ΔW_i = rate · α_i (t − W_i), and
    Δα_i = eta · (‖t − (o − W_i)‖ − ‖t − W_i‖), from α = 0.5 and within 0.1 to 1. A cue counts by
    its strength x_i, from 0 to 1, and P = softmax(gain · xW).
    """

    cite: ClassVar[str] = (
        "Mackintosh (1975). Psychological Review 82: 276.\n"
        "Le Pelley, Mitchell, Beesley, George & Wills (2016). Psychological Bulletin 142: 1111."
    )
    feedback: ClassVar = "label", "reward"
    passive: ClassVar = True
    latents: ClassVar = ("associability",)
    invariants: ClassVar = _SYMMETRIC
    rate: float = param(0.2, 0, 1, doc="the learning rate")
    eta: float = param(0.3, 0, 1, doc="η, how fast associability changes")
    gain: float = param(3.0, 0, 20, doc="how decisively outputs become choices")

    def init(self, space: Space, rng: Rng) -> Cues:
        require_strengths(space)
        return Cues(np.zeros((space.n_inputs, space.n_responses)), np.full(space.n_inputs, 0.5))

    def act(self, state: Cues, x: Array) -> Array:
        return softmax(times(x, state.weights), self.gain)

    def update(self, state: Cues, x: Array, outcome: Outcome) -> tuple[float]:
        outputs, alpha = times(x, state.weights), state.associability
        before = dot(alpha, x)
        for i in range(len(x)):
            if not x[i]:
                continue
            weights, own, others = state.weights[i], 0.0, 0.0
            for k in range(len(outputs)):
                if is_about(outcome, k):
                    error = target(outcome, k) - weights[k]
                    own = max(own, abs(error))
                    others = max(others, abs(target(outcome, k) - outputs[k] + x[i] * weights[k]))
                    weights[k] += self.rate * alpha[i] * x[i] * error
            alpha[i] = min(1.0, max(0.1, alpha[i] + self.eta * x[i] * (others - own)))
        return (before,)
