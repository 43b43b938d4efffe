"""The checks of a task that answers back."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import declared
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.parameters import parameters
from ctaskfw.contracts.plugins import Task
from ctaskfw.contracts.trials import Array
from ctaskfw.simulation.compiled.calling import collecting_notices
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.testing import strategies
from ctaskfw.testing.advantages import comparisons, losses
from ctaskfw.testing.rules import Broken, Rule, require, require_close, rule_maker
from ctaskfw.testing.tasks import Case, across_ranges, both_players, cases, first_experiment

RULES: list[Rule] = []
_GUESSES = 4000
_played: set[tuple[type, str]] = set()  # Without a fault, so other rules need not play them again.
_FAULTS = "levels", "did not end", "must be a finite number", "on offer"


def has_world(task: Any) -> bool:
    return bool((experiment := first_experiment(task)) and experiment.worlds)


def own_case(task: Any) -> st.SearchStrategy[Case]:
    return st.just(Case(task, 0))


def neighbours(task: Any) -> st.SearchStrategy[Case]:
    found = strategies.neighbours(task, below=10, keep=tuple(parameters(Task)))
    return st.sampled_from([Case(each, 0) for each in found])


rule = rule_maker(RULES, across_ranges, count=30, applies=has_world)


def logs_of(case: Case, episodes: int) -> Iterator[Log]:
    """From someone who guesses, and from someone who knows the best response."""
    plan = case.plan()
    for phase, lesson in enumerate(plan.lessons):
        if lesson.phase.world:
            yield from both_players(plan, phase, episodes, steps=min(4000, 30 * episodes))


def _play(case: Case, fault: str) -> None:
    """Each way to break the contract has a rule of its own, and the others leave it alone."""
    if (key := (type(case.task), str(case))) in _played:
        return
    try:
        list(logs_of(case, 40 if case.run else 400))
        _played.add(key)
    except ValueError as error:
        if fault in str(error):
            raise Broken(str(error)) from None
        if any(other in str(error) for other in _FAULTS) or fault != _FAULTS[0]:
            raise Skip("another rule is broken first") from None
        raise
    except Exception:
        if fault != _FAULTS[0]:
            raise Skip("another rule is broken first") from None
        raise


@rule("respond never says done, or its counter misses the end.", own_case, count=1, is_fatal=True)
def ends(case: Case) -> None:
    """Every episode ends."""
    _play(case, _FAULTS[1])


@rule("A level or an option is off by one, or a state's index runs past its end.")
def plays(case: Case) -> None:
    """It can be played: show gives a level of each factor, and respond what was earned."""
    _play(case, _FAULTS[0])


@rule("A division by zero, or a value that drifts without bound.")
def finite_rewards(case: Case) -> None:
    """Every reward is a finite number."""
    _play(case, _FAULTS[2])


@rule("The best is taken among all responses, or is a place among the options and not a response.")
def best_on_offer(case: Case) -> None:
    """The best response is one of those on offer."""
    _play(case, _FAULTS[3])


@rule(
    "`best` is out of date, or is an argmin; or respond pays for another response than the one "
    "made.",
    lambda task: own_case(task) | cases(task),
    count=3,
)
def best_earns_most(case: Case) -> None:
    """No response earns more, on average over the rest of the episode, than the one called best."""
    for each in losses(case):
        where = f"at the levels {list(each.levels)}, " if each.levels else ""
        seen = f"{where}response {each.rival} earns {-np.mean(each.gains):.3g} more than the best"
        require(False, f"{seen}, {each.best}")


@rule(
    "`best` rests on a rule that respond does not follow, such as that a reward waits to be "
    "collected.",
    own_case,
    count=1,
)
def best_pays_a_guesser(case: Case) -> None:
    """In episodes of one step, a guess that hits the best response earns no less, on average, than
    another."""
    guesses: list[Log] = []
    while sum(map(len, guesses)) < _GUESSES and len(guesses) < 100:
        guesses.append(next(logs_of(Case(case.task, len(guesses)), _GUESSES)))
        if not guesses[-1].columns.done.all():
            raise Skip("its episodes have several steps")
    best, made, rewards = (
        np.concatenate([getattr(log, name) for log in guesses])
        for name in ("best", "responses", "rewards")
    )
    for response in np.unique(best[best >= 0]) if guesses[0].options.all() else ():
        own, others = (rewards[(best == response) & x] for x in (made == best, made != best))
        if min(len(own), len(others)) > 30:
            error = np.sqrt(own.var() / len(own) + others.var() / len(others))
            seen = f"when response {response} is best, it earns {own.mean():.3g}"
            is_worse = own.mean() < others.mean() - 4.5 * error - 1e-9
            require(not is_worse, f"{seen}, and others {others.mean():.3g}")


@rule("`best` leaves out something that start draws, such as where the goal is.", own_case, count=1)
def best_beats_guessing(case: Case) -> None:
    """In no run do long episodes of best responses earn far less than a guesser's."""
    for run in range(8):
        logs = list(logs_of(Case(case.task, run), 40))[:2]
        guesser, expert = (np.bincount(log.episodes, np.nan_to_num(log.rewards)) for log in logs)
        if len(logs[0]) < 2 * len(guesser) or min(len(guesser), len(expert)) < 20:
            return
        error = np.sqrt(guesser.var() / len(guesser) + expert.var() / len(expert))
        seen = f"in run {run} they earn {expert.mean():.3g}, and a guesser {guesser.mean():.3g}"
        require(expert.mean() > guesser.mean() - 5 * error - 1e-9, seen)


