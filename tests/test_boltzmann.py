"""The Boltzmann family against enumeration of every state."""

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

import ctaskfw
from ctaskfw_learners import Bm, Dbm, Dbn, Rbm
from ctaskfw_learners.boltzmann import likelihood
from ctaskfw_learners.boltzmann.bm import clamped_moments, free_moments
from ctaskfw_learners.boltzmann.chains import Chains, independent_states, moments
from ctaskfw_learners.boltzmann.dbn import Stack, _sampled_likelihood
from ctaskfw_learners.boltzmann.hebbian import Machine
from ctaskfw_learners.boltzmann.network import Network
from ctaskfw_learners.boltzmann.restricted import Layer, train
from ctaskfw_learners.boltzmann.settings import Data
from support import binary, plan, quick, rng, sigmoid, space, trials

seeds = st.integers(0, 10_000)


@st.composite
def networks(draw, lateral=None, labels=None):
    lateral = draw(st.booleans()) if lateral is None else lateral
    sizes = draw(st.lists(st.integers(1, 3), min_size=2, max_size=2 if lateral else 4))
    labels = draw(st.sampled_from([0, 2, 3])) if labels is None else labels
    units, normal = sum(sizes) + labels, rng(draw(seeds)).normal
    upper = np.triu(normal(size=(units, units)), 1)
    network = Network(upper + upper.T, normal(size=units), tuple(sizes), labels, lateral)
    return attrs.evolve(network, weights=network.weights * network.connections())


def enumerated(network):
    """Every state, with the log of its unnormalised probability."""
    labels = np.eye(network.labels) if network.labels else [[]]
    states = np.array([np.r_[x, y] for x in binary(network.hidden.stop) for y in labels])
    return states, np.array([x @ np.triu(network.weights) @ x + network.bias @ x for x in states])


def log_marginal(network, inputs):
    states, goodness = enumerated(network)
    return np.array(
        [logsumexp(goodness[(states[:, : network.inputs] == row).all(axis=1)]) for row in inputs]
    ) - logsumexp(goodness)


def exact_gradient(network, inputs, shares):
    data = clamped_moments(network, Data(inputs, np.empty((len(inputs), 0)), shares))
    return [clamped - free for clamped, free in zip(data, free_moments(network), strict=True)]


@given(networks(lateral=True, labels=0), seeds)
def test_the_exact_gradient_equals_finite_differences(network, seed):
    inputs = binary(network.inputs)
    shares = rng(seed).dirichlet(np.ones(len(inputs)))
    pairs, singles = exact_gradient(network, inputs, shares)
    base, unit = shares @ log_marginal(network, inputs), 1e-6 * np.eye(network.units)
    for i in range(network.units):
        moved = attrs.evolve(network, bias=network.bias + unit[i])
        assert (shares @ log_marginal(moved, inputs) - base) / 1e-6 == pytest.approx(
            singles[i], abs=1e-5
        )
        for j in range(i):
            step = np.outer(unit[i], unit[j]) / 1e-6
            moved = attrs.evolve(network, weights=network.weights + step + step.T)
            assert (shares @ log_marginal(moved, inputs) - base) / 1e-6 == pytest.approx(
                pairs[i, j], abs=1e-5
            )


@given(networks(lateral=True, labels=0))
def test_the_gradient_vanishes_when_the_model_equals_the_data(network):
    inputs = binary(network.inputs)
    for part in exact_gradient(network, inputs, np.exp(log_marginal(network, inputs))):
        np.testing.assert_allclose(part, 0, atol=1e-12)


@given(networks(lateral=True))
def test_the_free_phase_equals_enumeration(network):
    states, goodness = enumerated(network)
    p = np.exp(goodness - logsumexp(goodness))
    np.testing.assert_allclose(free_moments(network)[0], (states.T * p) @ states, atol=1e-12)


@settings(max_examples=10)
@given(networks(lateral=True, labels=0), st.booleans())
def test_bm_follows_that_gradient(network, sampled):
    inputs = binary(network.inputs)[:2]
    learner = Bm(
        hidden=network.sizes[1],
        epochs=1,
        rate=1.0,
        decay=0.0,
        exact=0 if sampled else 14,
        chains=40_000,
        steps=40,
    )
    learned = learner.learn(Machine(network), trials(inputs, [0, 0], 0), rng()).network
    pairs, singles = exact_gradient(network, inputs, np.array([0.5, 0.5]))
    tolerance = 0.02 if sampled else 1e-5
    np.testing.assert_allclose(
        learned.weights - network.weights, pairs * network.connections(), atol=tolerance
    )
    np.testing.assert_allclose(learned.bias - network.bias, singles, atol=tolerance)


