"""The two human tasks that Raudies et al. say their networks can learn."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import attrs

from ctaskfw import Claim, Estimate, Matrix, Results
from ctaskfw_effects.control import HierarchicalRule
from ctaskfw_papers import RAUDIES
from ctaskfw_studies.verdicts import shows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each task with the number of trials that people had.
TASKS = {
    "weather": 288,
    "hierarchical-rule:rule=hierarchical": 360,
    "hierarchical-rule:rule=flat": 360,
}
REPETITIONS = 2, 5, 10, 20, 50, 100, 200, 400, 800
NETWORKS = "dbn", "mlp"
REINFORCED = "mlp", "rescorla-wagner", "configural-cue", "alcove", "experts"
RULES = HierarchicalRule().tasks()
LEARNED = 0.05  # The mean error on trained items at which a task counts as learned.


def _curve(results: Results, learner: str, task: str) -> dict[int, Estimate]:
    """The error on trained items, by presentations."""
    specs = [f"{task}:repetitions={count}" for count in REPETITIONS]
    return {
        results.presentations(learner, spec): results.mean("train_error", learner, spec)
        for spec in specs
    }


@attrs.frozen
class RelatedTasks:
    """Can the DBN and MLP learn the Kumaran and Badre tasks, and how slowly?

    It also asks whether any learner finds Badre's hierarchical rule easier than a flat one under
    right/wrong feedback, as people do.
    """

    cite: ClassVar[str] = RAUDIES
    runs: ClassVar[int] = 30

    def matrices(self) -> Iterator[Matrix]:
        yield Matrix(
            [f"{task}:repetitions={count}" for task in TASKS for count in REPETITIONS], NETWORKS
        )
        yield Matrix(list(RULES.values()), REINFORCED, "learning-curve")

    def claims(self, results: Results) -> Iterator[Claim]:
        for task, people in TASKS.items():
            for learner in NETWORKS:
                curve = _curve(results, learner, task)
                needed = next(
                    (count for count, error in curve.items() if error.mean <= LEARNED), None
                )
                measured = (
                    f"{curve[needed]} after {needed:,}"
                    if needed
                    else f"{curve[max(curve)]} after {max(curve):,}"
                )
                expected = f"a mean error of at most {LEARNED} on the trained items"
                yield Claim(
                    f"{learner} can learn {task}.",
                    expected,
                    f"{measured} presentations; people had {people} trials",
                    needed,
                )
        for learner in REINFORCED:
            text = (
                "After 360 trials of right/wrong feedback, "
                f"{learner} does better on the hierarchical rule (people: by 0.26)."
            )
            yield shows(text, HierarchicalRule(), results, learner)

    def figures(self, results: Results) -> dict[str, "Figure"]:
        from ctaskfw import plots

        needs, panels = plots.panels(list(TASKS), sharey=True)
        for axes, (task, people) in zip(panels, TASKS.items(), strict=True):
            for colour, learner in enumerate(NETWORKS):
                curve = _curve(results, learner, task)
                plots.line(axes, list(curve), list(curve.values()), learner, colour)
            axes.axvline(
                people,
                color="black",
                linestyle="--",
                linewidth=1,
                label="the trials that people had",
            )
            plots.chance(axes, 1 / 2 if task == "weather" else 2 / 3)
            axes.set(xscale="log", xlabel="presentations (trials × epochs)")
            axes.xaxis.set_major_formatter("{x:,.0f}")
        panels[0].set_ylabel("error on trained items")
        plots.legend(needs)

        curves, panels = plots.panels(REINFORCED, 5, (2.3, 2.6), sharey=True)
        for axes, learner in zip(panels, REINFORCED, strict=True):
            for colour, rule in enumerate(RULES):
                blocks = list(results.family("block_error", learner, RULES[rule]).values())
                plots.line(axes, range(1, len(blocks) + 1), blocks, rule, colour)
                human = results.about(RULES[rule]).human["expected_error"]
                axes.plot(
                    len(blocks) + 0.5,
                    human,
                    "*",
                    color=plots.COLOURS[colour],
                    markeredgecolor="black",
                    markersize=11,
                    label=f"people at the end, {rule}",
                )
            plots.chance(axes, 2 / 3)
            axes.set(xlabel="block of 60 trials", ylim=(0, 0.72), xticks=range(1, len(blocks) + 1))
        panels[0].set_ylabel("expected error")
        plots.legend(curves)
        return {"presentations": needs, "right-wrong-feedback": curves}
