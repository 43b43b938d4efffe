"""Looking for an example that breaks a rule."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import attrs
import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky, Unsatisfiable

from ctaskfw.contracts.errors import Diverged, Skip
from ctaskfw.simulation.compiled.calling import interpreting
from ctaskfw.testing import (
    diagnosis,
    generators,
)
from ctaskfw.testing.cases import Case
from ctaskfw.testing.rules import Broken, Rule

_PHASES = hypothesis.Phase.generate, hypothesis.Phase.shrink
_ABOUT_CHANCE = "same-seed", "global-random", "fresh-start", "predict-learns-nothing", "keeps-state"
_MOST_SHRINKS = 150


@attrs.define
class Search:
    """Hypothesis's search for a counter-example. It tries the smallest one last."""

    rule: Rule
    passed: int = 0
    shrinks: int = 0
    stop: Exception | None = None
    failure: tuple[object, BaseException] | None = None

    def run(self, plugin: Any) -> None:
        settings = hypothesis.settings(
            max_examples=self.rule.count,
            deadline=None,
            database=None,
            phases=_PHASES,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )

        def search(example: Any) -> None:
            self._try(example, plugin)

        try:
            with _quietly(), interpreting(), suppress(Unsatisfiable, Flaky, _Enough):
                if self.rule.count == 1:  # It makes its own examples, and is too slow to repeat.
                    settings = hypothesis.settings(settings, phases=_PHASES[:1])
                settings(hypothesis.seed(0)(hypothesis.given(self.rule.examples(plugin))(search)))()
        except Exception as error:
            self.failure = self.failure or (f"{plugin!r}, while an example was being made", error)

    def _try(self, example: Any, plugin: Any) -> None:
        self.shrinks += bool(self.failure)
        if self.shrinks >= min(_MOST_SHRINKS, self.rule.count**2):  # Slow rules have few examples.
            raise _Enough
        position = generators.torch_position()
        try:
            self._test(example, plugin)
        except (Skip, Diverged) as stop:  # Saying so is the right way to stop.
            self.stop = stop
            return
        except hypothesis.errors.HypothesisException:
            raise
        except Exception as error:
            drew = self.rule.name in _ABOUT_CHANCE and generators.torch_position() != position
            if drew and isinstance(error, Broken) and " has changed" not in str(error):
                error.cause = generators.TORCH
            self.failure = example, error
            raise
        self.passed += 1

    def _test(self, example: Any, plugin: Any) -> None:
        try:
            self.rule.test(example)
        except diagnosis.ARITHMETIC as error:
            case = getattr(error, "example", None) or example
            if not isinstance(case, Case):
                if not isinstance(error, Diverged):
                    raise
                raise Broken("its probabilities are not finite", example=case) from error
            if diagnosis.is_runaway(case):
                raise Diverged("a high learning rate runs away") from error
            broken = diagnosis.explained(lambda: self._again(example, case), case.learner)
            broken.example = case
            raise broken from error

    def _again(self, example: Any, case: Case) -> None:
        if case is example:
            self.rule.test(example)
        else:
            case.result()


class _Enough(BaseException):
    """Ends the search, with the smallest counter-example so far."""


@contextmanager
def _quietly() -> Iterator[None]:
    """With no warnings, and no folder of Hypothesis's left behind."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)
