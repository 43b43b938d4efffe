"""Matrices: what a result may depend on, and what happens when a plugin misbehaves."""

import random
import subprocess
import sys
from typing import ClassVar

import attrs
import numpy as np
import pytest

import ctaskfw
from ctaskfw import UsageError
from ctaskfw.engine.executors import executor
from ctaskfw.matrix.runner import run_matrices
from ctaskfw.pipeline import Options
from ctaskfw.registry.discovery import Registry
from support import PLUGIN, TwoRates, quick, write_plugin

TASK = "double-context:holdout=any-2:repetitions=20"
LEARNERS = ["dbn:epochs=5", "dbn-lp:epochs=5", "mlp:epochs=3", "alcove"]


def test_scores_do_not_depend_on_jobs_or_global_state(here):
    for jobs in 0, 1, 2:
        random.seed(jobs)
        np.random.seed(jobs)  # noqa: NPY002
        ctaskfw.run(
            [TASK, "hierarchical-rule:feedback=reward:repetitions=2"],
            LEARNERS,
            runs=17,
            jobs=jobs,
            out=f"j{jobs}",
        )
    assert len({(here / f"j{jobs}" / "scores.csv").read_bytes() for jobs in (0, 1, 2)}) == 1


def test_a_cell_does_not_depend_on_the_others_or_on_the_number_of_runs():
    together = quick(["five-four", TASK], LEARNERS[::-1], "items", runs=9)
    for learner in LEARNERS:
        alone = quick(TASK, learner, runs=4).values("expected_error")
        assert (together.values("expected_error", learner, TASK)[:4] == alone).all()
        assert ctaskfw.train(TASK, learner, run=3).expected_errors.mean() == pytest.approx(
            alone[3], abs=1e-15
        )


def test_the_seed_matters():
    first, second = (
        quick(TASK, "mlp:epochs=1", seed=seed).values("expected_error") for seed in (0, 1)
    )
    assert len({*first, *second}) == 4


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("raise RuntimeError('no good')", "RuntimeError: no good"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("os._exit(1)", "its process died"),
        ("os.kill(os.getpid(), 9)", "its process died"),
        ("state = state * np.nan", "lower 'rate'"),
        ("state = state[:1]", "a column per response"),
    ],
)
def test_a_bad_learner_fails_only_its_own_cell(here, body, reason):
    write_plugin("mine.py", body)
    results = ctaskfw.run(
        "six-types", ["chance", "mine", "lookup"], plugins="mine.py", runs=20, jobs=1
    )
    assert [entry.status for entry in results.entries] == ["done", "failed", "done"]
    assert reason in results.entries[1].reason
    assert not results.ok
    assert len(results.values("error", "lookup")) == 20


def test_a_cell_that_fails_in_one_run_has_no_scores():
    @attrs.frozen
    class Unlucky:
        def evaluate(self, record):
            return {"ratio": 1 / (record.run - 5)}

    results = quick("six-types", "chance", Unlucky, runs=9)
    assert [entry.status for entry in results.entries] == ["done", "failed"]
    assert "ratio" not in set(results.frame.metric)


def test_an_evaluator_cannot_take_anothers_metric():
    @attrs.frozen
    class Impostor:
        def evaluate(self, record):
            return {"error": 0.0}

    results = quick("six-types", "chance", Impostor)
    assert "also given by 'error'" in results.problems[0].reason
    assert results.mean("error").mean == 0.5


def test_a_task_that_raises_fails_its_own_cells():
    class Unbuildable(ctaskfw.Task):
        def build(self, rng):
            raise KeyError("stimuli")

    results = quick([Unbuildable, "six-types"], "chance")
    assert [entry.status for entry in results.entries] == ["failed", "done"]
    assert "failed" in repr(results)


def test_a_learner_that_cannot_travel_fails_alone():
    import threading

    @attrs.frozen
    class Locked(ctaskfw.train("six-types", "chance").learner.__class__):
        lock: object = attrs.field(factory=threading.Lock)

    results = ctaskfw.run("six-types", [Locked, "lookup"], runs=20, jobs=1)
    assert [entry.status for entry in results.entries] == ["failed", "done"]


