import attrs
import numpy as np
import pytest
from sklearn.linear_model import Ridge

import ctaskfw
from ctaskfw import testing
from ctaskfw_evaluators import Representation, TrialsToCriterion
from support import experiment, names, quick

LISTS = [name for name in names("task") if experiment(name).items]
LABELLED = [name for name in LISTS if experiment(name).responses and name != "set-size"]


@attrs.frozen
class Table:
    """Answers each input with a fixed row of probabilities."""

    task: str
    rows: object = None

    def init(self, space, rng):
        built = experiment(self.task)
        rows = (
            built.probabilities + ~built.probabilities.any(axis=1, keepdims=True)
            if self.rows is None
            else np.array(self.rows)
        )
        return {x.tobytes(): row / row.sum() for x, row in zip(built.inputs, rows, strict=True)}

    def learn(self, state, trials, rng):
        return state

    def predict(self, state, inputs):
        return np.array([state[x.tobytes()] for x in inputs])


@pytest.mark.parametrize("task", LABELLED)
def test_right_answers_score_0_and_guessing_scores_chance(task):
    results = quick(task, [Table(task), "chance"], "learning-curve", runs=1)
    assert results.mean("error", "table").mean == 0
    for metric in "error", "train_error", "expected_error", "mean_error":
        assert results.mean(metric, "chance").mean == pytest.approx(
            1 - 1 / len(experiment(task).responses)
        )


def test_errors_by_hand():
    rows = [[0.5, 0.5], [0.2, 0.8], [0.9, 0.1], [0.6, 0.4], [0.6, 0.4], [0, 1], [0, 1], [0, 1]]
    results = quick("six-types:holdout=1+2", Table("six-types", tuple(map(tuple, rows))), "items")
    assert results.mean("error").mean == (0.5 + 1 + 1) / 8
    assert results.mean("probe_error").mean == 0.75
    assert results.mean("train_error").mean == pytest.approx(1 / 6)
    assert results.mean("expected_error").mean == pytest.approx((0.5 + 0.8 + 0.1 + 0.4 + 0.6) / 8)
    assert results.mean("p[2:B]").mean == 0.8


def test_groups_and_phases_are_scored_apart():
    results = quick("double-context-32", "lookup", "forgetting")
    assert [
        results.mean(m, phase="first").mean
        for m in ("error", "train_error", "error[set 1]", "error[set 2]")
    ] == [0.25, 0, 0, 0.5]
    assert results.mean("error").mean == results.mean("forgetting").mean == 0
    weather = quick("weather", "lookup")
    assert (
        weather.mean("error[determined]").mean
        == weather.mean("confidence[undetermined]").mean
        == 0.5
    )
    assert "error[undetermined]" not in set(weather.frame.metric)


def test_forgetting_is_the_rise_in_error():
    results = quick("double-context-32", "dbn-lp", "forgetting")
    rise = results.values("error[set 1]") - results.values("error[set 1]", phase="first")
    assert rise.min() > 0
    assert (results.values("forgetting") == rise).all()


def test_the_curve_uses_predictions_from_before_feedback():
    results = quick("six-types", "lookup", "learning-curve")
    assert [
        each.mean for each in results.family("block_error", "lookup", "six-types").values()
    ] == [0.25] + [0] * 15


def test_a_plain_learner_gets_a_curve_and_a_batch_learner_a_reason():
    @attrs.frozen
    class Plain:
        def init(self, space, rng):
            return np.zeros((space.n_inputs, space.n_responses))

        def learn(self, weights, trials, rng):
            for x, target in zip(trials.inputs, trials.targets, strict=True):
                weights += 0.1 * np.outer(x, target - x @ weights)  # In place, on purpose.
            return weights

        def predict(self, weights, inputs):
            odds = np.exp(5 * inputs @ weights)
            return odds / odds.sum(axis=1, keepdims=True)

    @attrs.frozen
    class Twice(Plain):
        def learn(self, weights, trials, rng):
            return Plain.learn(self, Plain.learn(self, weights, trials, rng), trials, rng)

    results = quick(
        "six-types:type=3", [Plain, "rescorla-wagner:rate=0.1", Twice, "dbn"], "learning-curve"
    )
    np.testing.assert_allclose(
        results.values("mean_error", "plain"), results.values("mean_error", "rescorla-wagner")
    )
    assert [(str(e.learner), e.status, e.reason[:41]) for e in results.problems] == [
        (name, "skipped", "the learner does not learn trial by trial") for name in ("twice", "dbn")
    ]
    assert len(results.values("error", "dbn")) == 2


