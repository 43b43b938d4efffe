"""Studies: matrices, their figures, and a paper's claims as executable checks."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar, Protocol

import attrs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ctaskfw.matrix.cells import Matrix
    from ctaskfw.results.results import Results


@attrs.frozen
class Claim:
    """A claim that does not hold is a result, not a failure."""

    claim: str
    expected: str
    measured: str = attrs.field(converter=str)
    holds: bool = attrs.field(converter=bool)


class Study(Protocol):
    """A frozen attrs class. `runs` is the number of runs unless the user asks for another."""

    runs: ClassVar[int]

    def matrices(self) -> Iterable["Matrix"]: ...

    def claims(self, results: "Results") -> Iterable[Claim]: ...

    def figures(self, results: "Results") -> Mapping[str, "Figure"]:
        """Figures by file name, without a suffix."""
