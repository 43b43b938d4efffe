"""The study's matrices."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from ctaskfw import Claim, Matrix, Record, Results
from ctaskfw_learners.numerics import logistic
from ctaskfw_papers import RAUDIES
from ctaskfw_studies.raudies2014 import claims, conditions
from ctaskfw_studies.raudies2014.conditions import NETWORKS, Condition

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@attrs.frozen
class LabelLeak:
    """The error of `dbn-lp`'s read-out if each item's true label were clamped while its sum is
    computed, probes included. It shows what a slip of that kind would report."""

    proportions: ClassVar = ("error_with_leak",)

    def evaluate(self, record: Record) -> dict[str, float]:
        learner: Any = record.learner
        stack, answers = record.state.stack, record.experiment.answers
        top = stack.layers[-1]
        labels = top.parts[0][top.inputs :]
        fields = top.hidden_fields(stack.top_inputs(record.experiment.inputs)) + labels[answers]
        sums, counts = logistic(fields) @ labels[:1].T, np.eye(2)[answers] * record.trained[:, None]
        start = type(record.state.perceptron).random(1, 2, record.rng())
        trained = start.trained(sums, counts, learner.readout_rate, learner.sweeps, lagging=True)
        return {"error_with_leak": (trained.classify(sums).argmax(axis=1) != answers).mean()}


@attrs.frozen
class Raudies2014:
    """Raudies, Zilli & Hasselmo 2014: Figures 1-4, incremental training, and the paper's claims."""

    cite: ClassVar[str] = f"{RAUDIES}\nThe authors' program: ModelDB 194883."
    runs: ClassVar[int] = 50

    def matrices(self) -> Iterator[Matrix]:
        def matrix(*cells: Condition) -> Matrix:
            return Matrix([cell.task for cell in cells], [cell.learner for cell in cells])

        everyone = *NETWORKS, "lookup"
        yield matrix(*(Condition(name, "none") for name in (*everyone, "lp")))
        for parameter in conditions.SWEEPS:
            yield matrix(
                *(cell for name in NETWORKS for _, cell in conditions.sweep(name, parameter))
            )
        yield matrix(
            *(Condition(name, holdout) for holdout in conditions.FIGURE_4 for name in everyone)
        )
        yield Matrix(
            [Condition("dbn-lp", each).task for each in conditions.HOLDOUTS[2]], "dbn-lp", LabelLeak
        )
        yield Matrix(Condition("dbn-lp").task, conditions.PRINTED_READOUT)
        schedules = [
            conditions.thirty_two(s, r)
            for s in ("incremental", "joint")
            for r in conditions.INCREMENTAL_REPETITIONS
        ]
        yield Matrix(schedules, ["dbn-lp", "lookup"])

    def claims(self, results: Results) -> Iterator[Claim]:
        return claims.all_claims(results)

    def figures(self, results: Results) -> dict[str, "Figure"]:
        from ctaskfw_studies.raudies2014 import figures

        return figures.all_figures(results)
