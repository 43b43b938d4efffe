"""Running the checks, with or without pytest."""

import inspect
import textwrap
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal

import attrs
import hypothesis
from hypothesis.errors import Flaky, Unsatisfiable

from ctaskfw.contracts.errors import Diverged, Skip, UsageError, explain, unknown
from ctaskfw.contracts.parameters import parameters, rates
from ctaskfw.registry.discovery import Files, Kind, Registry
from ctaskfw.registry.resolve import Resolved, resolve, resolve_any
from ctaskfw.simulation.prediction import NotFinite
from ctaskfw.testing import evaluators, invariants, learners, tasks
from ctaskfw.testing.rules import Broken, CheckFailed, Rule

_RULES = {
    "task": tasks.RULES,
    "learner": learners.RULES + invariants.RULES,
    "evaluator": evaluators.RULES,
}
_PHASES = hypothesis.Phase.generate, hypothesis.Phase.shrink


@attrs.frozen
class Outcome:
    check: "Check"
    status: Literal["passed", "skipped", "failed"]
    detail: str = ""
    error: str = ""  # The type of an exception that kept the rule from being tested.

    def __str__(self) -> str:
        line = f"{self.status:7} {self.check}"
        if self.status == "failed":
            return f"{line}\n{textwrap.indent(self.detail, '    ')}"
        return f"{line}: {self.detail}" if self.detail else line


@attrs.frozen(eq=False)
class Check:
    """One check of one plugin. Calling it raises CheckFailed if the plugin breaks the rule."""

    subject: Resolved
    rule: Rule

    def __str__(self) -> str:
        return f"{self.subject.label} {self.rule.name}"

    def __call__(self) -> Outcome:
        outcome = self.outcome()
        if outcome.status == "failed":
            raise CheckFailed(str(outcome))
        return outcome

    def outcome(self) -> Outcome:
        if reason := getattr(self.subject.plugin, "inapplicable", {}).get(self.rule.name):
            return Outcome(self, "skipped", reason)
        search = _Search(self.rule)
        search.run(self.subject.plugin)
        if search.failure:
            _, error = search.failure
            tested = isinstance(error, Broken) or (
                self.rule.name == "keeps-inputs" and "read-only" in str(error)
            )
            return Outcome(
                self,
                "failed",
                self._report(*search.failure),
                "" if tested else type(error).__name__,
            )
        if search.passed:
            return Outcome(self, "passed")
        if isinstance(search.stop, Skip):
            return Outcome(self, "skipped", str(search.stop))
        seen = search.stop or Broken("no valid parameters could be drawn from the declared ranges")
        return Outcome(self, "failed", self._report("every example", seen))

    def _report(self, example: object, error: BaseException) -> str:
        seen = str(error) if isinstance(error, Broken) else explain(error)
        methods = inspect.getmembers(type(self.subject.plugin), inspect.isfunction)
        sources = {method.__code__.co_filename for _, method in methods}
        own = [
            f for f in traceback.extract_tb(error.__traceback__) if f.filename in sources and f.line
        ]
        where = (
            [f"Raised at: {own[-1].filename}, line {own[-1].lineno}: {own[-1].line}"] if own else []
        )
        cause = self.rule.cause
        if own and self.rule.name != "keeps-inputs":
            cause = (
                "The arrays that it is given are read-only: work on a copy."
                if "read-only" in seen
                else "The plugin's own code raised the error, before the rule could be tested."
            )
        lines = [
            f"Rule: {self.rule.rule}",
            f"Seen: {seen}",
            *where,
            f"Likely cause: {cause}",
            "Counter-example:",
        ]
        return "\n".join([*lines, textwrap.indent(str(example), "  ")])


