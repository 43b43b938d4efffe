"""What a command says of its results besides their numbers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import attrs


@attrs.frozen
class Delivery:
    """`news` are lines on what was computed afresh, ran as Python or was moved aside."""

    reused: int = 0
    folder: Path | None = None
    news: Sequence[str] = ()


@attrs.frozen(eq=False, slots=False, repr=False)
class Delivered:
    delivery: Delivery = attrs.field(factory=Delivery, kw_only=True)

    @property
    def reused(self) -> int:
        """How many runs or fits came from the store."""
        return self.delivery.reused

    @property
    def folder(self) -> Path | None:
        return self.delivery.folder

    def delivered(self, delivery: Delivery) -> Self:
        return attrs.evolve(self, delivery=delivery)
