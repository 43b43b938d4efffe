"""How the levels of factors become a learner's inputs."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any, TypeAlias

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError, unknown
from ctaskfw.contracts.trials import Array

Level: TypeAlias = str | int | float | tuple[str | int, ...]
Span: TypeAlias = tuple[float, float]
_LARGEST, _NARROWEST = 10, 0.1  # Past these, no learner's defaults suit a quantity.
_MOST_LISTED = 10_000_000  # Combinations of levels × inputs.


@attrs.frozen
class Factor:
    """`levels` is empty for a quantity."""

    name: str
    levels: tuple[str | int, ...]
    columns: tuple[int, ...]

    def level_in(self, x: Array) -> str | int | float:
        own = x[list(self.columns)]
        return self.levels[own.argmax()] if self.levels else float(own[0])


def factors_of(levels: Mapping[str, Sequence[str | int]]) -> tuple[Factor, ...]:
    factors, column = [], 0
    for name, own in levels.items():
        width = len(own) or 1
        factors.append(Factor(name, tuple(own), tuple(range(column, column + width))))
        column += width
    return tuple(factors)


def levels_among(given: Sequence[Level]) -> tuple[str | int, ...]:
    """In order of appearance. A quantity has none."""
    if any(isinstance(level, float | np.floating) for level in given):
        return ()
    return tuple(dict.fromkeys(each for level in given for each in _alternatives(level)))


def encode(factors: Sequence[Factor], rows: Sequence[Mapping[str, Any]]) -> Array:
    inputs = np.zeros((len(rows), width_of(factors)))
    for factor in factors:
        if not factor.levels:
            inputs[:, factor.columns[0]] = [row[factor.name] for row in rows]
            continue
        columns = dict(zip(factor.levels, factor.columns, strict=True))
        for line, row in zip(inputs, rows, strict=True):
            levels = _alternatives(row[factor.name])
            for level in levels:
                if level not in columns:
                    raise unknown(f"level of '{factor.name}'", str(level), map(str, columns))
                line[columns[level]] = 1 / len(levels)
    return inputs


def width_of(factors: Iterable[Factor]) -> int:
    return sum(len(factor.columns) for factor in factors)


def every_combination(factors: Sequence[Factor]) -> Array:
    """The inputs for all combinations of levels, the last factor changing fastest. There are no
    rows if a factor is a quantity, or if they would be too many."""
    sizes, width = [len(factor.levels) for factor in factors], width_of(factors)
    if not 0 < prod(sizes) * width <= _MOST_LISTED:
        return np.zeros((0, width))
    rows, inputs = np.arange(prod(sizes)), np.zeros((prod(sizes), width))
    for factor in reversed(factors):
        inputs[np.arange(len(rows)), factor.columns[0] + rows % len(factor.levels)] = 1
        rows //= len(factor.levels)
    return inputs


def unwieldy_span(values: Array) -> Span | None:
    """The range of a quantity that needs scaling to 0-1, or None if it will do as it is."""
    low, high = float(values.min()), float(values.max())
    if low == high:
        return (0.0, high) if abs(high) > _LARGEST else None
    size, span = max(-low, high), high - low
    is_far_off = size > 1 and span < size / 4  # As 9 to 10 is: the items then all look alike.
    return (low, high) if size > _LARGEST or span < _NARROWEST or is_far_off else None


def _alternatives(level: Level) -> tuple[str | int, ...]:
    if isinstance(level, float):
        raise UsageError(f"{level} is a quantity, so it cannot be a level of a category.")
    return level if isinstance(level, tuple) else (level,)
