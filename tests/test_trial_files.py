"""People's trials, as laboratories save them."""

import csv
import gzip
import io
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ctaskfw
from ctaskfw import UsageError
from support import experiment, fit, rng, shared, softmax

COLUMNS = {"subject": "id", "cues": "cue", "choice": "key", "correct": "ok"}


def table():
    """Two subjects, who each miss a few trials."""
    draws, rows = rng(), []
    for subject in "s1", "s2":
        for t in range(30):
            cue, key = str(draws.choice(["fern", "moss"])), str(draws.choice(["f", "j"]))
            ok = int((cue == "fern") == (key == "f"))
            missed = t % 11 == 5
            rows.append(
                {
                    "id": subject,
                    "cue": cue,
                    "key": None if missed else key,
                    "ok": ok * (not missed),
                    "rt": 400 + t,
                }
            )
    return rows


def plain_nll(rows):
    values, total = {}, dict.fromkeys((row["id"] for row in rows), 0.0)
    for row in (row for row in rows if row["key"]):
        own, k = values.setdefault((row["id"], row["cue"]), np.zeros(2)), "fj".index(row["key"])
        total[row["id"]] -= np.log(softmax(3 * own)[k])
        own[k] += 0.3 * (row["ok"] - own[k])
    return list(total.values())


def save(path, parts, separator, quoting):
    """Each part has its own header."""
    lines = [
        line
        for header, rows in parts
        for line in [header, *([r.get(n, "") for n in header] for r in rows)]
    ]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(path)
        return
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(lines)
    path.write_bytes((gzip.compress if path.suffix == ".gz" else bytes)(text.getvalue().encode()))


