"""The checks that a task's whole numbers are not off by one, or taken for text."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.plugins import Task
from ctaskfw.testing.rules import Rule, require, rule_maker
from ctaskfw.testing.source import Place, Value, places, watching
from ctaskfw.testing.tasks import Case, across_ranges, has_items
from ctaskfw.testing.worlds import has_world, logs_of

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_PERIOD = re.compile(r"(\w+_)?(period|block|interval|every)(_length|_size)?")
Counts = dict[str, int]


def _offsets(task: Any, count: Callable[[Case], Counts]) -> Iterator[tuple[str, dict[str, float]]]:
    """For each whole-number parameter p, the counts that are a multiple of p + d, with their d."""
    task = attrs.evolve(task, holdout=())
    for name, each in parameters(type(task)).items():
        if type(value := getattr(task, name, None)) is not int or name in parameters(Task):
            continue
        step = 1 if each.high is None or value + 2 <= each.high else -1
        values = [value, value + step, value + 2 * step]
        try:
            found = [count(Case(attrs.evolve(task, **{name: x}), 0)) for x in values]
        except ValueError:  # It has too few values.
            continue
        offsets = {}
        for what in found[0].keys() & found[1].keys() & found[2].keys():
            first, second = np.diff([counts[what] for counts in found]) * step
            if first == second > 0:
                offsets[what] = found[0][what] / first - value
        yield name, dict(sorted(offsets.items()))


def _of_items(case: Case) -> Counts:
    experiment = case.experiment
    levels = {level for factor in experiment.factors for level in factor.levels}
    return {
        "items": len(experiment.items),
        "inputs": experiment.inputs.shape[1],
        "levels": len(levels),
        "responses": len(experiment.responses),
        "phases": len(experiment.phases),
        "trained items": int(experiment.training.any(axis=0).sum()),
        "probes": int((~experiment.training.any(axis=0)).sum()),
        **{f"levels of '{each.name}'": len(each.levels) for each in experiment.factors},
        **Counter(f"items in the group '{item.group}'" for item in experiment.items),
        **{f"trials in '{each.phase.name}'": len(each.items) for each in case.plan().lessons},
    }


@rule("A range stops one short, or <= stands for <.", applies=has_items)
def counts_are_whole(task: Any) -> None:
    """A parameter does not count one more than there is of something, unless it also counts
    something exactly, and nothing has one too many."""
    for name, offsets in _offsets(task, _of_items):
        is_meant = 0 in offsets.values()
        is_meant &= not any(d == 1 for what, d in offsets.items() if "group" in what)
        for what in (what for what, offset in offsets.items() if offset == -1):
            require(is_meant, f"the {what} go by {name} − 1")


@rule("A count is compared with < for <=, so it is one short.")
def least_values_differ(task: Any) -> None:
    """If each higher value of a whole number gives another task, its lowest two do too."""
    task = attrs.evolve(task, holdout=())
    for name, each in parameters(type(task)).items():
        if each.kind is int and each.low == 0 and name not in parameters(Task):
            runs = (Case(attrs.evolve(task, **{name: value}), 0).trials() for value in range(4))
            with suppress(ValueError):  # It has too few values.
                if next(runs) == (one := next(runs)):
                    two, three = runs
                    require(two in (one, three), f"{name}=0 and {name}=1 give the same trials")


def _of_trials(case: Case) -> Counts:
    log = next(logs_of(case, 400))
    changes = np.flatnonzero(np.diff(log.best) * (len(log.space.inputs) == 1))
    lengths = {
        "trials between changes of the best response": np.diff(changes),
        "steps before a cut-off": np.bincount(log.episodes)[log.episodes[log.columns.truncated]],
    }
    return {what: int(x[0]) for what, x in lengths.items() if len(x) > 1 and not np.ptp(x)}


@rule("A clock is compared with > for >=, or before it has been advanced.", applies=has_world)
def clocks_are_right(task: Any) -> None:
    """What comes at fixed times is not one step off the parameter that sets it."""
    for name, offsets in _offsets(task, _of_trials):
        for what, offset in offsets.items():
            require(abs(offset) != 1, f"the {what} are {name} {offset:+.0f}")


def _periods(task: Any) -> list[str]:
    named = filter(_PERIOD.fullmatch, parameters(type(task)))
    return [name for name in named if isinstance(getattr(task, name), int)]


@rule(
    "A clock is compared with == and never set back. Use %.",
    applies=lambda task: has_world(task) and _periods(task),
)
def clocks_go_round(task: Any) -> None:
    """If the best response changes after a period or a block, it changes again later."""
    for name in _periods(task):
        period, log = getattr(task, name), next(logs_of(Case(task, 0), 2000))
        order = np.argsort(log.columns.shown, kind="stable")
        changes = (np.diff(log.columns.shown[order]) == 0) & (np.diff(log.best[order]) != 0)
        times = log.episodes[order][1:][changes]
        if len(times) and log.episodes[-1] > 4 * period:
            is_once = period <= times.min() and times.max() < 2 * period
            require(not is_once, f"it changes after the first '{name}', and never again")


def _orderings(task: Any) -> list[Place]:
    def is_plain_ordering(node: ast.Compare) -> bool:
        sides = node.left, *node.comparators
        has_calls = any(isinstance(x, ast.Call) for side in sides for x in ast.walk(side))
        return isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE) and not has_calls

    return [place for place in places(task, ast.Compare) if is_plain_ordering(place.node)]


@rule(
    "As text, 'S10' comes before 'S2'. Compare the numbers themselves.",
    across_ranges,
    count=40,
    applies=lambda task: has_items(task) and _orderings(task),
)
def numbers_are_not_text(case: Case) -> None:
    """Names that end in numbers are not compared as text, where that gives another order."""
    slips: list[str] = []

    def look(place: Place, value: Value) -> None:
        sides = value(place.node.left), value(place.node.comparators[0])
        match = re.fullmatch(r"(\D*)(\d+) \1(\d+)", " ".join(sides))
        if match and (sides[0] < sides[1]) != (int(match[2]) < int(match[3])):
            slips.append(f"{place} compares '{sides[0]}' with '{sides[1]}'")

    with watching(_orderings(case.task), look):
        case.task.build(np.random.default_rng(case.run))
    require(not slips, "".join(slips[:1]))
