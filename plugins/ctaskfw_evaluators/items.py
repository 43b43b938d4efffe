"""What a learner says to each item."""

from typing import TYPE_CHECKING, ClassVar

import attrs

from ctaskfw import Record, Results, Skip

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@attrs.frozen
class Items:
    """The probability of each response to each item, as `p[ITEM:RESPONSE]`."""

    proportions: ClassVar = ("p",)

    def evaluate(self, record: Record) -> dict[str, float]:
        experiment = record.experiment
        if not experiment.responses:
            raise Skip("unlabelled data have no responses")
        return {
            f"p[{item}:{response}]": probability
            for item, row in zip(experiment.names, record.probabilities.tolist(), strict=True)
            for response, probability in zip(experiment.responses, row, strict=True)
        }

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import item_profiles

        return item_profiles(results)
