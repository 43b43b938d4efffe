"""What a check is made of, and the comparisons that checks share."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.trials import Array
from ctaskfw.engine.pickling import dumps
from ctaskfw.provenance.origins import Origin

Test = Callable[[Any], None]


class CheckFailed(AssertionError):
    """The message gives the broken rule, the likely cause and the smallest counter-example."""


class Broken(Exception):
    """Raised inside a check, with what was seen. It may know the `cause` better than the rule does,
    and have the `example` that the check made for itself."""

    def __init__(self, seen: str, cause: str = "", example: object = None) -> None:
        super().__init__(seen)
        self.cause, self.example = cause, example


@attrs.frozen
class Rule:
    """`test` gets each example that `examples(plugin)` draws, if the rule `applies` to the plugin.
    An `invariant` applies only to a learner that declares it. Once a rule that `is_fatal` is
    broken, the later ones would take too long to try."""

    name: str
    rule: str
    cause: str
    examples: Callable[[Any], st.SearchStrategy[Any]]
    test: Test
    invariant: bool = False
    is_fatal: bool = False
    count: int = 25
    applies: Callable[[Any], object] = lambda _: True


def rule_maker(
    rules: list[Rule], default_examples: Any, **defaults: Any
) -> Callable[..., Callable[[Test], None]]:
    """A decorator that adds a function to `rules`. Its name names the check, and its docstring
    states the rule."""

    def rule(
        cause: str, examples: Any = default_examples, **options: Any
    ) -> Callable[[Test], None]:
        def add(test: Test) -> None:
            name, text = test.__name__.replace("_", "-"), " ".join((test.__doc__ or "").split())
            rules.append(Rule(name, text, cause, examples, test, **defaults | options))

        return add

    return rule


def require(condition: object, seen: str, cause: str = "", example: object = None) -> None:
    if not condition:
        raise Broken(seen, cause, example)


def require_close(first: Array, second: Array, what: str, tolerance: float = 0) -> None:
    require(
        np.shape(first) == np.shape(second),
        f"{what}: shapes {np.shape(first)} and {np.shape(second)}",
    )
    gaps = abs(np.asarray(first, float) - second)
    gaps[np.isnan(first) & np.isnan(second)] = 0
    if gaps.size and not gaps.max() <= tolerance:
        row = np.unravel_index(gaps.argmax(), gaps.shape)[:1]
        why = ", as when sums are taken in another order" if gaps.max() < 1e-12 else ""
        raise Broken(f"{what} (gap {gaps.max():.2g}{why}): {first[row]} against {second[row]}")


def leaves(value: Any, seen: dict[int, Any] | None = None) -> Iterator[Any]:
    """The arrays and plain values inside any state."""
    seen = {} if seen is None else seen
    if value is None or isinstance(value, np.ndarray | np.generic | str | bytes | int | float):
        yield value
    elif hasattr(value, "__array__"):  # A tensor of PyTorch or JAX.
        yield np.asarray(value.detach() if hasattr(value, "detach") else value)
    elif id(value) not in seen and (hasattr(value, "state_dict") or not callable(value)):
        seen[id(value)] = value
        for part in _parts(value):
            yield from leaves(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [*value.keys(), *value.values()]
    if isinstance(value, tuple | list | set | frozenset) or type(value).__name__ == "deque":
        return list(value)
    if isinstance(value, np.random.Generator):
        return [value.bit_generator.state]
    if hasattr(value, "state_dict"):
        return [value.state_dict()]
    if attrs.has(type(value)):  # Its fields, and not what it caches.
        return [getattr(value, field.name) for field in attrs.fields(type(value))]
    return list(getattr(value, "__dict__", {}).values())


def snapshot(value: Any) -> list[object]:
    return [
        leaf.tobytes() if isinstance(leaf, np.ndarray) else repr(leaf) for leaf in leaves(value)
    ]


def numeric_leaves(state: Any) -> list[Any]:
    return [x for x in leaves(state) if x is not None and np.asarray(x).dtype.kind in "fiub"]


def numbers_in(state: Any) -> Array:
    """All the numbers of a state, end to end."""
    return np.concatenate([np.empty(0), *map(np.ravel, numeric_leaves(state))])


def on_worker(function: Callable[[], Any], plugin: Any) -> Any:
    """Call it as the runner would: pickled, in another process."""
    from concurrent.futures import ThreadPoolExecutor

    from ctaskfw.engine.workers import isolated

    code = (getattr(method, "__globals__", {}) for method in vars(type(plugin)).values())
    loose = (names for names in code if "__file__" in names and not names.get("__package__"))
    origin = Origin.of(type(plugin)) | Origin(files=frozenset(Path(x["__file__"]) for x in loose))
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(isolated, "check", dumps(function), origin).result()[0]
