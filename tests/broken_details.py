"""Plugins that are wrong in one detail, each beside the correct one that it is made from."""

import attrs
import numpy as np

from broken_plugins import Sound
from broken_plugins import softmax as by_rows
from broken_tasks import TWO, Lights
from broken_trials import Delta, Traces
from ctaskfw import Experiment, Item, Phase, Skip, Task, earn, param, present, softmax


class DropsItsUpdate(Delta):
    breaks, hint = "values-are-used", "'values' is not read again"

    def update(self, values, x, outcome):
        values = values * 0.9


class UpdatesACopy(Delta):
    breaks, hint = "values-are-used", "values[0] += 1"

    def update(self, values, x, outcome):
        values = values * 0.9
        values[0] += 1


class NeverStoresItsContext(Delta):
    breaks = "assignments-reach-the-state"

    def init(self, space, rng):
        return Delta.init(self, space, rng), np.zeros(space.n_inputs)

    def act(self, state, x, trial):
        values, context = state
        context = x
        return softmax(values[trial.row] * context.sum())

    def update(self, state, x, outcome):
        return Delta.update(self, state[0], x, outcome)


def sharpened(values, gain, rate):
    return softmax(values, gain * rate)


@attrs.frozen(slots=False)
class CrossesItsArguments(Delta):
    breaks, hint = "arguments-in-order", "passes self.rate as 'gain'"
    gain: float = param(3.0, 0, 10)

    def act(self, values, x, trial):
        return sharpened(values[trial.row], self.rate, self.gain)


class LetsErrorsCancel(Delta):
    breaks, hint = "no-slips", "Take abs first"

    def update(self, values, x, outcome):
        errors = np.eye(values.shape[1])[outcome.answer] - values[outcome.row]
        values[outcome.row] += abs(errors.mean()) * errors


@attrs.frozen(slots=False)
class Noisy(Delta):
    """A correct one."""

    weber: float = param(0.5, 0, 1)

    def noise(self, rng):
        return rng.normal()

    def update(self, values, x, outcome):
        (error,) = Delta.update(self, values, x, outcome)
        values[outcome.row, 0] += self.weber * abs(error) * self.noise(outcome.rng)
        return (error,)


class NoiseOnlyAdds(Noisy):
    breaks = "noise-goes-both-ways"

    def noise(self, rng):
        return rng.random()


@attrs.frozen(slots=False)
class Valenced(Delta):
    """A correct one."""

    feedback, latents, sign = ("reward",), (), 1
    rate_gain: float = param(0.3, 0, 1)
    rate_loss: float = param(0.3, 0, 1)

    def update(self, values, x, outcome):
        error = outcome.reward - values[outcome.row, outcome.response]
        rate = self.rate_gain if self.sign * error > 0 else self.rate_loss
        values[outcome.row, outcome.response] += rate * error


class SwapsGainsAndLosses(Valenced):
    breaks, sign = "good-and-bad-news", -1


@attrs.frozen(slots=False)
class Forgetful:
    """A correct one, whose memories fade."""

    fading: float = param(0.5, 0, 2)
    direction = -1

    def init(self, space, rng):
        return np.zeros((0, space.n_responses))

    def learn(self, targets, trials, rng):
        return np.r_[targets, trials.targets]

    def predict(self, targets, inputs):
        ages = np.arange(1.0, len(targets) + 1)[:: self.direction]
        return by_rows(np.tile(ages**-self.fading @ targets, (len(inputs), 1)))


class FadesTheNewest(Forgetful):
    """Its memories fade."""

    breaks, direction = "fading-favours-the-recent", 1


class Biased(Sound):
    """A correct one."""

    def bias_rate(self):
        return self.rate

    def init(self, space, rng):
        return Sound.init(self, space, rng), np.zeros(space.n_responses)

    def learn(self, state, trials, rng):
        for x, target in zip(trials.inputs, trials.targets, strict=True):
            error = target - self.predict(state, x[None])[0]
            state = state[0] + self.rate * np.outer(x, error), state[1] + self.bias_rate() * error
        return state

    def predict(self, state, inputs):
        return by_rows(inputs @ state[0] + state[1])


