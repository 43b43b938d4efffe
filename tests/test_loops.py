"""The two loops and their stages, against values worked out by hand."""

from math import log

import attrs
import numpy as np
import pytest

import ctaskfw
from ctaskfw import Experiment, Item, Phase, earn, present
from ctaskfw.fitting.methods.free import Free
from ctaskfw.fitting.methods.likelihood import Likelihood
from ctaskfw.simulation import loops
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.simulation.log import Log, with_blank
from ctaskfw.simulation.randomness import Streams
from ctaskfw.testing.problems import categories


@pytest.fixture(autouse=True)
def as_python():
    """`test_compiling` holds the compiled loops to these."""
    with interpreting():
        yield


@attrs.frozen
class Fixed:
    feedback = "label", "reward"
    chances: tuple[float, ...] = (1.0, 0.0, 0.0)

    def init(self, space, rng):
        return ()

    def act(self, state, x):
        return self.chances

    def update(self, state, x, outcome):
        pass


@attrs.frozen(kw_only=True)
class Script(ctaskfw.World):
    """Trial t shows `shows[t]` and earns `earns[t]`."""

    responses = "a", "b", "c"
    shows: tuple = (present(),)
    earns: tuple = (earn(1),)
    factors: dict = attrs.Factory(dict)
    criterion: object = None

    def start(self, rng):
        return np.zeros(2, int)

    def show(self, counts, rng):
        counts[0] += 1
        return self.shows[(counts[0] - 1) % len(self.shows)]

    def respond(self, counts, shown, response, rng):
        counts[1] += 1
        return self.earns[(counts[1] - 1) % len(self.earns)]

    def build(self, rng):
        return Experiment(phases=[Phase(world=self, criterion=self.criterion)])


def played(learner=None, repetitions=4, **script):
    return ctaskfw.train(Script(repetitions=repetitions, **script), learner or Fixed()).log


@pytest.mark.parametrize(
    ("chances", "expected"), [((0.5, 0.1, 0.4), [0, 0.2, 0.8]), ((1.0, 0.0, 0.0), [0, 0.5, 0.5])]
)
def test_probabilities_are_over_what_is_on_offer(chances, expected):
    found = played(Fixed(chances), shows=(present(options=(1, 2)),))
    assert found.probabilities[0] == pytest.approx(expected)


def test_a_uniform_number_draws_no_impossible_response():
    table = np.array([[0, 0.25, 0.75 - 1e-9, 0]])
    drawn = [loops.choose(table, 0, chance) for chance in (0, 0.24, 0.25, 1 - 1e-12)]
    assert drawn == [1, 1, 2, 2]


@pytest.mark.parametrize("chances", [(0.5, 0.4, 0.0), (0.6, 0.6, -0.2), (0.5, 0.501, 0.0)])
def test_what_is_no_distribution_is_refused(chances):
    with pytest.raises(ValueError, match="must be 0 or more and sum to 1"):
        played(Fixed(chances))


def test_episodes_go_on_are_cut_off_and_end_the_phase():
    shows = tuple(present((n,)) for n in range(6))
    earns = earn(0, done=False), earn(2, truncated=True), earn(3), earn(4, over=True)
    found = played(repetitions=9, shows=shows, earns=earns, factors={"n": range(6)})
    assert (found.rows.tolist(), found.episodes.tolist()) == ([0, 1, 3, 4], [0, 0, 1, 2])
    assert found.columns.following.tolist() == [1, 2, -1, -1]
    assert (found.rewards.tolist(), set(found.answers)) == ([0, 2, 3, 4], {-1})


def test_the_limit_on_steps_is_for_each_episode(monkeypatch):
    monkeypatch.setattr(loops, "EPISODE_STEPS", 3)
    assert len(played(earns=(earn(0, done=False),) * 2 + (earn(1),))) == 12
    with pytest.raises(ValueError, match="did not end"):
        played(earns=(earn(0, done=False),) * 3 + (earn(1),))


