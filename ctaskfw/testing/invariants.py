"""The checks that a learner asks for, by naming them in its class attribute `invariants`."""

from copy import deepcopy
from functools import partial
from typing import Any

import attrs
import numpy as np
from hypothesis import assume

from ctaskfw.contracts.parameters import parameters, rates
from ctaskfw.contracts.trials import Array
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.testing.cases import ROUNDING, Case, cases
from ctaskfw.testing.rules import Broken, Rule, leaves, require, require_close, rule_maker

RULES: list[Rule] = []
rule = partial(rule_maker(RULES, cases), invariant=True)
_STEP = 1e-6
_MOST_ELEMENTS = 60  # Of each array, for finite differences.


@rule(
    "Something that learning needs (a velocity, a trial count) is not in the state.",
    partial(cases, min_trials=2),
)
def chunks(case: Case) -> None:
    """Two chunks of trials give the same as one run through them all."""
    for cut in {1, len(case.trials) // 2, len(case.trials) - 1}:
        rng = case.rng()
        state = case.after(case.start(), case.trials[:cut], rng)
        state = case.after(state, case.trials[cut:], rng)
        require_close(
            case.result(), case.output(state), f"whole, and cut after trial {cut}", ROUNDING
        )


@rule("A term such as weight decay is not multiplied by the rate.")
def rate_0(case: Case) -> None:
    """With every learning rate at 0, learning changes no prediction."""
    names = rates(type(case.learner))
    require(names, "no parameter is declared with learning_rate=True, or named like one")
    still = attrs.evolve(case, learner=attrs.evolve(case.learner, **dict.fromkeys(names, 0.0)))
    require_close(still.output(still.start()), still.result(), "before and after learning", 1e-9)


@rule("It treats some column specially, or starts from random weights, which no seed relabels.")
def relabel_inputs(case: Case) -> None:
    """Reordering the inputs changes no prediction."""
    space, order = case.trials.space, case.rng(3).permutation(case.trials.space.n_inputs)
    places = np.argsort(order)
    factors = tuple(
        sorted(tuple(sorted(map(int, places[list(columns)]))) for columns in space.factors)
    )
    moved = attrs.evolve(space, inputs=space.inputs[:, order], factors=factors)
    other = attrs.evolve(case, trials=attrs.evolve(case.trials, space=moved))
    found = other.output(other.learned(), case.inputs[:, order])
    require_close(case.result(), found, f"with the inputs in the order {order}", ROUNDING)


@rule("It favours one response (argmax breaks ties so), or starts from random weights.")
def relabel_responses(case: Case) -> None:
    """Renaming the responses renames the predictions likewise."""
    assume(case.trials.space.n_responses)
    responses = np.arange(case.trials.space.n_responses)
    for names in np.roll(responses, 1), responses[::-1]:
        other = case.with_answers(names[case.trials.responses])
        require_close(
            case.result(), other.result()[:, names], f"with the responses renamed {names}", ROUNDING
        )


@rule(
    "A wrong sign, factor or derivative, or a weight that is used after its update.",
    partial(cases, max_trials=3),
)
def gradient(case: Case) -> None:
    """One trial changes the state's float arrays by −rate × the gradient of loss(state, trials)."""
    require(hasattr(case.learner, "loss"), "it has no method loss(state, trials)")
    once = {"epochs": 1} if "epochs" in parameters(type(case.learner)) else {}
    learner, trial = attrs.evolve(case.learner, **once), case.trials[-1:]
    rate = next((getattr(learner, name) for name in rates(type(learner))), 1.0)
    assume(rate is not None)
    case = attrs.evolve(case, learner=learner)
    # Earlier trials move it off its start, where wrong terms may all be zero.
    before = (
        case.after(case.start(), case.trials[:-1], case.rng())
        if len(case.trials) > 1
        else case.start()
    )
    after = case.after(fresh(before), trial, case.rng())
    precise, pairs = in_float64(before), zip(weights_of(before), weights_of(after), strict=True)
    require(weights_of(precise), "its state has no arrays of floats")
    for number, (weights, (old, new)) in enumerate(zip(weights_of(precise), pairs, strict=True), 1):
        for element in case.rng(4).permutation(weights.size)[:_MOST_ELEMENTS]:
            at = np.unravel_index(element, weights.shape)
            expected = -rate * _slope(learner, precise, trial, weights, at)
            change = float(new[at]) - float(old[at])
            rounding = 1e-5 * (1 + rate) * (1 + abs(old).max())
            if abs(change - expected) > 1e-3 * abs(expected) + rounding:
                place = list(map(int, at))
                raise Broken(
                    f"array {number} of the state changed by {change:.6g} at {place}, "
                    f"not by {expected:.6g}"
                )


def weights_of(state: Any) -> list[Array]:
    """Read-only arrays are the task's, not the learner's."""
    return [
        leaf
        for leaf in leaves(state)
        if isinstance(leaf, np.ndarray) and leaf.dtype.kind == "f" and leaf.flags.writeable
    ]


def in_float64(state: Any) -> Any:
    shared = {id(leaf): leaf for leaf in leaves(state) if isinstance(leaf, np.ndarray)}
    return deepcopy(state, shared | {id(leaf): leaf.astype(float) for leaf in weights_of(state)})


def _slope(learner: Any, state: Any, trial: Any, weights: Array, at: Any) -> float:
    centre, losses = weights[at], []
    for step in _STEP, -_STEP:
        weights[at] = centre + step
        losses.append(learner.loss(state, trial))
    weights[at] = centre
    return float(losses[0] - losses[1]) / (2 * _STEP)
