"""What a task builds: items, phases and symmetries, and the arrays that follow from them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, TypeAlias

import attrs
import numpy as np

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError, unknown
from ctaskfw.contracts.parameters import as_tuple
from ctaskfw.contracts.trials import Array, read_only

Level: TypeAlias = str | int | float | tuple[str | int, ...]
TIE = 1e-9


@attrs.frozen(eq=False)
class Item:
    """One stimulus.

    In `levels`, text and integers are categories, with an input for each level; a float is a
    quantity, with one input; a tuple means "one of these", and shares the input among them.
    `input` replaces that coding. `response` is a label, the probability of each label, or None.
    `count` is the number of trials in each pass: 0 makes a probe.
    """

    name: str
    levels: Mapping[str, Level] = attrs.field(factory=dict)
    response: str | Mapping[str, float] | None = None
    count: int = 1
    group: str | None = None
    input: Sequence[float] | Array | None = None

    @property
    def outcomes(self) -> Mapping[str, float]:
        if isinstance(self.response, Mapping):
            return self.response
        return {} if self.response is None else {self.response: 1.0}


@attrs.frozen
class Phase:
    """One call to `learn`: `repetitions` passes through the named items (None: all of them).

    `block` is the number of passes in a block of a learning curve (None: at most 20 blocks).
    Each pass is shuffled, unless `order` is "fixed". With "rounds-first", the first pass shows
    every item once before it shows any again.
    """

    name: str = "train"
    items: Sequence[str] | None = None
    feedback: Literal["label", "reward"] = attrs.field(
        default="label", validator=attrs.validators.in_(("label", "reward"))
    )
    block: float | None = attrs.field(
        default=None, validator=attrs.validators.optional(attrs.validators.gt(0))
    )
    order: Literal["shuffled", "fixed", "rounds-first"] = attrs.field(
        default="shuffled", validator=attrs.validators.in_(("shuffled", "fixed", "rounds-first"))
    )


@attrs.frozen
class Symmetry:
    """Item i becomes item `items[i]`, while response k becomes response `responses[k]`."""

    items: tuple[int, ...] = attrs.field(converter=as_tuple)
    responses: tuple[int, ...] = attrs.field(converter=as_tuple)

    def then(self, other: "Symmetry") -> "Symmetry":
        return Symmetry(
            [other.items[i] for i in self.items], [other.responses[k] for k in self.responses]
        )


@attrs.frozen
class Factor:
    """`levels` is empty for a quantity."""

    name: str
    levels: tuple[str | int, ...]
    columns: tuple[int, ...]


@attrs.frozen(eq=False, slots=False)
class Experiment:
    """One run's version of a task.

    Responses are ordered by sorting their labels, and levels as they first appear. `human` holds
    people's scores under our metrics' names. `notes` are shown with the task and its results.
    """

    items: tuple[Item, ...] = attrs.field(converter=as_tuple)
    phases: tuple[Phase, ...] = attrs.field(default=(Phase(),), converter=as_tuple)
    symmetries: tuple[Symmetry, ...] = attrs.field(default=(), converter=as_tuple)
    human: Mapping[str, float] = attrs.field(factory=dict)
    image: tuple[int, int] | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.items)

    @cached_property
    def responses(self) -> tuple[str, ...]:
        labels = {label for item in self.items for label in item.outcomes}
        return tuple(sorted(labels, key=lambda label: (str(label).casefold(), str(label))))

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        if self.items[0].input is not None:
            return tuple(Factor(f"x{i + 1}", (), (i,)) for i in range(len(self.items[0].input)))
        factors, column = [], 0
        for name in self.items[0].levels:
            levels = self._levels(name)
            factors.append(Factor(name, levels, tuple(range(column, column + (len(levels) or 1)))))
            column += len(levels) or 1
        return tuple(factors)

    def _levels(self, factor: str) -> tuple[str | int, ...]:
        given = [item.levels[factor] for item in self.items]
        if any(isinstance(level, float | np.floating) for level in given):
            return ()
        return tuple(dict.fromkeys(each for level in given for each in _alternatives(level)))

    @cached_property
    def inputs(self) -> Array:
        """A row per item."""
        width = sum(len(factor.columns) for factor in self.factors)
        limits.require(
            len(self.items) * width, limits.INPUT_VALUES, "input values (items × inputs)"
        )
        if self.items[0].input is not None:
            return read_only(np.array([item.input for item in self.items], float))
        inputs = np.zeros((len(self.items), width))
        for factor in self.factors:
            if not factor.levels:
                inputs[:, factor.columns[0]] = [item.levels[factor.name] for item in self.items]
                continue
            columns = dict(zip(factor.levels, factor.columns, strict=True))
            for row, item in zip(inputs, self.items, strict=True):
                levels = _alternatives(item.levels[factor.name])
                for level in levels:
                    row[columns[level]] = 1 / len(levels)
        return read_only(inputs)

    @cached_property
    def probabilities(self) -> Array:
        """Items × responses. An item with no answer has a row of zeros."""
        table = [[item.outcomes.get(label, 0) for label in self.responses] for item in self.items]
        return read_only(np.array(table, float))

    @cached_property
    def answers(self) -> Array:
        """Each item's likeliest response, or −1 if it has no single right answer."""
        if not self.responses:
            return read_only(np.full(len(self.items), -1))
        best = self.probabilities.max(axis=1, keepdims=True)
        single = ((self.probabilities > best - TIE).sum(axis=1) == 1) & (best[:, 0] > 0)
        return read_only(np.where(single, self.probabilities.argmax(axis=1), -1))

    @cached_property
    def counts(self) -> Array:
        """Phases × items: the trials in one pass, with nothing held out."""
        counts = np.zeros((len(self.phases), len(self.items)), int)
        for row, phase in zip(counts, self.phases, strict=True):
            shown = range(len(self.items)) if phase.items is None else self.find(phase.items)
            row[list(shown)] = [self.items[i].count for i in shown]
        return read_only(counts)

    @cached_property
    def groups(self) -> dict[str, Array]:
        """Which items are in each group."""
        named = dict.fromkeys(item.group for item in self.items if item.group is not None)
        return {name: np.array([item.group == name for item in self.items]) for name in named}

    def find(self, names: Sequence[str]) -> list[int]:
        numbers = {name: number for number, name in enumerate(self.names)}
        for name in names:
            if name not in numbers:
                raise unknown("item", name, numbers)
        return [numbers[name] for name in names]


def _alternatives(level: Level) -> tuple[str | int, ...]:
    if isinstance(level, float):
        raise UsageError(f"{level} is a quantity, so it cannot be a level of a category.")
    return level if isinstance(level, tuple) else (level,)
