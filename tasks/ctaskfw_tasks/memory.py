"""Tasks that tax working memory, or change their rule."""

from itertools import product
from typing import Any, ClassVar

import attrs
import numpy as np

from ctaskfw import (
    Array,
    Experiment,
    Item,
    Phase,
    Rng,
    Shown,
    Symmetry,
    Task,
    World,
    earn,
    param,
    present,
)
from ctaskfw_papers import COLLINS

# The 79 people of Collins & Frank 2012, for 2 to 6 stimuli, by showing.
_ACCURACY = {3: (0.939, 0.877, 0.762, 0.662, 0.587), 9: (0.976, 0.965, 0.960, 0.923, 0.891)}


@attrs.frozen(kw_only=True)
class SetSize(Task):
    """Blocks of 2 to 6 new stimuli, each with one right key of three (Collins & Frank 2012).

    The learner starts afresh in each block. People saw each stimulus 9 to 15 times; here it is 12,
    in shuffled passes, with two blocks of each size in a random order.
    """

    cite: ClassVar[str] = COLLINS
    measures: ClassVar = ("by-set-size",)
    repetitions: int = param(12, 1, doc="showings of each stimulus")
    rounds: int = param(2, 1, 20, doc="blocks of each size")

    def build(self, rng: Rng) -> Experiment:
        items, phases = list[Item](), []
        for block, size in enumerate(rng.permutation([2, 3, 4, 5, 6] * self.rounds), 1):
            names = [f"{block}-{n + 1}" for n in range(size)]
            items += (Item(name, {"stimulus": name}, str(rng.integers(1, 4))) for name in names)
            phases.append(Phase(f"block {block}", names, "reward", block=1, reset=True))
        human = {
            f"accuracy[{size}:{showing}]": accuracy
            for showing, row in _ACCURACY.items()
            for size, accuracy in enumerate(row, 2)
        }
        human["set_size_effect"] = _ACCURACY[3][0] - _ACCURACY[3][-1]
        return Experiment(items, phases, human=human, responses=("1", "2", "3"))


def _next_pile() -> Symmetry:
    cards = list(product(range(4), repeat=3))
    return Symmetry([cards.index(tuple((n + 1) % 4 for n in card)) for card in cards], (1, 2, 3, 0))


@attrs.frozen(kw_only=True)
class CardSorting(World):
    """The Wisconsin card sorting test: four piles, and a rule that changes unannounced.

    Pile k has level k of each factor. The rule is colour, then form, then number, and so on, and
    moves on after ten right in a row. Cards are drawn at random from all 64, which is our choice.
    """

    cite: ClassVar[str] = "Grant & Berg (1948). Journal of Experimental Psychology 38: 404."
    responses: ClassVar = "1", "2", "3", "4"
    factors: ClassVar = {
        "colour": ("red", "green", "yellow", "blue"),
        "form": ("triangle", "star", "cross", "circle"),
        "number": (1, 2, 3, 4),
    }
    symmetries: ClassVar = (_next_pile(),)
    measures: ClassVar = ("perseveration",)
    repetitions: int = param(128, 1, doc="the most cards")
    streak: int = param(10, 1, 1000, doc="right sorts in a row that complete a rule")
    rules: int = param(6, 1, 1000, doc="completed rules that end the test")

    def start(self, rng: Rng) -> Array:
        """The rules completed, and the streak."""
        return np.zeros(2, int)

    def show(self, counts: Array, rng: Rng) -> Shown:
        card = int(4 * rng.random()), int(4 * rng.random()), int(4 * rng.random())
        return present(card, best=card[counts[0] % 3])

    def respond(self, counts: Array, shown: Shown, response: int, rng: Rng) -> Any:
        counts[1] = counts[1] + 1 if response == shown.best else 0
        if counts[1] == self.streak:
            counts[0], counts[1] = counts[0] + 1, 0
        return earn(1.0 * (response == shown.best), over=counts[0] == self.rules)


A, B, X, Y = range(4)
_OTHER, _TARGET = 0, 1


