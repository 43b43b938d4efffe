import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class NaiveBayes:
    """Treats each cue as independent evidence for the category, with smoothed counts."""

    smoothing: float = ctaskfw.param(1.0, 0.01, 10)

    def init(self, space, rng):
        return {
            "on": np.zeros((space.n_responses, space.n_inputs)),
            "n": np.zeros(space.n_responses),
        }

    def learn(self, state, trials, rng):
        on, n = state["on"].copy(), state["n"].copy()
        np.add.at(on, trials.responses, np.clip(trials.inputs, 0, 1))
        np.add.at(n, trials.responses, 1)
        return {"on": on, "n": n}

    def predict(self, state, inputs):
        x = np.clip(inputs, 0, 1)
        theta = (state["on"] + self.smoothing) / (state["n"][:, None] + 2 * self.smoothing)
        logits = x @ np.log(theta).T + (1 - x) @ np.log(1 - theta).T
        logits += np.log(state["n"] + self.smoothing)
        p = np.exp(logits - logits.max(axis=1, keepdims=True))
        return p / p.sum(axis=1, keepdims=True)
