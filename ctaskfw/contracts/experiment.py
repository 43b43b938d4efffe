"""What a task builds: items, phases and symmetries, and the arrays that follow from them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np
from attrs.validators import ge, gt, in_, instance_of, optional

from ctaskfw.contracts import coding, limits
from ctaskfw.contracts.coding import Factor, Level, Span
from ctaskfw.contracts.errors import UsageError, unknown
from ctaskfw.contracts.parameters import as_tuple
from ctaskfw.contracts.trials import Array, read_only

if TYPE_CHECKING:
    from ctaskfw.contracts.world import World

TIE = 1e-9
NOTHING_SHOWN = Factor("context", ("always the same",), (0,))  # One input, which is always on.
_WHOLE_INPUT = "the input"


def _as_names(names: str | Iterable[str] | None) -> tuple[str, ...] | None:
    """Text is one name, and not its letters."""
    return None if names is None else (names,) if isinstance(names, str) else tuple(names)


def _as_cues(cues: Iterable[str]) -> tuple[str, ...]:
    if isinstance(cues, str) and len(cues) > 1:
        raise UsageError(f"Write cues={[cues]} for one cue, or cues={list(cues)} for several.")
    return tuple(cues)


def _as_criterion(criterion: int | Sequence[int] | None) -> tuple[int, int] | None:
    if criterion is None:
        return None
    right, last = criterion if isinstance(criterion, Sequence) else (criterion, criterion)
    if not 0 < right <= last or right % 1 or last % 1:
        raise UsageError("A criterion is a streak such as 10, or (9, 10) for 9 of the last 10.")
    return int(right), int(last)


@attrs.frozen(eq=False)
class Item:
    """One stimulus.

    In `levels`, text and integers are categories, with an input for each level; a float is a
    quantity, with one input; a tuple means "one of these", and shares the input among them.
    `cues` are simply present, each with an input that is 1 here and 0 where it is absent.
    `input` replaces all that coding. `response` is a label, the probability of each label, or None.
    `count` is the number of trials in each pass: 0 makes a probe.
    """

    name: str
    levels: Mapping[str, Level] = attrs.field(factory=dict)
    response: str | Mapping[str, float] | None = None
    count: int = 1
    group: str | None = None
    input: Sequence[float] | Array | None = None
    cues: tuple[str, ...] = attrs.field(default=(), converter=_as_cues)

    @property
    def outcomes(self) -> Mapping[str, float]:
        if type(self.response) is not str and isinstance(self.response, Mapping):
            return self.response
        return {} if self.response is None else {self.response: 1.0}


@attrs.frozen
class Phase:
    """`repetitions` passes through the named items (None: all of them), or episodes of a `world`.

    `repetitions` is the task's, or the world's, unless it is given here. `block` is the number of
    them in a block of a learning curve (None: at most 20 blocks). With the `feedback` "none", the
    phase is a test. A `criterion` of right responses ends it early. With `reset`, the learner
    starts afresh, and knows only the inputs that are trained from here to the next reset.

    Each pass is shuffled, unless `order` is "fixed": then it is as written, repeats and all. With
    "rounds-first", the first pass shows every item once before it shows any again. An item's
    `outcomes` come in their proportions within each pass, unless they are "independent".
    """

    name: str = "train"
    items: tuple[str, ...] | None = attrs.field(default=None, converter=_as_names)
    feedback: Literal["label", "reward", "none"] | None = attrs.field(
        default=None, validator=in_(("label", "reward", "none", None))
    )
    block: float | None = attrs.field(default=None, validator=optional(gt(0)))
    order: Literal["shuffled", "fixed", "rounds-first"] = attrs.field(
        default="shuffled", validator=in_(("shuffled", "fixed", "rounds-first"))
    )
    repetitions: int | None = attrs.field(
        default=None, validator=optional([instance_of((int, np.integer)), ge(1)])
    )
    outcomes: Literal["balanced", "independent"] = attrs.field(
        default="balanced", validator=in_(("balanced", "independent"))
    )
    criterion: tuple[int, int] | None = attrs.field(default=None, converter=_as_criterion)
    world: "World | None" = None
    reset: bool = False

    def __attrs_post_init__(self) -> None:
        if self.world and self.items is not None:
            raise UsageError(f"Phase '{self.name}' has both items and a world. Give it one.")
        if self.feedback is None:
            usual = (self.world.feedback or "reward") if self.world else "label"
            object.__setattr__(self, "feedback", usual)


@attrs.frozen
class Symmetry:
    """Item i becomes item `items[i]`, while response k becomes response `responses[k]`."""

    items: tuple[int, ...] = attrs.field(converter=as_tuple)
    responses: tuple[int, ...] = attrs.field(converter=as_tuple)

    def then(self, other: "Symmetry") -> "Symmetry":
        return Symmetry(
            [other.items[i] for i in self.items], [other.responses[k] for k in self.responses]
        )


@attrs.frozen(eq=False, slots=False)
class Experiment:
    """One run's version of a task.

    Responses are ordered by sorting their labels, unless `responses` or a world names them, and
    levels as they first appear. `human` holds people's scores under our metrics' names. `notes` are
    shown with the task and its results. `spans` has the ranges that are scaled to 0-1, by factor.
    """

    items: tuple[Item, ...] = attrs.field(default=(), converter=as_tuple)
    phases: tuple[Phase, ...] = attrs.field(default=(Phase(),), converter=as_tuple)
    symmetries: tuple[Symmetry, ...] = attrs.field(default=(), converter=as_tuple)
    human: Mapping[str, float] = attrs.field(factory=dict)
    image: tuple[int, int] | None = None
    notes: tuple[str, ...] = ()
    _responses: tuple[str, ...] | None = attrs.field(default=None, converter=_as_names)
    spans: Mapping[str, Span] = attrs.field(factory=dict)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.items)

    @cached_property
    def worlds(self) -> tuple["World", ...]:
        return tuple(phase.world for phase in self.phases if phase.world)

    @cached_property
    def responses(self) -> tuple[str, ...]:
        if self.worlds or self._responses:
            return self._responses or responses_of(self.worlds[0])
        labels = {label for item in self.items for label in item.outcomes}
        return tuple(sorted(labels, key=lambda label: (str(label).casefold(), str(label))))

    @property
    def names_responses(self) -> bool:
        return bool(self._responses)

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        if self.worlds:
            return factors_of(self.worlds[0])
        first = self.items[0]
        if first.input is not None:
            return coding.factors_of({f"x{i + 1}": () for i in range(len(first.input))})
        levels = {
            name: coding.levels_among([item.levels[name] for item in self.items])
            for name in first.levels
        }
        return coding.factors_of(levels | dict.fromkeys(self.cues, ()))

    @cached_property
    def cues(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cue for item in self.items for cue in item.cues))

    def levels_of(self, item: Item) -> Mapping[str, Level]:
        """With a quantity of 1 or 0 for each cue."""
        return {**item.levels, **{cue: float(cue in item.cues) for cue in self.cues}}

    @cached_property
    def inputs(self) -> Array:
        """A row per item."""
        size = len(self.items) * coding.width_of(self.factors)
        limits.require(size, limits.INPUT_VALUES, "input values (items × inputs)")
        if self._has_vectors:
            inputs = np.array([item.input for item in self.items], float)
        else:
            inputs = coding.encode(self.factors, list(map(self.levels_of, self.items)))
        for name, (low, high) in self.spans.items():
            columns = self._quantities[name]
            inputs[:, columns] = (inputs[:, columns] - low) / (high - low)
        return read_only(inputs)

    @property
    def _has_vectors(self) -> bool:
        return bool(self.items) and self.items[0].input is not None

    @cached_property
    def _quantities(self) -> dict[str, list[int]]:
        """Each one's columns. A vector is one quantity, so that it keeps its shape."""
        if self._has_vectors:
            return {_WHOLE_INPUT: list(range(len(self.factors)))}
        return {factor.name: list(factor.columns) for factor in self.factors if not factor.levels}

    def scaled_by(self, trained: Array) -> "Experiment":
        """With each quantity in unwieldy units scaled to 0-1 by those items, and a note of it."""
        spans = {
            name: span
            for name, columns in self._quantities.items()
            if (span := coding.unwieldy_span(self.inputs[:, columns][trained]))
        }
        notes = [
            f"{name if name == _WHOLE_INPUT else repr(name)} was scaled to 0-1 from its trained "
            f"range, {low:g} to {high:g}; quantities=raw keeps its units."
            for name, (low, high) in spans.items()
        ]
        return attrs.evolve(self, spans=spans, notes=(*self.notes, *notes)) if spans else self

    @cached_property
    def probabilities(self) -> Array:
        """Items × responses. An item with no answer has a row of zeros."""
        table = np.zeros((len(self.items), len(self.responses)))
        columns = {label: number for number, label in enumerate(self.responses)}
        for row, item in enumerate(self.items):
            for label, chance in item.outcomes.items():
                if label in columns:  # `validity` refuses any other.
                    table[row, columns[label]] = chance
        return read_only(table)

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
            np.add.at(row, self.sequence(phase), 1)
        return read_only(counts)

    def sequence(self, phase: Phase) -> Array:
        """The item on each trial of one pass, as written."""
        counts = np.array([item.count for item in self.items], int)
        named = np.arange(0 if phase.world else len(counts))
        if phase.items is not None:
            named = np.array(self.find(phase.items), int)
            if phase.feedback == "none":  # A test may show probes.
                counts = counts.clip(1)
        limits.require(int(counts[named].sum()), limits.TRIALS, "trials in one phase")
        return np.repeat(named, counts[named])

    @cached_property
    def training(self) -> Array:
        """Phases × items: `counts`, without those of tests."""
        teaches = np.array([phase.feedback != "none" for phase in self.phases])
        return read_only(self.counts * teaches[:, None])

    @cached_property
    def sittings(self) -> list[slice]:
        """The phases from each reset to the next."""
        phases = self.phases
        starts = [n for n, phase in enumerate(phases) if phase.reset or not n]
        return [slice(*pair) for pair in pairwise([*starts, len(phases)])]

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


def responses_of(world: "World") -> tuple[str, ...]:
    return tuple(map(str, getattr(world, "responses", ())))


def factors_of(world: "World") -> tuple[Factor, ...]:
    given: Mapping[str, Any] = getattr(world, "factors", {})
    if not given:
        return (NOTHING_SHOWN,)
    for name, levels in given.items():
        if levels is not float and not (hasattr(levels, "__len__") and len(levels)):
            raise UsageError(
                f"The factor '{name}' needs a list of levels, or float for a quantity."
            )
    return coding.factors_of({name: () if each is float else each for name, each in given.items()})
