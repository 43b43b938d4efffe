"""Effects, the models that are known for them, and the scorecard."""

import attrs
import numpy as np
import pandas as pd
import pytest

import ctaskfw
from ctaskfw import Design, Effect, Space, Trials, UsageError, testing
from ctaskfw.scoring.verdicts import Difference
from ctaskfw.testing.cases import Case, as_log
from ctaskfw_learners import Sustain
from support import experiment, names, plugin, quick, shared

RW = "rescorla-wagner:rate=0.1:gain=3"
CHECK_VALUES = {
    RW: [0.654987, 0.523398, 0.329575],
    "kalman": [0.851246, 0.635185, 0.056060],
    "pearce-hall": [0.746840, 0.515096, 0.181960],
    "mackintosh": [0.636509, 0.565371, 0.361237],
    "pearce": [0.761835, 0.530128, 0.335776],
    "latent-cause": [0.754314, 0.604987, 0.435275],
    "exit": [0.942523, 0.338172, 0.172032],
}


@pytest.mark.parametrize("learner", CHECK_VALUES)
def test_the_check_values(learner):
    record = ctaskfw.train(Design("A+ ×2; AB+ ×2; BC−; AC−", context=False), learner)
    found = record.probabilities[record.experiment.find("ABC"), 0]
    assert found == pytest.approx(CHECK_VALUES[learner], abs=1e-6)


def test_sustain_equals_catlearn():
    table = pd.read_csv(shared("reference/sustain.csv"))
    inputs, rows = np.unique(table.loc[:, "x1":"z2"].to_numpy(float), axis=0, return_inverse=True)
    trials = Trials(Space(inputs, 2, ((0, 1), (2, 3), (4, 5))), rows, table.t2.to_numpy())
    case = Case(Sustain(), trials, inputs)
    state, log = case.replay(case.start(), as_log(trials))
    np.testing.assert_allclose(log.probabilities[:, 0], table.p1, atol=1e-9)
    assert (state.recruited[0], state.tunings) == (2, pytest.approx([2.477232, 1.527723, 1.473505]))


def test_the_truth_table():
    reference = pd.read_csv(shared("reference/effects.csv")).query(
        "effect != 'rapid-reacquisition'"
    )
    renamed = {
        "positive-over-negative-patterning": "positive-over-negative",
        "aba-renewal": "renewal",
        "partial-reinforcement-extinction": "partial-reinforcement",
        "intra-over-extradimensional": "intradimensional-shift",
        "hybrid": "pearce-hall",
        "rescorla-wagner": RW,
    }
    reference = reference.replace(renamed)
    effects = reference.effect.str.removesuffix("-shared-cue")
    card = ctaskfw.score(list(CHECK_VALUES), list(effects.unique()), runs=40, jobs=0)
    for effect, row in zip(effects, reference.itertuples(), strict=True):
        found = card.finding(effect, row.model).differences[row.effect != effect]
        assert found.size == pytest.approx(
            row.contrast_mean, abs=0.01 + 4 * np.hypot(found.sem, row.standard_error)
        ), row
        if row.textbook_verdict == row.verdict:
            assert (found.verdict(0.05) == "present") == (row.verdict == "present"), row


def test_there_are_28_effects_and_chance_shows_none():
    assert len(names("effect")) == 28
    for seed in range(2):
        card = ctaskfw.score("chance", runs=3, seed=seed, jobs=0)
        assert (set(card.frame.verdict), card.frame["size"].abs().max()) == (
            {"absent"},
            pytest.approx(0),
        )


@pytest.mark.parametrize(
    ("size", "sem", "verdict"),
    [(0.05, 0, "present"), (0.049, 0, "absent"), (0.29, 0.1, "absent"), (-0.31, 0.1, "reversed")],
)
def test_a_verdict_needs_the_least_size_and_three_standard_errors(size, sem, verdict):
    assert Difference((), (), size, sem).verdict(0.05) == verdict


