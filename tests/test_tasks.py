"""Each task against its paper's table, written out here independently."""

from collections import Counter
from itertools import product

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ctaskfw
from ctaskfw import Experiment, Item, Phase, Task, UsageError
from ctaskfw.contracts import validity
from ctaskfw.simulation.holdout import Holdout
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.testing import strategies
from support import experiment, names, plan, plugin, quick

X_ITEMS = {"A1", "B1", "A4", "B4", "C2", "D2", "C3", "D3"}
LABELLED = [
    "double-context", "double-context-32", "double-context-32:schedule=joint", "weather",
    "weather:encoding=factors", "weather-probabilistic", "hierarchical-rule", "five-four",
    *(f"six-types:type={n}" for n in range(1, 7)),
]  # fmt: skip


def answers(task, run=0):
    built = experiment(task, run)
    return {
        name: built.responses[k]
        for name, k in zip(built.names, built.answers, strict=True)
        if k >= 0
    }


def test_double_context():
    assert answers("double-context") == {
        s + c: "X" if s + c in X_ITEMS else "Y" for s in "ABCD" for c in "1234"
    }
    built = experiment("double-context")
    assert built.inputs[built.find(["B3"])].tolist() == [[0, 1, 0, 0, 0, 0, 1, 0]]
    assert len(plan("double-context:holdout=A1+B1").lessons[0].trials) == 2800


def test_double_context_32():
    table = answers("double-context-32")
    assert all(
        table[new + c] == table[old + c]
        for old, new in zip("ABCD", "EFGH", strict=True)
        for c in "1234"
    )
    assert {name for name in table if table[name] == "X" and name < "E"} == X_ITEMS
    first, second = plan("double-context-32").lessons
    assert (set(first.items), set(second.items)) == (set(range(16)), set(range(16, 32)))
    (joint,) = plan("double-context-32:schedule=joint").lessons
    assert (set(joint.items), joint.trials.space.n_inputs) == (set(range(32)), 12)


def test_weather():
    outcomes = dict(
        zip(
            [f"P{n}" for n in range(1, 9)],
            ["sun", "rain", "sun", "rain", "sun", "sun", "rain", "rain"],
            strict=True,
        )
    )
    probes = {"F1-left": "sun", "F1-right": "rain", "F2-F3": "sun", "F2-F4": "rain"}
    assert answers("weather") == answers("weather:encoding=factors") == outcomes | probes
    built = experiment("weather")
    assert {built.names[i] for i in np.flatnonzero(built.groups["undetermined"])} == {
        "F2-left",
        "F2-right",
        "F1-F3",
        "F1-F4",
    }
    assert [item.levels["side fractal"] for item in built.items[:8:3]] == [
        ("F1 left",),
        ("F1 right",),
        ("F2 left",),
    ]
    assert np.bincount(ctaskfw.train("weather", "chance").blocks).tolist() == [32] * 9


def test_the_weather_encoding_decides_linear_separability():
    results = quick("weather:encoding=positions,factors", "lp")
    assert results.mean("train_error", task="weather:encoding=positions").mean == 0
    assert results.values("train_error", task="weather:encoding=factors").min() > 0


@pytest.mark.parametrize("run", range(3))
def test_weather_probabilistic(run):
    (lesson,) = plan("weather-probabilistic", run).lessons
    rain, sun = lesson.trials.counts().T
    assert sun.tolist() == [17, 7, 24, 2, 10, 3, 17, 2, 3, 2, 5, 2, 4, 2]
    assert rain.tolist() == [2, 2, 2, 7, 2, 3, 2, 17, 3, 10, 4, 24, 5, 17]
    cards = lesson.trials.space.inputs
    assert sun @ cards / ((sun + rain) @ cards) == pytest.approx([0.2, 0.4, 0.6, 0.8])
    assert np.maximum(sun, rain).sum() / 200 == 0.83
    assert set(experiment("weather-probabilistic").names) - set(
        answers("weather-probabilistic")
    ) == {"0110", "1001"}
    assert np.bincount(lesson.blocks(np.arange(len(lesson.items)))).tolist() == [50] * 4


def test_hierarchical_rule():
    expected = {
        f"{c}-s{s}-o{o}": f"R{s if c == 'red' else o}"
        for c, s, o in product(("red", "blue"), "123", "123")
    }
    assert answers("hierarchical-rule") == expected
    assert np.bincount(ctaskfw.train("hierarchical-rule", "chance").blocks).tolist() == [60] * 6


def test_each_run_draws_a_flat_rule():
    tables = [
        experiment("hierarchical-rule:rule=flat", run).answers.reshape(2, 3, 3) for run in range(20)
    ]
    assert len({table.tobytes() for table in tables}) == 20
    for table in tables:
        assert np.bincount(table.ravel()).tolist() == [6, 6, 6]
        assert (table[0] == table[1]).sum() == 3
        assert all(np.ptp(half, axis=axis).any() for half in table for axis in (0, 1))


