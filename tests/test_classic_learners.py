"""The published check values of the classic models (catlearn 1.1), and the two generalisers."""

from itertools import product

import attrs
import numpy as np
import pytest
from scipy.special import gammaln

import ctaskfw
from ctaskfw import Diverged, Experiment, Item, Task, Trials
from ctaskfw_learners import Alcove, ConfiguralCue, Gcm, LatentGroups, Lookup, RescorlaWagner
from ctaskfw_learners.latent_groups import Belief
from ctaskfw_studies.raudies2014.conditions import FIGURE_4
from support import plan, quick, rng, space, trials


def test_rescorla_wagner():
    cues = space([[1, 0, 0, 0, 0], [1, 0, 0, 1, 0], [0, 1, 0, 0, 1], [0, 0, 1, 0, 1]])
    seen = Trials(cues, np.arange(8) % 4, np.array([0, 0, 0, 1] * 2))
    learner = RescorlaWagner(rate=0.01)
    found = []
    for t in range(8):
        state = learner.learn(learner.init(cues, rng()), seen[:t], rng())
        found.append(seen.inputs[t] @ state.weights[:, 0])
    assert found == pytest.approx([0, 0.01, 0, 0.01, 0.0199, 0.039601, 0.0199, 0.019601])


def test_configural_cue_is_the_delta_rule_on_every_conjunction():
    seen = plan("six-types:type=5").lessons[0].trials
    units = np.array(
        [
            [
                all(c is None or row[2 * f + c] for f, c in enumerate(cs))
                for cs in product((None, 0, 1), repeat=3)
            ][1:]
            for row in seen.space.inputs
        ]
    )
    expanded = Trials(space(units), seen.rows, seen.responses)
    configural, plain = ConfiguralCue(rate=0.1), RescorlaWagner(rate=0.1)
    expected = plain.trace(plain.init(expanded.space, rng()), expanded, rng())
    np.testing.assert_allclose(
        configural.trace(configural.init(seen.space, rng()), seen, rng()), expected
    )


@pytest.mark.parametrize(
    ("learner", "limit"), [("rescorla-wagner", 2 / 3), ("configural-cue", 2 / 7)]
)
def test_the_delta_rule_fails_from_its_limit_even_while_finite(learner, limit):
    ctaskfw.train("six-types:repetitions=1", f"{learner}:rate={limit - 1e-3}")
    with pytest.raises(Diverged, match="lower 'rate'"):
        ctaskfw.train("six-types:repetitions=1", f"{learner}:rate={limit + 1e-3}")


def test_the_default_rate_never_diverges():
    seen = trials(10 * rng().random((30, 400)), rng().integers(2, size=30))
    learner = RescorlaWagner()
    assert np.isfinite(learner.learn(learner.init(seen.space, rng()), seen, rng()).weights).all()


def test_gcm():
    exemplars = space([[0, 1, 1], [1, 0, 2], [1, 0, 5]])
    seen = Trials(exemplars, np.array([0] * 3 + [1, 2] + [0] * 5), np.array([0] * 4 + [1] * 6))
    learner = Gcm(c=3, attention=(0.2, 0.3, 0.5), bias=(1 / 3, 2 / 3))
    found = learner.predict(
        learner.learn(learner.init(exemplars, rng()), seen, rng()), np.array([[0, 0, 0], [1, 1, 0]])
    )
    assert found[:, 0] == pytest.approx([0.248063003882215, 0.240360372012061], abs=1e-13)


def test_gcm_counts_a_factor_as_one_dimension_and_reads_lists_from_a_spec():
    record = ctaskfw.train("double-context:holdout=A1", "gcm:c=2:r=2:p=1:gamma=2:attention=0.3+0.7")
    evidence = {"X": 0.0, "Y": 0.0}
    for item in record.experiment.items[1:]:
        evidence[item.response] += np.exp(
            -2 * np.sqrt(0.3 * (item.name[0] != "A") + 0.7 * (item.name[1] != "1"))
        )
    assert record.probabilities[0, 0] == pytest.approx(
        1 / (1 + (evidence["Y"] / evidence["X"]) ** 2)
    )


def test_alcove():
    layout = plan("six-types:type=2").layout
    rows = np.array([1, 8, 4, 5, 2, 7]) - 1
    learner = Alcove(form="kruschke", c=2, phi=2, attention_rate=0.2, rate=0.3)
    found = learner.trace(
        learner.init(layout.space, rng()),
        Trials(layout.space, rows, layout.experiment.answers[rows]),
        rng(),
    )
    assert found[:, 0] == pytest.approx(
        [0.5, 0.7857034654, 0.9726551021, 0.5701149328, 0.2522858525, 0.3224426401], abs=1e-9
    )


def test_nosofskys_alcove_orders_the_six_types():
    results = quick("six-types:type=1,2,3,4,5,6", "alcove", "learning-curve", runs=50)
    errors = [results.mean("mean_error", task=task).mean for task in results.tasks]
    assert errors == pytest.approx([0.024, 0.041, 0.097, 0.103, 0.128, 0.184], abs=0.002)


