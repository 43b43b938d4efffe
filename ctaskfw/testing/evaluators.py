"""The checks of an evaluator."""

from contextlib import suppress
from difflib import get_close_matches
from functools import cache, partial
from itertools import product
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.experiment import Experiment, Phase
from ctaskfw.contracts.trials import Rng
from ctaskfw.contracts.world import Shown, World, earn, present
from ctaskfw.matrix.job import evaluate
from ctaskfw.registry.discovery import Registry
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.simulation.runs import History, simulate
from ctaskfw.testing import strategies
from ctaskfw.testing.generators import global_seed, require_own_seeds
from ctaskfw.testing.problems import showing
from ctaskfw.testing.rules import Broken, Rule, on_worker, require, rule_maker, snapshot
from ctaskfw.testing.strategies import FactorialTask

RULES: list[Rule] = []
_USUAL_SITUATIONS = 30
# Between them they have every optional ability, and none.
_LEARNERS = {
    "lookup": {},
    "chance": {},
    "rescorla-wagner": {},
    "mlp": {"hidden": 3, "epochs": 2},
    "rbm": {"hidden": 3, "epochs": 2},
}


@cache
def _learner(name: str) -> Any:
    return Registry().find("learner", name).cls(**_LEARNERS[name])


@attrs.frozen
class Case:
    evaluator: Any
    task: Any
    learner: Any
    run: int

    def history(self) -> History:
        return simulate(self.learner, Planner(self.task).plan(Streams(0, self.run)))

    def scores(self, history: History | None = None) -> list[dict[str, Any]]:
        return [evaluate(self.evaluator, record) for record in history or self.history()]

    def __str__(self) -> str:
        return f"{self.evaluator!r}\n{self.task!r}\n{self.learner!r}, run {self.run}"


@st.composite
def cases(draw: st.DrawFn, evaluator: Any) -> Case:
    task = draw(strategies.factorial_tasks())
    task = attrs.evolve(
        task,
        holdout=draw(strategies.holdouts(task, 2)),
        phases=draw(st.integers(1, 2)),
        transfer=draw(st.booleans()),
        feedback=draw(st.sampled_from([None, None, "reward"])),
    )
    learner = _learner(draw(st.sampled_from(list(_LEARNERS))))
    return Case(
        draw(strategies.hyperparameters(evaluator)), task, learner, draw(st.integers(0, 1000))
    )


rule = rule_maker(RULES, cases)


@rule(
    "A mean of nothing (no probes, say) or over items that are unscored (see record.scored), or "
    "the logarithm of a probability of 0.",
    count=60,
)
def numbers(case: Case) -> None:
    """evaluate returns finite numbers by name; those declared as proportions lie in 0 to 1."""
    for scores in case.scores():
        for name, value in scores.items():
            if name.partition("[")[0] in declared_names(case.evaluator, "proportions"):
                require(np.all((value >= -1e-9) & (value <= 1 + 1e-9)), f"'{name}' is {value}")


@attrs.frozen(kw_only=True)
class _Uneven(FactorialTask):
    """Its phases have one answer only, then a single trial, then everything, and then a test."""

    def build(self, rng: Rng) -> Experiment:
        items = super().build(rng).items
        first = [item.name for item in items if item.response == items[0].response]
        phases = [Phase("one answer", first), Phase("one trial", first[:1], repetitions=1)]
        return Experiment(items, [*phases, Phase("all"), Phase("test", feedback="none")])


@attrs.frozen(kw_only=True)
class _OneAnswer(FactorialTask):
    def build(self, rng: Rng) -> Experiment:
        return Experiment(super().build(rng).items[::2], responses=("R0", "R1"))


@rule(
    "A mean of nothing: a phase may lack an answer, a second trial, or feedback. Leave the metric "
    "out there.",
    st.just,
    count=1,
)
def numbers_in_any_phase(evaluator: Any) -> None:
    """It gives finite numbers in a phase of one answer, or of one trial, and in a test."""
    for kind, first in product((_Uneven, _OneAnswer), (0, 1)):
        task = kind(levels=(2, 2), answers=(first, 1 - first) * 2, repetitions=5)
        with showing(case := Case(evaluator, task, _learner("rescorla-wagner"), 0)):
            case.scores()


@attrs.frozen(kw_only=True)
class Tested(FactorialTask):
    def build(self, rng: Rng) -> Experiment:
        test = Phase("test", feedback="none", repetitions=40)
        return Experiment(super().build(rng).items, [Phase(), test])


@rule("Skip gives up every phase. Return {} for a phase that lacks its metrics.", st.just, count=1)
def a_test_loses_nothing(evaluator: Any) -> None:
    """A test that follows does not make it give up the numbers that it has for the training."""
    case = Case(evaluator, Tested(levels=(2, 2), answers=(0, 0, 1, 1)), _learner("lookup"), 0)
    training, test = case.history()
    if evaluate(evaluator, training):
        try:
            evaluate(evaluator, test)
        except Skip as reason:
            raise Broken(f"it skips the test: {reason}") from None


