import attrs
import numpy as np
import pandas as pd
import pytest

import ctaskfw
from broken_plugins import Sound
from ctaskfw import UsageError
from support import human_data, quick

CARDS = "card 1+card 2+card 3+card 4"
WEATHER = {
    "subject": "subject",
    "cues": CARDS,
    "numeric": CARDS,
    "outcome": "outcome",
    "choice": "choice",
    "jobs": 0,
}
SMALL = {"subject": "id", "cues": "cue", "outcome": "y", "choice": "r", "jobs": 0}
FIXED = "rescorla-wagner:rate=0.5:gain=2"
TRIALS = """id,cue,y,r
1,a,sun,rain
1,a,sun,
1,b,rain,Rain
1,a,sun,sun
1,,,
2,b,rain,sun
2,b,,rain
2,b,rain,NA
,,,
"""


@pytest.fixture(scope="module")
def simulated():
    return ctaskfw.simulate_subjects("weather-probabilistic", "rescorla-wagner", subjects=3)


def surprise(evidence):
    return np.logaddexp(0, -np.array(evidence)).sum()


def grid_nll(trials, cues, outcome, choice):
    """The best negative log-likelihood of the delta rule on a fine grid."""
    rates = np.r_[np.linspace(0, 1, 201), np.geomspace(1e-4, 0.1, 60)]
    gains = np.r_[np.linspace(0, 50, 101), np.geomspace(0.02, 10, 100)]
    first, weights, nll = trials[outcome].min(), np.zeros((len(rates), len(cues))), 0
    for x, y, r in zip(trials[cues].to_numpy(), trials[outcome], trials[choice], strict=True):
        lead = weights @ x
        nll = nll + np.logaddexp(0, -np.outer(lead, gains) * (1 if r == first else -1))
        weights += rates[:, None] * np.outer((1 if y == first else -1) - lead, x)
    return nll.min()


def test_the_likelihood_by_hand(here):
    (here / "d.csv").write_text(TRIALS)
    fits = ctaskfw.fit("d.csv", FIXED, **SMALL, out="out")
    table = pd.read_csv("out/fits.csv").set_index(["learner", "id"])
    assert table.n.tolist() == [3, 3, 2, 2]
    # Subject 1 learns from the trial that was missed, and subject 2 is tested without feedback.
    assert table.nll["rescorla-wagner"].tolist() == pytest.approx(
        [surprise([0, 0, 1.5]), surprise([0, 1])]
    )
    assert table.nll["chance"].tolist() == pytest.approx([3 * np.log(2), 2 * np.log(2)])
    assert table.later_nll["rescorla-wagner"].tolist() == pytest.approx(
        [surprise([1.5]), surprise([1])]
    )
    assert "2 missed responses, 1 trials without feedback; 1 padding rows dropped" in repr(fits)
    assert ctaskfw.load("out").frame.equals(fits.frame)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy study\n\n" + TRIALS.replace(",", ";").replace("\n", "\r\n"),
        TRIALS.upper().replace(",", " , "),
    ],
)
def test_trial_files_are_read_as_forgivingly_as_task_files(here, text):
    (here / "d.csv").write_bytes(text.encode())
    assert ctaskfw.fit("d.csv", FIXED, **SMALL).frame.nll[0] == pytest.approx(surprise([0, 0, 1.5]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sun,sun", "sun,snow", "line 5: 'r' is 'snow', which is not an outcome label"),
        ("1,b,", "1,,", "line 4: 'cue' is empty"),
        ("y,r", "y,resp", "Unknown column 'r'"),
    ],
)
def test_bad_data_name_the_row(here, old, new, message):
    (here / "d.csv").write_text(TRIALS.replace(old, new))
    with pytest.raises(UsageError, match=message):
        ctaskfw.fit("d.csv", FIXED, **SMALL)


def test_fits_reach_the_grid_and_are_compared(simulated):
    fits = ctaskfw.fit(simulated, ["rescorla-wagner", "rescorla-wagner:gain=1"], **WEATHER)
    free, fixed, _ = (fits.frame[start::3] for start in range(3))
    for (_, trials), nll in zip(simulated.groupby("subject"), free.nll, strict=True):
        assert nll <= grid_nll(trials, CARDS.split("+"), "outcome", "choice") + 1e-3
    assert fixed.gain.isna().all()
    assert (free.aic - 2 * free.nll).tolist() == pytest.approx([4] * 3)
    assert (fixed.bic - 2 * fixed.nll).tolist() == pytest.approx([np.log(200)] * 3)
    assert fits.summary.best_bic.tolist() == [3, 0, 0]


