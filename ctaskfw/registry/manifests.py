"""How a manifest names plugins and files, so that they are found again."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctaskfw.contracts.spelling import literal, spell
from ctaskfw.registry.label import Label

HEAD = "# To run this again: ctaskfw run manifest.toml\n"


def portable(path: str | Path, folder: Path) -> str:
    """From the manifest's folder if both are in the working folder, so that it can be moved."""
    path, folder = Path(path).resolve(), folder.resolve()
    together = all(each.is_relative_to(Path.cwd()) for each in (path, folder))
    return Path(os.path.relpath(path, folder)).as_posix() if together else str(path)


def table_of(label: Label, folder: Path) -> dict[str, Any]:
    values = {key: _native(text) for key, text in label.values}
    source = portable(label.source, folder) if Path(label.source).is_absolute() else label.source
    table = {"name": source, **{key: values.pop(key, label[key]) for key in label.given}}
    return table | ({"defaults": values} if values else {})


def command_manifest(command: str, arguments: Mapping[str, Any], setting: Any, folder: Path) -> str:
    """For a command other than `run`: the arguments of its Python function."""
    import tomli_w

    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(plain, value))
        if isinstance(value, Path):
            return portable(value, folder)
        return table_of(value, folder) if isinstance(value, Label) else value

    common = {"seed": setting.seed, "plugins": list(map(Path, setting.plugins))}
    table = {
        key: plain(value) for key, value in {**arguments, **common}.items() if value is not None
    }
    return HEAD + tomli_w.dumps(
        {"command": command, "arguments": table, "versions": setting.versions}
    )


def _native(text: str) -> Any:
    """Numbers as numbers, where that loses nothing."""
    value = literal(text)
    return value if value is not None and spell(value) == text else text
