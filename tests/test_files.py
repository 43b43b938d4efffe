"""Task files and experiment files, as people save them."""

import re

import numpy as np
import pytest

import ctaskfw
from ctaskfw import UsageError
from ctaskfw.contracts import limits
from support import ROOT, experiment, quick

BERRIES = (ROOT / "tasks/berries.csv").read_text()
HEADER, BODY = BERRIES.split("\n", 1)


def read(here, text, settings=""):
    (here / "task.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return experiment(f"task.csv{settings}")


def double_context(here, probes=(), flipped=False):
    rows = []
    for item in experiment("double-context").items:
        probe = item.name in probes
        response = "XY"[(item.response == "Y") ^ (flipped and probe)]
        rows.append(",".join([*item.name, response, "probe" if probe else "train"]))
    (here / "task.csv").write_text("\n".join(["stimulus,context,response,phase", *rows]))


def test_the_example(here):
    built = read(here, BERRIES)
    assert built.inputs[0].tolist() == [1, 0, 1, 0, 0.25]
    assert (built.responses, built.probabilities[0].tolist()) == (("avoid", "eat"), [0.25, 0.75])
    assert built.counts.tolist() == [[4, 2, 2, 2, 2, 2, 2, 2, 0, 0, 0]]
    assert built.answers[-3:].tolist() == [1, 0, -1]
    for text in ctaskfw.show("task.csv"), repr(quick("task.csv", "lookup")):
        assert (
            "'season' was read as a category (spring, autumn); 'size' was read as a quantity"
            in text
        )


@pytest.mark.parametrize(
    "text",
    [
        BERRIES.replace(",", ";").replace(".", ","),
        BERRIES.replace(",", "\t"),
        re.sub(r"0\.(\d+)", r'"0,\1"', BERRIES),
        "\ufeff" + BERRIES.replace("\n", "\r\n"),
        BERRIES.replace("\n", "\r"),
        BERRIES.upper(),
        BERRIES.replace("avoid,1,train", "Avoid,1,TRAIN"),
        BERRIES.replace(",", " ,\u00a0 "),
        BERRIES.replace("\n", "\n\n,,,,,,\n"),
        BERRIES.replace("\n", ",,\n"),
        f"Berries: cue, response,,,\n\nsep=,\n{BERRIES}",
        BERRIES.replace(",train", ",").replace(",2,", ",2.0,"),
        BERRIES.replace("red-autumn-small", f"{HEADER}\nred-autumn-small"),
    ],
    ids=range(13),
)
def test_a_file_reads_the_same_however_it_was_saved(here, text):
    clean, saved = read(here, BERRIES), read(here, text)
    assert [name.lower() for name in saved.names + saved.responses] == list(
        clean.names + clean.responses
    )
    for array in "inputs", "probabilities", "counts":
        assert (getattr(saved, array) == getattr(clean, array)).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows under its header"),
        (BERRIES.encode("utf-16"), "not UTF-8"),
        (BERRIES.replace("red", "röd").encode("cp1252"), "not UTF-8"),
        (BERRIES.replace("response", "respons"), "Did you mean 'respons'"),
        (BERRIES.replace("season", "colour"), "2 columns named 'colour'"),
        (BERRIES.replace("season", ""), "column 3 has no name"),
        (BERRIES.replace("0.75", "0,75"), "line 4: 8 cells under 7 column names"),
        (BERRIES.replace("0.75", "large", 1), "line 4: 'size' holds quantities, but 'large'"),
        (BERRIES.replace(",blue,", ",Blue,", 1), "has both 'Blue' and 'blue'"),
        (BERRIES.replace(",blue,", ",,", 1), "line 7: 'colour' is empty"),
        (BERRIES.replace("eat,3", ",3"), "line 2: 'response' is empty"),
        (BERRIES.replace("eat,3", "eat,-3"), "line 2: a count must be"),
        (
            BERRIES.replace("probe", "test", 1),
            "line 11: the phase must be train or probe, not 'test'",
        ),
        (BERRIES.replace("eat,1,probe", "eats,1,probe"), "no trained row has the response 'eats'"),
        (BERRIES.replace("spring,0.5", "spring,0.25", 1), "line 11: line 2 has the same factors"),
        (BERRIES.replace("blue-spring-large", "blue-spring-small"), "has other factors on line 7"),
        (
            BERRIES.replace("blue-spring-large", '"blue-spring-large'),
            "line 8: a quote is never closed",
        ),
        ("weight;response\n1,250;X\n2,500;Y\n", "could be a fraction or thousands"),
        ("response\nX\nY\n", "has no factor"),
    ],
    ids=range(20),
)
def test_an_unclear_file_gets_a_message_that_names_the_cause(here, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        read(here, text)


def test_levels_called_na_or_none_stay_levels(here):
    built = read(here, "cue,response\nNA,None\nNone,NA\nnan,NA\n")
    assert (built.factors[0].levels, built.responses) == (("NA", "None", "nan"), ("NA", "None"))


def test_an_accent_is_one_level_however_it_is_stored(here):
    assert read(here, "cue,size,response\ncaf\u00e9,1,X\ncafe\u0301,2,Y\n").factors[0].levels == (
        "café",
    )


def test_whole_numbers_are_categories_unless_said_otherwise(here):
    text = "a,b,response\n1,11,X\n11,1,Y\n1.0,1,Y\n"
    assert read(here, text).names == ("1-11", "11-1", "1-1")
    assert read(here, text, ":numeric=B:quantities=raw").inputs.tolist() == [
        [1, 0, 11],
        [0, 1, 1],
        [1, 0, 1],
    ]


def test_a_file_past_the_limit_is_refused(here):
    with pytest.raises(UsageError, match=r"too many rows. The limit is 100,000"):
        read(here, "cue,response\n" + "a,X\n" * (limits.ITEMS + 1))


def test_the_double_context_task_as_a_file_is_the_built_in(here):
    double_context(here)
    results = quick(["task.csv:holdout=A1+B1", "double-context:holdout=A1+B1"], ["mlp", "dbn-lp"])
    for learner in results.learners:
        assert (
            np.ptp(
                [results.values("expected_error", learner, task) for task in results.tasks], axis=0
            ).max()
            == 0
        )
    assert len(experiment("task.csv").symmetries) == 64


@pytest.mark.parametrize("learner", ["dbn-lp", "mlp", "gated", "latent-groups", "alcove"])
def test_the_responses_of_probe_rows_change_no_prediction(here, learner):
    predictions = []
    for flipped in False, True:
        double_context(here, ("A1", "B1", "C2"), flipped)
        predictions.append(ctaskfw.train("task.csv", learner).probabilities)
    assert (predictions[0] == predictions[1]).all()


def test_files_with_one_name_are_told_apart(here):
    for folder in "ab":
        (here / folder).mkdir()
        (here / folder / "task.csv").write_text(BERRIES)
    assert len(quick(["a/task.csv", "b/task.csv"], "chance").tasks) == 2


EXPERIMENT = """
tasks = ["six-types:type=1,2:holdout=3", 'files\\berries.csv']
learners = ["lookup", { name = "gcm", c = [1, 2.5] }]
evaluators = ["learning-curve"]
runs = 3
seed = 7
"""


@pytest.fixture
def project(here):
    (here / "project/files").mkdir(parents=True)
    (here / "project/files/berries.csv").write_text(BERRIES)
    return here / "project"


def test_an_experiment_file_from_windows_with_flags_over_it(project):
    (project / "e.toml").write_bytes(("\ufeff" + EXPERIMENT.replace("\n", "\r\n")).encode())
    tasks = ["six-types:type=1,2:holdout=3", "project/files/berries.csv"]
    expected = quick(tasks, ["lookup", "gcm:c=1,2.5"], "learning-curve", runs=3, seed=7)
    assert ctaskfw.run(experiment="project/e.toml", jobs=0).frame.equals(expected.frame)
    overridden = ctaskfw.run(learners="chance", experiment="project/e.toml", runs=2, jobs=0)
    assert (len(overridden.cells), overridden.runs, overridden.setting.seed) == (3, 2, 7)


def test_a_manifest_runs_again(project, cli, here):
    (project / "e.toml").write_text(EXPERIMENT)
    assert cli("run project/e.toml --jobs 0 --out first").exit_code == 0
    assert "gamma = 1" in (here / "first/manifest.toml").read_text()
    assert cli("run first/manifest.toml --jobs 0 --out second").exit_code == 0
    assert (here / "first/scores.csv").read_bytes() == (here / "second/scores.csv").read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("learners", "lerners", "Unknown key 'lerners'. Did you mean 'learners'?"),
        ("runs = 3", 'runs = "3"', "'runs' must be a whole number"),
        ("c = [", "see = [", "Unknown parameter 'see'"),
        ("seed = 7", "seed 7", "is not valid TOML"),
    ],
)
def test_a_bad_experiment_file(project, cli, old, new, message):
    (project / "e.toml").write_text(EXPERIMENT.replace(old, new))
    result = cli("run project/e.toml")
    assert (result.exit_code, message in result.stderr) == (2, True)
