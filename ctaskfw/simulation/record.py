"""What an evaluator gets: one run, just after one of its phases."""

from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.abilities import is_one_trial
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.experiment import Experiment
from ctaskfw.contracts.trials import Array, Rng, Trials, read_only
from ctaskfw.simulation import onetrial, playing, wholephase
from ctaskfw.simulation.log import Log, likeliest, miss
from ctaskfw.simulation.plan import Lesson, Plan
from ctaskfw.simulation.randomness import Role


@attrs.frozen(eq=False, slots=False)
class Record:
    """`state` is the learner's after the phase, and `earlier` holds the records of the phases
    before. What is about items skips a task that has none."""

    learner: Any
    state: Any
    earlier: tuple["Record", ...]
    _plan: Plan
    _before: Any
    _played: Log | None
    _tested: Array = attrs.field(init=False)

    @_tested.default
    def _test(self) -> Array:
        layout = self._lesson.layout
        if not (layout.space.n_responses and len(layout.rows)):
            return np.empty((len(layout.rows), 0))
        if is_one_trial(type(self.learner)):
            return self._probe(Log.blank(layout.space, layout.table, layout.rows))
        return read_only(self.predict(layout.experiment.inputs))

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
    def feedback(self) -> str:
        """The phase's: "label", "reward" or "none"."""
        return self._lesson.feedback or "none"

    @property
    def is_world(self) -> bool:
        return self._lesson.phase.world is not None

    def predict(self, inputs: Array) -> Array:
        """The learner's probabilities for any inputs, whichever way it is written."""
        space = self._lesson.layout.space
        if is_one_trial(type(self.learner)):
            return self._probe(onetrial.log_of_inputs(space, inputs))
        return wholephase.predict(self.learner, self.state, inputs, space)

    def rng(self) -> Rng:
        """An evaluator's random stream, from its start."""
        return self._stream(Role.EVALUATOR)

    # By item.

    @property
    def probabilities(self) -> Array:
        """Items × responses."""
        self._require_items()
        return self._tested

    @property
    def shown(self) -> Array:
        """Which items this phase trained."""
        return np.asarray(self._counts[len(self.earlier)] > 0)

    @property
    def trained(self) -> Array:
        """Which items have been trained so far."""
        return np.asarray(self._counts[: len(self.earlier) + 1].any(axis=0))

    @property
    def probes(self) -> Array:
        """Which items no phase trains."""
        return np.asarray(~self._counts.any(axis=0))

    @property
    def scored(self) -> Array:
        """Which items count now: those with a right answer that no other phase overrules."""
        self._require_items()
        current = self._plan.layout.current[len(self.earlier)]
        return np.asarray((self.experiment.answers >= 0) & current)

    @cached_property
    def errors(self) -> Array:
        """Each item's error if the most probable response is made; NaN if it is unscored.

        A tie earns its expected error.
        """
        return miss(likeliest(self.probabilities), self.experiment.answers)

    @cached_property
    def expected_errors(self) -> Array:
        """1 − P(right answer) for each item; NaN if it is unscored."""
        return miss(self.probabilities, self.experiment.answers)

    # By trial.

    @cached_property
    def log(self) -> Log:
        """The phase, trial by trial. Skips a learner that does not learn so."""
        if self._played is not None:
            return self._played
        lesson, streams, phase = self._lesson, self._plan.streams, len(self.earlier)
        if is_one_trial(type(self.learner)):
            return playing.play(self.learner, self._before, lesson, streams, phase)[1]
        log = playing.listed_log(lesson, ())
        columns = log.columns
        columns.answers[:], columns.rewards[:] = lesson.answers, 0
        wholephase.Retracer(log)(self.learner, self._before, self._stream(Role.LEARN), verify=True)
        chances = self._stream(Role.RESPONSE).random(len(log))
        below = log.probabilities.cumsum(axis=1)[:, :-1]
        columns.responses[:] = (chances[:, None] >= below).sum(axis=1)
        columns.rewards[:] = columns.responses == columns.answers
        return log

    @property
    def trials(self) -> Trials:
        """The trials with feedback, as a learner of whole phases sees them."""
        return self._lesson.trials if self._played is None else wholephase.trials_of(self._played)

    @property
    def items(self) -> Array:
        """The item on each trial of this phase."""
        if self.is_world:
            raise Skip("the trials of a world are not items")
        return self._lesson.items[: self._length]

    @property
    def outcomes(self) -> Array:
        """The answer on each trial, which for a probabilistic item varies."""
        return read_only(self._lesson.answers[: len(self.items)])

    @property
    def blocks(self) -> Array:
        """The block of each trial, from 0."""
        return self._lesson.blocks(self.log.episodes if self.is_world else np.arange(self._length))

    @property
    def trial_probabilities(self) -> Array:
        return self.log.probabilities

    @property
    def trial_errors(self) -> Array:
        return self.log.expected_errors

    @property
    def responses(self) -> Array:
        return self.log.responses

    @property
    def _length(self) -> int:
        return len(self._lesson.items if self._played is None else self._played)

    @property
    def _lesson(self) -> Lesson:
        return self._plan.lessons[len(self.earlier)]

    @property
    def _counts(self) -> Array:
        self._require_items()
        return self._plan.layout.counts

    def _require_items(self) -> None:
        if not self.experiment.items:
            raise Skip("the task has no items, as it makes up its trials on the way")

    def _probe(self, log: Log) -> Array:
        return onetrial.probe(self.learner, self.state, log, partial(self._stream, Role.TEST))

    def _stream(self, role: Role) -> Rng:
        return self._plan.streams(role, len(self.earlier))
