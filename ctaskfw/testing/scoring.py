"""The checks that an evaluator scores the items and trials that it should."""

import re
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.experiment import Item
from ctaskfw.testing import source
from ctaskfw.testing.evaluators import Case, in_a_world
from ctaskfw.testing.meanings import DISCOUNTS, halved, named
from ctaskfw.testing.rules import Rule, require, rule_maker, snapshot
from ctaskfw.testing.standins import ITEMS, Lapsing, Listed, Scripted, scores_on

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_LATE = re.compile(r"(?<![a-z])(late|final|asymptot(e|ic))(?![a-z])")


@rule(
    "experiment.answers is −1 for such an item, which as an index means the last response. Keep "
    "to record.scored."
)
def unscored_items(evaluator: Any) -> None:
    """An item without an answer, trained or not, is not scored as if it had one."""
    without = scores_on(evaluator, *ITEMS)
    for count, neither in (0, None), (1, {"X": 0.5, "Y": 0.5}):
        items = (Item("odd", {}, x, count, input=[0.9, 1]) for x in (neither, "Y", "X"))
        none, last, first = (scores_on(evaluator, *ITEMS, item) for item in items)
        same = {
            name: [snapshot(none[name]) == snapshot(other[name]) for other in (last, first)]
            for name in sorted(none.keys() & last.keys() & first.keys())
        }
        # A number for each response, such as hits and false alarms, leaves out the other's items.
        for name in same if [False, True] not in same.values() else ():
            is_left_out = snapshot(none[name]) == snapshot(without.get(name))
            seen = f"'{name}' counts it as having the last response"
            require(is_left_out or same[name] != [True, False], seen)


@rule(
    "log.best is −1 for such a trial, which is unequal to every response. Leave it out.",
    applies=lambda x: source.uses(x, "best") and not source.uses(x, "rewards"),
)
def unscored_trials(evaluator: Any) -> None:
    """A trial with no best response is not scored as if the first, or the last, were best, nor
    as an error of a learner that makes none."""

    # No chance is left in its responses, so other trials leave them as they are.
    certain = Scripted(0.3, mirrored=True)

    def scores(*answers: Any, learner: Any = certain) -> dict[str, Any]:
        more = (Item("odd", {}, each, input=[0.9, 1]) for each in answers)
        return scores_on(evaluator, *ITEMS, *more, learner=learner)

    perfect, with_it = (scores(*x, learner=Lapsing()) for x in ((), [{"X": 0.5, "Y": 0.5}]))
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


@rule("A slice is the wrong way round, as [:-n] and [n:] are for [-n:].")
def early_and_late(evaluator: Any) -> None:
    """A metric that is called late does not count the first trial and leave out the last, nor one
    that is called early the reverse; and of such a pair, the late one does not begin in the first
    half."""
    task = Listed(items=tuple(ITEMS), repetitions=50)
    never, *lapses = (Case(evaluator, task, Lapsing(t), 0).scores()[0] for t in (-1, 0, 98, 199))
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


def _discounts_episodes(evaluator: Any) -> bool:
    return bool(named(evaluator, DISCOUNTS)) and source.uses(evaluator, "episodes")


@rule("Episodes are split one step early or late.", applies=_discounts_episodes)
def discounts_only_the_future(evaluator: Any) -> None:
    """If it goes by episodes, and each has one step, its discount makes no difference."""
    for name, less in halved(evaluator, DISCOUNTS):
        usual, other = (in_a_world(each, 0, 0)[0] for each in (evaluator, less))
        for metric in sorted(usual.keys() & other.keys()):
            require(np.allclose(usual[metric], other[metric]), f"'{metric}' changes with '{name}'")
