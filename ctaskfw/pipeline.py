"""The way from a command to its results and their files. Runs and fits both take it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import attrs

from ctaskfw.contracts.parameters import Parameter
from ctaskfw.engine.executors import executor
from ctaskfw.engine.folder import Folder, open_folder
from ctaskfw.engine.reuse import Reuse
from ctaskfw.engine.scheduling import Done, Engine
from ctaskfw.engine.work import Work
from ctaskfw.registry.discovery import Registry
from ctaskfw.reporting import outputs
from ctaskfw.results.delivery import Delivery
from ctaskfw.results.setting import Setting

R = TypeVar("R", bound=outputs.Reportable)


@attrs.frozen
class Options:
    """What every command that does work takes."""

    registry: Registry
    seed: int = attrs.field()
    jobs: int | None
    scheduler: Any
    out: str | Path | None

    @seed.validator
    def _is_a_seed(self, _: object, seed: int) -> None:
        Parameter("seed", 0, int, 0).check(seed)


@attrs.define
class Pipeline:
    """`complete` does work, and `deliver` stores and writes what it came to."""

    options: Options
    _engine: Engine
    _folder: Folder | None
    _packages: set[str] = attrs.field(factory=set)

    @property
    def cores(self) -> int:
        return max(1, self._engine.executor.cores())

    @property
    def can_reuse(self) -> bool:
        """If not, there is no need to take digests of the plugins and the data."""
        return bool(self._folder and self._engine.executor.submit)

    def complete(self, works: Sequence[Work], runs: int) -> dict[str, Done]:
        self._packages.update(*(work.origin.packages for work in works))
        with outputs.loading_meanwhile(self._folder if self._engine.executor.submit else None):
            return self._engine.complete(works, runs)

    def setting(self, runs: int) -> Setting:
        libraries = self._engine.reuse.libraries
        return Setting.now(
            self.options.seed, runs, self.options.registry, self._packages, libraries
        )

    def deliver(
        self, results: R, reused: int, files: Callable[[Path], Mapping[str, Iterable[bytes]]]
    ) -> R:
        """`files` gives the content of the tables and the manifest, for a folder."""
        folder, news = self._folder, [*self._engine.notices, *self._engine.reuse.news]
        if folder:
            self._engine.store.describe(results.describe())
            for name, parts in files(folder.path).items():
                folder.write(name, parts)
            outputs.write_report(results, folder)
            folder.replace_all()
            news += folder.news
        return results.delivered(Delivery(reused, folder.path if folder else None, news))


@contextmanager
def pipeline(options: Options, tables: Iterable[str]) -> Iterator[Pipeline]:
    """It fails before any work if the `tables` could not be written."""
    reserved = [*tables, outputs.MANIFEST, outputs.REPORT]
    places = {file.name: str(file.parent) for file in options.registry.files}
    with (
        executor(options.jobs, options.scheduler) as where,
        open_folder(options.out, reserved) as (store, folder),
    ):
        reuse = Reuse(store, places, allowed=where.submit is not None)
        yield Pipeline(options, Engine(store, where, reuse), folder)
