"""What the hidden layers make of the items."""

from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Experiment, Record, Results, Skip, offers, param

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PICTURED = 64  # Items in the stored similarity matrix.


@attrs.frozen
class Representation:
    """The similarity of hidden activity between items, and what can be decoded from each layer.

    Similarity is the cosine between two items' activity, less each unit's mean. For each layer and
    each category (and the response), `similarity[LAYER:FACTOR]` is its mean between items that
    share a level, less its mean between others. `decoding[LAYER:FACTOR]` is the accuracy of a
    ridge classifier on each item when fitted to the others. With few items that can fall below
    chance: leaving an item out tips the balance against its own level.
    """

    proportions: ClassVar = ("decoding",)
    ridge: float = param(
        0.001, 1e-9, doc="the decoder's penalty, as a share of the activity's variance"
    )

    def evaluate(self, record: Record) -> dict[str, float | Array]:
        learner: Any = record.learner
        if not offers(learner, "activity"):
            raise Skip("the learner shows no hidden activity")
        if not record.experiment.items:
            raise Skip("the task has no items")
        found: dict[str, float | Array] = {}
        targets = _targets(record.experiment)
        for layer, activity in enumerate(
            learner.activity(record.state, record.experiment.inputs), 1
        ):
            centred = activity - activity.mean(axis=0)
            directions = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)
            pictured = directions[:: -(-len(directions) // _MOST_PICTURED)]
            found[f"similarities {layer}"] = (pictured @ pictured.T).round(3)
            for name, (items, classes) in targets.items():
                found[f"similarity[{layer}:{name}]"] = _contrast(directions[items], classes)
                found[f"decoding[{layer}:{name}]"] = self._accuracy(activity[items], classes)
        return found

    def _accuracy(self, activity: Array, classes: Array) -> float:
        """Ridge regression has a closed form for leaving each item out."""
        u, s, _ = np.linalg.svd(activity - activity.mean(axis=0), full_matrices=False)
        kept = s**2 / (s**2 + self.ridge * (s**2).sum() + 1e-20)
        fitted = classes.mean(axis=0) + (u * kept) @ (u.T @ (classes - classes.mean(axis=0)))
        leverage = (1 / len(u) + u**2 @ kept)[:, None]
        guesses = classes - (classes - fitted) / (1 - leverage)
        best = guesses >= guesses.max(axis=1, keepdims=True) - 1e-9
        return float(((best * classes).sum(axis=1) / best.sum(axis=1)).mean())

    @staticmethod
    def plot(results: Results) -> "Figure | None":
        from ctaskfw_evaluators.drawing import representations

        return representations(results)


def _targets(experiment: Experiment) -> dict[str, tuple[Array, Array]]:
    """For each category and the response: the items that have one level of it, and that level
    one-hot. It needs two levels, and two items that share one."""
    codes = {
        factor.name: experiment.inputs[:, factor.columns] == 1
        for factor in experiment.factors
        if factor.levels
    }
    codes["response"] = experiment.answers[:, None] == np.arange(len(experiment.responses))
    return {
        name: (code.any(axis=1), code[code.any(axis=1)].astype(float))
        for name, code in codes.items()
        if code.any(axis=0).sum() > 1 and code.sum(axis=0).max() > 1
    }


def _contrast(directions: Array, classes: Array) -> float:
    """Sums of cosines are squared lengths of sums, so no matrix of all pairs is needed."""
    sizes, own = classes.sum(axis=0), (directions**2).sum()
    within, overall = ((classes.T @ directions) ** 2).sum(), (directions.sum(axis=0) ** 2).sum()
    same = (within - own) / (sizes @ sizes - len(classes))
    return float(same - (overall - within) / (len(classes) ** 2 - sizes @ sizes))
