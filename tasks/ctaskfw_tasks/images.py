"""Unlabelled pictures, for generative learners."""

from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Experiment, Item, Rng, Symmetry, Task, param
from ctaskfw_papers import MELCHIOR, REICHERT


def _experiment(
    pictures: Mapping[str, Array], counts: Mapping[str, int] | None = None
) -> Experiment:
    """The pictures as items, with their mirror image as a symmetry."""
    items = [
        Item(name, input=each.ravel(), count=(counts or {}).get(name, 1))
        for name, each in pictures.items()
    ]
    numbers = {each.tobytes(): number for number, each in enumerate(pictures.values())}
    mirror = [numbers[each[:, ::-1].tobytes()] for each in pictures.values()]
    symmetries = dict.fromkeys([Symmetry(range(len(items)), ()), Symmetry(mirror, ())])
    height, width = next(iter(pictures.values())).shape
    return Experiment(items, symmetries=tuple(symmetries), image=(height, width))


@attrs.frozen(kw_only=True)
class BarsAndStripes(Task):
    """Pictures whose rows, or whose columns, are each on or off (Melchior et al. 2016).

    The blank and the full picture arise both ways, so they count twice.
    """

    cite: ClassVar[str] = MELCHIOR
    repetitions: int = param(1, 1, doc="passes through the 2^(size + 1) rows")
    size: int = param(3, 2, 12, doc="the side of a picture")

    def build(self, rng: Rng) -> Experiment:
        pictures = {
            "blank": np.zeros((self.size, self.size)),
            "full": np.ones((self.size, self.size)),
        }
        for bits in list(product((0.0, 1.0), repeat=self.size))[1:-1]:
            name, columns = "".join(f"{bit:.0f}" for bit in bits), np.tile(bits, (self.size, 1))
            pictures |= {f"bars-{name}": columns, f"stripes-{name}": columns.T}
        return _experiment(pictures, {"blank": 2, "full": 2})


@attrs.frozen(kw_only=True)
class ShiftingBar(Task):
    """One pixel that is on, at each place in a row (Melchior et al. 2016)."""

    cite: ClassVar[str] = MELCHIOR
    repetitions: int = param(1, 1, doc="passes through the rows")
    size: int = param(9, 2, 2000, doc="the number of pixels")

    def build(self, rng: Rng) -> Experiment:
        return _experiment(
            {f"at-{place}": row[None] for place, row in enumerate(np.eye(self.size), 1)}
        )


@attrs.frozen(kw_only=True)
class Shapes(Task):
    """One outlined square or triangle, at every place in a picture (after Reichert et al. 2013).

    The sizes and the outlines are our choices.
    """

    cite: ClassVar[str] = REICHERT
    repetitions: int = param(1, 1, doc="passes through the pictures")
    size: int = param(20, 7, 48, doc="the side of a picture")

    def build(self, rng: Rng) -> Experiment:
        return _shapes(self.size)


_SQUARE = ["######", "#....#", "#....#", "#....#", "#....#", "######"]
_TRIANGLE = ["...#...", "..#.#..", ".#...#.", "#######"]


@cache
def _shapes(size: int) -> Experiment:
    pictures = {}
    for name, rows in ("square", _SQUARE), ("up", _TRIANGLE), ("down", _TRIANGLE[::-1]):
        shape = np.array([[pixel == "#" for pixel in row] for row in rows], float)
        spare_rows, spare_columns = size - len(rows), size - len(rows[0])
        for top, left in product(range(spare_rows + 1), range(spare_columns + 1)):
            margins = (top, spare_rows - top), (left, spare_columns - left)
            pictures[f"{name}-{top}-{left}"] = np.pad(shape, margins)
    return _experiment(pictures)
