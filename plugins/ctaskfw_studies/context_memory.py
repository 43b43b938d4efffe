"""Context that must be remembered, the step after context that is shown."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import attrs

from ctaskfw import Claim, Matrix, Results
from ctaskfw_evaluators.control import Episodes, Pairs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TASKS = "ax-cpt", "12-ax"
# The first two have a memory. The others go by the present symbol alone.
LEARNERS = "gru", "gru:hidden=4", "rescorla-wagner", "alcove", "q-learning", "lookup"
SOLVED = 0.02  # The share of late episodes with any wrong response.


@attrs.frozen
class ContextMemory:
    """Which learners solve `ax-cpt` and `12-ax`, and after how many episodes?

    A learner that cannot is a finding, and shows as a claim that fails.
    """

    runs: ClassVar[int] = 30

    def matrices(self) -> Iterator[Matrix]:
        yield Matrix(TASKS, LEARNERS)

    def claims(self, results: Results) -> Iterator[Claim]:
        for task, learner in results.cells:
            error, solved = (results.mean(m, learner, task) for m in ("episode_error", "solved"))
            measured = f"{error}; {solved.mean:.0%} of runs got 100 in a row right"
            if solved.mean:
                measured += f", after {results.mean('episodes_to_solve', learner, task)} episodes"
            expected = f"a wrong response in under {SOLVED:.0%} of the last fifth of the episodes"
            yield Claim(f"{learner} solves {task}.", expected, measured, error.mean < SOLVED)

    def figures(self, results: Results) -> dict[str, "Figure"]:
        drawn = {"episodes": Episodes.plot(results), "pairs": Pairs.plot(results)}
        return {name: figure for name, figure in drawn.items() if figure}
