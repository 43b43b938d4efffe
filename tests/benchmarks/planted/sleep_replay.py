import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class SleepReplay:
    """A hippocampus stores every trial, and after each phase replays them all to a linear cortex."""

    rate: float = ctaskfw.param(0.5, 0, 1, learning_rate=True)
    epochs: int = ctaskfw.param(10, 1, 50)
    batch: int = ctaskfw.param(16, 1, 64)

    stepwise = False

    def init(self, space, rng):
        return {
            "w": np.zeros((space.n_inputs, space.n_responses)),
            "inputs": np.zeros((0, space.n_inputs)),
            "targets": np.zeros((0, space.n_responses)),
        }

    def cortex(self, w, inputs):
        logits = inputs @ w
        p = np.exp(logits - logits.max(axis=1, keepdims=True))
        return p / p.sum(axis=1, keepdims=True)

    def learn(self, state, trials, rng):
        w = state["w"].copy()
        inputs = np.vstack([state["inputs"], trials.inputs])
        targets = np.vstack([state["targets"], trials.targets])
        for _ in range(self.epochs):
            order = rng.permutation(len(inputs))
            for start in range(0, len(order), self.batch):
                chosen = order[start : start + self.batch]
                x, t = inputs[chosen], targets[chosen]
                w += self.rate * x.T @ (t - self.cortex(w, x)) / max(len(x), (x**2).sum() / 2)
        return {"w": w, "inputs": inputs, "targets": targets}

    def predict(self, state, inputs):
        return self.cortex(state["w"], inputs)
