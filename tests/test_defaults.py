"""Defaults learn on tasks unlike the built-in ones, and every size has a limit."""

import attrs
import numpy as np
import pytest

import ctaskfw
from ctaskfw import Experiment, Item


@attrs.frozen(kw_only=True)
class Prototypes(ctaskfw.Task):
    """Noisy copies of a random prototype for each response, as quantities or as binary factors."""

    repetitions: int = 5
    items: int = 100
    factors: int = 10
    responses: int = 5
    low: float = 0.0
    high: float = 1.0
    binary: bool = False

    def build(self, rng):
        answers = np.arange(self.items) % self.responses
        prototypes = rng.uniform(0.15, 0.85, (self.responses, self.factors))
        values = rng.normal(prototypes[answers], 0.1).clip(0, 1)
        levels = (values > 0.5) * 1 if self.binary else self.low + values * (self.high - self.low)
        return Experiment(
            [
                Item(f"i{n}", {f"f{j}": level for j, level in enumerate(row)}, f"r{answer}")
                for n, (row, answer) in enumerate(zip(levels.tolist(), answers, strict=True))
            ]
        )


def errors(task, learner):
    return np.array([ctaskfw.train(task, learner, run=run).errors.mean() for run in range(2)])


def likelihoods(learner):
    results = ctaskfw.run("bars-and-stripes", learner, "log-likelihood", runs=4, jobs=0)
    return results.values("log_likelihood")


@pytest.mark.parametrize("sampler", ["cd", "pcd"])
@pytest.mark.parametrize(
    "learner", ["rbm:hidden=8:epochs=5000", "rbm:hidden=8:epochs=50000", "rbm:epochs=5000"]
)
def test_each_sampler_learns_at_its_own_rate(learner, sampler):
    # An untrained machine has −120, and one with the right biases and no weights −100.
    assert likelihoods(f"{learner}:sampler={sampler}").min() > -65


def test_a_given_rate_stays_fixed_with_pcd():
    assert likelihoods("rbm:hidden=8:epochs=5000:sampler=pcd:rate=0.2").mean() < -120


@pytest.mark.parametrize(
    "learner", ["rbm", "rbm:sampler=pcd", "dbn", "dbn-lp", "dbm:joint_epochs=0"]
)
def test_boltzmann_machines_learn_from_many_active_inputs(learner):
    assert errors(Prototypes(factors=800, binary=True, repetitions=10), learner).max() < 0.1


def test_a_belief_network_learns_with_wide_layers():
    assert errors(Prototypes(factors=30, binary=True), "dbn:hidden=300:layers=2").max() < 0.1


@pytest.mark.parametrize(
    "task",
    [
        Prototypes(low=-10.0, high=10.0),
        Prototypes(high=10.0),
        Prototypes(high=0.15),
        Prototypes(factors=400, binary=True, items=20, responses=2),
    ],
    ids=["within ±10", "0 to 10", "0 to 0.15", "400 factors"],
)
def test_gated_learns_from_long_and_short_inputs(task):
    assert errors(task, "gated").max() < 0.1


def test_mlp_learns_from_many_large_quantities():
    task = Prototypes(factors=50, responses=10, low=8.0, high=10.0, repetitions=20)
    assert errors(task, "mlp").max() < 0.1


@pytest.mark.parametrize("task", ["double-context", "five-four", "weather-probabilistic"])
@pytest.mark.parametrize(
    "published",
    [
        "mlp:rate=0.1",
        "gated:rate=0.4:decay=0.005",
        "dbn:rate=0.2:visible_bias=-1.0986",
        "dbm:rate=0.2:visible_bias=-1.0986",
    ],
)
def test_usual_tasks_get_the_usual_values(task, published):
    default, given = (ctaskfw.train(task, each) for each in (published.split(":")[0], published))
    np.testing.assert_array_equal(default.probabilities, given.probabilities)


@pytest.mark.parametrize("task", ["bars-and-stripes:size=12", "shifting-bar:size=500", "shapes"])
def test_pictures_get_the_usual_values(task):
    default, given = (
        ctaskfw.train(task, f"rbm:epochs=1{more}")
        for more in ("", ":rate=0.2:visible_bias=-1.0986")
    )
    np.testing.assert_array_equal(
        default.learner.receptive_fields(default.state), given.learner.receptive_fields(given.state)
    )