@given(networks(), seeds)
def test_the_gibbs_step_leaves_the_boltzmann_distribution_invariant(network, seed):
    (states, goodness), chains = enumerated(network), 100_000
    p = np.exp(goodness - logsumexp(goodness))
    start = rng(seed).choice(states, chains, p=p)
    after = Chains(network, start, rng(seed)).step()
    codes = 2 ** np.arange(network.units)
    found = (
        np.bincount(after @ codes, minlength=2**network.units)[(states @ codes).astype(int)]
        / chains
    )
    assert (after != start).any()
    assert found.sum() == pytest.approx(1)
    assert (abs(found - p) <= 5 * np.sqrt(p / chains) + 5 / chains).all()


@settings(max_examples=10)
@given(seeds)
def test_the_mean_cd_update_approaches_the_exact_gradient(seed):
    normal, inputs = rng(seed).normal, np.array([[1.0, 0, 1], [0, 1, 1]])
    layer = Layer.of(1.5 * normal(size=(3, 3)), normal(size=3), normal(size=3))
    exact = exact_gradient(layer.network(), inputs, np.array([0.5, 0.5]))[0][:3, 3:]

    def gap(steps):
        rule = Rbm(epochs=1, batch=200_000, rate=1.0, decay=0.0, steps=steps)
        after = train(rule, layer, inputs, np.arange(200_000) % 2, rng(seed))[0]
        return abs(after.parts[0] - layer.parts[0] - exact).max()

    gaps = [gap(steps) for steps in (1, 4, 60)]
    assert gaps[2] < 0.005
    assert gaps[2] < gaps[0]
    assert gaps[1] < gaps[0] + 0.005


def test_persistent_chains_reach_the_model_and_are_kept():
    layer = Layer.of(2 * rng().normal(size=(3, 3)), np.zeros(3), np.zeros(3))
    for _ in range(60):
        layer = train(
            Rbm(epochs=1, batch=20_000, rate=0.0, sampler="pcd"),
            layer,
            np.ones((1, 3)),
            np.zeros(20_000, int),
            rng(_),
        )[0]
    np.testing.assert_allclose(
        layer.chains.mean(axis=0), free_moments(layer.network())[1][:3], atol=0.015
    )


@given(networks())
def test_mean_field_never_lowers_its_bound_nor_exceeds_the_truth(network):
    inputs = binary(network.inputs)
    clamped = network.clamped(inputs, np.eye(network.labels)[0] if network.labels else None)
    bounds = np.array(
        [network.bound(network.mean_field(clamped, 0, sweeps)) for sweeps in range(8)]
    )
    assert (np.diff(bounds, axis=0) >= -1e-12).all()
    states, goodness = enumerated(network)
    visible = np.r_[: network.inputs, network.hidden.stop : network.units]
    truth = [logsumexp(goodness[(states == row)[:, visible].all(axis=1)]) for row in clamped]
    assert (bounds[-1] <= np.array(truth) + 1e-12).all()


@given(networks())
def test_the_exact_likelihood_equals_enumeration(network):
    found, exact = likelihood.log_likelihood(network, binary(network.inputs), rng())
    assert exact
    np.testing.assert_allclose(found, log_marginal(network, binary(network.inputs)), atol=1e-10)


@settings(max_examples=12)
@given(networks())
def test_importance_sampling_agrees_with_enumeration(network):
    estimate = likelihood.annealed(network, binary(network.inputs), rng(), temperatures=500)
    assert estimate == pytest.approx(logsumexp(enumerated(network)[1]), abs=0.06)


def test_a_large_machine_gives_an_estimate_under_that_name():
    results = quick(
        "shifting-bar:size=24",
        "rbm:hidden=20,21:rate=0:init_sd=0:visible_bias=0",
        "log-likelihood",
        runs=1,
    )
    uniform = 24 * 24 * np.log(0.5)
    assert results.values("log_likelihood", "rbm:hidden=20")[0] == pytest.approx(uniform)
    assert results.values("log_likelihood_estimate", "rbm:hidden=21")[0] == pytest.approx(
        uniform, rel=0.005
    )


