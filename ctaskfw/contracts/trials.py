"""All that a learner sees of a task."""

from functools import cached_property
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np

from ctaskfw.contracts.errors import Skip

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Rng: TypeAlias = np.random.Generator
Feedback: TypeAlias = Literal["label", "reward", "none"]


def read_only(array: Array) -> Array:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def distinct_rows(array: Array) -> tuple[Array, Array]:
    """The distinct rows in order of appearance, and which of them each row is."""
    numbers: dict[bytes, int] = {}
    rows = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in array + 0.0], int)
    return array[np.unique(rows, return_index=True)[1]], rows


@attrs.frozen(eq=False, slots=False)
class Space:
    """The shape of the problem.

    `inputs` are the distinct training inputs, in item order; a world that draws its inputs afresh
    lists none. `factors` gives each factor's
    columns: one per level for a category, and a single one for a quantity. `image` is
    (height, width) when the inputs are pixels.
    """

    inputs: Array = attrs.field(converter=read_only)
    n_responses: int
    factors: tuple[tuple[int, ...], ...]
    image: tuple[int, int] | None = None

    @property
    def n_inputs(self) -> int:
        return int(self.inputs.shape[1])

    @property
    def n_rows(self) -> int:
        """For a table by `trial.row`: a row for each of `inputs`, and one for any other input."""
        self.require_inputs()
        return len(self.inputs) + 1

    def require_inputs(self) -> None:
        if not len(self.inputs):
            raise Skip("the learner needs a list of the inputs, and this task draws them afresh")

    def rows_of(self, inputs: Array) -> Array:
        """Each input's row."""
        other = len(self.inputs)
        return np.array([self._rows.get(x.tobytes(), other) for x in inputs + 0.0], int)

    @cached_property
    def _rows(self) -> dict[bytes, int]:
        return {x.tobytes(): row for row, x in enumerate(self.inputs + 0.0)}

    def __deepcopy__(self, memo: object) -> "Space":
        """It cannot change, so copies of a state can share it."""
        return self


@attrs.frozen(eq=False, slots=False)
class Trials:
    """A sequence of trials: trial t shows `space.inputs[rows[t]]`.

    With label feedback, `responses[t]` is the answer. With right/wrong feedback it is the
    response that was made, and `right[t]` says whether it was right. Unlabelled trials have 0.
    """

    space: Space
    rows: Array = attrs.field(converter=read_only)
    responses: Array = attrs.field(converter=read_only)
    right: Array | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | Array) -> "Trials":
        right = None if self.right is None else self.right[which]
        return Trials(self.space, self.rows[which], self.responses[which], right)

    @property
    def feedback(self) -> Feedback:
        if not self.space.n_responses:
            return "none"
        return "label" if self.right is None else "reward"

    @cached_property
    def inputs(self) -> Array:
        """A row per trial."""
        return read_only(self.space.inputs[self.rows])

    @cached_property
    def targets(self) -> Array:
        """A row per trial: 1 for a response that is known to be right, otherwise 0."""
        named = self._named().astype(float)
        return read_only(named if self.right is None else named * self.right[:, None])

    @cached_property
    def told(self) -> Array:
        """A row per trial: 1 for each response that the feedback is about, otherwise 0."""
        return read_only((self._named() | (self.right is None)).astype(float))

    def _named(self) -> Array:
        return np.equal(self.responses[:, None], np.arange(self.space.n_responses))

    def counts(self) -> Array:
        """How often each of `space.inputs` came with each response."""
        shape = len(self.space.inputs), max(1, self.space.n_responses)
        pairs = self.rows * shape[1] + self.responses
        return np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)

    def distinct(self) -> tuple["Trials", Array]:
        """The distinct trials in item order, and which of them each trial is."""
        width = max(1, self.space.n_responses)
        codes = 2 * (self.rows * width + self.responses) + (0 if self.right is None else self.right)
        present = np.bincount(codes) > 0
        pairs, right = np.divmod(np.flatnonzero(present), 2)
        rows, responses = np.divmod(pairs, width)
        kinds = Trials(self.space, rows, responses, None if self.right is None else right > 0)
        return kinds, (np.cumsum(present) - 1)[codes]
