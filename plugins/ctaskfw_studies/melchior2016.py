"""Four published likelihoods of a small RBM (Melchior, Fischer & Wiskott 2016)."""

from collections.abc import Iterator
from math import hypot, sqrt
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Claim, Matrix, Record, Results, estimate
from ctaskfw_papers import MELCHIOR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UPDATES, EVERY, PUBLISHED_RUNS = 50_000, 50, 25


@attrs.frozen
class Published:
    """The mean and standard deviation over runs, at the peak of the mean curve."""

    task: str
    sampler: str
    rate: float
    mean: float
    sd: float

    @property
    def learner(self) -> str:
        plain = "momentum=0:decay=0:average=0:visible_bias=0"
        return f"rbm:hidden=4:epochs={EVERY}:sampler={self.sampler}:rate={self.rate}:{plain}"

    @property
    def name(self) -> str:
        return f"{self.task}, {self.sampler.upper()}-1 at rate {self.rate}"

    def curves(self, results: Results) -> Array:
        """Runs × checkpoints."""
        return np.array(results.arrays("likelihood curve", self.learner, self.task))


PUBLISHED = (
    Published("bars-and-stripes", "cd", 0.05, -66.35, 4.24),
    Published("bars-and-stripes", "pcd", 0.05, -62.29, 4.84),
    Published("shifting-bar", "cd", 0.1, -21.56, 0.94),
    Published("shifting-bar", "pcd", 0.1, -22.64, 1.15),
)


@attrs.frozen
class LikelihoodCurve:
    """Trains on to 50,000 full-batch updates, taking the exact log-likelihood after every 50."""

    def evaluate(self, record: Record) -> dict[str, float | Array]:
        learner: Any = record.learner
        state, rng, curve = record.state, record.rng(), []
        for checkpoint in range(UPDATES // EVERY):
            state = learner.learn(state, record.trials, rng) if checkpoint else state
            curve.append(learner.log_likelihood(state, record.trials.inputs, rng)[0].sum())
        return {"final_log_likelihood": curve[-1], "likelihood curve": np.array(curve)}


@attrs.frozen
class Melchior2016:
    """Melchior, Fischer & Wiskott 2016: four exact likelihoods of an RBM with 4 hidden units."""

    cite: ClassVar[str] = MELCHIOR
    runs: ClassVar[int] = PUBLISHED_RUNS

    def matrices(self) -> list[Matrix]:
        return [Matrix(each.task, each.learner, LikelihoodCurve) for each in PUBLISHED]

    def claims(self, results: Results) -> Iterator[Claim]:
        for each in PUBLISHED:
            curves = each.curves(results)
            peak = curves.mean(axis=0).argmax()
            ours = estimate(curves[:, peak])
            allowed = 3 * hypot(each.sd / sqrt(PUBLISHED_RUNS), ours.sem)
            yield Claim(
                f"The peak log-likelihood on {each.name} is as published.",
                f"{each.mean} ± {allowed:.2f} (three standard errors of the difference)",
                f"{ours} after {(peak + 1) * EVERY:,} updates",
                abs(ours.mean - each.mean) <= allowed,
            )

    def figures(self, results: Results) -> dict[str, "Figure"]:
        from ctaskfw import plots

        whole, panels = plots.panels([each.name for each in PUBLISHED], 2, (3.8, 2.5))
        for axes, each in zip(panels, PUBLISHED, strict=True):
            curves = each.curves(results)
            plots.line(
                axes,
                range(EVERY, UPDATES + 1, EVERY),
                list(map(estimate, curves.T)),
                "ours: mean ± standard error",
                0,
            )
            plots.mark(axes, each.mean, "published peak")
            axes.set(xlabel="updates", ylabel="log-likelihood")
        plots.legend(whole)
        return {"likelihoods": whole}
