"""Maximum likelihood for one subject."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import Diverged, Skip
from ctaskfw.contracts.trials import Array, Trials
from ctaskfw.engine.scores import Found
from ctaskfw.fitting.data import MISSED, Subject
from ctaskfw.fitting.fits import as_found
from ctaskfw.fitting.search import INFEASIBLE, Free, minimise
from ctaskfw.simulation import prediction
from ctaskfw.simulation.randomness import Role, Streams

# One choice that a model rules out would otherwise make every fit equally, infinitely bad.
FLOOR = 1e-12


class Replay:
    """Takes learners through a subject's trials, each from the same random streams."""

    def __init__(self, parts: Sequence[Trials | Array], streams: Streams) -> None:
        self._parts = parts
        self._space = next(part.space for part in parts if isinstance(part, Trials))
        self._init, self._learn = streams(Role.INIT), streams(Role.LEARN)
        self._positions = self._init.bit_generator.state, self._learn.bit_generator.state

    def __call__(self, learner: Any) -> Array:
        """The response probabilities on each trial."""
        self._init.bit_generator.state, self._learn.bit_generator.state = self._positions
        state, found = learner.init(self._space, self._init), []
        for part in self._parts:
            if not isinstance(part, Trials):
                found.append(prediction.predict(learner, state, part, self._space))
            elif part is self._parts[-1]:
                found.append(prediction.trace(learner, state, part, self._learn))
            else:
                found.append(prediction.trace(learner, deepcopy(state), part, self._learn))
                state = learner.learn(state, part, self._learn)
        return found[0] if len(found) == 1 else np.concatenate(found)

    def is_stable(self, learner: Any) -> bool:
        """Would a run accept these parameters? A learner may trace what it would not learn."""
        try:
            state = learner.init(self._space, self._init)
            for part in self._parts:
                state = (
                    learner.learn(state, part, self._learn) if isinstance(part, Trials) else state
                )
        except Diverged:
            return False
        return True


def _first_trials(parts: Sequence[Trials | Array], count: int) -> list[Trials | Array]:
    starts = np.cumsum([0, *map(len, parts)])
    return [
        part[: count - start] for part, start in zip(parts, starts, strict=False) if start < count
    ]


@attrs.frozen(eq=False)
class SubjectFit:
    """The work of fitting one learner to one subject: to all the choices, and to the earlier
    half, which is then tested on the later half."""

    free: Free
    subject: Subject
    seed: int
    starts: int

    @np.errstate(all="ignore")
    def __call__(self) -> Found:
        subject, streams = self.subject, Streams(self.seed, 0)
        for feedback in subject.feedback:
            prediction.require_feedback(self.free.learner, feedback)
        prediction.require_stepwise(self.free.at(np.full(len(self.free), 0.5)), subject.space)
        made = np.flatnonzero(subject.choices != MISSED)
        if not len(made):
            raise Skip("the subject made no choice")
        earlier, later = made[: (len(made) + 1) // 2], made[(len(made) + 1) // 2 :]
        replay = Replay(subject.parts, streams)

        places = np.arange(len(subject.choices)) * subject.space.n_responses + subject.choices
        made, earlier, later, last = places[made], places[earlier], places[later], earlier[-1]

        def surprise(probabilities: Array, choices: Array) -> float:
            return -float(np.log(np.maximum(probabilities.take(choices), FLOOR)).sum())

        on_all = self.free.objective(lambda learner: surprise(replay(learner), made))
        best, converged = minimise(self.free, on_all, self.starts, streams(Role.SEARCH))
        probabilities = replay(self.free.at(best))

        head = _first_trials(subject.parts, last + 1)
        replay_head = (
            Replay(head, streams) if any(isinstance(part, Trials) for part in head) else replay
        )

        def fit_early(stable: bool) -> Array:
            def loss(learner: Any) -> float:
                refused = stable and not replay_head.is_stable(learner)
                return INFEASIBLE if refused else surprise(replay_head(learner), earlier)

            return minimise(
                self.free, self.free.objective(loss), self.starts, streams(Role.SEARCH)
            )[0]

        early = fit_early(stable=False)
        if not replay_head.is_stable(self.free.at(early)):  # It would be no use as a forecast.
            early = fit_early(stable=True)
        return as_found(
            parameter=self.free.values(best),
            on_bound=self.free.on_bound(best, on_all),
            n=len(made),
            nll=surprise(probabilities, made),
            later_n=len(later),
            later_nll=surprise(self._forecast(replay, early), later),
            converged=converged,
            stable=replay.is_stable(self.free.at(best)),
            errors=_errors(subject, probabilities),
        )

    def _forecast(self, replay: Replay, point: Array) -> Array:
        """Parameters that diverge on the later trials predict none of them."""
        try:
            return replay(self.free.at(point))
        except Diverged:
            return np.zeros((len(self.subject.choices), self.subject.space.n_responses))


def _errors(subject: Subject, probabilities: Array) -> Array:
    """The person's error on each trial, and the model's expected error; NaN where unscored."""
    expected = 1 - probabilities[np.arange(len(subject.best)), subject.best]
    scored = (subject.best >= 0) & (subject.choices != MISSED)
    return np.where(scored, [subject.choices != subject.best, expected], np.nan).astype(np.float32)
