import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class LeakyCounts:
    """An ideal observer of each stimulus's outcome frequencies, whose counts leak at each showing."""

    leak: float = ctaskfw.param(0.05, 0, 0.9)
    prior: float = ctaskfw.param(0.5, 0.01, 5)

    passive = True

    def init(self, space, rng):
        return np.zeros((space.n_rows, space.n_responses))

    def act(self, counts, x, trial):
        evidence = counts[trial.row] + self.prior
        return evidence / evidence.sum()

    def update(self, counts, x, outcome):
        counts[outcome.row] *= 1 - self.leak
        counts[outcome.row, outcome.answer] += 1
