"""The checks of a learner that is written as one trial."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import combinations
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import offers
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters, rates
from ctaskfw.contracts.trials import Array, Trials
from ctaskfw.simulation import onetrial
from ctaskfw.simulation.compiled.calling import collecting_notices, interpreting
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.simulation.log import NONE, Log
from ctaskfw.simulation.onetrial import latents_of
from ctaskfw.testing import problems, source, strategies
from ctaskfw.testing.cases import (
    ROUNDING,
    Case,
    as_log,
    cases,
    takes_labels,
    writes_one_trial,
)
from ctaskfw.testing.rules import (
    Rule,
    numbers_in,
    numeric_leaves,
    require,
    require_close,
    rule_maker,
)

RULES: list[Rule] = []
rule = rule_maker(RULES, cases, applies=writes_one_trial)
_ERROR = re.compile(r"(.*_)?(r?pe|error)\d?", re.IGNORECASE)


def _without_feedback(log: Log) -> Log:
    return Log.blank(log.space, log.columns.table, log.columns.shown)


@rule(
    "Something that it learns is outside the state's copy: PyTorch's gradients, if zero_grad is "
    "left out, or an attribute of self.",
    problems.any_varied,
    count=6,
)
def copies_go_on(case: Case) -> None:
    """A copy of the state goes on as the state itself would. Every phase starts from one."""
    log, rng = as_log(case.trials[:16]), case.rng()
    whole = case.replay(case.start(), log)[1].probabilities
    state = case.replay(case.start(), log[:8], rng)[0]
    later = case.replay(state, log[8:], rng)[1].probabilities
    require_close(whole[8:], later, "going on, and from a copy made after trial 8", ROUNDING)


@rule(
    "A number in a tuple cannot change: `mean += error` changes only a local name. Keep it in an "
    "array, np.zeros(1), and write mean[0] += error.",
    problems.any_varied,
    count=4,
)
def numbers_stay(case: Case) -> None:
    """It does not try to change a plain number in its state."""
    state, log = case.start(), as_log(case.trials[:8])
    for place, part in enumerate(state if isinstance(state, tuple) else ()):
        if isinstance(part, float | int) and not isinstance(part, bool):
            boxed = tuple.__new__(
                type(state), [*state[:place], np.array(part), *state[place + 1 :]]
            )
            with suppress(TypeError):  # It needs a plain number there.
                after = case.replay(boxed, log)[0][place]
                require(after == part, f"it means to change entry {place} of the state, {part}")


def _rebound(learner: Any) -> dict[int, source.Place]:
    """The assignments to a name that was unpacked from the state, by its place there."""
    found, assignments = {}, source.places(learner, ast.Assign)
    for first, later in combinations(assignments, 2):
        function, names = first.function, getattr(first.node.targets[0], "elts", [])
        if function is later.function and function.name in ("act", "update"):
            is_state = ast.unparse(first.node.value) == function.args.args[1].arg
            names, name = list(map(ast.unparse, names)), ast.unparse(later.node.targets[0])
            if is_state and name in names and "*" not in "".join(names):
                found[names.index(name)] = later
    return found


@rule(
    "Assigning to a name leaves the array that it stood for as it was. Write name[...] = new.",
    st.just,
    count=1,
    applies=lambda learner: writes_one_trial(learner) and _rebound(learner),
)
def assignments_reach_the_state(learner: Any) -> None:
    """No part of the state that it assigns to stays for ever at one value throughout."""
    cases = [problems.varied(learner, seed) for seed in range(3)]
    ends = [case.replay(case.start(), problems.eventful(case))[0] for case in cases]
    for part, place in _rebound(learner).items():
        values = np.unique(numbers_in([state[part] for state in (cases[0].start(), *ends)]))
        require(len(values) != 1, f"{place}, and yet the state's stays at {values[:1]}")


@rule(
    "update returns nothing on some path, or 0 / 0; or a latent is taken after it has been reset.",
    problems.any_varied,
    count=12,
    applies=lambda learner: writes_one_trial(learner) and latents_of(learner),
)
def latents(case: Case) -> None:
    """update returns a finite number for each of its latents."""
    log = case.replay(case.start(), as_log(case.trials[:60]))[1]
    for name, values in log.latents.items():
        require(not np.isnan(values).all(), f"'{name}' never has a value")
        require(not np.isinf(values).any(), f"'{name}' is infinite")
    require(len(set(log.latent_names)) == len(log.latent_names), "two latents share a name")


@rule(
    "The error is worked out again after the values have moved. Return the one that moved them.",
    problems.any_varied,
    count=6,
    applies=lambda learner: writes_one_trial(learner) and _errors(learner) and rates(type(learner)),
)
def prediction_errors(case: Case) -> None:
    """The first trial's prediction error does not depend on a learning rate."""
    learner, log = case.learner, as_log(case.trials[:1])
    declared = parameters(type(learner))
    lower = {n: (getattr(learner, n) or 0) / 2 for n in rates(type(learner))}
    slower = attrs.evolve(learner, **{n: x for n, x in lower.items() if x > (declared[n].low or 0)})
    start = case.start()
    first, second = (attrs.evolve(case, learner=x).replay(start, log)[1] for x in (learner, slower))
    for name in _errors(learner):
        require_close(first.latents[name], second.latents[name], f"'{name}' at two rates", 1e-9)


