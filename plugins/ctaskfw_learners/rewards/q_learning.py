"""Q-learning, and the simplest rival to it."""

import math
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Space, Trial, param
from ctaskfw_learners.teaching import is_about, named, target
from ctaskfw_learners.vectors import exponentiate, lapse_by, normalise


class Values(NamedTuple):
    learned: Array  # Inputs × responses: Q less its starting value.
    last: Array  # The last response.
    scores: Array  # Room for one trial's.


@attrs.frozen
class QLearning:
    """A value for each distinct input and response (Watkins & Dayan 1992).

    δ = r − Q;  Q += rate · δ;  P = softmax(gain · Q + stickiness · [it was the last response]).
    Within an episode, r gains discount × the next input's best value. Told the answer, every
    response learns, with r = 1 or 0.
    """

    cite: ClassVar[str] = "Watkins & Dayan (1992). Machine Learning 8: 279."
    feedback: ClassVar = "label", "reward"
    latents: ClassVar = "value", "prediction_error"
    invariants: ClassVar = "chunks", "relabel-inputs", "relabel-responses"
    rate: float = param(0.3, 0, 1, doc="learning rate")
    gain: float = param(5.0, 0, fit=(0, 30), doc="how decisively values become choices")
    negative_rate: float | None = param(
        None, 0, 1, fit=False, doc="the rate when δ < 0; none means `rate`"
    )
    stickiness: float = param(0.0, -20, 20, fit=False, doc="the pull of the last response")
    lapse: float = param(0.0, 0, 1, fit=False, doc="the chance of a random response")
    forgetting: float = param(
        0.0, 0, 1, fit=False, doc="how far this input's other values return to `start`"
    )
    start: float = param(0.0, fit=False, doc="the first value")
    discount: float = param(0.95, 0, 1, fit=False, doc="the worth of an episode's next step")

    def init(self, space: Space, rng: Rng) -> Values:
        learned = np.zeros((space.n_rows, space.n_responses))
        return Values(learned, np.full(1, -1), np.zeros(space.n_responses))

    def act(self, state: Values, x: Array, trial: Trial) -> Array:
        scores = state.scores
        for k in range(len(scores)):
            scores[k] = self.gain * state.learned[trial.row, k]
            scores[k] += self.stickiness * (k == state.last[0])
        exponentiate(scores, trial.options)
        if self.lapse:
            lapse_by(scores, self.lapse, trial.options)
        return scores

    def update(self, state: Values, x: Array, outcome: Outcome) -> tuple[float, float]:
        learned, future = state.learned[outcome.row], self.future(state, outcome)
        negative_rate = self.rate if self.negative_rate is None else self.negative_rate
        value = self.start + learned[named(outcome)]
        for k in range(len(learned)):
            if is_about(outcome, k):
                error = target(outcome, k) + future - self.start - learned[k]
                learned[k] += (negative_rate if error < 0 else self.rate) * error
            else:
                learned[k] *= 1 - self.forgetting
        state.last[0] = outcome.response
        return value, target(outcome, named(outcome)) + future - value

    def future(self, state: Values, outcome: Outcome) -> float:
        if outcome.answer >= 0 or (outcome.done and not outcome.truncated):
            return 0.0
        best = -math.inf
        for k in range(len(outcome.next_options)):
            if outcome.next_options[k]:
                best = max(best, state.learned[outcome.next_row, k])
        return self.discount * (self.start + best)


@attrs.frozen
class WinStay:
    """Win-stay, lose-shift, for each distinct input.

    After a reward above 0 it repeats its response, and otherwise takes any other on offer.
    """

    feedback: ClassVar = ("reward",)
    latents: ClassVar = ("won",)
    invariants: ClassVar = "chunks", "relabel-inputs", "relabel-responses"
    lapse: float = param(0.1, 0, 1, doc="the chance of a random response")

    def init(self, space: Space, rng: Rng) -> Array:
        """For each input, the responses that it would now make."""
        return np.ones((space.n_rows, space.n_responses), bool)

    def act(self, wanted: Array, x: Array, trial: Trial) -> Array:
        probabilities = np.zeros(len(trial.options))
        for k in range(len(probabilities)):
            # If none that it wants is on offer, the tiny share makes it guess.
            probabilities[k] = trial.options[k] * (wanted[trial.row, k] + 1e-300)
        normalise(probabilities)
        lapse_by(probabilities, self.lapse, trial.options)
        return probabilities

    def update(self, wanted: Array, x: Array, outcome: Outcome) -> tuple[float]:
        won = outcome.reward > 0
        for k in range(wanted.shape[1]):
            wanted[outcome.row, k] = (k == outcome.response) == won
        return (1.0 if won else 0.0,)
