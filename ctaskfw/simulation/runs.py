"""Taking a learner through planned runs."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from ctaskfw.contracts.plugins import Learner
from ctaskfw.contracts.trials import Array, Trials
from ctaskfw.simulation import prediction
from ctaskfw.simulation.plan import Lesson, Plan
from ctaskfw.simulation.randomness import Role
from ctaskfw.simulation.record import Record

History = tuple[Record, ...]
Outcome = tuple[Any, Trials, Array | None]


def simulate(
    learner: Learner[Any], plans: Sequence[Plan], bases: Sequence[History] = ()
) -> list[History]:
    """Each run's records, one per phase. `bases` are those of the learner that it builds on."""
    for plan in plans:
        for lesson in plan.lessons:
            prediction.require_feedback(learner, _feedback(lesson))
    states = [learner.init(plan.layout.space, plan.streams(Role.INIT)) for plan in plans]
    histories: list[History] = [() for _ in plans]
    for phase in range(max(len(plan.lessons) for plan in plans)):
        going = [i for i, plan in enumerate(plans) if phase < len(plan.lessons)]
        # The learner gets copies, so the records stay true even if it alters its state in place.
        outcomes = _learn(
            learner,
            [deepcopy(states[i]) for i in going],
            [plans[i] for i in going],
            phase,
            [bases[i][phase].state for i in going if bases],
        )
        for i, (state, trials, observed) in zip(going, outcomes, strict=True):
            tested = _test(learner, returned(states[i], state), plans[i])
            record = Record(
                learner, state, trials, tested, histories[i], plans[i], states[i], observed
            )
            states[i], histories[i] = state, (*histories[i], record)
    return histories


def returned(before: Any, after: Any) -> Any:
    if after is None and before is not None:
        raise ValueError("learn returned None; it must return the new state")
    return after


def _feedback(lesson: Lesson) -> str:
    return lesson.phase.feedback if lesson.trials.space.n_responses else "none"


def _learn(
    learner: Any, states: list[Any], plans: list[Plan], phase: int, bases: list[Any]
) -> list[Outcome]:
    lessons = [plan.lessons[phase] for plan in plans]
    trials = [lesson.trials for lesson in lessons]
    rngs = [plan.streams(Role.LEARN, phase) for plan in plans]
    kinds = set(map(_feedback, lessons))
    if "reward" in kinds:
        if len(kinds) > 1:
            raise ValueError(f"phase {phase + 1} must give the same kind of feedback in every run")
        chances = (
            plan.streams(Role.RESPONSE, phase).random(len(each))
            for plan, each in zip(plans, trials, strict=True)
        )
        runs = zip(states, trials, chances, rngs, strict=True)
        return [prediction.interact(learner, *run) for run in runs]
    if bases:
        learned = map(learner.learn_on, states, bases, trials)
    elif hasattr(learner, "learn_many"):
        learned = learner.learn_many(states, trials, rngs)
    else:
        learned = map(learner.learn, states, trials, rngs)
    return [(state, each, None) for state, each in zip(learned, trials, strict=True)]


def _test(learner: Learner[Any], state: Any, plan: Plan) -> Array:
    inputs, space = plan.layout.experiment.inputs, plan.layout.space
    if not space.n_responses:
        return np.empty((len(inputs), 0))
    return prediction.predict(learner, state, inputs, space)
