"""Small fixed problems, for the checks that ask what a learner can do."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts import coding
from ctaskfw.contracts.abilities import feedback_of
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.trials import Array, Space, Trials
from ctaskfw.simulation.log import Log
from ctaskfw.testing.cases import Case, as_log


def categories(*levels: int, responses: int = 2) -> Space:
    """Every combination of so many levels of each factor."""
    factors = coding.factors_of({str(n): range(size) for n, size in enumerate(levels)})
    columns = tuple(factor.columns for factor in factors)
    return Space(coding.every_combination(factors), responses, columns)


def quantities(*rows: Sequence[float] | Array, responses: int = 2) -> Space:
    return Space(np.array(rows, float), responses, tuple((n,) for n in range(len(rows[0]))))


def taught(
    learner: Any,
    space: Space,
    answers: Sequence[int] | Array,
    passes: int,
    feedback: str,
    seed: int = 0,
) -> Case:
    """Shuffled passes through the inputs. With rewards, the responses are someone's guesses."""
    rng = np.random.default_rng(seed)
    rows = rng.permuted(np.tile(np.arange(len(answers)), (passes, 1)), axis=1).ravel()
    right, guesses = np.array(answers)[rows], rng.integers(space.n_responses, size=len(rows))
    if feedback == "reward":
        return Case(learner, Trials(space, rows, guesses, guesses == right), space.inputs, seed)
    if feedback == "none":
        space, right = attrs.evolve(space, n_responses=0), 0 * right
    return Case(learner, Trials(space, rows, right), space.inputs, seed)


def main_feedback(learner: Any) -> str:
    return next(kind for kind in ("label", "reward", "none") if kind in feedback_of(learner))


def varied(learner: Any, seed: int) -> Case:
    """One of many unlike tasks, with answers that are mostly consistent."""
    rng, kinds = np.random.default_rng(seed), feedback_of(learner)
    shapes = [(2, 2), (3, 3), (7,), (1, 2, 2, 2), (1,), (12,)]
    space = categories(*shapes[seed % len(shapes)], responses=3 if seed % 6 in (1, 2) else 2)
    if seed % 7 == 6:
        space = quantities(*rng.random((6, 3)).round(2))
    answers = rng.permutation(len(space.inputs)) % space.n_responses
    passes = -(-(24, 60, 200)[seed // 6 % 3] // len(answers))
    case = taught(learner, space, answers, passes, kinds[seed // 2 % len(kinds)], seed)
    if seed % 5 == 4:  # Some inputs are far commoner than others.
        kept = rng.random(len(case.trials)) < np.linspace(1, 0.1, len(answers))[case.trials.rows]
        case = attrs.evolve(case, trials=case.trials[kept])
    slips = rng.random(len(case.trials)) < 0.15
    responses = (case.trials.responses + slips) % max(1, case.trials.space.n_responses)
    untrained = space.inputs.mean(axis=0, keepdims=True)
    return attrs.evolve(case.with_answers(responses), inputs=np.r_[space.inputs, untrained])


def any_varied(learner: Any) -> st.SearchStrategy[Case]:
    return st.integers(0, 11).map(lambda seed: varied(learner, seed))


def otherwise(trials: Trials, t: int | slice) -> Trials:
    """With the other feedback on some trials or, where there is none, the next input."""
    changed = np.zeros(len(trials), bool)
    changed[t] = True
    if trials.right is not None:
        return attrs.evolve(trials, right=trials.right ^ changed)
    if trials.feedback == "none":
        return attrs.evolve(trials, rows=(trials.rows + changed) % len(trials.space.inputs))
    return attrs.evolve(trials, responses=(trials.responses + changed) % trials.space.n_responses)


def eventful(case: Case) -> Log:
    """The case's trials with all that a one-trial learner may meet: wrong responses, graded
    rewards, episodes of several steps, and only some responses on offer."""
    log, rng = as_log(case.trials), case.rng(5)
    columns, n, k = log.columns, len(log), log.space.n_responses
    if case.trials.right is None:
        columns.responses[:] = rng.integers(k, size=n)
        columns.rewards[:] = columns.responses == columns.answers
    elif case.seed % 3 == 1:
        columns.rewards[:] = columns.rewards * 3 - rng.random(n) * 2
    if case.seed % 4 in (1, 2):
        steps = 2 * (case.seed % 4)
        columns.done[: n - 1] = np.arange(1, n) % steps == 0
        columns.following[:] = np.where(columns.done, -1, np.roll(columns.shown, -1))
        columns.rewards[~columns.done & (columns.answers < 0)] = 0
    if case.seed % 5 == 2 and k > 2:
        columns.options[np.arange(n), (columns.responses + 1) % k] = False
    return log


def lower_rates(learner: Any, names: Iterable[str], by: float) -> dict[str, float]:
    """Those of the rates that have a value, divided as far as their ranges allow."""
    declared, values = parameters(type(learner)), {name: getattr(learner, name) for name in names}
    return {name: max(declared[name].low or 0, x / by) for name, x in values.items() if x}


def require_not_random(case: Case) -> None:
    if not np.array_equal(case.result(), attrs.evolve(case, seed=case.seed + 1).result()):
        raise Skip("it is random")


@contextmanager
def showing(example: object) -> Iterator[None]:
    """An error is then reported with this example."""
    try:
        yield
    except Exception as error:
        error.example = getattr(error, "example", None) or example  # type: ignore[attr-defined]
        raise
