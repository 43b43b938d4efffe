"""Probabilistic category learning with unequal base rates."""

import itertools

import attrs

import ctaskfw
from ctaskfw import Experiment, Item, Phase, param


@attrs.frozen(kw_only=True)
class MedicalDiagnosis(ctaskfw.Task):
    """Diagnose a rare or a common disease from symptoms that are independent given the disease.

    Patterns come about as often as they would in the population, and each at least once in a pass.
    """

    repetitions: int = param(5, 1, 200)
    symptoms: int = param(3, 1, 5)
    base_rate: float = param(0.25, 0.05, 0.5, doc="P(rare)")
    validity: float = param(0.7, 0.55, 0.95, doc="P(symptom | rare), and P(no symptom | common)")

    def build(self, rng):
        v, items = self.validity, []
        for pattern in itertools.product("yn", repeat=self.symptoms):
            yes, no = pattern.count("y"), pattern.count("n")
            rare = self.base_rate * v**yes * (1 - v) ** no
            common = (1 - self.base_rate) * (1 - v) ** yes * v**no
            posterior = rare / (rare + common)
            levels = {f"symptom{i + 1}": level for i, level in enumerate(pattern)}
            outcome = {"rare": posterior, "common": 1 - posterior}
            items.append(
                Item("".join(pattern), levels, outcome, count=max(1, round(60 * (rare + common))))
            )
        return Experiment(items, [Phase("train", outcomes="independent")])
