"""One line of a matrix's results."""

from collections.abc import Mapping

import attrs

from ctaskfw.contracts.parameters import as_tuple
from ctaskfw.engine.scores import Column, Scores, Status
from ctaskfw.registry.label import Label

Name = str | Label
ROLES = "task", "learner", "evaluator"


@attrs.frozen(eq=False, repr=False)
class Entry:
    """How one evaluator fared on one cell. `bounded` names its metrics that lie in 0 to 1, and
    `absent` has the words for a run that lacks a metric."""

    task: Label
    learner: Label
    evaluator: Label
    key: str
    status: Status
    reason: str
    bounded: tuple[str, ...] = attrs.field(converter=as_tuple)
    epochs: int
    scores: Scores | None
    absent: Mapping[str, str] = attrs.field(factory=dict)

    def __repr__(self) -> str:
        outcome = f"{self.status}: {self.reason}" if self.reason else self.status
        return f"<{self.task} × {self.learner}, {self.evaluator}: {outcome}>"

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.scores.columns if self.scores else ()

    def bounds(self, metric: str) -> tuple[float, float] | None:
        return (0.0, 1.0) if metric.partition("[")[0] in self.bounded else None
