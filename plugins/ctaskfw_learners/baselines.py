"""What any model has to beat."""

from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Space, Trials

_SYMMETRIC = "chunks", "relabel-inputs", "relabel-responses"


@attrs.frozen
class Chance:
    """Guesses: every response is equally likely."""

    feedback: ClassVar = "label", "reward"
    invariants: ClassVar = _SYMMETRIC
    inapplicable: ClassVar = {"learns": "it learns nothing, by design"}

    def init(self, space: Space, rng: Rng) -> int:
        return space.n_responses

    def learn(self, state: int, trials: Trials, rng: Rng) -> int:
        return state

    def predict(self, state: int, inputs: Array) -> Array:
        return np.full((len(inputs), state), 1 / state)

    def trace(self, state: int, trials: Trials, rng: Rng) -> Array:
        return self.predict(state, trials.rows)


@attrs.frozen(eq=False)
class Memory:
    """`counts` has a row for each training input, and a last one of zeros for any other."""

    rows: dict[bytes, int]
    counts: Array


@attrs.frozen
class Lookup:
    """Remembers the responses to trained items, and guesses on all others.

    P(k | x) is the share of the trials with x on which k was the answer.
    """

    invariants: ClassVar = _SYMMETRIC

    def init(self, space: Space, rng: Rng) -> Memory:
        rows = {key: row for row, key in enumerate(_keys(space.inputs))}
        return Memory(rows, np.zeros((len(space.inputs) + 1, space.n_responses)))

    def learn(self, state: Memory, trials: Trials, rng: Rng) -> Memory:
        counts = state.counts.copy()
        counts[:-1] += trials.counts()
        return Memory(state.rows, counts)

    def predict(self, state: Memory, inputs: Array) -> Array:
        return _shares(state.counts[[state.rows.get(key, -1) for key in _keys(inputs)]])

    def trace(self, state: Memory, trials: Trials, rng: Rng) -> Array:
        order = np.argsort(trials.rows, kind="stable")
        rows, targets = trials.rows[order], trials.targets[order]
        earlier = targets.cumsum(axis=0) - targets
        counts = state.counts[trials.rows]
        counts[order] += earlier - earlier[np.searchsorted(rows, rows)]
        return _shares(counts)


def _keys(inputs: Array) -> list[bytes]:
    return [row.tobytes() for row in inputs + 0.0]


def _shares(counts: Array) -> Array:
    counts = counts + ~counts.any(axis=1, keepdims=True)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
