"""Experiment files in TOML. A manifest is one, with every default filled in."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError, unknown
from ctaskfw.files.formats import read_text
from ctaskfw.matrix.cells import Matrix
from ctaskfw.registry.label import Label
from ctaskfw.registry.manifests import HEAD, portable, table_of
from ctaskfw.registry.resolve import several
from ctaskfw.registry.spec import Spec
from ctaskfw.results.results import Results

_MATRIX_KEYS = "tasks", "learners", "evaluators"
_LIST = (list, str, dict), "a list of SPECs or tables"
_KEYS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(_MATRIX_KEYS, _LIST),
    "runs": (int, "a whole number"),
    "seed": (int, "a whole number"),
    "plugins": (list, "a list of files"),
    "out": (str, "a folder's name"),
    "study": ((str, dict), "a study's name"),
    "matrix": (list, "written [[matrix]]"),
    "versions": (dict, "a table"),
}


@attrs.frozen
class ExperimentFile:
    """Paths in the file are relative to its folder."""

    matrices: Sequence[Matrix] = (Matrix((), ()),)
    runs: int = 50
    seed: int = 0
    plugins: Sequence[Path] = ()
    out: Path | None = None
    study: Any = None
    # In the manifest of another command than `run`.
    command: str | None = None
    arguments: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def read(cls, path: str | Path) -> "ExperimentFile":
        if not Path(path).exists() and Path(path).suffix != ".toml":
            raise UsageError(
                f"'{path}' is not an experiment file. Each task needs its own -t, "
                "and each learner its own -l."
            )
        folder, text = Path(path).parent, read_text(path)
        try:
            table = tomllib.loads(text)
            if "fit" in table:
                raise UsageError("this records a fit. Give its settings to `ctaskfw fit`.")
            if "command" in table:
                arguments = _arguments(table.get("arguments", {}), folder)
                return cls(command=str(table["command"]), arguments=arguments)
            _checked(table, _KEYS)
            parts = [
                _checked(part, dict.fromkeys(_MATRIX_KEYS, _LIST))
                for part in table.get("matrix", [])
            ]
            # What stands at the top applies to each [[matrix]] that does not set it.
            matrices = [_matrix(table | part, folder) for part in parts or [{}]]
        except tomllib.TOMLDecodeError as error:
            hint = " Write a Windows path with / or in 'single quotes'." if "\\" in text else ""
            raise UsageError(f"{path} is not valid TOML: {error}.{hint}") from error
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from error
        return cls(
            matrices,
            plugins=[_path(folder, str(name)) for name in table.get("plugins", [])],
            out=_path(folder, table["out"]) if "out" in table else None,
            **{key: table[key] for key in ("runs", "seed", "study") if key in table},
        )


def _checked(table: Any, keys: Mapping[str, tuple[Any, str]]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError("'matrix' must be written [[matrix]].")
    for key, value in table.items():
        if key not in keys:
            raise unknown("key", key, keys)
        if not isinstance(value, keys[key][0]):
            raise UsageError(f"'{key}' must be {keys[key][1]}, not {value!r}.")
    return table


def _arguments(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    for key in {"data", "parameters", "plugins"} & table.keys():
        if not isinstance(table[key], list):
            raise UsageError("this fit had a data frame, so only Python can run it again.")
        table[key] = [_path(folder, name) for name in table[key]]
    if "task" in table:
        (table["task"],) = _matrix({"tasks": table["task"]}, folder).tasks
    return table


def _matrix(table: dict[str, Any], folder: Path) -> Matrix:
    tasks, learners, evaluators = (several(table.get(key, [])) for key in _MATRIX_KEYS)
    for wanted in *tasks, *learners, *evaluators:
        if not isinstance(wanted, Spec):
            raise UsageError(f"{wanted!r} is neither a SPEC nor a table.")
    located = [
        attrs.evolve(task, name=str(_path(folder, task.name))) if task.is_file else task
        for task in tasks
    ]
    return Matrix(located, learners, evaluators)


def _path(folder: Path, name: str) -> Path:
    return folder / Path(name.replace("\\", "/")).expanduser()


def manifest(results: Results, folder: Path) -> str:
    import tomli_w

    setting = results.setting
    plugins = [portable(file, folder) for file in setting.plugins]
    head: dict[str, Any] = {"runs": setting.runs, "seed": setting.seed, "plugins": plugins}
    if results.study:
        head["study"] = table_of(results.study, folder)
    blocks = [
        {
            key: [table_of(each, folder) for each in labels]
            for key, labels in zip(_MATRIX_KEYS, block, strict=True)
        }
        for block in _blocks(results)
    ]
    whole = (
        head
        | (blocks[0] if len(blocks) == 1 else {"matrix": blocks})
        | {"versions": setting.versions}
    )
    return HEAD + tomli_w.dumps(whole)


def _blocks(results: Results) -> list[tuple[list[Label], list[Label], list[Label]]]:
    """The cells, in order, as few matrices."""
    rows: list[tuple[list[Label], list[Label], list[Label]]] = []
    for (task, learner), entries in results.cells.items():
        evaluators = [entry.evaluator for entry in entries]
        if rows and (rows[-1][0], rows[-1][2]) == ([task], evaluators):
            rows[-1][1].append(learner)
        else:
            rows.append(([task], [learner], evaluators))
    blocks = rows[:1]
    for row in rows[1:]:
        if blocks[-1][1:] == row[1:]:
            blocks[-1][0].extend(row[0])
        else:
            blocks.append(row)
    return blocks
