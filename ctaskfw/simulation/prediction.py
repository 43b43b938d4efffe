"""Asking a learner for probabilities: checked, and trial by trial. Runs and fits both use it."""

from copy import deepcopy
from typing import Any

import numpy as np

from ctaskfw.contracts.abilities import feedback_of
from ctaskfw.contracts.errors import Diverged, Skip
from ctaskfw.contracts.parameters import rates
from ctaskfw.contracts.plugins import Learner
from ctaskfw.contracts.trials import Array, Rng, Space, Trials

_FEEDBACK = {
    "label": "being told the answer",
    "reward": "right/wrong feedback",
    "none": "unlabelled data",
}
_PROBE_TRIALS = 24


class NotFinite(Diverged):
    """Divergence, or some other fault, that the learner did not notice itself."""


def require_feedback(learner: Learner[Any], feedback: str) -> None:
    if feedback not in feedback_of(learner):
        raise Skip(f"the learner does not learn from {_FEEDBACK[feedback]}")


def checked(learner: Learner[Any], output: Array, rows: int, space: Space) -> Array:
    """A learner's output as float64 probabilities, or an error that says why it is not."""
    probabilities = np.array(output, float)
    if probabilities.shape != (rows, space.n_responses):
        raise ValueError(
            f"the learner must return a row per input and a column per response, "
            f"{(rows, space.n_responses)}, but returned {probabilities.shape}"
        )
    sums = probabilities @ np.ones((space.n_responses, 1))
    if not rows or (probabilities.min() >= 0 and abs(sums - 1).max() < 1e-4):
        return np.asarray(probabilities / sums)
    if not np.isfinite(probabilities).all():
        lower = " or ".join(f"'{name}'" for name in rates(type(learner))) or "its learning rate"
        raise NotFinite(f"the learner's probabilities are not finite; lower {lower}")
    worst = probabilities[np.argmax(abs(sums[:, 0] - 1) + (probabilities < 0).any(axis=1))]
    raise ValueError(f"probabilities must be 0 or more and sum to 1, but one row is {worst}")


def predict(learner: Learner[Any], state: Any, inputs: Array, space: Space) -> Array:
    return checked(learner, learner.predict(state, inputs), len(inputs), space)


def choose(probabilities: Array, chances: Array) -> Array:
    """The response that each uniform number in `chances` draws."""
    return np.asarray((chances[:, None] >= probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1))


def step_through(learner: Learner[Any], state: Any, trials: Trials, rng: Rng) -> tuple[Any, Array]:
    """Feed the trials one at a time. Returns the last state, and each prediction on the way."""
    rows = []
    for t in range(len(trials)):
        trial = trials[t : t + 1]
        rows.append(np.array(learner.predict(state, trial.inputs)))
        state = learner.learn(state, trial, rng)
    return state, np.concatenate(rows)


def trace(learner: Learner[Any], state: Any, trials: Trials, rng: Rng) -> Array:
    """The probabilities on each trial, before its feedback. See `require_stepwise`."""
    if hasattr(learner, "trace"):
        output = learner.trace(state, trials, rng)
    else:
        _, output = step_through(learner, state, trials, rng)
    return checked(learner, output, len(trials), trials.space)


def require_stepwise(learner: Learner[Any], space: Space) -> None:
    """Skip a learner that is another model when it gets its trials one at a time."""
    if not space.n_responses:
        raise Skip("unlabelled data have no responses")
    if hasattr(learner, "trace"):
        return
    if not getattr(learner, "stepwise", True) or not _agrees_with_steps(learner, space):
        raise Skip("the learner does not learn trial by trial, and has no method `trace`")


def _agrees_with_steps(learner: Learner[Any], space: Space) -> bool:
    """Tried on a fixed sequence with random answers, where no two rules agree by luck."""
    rng = np.random.default_rng(0)
    rows = rng.integers(min(len(space.inputs), _PROBE_TRIALS // 3), size=_PROBE_TRIALS)
    trials = Trials(space, rows, rng.integers(space.n_responses, size=_PROBE_TRIALS))
    start = learner.init(space, rng)
    whole = learner.learn(deepcopy(start), trials, deepcopy(rng))
    stepped, _ = step_through(learner, start, trials, rng)
    inputs = space.inputs[:_PROBE_TRIALS]
    after = [predict(learner, state, inputs, space) for state in (whole, stepped)]
    return np.allclose(after[0], after[1], rtol=0, atol=1e-6)


def interact(
    learner: Learner[Any], state: Any, trials: Trials, chances: Array, rng: Rng
) -> tuple[Any, Trials, Array]:
    """Right/wrong feedback: sample each response, and tell the learner only if it was right.

    Returns the last state, the trials as the learner saw them, and its probabilities on each.
    """
    space = trials.space
    probabilities = np.empty((len(trials), space.n_responses))
    for t in range(len(trials)):
        now = slice(t, t + 1)
        probabilities[now] = predict(learner, state, space.inputs[trials.rows[now]], space)
        made = choose(probabilities[now], chances[now])
        trial = Trials(space, trials.rows[now], made, made == trials.responses[now])
        state = learner.learn(state, trial, rng)
    made = choose(probabilities, chances)
    return state, Trials(space, trials.rows, made, made == trials.responses), probabilities