@settings(max_examples=10)
@given(seeds, st.sampled_from(["six-types", "bars-and-stripes"]))
def test_a_dbm_with_one_hidden_layer_is_an_rbm(seed, task):
    rbm, dbm = (
        ctaskfw.train(task, spec, seed=seed)
        for spec in ("rbm:hidden=5", "dbm:hidden=5:layers=1:joint_epochs=0")
    )
    np.testing.assert_allclose(dbm.probabilities, rbm.probabilities, atol=1e-12)
    for method in "reconstruct", "activity":
        found, wanted = (
            getattr(r.learner, method)(r.state, r.experiment.inputs) for r in (dbm, rbm)
        )
        np.testing.assert_allclose(found, wanted, atol=1e-12)


def test_pretraining_doubles_the_ends_and_halves_the_middle():
    state = ctaskfw.train(
        "bars-and-stripes", "dbm:layers=3:hidden=4:joint_epochs=0:init_sd=1"
    ).state
    assert [layer.gains for layer in state.stack] == [(2, 1), (1, 1), (1, 2)]
    for n, (layer, share) in enumerate(zip(state.stack, (1, 0.5, 1), strict=True)):
        np.testing.assert_allclose(
            state.network.weights[tuple(state.network.layers[n : n + 2])], share * layer.parts[0]
        )
    layer, v0 = attrs.evolve(state.stack[0], velocity=0 * state.stack[0].velocity), np.ones((1, 9))
    _, _, hidden = train(Rbm(epochs=1, batch=50_000), layer, v0, np.zeros(50_000, int), rng())
    found = np.unpackbits(hidden.bits.T, axis=1, count=4, bitorder="little").mean(axis=0)
    np.testing.assert_allclose(
        found, sigmoid(2 * (v0 @ layer.parts[0] + layer.parts[2]))[0], atol=0.01
    )


def test_joint_training_raises_the_likelihood():
    spec = "dbm:hidden=6:epochs=300:joint_rate=0.05:joint_epochs=0,1500"
    results = quick("bars-and-stripes", spec, "log-likelihood", runs=2)
    before, after = (results.values("log_likelihood", learner) for learner in results.learners)
    assert (after > before + 5).all()


def test_local_receptive_fields_stay_local():
    record = ctaskfw.train("shapes:size=8", "dbm:hidden=16:field=3:epochs=3:joint_epochs=2")
    for field in record.learner.receptive_fields(record.state).reshape(16, 8, 8):
        assert (np.count_nonzero(field), np.ptp(np.argwhere(field), axis=0).tolist()) == (9, [2, 2])


def test_a_sparsity_target_is_approached():
    def activity(target):
        record = ctaskfw.train("bars-and-stripes", f"rbm:epochs=500:sparsity={target}")
        return record.learner.activity(record.state, record.trials.inputs)[0].mean()

    assert [activity(0.1), activity(0.7)] == pytest.approx([0.1, 0.7], abs=0.02)


@settings(max_examples=8)
@given(seeds)
def test_a_belief_networks_likelihood_is_that_of_its_fantasies(seed):
    normal = rng(seed).normal
    state = Stack(
        tuple(Layer.of(normal(size=(3, 3)), normal(size=3), normal(size=3)) for _ in range(3))
    )
    log_p, exact = Dbn().log_likelihood(state, binary(3), rng())
    fantasies = Dbn().sample(state, np.full((20_000, 3), np.nan), rng(), 30)[-1]
    assert exact
    np.testing.assert_allclose(
        np.bincount(fantasies @ [4, 2, 1], minlength=8) / 20_000, np.exp(log_p), atol=0.015
    )
    # One estimate is noisy, but it is unbiased for the probability.
    estimates = np.exp(_sampled_likelihood(state, np.tile(binary(3), (300, 1)), rng())).reshape(
        300, 8
    )
    assert (
        abs(estimates.mean(axis=0) - np.exp(log_p)) < 5 * estimates.std(axis=0) / 300**0.5
    ).all()


