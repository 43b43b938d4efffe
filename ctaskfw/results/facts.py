"""What tables and plots need to know of a task, kept with the results."""

from collections.abc import Mapping
from math import comb

import attrs

from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import as_tuple
from ctaskfw.simulation.plan import Planner
from ctaskfw.provenance.digests import digest
from ctaskfw.simulation.randomness import Streams


@attrs.frozen
class TaskFacts:
    """`trials` counts the trials of all phases, and `replayable` those with label feedback.

    For a symmetry class of hold-outs, `members` counts its sets, among `sets` of that size, and
    `first_member` identifies it.
    """

    content: str = ""
    chance: float | None = None
    trials: int = 0
    replayable: int = 0
    human: Mapping[str, float] = attrs.field(factory=dict)
    notes: tuple[str, ...] = attrs.field(default=(), converter=as_tuple)
    members: int = 0
    sets: int = 0
    first_member: tuple[int, ...] = attrs.field(default=(), converter=as_tuple)
    phases: tuple[str, ...] = attrs.field(default=(), converter=as_tuple)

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
        items = [
            (item.name, item.group, item.count, list(item.levels.items()))
            for item in experiment.items
        ]
        arrays = experiment.inputs, experiment.probabilities, experiment.counts
        return cls(
            digest(
                [items, arrays, experiment.responses, experiment.phases, experiment.image, members]
            ),
            1 - 1 / len(experiment.responses) if experiment.responses else None,
            sum(len(lesson.items) for lesson in plan.lessons),
            sum(len(lesson.items) for lesson in plan.lessons if lesson.phase.feedback == "label"),
            {metric: float(value) for metric, value in experiment.human.items()},
            experiment.notes,
            len(members),
            comb(len(holdout.trained), len(members[0])) if members else 0,
            members[0] if members else (),
            [phase.name for phase in experiment.phases],
        )

    def presentations(self, epochs: int) -> int:
        """Trials as a learner meets them, if it replays each phase `epochs` times."""
        return self.trials + (epochs - 1) * self.replayable
