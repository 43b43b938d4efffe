import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class PrototypeModel:
    """Each category is the mean of its members, and the nearer prototype is the likelier choice."""

    sensitivity: float = ctaskfw.param(3.0, 0, 20)

    def init(self, space, rng):
        return np.zeros((space.n_responses, space.n_inputs)), np.zeros(space.n_responses)

    def learn(self, state, trials, rng):
        sums, counts = state
        sums = sums + trials.targets.T @ trials.inputs
        counts = counts + trials.targets.sum(axis=0)
        return sums, counts

    def predict(self, state, inputs):
        sums, counts = state
        if not counts.any():
            return np.full((len(inputs), len(counts)), 1 / len(counts))
        prototypes = sums / np.maximum(counts, 1)[:, None]
        distance = ((inputs[:, None, :] - prototypes[None]) ** 2).sum(axis=2)
        logits = np.where(counts > 0, -self.sensitivity * distance, -np.inf)
        p = np.exp(logits - logits.max(axis=1, keepdims=True))
        return p / p.sum(axis=1, keepdims=True)