@pytest.mark.parametrize("streak", [1, 5, 32, 300])
def test_trials_to_criterion(streak):
    record = ctaskfw.train("six-types:type=3", "alcove")
    marks = "".join(
        "+" if right else "-"
        for right in record.responses == record.experiment.answers[record.items]
    )
    start = marks.find("+" * streak)
    expected = {"reached_criterion": start >= 0}
    expected |= {"trials_to_criterion": start + streak} if start >= 0 else {}
    assert TrialsToCriterion(streak=streak).evaluate(record) == expected


def test_representation_equals_the_plain_calculation():
    record = ctaskfw.train("double-context:repetitions=20", "mlp:hidden=6")
    found = Representation().evaluate(record)
    (activity,) = record.learner.activity(record.state, record.experiment.inputs)
    centred, contexts = activity - activity.mean(axis=0), np.arange(16) % 4
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    same, cosines = contexts[:, None] == contexts, unit @ unit.T
    assert found["similarity[1:context]"] == pytest.approx(
        cosines[same & ~np.eye(16, dtype=bool)].mean() - cosines[~same].mean()
    )
    ridge = Ridge(alpha=0.001 * (centred**2).sum())
    guesses = [
        ridge.fit(np.delete(activity, i, 0), np.delete(np.eye(4)[contexts], i, 0))
        .predict(activity[[i]])
        .argmax()
        for i in range(16)
    ]
    assert found["decoding[1:context]"] == np.mean(guesses == contexts)


def test_the_likelihood_is_summed_over_rows_and_reconstruction_is_a_mean():
    results = quick(
        "bars-and-stripes",
        ["rbm:rate=0:init_sd=0:visible_bias=0", "mlp"],
        ["log-likelihood", "reconstruction"],
    )
    assert results.mean("log_likelihood", "rbm").mean == pytest.approx(16 * 9 * np.log(0.5))
    assert results.mean("reconstruction_error", "rbm").mean == 0.25
    assert [entry.reason for entry in results.problems] == [
        "the learner does not learn from unlabelled data"
    ]


def test_a_criterion_that_is_never_met_gives_no_number_of_trials():
    results = quick("six-types:repetitions=1", "lookup", "trials-to-criterion")
    assert "trials_to_criterion" not in set(results.frame.metric)
    assert "trials_to_criterion  not reached" in repr(results)


def test_every_evaluator_has_its_plot():
    general = quick(
        ["double-context-32:repetitions=3", "bars-and-stripes", "five-four"],
        ["mlp:epochs=2", "dbn:hidden=5:epochs=2"],
        names("evaluator"),
    )
    tasks = "selection", "iowa", "two-step", "set-size", "card-sorting", "ax-cpt"
    special = quick(tasks, "q-learning")
    assert general.ok
    drawn = {*general.figures(), *special.figures()}
    assert drawn == {"matrix", *names("evaluator")} - {"error"}


def test_a_reversal_is_scored_by_its_latest_phase():
    class Reversal(ctaskfw.Task):
        def build(self, rng):
            rows = zip(("a1", "b1", "a2", "b2", "c"), "ababc", "XYYXX", strict=True)
            items = [ctaskfw.Item(name, {"cue": cue}, answer) for name, cue, answer in rows]
            return ctaskfw.Experiment(
                items,
                [ctaskfw.Phase("first", ["a1", "b1", "c"]), ctaskfw.Phase("second", ["a2", "b2"])],
            )

    results = quick(Reversal, "rescorla-wagner", "forgetting")
    assert [results.mean("error", phase=phase).mean for phase in ("first", "second")] == [0, 0]
    assert results.mean("forgetting").mean == pytest.approx(2 / 3)
    assert "failed" not in {outcome.status for outcome in testing.check(Reversal(repetitions=2))}