@pytest.mark.parametrize(
    ("criterion", "trials"), [(1, 1), (2, 5), (3, 6), ((3, 4), 5), ((1, 2), 2), (4, 12)]
)
def test_a_criterion_counts_the_scored_trials(criterion, trials):
    shows = tuple(present(best=best) for best in (0, 1, 0, -1, 0, 0, 1))
    assert len(played(repetitions=12, shows=shows, criterion=criterion)) == trials


def test_levels_and_quantities_become_inputs():
    shows = present((1, 2)), present((0, 1))
    listed = played(shows=shows, factors={"a": "xy", "b": "uvw"})
    assert listed.inputs[:2].tolist() == [[0, 1, 0, 0, 1], [1, 0, 0, 1, 0]]
    shows = present((0.5, 1, -2.0)), present((0.25, 0, 3.0))
    drawn = played(shows=shows, factors={"size": float, "a": "xy", "more": float})
    assert drawn.inputs[:2].tolist() == [[0.5, 0, 1, -2], [0.25, 1, 0, 3]]


@pytest.mark.parametrize(
    ("shown", "message"),
    [
        *((present((level,)), "do not fit") for level in (-1, 2, 0.5, np.nan)),
        *((present((0,), options=(k,)), "numbers of its 3") for k in (-1, 3, 0.5)),
        *((present((0,), best=k), "not on offer") for k in (-2, 3)),
        (present((0,), options=(1, 0, 1)), "look like a mask"),
        (present(), "a level of each of 1"),
    ],
)
def test_what_cannot_be_shown_is_refused(shown, message):
    with pytest.raises(ValueError, match=message):
        played(shows=(shown,), factors={"a": "xy"})


def test_a_list_pays_for_the_answer_and_a_world_tells_its_best():
    class Two(ctaskfw.Task):
        def build(self, rng):
            items = [Item(name, {"cue": name}, name) for name in "abc"]
            return Experiment(items, [Phase(order="fixed", repetitions=1)])

    found = ctaskfw.train(Two, Fixed()).log
    assert (found.rewards.tolist(), found.answers.tolist()) == ([1, 0, 0], [0, 1, 2])
    assert set(played(shows=(present(best=0),), feedback="label").answers) == {0}
    with pytest.raises(ValueError, match="needs a best response"):
        played(feedback="label")


def test_a_step_with_no_choice_is_told_its_one_response_and_is_not_scored():
    found = played(shows=(present(options=(2,)),), feedback="label")
    assert set(found.answers) == {2}
    assert np.isnan(found.errors).all()


@attrs.frozen
class Leaning(Fixed):
    lean: float = ctaskfw.param(0.5, 0, 1)

    def act(self, state, x):
        if self.lean > 0.9:
            raise ctaskfw.Diverged("too far")
        return self.lean, 1 - self.lean, 0.0


@attrs.frozen
class LeaningInPhases:
    lean: float = ctaskfw.param(0.5, 0, 1)

    def init(self, space, rng):
        return ()

    def learn(self, state, trials, rng):
        return state

    def predict(self, state, inputs):
        return np.array([Leaning(lean=self.lean).act(state, x) for x in inputs])


@pytest.mark.parametrize(
    ("learner", "is_interpreted"), [(Leaning, False), (Leaning, True), (LeaningInPhases, True)]
)
def test_a_likelihood_sums_over_blocks_and_survives_long_ones(learner, is_interpreted):
    def block(responses):
        space = categories(1, responses=3)
        found = Log.blank(space, with_blank(space.inputs), np.zeros(len(responses), int))
        found.columns.responses[:] = responses
        return found

    blocks = [block([0, -1, 2]), block([0] * 999 + [1])]
    with interpreting(is_interpreted):
        likelihood = Likelihood(Free(learner(), {"lean": (0, 1)}), blocks, Streams(0, 0))
        values = np.array([[0.25], [0.25], [0.25], [0.95]])
        found = likelihood(values, np.array([1, 4, 1003, 1003]))
        whole = likelihood(values[:1])
    ruled_out = -log(loops.FLOOR)
    expected = [log(4), 2 * log(4) + ruled_out, 1000 * log(4) + ruled_out + log(4 / 3), np.inf]
    assert (found.tolist(), whole[0]) == (pytest.approx(expected), pytest.approx(expected[2]))
