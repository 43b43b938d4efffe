"""The vector kernels against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy import stats

from ctaskfw_learners import aligned
from ctaskfw_learners.aligned import padded
from ctaskfw_learners.kernels import generator, gibbs, jit, products
from ctaskfw_learners.kernels.logistic import logistic
from ctaskfw_learners.kernels.simd import load, narrow, store
from support import rng, sigmoid

sizes = st.integers(1, 110)


@njit
def vector_logistic(z):
    for i in range(0, len(z), 8):
        store(z, i, logistic(load(narrow(), z, i)))


@njit
def binary_product(bits, rows, inner, b, bias, out, table):
    products.binary_product(0, b.shape[1], bits, rows, (0, inner, 0, 0), b, bias, out, table)


@njit
def shuffled(count, size, seed):
    orders, scratch = np.empty((count, size), np.uint32), np.empty(8, np.uint32)
    for order in orders:
        for i in range(size):
            order[i] = i
        generator.shuffle(order, seed, scratch)
    return orders


def test_the_logistic_has_float32_precision():
    z = np.linspace(-30, 30, 80_000).astype(np.float32)
    found = z.copy()
    vector_logistic(found)
    np.testing.assert_allclose(found, sigmoid(z.astype(float)), rtol=2e-6)


def test_the_logistic_saturates():
    z = np.array([-1e12, -1e7, -1e4, -90, 90, 1e4, 1e7, 1e12], np.float32)
    vector_logistic(z)
    np.testing.assert_allclose(z, [0] * 4 + [1] * 4, atol=1e-12)


@given(sizes, sizes, sizes)
def test_binary_product(rows, inner, columns):
    a = rng().random((rows, inner)) < 0.5
    b = rng(1).normal(size=(padded(inner), columns))
    bias = rng(2).normal(size=columns)
    out = aligned.zeros(rows, padded(columns))
    binary_product(
        gibbs.pack(a), rows, inner, aligned.copy(b), aligned.copy(bias), out, gibbs.scratch(0)
    )
    np.testing.assert_allclose(out[:, :columns], a @ b[:inner] + bias, atol=1e-4)


def test_every_order_is_equally_likely():
    _, counts = np.unique(shuffled(48_000, 4, generator.seeds(rng())), axis=0, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001


def test_cached_code_is_named_after_all_the_kernel_sources():
    assert gibbs.sweep.py_func.__qualname__.endswith(jit._VERSION)
    assert b"def binary_product" in jit._SOURCES


def test_kernels_work_with_no_cache_folder(monkeypatch):
    def refuse(self):
        raise RuntimeError("cannot cache function")

    monkeypatch.setattr("numba.core.dispatcher.Dispatcher.enable_caching", refuse)
    assert jit.kernel(lambda x: x + 1)(1) == pytest.approx(2)
