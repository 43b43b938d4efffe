"""Running a matrix: cells become work for the engine, and stored scores become results."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import or_
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.engine.executors import Executor, executor
from ctaskfw.engine.folder import open_folder
from ctaskfw.engine.scheduling import Engine, Work, key_for, stop_for
from ctaskfw.engine.scores import Stop
from ctaskfw.matrix import descriptions
from ctaskfw.matrix.cells import Cell, Matrix, cells_of
from ctaskfw.matrix.job import Job, Part
from ctaskfw.provenance.digests import Code, Sources, digest
from ctaskfw.registry.discovery import Registry
from ctaskfw.registry.resolve import Choice
from ctaskfw.reporting import outputs
from ctaskfw.results.facts import TaskFacts
from ctaskfw.results.results import Entry, Results
from ctaskfw.results.setting import Setting

_CELLS_TOGETHER = 8
Keys = dict[tuple[Cell, Choice], str]


def run_matrices(
    matrices: Sequence[Matrix],
    registry: Registry,
    *,
    runs: int,
    seed: int,
    jobs: int | None,
    scheduler: Any,
    out: str | Path | None,
    study: Choice | None = None,
) -> Results:
    Parameter("runs", 1, int, 1).check(runs)
    Parameter("seed", 0, int, 0).check(seed)
    cells = cells_of(matrices, registry)
    limits.require(len(cells) * runs, limits.RUNS, "runs over all cells")
    facts, broken = _study_tasks(dict.fromkeys(cell.task for cell in cells), seed)
    codes = _codes(cells)
    reserved = [*outputs.MATRIX_FILES, *([outputs.CLAIMS] if study else [])]
    with executor(jobs, scheduler) as where, open_folder(out, reserved) as (store, folder):
        keys = _keys(cells, codes, facts, seed, where)
        # Cells that go together share their trials, but need enough runs to keep all cores busy.
        together = _CELLS_TOGETHER if runs >= 8 * max(1, where.cores()) else 1
        works = list(
            _works([c for c in cells if c.task not in broken], keys, codes, seed, together)
        )
        engine = Engine(store, where)
        with outputs.loading_meanwhile(folder if where.submit else None):
            engine.complete(works, runs)

        entries = []
        for (cell, evaluator), key in keys.items():
            stop = broken.get(cell.task) or engine.stops.get(key)
            scores = None if stop else store.scores(key, runs)
            entries.append(Entry.of(cell, evaluator, key, scores, stop))
        results = Results(
            _refuse_shared_metrics(entries),
            {task.label: known for task, known in facts.items()},
            Setting.now(seed, runs, registry, codes.values()),
            plotters={each.label.name: each.plugin for cell in cells for each in cell.evaluators},
        )
        results = attrs.evolve(
            results, reused=_reused(results, engine), folder=folder.path if folder else None
        )
        if study:
            results = results.judged_by(study)
        if folder:
            store.describe(descriptions.of_results(results))
            outputs.write_matrix(results, folder)
    return results


def _study_tasks(
    tasks: Iterable[Choice], seed: int
) -> tuple[dict[Choice, TaskFacts], dict[Choice, Stop]]:
    facts, broken = {}, {}
    for task in tasks:
        try:
            facts[task] = TaskFacts.of(task.plugin, seed)
        except UsageError as error:
            raise UsageError(f"{task.label}: {error}") from error
        except (Exception, SystemExit) as error:
            facts[task], broken[task] = TaskFacts(), stop_for(error)
    return facts, broken


def _codes(cells: Sequence[Cell]) -> dict[Choice, Code]:
    sources = Sources()
    choices = dict.fromkeys(
        each for cell in cells for each in (cell.task, cell.learner, *cell.evaluators)
    )
    codes = {choice: sources.behind(choice.plugin) for choice in choices}
    reduce(or_, codes.values())  # Refuses modules that clash, before any work.
    return codes


def _keys(
    cells: Sequence[Cell],
    codes: dict[Choice, Code],
    facts: dict[Choice, TaskFacts],
    seed: int,
    where: Executor,
) -> Keys:
    own = {
        choice: digest([choice.label.name, choice.plugin, code.key])
        for choice, code in codes.items()
    }
    return {
        (cell, each): key_for(
            where, seed, own[cell.task], facts[cell.task].content, own[cell.learner], own[each]
        )
        for cell in cells
        for each in cell.evaluators
    }


def _works(
    cells: Sequence[Cell], keys: Keys, codes: dict[Choice, Code], seed: int, size: int
) -> Iterator[Work]:
    """About `size` cells of a task go together, and a learner with the one it builds on."""
    bases = _bases(list(dict.fromkeys(cell.learner for cell in cells)))
    by_task: dict[Choice, dict[Choice, list[Cell]]] = {}
    for cell in cells:
        by_task.setdefault(cell.task, {})[cell.learner] = [cell]
    for task, families in by_task.items():
        for learner in list(families):
            if bases.get(learner) in families:
                families[bases[learner]] += families.pop(learner)
        listed = list(families.values())
        for start in range(0, len(listed), size):
            code, parts = codes[task], dict[Choice | None, Part]()
            for cell in chain.from_iterable(listed[start : start + size]):
                evaluators = {keys[cell, each]: each.plugin for each in cell.evaluators}
                parts[cell.learner] = Part(
                    cell.learner.plugin, evaluators, parts.get(bases.get(cell.learner))
                )
                code = reduce(or_, (codes[each] for each in (cell.learner, *cell.evaluators)), code)
            job = Job(task.plugin, seed, list(parts.values()))
            yield Work(tuple(key for part in job.parts for key in part.evaluators), job.only, code)


def _bases(learners: list[Choice]) -> dict[Choice, Choice]:
    plain = {digest(each.plugin): each for each in learners if not hasattr(each.plugin, "learn_on")}
    wanted = {
        each: digest(each.plugin.base) for each in learners if hasattr(each.plugin, "learn_on")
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


def _reused(results: Results, engine: Engine) -> int:
    """Runs of cells that needed no training at all."""
    least: dict[object, int] = {}
    for entry in results.entries:
        if entry.status == "done":
            cell = entry.task, entry.learner
            least[cell] = min(least.get(cell, results.runs), engine.reused[entry.key])
    return sum(least.values())
