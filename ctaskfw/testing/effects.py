"""The checks of an effect, and effects as properties of a learner."""

from functools import cache
from typing import Any

import attrs
from hypothesis import strategies as st

from ctaskfw.contracts import validity
from ctaskfw.contracts.errors import Skip, UsageError
from ctaskfw.contracts.parameters import parameters
from ctaskfw.fitting.methods.free import Free
from ctaskfw.registry.discovery import Files, Registry
from ctaskfw.registry.resolve import resolve_one, tasks_of
from ctaskfw.scoring.exploring import DRAWS, Trier, has_diverged
from ctaskfw.scoring.running import RUNS
from ctaskfw.scoring.verdicts import Finding
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.simulation.plan import Planner
from ctaskfw.simulation.randomness import Streams
from ctaskfw.testing.generators import global_seed
from ctaskfw.testing.rules import CheckFailed, Rule, require, rule_maker, snapshot
from ctaskfw.testing.searching import Search

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_LEARNERS = "rescorla-wagner", "alcove", "q-learning"
_STEPS = 100  # Across a range, so that a counter-example has round numbers.
_installed = cache(Registry)


def _finding(effect: Any, learner: str) -> Finding:
    registry = _installed()
    trier = Trier.of(resolve_one("effect", effect, registry), registry, 0)
    with interpreting(False):
        found = trier(resolve_one("learner", learner, registry).plugin, 4)
    require(found.verdict != "failed", f"with {learner}: {found.reason}")
    return found


@rule("A design has a slip, or a SPEC is misspelt.")
def builds(effect: Any) -> None:
    """Each of its tasks can be run."""
    registry = _installed()
    for task in tasks_of(resolve_one("effect", effect, registry), registry).values():
        validity.runnable(Planner(task.plugin).plan(Streams(0, 0)).layout.experiment)


@rule("Set the class attributes `cite` and `least`, and write a docstring.")
def described(effect: Any) -> None:
    """It says what people do, cites its study, and has a smallest size that counts."""
    require(type(effect).__doc__, "it has no docstring")
    require(effect.cite, "it cites nothing")
    require(effect.least > 0, f"the smallest size is {effect.least}")
    require(effect.human is None or effect.human > 0, "people's size is not positive")


@rule(
    "It names an item that the design does not test (add it as AB?), or needs an evaluator that "
    "`evaluators` lacks; or it compares a score with itself."
)
def contrast(effect: Any) -> None:
    """Its contrast gives two scores for each run, which differ for some learner."""
    findings = [_finding(effect, learner) for learner in _LEARNERS]
    measured = [each.differences for each in findings if each.differences]
    if not measured:
        raise Skip(findings[0].reason)
    for same in zip(*measured, strict=True):
        is_flat = all(each.size == 0 == each.sem for each in same)
        require(not is_flat, f"{same[0].first[0]} equals {same[0].second[0]} in every run")


@rule("It lacks a control: the two scores differ even if nothing is learned.")
def chance_lacks_it(effect: Any) -> None:
    """A learner that only guesses has a size of 0, or as good as."""
    found = _finding(effect, "chance")
    if not found.differences:
        raise Skip(found.reason)
    require(found.verdict == "absent", f"for chance it is {found}")


@rule("A task or the contrast draws from np.random or random.")
def same_seed(effect: Any) -> None:
    """One seed gives the same size."""
    found = []
    for seed in 1, 2:
        with global_seed(seed):
            found.append(snapshot(_finding(effect, _LEARNERS[0])))
    require(found[0] == found[1], "two findings differ")


def always_shows(learner: Any, effect: Any, **options: Any) -> None:
    """Raises CheckFailed, with the simplest counter-example, unless the learner shows the effect
    all over its parameters' ranges. `options` are `draws`, `runs`, `seed` and `plugins`."""
    _require_everywhere(learner, effect, True, **options)


def never_shows(learner: Any, effect: Any, **options: Any) -> None:
    """Raises CheckFailed if it shows the effect anywhere in them. It takes the same `options`."""
    _require_everywhere(learner, effect, False, **options)


def _require_everywhere(
    learner: Any,
    effect: Any,
    wanted: bool,
    draws: int = DRAWS,
    runs: int = RUNS.default,
    seed: int = 0,
    plugins: Files = (),
) -> None:
    RUNS.check(runs)
    registry = Registry(plugins)
    model = resolve_one("learner", learner, registry)
    chosen = resolve_one("effect", effect, registry)
    trier = Trier.of(chosen, registry, seed)

    def test(values: dict[str, Any]) -> None:
        try:
            drawn = attrs.evolve(model.plugin, **values)
        except ValueError as error:  # The values are each valid, but not together.
            raise Skip(str(error)) from error
        with interpreting(False):
            found = trier(drawn, runs, hasty=True)
            if found.differences and bool(found) != wanted:  # A counter-example gets every run.
                found = trier(drawn, runs)
        if found.verdict == "skipped" or has_diverged(found):
            raise Skip(found.reason)
        require(found.differences and bool(found) == wanted, str(found), example=repr(drawn))

    examples = st.fixed_dictionaries(_values(model.plugin, Free.ranges_of(model)))
    search = Search(Rule("", "", "", lambda _: examples, test, count=max(2, draws)))
    search.run(model.plugin)
    if search.failure:
        values, error = search.failure
        verb = "does not always show" if wanted else "can show"
        example = getattr(error, "example", values)
        raise CheckFailed(f"{model.label} {verb} {chosen.label}.\nAt: {example}\nIt is {error}")
    if not search.passed:
        raise UsageError(f"{model.label} cannot take {chosen.label}: {search.stop}.")


def _values(learner: Any, ranges: Any) -> dict[str, st.SearchStrategy[Any]]:
    """Each shrinks to the learner's own value, so a counter-example changes as few as it can."""

    def within(name: str, low: float, high: float) -> st.SearchStrategy[Any]:
        own = getattr(learner, name)
        if parameters(type(learner))[name].kind is int:
            values: Any = st.integers(int(low), int(high))
        else:
            values = st.integers(0, _STEPS).map(
                lambda n: min(high, round(low + (high - low) * n / _STEPS, 12))
            )
        return st.one_of(st.just(own), values)

    return {name: within(name, *span) for name, span in ranges.items()}
