"""A learner on some trials, whichever way it is written."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import feedback_of, is_one_trial, offers
from ctaskfw.contracts.trials import Array, Rng, Trials
from ctaskfw.simulation import onetrial, wholephase
from ctaskfw.simulation.agents import returned
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.loops import choose
from ctaskfw.testing import strategies

ROUNDING = 1e-5


def writes_one_trial(learner: Any) -> bool:
    return is_one_trial(type(learner))


def writes_whole_phases(learner: Any) -> bool:
    return not is_one_trial(type(learner))


def takes_labels(learner: Any) -> bool:
    return "label" in feedback_of(learner)


def takes_rewards(learner: Any) -> bool:
    return "reward" in feedback_of(learner)


def as_log(trials: Trials) -> Log:
    """Where the answer is told, the response was right."""
    log = Log.of(trials)
    if trials.right is None:
        log.columns.responses[:], log.columns.rewards[:] = trials.responses, 1
    return log


@attrs.frozen(eq=False, slots=False)
class Case:
    """`inputs` are those to test it on, which may include untrained ones."""

    learner: Any
    trials: Trials
    inputs: Array
    seed: int = 0

    def rng(self, role: int = 0) -> Rng:
        return np.random.default_rng([self.seed, role])

    def start(self) -> Any:
        return onetrial.first_state(self.learner, self.trials.space, self.rng(1))

    def after(self, state: Any, trials: Trials | None = None, rng: Rng | None = None) -> Any:
        """The state after some trials, by default the case's own."""
        trials, rng = self.trials if trials is None else trials, rng or self.rng()
        if writes_one_trial(self.learner):
            return self.replay(state, as_log(trials), rng)[0]
        singly = (trials[t : t + 1] for t in range(len(trials)))
        for part in singly if trials.feedback == "reward" else [trials]:
            state = returned(state, self.learner.learn(state, part, rng))
        return state

    def replay(self, state: Any, log: Log, rng: Rng | None = None) -> tuple[Any, Log]:
        """The log with the probabilities on each trial and, from a one-trial learner, the state."""
        log, rng = log.for_learner(onetrial.latents_of(self.learner)), rng or self.rng()
        if writes_one_trial(self.learner):
            return onetrial.replay(self.learner, state, log, onetrial.from_here(rng)), log
        wholephase.Retracer(log)(self.learner, deepcopy(state), rng, verify=False)
        return None, log

    def learned(self) -> Any:
        return self.after(self.start())

    def played(self) -> Any:
        """The state of a one-trial learner that makes its own responses, and so its own errors."""
        log, state, rng = as_log(self.trials), self.start(), self.rng()
        for t, x in enumerate(self.trials.inputs):
            response = choose(self.output(state, x[None]), 0, rng.random())
            log.columns.responses[t], log.columns.rewards[t] = response, response == log.answers[t]
            state = self.replay(state, log[t : t + 1], rng)[0]
        return state

    def heeds_its_errors(self) -> bool:
        """May it learn otherwise than `learned` does, where every response is right?"""
        is_active = writes_one_trial(self.learner) and not offers(self.learner, "passive")
        return is_active and self.trials.feedback == "label"

    def output(self, state: Any, inputs: Array | None = None) -> Array:
        """Its predictions or, with unlabelled data, its reconstructions."""
        inputs, space = self.inputs if inputs is None else inputs, self.trials.space
        if writes_one_trial(self.learner):
            log = onetrial.log_of_inputs(space, inputs)
            onetrial.replay(self.learner, state, log, lambda: self.rng(2), apart=True)
            return log.probabilities
        if space.n_responses:
            return wholephase.predict(self.learner, state, inputs, space)
        has_way_back = offers(self.learner, "reconstruct")
        return np.array(self.learner.reconstruct(state, inputs) if has_way_back else inputs)

    def result(self) -> Array:
        return self.output(self.learned())

    def with_answers(self, responses: Array) -> "Case":
        return attrs.evolve(self, trials=attrs.evolve(self.trials, responses=responses))

    def __str__(self) -> str:
        space = self.trials.space
        sizes = [len(columns) if len(columns) > 1 else "quantity" for columns in space.factors]
        head = f"factors with {sizes} levels, {space.n_responses} responses, seed {self.seed}"
        lines = f"trials ({self.trials.feedback} feedback):", *self._lines
        return "\n".join([repr(self.learner), head.replace("'", ""), *lines])

    @cached_property
    def _lines(self) -> list[str]:
        trials, lines = self.trials[:12], []
        for t, x in enumerate(trials.inputs):
            response = f" response {trials.responses[t]}" if trials.space.n_responses else ""
            mark = "" if trials.right is None else " right" if trials.right[t] else " wrong"
            lines.append(f"  [{' '.join(f'{value:g}' for value in x)}]{response}{mark}")
        if more := len(self.trials) - len(trials):
            lines.append(f"  and {more:,} more")
        return lines


def cases(learner: Any, min_trials: int = 1, max_trials: int = 24) -> st.SearchStrategy[Case]:
    learners = strategies.hyperparameters(learner)  # Slow to make, so not for each example.
    return _cases(learners, feedback_of(learner), min_trials, max_trials)


@st.composite
def _cases(
    draw: st.DrawFn, learners: st.SearchStrategy[Any], feedbacks: Sequence[str], *lengths: int
) -> Case:
    task = draw(strategies.factorial_tasks())
    task = attrs.evolve(task, holdout=draw(strategies.holdouts(task, 2)))
    space, feedback = strategies.space_of(task), draw(st.sampled_from(feedbacks))
    if feedback == "none":
        space = attrs.evolve(space, n_responses=0)
    trials = draw(strategies.trial_sequences(space, feedback, *lengths))
    inputs = task.build(np.random.default_rng(0)).inputs
    return Case(draw(learners), trials, inputs, draw(strategies.seeds()))
