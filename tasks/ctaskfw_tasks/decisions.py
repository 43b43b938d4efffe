"""Three standard tasks of learning from rewards."""

from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Experiment, Phase, Rng, Shown, Symmetry, World, earn, param, present
from ctaskfw_papers import DAW, KOOL
from ctaskfw_tasks.bandits import only_largest, reflected

_CHANCES = np.array([0.8, 0.2, 0.7, 0.3, 0.6, 0.4])  # Of A to F.
_CRITERIA = np.array([0.65, 0.6, 0.5])  # For A, C and E.
_BLOCK = 60


class Pairs(NamedTuple):
    order: Array  # The pair on each trial.
    trial: Array
    right: Array  # In this block, by pair.


@attrs.frozen(kw_only=True)
class Selection(World):
    """Pairs AB (80/20), CD (70/30) and EF (60/40), then every pair (Frank et al. 2004).

    Training comes in blocks of 60, until one has A chosen 65% of the time, C 60% and E 50%. The
    test shows all 15 pairs four times, with no feedback. The most training trials are our choice.
    """

    cite: ClassVar[str] = "Frank, Seeberger & O'Reilly (2004). Science 306: 1940."
    responses: ClassVar = tuple("ABCDEF")
    measures: ClassVar = ("choose-avoid",)
    repetitions: int = param(360, 1, doc="the most training trials")

    def build(self, rng: Rng) -> Experiment:
        phases = Phase(world=self, block=_BLOCK), Phase("test", feedback="none", world=_Test())
        return Experiment(phases=phases, human={"choose_a": 0.668, "avoid_b": 0.633})

    def start(self, rng: Rng) -> Pairs:
        blocks = np.tile(np.arange(_BLOCK) % 3, (self.repetitions // _BLOCK + 1, 1))
        return Pairs(rng.permuted(blocks, axis=1).ravel(), np.zeros(1, int), np.zeros(3))

    def show(self, state: Pairs, rng: Rng) -> Shown:
        better = 2 * state.order[state.trial[0] % len(state.order)]
        return present(best=better, options=(better, better + 1))

    def respond(self, state: Pairs, shown: Shown, response: int, rng: Rng) -> Any:
        state.right[response // 2] += response == shown.best
        state.trial[0] += 1
        has_learned = state.trial[0] % _BLOCK == 0
        if has_learned:
            for pair in range(3):
                has_learned = has_learned and state.right[pair] / (_BLOCK / 3) >= _CRITERIA[pair]
                state.right[pair] = 0
        return earn(1.0 * (rng.random() < _CHANCES[response]), over=has_learned)


@attrs.frozen(kw_only=True)
class _Test(World):
    responses: ClassVar = Selection.responses
    repetitions: int = 60

    def start(self, rng: Rng) -> tuple[Array, Array]:
        return rng.permutation(list(combinations(range(6), 2)) * 4), np.zeros(1, int)

    def show(self, state: tuple[Array, Array], rng: Rng) -> Shown:
        pairs, trial = state
        pair = pairs[trial[0] % len(pairs)]
        better = pair[0] if _CHANCES[pair[0]] > _CHANCES[pair[1]] else pair[1]
        return present(best=better, options=(pair[0], pair[1]))

    def respond(self, state: tuple[Array, Array], shown: Shown, response: int, rng: Rng) -> Any:
        state[1][0] += 1
        return earn(_CHANCES[response])


_WINS = np.array([100, 100, 50, 50])
_FIRST_LOSSES = [
    [0, 0, 150, 0, 300, 0, 200, 0, 250, 350],
    [0, 0, 0, 0, 0, 0, 0, 0, 1250, 0],
    [0, 0, 50, 0, 50, 0, 50, 0, 50, 50],
    [0, 0, 0, 0, 0, 0, 0, 0, 0, 250],
]
# The 504 people of Steingroever et al. 2015.
_SHARES, _GOOD_BY_FIFTH = (0.152, 0.310, 0.237, 0.301), (0.426, 0.512, 0.560, 0.589, 0.603)


@attrs.frozen(kw_only=True)
class Iowa(World):
    """The Iowa gambling task (Bechara et al. 1994).

    A and B win 100 a card and lose 1,250 in every ten; C and D win 50 and lose 250. The first ten
    cards of each deck are the original's. Later tens are those shuffled, which is our choice. C and
    D are equally good, so there is no one best response, and no error.
    """

    cite: ClassVar[str] = (
        "Bechara, Damasio, Damasio & Anderson (1994). Cognition 50: 7.\n"
        "Steingroever et al. (2015). Journal of Open Psychology Data 3: e5."
    )
    responses: ClassVar = tuple("ABCD")
    measures: ClassVar = ("decks",)
    repetitions: int = param(100, 1, doc="cards")

    def build(self, rng: Rng) -> Experiment:
        human = {f"share[{deck}]": share for deck, share in zip("ABCD", _SHARES, strict=True)}
        human |= {f"good_decks[{n}]": share for n, share in enumerate(_GOOD_BY_FIFTH, 1)}
        human["good_decks"] = _SHARES[2] + _SHARES[3]
        return Experiment(
            phases=[Phase(world=self)], human=human if self.repetitions == 100 else {}
        )

    def start(self, rng: Rng) -> tuple[Array, Array]:
        """Each deck's losses, and how many of its cards have been taken."""
        tens = np.repeat(np.array(_FIRST_LOSSES)[:, None], self.repetitions // 10 + 1, axis=1)
        tens[:, 1:] = rng.permuted(tens[:, 1:], axis=2)
        return tens.reshape(4, -1), np.zeros(4, int)

    def respond(self, state: tuple[Array, Array], shown: Shown, response: int, rng: Rng) -> Any:
        losses, taken = state
        taken[response] += 1
        return earn(_WINS[response] - losses[response, (taken[response] - 1) % losses.shape[1]])


# The 150 people of Kool et al. 2016.
_STAYS = {
    "rewarded:common": 0.758,
    "rewarded:rare": 0.7,
    "unrewarded:common": 0.63,
    "unrewarded:rare": 0.679,
}


@attrs.frozen(kw_only=True)
class TwoStep(World):
    """A first choice leads to one of two states, where a second may pay (Daw et al. 2011).

    Choice 1 leads to state 1, and 2 to 2, with the chance 0.7. The four chances of a reward drift
    between 0.25 and 0.75. This is the task as Kool, Cushman & Gershman 2016 ran it.
    """

    cite: ClassVar[str] = f"{DAW}\n{KOOL}"
    responses: ClassVar = "1", "2"
    factors: ClassVar = {"state": ("start", "1", "2")}
    symmetries: ClassVar = (Symmetry((0, 2, 1), (1, 0)),)
    measures: ClassVar = ("stay",)
    repetitions: int = param(125, 1, doc="episodes of two choices")
    drift: float = param(0.025, 0, 0.5, doc="the deviation of each chance's step")

    def build(self, rng: Rng) -> Experiment:
        human = {f"stay[{kind}]": share for kind, share in _STAYS.items()}
        common, rare, lost_common, lost_rare = _STAYS.values()
        human["reward_effect"] = (common + rare - lost_common - lost_rare) / 2
        human["interaction"] = (common - rare - lost_common + lost_rare) / 2
        return Experiment(phases=[Phase(world=self)], human=human)

    def start(self, rng: Rng) -> tuple[Array, Array]:
        """The chances, by second state and choice, and the present state."""
        return rng.uniform(0.25, 0.75, (2, 2)), np.zeros(1, int)

    def show(self, state: tuple[Array, Array], rng: Rng) -> Shown:
        chances, place = state
        if place[0]:
            return present((place[0],), best=only_largest(chances[place[0] - 1]))
        first, second = max(chances[0, 0], chances[0, 1]), max(chances[1, 0], chances[1, 1])
        return present((place[0],), best=0 if first > second else 1)

    def respond(self, state: tuple[Array, Array], shown: Shown, response: int, rng: Rng) -> Any:
        chances, place = state
        if not place[0]:
            place[0] = 1 + (response if rng.random() < 0.7 else 1 - response)
            return earn(0.0, done=False)
        reward, place[0] = 1.0 * (rng.random() < chances[place[0] - 1, response]), 0
        for s in range(2):
            for b in range(2):
                chances[s, b] = reflected(rng.normal(chances[s, b], self.drift), 0.25, 0.75)
        return earn(reward)