def _errors(learner: Any) -> list[str]:
    return [name for name in latents_of(learner) if _ERROR.fullmatch(name)]


@rule(
    "act works in place on the learned values, as in q -= q.max() or q *= gain, where q is a view "
    "of the state. Write q = q - q.max().",
    problems.any_varied,
    count=8,
)
def act_learns_nothing(case: Case) -> None:
    """act may advance a memory, but does not rewrite what feedback has taught."""
    trials = case.trials[:12]
    logs = as_log(trials), as_log(problems.otherwise(trials, -1))
    tests = _without_feedback(logs[0][np.full(30, -1)])
    states = [case.replay(case.start(), log)[0] for log in logs]
    before, contrary = map(numbers_in, states)
    once, contrary_once = (numbers_in(case.replay(state, tests[:1])[0]) for state in states)
    later, found = case.replay(states[0], tests)
    if len({len(each) for each in (before, contrary, once, contrary_once, numbers_in(later))}) > 1:
        return  # The state grows, so its numbers cannot be matched.
    # What the last feedback wrote, act then changed, and yet still bears that feedback's mark.
    places = (before != contrary) & ~np.isclose(before, once) & (once != contrary_once)
    if places.any():
        # Forgetting is no fault: it fades, and shows in the predictions.
        grows = not abs(numbers_in(later)[places]).max() < 10 * abs(before).max()
        first_step, all_steps = (
            each[places] - before[places] for each in (once, numbers_in(later))
        )
        grows |= np.allclose(all_steps, len(tests) * first_step)
        is_hidden = np.ptp(found.probabilities, axis=0).max() < 1e-12
        is_scratch = np.array_equal(
            once, numbers_in(case.replay(_wiped(states[0], places), tests[:1])[0])
        )
        require(is_scratch or not (grows or is_hidden), "a test trial rewrites learned values")


def _wiped(state: Any, places: Array) -> Any:
    """A copy with those of its numbers changed, where they are in arrays."""
    copy, start = fresh(state), 0
    for leaf in numeric_leaves(copy):
        if isinstance(leaf, np.ndarray) and leaf.flags.writeable:
            leaf[places[start : start + leaf.size].reshape(leaf.shape)] = 0
        start += np.size(leaf)
    return copy


@rule(
    "act keeps a memory, or update uses the response although the answer was told. Remove "
    "`passive`.",
    applies=lambda learner: writes_one_trial(learner) and offers(learner, "passive"),
)
def passive(case: Case) -> None:
    """As it declares: tests leave no trace, and told the answer it learns whatever it responded."""
    log, state = as_log(case.trials), case.learned()
    tested = case.replay(state, _without_feedback(log))[0]
    require_close(
        case.output(case.after(state)), case.output(case.after(tested)), "with and without tests"
    )
    if case.trials.right is None:
        unasked = Log.of(case.trials, latents_of(case.learner))
        watched = onetrial.replay(case.learner, case.start(), unasked, case.rng, asked=False)
        require_close(case.output(state), case.output(watched), "responding, and only watching")


