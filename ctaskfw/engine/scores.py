"""The numbers that one evaluator gave for some runs of one cell."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np

from ctaskfw.contracts.errors import Skip, explain
from ctaskfw.contracts.trials import Array

Column: TypeAlias = tuple[str, str]  # Phase and metric.
Found: TypeAlias = dict[Column, float | Array]
Status: TypeAlias = Literal["done", "skipped", "failed"]


def as_found(**values: Any) -> Found:
    """A fit's numbers and arrays as the engine stores them. A dict becomes `name[key]`."""
    flat = {
        name if key is None else f"{name}[{key}]": each
        for name, value in values.items()
        for key, each in (value.items() if isinstance(value, Mapping) else [(None, value)])
    }
    return {("", name): v if getattr(v, "ndim", 0) else float(v) for name, v in flat.items()}


@attrs.frozen(eq=False)
class Scores:
    """`values` is runs × columns, from run `first` on, with NaN where a run has no such number.

    `arrays` are by run, phase and name.
    """

    first: int
    columns: tuple[Column, ...]
    values: Array
    arrays: Mapping[tuple[int, str, str], Array] = attrs.field(factory=dict)

    @classmethod
    def of(cls, first: int, runs: Sequence[Found]) -> "Scores":
        arrays = {
            (run, *column): value
            for run, found in enumerate(runs, first)
            for column, value in found.items()
            if isinstance(value, np.ndarray)
        }
        numbers = [
            {k: v for k, v in found.items() if not isinstance(v, np.ndarray)} for found in runs
        ]
        columns = tuple(dict.fromkeys(column for found in numbers for column in found))
        values = np.array(
            [[found.get(column, np.nan) for column in columns] for found in numbers], float
        )
        return cls(first, columns, values, arrays)

    @classmethod
    def join(cls, pieces: Sequence["Scores"], runs: int) -> "Scores":
        """Runs 0 to `runs`, with columns in order of appearance however the work was split."""
        pieces = sorted(pieces, key=lambda piece: piece.first)
        columns = dict.fromkeys(column for piece in pieces for column in piece.columns)
        places = {column: place for place, column in enumerate(columns)}
        values = np.full((runs, len(places)), np.nan)
        for piece in pieces:
            part = piece.values[: runs - piece.first]
            values[piece.first : piece.first + len(part), [places[c] for c in piece.columns]] = part
        used = ~np.isnan(values).all(axis=0)
        arrays = {
            key: array for piece in pieces for key, array in piece.arrays.items() if key[0] < runs
        }
        return cls(0, tuple(c for c in places if used[places[c]]), values[:, used], arrays)

    def in_order(self, phases: Sequence[str]) -> "Scores":
        """With the columns phase by phase. One that early runs lack would otherwise come last."""
        rank = {phase: number for number, phase in enumerate(phases)}
        ranks = [rank.get(phase, len(rank)) for phase, _ in self.columns]
        order = np.argsort(ranks, kind="stable")
        columns = tuple(self.columns[place] for place in order)
        return attrs.evolve(self, columns=columns, values=self.values[:, order])


@attrs.frozen
class Stop:
    """Why there are no scores."""

    status: Status
    reason: str

    @classmethod
    def of(cls, error: BaseException) -> "Stop":
        return cls("skipped" if isinstance(error, Skip) else "failed", explain(error))
