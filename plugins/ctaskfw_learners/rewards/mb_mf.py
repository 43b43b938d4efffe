"""The mixture of model-based and model-free control."""

from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Skip, Space, Trial, param, softmax
from ctaskfw_papers import DAW, KOOL

_COMMON = 0.7
_NEEDS = "it needs episodes of two steps, with two responses, one first input and two second ones"


class Beliefs(NamedTuple):
    values: Array  # Inputs × responses: Q₁ in the first input's row, and Q₂ in the two others.
    straight: Array  # How much more often response a has led to state a than to the other.
    first: Array  # The row and the response of the last first step.


@attrs.frozen
class MbMf:
    """Model-based and model-free values, mixed (Daw et al. 2011; Kool et al. 2016).

    Q_mb(a) = Σ_s T(s|a) max_b Q₂(s, b), where T is 0.7/0.3 by the mapping seen more often.
    P(a) = softmax(gain · [weight · Q_mb + (1 − weight) · Q₁ + stickiness · (a was last)]), and
    P(b) = softmax(gain · Q₂). δ₁ = Q₂(s, b) − Q₁(a) and δ₂ = r − Q₂(s, b);
    Q₁(a) += rate · (δ₁ + eligibility · δ₂) and Q₂(s, b) += rate · δ₂.
    """

    cite: ClassVar[str] = f"{DAW}\n{KOOL}"
    feedback: ClassVar = ("reward",)
    latents: ClassVar = "first_error", "second_error"
    gain: float = param(4.0, 0, 20, doc="how decisively values become choices")
    rate: float = param(0.5, 0, 1, doc="learning rate")
    eligibility: float = param(0.6, 0, 1, doc="how much the reward teaches the first step")
    weight: float = param(0.5, 0, 1, doc="the model-based share")
    stickiness: float = param(0.1, -20, 20, doc="the pull of the last first choice")

    def init(self, space: Space, rng: Rng) -> Beliefs:
        if (len(space.inputs), space.n_responses) != (3, 2):
            raise Skip(_NEEDS)
        return Beliefs(np.zeros((space.n_rows, 2)), np.zeros(1, int), np.full(2, -1))

    def act(self, state: Beliefs, x: Array, trial: Trial) -> Array:
        values = state.values
        if not trial.first:
            return softmax(values[trial.row], self.gain)
        straight = 0.5 + (_COMMON - 0.5) * np.sign(state.straight[0])
        scores = np.empty(2)
        for a in range(2):
            usual, other = values[_second(a, trial.row)], values[_second(1 - a, trial.row)]
            planned = straight * max(usual[0], usual[1]) + (1 - straight) * max(other[0], other[1])
            scores[a] = self.weight * planned + (1 - self.weight) * values[trial.row, a]
            scores[a] += self.stickiness * (a == state.first[1])
        return softmax(scores, self.gain)

    def update(self, state: Beliefs, x: Array, outcome: Outcome) -> tuple[float, float] | None:
        values, row, response = state.values, outcome.row, outcome.response
        # Only the first input may be followed by another, and it always must be.
        if state.first[0] < 0 and not outcome.done:
            state.first[0] = row
        if state.first[0] < 0 or outcome.done == (row == state.first[0]) or row == outcome.next_row:
            raise Skip(_NEEDS)
        if not outcome.done:
            state.first[1] = response
            state.straight[0] += 1 if outcome.next_row == _second(response, row) else -1
            return None
        start, first = state.first[0], state.first[1]
        errors = (
            values[row, response] - values[start, first],
            outcome.reward - values[row, response],
        )
        values[start, first] += self.rate * (errors[0] + self.eligibility * errors[1])
        values[row, response] += self.rate * errors[1]
        return errors


def _second(state: int, first_row: int) -> int:
    """The row of second state 0 or 1."""
    return state + (state >= first_row)
