"""Updating working memory."""

import attrs
import numpy as np

import ctaskfw
from ctaskfw import earn, param, present


@attrs.frozen(kw_only=True)
class NBack(ctaskfw.World):
    """Say whether each letter is the one from n steps before. An episode is one stream."""

    responses = ("different", "match")
    factors = {"letter": ("B", "K", "M")}
    n: int = param(2, 1, 4)
    length: int = param(10, 5, 30, doc="Letters in a stream")

    def start(self, rng):
        return np.zeros(31, np.int64)  # The position, and then the letters so far.

    def show(self, state, rng):
        t = state[0]
        letter = rng.integers(0, 3)
        match = t >= self.n and state[1 + t - self.n] == letter
        return present((letter,), best=int(match))

    def respond(self, state, shown, response, rng):
        state[1 + state[0]] = shown.levels[0]
        state[0] += 1
        done = state[0] == self.length
        if done:
            state[:] = 0
        return earn(float(response == shown.best), done=done)
