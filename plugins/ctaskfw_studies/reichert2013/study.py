"""The study's matrices and claims. The mechanisms are the authors', and all the settings ours."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import attrs

from ctaskfw import Array, Claim, Matrix, Results, estimate
from ctaskfw_papers import REICHERT
from ctaskfw_studies.reichert2013.probes import RECOGNISABLE, Hallucination, ModeVisits, Support
from ctaskfw_studies.verdicts import listed, lower

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BARS, SMALL_SHAPES, SHAPES = "bars-and-stripes", "shapes:size=12", "shapes:size=20"
PICTURE_SETS = "shifting-bar", BARS
_BM = "bm:hidden=5:epochs=1000:rate=0.1"
PHASES = {"both phases": f"{_BM}:unlearning=1", "positive phase alone": f"{_BM}:unlearning=0"}
SAMPLED = "rbm:hidden=16:epochs=20000:sampler=pcd:steps=5:rate=0.05:visible_bias=0:decay=0"
_RBM = "rbm:hidden=100:epochs=1500:visible_bias=-2"
FIELDS = {"no sparsity target": f"{_RBM}:sparsity=none", "target 0.05": f"{_RBM}:sparsity=0.05"}
DEEP = (
    "dbm:layers=3:hidden=400:field=7:hidden_bias=-4:visible_bias=-4:init_sd=0.1"
    ":epochs=400:rate=0.3:momentum=0.9:decay=0.00002:steps=3:joint_epochs=0"
)


@attrs.frozen
class Reichert2013:
    """Reichert, Seriès & Storkey 2013: unlearning, adaptation, sparsity and hallucination."""

    cite: ClassVar[str] = REICHERT
    runs: ClassVar[int] = 6

    def matrices(self) -> Iterator[Matrix]:
        yield Matrix(SHAPES, DEEP, Hallucination)
        yield Matrix(PICTURE_SETS, list(PHASES.values()), [Support, "log-likelihood"])
        yield Matrix(BARS, SAMPLED, ModeVisits)
        yield Matrix(SMALL_SHAPES, list(FIELDS.values()), "receptive-fields")

    def claims(self, results: Results) -> Iterator[Claim]:
        def deep(metric: str, condition: str) -> tuple[str, Array]:
            return condition, results.values(f"{metric}[{condition}]", DEEP, SHAPES)

        for task in PICTURE_SETS:
            both, positive = (
                (name, results.values("unsupported", spec, task)) for name, spec in PHASES.items()
            )
            text = (
                f"On {task}, the negative phase removes probability from patterns that the data "
                "do not support."
            )
            yield lower(text, both, positive)
            both, positive = (
                (name, results.values("log_likelihood", spec, task))
                for name, spec in PHASES.items()
            )
            yield lower(
                f"On {task}, the data are likelier with the negative phase (log-likelihood).",
                positive,
                both,
            )
        plain, adapting = (
            (name, results.values(f"modes[{name}]", SAMPLED, BARS))
            for name in ("plain", "adapting")
        )
        yield lower(
            "Adaptation visits the modes faster than plain Gibbs sampling (modes seen, "
            "mean over steps).",
            plain,
            adapting,
        )
        dense, sparse = (
            (name, results.values("field_radius", spec, SMALL_SHAPES))
            for name, spec in FIELDS.items()
        )
        yield lower("Sparsity gives more local receptive fields (radius in pixels).", sparse, dense)

        shape = f"share of pictures that correlate with a shape by {RECOGNISABLE} or more"
        yield lower(
            f"With its input removed, the DBM hallucinates shapes through homeostasis ({shape}).",
            deep("shapes", "no homeostasis"),
            deep("shapes", "homeostasis"),
        )
        without = deep("shapes", "no homeostasis")[1]
        early = deep("shapes", "homeostasis, at first")[1]
        yield Claim(
            "Without homeostasis it does not.",
            "a share under 0.01",
            estimate(without),
            without.mean() < 0.01,
        )
        found = {
            "share in the first 5 trials": estimate(early),
            "latency in trials": estimate(deep("latency", "homeostasis")[1]),
        }
        yield Claim(
            "The shapes come after a latent period.",
            "a share under 0.01 at first",
            listed(found),
            early.mean() < 0.01,
        )
        yield lower(
            "They come sooner when top-down input is favoured (latency in trials).",
            deep("latency", "homeostasis, top-down favoured"),
            deep("latency", "homeostasis"),
        )

    def figures(self, results: Results) -> dict[str, "Figure"]:
        from ctaskfw_studies.reichert2013 import figures

        return figures.all_figures(results)
