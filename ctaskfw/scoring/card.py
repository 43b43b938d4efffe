"""The scorecard. It needs none of the plugins that made it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from ctaskfw.contracts.errors import unknown
from ctaskfw.engine.store import Store
from ctaskfw.registry.label import Label, pick
from ctaskfw.results import tidy
from ctaskfw.results.delivery import Delivered
from ctaskfw.results.results import Results
from ctaskfw.scoring.verdicts import Difference, Finding

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@attrs.frozen
class About:
    """What the report says of an effect. `designs` has a line for each group."""

    label: Label
    summary: str
    details: str
    evidence: str
    designs: Mapping[str, str]
    least: float
    human: float | None


@attrs.frozen
class Line:
    """One effect and one learner. `share` of its `draws` of the parameters showed the effect."""

    effect: str
    learner: Label
    finding: Finding
    share: float | None = None
    draws: int = 0


@attrs.frozen(eq=False, slots=False, repr=False)
class Scorecard(Delivered):
    """`results` are those of the matrix behind it."""

    effects: Mapping[str, About]
    lines: Sequence[Line]
    results: Results
    explored: bool

    @cached_property
    def learners(self) -> list[Label]:
        return list(dict.fromkeys(line.learner for line in self.lines))

    @cached_property
    def cells(self) -> dict[tuple[str, Label], Line]:
        return {(line.effect, line.learner): line for line in self.lines}

    @property
    def ok(self) -> bool:
        return all(line.finding.verdict != "failed" for line in self.lines)

    @property
    def size(self) -> str:
        return self.results.size

    def finding(self, effect: str, learner: str | Label | None = None) -> Finding:
        """The learner may be left out if there is only one."""
        if effect not in self.effects:
            raise unknown("effect", effect, self.effects)
        if learner is None and len(self.learners) == 1:
            learner = self.learners[0]
        return self.cells[effect, pick("learner", learner, self.learners)].finding

    def count(self, learner: Label) -> str:
        """The effects that it shows, out of those that it could take."""
        own = [self.cells[effect, learner].finding for effect in self.effects]
        return f"{sum(map(bool, own))} of {sum(bool(each.differences) for each in own)}"

    @property
    def frame(self) -> "DataFrame":
        """As scorecard.csv."""
        return tidy.frame(self.rows())

    def rows(self) -> tidy.Rows:
        more = ["share", "draws"] if self.explored else []
        yield ["effect", "learner", "size", "sem", "human", "verdict", *more, "note"]
        for line in self.lines:
            found, explored = line.finding, [line.share, line.draws] if more else []
            numbers = found.size, found.sem, self.effects[line.effect].human
            yield [line.effect, str(line.learner), *numbers, found.verdict, *explored, found.reason]

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "scorecard",
            "effects": {name: attrs.asdict(about) for name, about in self.effects.items()},
            "lines": list(map(attrs.asdict, self.lines)),
            "results": self.results.describe(),
            "explored": self.explored,
        }

    @classmethod
    def restore(cls, described: Any, store: Store) -> "Scorecard":
        def line(row: Any) -> Line:
            differences = [Difference(**each) for each in row["finding"]["differences"]]
            found = Finding(**row["finding"] | {"differences": differences})
            return Line(**row | {"learner": Label(**row["learner"]), "finding": found})

        return cls(
            {
                n: About(**x | {"label": Label(**x["label"])})
                for n, x in described["effects"].items()
            },
            list(map(line, described["lines"])),
            Results.restore(described["results"], store),
            described["explored"],
        )

    def figures(self) -> dict[str, "Figure"]:
        from ctaskfw.scoring import drawing

        return drawing.figures(self)

    def plot(self, name: str = "scorecard") -> "Figure":
        """One of `figures`, or the bars of the effect with that name."""
        from ctaskfw.scoring import drawing

        if name in self.effects:
            return drawing.bars(self, name)
        if name not in (figures := self.figures()):
            raise unknown("figure", name, [*figures, *self.effects])
        return figures[name]

    def page(self, pictures: Mapping[str, bytes]) -> str:
        from ctaskfw.scoring import display

        return display.report(self, pictures)

    def __repr__(self) -> str:
        from ctaskfw.scoring import display

        return display.as_text(self)

    def _repr_html_(self) -> str:
        from ctaskfw.scoring import display

        return display.for_notebook(self)
