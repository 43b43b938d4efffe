"""Performance during learning. A learner that does not learn trial by trial is skipped."""

from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Record, Results, Skip, param

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@attrs.frozen
class LearningCurve:
    """Error by block, from the prediction on each trial before its feedback.

    `block_error[N]` is the mean of 1 − P(right answer) over block N, and `mean_error` its mean
    over all trials. A learner that replays a phase is measured on its first pass. Where there
    are rewards, `block_reward[N]` is the mean earned in an episode.
    """

    proportions: ClassVar = "block_error", "mean_error"

    def evaluate(self, record: Record) -> dict[str, float]:
        log, blocks = record.log, record.blocks
        scored = log.best >= 0
        errors, scores = log.expected_errors[scored], {}
        if len(errors):
            scores = {"mean_error": errors.mean(), **by_block("error", blocks[scored], errors)}
        if record.feedback == "reward":
            starts = np.flatnonzero(np.diff(log.episodes, prepend=-1))
            scores |= by_block("reward", blocks[starts], np.add.reduceat(log.rewards, starts))
        return scores

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import curves

        return curves(results)


def by_block(name: str, blocks: Array, values: Array) -> dict[str, float]:
    sums, counts = np.bincount(blocks, values), np.bincount(blocks)
    return {f"block_{name}[{n + 1}]": sums[n] / counts[n] for n in np.flatnonzero(counts)}


def end_of_streak(right: Array, length: int) -> int | None:
    counts = np.r_[0, np.cumsum(right)]
    starts = np.flatnonzero(counts[length:] - counts[:-length] == length)
    return int(starts[0]) + length - 1 if len(starts) else None


@attrs.frozen
class TrialsToCriterion:
    """The trials needed for a streak of right responses, sampled from the learner's probabilities.

    A run that never gets there has no `trials_to_criterion`, and `reached_criterion` is the share
    of runs that did. Unscored trials do not break a streak.
    """

    absent: ClassVar = {"trials_to_criterion": "not reached"}
    proportions: ClassVar = ("reached_criterion",)
    streak: int = param(32, 1, doc="right responses in a row")

    def evaluate(self, record: Record) -> dict[str, float]:
        log = record.log
        scored = np.flatnonzero(log.best >= 0)
        if not len(scored):
            raise Skip("no trial has a best response")
        if (end := end_of_streak((log.responses == log.best)[scored], self.streak)) is None:
            return {"reached_criterion": 0.0}
        return {"trials_to_criterion": float(scored[end] + 1), "reached_criterion": 1.0}

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import bars_by_learner

        return bars_by_learner(
            results,
            reached_criterion="share of runs that reached it",
            trials_to_criterion="trials, in the runs that reached it",
        )
