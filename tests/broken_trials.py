"""One-trial learners that each break one rule."""

import attrs
import numpy as np

from ctaskfw import param, softmax


@attrs.frozen
class Delta:
    """A correct one."""

    feedback = "label", "reward"
    latents = ("error",)
    rate: float = param(0.2, 0, 1)

    def init(self, space, rng):
        return np.zeros((space.n_rows, space.n_responses))

    def act(self, values, x, trial):
        return softmax(values[trial.row], 4)

    def update(self, values, x, outcome):
        return move(values[outcome.row], outcome, outcome.reward, self.rate)


def move(values, outcome, reward, rate):
    response, target = (outcome.answer, 1.0) if outcome.answer >= 0 else (outcome.response, reward)
    error = target - values[response]
    values[response] += rate * error
    return (error,)


class UpdatesACopy(Delta):
    breaks = "learns-in-place"

    def update(self, values, x, outcome):
        return move(values[outcome.row].copy(), outcome, outcome.reward, self.rate)


class ClipsRewards(Delta):
    breaks = "learns-from-amounts"

    def update(self, values, x, outcome):
        return move(values[outcome.row], outcome, max(outcome.reward, 0.0), self.rate)


class OneStepOnly(Delta):
    breaks = "episodes"

    def update(self, values, x, outcome):
        assert outcome.done
        return move(values[outcome.row], outcome, outcome.reward, self.rate)


class ForgetsItsLatent(Delta):
    breaks = "latents"

    def update(self, values, x, outcome):
        move(values[outcome.row], outcome, outcome.reward, self.rate)


class ScalesInPlace(Delta):
    breaks = "act-learns-nothing"

    def act(self, values, x, trial):
        own = values[trial.row]
        own *= 1.5
        return softmax(own)


class NotPassive(Delta):
    breaks, passive = "passive", True

    def act(self, values, x, trial):
        values *= 0.9
        return softmax(values[trial.row], 4)


class SticksToMisses(Delta):
    breaks = "missed-responses"

    def update(self, values, x, outcome):
        values[outcome.row, outcome.response] += 0.01
        return move(values[outcome.row], outcome, outcome.reward, self.rate)


class AltersItsInput(Delta):
    breaks, hint = "probabilities", "read-only"

    def act(self, values, x, trial):
        x /= 2
        return softmax(values[trial.row], 4)


class HugeWholeNumbers(Delta):
    breaks = "compiled-agrees"

    def act(self, values, x, trial):
        large = (int(trial.row) + 3) * 2**62
        return softmax(values[trial.row], 4.0 if large > 2**63 - 1 else 1.0)


LEARNERS = Delta.__subclasses__()
