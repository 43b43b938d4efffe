"""The results of fitting. They need none of the plugins that made them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import log
from typing import TYPE_CHECKING, Any, ClassVar

import attrs

from ctaskfw.contracts.errors import unknown
from ctaskfw.contracts.parameters import as_tuple, parameters
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Scores, Status
from ctaskfw.registry.label import Label
from ctaskfw.results import tidy
from ctaskfw.results.delivery import Delivered
from ctaskfw.results.setting import Setting

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

Name = tuple[str, ...]


@attrs.frozen(eq=False, slots=False)
class Fit:
    """One learner fitted to one subject, or to a group's curves."""

    subject: Name = attrs.field(converter=as_tuple)
    learner: Label
    key: str
    status: Status
    reason: str
    scores: Scores | None

    @cached_property
    def numbers(self) -> dict[str, float]:
        if not self.scores:
            return {}
        names = (name for _, name in self.scores.columns)
        numbers = dict(zip(names, self.scores.values[0].tolist(), strict=True))
        if "nll" in numbers:
            k, deviance = len(self.learner.free), 2 * numbers["nll"]
            numbers |= {"aic": 2 * k + deviance, "bic": k * log(numbers["n"]) + deviance}
        return numbers | {name: int(numbers[name]) for name in ("n", "later_n") if name in numbers}

    @cached_property
    def arrays(self) -> dict[str, Array]:
        stored = self.scores.arrays if self.scores else {}
        return {name: array for (_, _, name), array in stored.items()}

    def family(self, family: str) -> dict[str, float]:
        """Every `family[name]`, by name."""
        start = f"{family}["
        return {key[len(start) : -1]: v for key, v in self.numbers.items() if key.startswith(start)}

    @property
    def parameters(self) -> dict[str, float]:
        return self.family("parameter")

    @property
    def point(self) -> dict[str, float]:
        """The values at which its trials were worked out."""
        return self.family("typical") or self.parameters

    @property
    def latents(self) -> dict[str, Array]:
        return {key[7:-1]: each for key, each in self.arrays.items() if key.startswith("latent[")}

    def applied_to(self, learner: Any) -> Any:
        """The learner with this fit's parameters."""
        declared, values = parameters(type(learner)), self.family("given") | self.point
        return attrs.evolve(learner, **{name: declared[name].read(v) for name, v in values.items()})

    @property
    def on_bound(self) -> list[str]:
        return [name for name, edge in self.family("on_bound").items() if edge]

    @property
    def errors(self) -> Array:
        """People's errors, and the fitted model's."""
        return self.arrays["errors"]


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class Fits(Delivered):
    """What all kinds of fits have. `columns` name the parts of a subject's name."""

    kind: ClassVar[str]
    measures: ClassVar[tuple[str, ...]]
    source: str
    columns: Sequence[str]
    fits: Sequence[Fit]
    setting: Setting
    notes: Sequence[str]
    method: str

    @cached_property
    def learners(self) -> list[Label]:
        return list(dict.fromkeys(fit.learner for fit in self.fits))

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

    def files(self) -> dict[str, tidy.Rows]:
        return {"fits.csv": self.rows(), "comparison.csv": self.comparison()}

    def comparison(self) -> tidy.Rows:
        return self.rows()

    def rows(self) -> tidy.Rows:
        given = list(dict.fromkeys(key for learner in self.learners for key in learner.given))
        free = list(dict.fromkeys(name for fit in self.done for name in fit.parameters))
        more = {fit: self._more(fit) for fit in self.done}
        others = list(dict.fromkeys(name for each in more.values() for name in each))
        ours = ["learner", *self.measures, "on_bound", "converged", "stable", *others]
        # A parameter or subject column called n, say, must not hide ours.
        columns = [f"subject.{name}" if name in ours else name for name in self.columns]
        named = [f"fitted.{name}" if name in ours + columns else name for name in free]
        yield [*columns, "learner", *(f"learner.{key}" for key in given), *named, *ours[1:]]
        for fit in self.done:
            yield [
                *fit.subject,
                fit.learner.name,
                *map(fit.learner.get, given),
                *map(fit.parameters.get, free),
                *map(fit.numbers.get, self.measures),
                "+".join(fit.on_bound),
                bool(fit.numbers["converged"]),
                bool(fit.numbers["stable"]),
                *map(more[fit].get, others),
            ]

    def _more(self, fit: Fit) -> dict[str, Any]:
        """Further columns of fits.csv."""
        return {}

    def problem_rows(self) -> list[list[str]]:
        return [
            [str(fit.learner), "+".join(fit.subject), fit.status, fit.reason]
            for fit in self.fits
            if not fit.scores
        ]

    def describe(self) -> dict[str, Any]:
        """All but the scores, as the store keeps it. `stored.restore` reads it."""
        plain = attrs.asdict(self, recurse=False, filter=attrs.filters.exclude("delivery"))
        numbers = {learner: number for number, learner in enumerate(self.learners)}
        return plain | {
            "kind": self.kind,
            "format": 2,
            "setting": attrs.asdict(self.setting),
            "learners": list(map(attrs.asdict, self.learners)),
            "fits": [[f.subject, numbers[f.learner], f.key, f.status, f.reason] for f in self.fits],
        }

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

    def page(self, pictures: Mapping[str, bytes]) -> str:
        from ctaskfw.fitting import display

        return display.report(self, pictures)

    def __repr__(self) -> str:
        from ctaskfw.fitting import display

        return display.as_text(self)

    def _repr_html_(self) -> str:
        from ctaskfw.fitting import display

        return display.for_notebook(self)
