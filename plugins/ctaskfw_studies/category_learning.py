"""Two effects of human category learning, in every learner that learns trial by trial."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import attrs

from ctaskfw import Claim, Matrix, Results, estimate
from ctaskfw_effects.categories import FiveFour, SixTypes
from ctaskfw_studies.verdicts import shows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEARNERS = (
    "alcove",
    # The best fit to the six types that catlearn 1.1 reports.
    "alcove:form=kruschke:c=5.8219:phi=1.9539:attention_rate=0.9856:rate=0.0754",
    "gcm",
    "configural-cue",
    "rescorla-wagner",
    "mlp",
    "latent-groups",
    "lookup",
)
TYPES = SixTypes().tasks()


def _short(learner: str) -> str:
    return ":".join(learner.split(":")[:2])


@attrs.frozen
class CategoryLearning:
    """The ordering of the six types, and the advantage of A2 in the five-four structure.

    A learner that lacks one of these human effects is a finding, and shows as a claim that fails.
    """

    runs: ClassVar[int] = 100

    def matrices(self) -> Iterator[Matrix]:
        yield Matrix(list(TYPES.values()), LEARNERS, SixTypes.evaluators)
        yield Matrix(FiveFour().tasks(), LEARNERS, FiveFour.evaluators)

    def claims(self, results: Results) -> Iterator[Claim]:
        for effect, text in (
            (SixTypes(), "orders the six types as people do."),
            (FiveFour(), "finds A2 easier than A1, after 16 passes (people: 0.12 against 0.22)."),
        ):
            for learner in LEARNERS:
                yield shows(f"{_short(learner)} {text}", effect, results, learner)

    def figures(self, results: Results) -> dict[str, "Figure"]:
        from ctaskfw import Estimate, plots

        names = list(map(_short, LEARNERS))
        curves, panels = plots.panels(names, 4, (2.6, 2.3), sharey=True)
        for axes, learner in zip(panels, LEARNERS, strict=True):
            for colour, (name, task) in enumerate(TYPES.items()):
                blocks = list(results.family("block_error", learner, task).values())
                plots.line(axes, range(1, len(blocks) + 1), blocks, f"type {name}", colour)
            axes.set(xlabel="block of 16 trials", xticks=[1, 4, 8, 12, 16])
        for axes in panels[::4]:
            axes.set_ylabel("expected error")
        plots.legend(curves)

        def people(value: float) -> Estimate:
            return estimate([value])

        effects, (types, items) = plots.panels(
            [
                "Six types: 256 presentations for all",
                "Five-four: after 144 presentations (7,200 for mlp, which replays)",
            ],
            1,
            (9, 2.9),
        )
        by_type = {
            f"type {name}": [
                people(results.about(task).human["mean_error"]),
                *(results.mean("mean_error", each, task) for each in LEARNERS),
            ]
            for name, task in TYPES.items()
        }
        plots.bars(types, ["people", *names], by_type)
        types.set_ylabel("mean error during learning")
        human = results.about("five-four").human
        by_item = {
            item: [
                people(1 - human[f"p[{item}:A]"]),
                *(results.mean(f"p[{item}:B]", each, "five-four") for each in LEARNERS),
            ]
            for item in ("A1", "A2")
        }
        plots.bars(items, ["people", *names], by_item, {"A1": 6, "A2": 7})
        items.set_ylabel("expected error")
        plots.legend(effects)
        return {"effects": effects, "six-types-curves": curves}
