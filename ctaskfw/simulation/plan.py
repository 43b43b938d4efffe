"""From a task to one run's trials: the only place that repeats, shuffles and holds out."""

from functools import cached_property
from math import ceil
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts import limits, validity
from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.experiment import Experiment, Phase
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.trials import Array, Rng, Trials, read_only
from ctaskfw.simulation.holdout import Holdout
from ctaskfw.simulation.layout import Layout
from ctaskfw.simulation.randomness import Role, Streams

_MOST_BLOCKS = 20


@attrs.frozen(eq=False, slots=False)
class Lesson:
    """One phase of one run. A list has the item on each trial, and the answer (−1 for none). A
    world has neither, as it makes up its trials on the way."""

    phase: Phase
    layout: Layout
    items: Array
    answers: Array
    repetitions: int

    @cached_property
    def trials(self) -> Trials:
        return Trials(self.layout.space, self.layout.rows[self.items], self.answers)

    @property
    def feedback(self) -> str | None:
        """What a learner must be able to learn from: None in a test."""
        if self.phase.feedback == "none":
            return None
        return self.phase.feedback if self.layout.space.n_responses else "none"

    @property
    def is_played(self) -> bool:
        """Does its course, or what it teaches, depend on the responses?"""
        return bool(self.phase.world or self.phase.criterion) or self.feedback in ("reward", None)

    def blocks(self, episodes: Array) -> Array:
        """The block, from 0, of each of these episodes."""
        passes = self.phase.block or ceil(self.repetitions / _MOST_BLOCKS)
        size = max(1, passes * (len(self.items) or self.repetitions) / self.repetitions)
        return ((episodes + 0.5) / size).astype(int)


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
    _layout: tuple[object, Layout] | None = None
    _lessons: tuple[Layout, tuple[Lesson, ...]] | None = None

    def holdout(self, streams: Streams) -> Holdout:
        if self._fixed:
            return self._fixed
        # A task that declares `repetitions` again may have left out its range.
        parameters(Task)["repetitions"].check(self.task.repetitions)
        rng = streams(Role.TASK)
        unused = _position(rng)
        experiment = self.task.build(rng)
        validity.runnable(experiment)
        if feedback := self._feedback(experiment):
            experiment = _with_feedback(experiment, feedback)
        holdout = Holdout(self.task.holdout, experiment)
        if _position(rng) == unused:
            self._fixed = holdout
        return holdout

    def layout(self, streams: Streams, rng: Rng) -> Layout:
        holdout = self.holdout(streams)
        key = holdout, holdout.draw(rng)
        if self._layout is None or self._layout[0] != key:
            scaled = str(self.task.quantities) != "raw"
            self._layout = key, Layout.of(holdout.experiment, key[1], scaled)
        return self._layout[1]

    def plan(self, streams: Streams) -> Plan:
        if self._lessons:
            return Plan(*self._lessons, streams)
        rng = streams(Role.TRIALS)
        layout = self.layout(streams, rng)
        lessons = tuple(
            _lesson(layout, number, self.task.repetitions, rng)
            for number in range(len(layout.experiment.phases))
        )
        if self._fixed and not layout.experiment.items:  # Worlds draw their trials as they go.
            self._lessons = layout, lessons
        return Plan(layout, lessons, streams)

    def _feedback(self, experiment: Experiment) -> str | None:
        """A task that declares the parameter again may mean something else by it, or may have given
        it to just some of its phases."""
        is_ours = parameters(type(self.task))["feedback"] == parameters(Task)["feedback"]
        unused = {"label", "reward"} - {phase.feedback for phase in experiment.phases}
        return self.task.feedback if is_ours or str(self.task.feedback) in unused else None


def _position(rng: Rng) -> object:
    return rng.bit_generator.state, getattr(rng.bit_generator.seed_seq, "n_children_spawned", 0)


def _with_feedback(experiment: Experiment, feedback: Any) -> Experiment:
    if not experiment.responses:
        raise UsageError("Unlabelled data have no responses, so they can give no feedback.")
    phases = [
        phase if phase.feedback == "none" else attrs.evolve(phase, feedback=feedback)
        for phase in experiment.phases
    ]
    return attrs.evolve(experiment, phases=phases)


def _lesson(layout: Layout, number: int, usual: int, rng: Rng) -> Lesson:
    phase, listed = layout.experiment.phases[number], layout.sequences[number]
    repetitions = int(phase.repetitions or (phase.world.repetitions if phase.world else usual))
    limits.require(max(1, len(listed)) * repetitions, limits.TRIALS, "trials in one phase")
    own = layout.by_phase[number]
    if phase.world:
        return Lesson(phase, own, listed, listed, repetitions)
    order = np.tile(np.arange(len(listed)), (repetitions, 1))
    if phase.order != "fixed":
        rng.permuted(order, axis=1, out=order)
    if phase.order == "rounds-first":
        order[0] = order[0, np.argsort(_copies(listed)[order[0]], kind="stable")]
    items = read_only(listed[order].ravel())
    return Lesson(phase, own, items, _answers(layout, phase, listed, order, rng), repetitions)


def _copies(listed: Array) -> Array:
    """For each place in a pass, how often its item has come before."""
    order = np.argsort(listed, kind="stable")
    copies = np.empty(len(listed), int)
    copies[order] = np.arange(len(listed)) - np.searchsorted(listed[order], listed[order])
    return copies


def _answers(layout: Layout, phase: Phase, listed: Array, order: Array, rng: Rng) -> Array:
    experiment, items = layout.experiment, listed[order].ravel()
    if phase.feedback == "none":
        return np.full(len(items), -1)
    if layout.is_deterministic:
        return np.asarray(experiment.answers.clip(0)[items])
    if phase.outcomes == "independent":
        quantiles = rng.random(len(items))
    else:
        # An item's copies take evenly spaced quantiles, so each pass has its outcomes in the
        # exact proportions where the count allows, and is unbiased where it does not.
        shift = rng.random((len(order), len(experiment.items)))[:, listed]
        spaced = (_copies(listed) + shift) / np.bincount(listed)[listed]
        quantiles = np.take_along_axis(spaced, order, axis=1).ravel()
    # A shuffled pass is dealt its outcomes at random, and so must a fixed one be.
    if phase.order == "fixed" and phase.outcomes == "balanced":
        table = quantiles.reshape(order.shape)
        for item in np.unique(listed):
            table[:, listed == item] = rng.permuted(table[:, listed == item], axis=1)
    return np.asarray(
        (quantiles[:, None] >= experiment.probabilities.cumsum(axis=1)[items, :-1]).sum(axis=1)
    )
