import pytest
from hypothesis import given, settings

import broken_details as details
import broken_plugins as broken
import broken_slips
import broken_tasks
import broken_trials
from ctaskfw import UsageError, testing
from ctaskfw.testing import checking, strategies
from ctaskfw_learners import Mackintosh
from support import ROOT, TwoRates, names

AHEAD = (
    "stops-at-the-end looks-at-options credit-stays-inside looks-at-every-row looks-past-a-cut-off"
)
RANDOM = "favours-no-response favours-no-input forgets-the-oldest settles-over-phases"
BROKEN = {
    "learner": broken.LEARNERS + broken_trials.LEARNERS + broken_slips.LEARNERS + details.LEARNERS,
    "task": broken_tasks.TASKS + broken_slips.TASKS + details.TASKS,
    "evaluator": broken_tasks.EVALUATORS + broken_slips.EVALUATORS + details.EVALUATORS,
    "effect": broken_tasks.EFFECTS,
}


@pytest.mark.parametrize("name", dict.fromkeys(name for kind in BROKEN for name in names(kind)))
def test_every_built_in(name):
    outcomes = list(testing.check(name))
    assert [str(each) for each in outcomes if each.status == "failed"] == []


def test_a_task_file_passes():
    assert {each.status for each in testing.check(ROOT / "tasks" / "berries.csv")} <= {
        "passed",
        "skipped",
    }


@pytest.mark.parametrize(
    "plugin",
    [each for kind in BROKEN.values() for each in kind],
    ids=lambda each: f"{each.__name__}-{each.breaks}",
)
def test_a_broken_plugin_is_caught(plugin):
    (check,) = (each for each in testing.checks_for(plugin) if each.rule.name == plugin.breaks)
    form = r"(?s)Rule: .+Seen: .+Likely cause: .+Counter-example:"
    with pytest.raises(testing.CheckFailed, match=form) as caught:
        check()
    assert getattr(plugin, "hint", "") in str(caught.value)


def test_every_check_has_a_broken_plugin():
    for kind, plugins in BROKEN.items():
        caught = {each.breaks for each in plugins if "[" not in each.breaks}
        assert caught == {rule.name for rule in checking.RULES[kind]} - {"gradients-cleared"}


@pytest.mark.parametrize(
    ("plugin", "skipped"),
    [
        (broken.Sound, "shortcuts-agree"),
        (broken.SoundWithADict, "learns-by-its-rate shortcuts-agree"),
        (broken.TwoLayers, "learns-by-its-rate shortcuts-agree"),
        (broken_trials.Delta, AHEAD),
        (broken_trials.Traces, "learns-by-its-rate looks-past-a-cut-off"),
        (TwoRates, f"learns-by-its-rate {AHEAD}"),
        (broken_tasks.Lights, "world-symmetries"),
        (broken_tasks.Blocking, ""),
    ],
)
def test_a_correct_plugin_passes(plugin, skipped):
    outcomes = list(testing.check(plugin))
    assert [str(each) for each in outcomes if each.status == "failed"] == []
    others = {each.check.rule.name for each in outcomes if each.status == "skipped"}
    assert others <= {*skipped.split(), *RANDOM.split()}


