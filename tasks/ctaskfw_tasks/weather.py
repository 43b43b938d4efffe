"""Two weather prediction tasks."""

from functools import cache
from typing import ClassVar

import attrs

from ctaskfw import Experiment, Item, Phase, Rng, Task, param, with_symmetries

_FRACTALS, _SIDES, _CENTRES = ("F1", "F2"), ("left", "right"), ("F3", "F4")
# The fractal at the side, its side, the fractal in the centre, and the outcome.
_PATTERNS = [
    ("F1", "left", "F3", "sun"),
    ("F1", "right", "F3", "rain"),
    ("F1", "left", "F4", "sun"),
    ("F1", "right", "F4", "rain"),
    ("F2", "left", "F3", "sun"),
    ("F2", "right", "F3", "sun"),
    ("F2", "left", "F4", "rain"),
    ("F2", "right", "F4", "rain"),
]


@attrs.frozen(kw_only=True)
class Weather(Task):
    """Sun or rain from two fractals, with partial patterns as probes (Kumaran et al. 2009).

    With F1 the outcome depends on its side, and with F2 on the fractal in the centre. People had
    9 blocks of 32 trials. A probe hides the side or the centre, and its input is the mean of the
    two patterns that it could be. Undetermined probes are 50/50, so they have no error.
    """

    cite: ClassVar[str] = "Kumaran, Summerfield, Hassabis & Maguire (2009). Neuron 63: 889."
    repetitions: int = param(36, 1, doc="passes through the 8 patterns; a block is 4")
    encoding: str = param(
        "positions",
        choices=("positions", "factors"),
        doc="a unit per fractal-in-position (linearly separable), or three binary factors (not)",
    )

    def build(self, rng: Rng) -> Experiment:
        return _weather(self.encoding)


@cache
def _weather(encoding: str) -> Experiment:
    def item(name: str, fractal: str, side: str | None, centre: str | None) -> Item:
        sides, centres = (side,) if side else _SIDES, (centre,) if centre else _CENTRES
        levels: dict[str, tuple[str, ...]] = {
            "side fractal": tuple(f"{fractal} {each}" for each in sides)
        }
        if encoding == "factors":
            levels = {"side fractal": (fractal,), "side": sides}
        outcomes = [o for f, s, c, o in _PATTERNS if f == fractal and s in sides and c in centres]
        response = {outcome: outcomes.count(outcome) / len(outcomes) for outcome in outcomes}
        group = None if side and centre else "determined" if len(response) == 1 else "undetermined"
        return Item(name, levels | {"centre fractal": centres}, response, 0 if group else 1, group)

    items = [item(f"P{n}", *pattern[:3]) for n, pattern in enumerate(_PATTERNS, 1)]
    items += [item(f"{f}-{side}", f, side, None) for f in _FRACTALS for side in _SIDES]
    items += [item(f"{f}-{centre}", f, None, centre) for f in _FRACTALS for centre in _CENTRES]
    return with_symmetries(Experiment(items, [Phase(block=4)]))


# Trials with sun and with rain, for the card patterns 0001 to 1110.
_SUN = 17, 7, 24, 2, 10, 3, 17, 2, 3, 2, 5, 2, 4, 2
_RAIN = 2, 2, 2, 7, 2, 3, 2, 17, 3, 10, 4, 24, 5, 17
# The 13 controls of Speekenbrink et al. 2010, in the four blocks of their first sitting.
_HUMAN_ACCURACY = 0.708, 0.709, 0.767, 0.775


@attrs.frozen(kw_only=True)
class WeatherProbabilistic(Task):
    """Sun or rain from one to three of four cards (after Knowlton, Squire & Gluck 1994).

    This is the later version with 200 trials, in which the cards predict sun with probability
    0.2, 0.4, 0.6 and 0.8. The right answer is the likelier outcome; two even patterns have none.
    """

    cite: ClassVar[str] = (
        "Knowlton, Squire & Gluck (1994). Learning & Memory 1: 106.\n"
        "Speekenbrink, Lagnado, Wilkinson, Jahanshahi & Shanks (2010). J Math Psychol 54: 123."
    )
    repetitions: int = param(1, 1, doc="passes through the 200 trials; a block is 50 trials")

    def build(self, rng: Rng) -> Experiment:
        items = [
            Item(
                f"{number:04b}",
                {f"card {place}": float(bit) for place, bit in enumerate(f"{number:04b}", 1)},
                {"sun": sun / (sun + rain), "rain": rain / (sun + rain)},
                sun + rain,
            )
            for number, (sun, rain) in enumerate(zip(_SUN, _RAIN, strict=True), 1)
        ]
        human = {
            f"block_error[{block}]": 1 - right for block, right in enumerate(_HUMAN_ACCURACY, 1)
        }
        experiment = Experiment(items, [Phase(block=0.25)], human={} if self.holdout else human)
        return with_symmetries(experiment, swap_factors=True)
