"""Every random stream follows from the root seed, the run number and its role, and nothing else."""

from enum import IntEnum

import attrs
import numpy as np

from ctaskfw.contracts.trials import Rng


class Role(IntEnum):
    TASK = 0
    TRIALS = 1
    INIT = 2
    LEARN = 3
    RESPONSE = 4
    EVALUATOR = 5
    SEARCH = 6
    WORLD = 7
    TEST = 8


@attrs.frozen
class Streams:
    seed: int
    run: int

    def __call__(self, role: Role, phase: int = 0) -> Rng:
        """The stream from its start, so asking twice gives the same numbers."""
        sequence = np.random.SeedSequence(self.seed, spawn_key=(self.run, int(role), phase))
        return np.random.Generator(np.random.PCG64(sequence))
