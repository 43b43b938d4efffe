"""The results of fitting. They need none of the plugins that made them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import log
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

from ctaskfw.contracts.errors import unknown
from ctaskfw.contracts.parameters import as_tuple
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Scores, Status
from ctaskfw.registry.label import Label
from ctaskfw.reporting import tables
from ctaskfw.reporting.tables import Table
from ctaskfw.results import tidy
from ctaskfw.results.setting import Setting

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

CRITERIA = "aic", "bic", "later_nll"
_TIE = 1e-9


@attrs.frozen(eq=False, slots=False)
class Fit:
    """One learner fitted to one subject, or to a group's curves. With several runs, each was a
    search from its own start, and the best one counts."""

    subject: tuple[str, ...] = attrs.field(converter=as_tuple)
    learner: Label
    key: str
    status: Status
    reason: str
    scores: Scores | None

    @cached_property
    def _run(self) -> int:
        assert self.scores is not None
        loss = self.scores.columns.index(
            ("", "sse" if ("", "sse") in self.scores.columns else "nll")
        )
        return int(self.scores.values[:, loss].argmin())

    def _part(self, part: str) -> dict[str, float]:
        pairs = (
            zip(self.scores.columns, self.scores.values[self._run].tolist(), strict=True)
            if self.scores
            else ()
        )
        return {name: value for (kind, name), value in pairs if kind == part}

    @property
    def parameters(self) -> dict[str, float]:
        return self._part("parameter")

    @property
    def on_bound(self) -> list[str]:
        return [name for name, edge in self._part("on bound").items() if edge]

    @cached_property
    def numbers(self) -> dict[str, float]:
        numbers, k = self._part(""), len(self.parameters)
        if "nll" in numbers:
            numbers |= {
                "aic": 2 * k + 2 * numbers["nll"],
                "bic": k * log(numbers["n"]) + 2 * numbers["nll"],
            }
        return numbers | {name: int(numbers[name]) for name in ("n", "later_n") if name in numbers}

    @property
    def errors(self) -> Array:
        """People's errors, and the fitted model's."""
        assert self.scores is not None
        return self.scores.arrays[self._run, "", "errors"]


@attrs.frozen(eq=False, slots=False, repr=False)
class Fits:
    """`columns` name the parts of a subject's name. In a recovery, `truths` has each simulated
    subject's parameters, and the first part of its name is the learner that it was. For curves,
    `points` has the condition and block of each."""

    kind: Literal["subjects", "curves", "recovery"]
    source: str
    columns: Sequence[str]
    fits: Sequence[Fit]
    setting: Setting
    notes: Sequence[str]
    method: str
    truths: Sequence[Mapping[str, float]] = ()
    points: Sequence[Sequence[Any]] = ()
    reused: int = 0
    folder: Path | None = None

    @cached_property
    def learners(self) -> list[Label]:
        return list(dict.fromkeys(fit.learner for fit in self.fits))

    @cached_property
    def subjects(self) -> dict[tuple[str, ...], dict[Label, Fit]]:
        """Each subject's finished fits."""
        found: dict[tuple[str, ...], dict[Label, Fit]] = {fit.subject: {} for fit in self.fits}
        for fit in self.done:
            found[fit.subject][fit.learner] = fit
        return found

    @property
    def done(self) -> list[Fit]:
        return [fit for fit in self.fits if fit.scores]

    @property
    def ok(self) -> bool:
        return all(fit.status != "failed" for fit in self.fits)

    @property
    def size(self) -> str:
        return f"{len(self.done):,} fits"

    @property
    def frame(self) -> "DataFrame":
        """Every fit, as in fits.csv."""
        return tidy.frame(self.rows())

    @property
    def summary(self) -> "DataFrame":
        """The learners compared, as in comparison.csv."""
        return tidy.frame(self.comparison())

    def rows(self) -> tidy.Rows:
        given = list(dict.fromkeys(key for learner in self.learners for key in learner.given))
        free = list(dict.fromkeys(name for fit in self.done for name in fit.parameters))
        true = list(dict.fromkeys(name for truth in self.truths for name in truth))
        numbers = (
            ["n", "sse"]
            if self.kind == "curves"
            else ["n", "nll", "aic", "bic", "later_n", "later_nll"]
        )
        ours = ["learner", *numbers, "on_bound", "converged", "stable"]
        # A parameter or subject column called n, say, must not hide ours.
        columns = [f"subject.{name}" if name in ours else name for name in self.columns]
        named = [f"fitted.{name}" if name in ours + columns else name for name in free]
        yield [
            *columns,
            "learner",
            *(f"learner.{key}" for key in given),
            *named,
            *ours[1:],
            *(f"true_{name}" for name in true),
        ]
        truths = dict(zip(self.subjects, self.truths, strict=False))
        for fit in self.done:
            fixed = (None if key in fit.parameters else fit.learner.get(key) for key in given)
            yield [
                *fit.subject,
                fit.learner.name,
                *fixed,
                *map(fit.parameters.get, free),
                *(fit.numbers[name] for name in numbers),
                "+".join(fit.on_bound),
                bool(fit.numbers["converged"]),
                bool(fit.numbers["stable"]),
                *(truths[fit.subject].get(name) for name in true),
            ]

    def winners(self, criterion: str) -> dict[tuple[str, ...], dict[Label, float]]:
        """For each subject that every fitted learner has, the best ones. A tie is shared."""
        fitted = {fit.learner for fit in self.done}
        shares = {}
        for subject, fits in self.subjects.items():
            if fits and len(fits) == len(fitted):
                least = min(fit.numbers[criterion] for fit in fits.values())
                best = [
                    learner
                    for learner, fit in fits.items()
                    if fit.numbers[criterion] <= least + _TIE
                ]
                shares[subject] = dict.fromkeys(best, 1 / len(best))
        return shares

    def comparison(self) -> tidy.Rows:
        """Sums over the subjects that every learner was fitted to, and counts of the best."""
        if self.kind == "curves":
            yield from self.rows()
            return
        winners = {criterion: self.winners(criterion) for criterion in CRITERIA}
        shared = [self.subjects[subject] for subject in winners["bic"]]
        yield [
            "learner",
            "subjects",
            "nll",
            *CRITERIA,
            *(f"best_{c}" for c in CRITERIA),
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

    def confusion(self) -> dict[str, dict[Label, float]]:
        """In a recovery: the share of each true learner's subjects that each fits best, by BIC."""
        winners, found = self.winners("bic"), {}
        for true in dict.fromkeys(subject[0] for subject in winners):
            own = [best for subject, best in winners.items() if subject[0] == true]
            found[true] = {
                each: sum(best.get(each, 0) for best in own) / len(own) for each in self.learners
            }
        return found

    def recovered(self) -> dict[tuple[Label, str], tuple[Array, Array]]:
        """In a recovery: for each learner and parameter, the true values and the fitted ones."""
        pairs: dict[tuple[Label, str], list[tuple[float, float]]] = {}
        for (subject, fits), truth in zip(self.subjects.items(), self.truths, strict=False):
            for fit in (fit for learner, fit in fits.items() if str(learner) == subject[0]):
                for name, value in fit.parameters.items():
                    pairs.setdefault((fit.learner, name), []).append((truth[name], value))
        return {key: (np.array(found)[:, 0], np.array(found)[:, 1]) for key, found in pairs.items()}

    def tables(self) -> list[Table]:
        from ctaskfw.fitting import display

        return display.tables(self)

    def problem_rows(self) -> list[list[str]]:
        return [
            [str(fit.learner), "+".join(fit.subject), fit.status, fit.reason]
            for fit in self.fits
            if not fit.scores
        ]

    def figures(self) -> dict[str, "Figure"]:
        """The figures of the report, by name."""
        from ctaskfw.fitting import drawing

        return drawing.figures(self)

    def plot(self, name: str | None = None) -> "Figure":
        """One of `figures`: by default the first."""
        figures = self.figures()
        if (name := name or next(iter(figures), "")) not in figures:
            raise unknown("figure", name, figures)
        return figures[name]

    def __repr__(self) -> str:
        stops = (
            (status, reason, f"{learner} {subject}")
            for learner, subject, status, reason in self.problem_rows()
        )
        parts = [
            *map(str, self.tables()),
            "\n".join(self.notes),
            "\n".join(tables.by_reason(stops)),
        ]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        from ctaskfw.reporting import page

        return page.for_notebook(self)
