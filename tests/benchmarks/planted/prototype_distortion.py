"""Category learning from distorted prototypes."""

import attrs

import ctaskfw
from ctaskfw import Experiment, Item, param


@attrs.frozen(kw_only=True)
class PrototypeDistortion(ctaskfw.Task):
    """Learn categories from noisy copies of prototypes; then sort new copies and the prototypes."""

    repetitions: int = param(20, 1, 1000)
    categories: int = param(3, 2, 5)
    exemplars: int = param(4, 1, 12, doc="Trained copies of each prototype")
    features: int = param(10, 4, 30)
    noise: float = param(0.15, 0.02, 0.4, doc="SD of the distortion")

    def build(self, rng):
        def distort(pattern):
            return pattern + rng.normal(0, self.noise, self.features)

        items = []
        for c in range(self.categories):
            label = "ABCDE"[c]
            prototype = rng.uniform(0, 1, self.features)
            for k in range(self.exemplars):
                old = distort(prototype)
                items.append(Item(f"{label}-old{k}", input=old, response=label, group="old"))
                new = distort(prototype)
                items.append(
                    Item(f"{label}-new{k}", input=new, response=label, count=0, group="new")
                )
            items.append(
                Item(f"{label}-proto", input=prototype, response=label, count=0, group="prototype")
            )
        return Experiment(items)
