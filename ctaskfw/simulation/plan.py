"""From a task to one run's trials: the only place that repeats, shuffles and holds out."""

from functools import cached_property
from math import ceil

import attrs
import numpy as np

from ctaskfw.contracts import limits, validity
from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.experiment import Experiment, Phase
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.trials import Array, Rng, Space, Trials, distinct_rows, read_only
from ctaskfw.simulation.holdout import Held, Holdout
from ctaskfw.simulation.randomness import Role, Streams

_MOST_BLOCKS = 20


@attrs.frozen(eq=False)
class Layout:
    """An experiment with some items held out. `rows` finds each trained item in `space.inputs`.

    `current` is phases × items. Where items share an input, as in a reversal, only those of the
    latest phase that trained it are current.
    """

    experiment: Experiment
    held: Held
    counts: Array
    space: Space
    rows: Array
    current: Array

    @classmethod
    def of(cls, experiment: Experiment, held: Held) -> "Layout":
        counts = experiment.counts.copy()
        counts[:, list(held)] = 0
        for phase, shown in zip(experiment.phases, counts, strict=True):
            if not shown.any():
                raise UsageError(
                    f"Every item of phase '{phase.name}' is held out. Leave at least one to train."
                )
        trained = counts.any(axis=0)
        order = np.argsort(~trained, kind="stable")
        inputs, rows = distinct_rows(experiment.inputs[order])
        rows = rows[np.argsort(order)]
        patterns = rows[trained].max() + 1
        for leaked in np.flatnonzero(~trained & (rows < patterns))[:1]:
            twin = np.flatnonzero(trained & (rows == rows[leaked]))[0]
            raise UsageError(
                f"Item '{experiment.names[leaked]}' is held out, but its input would be trained "
                f"as item '{experiment.names[twin]}'."
            )
        factors = tuple(factor.columns for factor in experiment.factors)
        space = Space(inputs[:patterns], len(experiment.responses), factors, experiment.image)
        current = np.ones(counts.shape, bool)
        for number, shown in enumerate(counts > 0):
            current[number:] = np.where(np.isin(rows, rows[shown]), shown, current[number])
        return cls(experiment, held, read_only(counts), space, rows, read_only(current))


@attrs.frozen(eq=False, slots=False)
class Lesson:
    """One phase of one run: the item on each trial, and the trials with their answers."""

    phase: Phase
    items: Array
    trials: Trials
    repetitions: int

    @cached_property
    def blocks(self) -> Array:
        """The block of each trial, from 0."""
        passes = self.phase.block or ceil(self.repetitions / _MOST_BLOCKS)
        size = max(1, passes * len(self.items) / self.repetitions)
        return ((np.arange(len(self.items)) + 0.5) / size).astype(int)


@attrs.frozen(eq=False)
class Plan:
    """All that one run will show."""

    layout: Layout
    lessons: tuple[Lesson, ...]
    streams: Streams


@attrs.define
class Planner:
    """Plans runs of a task. What is the same in every run, it works out once."""

    task: Task
    _fixed: Holdout | None = None
    _layout: Layout | None = None

    def holdout(self, streams: Streams) -> Holdout:
        if self._fixed:
            return self._fixed
        # A task that declares `repetitions` again may have left out its range.
        parameters(Task)["repetitions"].check(self.task.repetitions)
        rng = streams(Role.TASK)
        unused = _position(rng)
        experiment = self.task.build(rng)
        validity.runnable(experiment)
        holdout = Holdout(self.task.holdout, experiment)
        if _position(rng) == unused:
            self._fixed = holdout
        return holdout

    def plan(self, streams: Streams) -> Plan:
        holdout, rng = self.holdout(streams), streams(Role.TRIALS)
        experiment, held, layout = holdout.experiment, holdout.draw(rng), self._layout
        if layout is None or layout.experiment is not experiment or layout.held != held:
            layout = self._layout = Layout.of(experiment, held)
        lessons = (
            _lesson(layout, phase, counts, self.task.repetitions, rng)
            for phase, counts in zip(experiment.phases, layout.counts, strict=True)
        )
        return Plan(layout, tuple(lessons), streams)


def _position(rng: Rng) -> object:
    return rng.bit_generator.state, getattr(rng.bit_generator.seed_seq, "n_children_spawned", 0)


def _lesson(layout: Layout, phase: Phase, counts: Array, repetitions: int, rng: Rng) -> Lesson:
    limits.require(int(counts.sum()) * repetitions, limits.TRIALS, "trials in one phase")
    listed = np.repeat(np.arange(len(counts)), counts)
    copy = np.arange(len(listed)) - (np.cumsum(counts) - counts)[listed]
    order = np.tile(np.arange(len(listed)), (repetitions, 1))
    if phase.order != "fixed":
        rng.permuted(order, axis=1, out=order)
    if phase.order == "rounds-first":
        order[0] = order[0, np.argsort(copy[order[0]], kind="stable")]
    items = read_only(listed[order].ravel())

    probabilities = layout.experiment.probabilities
    if not (probabilities % 1).any():
        answers = layout.experiment.answers.clip(0)[items]
    else:
        # An item's copies take evenly spaced quantiles, so each pass has its outcomes in the
        # exact proportions where the count allows, and is unbiased where it does not.
        shift = rng.random((repetitions, len(counts)))[:, listed]
        quantiles = np.take_along_axis((copy + shift) / counts[listed], order, axis=1).ravel()
        answers = (quantiles[:, None] >= probabilities.cumsum(axis=1)[items, :-1]).sum(axis=1)
    return Lesson(phase, items, Trials(layout.space, layout.rows[items], answers), repetitions)
