"""Scoring one log under many values of a learner's parameters, in one compiled call."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import Diverged
from ctaskfw.contracts.parameters import has_own_validators
from ctaskfw.contracts.trials import Array
from ctaskfw.simulation import loops
from ctaskfw.simulation.agents import LOOPS, Mind, Stream, is_noisy, linked
from ctaskfw.simulation.compiled.calling import bound, is_interpreting, packed
from ctaskfw.simulation.compiled.linking import Linked
from ctaskfw.simulation.compiled.packing import Varying
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.onetrial import first_state


@attrs.frozen(eq=False)
class Batch:
    """It keeps the agent alive for the compiled loop."""

    _agent: Linked
    _run: Callable[..., None]

    @classmethod
    def of(cls, learner: Any, example: Mapping[str, Any], log: Log, init: Stream) -> "Batch | None":
        """None if Python has to work with the values: in `init`, in a property or to check them.

        To find out, the learner is given placeholders that refuse every use.
        """
        if is_noisy(learner) or has_own_validators(type(learner)) or is_interpreting():
            return None
        placeholders = {name: Varying(n, type(example[name])) for n, name in enumerate(example)}
        try:
            with attrs.validators.disabled():
                varying = attrs.evolve(learner, **placeholders)
            plain = attrs.evolve(learner, **example)
            shapes, leaves = packed((Mind.of(varying), fresh(varying.init(log.space, init()))))
            agent = linked(plain, first_state(plain, log.space, init()), log.columns, init)
        except Exception:
            return None
        # What a placeholder was left out of, or slipped through, must not differ.
        if shapes != agent.shapes:
            return None
        places = np.array([x.number if type(x) is Varying else -1 for x in leaves.numbers], int)
        numbers, *others = leaves.arguments
        plain_numbers, *plain_others = agent.leaves.arguments
        pairs = zip(
            [numbers[places < 0], *others], [plain_numbers[places < 0], *plain_others], strict=True
        )
        if not all(a is b or np.array_equal(a, b, equal_nan=True) for a, b in pairs):
            return None
        given = agent.compiled, log.columns.responses, log.columns.probabilities, places
        return cls(agent, bound(_score, given, LOOPS))

    def __call__(self, values: Array, lengths: Array) -> Array | None:
        """Each row's negative log-likelihood, or None after any trouble but divergence."""
        found, start = np.full(len(values), np.nan), 0
        while start < len(values):
            try:
                self._run(values[start:], lengths[start:], found[start:])
                break
            except Diverged:
                start += int(np.isnan(found[start:]).argmax()) + 1
                found[start - 1] = np.inf
            except Exception:
                return None
        return found


def _score(
    agent: Any,
    responses: Array,
    probabilities: Array,
    places: Array,
    values: Array,
    lengths: Array,
    found: Array,
) -> None:
    """`places` says, for each of the agent's numbers, which parameter it is, or −1."""
    for n in range(len(values)):
        for k in range(len(places)):
            if places[k] >= 0:
                agent.numbers[k] = values[n, places[k]]
        agent.rewind()
        found[n] = loops.surprise(agent, responses, probabilities, lengths[n])
