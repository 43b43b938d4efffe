"""Plugins with a slip that only their code, their names or their units give away."""

import attrs
import numpy as np

from broken_plugins import Sound
from broken_plugins import softmax as by_rows
from broken_tasks import TWO, Lights
from broken_trials import Delta, Echo, Traces
from ctaskfw import Experiment, Item, Skip, Task, earn, param, present, softmax


class DropsItsClip(Delta):
    breaks, hint = "no-slips", "line 17: np.clip(values, 0, 1)"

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


class LooksAtAnIndex(Traces):
    breaks = "looks-at-values"

    def ahead(self, values, outcome):
        return 0.0 if outcome.done else float(values[outcome.next_row].argmax())


class LooksAheadOnlyAtTheEnd(Traces):
    breaks = "stops-at-the-end"

    def ahead(self, values, outcome):
        return values[outcome.next_row].max() if outcome.done else 0.0


class AssignsItsStep(Delta):
    breaks, feedback, latents = "steps-add-up", ("reward",), ()

    def update(self, values, x, outcome):
        own = values[outcome.row]
        own[outcome.response] = self.rate * (outcome.reward - own[outcome.response])


class SkipsTheFirstAssociability(Delta):
    breaks, feedback, latents = "favours-no-input", ("label",), ()

    def init(self, space, rng):
        return Delta.init(self, space, rng), np.full(space.n_rows, 0.5)

    def act(self, state, x, trial):
        return softmax(state[0][trial.row], 8)

    def update(self, state, x, outcome):
        values, rates = state[0][outcome.row], state[1]
        values += rates[outcome.row] * ((np.arange(len(values)) == outcome.answer) - values)
        rates[1:] *= 0.95


class ClearsWithinEpisodes(Echo):
    breaks = "remembers-within-episodes"

    def act(self, state, x, trial):
        return Echo.act(self, state, x, trial._replace(first=not trial.first))


class IgnoresWhatWasTold(Sound):
    breaks, hint, feedback = "learns-from-wrong", "teaches the same", ("label", "reward")

    def learn(self, weights, trials, rng):
        return weights + self.rate * trials.inputs.T @ (trials.targets - trials.inputs @ weights)


class StacksAnswersBackwards(Sound):
    breaks = "learns-again"

    def init(self, space, rng):
        return np.zeros((0, space.n_inputs)), np.zeros((0, space.n_responses))

    def learn(self, state, trials, rng):
        return np.r_[state[0], trials.inputs], np.r_[trials.targets, state[1]]

    def predict(self, state, inputs):
        return by_rows(np.exp(-3 * abs(inputs[:, None] - state[0]).sum(axis=2)) @ state[1])


class DoublesItsCounts(Sound):
    breaks = "stays-bounded"

    def learn(self, counts, trials, rng):
        return counts + (counts + trials.inputs.T @ trials.targets)


@attrs.frozen
class BaseRates:
    """A correct one, which is told answers and ignores its input."""

    def init(self, space, rng):
        return np.ones(space.n_responses)

    def act(self, counts, x):
        return counts / counts.sum()

    def update(self, counts, x, outcome):
        counts *= 0.9
        counts += 0.01 + (np.arange(len(counts)) == outcome.answer)


class LosesItsInput(BaseRates):
    breaks = "learns"

    def update(self, counts, x, outcome):
        counts[outcome.answer] += x.sum()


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


class StartsOnTheFirst(Delta):
    breaks = "starts-even"

    def init(self, space, rng):
        return Delta.init(self, space, rng) + 0.1 * (np.arange(space.n_responses) == 0)


class LooksAtTheseOptions(Traces):
    breaks = "looks-at-options"

    def ahead(self, values, outcome):
        return 0.0 if outcome.done else values[outcome.next_row][outcome.options].max()


@attrs.frozen
class Decays(Sound):
    """A correct one."""

    decay: float = param(0.01, 0, 0.1)
    sign = -1

    def learn(self, weights, trials, rng):
        return Sound.learn(self, weights, trials, rng) * (1 + self.sign * self.decay)


class DecaysUpwards(Decays):
    breaks, sign = "decay-shrinks", 1


class HearsOnlyRight(Sound):
    breaks = "learns-from-wrong"
    feedback = "label", "reward"

    def learn(self, weights, trials, rng):
        return weights + trials.inputs.T @ trials.targets


