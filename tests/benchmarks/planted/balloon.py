"""The balloon analogue risk task."""

import attrs
import numpy as np

import ctaskfw
from ctaskfw import earn, param, present


@attrs.frozen(kw_only=True)
class Balloon(ctaskfw.World):
    """Pump a balloon or bank a point for each pump. It bursts at a uniform pump, for nothing."""

    responses = ("bank", "pump")
    capacity: int = param(7, 3, 16, doc="The pump at which it is sure to burst")

    @property
    def factors(self):
        return {"pumps": range(self.capacity)}

    def start(self, rng):
        return np.zeros(1, np.int64)

    def show(self, state, rng):
        pumps = state[0]
        left = self.capacity - pumps
        # Expected points, both multiplied by `left`. One step of look-ahead is optimal here.
        bank = pumps * left
        pump = (pumps + 1) * (left - 1)
        best = -1 if pump == bank else int(pump > bank)
        return present((pumps,), best=best)

    def respond(self, state, shown, response, rng):
        pumps = state[0]
        if response == 0:
            state[0] = 0
            return earn(float(pumps))
        if rng.random() < 1 / (self.capacity - pumps):
            state[0] = 0
            return earn(0.0)
        state[0] += 1
        return earn(0.0, done=False)
