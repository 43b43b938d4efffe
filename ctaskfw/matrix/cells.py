"""A matrix of tasks and learners, and the cells that it stands for."""

import os
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.errors import UsageError
from ctaskfw.files.taskfile import FileTask
from ctaskfw.provenance.origins import Origin
from ctaskfw.registry.discovery import Kind, Registry
from ctaskfw.registry.label import Label
from ctaskfw.registry.resolve import Resolved, distinct, resolve, several, without_ranges
from ctaskfw.registry.spec import Spec


@attrs.frozen
class Matrix:
    """Every task with every learner. Each is a SPEC, a table, a class or an instance."""

    tasks: list[Any] = attrs.field(converter=several)
    learners: list[Any] = attrs.field(converter=several)
    evaluators: list[Any] = attrs.field(default=(), converter=several)


@attrs.frozen(eq=False)
class Cell:
    task: Resolved
    learner: Resolved
    evaluators: list[Resolved]

    @property
    def origin(self) -> Origin:
        return reduce(or_, (each.origin for each in (self.task, self.learner, *self.evaluators)))


def cells_of(matrices: Sequence[Matrix], registry: Registry) -> list[Cell]:
    """The cells in order, each once, and each with the evaluator `error` first and its task's
    `measures` last."""
    _require_size(
        sum(_size(m.tasks) * _size(m.learners) * max(1, _size(m.evaluators)) for m in matrices)
    )
    seen: dict[tuple[Kind, Label | str], Resolved] = {}
    cells: dict[tuple[Resolved, Resolved], Cell] = {}
    for matrix in matrices:
        tasks = distinct("task", _tell_files_apart(resolve("task", matrix.tasks, registry)), seen)
        learners = distinct(
            "learner", map(without_ranges, resolve("learner", matrix.learners, registry)), seen
        )
        evaluators = distinct(
            "evaluator", resolve("evaluator", ["error", *matrix.evaluators], registry), seen
        )
        if not tasks or not learners:
            raise UsageError(
                "Give at least one task (-t) and one learner (-l). `ctaskfw list` shows them."
            )
        _require_size(len(cells) + len(tasks) * len(learners))
        for task in tasks:
            named = list(declared_names(task.plugin, "measures"))
            own = distinct("evaluator", resolve("evaluator", named, registry), seen)
            asked = {each.label.name for each in evaluators}
            wanted = evaluators + [each for each in own if each.label.name not in asked]
            for learner in learners:
                cell = cells.setdefault((task, learner), Cell(task, learner, []))
                cell.evaluators.extend(each for each in wanted if each not in cell.evaluators)
    return list(cells.values())


def _tell_files_apart(tasks: list[Resolved]) -> list[Resolved]:
    """Task files go by their names, unless two have the same one."""
    sources: dict[str, set[str]] = {}
    for task in tasks:
        sources.setdefault(task.label.name, set()).add(task.label.source)
    return [
        attrs.evolve(task, label=attrs.evolve(task.label, name=os.path.relpath(task.label.source)))
        if isinstance(task.plugin, FileTask) and len(sources[task.label.name]) > 1
        else task
        for task in tasks
    ]


def _size(wanted: list[Any]) -> int:
    return sum(each.size if isinstance(each, Spec) else 1 for each in wanted)


def _require_size(cells: int) -> None:
    limits.require(cells, limits.CELLS, "cells in the matrix")
