"""Shifting attention in card sorting."""

from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Skip, Space, param
from ctaskfw_learners.numerics import constant
from ctaskfw_learners.teaching import require_right_or_wrong
from ctaskfw_learners.vectors import normalise

_FLOOR = 1e-4


class Attention(NamedTuple):
    shares: Array
    columns: Array  # Dimensions × piles: the input that says if they match.


@attrs.frozen
class AttentionShift:
    """Attention to the dimensions of a card (Bishara et al. 2010).

    Level k of each factor matches pile k, which m marks. P(k) ∝ Σ_i m_ki a_i^focus, with a small
    floor. When right, s ∝ m · a and a += reward_rate · (s − a). When wrong, s ∝ (1 − m) · a and
    a += punishment_rate · (s − a).
    """

    cite: ClassVar[str] = (
        "Bishara, Kruschke, Stout, Bechara, McCabe & Busemeyer (2010). J Math Psychol 54: 5."
    )
    feedback: ClassVar = ("reward",)
    latents: ClassVar = ("strongest_attention",)
    invariants: ClassVar = "chunks", "rate-0"
    inapplicable: ClassVar = {"learns": "it learns which factor to match, and no other mapping"}
    reward_rate: float = param(0.8, 0, 1, doc="r", learning_rate=True)
    punishment_rate: float = param(0.6, 0, 1, doc="p", learning_rate=True)
    focus: float = param(1.0, 0.01, 5, doc="d, how much the strongest attention decides")

    def init(self, space: Space, rng: Rng) -> Attention:
        if any(len(columns) != space.n_responses for columns in space.factors):
            raise Skip("each factor needs a level to match each response")
        dimensions = len(space.factors)
        return Attention(np.full(dimensions, 1 / dimensions), constant(space.factors, int))

    def act(self, state: Attention, x: Array) -> Array:
        scores = np.zeros(state.columns.shape[1])
        for i in range(len(state.shares)):
            # Attention that has all but vanished must still be able to come back.
            strength = max(state.shares[i], 1e-30) ** self.focus
            for k in range(len(scores)):
                scores[k] += x[state.columns[i, k]] * strength
        normalise(scores)
        for k in range(len(scores)):
            scores[k] = _FLOOR + (1 - len(scores) * _FLOOR) * scores[k]
        return scores

    def update(self, state: Attention, x: Array, outcome: Outcome) -> tuple[float]:
        require_right_or_wrong(outcome)
        shares, signal, is_right = state.shares, np.empty(len(state.shares)), outcome.reward == 1
        for i in range(len(shares)):
            match = x[state.columns[i, outcome.response]]
            signal[i] = (match if is_right else 1 - match) * max(shares[i], 1e-30)
        if signal.any():
            normalise(signal)
            rate = self.reward_rate if is_right else self.punishment_rate
            for i in range(len(shares)):
                shares[i] += rate * (signal[i] - shares[i])
        return (shares.max(),)
