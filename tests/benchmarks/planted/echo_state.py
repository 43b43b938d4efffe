import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class EchoState:
    """A fixed recurrent reservoir, cleared between episodes, with a softmax readout that learns."""

    units: int = ctaskfw.param(40, 8, 200)
    radius: float = ctaskfw.param(0.8, 0, 0.99)
    rate: float = ctaskfw.param(0.5, 0, 1, learning_rate=True)

    def init(self, space, rng):
        w_in = rng.normal(0, 1, (self.units, space.n_inputs))
        w_rec = rng.normal(0, 1, (self.units, self.units))
        w_rec *= self.radius / np.abs(np.linalg.eigvals(w_rec)).max()
        bias = rng.normal(0, 0.5, self.units)
        return w_in, w_rec, bias, np.zeros((space.n_responses, self.units)), np.zeros(self.units)

    def act(self, state, x, trial):
        w_in, w_rec, bias, w_out, h = state
        if trial.first:
            h[:] = 0
        h[:] = np.tanh(w_in @ x + w_rec @ h + bias)
        return ctaskfw.softmax(w_out @ h)

    def update(self, state, x, outcome):
        w_in, w_rec, bias, w_out, h = state
        error = -ctaskfw.softmax(w_out @ h)
        error[outcome.answer] += 1
        w_out += 4 * self.rate * np.outer(error, h) / (1 + h @ h)
