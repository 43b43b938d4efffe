"""What a learner written as one trial is given, and the choice rule that most of them use."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ctaskfw.contracts.trials import Array, Rng

F = TypeVar("F", bound=Callable[..., Any])


class Trial(NamedTuple):
    """All that `act` may know besides its input. It gets this if it has a third argument."""

    row: int  # The input's row of `space.inputs`. All untrained inputs share one more row.
    options: Array  # Whether each response is on offer.
    first: bool  # Whether an episode starts here.
    rng: Rng


class Outcome(NamedTuple):
    """What followed a response."""

    response: int  # −1 if a person missed it.
    reward: float  # Where the answer is told: 1 if the response was right, otherwise 0.
    answer: int  # −1 unless it was told.
    next_input: Array  # Zeros once the episode has come to its end.
    done: bool  # The episode is over.
    truncated: bool  # It was cut off, so `next_input` is what would have come.
    row: int
    next_row: int
    options: Array
    next_options: Array
    rng: Rng


def unchecked(function: F) -> F:
    """Compile this function without checks of its indices, so that its loops can do many places at
    once. A wrong index then gives a wrong number or a crash, and no error."""
    function.is_unchecked = True  # type: ignore[attr-defined]
    return function


def softmax(values: Any, gain: float = 1.0) -> Array:
    """One trial's probabilities, in proportion to exp(gain × value)."""
    largest = -math.inf
    for value in values:
        largest = max(largest, gain * value)
    odds, total = np.empty(len(values)), 0.0
    for response in range(len(values)):
        odds[response] = math.exp(gain * values[response] - largest)
        total += odds[response]
    for response in range(len(values)):
        odds[response] /= total
    return odds
