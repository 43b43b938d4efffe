"""Fits as work for the pipeline."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import attrs

from ctaskfw.contracts import limits
from ctaskfw.contracts.errors import UsageError
from ctaskfw.engine.scores import Found
from ctaskfw.engine.work import Work
from ctaskfw.fitting.fits import Fit, Fits, Name
from ctaskfw.fitting.methods.free import Free
from ctaskfw.pipeline import Options, Pipeline, pipeline
from ctaskfw.provenance.digests import digest
from ctaskfw.provenance.origins import Origin
from ctaskfw.registry.discovery import Registry
from ctaskfw.registry.manifests import command_manifest
from ctaskfw.registry.resolve import Resolved, distinct, resolve
from ctaskfw.reporting.outputs import MANIFEST
from ctaskfw.results import tidy

F = TypeVar("F", bound=Fits)


def fitted_learners(wanted: Any, registry: Registry) -> list[Resolved]:
    """Their labels say which parameters are free."""
    marked = (
        attrs.evolve(each, label=each.label.fitting(Free.ranges_of(each)))
        for each in resolve("learner", wanted, registry)
    )
    if not (found := distinct("learner", marked, {})):
        raise UsageError("Give at least one learner (-l).")
    return found


def with_chance(learners: list[Resolved], registry: Registry) -> list[Resolved]:
    has_it = any(learner.label.name == "chance" for learner in learners)
    return learners if has_it else learners + fitted_learners("chance", registry)


@attrs.frozen(eq=False)
class Request:
    """One learner to fit to one subject. `how` has all else that the fit depends on, apart from
    the data, whose digest is `data`. `origin` is that of any task."""

    subject: Name
    learner: Resolved
    how: Any
    data: str
    compute: Callable[[], Found]
    origin: Origin

    def work(self) -> Work:
        label = self.learner.label
        name = digest([self.subject, self.learner.name, label.free, self.how])
        given = {f"the learner {label.name}": self.learner.content, "the data": self.data}
        return Work.single(name, given, self.compute, self.learner.origin | self.origin)


@attrs.define
class Fitter:
    line: Pipeline
    _reused: set[str] = attrs.field(factory=set)

    def complete(self, requests: list[Request]) -> list[Fit]:
        limits.require(len(requests), limits.FITS, "fits")
        works = [request.work() for request in requests]
        done = self.line.complete(works, 1)
        self._reused |= {end.key for end in done.values() if end.reused}
        ends = (done[next(iter(work.given))] for work in works)
        return [
            Fit(
                each.subject,
                each.learner.label,
                end.key,
                end.stop.status,
                end.stop.reason,
                end.scores,
            )
            for each, end in zip(requests, ends, strict=True)
        ]

    def deliver(
        self, fits: F, command: str, arguments: Mapping[str, Any], learners: Sequence[Resolved] = ()
    ) -> F:
        """The rest is for the manifest, whose `learners` are by default all that were fitted."""
        labels = [each.label for each in learners] or fits.learners
        record = {**arguments, "learners": labels}

        def files(folder: Path) -> dict[str, Iterable[bytes]]:
            tables = {name: tidy.as_csv(rows) for name, rows in fits.files().items()}
            manifest = command_manifest(command, record, fits.setting, folder)
            return {**tables, MANIFEST: [manifest.encode()]}

        return self.line.deliver(fits, sum(fit.key in self._reused for fit in fits.done), files)


@contextmanager
def fitter(options: Options, tables: Sequence[str] = ()) -> Iterator[Fitter]:
    with pipeline(options, ["fits.csv", "comparison.csv", *tables]) as line:
        yield Fitter(line)
