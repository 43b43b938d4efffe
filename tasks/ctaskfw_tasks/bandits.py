"""Bandits, and reversal learning."""

from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Rng, Shown, Symmetry, UsageError, World, earn, param, present


class Arms(NamedTuple):
    means: Array
    trials: Array  # So far or, in a reversal, those that bring the next one nearer.


def reflected(value: float, low: float, high: float) -> float:
    """Folded back into the range, however far out it is."""
    return high - abs((value - low) % (2 * (high - low)) - (high - low))


@attrs.frozen(kw_only=True)
class Bandit(World):
    """Arms that each pay independently: with a chance, or a normal amount.

    The means are fixed, drawn for each block, or drifting. Fixed ones are spread evenly, unless
    they are given, and dealt to the arms afresh in each run. A block is shown as a new input. With
    payout=gaussian:schedule=blocks, this is Experiment 2 of Gershman 2018.
    """

    cite: ClassVar[str] = "Gershman (2018). Cognition 173: 34."
    arms: int = param(2, 2, 100, doc="responses")
    payout: str = param("bernoulli", choices=("bernoulli", "gaussian"), doc="1 or 0, or an amount")
    schedule: str = param(
        "fixed", choices=("fixed", "blocks", "drifting"), doc="how the means change"
    )
    means: tuple[float, ...] = param((), doc="the first means; none spreads them from 0.2 to 0.8")
    blocks: int = param(20, 1, 1000, doc="with that schedule, how many share the trials")
    drift: float = param(0.05, 0, 1, doc="a step's deviation, as a share of 1 or of `spread`")
    spread: float = param(10.0, 0, 1e6, doc="the deviation of gaussian means")
    noise: float = param(10**0.5, 0, 1e6, doc="the deviation of a gaussian reward")

    def __attrs_post_init__(self) -> None:
        if self.means and (len(self.means) != self.arms or self.has_blocks):
            raise UsageError(f"Give a mean for each of the {self.arms} arms, and no blocks.")
        if not self.is_gaussian and not all(0 <= mean <= 1 for mean in self.means):
            raise UsageError("A chance lies in 0 to 1. For amounts, set payout=gaussian.")

    @property
    def responses(self) -> list[str]:
        return [str(arm + 1) for arm in range(self.arms)]

    @property
    def factors(self) -> dict[str, Any]:
        return {"block": range(1, self.blocks + 1)} if self.has_blocks else {}

    @property
    def symmetries(self) -> list[Symmetry]:
        return [] if self.means else [Symmetry((), np.roll(range(self.arms), 1).tolist())]

    @property
    def is_gaussian(self) -> bool:
        return self.payout == "gaussian"

    @property
    def has_blocks(self) -> bool:
        return self.schedule == "blocks"

    @property
    def step(self) -> float:
        return self.drift * (self.spread if self.is_gaussian else 1) * (self.schedule == "drifting")

    def start(self, rng: Rng) -> Arms:
        low, high = (-self.spread, self.spread) if self.is_gaussian else (0.2, 0.8)
        dealt = low + (high - low) * rng.permutation(self.arms) / (self.arms - 1)
        return Arms(np.array(self.means, float) if self.means else dealt, np.zeros(1, int))

    def show(self, state: Arms, rng: Rng) -> Shown:
        block = min(state.trials[0] * self.blocks // self.repetitions, self.blocks - 1)
        before = (state.trials[0] - 1) * self.blocks // self.repetitions
        is_new = not state.trials[0] or block > before
        if self.has_blocks and is_new:
            for arm in range(self.arms):
                state.means[arm] = rng.normal(0, self.spread) if self.is_gaussian else rng.random()
        return present(np.full(int(self.has_blocks), block), best=only_largest(state.means))

    def respond(self, state: Arms, shown: Shown, response: int, rng: Rng) -> Any:
        mean = state.means[response]
        reward = rng.normal(mean, self.noise) if self.is_gaussian else 1.0 * (rng.random() < mean)
        if self.step:
            for arm in range(self.arms):
                moved = rng.normal(state.means[arm], self.step)
                state.means[arm] = moved if self.is_gaussian else reflected(moved, 0, 1)
        state.trials[0] += 1
        return earn(reward)


def only_largest(values: Array) -> int:
    """Its place, or −1 if there is a tie."""
    best, ties = 0, 0
    for k in range(1, len(values)):
        if values[k] >= values[best]:
            best, ties = k, ties + 1 if values[k] == values[best] else 0
    return -1 if ties else best


@attrs.frozen(kw_only=True)
class Reversal(World):
    """Two arms, at 0.8 and 0.2, which swap after a streak of best choices.

    With `every`, they swap after so many trials instead. The numbers are ours.
    """

    responses: ClassVar = "1", "2"
    symmetries: ClassVar = (Symmetry((), (1, 0)),)
    chance: float = param(
        0.8, 0.5, 1, doc="of a reward from the better arm; the other has the rest"
    )
    streak: int = param(10, 1, 10_000, doc="best choices in a row that bring a reversal")
    every: int | None = param(None, 1, doc="trials between reversals, whatever is chosen")

    @property
    def period(self) -> int:
        return self.every or 0

    def start(self, rng: Rng) -> Arms:
        return Arms(rng.permutation([self.chance, 1 - self.chance]), np.zeros(1, int))

    def show(self, state: Arms, rng: Rng) -> Shown:
        return present(best=only_largest(state.means))

    def respond(self, state: Arms, shown: Shown, response: int, rng: Rng) -> Any:
        means, count = state
        reward = 1.0 * (rng.random() < means[response])
        count[0] = count[0] + 1 if self.period or response == shown.best else 0
        if count[0] == (self.period or self.streak):
            means[0], means[1], count[0] = means[1], means[0], 0
        return earn(reward)
