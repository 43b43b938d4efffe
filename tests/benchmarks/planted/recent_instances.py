import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class RecentInstances:
    """Keeps the last few trials; each votes for its answer by its similarity and its recency."""

    span: int = ctaskfw.param(100, 10, 500)
    sensitivity: float = ctaskfw.param(2.0, 0, 10)
    decay: float = ctaskfw.param(0.5, 0, 2)

    passive = True

    def init(self, space, rng):
        stimuli = np.zeros((self.span, space.n_inputs))
        answers = np.zeros((self.span, space.n_responses))
        return stimuli, answers, np.zeros(self.span), np.zeros(1, np.int64)

    def act(self, state, x):
        stimuli, answers, times, clock = state
        votes = np.full(answers.shape[1], 0.01)
        for j in range(min(clock[0], self.span)):
            similarity = np.exp(-self.sensitivity * np.abs(stimuli[j] - x).sum())
            votes += similarity * (clock[0] - times[j]) ** -self.decay * answers[j]
        return votes / votes.sum()

    def update(self, state, x, outcome):
        stimuli, answers, times, clock = state
        slot = clock[0] % self.span
        stimuli[slot] = x
        answers[slot] = 0
        answers[slot, outcome.answer] = 1
        times[slot] = clock[0]
        clock[0] += 1
