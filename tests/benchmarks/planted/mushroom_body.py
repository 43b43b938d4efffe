import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class MushroomBody:
    """A sparse random expansion with a delta-rule readout, taught by answers or by right and wrong."""

    cells: int = ctaskfw.param(200, 50, 1000)
    sparsity: float = ctaskfw.param(0.1, 0.02, 0.5)
    rate: float = ctaskfw.param(0.3, 0, 1, learning_rate=True)
    gain: float = ctaskfw.param(6.0, 0, 30)

    feedback = ("label", "reward")

    def init(self, space, rng):
        wiring = rng.normal(size=(space.n_inputs + 1, self.cells))
        return wiring, np.zeros((self.cells, space.n_responses))

    def code(self, wiring, inputs):
        drive = inputs @ wiring[1:] + 0.3 * wiring[0]
        k = max(1, round(self.sparsity * self.cells))
        threshold = np.sort(drive, axis=1)[:, [-k]]
        return (drive >= threshold) / np.sqrt(k)

    def learn(self, state, trials, rng):
        wiring, w = state[0], state[1].copy()
        for h, target, told in zip(self.code(wiring, trials.inputs), trials.targets, trials.told):
            w += self.rate * np.outer(h, told * (target - h @ w))
        return wiring, w

    def predict(self, state, inputs):
        logits = self.gain * self.code(state[0], inputs) @ state[1]
        p = np.exp(logits - logits.max(axis=1, keepdims=True))
        return p / p.sum(axis=1, keepdims=True)
