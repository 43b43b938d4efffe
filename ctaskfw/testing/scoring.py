"""The checks that an evaluator scores the items and trials that it should."""

import ast
import re
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.experiment import Experiment, Item, Phase
from ctaskfw.contracts.onetrial import softmax
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.trials import Array, Rng, Space
from ctaskfw.testing import source
from ctaskfw.testing.evaluators import Case, in_a_world
from ctaskfw.testing.meanings import DISCOUNTS, halved, named
from ctaskfw.testing.rules import Rule, require, rule_maker, snapshot

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_ITEMS = [Item(f"i{n}", response="XYYX"[n], input=[n / 4, 1]) for n in range(4)]
_LATE = re.compile(r"(?<![a-z])(late|final|asymptot(e|ic))(?![a-z])")


@attrs.frozen
class _Settled:
    """It learns nothing, so that only the task changes what is scored."""

    def init(self, space: Space, rng: Rng) -> tuple[()]:
        return ()

    def act(self, state: tuple[()], x: Array) -> Array:
        second = 0.15 + 0.8 * min(max(x[0], 0), 1)  # An evaluator may ask about any input.
        return np.array([1 - second, second])

    def update(self, state: tuple[()], x: Array, outcome: Any) -> None:
        pass

    def activity(self, state: Any, inputs: Array) -> list[Array]:
        return [np.sin(np.outer(inputs.sum(axis=1), (1, 2, 5)))]


@attrs.frozen
class _Summing(_Settled):
    """All inputs count alike."""

    def act(self, state: tuple[()], x: Array) -> Array:
        return softmax(np.array([0, x.sum() - 2]))


@attrs.frozen(kw_only=True)
class _Listed(Task):
    """The trials are the same however the items are listed."""

    items: tuple[Item, ...]
    repetitions: int = 6

    def build(self, rng: Rng) -> Experiment:
        names = sorted(item.name for item in self.items if item.count)
        return Experiment(self.items, [Phase(items=names, order="fixed")])


def _scores(evaluator: Any, *items: Item, run: int = 0) -> dict[str, Any]:
    return Case(evaluator, _Listed(items=items), _Settled(), run).scores()[0]


@rule(
    "experiment.answers is −1 for such an item, which as an index means the last response. Keep "
    "to record.scored."
)
def unscored_items(evaluator: Any) -> None:
    """An item without an answer, trained or not, is not scored as if it had one."""
    without = _scores(evaluator, *_ITEMS)
    for count, neither in (0, None), (1, {"X": 0.5, "Y": 0.5}):
        items = (Item("odd", {}, x, count, input=[0.9, 1]) for x in (neither, "Y", "X"))
        none, last, first = (_scores(evaluator, *_ITEMS, item) for item in items)
        same = {
            name: [snapshot(none[name]) == snapshot(other[name]) for other in (last, first)]
            for name in sorted(none.keys() & last.keys() & first.keys())
        }
        # A number for each response, such as hits and false alarms, leaves out the other's items.
        for name in same if [False, True] not in same.values() else ():
            is_left_out = snapshot(none[name]) == snapshot(without.get(name))
            seen = f"'{name}' counts it as having the last response"
            require(is_left_out or same[name] != [True, False], seen)


@attrs.frozen
class _Certain(_Settled):
    """No chance is left in its responses, so that other trials leave them as they are."""

    def act(self, state: tuple[()], x: Array) -> Array:
        return np.array([x[0] <= 0.3, x[0] > 0.3], float)


