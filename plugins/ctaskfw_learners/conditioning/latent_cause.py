"""Inferring the causes behind trials."""

import math
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Space, param, softmax
from ctaskfw_learners.teaching import require_strengths
from ctaskfw_learners.vectors import add


class Causes(NamedTuple):
    trials: Array
    cues: Array  # Causes × cues: the trials that had each.
    answers: Array  # Causes × responses.
    last: Array


@attrs.frozen
class LatentCause:
    """Each trial is put down to its likeliest cause (Gershman & Niv 2012; local MAP).

    A cause's prior is its n trials, or alpha for a new one. It gives cue i with the chance
    p_i = (f_i + a) / (n + 2a), and answer k with q_k = (y_k + a) / (n + Ka). With
    w ∝ prior · Π_i p_i^x_i (1 − p_i)^(1 − x_i), P(k) = Σ w q_k. The trial then joins the cause with
    the largest w q_answer. Absent cues are evidence too.
    """

    cite: ClassVar[str] = "Gershman & Niv (2012). Learning & Behavior 40: 255."
    passive: ClassVar = True
    latents: ClassVar = "cause", "causes"
    invariants: ClassVar = ("chunks",)
    alpha: float = param(1.0, 0, 10, doc="α, the readiness to infer a new cause")
    a: float = param(1.0, 0.5, 1.5, doc="imagined trials with and without each cue and answer")
    stickiness: float = param(0.0, 0, 5, doc="added to the last cause's prior")
    causes: int = param(10, 1, 1000, doc="the most causes")

    def init(self, space: Space, rng: Rng) -> Causes:
        require_strengths(space)
        cues, answers = (np.zeros((self.causes, n)) for n in (space.n_inputs, space.n_responses))
        return Causes(np.zeros(self.causes), cues, answers, np.full(1, -1))

    def act(self, state: Causes, x: Array) -> Array:
        weights, probabilities = self.posterior(state, x), np.zeros(state.answers.shape[1])
        for cause in range(len(weights)):
            for k in range(len(probabilities)):
                probabilities[k] += weights[cause] * self.chance(state, cause, k)
        return probabilities

    def update(self, state: Causes, x: Array, outcome: Outcome) -> tuple[float, float]:
        weights = self.posterior(state, x)
        for cause in range(len(weights)):
            weights[cause] *= self.chance(state, cause, outcome.answer)
        chosen = 0
        for cause in range(len(weights)):  # A tie goes to the oldest.
            chosen = cause if weights[cause] > weights[chosen] * (1 + 1e-12) else chosen
        state.trials[chosen] += 1
        state.answers[chosen, outcome.answer] += 1
        add(state.cues[chosen], 1.0, x)
        state.last[0] = chosen
        return chosen + 1.0, np.count_nonzero(state.trials) * 1.0

    def posterior(self, state: Causes, x: Array) -> Array:
        """Over the causes so far and, if there is room, a new one."""
        scores = np.empty(min(int(np.count_nonzero(state.trials)) + 1, self.causes))
        for cause in range(len(scores)):
            n = state.trials[cause]
            prior = n + self.stickiness * (cause == state.last[0]) if n else self.alpha
            scores[cause] = math.log(max(prior, 1e-300)) - len(x) * math.log(n + 2 * self.a)
            for i in range(len(x)):
                present = state.cues[cause, i]
                if x[i]:
                    scores[cause] += x[i] * math.log(present + self.a)
                if x[i] != 1:
                    scores[cause] += (1 - x[i]) * math.log(n - present + self.a)
        return softmax(scores)

    def chance(self, state: Causes, cause: int, answer: int) -> float:
        imagined = self.a * state.answers.shape[1]
        return float((state.answers[cause, answer] + self.a) / (state.trials[cause] + imagined))
