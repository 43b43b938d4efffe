"""Everyday NumPy in a stranger's code compiles, and means what it means in Python."""

import subprocess
import sys

import attrs
import numpy as np
import pytest

import ctaskfw
from ctaskfw.simulation.compiled.calling import collecting_notices, interpreting


def overlapping(w, rng):
    w -= w[0]
    w += w.T
    w[0, 1:] += w[0, :-1]
    w[:, 0] *= w[::-1, 0]


def scalars(w, rng):
    w[0, 0] = float(w[0, 1] > 0.5) + np.clip(w[1, 1], 0.2, 0.3) + 2 ** len(w)
    w[w < 0.4] = 0


def along_axes(w, rng):
    w -= w.mean(axis=0) * np.max(w[:2], axis=-1).sum() + np.linalg.norm(w, axis=1)
    w /= np.abs(w).sum(axis=1, keepdims=True) + w.std(axis=0, keepdims=True)
    w[0] -= w[0].min(axis=-1, keepdims=True) + w.sum(axis=0) + w[1].prod(axis=0)


def products(w, rng):
    large = np.outer(np.linspace(0, 1, 100), w[0])
    w[0] = np.tanh(w[:, 1] @ w - np.dot(w.T, w[2]) + w[0] @ w[1] + (large @ w[2]) @ large / 100)
    w[1:] += np.outer(w[:2, 0], w[:2, :2] @ w[1, 1:] @ w[:2]) / 9 - (w @ w)[1:] / 9


def choices(w, rng):
    w[rng.choice(3), rng.choice(3, p=[0.2, 0.7, 0.1])] += rng.choice(w[0])
    w[0, 0] += rng.choice((1.0, 5.0), p=np.array([0.5, 0.5]))


def sum_of_truths(w, rng):
    w[0, 0] = (w[0, 1] > -9) + (w[1, 1] > -9)


def negative_power(w, rng):
    w[0, 0] = 2 ** -len(w)


def learner(change):
    @attrs.frozen
    class Changes:
        feedback = ("reward",)

        def init(self, space, rng):
            return rng.random((3, 3))

        def act(self, w, x):
            return ctaskfw.softmax(w[0, :2])

        def update(self, w, x, outcome):
            change(w, outcome.rng)

    return Changes()


@pytest.mark.parametrize(
    "change", [overlapping, scalars, along_axes, products, choices, sum_of_truths]
)
def test_it_gives_what_python_gives(change):
    with collecting_notices() as notices:
        compiled = ctaskfw.train("bandit:repetitions=6", learner(change))
    with interpreting():
        plain = ctaskfw.train("bandit:repetitions=6", learner(change))
    np.testing.assert_allclose(compiled.state, plain.state, atol=1e-10)
    assert ["two truth values" in each for each in notices] == [True] * (change is sum_of_truths)


def test_a_mask_compiles_although_numba_was_in_use_before():
    script = """if True:
        import numba, numpy as np
        numba.njit(lambda: 0)()
        import ctaskfw.simulation.compiled.extensions
        @numba.njit
        def clear(w, mask):
            w[mask] = 0
        clear(w := np.ones((2, 2)), np.eye(2, dtype=bool))
        assert w.tolist() == [[0, 1], [1, 0]]
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_negative_power_is_not_rounded_to_zero():
    with pytest.raises(RuntimeError, match=r"2\.0 \*\* -n"):
        ctaskfw.train("bandit:repetitions=6", learner(negative_power))


@attrs.frozen(kw_only=True)
class Offers(ctaskfw.World):
    responses = "a", "b", "c"

    def show(self, state, rng):
        return ctaskfw.present(options=np.arange(3) > 0)


class OffersTuple(Offers):
    def show(self, state, rng):
        return ctaskfw.present(options=(False, True, True))


@pytest.mark.parametrize("world", [Offers, OffersTuple])
@pytest.mark.parametrize("as_python", [False, True])
def test_options_may_be_a_mask(world, as_python):
    with collecting_notices() as notices, interpreting(as_python):
        log = ctaskfw.train(world(), "q-learning").log
    assert not notices
    assert (log.options == [False, True, True]).all()


def test_a_product_of_unequal_lengths_is_an_error():
    def unequal(w, rng):
        w[0] = w[0, :2] @ w

    with pytest.raises(ValueError, match="mismatch"):
        ctaskfw.train("bandit:repetitions=6", learner(unequal))