@rule(
    "log.best is −1 for such a trial, which is unequal to every response. Leave it out.",
    applies=lambda x: source.uses(x, "best") and not source.uses(x, "rewards"),
)
def unscored_trials(evaluator: Any) -> None:
    """A trial with no best response is not scored as if the first, or the last, were best, nor
    as an error of a learner that makes none."""

    def scores(*answers: Any, learner: Any = _Certain) -> dict[str, Any]:
        more = (Item("odd", {}, each, input=[0.9, 1]) for each in answers)
        return Case(evaluator, _Listed(items=(*_ITEMS, *more)), learner(), 0).scores()[0]

    perfect, with_it = (scores(*x, learner=_Lapsing) for x in ((), [{"X": 0.5, "Y": 0.5}]))
    for name in sorted(
        set(declared_names(evaluator, "proportions")).intersection(perfect, with_it)
    ):
        is_lowered = np.all(perfect[name] == 1) and np.any(with_it[name] < 1)
        require(not is_lowered or "scored" in name, f"'{name}' falls from 1 to {with_it[name]}")
    without, none = scores(), scores({"X": 0.5, "Y": 0.5})
    others = scores("X"), scores("Y")
    for name in sorted(set(none).intersection(without, *others)):
        like = [snapshot(none[name]) == snapshot(each[name]) for each in (without, *others)]
        # With either answer, the trial would leave one of a pair such as hits and false alarms.
        is_of_a_pair = any(snapshot(without[name]) == snapshot(each[name]) for each in others)
        require(like[0] or not (is_of_a_pair and any(like)), f"'{name}' counts it")


@attrs.frozen
class _Lapsing(_Settled):
    """It is sure and right, except on one trial."""

    lapse: int = -1

    def init(self, space: Space, rng: Rng) -> Any:
        return np.zeros(1)

    def act(self, clock: Any, x: Array) -> Array:
        second = abs((0.1 < x[0] < 0.6) - 0.999 * (clock[0] == self.lapse))
        return np.array([1 - second, second])

    def update(self, clock: Any, x: Array, outcome: Any) -> None:
        clock += 1


@rule("A slice is the wrong way round, as [:-n] and [n:] are for [-n:].")
def early_and_late(evaluator: Any) -> None:
    """A metric that is called late does not count the first trial and leave out the last, nor one
    that is called early the reverse; and of such a pair, the late one does not begin in the first
    half."""
    task = _Listed(items=tuple(_ITEMS), repetitions=50)
    never, *lapses = (Case(evaluator, task, _Lapsing(t), 0).scores()[0] for t in (-1, 0, 98, 199))
    counts = {
        name: [snapshot(never[name]) != snapshot(each[name]) for each in lapses]
        for name in sorted(set(never).intersection(*lapses))
    }
    for name, (first, middle, last) in counts.items():
        if _LATE.search(name):
            require(last or not first, f"'{name}' goes by the first trial")
            is_paired = counts.get(_LATE.sub("early", name)) == [True, False, False]
            require(not (is_paired and middle), f"'{name}' counts trial 99 of 200")
        require(first or not last or "early" not in name.split("_"), f"'{name}' goes by the last")


@attrs.frozen
class _Scripted(_Settled):
    """It makes the second response to the inputs below a limit or, `mirrored`, to the others."""

    limit: float
    mirrored: bool

    def act(self, state: tuple[()], x: Array) -> Array:
        second = (x[0] < self.limit) != self.mirrored
        return np.array([not second, second], float)


def _singles_out_a_response(evaluator: Any) -> bool:
    """As a measure of bias does, with `== 1` or `[:, self.signal]`."""
    code = (ast.unparse(x.node) for x in source.places(evaluator, ast.Compare | ast.Subscript))
    of_values = (each for each in code if not re.search(r"diff\(|len\(|size|shape|sum\(", each))
    return any(re.search(r"([=!]= |, )(-?\d|self\.)", each) for each in of_values)


