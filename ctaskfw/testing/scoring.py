"""The checks that an evaluator scores the items and trials that it should."""

from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.experiment import Experiment, Item, Phase
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.trials import Array, Rng, Space
from ctaskfw.testing.evaluators import Case
from ctaskfw.testing.rules import Rule, require, rule_maker, snapshot

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_ITEMS = [Item(f"i{n}", response="XYYX"[n], input=[n / 4, 1]) for n in range(4)]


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


@attrs.frozen(kw_only=True)
class _Listed(Task):
    """The trials are the same however the items are listed."""

    items: tuple[Item, ...]

    def build(self, rng: Rng) -> Experiment:
        names = sorted(item.name for item in self.items if item.count)
        return Experiment(self.items, [Phase(items=names, order="fixed", repetitions=6)])


def _scores(evaluator: Any, *items: Item, run: int = 0) -> dict[str, Any]:
    return Case(evaluator, _Listed(items=items), _Settled(), run).scores()[0]


@rule(
    "experiment.answers is −1 for such an item, which as an index means the last response. Keep "
    "to record.scored."
)
def unscored_items(evaluator: Any) -> None:
    """An item without an answer, trained or not, is not scored as if it had one."""
    for count, neither in (0, None), (1, {"X": 0.5, "Y": 0.5}):
        items = (Item("odd", {}, x, count, input=[0.9, 1]) for x in (neither, "Y", "X"))
        none, last, first = (_scores(evaluator, *_ITEMS, item) for item in items)
        same = {
            name: [snapshot(none[name]) == snapshot(other[name]) for other in (last, first)]
            for name in sorted(none.keys() & last.keys() & first.keys())
        }
        # A number for each response, such as hits and false alarms, leaves out the other's items.
        for name in same if [False, True] not in same.values() else ():
            require(same[name] != [True, False], f"'{name}' counts it as having the last response")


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
