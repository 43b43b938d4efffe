import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class GaussianProcess:
    """Gaussian-process regression on the answers, with a length scale relative to the stimuli's spread."""

    length: float = ctaskfw.param(0.7, 0.1, 3)
    noise: float = ctaskfw.param(0.5, 0.01, 5)
    gain: float = ctaskfw.param(5.0, 0, 30)

    def init(self, space, rng):
        return np.zeros((0, space.n_inputs)), np.zeros((0, space.n_responses))

    def learn(self, state, trials, rng):
        seen = np.vstack([state[0], trials.inputs])
        answers = np.vstack([state[1], trials.targets])
        stimuli, which = np.unique(seen, axis=0, return_inverse=True)
        counts = np.zeros((len(stimuli), answers.shape[1]))
        np.add.at(counts, which.ravel(), answers)
        return stimuli, counts

    def kernel(self, a, b, spread):
        squared = ((a[:, None, :] - b[None]) ** 2).sum(axis=2)
        return np.exp(-squared / (2 * self.length**2 * spread))

    def predict(self, state, inputs):
        stimuli, counts = state
        k = counts.shape[1]
        if len(stimuli) == 0:
            return np.full((len(inputs), k), 1 / k)
        spread = 0.1 + stimuli.var(axis=0).sum()
        n = counts.sum(axis=1)
        gram = self.kernel(stimuli, stimuli, spread) + np.diag(self.noise / n)
        weights = np.linalg.solve(gram, counts / n[:, None] - 1 / k)
        logits = self.gain * self.kernel(inputs, stimuli, spread) @ weights
        p = np.exp(logits - logits.max(axis=1, keepdims=True))
        return p / p.sum(axis=1, keepdims=True)
