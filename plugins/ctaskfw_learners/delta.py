"""The delta rule, on cues (`rescorla-wagner`) and on their conjunctions (`configural-cue`)."""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import ClassVar

import attrs
import numpy as np

from ctaskfw import Array, Diverged, Rng, Skip, Space, Trials, param
from ctaskfw_learners.numerics import feedback, require_bounded, softmax, sparse

_DEFAULT_STEP = 0.25  # The share of a trial's error that the default rate corrects.
_MOST_ACTIVE = 20_000_000  # Conjunctions, summed over the items.


@attrs.frozen(eq=False)
class Associations:
    """`weights` is units × responses."""

    weights: Array
    space: Space


@attrs.frozen(eq=False)
class _Units:
    """The units that training can activate, by code, and each training input's active ones."""

    codes: Array
    columns: Array
    values: Array
    energy: float


@attrs.frozen
class RescorlaWagner:
    """The delta rule on single cues (Rescorla & Wagner 1972).

    o = xW from W = 0;  ΔW = rate · x (t − o);  P = softmax(gain · o). With right/wrong feedback
    only the chosen response's output learns. It diverges once rate × active units reaches 2.
    """

    cite: ClassVar[str] = (
        "Rescorla & Wagner (1972). In Black & Prokasy (eds), Classical Conditioning II."
    )
    feedback: ClassVar = "label", "reward"
    invariants: ClassVar = "chunks", "rate-0", "relabel-inputs", "relabel-responses", "gradient"
    rate: float | None = param(
        None, 0, fit=(0, 1), doc="learning rate; none means 0.25 / active units"
    )
    gain: float = param(5.0, 0, fit=(0, 50), doc="how decisively outputs become choices")

    @staticmethod
    def active(space: Space, inputs: Array) -> tuple[Array, Array]:
        """The code and the activity of each row's active units."""
        return sparse(inputs)

    def init(self, space: Space, rng: Rng) -> Associations:
        return Associations(
            np.zeros((len(_units(self.active, space).codes), space.n_responses)), space
        )

    def learn(self, state: Associations, trials: Trials, rng: Rng) -> Associations:
        energy = _units(self.active, trials.space).energy
        if (self.rate or 0) * energy >= 2:
            raise Diverged(
                f"the delta rule is unstable, with {energy:.4g} active units; "
                f"lower 'rate' to under {2 / energy:.4g}"
            )
        return self._train(state, trials)[0]

    def predict(self, state: Associations, inputs: Array) -> Array:
        return softmax(self.gain * self.outputs(state, inputs))

    def trace(self, state: Associations, trials: Trials, rng: Rng) -> Array:
        """One given sequence has a likelihood even at an unstable rate, unless it runs away."""
        return softmax(self.gain * self._train(state, trials)[1])

    def outputs(self, state: Associations, inputs: Array) -> Array:
        known = _units(self.active, state.space).codes
        codes, values = self.active(state.space, inputs)
        columns = np.searchsorted(known, codes).clip(max=len(known) - 1)
        return np.asarray(
            np.einsum("ia,iak->ik", values * (known[columns] == codes), state.weights[columns])
        )

    def loss(self, state: Associations, trials: Trials) -> float:
        return float(
            (trials.told * (trials.targets - self.outputs(state, trials.inputs)) ** 2).sum() / 2
        )

    def _train(self, state: Associations, trials: Trials) -> tuple[Associations, Array]:
        from ctaskfw_learners.kernels.linear import delta_rule

        units = _units(self.active, trials.space)
        rate = _DEFAULT_STEP / (units.energy or 1) if self.rate is None else float(self.rate)
        weights, outputs = state.weights.copy(), np.empty((len(trials), trials.space.n_responses))
        delta_rule(weights, units.columns, units.values, *feedback(trials), rate, outputs)
        require_bounded(outputs)
        return Associations(weights, state.space), outputs


@attrs.frozen
class ConfiguralCue(RescorlaWagner):
    """The delta rule on every conjunction of factor levels (Gluck & Bower 1988).

    It is `rescorla-wagner` with a unit for each level, each pair of levels, and so on.
    """

    cite: ClassVar[str] = "Gluck & Bower (1988). Journal of Memory and Language 27: 166."

    @staticmethod
    def active(space: Space, inputs: Array) -> tuple[Array, Array]:
        factors = [sparse(inputs[:, columns]) for columns in space.factors]
        active = len(inputs) * prod(1 + levels.shape[1] for levels, _ in factors)
        if active > _MOST_ACTIVE or prod(1 + len(columns) for columns in space.factors) >= 2**63:
            raise Skip(f"{len(factors)} factors have too many conjunctions")
        # A code has a digit for each factor: 0 if the unit leaves it out, or else 1 + its level.
        codes, values = np.zeros((len(inputs), 1), np.int64), np.ones((len(inputs), 1))
        for columns, (levels, strengths) in zip(space.factors, factors, strict=True):
            digits, strengths = (
                np.insert(levels + 1, 0, 0, axis=1),
                np.insert(strengths, 0, 1, axis=1),
            )
            codes = (codes[:, :, None] * (1 + len(columns)) + digits[:, None]).reshape(
                len(inputs), -1
            )
            values = (values[:, :, None] * strengths[:, None]).reshape(len(inputs), -1)
        return codes[:, 1:], values[:, 1:]


@lru_cache(maxsize=16)
def _units(active: Callable[[Space, Array], tuple[Array, Array]], space: Space) -> _Units:
    codes, values = active(space, space.inputs)
    known, columns = np.unique(codes, return_inverse=True)
    return _Units(
        known, columns.reshape(codes.shape), values.copy(), float((values**2).sum(axis=1).max())
    )
