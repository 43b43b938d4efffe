"""The checks of a task that answers back."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import declared
from ctaskfw.contracts.errors import Skip, listing
from ctaskfw.contracts.trials import Array
from ctaskfw.simulation.compiled.calling import collecting_notices
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.testing.advantages import SURE, comparisons
from ctaskfw.testing.rules import Broken, Rule, require, require_close, rule_maker
from ctaskfw.testing.tasks import Case, across_ranges, cases, first_experiment

RULES: list[Rule] = []
_FAULTS = "levels", "did not end", "must be a finite number", "on offer"


def _has_world(task: Any) -> bool:
    return bool((experiment := first_experiment(task)) and experiment.worlds)


def _own(task: Any) -> st.SearchStrategy[Case]:
    return st.just(Case(task, 0))


rule = rule_maker(RULES, across_ranges, count=30, applies=_has_world)


def _logs(case: Case, episodes: int) -> Iterator[Log]:
    """From someone who guesses, and from someone who knows the best response."""
    plan = case.plan()
    for phase, lesson in enumerate(plan.lessons):
        if lesson.phase.world:
            yield from (guessed(plan, phase, episodes, is_expert) for is_expert in (False, True))


def _play(case: Case, fault: str) -> None:
    """Each way to break the contract has a rule of its own, and the others leave it alone."""
    try:
        list(_logs(case, 40 if case.run else 400))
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


@rule("A level or an option is off by one, or a state's index runs past its end.")
def plays(case: Case) -> None:
    """It can be played: show gives a level of each factor, and respond what was earned."""
    _play(case, _FAULTS[0])


@rule("respond never says done, or its counter is never advanced.", _own, count=1)
def ends(case: Case) -> None:
    """Every episode ends."""
    _play(case, _FAULTS[1])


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
    lambda task: _own(task) | cases(task),
    count=3,
)
def best_earns_most(case: Case) -> None:
    """No response earns more, on average over the rest of the episode, than the one called best."""
    for each in comparisons(case):
        where = f"at the levels {list(each.levels)}, " if each.levels else ""
        seen = f"{where}response {each.rival} earns {-np.mean(each.gains):.3g} more than the best"
        require(not each.is_lost(SURE), f"{seen}, {each.best}")


@rule(
    "An episode is ended a step early, values have all drifted to a bound, or respond ignores the "
    "response. Where no response is better, leave `best` out.",
    _own,
    count=1,
)
def best_earns_more(case: Case) -> None:
    """The best response does better than some other: late in a run too, and on any last step."""
    found = comparisons(case)
    groups = {"late in a run": [each for each in found if each.is_late]}
    for each in (each for each in found if each.is_last):
        groups.setdefault(f"at the levels {list(each.levels)}", []).append(each)
    for where, own in groups.items():
        gains = [gain for each in own for gain in each.gains]
        require(len(gains) < 300 or any(gains), f"{where}, every response earns the same")


@rule("A draw stops one short, as rng.integers(n - 1) does.", _own, count=1)
def shows_everything(case: Case) -> None:
    """Every level of every factor is shown at some time, and every response is on offer."""
    experiment = case.experiment
    shown: Any = experiment.inputs.any(axis=0)
    offered = np.zeros(len(experiment.responses), bool)
    wanted = {
        c: (f, x)
        for f in experiment.factors
        if len(f.levels) <= 12
        for c, x in zip(f.columns, f.levels, strict=False)
    }
    for run in range(20):
        for log in _logs(Case(case.task, run), 500):
            shown, offered = shown | log.inputs.any(axis=0), offered | log.options.any(axis=0)
        if shown[list(wanted)].all() and offered.all():
            return
    for column, (factor, level) in wanted.items():
        require(shown[column], f"the level '{level}' of '{factor.name}' is never shown")
    require(False, f"the response '{experiment.responses[offered.argmin()]}' is never on offer")


@rule("The state is not set back when an episode ends.", _own, count=1)
def episodes_restart(case: Case) -> None:
    """What the first episode starts with is shown again."""
    for run in range(6):
        for log in _logs(Case(case.task, run), 200):
            later = log.columns.shown[log.episodes > 0]
            is_few = 1 < len(log.space.inputs) <= 12 and log.episodes[-1] >= 50
            if not is_few or log.columns.shown[0] in later:
                return
    require(False, "in every run, the first input is never shown after the first episode")


@rule("The draw for later episodes differs from that in start, and stops one short.", _own, count=1)
def episodes_start_alike(case: Case) -> None:
    """What runs may start with is also shown after the first episode, in some run."""
    firsts: set[int] = set()
    later: set[int] = set()
    for run in range(20):
        log = next(_logs(Case(case.task, run), 60))
        if not 1 < len(log.space.inputs) <= 12 or log.episodes[-1] < 50:
            return
        firsts.add(int(log.rows[0]))
        later.update(log.rows[log.episodes > 0].tolist())
    for row in firsts - later:
        levels = [factor.level_in(log.space.inputs[row]) for factor in case.experiment.factors]
        require(False, f"the levels {levels} are shown only in a first episode")


@rule(
    "A clock is compared with >= and never set back, so a change comes on every trial.",
    _own,
    count=1,
)
def stays_learnable(case: Case) -> None:
    """If an input's best response lasts early in a run, it also lasts late in one."""
    for log in _logs(case, 1000):
        fifth = len(log) // 5
        early, late = _lasting(log[:fifth]), _lasting(log[len(log) - fifth :])
        seen = f"it is as last time on {early:.0%} of the first trials, and {late:.0%} of the last"
        require(not (early > 0.9 and late < 0.45), seen)


def _lasting(log: Log) -> float:
    """How often the best response is as it was when the input was last shown; NaN if unclear."""
    order = np.argsort(log.columns.shown, kind="stable")
    shown, best = log.columns.shown[order], log.best[order]
    again = (np.diff(shown) == 0) & (best[1:] >= 0) & (best[:-1] >= 0)
    return float((np.diff(best) == 0)[again].mean()) if again.sum() >= 30 else np.nan


@rule(
    "The count of steps is not set back in every episode, or done=False is left out.", _own, count=1
)
def cut_off_alike(case: Case) -> None:
    """Episodes that are cut off all have the same number of steps, which is more than one."""
    for log in _logs(case, 200):
        lengths = np.unique(np.bincount(log.episodes)[log.episodes[log.columns.truncated]])
        require(len(lengths) < 2 and 1 not in lengths, f"they have {listing(lengths, 6)} steps")


@rule("A stimulus is drawn in start, and never again. Draw it for each episode.", _own, count=1)
def episodes_vary(case: Case) -> None:
    """What is shown at random varies within a run, and not only between runs."""
    kinds = set()
    for run in range(12):
        logs = list(_logs(Case(case.task, run), 60))
        for log in logs:
            episodes = np.split(log.inputs, np.flatnonzero(np.diff(log.episodes)) + 1)
            if len(episodes) < 10 or len({each.tobytes() for each in episodes}) > 1:
                return
        kinds.add(logs[0].inputs[logs[0].episodes == 0].tobytes())
    require(len(kinds) == 1, "all episodes of a run show the same inputs, and other runs others")


@rule("One response, or one input, is favoured from the start.", _own, count=1)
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


@rule("It changes a global or the class, which compiled code takes for constants.", _own, count=1)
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
