"""The linear perceptron, on raw inputs (`lp`) or as the read-out of another network."""

from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Rng, Space, Trials, param
from ctaskfw_learners import sizes
from ctaskfw_learners.numerics import sparse, stints
from ctaskfw_papers import RAUDIES


@attrs.frozen(eq=False)
class Perceptron:
    """`weights` is features × units: one unit for two classes, and otherwise one for each."""

    weights: Array
    thresholds: Array
    classes: int

    @classmethod
    def random(cls, features: int, classes: int, rng: Rng) -> "Perceptron":
        units = 1 if classes == 2 else classes
        sizes.skip_past(features * units, sizes.WEIGHTS, "weights in the perceptron")
        return cls(rng.random((features, units)), rng.random(units), classes)

    def trained(
        self, features: Array, counts: Array, rate: float, sweeps: int, lagging: bool = False
    ) -> "Perceptron":
        """Sweep the items that have counts, in order, each with its commonest class."""
        from ctaskfw_learners.kernels.linear import perceptron

        shown = counts.any(axis=1)
        weights, thresholds = self.weights.copy(), self.thresholds.copy()
        seen = weights.copy() if lagging else weights
        if self.classes > 1:
            columns, values = sparse(features[shown])
            lessons = columns, values, counts[shown].argmax(axis=1)
            for stint in stints(sweeps, columns.size * len(thresholds)):
                mistakes = perceptron(
                    weights, thresholds, seen, *lessons, float(rate), len(stint), lagging
                )
                if not mistakes:
                    break
        return Perceptron(weights, thresholds, self.classes)

    def classify(self, features: Array) -> Array:
        scores = features @ self.weights - self.thresholds
        chosen = (scores[:, 0] >= 0).astype(int) if self.classes == 2 else scores.argmax(axis=1)
        return np.asarray(np.eye(self.classes)[chosen])


@attrs.frozen
class Lp:
    """The linear perceptron on the raw input (Raudies et al. 2014, Eqs. 25-26).

    y = [w·x ≥ θ];  w ← w + rate · (t − y) x,  θ ← θ − rate · (t − y). It sweeps the distinct
    training items in order, until a sweep has no mistake. With more than two responses each has
    a unit, and the largest wins. It cannot learn the double-context task.
    """

    cite: ClassVar[str] = RAUDIES
    stepwise: ClassVar = False
    invariants: ClassVar = ("rate-0",)
    rate: float = param(0.01, 0, doc="learning rate")
    sweeps: int = param(1000, 1, sizes.PASSES, doc="the most passes through the distinct items")

    def init(self, space: Space, rng: Rng) -> Perceptron:
        return Perceptron.random(space.n_inputs, space.n_responses, rng)

    def learn(self, state: Perceptron, trials: Trials, rng: Rng) -> Perceptron:
        return state.trained(trials.space.inputs, trials.counts(), self.rate, self.sweeps)

    def predict(self, state: Perceptron, inputs: Array) -> Array:
        return state.classify(inputs)
