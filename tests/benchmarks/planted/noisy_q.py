import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class NoisyQ:
    """Q-learning with noise in each update, in proportion to the prediction error."""

    rate: float = ctaskfw.param(0.3, 0, 1, learning_rate=True)
    noise: float = ctaskfw.param(0.3, 0, 1)
    discount: float = ctaskfw.param(0.9, 0, 1)
    gain: float = ctaskfw.param(6.0, 0, 30)

    feedback = ("reward",)
    latents = ("prediction_error",)

    def init(self, space, rng):
        return np.zeros((space.n_rows, space.n_responses))

    def act(self, q, x, trial):
        values = np.where(trial.options, q[trial.row], -np.inf)
        values = np.where(trial.options, values - values.max(), 0.0)
        return ctaskfw.softmax(values, self.gain)

    def update(self, q, x, outcome):
        target = outcome.reward
        if outcome.truncated or not outcome.done:
            target += self.discount * q[outcome.next_row][outcome.next_options].max()
        delta = target - q[outcome.row, outcome.response]
        slip = self.noise * abs(delta) * outcome.rng.normal()
        q[outcome.row, outcome.response] += self.rate * (delta + slip)
        return delta
