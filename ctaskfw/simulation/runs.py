"""Taking a learner through planned runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any

import attrs

from ctaskfw.contracts.abilities import is_one_trial, offers, require_feedback
from ctaskfw.contracts.errors import NotFinite
from ctaskfw.contracts.parameters import rates
from ctaskfw.simulation import onetrial, playing, wholephase
from ctaskfw.simulation.agents import returned
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.plan import Plan
from ctaskfw.simulation.randomness import Role
from ctaskfw.simulation.record import Record

History = tuple[Record, ...]


def simulate(learner: Any, plan: Plan, base: History = ()) -> History:
    """One run's records, one per phase. `base` has those of the learner that it builds on."""
    state, history = _start(learner, plan), History()
    with naming_the_rate(learner):
        for phase, lesson in enumerate(plan.lessons):
            if phase and lesson.phase.reset:
                state = _start(learner, plan, phase)
            learned, log = _learn(learner, state, plan, phase, base)
            history = (*history, Record(learner, learned, history, plan, state, log))
            state = learned
    return history


def simulate_many(
    learner: Any, plans: Sequence[Plan], bases: Sequence[History]
) -> Iterator[History]:
    """Each run is finished before the next is begun, as a learner may use a global generator,
    unless it offers to take several at once."""
    shapes = {len(plan.lessons) for plan in plans}
    played = any(x.is_played or x.phase.reset for plan in plans for x in plan.lessons)
    if bases or played or len(shapes) > 1 or not offers(learner, "learn_many"):
        yield from map(partial(simulate, learner), plans, bases or [()] * len(plans))
        return
    states, histories = [_start(learner, plan) for plan in plans], [History() for _ in plans]
    with naming_the_rate(learner):
        for phase in range(shapes.pop()):
            learned = learner.learn_many(
                list(map(deepcopy, states)),
                [plan.lessons[phase].trials for plan in plans],
                [plan.streams(Role.LEARN, phase) for plan in plans],
            )
            histories = [
                (*history, Record(learner, returned(before, after), history, plan, before, None))
                for history, plan, before, after in zip(
                    histories, plans, states, learned, strict=True
                )
            ]
            states = list(learned)
    yield from histories


def require_suited(learner: Any, plan: Plan) -> None:
    """Raises Skip if the learner's declarations, its `init` or a few trials rule the task out."""
    state = _start(learner, plan)
    for phase, lesson in enumerate(plan.lessons):
        if lesson.phase.world and not is_one_trial(type(learner)):
            wholephase.trials_of(guessed(plan, phase))
        elif lesson.phase.world:
            short = attrs.evolve(lesson, repetitions=min(3, lesson.repetitions))
            with interpreting():
                playing.play(learner, state, short, plan.streams, phase)


@contextmanager
def naming_the_rate(learner: Any) -> Iterator[None]:
    try:
        yield
    except NotFinite as error:
        names = " or ".join(f"'{name}'" for name in rates(type(learner)))
        advice = "`ctaskfw check` may say why"
        if names:
            advice += f". If learning ran away, lower {names}"
        raise NotFinite(f"the learner's probabilities are not finite; {advice}") from error


def _start(learner: Any, plan: Plan, phase: int = 0) -> Any:
    for lesson in plan.lessons:
        if lesson.feedback:
            require_feedback(learner, lesson.feedback)
    space = plan.lessons[phase].layout.space
    if not is_one_trial(type(learner)):
        space.require_inputs()
    state = onetrial.first_state(learner, space, plan.streams(Role.INIT, phase))
    if offers(learner, "require_stable"):
        learner.require_stable(space)
    return state


def _learn(
    learner: Any, state: Any, plan: Plan, phase: int, base: History
) -> tuple[Any, Log | None]:
    """The log is left until it is asked for, wherever the trials do not depend on it."""
    lesson, stream = plan.lessons[phase], partial(plan.streams, Role.LEARN, phase)
    one_trial = is_one_trial(type(learner))
    if lesson.is_played or (one_trial and not offers(learner, "passive")):
        return playing.play(learner, state, lesson, plan.streams, phase)
    if one_trial:
        log = playing.listed_log(lesson, onetrial.latents_of(learner))
        log.columns.answers[:], log.columns.rewards[:] = lesson.answers, 0
        return onetrial.replay(learner, state, log, stream, asked=False), None
    if base:
        return learner.learn_on(deepcopy(state), base[phase].state, lesson.trials), None
    return wholephase.learn(learner, state, lesson.trials, stream()), None
