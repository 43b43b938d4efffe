"""Where a plugin's code comes from."""

import sys
from pathlib import Path

import attrs

from ctaskfw.provenance.libraries import CORE
from ctaskfw.provenance.reads import Reads, place_of


@attrs.frozen
class Origin:
    """The top-level `packages` and the plugin `files` behind some plugins. `reads` is what those
    files read when they were loaded. Only work of one origin shares a process."""

    packages: frozenset[str] = frozenset()
    files: frozenset[Path] = frozenset()
    reads: Reads = attrs.field(factory=Reads, eq=False)

    @classmethod
    def of(cls, plugin: type) -> "Origin":
        tops = {base.__module__.partition(".")[0] for base in plugin.__mro__}
        return cls(frozenset((tops & sys.modules.keys()) - sys.stdlib_module_names - {CORE}))

    def __or__(self, other: "Origin") -> "Origin":
        return Origin(
            self.packages | other.packages, self.files | other.files, self.reads | other.reads
        )

    @property
    def folders(self) -> list[str]:
        """Paths that start in these may move with the project."""
        script = getattr(sys.modules["__main__"], "__file__", None)
        own = [str(file.parent) for file in sorted(self.files)]
        if script and "__main__" in self.packages:
            own.append(str(Path(script).resolve().parent))
        packages = (place_of(name) for name in sorted(self.packages - {"__main__"}))
        return [*own, *filter(None, packages), str(Path.cwd())]
