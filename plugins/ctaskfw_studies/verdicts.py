"""The tests behind the studies' claims."""

from collections.abc import Mapping

import ctaskfw
from ctaskfw import Array, Claim, Effect, Estimate, Results, estimate, paired

RELIABLY = "paired by run, p < 0.05"


def lower(claim: str, first: tuple[str, Array], second: tuple[str, Array | float]) -> Claim:
    """The first, a named value for each run, is reliably lower than the second."""
    (name, values), (other, others) = first, second
    test = paired(values, others)
    against = f"{others:g}" if isinstance(others, float) else estimate(others)
    measured = (
        f"{estimate(values)} against {against}; difference {test.difference.mean:+.2g}, "
        f"p = {test.p:.2g}"
    )
    return Claim(claim, f"{name} < {other} ({RELIABLY})", measured, bool(test))


def shows(claim: str, effect: Effect, results: Results, learner: str) -> Claim:
    """The learner shows the effect, by the scorecard's rule."""
    found = ctaskfw.judge(effect, results, learner)
    return Claim(
        claim, f"a size of at least {effect.least} and 3 standard errors", found, bool(found)
    )


def near(claim: str, found: Mapping[str, Estimate], value: float, tolerance: float) -> Claim:
    """Every mean is within the tolerance of the value."""
    expected = f"{value:g} ± {tolerance:.3g}" if tolerance else f"{value:g}"
    holds = all(abs(each.mean - value) <= tolerance + 1e-12 for each in found.values())
    return Claim(claim, expected, listed(found), holds)


def listed(found: Mapping[str, Estimate]) -> str:
    return "; ".join(f"{name}: {each}" for name, each in found.items())
