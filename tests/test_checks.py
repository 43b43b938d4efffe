import attrs
import pytest
from hypothesis import given

import broken_plugins as broken
from ctaskfw import UsageError, testing
from ctaskfw.testing import checking, strategies
from ctaskfw_learners import Alcove
from support import ROOT, names

BROKEN = {"learner": broken.LEARNERS, "task": broken.TASKS, "evaluator": broken.EVALUATORS}


@testing.parametrize_checks(
    *names("task"), *names("learner"), *names("evaluator"), ROOT / "tasks" / "berries.csv"
)
def test_every_built_in(check):
    check()


@pytest.mark.parametrize(
    "plugin",
    [each for kind in BROKEN.values() for each in kind],
    ids=lambda each: f"{each.__name__}-{each.breaks}",
)
def test_a_broken_plugin_is_caught(plugin):
    (check,) = (each for each in testing.checks_for(plugin) if each.rule.name == plugin.breaks)
    with pytest.raises(
        testing.CheckFailed, match=r"(?s)Rule: .+Seen: .+Likely cause: .+Counter-example:"
    ):
        check()


def test_every_check_has_a_broken_plugin():
    for kind, plugins in BROKEN.items():
        assert {each.breaks for each in plugins} == {rule.name for rule in checking._RULES[kind]}


@pytest.mark.parametrize("plugin", [broken.Sound, broken.SoundWithADict])
def test_a_correct_learner_passes(plugin):
    outcomes = testing.check_learner(plugin)
    assert [outcome.check.rule.name for outcome in outcomes if outcome.status != "passed"] == [
        "shortcuts-agree"
    ]


def test_the_counter_example_is_shrunk():
    (outcome,) = (
        each for each in testing.check(broken.InPlace) if each.check.rule.name == "keeps-state"
    )
    assert "factors with [2] levels, 2 responses, seed 0" in outcome.detail
    assert outcome.detail.count(" response ") == 1


def test_the_kind_specific_checks_raise():
    with pytest.raises(testing.CheckFailed, match="unique-names"):
        testing.check_task(broken.TASKS[1])
    with pytest.raises(testing.CheckFailed, match="numbers"):
        testing.check_evaluator(broken.EVALUATORS[0])


def test_a_misspelt_invariant_is_an_error():
    class Misspelt(broken.SoundWithADict):
        invariants = ("chunk",)

    with pytest.raises(UsageError, match="Did you mean 'chunks'"):
        testing.checks_for(Misspelt)


def test_the_command_gives_a_line_per_check_and_reasons(cli):
    result = cli("check chance")
    assert result.exit_code == 0
    assert "passed  chance same-seed\n" in result.stdout
    assert "skipped chance learns: it learns nothing, by design" in result.stdout
    assert cli(["check", "unlearns", "--plugin", broken.__file__]).exit_code == 1


@given(strategies.hyperparameters(Alcove, keep=["form"]))
def test_drawn_hyperparameters_are_valid(learner):
    attrs.validate(learner)
    assert learner.form == "nosofsky"


def test_one_error_is_reported_once():
    class NoReturn(broken.SoundWithADict):
        def learn(self, state, trials, rng):
            pass

    (failure,) = (
        each
        for each in testing.check(NoReturn)
        if each.status == "failed" and each.error == "ValueError"
    )
    assert "learn returned None" in failure.detail
