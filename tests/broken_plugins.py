"""Learners of whole phases that each break one rule.

`breaks` names the check that must catch it, and `hint` is in what it must say.
"""

import random
import threading

import attrs
import numpy as np

from ctaskfw import param


def softmax(scores):
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@attrs.frozen
class Sound:
    """A correct learner, which has every invariant."""

    invariants = "chunks", "rate-0", "relabel-inputs", "relabel-responses", "gradient"
    rate: float = param(0.2, 0, 2)

    def init(self, space, rng):
        return np.zeros((space.n_inputs, space.n_responses))

    def learn(self, weights, trials, rng):
        for x, target in zip(trials.inputs, trials.targets, strict=True):
            weights = weights + self.rate * np.outer(x, target - softmax(x[None] @ weights)[0])
        return weights

    def predict(self, weights, inputs):
        return softmax(inputs @ weights)

    def loss(self, weights, trials):
        return -(trials.targets * np.log(softmax(trials.inputs @ weights))).sum()


@attrs.frozen
class SoundWithADict:
    """Correct too: random starting weights, replay, and a state that is a dict."""

    epochs: int = param(2, 1, 1000)
    noise: float = 0.01

    def init(self, space, rng):
        return {
            "weights": rng.normal(0, self.noise, (space.n_inputs, space.n_responses)),
            "trials": 0,
        }

    def learn(self, state, trials, rng):
        weights = state["weights"]
        for _ in range(self.epochs):
            weights = Sound().learn(weights, trials[rng.permutation(len(trials))], rng)
        return {"weights": weights, "trials": state["trials"] + len(trials)}

    def predict(self, state, inputs):
        return softmax(inputs @ state["weights"])


class Scores(Sound):
    breaks = "probabilities"

    def predict(self, weights, inputs):
        return inputs @ weights


class TwoResponses(Sound):
    breaks = "probabilities"

    def predict(self, weights, inputs):
        return softmax(inputs @ weights[:, :2])


class ZeroOverZero(Sound):
    breaks = "probabilities"

    def predict(self, weights, inputs):
        return abs(inputs @ weights) / abs(inputs @ weights).sum(axis=1, keepdims=True)


class Unseeded(Sound):
    breaks = "same-seed"

    def init(self, space, rng):
        return np.random.default_rng().normal(size=(space.n_inputs, space.n_responses))


class ReseedsGlobally(Sound):
    breaks = "global-random"

    def init(self, space, rng):
        np.random.seed(0)  # noqa: NPY002
        return np.random.rand(space.n_inputs, space.n_responses)  # noqa: NPY002


class TouchesRandom(Sound):
    breaks = "global-random"

    def learn(self, weights, trials, rng):
        random.random()
        return Sound.learn(self, weights, trials, rng)


class CentresInputs(Sound):
    breaks = "keeps-inputs"

    def predict(self, weights, inputs):
        inputs -= 0.5
        return softmax(inputs @ weights)


class InPlace(Sound):
    breaks = "keeps-state"

    def learn(self, weights, trials, rng):
        weights[:] = Sound.learn(self, weights, trials, rng)
        return weights


class Habituates(Sound):
    breaks = "predict-learns-nothing"

    def predict(self, weights, inputs):
        weights *= 0.99
        return softmax(inputs @ weights)


class BatchNormalised(Sound):
    breaks = "batch-independent"

    def predict(self, weights, inputs):
        return softmax((inputs - inputs.mean(axis=0)) @ weights)


class Remembers(Sound):
    breaks = "fresh-start"
    last = {}  # noqa: RUF012

    def init(self, space, rng):
        zeros = Sound.init(self, space, rng)
        return self.last.get(zeros.shape, zeros)

    def learn(self, weights, trials, rng):
        self.last[weights.shape] = Sound.learn(self, weights, trials, rng)
        return self.last[weights.shape]


class HoldsALock(Sound):
    breaks = "reaches-a-worker"

    def init(self, space, rng):
        return Sound.init(self, space, rng), threading.Lock()

    def learn(self, state, trials, rng):
        return Sound.learn(self, state[0], trials, rng), state[1]

    def predict(self, state, inputs):
        return softmax(inputs @ state[0])


class Unlearns(Sound):
    breaks = "learns"

    def predict(self, weights, inputs):
        return softmax(-inputs @ weights)


class Peeks(Sound):
    breaks = "shortcuts-agree"

    def trace(self, weights, trials, rng):
        return self.predict(self.learn(weights, trials, rng), trials.inputs)


class RestartsItsSchedule(Sound):
    breaks = "chunks"

    def learn(self, weights, trials, rng):
        for t in range(len(trials)):
            weights = Sound(self.rate / (1 + t)).learn(weights, trials[t : t + 1], rng)
        return weights


class DriftsAtRest(Sound):
    breaks = "rate-0"

    def learn(self, weights, trials, rng):
        return Sound(self.rate + 0.01).learn(weights, trials, rng)