@rule("It draws from somewhere other than record.rng(), or keeps something from an earlier run.")
def same_seed(case: Case) -> None:
    """One record gives the same numbers, and global random state is neither used nor changed."""
    with global_seed(1):
        first = snapshot(case.scores())
    attrs.evolve(case, run=case.run + 1).scores()
    with global_seed(2):
        require(snapshot(case.scores()) == first, "two evaluations of one run differ")


@rule("It changes record.state in place, which would spoil the next phase. Work on a copy.")
def keeps_record(case: Case) -> None:
    """The record is not altered."""
    history = case.history()
    before = snapshot(history)
    case.scores(history)
    require(snapshot(history) == before, "the record has changed")


@rule("A seed is written into the code, so all runs share their luck. Use record.rng().", count=8)
def seed_matters(case: Case) -> None:
    """What is random varies with the run."""
    require_own_seeds(case.evaluator, lambda run: attrs.evolve(case, run=run).scores())


@attrs.frozen(kw_only=True)
class _Graded(World):
    responses = "left", "right"
    goes_on: float

    def show(self, state: None, rng: Rng) -> Shown:
        return present(best=1)

    def respond(self, state: None, shown: Shown, response: int, rng: Rng) -> Any:
        return earn(rng.normal(response / 2), done=rng.random() >= self.goes_on)


def in_a_world(evaluator: Any, goes_on: float, run: int) -> list[dict[str, Any]]:
    with interpreting():
        return Case(evaluator, _Graded(goes_on=goes_on), _learner("rescorla-wagner"), run).scores()


def behaviour(evaluator: Any, situation: int) -> list[dict[str, Any]]:
    """On longer runs, from poor to nearly perfect; and last of all with graded rewards, in episodes
    of one step or more."""
    if situation >= _USUAL_SITUATIONS and situation % 2:
        return in_a_world(evaluator, 0.6 * (situation % 4 == 1), situation)
    rng, responses = np.random.default_rng(situation), 2 + situation % 2
    answers = tuple(
        rng.permutation(6) % responses if situation % 3 else np.arange(6) // 2 % responses
    )
    task = FactorialTask(
        levels=(3, 2),
        answers=answers,
        phases=1 + situation // 3 % 2,
        repetitions=(3, 12, 40)[situation // 2 % 3],
        holdout=("a0b0",) * (situation % 4 > 0),
    )
    learner = _learner(list(_LEARNERS)[situation % len(_LEARNERS)])
    return Case(evaluator, task, learner, situation).scores()


@rule(
    "A metric compares something with itself, is a constant or is rounded to one, or `proportions` "
    "misspells a name.",
    st.just,
    count=1,
)
def informative(evaluator: Any) -> None:
    """Its numbers vary with the task and the learner, and its proportions are among them."""
    found = _values(evaluator, range(_USUAL_SITUATIONS))
    if not found:
        raise Skip("it gives no number on these tasks")
    # The worlds are too few to show that a metric is constant, but may show that it is not.
    in_worlds = _values(evaluator, range(_USUAL_SITUATIONS, _USUAL_SITUATIONS + 4))
    for name, values in found.items():
        varies = len(values | in_worlds.get(name, set())) > 1
        require(varies, f"'{name}' is the same on every task, for every learner")
    for name in declared_names(evaluator, "proportions"):
        require(
            name in found or not get_close_matches(name, found, cutoff=0.8),
            f"no metric is called '{name}'",
        )


def _values(evaluator: Any, situations: range) -> dict[str, set[bytes]]:
    found: dict[str, set[bytes]] = {}
    for situation in situations:
        with suppress(Skip):
            for scores in behaviour(evaluator, situation):
                for name, value in scores.items():
                    found.setdefault(name.partition("[")[0], set()).add(np.asarray(value).tobytes())
    return found


def _interpreted(own: list[Case]) -> list[object]:
    found = []
    for case in own:
        with interpreting(), suppress(Skip):
            found.append(case.scores())
    return snapshot(found)


@rule("It holds something that cannot be pickled, or keeps a cache from another run.", count=2)
def reaches_a_worker(case: Case) -> None:
    """Another process, which has seen no other run, gives the same numbers."""
    task = FactorialTask(levels=(5, 2), answers=(0, 1, 1, 0, 1) * 2, repetitions=3)
    own = [case, *(Case(case.evaluator, task, _learner(name), 2000) for name in _LEARNERS)]
    there = on_worker(partial(_interpreted, own), case.evaluator)
    _interpreted([attrs.evolve(each, run=each.run + n) for n in (1, 0) for each in own[::-1]])
    require(_interpreted(own) == there, "the numbers differ on a worker")
