"""The Kalman filter as a learner."""

import math
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Skip, Space, param, softmax
from ctaskfw_learners.teaching import is_about, named, target
from ctaskfw_learners.vectors import add, dot, times

_MOST_COVARIANCES = 20_000_000


class Posterior(NamedTuple):
    means: Array  # Responses × cues.
    # Responses × cues × cues: C less its first value, c·I.
    covariances: Array


@attrs.frozen
class Kalman:
    """A Gaussian posterior over the weights (Gershman 2015).

    C starts at c·I. On each trial: C += q·I;  k = Cx / (xᵀCx + r);  W += k δ;  C −= k xᵀC. So
    absent cues learn too. With rewards, only the chosen response's W and C change. P = softmax(gain
    · [xW + bonus · √(xᵀCx)]).
    """

    cite: ClassVar[str] = "Gershman (2015). PLoS Computational Biology 11(11): e1004567."
    feedback: ClassVar = "label", "reward"
    passive: ClassVar = True
    latents: ClassVar = "prediction_error", "uncertainty"
    invariants: ClassVar = "chunks", "relabel-inputs", "relabel-responses"
    c: float = param(1.0, 0, fit=(0.01, 100), doc="the prior variance of a weight")
    q: float = param(0.01, 0, fit=(0, 1), doc="the variance by which a weight drifts")
    r: float = param(1.0, 1e-6, doc="the variance of the outcome; only c/r and q/r matter")
    gain: float = param(3.0, 0, fit=(0, 20), doc="how decisively values become choices")
    bonus: float = param(0.0, -100, 100, fit=False, doc="the worth of uncertainty")

    def init(self, space: Space, rng: Rng) -> Posterior:
        responses, cues = space.n_responses, space.n_inputs
        if responses * cues**2 > _MOST_COVARIANCES:
            raise Skip(f"{cues:,} inputs have too many covariances")
        return Posterior(np.zeros((responses, cues)), np.zeros((responses, cues, cues)))

    def act(self, state: Posterior, x: Array) -> Array:
        values = np.empty(len(state.means))
        for k in range(len(values)):
            values[k] = dot(x, state.means[k])
            if self.bonus:
                variance = dot(x, self.spread(state.covariances[k], x))
                values[k] += self.bonus * math.sqrt(max(variance, 0.0))
        return softmax(values, self.gain)

    def update(self, state: Posterior, x: Array, outcome: Outcome) -> tuple[float, float]:
        latents = 0.0, 0.0
        for k in range(len(state.means)):
            if is_about(outcome, k):
                covariance = state.covariances[k]
                for i in range(len(x)):
                    covariance[i, i] += self.q
                spread = self.spread(covariance, x)
                error = target(outcome, k) - dot(x, state.means[k])
                variance = max(dot(x, spread), 0.0)
                add(state.means[k], error / (variance + self.r), spread)
                for i in range(len(x)):
                    add(covariance[i], -spread[i] / (variance + self.r), spread)
                latents = (error, math.sqrt(variance)) if k == named(outcome) else latents
        return latents

    def spread(self, covariance: Array, x: Array) -> Array:
        """Cx."""
        found = times(x, covariance)
        add(found, self.c, x)
        return found
