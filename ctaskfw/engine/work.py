"""What the engine is asked to do."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import attrs

from ctaskfw.engine.scores import Found, Scores, Stop
from ctaskfw.provenance.origins import Origin
from ctaskfw.simulation.compiled.calling import collecting_notices

Compute = Callable[[range], Mapping[str, Scores | Stop]]
Given = Mapping[str, str]


@attrs.frozen(eq=False)
class Work:
    """Named parts that share labour. `only(names)` gives the function that computes runs of some.

    A part's name is a digest of what the user asked for. For each name, `given` has the digests
    of what is sent to the worker, under words that say what that is.
    """

    given: Mapping[str, Given]
    only: Callable[[Sequence[str]], Compute]
    origin: Origin

    @classmethod
    def single(
        cls, name: str, given: Given, compute: Callable[[], Found], origin: Origin
    ) -> "Work":
        """One part with one run."""
        return cls({name: given}, lambda _: partial(_once, name, compute), origin)


def _once(name: str, compute: Callable[[], Found], runs: range) -> dict[str, Scores | Stop]:
    try:
        return {name: Scores.of(runs.start, [compute()])}
    except (Exception, SystemExit) as error:
        return {name: Stop.of(error)}


def timed(compute: Compute, runs: range) -> tuple[Any, float, list[str]]:
    """The outcomes, the seconds that they took, and any notices for the user."""
    start = time.perf_counter()
    with collecting_notices() as notices:
        return compute(runs), time.perf_counter() - start, list(notices)
