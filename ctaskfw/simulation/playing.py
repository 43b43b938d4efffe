"""One learner through one phase, trial by trial."""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.abilities import declared, is_one_trial
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.experiment import NOTHING_SHOWN
from ctaskfw.contracts.trials import Array, Rng, Space, read_only
from ctaskfw.simulation import loops, onetrial, wholephase
from ctaskfw.simulation.agents import LOOPS, Stepper, agent_of
from ctaskfw.simulation.compiled.calling import bound, explained, notice
from ctaskfw.simulation.compiled.linking import Linked
from ctaskfw.simulation.compiled.packing import NotCompiled
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.simulation.log import NONE, Columns, Log
from ctaskfw.simulation.plan import Lesson
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.simulation.stages import ListStage, Rules, WorldStage

# By kind of world. It only sizes the log, which is made again if it turns out too short.
_steps_per_episode: dict[type, float] = {}


class _Scene(NamedTuple):
    """What a learner plays against, ready to start. `room` is the most trials that it can log."""

    log: Log
    room: int
    stage: Any
    place: Any = None
    rng: Rng | None = None


Scenery = Callable[[tuple[str, ...], int], _Scene]  # From the latents, and the room wanted.


def play(learner: Any, state: Any, lesson: Lesson, streams: Streams, phase: int) -> tuple[Any, Log]:
    """The state after the phase, and its log."""
    world, told = lesson.phase.world, lesson.feedback == "label"
    scenery = (
        partial(_world_scene, lesson, streams, phase) if world else partial(_list_scene, lesson)
    )
    return _play(learner, state, scenery, lesson.layout.space, told, streams, phase, world)


def in_place_of(
    learner: Any, state: Any, theirs: Log, outcomes: Array, streams: Streams, phase: int
) -> Log:
    """The learner makes its own choices on someone's trials, whose right answers are known."""
    told, had = "label" in theirs.feedback, theirs.columns
    answers = np.where(theirs.taught | (theirs.responses == NONE), outcomes, NONE)

    def scenery(latents: tuple[str, ...], _: int) -> _Scene:
        log = Log.blank(theirs.space, had.table, had.shown, latents)
        log.columns.options[:], log.columns.best[:] = had.options, had.best
        rules = Rules(True, told, 0, 0, np.zeros(0, int))
        return _Scene(log, len(log), ListStage(answers, len(log), rules))

    return _play(learner, state, scenery, theirs.space, told, streams, phase)[1]


def listed_log(lesson: Lesson, latents: tuple[str, ...]) -> Log:
    layout = lesson.layout
    log = Log.blank(layout.space, layout.table, layout.rows[lesson.items], latents)
    log.columns.best[:] = layout.experiment.answers[lesson.items]
    return log


def _play(
    learner: Any,
    state: Any,
    scenery: Scenery,
    space: Space,
    told: bool,
    streams: Streams,
    phase: int,
    world: Any = None,
) -> tuple[Any, Log]:
    stream = partial(streams, Role.LEARN, phase)

    def through(at_work: Callable[[Columns], Any], latents: tuple[str, ...]) -> tuple[Any, Log]:
        room = 0
        while True:
            scene = scenery(latents, room)
            agent = at_work(scene.log.columns)
            chances = streams(Role.RESPONSE, phase).random(scene.room)
            if played := _run(agent, scene, chances, world):
                return agent.state, scene.log if played == len(scene.log) else scene.log[:played]
            room = _more_room(scene)

    if is_one_trial(type(learner)):
        at_work = partial(agent_of, learner, state, stream=stream)
        return explained(lambda: through(at_work, onetrial.latents_of(learner)))

    space.require_inputs()
    if told and not declared(learner, "stepwise", True):
        raise Skip(wholephase.NOT_STEPWISE)
    stepper = Stepper(wholephase.first_pass(learner) if told else learner, space)
    box, log = through(lambda columns: stepper.at_work(state, columns, stream()), ())
    return wholephase.as_a_whole(learner, state, log, stream) if told else box[0], log


def _run(agent: Any, scene: _Scene, chances: Array, world: Any) -> int:
    others: Any = scene.log.columns, chances, scene.rng
    if isinstance(agent, Linked) and declared(world, "compiled", True):
        title = LOOPS if world is None else type(world).__name__
        try:
            return int(
                bound(loops.play, (agent.compiled, scene.stage, scene.place), title)(*others)
            )
        except NotCompiled as refusal:
            notice(world, refusal)
    return loops.play(agent, scene.stage, scene.place, *others)


def _more_room(scene: _Scene) -> int:
    room, episodes = scene.room, scene.stage.episodes
    limits.require(room + 1, limits.TRIALS, "trials in one phase")
    finished = max(1, int(scene.log.columns.done[:room].sum()))
    room = min(limits.TRIALS, ceil(room * min(8, 1.5 * episodes / finished + 0.5)))
    _steps_per_episode[type(scene.stage.world)] = min(room / episodes, 32)
    return room


def _rules(lesson: Lesson, room: int) -> Rules:
    right, last = lesson.phase.criterion or (0, 0)
    tally = np.zeros(room + 2 if last else 0, int)
    return Rules(lesson.feedback is not None, lesson.feedback == "label", right, last, tally)


def _list_scene(lesson: Lesson, latents: tuple[str, ...], _: int) -> _Scene:
    log = listed_log(lesson, latents)
    return _Scene(log, len(log), ListStage(lesson.answers, len(log), _rules(lesson, len(log))))


def _world_scene(
    lesson: Lesson, streams: Streams, phase: int, latents: tuple[str, ...], room: int
) -> _Scene:
    layout, world, episodes = lesson.layout, lesson.phase.world, lesson.repetitions
    assert world is not None
    room = room or ceil(episodes * _steps_per_episode.get(type(world), 1))
    table, drawn = layout.table, np.zeros((0, layout.space.n_inputs))
    if not len(layout.space.inputs):
        limits.require(
            room * table.shape[1], limits.LOGGED_VALUES, "inputs to log (trials × inputs)"
        )
        # A truncated episode shows one input more. Untouched zeros take no memory.
        drawn = np.zeros((2 * room + 2, table.shape[1]))
        table = read_only(drawn)
    factors = [each for each in layout.experiment.factors if each != NOTHING_SHOWN]
    sizes = np.array([len(factor.levels) for factor in factors], int)
    stage = WorldStage(world, episodes, _rules(lesson, room), sizes, drawn, np.zeros(1, int))
    # The last trial may be followed by one more input.
    log = Log.blank(layout.space, table, np.zeros(room + 1, int), latents)
    rng = streams(Role.WORLD, phase)
    return _Scene(log, room, stage, fresh(world.start(rng)), rng)
