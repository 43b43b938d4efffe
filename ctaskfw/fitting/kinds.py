"""The three kinds of fits: to subjects, to simulated subjects, and to a group's curves."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

from ctaskfw.contracts.trials import Array
from ctaskfw.fitting.fits import Fit, Fits, Name
from ctaskfw.registry.label import Label
from ctaskfw.results import tidy

CRITERIA = "aic", "bic", "later_nll"
_TIE = 1e-9


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class SubjectFits(Fits):
    kind: ClassVar[str] = "subjects"
    measures: ClassVar[tuple[str, ...]] = "n", "nll", "aic", "bic", "later_n", "later_nll"

    @cached_property
    def subjects(self) -> dict[Name, dict[Label, Fit]]:
        """Each subject's finished fits."""
        found: dict[Name, dict[Label, Fit]] = {fit.subject: {} for fit in self.fits}
        for fit in self.done:
            found[fit.subject][fit.learner] = fit
        return found

    def winners(self, criterion: str) -> dict[Name, dict[Label, float]]:
        """For each subject that every fitted learner has, the best ones. A tie is shared."""
        fitted = {fit.learner for fit in self.done}
        shares = {}
        for subject, fits in self.subjects.items():
            if fits and len(fits) == len(fitted):
                scores = {learner: fit.numbers[criterion] for learner, fit in fits.items()}
                best = [each for each in scores if scores[each] <= min(scores.values()) + _TIE]
                shares[subject] = dict.fromkeys(best, 1 / len(best))
        return shares

    def comparison(self) -> tidy.Rows:
        """Sums over the subjects that every learner was fitted to, and counts of the best."""
        winners = {criterion: self.winners(criterion) for criterion in CRITERIA}
        shared = [self.subjects[subject] for subject in winners["bic"]]
        best = [f"best_{criterion}" for criterion in CRITERIA]
        yield [
            "learner",
            "subjects",
            "nll",
            *CRITERIA,
            *best,
            "on_bound",
            "not_converged",
            "unstable",
        ]
        for learner in shared[0] if shared else ():
            fits = [each[learner] for each in shared]
            yield [
                str(learner),
                len(fits),
                *(sum(fit.numbers[name] for fit in fits) for name in ("nll", *CRITERIA)),
                *(sum(best.get(learner, 0) for best in winners[c].values()) for c in CRITERIA),
                sum(bool(fit.on_bound) for fit in fits),
                *(sum(not fit.numbers[mark] for fit in fits) for mark in ("converged", "stable")),
            ]


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class Recovery(SubjectFits):
    """`truths` has each simulated subject's parameters. The first part of its name is the learner
    that it was."""

    kind: ClassVar[str] = "recovery"
    truths: Sequence[Mapping[str, float]]

    @cached_property
    def _truth(self) -> dict[Name, Mapping[str, float]]:
        return dict(zip(self.subjects, self.truths, strict=True))

    def _more(self, fit: Fit) -> dict[str, Any]:
        true = {f"true_{name}": value for name, value in self._truth[fit.subject].items()}
        return super()._more(fit) | true

    def confusion(self) -> dict[str, dict[Label, float]]:
        """The share of each true learner's subjects that each learner fits best, by BIC."""
        winners, found = self.winners("bic"), {}
        for true in dict.fromkeys(subject[0] for subject in winners):
            own = [best for subject, best in winners.items() if subject[0] == true]
            found[true] = {
                each: sum(best.get(each, 0) for best in own) / len(own) for each in self.learners
            }
        return found

    def recovered(self) -> dict[tuple[Label, str], tuple[Array, Array]]:
        """For each learner and parameter, the true values and the fitted ones."""
        pairs: dict[tuple[Label, str], list[tuple[float, float]]] = {}
        for fit in self.done:
            if str(fit.learner) == fit.subject[0]:
                for name, value in fit.parameters.items():
                    true = self._truth[fit.subject][name]
                    pairs.setdefault((fit.learner, name), []).append((true, value))
        return {key: (np.array(found)[:, 0], np.array(found)[:, 1]) for key, found in pairs.items()}


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class CurveFits(Fits):
    """`points` has the condition and block of each."""

    kind: ClassVar[str] = "curves"
    measures: ClassVar[tuple[str, ...]] = "n", "sse"
    points: Sequence[Sequence[Any]]
