"""The three contracts. Each plugin is a frozen attrs class whose fields are its parameters."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol, TypeVar, runtime_checkable

import attrs

from ctaskfw.contracts.experiment import Experiment
from ctaskfw.contracts.onetrial import Outcome
from ctaskfw.contracts.parameters import param
from ctaskfw.contracts.trials import Array, Rng, Space, Trials

if TYPE_CHECKING:
    from ctaskfw.simulation.record import Record

State = TypeVar("State")


@attrs.frozen(kw_only=True, slots=False)
class Task:
    """What is shown and what is right. The core repeats, shuffles, holds out and scores."""

    repetitions: int = param(200, 1, doc="passes through the trial list")
    holdout: tuple[str, ...] = param((), doc="items that are never trained, and tested as probes")
    feedback: str | None = param(
        None, choices=("label", "reward"), doc="the answer, or only what a response earned"
    )
    quantities: str = param(
        "scaled", choices=("scaled", "raw"), doc="whether very large or small units become 0-1"
    )

    def build(self, rng: Rng) -> Experiment:
        """One run's items, phases and symmetries. Anything random comes from `rng`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method build(self, rng).")


@runtime_checkable
class OneTrialLearner(Protocol[State]):
    """A model, written as one trial.

    The class holds its hyperparameters; what it has learned is the state. It needs no base class.
    `abilities` has what else a learner can offer.
    """

    def init(self, space: Space, rng: Rng) -> State:
        """The state before any trial."""

    def act(self, state: State, x: Array) -> Array:
        """The probability of each response. It may take a third argument, the Trial."""

    def update(self, state: State, x: Array, outcome: Outcome) -> tuple[float, ...] | None:
        """Learn, in place. Returns the values that the class attribute `latents` names."""


@runtime_checkable
class Learner(Protocol[State]):
    """A model that learns from a whole phase at once."""

    def init(self, space: Space, rng: Rng) -> State:
        """The state before any trial."""

    def learn(self, state: State, trials: Trials, rng: Rng) -> State:
        """The state after the trials. The state that was passed in stays as it was."""

    def predict(self, state: State, inputs: Array) -> Array:
        """For each row of `inputs`, the probability of each response."""


@runtime_checkable
class Evaluator(Protocol):
    """Turns the record of a run into named numbers. It is called after each phase."""

    def evaluate(self, record: "Record") -> Mapping[str, float | Array]:
        """Numbers become rows of scores.csv. Arrays are stored for the evaluator's plot."""
