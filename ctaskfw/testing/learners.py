"""The checks that every learner gets: sound numbers, and nothing carried between runs."""

import pickle
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import feedback_of
from ctaskfw.contracts.errors import Diverged, Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.pickling import dumps
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.testing import problems, strategies
from ctaskfw.testing.cases import ROUNDING, Case, cases, writes_whole_phases
from ctaskfw.testing.generators import global_seed, require_own_seeds
from ctaskfw.testing.rules import Rule, on_worker, require, require_close, rule_maker, snapshot

RULES: list[Rule] = []
rule = rule_maker(RULES, cases)


def _own_cases(learner: Any) -> st.SearchStrategy[Case]:
    return cases(learner).map(lambda case: attrs.evolve(case, learner=learner))


@rule(
    "It returns scores or labels, normalises the wrong axis, assumes two responses, "
    "or divides by zero on an untrained item.",
    lambda learner: _own_cases(learner) | cases(learner),
    count=60,
)
def probabilities(case: Case) -> None:
    """It gives a row of finite probabilities for each input, before and after learning."""
    case.output(case.start())
    case.result()
    case.output(case.learned(), case.inputs[:1])


@rule(
    "It divides by the input's sum or length, or takes the first of no active inputs.",
    _own_cases,
    count=8,
)
def blank_input(case: Case) -> None:
    """An input of zeros, such as no cue at all, gives probabilities too, tested or trained."""
    blank = np.zeros((1, case.inputs.shape[1]))
    case.output(case.start(), blank)
    case.output(case.learned(), blank)
    space = problems.quantities((0, 0), (1, 0), (0, 1))
    trained = problems.taught(case.learner, space, (0, 1, 0), 2, case.trials.feedback)
    with problems.showing(trained):
        trained.result()


def _at_the_ends(learner: Any) -> st.SearchStrategy[Case]:
    space = problems.categories(2, 2, 2)
    found = [
        problems.taught(each, space, (0, 0, 0, 0, 1, 1, 1, 1), 12, feedback)
        for each in strategies.range_ends(learner)
        for feedback in feedback_of(learner)
    ]
    return st.sampled_from(found)


@rule("A formula holds only inside the range.", _at_the_ends, count=200)
def range_ends(case: Case) -> None:
    """The ends of every parameter's range give probabilities."""
    case.output(case.start())
    case.result()


@rule("Randomness that is not from the rng argument, or something kept from an earlier run.")
def same_seed(case: Case) -> None:
    """One seed gives the same result."""
    for _ in range(2):
        require_close(case.result(), case.result(), "two runs differ")


@rule("It calls np.random.* or random.* functions. Use the rng argument.", count=12)
def global_random(case: Case) -> None:
    """Global random state is neither used nor changed."""
    with global_seed(1):
        first = case.result()
    with global_seed(2):
        require_close(first, case.result(), "results follow the global seed")


@rule(
    "A seed is written into the code, so all runs share their luck and the error bars shrink. "
    "Draw from the rng argument, or take the seed from it.",
    count=6,
)
def seed_matters(case: Case) -> None:
    """What is random varies with the seed."""
    require_own_seeds(case.learner, lambda seed: attrs.evolve(case, seed=seed).result())


@rule("An in-place operation such as x -= mean or rng.shuffle(x). Work on a copy.", count=12)
def keeps_inputs(case: Case) -> None:
    """The trials and inputs that it is given are not altered."""
    trials = case.trials
    given: list[Any] = [trials.space, trials, trials.inputs, trials.targets, case.inputs.copy()]
    before = snapshot(given)
    case.output(case.learned(), given[-1])
    require(snapshot(given) == before, "an array that was passed in has changed")


@rule(
    "predict updates the state, or draws random numbers. Return probabilities; the core samples.",
    applies=writes_whole_phases,
    count=15,
)
def predict_learns_nothing(case: Case) -> None:
    """predict changes nothing, and gives the same answer every time."""
    state = case.learned()
    before, first = snapshot(state), case.output(state)
    require(snapshot(state) == before, "predict changed the state")
    require_close(first, case.output(state), "two calls of predict differ")
    untested, tested = case.after(case.learned()), case.after(state)
    require_close(case.output(untested), case.output(tested), "being tested changed later learning")


@rule(
    "learn updates the state in place, as in weights += change. Copy it first.",
    applies=writes_whole_phases,
)
def keeps_state(case: Case) -> None:
    """learn returns a new state, and leaves earlier ones as they were."""
    state = case.start()
    for _ in range(2):
        output, before = case.output(state), snapshot(state)
        following = case.after(state)
        require(snapshot(state) == before, "the state that was passed to learn has changed")
        require_close(output, case.output(state), "the earlier state now predicts otherwise")
        state = following


