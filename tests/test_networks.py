"""The learning rules of Raudies et al., against slow plain versions."""

import attrs
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import ctaskfw
from ctaskfw import Diverged, Skip
from ctaskfw_learners import Dbn, DbnLp, Lp, Mlp, Rbm, dense
from ctaskfw_learners.boltzmann.restricted import Layer, train
from ctaskfw_learners.kernels import gibbs
from ctaskfw_learners.kernels.linear import perceptron
from ctaskfw_learners.numerics import sparse
from ctaskfw_learners.perceptron import Perceptron
from support import binary, plan, plugin, rng, sigmoid, trials

seeds = st.integers(0, 10_000)


def random_layer(inputs, labels, hidden, seed):
    normal = rng(seed).normal
    return Layer.of(
        normal(size=(inputs + labels, hidden)),
        normal(size=inputs + labels),
        normal(size=hidden),
        labels,
    )


@given(st.integers(1, 4), st.integers(2, 3), st.integers(1, 4), seeds)
def test_rbm_conditionals_and_free_energy_equal_enumeration(inputs, labels, hidden, seed):
    layer = random_layer(inputs, labels, hidden, seed)
    (w, b, c), vs, hs = layer.parts, binary(inputs), binary(hidden)
    visible = np.array([[np.r_[v, y] for y in np.eye(labels)] for v in vs])
    joint = np.exp(visible @ w @ hs.T + (visible @ b)[..., None] + hs @ c)  # v × y × h

    by_label = joint.sum(axis=2)
    np.testing.assert_allclose(
        layer.scores(vs) + (vs @ b[:inputs])[:, None], np.log(by_label), atol=1e-9
    )
    for y in range(labels):
        expected = joint[:, y] @ hs / by_label[:, y, None]
        np.testing.assert_allclose(
            sigmoid(layer.hidden_fields(vs) + w[inputs + y]), expected, atol=1e-9
        )
    by_hidden = joint.sum(axis=1).T
    np.testing.assert_allclose(
        sigmoid(layer.visible_fields(hs)),
        by_hidden @ vs / by_hidden.sum(axis=1, keepdims=True),
        atol=1e-9,
    )


@given(
    st.integers(1, 50),
    st.sampled_from([0, 2, 3, 10]),
    st.integers(1, 90),
    st.integers(1, 110),
    seeds,
)
@example(250, 2, 203, 100, 0)  # Enough weights and rows for BLAS.
def test_the_rbm_update_equals_numpy_given_the_same_samples(inputs, labels, hidden, rows, seed):
    random = rng(seed)
    layer = random_layer(inputs, labels, hidden, seed)
    before = random_layer(inputs, labels, hidden, seed + 1)
    layer = attrs.evolve(layer, velocity=before.parameters)
    patterns = np.hstack(
        [
            random.random((60, inputs)),
            np.eye(max(labels, 1))[random.integers(max(labels, 1), size=60), :labels],
        ]
    )
    order = random.integers(60, size=rows)
    settings = Rbm(epochs=1, batch=rows, average=0, rate=0.3, momentum=0.6, decay=0.05)
    after, visible, _ = train(settings, layer, patterns, order, random)

    w, _b, c = layer.parts
    v0 = patterns[order]
    v1 = gibbs.unpack(visible.bits, rows, inputs + labels)
    assert not labels or (v1[:, inputs:].sum(axis=1) == 1).all()
    p0, p1 = sigmoid(v0 @ w + c), sigmoid(v1 @ w + c)
    gradients = (
        (v0.T @ p0 - v1.T @ p1) / rows - 0.05 * w,
        (v0 - v1).mean(axis=0),
        (p0 - p1).mean(axis=0),
    )
    for old, velocity, gradient, new in zip(
        layer.parts, before.parts, gradients, after.parts, strict=True
    ):
        np.testing.assert_allclose(new, old + 0.6 * velocity + 0.3 * gradient, atol=2e-5)


def test_the_rbm_samples_from_its_conditionals():
    layer, v0 = random_layer(3, 3, 4, 1), np.array([[1, 0.3, 0, 0, 1, 0]])
    _, visible, hidden = train(
        Rbm(epochs=1, batch=200_000), layer, v0, np.zeros(200_000, int), rng()
    )
    w, b, c = layer.parts
    h = gibbs.unpack(hidden.bits, 200_000, 4)
    v1 = gibbs.unpack(visible.bits, 200_000, 6)
    p = sigmoid(v0 @ w + c)[0]
    np.testing.assert_allclose(
        h.T.astype(float) @ h / len(h), np.outer(p, p) + np.diag(p - p**2), atol=0.005
    )
    fields = h @ w.T + b
    odds = np.exp(fields[:, 3:])
    expected = np.hstack([sigmoid(fields[:, :3]), odds / odds.sum(axis=1, keepdims=True)])
    np.testing.assert_allclose(
        (v1 - expected).T @ np.c_[h, np.ones(len(h))] / len(h), 0, atol=0.005
    )


