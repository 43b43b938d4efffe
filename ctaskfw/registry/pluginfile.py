"""Loading a plugin from a file, so that workers need no copy of it."""

import sys
from pathlib import Path
from types import ModuleType

from ctaskfw.contracts.errors import UsageError
from ctaskfw.provenance import digests as provenance


def load_file(path: Path) -> ModuleType:
    """Run the file afresh.

    It and its helpers (the modules beside it, and single files elsewhere) are then taken out of
    `sys.modules`. That makes cloudpickle send their code along, and the next load see any edit.
    """
    if not path.is_file():
        raise UsageError(f"there is no file {path}.")
    source, folder = path.read_bytes(), str(path.parent)
    module = ModuleType(f"plugin_{provenance.digest(source)[:16]}")
    module.__file__ = str(path)
    sys.path.insert(0, folder)
    known = set(sys.modules)
    try:
        provenance.imported_by(source)  # This clears outdated bytecode.
        sys.modules[module.__name__] = module
        exec(compile(source, path, "exec"), vars(module))
        code = provenance.imported_by(source)  # Now, as the file may have added to sys.path.
    finally:
        new = set(sys.modules) - known
        helpers = {name for name in new if provenance.is_helper(sys.modules[name], folder)}
        for name in new:
            if name.partition(".")[0] in helpers:
                del sys.modules[name]
        sys.path.remove(folder)
    provenance.note_file(module.__name__, code, helpers, known, folder)
    return module
