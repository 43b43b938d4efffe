"""A learner's machine code, as the loops call it.

Compiling a loop takes longer than compiling most learners. So a learner is compiled once, into a
function that finds its parameters, state and log at two addresses, and the loops call that.
"""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.trials import Array
from ctaskfw.simulation.compiled.calling import Plugged, machine_of, packed
from ctaskfw.simulation.compiled.packing import Leaves, form
from ctaskfw.simulation.compiled.states import in_one_block
from ctaskfw.simulation.compiled.twins import step_at, write_at

_NO_LEAVES = Leaves().arguments


@attrs.frozen(eq=False)
class _Compiled(Plugged):
    """`memory` has all that can change in the state, and `numbers` the parameters."""

    address: int
    own: int
    shared: int
    numbers: Array
    memory: Array
    start: Array

    def step(self, start: int, stop: int) -> None:
        step_at(self.address, self.own, self.shared, start, stop)

    def rewind(self) -> None:
        for n in range(min(len(self.memory), len(self.start))):
            self.memory[n] = self.start[n]


@attrs.frozen(eq=False)
class Linked:
    """An agent for loops in Python. `compiled` is the same one for compiled loops, and is good only
    while this is alive."""

    state: Any
    shapes: Any
    leaves: Leaves
    compiled: _Compiled
    _run: Callable[..., None]
    _pinned: Any

    @classmethod
    def of(
        cls, step: Callable[..., None], mind: Any, state: Any, shared: tuple[Any, ...], title: str
    ) -> "Linked":
        """It calls `step(mind, state, *shared, start, stop)`, on a copy of the state."""
        state, memory = in_one_block(state)
        shapes, leaves = packed((mind, state))
        arguments, kinds = leaves.arguments, form(shared)
        machine = machine_of(step, shapes, (arguments, shared), kinds, title, pinned=True)
        if not machine.address:
            machine.run()  # It raises the reason.
        pins = _pin(arguments, shapes, len(arguments)), _pin(shared, kinds, 16)
        own, others = (address for address, _ in pins)
        compiled = _Compiled(machine.address, own, others, arguments[0], memory, memory.copy())
        return cls(state, shapes, leaves, compiled, machine.run, (pins, shared))

    def step(self, start: int, stop: int) -> None:
        self._run(self.compiled.own, self.compiled.shared, start, stop)

    def rewind(self) -> None:
        self.compiled.memory[:] = self.compiled.start


def _pin(value: Any, kind: object, arrays: int) -> tuple[int, Array]:
    """Its address, and the memory there. `kind` must settle its type."""
    memory = np.empty(32 * arrays, np.int64)
    arguments = _NO_LEAVES, memory, value
    return machine_of(_write, (), arguments, kind).run(arguments), memory


def _write(memory: Array, value: Any) -> int:
    return write_at(memory, value)
