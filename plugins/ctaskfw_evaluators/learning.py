"""Performance during learning. A learner that does not learn trial by trial is skipped."""

from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from ctaskfw import Record, Results, param

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@attrs.frozen
class LearningCurve:
    """Error by block, from the prediction on each trial before its feedback.

    `block_error[N]` is the mean of 1 − P(right answer) over block N, and `mean_error` its mean
    over all trials. A learner that replays a phase is measured on its first pass.
    """

    proportions: ClassVar = "block_error", "mean_error"

    def evaluate(self, record: Record) -> dict[str, float]:
        scored = ~np.isnan(record.trial_errors)
        errors, blocks = record.trial_errors[scored], record.blocks[scored]
        sums, counts = np.bincount(blocks, errors), np.bincount(blocks)
        curve = {
            f"block_error[{block + 1}]": sums[block] / counts[block]
            for block in np.flatnonzero(counts)
        }
        return {"mean_error": errors.mean(), **curve} if curve else {}

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import curves

        return curves(results)


@attrs.frozen
class TrialsToCriterion:
    """The trials needed for a streak of right responses, sampled from the learner's probabilities.

    A run that never gets there counts with all its trials, so read `trials_to_criterion` with
    `reached_criterion`, the share of runs that did. Unscored trials do not break a streak.
    """

    proportions: ClassVar = ("reached_criterion",)
    streak: int = param(32, 1, doc="right responses in a row")

    def evaluate(self, record: Record) -> dict[str, float]:
        answers = record.experiment.answers[record.items]
        scored = np.flatnonzero(answers >= 0)
        right = np.r_[0, np.cumsum(record.responses[scored] == answers[scored])]
        ends = scored[self.streak - 1 :][
            right[self.streak :] - right[: -self.streak] == self.streak
        ]
        trials = ends[0] + 1 if len(ends) else len(answers)
        return {"trials_to_criterion": float(trials), "reached_criterion": float(len(ends) > 0)}

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import bars_by_learner

        return bars_by_learner(
            results, "trials_to_criterion", "trials (all of them, if never reached)"
        )