@given(seeds)
def test_decay_leaves_biases_alone(seed):
    layer, patterns = random_layer(5, 0, 4, seed), binary(5)
    plain, decayed = (
        train(Rbm(epochs=1, average=0, decay=decay), layer, patterns, np.arange(32), rng(seed))[
            0
        ].parts
        for decay in (0.0, 0.5)
    )
    np.testing.assert_allclose(decayed[0] - plain[0], -0.2 * 0.5 * layer.parts[0], atol=1e-6)
    assert (decayed[1] == plain[1]).all()
    assert (decayed[2] == plain[2]).all()


def test_the_average_is_over_every_update_of_the_last_epochs():
    def weights(epochs, average):
        settings = Rbm(epochs=epochs, average=average)
        return train(settings, random_layer(3, 0, 2, 0), binary(3), np.arange(8), rng())[0].parts[0]

    np.testing.assert_allclose(
        weights(5, 3), np.mean([weights(n, 0) for n in (3, 4, 5)], axis=0), atol=1e-6
    )
    np.testing.assert_allclose(weights(2, 9), weights(2, 2))


@given(seeds, st.integers(2, 4))
def test_a_lower_layer_never_depends_on_labels(seed, layers):
    learner, seen = Dbn(layers=layers, hidden=6, epochs=3), plan("six-types").lessons[0].trials
    relabelled = attrs.evolve(seen, responses=rng(seed).integers(2, size=len(seen)))
    first, second = (
        learner.learn(learner.init(seen.space, rng(seed)), each, rng(seed)).layers
        for each in (seen, relabelled)
    )
    same = [(a.parameters == b.parameters).all() for a, b in zip(first, second, strict=True)]
    assert same == [True] * (layers - 1) + [False]


def test_dbn_and_dbn_lp_train_the_same_stack():
    plain, read_out = (ctaskfw.train("six-types", name, run=3).state for name in ("dbn", "dbn-lp"))
    assert all(
        (a.parameters == b.parameters).all()
        for a, b in zip(plain.layers, read_out.stack.layers, strict=True)
    )


@pytest.mark.parametrize("learner", ["rbm", "dbn", "dbn-lp", "bm", "dbm"])
def test_inputs_outside_0_to_1_are_named(learner):
    with pytest.raises(Skip, match=r"from 0 to 1, but these run from 0 to 2.5"):
        plugin("learner", learner).init(trials([[0], [2.5]], [0, 1]).space, rng())


def plain_backprop(state, seen, rate):
    w1, b1, w2, b2 = (np.array(part, float) for part in attrs.astuple(state))
    outputs = []
    for x, target, told in zip(seen.inputs, seen.targets, seen.told, strict=True):
        y = sigmoid(x @ w1 + b1)
        o = sigmoid(y @ w2 + b2)
        outputs.append(o / o.sum())
        error = rate * told * (target - o) * o * (1 - o)
        blame = w2 @ error * y * (1 - y)
        w1, b1, w2, b2 = w1 + np.outer(x, blame), b1 + blame, w2 + np.outer(y, error), b2 + error
    return (w1, b1, w2, b2), outputs


@given(st.integers(1, 12), st.integers(1, 95), st.integers(2, 10), st.booleans(), seeds)
def test_the_mlp_equals_numpy_trial_by_trial(inputs, hidden, responses, reward, seed):
    random, learner = rng(seed), Mlp(hidden=hidden, epochs=1, rate=0.5)
    rows = random.normal(size=(20, inputs)) * (random.random((20, inputs)) < 0.6)
    seen = trials(
        rows,
        random.integers(responses, size=20),
        responses,
        random.random(20) < 0.5 if reward else None,
    )
    start = learner.init(seen.space, random)
    expected, outputs = plain_backprop(start, seen, 0.5)
    for found, wanted in zip(
        attrs.astuple(learner.learn(start, seen, random)), expected, strict=True
    ):
        np.testing.assert_allclose(found, wanted, atol=1e-4)
    np.testing.assert_allclose(learner.trace(start, seen, random), outputs, atol=1e-4)


