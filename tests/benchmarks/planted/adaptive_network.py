import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class AdaptiveNetwork:
    """A one-layer network with the normalised delta rule, a softmax choice and lapses."""

    rate: float = ctaskfw.param(0.2, 0, 1, learning_rate=True)
    gain: float = ctaskfw.param(5.0, 0, 30)
    lapse: float = ctaskfw.param(0.0, 0, 0.5)

    passive = True
    latents = ("surprise",)

    def init(self, space, rng):
        return np.zeros((space.n_responses, space.n_inputs))

    def act(self, w, x):
        p = ctaskfw.softmax(w @ x, self.gain)
        return (1 - self.lapse) * p + self.lapse / len(p)

    def update(self, w, x, outcome):
        error = -(w @ x)
        error[outcome.answer] += 1
        step = self.rate / max(1.0, x @ x)
        for i in range(len(x)):
            w[:, i] += step * error * x[i]
        return np.abs(error).sum()