class BiasLacksTheRate(Biased):
    breaks = "learns-by-its-rate-throughout"

    def bias_rate(self):
        return 1


@attrs.frozen
class TakesZeroForNoRate(Sound):
    breaks = "learns-by-its-rate-throughout"
    rate: float = param(0.2, 0, 2, learning_rate=True)

    def learn(self, weights, trials, rng):
        return Sound(self.rate or 0.5).learn(weights, trials, rng)


class TestsHypotheses(Delta):
    """A correct one, which attends to one factor, and to the next after an error of its own."""

    feedback, latents = ("label",), ()

    def init(self, space, rng):
        factors = np.array([np.isin(range(space.n_inputs), each) for each in space.factors])
        return np.zeros((space.n_inputs, space.n_responses)), factors, np.zeros(1, int)

    def act(self, state, x, trial):
        weights, factors, attended = state
        return softmax((factors[attended[0]] * x) @ weights, 9)

    def update(self, state, x, outcome):
        weights, factors, attended = state
        weights += self.rate * x[:, None] * (np.eye(weights.shape[1])[outcome.answer] - weights)
        attended[0] = (attended[0] + (outcome.response != outcome.answer)) % len(factors)


class Renumbers(Sound):
    breaks = "learns-with-a-spare-response"

    def learn(self, weights, trials, rng):
        numbers = np.unique(trials.responses, return_inverse=True)[1]
        return Sound.learn(self, weights, attrs.evolve(trials, responses=numbers), rng)


