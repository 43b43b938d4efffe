"""What the user says about the data: which columns are which, and how to read them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.contracts.spelling import names, spell

Names = str | Sequence[str]


def _as_names(given: Names | None) -> tuple[str, ...]:
    return () if given is None else names(given)


def _as_labels(given: Any) -> tuple[str, ...]:
    """Labels may be numbers, and "none" is one like any other."""
    if given is None:
        return ()
    listed = given if isinstance(given, list | tuple) else spell(given).split("+")
    return tuple(spell(label).strip() for label in listed)


def _as_conditions(given: Names | Mapping[str, Any] | None) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        return tuple(f"{column}={spell(value)}" for column, value in given.items())
    return (given,) if isinstance(given, str) else tuple(given or ())


@attrs.frozen(kw_only=True)
class Columns:
    """`ctaskfw.fit` explains each."""

    subject: tuple[str, ...] = attrs.field(converter=_as_names)
    choice: tuple[str, ...] = attrs.field(converter=_as_names)
    outcome: str | None = None
    correct: str | None = None
    reward: tuple[str, ...] = attrs.field(default=None, converter=_as_names)
    cues: tuple[str, ...] = attrs.field(default=None, converter=_as_names)
    numeric: tuple[str, ...] = attrs.field(default=None, converter=_as_names)
    spelled: tuple[str, ...] | None = attrs.field(
        default=None, converter=attrs.converters.optional(_as_names)
    )
    options: tuple[str, ...] = attrs.field(default=None, converter=_as_names)
    reset: tuple[str, ...] = attrs.field(default=None, converter=_as_names)
    by: str | None = None
    against: tuple[str, ...] = attrs.field(default=None, converter=_as_names)
    missing: tuple[str, ...] = attrs.field(default=None, converter=_as_labels)
    responses: tuple[str, ...] = attrs.field(default=None, converter=_as_labels)
    where: tuple[str, ...] = attrs.field(default=None, converter=_as_conditions)
    feedback: str | None = None
    quantities: str = "scaled"

    def __attrs_post_init__(self) -> None:
        Parameter("feedback", None, str, choices=("label", "reward")).check(self.feedback)
        Parameter("quantities", "", str, choices=("scaled", "raw")).check(self.quantities)
        if sum(map(bool, (self.outcome, self.correct, self.reward))) != 1:
            raise UsageError(
                "Name one of: the column with the right answer (--outcome), the one that says if "
                "the choice was right (--correct), or the number that it earned (--reward)."
            )
        if self.feedback == "label" and not self.outcome:
            raise UsageError("Label feedback needs the column with the right answer (--outcome).")
        if not self.subject or not self.choice:
            raise UsageError("Name at least one subject column, and the choice.")
        if len(self.choice) > 1 and (self.outcome or self.options):
            raise UsageError(
                "Several choices in a row take --reward or --correct, and no --options."
            )
        own = [name.casefold() for name in (*self.choice, *self.feedback_columns)]
        if len(set(own)) < len(own) or set(own) & set(map(str.casefold, self.cues)):
            raise UsageError("The cues, the choice and the outcome must be different columns.")

    @property
    def feedback_columns(self) -> tuple[str, ...]:
        return self.reward or (self.outcome or self.correct or "",)

    @property
    def conditions(self) -> Iterable[tuple[str, bool, tuple[str, ...]]]:
        """For each of `where`: the column, whether it must match, and the values."""
        for condition in self.where:
            column, equals, values = condition.partition("=")
            if not equals:
                raise UsageError(f"--where takes COLUMN=VALUE, not '{condition}'.")
            yield column.rstrip("!").strip(), not column.endswith("!"), _as_labels(values)

    @property
    def needed(self) -> list[str]:
        """The columns that every file must have, the choice first."""
        others = *self.cues, *self.options, *self.reset, *self.against, *filter(None, [self.by])
        filters = (column for column, _, _ in self.conditions)
        listed = *self.choice, *self.feedback_columns, *self.subject, *others, *filters
        return [name for name in dict.fromkeys(listed) if name.casefold() != "file"]

    def given(self) -> dict[str, Any]:
        """As arguments of `ctaskfw.fit`, without those that were left out."""
        stated = attrs.asdict(self, filter=lambda _, value: bool(value))
        return stated | ({} if self.spelled is None else {"spelled": self.spelled})
