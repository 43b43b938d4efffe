"""The results of a matrix. They need none of the plugins that made them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError, explain, unknown
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.store import Store
from ctaskfw.registry.label import Label, pick
from ctaskfw.results import statistics, tidy
from ctaskfw.results.delivery import Delivered
from ctaskfw.results.entry import ROLES, Entry, Name
from ctaskfw.results.facts import TaskFacts
from ctaskfw.results.setting import Setting
from ctaskfw.results.statistics import Comparison, Estimate
from ctaskfw.results.study import Claim

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from ctaskfw.registry.resolve import Resolved


@attrs.frozen(eq=False, slots=False, repr=False)
class Results(Delivered):
    """Where a method takes a task or learner, give a SPEC that picks out one, or its label.

    The task may be left out if there is only one; a list of tasks is pooled within each run. The
    phase is the last one, unless it is named.
    """

    entries: Sequence[Entry]
    facts: Mapping[Label, TaskFacts]
    setting: Setting
    study: Label | None = None
    claims: Sequence[Claim] = ()
    study_failure: str = ""
    # The plugins that draw figures, while they are at hand. Stored results find them by name.
    evaluators: Mapping[str, Any] = attrs.field(factory=dict)
    judge: Any = None

    @property
    def runs(self) -> int:
        return self.setting.runs

    @property
    def size(self) -> str:
        done = sum(entries[0].status == "done" for entries in self.cells.values())
        return f"{done * self.runs:,} runs"

    @cached_property
    def tasks(self) -> list[Label]:
        return list(dict.fromkeys(entry.task for entry in self.entries))

    @cached_property
    def learners(self) -> list[Label]:
        return list(dict.fromkeys(entry.learner for entry in self.entries))

    @cached_property
    def cells(self) -> dict[tuple[Label, Label], list[Entry]]:
        cells: dict[tuple[Label, Label], list[Entry]] = {}
        for entry in self.entries:
            cells.setdefault((entry.task, entry.learner), []).append(entry)
        return cells

    @property
    def problems(self) -> list[Entry]:
        """The entries that were skipped or failed, each with its reason. A cell that could not
        be trained at all is listed once."""
        return [
            entry
            for first, *others in self.cells.values()
            for entry in [first, *(other for other in others if other.reason != first.reason)]
            if entry.status != "done"
        ]

    @property
    def ok(self) -> bool:
        return not self.study_failure and all(entry.status != "failed" for entry in self.entries)

    def values(
        self,
        metric: str,
        learner: Name | None = None,
        task: Name | Sequence[Name] | None = None,
        phase: str | None = None,
    ) -> Array:
        """One value for each run."""
        return self._pooled(metric, learner, task, phase)[0]

    def mean(
        self,
        metric: str,
        learner: Name | None = None,
        task: Name | Sequence[Name] | None = None,
        phase: str | None = None,
    ) -> Estimate:
        return statistics.estimate(*self._pooled(metric, learner, task, phase))

    def beats(
        self,
        first: Name,
        second: Name,
        metric: str = "error",
        task: Name | Sequence[Name] | None = None,
    ) -> Comparison:
        """Is `metric` reliably lower for the first learner, over the tasks that both completed?"""
        if task is None:
            pair = [pick("learner", name, self.learners) for name in (first, second)]
            task = [
                t for t in self.tasks if all(self.has(metric, each, t) for each in pair)
            ] or self.tasks
        (a, bounds), (b, _) = (self._pooled(metric, name, task, None) for name in (first, second))
        return statistics.paired(a, b, bounds)

    def compare(self, metric: str = "error", learners: Sequence[Name] | None = None) -> "DataFrame":
        """Every pair of learners on every task, with Holm's correction over them all."""
        return tidy.frame(tidy.comparisons(self, metric, learners))

    def has(self, metric: str, learner: Label, task: Label) -> bool:
        """Does that cell have this metric, or any of the family `metric[...]`?"""
        entries = self.cells.get((task, learner), [])
        return any(
            metric in (name, name.partition("[")[0]) for e in entries for _, name in e.columns
        )

    def family(self, metric: str, learner: Name, task: Name) -> dict[tuple[str, str], Estimate]:
        """The estimates of every `metric[index]`, by phase and index."""
        found = [each for each in self.series(learner, task) if each[2].startswith(f"{metric}[")]
        _require_one_setting((entry for entry, *_ in found), metric)
        return {
            (phase, name[len(metric) + 1 : -1]): statistics.estimate(values, entry.bounds(name))
            for entry, phase, name, values in found
        }

    def arrays(
        self, name: str, learner: Name | None = None, task: Name | None = None
    ) -> list[Array]:
        """What an evaluator stored under this name after the last phase, for each run that did."""
        found = {
            (entry, run): array
            for entry in self._entries(learner, task)
            if entry.scores
            for (run, _, key), array in entry.scores.arrays.items()
            if key == name
        }
        _require_one_setting((entry for entry, _ in found), name)
        return list(found.values())

    def about(self, task: Name | None = None) -> TaskFacts:
        """A task's chance level, number of trials and human figures."""
        return self.facts[_one("task", task, self.tasks)]

    def presentations(self, learner: Name | None = None, task: Name | None = None) -> int:
        """A run's mean trials times the learner's epochs: the figure to set beside people's."""
        entry = self._entries(learner, task)[0]
        played = {
            phase: float(values.mean())
            for own, phase, metric, values in self.series(learner, task)
            if metric == "trials" and own.evaluator.name == "error"
        }
        return self.facts[entry.task].presentations(entry.epochs, played)

    def series(
        self, learner: Name | None, task: Name | None
    ) -> Iterator[tuple[Entry, str, str, Array]]:
        """Each of a cell's metrics in each phase, with its value in each run."""
        for entry in self._entries(learner, task):
            if entry.scores:
                for column, values in zip(entry.columns, entry.scores.values.T, strict=True):
                    yield entry, *column, values

    def split(self, evaluator: str) -> dict[Label, "Results"]:
        """For each setting of an evaluator, the results without its other settings."""
        settings = dict.fromkeys(e.evaluator for e in self.entries if e.evaluator.name == evaluator)
        return {
            one: attrs.evolve(
                self,
                entries=[
                    e for e in self.entries if e.evaluator == one or e.evaluator.name != evaluator
                ],
            )
            for one in settings
        }

    def weights(self, tasks: Sequence[Label]) -> list[float]:
        """Tasks count equally. The classes of k-item hold-outs share one weight, by their sizes."""
        sizes = [self.facts[task].members or 1 for task in tasks]
        totals = Counter[Label]()
        for task, size in zip(tasks, sizes, strict=True):
            totals[self._whole(task)] += size
        return [size / totals[self._whole(task)] for task, size in zip(tasks, sizes, strict=True)]

    def _whole(self, task: Label) -> Label:
        held = len(self.facts[task].first_member)
        return task.with_value("holdout", f"classes-{held}") if held else task

    @cached_property
    def pools(self) -> dict[Label, list[Label]]:
        """Symmetry classes that together are all the hold-outs of a size, under `classes-k`."""
        groups: dict[Label, dict[tuple[int, ...], Label]] = {}
        for task, facts in self.facts.items():
            if facts.members:
                groups.setdefault(self._whole(task), {}).setdefault(facts.first_member, task)
        listed = {whole: list(classes.values()) for whole, classes in groups.items()}
        return {
            whole: classes
            for whole, classes in listed.items()
            if sum(self.facts[task].members for task in classes) == self.facts[classes[0]].sets
        }

    @property
    def frame(self) -> "DataFrame":
        """Every score, as in scores.csv."""
        return tidy.scores_frame(self)

    @property
    def summary(self) -> "DataFrame":
        """Means with standard errors and confidence intervals, as in summary.csv."""
        return tidy.frame(tidy.summary(self))

    def figures(self) -> dict[str, "Figure"]:
        """The figures of the report, by name."""
        from ctaskfw.reporting import gallery

        return gallery.figures(self)

    def plot(self, name: str | None = None) -> "Figure":
        """One of `figures`: by default the first, which is the heat map."""
        from ctaskfw.reporting import gallery

        return gallery.figure(self, name)

    def __repr__(self) -> str:
        from ctaskfw.reporting import tables

        return tables.as_text(self)

    def _repr_html_(self) -> str:
        from ctaskfw.reporting import matrixpage

        return matrixpage.for_notebook(self)

    def page(self, pictures: Mapping[str, bytes]) -> str:
        from ctaskfw.reporting import matrixpage

        return matrixpage.report(self, pictures)

    def describe(self) -> dict[str, Any]:
        """All but the scores, as the store keeps it. `restore` must read every earlier form."""
        numbers: dict[str, dict[Label, int]] = {role: {} for role in ROLES}

        def plain(entry: Entry) -> dict[str, Any]:
            row = attrs.asdict(entry, filter=attrs.filters.exclude(*ROLES, "scores"))
            for role, known in numbers.items():
                row[role] = known.setdefault(getattr(entry, role), len(known))
            return row

        return {
            "kind": "matrix",
            "entries": list(map(plain, self.entries)),
            "labels": {role: list(map(attrs.asdict, known)) for role, known in numbers.items()},
            "facts": [attrs.asdict(self.facts[task]) for task in numbers["task"]],
            "setting": attrs.asdict(self.setting),
            "study": attrs.asdict(self.study) if self.study else None,
            "claims": list(map(attrs.asdict, self.claims)),
            "study_failure": self.study_failure,
        }

    @classmethod
    def restore(cls, described: Any, store: Store) -> "Results":
        setting = Setting(**described["setting"])
        labels = {role: [Label(**each) for each in described["labels"][role]] for role in ROLES}
        facts = [
            TaskFacts(**{key: each[key] for key in each if key != "content"})  # Format 1 has that.
            for each in described["facts"]
        ]

        def entry(row: dict[str, Any]) -> Entry:
            scores = None
            if row["status"] == "done":
                scores = store.scores(row["key"], setting.runs).in_order(facts[row["task"]].phases)
            return Entry(**row | {role: labels[role][row[role]] for role in ROLES}, scores=scores)

        return cls(
            list(map(entry, described["entries"])),
            dict(zip(labels["task"], facts, strict=True)),
            setting,
            Label(**described["study"]) if described["study"] else None,
            [Claim(**claim) for claim in described["claims"]],
            described["study_failure"],
        )

    def _entries(self, learner: Name | None, task: Name | None) -> list[Entry]:
        task = _one("task", task, self.tasks)
        present = (
            [learner] if isinstance(learner, Label) else [b for a, b in self.cells if a == task]
        )
        learner = _one("learner", learner, present)
        if (task, learner) not in self.cells:
            raise UsageError(f"{learner} was not run on {task}.")
        return self.cells[task, learner]

    def _pooled(
        self,
        metric: str,
        learner: Name | None,
        task: Name | Sequence[Name] | None,
        phase: str | None,
    ) -> tuple[Array, tuple[float, float] | None]:
        named: Sequence[Any] = task if isinstance(task, list | tuple) else [task]
        known = [*self.tasks, *self.pools] if task else self.tasks
        picked = [_one("task", each, known) for each in named]
        tasks = [member for each in picked for member in self.pools.get(each, [each])]
        entries, values = zip(
            *(self._find(metric, learner, each, phase) for each in tasks), strict=True
        )
        return np.average(values, 0, self.weights(tasks)), entries[0].bounds(metric)

    def _find(
        self, metric: str, learner: Name | None, task: Label, phase: str | None
    ) -> tuple[Entry, Array]:
        series = list(self.series(learner, task))
        named = [(entry, when, values) for entry, when, name, values in series if name == metric]
        if not named:
            entries = self._entries(learner, task)
            stops = (f" '{e.evaluator}' {e.status}: {e.reason}." for e in entries if e.reason)
            error = unknown("metric", metric, (name for _, _, name, _ in series))
            raise UsageError(f"{entries[0].learner} on {task}: {error}{''.join(stops)}")
        _require_one_setting((entry for entry, _, _ in named), metric)
        by_phase = {when: values for _, when, values in named}
        if phase is not None and phase not in by_phase:
            raise unknown("phase", phase, by_phase)
        entry, latest, values = named[-1]
        if not phase and metric in entry.absent and latest != self.facts[task].phases[-1]:
            return entry, np.full(len(values), np.nan)  # Not reached, say, in the last phase.
        return entry, by_phase[phase or latest]

    def judged_by(self, study: "Resolved") -> "Results":
        results = attrs.evolve(self, study=study.label, judge=study.plugin)
        try:
            return attrs.evolve(results, claims=list(study.plugin.claims(results)))
        except Exception as error:
            return attrs.evolve(results, study_failure=explain(error))


def _require_one_setting(entries: Iterable[Entry], metric: str) -> None:
    if len(settings := {entry.evaluator for entry in entries}) > 1:
        name = settings.pop().name
        raise UsageError(
            f"Several settings of '{name}' give '{metric}'. Use results.split('{name}')."
        )


def _one(what: str, name: Name | None, labels: Sequence[Label]) -> Label:
    if name is None and len(labels) > 1:
        raise UsageError(f"These results have {len(labels)} {what}s. Name one with {what}=.")
    return labels[0] if name is None else pick(what, name, labels)
