"""Calling a loop: compiled if it can be, and otherwise as Python."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

import attrs

from ctaskfw.contracts.errors import Diverged, Skip, own_frame
from ctaskfw.simulation.compiled.packing import Leaves, NotCompiled, form, pack, pack_object

if TYPE_CHECKING:
    from ctaskfw.simulation.compiled.machine import Machine

T = TypeVar("T")
_IS_SWITCHED_OFF = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
_notices: ContextVar[dict[str, None] | None] = ContextVar("notices", default=None)
_interpreting = ContextVar("interpreting", default=False)
_machines: dict[object, "Machine"] = {}


def explained(work: Callable[[], T]) -> T:
    """Machine code cannot say where it failed, so work that fails is done again as Python."""
    try:
        return work()
    except (Skip, Diverged):
        raise
    except Exception as error:
        if is_interpreting() or own_frame(error):
            raise
        with interpreting():
            work()
        raise RuntimeError(f"{error!r}, only when it is compiled") from error


def bound(loop: Callable[..., Any], values: Sequence[Any], title: str = "") -> Callable[..., Any]:
    """The loop as machine code, with these plugins and states as its first arguments."""
    shapes, leaves = packed(values)

    def run(*others: Any) -> Any:
        arguments = leaves.arguments, *others
        return machine_of(loop, shapes, arguments, form(others), title).run(arguments)

    return run


def packed(values: Sequence[Any]) -> tuple[tuple[Any, ...], Leaves]:
    leaves = Leaves()
    shapes = [(pack_object if isinstance(x, Plugged) else pack)(x, leaves) for x in values]
    return tuple(shapes), leaves


def machine_of(
    loop: Callable[..., Any],
    shapes: Any,
    arguments: Any,
    others: Any,
    title: str = "",
    pinned: bool = False,
) -> "Machine":
    """`others` must settle the types of all the arguments that the shapes do not. `title` says what
    is being compiled, if anything has to be."""
    machine = _machines.get(key := (loop, shapes, others))
    if machine is None or not machine.is_current():
        from ctaskfw.simulation.compiled.machine import machine_for

        machine = _machines[key] = machine_for(loop, shapes, arguments, title, pinned)
    return machine


def notice(plugin: object, refusal: NotCompiled) -> None:
    if (notices := _notices.get()) is not None:
        notices[f"{type(plugin).__name__} runs as Python, which is slower: {refusal}."] = None


def is_interpreting() -> bool:
    return _IS_SWITCHED_OFF or _interpreting.get()


@attrs.frozen
class Plugged:
    """The base of objects whose methods a loop calls. Anything else is a state."""


@contextmanager
def collecting_notices() -> Iterator[dict[str, None]]:
    """Yields the lines that say what could not be compiled."""
    notices: dict[str, None] = {}
    token = _notices.set(notices)
    try:
        yield notices
    finally:
        _notices.reset(token)


@contextmanager
def interpreting(on: bool = True) -> Iterator[None]:
    """Run every loop as Python: for a look at a few trials, or to compare the two ways."""
    token = _interpreting.set(on)
    try:
        yield
    finally:
        _interpreting.reset(token)
