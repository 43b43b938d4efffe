import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class NearestNeighbour:
    """Gives the commonest answer among the nearest stored stimuli, or now and then guesses. Ties are shared."""

    guess: float = ctaskfw.param(0.05, 0, 0.5)

    def init(self, space, rng):
        return {"memory": {}, "n_responses": space.n_responses}

    def learn(self, state, trials, rng):
        memory = dict(state["memory"])
        for x, target in zip(trials.inputs, trials.targets):
            key = tuple(float(value) for value in x)
            memory[key] = memory.get(key, 0) + target
        return {**state, "memory": memory}

    def predict(self, state, inputs):
        k = state["n_responses"]
        p = np.full((len(inputs), k), 1 / k)
        if not state["memory"]:
            return p
        stimuli = np.array(list(state["memory"]))
        counts = np.array(list(state["memory"].values()))
        for i, x in enumerate(inputs):
            distance = np.abs(stimuli - x).sum(axis=1)
            votes = counts[np.isclose(distance, distance.min())].sum(axis=0)
            winners = votes == votes.max()
            p[i] = (1 - self.guess) * winners / winners.sum() + self.guess / k
        return p
