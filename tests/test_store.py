"""Stored results: what is reused, and what survives."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

import ctaskfw
from ctaskfw import UsageError
from ctaskfw.engine.store import open_store
from ctaskfw.provenance.digests import digest
from support import PLUGIN, ROOT, wait_until, write_plugin

COMMAND = "run -t six-types -l mine -l lookup --plugin mine.py --runs 40 --jobs 2 --out"


pytestmark = pytest.mark.usefixtures("no_figures")


def stored(tasks="six-types", learners="lookup", evaluators=None, **options):
    return ctaskfw.run(
        tasks, learners, evaluators, **{"runs": 3, "jobs": 1, "out": "out"} | options
    )


def test_only_what_is_missing_is_computed(here):
    assert stored().reused == 0
    assert stored().reused == 3
    assert stored(learners=["chance", "lookup"], runs=5).reused == 3
    assert stored(["five-four", "six-types"], ["lookup", "chance"], runs=4).reused == 8
    assert (
        stored(seed=1).reused
        == stored("six-types:type=2").reused
        == stored(evaluators="items").reused
        == 0
    )
    matrix = {"learners": "gcm", "evaluators": "learning-curve"}
    stored(**matrix)
    assert stored(**matrix, runs=7).reused == 3
    stored(**matrix, runs=7, out="fresh")
    assert (here / "out/scores.csv").read_bytes() == (here / "fresh/scores.csv").read_bytes()


def test_editing_a_plugin_file_or_its_helper_recomputes(here):
    def run():
        results = stored(learners="mine", plugins="mine.py")
        return results.reused, results.mean("expected_error", "mine").mean

    (here / "helper.py").write_text("def bias():\n    return 0\n")
    write_plugin("mine.py", "state = state + [helper.bias(), 0]", "import helper")
    assert [run()[0], run()[0]] == [0, 3]
    (here / "helper.py").write_text("def bias():\n    return -1 + 1e-9\n")
    assert [run()[0], run()[0]] == [0, 3]
    write_plugin("mine.py", "pass", "import helper")
    assert run()[0] == 0


def test_editing_a_helper_in_a_plugins_package_recomputes_with_the_new_code(here, monkeypatch):
    package = here / "lab_models"
    package.mkdir()
    (package / "__init__.py").write_text(
        PLUGIN.format(head="from .helper import BIAS", body="state = state + [BIAS, 0]")
    )
    monkeypatch.syspath_prepend(here)
    found = []
    for bias in "1e9", "1e9", "-1 + 1e-9":
        (package / "helper.py").write_text(f"BIAS = {bias}\n")
        results = stored("five-four", "lab_models.Mine", "items")
        found.append((results.reused, results.mean("p[A1:A]").mean > 0.99))
    assert found == [(0, True), (3, True), (0, False)]


def test_editing_a_task_file_recomputes(here):
    for response, reused in ("Y", 0), ("Y", 3), ("X", 0):
        (here / "t.csv").write_text(f"cue,response\na,X\nb,Y\nc,{response}\n")
        assert stored("t.csv").reused == reused


def test_failures_are_never_reused(here):
    write_plugin("mine.py", "assert os.path.exists('mended')")
    assert not stored(learners="mine", plugins="mine.py").ok
    (here / "mended").touch()
    assert stored(learners="mine", plugins="mine.py").ok


def test_keys_come_from_values():
    long, other = np.zeros(5000), np.zeros(5000)
    other[2500] = 1
    assert repr(long) == repr(other)
    different = [
        long,
        other,
        1,
        1.0,
        "1",
        True,
        0.1 + 0.2,
        0.3,
        [[1], 2],
        [1, [2]],
        ("ab", "c"),
        ("a", "bc"),
    ]
    assert len(set(map(digest, different))) == len(different)
    assert digest({"a": 1, "b": long}) == digest({"a": 1, "b": long.copy()})
    unkeyable = threading.Lock()
    assert digest(unkeyable) != digest(unkeyable)


def test_results_load_without_their_plugins(here):
    write_plugin("mine.py")
    first = stored(learners="mine", plugins="mine.py")
    stored("five-four")
    (here / "mine.py").unlink()
    assert ctaskfw.load("out", back=1).frame.equals(first.frame)
    assert ctaskfw.load("out").tasks[0].name == "five-four"
    assert ctaskfw.report("out").exists()


def test_format_1_opens_whole(here):
    with closing(sqlite3.connect("results.sqlite")) as connection:
        connection.executescript((ROOT / "tests/formats/1.sql").read_text())
    fits, results = ctaskfw.load("."), ctaskfw.load(".", back=1)
    assert (
        results.frame.to_csv(index=False, lineterminator="\n")
        == (ROOT / "tests/formats/1-scores.csv").read_text()
    )
    assert (
        fits.frame.to_csv(index=False, lineterminator="\n")
        == (ROOT / "tests/formats/1-fits.csv").read_text()
    )
    assert results.arrays("similarities 1", "mlp", "six-types")[0].shape == (8, 8)
    assert results.problems[0].status == "skipped"


def test_format_2_opens_whole(here):
    with closing(sqlite3.connect("results.sqlite")) as connection:
        connection.executescript((ROOT / "tests/formats/2.sql").read_text())
    for back, name in enumerate(["scorecard", "fits", "scores"]):
        found = ctaskfw.load(".", back=back).frame.to_csv(index=False, lineterminator="\n")
        assert found == (ROOT / f"tests/formats/2-{name}.csv").read_text()
    assert len(ctaskfw.load(".", back=1).trials) == 24


def test_a_later_format_is_refused():
    stored()
    with closing(sqlite3.connect("out/results.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(UsageError, match=r"format 99.*Upgrade"):
        stored()


@pytest.mark.parametrize("name", ["scores.csv", "report.html", "results.sqlite"])
def test_other_peoples_files_are_left_alone(here, name):
    (here / "out").mkdir()
    (here / "out" / name).write_text("years of work")
    with pytest.raises(UsageError, match=name):
        stored()
    assert [(path.name, path.read_text()) for path in (here / "out").iterdir()] == [
        (name, "years of work")
    ]


def test_a_file_that_was_edited_is_no_longer_ours(here):
    stored()
    (here / "out/summary.csv").write_text("with my notes")
    with pytest.raises(UsageError, match="has been changed since"):
        stored()
    assert (here / "out/summary.csv").read_text() == "with my notes"


def test_a_second_process_is_turned_away(here, shell):
    stored()
    with open_store(here / "out"):
        second = shell("run -t six-types -l chance --out out")
    assert (second.returncode, "Another process is using" in second.stderr) == (2, True)
    assert stored().reused == 3


def test_a_full_disk_loses_nothing(here, shell):
    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    command = "run -t six-types -l lookup -e items --jobs 1 --out out --runs"
    assert shell(f"{command} 5").returncode == 0
    before = (here / "out/scores.csv").read_bytes()
    for runs in 300, 3000:  # First scores.csv cannot be written, and then the store.
        refused = shell(f"{command} {runs}", preexec_fn=nearly_full)
        assert (
            refused.returncode,
            "Finished work is kept" in refused.stderr,
            "Traceback" in refused.stderr,
        ) == (2, True, False)
        assert (here / "out/scores.csv").read_bytes() == before
    assert stored(evaluators="items", runs=3000).reused >= 300


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_is_finished_by_the_same_command(here, shell, stop):
    # From its 20th call on the learner hangs, so the signal always comes in the middle.
    body = (
        "open('calls', 'a').write('.'); time.sleep(0.03)\n"
        "        if os.path.getsize('calls') >= 20 and not os.path.exists('go'): time.sleep(600)"
    )
    write_plugin("mine.py", body)
    process = subprocess.Popen(
        [sys.executable, "-m", "ctaskfw", *COMMAND.split(), "out"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A background job inherits a shell's deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: Path("calls").exists() and Path("calls").stat().st_size >= 20)
    children = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    _, errors = process.communicate(timeout=120)
    wait_until(
        lambda: (
            not any(
                child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children
            )
        )
    )
    if stop == signal.SIGINT:
        assert (process.returncode, "Traceback" in errors) == (130, False)

    (here / "go").touch()
    resumed = shell(f"{COMMAND} out")
    assert resumed.returncode == shell(f"{COMMAND} whole").returncode == 0
    assert "Reused 0 " not in resumed.stdout
    assert (here / "out/scores.csv").read_bytes() == (here / "whole/scores.csv").read_bytes()


@pytest.mark.parametrize(
    "head", ["import sys; sys.path.insert(0, 'lib')\nfrom far import BIAS", "from near import BIAS"]
)
def test_quick_edits_to_a_helper_anywhere_are_seen(here, monkeypatch, head):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (here / "lib").mkdir()
    source = PLUGIN.format(head="", body="state = state + [BIAS, 0]")
    (here / "mine.py").write_text(f"{head}\n{source}", encoding="utf-8-sig")
    found = []
    for bias in "1e9", "0e9", "0e9":
        for helper in "lib/far.py", "near.py":
            (here / helper).write_text(f"BIAS = {bias}\n")
        results = stored("five-four", "mine", "items", plugins="mine.py")
        found.append((results.reused, results.mean("p[A1:A]").mean > 0.99))
    assert found == [(0, True), (0, False), (3, False)]
