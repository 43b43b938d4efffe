"""A matrix of tasks and learners, and the cells that it stands for."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError
from ctaskfw.files.taskfile import FileTask
from ctaskfw.provenance.digests import digest
from ctaskfw.registry.discovery import Kind, Registry
from ctaskfw.registry.label import Label
from ctaskfw.registry.resolve import Choice, choose, several
from ctaskfw.registry.spec import Spec


@attrs.frozen
class Matrix:
    """Every task with every learner. Each is a SPEC, a table, a class or an instance."""

    tasks: list[Any] = attrs.field(converter=several)
    learners: list[Any] = attrs.field(converter=several)
    evaluators: list[Any] = attrs.field(default=(), converter=several)


@attrs.frozen(eq=False)
class Cell:
    task: Choice
    learner: Choice
    evaluators: list[Choice]


def cells_of(matrices: Sequence[Matrix], registry: Registry) -> list[Cell]:
    """The cells in order, each once, and each with the evaluator `error` first."""
    _require_size(
        sum(_size(m.tasks) * _size(m.learners) * max(1, _size(m.evaluators)) for m in matrices)
    )
    seen: dict[tuple[Kind, Label], Choice] = {}
    cells: dict[tuple[Choice, Choice], Cell] = {}
    for matrix in matrices:
        tasks = distinct("task", _tell_files_apart(choose("task", matrix.tasks, registry)), seen)
        learners = distinct("learner", choose("learner", matrix.learners, registry), seen)
        evaluators = distinct(
            "evaluator", choose("evaluator", ["error", *matrix.evaluators], registry), seen
        )
        if not tasks or not learners:
            raise UsageError(
                "Give at least one task (-t) and one learner (-l). `ctaskfw list` shows them."
            )
        _require_size(len(cells) + len(tasks) * len(learners))
        for task in tasks:
            for learner in learners:
                cell = cells.setdefault((task, learner), Cell(task, learner, []))
                cell.evaluators.extend(each for each in evaluators if each not in cell.evaluators)
    return list(cells.values())


def distinct(
    kind: Kind, choices: Iterable[Choice], seen: dict[tuple[Kind, Label], Choice]
) -> list[Choice]:
    """The choices without repeats. Two that differ must never share a label."""
    kept = []
    for choice in choices:
        first = seen.setdefault((kind, choice.label), choice)
        if first.plugin is not choice.plugin and not _same(first.plugin, choice.plugin):
            raise UsageError(
                f"Two different {kind}s are both called '{choice.label}', so their results could "
                "not be told apart. Give their classes different names, "
                "or their parameters plain values."
            )
        kept.append(first)
    return list(dict.fromkeys(kept))


def _same(first: Any, second: Any) -> bool:
    try:
        return type(first) is type(second) and (
            digest(first) == digest(second) or bool(first == second)
        )
    except ValueError:  # Arrays, which differ.
        return False


def _tell_files_apart(tasks: list[Choice]) -> list[Choice]:
    """Task files go by their names, unless two have the same one."""
    sources: dict[str, set[str]] = {}
    for task in tasks:
        sources.setdefault(task.label.name, set()).add(task.label.source)
    return [
        attrs.evolve(task, label=attrs.evolve(task.label, name=task.label.source))
        if isinstance(task.plugin, FileTask) and len(sources[task.label.name]) > 1
        else task
        for task in tasks
    ]


def _size(wanted: list[Any]) -> int:
    return sum(each.size if isinstance(each, Spec) else 1 for each in wanted)


def _require_size(cells: int) -> None:
    limits.require(cells, limits.CELLS, "cells in the matrix")
