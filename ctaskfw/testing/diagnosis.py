"""Why a learner's probabilities were not finite."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import Diverged, NotFinite, Skip, own_frame
from ctaskfw.contracts.parameters import parameters, rates
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.testing.cases import Case
from ctaskfw.testing.rules import Broken, numbers_in

ARITHMETIC = NotFinite, ZeroDivisionError, OverflowError
_RUNAWAY = 1e3


def is_runaway(case: Case) -> bool:
    """Did a learning rate above its default make the state itself blow up? That is no fault."""
    learner, declared = case.learner, parameters(type(case.learner))
    raised = [
        n for n in rates(type(learner)) if (getattr(learner, n) or 0) > (declared[n].default or 0)
    ]
    if not raised:
        return False
    state, rng = case.start(), case.rng()
    try:
        for t in range(0, len(case.trials), step := -(-len(case.trials) // 64)):
            state = case.after(state, case.trials[t : t + step], rng)
            if not abs(numbers_in(state)).max(initial=0) < _RUNAWAY:
                break
        else:
            return False
        calm = attrs.evolve(learner, **{name: declared[name].default for name in raised})
        attrs.evolve(case, learner=calm).result()
    except ARITHMETIC:
        return False
    return True


def first_fault(run: Callable[[], object]) -> BaseException | None:
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"), interpreting():
            run()
    except (FloatingPointError, ZeroDivisionError, OverflowError) as error:
        return error
    except (Diverged, Skip, Broken, ValueError):
        return None
    return None


def explained(run: Callable[[], object], learner: Any) -> Broken:
    """The first step of arithmetic that went wrong, and the usual cure."""
    fault = first_fault(run)
    text, frame = str(fault), fault and own_frame(fault)
    zeros = [name for name in parameters(type(learner)) if _is_zero(getattr(learner, name, None))]
    line = (frame.line or "") if frame else ""
    named = [name for name in zeros if name in line]
    if "overflow" in text or isinstance(fault, OverflowError):
        cause = "Overflow. Subtract the largest score before exp, as ctaskfw.softmax does."
    elif fault and "log" in text:
        cause = "The logarithm of 0, or of a negative number. Add a small floor."
    elif fault and (named or (zeros and "by zero" in text)):
        cause = (
            f"It divides by '{(named or zeros)[0]}', which is 0 here, as with a zero temperature. "
            "Start its range above 0, or treat 0 as a case of its own."
        )
    elif fault:
        cause = (
            "0 / 0 or the like: a sum or a length that is zero, for a blank or untrained input or "
            "after underflow."
        )
    else:
        cause = "NaN or infinity from arithmetic that NumPy does not watch, or from a runaway rate."
    where = f", at line {frame.lineno}: {line}" if frame else ""
    return Broken(
        "its probabilities are not finite" + (f" ({text}{where})" if fault else ""), cause
    )


def _is_zero(value: Any) -> bool:
    return type(value) in (int, float) and value == 0
