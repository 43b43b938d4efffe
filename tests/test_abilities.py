"""No learner gets a curve or a likelihood that is not its own."""

import attrs
import numpy as np
import pandas as pd
import pytest

import ctaskfw
from broken_plugins import Sound
from ctaskfw_learners import Mlp, RescorlaWagner
from support import fit, quick

COLUMNS = {
    "subject": "subject",
    "cues": "item",
    "task": "six-types",
    "outcome": "outcome",
    "choice": "choice",
}


@pytest.mark.parametrize("learner", ["mlp:rate=0.5", "rescorla-wagner:rate=0.1:gain=3", Sound(0.3)])
def test_a_trial_without_feedback_moves_no_other_trials_probabilities(learner):
    data = ctaskfw.simulate_subjects("six-types", "alcove", subjects=1)
    with_test = pd.concat([data[:100], data[:1].assign(outcome=None), data[100:]])
    before, after = (
        fit(each, learner, **COLUMNS).done[0].arrays["probabilities"] for each in (data, with_test)
    )
    np.testing.assert_allclose(before, np.delete(after, 100, axis=0), atol=1e-6)


def test_an_override_of_predict_counts_in_the_curve():
    @attrs.frozen
    class Lapsing(RescorlaWagner):
        def predict(self, state, inputs):
            return 0.25 + 0.5 * RescorlaWagner.predict(self, state, inputs)

    results = quick("six-types:repetitions=4", [Lapsing, "rescorla-wagner"], "learning-curve")
    lapsing, plain = (results.values("mean_error", each) for each in results.learners)
    assert lapsing == pytest.approx(0.25 + 0.5 * plain)


def test_an_override_of_learn_counts_in_runs_that_go_together():
    @attrs.frozen
    class Idle(Mlp):
        def learn(self, state, trials, rng):
            return state

    results = quick("six-types", [Idle, "mlp:rate=0"], runs=14)
    assert np.array_equal(*(results.values("expected_error", each) for each in results.learners))


def test_a_learner_of_whole_batches_gets_no_flat_curve():
    @attrs.frozen
    class Batches(Sound):
        def learn(self, weights, trials, rng):
            return Sound.learn(self, weights, trials[: len(trials) // 32 * 32], rng)

    results = quick("six-types", Batches, "learning-curve")
    assert results.mean("error").mean == 0
    assert [(e.evaluator.name, e.status) for e in results.problems] == [
        ("learning-curve", "skipped")
    ]


def test_a_learner_of_rewards_alone_with_a_parameter_called_trace_is_fitted():
    @attrs.frozen
    class Traced:
        trace: float = ctaskfw.param(0.3, 0, 1)
        feedback = ("reward",)

        def init(self, space, rng):
            return np.zeros(space.n_responses)

        def learn(self, values, trials, rng):
            return values + self.trace * trials.told[0] * (trials.targets[0] - values)

        def predict(self, values, inputs):
            return np.tile(ctaskfw.softmax(values, 4), (len(inputs), 1))

    data = ctaskfw.simulate_subjects("reversal:repetitions=40", "q-learning", subjects=1)
    found = fit(
        data,
        [Traced, "q-learning:gain=4"],
        subject="subject",
        choice="choice",
        reward="reward",
        starts=2,
    )
    assert found.frame.nll[0] == pytest.approx(found.frame.nll[1], abs=1e-3)
