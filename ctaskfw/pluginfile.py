"""Loading a plugin from a file, so that workers need no copy of it."""

import sys
from pathlib import Path
from types import ModuleType

from ctaskfw import provenance
from ctaskfw.errors import UsageError


def load_file(path: Path) -> ModuleType:
    """Run the file afresh.

    It and the modules that it imports from its own folder are then taken out of `sys.modules`.
    That makes cloudpickle send their code along, and the next load see any edit.
    """
    if not path.is_file():
        raise UsageError(f"there is no file {path}.")
    source, folder = path.read_bytes(), str(path.parent)
    sys.path.insert(0, folder)
    known = set(sys.modules)
    try:
        code = provenance.imported_by(source)
        module = ModuleType(f"plugin_{provenance.digest([source, code.key])[:16]}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module
        exec(compile(source, path, "exec"), vars(module))
    finally:
        new = set(sys.modules) - known
        beside = {name for name in new if provenance.folder_of(sys.modules[name]) == folder}
        for name in new:
            if name.partition(".")[0] in beside:
                del sys.modules[name]
        sys.path.remove(folder)
    provenance.note_file(module.__name__, code, beside, folder)
    return module
