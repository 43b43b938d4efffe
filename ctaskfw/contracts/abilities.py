"""What a learner may offer beyond its contract. It has an ability if it has the methods."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from ctaskfw.contracts.plugins import Learner
from ctaskfw.contracts.trials import Array, Rng, Trials


@runtime_checkable
class Traces(Protocol):
    """Trial-by-trial predictions in one call. Without it, the core feeds trials one at a time."""

    def trace(self, state: Any, trials: Trials, rng: Rng) -> Array:
        """The response probabilities on each trial, before its feedback."""


@runtime_checkable
class HasHidden(Protocol):
    def activity(self, state: Any, inputs: Array) -> Sequence[Array]:
        """For each hidden layer from the lowest, its activity for each row of `inputs`."""


@runtime_checkable
class Generates(Protocol):
    def sample(self, state: Any, known: Array, rng: Rng, steps: int, adaptation: float) -> Array:
        """Inputs imagined at each step, one chain per row of `known`: steps × chains × inputs.

        NaN in `known` marks the inputs to fill in; the others are clamped.
        """

    def log_likelihood(self, state: Any, inputs: Array, rng: Rng) -> tuple[Array, bool]:
        """The log probability of each row, in nats, and whether that is exact."""

    def reconstruct(self, state: Any, inputs: Array) -> Array:
        """The probability of each input after a pass to the hidden units and back."""

    def receptive_fields(self, state: Any) -> Array:
        """The weights from the inputs, a row for each unit of the first hidden layer."""


@runtime_checkable
class LearnsMany(Protocol):
    """Several runs in one call, for speed. Each must come out as it would alone."""

    def learn_many(
        self, states: Sequence[Any], trials: Sequence[Trials], rngs: Sequence[Rng]
    ) -> Sequence[Any]: ...


@runtime_checkable
class BuildsOn(Protocol):
    """A learner that trains another and then adds to it. A matrix with both trains it once."""

    @property
    def base(self) -> Learner[Any]: ...

    def learn_on(self, state: Any, learned: Any, trials: Trials) -> Any:
        """What `learn` returns, given the base's state after these trials."""


def feedback_of(learner: object) -> tuple[str, ...]:
    """The kinds of feedback that a learner takes, from its class attribute `feedback`."""
    return tuple(getattr(learner, "feedback", ("label",)))
