import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ctaskfw import estimate, paired
from ctaskfw.results.statistics import holm
from support import quick, rng


@given(st.integers(2, 60), st.integers(0, 1000))
def test_intervals_and_tests_equal_scipys(n, seed):
    first, second = rng(seed).normal(size=(2, n))
    found, test = estimate(first), paired(first, second)
    assert (found.low, found.high) == pytest.approx(
        tuple(stats.ttest_1samp(first, 0).confidence_interval())
    )
    assert test.p == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert test.effect_size == pytest.approx((first - second).mean() / (first - second).std(ddof=1))


def test_runs_that_all_agree_still_leave_doubt():
    found = estimate(np.zeros(50), (0, 1))
    assert (found.low, found.high) == pytest.approx(tuple(stats.binomtest(0, 50).proportion_ci()))
    found = estimate(np.full(50, 0.1), (0, 1))
    assert found.sem == 0
    assert found.low < found.mean == 0.1 < found.high
    assert np.isnan(estimate(np.full(50, -70.0)).low)
    assert np.isnan(estimate([0.3]).sem)


def test_a_constant_difference_gets_the_sign_test():
    assert paired(np.zeros(10), np.full(10, 0.125)).p == stats.binomtest(10, 10).pvalue
    assert not paired(np.zeros(3), np.ones(3))
    assert paired(np.ones(10), np.ones(10)).p == 1


def test_a_difference_is_bounded_by_the_span_of_its_metric():
    unseen = stats.binomtest(0, 10).proportion_ci().high
    found = paired(np.full(10, 2.0), np.full(10, 2.0), (1, 4)).difference
    assert (found.low, found.high) == pytest.approx((-3 * unseen, 3 * unseen))


def test_estimates_show_about_four_digits():
    shown = [str(estimate([size, size + 1.0])) for size in (1, 10, 100)]
    assert shown == ["1.500 ± 0.500", "10.50 ± 0.50", "100.5 ± 0.5"]


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])


def test_comparing_learners():
    results = quick(
        "double-context:holdout=any-2,any-3:repetitions=5", ["gated", "lookup", "chance"], runs=10
    )
    assert results.beats("gated", "lookup")
    assert not results.beats("lookup", "gated")
    assert results.beats("gated", "lookup").difference.n == 10
    table = results.compare()
    assert len(table) == 6
    assert table.p_holm.tolist() == pytest.approx([6 * 2**-9] * 6)
