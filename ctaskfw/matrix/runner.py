"""Running a matrix: cells become work for the engine, and stored scores become results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import chain
from operator import or_
from pathlib import Path

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.abilities import declared, declared_names, offers
from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.engine.scheduling import Done
from ctaskfw.engine.scores import Stop
from ctaskfw.engine.work import Given, Work
from ctaskfw.matrix import experimentfile
from ctaskfw.matrix.cells import Cell, Matrix, cells_of
from ctaskfw.matrix.job import Job, Part
from ctaskfw.pipeline import Options, Pipeline, pipeline
from ctaskfw.provenance.digests import digest
from ctaskfw.provenance.origins import Origin
from ctaskfw.registry.resolve import Resolved
from ctaskfw.reporting.outputs import MANIFEST
from ctaskfw.results import tidy
from ctaskfw.results.entry import ROLES, Entry
from ctaskfw.results.facts import TaskFacts
from ctaskfw.results.results import Results

_CELLS_TOGETHER = 8
_CLAIMS = "claims.csv"
Names = dict[tuple[Cell, Resolved], str]


def run_matrices(
    matrices: Sequence[Matrix], runs: int, options: Options, study: Resolved | None = None
) -> Results:
    planned = Planned.of(matrices, runs, options)
    with pipeline(options, ["scores.csv", "summary.csv", *([_CLAIMS] if study else [])]) as line:
        results, reused = planned.complete(line)
        if study:
            results = results.judged_by(study)
        return line.deliver(results, reused, partial(_files, results))


@attrs.frozen(eq=False)
class Planned:
    """Cells that are ready to run. Bad input has been refused by now, before any folder is made."""

    cells: list[Cell]
    runs: int
    facts: dict[Resolved, TaskFacts]
    broken: dict[Resolved, Stop]

    @classmethod
    def of(cls, matrices: Sequence[Matrix], runs: int, options: Options) -> "Planned":
        Parameter("runs", 1, int, 1).check(runs)
        cells = cells_of(matrices, options.registry)
        limits.require(len(cells) * runs, limits.RUNS, "runs over all cells")
        tasks = dict.fromkeys(cell.task for cell in cells)
        return cls(cells, runs, *_study_tasks(tasks, options.seed))

    def complete(self, line: Pipeline) -> tuple[Results, int]:
        """Also returns how many runs were reused."""
        seed, runs, facts, broken = line.options.seed, self.runs, self.facts, self.broken
        names = {
            (cell, each): digest([seed, cell.task.name, cell.learner.name, each.name])
            for cell in self.cells
            for each in cell.evaluators
        }
        # Cells that go together share their trials, but need enough runs to keep all cores busy.
        together = _CELLS_TOGETHER if runs >= 8 * line.cores else 1
        sound = [cell for cell in self.cells if cell.task not in broken]
        done = line.complete(list(_works(sound, names, line, together)), runs)
        ended = {
            (cell, evaluator): done.get(name) or Done("", None, broken[cell.task], 0)
            for (cell, evaluator), name in names.items()
        }
        entries = [_entry(*pair, end, facts[pair[0].task]) for pair, end in ended.items()]
        results = Results(
            _refuse_shared_metrics(entries),
            {task.label: known for task, known in facts.items()},
            line.setting(runs),
            evaluators={each.label.name: each.plugin for _, each in names},
        )
        return results, _reused(ended)


def _files(results: Results, folder: Path) -> dict[str, Iterable[bytes]]:
    files = {
        "scores.csv": tidy.scores_csv(results),
        "summary.csv": tidy.as_csv(tidy.summary(results)),
        MANIFEST: [experimentfile.manifest(results, folder).encode()],
    }
    if results.study:
        header = ["claim", "expected", "measured", "holds"]
        files[_CLAIMS] = tidy.as_csv([header, *map(attrs.astuple, results.claims)])
    return files


def _entry(cell: Cell, evaluator: Resolved, done: Done, facts: TaskFacts) -> Entry:
    return Entry(
        cell.task.label,
        cell.learner.label,
        evaluator.label,
        done.key,
        done.stop.status,
        done.stop.reason,
        declared_names(evaluator.plugin, "proportions"),
        int(getattr(cell.learner.plugin, "epochs", 1)),
        done.scores and done.scores.in_order(facts.phases),
        declared(evaluator.plugin, "absent", {}),
    )


def _study_tasks(
    tasks: Iterable[Resolved], seed: int
) -> tuple[dict[Resolved, TaskFacts], dict[Resolved, Stop]]:
    facts, broken = {}, {}
    for task in tasks:
        try:
            facts[task] = TaskFacts.of(task.plugin, seed)
        except UsageError as error:
            raise UsageError(f"{task.label}: {error}") from error
        except (Exception, SystemExit) as error:
            facts[task], broken[task] = TaskFacts(), Stop.of(error)
    return facts, broken


def _works(cells: Sequence[Cell], names: Names, line: Pipeline, size: int) -> Iterator[Work]:
    """About `size` cells of one task and origin go together, and a learner with its base."""
    bases = _bases(list(dict.fromkeys(cell.learner for cell in cells)))
    families = {(cell.task, cell.learner): [cell] for cell in cells}
    for task, learner in list(families):
        if learner in bases and (task, bases[learner]) in families:
            families[task, bases[learner]] += families.pop((task, learner))
    groups: dict[tuple[Resolved, Origin, bool], list[list[Cell]]] = {}
    for (task, learner), family in families.items():
        origin = reduce(or_, (cell.origin for cell in family))
        # Beside a slower learner, one that takes several runs at once would get too few of them.
        groups.setdefault((task, origin, offers(learner.plugin, "learn_many")), []).append(family)
    for (task, origin, _), listed in groups.items():
        for start in range(0, len(listed), size):
            given: dict[str, Given] = {}
            parts: dict[Resolved | None, Part] = {}
            for cell in chain.from_iterable(listed[start : start + size]):
                evaluators = {names[cell, each]: each.plugin for each in cell.evaluators}
                base = parts.get(bases.get(cell.learner))
                parts[cell.learner] = Part(cell.learner.plugin, evaluators, base)
                given |= {names[cell, each]: _given(cell, each, line) for each in cell.evaluators}
            yield Work(
                given, Job(task.plugin, line.options.seed, list(parts.values())).only, origin
            )


def _given(cell: Cell, evaluator: Resolved, line: Pipeline) -> Given:
    plugins = (
        zip(ROLES, (cell.task, cell.learner, evaluator), strict=True) if line.can_reuse else ()
    )
    return {f"the {role} {each.label.name}": each.content for role, each in plugins}


def _bases(learners: list[Resolved]) -> dict[Resolved, Resolved]:
    plain = {digest(each.plugin): each for each in learners if not offers(each.plugin, "learn_on")}
    wanted = {
        each: digest(each.plugin.base) for each in learners if offers(each.plugin, "learn_on")
    }
    return {each: plain[base] for each, base in wanted.items() if base in plain}


def _refuse_shared_metrics(entries: list[Entry]) -> list[Entry]:
    """Rows of scores.csv do not name the evaluator, so two must not use one metric name."""
    owners: dict[object, str] = {}
    checked = []
    for entry in entries:
        for _, metric in entry.columns:
            owner = owners.setdefault((entry.task, entry.learner, metric), entry.evaluator.name)
            if owner != entry.evaluator.name:
                reason = f"the metric '{metric}' is also given by '{owner}'; rename it"
                entry = attrs.evolve(entry, status="failed", reason=reason, scores=None)
                break
        checked.append(entry)
    return checked


def _reused(ended: Mapping[tuple[Cell, Resolved], Done]) -> int:
    """Runs of cells that needed no training at all."""
    least: dict[Cell, int] = {}
    for (cell, _), done in ended.items():
        if done.scores:
            least[cell] = min(least.get(cell, done.reused), done.reused)
    return sum(least.values())
