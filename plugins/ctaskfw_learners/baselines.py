"""What any model has to beat."""

from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, OneTrial, Outcome, Rng, Space, Trial

_SYMMETRIC = "chunks", "relabel-inputs", "relabel-responses"


class Guess(NamedTuple):
    even: Array
    space: Space


@attrs.frozen
class Chance(OneTrial):
    """Guesses: every response is equally likely."""

    feedback: ClassVar = "label", "reward"
    passive: ClassVar = True
    invariants: ClassVar = _SYMMETRIC
    inapplicable: ClassVar = {"learns": "it learns nothing, by design"}

    def init(self, space: Space, rng: Rng) -> Guess:
        return Guess(np.full(space.n_responses, 1 / space.n_responses), space)

    def act(self, state: Guess, x: Array) -> Array:
        return state.even

    def update(self, state: Guess, x: Array, outcome: Outcome) -> None:
        pass


class Memory(NamedTuple):
    counts: Array  # Inputs × responses.
    space: Space


@attrs.frozen
class Lookup(OneTrial):
    """Remembers the responses to trained items, and guesses on all others.

    P(k | x) is the share of the trials with x on which k was the answer.
    """

    passive: ClassVar = True
    invariants: ClassVar = _SYMMETRIC

    def init(self, space: Space, rng: Rng) -> Memory:
        return Memory(np.zeros((space.n_rows, space.n_responses)), space)

    def act(self, state: Memory, x: Array, trial: Trial) -> Array:
        counts = state.counts[trial.row]
        trials = counts.sum()
        return counts / trials if trials else np.full(len(counts), 1 / len(counts))

    def update(self, state: Memory, x: Array, outcome: Outcome) -> None:
        state.counts[outcome.row, outcome.answer] += 1
