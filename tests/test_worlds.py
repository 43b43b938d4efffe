"""Each task that answers back against its protocol, written out here independently."""

import sys
from collections import Counter
from itertools import groupby

import attrs
import gymnasium
import numpy as np
import pytest

import ctaskfw
from ctaskfw import UsageError
from ctaskfw.simulation.guessing import guessed
from ctaskfw_evaluators import Perseveration
from support import experiment, plan, quick


def guesses(task, runs=1, phase=0, expert=False):
    """Compiled, unless the player must be shown the best response."""
    return [
        guessed(plan(task, run), phase, 10**6, expert, compiled=not expert) for run in range(runs)
    ]


def test_arms_pay_independently_with_their_chances():
    (log,) = guesses("bandit:arms=3:means=0.1+0.9+0.5:repetitions=30000")
    assert [log.rewards[log.responses == k].mean() for k in range(3)] == pytest.approx(
        [0.1, 0.9, 0.5], abs=0.02
    )
    assert set(log.best) == {1}


def test_gershmans_bandit():
    logs = guesses("bandit:payout=gaussian:schedule=blocks", 100)
    assert all(log.rows.tolist() == np.arange(20).repeat(10).tolist() for log in logs)
    arms = [
        log.rewards[(log.rows == b) & (log.responses == k)]
        for log in logs
        for b in range(20)
        for k in (0, 1)
    ]
    assert np.var([own[0] for own in arms if len(own)]) == pytest.approx(100 + 10, rel=0.08)
    assert np.mean([own.var(ddof=1) for own in arms if len(own) > 1]) == pytest.approx(10, rel=0.08)


def test_a_drifting_bandit_changes_its_best_arm():
    assert set(guesses("bandit:arms=3:schedule=drifting:repetitions=3000")[0].best) == {0, 1, 2}


def test_reversals_follow_a_streak_or_a_count():
    log = ctaskfw.train("reversal:repetitions=5000", "q-learning").log
    streak, best = 0, log.best[0]
    for response, called in zip(log.responses, log.best, strict=True):
        assert called == best
        streak = streak + 1 if response == best else 0
        streak, best = (0, 1 - best) if streak == 10 else (streak, best)
    assert [log.rewards[(log.responses == log.best) == x].mean() for x in (1, 0)] == pytest.approx(
        [0.8, 0.2], abs=0.04
    )
    assert {len(list(run)) for _, run in groupby(guesses("reversal:every=25")[0].best)} == {25}


def test_selection():
    def pairs(log):
        return Counter("".join(np.array(list("ABCDEF"))[row]) for row in log.options)

    trainings = []
    for run in range(40):
        test = ctaskfw.train("selection", "q-learning:gain=2", run=run)
        trainings.append(log := test.earlier[0].log)
        met = []
        for start in range(0, len(log), 60):
            block = log[start : start + 60]
            assert pairs(block) == {"AB": 20, "CD": 20, "EF": 20}
            met.append(all(np.bincount(block.responses, minlength=6)[::2] >= [13, 12, 10]))
        assert not any(met[:-1])
        assert met[-1] or len(met) == 6
        assert (len(pairs(test.log)), set(pairs(test.log).values()), test.log.taught.any()) == (
            15,
            {4},
            False,
        )
    chosen, paid = (
        np.concatenate([getattr(x, name) for x in trainings]) for name in ("responses", "rewards")
    )
    assert [paid[chosen == k].mean() for k in range(6)] == pytest.approx(
        [0.8, 0.2, 0.7, 0.3, 0.6, 0.4], abs=0.06
    )


def test_iowa():
    losses = [
        {3: 150, 5: 300, 7: 200, 9: 250, 10: 350},
        {9: 1250},
        dict.fromkeys((3, 5, 7, 9, 10), 50),
        {10: 250},
    ]
    (log,) = guesses("iowa:repetitions=400")
    for deck, (win, lost) in enumerate(zip((100, 100, 50, 50), losses, strict=True)):
        earned = log.rewards[log.responses == deck]
        assert earned[:10].tolist() == [win - lost.get(card, 0) for card in range(1, 11)]
        assert set(earned[:60].reshape(6, 10).sum(axis=1)) == {-250 if deck < 2 else 250}
    assert len(guesses("iowa")[0]) == 100


def test_two_step():
    assert len(guesses("two-step")[0]) == 250
    (log,) = guesses("two-step:repetitions=40000")
    assert (set(log.rows[::2]), set(log.rewards[::2]), set(log.rewards[1::2])) == ({0}, {0}, {0, 1})
    assert np.mean(log.rows[1::2] == log.responses[::2] + 1) == pytest.approx(0.7, abs=0.01)
    world, rng = experiment("two-step").worlds[0], np.random.default_rng(0)
    state, chances = world.start(rng), []
    for step in range(6000):
        world.respond(state, world.show(state, rng), 0, rng)
        chances += [state[0].copy()] * (step % 2)
    assert 0.25 <= np.min(chances) < 0.26 < 0.74 < np.max(chances) <= 0.75
    assert np.diff(chances, axis=0).std() == pytest.approx(0.025, rel=0.05)