@rule(
    "predict normalises over the rows (a wrong axis, or a batch mean), or goes by a row's "
    "position.",
    applies=writes_whole_phases,
)
def batch_independent(case: Case) -> None:
    """An item's prediction does not depend on the other items in its batch."""
    state = case.learned()
    together = case.output(state)
    alone = np.concatenate([case.output(state, row[None]) for row in case.inputs])
    require_close(together, alone, "in a batch and alone", ROUNDING)
    order = case.rng().integers(len(together), size=len(together) + 1)
    require_close(
        together[order], case.output(state, case.inputs[order]), "in another order", ROUNDING
    )


@rule(
    "A softmax subtracts the largest score of all rows, and not each row's own.",
    _own_cases,
    applies=writes_whole_phases,
    count=4,
)
def far_input(case: Case) -> None:
    """An input far from the others has the same probabilities beside them as alone."""
    state, far = case.learned(), 100 * case.inputs[:1]
    try:
        alone = case.output(state, far)
    except (Diverged, ValueError) as error:
        raise Skip("it does not take such an input") from error
    require_close(alone, case.output(state, np.r_[far, case.inputs])[:1], "alone and beside", 1e-3)


@rule(
    "Something is kept on the class, in a module, in a default argument or on self. "
    "Keep it in the state.",
    count=15,
)
def fresh_start(case: Case) -> None:
    """A run owes nothing to an earlier one, or to one that goes on beside it."""
    parameters, first, state = snapshot(case.learner), case.result(), case.learned()
    trials, start = case.trials, case.start()
    responses = (trials.responses + 1) % max(1, trials.space.n_responses)
    other = attrs.evolve(case, trials=trials[::-1], seed=case.seed + 1).with_answers(responses)
    other.result()
    require_close(
        first, case.output(state), "after another run, a trained state predicts otherwise"
    )
    require_close(first, case.output(case.after(start)), "a run differs if another interrupts it")
    require_close(first, case.result(), "the same run differs after another")
    require(snapshot(case.learner) == parameters, "the learner itself has changed")


def _on_worker(case: Case, state: bytes) -> tuple[Array, Array]:
    with interpreting():
        return case.result(), case.output(case.after(pickle.loads(state)))


@rule(
    "It holds something that cannot be pickled (a file, lock or generator), "
    "or depends on this process's history.",
    count=6,
)
def reaches_a_worker(case: Case) -> None:
    """Its parameters and state survive the trip to another process."""
    attrs.evolve(case, seed=case.seed + 1).result()  # The worker has not seen this run.
    state = case.learned()
    here = case.result(), case.output(case.after(deepcopy(state)))
    there = on_worker(partial(_on_worker, case, dumps(state)), case.learner)
    for mine, theirs in zip(here, there, strict=True):
        require_close(mine, theirs, "here and on a worker", ROUNDING)


@rule("What init draws is kept in a cache, so all runs share it.", st.just, count=1)
def other_seeds_leave_nothing(learner: Any) -> None:
    """A run owes nothing to an earlier one with another seed."""
    space = problems.categories(2, 9)  # No other check uses this size, so no cache has it yet.
    case = problems.taught(learner, space, np.arange(18) % 2, 1, problems.main_feedback(learner))
    (clean,) = on_worker(partial(_results, [case]), learner)
    attrs.evolve(case, seed=case.seed + 1).result()
    require_close(case.result(), clean, "after a run with another seed, and without", ROUNDING)


@rule("A cache's key lacks one of the parameters.", st.just, count=1)
def other_parameters_leave_nothing(learner: Any) -> None:
    """A run owes nothing to an earlier one with other parameters."""
    declared = parameters(type(learner)).items()
    changes = [
        {name: value}
        for name, each in declared
        for value in strategies.other_values(each, getattr(learner, name))[:1]
    ]
    # Inputs that no other check has used, so that no cache has them yet.
    rng, feedback = np.random.default_rng(1), problems.main_feedback(learner)
    spaces = (problems.quantities(*rng.random((3, 2))) for _ in changes)
    own = [problems.taught(learner, space, (0, 1, 0), 2, feedback) for space in spaces]
    clean = on_worker(partial(_results, own), learner)
    for change, case, expected in zip(changes, own, clean, strict=True):
        with suppress(Skip, ArithmeticError, ValueError):
            attrs.evolve(case, learner=attrs.evolve(learner, **change)).result()
        require_close(case.result(), expected, f"after a run with {change}, and without", ROUNDING)


def _results(own: list[Case]) -> list[Array]:
    with interpreting():
        return [case.result() for case in own]
