"""The checks of a task that answers back."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ctaskfw.contracts.abilities import declared
from ctaskfw.contracts.errors import Skip
from ctaskfw.contracts.trials import Array, Rng
from ctaskfw.simulation.compiled.calling import collecting_notices
from ctaskfw.simulation.compiled.states import fresh
from ctaskfw.simulation.compiled.twins import as_numbers, as_options
from ctaskfw.simulation.guessing import guessed
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.testing.rules import Broken, Rule, require, require_close, rule_maker
from ctaskfw.testing.tasks import Case, across_ranges, cases, first_experiment

RULES: list[Rule] = []
_FAULTS = "levels", "did not end", "must be a finite number", "on offer"
_SAMPLES, _PLACES, _SURE = 30, 40, 4.5  # The last is in standard errors.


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
    gains = []
    for lesson in (each for each in case.plan().lessons if each.phase.world):
        world, rng = lesson.phase.world, np.random.default_rng(case.run)
        responses = lesson.layout.space.n_responses
        for place in _places(world, responses, min(lesson.repetitions, 400), rng):
            for (levels, best, other), own in _advantages(world, place, responses, rng).items():
                mean, error = np.mean(own), np.std(own) / np.sqrt(max(1, len(own) - 1))
                is_sure = len(own) >= (10 if error else 4) and mean < -_SURE * error - 1e-9
                where = f"at the levels {list(map(int, levels))}, " * bool(levels)
                seen = f"{where}response {other} earns {-mean:.3g} more than"
                require(not is_sure, f"{seen} the best, {best}")
                gains += own
    if not gains:
        raise Skip("it calls no response best")
    require(any(gains) or case.run, "every response earns the same as the best")


def _places(world: Any, responses: int, episodes: int, rng: Rng) -> list[Any]:
    """Some of the states that a mostly good player passes through, each just before `show`."""
    state, found = fresh(world.start(rng)), list[Any]()
    while episodes and len(found) < 4000:
        found.append(fresh(state))
        shown = world.show(state, rng)
        is_right = shown.best >= 0 and rng.random() < 0.9
        response = shown.best if is_right else int(rng.choice(_offered(shown, responses)))
        _, done, over, truncated = world.respond(state, shown, response, rng)
        if truncated:
            world.show(state, rng)
        episodes = 0 if over else episodes - done
    return [found[n] for n in rng.permutation(len(found))[:_PLACES]]


def _offered(shown: Any, responses: int) -> list[int]:
    return list(map(int, as_options(shown.options))) or list(range(responses))


def _advantages(world: Any, place: Any, responses: int, rng: Rng) -> dict[Any, list[float]]:
    """By input, best response and rival: how much more the best earned with the same luck."""
    found: dict[Any, list[float]] = {}
    for _ in range(_SAMPLES):
        state = fresh(place)
        shown, seed = world.show(state, rng), int(rng.integers(2**63))
        rivals = [k for k in _offered(shown, responses) if k != shown.best][:6]
        if shown.best >= 0:
            earned = [
                _return(world, fresh(state), shown, k, responses, seed)
                for k in (shown.best, *rivals)
            ]
            levels = tuple(level for level in as_numbers(shown.levels) if not level % 1)
            for rival, own in zip(rivals, earned[1:], strict=True):
                found.setdefault((levels, shown.best, rival), []).append(earned[0] - own)
    return found


def _return(world: Any, state: Any, shown: Any, response: int, responses: int, seed: int) -> float:
    rng, rewards = np.random.default_rng(seed), list[float]()
    while len(rewards) < 200:
        reward, done, _, _ = world.respond(state, shown, response, rng)
        rewards.append(reward)
        if done:
            break
        shown = world.show(state, rng)
        response = shown.best if shown.best >= 0 else _offered(shown, responses)[0]
    return float(sum(rewards))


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
