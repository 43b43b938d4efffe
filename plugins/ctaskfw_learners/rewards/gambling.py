"""Two models of the Iowa gambling task. Each keeps its values by distinct input."""

from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Space, Trial, param, softmax

_SYMMETRIC = "chunks", "relabel-inputs", "relabel-responses"


@attrs.frozen
class PvlDelta:
    """Prospect-valence learning with the delta rule (Ahn et al. 2008).

    With x = reward / scale: u = x^shape for a gain, and −loss_aversion · |x|^shape for a loss;
    E += rate · (u − E);  P = softmax((3^consistency − 1) E).
    """

    cite: ClassVar[str] = "Ahn, Busemeyer, Wagenmakers & Stout (2008). Cognitive Science 32: 1376."
    feedback: ClassVar = ("reward",)
    latents: ClassVar = "utility", "prediction_error"
    invariants: ClassVar = *_SYMMETRIC, "rate-0"
    rate: float = param(0.2, 0, 1, doc="A, the learning rate")
    shape: float = param(0.5, 0, 2, doc="a, the curvature of utility")
    consistency: float = param(1.0, 0, 5, doc="c, how decisively values become choices")
    loss_aversion: float = param(1.0, 0, 10, doc="λ, the weight of losses")
    scale: float = param(100.0, 1e-9, doc="the reward that counts as 1")

    def init(self, space: Space, rng: Rng) -> Array:
        return np.zeros((space.n_rows, space.n_responses))

    def act(self, expected: Array, x: Array, trial: Trial) -> Array:
        return softmax(expected[trial.row], 3**self.consistency - 1)

    def update(self, expected: Array, x: Array, outcome: Outcome) -> tuple[float, float]:
        amount = abs(outcome.reward / self.scale) ** self.shape if outcome.reward else 0.0
        utility = amount if outcome.reward >= 0 else -self.loss_aversion * amount
        error = utility - expected[outcome.row, outcome.response]
        expected[outcome.row, outcome.response] += self.rate * error
        return utility, error


class Impressions(NamedTuple):
    value: Array
    frequency: Array
    perseverance: Array


@attrs.frozen
class Orl:
    """Outcome-representation learning (Haines, Vassileva & Ahn 2018).

    With x = reward / scale, the own rate is reward_rate if x ≥ 0 and else punishment_rate. Chosen:
    EV += own · (x − EV) and EF += own · (sign x − EF). The n others: EF += other · (−sign x / n −
    EF). The chosen PS becomes 1, and then all are divided by 3^decay. P = softmax(EV +
    frequency_weight · EF + perseverance_weight · PS).
    """

    cite: ClassVar[str] = "Haines, Vassileva & Ahn (2018). Cognitive Science 42: 2534."
    feedback: ClassVar = ("reward",)
    latents: ClassVar = "value_error", "frequency_error"
    invariants: ClassVar = _SYMMETRIC
    reward_rate: float = param(0.2, 0, 1, doc="A_rew", learning_rate=True)
    punishment_rate: float = param(0.05, 0, 1, doc="A_pun", learning_rate=True)
    decay: float = param(0.5, 0, 5, doc="K, how fast perseverance fades")
    frequency_weight: float = param(1.0, -10, 10, doc="β_F")
    perseverance_weight: float = param(0.0, -10, 10, doc="β_P")
    scale: float = param(100.0, 1e-9, doc="the reward that counts as 1")

    def init(self, space: Space, rng: Rng) -> Impressions:
        return Impressions(*np.zeros((3, space.n_rows, space.n_responses)))

    def act(self, state: Impressions, x: Array, trial: Trial) -> Array:
        scores = state.value[trial.row].copy()
        for k in range(len(scores)):
            scores[k] += self.frequency_weight * state.frequency[trial.row, k]
            scores[k] += self.perseverance_weight * state.perseverance[trial.row, k]
        return softmax(scores)

    def update(self, state: Impressions, x: Array, outcome: Outcome) -> tuple[float, float]:
        value, frequency = state.value[outcome.row], state.frequency[outcome.row]
        perseverance, chosen = state.perseverance[outcome.row], outcome.response
        amount, sign = outcome.reward / self.scale, np.sign(outcome.reward)
        own = self.reward_rate if amount >= 0 else self.punishment_rate
        other = self.punishment_rate if amount >= 0 else self.reward_rate
        errors = amount - value[chosen], sign - frequency[chosen]
        value[chosen] += own * errors[0]
        frequency[chosen] += own * errors[1]
        perseverance[chosen], fading = 1, 3**self.decay
        for k in range(len(value)):
            if k != chosen:
                frequency[k] += other * (-sign / (len(value) - 1) - frequency[k])
            perseverance[k] /= fading
        return errors
