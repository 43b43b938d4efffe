"""What a learner declares that it can do. Nothing else asks a learner what it has."""

import inspect
from collections.abc import Sequence
from typing import Any, Protocol

import attrs

from ctaskfw.contracts.errors import Skip, UsageError, unknown
from ctaskfw.contracts.parameters import by_class
from ctaskfw.contracts.trials import Array, Rng, Space, Trials

_FEEDBACK = {
    "label": "being told the answer",
    "reward": "right/wrong feedback or rewards",
    "none": "unlabelled data",
}
# A shortcut stands for these methods, so a subclass that rewrites one of them loses it.
_STANDS_FOR = {
    "trace": ("learn", "predict"),
    "learn_many": ("learn",),
    "learn_on": ("init", "learn"),
    "passive": ("act", "update"),
}


class Optional(Protocol):
    """The methods that a learner may add to its contract."""

    def trace(self, state: Any, trials: Trials, rng: Rng) -> Array:
        """The response probabilities on each trial, before its feedback."""

    def learn_many(
        self, states: Sequence[Any], trials: Sequence[Trials], rngs: Sequence[Rng]
    ) -> Sequence[Any]:
        """Several runs in one call, for speed. Each must come out as it would alone."""

    def learn_on(self, state: Any, learned: Any, trials: Trials) -> Any:
        """What `learn` returns, given the state of the learner `self.base` after these trials."""

    def require_stable(self, space: Space) -> None:
        """Raises Diverged if these parameters would run away on some sequence of trials."""

    def activity(self, state: Any, inputs: Array) -> Sequence[Array]:
        """For each hidden layer from the lowest, its activity for each row of `inputs`."""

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


OPTIONAL = tuple(name for name in vars(Optional) if not name.startswith("_"))


class Derived:
    """Marks the class whose `learn` and `predict` follow from `act` and `update`."""


def offers(learner: object, ability: str) -> bool:
    """Does the learner's class have this optional method, or declare itself `passive`?"""
    return ability in _offered(type(learner))


@by_class
def _offered(cls: type) -> frozenset[str]:
    present = [name for name in OPTIONAL if callable(_member(cls, name))]
    if _member(cls, "passive") is True:
        present.append("passive")
    return frozenset(
        name
        for name in present
        if all(_depth(cls, name) <= _depth(cls, method) for method in _STANDS_FOR.get(name, ()))
    )


@by_class
def is_one_trial(cls: type) -> bool:
    """Is it written as `act` and `update`? A `learn` or `predict` of its own overrules them."""
    owners = (base for base in cls.__mro__ if {"learn", "predict"} & vars(base).keys())
    return all(callable(_member(cls, name)) for name in ("act", "update")) and all(
        Derived in owner.__bases__ for owner in owners
    )


@by_class
def takes_trial(cls: Any) -> bool:
    """Does `act` have an argument for the Trial?"""
    return len(inspect.signature(cls.act).parameters) > 3


def declared(plugin: object, name: str, default: Any = ()) -> Any:
    """A class attribute or property. A parameter that has its name declares nothing."""
    return default if _member(type(plugin), name) is None else getattr(plugin, name)


def declared_names(plugin: object, name: str, default: Sequence[str] = ()) -> tuple[str, ...]:
    found = declared(plugin, name, default)
    return (found,) if isinstance(found, str) else tuple(found)


def feedback_of(learner: object) -> tuple[str, ...]:
    kinds = declared_names(learner, "feedback", ["label"])
    for kind in kinds:
        if kind not in _FEEDBACK:
            raise UsageError(f"{type(learner).__name__}: {unknown('feedback', kind, _FEEDBACK)}")
    return kinds


def require_feedback(learner: object, feedback: str) -> None:
    if feedback not in (taken := feedback_of(learner)):
        other = {"label": "reward", "reward": "label"}.get(feedback)
        advice = f"; it needs feedback={other}" if other in taken else ""
        raise Skip(f"the learner does not learn from {_FEEDBACK[feedback]}{advice}")


def _member(cls: type, name: str) -> Any:
    return None if name in _fields(cls) else getattr(cls, name, None)


@by_class
def _fields(cls: type) -> frozenset[str]:
    return frozenset(attrs.fields_dict(cls) if attrs.has(cls) else ())


def _depth(cls: type, name: str) -> int:
    """How far up the class's ancestry this is written."""
    return next((n for n, base in enumerate(cls.__mro__) if name in vars(base)), len(cls.__mro__))
