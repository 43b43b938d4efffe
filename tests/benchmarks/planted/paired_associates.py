"""Retroactive interference in list learning."""

import attrs

import ctaskfw
from ctaskfw import Experiment, Item, Phase, param

WORDS = [
    "apple",
    "bread",
    "chair",
    "drum",
    "eagle",
    "flag",
    "glove",
    "horse",
    "ink",
    "jar",
    "kite",
    "lamp",
]


@attrs.frozen(kw_only=True)
class PairedAssociates(ctaskfw.Task):
    """A-B, A-C learning: the same cues get new words in a second list, in a new context."""

    repetitions: int = param(10, 1, 500, doc="Passes through the first list")
    pairs: int = param(4, 2, 6)
    interpolated: int = param(10, 1, 100, doc="Passes through the second list")

    def build(self, rng):
        first = [str(word) for word in rng.choice(WORDS, self.pairs, replace=False)]
        unused = sorted(set(WORDS) - set(first))
        second = [str(word) for word in rng.choice(unused, self.pairs, replace=False)]
        ab = [
            Item(f"AB{i}", {"cue": i, "list": "one"}, word, group="AB")
            for i, word in enumerate(first)
        ]
        ac = [
            Item(f"AC{i}", {"cue": i, "list": "two"}, word, group="AC")
            for i, word in enumerate(second)
        ]
        phases = [
            Phase("original", [item.name for item in ab]),
            Phase("interpolated", [item.name for item in ac], repetitions=self.interpolated),
        ]
        return Experiment(ab + ac, phases)
