"""The checks of networks that follow a gradient. They need no declared loss."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.trials import Array, Trials
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.testing import problems
from ctaskfw.testing.cases import Case, takes_labels
from ctaskfw.testing.invariants import in_float64, weights_of
from ctaskfw.testing.rules import Rule, require, require_close, rule_maker

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_ONE_PLAIN_STEP = {"epochs": 1, "dropout": 0.0}
_SAMPLE, _STEP, _ALIKE = 60, 1e-5, 1e-3


def _matrices(learner: Any) -> int:
    try:
        state = learner.init(problems.categories(2, 2), np.random.default_rng(0))
    except Exception:  # Other rules report it.
        return 0
    # A tensor's numbers come as a new array each time, and its framework has the derivatives.
    pairs = zip(weights_of(state), weights_of(state), strict=True)
    return sum(first is second and first.ndim == 2 for first, second in pairs)


@rule(
    "A hidden layer's derivative belongs to another activation function or is left out, or act and "
    "update work out a layer differently. If that is meant, set this check aside.",
    applies=lambda learner: takes_labels(learner) and _matrices(learner) > 1,
)
def backpropagation(learner: Any) -> None:
    """If one layer follows the gradient of cross-entropy, the others do not follow it unit by unit
    at rates of their own: at the start, or after some learning."""
    declared = parameters(type(learner))
    plain = {name: value for name, value in _ONE_PLAIN_STEP.items() if name in declared}
    space = problems.quantities((0.9, 0.3, 0.6), (0.2, 0.8, 0.5), responses=3)
    case = problems.taught(attrs.evolve(learner, **plain), space, (0, 1), 6, "label")
    try:
        # Weights that start at 0 let no gradient through to the layer below.
        found = [list(_steps(case, state)) for state in (case.start(), case.learned())]
    except (ValueError, ArithmeticError):  # Counts, say, that must not fall below 0.
        raise Skip("its arrays cannot be nudged, so they are no weights") from None
    layers = [step for steps in found for step in steps if step.is_along_the_gradient]
    if not any(step.is_even for step in layers):
        raise Skip("no layer takes one step down the gradient of cross-entropy")
    if len({step.number for step in layers}) > 1:
        for steps in found:
            # Adam gives each weight a rate of its own, but keeps an even mean of the gradient.
            along = [step for step in steps if step.is_along_the_gradient]
            even = {step.number for step in along if step.is_even}
            for step in along:
                require(
                    step.number in even, f"array {step.number} of the state {step}", example=case
                )
                seen = f"array {step.number} of the state moves where its gradient is 0"
                require(not step.strays, seen, example=case)


class _Step(NamedTuple):
    """Some weights of one array, for two answers. `rates` is each one's change over its gradient,
    and `strays` says that one changed which has no gradient."""

    number: int
    rates: Array
    strays: bool

    @property
    def is_along_the_gradient(self) -> bool:
        """A step is linear in the target, and so is the gradient: each weight then has one rate."""
        first, second = self.rates
        return bool(len(first) > 3 and first.any() and np.allclose(first, second, _ALIKE, 0))

    @property
    def is_even(self) -> bool:
        return bool(np.ptp(self.rates[0]) <= 20 * _ALIKE * abs(self.rates[0]).max())

    def __str__(self) -> str:
        return f"moves by {self.rates[0].min():.3g} to {self.rates[0].max():.3g} times its gradient"


def _steps(case: Case, start: Any) -> Iterator[_Step]:
    """Changes and gradients are differences between two answers, which leaves out weight decay and
    all else that the answer does not touch."""
    trials = [Trials(case.trials.space, np.array([0]), np.array([answer])) for answer in range(3)]
    ends = [weights_of(case.after(fresh(start), each)) for each in trials]
    precise = in_float64(start)
    for number, weights in enumerate(weights_of(precise), 1):
        if weights.ndim != 2 or not weights.size:
            continue
        places = case.rng(4).permutation(weights.size)[:_SAMPLE]
        slopes = np.array([_slopes(case, precise, weights, place) for place in places]).T
        slopes = slopes[1:] - slopes[0]
        clear = (abs(slopes) > 1e-3).all(axis=0)
        # An optimiser such as Adam keeps the gradient in another array of the same shape.
        for after in zip(*ends, strict=False):
            if all(each.shape == weights.shape for each in after):
                changes = np.array([each.ravel()[places] for each in after], float)
                changes = changes[1:] - changes[0]
                strays = abs(changes[:, ~slopes.any(axis=0)]).max(initial=0) > 1e-4
                yield _Step(number, changes[:, clear] / slopes[:, clear], bool(strays))


def _slopes(case: Case, state: Any, weights: Array, place: int) -> Array:
    """Of the logarithm of each response's probability."""
    centre, found = weights.flat[place], []
    for step in _STEP, -_STEP:
        weights.flat[place] = centre + step
        found.append(np.log(case.output(state)[0].clip(1e-300)))
    weights.flat[place] = centre
    return np.asarray((found[0] - found[1]) / (2 * _STEP))


@rule(
    "The biases' update has the wrong sign, or gives them all one response's error.",
    applies=lambda learner: takes_labels(learner) and _matrices(learner),
)
def biases_learn(learner: Any) -> None:
    """Biases of the responses that all move on a trial move in favour of its answer."""
    case = problems.taught(learner, problems.categories(2, responses=3), (0, 2), 2, "label")
    start = case.learned()
    trials = [Trials(case.trials.space, np.array([0]), np.array([answer])) for answer in (0, 1)]
    ends = [weights_of(case.after(fresh(start), each)) for each in trials]
    precise = in_float64(start)
    for number, (biases, *after) in enumerate(zip(weights_of(precise), *ends, strict=False), 1):
        if {each.shape for each in (biases, *after)} != {(3,)} or np.array_equal(*after):
            continue
        slopes = np.array([_slopes(case, precise, biases, k) for k in range(3)])
        leads = slopes[:, 1] - slopes[:, 0]  # On the log odds of response 1 against 0.
        is_own = np.allclose(leads, [-leads[1], leads[1], 0], _ALIKE, 1e-6)
        if is_own and abs(leads[1]) > 1e-3 and (np.array(after) != biases).all():
            change = after[1] - after[0]
            seen = f"array {number} of the state does not move in favour of the answer"
            require(leads @ change > 1e-4 * abs(change).max(), seen, example=case)


@rule(
    "zero_grad is left out, so each step adds all the gradients before it.",
    applies=lambda learner: not _matrices(learner) and "torch" in sys.modules,
)
def gradients_cleared(learner: Any) -> None:
    """A step of a PyTorch optimiser uses no gradient that an earlier step has used."""
    case = problems.taught(
        learner, problems.categories(2), (0, 1), 3, problems.main_feedback(learner)
    )
    usual, hooks = case.result(), sys.modules["torch.optim.optimizer"]
    with hooks.register_optimizer_step_post_hook(lambda optimiser, *_: optimiser.zero_grad()):
        cleared = case.result()
    require_close(usual, cleared, "as it is, and with gradients cleared after each step", 1e-5)