@pytest.mark.parametrize(
    ("number", "categories"),
    list(enumerate(["AAAABBBB", "AABBBBAA", "AAABBABB", "AAABABBB", "AAABBBBA", "ABBABAAB"], 1)),
)
def test_six_types(number, categories):
    task = f"six-types:type={number}"
    assert "".join(answers(task).values()) == categories
    assert experiment(task).inputs[:, 1::2].tolist() == [
        list(bits) for bits in product((0, 1), repeat=3)
    ]
    items = plan(task).lessons[0].items
    assert sorted(items[:8]) == sorted(items[8:16]) == list(range(8))
    assert all(np.bincount(block).tolist() == [2] * 8 for block in items.reshape(16, 16))


def test_five_four():
    features = [
        "1110",
        "1010",
        "1011",
        "1101",
        "0111",
        "1100",
        "0110",
        "0001",
        "0000",
        "1001",
        "1000",
        "1111",
        "0010",
        "0101",
        "0011",
        "0100",
    ]
    built = experiment("five-four")
    assert ["".join(map(str, item.levels.values())) for item in built.items] == features
    assert "".join(answers("five-four").values()) == "AAAAABBBB"
    assert built.counts.tolist() == [[1] * 9 + [0] * 7]
    people = [78, 88, 81, 88, 81, 16, 16, 12, 3, 59, 31, 94, 34, 50, 62, 16]
    assert [round(100 * built.human[f"p[{name}:A]"]) for name in built.names] == people


def test_picture_sets():
    rows = plan("bars-and-stripes").lessons[0].trials.inputs
    patterns = [np.tile(bits, (3, 1)) for bits in product((0, 1), repeat=3)]
    assert Counter(map(tuple, rows)) == Counter(
        tuple(each.ravel()) for p in patterns for each in (p, p.T)
    )
    assert (experiment("shifting-bar").inputs == np.eye(9)).all()
    shapes = experiment("shapes")
    assert shapes.inputs.shape == (15 * 15 + 2 * 17 * 14, 400)
    assert set(shapes.inputs.sum(axis=1)) == {20, 12}


@pytest.mark.parametrize("task", [*LABELLED, "bars-and-stripes", "shifting-bar", "shapes:size=8"])
@given(data=st.data())
def test_symmetries_hold_and_are_closed_under_composition(task, data):
    built = experiment(task)
    first, second = (data.draw(st.sampled_from(built.symmetries)) for _ in range(2))
    assert first.then(second) in built.symmetries
    for item, k in product(range(len(built.items)), range(len(built.responses))):
        assert (
            built.probabilities[item, k]
            == built.probabilities[first.items[item], first.responses[k]]
        )


@pytest.mark.parametrize("task", [each for each in LABELLED if each != "five-four"])
def test_responses_are_balanced(task):
    built = experiment(task)
    assert np.ptp(built.counts.sum(axis=0) @ built.probabilities) == pytest.approx(0)


def test_the_double_context_group_and_its_classes():
    built = experiment("double-context")
    validity.symmetries_hold(built)
    assert Counter(each.responses for each in built.symmetries) == {(0, 1): 32, (1, 0): 32}
    for size, classes, sets in (1, 1, 16), (2, 8, 120), (3, 16, 560), (4, 57, 1820):
        found = Holdout((f"classes-{size}",), built).classes()
        assert (len(found), sum(len(Holdout(words, built).members) for words in found)) == (
            classes,
            sets,
        )


@given(data=st.data(), name=st.sampled_from(LABELLED), run=st.integers(0, 99))
def test_no_held_out_item_is_trained(data, name, run):
    held = data.draw(strategies.holdouts(plugin("task", name)))
    planned = plan(f"{name}:holdout={'+'.join(held) or 'none'}", run)
    built = planned.layout.experiment
    for lesson in planned.lessons:
        assert not {built.names[item] for item in lesson.items} & set(held)
        assert (lesson.trials.inputs == built.inputs[lesson.items]).all()
        assert (built.probabilities[lesson.items, lesson.trials.responses] > 0).all()
    assert not {tuple(row) for row in planned.layout.space.inputs} & {
        tuple(built.inputs[i]) for i in built.find(held)
    }


def test_random_holdouts_are_drawn_for_each_run():
    drawn = [
        plan("double-context:holdout=any-3:repetitions=1", run).layout.held for run in range(30)
    ]
    assert {len(held) for held in drawn} == {3}
    assert len(set(drawn)) > 25
    built = experiment("double-context")
    alike = {
        plan("double-context:holdout=like-A1+B1:repetitions=1", run).layout.held
        for run in range(80)
    }
    assert {"+".join(built.names[i] for i in held) for held in alike} == {
        f"{a}{c}+{b}{c}" for a, b in ("AB", "CD") for c in "1234"
    }


def test_outcomes_are_unbiased_when_counts_cannot_be_exact():
    class Coin(Task):
        def build(self, rng):
            return Experiment(
                [Item("coin", {"side": 1}, {"a": 0.3, "b": 0.7}, count=2)], [Phase(order="fixed")]
            )

    trials = Planner(Coin(repetitions=20_000)).plan(Streams(0, 0)).lessons[0].trials
    assert trials.responses.mean() == pytest.approx(0.7, abs=0.01)


