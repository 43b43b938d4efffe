"""What tables and plots need to know of a task, kept with the results."""

from collections.abc import Mapping
from math import comb

import attrs

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import as_tuple
from ctaskfw.contracts.plugins import Task
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams


@attrs.frozen
class TaskFacts:
    """`lengths` has each phase's planned trials, or a world's episodes. `trials` is their sum, and
    `replayable` that of the phases with label feedback, which `told` names.

    For a symmetry class of hold-outs, `members` counts its sets, among `sets` of that size, and
    `first_member` identifies it.
    """

    chance: float | None = None
    trials: int = 0
    replayable: int = 0
    human: Mapping[str, float] = attrs.field(factory=dict)
    notes: tuple[str, ...] = attrs.field(default=(), converter=as_tuple)
    members: int = 0
    sets: int = 0
    first_member: tuple[int, ...] = attrs.field(default=(), converter=as_tuple)
    phases: tuple[str, ...] = attrs.field(default=(), converter=as_tuple)
    lengths: Mapping[str, int] = attrs.field(factory=dict)
    told: tuple[str, ...] = attrs.field(default=(), converter=as_tuple)

    @classmethod
    def of(cls, task: Task, seed: int) -> "TaskFacts":
        """Plans the first run, so bad input is refused before any work."""
        planner, streams = Planner(task), Streams(seed, 0)
        plan, holdout = planner.plan(streams), planner.holdout(streams)
        experiment, members = plan.layout.experiment, holdout.members
        if members and planner.holdout(Streams(seed, 1)).members != members:
            raise UsageError(
                "Its symmetries differ between runs, so hold-outs have no fixed classes."
            )
        logs = [guessed(plan, n) for n, lesson in enumerate(plan.lessons) if lesson.phase.world]
        lengths = {x.phase.name: len(x.items) or x.repetitions for x in plan.lessons}
        told = [x.phase.name for x in plan.lessons if x.phase.feedback == "label"]
        return cls(
            chance=_chance(len(experiment.responses), logs[-1] if logs else None),
            trials=sum(lengths.values()),
            replayable=sum(lengths[phase] for phase in told),
            human={metric: float(value) for metric, value in experiment.human.items()},
            notes=experiment.notes,
            members=len(members),
            sets=comb(len(holdout.trained), len(members[0])) if members else 0,
            first_member=members[0] if members else (),
            phases=[phase.name for phase in experiment.phases],
            lengths=lengths,
            told=told,
        )

    def presentations(self, epochs: int, played: Mapping[str, float]) -> int:
        """Trials as a learner meets them, if it replays each phase `epochs` times. `played` has the
        true length of each phase that could have ended sooner or later."""
        unplanned = sum(
            (played.get(phase, length) - length) * (epochs if phase in self.told else 1)
            for phase, length in self.lengths.items()
        )
        return round(self.trials + (epochs - 1) * self.replayable + unplanned)


def _chance(responses: int, guessing: Log | None) -> float | None:
    """In a world it depends on what is on offer, and there is none if no response is best."""
    if guessing is None:
        return 1 - 1 / responses if responses else None
    errors = guessing.expected_errors[guessing.best >= 0]
    return round(float(errors.mean()), 12) if len(errors) else None
