"""The checks that an evaluator does not go by the order of things."""

import ast
import re
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.experiment import Item
from ctaskfw.contracts.trials import Array
from ctaskfw.testing import source, strategies
from ctaskfw.testing.rules import Rule, require, rule_maker
from ctaskfw.testing.standins import ITEMS, Scripted, Summing, scores_on

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)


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
        items = tuple(attrs.evolve(x, response=labels["XY".index(str(x.response))]) for x in ITEMS)
        learner = Scripted(limit, mirrored=labels == "YX")
        found = scores_on(evaluator, *items, learner=learner)
        swapped = {f"[{label}]": f"[{'XY'[n]}]" for n, label in enumerate(labels)}
        kept = (name for name in found if name[-3:] in swapped or name in shares)
        return {name[:-3] + swapped.get(name[-3:], name[-3:]): found[name] for name in kept}

    for limit in 0, 0.3:
        usual, mirrored = scores(limit, "XY"), scores(limit, "YX")
        for name in sorted(usual.keys() | mirrored.keys()):
            values = usual.get(name, np.nan), mirrored.get(name, np.nan)
            require(np.allclose(*values), f"'{name}' is {values[0]}, and in the mirror {values[1]}")


@rule(
    "One array is masked by record.scored, and another is sliced or left whole.",
    lambda evaluator: st.sampled_from(strategies.range_ends(evaluator)),  # Noise may be off there.
    count=8,
)
def any_order_of_items(evaluator: Any) -> None:
    """A single number does not depend on where an item without an answer stands in the list."""
    odd = Item("odd", count=0, input=[0.9, 1])
    last, first = scores_on(evaluator, *ITEMS, odd), scores_on(evaluator, odd, *ITEMS)
    again = scores_on(evaluator, *ITEMS, odd, run=1)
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
    for name, value in scores_on(evaluator, *items, learner=Summing(), run=run).items():
        if not np.ndim(value):
            found.setdefault(name.partition("[")[0], []).append(value)
    return {name: sorted(own) for name, own in found.items() if len(own) == inputs.shape[1]}