@attrs.frozen(slots=False)
class DropsAPartialBatch(Sound):
    breaks, hint = "learns-every-trial", "batch=2"
    batch: int = param(1, 1, 8)

    def learn(self, weights, trials, rng):
        return Sound.learn(self, weights, trials[: len(trials) // self.batch * self.batch], rng)


class CountsInEightBits(Sound):
    breaks = "long-runs"

    def learn(self, counts, trials, rng):
        return (counts + trials.inputs.T @ trials.targets) % 256


@attrs.frozen
class Majority:
    """A correct one, which never looks at its input."""

    def init(self, space, rng):
        return np.ones(space.n_responses)

    def learn(self, tally, trials, rng):
        return tally + trials.targets.sum(axis=0)

    def predict(self, tally, inputs):
        return np.tile(tally / tally.sum(), (len(inputs), 1))


_STARTS = {}


class CachesItsStart(Sound):
    breaks = "other-seeds-leave-nothing"

    def init(self, space, rng):
        shape = space.n_inputs, space.n_responses
        return _STARTS.setdefault(shape, rng.normal(size=shape))


class Binary(Sound):
    """A correct one, which takes each input for present or absent."""

    def predict(self, weights, inputs):
        return by_rows((inputs > 0.5) @ weights)


class BlamesAMissOnTheLast(Delta):
    breaks, hint = "missed-responses", "only then"

    def update(self, values, x, outcome):
        values[outcome.row, outcome.response] -= 0.1 * (outcome.response < 0)
        return Delta.update(self, values, x, outcome)


class SkipsRowZero(Traces):
    breaks = "looks-at-every-row"

    def ahead(self, values, outcome):
        return Traces.ahead(self, values, outcome) if outcome.next_row > 0 else 0.0


@attrs.frozen(slots=False)
class DiscountsThePresent(Traces):
    breaks, hint = "looks-at-the-next", "'discount' discounts something"
    discount: float = param(0.9, 0, 1)

    def ahead(self, values, outcome):
        return 0.0 if outcome.done else -self.discount * values[outcome.row].max()


class Actor(Delta):
    """A correct one."""

    feedback, latents, heeds = ("reward",), (), True

    def act(self, values, x, trial):
        return softmax(values[trial.row] - 1000 * ~trial.options)

    def update(self, values, x, outcome):
        slope = -softmax(values[outcome.row] - 1000 * self.heeds * ~outcome.options)
        slope[outcome.response] += 1
        values[outcome.row] += outcome.reward * slope


class LearnsAmongAll(Actor):
    breaks, heeds = "learns-among-options", False


class LeavesAKeyUnused(Task):
    breaks, hint = "values-are-used", "'key' is never read"

    def build(self, rng):
        keys, items = {"a": "X", "b": "Y"}, []
        for cue, key in keys.items():  # noqa: B007
            items.append(Item(cue, {"cue": cue}, keys["a"]))
        return Experiment(items, responses="XY")


@attrs.frozen(kw_only=True)
class Counts(Task):
    rare_count: int = param(1, 1, 9)
    common_count: int = param(3, 1, 9)


class CrossesItsCounts(Counts):
    breaks = "arguments-in-order"

    def items(self, rare_count, common_count):
        return [attrs.evolve(TWO[0], count=rare_count), attrs.evolve(TWO[1], count=common_count)]

    def build(self, rng):
        return Experiment(self.items(self.common_count, self.rare_count))


class CrossesItsBranches(Counts):
    breaks, hint = "no-slips", "changed places"

    def count(self, is_rare):
        return self.common_count if is_rare else self.rare_count

    def build(self, rng):
        return Experiment([attrs.evolve(x, count=self.count(n)) for n, x in enumerate(TWO)])


def tuned(*peaks, width=1.0):
    curves = (np.exp(-((peak - np.arange(5)) ** 2) / (2 * width**2)) for peak in peaks)
    return Experiment([Item(str(n), input=x, response="XY"[n]) for n, x in enumerate(curves)])


class CodesTheWrongValue(Task):
    breaks = "stimuli-are-there"

    def build(self, rng):
        return tuned(2, 20)


class MixesItsBases(Task):
    breaks, hint = "no-slips", "different bases"

    def build(self, rng):
        return tuned(*np.exp(np.linspace(np.log10(1), np.log10(4), 2)))


class DoublesItsWidth(Task):
    breaks, hint = "no-slips", "Write ** 2"

    def build(self, rng, width=3):
        return tuned(1, np.exp(-(rng.random() ** 2) / (2 * width * 2)))


class TrainsAProbeInstead(Task):
    breaks, hint = "items-are-shown", "no phase trains 'c'"

    def build(self, rng):
        rows = ("a", "X", 1), ("b", "Y", 0), ("c", "Y", 1)
        items = [Item(cue, {"cue": cue}, answer, count, "all") for cue, answer, count in rows]
        return Experiment(items, [Phase("train", ["a", "b"]), Phase("test", feedback="none")])


@attrs.frozen(kw_only=True, slots=False)
class Walk(Lights):
    """A correct world: `delay` steps and one more, on a ring that ends them where it began."""

    delay: int = param(2, 0, 9)
    short, cleared = 0, slice(2)

    def start(self, rng):
        return np.zeros(2, int)

    def show(self, state, rng):
        return present((state[0],))

    def respond(self, state, shown, response, rng):
        state[:] = (state[0] + response) % 3, state[1] + 1
        if done := state[1] > self.delay - self.short:
            state[self.cleared] = 0
        return earn(state[0], done=done)


class WaitsOneShort(Walk):
    breaks, short = "least-values-differ", 1


class StaysWhereItEnded(Walk):
    breaks, cleared = "episodes-start-afresh", 1


@attrs.frozen(kw_only=True, slots=False)
class Timed(Lights):
    """A correct world, in which one response takes `travel` steps of the time."""

    travel: int = param(1, 1, 4)

    def start(self, rng):
        return np.zeros(1, int)

    def is_late(self, clock):
        return clock[0] >= 6

    def show(self, clock, rng):
        light = min(clock[0], 2)
        if clock[0] >= 6:
            clock[:] = 0
        return present((light,))

    def respond(self, clock, shown, response, rng):
        clock += 1 if response else self.travel
        return earn(response, done=False, truncated=self.is_late(clock))


class JumpsItsLimit(Timed):
    breaks, hint = "restarts-only-at-an-end", "travel=2"

    def is_late(self, clock):
        return clock[0] == 6


class TwoDown(Lights):
    """A correct world."""

    after_a_step = 0

    def start(self, rng):
        return np.zeros(1, int)

    def respond(self, streak, shown, response, rng):
        streak[0] += 1
        streak[0] *= response == shown.best
        if streak[0] == 2:
            streak[0] = self.after_a_step
        return earn(response == shown.best)


class StepsOnce(TwoDown):
    breaks, after_a_step = "streaks-start-again", 2


class NeverBaitsAgain(Lights):
    breaks = "keeps-paying"

    def start(self, rng):
        return np.ones(3), np.zeros(1, int)

    def respond(self, state, shown, response, rng):
        baits, visits = state
        food, baits[response], visits[0] = baits[response], 0, (visits[0] + 1) % 4
        return earn(food, done=visits[0] == 0)


class NextLight(Lights):
    """A correct world, which pays for predicting what it shows next."""

    def start(self, rng):
        return np.zeros(1, int)

    def show(self, light, rng):
        return present((light[0],), best=(light[0] + 1) % 3)

    def respond(self, light, shown, response, rng):
        light[0] = (light[0] + 1 + (rng.random() < 0.2)) % 3
        return earn(response == light[0])


@attrs.frozen(kw_only=True)
class BlueIsOptional(Lights):
    """A correct world, which by default never shows one of its levels."""

    blue: bool = False

    def show(self, state, rng):
        return present((rng.integers(2 + self.blue),))


class PaysForTheWrongLag(Lights):
    breaks, responses = "best-earns-most", ("different", "same")

    def start(self, rng):
        return np.zeros(2, int)

    def show(self, recent, rng):
        light = rng.integers(3)
        return present((light,), best=int(light == recent[0]))

    def respond(self, recent, shown, response, rng):
        recent[:] = recent[1], shown.levels[0]
        return earn(response == (recent[0] == recent[1]))


class IgnoresWhatTheRunDrew(Lights):
    breaks, factors = "best-earns-most", {}

    def start(self, rng):
        return rng.normal((0.5, 0, 0))

    def show(self, payoffs, rng):
        return present(best=0)

    def respond(self, payoffs, shown, response, rng):
        return earn(payoffs[response])


@attrs.frozen
class ComputesAndForgets:
    breaks = "values-are-used"

    def evaluate(self, record):
        scored = record.errors[record.scored]  # noqa: F841
        return {"worst": record.errors.max()}


@attrs.frozen(slots=False)
class Windows:
    """A correct one."""

    first: int = param(20, 1, 100)
    last: int = param(20, 1, 100)

    def late(self, errors):
        return errors[-self.last :]

    def windows(self, errors, first, last):
        return errors[:first].mean(), errors[-last:].mean()

    def evaluate(self, record):
        errors = record.trial_errors
        return {"early_error": errors[: self.first].mean(), "late_error": self.late(errors).mean()}


class LeavesOutTheEnd(Windows):
    breaks, hint = "early-and-late", "goes by the first trial"

    def late(self, errors):
        return errors[: -self.last]


class LeavesOutOnlyTheStart(Windows):
    breaks, hint = "early-and-late", "counts trial 99"

    def late(self, errors):
        return errors[self.last :]


class CrossesItsWindows(Windows):
    breaks = "arguments-in-order"

    def evaluate(self, record):
        return {"gain": np.ptp(self.windows(record.trial_errors, self.last, self.first))}


@attrs.frozen
class Entropy:
    """A correct one, in bits."""

    base = 2

    def evaluate(self, record):
        chances = record.probabilities.clip(1e-12)
        return {"entropy": -(chances * np.log(chances)).sum(axis=1).mean() / np.log(self.base)}


class GivesNats(Entropy):
    """In bits."""

    breaks, base = "bits-and-nats", np.e


@attrs.frozen
class Detection:
    """A correct one."""

    def noise(self, best):
        return best == 0

    def can_score(self, signal, noise):
        return signal.any() and noise.any()

    def evaluate(self, record):
        signal, noise = record.log.best == 1, self.noise(record.log.best)
        if not self.can_score(signal, noise):
            return {}
        return {"hits": record.responses[signal].mean(), "alarms": record.responses[noise].mean()}


class TakesNoAnswerForNoise(Detection):
    breaks, hint = "unscored-trials", "'alarms' counts it"

    def noise(self, best):
        return best != 1


class NeedsOnlyOneAnswer(Detection):
    breaks = "numbers-in-any-phase"

    def can_score(self, signal, noise):
        return signal.any() or noise.any()


@attrs.frozen
class Shares:
    """A correct one."""

    def counts(self, made):
        return np.bincount(made, minlength=4)

    def evaluate(self, record):
        pairs = zip(record.experiment.responses, self.counts(record.responses), strict=False)
        return {f"made[{label}]": count for label, count in pairs}


class SkipsUnmadeResponses(Shares):
    breaks = "any-order-of-responses"

    def counts(self, made):
        return np.unique(made, return_counts=True)[1]


@attrs.frozen
class CountsOnlyUpwardSwitches:
    breaks, proportions = "any-order-of-responses", ("switches",)

    def evaluate(self, record):
        return {"switches": np.mean(np.diff(record.responses) > 0)}


@attrs.frozen
class CountsUnscoredAsWrong:
    breaks, hint, proportions = "unscored-trials", "falls from 1", ("right",)

    def evaluate(self, record):
        return {"right": np.mean(record.responses == record.log.best)}


@attrs.frozen
class GivesUpAtATest:
    breaks = "a-test-loses-nothing"

    def evaluate(self, record):
        if record.feedback == "none":
            raise Skip("there are no rewards")
        return {"earned": record.log.rewards.sum()}


@attrs.frozen
class PairsOtherDistances:
    breaks = "any-order-of-items"

    def evaluate(self, record):
        inputs = record.experiment.inputs
        both = inputs, record.learner.activity(record.state, inputs)[0]
        seen, coded = (abs(x[:, None] - x).sum(axis=2) for x in both)
        upper, lower = np.triu_indices(len(inputs), 1), np.tril_indices(len(inputs), -1)
        return {"likeness": np.corrcoef(seen[upper], coded[lower])[0, 1]}


_CACHE = {}


@attrs.frozen
class CachesAcrossRuns:
    breaks = "reaches-a-worker"

    def evaluate(self, record):
        key = repr(record.learner), record.experiment.inputs.tobytes()
        return {"sureness": _CACHE.setdefault(key, record.probabilities.max())}


@attrs.frozen
class CachesAcrossLearners:
    breaks = "reaches-a-worker"

    def evaluate(self, record):
        return {"sureness": _CACHE.setdefault(record.run, record.probabilities.max())}


@attrs.frozen
class MisalignsUnderNoise:
    breaks, hint = "any-order-of-items", "noise=0.0"
    noise: float = param(0.5, 0, 1)

    def evaluate(self, record):
        answers = record.experiment.answers[record.scored]
        right = record.probabilities[np.arange(len(answers)), answers].mean()
        return {"blurred": right + self.noise * record.rng().normal()}


@attrs.frozen
class PilesUpMasks:
    breaks, hint = "no-slips", "'masked' is no copy of 'inputs'"

    def evaluate(self, record):
        inputs, found = record.experiment.inputs.copy(), []
        for column in range(2):
            masked = inputs
            masked[:, column] = 0
            found.append(record.predict(masked).max())
        return {"sureness": np.mean(found)}


_BROKEN = [x for x in list(globals().values()) if isinstance(x, type) and vars(x).get("breaks")]
LEARNERS = [each for each in _BROKEN if hasattr(each, "init")]
TASKS = [each for each in _BROKEN if hasattr(each, "build")]
EVALUATORS = [each for each in _BROKEN if hasattr(each, "evaluate")]