def test_a_probe_that_would_be_trained_under_another_name_is_refused():
    class Twins(Task):
        def build(self, rng):
            return Experiment(
                [
                    Item(name, {"f": level}, "XY"[level - 1])
                    for name, level in zip("abc", (1, 1, 2), strict=True)
                ]
            )

    with pytest.raises(
        UsageError, match="'a' is held out, but its input would be trained as item 'b'"
    ):
        quick(Twins(holdout="a"), "chance")


def test_every_task_with_every_learner_is_done_or_skipped():
    def short(name):
        if name == "shapes":
            return "shapes:size=8:repetitions=1"
        return f"{name}:repetitions={12 if experiment(name).worlds else 2}"

    tasks = list(map(short, names("task")))
    results = quick(
        [*tasks, "hierarchical-rule:feedback=reward:repetitions=2"], names("learner"), runs=1
    )
    assert len(results.cells) == (len(tasks) + 1) * len(names("learner"))
    assert {entry.status for entry in results.entries} == {"done", "skipped"}
    assert all(entry.reason for entry in results.problems)


def listed(*items, **phase):
    return type("Listed", (Task,), {"build": lambda *_: Experiment(items, [Phase("p", **phase)])})


def test_a_fixed_order_is_as_written_and_text_is_one_item():
    items = [Item(name, {"cue": name}, "XY"[name == "B"]) for name in ("A", "B", "AB")]
    record = ctaskfw.train(
        listed(*items, items=list("BBBA"), order="fixed", repetitions=2), "lookup"
    )
    assert record.items.tolist() == [1, 1, 1, 0] * 2
    assert ctaskfw.train(listed(*items, items="AB"), "lookup").trained.tolist() == [0, 0, 1]


def test_a_task_with_one_response_is_refused():
    with pytest.raises(UsageError, match=r"no learner could be wrong.*responses=\['X', 'other'\]"):
        quick(listed(Item("a", {"cue": 1}, "X"), Item("b", {"cue": 2}, "X")), "lookup")


def test_independent_outcomes_vary_between_passes_and_balanced_ones_do_not():
    coin = Item("coin", {"side": 1}, {"a": 0.5, "b": 0.5}, count=2)
    sums = {
        kind: set(
            ctaskfw.train(listed(coin, outcomes=kind), "lookup").outcomes.reshape(-1, 2).sum(1)
        )
        for kind in ("balanced", "independent")
    }
    assert sums == {"balanced": {1}, "independent": {0, 1, 2}}


@pytest.mark.parametrize("learner", ["rescorla-wagner", "mlp:rate=3:epochs=1"])
def test_training_to_a_criterion_and_then_a_test(learner):
    class Criterion(Task):
        def build(self, rng):
            items = [Item(c, response=r, cues=[c]) for c, r in ("AX", "BY")]
            test = Phase("test", ["A", "AB"], "none", repetitions=3)
            probe = Item("AB", cues=["A", "B"], count=0)
            return Experiment([*items, probe], [Phase("train", criterion=(9, 10)), test])

    tested = ctaskfw.train(Criterion, learner)
    (trained,) = tested.earlier
    tens = np.convolve(trained.responses == trained.outcomes, np.ones(10), "valid")
    assert tens[-1] >= 9 > tens[:-1].max(initial=0)
    assert (len(tested.log), tested.log.taught.any()) == (6, False)
    np.testing.assert_array_equal(trained.probabilities, tested.probabilities)


def test_a_task_with_one_response_is_refused_until_the_other_is_named(here):
    (here / "one.csv").write_text("cue,response\na,yes\nb,yes\n")
    with pytest.raises(UsageError, match=r"responses=yes\+other"):
        ctaskfw.train("one.csv", "chance")
    assert (ctaskfw.train("one.csv:responses=yes+no", "chance").probabilities == 0.5).all()


def test_a_task_may_change_the_default_of_a_common_parameter():
    @attrs.frozen(kw_only=True)
    class Rewarded(ctaskfw.Task):
        feedback: str = ctaskfw.param("reward", choices=("label", "reward"))
        quantities: str = "raw"
        first: str | None = None

        def build(self, rng):
            items = [ctaskfw.Item(x, {"size": size}, x) for x, size in (("X", 1e2), ("Y", 3e2))]
            phases = [ctaskfw.Phase("first", feedback=self.first), ctaskfw.Phase("second")]
            return ctaskfw.Experiment(items, phases)

    def feedback(**given):
        record = ctaskfw.train(Rewarded(**given), "q-learning")
        assert record.experiment.inputs.max() == 300
        return record.earlier[0].feedback, record.feedback

    assert feedback() == ("reward", "reward")
    assert feedback(feedback="label") == ("label", "label")
    assert feedback(first="reward") == ("reward", "label")  # It has placed the feedback itself.
