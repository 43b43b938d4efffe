"""Forced sampling before free choice."""

import attrs
import numpy as np

import ctaskfw
from ctaskfw import earn, param, present


@attrs.frozen(kw_only=True)
class HorizonChoice(ctaskfw.World):
    """Two slot machines: any forced draws in alternation, and then free choices.

    A game is an episode. The machines' colours say which is richer, in a way that must be learned.
    """

    responses = ("left", "right")
    factors = {"colour": ("red", "blue"), "stage": ("forced", "free")}
    forced: int = param(0, 0, 6)
    horizon: int = param(4, 1, 10, doc="Free choices in a game")
    rich: float = param(0.8, 0.55, 1.0, doc="Chance that the richer machine pays")

    def start(self, rng):
        return np.array([0, rng.integers(0, 2)])  # The step, and the richer side.

    def show(self, state, rng):
        step, side = state[0], state[1]
        offered = np.ones(2, np.bool_)
        if step < self.forced:
            offered[step % 2] = False
            return present((side, 0), best=-1, options=offered)
        return present((side, 1), best=side, options=offered)

    def respond(self, state, shown, response, rng):
        chance = self.rich if response == state[1] else 1 - self.rich
        reward = float(rng.random() < chance)
        state[0] += 1
        done = state[0] == self.forced + self.horizon
        if done:
            state[0] = 0
            state[1] = rng.integers(0, 2)
        return earn(reward, done=done)
