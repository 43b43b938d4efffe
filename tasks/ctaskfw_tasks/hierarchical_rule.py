"""Badre, Kayser and D'Esposito's hierarchical and flat rule sets."""

from itertools import product
from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Experiment, Item, Phase, Rng, Task, param, with_symmetries
from ctaskfw_papers import BADRE

_HUMAN_TERMINAL_ACCURACY = {"hierarchical": 0.84, "flat": 0.58}


@attrs.frozen(kw_only=True)
class HierarchicalRule(Task):
    """3 shapes × 3 orientations × 2 colours, with three responses (Badre et al. 2010).

    Under the hierarchical rule, one colour means "respond by shape" and the other "respond by
    orientation". A flat rule needs all three factors; each run draws its own, as each person had.
    People had 6 blocks of 60 trials, and heard only right or wrong.
    """

    cite: ClassVar[str] = BADRE
    repetitions: int = param(20, 1, doc="passes through the 18 items")
    rule: str = param("hierarchical", choices=("hierarchical", "flat"), doc="the rule set")

    def build(self, rng: Rng) -> Experiment:
        table = _flat(rng) if self.rule == "flat" else np.indices((3, 3))
        items = [
            Item(
                f"{colour}-s{shape + 1}-o{orientation + 1}",
                {"colour": colour, "shape": shape + 1, "orientation": orientation + 1},
                f"R{table[c, shape, orientation] + 1}",
            )
            for (c, colour), shape, orientation in product(
                enumerate(("red", "blue")), range(3), range(3)
            )
        ]
        phase = Phase(block=60 / 18)
        human = {} if self.holdout else {"expected_error": 1 - _HUMAN_TERMINAL_ACCURACY[self.rule]}
        experiment = Experiment(items, [phase], human=human)
        return experiment if self.rule == "flat" else with_symmetries(experiment, swap_factors=True)


def _flat(rng: Rng) -> Array:
    """Colour × shape × orientation: each response six times, three pairs with the same response
    under both colours, and neither colour reducing to one factor."""
    while True:
        table = rng.permutation(np.arange(18) % 3).reshape(2, 3, 3)
        simple = any((half == half[:1]).all() or (half == half[:, :1]).all() for half in table)
        if not simple and (table[0] == table[1]).sum() == 3:
            return table
