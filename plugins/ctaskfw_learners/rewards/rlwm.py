"""Reinforcement learning beside a limited working memory."""

from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Outcome, Rng, Space, Trial, param
from ctaskfw_learners.teaching import require_right_or_wrong
from ctaskfw_learners.vectors import exponentiate, lapse_by
from ctaskfw_papers import COLLINS

_GAIN = 25


class Tables(NamedTuple):
    values: Array  # Q, inputs × responses.
    memory: Array  # W.
    last: Array  # The last response.
    policy: Array  # Room for one trial's.


@attrs.frozen
class Rlwm:
    """Slow values Q and a fast, fading memory W (Collins & Frank 2012).

    With n inputs, w = reliance · min(1, capacity / n), and c marking the last response,
    P = w · softmax(25 (W + stickiness · c)) + (1 − w) · softmax(25 (Q + stickiness · c)), with a
    lapse. Then all of W fades by `forgetting`, Q += rate · g · (target − Q) and W += g · (r − W),
    where g is 1 after a reward and else `bias`. The target is r or, in the habit form, always 1.
    """

    cite: ClassVar[str] = COLLINS
    feedback: ClassVar = ("reward",)
    latents: ClassVar = "prediction_error", "memory_error"
    invariants: ClassVar = "chunks", "relabel-inputs", "relabel-responses"
    form: str = param("reward", choices=("reward", "habit"), doc="what Q moves towards")
    rate: float = param(0.05, 0, 1, doc="learning rate of Q")
    stickiness: float = param(0.02, -1, 1, doc="the pull of the last response")
    reliance: float = param(0.9, 0, 1, doc="the weight of working memory, within its capacity")
    forgetting: float = param(0.15, 0, 1, doc="how fast working memory fades")
    lapse: float = param(0.02, 0, 1, doc="the chance of a random response")
    bias: float = param(0.5, 0, 1, doc="how much an error teaches, beside a reward")
    capacity: int = param(3, 1, 100, fit=(2, 5), doc="the inputs that working memory holds")

    def init(self, space: Space, rng: Rng) -> Tables:
        even = np.full((space.n_rows, space.n_responses), 1 / space.n_responses)
        return Tables(even, even.copy(), np.full(1, -1), np.zeros(space.n_responses))

    def act(self, state: Tables, x: Array, trial: Trial) -> Array:
        slow, fast = np.empty(len(state.policy)), state.policy
        for k in range(len(slow)):
            pull = self.stickiness * (k == state.last[0])
            slow[k] = _GAIN * (state.values[trial.row, k] + pull)
            fast[k] = _GAIN * (state.memory[trial.row, k] + pull)
        exponentiate(slow, trial.options)
        exponentiate(fast, trial.options)
        share = self.reliance * min(1, self.capacity / (len(state.values) - 1))
        for k in range(len(slow)):
            slow[k] += share * (fast[k] - slow[k])
        lapse_by(slow, self.lapse, trial.options)
        return slow

    def update(self, state: Tables, x: Array, outcome: Outcome) -> tuple[float, float]:
        require_right_or_wrong(outcome)
        values, memory, cell = state.values, state.memory, (outcome.row, outcome.response)
        for row in range(len(memory)):
            for k in range(memory.shape[1]):
                memory[row, k] += self.forgetting * (1 / memory.shape[1] - memory[row, k])
        strength = 1.0 if outcome.reward else self.bias
        target = 1.0 if self.is_habit else outcome.reward
        errors = target - values[cell], outcome.reward - memory[cell]
        values[cell] += self.rate * strength * errors[0]
        memory[cell] += strength * errors[1]
        state.last[0] = outcome.response
        return errors

    @property
    def is_habit(self) -> bool:
        return self.form == "habit"