def test_effects_as_properties():
    testing.never_shows("rescorla-wagner", "backward-blocking", draws=30)
    testing.always_shows("rescorla-wagner:rate=0.1..0.3:gain=3..8", "blocking", draws=10)
    with pytest.raises(
        testing.CheckFailed, match=r"At: RescorlaWagner\((rate=0.0, gain=5.0|rate=None, gain=0.0)\)"
    ):
        testing.always_shows("rescorla-wagner", "blocking")
    with pytest.raises(testing.CheckFailed, match="kalman can show backward-blocking"):
        testing.never_shows("kalman", "backward-blocking")
    with pytest.raises(UsageError, match="cannot take blocking"):
        testing.never_shows("rlwm", "blocking", draws=2)


def test_the_command_explores_stores_and_runs_again(cli, here):
    flags = "--effect blocking --effect backward-blocking --explore --runs 8 --jobs 0"
    result = cli(f"score rescorla-wagner win-stay {flags} --out out")
    assert (result.exit_code, "shows              1 of 2" in result.stdout) == (0, True)
    table = pd.read_csv("out/scorecard.csv")
    assert list(table)[:7] == ["effect", "learner", "size", "sem", "human", "verdict", "share"]
    assert table.verdict.tolist() == ["present", "skipped", "absent", "skipped"]
    assert table.share[2] < 0.05 < 0.2 < table.share[0]
    page = (here / "out/report.html").read_text()
    assert page.index('alt="scorecard"') < page.index("A+ ×10; AB+ CD+ ×10")
    stored = ctaskfw.load("out")
    assert repr(stored) in result.stdout
    assert len(stored.plot("blocking").axes[0].patches) == 2
    assert ctaskfw.run(experiment="out/manifest.toml", jobs=0).frame.equals(stored.frame)


def test_a_contrast_that_goes_wrong_fails_its_own_line():
    @attrs.frozen
    class Slip(Effect):
        def tasks(self):
            return Design("A+ B-")

        def contrast(self, scores):
            return {"A": scores.p("A"), "AB": scores.p("AB")}

    card = ctaskfw.score("lookup", [Slip, "overshadowing"], runs=2, jobs=0)
    assert (card.ok, card.frame.verdict.tolist()) == (False, ["failed", "present"])
    assert "Unknown metric 'p[AB:+]'" in card.finding("slip").reason


def test_an_effects_tasks_are_ordinary_tasks(here, no_figures):
    results = quick(["blocking", "partial-reinforcement"], RW, "items", out="out")
    assert list(map(str, results.tasks)) == [
        "blocking",
        "partial-reinforcement:group=partial",
        "partial-reinforcement:group=continuous",
    ]
    by_hand = results.values("p[D:+]", task="blocking") - results.values("p[B:+]", task="blocking")
    assert ctaskfw.judge("blocking", results, RW).size == pytest.approx(by_hand.mean())
    assert ctaskfw.run(experiment="out/manifest.toml", jobs=0).frame.equals(results.frame)


def test_the_notation():
    built = experiment("design:trials=A+ A+ BA- C± x4; A− ×2; CB?")
    assert [(p.name, p.items, p.repetitions) for p in built.phases] == [
        ("context", ("Z",), 20),
        ("phase 1", ("A",) * 4 + ("BA",) * 2 + ("C",) * 2 + ("Z",) * 8, 2),
        ("phase 2", ("A in phase 2", "Z"), 2),
    ]
    assert [item.name for item in built.items if not item.count] == ["CB", "B"]
    assert built.probabilities[built.find(["A", "BA", "C"])].tolist() == [
        [1, 0],
        [0, 1],
        [0.5, 0.5],
    ]
    assert built.inputs[:, built.cues.index("Z")].all()
    assert plugin("task", "design:trials=A1 B2").build(None).counts.tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A+ B", "'B' is no trial"),
        ("A+ B1", "all \\+ and −, or all numbers"),
        ("A+;; B-", "has no trials"),
        ("AZ+", "Z is the context"),
        ("A± ×3", "an even number of blocks"),
    ],
)
def test_a_slip_in_the_notation_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        Design(text).build(None)