@pytest.mark.parametrize(
    "learner", [Rbm(hidden=3, init_sd=1.5), Bm(hidden=2), Dbm(hidden=2, init_sd=1.5)]
)
def test_completion_samples_the_conditional_distribution(learner):
    state = learner.init(trials(binary(3), [0] * 8, 0).space, rng(4))
    completed = learner.sample(state, np.tile([1, np.nan, np.nan], (20_000, 1)), rng(), 60)[-1]
    p = np.exp(learner.log_likelihood(state, binary(3)[4:], rng())[0])
    assert completed[:, 0].all()
    np.testing.assert_allclose(
        np.bincount(completed[:, 1:] @ [2, 1], minlength=4) / 20_000, p / p.sum(), atol=0.015
    )


@pytest.mark.parametrize("learner", ["rbm", "dbn", "bm", "dbm"])
@pytest.mark.parametrize("adaptation", [0, 0.1])
def test_every_member_samples_and_keeps_what_is_clamped(learner, adaptation):
    record = ctaskfw.train("six-types", f"{learner}:epochs=2")
    for start in [1, 0], [np.nan, np.nan]:
        known = np.tile([*start, *[np.nan] * 4], (3, 1))
        if learner == "dbn" and adaptation and start[0] == 1:
            with pytest.raises(ctaskfw.Skip, match="adaptation"):
                record.learner.sample(record.state, known, rng(), 20, adaptation)
            continue
        samples = record.learner.sample(record.state, known, rng(), 20, adaptation)
        assert samples.shape == (20, 3, 6)
        assert set(np.unique(samples[..., 2:])) == {0, 1}
        assert (samples == known)[:, ~np.isnan(known)].all()


def test_a_published_setting_by_the_command_line():
    spec = "rbm:hidden=4:epochs=50000:rate=0.05:momentum=0:decay=0:average=0:visible_bias=0"
    assert len(plan("bars-and-stripes").lessons[0].trials) == 16
    assert quick("bars-and-stripes", spec, "log-likelihood", runs=25).mean(
        "log_likelihood"
    ).mean == pytest.approx(-70, abs=3)


def test_units_that_are_redrawn_in_turn_have_the_right_distribution(monkeypatch):
    monkeypatch.setattr("ctaskfw_learners.boltzmann.chains._MOST_SINGLY", 0)
    network = Bm(hidden=7, init_sd=0.7).init(space(np.eye(4)), rng()).network
    states = Chains(network, independent_states(network, 20_000, rng()), rng()).step(30)
    found = moments(states, np.full(len(states), 1 / len(states)))[0][:, :]
    np.testing.assert_allclose(found, free_moments(network)[0], atol=0.015)


@pytest.mark.parametrize("spread", [0.3, 30, 900])
def test_the_partition_function_of_many_units_equals_a_plain_sum(spread):
    w, b, c = (rng().normal(0, spread, shape) for shape in ((14, 16), 14, 16))
    states = binary(14)
    expected = logsumexp(states @ b + np.logaddexp(0, states @ w + c).sum(axis=1))
    found = likelihood.log_partition(Network.layered([(w, b, c)], 0), states, rng())
    assert found == (pytest.approx(expected, rel=1e-10), True)


def test_a_large_dbm_learns_block_by_block_as_it_would_as_a_whole(monkeypatch):
    def weights():
        spec = "dbm:layers=3:hidden=100:epochs=1:joint_epochs=1:joint_rate=0.1:init_sd=0.3"
        return ctaskfw.train("six-types:type=2:repetitions=1", spec).state.network

    in_blocks = weights()
    assert len(in_blocks.couplings) == 4
    monkeypatch.setattr("ctaskfw_learners.boltzmann.network.MANY_WEIGHTS", np.inf)
    np.testing.assert_allclose(in_blocks.weights, weights().weights, atol=1e-6)


def test_a_sweep_of_wide_layers_hears_both_neighbours():
    normal = rng().normal
    parts = [(normal(0, 1e4, (n, 130)), np.zeros(n), np.zeros(130)) for n in (50, 130)]
    network = Network.layered(parts, 0)
    start, middle = independent_states(network, 20, rng()), network.layers[1]
    free = np.isin(np.arange(network.units), np.r_[middle])
    after = Chains(network, start, rng(), free).step()
    assert np.array_equal(after[:, middle], (start @ network.weights > 0)[:, middle])
