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


@attrs.frozen(slots=False)
class MultipliesByTemperature(Delta):
    breaks = "decisiveness"
    temperature: float = param(2.0, 0.1, 10)

    def act(self, values, x, trial):
        return softmax(values[trial.row], self.temperature)


@attrs.frozen(slots=False)
class NeverClearsItsMark(Delta):
    breaks = "stickiness"
    stickiness: float = param(0.5, 0, 2)

    def init(self, space, rng):
        return Delta.init(self, space, rng), np.zeros(space.n_responses)

    def act(self, state, x, trial):
        return softmax(state[0][trial.row] + self.stickiness * state[1], 4)

    def update(self, state, x, outcome):
        state[1][outcome.response] = 1
        return Delta.update(self, state[0], x, outcome)


@attrs.frozen
class Echo:
    """Correct, with a parameter that matters only from the third step of an episode."""

    keep: float = param(0.5, 0, 0.9)

    def init(self, space, rng):
        return np.zeros((space.n_inputs, space.n_responses)), np.zeros((2, space.n_inputs))

    def act(self, state, x, trial):
        weights, (seen, echo) = state
        echo *= not trial.first
        seen[:] = x + echo
        echo[:] = self.keep * echo + x
        return softmax(seen @ weights)

    def update(self, state, x, outcome):
        weights, (seen, _) = state
        target = np.arange(weights.shape[1]) == outcome.answer
        weights += 0.2 * np.outer(seen, target - softmax(seen @ weights))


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


class ErrorAfterwards(Delta):
    breaks = "prediction-errors"

    def update(self, values, x, outcome):
        move(values[outcome.row], outcome, outcome.reward, self.rate)
        return move(values[outcome.row].copy(), outcome, outcome.reward, self.rate)


class IgnoresTheAnswer(Delta):
    breaks = "learns-from-its-errors"

    def update(self, values, x, outcome):
        return move(values[outcome.row], outcome._replace(answer=-1), outcome.reward, self.rate)


class SharesAnArray(Delta):
    breaks, hint = "probabilities", "a view of the other"

    def init(self, space, rng):
        values = Delta.init(self, space, rng)
        return values, values[0]


class ChangesANumber(Delta):
    breaks = "numbers-stay"

    def init(self, space, rng):
        return Delta.init(self, space, rng), 0.0

    def act(self, state, x, trial):
        return softmax(state[0][trial.row], 4)

    def update(self, state, x, outcome):
        values, average = state
        average += 0.1 * (outcome.reward - average)
        return move(values[outcome.row], outcome, outcome.reward - average, self.rate)


class Uncopied(dict):
    def __deepcopy__(self, memo):
        return Uncopied(values=self["values"].copy(), trials=0)


class LosesItsCount(Delta):
    breaks = "copies-go-on"

    def init(self, space, rng):
        return Uncopied(values=Delta.init(self, space, rng), trials=0)

    def act(self, state, x, trial):
        return softmax(state["values"][trial.row], 4)

    def update(self, state, x, outcome):
        state["trials"] += 1
        return move(state["values"][outcome.row], outcome, outcome.reward, 1 / state["trials"])


@attrs.frozen
class Traces:
    """A correct Q(λ)."""

    feedback, invariants = ("reward",), ("episodes-apart",)

    def init(self, space, rng):
        return np.zeros((2, space.n_rows, space.n_responses))

    def act(self, state, x, trial):
        state[1] *= 0.0 if trial.first else 0.5
        return softmax(state[0, trial.row], 4)

    def ahead(self, values, outcome):
        return 0.0 if outcome.done else values[outcome.next_row][outcome.next_options].max()

    def update(self, state, x, outcome):
        values, traces = state[0], state[1]
        error = outcome.reward + self.ahead(values, outcome) - values[outcome.row, outcome.response]
        traces[outcome.row, outcome.response] = 1
        values += 0.2 * error * traces


class PastTheEnd(Traces):
    breaks = "stops-at-the-end"

    def ahead(self, values, outcome):
        return values[outcome.next_row][outcome.next_options].max()


class LooksAtItself(Traces):
    breaks = "looks-at-the-next"

    def ahead(self, values, outcome):
        return 0.0 if outcome.done else values[outcome.row].max()


class AllOptions(Traces):
    breaks = "looks-at-options"

    def ahead(self, values, outcome):
        return 0.0 if outcome.done else values[outcome.next_row].max()


class KeepsItsTraces(Traces):
    breaks = "credit-stays-inside"

    def act(self, state, x, trial):
        state[1] *= 0.5
        return softmax(state[0, trial.row], 4)


class RemembersTheLastEpisode(Traces):
    breaks = "episodes-apart"

    def act(self, state, x, trial):
        last, state[1, -1, 0] = state[1, -1, 0], trial.row
        return softmax(state[0, trial.row], 1 + last)


class ReadsTheFirstRow(Delta):
    breaks = "favours-no-input"

    def act(self, values, x, trial):
        return softmax(values[trial.row] + values[0], 4)


class Overflows(Delta):
    breaks = "large-rewards"

    def act(self, values, x, trial):
        odds = np.exp(4 * values[trial.row])
        return odds / odds.sum()


class OneTrialLate(Delta):
    breaks = "latest-trial-counts"

    def init(self, space, rng):
        return np.zeros((2, space.n_rows, space.n_responses))

    def act(self, state, x, trial):
        return Delta.act(self, state[1], x, trial)

    def update(self, state, x, outcome):
        state[1] = state[0]
        return Delta.update(self, state[0], x, outcome)


class KeepsOldAnswers(Delta):
    breaks, hint = "long-runs", "and later of 0.50"

    def init(self, space, rng):
        return np.full(100, -1), np.zeros((100, space.n_responses)), np.zeros(1, int)

    def act(self, state, x, trial):
        votes = state[1][state[0] == trial.row].sum(axis=0) + 0.01
        return votes / votes.sum()

    def update(self, state, x, outcome):
        rows, answers, clock = state
        rows[clock[0] % 100], answers[clock[0] % 100, outcome.answer] = outcome.row, 1
        clock += 1


LEARNERS = Delta.__subclasses__() + Traces.__subclasses__()