def test_a_subject_owes_nothing_to_the_others(simulated):
    unequal = simulated.drop(range(150, 200)).drop(range(220, 400))
    together = ctaskfw.fit(unequal, "rescorla-wagner", **WEATHER).frame
    alone = ctaskfw.fit(
        unequal.query("subject == 'simulated-3'"), "rescorla-wagner", **WEATHER
    ).frame
    assert together.n.tolist() == [150, 150, 20, 20, 200, 200]
    assert together.tail(2).reset_index(drop=True).equals(alone)


def test_later_choices_play_no_part_in_their_own_forecast(simulated):
    one = simulated.head(200)
    whole, early = (
        ctaskfw.fit(rows, "rescorla-wagner", **WEATHER).frame.iloc[0]
        for rows in (one, one.head(100))
    )
    forecast = ctaskfw.fit(
        one, f"rescorla-wagner:rate={early.rate}:gain={early.gain}", **WEATHER
    ).frame.iloc[0]
    assert whole.later_nll == pytest.approx(forecast.later_nll, abs=1e-6)


def test_a_fit_on_a_bound_is_marked():
    perfect = pd.DataFrame(
        {"id": 1, "cue": list("ab" * 20), "y": list("XY" * 20), "r": list("XY" * 20)}
    )
    assert ctaskfw.fit(perfect, "rescorla-wagner:rate=0.1", **SMALL).frame.on_bound[0] == "gain"


@pytest.mark.parametrize("feedback", ["label", "reward"])
def test_simulation_and_likelihood_use_the_same_probabilities(feedback):
    task = f"hierarchical-rule:feedback={feedback}"
    learner = "alcove:c=5:rate=0.2:attention_rate=0.1:b=0.05"
    record = ctaskfw.train(task, learner)
    data = ctaskfw.simulate_subjects(task, learner, subjects=1)
    expected = -np.log(record.trial_probabilities[np.arange(360), record.responses]).sum()
    common = {"subject": "subject", "choice": "choice", "jobs": 0}
    ways = [{"cues": "item", "task": task}, {"cues": "colour+shape+orientation"}]
    fits = [
        ctaskfw.fit(data, learner, outcome="outcome", feedback=feedback, **way, **common)
        for way in ways
    ]
    if feedback == "reward":
        fits.append(
            ctaskfw.fit(
                data.assign(ok=data.outcome == data.choice),
                learner,
                correct="ok",
                **ways[0],
                **common,
            )
        )
    assert [each.frame.nll[0] for each in fits] == pytest.approx([expected] * len(fits))


def test_a_strangers_learner_needs_only_its_ranges_and_a_batch_learner_is_skipped():
    @attrs.frozen
    class Stranger(Sound):
        invariants = ()

    data = ctaskfw.simulate_subjects("weather-probabilistic", Stranger(rate=0.5), subjects=1)
    fits = ctaskfw.fit(data, [Stranger, "dbn"], **WEATHER, starts=1)
    assert fits.frame.rate[0] == pytest.approx(0.5, rel=0.5)
    assert fits.problem_rows() == [
        [
            "dbn",
            "simulated-1",
            "skipped",
            "the learner does not learn trial by trial, and has no method `trace`",
        ]
    ]


def test_fits_are_stored_and_reused(simulated, here):
    options = WEATHER | {"jobs": 2, "out": "out"}
    assert ctaskfw.fit(simulated.head(400), "rescorla-wagner", **options).reused == 0
    assert ctaskfw.fit(simulated, "rescorla-wagner", **options).reused == 4
    assert ctaskfw.fit(simulated.drop(0), "rescorla-wagner", **options).reused == 4
    assert (here / "out/curves.png").exists()


def test_parameters_and_models_are_recovered(here):
    fits = ctaskfw.recover(
        "weather-probabilistic:repetitions=3",
        ["rescorla-wagner", "gcm:background=1"],
        subjects=10,
        starts=2,
        out="out",
    )
    for name in "rate", "gain":
        true, fitted = fits.recovered()[fits.learners[0], name]
        assert np.corrcoef(np.log(true), np.log(fitted))[0, 1] > 0.8
    for true, shares in fits.confusion().items():
        assert str(max(shares, key=shares.get)) == true
    assert set(ctaskfw.load("out").figures()) == {"parameter-recovery", "model-recovery"}


