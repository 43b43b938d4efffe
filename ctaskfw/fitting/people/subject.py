"""One person's trials."""

from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.trials import Array
from ctaskfw.simulation.log import Log

Name = tuple[str, ...]


@attrs.frozen(eq=False)
class Subject:
    """Learning starts afresh in each of the `blocks`.

    `outcomes` has the right answer on each trial of each block, whether or not it was told. It is
    None where the data do not say what the other responses would have earned; `task` may then be
    played in their place.
    """

    name: Name
    blocks: tuple[Log, ...]
    outcomes: tuple[Array, ...] | None = None
    task: Any = None

    def column(self, name: str) -> Array:
        """A column of the log, over all blocks."""
        return np.concatenate([getattr(block, name) for block in self.blocks])

    @property
    def largest_reward(self) -> float:
        return float(np.nanmax(abs(self.column("rewards")), initial=1))
