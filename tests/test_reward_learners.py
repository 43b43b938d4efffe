"""Models of reward and memory against their equations, their authors' fits and known effects."""

import numpy as np
import pandas as pd
import pytest

import ctaskfw
from ctaskfw import Outcome, Space, Trial
from ctaskfw_evaluators import BySetSize
from ctaskfw_learners import AttentionShift, Gru, Rlwm
from ctaskfw_learners.rewards.gru import Net, _tanh, find_gradients
from support import fit, human_data, plan, quick, rng, softmax

RLWM = {
    "subject": "subject",
    "cues": "stimulus",
    "choice": "choice",
    "correct": "correct",
    "reset": "block",
}
TWO_STEP = {
    "task": "two-step",
    "subject": "subject",
    "choice": "choice1+choice2",
    "cues": "state2",
    "reward": "win",
    "missing": "-1",
}
AUTHORS = [
    ("collins2012_rlwm", "_reward_fits", "rlwm", RLWM),
    ("collins2012_rlwm", "_habit_fits", "rlwm:form=habit", RLWM),
    ("kool2016_two_step", "_fits", "mb-mf", TWO_STEP),
]


@pytest.mark.parametrize(("name", "fits", "learner", "columns"), AUTHORS)
def test_the_authors_likelihoods_are_met_and_a_search_does_as_well(name, fits, learner, columns):
    data, theirs = human_data(f"{name}.csv"), human_data(f"{name}{fits}.csv")
    expected = pd.read_csv(theirs).nll.to_numpy()
    found = fit(data, learner, **columns, parameters=theirs).frame.nll[::2]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)
    searched = fit(pd.read_csv(data).query("subject <= 2"), learner, **columns).frame.nll[::2]
    assert (searched <= expected[:2] + 0.05).all()


def plain_q(rows, labels):
    q = dict.fromkeys(labels, 0.0)
    for offered, choice, reward in rows:
        chances = dict(zip(offered, softmax([0.7 * q[x] for x in offered]), strict=True))
        error = reward - q[choice] if choice in q else np.nan
        yield [*(chances.get(x, 0) for x in labels), error]
        if error == error:
            q[choice] += (0.1 if error < 0 else 0.4) * error


def plain_pvl(rows, labels):
    e = np.zeros(4)
    for _, choice, reward in rows:
        x, k = reward / 100, labels.index(choice)
        error = (x**0.6 if x >= 0 else -2 * (-x) ** 0.6) - e[k]
        yield [*softmax((3**0.8 - 1) * e), error]
        e[k] += 0.3 * error


def plain_orl(rows, labels):
    ev, ef, ps = np.zeros((3, 4))
    for _, choice, reward in rows:
        x, k = reward / 100, labels.index(choice)
        yield [*softmax(ev + 1.5 * ef - 0.5 * ps), x - ev[k]]
        own, other = (0.3, 0.1) if x >= 0 else (0.1, 0.3)
        chosen = ef[k] + own * (np.sign(x) - ef[k])
        ef += other * (-np.sign(x) / 3 - ef)
        ev[k], ef[k], ps[k] = ev[k] + own * (x - ev[k]), chosen, 1
        ps /= 3**0.4


def plain_kalman(rows, labels):
    mean, variance = np.zeros(2), np.full(2, 100.0)
    for _, choice, reward in rows:
        k = labels.index(choice)
        yield [*softmax(0.3 * (mean + 0.5 * np.sqrt(variance))), reward - mean[k]]
        step = variance[k] / (variance[k] + 10)
        mean[k], variance[k] = mean[k] + step * (reward - mean[k]), (1 - step) * variance[k]


Q = "q-learning:rate=0.4:negative_rate=0.1:gain=0.7"
IOWA = "steingroever2015_iowa.csv", {"choice": "deck", "reward": "win+loss"}
SELECTION = (
    "eisenberg2019_selection.csv",
    {"choice": "chosen", "reward": "reward", "options": "left+right"},
)
BANDIT = "gershman2018_bandit.csv", {"choice": "choice", "reward": "reward", "reset": "block"}
ORL = (
    "orl:reward_rate=0.3:punishment_rate=0.1:decay=0.4:"
    "frequency_weight=1.5:perseverance_weight=-0.5"
)


@pytest.mark.parametrize(
    ("source", "learner", "plain"),
    [
        (IOWA, Q, plain_q),
        (IOWA, "pvl-delta:rate=0.3:shape=0.6:consistency=0.8:loss_aversion=2", plain_pvl),
        (IOWA, ORL, plain_orl),
        (SELECTION, Q, plain_q),
        (BANDIT, Q, plain_q),
        (BANDIT, "kalman:c=100:r=10:q=0:gain=0.3:bonus=0.5", plain_kalman),
    ],
    ids=lambda each: each[0] if isinstance(each, tuple) else None,
)
def test_each_real_trial_equals_a_plain_implementation(here, no_figures, source, learner, plain):
    name, columns = source
    data = pd.read_csv(human_data(name), dtype=str)
    two = "+".join(data.subject.unique()[:2])
    fit(human_data(name), learner, subject="subject", where=f"subject={two}", out="out", **columns)
    found = pd.read_csv("out/trials.csv").query("learner != 'chance'").set_index("line")
    labels = [column[2:-1] for column in found if column.startswith("p[")]
    data = data[data.subject.isin(two.split("+")) & (data.index + 2).isin(found.index)]
    assert len(data) == len(found) >= 200
    for _, block in data.groupby(["subject", *filter(None, [columns.get("reset")])]):
        offered = (
            block[["left", "right"]].to_numpy() if "options" in columns else [labels] * len(block)
        )
        rewards = block[columns["reward"].split("+")].astype(float).sum(axis=1, skipna=False)
        expected = list(plain(zip(offered, block[columns["choice"]], rewards, strict=True), labels))
        error = "value_error" if learner == ORL else "prediction_error"
        own = found.loc[block.index + 2, [*(f"p[{x}]" for x in labels), error]]
        np.testing.assert_allclose(own, expected, atol=1e-9)


