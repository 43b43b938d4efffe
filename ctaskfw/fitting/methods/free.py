"""A learner's free parameters, and the scales on which they are searched."""

from collections.abc import Mapping
from functools import cached_property
from itertools import product
from math import log, prod
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.trials import Array, Rng
from ctaskfw.fitting.methods.search import latin_hypercube

if TYPE_CHECKING:
    from ctaskfw.registry.resolve import Resolved

Ranges = Mapping[str, tuple[float, float]]
# Rates and gains matter by their ratios, so a range from 0 up is searched almost logarithmically.
_CURVATURE = 6.0


@attrs.frozen(eq=False, slots=False)
class Free:
    """A learner, and the range of each parameter that is to be fitted. Values come as arrays, with
    a column for each of those parameters.

    A gain must be as much smaller as rewards are larger, so `largest_reward` stretches its scale.
    """

    learner: Any
    ranges: Ranges
    largest_reward: float = 1.0

    @classmethod
    def of(cls, learner: "Resolved", largest_reward: float = 1.0) -> "Free":
        ranges = {name: (low, high) for name, low, high in learner.label.free}
        return cls(learner.plugin, ranges, largest_reward)

    @staticmethod
    def ranges_of(learner: "Resolved") -> dict[str, tuple[float, float]]:
        """Those of the SPEC, and the declared ones of the parameters that it does not set."""
        stated = {name: (low, high) for name, low, high in learner.label.free}
        fixed = {*learner.label.given, *declared_names(learner.plugin, "unused")}
        return {
            name: span
            for name, each in parameters(type(learner.plugin)).items()
            if (span := stated.get(name) or (name not in fixed and each.fit_range))
        }

    def __len__(self) -> int:
        return len(self.ranges)

    @cached_property
    def is_whole(self) -> Array:
        declared = parameters(type(self.learner))
        return np.array([declared[name].kind is int for name in self.ranges], bool)

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        low, high = np.array(list(self.ranges.values()), float).reshape(-1, 2).T
        return low, high

    def named(self, values: Array) -> dict[str, Any]:
        pairs = zip(self.ranges, values.tolist(), self.is_whole, strict=True)
        return {name: round(value) if whole else value for name, value, whole in pairs}

    def at(self, values: Array) -> Any:
        return attrs.evolve(self.learner, **self.named(values))

    @cached_property
    def whole_values(self) -> Array:
        """Every combination of the whole-number parameters."""
        low, high = (bound[self.is_whole].astype(int) for bound in self.bounds)
        limits.require(prod(high - low + 1), limits.WHOLE_VALUES, "whole-number values to try")
        return np.array(list(product(*map(range, low, high + 1))), float)

    def values(self, points: Array, combinations: Array | int = 0) -> Array:
        """`points` place the other parameters on their search scales, from 0 to 1."""
        low, high, curvature = self._scales
        found = low + (high - low) * np.expm1(curvature * points) / np.expm1(curvature)
        found = found.clip(low, high)
        if not self.is_whole.any():
            return np.asarray(found)
        values = np.empty((*points.shape[:-1], len(self)))
        values[..., ~self.is_whole] = found
        values[..., self.is_whole] = self.whole_values[combinations]
        return values

    def sample(self, count: int, rng: Rng) -> Array:
        """Points that are spread evenly on the search scales, but for a third of their coordinates,
        which are spread evenly in their own units. A rate near 1 would otherwise seldom come up."""
        curvature = self._scales[2]
        points = latin_hypercube(count, len(curvature), rng)
        even = np.log1p(points * np.expm1(curvature)) / curvature
        return np.where(rng.random(points.shape) < 1 / 3, even, points)

    @cached_property
    def _scales(self) -> tuple[Array, Array, Array]:
        low, high = (bound[~self.is_whole] for bound in self.bounds)
        stretched = _CURVATURE + log(max(1, self.largest_reward)) * (high > 1)
        return low, high, np.where(low >= 0, stretched, 1e-9)

    @property
    def middle(self) -> Array:
        return self.values(np.full((~self.is_whole).sum(), 0.5))

    @property
    def middle_logits(self) -> Array:
        """Where to start looking for a group: lower for a gain, if rewards are large."""
        low, high = self.bounds
        return np.where(
            (low >= 0) & (high > 1) & ~self.is_whole, -1 - log(self.largest_reward), 0.0
        )

    def from_logits(self, logits: Array) -> Array:
        """Each logit is that of a place in the range. A whole number gets an equal share of it."""
        low, high = self.bounds
        values = low + (high - low + self.is_whole) * (0.5 + 0.5 * np.tanh(logits / 2))
        return np.asarray(np.where(self.is_whole, np.floor(values), values).clip(low, high))
