"""What several test files need."""

import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import attrs
import numpy as np
import pytest

import ctaskfw
from ctaskfw import Space, Trials
from ctaskfw.registry.discovery import Registry
from ctaskfw.registry.resolve import resolve_one
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams

ROOT = Path(__file__).parent.parent
REGISTRY = Registry()

# A learner for plugin files: `body` runs on every call of learn.
PLUGIN = """
import os, time
import attrs
import numpy as np
import ctaskfw
{head}

@attrs.frozen
class Mine:
    rate: float = ctaskfw.param(0.5, 0, 1)

    def init(self, space, rng):
        return np.ones(space.n_responses)

    def learn(self, state, trials, rng):
        {body}
        return state + rng.random(len(state))

    def predict(self, state, inputs):
        return np.tile(state / state.sum(), (len(inputs), 1))
"""


def write_plugin(path, body="pass", head=""):
    Path(path).write_text(PLUGIN.format(body=body, head=head))


def names(kind):
    return [
        offer.name for offer in REGISTRY.offers if offer.kind == kind and offer.package == "ctaskfw"
    ]


def plugin(kind, spec):
    return resolve_one(kind, spec, REGISTRY).plugin


def plan(task, run=0, seed=0):
    return Planner(plugin("task", task)).plan(Streams(seed, run))


def experiment(task, run=0):
    return plan(task, run).layout.experiment


def quick(*matrix, **options):
    """A matrix in this process."""
    return ctaskfw.run(*matrix, **{"runs": 2, "jobs": 0} | options)


def rng(seed=0):
    return np.random.default_rng(seed)


def space(inputs, responses=2):
    inputs = np.array(inputs, float)
    return Space(inputs, responses, tuple((i,) for i in range(inputs.shape[1])))


def trials(inputs, answers, responses=2, right=None):
    """A trial for each row."""
    return Trials(space(inputs, responses), np.arange(len(answers)), np.array(answers), right)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def binary(units):
    return np.array(list(product((0.0, 1.0), repeat=units))).reshape(2**units, units)


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip("other people's data are not part of the project")
    return path


def human_data(name):
    return shared(f"human-data/{name}")


def fit(data, learner="rescorla-wagner:rate=0.3:gain=3", **options):
    """In this process, and with no simulations."""
    return ctaskfw.fit(data, learner, **{"jobs": 0, "simulations": 0} | options)


def softmax(values):
    odds = np.exp(np.array(values) - np.max(values))
    return odds / odds.sum()


def manual():
    return "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))


def pip_install(package, target):
    """Offline, with the build tools that are installed already."""
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, package], check=True)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@attrs.frozen
class TwoRates:
    """A stranger's learner, which uses nothing but the contract."""

    good: float = ctaskfw.param(0.3, 0, 1)
    bad: float = ctaskfw.param(0.3, 0, 1)
    gain: float = ctaskfw.param(3.0, 0, 30)
    feedback = ("reward",)
    latents = ("surprise",)

    def init(self, space, rng):
        return np.zeros((space.n_inputs, space.n_responses))

    def act(self, values, x):
        return ctaskfw.softmax(values[x.argmax()], self.gain)

    def update(self, values, x, outcome):
        cue = x.argmax()
        surprise = outcome.reward - values[cue, outcome.response]
        values[cue, outcome.response] += (self.good if surprise > 0 else self.bad) * surprise
        return (surprise,)
