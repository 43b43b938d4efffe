"""A look at a world, through the eyes of someone who guesses or who knows the best response."""

from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.onetrial import Trial
from ctaskfw.contracts.trials import Array
from ctaskfw.simulation import playing
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.plan import Plan


@attrs.frozen
class Guesser:
    def act(self, state: tuple[()], x: Array, trial: Trial) -> Array:
        return np.full(len(trial.options), 1 / len(trial.options))

    def update(self, state: tuple[()], x: Array, outcome: Any) -> None:
        pass


@attrs.frozen
class _Expert(Guesser):
    """It is given the best response by the world that it plays, which no learner is."""

    world: "_Telling"

    def act(self, state: tuple[()], x: Array, trial: Trial) -> Array:
        best = self.world.best[0]
        return np.eye(len(trial.options))[best] if best >= 0 else super().act(state, x, trial)


class _Telling:
    def __init__(self, world: Any) -> None:
        self._world, self.best = world, [-1]
        self.start, self.respond = world.start, world.respond

    def show(self, state: Any, rng: Any) -> Any:
        shown = self._world.show(state, rng)
        self.best[0] = getattr(shown, "best", -1)
        return shown


def guessed(
    plan: Plan, phase: int, episodes: int = 50, is_expert: bool = False, compiled: bool = False
) -> Log:
    """The first episodes of a phase. They are few, so compiling seldom pays."""
    lesson, player = plan.lessons[phase], Guesser()
    lesson = attrs.evolve(lesson, repetitions=min(episodes, lesson.repetitions))
    if is_expert:
        world: Any = _Telling(lesson.phase.world)
        lesson = attrs.evolve(lesson, phase=attrs.evolve(lesson.phase, world=world))
        player = _Expert(world)
    with interpreting(not compiled):
        return playing.play(player, (), lesson, plan.streams, phase)[1]