def test_curves_give_back_their_parameters(cli):
    results = quick("six-types:type=1,6", "alcove:c=4:rate=0.1", "learning-curve", runs=5)
    rows = [
        {"Type": task["type"], "Block": block, "Error": each.mean, "note": "simulated"}
        for task in results.tasks
        for (_, block), each in results.family("block_error", "alcove", task).items()
    ]
    pd.DataFrame(rows).to_csv("curves.csv", index=False)
    result = cli(
        "fit-curves curves.csv -t six-types -l alcove:b=0.011:attention_rate=0.409 --runs 5 "
        "--jobs 0 --out out"
    )
    assert (result.exit_code, "Not used: note" in result.stdout) == (0, True)
    assert pd.read_csv("out/fits.csv").loc[0, ["c", "rate", "sse"]].tolist() == pytest.approx(
        [4, 0.1, 0], abs=1e-3
    )


def test_real_weather_data_reach_the_grid():
    path, cues = human_data("speekenbrink2010_wpt.csv"), ["c1", "c2", "c3", "c4"]
    fits = ctaskfw.fit(
        path, "rescorla-wagner", subject="id+occ", cues=cues, numeric=cues, outcome="y", choice="r"
    )
    best = [
        grid_nll(trials, cues, "y", "r")
        for _, trials in pd.read_csv(path).groupby(["id", "occ"], sort=False)
    ]
    assert len(best) == 48
    assert (fits.frame.nll[::2] <= np.array(best) + 0.05).all()


def test_real_padded_data_are_read_as_they_are():
    columns = {"subject": "subj", "cues": "logstim", "outcome": "cat", "choice": "resp"}
    fits = ctaskfw.fit(
        human_data("nosof94_trials.csv"), "chance", task="six-types", jobs=0, **columns
    )
    assert (len(fits.frame), fits.frame.n.sum()) == (240, 28_040)


def test_alcove_fits_the_real_curves():
    fits = ctaskfw.fit_curves(
        human_data("nosof94.csv"), "six-types", ["alcove", "alcove:form=kruschke"], starts=2
    )
    assert (fits.frame.sse <= [0.066, 0.145]).all()


def test_repeated_flags_are_joined_or_refused(cli, here):
    (here / "d.csv").write_text("id,day,a,b,y,r\n1,1,x,u,L,L\n1,2,y,v,R,None\n1,2,x,v,R,L\n")
    command = (
        "fit d.csv -l chance --jobs 0 --outcome y --choice r --subject id --subject day "
        "--cues a --cues b"
    )
    output = cli(command).stdout
    assert "2 subjects and 3 trials: 1 missed responses" in output
    assert "'a' was read as a category (x, y); 'b' was read" in output
    assert "--outcome takes one value" in cli(f"{command} --outcome a").stderr


def test_none_is_a_label_only_as_one_of_two_outcomes(here):
    (here / "d.csv").write_text("id,cue,y,r\n1,a,shock,None\n1,b,None,shock\n")
    assert ctaskfw.fit("d.csv", "chance", **SMALL).frame.n[0] == 2
    (here / "d.csv").write_text("id,cue,y,r\n1,a,f,f\n1,b,j,f\n1,b,None,f\n")
    with pytest.raises(UsageError, match="line 4: 'None' in 'y' could be an outcome"):
        ctaskfw.fit("d.csv", "chance", **SMALL)


def test_fixing_a_parameter_at_its_default_is_another_model(simulated):
    fits = ctaskfw.fit(
        simulated.head(200), ["rescorla-wagner", "rescorla-wagner:gain=5"], **WEATHER
    )
    assert [len(fit.parameters) for fit in fits.done] == [2, 1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "id,cue,y,r\n1,a,X,X\n1,b,Y,Y\n2,a,X,X,1\n2,b,Y,X,1\n",
            "line 4: 5 cells under 4",
        ),
        (
            'id,cue,y,r,note\n1,a,X,X,tired\n1,b,Y,Y,"\n1,a,X,Y,"\n',
            "line 3: a quote is never closed",
        ),
    ],
)
def test_no_row_vanishes(here, text, message):
    (here / "d.csv").write_text(text)
    with pytest.raises(UsageError, match=message):
        ctaskfw.fit("d.csv", "chance", **SMALL)