@attrs.frozen
class GapsCancel(Bayes):
    breaks, hint = "learns-in-every-form", "{'metric': 1}"
    metric: int = param(2, 1, 2)

    def predict(self, sums, inputs):
        gaps = inputs[:, None] - sums[1] / np.maximum(sums[0], 1)
        return by_rows(-(gaps**self.metric).sum(axis=2))


class KeepsTheLastAnswer(Sound):
    breaks = "earlier-answers-count"

    def learn(self, weights, trials, rng):
        last = np.zeros((len(trials.space.inputs), trials.space.n_responses))
        last[trials.rows] = trials.targets
        return trials.space.inputs.T @ last


class SkipsNegativeInputs(Sound):
    breaks = "learns-from-negative-inputs"

    def learn(self, weights, trials, rng):
        return weights + np.maximum(trials.inputs, 0).T @ trials.targets / len(trials)


@attrs.frozen
class AveragesOneMember(Sound):
    breaks = "parameter[members]"
    members: int = param(3, 1, 12)

    def predict(self, weights, inputs):
        return np.mean([by_rows(inputs @ weights)] * self.members, axis=0)


KEPT = {}


@attrs.frozen
class CachesWithoutItsGain(Sound):
    breaks, hint = "other-parameters-leave-nothing", "'gain'"
    gain: float = param(2.0, 0, 9)

    def predict(self, weights, inputs):
        return by_rows(KEPT.setdefault(inputs.tobytes(), self.gain * inputs) @ weights)


@attrs.frozen(kw_only=True)
class RanksByName(Task):
    breaks, hint = "numbers-are-not-text", "'S9' with 'S10'"
    symbols: int = param(4, 3, 12)

    def build(self, rng):
        pairs = [(f"S{n}", f"S{n + 1}") for n in range(1, self.symbols)]
        pairs += [pair[::-1] for pair in pairs]
        return Experiment([Item(a + b, {"a": a, "b": b}, "LR"[a < b]) for a, b in pairs])


@attrs.frozen(kw_only=True)
class KeepsTheDefault(Task):
    breaks, hint = "probabilities-follow", "'b' keeps"
    validity: float = param(0.8, 0.5, 1)

    def build(self, rng):
        chances = {"a": self.validity, "b": 0.8}
        return Experiment([Item(x, {"cue": x}, {"X": p, "Y": 1 - p}) for x, p in chances.items()])


class OneBack(Lights):
    """A correct world."""

    def start(self, rng):
        return np.zeros(1, int)

    def foil(self, last, rng):
        return (last + rng.integers(1, 3)) % 3

    def show(self, last, rng):
        is_match = rng.random() < 0.4
        last[0] = last[0] if is_match else self.foil(last[0], rng)
        return present((last[0],), best=int(is_match))


class FoilsMayMatch(OneBack):
    breaks = "foils-are-no-matches"

    def foil(self, last, rng):
        return rng.integers(3)


class Staircase(Lights):
    """A correct world, which gets harder after three right responses in a row."""

    responses, factors = ("left", "right"), {"tilt": float}
    floor, kept = 0.05, 0

    def start(self, rng):
        return np.array([1.0, 0.0])

    def show(self, state, rng):
        side = rng.integers(2)
        return present(((2 * side - 1) * state[0],), best=side)

    def respond(self, state, shown, response, rng):
        size, streak = state
        if response != shown.best:
            state[:] = min(1, size + 0.1), self.kept * streak
        else:
            state[:] = (max(self.floor, size - 0.1), 0) if streak == 2 else (size, streak + 1)
        return earn(response == shown.best)


class NoFloor(Staircase):
    breaks, floor = "quantities-keep-their-meaning", -np.inf


class KeepsItsStreak(Staircase):
    """It gets harder after three right responses in a row."""

    breaks, kept = "errors-end-a-streak", 1


class CappedBothWays(Staircase):
    breaks, hint = "no-slips", "bounded by min"

    def respond(self, state, shown, response, rng):
        if response == shown.best:
            state[0] = min(state[0] - 0.1, 0.05)
        else:
            state[0] = min(state[0] + 0.1, 1)
        return earn(response == shown.best)


