"""The two loops, play and replay. They run compiled or as Python, as the plugins allow."""

import math
from typing import Any

from ctaskfw.contracts.limits import EPISODE_STEPS
from ctaskfw.contracts.trials import Array, Rng
from ctaskfw.simulation.log import Columns

# One choice that a model rules out would otherwise make every fit equally, infinitely bad.
FLOOR = 1e-12
_ENDLESS = (
    f"an episode did not end within {EPISODE_STEPS:,} steps: respond must say when it is done"
)


def play(agent: Any, stage: Any, place: Any, log: Columns, chances: Array, rng: Rng) -> int:
    """A learner meets a phase. Returns the number of trials, or 0 if the log is too short."""
    episodes = steps = 0
    shown = stage.put_on(place, log, 0, rng)
    for t in range(len(chances)):
        agent.step(max(0, 2 * t - 1), 2 * t + 1)  # Told of the last trial, and asked about this.
        log.responses[t] = choose(log.probabilities, t, chances[t])
        over = stage.settle(place, shown, log, t, rng)
        if not log.done[t] or log.truncated[t]:
            shown = stage.put_on(place, log, t + 1, rng)
            log.following[t] = log.shown[t + 1]
        steps += 1
        if log.done[t]:
            episodes, steps = episodes + 1, 0
            if over or episodes == stage.episodes:
                agent.step(2 * t + 1, 2 * t + 2)
                return t + 1
            shown = stage.put_on(place, log, t + 1, rng)
        elif steps == EPISODE_STEPS:
            raise ValueError(_ENDLESS)
    return 0


def replay(agent: Any, length: int, asked: bool, apart: bool) -> None:
    """A learner goes through the first so many trials of what someone did.

    A passive one need not be `asked` for its probabilities. Trials that are `apart` each meet the
    state that it started with.
    """
    if asked and not apart:
        agent.step(0, 2 * length)
        return
    for t in range(length):
        if apart:
            agent.rewind()
        agent.step(2 * t if asked else 2 * t + 1, 2 * t + 2)


def surprise(agent: Any, responses: Array, probabilities: Array, length: int) -> float:
    """The negative log-likelihood of the first so many responses. The arrays are its log's."""
    agent.step(0, 2 * length)
    total, product = 0.0, 1.0
    for t in range(length):
        if responses[t] >= 0:
            product *= max(probabilities[t, responses[t]], FLOOR)
        if product < 1e-250:  # Logarithms are dear, so we take few.
            total, product = total - math.log(product), 1.0
    return total - math.log(product)


def choose(probabilities: Array, t: int, chance: float) -> int:
    """The response that a uniform number draws."""
    chosen, below = 0, 0.0
    for k in range(probabilities.shape[1]):
        if probabilities[t, k] > 0 and chance >= below:
            chosen = k
        below += probabilities[t, k]
    return chosen
