"""Generalisation along a continuum."""

import attrs
import numpy as np

import ctaskfw
from ctaskfw import Experiment, Item, param


@attrs.frozen(kw_only=True)
class PeakShift(ctaskfw.Task):
    """Go to one hue and not to a nearby one; then probe a row of hues for the gradient."""

    repetitions: int = param(40, 1, 1000)
    gap: float = param(0.15, 0.05, 0.4, doc="Distance from S+ to S-")
    probes: int = param(8, 2, 200, doc="Evenly spaced test hues")

    def build(self, rng):
        plus, minus = 0.5, 0.5 + self.gap
        items = [Item("S+", {"hue": plus}, "go"), Item("S-", {"hue": minus}, "stop")]
        for hue in np.linspace(0, 1, self.probes):
            if not np.isclose(hue, [plus, minus]).any():
                items.append(
                    Item(f"hue{hue:.3f}", {"hue": float(hue)}, None, count=0, group="gradient")
                )
        return Experiment(items)