class IgnoresFirstInput(Sound):
    breaks = "relabel-inputs"

    def predict(self, weights, inputs):
        return softmax(inputs[:, 1:] @ weights[1:])


class FavoursFirstResponse(Sound):
    breaks = "relabel-responses"

    def predict(self, weights, inputs):
        return softmax(inputs @ weights + np.eye(weights.shape[1])[0])


class DoubleStep(Sound):
    breaks = "gradient"

    def loss(self, weights, trials):
        return Sound.loss(self, weights, trials) / 2


class DropsTheLastTrial(Sound):
    breaks = "learns-every-trial"

    def learn(self, weights, trials, rng):
        return Sound.learn(self, weights, trials[:-1], rng)


class StartsAgain(Sound):
    breaks = "learns-on"

    def learn(self, weights, trials, rng):
        return Sound.learn(self, 0 * weights, trials, rng)


class ThirdAsSecond(Sound):
    breaks = "learns-three-responses"

    def learn(self, weights, trials, rng):
        return Sound.learn(
            self, weights, attrs.evolve(trials, responses=trials.responses.clip(0, 1)), rng
        )


class HardCodedSeed(Sound):
    breaks, hint = "seed-matters", "seeds a generator with 42"

    def init(self, space, rng):
        return np.random.default_rng(42).normal(0, 0.01, (space.n_inputs, space.n_responses))


@attrs.frozen
class UnusedParameter(Sound):
    breaks = "parameter[decay]"
    decay: float = param(0.1, 0, 1)


class OnlyOnes(Sound):
    breaks = "learns-quantities"

    def predict(self, weights, inputs):
        return softmax((inputs == 1) @ weights)


class DividesByTheSum(Sound):
    breaks, hint = "blank-input", "0 / 0"

    def predict(self, weights, inputs):
        return softmax(inputs / inputs.sum(axis=1, keepdims=True) @ weights)


@attrs.frozen
class Overflows(Sound):
    breaks, hint = "range-ends", "Overflow"
    gain: float = param(1.0, 0, 1000)

    def predict(self, weights, inputs):
        odds = np.exp(self.gain * inputs @ weights)
        return odds / odds.sum(axis=1, keepdims=True)


@attrs.frozen
class ZeroTemperature(Sound):
    breaks, hint = "range-ends", "It divides by 'temperature', which is 0"
    temperature: float = param(1.0, 0, 5)

    def predict(self, weights, inputs):
        return softmax(inputs @ weights / self.temperature)


class AlwaysRight(Sound):
    breaks = "learns-from-right-and-wrong"
    feedback = "label", "reward"

    def learn(self, weights, trials, rng):
        return Sound.learn(self, weights, attrs.evolve(trials, right=None), rng)


class TransposedActivity(Sound):
    breaks = "optional-outputs"

    def activity(self, weights, inputs):
        return [(inputs @ weights).T]


class FlatTrace(Sound):
    breaks = "shortcuts-agree"

    def trace(self, weights, trials, rng):
        return self.predict(weights, trials.inputs)


class RateOnTheOld(Sound):
    breaks = "learns-by-its-rate"

    def learn(self, weights, trials, rng):
        return Sound(1 - min(self.rate, 1)).learn(weights, trials, rng)


class GrowsForEver(Sound):
    breaks, hint = "long-runs", "Overflow"

    def learn(self, weights, trials, rng):
        return weights + trials.inputs.T @ trials.targets

    def predict(self, weights, inputs):
        return np.exp(inputs @ weights) / np.exp(inputs @ weights).sum(axis=1, keepdims=True)


class SkipsTheLastInput(Sound):
    breaks = "learns-from-every-input"

    def predict(self, weights, inputs):
        return softmax(inputs[:, :-1] @ weights[:-1])


class FillsUp(Sound):
    breaks = "learns-a-reversal"

    def learn(self, weights, trials, rng):
        return weights if weights.any() else Sound.learn(self, weights, trials, rng)


class SumsOverTheLastCount(Sound):
    breaks = "learns-again"

    def learn(self, means, trials, rng):
        return means + trials.inputs.T @ trials.targets / trials.targets.sum(axis=0)

    def predict(self, means, inputs):
        return softmax(-9 * ((inputs[..., None] - means) ** 2).sum(axis=1))


class PrefersTheRare(Sound):
    breaks = "learns-the-commoner"

    def predict(self, weights, inputs):
        return softmax(inputs @ weights - 3 * weights.mean(axis=0))


class NeverLearnsTheFirst(Sound):
    breaks = "favours-no-response"

    def predict(self, weights, inputs):
        return softmax(inputs @ weights * (np.arange(weights.shape[1]) > 0))


