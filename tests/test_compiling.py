"""A stranger's code as machine code: the same results, clear errors, and a sound cache."""

import inspect
import os
from functools import partial

import attrs
import numpy as np
import pytest
from scipy import special

import ctaskfw
from ctaskfw.contracts.abilities import feedback_of, is_one_trial
from ctaskfw.simulation import onetrial
from ctaskfw.simulation.compiled.calling import collecting_notices, interpreting
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.testing import check
from support import TwoRates, experiment, names, plan, plugin, quick

ONE_TRIAL = [name for name in names("learner") if is_one_trial(type(plugin("learner", name)))]
WORLDS = [name for name in names("task") if experiment(name).worlds and name != "gym"]
OWN_TASKS = {"mb-mf": "two-step:repetitions=20", "attention-shift": "card-sorting:repetitions=30"}
WITH_MEMORY = {"gru"}


def tasks_for(learner):
    kinds = feedback_of(plugin("learner", learner))
    usual = [f"hierarchical-rule:repetitions=2:feedback={kind}" for kind in kinds]
    return [OWN_TASKS[learner]] if learner in OWN_TASKS else usual


def assert_same(first, second):
    for name in "responses", "rewards", "best", "inputs", "options", "episodes":
        np.testing.assert_allclose(getattr(first, name), getattr(second, name), atol=1e-12)
    for name in "probabilities", "latents":
        np.testing.assert_allclose(*(getattr(x.columns, name) for x in (first, second)), atol=1e-8)


def both_ways(task, learner, run=0):
    with collecting_notices() as notices:
        compiled = ctaskfw.train(task, learner, run=run).log
    assert not notices
    with interpreting():
        return compiled, ctaskfw.train(task, learner, run=run).log


def replayed(name, log, run):
    learner, streams = plugin("learner", name), Streams(0, run)
    own = log.for_learner(log.latent_names)
    state = learner.init(log.space, streams(Role.INIT))
    onetrial.replay(learner, state, own, partial(streams, Role.LEARN))
    return own


@pytest.mark.parametrize("learner", ONE_TRIAL)
def test_a_learner_plays_and_replays_the_same_compiled_or_not(learner):
    for run, task in enumerate(tasks_for(learner) * 2):
        compiled, plain = both_ways(task, learner, run)
        assert_same(compiled, plain)
        assert_same(replayed(learner, compiled, run), compiled)


@pytest.mark.parametrize("learner", sorted(set(ONE_TRIAL) - WITH_MEMORY))
def test_a_trial_without_feedback_moves_no_other(learner):
    for run, task in enumerate(tasks_for(learner) * 2):
        log = ctaskfw.train(task, learner, run=run).log
        test = Log.blank(
            log.space, log.columns.table, log.columns.shown[run : run + 1], log.latent_names
        )
        longer = replayed(learner, Log.joined([log[:10], test, log[10:]]), run)
        np.testing.assert_allclose(np.delete(longer.probabilities, 10, axis=0), log.probabilities)


@pytest.mark.parametrize("world", WORLDS)
def test_a_world_is_the_same_compiled_or_not_and_its_best_responses_make_no_error(world):
    for run in range(3):
        assert_same(*both_ways(f"{world}:repetitions=40", "q-learning", run))
        log = guessed(plan(world, run), 0, is_expert=True)
        assert not log.errors[log.best >= 0].any()
        assert_same(
            *(
                replayed("q-learning", own, run)
                for own in both_ways(f"{world}:repetitions=5", "q-learning")
            )
        )


def test_only_what_cannot_be_compiled_runs_as_python_and_says_so_once():
    @attrs.frozen
    class WithScipy(TwoRates):
        def act(self, values, x):
            return special.softmax(self.gain * values[x.argmax()])

    results = quick(["bandit", "reversal"], [WithScipy, TwoRates])
    line = inspect.getsourcelines(WithScipy.act)[1] + 1
    assert repr(results).count("runs as Python") == 1
    assert f"slower: numba cannot compile test_compiling.py, line {line}" in repr(results)
    assert np.allclose(*(results.values("reward", each, "reversal") for each in results.learners))


