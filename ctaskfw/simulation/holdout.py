"""Hold-outs: names, `any-3`, `like-A1+B1` (a symmetry class) and `classes-3` (every class)."""

import re
from functools import cached_property
from itertools import combinations
from math import comb

import attrs
import numpy as np

from ctaskfw.contracts import limits, validity
from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.experiment import Experiment
from ctaskfw.contracts.symmetry import group
from ctaskfw.contracts.trials import Array, Rng

Held = tuple[int, ...]
_LIKE = "like-"


@attrs.frozen(eq=False, slots=False)
class Holdout:
    """What a task's `holdout` means in one experiment."""

    words: tuple[str, ...]
    experiment: Experiment

    def draw(self, rng: Rng) -> Held:
        """The items that one run holds out."""
        if size := self._size("any"):
            return tuple(sorted(rng.choice(self.trained, size, replace=False).tolist()))
        if self.members:
            return self.members[rng.integers(len(self.members))]
        return self._named(self.words)

    @cached_property
    def members(self) -> list[Held]:
        """The sets in the class, if this is one."""
        if not self.words or not self.words[0].startswith(_LIKE) or self._is_item:
            return []
        return self._orbit(self._named((self.words[0].removeprefix(_LIKE), *self.words[1:])))

    def classes(self) -> list[tuple[str, ...]]:
        """For `classes-k`, one `like-` hold-out for each class of k-item sets."""
        if not (size := self._size("classes")):
            return []
        limits.require(comb(len(self.trained), size), limits.HOLDOUT_SETS, "sets of held-out items")
        seen: set[Held] = set()
        classes = []
        for held in combinations(self.trained, size):
            if held not in seen:
                seen.update(self._orbit(held))
                first, *rest = (self.experiment.names[item] for item in held)
                classes.append((_LIKE + first, *rest))
                limits.require(len(classes), limits.CELLS, "classes of hold-outs")
        return classes

    @cached_property
    def trained(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.experiment.training.any(axis=0))))

    @property
    def _is_item(self) -> bool:
        return self.words[0] in self.experiment.names

    def _size(self, word: str) -> int:
        match = re.fullmatch(rf"{word}-(\d+)", "+".join(self.words))
        if not match or self._is_item:
            return 0
        if not 0 < int(match[1]) < len(self.trained):
            most = len(self.trained) - 1
            raise UsageError(
                f"holdout={match[0]} must hold out from 1 to {most} items, to leave some to train."
            )
        return int(match[1])

    def _named(self, names: tuple[str, ...]) -> Held:
        if len(set(names)) < len(names):
            raise UsageError(f"holdout={'+'.join(names)} names an item twice.")
        return tuple(sorted(self.experiment.find(names))) if names else ()

    @cached_property
    def _permutations(self) -> Array:
        validity.symmetries_hold(self.experiment)
        return np.array([symmetry.items for symmetry in group(self.experiment)])

    def _orbit(self, held: Held) -> list[Held]:
        return sorted(set(map(tuple, np.sort(self._permutations[:, list(held)]).tolist())))
