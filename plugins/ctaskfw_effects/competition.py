"""Cues that are trained together compete."""

from typing import Any, ClassVar

import attrs

from ctaskfw import Design, Effect, GroupScores
from ctaskfw_papers import SHANKS


@attrs.frozen
class Blocking(Effect):
    """Little is learned about a new cue beside one that already predicts the outcome."""

    cite: ClassVar = SHANKS
    evidence: ClassVar = (
        "It is larger if outcomes can add (Lovibond et al. 2003). Maes et al. 2016 report 15 "
        "failures to find it, in rodents. The trial counts are ours."
    )

    def tasks(self) -> Any:
        return Design("A+ ×10; AB+ CD+ ×10")

    def contrast(self, scores: GroupScores) -> Any:
        return {"P for the control cue D": scores.p("D"), "P for the blocked cue B": scores.p("B")}


@attrs.frozen
class Overshadowing(Effect):
    """A cue gains less in a compound than alone."""

    cite: ClassVar = "Price & Yates (1993). Memory & Cognition 21: 561."
    evidence: ClassVar = "The trial counts are ours."

    def tasks(self) -> Any:
        return Design("A+ CD+ ×10")

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "P for A, trained alone": scores.p("A"),
            "P for D, trained in a compound": scores.p("D"),
        }


@attrs.frozen
class ConditionedInhibition(Effect):
    """A cue that signals the absence of an expected outcome comes to cancel other cues."""

    cite: ClassVar = "Lee & Livesey (2012). PLoS ONE 7: e49899."
    evidence: ClassVar = "Haste reverses it in people. The trial counts are ours."

    def tasks(self) -> Any:
        return Design("A+ AX− B+ CY− ×20; BX? BY?")

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "P for B with the neutral Y": scores.p("BY"),
            "P for B with the inhibitor X": scores.p("BX"),
        }


@attrs.frozen
class Overexpectation(Effect):
    """Two good predictors each lose strength when together they predict no more than before."""

    cite: ClassVar = (
        "Collins & Shanks (2006). Quarterly Journal of Experimental Psychology 59: 1830."
    )
    evidence: ClassVar = "People showed it with graded outcomes. The trial counts are ours."

    def tasks(self) -> Any:
        return Design("A+ B+ C+ ×20; AB+ ×10")

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "P for the control cue C": scores.p("C"),
            "P for A, trained again with B": scores.p("A"),
        }


@attrs.frozen
class RelativeValidity(Effect):
    """A cue that is right half of the time gains less when better predictors are at hand."""

    cite: ClassVar = "Wasserman (1990). Psychological Science 1: 298."
    evidence: ClassVar = "The trial counts are ours."

    def tasks(self) -> Any:
        return Design("AX+ BX− CY± DY± ×20")

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "P for Y, beside poor predictors": scores.p("Y"),
            "P for X, beside good predictors": scores.p("X"),
        }


@attrs.frozen
class BackwardBlocking(Effect):
    """A cue loses strength when its partner later proves enough on its own."""

    cite: ClassVar = SHANKS
    evidence: ClassVar = (
        "Disputed: it is weak, and Larkin et al. 1998 did not find it. The trial counts are ours."
    )

    def tasks(self) -> Any:
        return Design("AB+ CD+ ×10; A+ ×10")

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "P for the control cue D": scores.p("D"),
            "P for B, whose partner was enough": scores.p("B"),
        }


@attrs.frozen
class ReleaseFromOvershadowing(Effect):
    """A cue gains strength when its partner later proves useless."""

    cite: ClassVar = (
        "Wasserman & Berglan (1998). Quarterly Journal of Experimental Psychology 51B: 121."
    )
    evidence: ClassVar = (
        "Only people who remembered the compounds showed it. The trial counts are ours."
    )

    def tasks(self) -> Any:
        return Design("AB+ CD+ ×10; A− ×10")

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "P for B, whose partner was useless": scores.p("B"),
            "P for the control cue D": scores.p("D"),
        }
