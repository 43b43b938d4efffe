"""Loading a plugin from a file, so that workers need no copy of it."""

import sys
from pathlib import Path
from types import ModuleType

from ctaskfw.contracts.errors import UsageError
from ctaskfw.provenance import libraries
from ctaskfw.provenance.digests import digest
from ctaskfw.provenance.reads import Reads
from ctaskfw.provenance.watching import Watcher, files_only, watch


def load_file(path: Path) -> tuple[ModuleType, Reads]:
    """Run the file afresh. Returns it as a module, with the files that it read.

    It and its helpers (the modules beside it, and single files elsewhere) are then taken out of
    `sys.modules`. That makes cloudpickle send their code along, and the next load see any edit.
    """
    if not path.is_file():
        raise UsageError(f"there is no file {path}.")
    folder, watcher = str(path.parent), Watcher()
    module = ModuleType(f"plugin_{digest(path)[:16]}")
    module.__file__ = str(path)
    sys.path.insert(0, folder)
    known = set(sys.modules)
    try:
        sys.modules[module.__name__] = module
        with watch(watcher):
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        new = set(sys.modules) - known
        helpers = {name for name in new if _is_helper(sys.modules[name], folder)}
        for name in new:
            if name.partition(".")[0] in helpers:
                del sys.modules[name]
        sys.path.remove(folder)
    return module, files_only(watcher.reads) | Reads(places={path.name: folder})


def _is_helper(module: ModuleType, folder: str) -> bool:
    """Is it a top-level module or package in the folder, or any single file of the user's own?"""
    name, file = getattr(module, "__name__", "."), getattr(module, "__dict__", {}).get("__file__")
    if "." in name or name in sys.stdlib_module_names:
        return False
    if folders := list(getattr(module, "__dict__", {}).get("__path__", ())):
        return str(Path(folders[0]).parent) == folder
    return bool(
        file
        and file.endswith(".py")
        and (str(Path(file).parent) == folder or not libraries.installed_as(file))
    )
