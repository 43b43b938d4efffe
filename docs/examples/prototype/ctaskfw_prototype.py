import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class Prototype:
    """Keeps a running mean of each category, and chooses the nearest."""

    rate: float = ctaskfw.param(0.1, 0, 1, doc="how far a prototype moves on each trial")
    sharpness: float = ctaskfw.param(3.0, 0, 30, doc="how much distance matters")
    invariants = ("chunks", "rate-0", "relabel-inputs", "relabel-responses")

    def init(self, space, rng):
        return np.full((space.n_responses, space.n_inputs), 0.5)

    def learn(self, prototypes, trials, rng):
        prototypes = prototypes.copy()
        for x, answer in zip(trials.inputs, trials.responses, strict=True):
            prototypes[answer] += self.rate * (x - prototypes[answer])
        return prototypes

    def predict(self, prototypes, inputs):
        distances = ((inputs[:, None] - prototypes) ** 2).sum(axis=2)
        odds = np.exp(-self.sharpness * (distances - distances.min(axis=1, keepdims=True)))
        return odds / odds.sum(axis=1, keepdims=True)


@ctaskfw.hookimpl
def ctaskfw_learners():
    return {"prototype": Prototype}
