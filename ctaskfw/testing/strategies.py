"""Hypothesis strategies: random tasks, trials, hold-outs and hyperparameters."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any

import attrs
import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from ctaskfw.contracts.experiment import Experiment, Item, Phase
from ctaskfw.contracts.parameters import Parameter, parameters
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.trials import Rng, Space, Trials
from ctaskfw.simulation.layout import Layout

__all__ = [
    "FactorialTask",
    "factorial_tasks",
    "holdouts",
    "hyperparameters",
    "seeds",
    "space_of",
    "trial_sequences",
]

_LARGEST_END = 32
_SMALL = 8  # Drawn whole numbers stay this small where they may, so that checks are quick.


@attrs.frozen(kw_only=True)
class FactorialTask(Task):
    """Every combination of levels, with the numbered `answers` in order. Item a0b1 has level 0 of
    the first factor and level 1 of the second."""

    levels: tuple[int, ...]
    answers: tuple[int, ...]
    phases: int = 1
    transfer: bool = False  # Adds a probe that has no right answer.

    def build(self, rng: Rng) -> Experiment:
        cells = [
            dict(zip("abcdefgh", each, strict=False)) for each in product(*map(range, self.levels))
        ]
        items = [
            Item("".join(f"{factor}{level}" for factor, level in cell.items()), cell, f"R{answer}")
            for cell, answer in zip(cells, self.answers, strict=True)
        ]
        if self.transfer:
            items.append(Item("transfer", {**cells[0], "a": self.levels[0]}, count=0))
        return Experiment(items, [Phase(f"phase {n + 1}") for n in range(self.phases)])


def seeds() -> st.SearchStrategy[int]:
    return st.integers(0, 2**32 - 1)


@st.composite
def factorial_tasks(
    draw: st.DrawFn, max_factors: int = 3, max_levels: int = 3, max_responses: int = 4
) -> FactorialTask:
    """Small tasks with arbitrary answers, in which every response occurs."""
    levels = tuple(draw(st.lists(st.integers(2, max_levels), min_size=1, max_size=max_factors)))
    responses = draw(st.integers(2, min(max_responses, prod(levels))))
    spare = prod(levels) - responses
    others = draw(st.lists(st.integers(0, responses - 1), min_size=spare, max_size=spare))
    answers = tuple(draw(st.permutations([*range(responses), *others])))
    return FactorialTask(levels=levels, answers=answers, repetitions=draw(st.integers(1, 4)))


@st.composite
def holdouts(draw: st.DrawFn, task: Task | Experiment, max_size: int = 4) -> tuple[str, ...]:
    """Names of items to hold out, which leave something to train in every phase."""
    experiment = task.build(np.random.default_rng(0)) if isinstance(task, Task) else task
    names = [experiment.names[i] for i in np.flatnonzero(experiment.training.any(axis=0))]
    sizes = [size for size in (experiment.training > 0).sum(axis=1).tolist() if size]
    most = min(max_size, min(sizes, default=0) - 1)
    return (
        tuple(draw(st.lists(st.sampled_from(names), max_size=most, unique=True)))
        if most > 0
        else ()
    )


def space_of(task: Task) -> Space:
    """What a learner is told of a task, whose `holdout` names items or is empty."""
    experiment = task.build(np.random.default_rng(0))
    return Layout.of(experiment, tuple(experiment.find(task.holdout))).space


@st.composite
def trial_sequences(
    draw: st.DrawFn, space: Space, feedback: str = "label", min_size: int = 1, max_size: int = 24
) -> Trials:
    """Any inputs in any order, with any answers, even contradictory ones."""
    trial = st.tuples(
        st.integers(0, len(space.inputs) - 1),
        st.integers(0, max(0, space.n_responses - 1)),
        st.booleans(),
    )
    rows, responses, right = (
        np.array(draw(st.lists(trial, min_size=min_size, max_size=max_size)), int).reshape(-1, 3).T
    )
    return Trials(space, rows, responses, right > 0 if feedback == "reward" else None)


def hyperparameters(plugin: Any, keep: Sequence[str] = ()) -> st.SearchStrategy[Any]:
    """The plugin (a class or an instance), with values drawn from its declared ranges.

    Parameters in `keep`, and those without a range, stay as they are. Whole numbers stay small.
    """
    plugin = plugin() if isinstance(plugin, type) else plugin
    ranges = {
        name: values
        for name, parameter in parameters(type(plugin)).items()
        if name not in keep
        and (values := _values(parameter, getattr(plugin, name, parameter.default))) is not None
    }

    def evolved(drawn: tuple[Any, ...]) -> Any:
        try:
            return attrs.evolve(plugin, **dict(zip(ranges, drawn, strict=True)))
        except ValueError:  # The values are each valid, but not together.
            reject()

    return st.tuples(*ranges.values()).map(evolved)


def range_ends(plugin: Any, keep: Sequence[str] = (), floats_only: bool = False) -> list[Any]:
    """The plugin as it is, with each parameter at each end of its range, and with all at once."""
    ends: list[dict[str, Any]] = [{}, {}]
    for name, each in parameters(type(plugin)).items():
        if name not in keep and (each.kind is float or (each.kind is int and not floats_only)):
            fitted = each.fit_range or (None, None)
            for side, bound, other in zip(ends, (each.low, each.high), fitted, strict=True):
                end = other if bound is None else bound
                if end is not None and (each.kind is float or end <= _LARGEST_END):
                    side[name] = each.kind(end)
    singly = [{name: end} for side in ends for name, end in side.items()]
    found = []
    for values in {}, *singly, *filter(None, ends):
        with suppress(ValueError):  # The values are each valid, but not together.
            found.append(attrs.evolve(plugin, **values))
    return found


def neighbours(plugin: Any, below: int, keep: Sequence[str] = ()) -> list[Any]:
    """The plugin as it is, and with each small whole number one higher: defaults hide slips."""
    found = [plugin]
    for name in (each for each in parameters(type(plugin)) if each not in keep):
        if type(value := getattr(plugin, name, None)) is int and 0 < value < below:
            with suppress(ValueError):
                found.append(attrs.evolve(plugin, **{name: value + 1}))
    return found


def other_values(parameter: Parameter, current: Any) -> list[Any]:
    """A few that differ from the current one, the nearest first."""
    if parameter.choices and parameter.kind not in (tuple, list):
        return [each for each in parameter.choices if each != current]
    if parameter.kind is bool:
        return [not current]
    if parameter.kind not in (int, float):
        return []
    now = current if isinstance(current, int | float) else 0
    low = min(0, 2 * now) if parameter.low is None else parameter.low
    high = np.inf if parameter.high is None else parameter.high
    near = [now / 2, now + 1, 2 * now, low, low + 1, low + 2]
    if parameter.kind is float:
        top = min(high, max(low, now) + 4 * abs(now) + 1)
        near = [now / 2, (now + top) / 2, low + (top - low) / 20, now / 30, top, low]
    values = dict.fromkeys(map(parameter.kind, near))
    return [each for each in values if low <= each <= high and each != current]


def _values(parameter: Parameter, current: Any) -> st.SearchStrategy[Any] | None:
    low, high = parameter.low, parameter.high
    if parameter.choices and parameter.kind not in (tuple, list):
        return st.sampled_from([current, *parameter.choices])
    if parameter.kind is bool:
        return st.sampled_from([current, not current])
    if parameter.kind not in (int, float) or (low is None and high is None):
        return None
    size = max(abs(current or 0), 0.5)
    low = min(current or 0, high or 0) - 2 * size if low is None else low
    if parameter.kind is int:
        top = low + _SMALL if high is None else min(high, low + _SMALL)
        values = st.integers(int(low), int(top))
        return st.just(current) | values if current is not None and current <= top else values
    high = max(low, 0) + 2 * size if high is None else high
    # In thousandths of the range, which shrink to round numbers and are never denormal.
    return st.just(current) | st.integers(0, 1000).map(
        lambda n: min(high, round(low + (high - low) * n / 1000, 12))
    )