@ctaskfw.unchecked
def _first_two(values):
    return ctaskfw.softmax(np.array([values[0], values[1]]))


def test_an_unchecked_function_is_compiled_without_checks_and_check_sees_its_wrong_index():
    @attrs.frozen
    class PastTheEnd(TwoRates):
        def act(self, values, x):
            return _first_two(values[0, :1])

    assert np.array_equal(
        *(ctaskfw.train("bandit", x).log.responses for x in (PastTheEnd(), TwoRates(gain=1.0)))
    )
    assert "IndexError" in next(x for x in check(PastTheEnd) if x.status == "failed").detail


@attrs.frozen
class Faulty(TwoRates):
    fault: int = 0

    def act(self, values, x):
        if self.fault == 1:
            return values[7]
        found = np.full(3 if self.fault == 2 else 2, 0.7 if self.fault == 3 else 0.5)
        return found * np.nan if self.fault == 4 else found


@attrs.frozen(kw_only=True)
class FaultyWorld(ctaskfw.World):
    responses = "a", "b"
    factors = {"light": ("on", "off")}  # noqa: RUF012
    fault: int = 0

    def show(self, state, rng):
        return ctaskfw.present((2 if self.fault == 1 else 0,), best=5 if self.fault == 2 else 0)

    def respond(self, state, shown, response, rng):
        return ctaskfw.earn(np.inf if self.fault == 3 else 1.0, done=self.fault != 4)


@pytest.mark.parametrize(
    ("world", "learner", "cause"),
    [
        (0, 1, "IndexError: index 7 is out of bounds"),
        (0, 1, ": return values[7])"),
        (0, 2, "a probability for each of 2 responses"),
        (0, 3, "must be 0 or more and sum to 1"),
        (0, 4, "not finite"),
        (1, 0, "the levels [2.0] do not fit"),
        (2, 0, "the best response, 5, is not on offer"),
        (3, 0, "a reward must be a finite number"),
        (4, 0, "an episode did not end within 100,000 steps"),
    ],
)
def test_a_broken_contract_fails_its_own_cell_with_the_cause(world, learner, cause):
    results = quick([FaultyWorld(fault=world), "bandit"], [Faulty(fault=learner), TwoRates], runs=1)
    first, *_, last = results.entries
    assert (first.status, last.status) == ("failed", "done")
    assert cause in first.reason


SCALE = 1.0


def test_a_global_that_changes_is_not_frozen(monkeypatch):
    @attrs.frozen
    class Scaled(TwoRates):
        def act(self, values, x):
            return ctaskfw.softmax(values[0], SCALE)

    assert quick("bandit", Scaled).mean("expected_error").mean < 0.45
    monkeypatch.setitem(globals(), "SCALE", 0.0)
    assert quick("bandit", Scaled).mean("expected_error").mean == 0.5


def test_a_noisy_learner_draws_the_same_compiled_or_not():
    @attrs.frozen
    class Noisy(TwoRates):
        def act(self, values, x, trial):
            return ctaskfw.softmax(values[0] + trial.rng.normal(0, 1, 2))

    assert_same(*both_ways("bandit:repetitions=20", Noisy))


def test_a_cache_that_is_damaged_or_cannot_be_written_costs_only_time(here, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(here))

    def compiled(version):
        def twice(x):
            return 2 * x

        return ctaskfw.cached_jit(twice, version)

    assert compiled("a")(2) == 4
    (index,) = here.rglob("*.nbi")
    index.write_bytes(b"")
    assert compiled("a")(3) == 6
    loaded, other = compiled("a"), compiled("b")
    assert (loaded(4), other(4)) == (8, 8)
    assert (len(loaded.stats.cache_hits), len(other.stats.cache_hits)) == (1, 0)

    def over_quota(*_):
        raise OSError(122, "Disk quota exceeded")

    monkeypatch.setattr(os, "replace", over_quota)
    assert compiled("c")(5) == 10


def test_numba_s_own_switch_runs_a_learner_as_python(shell, monkeypatch):
    line = "run -t reversal:repetitions=20 -l q-learning --runs 3"
    compiled = shell(line)
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert (shell(line).stdout, compiled.returncode) == (compiled.stdout, 0)
