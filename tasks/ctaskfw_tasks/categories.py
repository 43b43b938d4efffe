"""Two classic category structures."""

from functools import cache
from typing import ClassVar

import attrs

from ctaskfw import Experiment, Item, Phase, Rng, Task, param, with_symmetries
from ctaskfw_papers import MEDIN, NOSOFSKY

_TYPES = "AAAABBBB", "AABBBBAA", "AAABBABB", "AAABABBB", "AAABBBBA", "ABBABAAB"
_HUMAN_MEAN_ERROR = 0.015, 0.051, 0.092, 0.102, 0.111, 0.195


def _features(bits: str) -> dict[str, int]:
    return {f"feature {place}": int(bit) for place, bit in enumerate(bits, 1)}


@attrs.frozen(kw_only=True)
class SixTypes(Task):
    """The six ways to split eight stimuli in two (Shepard, Hovland & Jenkins 1961).

    The protocol is that of Nosofsky et al. 1994: stimuli 1-8 are 000 to 111, and a block shows
    each twice, the first block as two separate shuffles. People find I easiest, then II, then
    III, IV and V, and VI hardest.
    """

    cite: ClassVar[str] = (
        f"Shepard, Hovland & Jenkins (1961). Psychological Monographs 75(13).\n{NOSOFSKY}"
    )
    repetitions: int = param(16, 1, doc="blocks of 16 trials")
    type: int = param(1, 1, 6, doc="the problem type")

    def build(self, rng: Rng) -> Experiment:
        return _six_types(self.type, self.repetitions == 16 and not self.holdout)


@cache
def _six_types(number: int, as_published: bool) -> Experiment:
    items = [
        Item(str(stimulus + 1), _features(f"{stimulus:03b}"), category, count=2)
        for stimulus, category in enumerate(_TYPES[number - 1])
    ]
    human = {"mean_error": _HUMAN_MEAN_ERROR[number - 1]} if as_published else {}
    experiment = Experiment(items, [Phase(block=1, order="rounds-first")], human=human)
    return with_symmetries(experiment, swap_factors=True)


# Each item's features, and the share of people who called it A.
_FIVE_FOUR = {
    "A1": ("1110", 0.78), "A2": ("1010", 0.88), "A3": ("1011", 0.81), "A4": ("1101", 0.88),
    "A5": ("0111", 0.81), "B1": ("1100", 0.16), "B2": ("0110", 0.16), "B3": ("0001", 0.12),
    "B4": ("0000", 0.03), "T1": ("1001", 0.59), "T2": ("1000", 0.31), "T3": ("1111", 0.94),
    "T4": ("0010", 0.34), "T5": ("0101", 0.50), "T6": ("0011", 0.62), "T7": ("0100", 0.16),
}  # fmt: skip


@attrs.frozen(kw_only=True)
class FiveFour(Task):
    """Five A and four B items, and seven for transfer (Medin & Schaffer 1978, Experiment 2).

    People find A2 easier than A1, though A1 is nearer the prototype. T1-T7 have no right answer.
    """

    cite: ClassVar[str] = MEDIN
    repetitions: int = param(16, 1, doc="passes through the nine trained items")

    def build(self, rng: Rng) -> Experiment:
        items = [
            Item(name, _features(bits), None, 0, "transfer")
            if name[0] == "T"
            else Item(name, _features(bits), name[0])
            for name, (bits, _) in _FIVE_FOUR.items()
        ]
        human = {f"p[{name}:A]": share for name, (_, share) in _FIVE_FOUR.items()}
        experiment = Experiment(items, [Phase(block=1)], human={} if self.holdout else human)
        return with_symmetries(experiment, swap_factors=True)
