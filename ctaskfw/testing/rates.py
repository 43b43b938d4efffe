"""The checks of a learner's learning rates."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from typing import Any

import attrs
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters, rates
from ctaskfw.testing.problems import (
    categories,
    lower_rates,
    main_feedback,
    otherwise,
    taught,
)
from ctaskfw.testing.rules import Rule, require, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_OTHER_RATES = re.compile("lapse|decay|forget|drop|explor|guess|hazard|base|error|noise|leak")
_MAIN_RATES = "rate", "learning_rate", "lr"


@rule("The rate weighs the old value and not the new, as in rate · old + (1 − rate) · new.")
def learns_by_its_rate(learner: Any) -> None:
    """With a far lower learning rate, the first trials change it no more than before."""
    names = [name for name in rates(type(learner)) if not _OTHER_RATES.search(name)]
    lower = lower_rates(learner, names, by=50)
    if not lower or any(getattr(learner, name) is None for name in names):
        raise Skip("it has no learning rate with a value")
    changes = []
    for each in learner, attrs.evolve(learner, **lower):
        runs = [taught(each, categories(2), (0, 1), 1, main_feedback(learner), s) for s in range(4)]
        changes.append(
            sum(abs(case.result() - case.output(case.start())).mean() for case in runs) / 4
        )
    seen = f"its predictions move by {changes[0]:.3g}, and by {changes[1]:.3g} with {lower}"
    require(changes[1] <= 1.02 * changes[0] + 1e-3, seen, example=runs[0])


@rule("The rate multiplies both a velocity or a change, and then the step as well.")
def learns_by_its_rate_once(learner: Any) -> None:
    """Half of a small learning rate changes its predictions half as much, and not a quarter."""
    declared = parameters(type(learner))
    for name in rates(type(learner)):
        if (rate := getattr(learner, name)) and not declared[name].low:
            changes = []
            for each in rate / 20, rate / 40, 0.0:
                slow = attrs.evolve(learner, **{name: each})
                case = taught(slow, categories(2), (0, 1), 1, main_feedback(learner))
                changes.append(case.output(case.after(case.start(), case.trials[:1])))
            larger, smaller = (abs(each - changes[2]).max() for each in changes[:2])
            is_square = smaller > 1e-12 and 3.8 < larger / smaller < 4.2
            require(not is_square, f"they change with the square of '{name}'", example=case)


@rule(
    "An update, such as that of a bias, is not multiplied by the rate; or `rate or default` takes "
    "0 for no rate."
)
def learns_by_its_rate_throughout(learner: Any) -> None:
    """With learning rates of 0 it does not follow a change of the answers, unless another parameter
    is in charge of that."""
    feedback, declared = main_feedback(learner), parameters(type(learner))
    still = _at_an_end(learner, rates(type(learner)))

    def gain(of: Any, answers: tuple[int, int], is_a_change: bool = False) -> float:
        """How much likelier the answers are after a phase that teaches them, than the opposite."""
        case = taught(of, categories(2), answers, 20, feedback)
        phases, found = (case.trials, otherwise(case.trials, slice(None))), []
        for last, before in phases, phases[::-1]:
            state = case.after(case.start(), before) if is_a_change else case.start()
            found.append(case.output(case.after(state, last)))
        return float((found[0] - found[1])[[0, 1], answers].mean())

    if feedback == "none" or still == learner or gain(still, (0, 0), is_a_change=True) < 0.3:
        return
    for name, end in product(declared, ("low", "high")):
        with suppress(ValueError, ArithmeticError):
            stiller, other = (_at_an_end(each, [name], end) for each in (still, learner))
            if gain(stiller, (0, 0), is_a_change=True) < 1e-9 < gain(other, (0, 1)):
                return
    # Another rate, such as that of attention, may rightly leave the main learning alone.
    is_main = any(each.learning_rate and name in _MAIN_RATES for name, each in declared.items())
    is_main |= 3 * gain(still, (0, 1)) < gain(learner, (0, 1)) > 0.3
    require(not is_main, "it still follows them", example=still)


def _at_an_end(learner: Any, names: Iterable[str], end: str = "low") -> Any:
    """With those parameters at 0, or at the top of their ranges, where they can be."""
    declared = parameters(type(learner))
    floats = {name: declared[name] for name in names if declared[name].kind is float}
    if end == "high":
        return attrs.evolve(learner, **{n: x.high for n, x in floats.items() if x.high is not None})
    return attrs.evolve(learner, **{n: 0.0 for n, x in floats.items() if (x.low or 0) <= 0})