@settings(max_examples=60)
@given(
    data=st.data(),
    suffix=st.sampled_from([".csv", ".tsv", ".txt", ".csv.gz", ".xlsx"]),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    layout=st.sampled_from(["whole", "split", "joined"]),
    code=st.sampled_from(["", "NA", "null", "None", "NaN", "-1", "99", "timeout"]),
    declared=st.booleans(),
    filler=st.sampled_from([None, "", "null", '<p>Press F, or J;\nthen "go".</p>']),
    truth=st.sampled_from([(0, 1), ("false", "true"), ("FALSE", "TRUE"), (0.0, 1.0)]),
)
def test_however_a_table_is_saved_it_has_one_likelihood_or_is_refused(
    data, suffix, separator, quoting, layout, code, declared, filler, truth
):
    rows = []
    for row in table():
        if filler is not None:
            rows.append({"id": row["id"], "key": filler * (filler == "null"), "stimulus": filler})
        rows.append(row | {"key": row["key"] or code, "ok": truth[row["ok"]]})
    halves = [rows] if layout == "whole" else [rows[: len(rows) // 2], rows[len(rows) // 2 :]]
    names = ["id", "cue", "key", "ok", "rt", "stimulus"]
    parts = [(data.draw(st.permutations(names)), half) for half in halves]
    with tempfile.TemporaryDirectory() as folder:
        files = [[part] for part in parts] if layout == "split" else [parts]
        paths = [Path(folder, f"{n}{suffix}") for n in range(len(files))]
        for path, own in zip(paths, files, strict=True):
            save(path, own, separator, quoting)
        if code in ("-1", "99", "timeout") and not declared:
            with pytest.raises(UsageError, match=f"line .*--missing={code}.*--responses"):
                fit(paths, **COLUMNS)
            return
        found = fit(paths, **COLUMNS, missing=code if declared and code else ())
    assert found.frame.nll[::2].tolist() == pytest.approx(plain_nll(table()))
    assert "6 missed responses" in repr(found)


def test_the_samples_that_were_once_misread():
    def nll(name, **columns):
        return fit(shared(f"failing/{name}.csv"), "chance", **columns).frame.nll.sum() / np.log(2)

    named = {"subject": "id", "cues": "cue", "choice": "response"}
    assert nll("missed-as-null", **named, correct="correct") == pytest.approx(20)
    rows = pd.read_csv(shared("failing/filler-rows.csv"))
    assert nll("filler-rows", **named, correct="correct") == pytest.approx(rows.cue.count())
    rows = pd.read_csv(shared("failing/lines-in-a-cell.csv"))
    assert nll("lines-in-a-cell", **named, outcome="answer") == pytest.approx(rows.cue.count())
    joined = COLUMNS | {"correct": "correct"}
    assert nll("joined-in-another-order", **joined) == pytest.approx(40)
    assert len(experiment(str(shared("failing/joined-with-marks.csv"))).items) == 4
    with pytest.raises(UsageError, match="--missing=-1"):
        nll("missed-as-minus-one", **COLUMNS | {"subject": "s"})


def test_a_very_long_cell_is_read(here):
    pd.DataFrame(table()).assign(picture="x" * 140_000).head(9).to_csv("d.csv")
    assert fit("d.csv", **COLUMNS).frame.nll[0] == pytest.approx(plain_nll(table()[:9])[0])


def test_each_file_may_be_a_subject(here):
    for subject, rows in pd.DataFrame(table()).groupby("id"):
        rows.drop(columns="id").to_csv(f"{subject}.csv", index=False)
    found = fit(["s1.csv", "s2.csv"], **COLUMNS | {"subject": "file"}).frame[::2]
    assert (found.file.tolist(), found.nll.tolist()) == (
        ["s1.csv", "s2.csv"],
        pytest.approx(plain_nll(table())),
    )


@pytest.mark.parametrize("suffix", [".xlsx", ".csv.gz", ".tsv", ".txt"])
def test_a_task_may_be_in_any_of_the_formats(here, suffix):
    rows = [{"cue": "a", "size": 0.5, "response": "X"}, {"cue": "b", "size": 1, "response": "Y"}]
    save(here / f"t{suffix}", [(list(rows[0]), rows)], "\t", csv.QUOTE_MINIMAL)
    assert experiment(f"t{suffix}").inputs.tolist() == [[1, 0, 0.5], [0, 1, 1]]


def test_where_keeps_or_drops_rows():
    for where in "id=s2", "id!=s1", {"id": "s2"}:
        found = fit(pd.DataFrame(table()), **COLUMNS, where=where).frame
        assert found.nll[0] == pytest.approx(plain_nll(table())[1])


def test_the_responses_are_the_tasks_even_if_one_is_never_made():
    data = ctaskfw.simulate_subjects("hierarchical-rule:feedback=reward", "chance", subjects=1)
    data = data.query("choice != 'R3'")
    columns = {"subject": "subject", "cues": "item", "choice": "choice", "correct": "reward"}
    for source in {"task": "hierarchical-rule"}, {"responses": "R1+R2+R3"}:
        assert fit(data, "chance", **columns, **source).frame.nll[0] == pytest.approx(
            len(data) * np.log(3)
        )


def test_the_tasks_feedback_counts():
    task, learner = "hierarchical-rule:feedback=reward", "rescorla-wagner:rate=0.1:gain=5"
    record = ctaskfw.train(task, learner)
    data = ctaskfw.simulate_subjects(task, learner, subjects=1)
    found = fit(
        data, learner, subject="subject", cues="item", choice="choice", outcome="outcome", task=task
    )
    chances = record.log.probabilities[np.arange(360), record.responses]
    assert found.frame.nll[0] == pytest.approx(-np.log(chances).sum())


def test_a_cue_like_011_has_a_factor_in_each_place():
    data = ctaskfw.simulate_subjects("six-types:type=4", "rescorla-wagner", subjects=1)
    features = ["feature 1", "feature 2", "feature 3"]
    data["bits"] = data[features].astype(str).sum(axis=1)
    columns = {"subject": "subject", "choice": "choice", "outcome": "outcome"}
    spelled, apart = (fit(data, **columns, cues=cues).frame.nll[0] for cues in ("bits", features))
    assert spelled == pytest.approx(apart)


def test_a_quantity_in_large_units_is_scaled_in_tasks_and_in_trials(here):
    hertz = [
        (400.5, "L", "train"),
        (440.5, "L", "train"),
        (520.5, "R", "train"),
        (560.5, "R", "train"),
    ]
    rows = pd.DataFrame(
        [*hertz, (420.5, "L", "probe"), (540.5, "R", "probe")], columns=["hz", "response", "phase"]
    )
    rows.to_csv("hertz.csv", index=False)
    results = ctaskfw.run("hertz.csv", ["mlp", "lp", "alcove"], runs=3, jobs=0)
    assert [results.mean("probe_error", each).mean for each in results.learners] == [0, 0, 0]
    assert "'hz' was scaled to 0-1 from its trained range, 400.5 to 560.5" in repr(results)
    assert experiment("hertz.csv:quantities=raw").inputs.max() == 560.5
    trials = pd.concat([rows[:4]] * 5).assign(id=1, key="L")
    columns = {"subject": "id", "cues": "hz", "outcome": "response", "choice": "key"}
    units = trials, trials.assign(hz=(trials.hz - 400.5) / 160)
    natural, scaled = (
        fit(each, "alcove:c=2:rate=0.1:attention_rate=0:b=0.1", **columns).frame.nll[0]
        for each in units
    )
    assert natural == pytest.approx(scaled)


def test_error_is_drawn_only_where_the_data_say_what_was_best():
    answers = ["L"] * 20 + ["R"] * 20
    reversal = pd.DataFrame({"s": 1, "answer": answers, "choice": answers})
    assert not fit(reversal, subject="s", choice="choice", outcome="answer").done[0].errors[0].any()
    worse = pd.DataFrame(
        {"s": 1, "choice": (["bad"] * 9 + ["good"]) * 3, "win": [1, 0, 0, 0, 1] * 6}
    )
    panels = fit(worse, subject="s", choice="choice", reward="win").plot("curves").axes
    assert [axes.get_ylabel() for axes in panels] == ["reward", "share of 'bad'"]


BANDIT = "s,g,left,right,choice,win\n1,a,x,y,x,1\n1,a,y,z,y,5\n1,a,x,z,z,2\n2,b,x,y,y,0\n"


@pytest.mark.parametrize(
    ("old", "new", "flags", "message"),
    [
        (
            "y,z,y",
            "y,z,x",
            "--options left+right",
            "line 3: the choice 'x' was not on offer (y, z)",
        ),
        ("2,b", "NA,b", "", "line 5: 's' is 'NA'"),
        ("y,y,0", "y,y,0\n2,b,x,y,y.,1", "", "line 6: 'y.' is only 1 of 5 choices"),
        ("y,5", "y,five", "", "line 3: 'win' holds quantities, but 'five'"),
        ("1,a,y", "1,b,y", "--by g", "line 3: the subject 1 is in two groups"),
        ("", "", "--parameters p.csv", "no parameters of q-learning for the subject 2"),
        ("", "", "--method hierarchical", "needs at least 3 subjects"),
        ("", "", "--where g=c", "'g' is never 'c'"),
        ("", "", "--recover", "do not say what other choices would have earned"),
    ],
)
def test_bad_data_exit_2_with_the_cause(cli, here, old, new, flags, message):
    (here / "d.csv").write_text(BANDIT.replace(old, new) if old else BANDIT)
    (here / "p.csv").write_text("s,rate,gain\n1,0.5,2\n")
    result = cli(
        f"fit d.csv -l q-learning --subject s --choice choice --reward win --jobs 0 {flags}"
    )
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_rewards_are_not_taken_for_right_answers():
    data = pd.DataFrame({"s": 1, "arm": [0, 1, 1, 0], "paid": [1, 0, 1, 1]})
    with pytest.raises(UsageError, match="give it as --reward paid"):
        fit(data, subject="s", choice="arm", outcome="paid")


def test_a_counter_that_starts_again_is_pointed_out():
    data = pd.DataFrame(
        {"s": 1, "block": [1, 1, 2, 2], "trial": [1, 2, 1, 2], "arm": list("abab"), "paid": 1}
    )
    columns = {"subject": "s", "choice": "arm", "reward": "paid"}
    assert "'trial' starts again within 1 subjects" in repr(fit(data, **columns))
    assert "starts again" not in repr(fit(data, **columns, reset="block"))


def test_too_many_responses_are_refused(here):
    (here / "t.csv").write_text("cue,response\n" + "".join(f"c{n},r{n}\n" for n in range(40_000)))
    with pytest.raises(UsageError, match="Too many distinct responses"):
        ctaskfw.run("t.csv", "chance")