def test_set_size():
    last = ctaskfw.train("set-size", "rlwm")
    blocks = [*last.earlier, last]
    assert sorted(len(block.log.space.inputs) for block in blocks) == [2, 2, 3, 3, 4, 4, 5, 5, 6, 6]
    for block in blocks:
        assert set(np.bincount(block.log.rows)) == {12}
        assert (block.log.probabilities[0] == pytest.approx(1 / 3)) and set(block.log.answers) == {
            -1
        }
        assert (
            block.log.rewards == (block.responses == block.experiment.answers[block.items])
        ).all()


def test_card_sorting_and_its_measures():
    for run in range(10):
        record = ctaskfw.train("card-sorting", "attention-shift", run=run)
        rules = streak = perseverative = 0
        for x, pile, reward in zip(
            record.log.inputs, record.responses, record.log.rewards, strict=True
        ):
            card = x.reshape(3, 4).argmax(axis=1)
            assert rules < 6
            assert reward == (pile == card[rules % 3])
            perseverative += rules > 0 and not reward and pile == card[(rules - 1) % 3]
            streak = streak + 1 if reward else 0
            rules, streak = (rules + 1, 0) if streak == 10 else (rules, streak)
        assert rules == 6 or len(record.log) == 128
        scores = Perseveration().evaluate(record)
        assert (scores["rules_completed"], scores["perseverative_errors"]) == (rules, perseverative)


def test_ax_cpt():
    (log,) = guesses("ax-cpt:repetitions=20000")
    pairs = ["ABXY"[cue] + "ABXY"[probe] for cue, probe in log.rows.reshape(-1, 2)]
    shares = {pair: count / 20000 for pair, count in Counter(pairs).items()}
    assert shares == pytest.approx({"AX": 0.7, "AY": 0.1, "BX": 0.1, "BY": 0.1}, abs=0.01)
    assert log.answers.reshape(-1, 2).tolist() == [[0, pair == "AX"] for pair in pairs]


def test_12_ax():
    (log,) = guesses("12-ax:repetitions=8000")
    ends, pairs, lengths = np.flatnonzero(np.diff(log.episodes)) + 1, Counter(), Counter()
    for rows, answers in zip(np.split(log.rows, ends), np.split(log.answers, ends), strict=True):
        digit, *letters = ("12ABCXYZ"[row] for row in rows)
        own = [a + b for a, b in zip(letters[::2], letters[1::2], strict=True)]
        target = {"1": "AX", "2": "BY"}[digit]
        assert answers.tolist() == [0, *(x for pair in own for x in (0, pair == target))]
        pairs.update(own)
        lengths[len(own)] += 1
    assert set(pairs) == {a + b for a in "ABC" for b in "XYZ"}
    assert [pairs[x] / pairs.total() for x in ("AX", "BY")] == pytest.approx([0.25] * 2, abs=0.01)
    assert {n: count / 8000 for n, count in lengths.items()} == pytest.approx(
        dict.fromkeys((1, 2, 3, 4), 0.25), abs=0.02
    )
    assert 1 - log.answers.mean() == pytest.approx(0.896, abs=0.005)


@pytest.mark.parametrize(
    "task", ["bandit:arms=4", "reversal", "selection", "card-sorting", "12-ax"]
)
def test_guessing_scores_chance(task):
    results = quick(f"{task}:repetitions=60", "chance")
    assert results.mean("error").mean == pytest.approx(results.about().chance)


def test_a_gymnasium_environment_is_a_task():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    spec = "gym:id=FrozenLake-v1:is_slippery=false"
    learner = "q-learning:start=1:gain=100:rate=1"
    named, given = (ctaskfw.train(task, learner).log for task in (spec, lake))
    assert named.responses.tolist() == given.responses.tolist()
    assert named.rewards[named.episodes >= 180].sum() >= 18


def test_action_masks_and_truncation():
    log = ctaskfw.train("gym:id=Taxi-v4:repetitions=2:max_episode_steps=7", "q-learning").log
    assert (len(log), log.options.all(), log.options[np.arange(14), log.responses].all()) == (
        14,
        False,
        True,
    )
    assert np.flatnonzero(log.columns.truncated).tolist() == [6, 13]
    assert (log.columns.following >= 0).all()


def test_environments_that_cannot_serve_are_refused():
    class Unseeded(gymnasium.Wrapper):
        def step(self, action):
            observation, _, *rest = self.env.step(action)
            return observation, np.random.default_rng().random(), *rest

    with pytest.raises(UsageError, match="does not repeat itself"):
        quick(Unseeded(gymnasium.make("FrozenLake-v1")), "q-learning")
    with pytest.raises(UsageError, match="must be Discrete"):
        quick("gym:id=Pendulum-v1", "q-learning")


def test_inputs_that_are_drawn_afresh():
    @attrs.frozen(kw_only=True)
    class Larger(ctaskfw.World):
        responses = "first", "second"
        factors = {"a": float, "b": float}  # noqa: RUF012

        def show(self, state, rng):
            a, b = rng.random(), rng.random()
            return ctaskfw.present((a, b), best=b > a)

    results = quick(Larger(feedback="label"), ["rescorla-wagner", "q-learning"])
    assert results.mean("error", "rescorla-wagner").mean < 0.15
    assert "draws them afresh" in results.problems[0].reason


def test_without_gymnasium_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(ctaskfw.UsageError, match="extra 'gym'"):
        ctaskfw.run("gym", "chance", jobs=0)
