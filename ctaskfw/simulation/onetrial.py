"""Taking a learner that is written as one trial through logs."""

from typing import Any

import numpy as np

from ctaskfw.contracts.abilities import Derived, declared_names, is_one_trial, offers
from ctaskfw.contracts.trials import Array, Rng, Space, Trials
from ctaskfw.simulation import loops
from ctaskfw.simulation.agents import Stream, agent_of, driving
from ctaskfw.simulation.compiled.calling import explained
from ctaskfw.simulation.compiled.states import require_apart
from ctaskfw.simulation.log import Log, with_blank


def latents_of(learner: Any) -> tuple[str, ...]:
    return declared_names(learner, "latents")


def first_state(learner: Any, space: Space, rng: Rng) -> Any:
    """For either kind of learner."""
    state = learner.init(space, rng)
    return require_apart(state) if is_one_trial(type(learner)) else state


def replay(
    learner: Any, state: Any, log: Log, stream: Stream, asked: bool = True, apart: bool = False
) -> Any:
    """The state after the log's trials. The log gets the probabilities and latents."""

    def work() -> Any:
        agent = agent_of(learner, state, log.columns, stream)
        driving(loops.replay, agent)(len(log), asked, apart)
        return agent.state

    return explained(work)


def probe(learner: Any, state: Any, log: Log, stream: Stream) -> Array:
    """The probabilities for each of the log's inputs, were it the next."""
    replay(learner, state, log, stream, apart=not offers(learner, "passive"))
    return log.probabilities


def from_here(rng: Rng) -> Stream:
    position = rng.bit_generator.state

    def stream() -> Rng:
        rng.bit_generator.state = position
        return rng

    return stream


class OneTrial(Derived):
    """A base class that gives a one-trial learner the methods of a whole-phase one, for code that
    calls them. Its state must be a named tuple with the field `space`."""

    __slots__ = ()

    def learn(self, state: Any, trials: Trials, rng: Rng) -> Any:
        if offers(self, "require_stable"):
            self.require_stable(trials.space)  # type: ignore[attr-defined]
        return replay(self, state, Log.of(trials, latents_of(self)), from_here(rng))

    def predict(self, state: Any, inputs: Array) -> Array:
        log = log_of_inputs(state.space, inputs)
        return probe(self, state, log, lambda: np.random.default_rng(0))

    def trace(self, state: Any, trials: Trials, rng: Rng) -> Array:
        log = Log.of(trials, latents_of(self))
        replay(self, state, log, from_here(rng))
        return log.probabilities


def log_of_inputs(space: Space, inputs: Array) -> Log:
    """Trials without feedback, on any inputs."""
    inputs = np.asarray(inputs, float)
    rows, known = space.rows_of(inputs), len(space.inputs)
    shown = np.where(rows < known, rows, known + np.arange(len(rows)))
    return Log.blank(space, with_blank(np.concatenate([space.inputs, inputs])), shown)