@given(seeds)
def test_the_mlp_update_is_the_finite_difference_gradient(seed):
    learner, seen = Mlp(hidden=3, epochs=1), trials(rng(seed).normal(size=(1, 4)), [seed % 2])
    start = learner.init(seen.space, rng(seed))
    after = learner.learn(start, seen, rng())
    theta = [np.array(part, float) for part in attrs.astuple(start)]

    def error():
        return (
            (
                seen.targets
                - sigmoid(sigmoid(seen.inputs @ theta[0] + theta[1]) @ theta[2] + theta[3])
            )
            ** 2
        ).sum() / 2

    for part, new in zip(theta, attrs.astuple(after), strict=True):
        for at in np.ndindex(part.shape):
            centre, base = part[at], error()
            part[at] += 1e-7
            slope, part[at] = (error() - base) / 1e-7, centre
            assert new[at] - centre == pytest.approx(-0.1 * slope, abs=1e-6)


@pytest.mark.parametrize(
    "task", ["double-context:holdout=any-3:repetitions=5", "hierarchical-rule:rule=flat"]
)
def test_an_mlp_run_does_not_depend_on_its_batch(task):
    learner = Mlp(epochs=4, hidden=45)
    seen = [plan(task, run).lessons[0].trials for run in range(7)]
    starts = [learner.init(each.space, rng(n)) for n, each in enumerate(seen)]
    together = learner.learn_many(starts, seen, [rng(n) for n in range(7)])
    for n, state in enumerate(together):
        assert (learner.learn(starts[n], seen[n], rng(n)).to_hidden == state.to_hidden).all()


@given(seeds, st.integers(2, 6))
def test_the_perceptron_converges_within_the_mistake_bound_and_then_stands_still(seed, width):
    random = rng(seed)
    points = np.c_[random.normal(size=(30, width)), -np.ones(30)]
    truth = random.normal(size=width + 1)
    margins = points @ truth / np.linalg.norm(truth)
    points, answers, margins = (
        each[abs(margins) > 0.1] for each in (points, (margins > 0).astype(int), margins)
    )
    weights, thresholds = np.zeros((width, 1)), np.zeros(1)
    data = *sparse(points[:, :-1]), answers, 0.01, 100_000, False
    mistakes = perceptron(weights, thresholds, weights, *data)
    assert mistakes <= (points**2).sum(axis=1).max() / abs(margins).min() ** 2
    assert ((points[:, :-1] @ weights[:, 0] >= thresholds[0]) == answers).all()
    before = weights.copy()
    assert perceptron(weights, thresholds, weights, *data) == 0
    assert (weights == before).all()


def test_the_perceptron_learns_many_classes():
    seen = trials(np.eye(5), [3, 0, 4, 1, 2], 5)
    state = Lp().learn(Lp().init(seen.space, rng()), seen, rng())
    assert (Lp().predict(state, seen.inputs) == seen.targets).all()


@given(seeds)
def test_the_read_out_uses_the_weight_from_the_start_of_a_sweep(seed):
    sums, answers = rng(seed).normal(size=10), rng(seed + 1).integers(2, size=10)
    start = Perceptron.random(1, 2, rng(seed))
    weight, threshold = start.weights.item(), start.thresholds.item()
    for _ in range(30):
        for product, s, answer in zip(weight * sums, sums, answers, strict=True):
            change = 0.05 * (answer - int(product - threshold >= 0))
            weight, threshold = weight + change * s, threshold - change
    found = start.trained(sums[:, None], np.eye(2)[answers], 0.05, 30, lagging=True)
    assert (found.weights.item(), found.thresholds.item()) == pytest.approx((weight, threshold))


def test_the_read_out_sums_with_the_labels_off():
    record = ctaskfw.train("six-types", "dbn-lp:layers=1:hidden=5")
    (w, _, c), inputs = record.state.stack.layers[0].parts, record.experiment.inputs
    np.testing.assert_allclose(
        DbnLp().sums(record.state.stack, inputs)[:, 0], sigmoid(inputs @ w[:6] + c) @ w[6]
    )


@pytest.mark.parametrize(
    "learner", [Mlp(rate=1e9), Dbn(rate=1e30), Rbm(rate=1e5), Rbm(rate=2.0, decay=2.0)]
)
def test_runaway_weights_name_the_rate(learner):
    seen = plan("six-types").lessons[0].trials
    with pytest.raises(Diverged, match="lower 'rate'"):
        learner.learn(learner.init(seen.space, rng()), seen, rng())


def test_the_mlp_learns_the_same_from_dense_inputs_in_blocks(monkeypatch):
    inputs = rng().random((130, 120)) / 4
    seen, learner = trials(inputs, rng().integers(3, size=130), 3), Mlp(hidden=421, epochs=3)
    start = learner.init(seen.space, rng())
    assert dense.pays(seen, learner.hidden)
    blocked = learner.learn(start, seen, rng())
    monkeypatch.setattr(dense, "pays", lambda *_: False)
    for ours, plain in zip(
        attrs.astuple(blocked), attrs.astuple(learner.learn(start, seen, rng())), strict=True
    ):
        np.testing.assert_allclose(ours, plain, atol=1e-4)
