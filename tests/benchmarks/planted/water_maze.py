"""Place learning on a grid."""

import attrs
import numpy as np

import ctaskfw
from ctaskfw import earn, param, present


@attrs.frozen(kw_only=True)
class WaterMaze(ctaskfw.World):
    """Swim from one corner of a square pool to a platform in the far one, within a time limit."""

    responses = ("north", "south", "west", "east")
    size: int = param(3, 2, 6)
    limit: int = param(20, 10, 100, doc="Steps before the animal is lifted out")

    @property
    def factors(self):
        return {"row": range(self.size), "column": range(self.size)}

    def start(self, rng):
        return np.zeros(3, np.int64)  # Row, column and steps.

    def show(self, state, rng):
        row, column = state[0], state[1]
        if state[2] == self.limit:
            state[:] = 0
        edge = self.size - 1
        return present(
            (row, column), options=np.array([row > 0, row < edge, column > 0, column < edge])
        )

    def respond(self, state, shown, response, rng):
        state[response // 2] += 2 * (response % 2) - 1
        state[2] += 1
        if state[0] == self.size - 1 and state[1] == self.size - 1:
            state[:] = 0
            return earn(1.0)
        return earn(0.0, done=False, truncated=state[2] == self.limit)
