"""The double-context task and its 32-item variant."""

from functools import cache
from typing import ClassVar

import attrs

from ctaskfw import Experiment, Item, Phase, Rng, Task, param, with_symmetries
from ctaskfw_papers import RAUDIES


def _items(stimuli: str, group: str | None = None) -> list[Item]:
    def response(stimulus: str, context: int) -> str:
        return "X" if (stimulus in stimuli[:2]) == (context in (1, 4)) else "Y"

    return [
        Item(f"{s}{c}", {"stimulus": s, "context": c}, response(s, c), group=group)
        for s in stimuli
        for c in (1, 2, 3, 4)
    ]


@attrs.frozen(kw_only=True)
class DoubleContext(Task):
    """Stimuli A-D in contexts 1-4 (Raudies et al. 2014).

    The response is X for A and B in contexts 1 and 4, and for C and D in contexts 2 and 3.
    Otherwise it is Y.
    """

    cite: ClassVar[str] = RAUDIES

    def build(self, rng: Rng) -> Experiment:
        return _sixteen()


@attrs.frozen(kw_only=True)
class DoubleContext32(Task):
    """The double-context task with stimuli E-H added (Raudies et al. 2014).

    E-H behave as A-D. The incremental schedule trains A-D and then E-H alone; the joint one
    trains all 32 items together.
    """

    cite: ClassVar[str] = RAUDIES
    schedule: str = param(
        "incremental", choices=("incremental", "joint"), doc="the order of the two sets"
    )

    def build(self, rng: Rng) -> Experiment:
        incremental = _thirty_two()
        return (
            incremental
            if self.schedule == "incremental"
            else attrs.evolve(incremental, phases=[Phase()])
        )


@cache
def _sixteen() -> Experiment:
    return with_symmetries(Experiment(_items("ABCD")))


@cache
def _thirty_two() -> Experiment:
    first, second = _items("ABCD", "set 1"), _items("EFGH", "set 2")
    phases = [
        Phase("first", [item.name for item in first]),
        Phase("second", [item.name for item in second]),
    ]
    return with_symmetries(Experiment(first + second, phases))
