"""Property tests for plugins: ready-made checks, and Hypothesis strategies for your own."""

from ctaskfw.testing import strategies
from ctaskfw.testing.checking import (
    Check,
    Outcome,
    check,
    check_evaluator,
    check_learner,
    check_task,
    checks_for,
    parametrize_checks,
)
from ctaskfw.testing.effects import always_shows, never_shows
from ctaskfw.testing.rules import CheckFailed

__all__ = [
    "Check",
    "CheckFailed",
    "Outcome",
    "always_shows",
    "check",
    "check_evaluator",
    "check_learner",
    "check_task",
    "checks_for",
    "never_shows",
    "parametrize_checks",
    "strategies",
]
