"""The tasks of those effects that cannot be written as cues and outcomes."""

from itertools import product

import attrs

from ctaskfw import Experiment, Item, Phase, Rng, Task, param

_EDGES = (0, 1), (0, 2), (1, 0), (1, 3), (2, 0), (2, 3), (3, 1), (3, 2)
_BITS = 10


@attrs.frozen(kw_only=True)
class Rectangles(Task):
    """The eight edge cells of a 4 × 4 grid without its corners, in two categories, ×8."""

    boundary: str = param("axis", choices=("axis", "diagonal"), doc="what splits them")
    repetitions: int = param(8, 1, doc="blocks")

    def build(self, rng: Rng) -> Experiment:
        def item(x: int, y: int) -> Item:
            is_second = x > (1.5 if self.boundary == "axis" else y)
            # The context gives a linear learner its constant term.
            return Item(f"{x}{y}", {"x": x / 3, "y": y / 3}, "AB"[is_second], cues=["context"])

        return Experiment([item(*cell) for cell in _EDGES])


@attrs.frozen(kw_only=True)
class Distortions(Task):
    """Two opposite prototypes of ten bits, and ten items of each with two bits flipped, ×8.

    The prototypes, and ten other such items of each, are probes.
    """

    repetitions: int = param(8, 1, doc="blocks")

    def build(self, rng: Rng) -> Experiment:
        def item(category: int, flipped: set[int], group: str) -> Item:
            bits = {f"bit {n + 1}": category ^ (n in flipped) for n in range(_BITS)}
            name, count = "".join(map(str, bits.values())), int(group == "trained items")
            return Item(name, bits, "AB"[category], count, group)

        pairs = [
            item(category, {n, (n + gap) % _BITS}, group)
            for group, gap in (("trained items", 1), ("new items", 3))
            for category, n in product(range(2), range(_BITS))
        ]
        return Experiment([*pairs, *(item(category, set(), "prototypes") for category in range(2))])


@attrs.frozen(kw_only=True)
class Trees(Task):
    """A 5 × 5 grid in two gardens, in each of which one axis decides; 200 trials of each garden.

    An item on its garden's boundary has either answer, and goes unscored.
    """

    schedule: str = param("blocked", choices=("blocked", "interleaved"), doc="of the gardens")
    repetitions: int = param(8, 1, doc="showings of each tree in each garden")

    def build(self, rng: Rng) -> Experiment:
        def item(garden: str, leaves: int, branches: int) -> Item:
            side = (leaves if garden == "north" else branches) - 2
            accept = 0.5 if side == 0 else float(side > 0)
            levels: dict[str, str | float] = {
                "garden": garden,
                "leaves": leaves / 4,
                "branches": branches / 4,
            }
            return Item(
                f"{garden}{leaves}{branches}", levels, {"accept": accept, "reject": 1 - accept}
            )

        gardens = {
            g: [item(g, *cell) for cell in product(range(5), repeat=2)] for g in ("north", "south")
        }
        blocks = [Phase(garden, [each.name for each in own]) for garden, own in gardens.items()]
        items = [each for own in gardens.values() for each in own]
        return Experiment(items, blocks if self.schedule == "blocked" else [Phase()])
