"""A stored piece depends on what its work read, and on nothing else."""

import fcntl
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

import ctaskfw
from ctaskfw import UsageError
from ctaskfw.engine import database
from ctaskfw.provenance import libraries
from support import ROOT, write_plugin

pytestmark = pytest.mark.usefixtures("no_figures")


def run(learner="mine", **options):
    options = {"runs": 3, "jobs": 1, "out": "out", "plugins": "mine.py"} | options
    return ctaskfw.run("five-four", learner, "items", **options)


def says_a(results):
    return results.reused, results.mean("p[A1:A]").mean > 0.99


HERE = "os.path.join(os.path.dirname(__file__), 'bias.txt')"
WAYS = {
    "a file beside it": (f"state = state + [float(open({HERE}).read()), 0]", ""),
    "a file read on loading": ("state = state + [BIAS, 0]", f"BIAS = float(open({HERE}).read())"),
    "a file that NumPy reads": ("state = state + [np.loadtxt('bias.txt'), 0]", ""),
    "a module from importlib": (
        "state = state + [importlib.import_module('bias').BIAS, 0]",
        "import importlib",
    ),
    "a folder's listing": (
        "state = state + [float(os.listdir('biases')[0]), 0]",
        "",
    ),
    "a variable": ("state = state + [float(os.environ['BIAS']), 0]", ""),
}


@pytest.mark.parametrize("way", WAYS)
def test_whatever_a_learner_reads_counts(here, monkeypatch, way):
    write_plugin("mine.py", *WAYS[way])
    found = []
    for bias in "1e9", "0e9", "0e9":
        (here / "bias.txt").write_text(bias)
        (here / "bias.py").write_text(f"BIAS = {bias}")
        monkeypatch.setenv("BIAS", bias)
        shutil.rmtree("biases", ignore_errors=True)
        (here / "biases" / bias).mkdir(parents=True)
        found.append(run())
    assert list(map(says_a, found)) == [(0, True), (0, False), (3, False)]
    assert "bias" in repr(found[1]).partition("Computed afresh: ")[2].lower()
    assert ["afresh" in repr(each) for each in found] == [False, True, False]


def test_a_list_that_the_first_run_does_not_draw_counts(here):
    (here / "task.py").write_text(
        "import ctaskfw, pathlib\n"
        "class Lists(ctaskfw.Task):\n"
        "    def build(self, rng):\n"
        "        labels = pathlib.Path(f'{rng.integers(2)}.txt').read_text()\n"
        "        items = [ctaskfw.Item(str(n), {'n': n}, x) for n, x in enumerate(labels)]\n"
        "        return ctaskfw.Experiment(items)\n"
    )
    for name in "01":
        (here / f"{name}.txt").write_text("XY")
    options = {"plugins": "task.py", "runs": 12, "jobs": 1, "out": "out"}
    ctaskfw.run("lists", "lookup", "items", **options)
    for name in "01":
        (here / f"{name}.txt").write_text("YX")
        last = ctaskfw.run("lists", "lookup", "items", **options)
        assert last.reused == 0
    assert last.mean("p[0:Y]").mean == 1


def test_another_release_of_a_library_that_was_used_counts(monkeypatch):
    write_plugin("mine.py", "import scipy.special")
    run()
    release = libraries.release
    for upgraded, reused in ("jinja2", 3), ("scipy", 0):
        monkeypatch.setattr(
            libraries,
            "release",
            lambda name, new=upgraded: "99" if name.lower() == new else release(name),
        )
        results = run()
        assert results.reused == reused
    assert "the library scipy changed" in repr(results)


def test_work_depends_on_no_code_that_only_draws(here):
    write_plugin("mine.py", head='"""Takes its start\nfrom results of others."""')
    assert [run(out="results").reused for _ in range(2)] == [0, 3]
    with closing(sqlite3.connect("results/results.sqlite")) as store:
        (read,) = store.execute("SELECT group_concat(content) FROM reads").fetchone()
    assert "loops.py" in read
    assert not [name for name in ("report.html", "gallery.py", "page.py") if name in read]


def test_a_project_can_be_moved(here, monkeypatch):
    (here / "first").mkdir()
    monkeypatch.chdir(here / "first")
    write_plugin("mine.py", *WAYS["a file beside it"])
    (here / "first/bias.txt").write_text("1e9")
    run()
    shutil.move(here / "first", here / "second")
    monkeypatch.chdir(here / "second")
    assert run().reused == 3
    assert ctaskfw.run(experiment="out/manifest.toml", jobs=1, out="out").reused == 3
    (here / "second/bias.txt").write_text("0")
    assert says_a(run()) == (0, False)


def test_a_damaged_piece_is_noticed_and_computed_again(here):
    first = run("gcm", plugins=(), runs=300)
    with closing(sqlite3.connect("out/results.sqlite")) as store:
        (numbers,) = store.execute(
            "SELECT numbers FROM pieces ORDER BY length(numbers) DESC"
        ).fetchone()
    file = here / "out/results.sqlite"
    # Everywhere, since a page that was split may still hold a copy.
    file.write_bytes(file.read_bytes().replace(numbers[:40], numbers[:8] + bytes(32)))
    with pytest.raises(UsageError, match="damaged"):
        ctaskfw.load("out")
    second = run("gcm", plugins=(), runs=300)
    assert (second.reused < 300, "a stored piece was damaged" in repr(second)) == (True, True)
    assert second.frame.equals(first.frame)


def test_a_skipped_cell_is_not_said_to_be_computed_afresh():
    last = [run(["lookup", "rlwm"], plugins=()) for _ in range(2)][-1]
    assert (last.reused, "afresh" in repr(last)) == (3, False)


def test_a_store_that_is_cut_short_says_so(here):
    run("lookup", plugins=(), runs=300)
    os.truncate("out/results.sqlite", 9000)
    with pytest.raises(UsageError, match="cut short"):
        run("lookup", plugins=())


def test_a_mount_without_locks_is_named(here, monkeypatch):
    def refuse(*_):
        raise OSError(37, "No locks available")

    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorname = "SQLITE_IOERR_LOCK"
    monkeypatch.setattr(fcntl, "lockf", refuse)
    assert "has no locks" in str(database._trouble(error, here / "results.sqlite"))


def test_other_results_files_are_kept_once(here):
    write_plugin("mine.py", "raise ValueError")
    run("lookup")
    scores = (here / "out/scores.csv").read_bytes()
    assert "earlier" not in repr(run("lookup"))
    assert "kept in out/earlier/1" in repr(run())
    assert (here / "out/earlier/1/scores.csv").read_bytes() == scores
    for learner in "lookup", "mine":
        run(learner)
    assert sorted(path.name for path in (here / "out/earlier").iterdir()) == ["1", "2"]


def test_a_folder_of_format_1_is_upgraded_and_loses_nothing(here):
    (here / "out").mkdir()
    with closing(sqlite3.connect("out/results.sqlite")) as store:
        store.executescript((ROOT / "tests/formats/1.sql").read_text())
    old = [ctaskfw.load("out", back).frame for back in (0, 1)]
    run("lookup", plugins=())
    assert all(ctaskfw.load("out", back).frame.equals(frame) for back, frame in enumerate(old, 1))
