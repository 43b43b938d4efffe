"""Defaults learn on tasks unlike the built-in ones, and every size has a limit."""

import attrs
import numpy as np
import pytest

import ctaskfw
from ctaskfw import Experiment, Item, Skip, Space, Trials, UsageError
from ctaskfw_learners import Bm, Dbm, Dbn, DbnLp, Gated, LatentGroups, Lp, Mlp, Rbm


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


@pytest.mark.parametrize("learner", ["rbm", "dbn"])
def test_the_rate_of_pcd_holds_while_the_weights_are_slow_to_grow(learner):
    assert not errors("double-context", f"{learner}:sampler=pcd").any()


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
        Prototypes(high=0.15, quantities="raw"),
        Prototypes(factors=400, binary=True, items=20, responses=2),
    ],
    ids=["within ±10", "0 to 10", "0 to 0.15", "400 factors"],
)
def test_gated_learns_from_long_and_short_inputs(task):
    assert errors(task, "gated").max() < 0.1


def test_mlp_learns_from_many_large_quantities():
    task = Prototypes(
        factors=50, responses=10, low=8.0, high=10.0, repetitions=20, quantities="raw"
    )
    assert errors(task, "mlp").max() < 0.1


@pytest.mark.parametrize("exemplars", [100, 200, 1000])
@pytest.mark.parametrize("form", ["nosofsky", "kruschke"])
def test_alcove_learns_among_many_exemplars(here, exemplars, form):
    rows = [
        f"{x},{y},{'AB'[int(x > y)]}" for x, y in np.random.default_rng(0).random((exemplars, 2))
    ]
    (here / "task.csv").write_text("\n".join(["x,y,response", *rows]))
    results = ctaskfw.run("task.csv:repetitions=1", f"alcove:form={form}", runs=5, jobs=0)
    assert results.mean("error").mean < 0.09


@pytest.mark.parametrize("task", ["double-context", "five-four", "weather-probabilistic"])
@pytest.mark.parametrize(
    "published",
    [
        "alcove:rate=0.179:attention_rate=0.409",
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


@pytest.mark.parametrize(
    ("learner", "name"),
    [
        (learner, field.name)
        for learner in (Lp, Mlp, Rbm, Dbn, DbnLp, Bm, Dbm, Gated, LatentGroups)
        for field in attrs.fields(learner)
        if field.type is int
    ],
)
def test_every_whole_number_has_a_limit(learner, name):
    with pytest.raises(UsageError, match=rf"'{name}' must be from \d+ to \d+"):
        learner(**{name: 10**20})


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("dbn:hidden=10000:layers=100", "weights.*50,000,000"),
        ("dbn-lp:hidden=10000:layers=100", "weights.*50,000,000"),
        ("rbm:epochs=1000000:steps=1000", "steps.*100,000,000"),
        ("bm:epochs=1000000:steps=1000", "steps.*100,000,000"),
        ("bm:hidden=1000:chains=1000000", "chains.*200,000,000"),
        ("dbm:epochs=1000000:steps=1000", "steps.*100,000,000"),
        ("dbm:joint_epochs=1000000:joint_steps=1000", "joint_steps.*100,000,000"),
        ("dbm:hidden=4000", "units.*7,000"),
        ("dbm:hidden=1000:chains=1000000", "chains.*200,000,000"),
        ("latent-groups:chains=1000:sweeps=10000", "sweeps.*1,000,000"),
    ],
)
def test_parameters_that_are_too_large_together_are_refused(learner, message):
    with pytest.raises(UsageError, match=message):
        ctaskfw.train("double-context", learner)


def blank(items=2, inputs=2, responses=2):
    return Space(np.zeros((items, inputs)), responses, (tuple(range(inputs)),))


def diagonal(levels, responses):
    """Two factors, whose levels go together."""
    columns = np.arange(2 * levels).reshape(2, -1).tolist()
    return Space(np.tile(np.eye(levels), 2), responses, tuple(map(tuple, columns)))


@pytest.mark.parametrize(
    ("learner", "space", "message"),
    [
        (Lp(), blank(inputs=10_000, responses=10_000), "weights.*50,000,000"),
        (Mlp(hidden=100_000), blank(inputs=1000), "weights.*50,000,000"),
        (Mlp(hidden=100_000), blank(items=3000), "items.*200,000,000"),
        (Gated(factors=1000), blank(inputs=1000, responses=50), "weights.*50,000,000"),
        (Gated(factors=1000), blank(items=3000, responses=50), "items.*200,000,000"),
        (Rbm(hidden=10_000), blank(inputs=10_000), "weights.*50,000,000"),
        (Dbn(hidden=2000), blank(items=50_000), "items.*200,000,000"),
        (DbnLp(hidden=5000), blank(), "weights.*50,000,000"),
        (Dbm(), blank(inputs=7000), "units.*7,000"),
        (Dbm(chains=1_000_000), blank(inputs=400), "chains.*200,000,000"),
        (Dbm(), blank(items=1000, responses=1000), "responses.*200,000,000"),
        (Bm(), blank(inputs=5000), "units.*5,000"),
        (Bm(chains=1_000_000), blank(inputs=400), "chains.*200,000,000"),
        (Bm(hidden=22, exact=22), blank(inputs=100), "exact.*200,000,000"),
        (Bm(hidden=2, exact=22), blank(inputs=20, responses=50), "exact.*200,000,000"),
        (LatentGroups(sweeps=100_000), diagonal(200, 2), "sweeps.*200,000,000"),
        (LatentGroups(), diagonal(700, 700), "responses.*200,000,000"),
    ],
)
def test_a_task_that_makes_a_learner_too_large_is_skipped(learner, space, message):
    with pytest.raises(Skip, match=message):
        learner.init(space, np.random.default_rng(0))


def test_a_batch_that_is_too_large_is_skipped():
    learner, space, rng = Rbm(hidden=10_000, batch=100_000), blank(), np.random.default_rng(0)
    trials = Trials(space, np.zeros(100_000, int), np.zeros(100_000, int))
    with pytest.raises(Skip, match=r"batch.*200,000,000"):
        learner.learn(learner.init(space, rng), trials, rng)


def test_a_likelihood_over_too_many_items_and_responses_is_skipped():
    space, rng = blank(items=1000, responses=1000), np.random.default_rng(0)
    with pytest.raises(Skip, match=r"responses.*200,000,000"):
        Rbm().log_likelihood(Rbm().init(space, rng), space.inputs, rng)


@pytest.mark.parametrize(
    ("learner", "evaluator", "message"),
    [
        ("rbm:hidden=7000", "log-likelihood", "the limit is 7,000"),
        ("rbm:hidden=7000", "fantasies", "the limit is 7,000"),
        ("rbm", "fantasies:chains=1000:steps=100000", "the limit is 1,000,000,000"),
        ("dbn:hidden=200", "fantasies:chains=1000:steps=10000", "the limit is 1,000,000,000"),
    ],
)
def test_an_evaluation_that_is_too_large_is_skipped(learner, evaluator, message):
    results = ctaskfw.run(
        "bars-and-stripes:size=4", f"{learner}:epochs=1", evaluator, runs=1, jobs=0
    )
    assert results.ok
    assert message in str(results)


def test_too_many_fantasies_are_refused():
    with pytest.raises(UsageError, match="100,000,000"):
        ctaskfw.run("bars-and-stripes", "rbm", "fantasies:chains=10000:steps=100000", jobs=0)


def test_the_perceptron_stops_once_it_makes_no_mistake():
    assert not errors(Prototypes(items=1000), "lp:sweeps=10000000").any()
