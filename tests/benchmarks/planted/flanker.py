"""Selective attention under conflict."""

import attrs
import numpy as np

import ctaskfw
from ctaskfw import earn, param, present


@attrs.frozen(kw_only=True)
class Flanker(ctaskfw.World):
    """Name the direction of the central arrow, whatever the flanking ones show."""

    responses = ("left", "right")
    factors = {"target": ("left", "right"), "flankers": ("left", "right", "neutral")}
    congruent: float = param(
        0.5, 0, 1, doc="Share of non-neutral trials on which the flankers agree"
    )
    neutral: float = param(0.2, 0, 0.8, doc="Share of trials with neutral flankers")
    penalty: float = param(0.0, 0, 2, doc="Points lost for an error")

    def start(self, rng):
        return np.zeros(1)

    def show(self, state, rng):
        target = rng.integers(0, 2)
        if rng.random() < self.neutral:
            flankers = 2
        elif rng.random() < self.congruent:
            flankers = target
        else:
            flankers = 1 - target
        return present((target, flankers), best=target)

    def respond(self, state, shown, response, rng):
        return earn(1.0 if response == shown.best else -self.penalty)
