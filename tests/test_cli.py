import json
import subprocess
import sys

import pandas as pd
import pytest

import ctaskfw
from support import quick


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-t double-contxt -l mlp", "Did you mean 'double-context'?"),
        ("-t double-context -l dnb", "Did you mean 'dbn'?"),
        ("-t mlp -l mlp", "There is a learner of that name."),
        ("-t double-context -l mlp:hiden=3", "Did you mean 'hidden'?"),
        ("-t double-context -l mlp:hidden=0", "The nearest valid value is 1."),
        ("-t double-context -l mlp:hidden=2.5", "'hidden' must be a whole number"),
        ("-t double-context -l mlp:rate=nan", "'rate' must be a finite number"),
        ("-t double-context -l mlp:rate=fast", "'rate' must be a finite number, not 'fast'"),
        ("-t double-context -l mlp:hidden", "should read parameter=value"),
        ("-t double-context -l mlp:hidden=1:hidden=2", "set twice"),
        ("-t double-context -l mlp:hidden=1,epochs=2", "Put a colon before each setting"),
        ("-t double-context -l rbm:sampler=pdc", "Did you mean"),
        ("-t double-context:holdout=a1 -l mlp", "Did you mean 'A1'?"),
        ("-t double-context:holdout=A1+A1 -l mlp", "names an item twice"),
        ("-t double-context:holdout=any-16 -l mlp", "from 1 to 15 items"),
        ("-t six-types:holdout=1+2+3+4+5+6+7+8 -l mlp", "Leave at least one to train"),
        ("-t double-context:repetitions=0 -l mlp", "at least 1"),
        ("-t double-context:repetitions=1000000000 -l mlp", "Too many trials"),
        ("-t double-context -l dbn:hidden=10000:layers=100", "The limit is"),
        (f"-t double-context -l mlp:epochs={10**20}", "'epochs' must be from 1 to"),
        (f"-t double-context -l latent-groups:sweeps={10**20}", "'sweeps' must be from"),
        ("-t double-context -l mlp:rate=0..1", "a range is for fitting"),
        ("-t blocking:group=x -l mlp", "Unknown group 'x'"),
        ("-t double-context -l mlp --runs 0", "'runs' must be at least 1"),
        ("-t double-context -l mlp --runs 100000000", "Too many runs"),
        ("-t double-context -l mlp --seed -1", "'seed' must be at least 0"),
        ("-t double-context -l mlp -e curve", "Did you mean 'learning-curve'?"),
        ("-t double-context", "at least one task (-t) and one learner (-l)"),
        ("-t missing.csv -l mlp", "Cannot read"),
        ("-t double-context -l mlp --plugin missing.py", "there is no file"),
        ("-t double-context -l mlp --out file", "a file has that name"),
        ("-t double-context -l mlp --out file/inside", "Cannot use file/inside as a folder"),
        (
            "-t double-context -l dbn:"
            + ":".join(
                f"{key}={','.join(map(str, range(1, 99)))}"
                for key in ("hidden", "layers", "epochs", "batch")
            ),
            "The limit is 20,000",
        ),
    ],
    ids=lambda text: text[:50],
)
def test_bad_input_exits_2_before_any_work(cli, here, arguments, message):
    (here / "file").touch()
    result = cli(f"run --out out {arguments}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not (here / "out").exists()


def test_a_run_prints_its_table_and_writes_its_files(shell, here):
    done = shell(
        "run -t double-context:holdout=A1+B1,A1 -l lookup -l mlp:epochs=1:hidden=2,3 "
        "--runs 3 --out out"
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "probe_error  0.500 ± 0.000" in done.stdout
    scores, summary = (pd.read_csv(here / "out" / name) for name in ("scores.csv", "summary.csv"))
    keys = ["task", "learner", "task.holdout", "learner.epochs", "learner.hidden"]
    assert list(scores) == [*keys, "run", "phase", "metric", "value"]
    assert list(summary) == [*keys, "phase", "metric", "mean", "sem", "n", "ci_low", "ci_high"]
    assert (here / "out/scores.csv").read_text().splitlines()[
        1
    ] == "double-context,lookup,A1+B1,,,0,train,error,0.0625"
    loaded = ctaskfw.load("out")
    pd.testing.assert_frame_equal(loaded.frame, scores, check_dtype=False)
    pd.testing.assert_frame_equal(loaded.summary, summary, check_dtype=False)
    figures = {
        f"{name}.{kind}"
        for name in ("matrix", "holdouts", "sweep-learner-hidden")
        for kind in ("png", "pdf")
    }
    assert {path.name for path in (here / "out").iterdir()} == figures | {
        "scores.csv",
        "summary.csv",
        "manifest.toml",
        "report.html",
        "results.sqlite",
    }


def test_a_failed_cell_exits_1_and_a_skipped_one_0(cli):
    failed = cli("run -t six-types -l mlp:rate=1e9 -l chance --runs 2 --jobs 0")
    assert (failed.exit_code, "lower 'rate'" in failed.stdout) == (1, True)
    skipped = cli("run -t shifting-bar -l chance --jobs 0")
    assert (
        skipped.exit_code,
        "Skipped: the learner does not learn from unlabelled data" in skipped.stdout,
    ) == (0, True)


def test_a_swept_evaluator_gets_a_column():
    results = quick("six-types", "lookup", "trials-to-criterion:streak=8,16")
    assert set(results.frame.query("metric == 'trials_to_criterion'")["evaluator.streak"]) == {
        8,
        16,
    }
    with pytest.raises(ctaskfw.UsageError, match=r"results.split"):
        results.values("trials_to_criterion")


def test_many_learners_get_no_empty_table():
    learners = [f"q-learning:rate=0.{n}" for n in range(1, 10)]
    text = repr(ctaskfw.run("ax-cpt:repetitions=20", learners, runs=1, jobs=0))
    assert "pairs: numbers such as" in text
    assert "pairs: 1 run" not in text


def test_a_skipped_learner_has_no_presentations(cli):
    lines = cli("run -t iowa -l q-learning -l gcm --runs 1 --jobs 0").stdout.splitlines()
    assert ["iowa", "presentations", "100"] in map(str.split, lines)


def test_list_takes_a_kind(cli):
    headings = [line for line in cli("list learners").stdout.splitlines() if line[0] != " "]
    assert headings == ["Learners"]
    assert cli("list models").exit_code == 2


def test_list_and_show(cli):
    listed = json.loads(cli("list --json").stdout)
    assert listed["problems"] == []
    for offer in (
        offer
        for kind in ("tasks", "learners", "evaluators", "effects", "studies")
        for offer in listed[kind]
    ):
        assert offer["summary"][:20] in cli(["show", offer["name"]]).stdout
    assert (
        "A1    A         1        X         probe" in cli("show double-context:holdout=A1").stdout
    )
    takers = cli("show two-step").stdout.partition("Learners that can take it:")[2]
    assert ("mb-mf" in takers, "gcm" in takers) == (True, False)
    assert cli("show mpl").exit_code == 2


@pytest.mark.parametrize("command", ["list", "--help"])
def test_quick_commands_load_no_heavy_library(command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ctaskfw", command],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numba", "matplotlib", "pandas", "scipy", "hypothesis"}


def test_settings_say_whether_a_task_or_its_effect_is_meant(cli):
    assert cli("show six-types:type=2").exit_code == 0