@attrs.define
class _Search:
    """Hypothesis's search for a counter-example. It tries the smallest one last."""

    rule: Rule
    passed: int = 0
    stop: Exception | None = None
    failure: tuple[object, BaseException] | None = None

    def run(self, plugin: Any) -> None:
        @hypothesis.settings(
            max_examples=self.rule.count,
            deadline=None,
            database=None,
            phases=_PHASES,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.seed(0)
        @hypothesis.given(self.rule.examples(plugin))
        def search(example: Any) -> None:
            self._try(example)

        try:
            with warnings.catch_warnings(action="ignore"), suppress(Unsatisfiable, Flaky):
                search()
        except Exception as error:
            self.failure = self.failure or (f"{plugin!r}, while an example was being made", error)

    def _try(self, example: Any) -> None:
        try:
            self.rule.test(example)
        except (Skip, Diverged) as stop:
            # Saying so is the right way to stop. NaN that the core had to find may be a fault:
            # it is one unless a learning rate was drawn above its default.
            if isinstance(stop, NotFinite) and not _from_large_rates(example):
                self.failure = example, stop
                raise
            self.stop = stop
            return
        except hypothesis.errors.HypothesisException:
            raise
        except Exception as error:
            self.failure = example, error
            raise
        self.passed += 1


def _from_large_rates(example: Any) -> bool:
    learner = getattr(example, "learner", None)
    return learner is not None and any(
        (getattr(learner, name) or 0) > (parameters(type(learner))[name].default or 0)
        for name in rates(type(learner))
    )


def _checks(kind: Kind, subject: Resolved) -> list[Check]:
    if kind not in _RULES:
        raise UsageError(
            f"{subject.label} is a study. Its checks are its claims: use `ctaskfw reproduce`."
        )
    rules, declared = _RULES[kind], getattr(subject.plugin, "invariants", ())
    declared = [declared] if isinstance(declared, str) else declared
    for name in declared:
        if name not in (optional := [rule.name for rule in rules if rule.invariant]):
            raise UsageError(f"{subject.label}: {unknown('invariant', name, optional)}")
    for name in getattr(subject.plugin, "inapplicable", {}):
        if name not in (names := [rule.name for rule in rules]):
            raise UsageError(f"{subject.label}: {unknown('check', name, names)}")
    return [Check(subject, rule) for rule in rules if not rule.invariant or rule.name in declared]


def checks_for(*wanted: Any, plugins: Files = ()) -> list[Check]:
    """Every check of the plugins, which are SPECs, classes or instances."""
    return [each for pair in resolve_any(wanted, Registry(plugins)) for each in _checks(*pair)]


def _in_turn(checks: Iterable[Check]) -> Iterator[Outcome]:
    """One fault often breaks several rules, so a plugin's later failures point to its first."""
    first: dict[Resolved, Outcome] = {}
    for each in checks:
        outcome = each.outcome()
        earlier = first.setdefault(each.subject, outcome) if outcome.status == "failed" else outcome
        if earlier is outcome:
            yield outcome
        elif outcome.error and outcome.error == earlier.error:
            yield Outcome(
                each, "skipped", f"stopped by the same error as {earlier.check.rule.name}"
            )
        else:
            note = f"Mend {earlier.check.rule.name} first: its cause may be this one's too."
            yield attrs.evolve(outcome, detail=f"{outcome.detail}\n{note}")


def check(*wanted: Any, plugins: Files = ()) -> Iterator[Outcome]:
    """Run every check of the plugins, one by one. A failure is an outcome, and is not raised."""
    return _in_turn(checks_for(*wanted, plugins=plugins))


def _require(kind: Kind, plugin: Any) -> list[Outcome]:
    chosen = resolve(kind, plugin, Registry())
    outcomes = list(_in_turn(each for subject in chosen for each in _checks(kind, subject)))
    if failed := [str(outcome) for outcome in outcomes if outcome.status == "failed"]:
        raise CheckFailed("\n".join(failed))
    return outcomes


def check_task(task: Any) -> list[Outcome]:
    """Run a task's checks, and raise CheckFailed if any fails."""
    return _require("task", task)


def check_learner(learner: Any) -> list[Outcome]:
    """Run a learner's checks, and raise CheckFailed if any fails."""
    return _require("learner", learner)


def check_evaluator(evaluator: Any) -> list[Outcome]:
    """Run an evaluator's checks, and raise CheckFailed if any fails."""
    return _require("evaluator", evaluator)


def parametrize_checks(*wanted: Any, plugins: Files = ()) -> Any:
    """A pytest decorator that gives a test each `check` to call, with ids like mlp-same-seed."""
    import pytest

    def as_test(each: Check) -> Callable[[], None]:
        def call() -> None:
            if (outcome := each()).status == "skipped":
                pytest.skip(outcome.detail)

        return call

    checks = checks_for(*wanted, plugins=plugins)
    return pytest.mark.parametrize(
        "check", list(map(as_test, checks)), ids=[str(each).replace(" ", "-") for each in checks]
    )