class Balloon(Lights):
    """A correct world, whose luck is drawn beforehand and hidden."""

    responses, factors = ("pump", "bank"), {"pumps": range(8)}

    def start(self, rng):
        return np.array([0, rng.integers(1, 9)])

    def show(self, state, rng):
        return present((state[0],), best=int(state[0] > 3))

    def respond(self, state, shown, response, rng):
        if response == 0 and state[0] + 1 < state[1]:
            state[0] += 1
            return earn(0, done=False)
        pot = response * state[0] / 4
        state[:] = 0, rng.integers(1, 9)
        return earn(pot)


class AlwaysEast(Lights):
    breaks = "best-beats-guessing"
    responses = "west", "east"

    def start(self, rng):
        return np.array([rng.integers(2), 0])

    def show(self, state, rng):
        return present((state[1],), best=1)

    def respond(self, state, shown, response, rng):
        state[1] = (state[1] + 1) % 3
        return earn(response == state[0], done=state[1] == 0)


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


@attrs.frozen
class TakesUnshownForProbes:
    breaks = "probes-are-untrained"

    def evaluate(self, record):
        return {"probe_error": record.expected_errors[~record.shown].sum()}


@attrs.frozen
class DropsTheLastBin:
    breaks, proportions = "certainty-counts", ("sure",)

    def evaluate(self, record):
        return {"sure": np.mean((record.probabilities.max(axis=1) * 5).astype(int) == 4)}


@attrs.frozen
class FalseAlarms:
    """A correct one."""

    def among(self, noise):
        return noise.sum()

    def evaluate(self, record):
        noise = record.log.best == 0
        return {"false_alarm_rate": np.sum(noise & (record.responses == 1)) / self.among(noise)}


class DividesByAllTrials(FalseAlarms):
    breaks = "detection-rates"

    def among(self, noise):
        return len(noise)


@attrs.frozen
class SumsItsBrierScore:
    breaks = "means-are-means"

    def evaluate(self, record):
        return {"brier": np.sum(record.expected_errors**2)}


@attrs.frozen
class TakesErrorForAccuracy:
    breaks = "known-answers"

    def evaluate(self, record):
        return {"overconfidence": np.mean(record.probabilities.max(axis=1) - record.errors)}


@attrs.frozen
class Lesions:
    """A correct one. Its gradient has as many points as one of the checks' tasks has inputs."""

    spare = staticmethod(np.copy)

    def evaluate(self, record):
        inputs, scores = record.experiment.inputs.copy(), {}
        for n in range(7):
            scores[f"gradient[{n}]"] = record.predict(inputs[:, :1] ** n * inputs)[0, 0]
        for n in range(inputs.shape[1]):
            lesioned = self.spare(inputs)
            lesioned[:, n] = 0
            scores[f"without[{n}]"] = record.predict(lesioned)[0, 0]
        return scores


class PilesUpLesions(Lesions):
    breaks, spare = "any-order-of-inputs", staticmethod(np.asarray)


@attrs.frozen
class Returns:
    """A correct one."""

    discount: float = param(0.9, 0, 1)
    shift = 1

    def evaluate(self, record):
        starts = np.flatnonzero(np.diff(record.log.episodes)) + self.shift
        episodes = np.split(np.nan_to_num(record.log.rewards), starts)
        returns = [each @ self.discount ** np.arange(len(each)) for each in episodes]
        return {"return": np.mean(returns), "steps": len(record.log) / len(episodes)}


class SplitsEarly(Returns):
    breaks, shift = "discounts-only-the-future", 0


@attrs.frozen
class WhenSure:
    """A correct one, with a limit that does nothing but skip."""

    most_items: int = param(64, 1, 1000)

    def evaluate(self, record):
        if len(record.errors) > self.most_items:
            raise Skip("there are too many items")
        sure = record.scored & (record.probabilities.max(axis=1) > 0.8)
        return {"sure_error": record.errors[sure].mean()} if sure.any() else {}


@attrs.frozen
class AsksFarAway:
    """A correct one."""

    def evaluate(self, record):
        return {"far": record.predict(record.experiment.inputs - 3).max()}


_BROKEN = [x for x in list(globals().values()) if isinstance(x, type) and vars(x).get("breaks")]
LEARNERS = [each for each in _BROKEN if hasattr(each, "init")]
TASKS = [each for each in _BROKEN if hasattr(each, "build")]
EVALUATORS = [each for each in _BROKEN if hasattr(each, "evaluate")]
