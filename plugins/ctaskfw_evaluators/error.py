"""How wrong a learner is after each phase, and how much a later phase undoes."""

from typing import TYPE_CHECKING, ClassVar

import attrs

from ctaskfw import Array, Record, Results, Skip

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@attrs.frozen
class Error:
    """The share of items answered wrongly, after each phase. It always runs.

    `error` covers all items, `train_error` those trained so far, and `probe_error` those never
    trained. There the response is the most probable one, and a tie earns its expected error.
    `expected_error` is 1 − P(right answer). Each group of items also gets its own errors and its
    `confidence`, the mean probability of the likeliest response. Items count equally, and those
    without a single right answer go unscored.

    A world is scored as its trials go by, against the best response on each. Where there are
    rewards, `reward` is the mean earned in an episode. `trials` is the length of a phase that
    could have ended sooner or later.
    """

    proportions: ClassVar = "error", "train_error", "probe_error", "expected_error", "confidence"

    def evaluate(self, record: Record) -> dict[str, float]:
        parts = self._by_trial(record) if record.is_world else self._by_item(record)
        scores = {name: values.sum() / len(values) for name, values in parts.items() if len(values)}
        if record.feedback == "reward":
            scores["reward"] = record.log.rewards.sum() / (record.log.episodes[-1] + 1)
        if record.is_world or record.experiment.phases[len(record.earlier)].criterion:
            scores["trials"] = float(len(record.log))
        return scores

    def _by_trial(self, record: Record) -> dict[str, Array]:
        log = record.log
        scored = log.best >= 0
        return {"error": log.errors[scored], "expected_error": log.expected_errors[scored]}

    def _by_item(self, record: Record) -> dict[str, Array]:
        scored = record.scored
        parts = {
            "error": record.errors[scored],
            "train_error": record.errors[scored & record.trained],
            "probe_error": record.errors[scored & record.probes],
            "expected_error": record.expected_errors[scored],
        }
        for group, members in record.experiment.groups.items():
            parts[f"error[{group}]"] = record.errors[scored & members]
            parts[f"expected_error[{group}]"] = record.expected_errors[scored & members]
            if record.experiment.responses:
                parts[f"confidence[{group}]"] = record.probabilities[members].max(axis=1)
        return parts


@attrs.frozen
class Forgetting:
    """How much worse each earlier phase's items have become.

    `forgetting[PHASE]` is their error now, less their error just after that phase, and
    `forgetting` is its mean over the earlier phases.
    """

    def evaluate(self, record: Record) -> dict[str, float]:
        if len(record.experiment.phases) < 2:
            raise Skip("the task has only one phase")
        lost = {
            f"forgetting[{then.phase}]": (record.errors - then.errors)[items].mean()
            for then in record.earlier
            if (items := then.shown & (record.experiment.answers >= 0)).any()
        }
        return {"forgetting": sum(lost.values()) / len(lost), **lost} if lost else {}

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import bars_by_learner

        return bars_by_learner(results, forgetting="rise in error on earlier items")
