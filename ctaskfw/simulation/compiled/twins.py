"""Helpers of the loops that depend on a value's type. `overloads` has their compiled twins."""

from typing import Any

import numpy as np

from ctaskfw.contracts.trials import Array

_NOT_NUMBERS = (
    "a method returned {!r:.60} where numbers belong. update changes the state in place, and "
    "returns only its latents; act returns probabilities"
)


def as_numbers(values: Any) -> Any:
    """None, a number or a sequence, as numbers that can be indexed."""
    if values is None:
        return ()
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise ValueError(_NOT_NUMBERS.format(values)) from error
    if numbers.ndim > 1:
        raise ValueError(f"expected one row of numbers, not an array of shape {numbers.shape}")
    return numbers.reshape(-1).tolist()


def fault(message: str, first: Any, second: Any) -> None:
    """Compiled, it raises with no details. The call is then repeated as Python, which has them."""
    raise ValueError(message.format(first, second))


def require_form(value: Any, length: int, message: str) -> None:
    if not isinstance(value, tuple) or len(value) != length:
        raise ValueError(f"{message}, not {value!r:.80}")


def write_at(memory: Array, value: Any) -> int:
    """Put a value there as machine code holds it, and return the address."""
    raise NotImplementedError


def step_at(address: int, own: int, shared: int, start: int, stop: int) -> None:
    """Call the machine code at an address."""
    raise NotImplementedError


def as_options(values: Any) -> Any:
    """The numbers of responses, from those numbers or from a truth value for each response."""
    if np.asarray(values).dtype != bool:
        return as_numbers(values)
    return np.flatnonzero(values).tolist() or [-1]
