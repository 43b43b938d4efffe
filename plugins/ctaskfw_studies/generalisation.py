"""Every hold-out of one to four items of the double-context task."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Claim, Matrix, Results
from ctaskfw_studies.verdicts import lower

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIZES = 1, 2, 3, 4
LEARNERS = "dbn", "mlp", "dbn-lp", "lookup", "gated", "latent-groups"


def _all_of(size: int) -> str:
    return f"double-context:holdout=classes-{size}"


@attrs.frozen
class Generalisation:
    """All hold-outs of 1-4 items: the paper's networks against three other learners.

    The 2,516 hold-outs fall into 82 symmetry classes. Each run draws one member of each class,
    and class sizes weight the means.
    """

    runs: ClassVar[int] = 20

    def matrices(self) -> list[Matrix]:
        return [Matrix([_all_of(size) for size in SIZES], LEARNERS)]

    def claims(self, results: Results) -> Iterator[Claim]:
        def probe_error(learner: str) -> tuple[str, Array]:
            return learner, np.mean(
                [results.values("probe_error", learner, _all_of(size)) for size in SIZES], axis=0
            )

        for learner in LEARNERS:
            if learner != "lookup":
                text = (
                    f"{learner} answers unseen items better than by guessing (probe error, "
                    "mean over the four sizes)."
                )
                yield lower(text, probe_error(learner), probe_error("lookup"))
        for learner in "gated", "latent-groups":
            yield lower(
                f"{learner} generalises better than the paper's best network.",
                probe_error(learner),
                probe_error("dbn-lp"),
            )

    def figures(self, results: Results) -> dict[str, "Figure"]:
        from ctaskfw import plots

        by_size, panels = plots.panels(["error", "probe_error"], size=(4, 3))
        for axes, metric in zip(panels, ("error", "probe_error"), strict=True):
            series = {
                learner: [results.mean(metric, learner, _all_of(size)) for size in SIZES]
                for learner in LEARNERS
            }
            plots.bars(axes, SIZES, series)
            axes.set_xlabel("items held out")
        panels[0].set_ylabel("mean over all hold-outs of that size")
        plots.chance(panels[1], 0.5)
        plots.legend(by_size)

        by_class = plots.figure(13, 3.9)
        axes = by_class.subplots()
        means = [
            [results.mean("probe_error", learner, task).mean for task in results.tasks]
            for learner in LEARNERS
        ]
        bar = by_class.colorbar(
            axes.imshow(means, aspect="auto", vmin=0, vmax=1), label="probe error", pad=0.01
        )
        bar.set_ticks([0, 0.5, 1], labels=["0", "chance", "1"])
        names = [
            f"{task['holdout'].removeprefix('like-')} ({results.facts[task].members})"
            for task in results.tasks
        ]
        plots.ticks(axes, names, most=len(names))
        plots.ticks(axes, LEARNERS, "y")
        axes.tick_params("x", labelsize=7)
        axes.set_xlabel("a member of each symmetry class (and the size of the class)")
        return {"by-size": by_size, "by-class": by_class}