@attrs.frozen(kw_only=True)
class AxCpt(World):
    """A cue (A or B) and then a probe (X or Y). Only X after A is a target.

    AX is 70% of the pairs, and the others 10% each. The human figures are from a version with dot
    patterns, with 522 people (Eisenberg et al. 2019).
    """

    cite: ClassVar[str] = (
        "Servan-Schreiber, Cohen & Steingard (1996). Archives of General Psychiatry 53: 1105.\n"
        "Eisenberg et al. (2019). Nature Communications 10: 2319."
    )
    responses: ClassVar = "other", "target"
    factors: ClassVar = {"letter": tuple("ABXY")}
    measures: ClassVar = "pairs", "episodes"
    repetitions: int = param(500, 1, doc="pairs")
    feedback: str = param("label", choices=("label", "reward"), doc="the answer, or right or wrong")

    def build(self, rng: Rng) -> Experiment:
        people = {"AX": 0.928, "AY": 0.761, "BX": 0.795, "BY": 0.865}
        human = {f"accuracy[{pair}]": accuracy for pair, accuracy in people.items()}
        return Experiment(phases=[Phase(world=self)], human=human)

    def start(self, rng: Rng) -> Array:
        """The cue, while its probe is due."""
        return np.full(1, -1)

    def show(self, cue: Array, rng: Rng) -> Shown:
        if cue[0] < 0:
            return present((A if rng.random() < 0.8 else B,), best=_OTHER)
        probe = X if rng.random() < (0.875 if cue[0] == A else 0.5) else Y
        return present((probe,), best=_TARGET if cue[0] == A and probe == X else _OTHER)

    def respond(self, cue: Array, shown: Shown, response: int, rng: Rng) -> Any:
        is_probe = cue[0] >= 0
        cue[0] = -1 if is_probe else shown.levels[0]
        return earn(1.0 * (response == shown.best), done=is_probe)


_CUES, _PROBES = 2, 5  # The first of each among the symbols.
_DIGIT, _PAIR, _LEFT = range(3)


@attrs.frozen(kw_only=True)
class OneTwoAx(World):
    """A digit, and then one to four pairs (O'Reilly & Frank 2006).

    The targets are X in AX after a 1, and Y in BY after a 2. AX and BY are a quarter of the pairs
    each, and the seven others from A, B or C and X, Y or Z share the rest.
    """

    cite: ClassVar[str] = "O'Reilly & Frank (2006). Neural Computation 18: 283."
    responses: ClassVar = "other", "target"
    factors: ClassVar = {"symbol": tuple("12ABCXYZ")}
    symmetries: ClassVar = (Symmetry((1, 0, 3, 2, 4, 6, 5, 7), (0, 1)),)
    measures: ClassVar = ("episodes",)
    repetitions: int = param(2000, 1, doc="episodes, each from a digit to the next")
    feedback: str = param("label", choices=("label", "reward"), doc="the answer, or right or wrong")

    def start(self, rng: Rng) -> Array:
        """The digit; the pair, as 3 × cue + probe; and the symbols left in the episode."""
        return np.zeros(3, int)

    def show(self, state: Array, rng: Rng) -> Shown:
        if not state[_LEFT]:
            state[_DIGIT], state[_LEFT] = int(2 * rng.random()), 3 + 2 * int(4 * rng.random())
            return present((int(state[_DIGIT]),), best=_OTHER)
        if state[_LEFT] % 2 == 0:
            usual, other = rng.random() < 0.5, (1, 2, 3, 5, 6, 7, 8)[int(7 * rng.random())]
            state[_PAIR] = 4 * int(2 * rng.random()) if usual else other
            return present((int(_CUES + state[_PAIR] // 3),), best=_OTHER)
        is_target = state[_PAIR] == 4 * state[_DIGIT]
        return present((int(_PROBES + state[_PAIR] % 3),), best=_TARGET if is_target else _OTHER)

    def respond(self, state: Array, shown: Shown, response: int, rng: Rng) -> Any:
        state[_LEFT] -= 1
        return earn(1.0 * (response == shown.best), done=not state[_LEFT])
