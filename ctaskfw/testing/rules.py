"""What a check is made of, and the comparisons that checks share."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.trials import Array
from ctaskfw.engine.pickling import dumps
from ctaskfw.provenance.origins import Origin


class CheckFailed(AssertionError):
    """The message gives the broken rule, the likely cause and the smallest counter-example."""


class Broken(Exception):
    """Raised inside a check, with what was seen."""


@attrs.frozen
class Rule:
    """`test` gets each example that `examples(plugin)` draws. An `invariant` applies only to a
    learner that declares it."""

    name: str
    rule: str
    cause: str
    examples: Callable[[Any], st.SearchStrategy[Any]]
    test: Callable[[Any], None]
    invariant: bool = False
    count: int = 25


def rule_maker(
    rules: list[Rule], default_examples: Any
) -> Callable[..., Callable[[Callable[[Any], None]], None]]:
    """A decorator that adds a function to `rules`. Its name names the check, and its docstring
    states the rule."""

    def rule(
        cause: str, examples: Any = default_examples, **options: Any
    ) -> Callable[[Callable[[Any], None]], None]:
        def add(test: Callable[[Any], None]) -> None:
            name, text = test.__name__.replace("_", "-"), " ".join((test.__doc__ or "").split())
            rules.append(Rule(name, text, cause, examples, test, **options))

        return add

    return rule


def require(condition: object, seen: str) -> None:
    if not condition:
        raise Broken(seen)


def require_close(first: Array, second: Array, what: str, tolerance: float = 0) -> None:
    require(
        np.shape(first) == np.shape(second),
        f"{what}: shapes {np.shape(first)} and {np.shape(second)}",
    )
    gaps = abs(np.asarray(first, float) - second)
    if gaps.size and not gaps.max() <= tolerance:
        row = np.unravel_index(gaps.argmax(), gaps.shape)[:1]
        raise Broken(f"{what} (gap {gaps.max():.2g}): {first[row]} against {second[row]}")


def leaves(value: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """The arrays and plain values inside any state."""
    seen = set() if seen is None else seen
    if value is None or isinstance(value, np.ndarray | np.generic | str | bytes | int | float):
        yield value
    elif id(value) not in seen and not callable(value):
        seen.add(id(value))
        for part in _parts(value):
            yield from leaves(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [*value.keys(), *value.values()]
    if isinstance(value, tuple | list | set | frozenset):
        return list(value)
    if isinstance(value, np.random.Generator):
        return [value.bit_generator.state]
    if attrs.has(type(value)):  # Its fields, and not what it caches.
        return [getattr(value, field.name) for field in attrs.fields(type(value))]
    return list(getattr(value, "__dict__", {}).values())


def snapshot(value: Any) -> list[object]:
    return [
        leaf.tobytes() if isinstance(leaf, np.ndarray) else repr(leaf) for leaf in leaves(value)
    ]


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed the global generators, and require that they go unused."""

    def position() -> list[object]:
        return snapshot([random.getstate(), np.random.get_state()])  # noqa: NPY002

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    before = position()
    yield
    require(position() == before, "the global state of `random` or `numpy.random` changed")


def on_worker(function: Callable[[], Any], plugin: Any) -> Any:
    """Call it as the runner would: pickled, in another process."""
    from concurrent.futures import ThreadPoolExecutor

    from ctaskfw.engine.workers import isolated

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(isolated, "check", dumps(function), Origin.of(type(plugin))).result()[
            0
        ]
