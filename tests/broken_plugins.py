"""Plugins that each break one rule. `breaks` names the check that must catch it."""

import os
import random
import threading

import attrs
import numpy as np

from ctaskfw import Experiment, Item, Symmetry, Task, param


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

    hidden: int = param(4, 1)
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


def task(breaks, build):
    name = "".join(word.capitalize() for word in breaks.split("-"))
    return type(name, (Task,), {"breaks": breaks, "build": lambda self, rng: build()})


def items(*rows):
    return [Item(name, {"cue": level}, response) for name, level, response in rows]


TASKS = [
    task("builds", lambda: Experiment([Item("a", {"cue": 1}, "X"), Item("b", {"size": 1}, "Y")])),
    task("unique-names", lambda: Experiment(items(("a", 1, "X"), ("a", 2, "Y")))),
    task("probabilities", lambda: Experiment(items(("a", 1, {"X": 70, "Y": 30})))),
    task("consistent-answers", lambda: Experiment(items(("a", 1, "X"), ("b", 1, "Y")))),
    task(
        "symmetries",
        lambda: Experiment(
            items(("a", 1, "X"), ("b", 2, "Y")), symmetries=[Symmetry((1, 0), (0, 1))]
        ),
    ),
    task("same-seed", lambda: Experiment(items(("a", random.random(), "X"), ("b", 2.0, "Y")))),
    task(
        "holdout-untrained", lambda: Experiment(items(("a", 1, "X"), ("b", 1, "X"), ("c", 2, "Y")))
    ),
    task(
        "reaches-a-worker",
        lambda: Experiment(items(("a", float(os.getpid()), "X"), ("b", 0.5, "Y"))),
    ),
]


def evaluator(breaks, evaluate):
    return attrs.frozen(
        type("Broken", (), {"breaks": breaks, "evaluate": lambda self, record: evaluate(record)})
    )


def spoil(record):
    if hasattr(record.state, "counts"):
        record.state.counts[:] = 0
    return {"one": 1.0}


EVALUATORS = [
    evaluator("numbers", lambda record: {"probes": record.errors[record.probes].mean()}),
    evaluator("numbers", lambda record: {"all": record.errors.mean()}),
    evaluator("same-seed", lambda record: {"noise": np.random.default_rng().random()}),
    evaluator("keeps-record", spoil),
    evaluator("reaches-a-worker", lambda record: {"process": os.getpid()}),
]
LEARNERS = Sound.__subclasses__()
