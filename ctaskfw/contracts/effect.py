"""Effects: things that people do, which a learner may or may not show."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError, listing, unknown
from ctaskfw.contracts.trials import Array

Contrast = Mapping[str, Array | float]


@attrs.frozen(eq=False)
class GroupScores:
    """One learner's scores on an effect's tasks: a value for each run, after the last phase."""

    _by_group: Mapping[str, Mapping[str, Array]]

    def __call__(self, metric: str, group: str | None = None) -> Array:
        """The group may be left out if there is only one."""
        if group is None and len(self._by_group) > 1:
            raise UsageError(f"Name the group: one of {listing(self._by_group)}.")
        if (group := next(iter(self._by_group)) if group is None else group) not in self._by_group:
            raise unknown("group", group, self._by_group)
        if metric not in self._by_group[group]:
            raise unknown("metric", metric, self._by_group[group])
        return self._by_group[group][metric]

    def p(self, items: str | Sequence[str], response: str = "+", group: str | None = None) -> Array:
        """The probability of a response to an item, or its mean over several."""
        listed = [items] if isinstance(items, str) else items
        return np.asarray(np.mean([self(f"p[{x}:{response}]", group) for x in listed], axis=0))


@attrs.frozen(slots=False)
class Effect:
    """Some tasks, and a contrast of their scores that is positive in people.

    `least` is the smallest size that counts, and `human` people's size, if it is known on our
    scale. `evidence` says where that is disputed, and what in the design is not the study's.
    """

    cite: ClassVar[str] = ""
    evidence: ClassVar[str] = ""
    least: ClassVar[float] = 0.05
    human: ClassVar[float | None] = None
    evaluators: ClassVar[tuple[str, ...]] = ("items",)

    def tasks(self) -> Any:
        """A task or its SPEC, or a dict with one for each group."""
        raise NotImplementedError(f"{type(self).__name__} needs a method tasks(self).")

    def contrast(self, scores: GroupScores) -> Contrast | Sequence[Contrast]:
        """Two named scores, of which people have the first higher. With a list, every contrast in
        it must hold, and the first gives the size."""
        raise NotImplementedError(f"{type(self).__name__} needs a method contrast(self, scores).")


def groups_of(effect: Effect) -> dict[str, Any]:
    tasks = effect.tasks()
    return dict(tasks) if isinstance(tasks, Mapping) else {"": tasks}
