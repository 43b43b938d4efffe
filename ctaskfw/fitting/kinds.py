"""The kinds of fits: to subjects, to a group of them, to simulated ones, and to curves."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import log, sqrt
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.trials import Array
from ctaskfw.fitting import groups, trialtable
from ctaskfw.fitting.fits import Fit, Fits, Name
from ctaskfw.fitting.methods.selection import select
from ctaskfw.fitting.trialtable import Observed
from ctaskfw.registry.label import Label
from ctaskfw.results import tidy

if TYPE_CHECKING:
    from pandas import DataFrame

CRITERIA = "aic", "bic", "later_nll"
_TIE = 1e-9


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class SubjectFits(Fits):
    """`people` has what each subject did, `responses` the labels, and `by` the column of their
    groups. `distributions` are the rows of group.csv. `recovery` is there if it was asked for."""

    kind: ClassVar[str] = "subjects"
    measures: ClassVar[tuple[str, ...]] = "n", "nll", "aic", "bic", "later_n", "later_nll"
    people: Sequence[Observed] = ()
    responses: Sequence[str] = ()
    by: str | None = None
    distributions: Sequence[Sequence[Any]] = ()
    recovery: "Recovery | None" = None

    @cached_property
    def subjects(self) -> dict[Name, dict[Label, Fit]]:
        """Each subject's finished fits."""
        found: dict[Name, dict[Label, Fit]] = {fit.subject: {} for fit in self.fits}
        for fit in self.done:
            found[fit.subject][fit.learner] = fit
        return found

    @cached_property
    def observed(self) -> dict[Name, Observed]:
        return dict(zip(self.subjects, self.people, strict=False))

    @cached_property
    def members(self) -> dict[str, list[Name]]:
        """The subjects of each group."""
        found: dict[str, list[Name]] = {}
        for subject in self.subjects:
            found.setdefault(self.observed[subject].group if self.by else "", []).append(subject)
        return found

    @property
    def trials(self) -> "DataFrame":
        """Each trial's probabilities and latents, as in trials.csv."""
        if not self.people:
            raise UsageError("These fits were stored without their trials. Fit them again.")
        return tidy.frame(trialtable.rows(self))

    @property
    def group(self) -> "DataFrame":
        """The distribution of each parameter, as in group.csv."""
        return tidy.frame(self.group_rows())

    def files(self) -> dict[str, tidy.Rows]:
        files = super().files()
        if self.people:
            files |= {"trials.csv": trialtable.rows(self), "group.csv": self.group_rows()}
        if self.by:
            files["comparison-by-group.csv"] = self.comparison_by_group()
        if self.recovery:
            files["recovery.csv"] = self.recovery.rows()
        return files

    def group_rows(self) -> tidy.Rows:
        header = ["learner", self.by, "parameter", *groups.MEASURES, "settled"]
        kept = [n for n, name in enumerate(header) if name]
        kept = kept if isinstance(self, GroupFits) else kept[:-1]
        return [[row[n] for n in kept] for row in (header, *self.distributions)]

    def _more(self, fit: Fit) -> dict[str, Any]:
        errors = fit.family("se") if self.people else {}
        more: dict[str, Any] = {
            f"{name}_se": errors.get(name) for name in (fit.parameters if self.people else ())
        }
        more |= {f"{name}_typical": value for name, value in fit.family("typical").items()}
        if self.by and self.by not in self.columns:
            more[self.by] = self.observed[fit.subject].group
        return more

    def compared(self, subjects: Sequence[Name] | None = None) -> list[dict[Label, Fit]]:
        """The fits of those subjects that every fitted learner has."""
        fitted = len({fit.learner for fit in self.done})
        listed = (self.subjects[subject] for subject in subjects or self.subjects)
        return [fits for fits in listed if fits and len(fits) == fitted]

    def winners(self, criterion: str) -> dict[Name, dict[Label, float]]:
        """For each subject that every fitted learner has, the best ones. A tie is shared."""
        return {next(iter(f.values())).subject: _best(f, criterion) for f in self.compared()}

    def comparison(self, subjects: Sequence[Name] | None = None) -> tidy.Rows:
        """Sums over the subjects that every learner was fitted to, and how common each is."""
        shared = self.compared(subjects)
        if not shared:
            return [["learner", "subjects"]]
        found = select(np.array([list(map(self._evidence, each.values())) for each in shared]))
        rows = [
            {"learner": str(learner), "subjects": len(shared)}
            | self._totals(learner, shared)
            | {"frequency": float(frequency), "pxp": float(pxp)}
            for learner, frequency, pxp in zip(shared[0], found.frequency, found.pxp, strict=True)
        ]
        return [list(rows[0]), *(list(row.values()) for row in rows)]

    def comparison_by_group(self) -> Iterator[Sequence[Any]]:
        for number, (group, subjects) in enumerate(self.members.items()):
            header, *rows = self.comparison(subjects)
            if not number:
                yield [self.by, *header]
            yield from ([group, *row] for row in rows)

    def _evidence(self, fit: Fit) -> float:
        return -fit.numbers["bic"] / 2

    def _totals(self, learner: Label, shared: list[dict[Label, Fit]]) -> dict[str, Any]:
        fits = [each[learner] for each in shared]
        return {
            **{name: sum(fit.numbers[name] for fit in fits) for name in ("nll", *CRITERIA)},
            **{f"best_{c}": sum(_best(f, c).get(learner, 0) for f in shared) for c in CRITERIA},
            "on_bound": sum(bool(fit.on_bound) for fit in fits),
            "not_converged": sum(not fit.numbers["converged"] for fit in fits),
            "unstable": sum(not fit.numbers["stable"] for fit in fits),
        }

    def describe(self) -> dict[str, Any]:
        people = [attrs.asdict(each, recurse=False) for each in self.people]
        return super().describe() | {
            "people": people,
            "recovery": self.recovery and self.recovery.describe(),
        }


def _best(fits: Mapping[Label, Fit], criterion: str) -> dict[Label, float]:
    least = min(fit.numbers[criterion] for fit in fits.values())
    best = [learner for learner, fit in fits.items() if fit.numbers[criterion] <= least + _TIE]
    return dict.fromkeys(best, 1 / len(best))


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class GroupFits(SubjectFits):
    """Hierarchical fits. The parameters are posterior means, and the errors their deviations."""

    kind: ClassVar[str] = "hierarchical"
    measures: ClassVar[tuple[str, ...]] = "n", "nll", "log_evidence", "effective_draws"

    def _evidence(self, fit: Fit) -> float:
        return fit.numbers["log_evidence"]

    def _totals(self, learner: Label, shared: list[dict[Label, Fit]]) -> dict[str, Any]:
        fits = [each[learner] for each in shared]
        evidence, choices = (sum(fit.numbers[n] for fit in fits) for n in ("log_evidence", "n"))
        distributions = len({self.observed[fit.subject].group for fit in fits})
        return {
            "nll": sum(fit.numbers["nll"] for fit in fits),
            "log_evidence": evidence,
            "log_evidence_se": sqrt(sum(fit.numbers["log_evidence_se"] ** 2 for fit in fits)),
            "ibic": -2 * evidence + 2 * len(learner.free) * distributions * log(choices),
            "settled": all(fit.numbers["converged"] for fit in fits),
        }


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
