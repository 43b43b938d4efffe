"""Tasks that answer back."""

from typing import Any, NamedTuple

import attrs

from ctaskfw.contracts.experiment import Experiment, Phase
from ctaskfw.contracts.parameters import param
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.trials import Rng


class Shown(NamedTuple):
    """What a world presents on one trial."""

    levels: Any
    best: int
    options: Any


def present(levels: Any = (), best: int = -1, options: Any = ()) -> Shown:
    """What a world's `show` returns.

    `levels` has the number of each factor's level, or its quantity. `best` is the number of the
    best response, if there is just one. `options` are those on offer, if not all are: their
    numbers, or a truth value for each response.
    """
    return Shown(levels, int(best), options)


def earn(
    reward: float, done: bool = True, over: bool = False, truncated: bool = False
) -> tuple[float, bool, bool, bool]:
    """What a world's `respond` returns.

    `done` ends the episode, and `over` the whole phase. `truncated` cuts the episode off: `show`
    is then asked once more, for the input that would have come.
    """
    return reward * 1.0, bool(done or over or truncated), bool(over), bool(truncated)


@attrs.frozen(kw_only=True, slots=False)
class World(Task):
    """A small state, a rule for what to show next, and a rule for what a response earns.

    A subclass names its `responses`, and its `factors` if it shows anything: each with its levels,
    or with `float` for a quantity. Either may be a property. `show` and `respond` change the state
    in place.
    """

    repetitions: int = param(200, 1, doc="episodes; most worlds have one trial in each")

    def start(self, rng: Rng) -> Any:
        """The first state. To be compiled it is an array, or a (named) tuple of arrays."""
        return ()

    def show(self, state: Any, rng: Rng) -> Shown:
        return present()

    def respond(self, state: Any, shown: Shown, response: int, rng: Rng) -> Any:
        """Returns `earn(reward)`. Unless this is written, the best response earns 1."""
        return earn(1.0 if response == shown.best else 0.0)

    def build(self, rng: Rng) -> Experiment:
        return Experiment(phases=[Phase(world=self)])
