"""Plugins with a slip that only their code, their names or their units give away."""

import attrs
import numpy as np

from broken_plugins import Sound
from broken_plugins import softmax as by_rows
from broken_tasks import TWO, Lights
from broken_trials import Delta, Traces
from ctaskfw import Experiment, Item, Task, earn, param, present, softmax


class DropsItsUpdate(Delta):
    breaks, hint = "no-slips", "'values' becomes a new array"

    def update(self, values, x, outcome):
        values = values * 0.9


class DropsItsClip(Delta):
    breaks, hint = "no-slips", "line 24: np.clip(values, 0, 1)"

    def update(self, values, x, outcome):
        np.clip(values, 0, 1)


class Smears(Delta):
    breaks, hint = "no-slips", "from the far end"

    def update(self, values, x, outcome):
        for i in range(1, len(values)):
            values[i] = values[i - 1]


def bell(distance, width):
    return np.exp(-(distance**2) / 2 * width**2)


class MultipliesByTheVariance(Delta):
    breaks, hint = "no-slips", "bell, line"

    def act(self, values, x, trial):
        return softmax(bell(values[trial.row], 0.5))


class CountsOnce(Sound):
    breaks, hint = "stores-keep-all", "np.add.at"

    def learn(self, counts, trials, rng):
        counts = counts.copy()
        counts[trials.inputs.argmax(axis=1), trials.responses] += 1
        return counts


class KeepsWholeNumbers(Delta):
    breaks, hint = "stores-keep-all", "the fraction is lost"

    def init(self, space, rng):
        return np.full((space.n_rows, space.n_responses), 0)


@attrs.frozen(slots=False)
class AddsItsSpread(Delta):
    breaks = "units"
    feedback = ("reward",)
    noise_sd: float = param(0.5, 0.1, 2)
    drift_sd: float = param(0.2, 0, 1)

    def init(self, space, rng):
        return np.zeros((2, space.n_rows, space.n_responses))

    def act(self, state, x, trial):
        return softmax(state[0, trial.row], 4)

    def drift(self):
        return self.drift_sd

    def update(self, state, x, outcome):
        means, variances, k = state[0, outcome.row], state[1, outcome.row], outcome.response
        variances += self.drift()
        gain = variances[k] / (variances[k] + self.noise_sd**2)
        means[k] += gain * (outcome.reward - means[k])
        variances[k] *= 1 - gain


class Kalman(AddsItsSpread):
    """A correct one."""

    breaks = None

    def drift(self):
        return self.drift_sd**2


class EndsAtACutOff(Traces):
    """It looks ahead unless the episode is over, and not merely cut off."""

    breaks = "looks-past-a-cut-off"


@attrs.frozen(slots=False)
class DiscountsTheReward(Traces):
    breaks = "discounts-only-the-future"
    discount: float = param(0.9, 0, 1)

    def update(self, state, x, outcome):
        Traces.update(self, state, x, outcome._replace(reward=self.discount * outcome.reward))


class NeverClearsItsEcho(Delta):
    breaks = "reads-its-trial"

    def init(self, space, rng):
        return np.zeros(space.n_inputs), rng.normal(size=(space.n_inputs, space.n_responses))

    def act(self, state, x, trial):
        state[0][:] = 0.5 * state[0] + x
        return softmax(state[0] @ state[1])

    def update(self, state, x, outcome):
        pass


@attrs.frozen
class Bayes:
    """Correct: Gaussian naive Bayes."""

    def init(self, space, rng):
        return np.zeros((3, space.n_responses, space.n_inputs))

    def learn(self, sums, trials, rng):
        return sums + [trials.targets.T @ trials.inputs**power for power in range(3)]

    def prior(self, shares):
        return np.log(shares)

    def spread(self, variances):
        return np.log(variances)

    def predict(self, sums, inputs):
        means, squares = sums[1:] / np.maximum(sums[0], 1)
        variances, counts = squares - means**2 + 0.02, sums[0, :, 0] + 0.5
        misfits = (inputs[:, None] - means) ** 2 / variances + self.spread(variances)
        return by_rows(self.prior(counts / counts.sum()) - misfits.sum(axis=2) / 2)


class PriorWithoutItsLog(Bayes):
    breaks = "weighs-base-rates"

    def prior(self, shares):
        return shares

    def spread(self, variances):
        return 0


class FavoursTheBroad(Bayes):
    breaks = "learns-a-narrow-category"

    def spread(self, variances):
        return -np.log(variances)


@attrs.frozen(kw_only=True)
class OneLetterShort(Task):
    breaks = "counts-are-whole"
    letters: int = param(4, 3, 9)

    def build(self, rng):
        return Experiment([Item(f"i{n}", {"cue": n}, "XY"[n % 2]) for n in range(1, self.letters)])


@attrs.frozen(kw_only=True)
class Reverses(Lights):
    """A correct world."""

    factors = {}  # noqa: RUF012
    period: int = param(10, 5, 30)

    def start(self, rng):
        return np.zeros(1, int)

    def turns(self, clock):
        return clock // self.period

    def show(self, clock, rng):
        return present(best=self.turns(clock[0]) % 3)

    def respond(self, clock, shown, response, rng):
        clock += 1
        return earn(response == shown.best)


class ReversesLate(Reverses):
    breaks = "clocks-are-right"

    def turns(self, clock):
        return clock // (self.period + 1)


class ReversesOnce(Reverses):
    breaks = "clocks-go-round"

    def turns(self, clock):
        return int(clock >= self.period)


class AlwaysTheFirst(Lights):
    breaks, hint = "no-slips", "always 0"

    def start(self, rng):
        return rng.integers(0, 1, size=2)


class FlipsTwice(Task):
    breaks = "stores-keep-all"

    def build(self, rng):
        pattern, flips = np.zeros(3), rng.choice(3, 4)
        pattern[flips] = 1 - pattern[flips]
        return Experiment(TWO)


@attrs.frozen
class ComparesWithNan:
    breaks, hint = "no-slips", "np.isnan"

    def evaluate(self, record):
        return {"taught": np.mean(record.log.rewards != np.nan)}


@attrs.frozen
class CountsABlockOnce:
    breaks = "stores-keep-all"

    def evaluate(self, record):
        wrong = np.zeros(len(record.errors))
        wrong[record.items] += record.trial_errors
        return {"worst": wrong.max()}


_BROKEN = [x for x in list(globals().values()) if isinstance(x, type) and vars(x).get("breaks")]
LEARNERS = [each for each in _BROKEN if hasattr(each, "init")]
TASKS = [each for each in _BROKEN if hasattr(each, "build")]
EVALUATORS = [each for each in _BROKEN if hasattr(each, "evaluate")]