def test_classes_from_a_script_run_on_workers(here):
    script = PLUGIN.format(head="", body="assert os.getpid() != PARENT") + (
        "PARENT = os.getpid()\n"
        "for _ in range(2):\n"
        "    results = ctaskfw.run('six-types', [Mine, Mine(rate=1)], runs=4, jobs=2, out='out')\n"
        "    print(results.ok, results.reused, *results.learners)\n"
    )
    (here / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("True 0 mine mine:rate=1\nTrue 8 mine mine:rate=1\n", "")


def test_two_different_learners_never_share_a_name():
    def made(value):
        methods = {"init": lambda *_: value, "learn": lambda *_: value, "predict": lambda *_: value}
        return attrs.frozen(type("Same", (), methods))

    with pytest.raises(UsageError, match="both called 'same'"):
        quick("six-types", [made(1), made(2)])
    assert len(quick("six-types", ["mlp:epochs=1", "mlp:epochs=1:hidden=40"]).entries) == 1


def test_classes_of_holdouts_are_weighted_by_their_sizes():
    results = quick("double-context:holdout=classes-2:repetitions=2", "gcm", runs=3)
    weights = [results.facts[task].members for task in results.tasks]
    assert (len(weights), sum(weights)) == (8, 120)
    names = ctaskfw.train("double-context:repetitions=1", "chance").experiment.names
    pairs = [f"double-context:holdout={a}+{b}:repetitions=2" for a in names for b in names if a < b]
    every = quick(pairs, "gcm", runs=1)
    overall = every.mean("expected_error", task=every.tasks).mean
    assert results.mean(
        "expected_error", task="double-context:holdout=classes-2"
    ).mean == pytest.approx(overall)
    row = results.summary.query("`task.holdout` == 'classes-2' and metric == 'expected_error'")
    assert row["mean"].item() == pytest.approx(overall)
    assert "holdout=classes-2" in repr(results)


@attrs.frozen(kw_only=True)
class ToCriterion(ctaskfw.Task):
    def build(self, rng):
        items = [ctaskfw.Item(name, {"cue": name}, name.upper()) for name in "ab"]
        train = ctaskfw.Phase("train", criterion=5, repetitions=100)
        test = ctaskfw.Phase("test", feedback="none", repetitions=3)
        return ctaskfw.Experiment(items, [train, test])


def test_presentations_are_those_that_were_played(here, no_figures):
    tasks = [ToCriterion, "two-step", "12-ax:repetitions=10"]
    quick(tasks, ["q-learning", "mlp:epochs=3"], runs=1, out="out")
    results = ctaskfw.load("out")
    for learner, epochs in ("q-learning", 1), ("mlp", 3):
        played = results.mean("trials", learner, "to-criterion").mean
        assert played < 200
        assert results.presentations(learner, "to-criterion") == epochs * played + 6
        assert results.presentations(learner, "two-step") == 250
        steps = results.mean("trials", learner, "12-ax").mean
        assert results.presentations(learner, "12-ax") == epochs * steps


@attrs.frozen
class Patchy:
    absent: ClassVar = {"reached": "never"}

    def evaluate(self, record):
        if record.feedback != "none":
            return {"reached": 7.0, "by[cue]": 1.0, "own": 1.0}
        return {"own": 2.0} if type(record.learner).__name__ == "Lookup" else {}


def test_an_earlier_phase_never_stands_in_for_the_last():
    results = quick(ToCriterion, ["chance", "lookup"], Patchy)
    rows = [line.split()[1:] for line in repr(results).splitlines()]
    assert ["reached", "never", "never"] in rows
    assert ["reached", "(train)", *["7.000", "±", "0.000"] * 2] in rows
    assert ["own", "2.000", "±", "0.000"] in rows
    assert np.isnan(results.values("reached", "chance")).all()
    assert results.mean("reached", "chance", phase="train").mean == 7
    assert "patchy: numbers such as by[cue] are in summary.csv" in repr(results)


def test_a_metric_of_an_earlier_phase_says_so():
    rows = [line.split()[:3] for line in repr(quick("selection", "q-learning")).splitlines()]
    assert ["selection", "reward", "(train)"] in rows
    assert ["selection", "error", "(train)"] not in rows


def test_presentations_count_replays():
    results = quick(
        ["six-types", "hierarchical-rule:feedback=reward:repetitions=1"],
        ["mlp", "alcove"],
        "learning-curve",
    )
    assert [results.presentations(learner, task) for task, learner in results.cells] == [
        12_800,
        256,
        18,
        18,
    ]
    assert "12,800" in repr(results)


def test_an_ambiguous_name_is_refused():
    results = quick("six-types:type=1,2", "gcm:c=1,2")
    with pytest.raises(UsageError, match="could be any of: gcm:c=1, gcm:c=2"):
        results.values("error", "gcm", "six-types:type=2")
    with pytest.raises(UsageError, match="Name one with task="):
        results.values("error", "gcm:c=1.0")


def test_class_weights_do_not_outweigh_another_task():
    results = quick(["double-context:holdout=like-A1:repetitions=1", "six-types"], "lookup")
    assert results.mean("error", task=results.tasks).mean == (0.5 / 16 + 0) / 2


def test_the_elements_of_a_list_are_typed_and_checked():
    with pytest.raises(UsageError, match="'attention' must be a finite number, not 'abc'"):
        quick("six-types", "gcm:attention=1+abc+1")
    assert ctaskfw.train("six-types", "gcm:attention=1+0.5+2").learner.attention == (1, 0.5, 2)


def test_a_metric_that_the_first_run_lacks_early_is_still_read_from_the_last_phase():
    @attrs.frozen
    class Late:
        def evaluate(self, record):
            phase = len(record.earlier) + 1.0
            return {} if (record.run, phase) == (0, 1) else {"phase_number": phase}

    results = quick("double-context-32:repetitions=1", "chance", Late, runs=3)
    assert results.mean("phase_number").mean == 2
    assert "phase_number  2.000" in repr(results)


def test_a_class_never_takes_the_name_of_an_installed_learner():
    mine = attrs.frozen(type("Mlp", (TwoRates,), {}))
    assert quick("bandit", [mine, "mlp"]).frame.learner.nunique() == 2


def test_a_learner_that_seeds_a_global_generator_does_not_depend_on_its_neighbours():
    """As one in PyTorch does, for dropout."""

    @attrs.frozen
    class Global:
        def init(self, space, rng):
            random.seed(int(rng.integers(2**63)))

        def learn(self, state, trials, rng):
            return random.random()

        def predict(self, state, inputs):
            return np.tile([state, 1 - state], (len(inputs), 1))

    together = quick("five-four", Global, runs=30).values("expected_error")
    alone = [
        ctaskfw.train("five-four", Global, run=run).expected_errors[:9].mean() for run in range(30)
    ]
    assert together == pytest.approx(alone)


def test_a_cached_helper_in_a_plugin_file_reaches_the_workers(here):
    write_plugin("mine.py", "one()", "import functools\n@functools.cache\ndef one(): return 1")
    assert ctaskfw.run("six-types", "mine", plugins="mine.py", runs=2, jobs=1).ok


def test_a_classifier_with_jobs_of_its_own_lets_the_command_exit(shell):
    forest = "sklearn:estimator=sklearn.ensemble.BaggingClassifier:n_jobs=2"
    assert "Cells: 1 done." in shell(f"run -t six-types -l {forest} --runs 1 --jobs 1").stdout


def test_a_containers_quota_limits_the_workers(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    monkeypatch.setattr("ctaskfw.engine.executors._local", lambda jobs: jobs)
    assert executor(None, None) == 1


def test_a_learner_builds_on_its_base_though_it_alone_has_a_strangers_evaluator(monkeypatch):
    @attrs.frozen
    class Width:
        def evaluate(self, record):
            return {"width": record.state.stack.layers[0].hidden}

    monkeypatch.setattr("ctaskfw_learners.DbnLp.learn", lambda *_: 1 / 0)
    matrices = [ctaskfw.Matrix(TASK, LEARNERS[:2]), ctaskfw.Matrix(TASK, LEARNERS[1], Width)]
    results = run_matrices(matrices, 2, Options(Registry(), 0, 0, None, None))
    assert not results.problems
    assert list(results.values("width", LEARNERS[1])) == [40, 40]
