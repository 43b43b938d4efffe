import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class BayesBandit:
    """A Kalman filter on each arm's payoff, with a bonus for uncertainty. It ignores the stimulus."""

    drift: float = ctaskfw.param(0.02, 0, 1)
    bonus: float = ctaskfw.param(0.2, 0, 2)
    gain: float = ctaskfw.param(5.0, 0, 30)

    feedback = ("reward",)

    def init(self, space, rng):
        return np.zeros(space.n_responses), np.ones(space.n_responses)

    def act(self, state, x):
        mean, variance = state
        values = self.gain * (mean + self.bonus * np.sqrt(variance))
        weights = np.exp(values - values.max())
        return weights / weights.sum()

    def update(self, state, x, outcome):
        mean, variance = state
        arm = outcome.response
        k = variance[arm] / (variance[arm] + 0.5)
        mean[arm] += k * (outcome.reward - mean[arm])
        variance[arm] *= 1 - k
        variance += self.drift
