"""How a manifest names plugins and files, so that they are found again."""

import os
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


def _native(text: str) -> Any:
    """Numbers as numbers, where that loses nothing."""
    value = literal(text)
    return value if value is not None and spell(value) == text else text
