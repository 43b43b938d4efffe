"""What happened earlier changes what is learned or shown later."""

from typing import Any, ClassVar

import attrs

from ctaskfw import Array, Design, Effect, GroupScores


@attrs.frozen
class LatentInhibition(Effect):
    """A cue that has come with no outcome is learned about slowly."""

    cite: ClassVar = (
        "Nelson et al. (2024). Journal of Experimental Psychology: Animal Learning and Cognition "
        "50: 118."
    )
    evidence: ClassVar = (
        "Firm in animals, and disputed in people: Byrom et al. 2018 found no adequately "
        "controlled study. The trial counts are ours."
    )

    def tasks(self) -> Any:
        return Design("A− ×20; A+ B+ ×4")

    def contrast(self, scores: GroupScores) -> Any:
        return {"P for the new cue B": scores.p("B"), "P for the familiar cue A": scores.p("A")}


@attrs.frozen
class Renewal(Effect):
    """What was extinguished in another context returns in the first.

    P and Q are the two contexts.
    """

    cite: ClassVar = (
        "Van Gucht, Vansteenwegen, Beckers & Van den Bergh (2008). Behaviour Research and Therapy"
        " 46: 375."
    )
    evidence: ClassVar = "The trial counts are ours."

    def tasks(self) -> Any:
        return Design("P− Q− ×20; PA+ P− Q− ×10; QA− P− Q− ×10", context=False)

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "P for A in the first context": scores.p("PA"),
            "P for A where it was extinguished": scores.p("QA"),
        }


@attrs.frozen
class PartialReinforcement(Effect):
    """A cue that paid only half of the time extinguishes more slowly."""

    cite: ClassVar = (
        "Humphreys (1939). Journal of Experimental Psychology 25: 141.\n"
        "Van den Akker, Havermans, Bouton & Jansen (2014). Appetite 81: 242."
    )
    evidence: ClassVar = "It is erratic in Pavlovian work (Dwyer 2019). The trial counts are ours."

    def tasks(self) -> Any:
        return {"partial": Design("A± ×20; A− ×10"), "continuous": Design("A+ ×20; A− ×10")}

    def contrast(self, scores: GroupScores) -> Any:
        return {
            f"P after {group} reinforcement": scores.p("A", group=group)
            for group in ("partial", "continuous")
        }


@attrs.frozen
class LearnedPredictiveness(Effect):
    """Cues that predicted well before are learned about faster in a new problem.

    A to D predict the first two responses, and V to Y do not. The score is accuracy between the two
    new responses.
    """

    cite: ClassVar = (
        "Le Pelley & McLaren (2003). Quarterly Journal of Experimental Psychology 56B: 68."
    )
    evidence: ClassVar = "The trial counts are ours."

    def tasks(self) -> Any:
        return Design("AV1 AW1 BV2 BW2 CX2 CY2 DX1 DY1 ×14; AX3 BY4 CV3 DW4 ×4; AC? BD? VX? WY?")

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "cues that had been predictive": _three_or_four(scores, "AC", "BD"),
            "cues that had not": _three_or_four(scores, "VX", "WY"),
        }


@attrs.frozen
class IntradimensionalShift(Effect):
    """A new problem is easier if the same dimension matters as before.

    A to D are one dimension, and V to Y another.
    """

    cite: ClassVar = (
        "Roberts, Robbins & Everitt (1988). Quarterly Journal of Experimental Psychology 40B: 321."
    )
    evidence: ClassVar = "The trial counts are ours."

    def tasks(self) -> Any:
        return {
            group: Design(f"AV1 AW1 BV2 BW2 ×10; {shift} ×3", dimensions=("ABCD", "VWXY"))
            for group, shift in (("intra", "CX1 CY1 DX2 DY2"), ("extra", "CX1 DX1 CY2 DY2"))
        }

    def contrast(self, scores: GroupScores) -> Any:
        intra = scores.p(["CX", "CY"], "1", "intra") + scores.p(["DX", "DY"], "2", "intra")
        extra = scores.p(["CX", "DX"], "1", "extra") + scores.p(["CY", "DY"], "2", "extra")
        return {"accuracy on the same dimension": intra / 2, "accuracy on the other": extra / 2}


@attrs.frozen
class AcquiredEquivalence(Effect):
    """Cues that shared an outcome come to share what is later learned about one of them.

    The score is accuracy between the two new responses, on pairs that were never trained.
    """

    cite: ClassVar = "Myers et al. (2003). Journal of Cognitive Neuroscience 15: 185."
    evidence: ClassVar = "Braunitzer et al. 2017 found it in 265 people. The trial counts are ours."

    def tasks(self) -> Any:
        return Design("PA1 PB1 PC2 PD2 ×10; PA1 PB1 PC2 PD2 QA3 QC4 ×10; QB? QD?")

    def contrast(self, scores: GroupScores) -> Any:
        return {"accuracy on QB and QD": _three_or_four(scores, "QB", "QD"), "chance": 0.5}


def _three_or_four(scores: GroupScores, three: str, four: str) -> Array:
    """Accuracy between responses 3 and 4, on an item for each. Ruling both out is a guess."""
    odds = [[scores.p(item, response) + 1e-300 for response in "34"] for item in (three, four)]
    return (odds[0][0] / sum(odds[0]) + odds[1][1] / sum(odds[1])) / 2
