"""The two loops, play and replay. They run compiled or as Python, as the plugins allow."""

import math
from typing import Any

from ctaskfw.contracts.errors import NotFinite
from ctaskfw.contracts.limits import EPISODE_STEPS
from ctaskfw.contracts.trials import Array, Rng
from ctaskfw.simulation.compiled.twins import fault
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
        decide(agent, log, t)
        log.responses[t] = choose(log.probabilities, t, chances[t])
        over = stage.settle(place, shown, log, t, rng)
        if not log.done[t] or log.truncated[t]:
            shown = stage.put_on(place, log, t + 1, rng)
            log.following[t] = log.shown[t + 1]
        teach(agent, log, t)
        steps += 1
        if log.done[t]:
            episodes, steps = episodes + 1, 0
            if over or episodes == stage.episodes:
                return t + 1
            shown = stage.put_on(place, log, t + 1, rng)
        elif steps == EPISODE_STEPS:
            raise ValueError(_ENDLESS)
    return 0


def replay(agent: Any, log: Columns, length: int, asked: bool, apart: bool) -> None:
    """A learner goes through the first so many trials of what someone did.

    A passive one need not be `asked` for its probabilities. Trials that are `apart` each meet the
    state that it started with.
    """
    for t in range(length):
        if apart:
            agent.rewind()
        if asked:
            decide(agent, log, t)
        teach(agent, log, t)


def surprise(agent: Any, log: Columns, length: int) -> float:
    """The negative log-likelihood of the first so many responses."""
    replay(agent, log, length, True, False)
    total, product = 0.0, 1.0
    for t in range(length):
        if log.responses[t] >= 0:
            product *= max(log.probabilities[t, log.responses[t]], FLOOR)
        if product < 1e-250:  # Logarithms are dear, so we take few.
            total, product = total - math.log(product), 1.0
    return total - math.log(product)


def decide(agent: Any, log: Columns, t: int) -> None:
    """Log the learner's probabilities, over the responses on offer."""
    agent.step(t, False)
    given, options = log.probabilities[t], log.options[t]
    least = total = offered = count = 0.0
    for k in range(len(given)):
        least, total = min(least, given[k]), total + given[k]
        if options[k]:
            offered, count = offered + given[k], count + 1
    if not math.isfinite(total):
        raise NotFinite
    if least < 0 or abs(total - 1) > 1e-4:
        fault("probabilities must be 0 or more and sum to 1, but act returned {}", given, None)
    for k in range(len(given)):
        # A learner that rules out all that is on offer can only guess.
        share = given[k] / offered if offered else 1 / count
        given[k] = share if options[k] else 0.0


def choose(probabilities: Array, t: int, chance: float) -> int:
    """The response that a uniform number draws."""
    chosen, below = 0, 0.0
    for k in range(probabilities.shape[1]):
        if probabilities[t, k] > 0 and chance >= below:
            chosen = k
        below += probabilities[t, k]
    return chosen


def teach(agent: Any, log: Columns, t: int) -> None:
    """Give the learner a trial's feedback, if it had any."""
    if not math.isnan(log.rewards[t]):
        agent.step(t, True)