def test_q_learning_looks_ahead_within_an_episode():
    log = ctaskfw.train("two-step", "q-learning:discount=0.9:forgetting=0.1:start=0.2").log
    q = np.full((3, 2), 0.2)
    for t, (row, k) in enumerate(zip(log.rows, log.responses, strict=True)):
        assert log.probabilities[t] == pytest.approx(softmax(5 * q[row]))
        q[row, k] += 0.3 * (
            log.rewards[t] + (0 if t % 2 else 0.9 * q[log.rows[t + 1]].max()) - q[row, k]
        )
        q[row, 1 - k] += 0.1 * (0.2 - q[row, 1 - k])


def test_win_stay():
    log = ctaskfw.train("bandit:arms=3", "win-stay:lapse=0.3").log
    stays = log.probabilities[1:][np.arange(199), log.responses[:-1]]
    assert stays == pytest.approx(np.where(log.rewards[:-1], 0.8, 0.1))


def outcome(x, response=0, reward=0.0, answer=-1):
    options = np.ones(2, bool)
    return Outcome(response, reward, answer, 0 * x, False, False, 0, 0, options, options, rng())


def test_one_wrong_sort_by_colour_shifts_attention():
    learner, space = AttentionShift(0.5, 0.5, 1), plan("card-sorting").layout.space
    state, card = learner.init(space, rng()), np.eye(4)[[0, 1, 2]].ravel()
    learner.update(state, card, outcome(card))
    assert state.shares == pytest.approx([1 / 6, 5 / 12, 5 / 12])


def test_rlwm_shows_the_set_size_effect_at_the_authors_parameters():
    people = pd.read_csv(human_data("collins2012_rlwm_reward_fits.csv")).drop(
        columns=["subject", "nll"]
    )
    scores = pd.DataFrame(
        BySetSize().evaluate(ctaskfw.train("set-size", Rlwm(**row), run=run))
        for run, row in enumerate(people.to_dict("records"))
    )
    third = scores.filter(like=":3]").mean()
    assert third.is_monotonic_decreasing
    assert third.iloc[0] - third.iloc[-1] > 0.2


def test_only_planning_makes_staying_depend_on_the_transition():
    results = quick("two-step", "mb-mf:weight=0,1", runs=300)
    free, based = (
        [results.mean(m, each).mean for m in ("reward_effect", "interaction")]
        for each in results.learners
    )
    assert abs(free[1]) < 0.02 < 0.1 < free[0]
    assert abs(based[0]) < 0.02 < 0.05 < based[1]


def test_experts_find_the_hierarchical_rule_easier():
    assert (
        ctaskfw.score("experts", "hierarchical-rule", jobs=0).finding("hierarchical-rule").size
        > 0.2
    )


def test_only_a_learner_with_memory_solves_12_ax():
    results = quick("12-ax", ["gru", "lookup"], runs=4)
    assert results.values("episode_error", "gru").max() < 0.02
    assert results.values("episode_error", "lookup").min() > 0.3


def test_the_tanh_of_the_gru_is_right_to_32_bits():
    x = np.linspace(-30, 30, 6001, dtype=np.float32)
    assert list(map(_tanh, x)) == pytest.approx(np.tanh(x.astype(float)), abs=4e-7)


def test_the_gradient_of_the_gru_equals_finite_differences():
    learner, inputs, answers = Gru(hidden=3), rng().random((4, 2)), [0, 1, 1, 0]
    net = learner.init(Space(inputs, 2, ((0,), (1,))), rng())
    net = Net(*(part.astype(float) if part.dtype.kind == "f" else part for part in net))

    def loss():
        total = 0
        for t, (x, answer) in enumerate(zip(inputs, answers, strict=True)):
            total -= np.log(learner.act(net, x, Trial(0, np.ones(2, bool), t == 0, rng()))[answer])
            learner.update(net, x, outcome(x, answer=answer))
        return total

    loss()
    find_gradients(net)
    for layer in net[:3]:
        for at in np.ndindex((gradient := layer[1]).shape):
            ends = []
            for step in 1e-6, -2e-6, 1e-6:
                layer[0][at] += step
                ends.append(loss())
            assert gradient[at] == pytest.approx((ends[0] - ends[1]) / 2e-6, abs=1e-7)
