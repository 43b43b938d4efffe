"""What an evaluator gets: one run, just after one of its phases."""

from copy import deepcopy
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.experiment import TIE, Experiment
from ctaskfw.contracts.plugins import Learner
from ctaskfw.contracts.trials import Array, Rng, Trials, read_only
from ctaskfw.simulation import prediction
from ctaskfw.simulation.plan import Lesson, Plan
from ctaskfw.simulation.randomness import Role


@attrs.frozen(eq=False, slots=False)
class Record:
    """`state` is the learner's after the phase, `trials` are as it saw them, and `earlier` holds
    the records of the phases before. `probabilities` is items × responses."""

    learner: Learner[Any]
    state: Any
    trials: Trials
    probabilities: Array = attrs.field(converter=read_only)
    earlier: tuple["Record", ...]
    _plan: Plan
    _before: Any
    _observed: Array | None

    @property
    def experiment(self) -> Experiment:
        return self._plan.layout.experiment

    @property
    def run(self) -> int:
        return self._plan.streams.run

    @property
    def phase(self) -> str:
        return self._lesson.phase.name

    @property
    def items(self) -> Array:
        """The item on each trial of this phase."""
        return self._lesson.items

    @property
    def outcomes(self) -> Array:
        """The answer on each trial, which for a probabilistic item varies."""
        return self._lesson.trials.responses

    @property
    def blocks(self) -> Array:
        """The block of each trial, from 0."""
        return read_only(self._lesson.blocks)

    @property
    def shown(self) -> Array:
        """Which items this phase trained."""
        return np.asarray(self._plan.layout.counts[len(self.earlier)] > 0)

    @property
    def trained(self) -> Array:
        """Which items have been trained so far."""
        return np.asarray(self._plan.layout.counts[: len(self.earlier) + 1].any(axis=0))

    @property
    def probes(self) -> Array:
        """Which items no phase trains."""
        return np.asarray(~self._plan.layout.counts.any(axis=0))

    @property
    def scored(self) -> Array:
        """Which items count now: those with a right answer that no other phase overrules."""
        return np.asarray(
            (self.experiment.answers >= 0) & self._plan.layout.current[len(self.earlier)]
        )

    @cached_property
    def errors(self) -> Array:
        """Each item's error if the most probable response is made; NaN if it is unscored.

        A tie earns its expected error.
        """
        best = self.probabilities >= self.probabilities.max(axis=1, keepdims=True, initial=0) - TIE
        return _miss(best / best.sum(axis=1, keepdims=True), self.experiment.answers)

    @cached_property
    def expected_errors(self) -> Array:
        """1 − P(right answer) for each item; NaN if it is unscored."""
        return _miss(self.probabilities, self.experiment.answers)

    @cached_property
    def trial_probabilities(self) -> Array:
        """The probabilities on each trial, before its feedback. Skips a batch learner."""
        if self._observed is not None:
            return read_only(self._observed)
        prediction.require_stepwise(self.learner, self.trials.space)
        rng = self._stream(Role.LEARN)
        return read_only(prediction.trace(self.learner, deepcopy(self._before), self.trials, rng))

    @cached_property
    def trial_errors(self) -> Array:
        """1 − P(right answer) on each trial; NaN if its item is unscored."""
        return _miss(self.trial_probabilities, self.experiment.answers[self.items])

    @cached_property
    def responses(self) -> Array:
        """The response on each trial, sampled from `trial_probabilities`."""
        chances = self._stream(Role.RESPONSE).random(len(self.trials))
        return read_only(prediction.choose(self.trial_probabilities, chances))

    def rng(self) -> Rng:
        """An evaluator's random stream, from its start."""
        return self._stream(Role.EVALUATOR)

    @property
    def _lesson(self) -> Lesson:
        return self._plan.lessons[len(self.earlier)]

    def _stream(self, role: Role) -> Rng:
        return self._plan.streams(role, len(self.earlier))


def _miss(probabilities: Array, answers: Array) -> Array:
    errors, scored = np.full(len(answers), np.nan), np.flatnonzero(answers >= 0)
    errors[scored] = 1 - probabilities[scored, answers[scored]]
    return read_only(errors)