@pytest.mark.parametrize(
    ("plugin", "rules"),
    [
        (broken.Fading, "forgets-the-oldest settles-over-phases"),
        (broken.WithSigns, "backpropagation"),
        (broken_slips.Kalman, "units"),
        (broken_slips.Bayes, "weighs-base-rates learns-a-narrow-category"),
        (broken_slips.Decays, "decay-shrinks other-parameters-leave-nothing starts-even"),
        (broken_slips.OneBack, "foils-are-no-matches"),
        (broken_slips.Staircase, "quantities-keep-their-meaning errors-end-a-streak"),
        (broken_slips.Balloon, "best-earns-most best-beats-guessing"),
        (broken_slips.AsksFarAway, "unscored-items"),
        (broken_slips.FalseAlarms, "detection-rates"),
        (broken_slips.Lesions, "any-order-of-inputs"),
        (broken_slips.Returns, "informative parameter[discount] discounts-only-the-future"),
        (broken_trials.Echo, "remembers-within-episodes steps-add-up"),
        (broken_slips.WhenSure, "unscored-items parameter[most_items]"),
        (broken_slips.BaseRates, "learns learns-three-responses"),
        (broken_slips.Reverses, "clocks-are-right clocks-go-round"),
        (broken_tasks.Doors, "pay-and-change-are-apart changes-reach-all"),
        (broken_tasks.Baited, "best-earns-most best-pays-a-guesser"),
        (details.Noisy, "noise-goes-both-ways"),
        (details.Valenced, "good-and-bad-news"),
        (details.Forgetful, "fading-favours-the-recent"),
        (details.Biased, "learns-by-its-rate-throughout"),
        (details.TestsHypotheses, "learns learns-from-every-input"),
        (details.NextLight, "pay-and-change-are-apart"),
        (details.Majority, "learns learns-three-responses learns-with-a-spare-response"),
        (details.BlueIsOptional, "shows-everything"),
        (details.Actor, "learns-among-options"),
        (details.Walk, "least-values-differ episodes-start-afresh"),
        (details.Timed, "restarts-only-at-an-end cut-off-alike"),
        (details.TwoDown, "streaks-start-again"),
        (details.Windows, "early-and-late"),
        (details.Entropy, "bits-and-nats"),
        (details.Detection, "unscored-trials numbers-in-any-phase"),
        (details.Shares, "any-order-of-responses"),
    ],
)
def test_the_mended_twin_of_a_broken_plugin_passes(plugin, rules):
    checks = [each for each in testing.checks_for(plugin) if each.rule.name in rules.split()]
    assert [each().status for each in checks] == ["passed"] * len(rules.split())


def test_a_threshold_of_a_half_is_taken_as_meant():
    (check,) = (x for x in testing.checks_for(details.Binary) if x.rule.name == "learns-quantities")
    assert "inputs > 0.5" in check().detail


def test_a_parameter_may_matter_only_in_long_episodes():
    (check,) = (each for each in testing.checks_for(broken_trials.Echo) if "[" in each.rule.name)
    assert check().status == "passed"


def test_the_counter_example_is_shrunk():
    (outcome,) = (
        each for each in testing.check(broken.InPlace) if each.check.rule.name == "keeps-state"
    )
    assert "factors with [2] levels, 2 responses, seed 0" in outcome.detail
    assert outcome.detail.count(" response ") == 1


def test_the_kind_specific_checks_raise():
    with pytest.raises(testing.CheckFailed, match="unique-names"):
        testing.check_task(broken_tasks.Grid)
    with pytest.raises(testing.CheckFailed, match="informative"):
        testing.check_evaluator(broken_tasks.EVALUATORS[1])
    with pytest.raises(testing.CheckFailed, match="keeps-state"):
        testing.check_learner(broken.InPlace)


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


def test_drawn_hyperparameters_span_their_ranges_and_leave_the_kept_alone():
    drawn = []
    settings(max_examples=200)(
        given(strategies.hyperparameters(Mackintosh, keep=["eta"]))(lambda x: drawn.append(x))
    )()
    gains = [each.gain for each in drawn]
    assert 0 <= min(gains) < 1 and 18 < max(gains) <= 20
    assert {each.eta for each in drawn} == {0.3}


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


def test_a_world_that_never_ends_is_not_played_again():
    (endless,) = (each for each in broken_tasks.TASKS if each.breaks == "ends")
    *_, last = testing.check(endless)
    assert (last.status, last.detail) == ("skipped", "ends must be mended first")


def test_gradients_that_pile_up_are_caught():
    torch = pytest.importorskip("torch")

    class NoZeroGrad(broken.SoundWithADict):
        def init(self, space, rng):
            return torch.zeros((space.n_inputs, space.n_responses), dtype=float)

        def learn(self, state, trials, rng):
            weights = state.detach().clone().requires_grad_()
            optimiser = torch.optim.SGD([weights], 0.1)
            for x, answer in zip(trials.inputs, trials.responses, strict=True):
                (-(torch.tensor(x) @ weights).log_softmax(0)[answer]).backward()
                optimiser.step()
            return weights.detach()

        def predict(self, state, inputs):
            return (torch.tensor(inputs) @ state).softmax(1).numpy()

    with pytest.raises(testing.CheckFailed, match="gradients-cleared"):
        testing.check_learner(NoZeroGrad)
