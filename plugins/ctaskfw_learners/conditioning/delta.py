"""The delta rule, on cues (`rescorla-wagner`) and on their conjunctions (`configural-cue`)."""

from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from ctaskfw import Array, Diverged, OneTrial, Outcome, Rng, Space, Trial, Trials, param, softmax
from ctaskfw_learners.conditioning.units import Units, active, conjunctions, single_cues
from ctaskfw_learners.teaching import is_about, named, target

_DEFAULT_STEP = 0.25  # The share of a trial's error that the default rate corrects.
_RUNAWAY = 1000  # An output so many times the largest reward comes only from steps that ran away.


class Associations(NamedTuple):
    weights: Array  # Units × responses.
    units: Units
    largest_target: Array
    space: Space


@attrs.frozen
class RescorlaWagner(OneTrial):
    """The delta rule on single cues (Rescorla & Wagner 1972).

    o = xW from W = 0;  ΔW = rate · x (t − o);  P = softmax(gain · o). With rewards, only the chosen
    response's output learns, and t is the reward. It diverges once rate × active units reaches 2.
    """

    cite: ClassVar[str] = (
        "Rescorla & Wagner (1972). In Black & Prokasy (eds), Classical Conditioning II."
    )
    feedback: ClassVar = "label", "reward"
    passive: ClassVar = True
    latents: ClassVar = ("prediction_error",)
    invariants: ClassVar = "chunks", "rate-0", "relabel-inputs", "relabel-responses", "gradient"
    rate: float | None = param(
        None, 0, fit=(0, 1), doc="learning rate; none means 0.25 / active units"
    )
    gain: float = param(5.0, 0, fit=(0, 50), doc="how decisively outputs become choices")

    def units_of(self, space: Space) -> Units:
        return single_cues(space)

    def init(self, space: Space, rng: Rng) -> Associations:
        units = self.units_of(space)
        weights = np.zeros((len(units.members), space.n_responses))
        return Associations(weights, units, np.ones(1, int), space)

    def act(self, state: Associations, x: Array, trial: Trial) -> Array:
        return softmax(outputs(state, x, trial.row), self.gain)

    def update(self, state: Associations, x: Array, outcome: Outcome) -> tuple[float]:
        weights, (units, activity) = state.weights, active(state.units, x, outcome.row)
        rate = _DEFAULT_STEP / (state.units.energy or 1) if self.rate is None else self.rate
        state.largest_target[0] = max(state.largest_target[0], int(abs(outcome.reward)))
        surprise = 0.0
        for k in range(weights.shape[1]):
            if is_about(outcome, k):
                error = target(outcome, k) - _output(weights, units, activity, k)
                for i in range(len(units)):
                    weights[units[i], k] += rate * activity[i] * error
                surprise = error if k == named(outcome) else surprise
                if abs(error) > _RUNAWAY * state.largest_target[0]:
                    raise Diverged("the weights ran away; lower 'rate'")
        return (surprise,)

    def require_stable(self, space: Space) -> None:
        energy = self.units_of(space).energy
        if (self.rate or 0) * energy >= 2:
            raise Diverged(
                f"the delta rule is unstable, with {energy:.4g} active units; "
                f"lower 'rate' to under {2 / energy:.4g}"
            )

    def loss(self, state: Associations, trials: Trials) -> float:
        found = [outputs(state, x, row) for x, row in zip(trials.inputs, trials.rows, strict=True)]
        return float((trials.told * (trials.targets - found) ** 2).sum() / 2)


@attrs.frozen
class ConfiguralCue(RescorlaWagner):
    """The delta rule on every conjunction of factor levels (Gluck & Bower 1988).

    It is `rescorla-wagner` with a unit for each level, each pair of levels, and so on.
    """

    cite: ClassVar[str] = "Gluck & Bower (1988). Journal of Memory and Language 27: 166."

    def units_of(self, space: Space) -> Units:
        return conjunctions(space)


def outputs(state: Associations, x: Array, row: int) -> Array:
    units, activity = active(state.units, x, row)
    found = np.empty(state.weights.shape[1])
    for k in range(len(found)):
        found[k] = _output(state.weights, units, activity, k)
    return found


def _output(weights: Array, units: Array, activity: Array, response: int) -> float:
    total = 0.0
    for i in range(len(units)):
        total += activity[i] * weights[units[i], response]
    return total
