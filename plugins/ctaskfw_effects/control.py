"""Effects of learning from rewards."""

from typing import Any, ClassVar

import attrs

from ctaskfw import Effect, GroupScores
from ctaskfw_papers import BADRE, COLLINS, DAW


@attrs.frozen
class HierarchicalRule(Effect):
    """A rule in which one feature says which other matters is learned better than a flat one."""

    cite: ClassVar = BADRE
    evidence: ClassVar = "The defaults of `experts` were chosen on this task."
    human: ClassVar = 0.84 - 0.58
    evaluators: ClassVar = ()

    def tasks(self) -> Any:
        return {
            rule: f"hierarchical-rule:rule={rule}:feedback=reward"
            for rule in ("hierarchical", "flat")
        }

    def contrast(self, scores: GroupScores) -> Any:
        return {
            f"final accuracy on the {rule} rule": 1 - scores("expected_error", rule)
            for rule in ("hierarchical", "flat")
        }


@attrs.frozen
class SetSize(Effect):
    """Each stimulus is learned faster when there are few to learn at once."""

    cite: ClassVar = COLLINS
    evidence: ClassVar = "The number of blocks, and of showings in each, is ours."
    human: ClassVar = 0.939 - 0.587
    evaluators: ClassVar = ()

    def tasks(self) -> Any:
        return "set-size"

    def contrast(self, scores: GroupScores) -> Any:
        return {
            f"third showing, among {size} stimuli": scores(f"accuracy[{size}:3]") for size in (2, 6)
        }


@attrs.frozen
class TwoStep(Effect):
    """A reward after a rare transition makes people switch, as if they planned.

    Planning says to stay after a common reward or a rare loss, and otherwise to switch.
    """

    cite: ClassVar = DAW
    evidence: ClassVar = (
        "The human figure is that of Kool et al. 2016. Learners that do not plan can show a "
        "little of it, since the chances drift slowly."
    )
    least: ClassVar = 0.02
    human: ClassVar = (0.758 + 0.679 - 0.700 - 0.630) / 2
    evaluators: ClassVar = ()

    def tasks(self) -> Any:
        return "two-step"

    def contrast(self, scores: GroupScores) -> Any:
        def stays(rewarded: str, unrewarded: str) -> Any:
            return (
                scores(f"stay[rewarded:{rewarded}]") + scores(f"stay[unrewarded:{unrewarded}]")
            ) / 2

        return {
            "staying when a planner would": stays("common", "rare"),
            "staying when it would not": stays("rare", "common"),
        }
