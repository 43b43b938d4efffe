"""Taking a learner of whole phases through logs, with no curve that is not its own."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.abilities import declared, offers
from ctaskfw.contracts.errors import NotFinite, Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.trials import Array, Rng, Space, Trials
from ctaskfw.simulation import loops
from ctaskfw.simulation.agents import ONLY_RIGHT_OR_WRONG, Stepper, require_shape, returned
from ctaskfw.simulation.log import Log

NOT_STEPWISE = "the learner does not learn trial by trial, and has no method `trace`"
ROUNDING = 1e-6
TRACE_ROUNDING = 1e-3  # A trace may keep its state in 32-bit floats.
_MOST_COMPARED = 64  # Inputs.


def checked(output: Array, rows: int, space: Space) -> Array:
    """A learner's output as float64 probabilities, or an error that says why it is not."""
    probabilities = np.array(output, float)
    require_shape(probabilities, rows, space)
    sums = probabilities @ np.ones((space.n_responses, 1))
    if not rows or (probabilities.min() >= 0 and abs(sums - 1).max() < 1e-4):
        return np.asarray(probabilities / sums)
    if not np.isfinite(probabilities).all():
        raise NotFinite
    worst = probabilities[np.argmax(abs(sums[:, 0] - 1) + (probabilities < 0).any(axis=1))]
    raise ValueError(f"probabilities must be 0 or more and sum to 1, but one row is {worst}")


def predict(learner: Any, state: Any, inputs: Array, space: Space) -> Array:
    return checked(learner.predict(state, inputs), len(inputs), space)


def learn(learner: Any, state: Any, trials: Trials, rng: Rng) -> Any:
    """On a copy, so the state stays true even if the learner alters it in place."""
    return returned(state, learner.learn(deepcopy(state), trials, rng))


def first_pass(learner: Any) -> Any:
    """A trace follows the first pass through a phase, so what goes on from it replays nothing."""
    replays = offers(learner, "trace") and "epochs" in parameters(type(learner))
    return attrs.evolve(learner, epochs=1) if replays and learner.epochs != 1 else learner


def trials_of(log: Log) -> Trials:
    """The trials with feedback, which is all of one kind."""
    taught, told = log.taught, "label" in log.feedback
    if told:
        return Trials(log.space, log.rows[taught], log.answers[taught])
    if not np.isin(log.rewards[taught], (0, 1)).all():
        raise Skip(ONLY_RIGHT_OR_WRONG)
    return Trials(log.space, log.rows[taught], log.responses[taught], log.rewards[taught] == 1)


def stretches(log: Log) -> Iterator[tuple[Log, Trials | None]]:
    """Runs of trials with one kind of feedback, or with none."""
    kinds = log.taught * (1 + (log.answers >= 0))
    for start, stop in pairwise([0, *(1 + np.flatnonzero(np.diff(kinds))), len(log)]):
        part = log[start:stop]
        yield part, trials_of(part) if kinds[start] else None


class Retracer:
    """Fills in one log's probabilities, for learner after learner."""

    def __init__(self, log: Log) -> None:
        if not log.space.n_responses:
            raise Skip("unlabelled data have no responses")
        log.space.require_inputs()
        self._log, self._stretches = log, list(stretches(log))
        self._offers_all = log.options.all()

    def __call__(self, learner: Any, state: Any, rng: Rng, verify: bool) -> None:
        """With `verify`, it skips a learner that would be another model this way."""
        if not offers(learner, "trace"):
            self._step(learner, state, rng, verify)
            return
        whole_rng = deepcopy(rng) if verify else rng
        self._trace(learner, deepcopy(state) if verify else state, rng)
        if verify and len(self._stretches) > 1 and len(self._log.feedback) == 1:
            log = self._log[self._log.taught]
            found = log.probabilities.copy()
            Retracer(log)._trace(learner, deepcopy(state), whole_rng)
            if not np.allclose(found, log.probabilities, rtol=0, atol=TRACE_ROUNDING):
                raise Skip("the learner cannot go on from its trace after a trial without feedback")

    def _trace(self, learner: Any, state: Any, rng: Rng) -> None:
        space, once = self._log.space, None
        for part, trials in self._stretches:
            if trials is None:
                found = predict(learner, state, part.inputs, space)
            elif part is self._stretches[-1][0]:
                found = checked(learner.trace(state, trials, rng), len(trials), space)
            else:
                traced = learner.trace(deepcopy(state), trials, deepcopy(rng))
                found, once = checked(traced, len(trials), space), once or first_pass(learner)
                state = once.learn(state, trials, rng)
            part.columns.probabilities[:] = found if self._offers_all else _on_offer(found, part)

    def _step(self, learner: Any, state: Any, rng: Rng, verify: bool) -> None:
        if "label" in self._log.feedback and not declared(learner, "stepwise", True):
            raise Skip(NOT_STEPWISE)
        agent = Stepper(learner, self._log.space).at_work(state, self._log.columns, rng)
        if not verify or self._log.feedback != {"label"}:  # Rewards always come one at a time.
            loops.replay(agent, len(self._log), True, False)
            return
        # A learner that differs mostly does so early, where finding out is cheap.
        whole_rng, space = deepcopy(rng), self._log.space
        inputs = space.inputs[:: -(-len(space.inputs) // _MOST_COMPARED)]
        stops = sorted({-(-len(self._log) >> n) for n in range(len(self._log).bit_length())})
        for start, stop in pairwise([0, *stops]):
            agent.log = self._log[start:stop].columns
            loops.replay(agent, stop - start, True, False)
            if self._log.taught[:stop].any():
                whole = learn(learner, state, trials_of(self._log[:stop]), deepcopy(whole_rng))
                both = (predict(learner, each, inputs, space) for each in (whole, agent.state[0]))
                if not np.allclose(next(both), next(both), rtol=0, atol=ROUNDING):
                    raise Skip(NOT_STEPWISE)


def as_a_whole(learner: Any, state: Any, log: Log, stream: Callable[[], Rng]) -> Any:
    """The state after trials that were played one at a time, with the answers told.

    The learner is defined on whole phases, so they stand only if that is the same model.
    """
    own = log.for_learner(())
    Retracer(own)(learner, state, stream(), verify=True)
    if not np.allclose(own.probabilities, log.probabilities, rtol=0, atol=TRACE_ROUNDING):
        raise Skip(NOT_STEPWISE)
    return learn(learner, state, trials_of(log), stream())


def _on_offer(probabilities: Array, log: Log) -> Array:
    offered = probabilities * log.options
    offered += log.options * ~offered.any(axis=1, keepdims=True)
    return np.asarray(offered / offered.sum(axis=1, keepdims=True))