@attrs.frozen
class TwoLayers:
    """Correct backpropagation, with weight decay."""

    def init(self, space, rng):
        return rng.normal(size=(space.n_inputs, 6)), rng.normal(size=(6, space.n_responses))

    def slope(self, hidden):
        return 1 - hidden**2

    def learn(self, state, trials, rng):
        first, second = state
        for x, target in zip(trials.inputs, trials.targets, strict=True):
            hidden, error = np.tanh(x @ first), target - self.predict((first, second), x[None])[0]
            first = 0.999 * first + 0.1 * np.outer(x, second @ error * self.slope(hidden))
            second = 0.999 * second + 0.1 * np.outer(hidden, error)
        return first, second

    def predict(self, state, inputs):
        return softmax(np.tanh(inputs @ state[0]) @ state[1])


class WrongDerivative(TwoLayers):
    breaks = "backpropagation"

    def slope(self, hidden):
        return hidden * (1 - hidden)


class ForgetsABias(TwoLayers):
    """It learns with a bias that it does not predict with."""

    breaks = "backpropagation"

    def init(self, space, rng):
        return *TwoLayers.init(self, space, rng), np.zeros(6)

    def learn(self, state, trials, rng):
        first, second, bias = state
        for x, target in zip(trials.inputs, trials.targets, strict=True):
            hidden = np.tanh(x @ first + bias)
            error = target - softmax(hidden[None] @ second)[0]
            blame = 0.1 * second @ error * self.slope(hidden)
            first, bias = first + np.outer(x, blame), bias + blame
            second = second + 0.1 * np.outer(hidden, error)
        return first, second, bias


class OverwritesItsCounts(Sound):
    breaks = "learns-with-all-its-state"

    def init(self, space, rng):
        return np.zeros((space.n_inputs, space.n_responses)), np.ones(space.n_responses)

    def learn(self, state, trials, rng):
        return state[0] + trials.inputs.T @ trials.targets, 1 + trials.targets.sum(axis=0)

    def predict(self, state, inputs):
        return softmax(inputs @ state[0] / state[1])


class DecaysUpwards(Sound):
    breaks = "stays-bounded"

    def learn(self, weights, trials, rng):
        return Sound.learn(self, weights, trials, rng) * 1.003 ** len(trials)


class SharesOneMaximum(Sound):
    breaks = "far-input"

    def predict(self, weights, inputs):
        scores = -(((inputs[:, :, None] - weights) ** 2).sum(axis=1))
        odds = np.exp(scores - scores.max())
        return odds / odds.sum(axis=1, keepdims=True)


class UsesItsRateTwice(Sound):
    breaks = "learns-by-its-rate-once"

    def learn(self, weights, trials, rng):
        return weights + self.rate * (Sound.learn(self, weights, trials, rng) - weights)


class Fading(Sound):
    """Correct: the recent share of each answer."""

    def init(self, space, rng):
        return np.zeros((space.n_inputs, space.n_responses)), np.ones((space.n_inputs, 1))

    def ages(self, count):
        return np.arange(count)[::-1]

    def learn(self, state, trials, rng):
        inputs, kept = trials.inputs.T * 0.95 ** self.ages(len(trials)), 0.95 ** len(trials)
        seen = kept * state[1] + inputs.sum(axis=1, keepdims=True)
        return self.faded(state[0], kept) + inputs @ trials.targets, seen

    def faded(self, answers, kept):
        return kept * answers

    def predict(self, state, inputs):
        return softmax(3 * inputs @ (state[0] / (state[1] + 1e-9)))


class AgesBackwards(Fading):
    breaks = "forgets-the-oldest"

    def ages(self, count):
        return np.arange(count)


class FadesOneSum(Fading):
    breaks = "settles-over-phases"

    def faded(self, answers, kept):
        return answers


class BiasesClimb(Sound):
    breaks = "biases-learn"

    def init(self, space, rng):
        return Sound.init(self, space, rng), np.zeros(space.n_responses)

    def learn(self, state, trials, rng):
        errors = trials.targets - self.predict(state, trials.inputs)
        return state[0] + 0.3 * trials.inputs.T @ errors, state[1] - 0.01 * errors.sum(axis=0)

    def predict(self, state, inputs):
        return softmax(inputs @ state[0] + state[1])


class WithSigns(TwoLayers):
    """Correct. As in Adam, the steps hide the gradient, and another array keeps it."""

    def init(self, space, rng):
        weights = TwoLayers.init(self, space, rng)
        return *weights, *map(np.zeros_like, weights)

    def learn(self, state, trials, rng):
        for t in range(len(trials)):
            slopes = np.subtract, TwoLayers.learn(self, state[:2], trials[t : t + 1], rng), state
            means = [0.5 * old + new for old, new in zip(state[2:], map(*slopes), strict=True)]
            state = *(w + 0.02 * np.sign(m) for w, m in zip(state, means, strict=False)), *means
        return state


class WrongDerivativeWithSigns(WithSigns):
    breaks = "backpropagation"

    def slope(self, hidden):
        return (1 - hidden) ** 2


LEARNERS = [each for each in list(globals().values()) if hasattr(each, "breaks")]