@rule(
    "It learns from outcome.response and outcome.reward alone. The answer is in outcome.answer.",
    st.just,
    count=1,
    applies=lambda learner: writes_one_trial(learner) and takes_labels(learner),
)
def learns_from_its_errors(learner: Any) -> None:
    """After a wrong response, it matters which answer it is told."""
    case = problems.taught(learner, problems.categories(2, responses=3), [0, 0], 20, "label")
    found = []
    for answer in 1, 2:
        log = as_log(case.trials)
        log.columns.rewards[log.rows == 0], log.columns.answers[log.rows == 0] = 0, answer
        found.append(case.output(case.replay(case.start(), log)[0])[0])
    example = (
        f"{learner!r}\nto one of two inputs, 20 times: response 0, and then the answer 1, or 2"
    )
    require(
        not np.array_equal(found[0], found[1]), f"either way it ends at {found[0]}", example=example
    )


@rule(
    "outcome.response is −1 then, which as an index means the last response.",
    problems.any_varied,
    count=8,
    applies=lambda learner: writes_one_trial(learner) and takes_labels(learner),
)
def missed_responses(case: Case) -> None:
    """When a person misses a response and is told the answer, it is not taken for any response."""
    if case.trials.right is not None:
        return
    found = []
    for response in NONE, case.trials.space.n_responses - 1, 0:
        log = Log.of(case.trials[:24])
        log.columns.responses[:] = response
        found.append(case.replay(case.start(), log)[1].probabilities)
    mistaken = np.array_equal(found[0], found[1]) and not np.array_equal(found[0], found[2])
    is_ever_right = (case.trials.responses[:23] == case.trials.space.n_responses - 1).any()
    require(
        not (mistaken and is_ever_right), "it does the same as if the last response had been made"
    )
    is_biased = _bias(case.learner, Log.of) > 1e-6 and _bias(case.learner, as_log) < 1e-9
    require(not is_biased, "only then does it matter which response is the last")


def _bias(learner: Any, log_of: Callable[[Trials], Log]) -> float:
    """How much it changes, other than in their order, if the responses are renamed."""
    case, ends = problems.taught(learner, problems.categories(1, responses=3), [0], 6, "label"), []
    for shift in 0, 1:
        log = log_of(case.with_answers((np.arange(6) + shift) % 3).trials)
        ends.append(np.roll(case.output(case.replay(case.start(), log)[0]), -shift))
    return float(abs(ends[0] - ends[1]).max())


@st.composite
def _with_other_numbers(draw: st.DrawFn, learner: Any) -> Case:
    """Any other parameter would need a compilation of its own."""
    keep = [name for name, each in parameters(type(learner)).items() if each.kind is not float]
    drawn = draw(st.just(learner) | strategies.hyperparameters(learner, keep))
    case = problems.varied(drawn, draw(st.integers(0, 11)))
    return attrs.evolve(case, trials=case.trials[:16])


@rule(
    "It changes a global or the class, which compiled code takes for constants; or it relies on "
    "whole numbers beyond 64 bits, or on how argsort breaks a tie.",
    _with_other_numbers,
    count=12,
)
def compiled_agrees(case: Case) -> None:
    """Compiled, it gives what it gives as Python."""
    log = problems.eventful(case)
    with collecting_notices() as notices, interpreting(False):
        compiled = case.replay(case.start(), log)[1]
    for notice in notices:
        raise Skip(notice)
    plain = case.replay(case.start(), log)[1]
    require_close(compiled.probabilities, plain.probabilities, "compiled, and as Python", 1e-5)
    scale = 1 + np.nanmax(abs(plain.columns.latents), initial=0)
    require_close(compiled.columns.latents, plain.columns.latents, "its latents", 1e-5 * scale)
