"""A learner left to make its own choices, on a subject's trials or on their task."""

import zlib
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import Diverged, Skip
from ctaskfw.contracts.trials import Array
from ctaskfw.fitting.people.subject import Subject
from ctaskfw.simulation import playing
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.simulation.runs import History, simulate


def can_be_simulated(subject: Subject) -> bool:
    return subject.outcomes is not None or subject.task is not None


def simulated(
    learner: Any, subject: Subject, streams: Streams, planner: Planner | None = None
) -> Subject:
    """The subject that this learner would have been."""
    if subject.outcomes is not None:
        blocks = [
            playing.in_place_of(
                learner, learner.init(log.space, streams(Role.INIT, n)), log, known, streams, n
            )
            for n, (log, known) in enumerate(zip(subject.blocks, subject.outcomes, strict=True))
        ]
    else:
        # One run of the task stands for each block.
        planner, runs = planner or Planner(subject.task), len(subject.blocks)
        plans = (planner.plan(Streams(streams.seed, streams.run * runs + n)) for n in range(runs))
        blocks = [block for plan in plans for block in blocks_of(simulate(learner, plan))]
    return attrs.evolve(subject, blocks=tuple(blocks))


def blocks_of(history: History) -> tuple[Log, ...]:
    parts = (history[phases] for phases in history[0].experiment.sittings)
    return tuple(Log.joined([record.log for record in part]) for part in parts)


def summary(learner: Any, subject: Subject, seed: int, count: int) -> dict[str, Array]:
    """Means over so many simulations, on each trial: the error, the reward, and each response's
    share. There are none if the learner cannot be simulated there."""
    if not count or not can_be_simulated(subject):
        return {}
    planner = None if subject.task is None else Planner(subject.task)
    # Subjects with the same parameters should not share their luck too.
    first = zlib.crc32(subject.column("responses").tobytes())
    try:
        runs = [
            simulated(learner, subject, Streams(seed, first * count + n), planner)
            for n in range(count)
        ]
    except (Diverged, Skip):
        return {}
    tables = [
        np.column_stack(
            [run.column("expected_errors"), run.column("rewards"), run.column("probabilities")]
        )
        for run in runs
    ]
    length = min(map(len, tables))
    means = np.ma.masked_invalid([table[:length] for table in tables]).mean(axis=0)
    return {"simulated": means.filled(np.nan).astype(np.float32)}
