"""Learning about compounds, frequencies and orders."""

from typing import Any, ClassVar

import attrs

from ctaskfw import Array, Design, Effect, GroupScores
from ctaskfw_papers import MERRITT

_RANKS = "Ab1 Ba2 Bc1 Cb2 Cd1 Dc2 De1 Ed2 Ef1 Fe2 ×20; Bd? Db? Be? Eb? Ce? Ec?"


@attrs.frozen
class NegativePatterning(Effect):
    """Two cues can each predict an outcome that their compound does not."""

    cite: ClassVar = "Lachnit & Lober (2001). Biological Psychology 56: 45."
    evidence: ClassVar = "The trial counts are ours."

    def tasks(self) -> Any:
        return Design("A+ B+ AB− ×40")

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "P for A and B alone": scores.p(["A", "B"]),
            "P for the compound AB": scores.p("AB"),
        }


@attrs.frozen
class PositiveOverNegative(Effect):
    """Positive patterning is easier than negative patterning.

    It counts only if the learner can solve negative patterning in the end.
    """

    cite: ClassVar = "Whitlow (2010). Learning & Behavior 38: 145."
    evidence: ClassVar = (
        "People showed it for harmful outcomes, and not for beneficial ones. The trial counts are"
        " ours."
    )

    def tasks(self) -> Any:
        return {"both": Design("A+ B+ AB− C− D− CD+ ×10"), "negative": NegativePatterning().tasks()}

    def contrast(self, scores: GroupScores) -> Any:
        def lead(compound: str, group: str) -> Array:
            return scores.p(compound, group=group) - scores.p(list(compound), group=group)

        return [
            {"positive patterning": lead("CD", "both"), "negative patterning": -lead("AB", "both")},
            {"negative patterning after 40 blocks": -lead("AB", "negative"), "no learning": 0.0},
        ]


@attrs.frozen
class Biconditional(Effect):
    """Compounds can be told apart although every cue is right half of the time."""

    cite: ClassVar = (
        "Harris & Livesey (2008). Journal of Experimental Psychology: Animal Behavior Processes "
        "34: 144."
    )
    evidence: ClassVar = "People learn it more slowly than patterning. The trial counts are ours."

    def tasks(self) -> Any:
        return Design("AX+ BY+ AY− BX− ×40")

    def contrast(self, scores: GroupScores) -> Any:
        return {
            "P for AX and BY": scores.p(["AX", "BY"]),
            "P for AY and BX": scores.p(["AY", "BX"]),
        }


@attrs.frozen
class InverseBaseRate(Effect):
    """When the cues of a common and a rare outcome conflict, the rare one is chosen.

    The cue that both share must still bring the common one.
    """

    cite: ClassVar = (
        "Kruschke (1996). Journal of Experimental Psychology: Learning, Memory, and Cognition 22:"
        " 3."
    )
    evidence: ClassVar = "The design is that of Experiment 1."
    human: ClassVar = 0.612 - 0.353

    def tasks(self) -> Any:
        return Design("AB1 AB1 AB1 AC2 DE3 DE3 DE3 DF4 ×15; BC? EF?")

    def contrast(self, scores: GroupScores) -> Any:
        return _conflict(scores, "common", "rare")


@attrs.frozen
class Highlighting(Effect):
    """When the cues of an early and a late outcome conflict, the late one is chosen.

    Both are equally frequent in all. The cue that they share must still bring the early one.
    """

    cite: ClassVar = "Kruschke (2009). Psychology of Learning and Motivation 51: 153."
    evidence: ClassVar = "The trial counts are ours."

    def tasks(self) -> Any:
        return Design(
            "AB1 AB1 DE3 DE3 ×4; AB1 AB1 AB1 AC2 DE3 DE3 DE3 DF4 ×4; "
            "AB1 AC2 AC2 AC2 DE3 DF4 DF4 DF4 ×8; BC? EF?"
        )

    def contrast(self, scores: GroupScores) -> Any:
        return _conflict(scores, "early", "late")


@attrs.frozen
class TransitiveInference(Effect):
    """Taught A > B, B > C and so on to F, people choose B over D.

    A capital is an item on the left, a small letter one on the right, and response 1 is left.
    """

    cite: ClassVar = MERRITT
    evidence: ClassVar = (
        "People who are unaware of the order pass only B against E (Frank et al. 2005). The trial"
        " counts are ours."
    )

    def tasks(self) -> Any:
        return Design(_RANKS)

    def contrast(self, scores: GroupScores) -> Any:
        return {"accuracy on B against D": _ranked(scores, "BD"), "chance": 0.5}


@attrs.frozen
class SymbolicDistance(Effect):
    """In a learned order, items that lie further apart are easier to compare.

    A capital is an item on the left, a small letter one on the right, and response 1 is left.
    """

    cite: ClassVar = MERRITT
    evidence: ClassVar = "The trial counts are ours."

    def tasks(self) -> Any:
        return Design(_RANKS)

    def contrast(self, scores: GroupScores) -> Any:
        near = (_ranked(scores, "BD") + _ranked(scores, "CE")) / 2
        return {"accuracy three apart": _ranked(scores, "BE"), "accuracy two apart": near}


def _conflict(scores: GroupScores, first: str, second: str) -> list[dict[str, Array]]:
    """Means over the design and its copy."""

    def p(items: tuple[str, str], responses: str) -> Any:
        return (scores.p(items[0], responses[0]) + scores.p(items[1], responses[1])) / 2

    both, shared = ("BC", "EF"), ("A", "D")
    return [
        {f"the {second} outcome for BC": p(both, "24"), f"the {first} one": p(both, "13")},
        {f"the {first} outcome for A": p(shared, "13"), f"the {second} one": p(shared, "24")},
    ]


def _ranked(scores: GroupScores, pair: str) -> Any:
    """Accuracy on a pair, shown each way round."""
    high, low = pair[0], pair[1]
    return (scores.p(high + low.lower(), "1") + scores.p(low + high.lower(), "2")) / 2
