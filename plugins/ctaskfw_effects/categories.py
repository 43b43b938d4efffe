"""Effects of category learning."""

from typing import Any, ClassVar

import attrs

from ctaskfw import Effect, GroupScores
from ctaskfw_effects.stimuli import Distortions, Rectangles, Trees
from ctaskfw_papers import MEDIN, NOSOFSKY

_TYPES = "I", "II", "III", "IV", "V", "VI"


@attrs.frozen
class Filtration(Effect):
    """A boundary along one dimension is easier than a diagonal one."""

    cite: ClassVar = "Kruschke (1993). Connection Science 5: 3."
    evidence: ClassVar = "The coding of the stimuli is ours."
    evaluators: ClassVar = ("learning-curve",)

    def tasks(self) -> Any:
        return {group: Rectangles(boundary=group) for group in ("axis", "diagonal")}

    def contrast(self, scores: GroupScores) -> Any:
        return {
            f"accuracy while learning the {group}": 1 - scores("mean_error", group)
            for group in ("axis", "diagonal")
        }


@attrs.frozen
class PrototypeEnhancement(Effect):
    """A prototype that was never seen is sorted better than other new items."""

    cite: ClassVar = (
        "Homa & Vosburgh (1976). Journal of Experimental Psychology: Human Learning and Memory 2:"
        " 322.\n"
        "Shin & Nosofsky (1992). Journal of Experimental Psychology: General 121: 278."
    )
    evidence: ClassVar = (
        "Whether it also beats the trained items is disputed, and is not required. People saw dot"
        " patterns; these stimuli and trial counts are ours, and the human figure is Shin and "
        "Nosofsky's."
    )
    human: ClassVar = 0.87 - 0.77
    evaluators: ClassVar = ()

    def tasks(self) -> Any:
        return Distortions()

    def contrast(self, scores: GroupScores) -> Any:
        return {
            f"accuracy on {group}": 1 - scores(f"expected_error[{group}]")
            for group in ("prototypes", "new items")
        }


@attrs.frozen
class BlockedTraining(Effect):
    """Two tasks on the same stimuli are learned better one after the other than mixed."""

    cite: ClassVar = "Flesch, Balaguer, Dekker, Nili & Summerfield (2018). PNAS 115: E10313."
    evidence: ClassVar = (
        "The design is that of Experiment 1a, but the learner is told the answer. Neural networks"
        " usually show the reverse."
    )
    least: ClassVar = 0.02
    human: ClassVar = 0.918 - 0.876
    evaluators: ClassVar = ()

    def tasks(self) -> Any:
        return {group: Trees(schedule=group) for group in ("blocked", "interleaved")}

    def contrast(self, scores: GroupScores) -> Any:
        return {
            f"accuracy after {group} training": 1 - scores("expected_error", group)
            for group in ("blocked", "interleaved")
        }


@attrs.frozen
class SixTypes(Effect):
    """Of the six ways to split eight stimuli, I is easiest, then II, then III to V, and VI hardest.

    The size is the step from II to the next three, which models find hardest to show.
    """

    cite: ClassVar = NOSOFSKY
    evidence: ClassVar = (
        "The advantage of type II is disputed: it depends on the instructions and the stimuli "
        "(Kurtz et al. 2013)."
    )
    least: ClassVar = 0.01
    human: ClassVar = (0.092 + 0.102 + 0.111) / 3 - 0.051
    evaluators: ClassVar = ("learning-curve",)

    def tasks(self) -> Any:
        return {name: f"six-types:type={number}" for number, name in enumerate(_TYPES, 1)}

    def contrast(self, scores: GroupScores) -> Any:
        errors = {name: scores("mean_error", name) for name in _TYPES}
        middle = sum(errors[name] for name in _TYPES[2:5]) / 3
        steps = [("II", "I"), *((x, "II") for x in _TYPES[2:5]), *(("VI", x) for x in _TYPES[2:5])]
        return [
            {"error on types III to V": middle, "error on type II": errors["II"]},
            *({f"error on type {name}": errors[name] for name in step} for step in steps),
        ]


@attrs.frozen
class FiveFour(Effect):
    """An item with close neighbours in its category is easier than one that is nearer the
    prototype."""

    cite: ClassVar = MEDIN
    evidence: ClassVar = "Disputed: Smith & Minda 2000 found no such advantage over 30 data sets."
    least: ClassVar = 0.01
    human: ClassVar = 0.88 - 0.78

    def tasks(self) -> Any:
        return "five-four"

    def contrast(self, scores: GroupScores) -> Any:
        return {f"error on {item}": scores.p(item, "B") for item in ("A1", "A2")}
