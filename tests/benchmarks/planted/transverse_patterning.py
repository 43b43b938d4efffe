"""A configural discrimination."""

import attrs

import ctaskfw
from ctaskfw import Experiment, Item, Symmetry, param


@attrs.frozen(kw_only=True)
class TransversePatterning(ctaskfw.Task):
    """Each object beats the next in a ring: A+ B-, B+ C-, C+ A-. Choose the winner's side."""

    objects: int = param(3, 3, 8, doc="Objects in the ring")

    def build(self, rng):
        n, letters = self.objects, "ABCDEFGH"
        items = []
        for i in range(n):
            winner, loser = letters[i], letters[(i + 1) % n]
            items.append(Item(winner + loser, {"left": winner, "right": loser}, "left"))
            items.append(Item(loser + winner, {"left": loser, "right": winner}, "right"))
        rotate = Symmetry([(i + 2) % (2 * n) for i in range(2 * n)], [0, 1])
        mirror = Symmetry([i ^ 1 for i in range(2 * n)], [1, 0])
        return Experiment(items, symmetries=[rotate, mirror])