@pytest.mark.parametrize("learner", ["mlp:rate=2", "rescorla-wagner", "configural-cue", "alcove"])
def test_learning_from_right_and_wrong(learner):
    record = ctaskfw.train("hierarchical-rule:feedback=reward:repetitions=60", learner)
    assert record.expected_errors.mean() < 0.5
    assert (record.trials.responses == record.responses).all()
    assert (
        record.trials.right == (record.responses == record.experiment.answers[record.items])
    ).all()
    replayed = record.learner.trace(record._before, record.trials, rng())
    np.testing.assert_allclose(replayed, record.trial_probabilities, atol=1e-3)


@pytest.mark.parametrize("learner", [RescorlaWagner(), ConfiguralCue(), Alcove(form="kruschke")])
def test_only_the_chosen_response_learns_from_reward(learner):
    seen = trials([[1, 0], [0, 1]], [1, 1], 3, right=np.array([True, False]))
    weights = learner.learn(learner.init(seen.space, rng()), seen, rng()).weights
    by_response = weights if isinstance(learner, Alcove) else weights.T
    assert by_response.any(axis=1).tolist() == [False, True, False]


def test_lookup_remembers_shares_and_guesses_elsewhere():
    seen = Trials(space([[1, 0], [0, 1]]), np.array([0, 0, 0, 0]), np.array([0, 1, 1, 1]))
    state = Lookup().learn(Lookup().init(seen.space, rng()), seen, rng())
    assert Lookup().predict(state, np.array([[1, 0], [0, 1], [1, 1]])).tolist() == [
        [0.25, 0.75],
        [0.5, 0.5],
        [0.5, 0.5],
    ]


def test_the_generalisers_beat_the_paper():
    results = quick(
        [f"double-context:holdout={each}" for each in FIGURE_4], ["gated", "latent-groups"], runs=5
    )
    for learner in results.learners:
        assert results.mean("error", learner, results.tasks).mean <= 0.045
    wrong = {task["holdout"] for task in results.tasks if results.mean("error", "gated", task).mean}
    assert wrong == {"A1+B1+C1+D1", "A1+A2+A3+A4"}


@attrs.frozen(kw_only=True)
class RandomBlocks(Task):
    shape: tuple[int, int]

    def build(self, rng):
        a, b = (rng.permutation(size) % 2 for size in self.shape)
        return Experiment(
            [
                Item(f"{i}-{j}", {"s": i, "c": j}, "XY"[a[i] ^ b[j]])
                for i, j in np.ndindex(self.shape)
            ]
        )


@pytest.mark.parametrize("shape", [(6, 6), (7, 5), (10, 8)])
def test_they_generalise_on_other_tasks_of_that_kind(shape):
    results = quick(
        RandomBlocks(shape=shape, holdout=f"any-{shape[0] * shape[1] // 5}"),
        ["gated", "latent-groups"],
        runs=5,
    )
    assert [results.mean("error", learner).mean for learner in results.learners] == [0, 0]


def test_gated_cannot_learn_three_way_parity():
    assert quick("six-types:type=6", "gated").mean("error").mean > 0.2


def test_latent_groups_equals_a_plain_sum_over_partitions():
    record = ctaskfw.train(
        "double-context:holdout=A1+C2+D4:repetitions=1", "latent-groups:concentration=0.7:prior=0.4"
    )
    counts = (record.experiment.probabilities * record.trained[:, None]).reshape(4, 4, 2)
    partitions = [
        p
        for p in product(range(4), repeat=4)
        if all(p[i] <= max(p[:i], default=-1) + 1 for i in range(4))
    ]
    total, expected = 0, np.zeros((4, 4, 2))
    for rows, columns in product(partitions, repeat=2):
        blocks = (
            np.einsum("ia,jb,ijk->abk", np.eye(4)[list(rows)], np.eye(4)[list(columns)], counts)
            + 0.4
        )
        sizes = np.r_[np.bincount(rows), np.bincount(columns)]
        weight = np.exp(
            (np.log(0.7) + gammaln(sizes)).sum()
            + gammaln(blocks).sum()
            - gammaln(blocks.sum(axis=2)).sum()
        )
        total = total + weight
        expected = (
            expected + weight * (blocks / blocks.sum(axis=2, keepdims=True))[np.ix_(rows, columns)]
        )
    np.testing.assert_allclose(record.probabilities, (expected / total).reshape(16, 2))


def test_latent_groups_samples_what_it_would_enumerate():
    record = ctaskfw.train("double-context:holdout=A1+C2+D4:repetitions=1", "latent-groups")
    sampler, state = LatentGroups(chains=40, sweeps=400), record.state
    samples = sampler.sample_partitions(state.space, state.counts, rng())
    sampled = Belief(state.counts, samples, np.full(len(samples), 1 / len(samples)), state.space)
    np.testing.assert_allclose(
        sampler.predict(sampled, record.experiment.inputs), record.probabilities, atol=0.03
    )


def test_any_scikit_learn_classifier_is_a_learner():
    from sklearn.tree import DecisionTreeClassifier

    learners = [
        "sklearn",
        "sklearn:estimator=sklearn.svm.SVC:C=1,10",
        DecisionTreeClassifier(max_depth=9),
    ]
    results = ctaskfw.run("double-context:repetitions=5", learners, runs=2, jobs=1)
    assert [results.mean("error", each).mean for each in results.learners] == [0.5, 0, 0, 0]
    assert str(results.learners[2]) == "sklearn:estimator=sklearn.svm.SVC:C=10"
    with pytest.raises(ctaskfw.UsageError, match="Invalid parameter 'c'"):
        quick("double-context", "sklearn:estimator=sklearn.svm.SVC:c=1")
