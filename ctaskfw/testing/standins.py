"""Tasks and learners whose every response is known, on which to try an evaluator."""

from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.experiment import Experiment, Item, Phase
from ctaskfw.contracts.onetrial import softmax
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.trials import Array, Rng, Space
from ctaskfw.testing.evaluators import Case

ITEMS = [Item(f"i{n}", response="XYYX"[n], input=[n / 4, 1]) for n in range(4)]


@attrs.frozen
class Settled:
    """It learns nothing, so that only the task changes what is scored."""

    def init(self, space: Space, rng: Rng) -> tuple[()]:
        return ()

    def act(self, state: tuple[()], x: Array) -> Array:
        second = 0.15 + 0.8 * min(max(x[0], 0), 1)  # An evaluator may ask about any input.
        return np.array([1 - second, second])

    def update(self, state: tuple[()], x: Array, outcome: Any) -> None:
        pass

    def activity(self, state: Any, inputs: Array) -> list[Array]:
        return [np.sin(np.outer(inputs.sum(axis=1), (1, 2, 5)))]


@attrs.frozen
class Summing(Settled):
    """All inputs count alike."""

    def act(self, state: tuple[()], x: Array) -> Array:
        return softmax(np.array([0, x.sum() - 2]))


@attrs.frozen
class Lapsing(Settled):
    """It is sure and right, except on one trial."""

    lapse: int = -1

    def init(self, space: Space, rng: Rng) -> Any:
        return np.zeros(1)

    def act(self, clock: Any, x: Array) -> Array:
        second = abs((0.1 < x[0] < 0.6) - 0.999 * (clock[0] == self.lapse))
        return np.array([1 - second, second])

    def update(self, clock: Any, x: Array, outcome: Any) -> None:
        clock += 1


@attrs.frozen
class Scripted(Settled):
    """It makes the second response to the inputs below a limit or, `mirrored`, to the others."""

    limit: float
    mirrored: bool

    def act(self, state: tuple[()], x: Array) -> Array:
        second = (x[0] < self.limit) != self.mirrored
        return np.array([not second, second], float)


@attrs.frozen(kw_only=True)
class Listed(Task):
    """The trials are the same however the items are listed."""

    items: tuple[Item, ...]
    repetitions: int = 6

    def build(self, rng: Rng) -> Experiment:
        names = sorted(item.name for item in self.items if item.count)
        return Experiment(self.items, [Phase(items=names, order="fixed")])


def scores_on(evaluator: Any, *items: Item, learner: Any = None, run: int = 0) -> dict[str, Any]:
    return Case(evaluator, Listed(items=items), learner or Settled(), run).scores()[0]
