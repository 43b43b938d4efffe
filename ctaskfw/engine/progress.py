"""The progress bar: on standard error, and only for someone who is watching."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the amount done."""
    if not total or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Running", total=total)
        yield lambda done: bar.update(task, completed=done)


def announced(steps: Sequence[T]) -> Iterator[T]:
    """Each step, named on a line that whatever is written next must clear."""
    for number, step in enumerate(steps, 1):
        if sys.stderr.isatty():
            print(
                f"{CLEAR_LINE}{number} of {len(steps)}: {step} …",
                end="",
                file=sys.stderr,
                flush=True,
            )
        yield step
