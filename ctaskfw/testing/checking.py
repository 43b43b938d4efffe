"""Running the checks, with or without pytest."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

import attrs

from ctaskfw.contracts.abilities import declared, declared_names
from ctaskfw.contracts.errors import Diverged, Skip, UsageError, explain, own_frame, unknown
from ctaskfw.registry.discovery import Files, Kind, Registry
from ctaskfw.registry.resolve import Resolved, resolve, resolve_any
from ctaskfw.testing import (
    amounts,
    changes,
    counts,
    effects,
    episodes,
    evaluators,
    evidence,
    fairness,
    flow,
    gradients,
    histories,
    influence,
    invariants,
    learners,
    learning,
    meanings,
    memories,
    metrics,
    noise,
    onetrial,
    optional,
    orders,
    persistence,
    probes,
    rates,
    restarts,
    scoring,
    slips,
    stimuli,
    tasks,
    units,
    worlds,
)
from ctaskfw.testing.rules import Broken, CheckFailed, Rule
from ctaskfw.testing.searching import Search

_BEHAVIOURS = {
    "task": tasks.behaviour,
    "learner": influence.of_learner,
    "evaluator": evaluators.behaviour,
}


def _rules_of(*modules: Any) -> list[Rule]:
    return [rule for module in modules for rule in module.RULES]


RULES = {
    "task": [
        # A task that cannot be built or played breaks every later rule, so those come first.
        *tasks.RULES[:1],
        *worlds.RULES[:4],
        *slips.rules(_BEHAVIOURS["task"]),
        *flow.RULES,
        *tasks.RULES[1:],
        *worlds.RULES[4:],
        *_rules_of(probes, stimuli, restarts, changes, histories, counts),
    ],
    "learner": [
        *learners.RULES,
        *slips.rules(_BEHAVIOURS["learner"]),
        *_rules_of(flow, onetrial, learning, amounts, rates, persistence, fairness, evidence),
        *_rules_of(meanings, units, noise, episodes, memories, gradients, optional, invariants),
    ],
    "evaluator": [
        *evaluators.RULES,
        *slips.rules(_BEHAVIOURS["evaluator"]),
        *_rules_of(flow, scoring, orders, metrics),
    ],
    "effect": effects.RULES,
}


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
        excuses, name = declared(self.subject.plugin, "inapplicable", {}), self.rule.name
        family = "learns" if name.startswith("learns-") else name
        if reason := excuses.get(name) or excuses.get(family):
            return Outcome(self, "skipped", reason)
        search = Search(self.rule)
        search.run(self.subject.plugin)
        if search.failure:
            example, error = search.failure
            is_tested = isinstance(error, Broken) and not isinstance(
                error.__cause__, ArithmeticError
            )
            kind = type(error.__cause__ if isinstance(error, Broken) else error).__name__
            return Outcome(self, "failed", self._report(example, error), "" if is_tested else kind)
        if search.passed:
            return Outcome(self, "passed")
        if isinstance(search.stop, Skip):
            return Outcome(self, "skipped", str(search.stop))
        seen = search.stop or Broken("no valid parameters could be drawn from the declared ranges")
        return Outcome(self, "failed", self._report(getattr(seen, "example", "every one"), seen))

    def _report(self, example: object, error: BaseException) -> str:
        seen, cause = explain(error), self.rule.cause
        if isinstance(error, Broken):
            seen, cause = str(error), error.cause or cause
        elif "read-only" in seen:
            cause = "The arrays that it is given are read-only: work on a copy."
        elif own_frame(error) and not isinstance(error, Diverged):
            cause = f"The plugin's own code raised the error. {cause}"
        elif "latents" in seen:
            cause = (
                "update returns the state, or `latents` does not name each value that it returns."
            )
        lines = f"Rule: {self.rule.rule}", f"Seen: {seen}", f"Likely cause: {cause}"
        shown = textwrap.indent(str(getattr(error, "example", None) or example), "  ")
        return "\n".join([*lines, "Counter-example:", shown])


def _checks(kind: Kind, subject: Resolved) -> list[Check]:
    if kind not in RULES:
        raise UsageError(
            f"{subject.label} is a study. Its checks are its claims: use `ctaskfw reproduce`."
        )
    plugin = subject.plugin
    rules = RULES[kind] + (
        influence.rules(plugin, _BEHAVIOURS[kind]) if kind in _BEHAVIOURS else []
    )
    asked = declared_names(plugin, "invariants")
    for name in asked:
        if name not in (optional := [rule.name for rule in rules if rule.invariant]):
            raise UsageError(f"{subject.label}: {unknown('invariant', name, optional)}")
    for name in declared(plugin, "inapplicable", {}):
        if name not in (names := [rule.name for rule in rules]):
            raise UsageError(f"{subject.label}: {unknown('check', name, names)}")
    return [
        Check(subject, rule)
        for rule in rules
        if (rule.name in asked if rule.invariant else rule.applies(plugin))
    ]


def checks_for(*wanted: Any, plugins: Files = ()) -> list[Check]:
    """Every check of the plugins, which are SPECs, classes or instances."""
    return [each for pair in resolve_any(wanted, Registry(plugins)) for each in _checks(*pair)]


def in_turn(checks: Iterable[Check]) -> Iterator[Outcome]:
    """One fault often breaks several rules, so a plugin's later failures point to its first."""
    first: dict[Resolved, Outcome] = {}
    for each in checks:
        if (fault := first.get(each.subject)) and fault.check.rule.is_fatal:
            yield Outcome(each, "skipped", f"{fault.check.rule.name} must be mended first")
            continue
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
    return in_turn(checks_for(*wanted, plugins=plugins))


def _require(kind: Kind, plugin: Any) -> list[Outcome]:
    chosen = resolve(kind, plugin, Registry())
    outcomes = list(in_turn(each for subject in chosen for each in _checks(kind, subject)))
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
