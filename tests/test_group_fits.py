"""Hierarchical fits, group comparison, and the rest of a paper's analysis."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import ctaskfw
from ctaskfw.fitting.methods import hierarchy
from ctaskfw.fitting.methods.hierarchy import Sample, fit_hierarchy
from ctaskfw.fitting.methods.selection import select
from support import TwoRates, fit, human_data, rng

BANDIT = {"subject": "subject", "choice": "choice", "reward": "reward"}


@pytest.fixture(scope="module")
def two_groups():
    def group(name, low, high, seed):
        ranges = {"rate": (low, high), "gain": (4, 6)}
        data = ctaskfw.simulate_subjects(
            "reversal:repetitions=80", "q-learning", subjects=20, ranges=ranges, seed=seed
        )
        return data.assign(subject=name + data.subject, group=name)

    return pd.concat([group("slow", 0.1, 0.2, 1), group("fast", 0.5, 0.7, 2)])


def test_the_exceedance_example():
    losses = [(10, 12, 13), (20, 21, 25), (15, 14, 18), (30, 34, 31), (12, 15, 12.5), (25, 26, 24)]
    found = select(-np.array(losses))
    assert found.alpha == pytest.approx([6.022263, 1.469279, 1.508459], abs=1e-5)
    assert found.risk == pytest.approx(0.497590, abs=1e-5)
    assert found.pxp == pytest.approx([0.636957, 0.181063, 0.181980], abs=1e-5)


def test_gershmans_model_frequencies():
    evidence = pd.read_csv(human_data("gershman2018_evidence.csv"))
    found = select(evidence[["ucb", "thompson", "hybrid", "value"]].to_numpy())
    assert found.alpha == pytest.approx([20.16, 2.90, 24.14, 1.80], abs=0.01)
    assert found.frequency == pytest.approx(found.alpha / 49)
    assert found.risk == pytest.approx(2.767e-5, rel=1e-2)


def test_normal_likelihoods_have_their_exact_group_and_posteriors():
    grid, seen = np.linspace(-15, 20, 2001), np.array([1, 2, 3, 6])
    logits = np.tile(grid[:, None], (4, 1, 1))
    sample = Sample(logits, -((grid - seen[:, None]) ** 2) / 2)
    found = fit_hierarchy(lambda *_: sample, np.zeros(1), rng())
    assert (found.mean[0], found.sd[0] ** 2) == pytest.approx((3, 2.5), abs=0.02)
    assert found.weighed[1] @ grid == pytest.approx([1.5714, 2.2857, 3, 5.1429], abs=0.01)


def test_the_weather_data_reach_the_true_peak():
    cues = "c1+c2+c3+c4"
    columns = {"subject": "id+occ", "cues": cues, "numeric": cues, "outcome": "y", "choice": "r"}
    found = fit(
        human_data("speekenbrink2010_wpt.csv"), "rescorla-wagner", **columns, method="hierarchical"
    )
    assert [*found.group["mean"], *found.group.sd] == pytest.approx(
        [-3.21, -2.87, 1.65, 0.38], abs=0.15
    )
    row = found.summary.iloc[0]
    assert row.log_evidence == pytest.approx(-4971.08, abs=1)
    assert row.ibic == pytest.approx(-2 * row.log_evidence + 4 * np.log(9600))


def test_a_whole_analysis_by_group(here, two_groups):
    two_groups.to_csv("data.csv", index=False)
    options = BANDIT | {"by": "group", "task": "reversal:repetitions=80"}
    found = fit(
        "data.csv", "q-learning", **options, method="hierarchical", simulations=2, out="out"
    )
    table = pd.read_csv("out/group.csv").set_index(["group", "parameter"])
    assert table.loc[("slow - fast", "rate"), "ci_high"] < 0
    assert table.loc[("fast", "rate"), "median"] == pytest.approx(
        expit(table.loc[("fast", "rate"), "mean"])
    )
    assert found.summary.pxp.tolist() == pytest.approx([1, 0], abs=0.01)
    assert set(found.figures()) == {"curves", "comparison", "parameters"}
    assert "fitted hierarchically" in (here / "out/report.html").read_text()

    true = two_groups.groupby("subject", sort=False).true_rate.first().to_numpy()
    apart = fit("data.csv", "q-learning", **options)
    pooled, separate = (abs(true - each.frame.rate[::2]).mean() for each in (found, apart))
    assert pooled < 0.7 * separate

    stored = ctaskfw.load("out")
    assert all(
        getattr(stored, name).equals(getattr(found, name)) for name in ("frame", "group", "trials")
    )


def test_a_group_that_has_not_settled_says_so(two_groups, monkeypatch):
    monkeypatch.setattr(hierarchy, "_FEWEST_EFFECTIVE", np.inf)
    found = fit(two_groups[:240], "q-learning:gain=5", **BANDIT, method="hierarchical")
    assert ("NOT SETTLED" in repr(found), found.group.settled.any()) == (True, False)


def test_standard_errors_follow_the_curvature():
    data = ctaskfw.simulate_subjects("reversal:repetitions=2000", TwoRates(0.4, 0.2, 5), subjects=1)
    best = fit(data, TwoRates(bad=0.2, gain=5), **BANDIT).frame.iloc[0]
    for side in -1, 1:
        moved = pd.DataFrame({"subject": ["simulated-1"], "good": best.good + side * best.good_se})
        nll = fit(data, TwoRates(bad=0.2, gain=5), **BANDIT, parameters=moved).frame.nll[0]
        assert nll - best.nll == pytest.approx(0.5, abs=0.1)


def test_a_range_frees_a_fixed_parameter_and_bounds_a_free_one(two_groups):
    found = fit(two_groups[-80:], "q-learning:rate=0..0.1:stickiness=-1..1", **BANDIT).done[0]
    assert (list(found.parameters), found.parameters["rate"], found.on_bound[0]) == (
        ["rate", "gain", "stickiness"],
        0.1,
        "rate",
    )


def test_rewards_in_points_fit_as_well_as_small_ones(two_groups):
    data = two_groups[:400]
    small, large = (
        fit(data.assign(reward=data.reward * x), "q-learning", **BANDIT).frame[::2]
        for x in (1, 1000)
    )
    assert (large.nll <= small.nll + 0.01).all()


def test_fitted_models_are_simulated_and_recovered_on_the_subjects_own_trials():
    data = ctaskfw.simulate_subjects("weather-probabilistic", "rescorla-wagner", subjects=6)
    columns = {"subject": "subject", "cues": "item", "outcome": "outcome", "choice": "choice"}
    found = fit(
        data,
        "rescorla-wagner",
        **columns,
        task="weather-probabilistic",
        against="card 1",
        recover=True,
        simulations=3,
    )
    assert found.recovery.confusion()["rescorla-wagner"][found.learners[0]] == 1
    true, fitted = found.recovery.recovered()[found.learners[0], "gain"]
    assert (true.tolist(), np.corrcoef(true, fitted)[0, 1] > 0.7) == (
        found.frame.gain[::2].tolist(),
        True,
    )
    figures = found.figures()
    assert {"against-card 1", "parameter-recovery", "model-recovery"} <= set(figures)
    assert "rescorla-wagner, simulated freely" in [
        text.get_text() for text in figures["curves"].legends[0].texts
    ]


def test_a_fits_manifest_runs_again(cli, here, no_figures, two_groups):
    two_groups[:160].to_csv("data.csv", index=False)
    flags = "--subject subject --choice choice --reward reward --where group=slow --seed 3 --jobs 0"
    first = cli(f"fit data.csv -l q-learning:rate=0..0.5:lapse=0.1 {flags} --out first")
    assert "one step ahead" in first.stdout
    assert cli("run first/manifest.toml --jobs 0 --out second").exit_code == 0
    for name in "fits.csv", "trials.csv", "group.csv":
        assert (here / "first" / name).read_bytes() == (here / "second" / name).read_bytes()


def test_trials_are_worked_out_at_a_point_that_fits_even_where_parameters_trade_off():
    data = pd.read_csv(human_data("steingroever2015_iowa.csv"))[:3000]
    columns = {"subject": "subject", "choice": "deck", "reward": "win+loss"}
    fitted, chance = fit(data, "q-learning", **columns, method="hierarchical").summary.itertuples()
    assert fitted.nll < -fitted.log_evidence < chance.nll