@rule(
    "Responses are numbered among those that were made, as np.unique does, or their numbers are "
    "taken for amounts."
)
def any_order_of_responses(evaluator: Any) -> None:
    """When two responses change places, a number for each, as name[label], follows its response;
    and a proportion stays as it is, unless the code singles a response out."""
    shares = [] if _singles_out_a_response(evaluator) else declared_names(evaluator, "proportions")

    def scores(limit: float, labels: str) -> dict[str, Any]:
        items = tuple(attrs.evolve(x, response=labels["XY".index(str(x.response))]) for x in _ITEMS)
        learner = _Scripted(limit, mirrored=labels == "YX")
        found = Case(evaluator, _Listed(items=items), learner, 0).scores()[0]
        swapped = {f"[{label}]": f"[{'XY'[n]}]" for n, label in enumerate(labels)}
        kept = (name for name in found if name[-3:] in swapped or name in shares)
        return {name[:-3] + swapped.get(name[-3:], name[-3:]): found[name] for name in kept}

    for limit in 0, 0.3:
        usual, mirrored = scores(limit, "XY"), scores(limit, "YX")
        for name in sorted(usual.keys() | mirrored.keys()):
            values = usual.get(name, np.nan), mirrored.get(name, np.nan)
            require(np.allclose(*values), f"'{name}' is {values[0]}, and in the mirror {values[1]}")


@rule("One array is masked by record.scored, and another is sliced or left whole.")
def any_order_of_items(evaluator: Any) -> None:
    """A single number does not depend on where an item without an answer stands in the list."""
    odd = Item("odd", count=0, input=[0.9, 1])
    last, first = _scores(evaluator, *_ITEMS, odd), _scores(evaluator, odd, *_ITEMS)
    again = _scores(evaluator, *_ITEMS, odd, run=1)
    for name in sorted(last.keys() & first.keys() & again.keys()):
        if not np.ndim(last[name]) and last[name] == again[name]:  # It is not random.
            seen = f"'{name}' is {last[name]} if it stands last, and {first[name]} if first"
            require(np.isclose(last[name], first[name]), seen)


@rule("One array is changed for each input in turn, and the changes pile up. Copy it each time.")
def any_order_of_inputs(evaluator: Any) -> None:
    """A number for each input, as name[i], does not depend on the order of the inputs."""
    # With two sizes, so that a list which merely happens to be as long is left out.
    for name in sorted(_bound_to_order(evaluator, 5) & _bound_to_order(evaluator, 7)):
        require(False, f"'{name}' has other values when the inputs are reversed")


def _bound_to_order(evaluator: Any, size: int) -> set[str]:
    inputs = np.random.default_rng(0).random((4, size))
    forward, backward = (_for_each_input(evaluator, each) for each in (inputs, inputs[:, ::-1]))
    is_random = forward != _for_each_input(evaluator, inputs, run=1)
    both = set() if is_random else forward.keys() & backward.keys()
    return {name for name in both if not np.allclose(forward[name], backward[name])}


def _for_each_input(evaluator: Any, inputs: Array, run: int = 0) -> dict[str, list[float]]:
    """The metrics that have as many values as there are inputs, with those in order of size."""
    items = tuple(Item(f"i{n}", {}, "XYYX"[n], input=x) for n, x in enumerate(inputs))
    found: dict[str, list[float]] = {}
    for name, value in Case(evaluator, _Listed(items=items), _Summing(), run).scores()[0].items():
        if not np.ndim(value):
            found.setdefault(name.partition("[")[0], []).append(value)
    return {name: sorted(own) for name, own in found.items() if len(own) == inputs.shape[1]}


def _discounts_episodes(evaluator: Any) -> bool:
    return bool(named(evaluator, DISCOUNTS)) and source.uses(evaluator, "episodes")


@rule("Episodes are split one step early or late.", applies=_discounts_episodes)
def discounts_only_the_future(evaluator: Any) -> None:
    """If it goes by episodes, and each has one step, its discount makes no difference."""
    for name, less in halved(evaluator, DISCOUNTS):
        usual, other = (in_a_world(each, 0, 0)[0] for each in (evaluator, less))
        for metric in sorted(usual.keys() & other.keys()):
            require(np.allclose(usual[metric], other[metric]), f"'{metric}' changes with '{name}'")