@rule(
    "An episode is ended a step early, values have all drifted to a bound, or respond ignores the "
    "response. Where no response is better, leave `best` out.",
    own_case,
    count=1,
)
def best_earns_more(case: Case) -> None:
    """The best response earns more than some other, or sooner: late in a run too, and on any last
    step."""
    found = comparisons(case)
    groups = {"late in a run": [each for each in found if each.is_late]}
    for each in (each for each in found if each.is_last):
        groups.setdefault(f"at the levels {list(each.levels)}", []).append(each)
    for where, own in groups.items():
        gains = [gain for each in own for gain in each.gains]
        is_sooner = any(each.is_detour for each in own)
        require(
            len(gains) < 300 or any(gains) or is_sooner, f"{where}, every response earns the same"
        )


@rule("A draw stops one short, as rng.integers(n - 1) does.", own_case, count=1)
def shows_everything(case: Case) -> None:
    """Every response is on offer at some time, and every level of every factor is shown, unless
    episodes vary in length: a place where they end is never shown."""
    experiment = case.experiment
    shown: Any = experiment.inputs.any(axis=0)
    offered = np.zeros(len(experiment.responses), bool)
    wanted = {
        c: (f, x)
        for f in experiment.factors
        if len(f.levels) <= 12
        for c, x in zip(f.columns, f.levels, strict=False)
    }
    for task, run in product(_with_options_on(case.task), range(20)):
        for log in logs_of(Case(task, run), 500):
            if log.inputs.shape[1] != len(shown) or log.options.shape[1] != len(offered):
                break
            shown, offered = shown | log.inputs.any(axis=0), offered | log.options.any(axis=0)
            shown |= np.ptp(np.bincount(log.episodes)) > 0
        if shown[list(wanted)].all() and offered.all():
            return
    for column, (factor, level) in wanted.items():
        require(shown[column], f"the level '{level}' of '{factor.name}' is never shown")
    require(False, f"the response '{experiment.responses[offered.argmin()]}' is never on offer")


def _with_options_on(task: Any) -> Iterator[Any]:
    """The task, and then with another value for each parameter that is 0 or False."""
    yield task
    for name, each in parameters(type(task)).items():
        if name not in parameters(Task) and getattr(task, name, None) == 0:
            for value in strategies.other_values(each, 0)[:1]:
                with suppress(ValueError):
                    yield attrs.evolve(task, **{name: value})


@rule("One response, or one input, is favoured from the start.", own_case, count=1)
def world_symmetries(case: Case) -> None:
    """Under each declared symmetry, a guesser meets the same inputs, best responses and rewards."""
    experiment, planner = case.experiment, Planner(case.task)
    symmetries = [each for world in experiment.worlds for each in declared(world, "symmetries")]
    if not symmetries:
        raise Skip("it declares none")
    phase = next(n for n, each in enumerate(experiment.phases) if each.world)
    tables = np.array([_tally(guessed(planner.plan(Streams(0, n)), phase, 20)) for n in range(200)])
    for number, symmetry in enumerate(symmetries, 1):
        inputs, responses = list(symmetry.items or range(tables.shape[2])), list(symmetry.responses)
        is_whole = [sorted(inputs), sorted(responses)] == [list(range(n)) for n in tables.shape[2:]]
        require(is_whole, f"symmetry {number} is not a permutation of the inputs and responses")
        gaps = tables - tables[:, :, inputs][..., responses]
        for each in gaps, gaps.sum(axis=2):
            errors = each.std(axis=0) / np.sqrt(len(each))
            holds = (abs(each.mean(axis=0)) <= 5 * errors + 1e-9).all()
            require(holds, f"under symmetry {number}, the rewards or the best responses differ")


def _tally(log: Log) -> Array:
    """Rewards, and how often each response was best or on offer: 3 × inputs × responses."""
    table = np.zeros((3, max(1, len(log.space.inputs)), log.space.n_responses))
    np.add.at(table[0], (log.rows, log.responses), np.nan_to_num(log.rewards))
    np.add.at(table[1], (log.rows[log.best >= 0], log.best[log.best >= 0]), 1)
    np.add.at(table[2], log.rows, log.options)
    return table


@rule(
    "It changes a global or the class, which compiled code takes for constants.", own_case, count=1
)
def compiled_agrees(case: Case) -> None:
    """Compiled, it gives what it gives as Python."""
    plan = case.plan()
    for phase in (n for n, lesson in enumerate(plan.lessons) if lesson.phase.world):
        with collecting_notices() as notices:
            compiled = guessed(plan, phase, 200, compiled=True)
        for notice in notices:
            raise Skip(notice)
        plain = guessed(plan, phase, 200)
        for name in "inputs", "best", "options", "rewards", "episodes":
            first, second = (getattr(log, name).astype(float) for log in (compiled, plain))
            require_close(first, second, f"its {name}, compiled and as Python", 1e-9)
