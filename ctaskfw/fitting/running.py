"""Running fits on the same engine and store as a matrix."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import Parameter, spell
from ctaskfw.engine.executors import executor
from ctaskfw.engine.folder import open_folder
from ctaskfw.engine.scheduling import Engine, Work, key_for
from ctaskfw.engine.scores import Found
from ctaskfw.fitting.fits import Fit, Fits
from ctaskfw.fitting.search import Free
from ctaskfw.matrix import descriptions
from ctaskfw.matrix.cells import distinct
from ctaskfw.provenance.digests import Sources, digest
from ctaskfw.registry.discovery import Registry
from ctaskfw.registry.resolve import Choice, choose
from ctaskfw.reporting import outputs
from ctaskfw.results import tidy
from ctaskfw.results.setting import Setting

_FILES = "fits.csv", "comparison.csv", outputs.MANIFEST, outputs.REPORT


@attrs.frozen
class Fitter:
    registry: Registry
    seed: int
    starts: int
    jobs: int | None
    scheduler: Any
    out: str | Path | None

    def __attrs_post_init__(self) -> None:
        Parameter("seed", 0, int, 0).check(self.seed)
        Parameter("starts", 1, int, 1, 1000).check(self.starts)

    def learners(self, wanted: Any) -> list[Choice]:
        if not (
            found := distinct("learner", map(_marked, choose("learner", wanted, self.registry)), {})
        ):
            raise UsageError("Give at least one learner (-l).")
        return found

    def run(
        self,
        learners: list[Choice],
        targets: Mapping[tuple[str, ...], Any],
        compute: Callable[[Free, Any], Callable[[int], Found]],
        runs: int,
        arguments: Mapping[str, Any],
        **described: Any,
    ) -> Fits:
        """Fit each learner to each target. `arguments` are for the manifest, the rest for Fits."""
        limits.require(len(learners) * len(targets), limits.FITS, "fits")
        sources = Sources()
        codes = {each: sources.behind(each.plugin) for each in learners}
        free = {each: Free.of(each) for each in learners}
        with (
            executor(self.jobs, self.scheduler) as where,
            open_folder(self.out, _FILES) as (store, folder),
        ):
            works, keys = {}, {}
            for name, target in targets.items():
                content = digest(target)
                for each in learners:
                    parts = (
                        described["kind"] == "curves",
                        self.seed,
                        self.starts,
                        content,
                        each.label.name,
                        free[each],
                        codes[each].key,
                    )
                    key = keys[name, each] = key_for(where, *parts)
                    works[key] = Work.single(key, compute(free[each], target), codes[each])
            engine = Engine(store, where)
            engine.complete(list(works.values()), runs)
            found = [
                Fit(name, each.label, key, stop.status, stop.reason, None)
                if (stop := engine.stops.get(key))
                else Fit(name, each.label, key, "done", "", store.scores(key, runs))
                for (name, each), key in keys.items()
            ]
            fits = Fits(
                fits=found,
                setting=Setting.now(self.seed, runs, self.registry, codes.values()),
                reused=sum(engine.reused[key] == runs for key in keys.values()),
                folder=folder.path if folder else None,
                **described,
            )
            if folder:
                store.describe(descriptions.of_fits(fits))
                folder.write("fits.csv", tidy.as_csv(fits.rows()))
                folder.write("comparison.csv", tidy.as_csv(fits.comparison()))
                folder.write(outputs.MANIFEST, [self._manifest(fits, arguments).encode()])
                outputs.write_report(fits, folder)
                folder.remove_outdated()
        return fits

    def _manifest(self, fits: Fits, arguments: Mapping[str, Any]) -> str:
        import tomli_w

        record = {key: value for key, value in arguments.items() if value is not None}
        record |= {"starts": self.starts, "seed": self.seed, "plugins": fits.setting.plugins}
        record["learners"] = [
            {"name": label.source, **dict(label.values)} for label in fits.learners
        ]
        return tomli_w.dumps({"fit": record, "versions": fits.setting.versions})


def _marked(learner: Choice) -> Choice:
    """Its label shows each free parameter's range, in place of the default that is not used."""
    label = learner.label
    for name, (low, high) in Free.of(learner).ranges.items():
        label = label.with_value(name, f"fitted in {spell(low)} to {spell(high)}")
    return attrs.evolve(learner, label=label)
