"""Fitting subjects by each method, as requests to the engine."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.trials import Array
from ctaskfw.fitting import groups
from ctaskfw.fitting.fits import Fit
from ctaskfw.fitting.methods.free import Free
from ctaskfw.fitting.methods.hierarchy import LEAST_SUBJECTS, Hierarchy, Sample, fit_hierarchy
from ctaskfw.fitting.methods.individual import Individual
from ctaskfw.fitting.methods.sampling import sample
from ctaskfw.fitting.people.given import Given
from ctaskfw.fitting.people.subject import Subject
from ctaskfw.fitting.running import Fitter, Request
from ctaskfw.provenance.digests import digest
from ctaskfw.provenance.origins import Origin
from ctaskfw.registry.resolve import Resolved


class _Stopped(Exception):
    """A subject could not be fitted, and so neither can the group. Its argument is that Fit."""


@attrs.frozen(eq=False, slots=False)
class Estimator:
    """Fits come subject by subject, each with every learner. `origin` is that of any task."""

    fitter: Fitter
    learners: Sequence[Resolved]
    subjects: Sequence[Subject]
    simulations: int = 0
    origin: Origin = attrs.field(factory=Origin)

    def separately(self, starts: int) -> list[Fit]:
        return self.fitter.complete(
            [
                self._request(subject, learner, starts, partial(Individual.fit, starts=starts))
                for subject in self.subjects
                for learner in self.learners
            ]
        )

    def at(self, given: Given) -> list[Fit]:
        names = [subject.name for subject in self.subjects]
        values = {learner: given.of(learner, names) for learner in self.learners}
        return self.fitter.complete(
            [
                self._request(subject, learner, own[n], partial(Individual.score, given=own[n]))
                for n, subject in enumerate(self.subjects)
                for learner, own in values.items()
            ]
        )

    def hierarchically(self, group_of: Sequence[str]) -> tuple[list[Fit], list[list[Any]]]:
        """Each subject's fit, and the rows of group.csv."""
        members: dict[str, list[Subject]] = {}
        for subject, group in zip(self.subjects, group_of, strict=True):
            members.setdefault(group, []).append(subject)
        for group, own in members.items():
            if len(own) < LEAST_SUBJECTS:
                raise UsageError(
                    f"A hierarchical fit needs at least {LEAST_SUBJECTS} subjects"
                    + (f" in each group, and '{group}' has" if group else ", and the data have")
                    + f" {len(own)}."
                )
        fits: dict[tuple[Any, Any], Fit] = {}
        rows: list[list[Any]] = []
        for learner in self.learners:
            try:
                found = self._hierarchies(learner, members, rows)
            except _Stopped as stopped:
                (cause,) = stopped.args
                reason = f"{cause.reason} (subject {'+'.join(cause.subject)}, and so the group)"
                found = [attrs.evolve(cause, subject=s.name, reason=reason) for s in self.subjects]
            fits |= {(fit.subject, learner): fit for fit in found}
        return [fits[s.name, learner] for s in self.subjects for learner in self.learners], rows

    def _hierarchies(
        self, learner: Resolved, members: dict[str, list[Subject]], rows: list[list[Any]]
    ) -> list[Fit]:
        free = Free.of(learner, max(subject.largest_reward for subject in self.subjects))
        requests: list[Request] = []
        by_group, settled = {}, {}
        for number, (group, own) in enumerate(members.items()):
            if not len(free):
                requests += (
                    self._request(s, learner, "evidence", Individual.evidence) for s in own
                )
                continue
            rng = np.random.default_rng(self.fitter.line.options.seed)
            found = fit_hierarchy(partial(self._draw, learner, own), free.middle_logits, rng)
            requests += self._posteriors(learner, own, found)
            summary = zip(free.ranges.items(), found.mean, found.sd, found.mean_errors, strict=True)
            by_group[group] = {
                name: groups.Distribution.of_hierarchy(mean, sd, error, len(own), *span, number)
                for (name, span), mean, sd, error in summary
            }
            settled[group] = found.is_settled
        rows += groups.rows_of(str(learner.label), by_group, settled)
        return self.fitter.complete(requests)

    def _draw(
        self,
        learner: Resolved,
        subjects: list[Subject],
        mean: Array,
        sd: Array,
        count: int,
        turn: int,
    ) -> Sample:
        def request(subject: Subject) -> Request:
            stream = zlib.crc32(repr((subject.name, turn)).encode())
            how = tuple(mean.tolist()), tuple(sd.tolist()), count, stream
            return self._request(subject, learner, how, partial(sample, how))

        fits = self.fitter.complete(list(map(request, subjects)))
        for fit in fits:
            if not fit.scores:
                raise _Stopped(fit)
        return Sample(
            *(np.array([fit.arrays[name] for fit in fits]) for name in ("logits", "weights"))
        )

    def _posteriors(
        self, learner: Resolved, subjects: list[Subject], found: Hierarchy
    ) -> Iterator[Request]:
        free, (evidence, shares), settled = Free.of(learner), found.weighed, found.is_settled
        errors, effective = found.evidence_errors, found.effective_draws
        for n, subject in enumerate(subjects):
            logits = found.sample.logits[n].astype(float)
            values = free.from_logits(logits)
            mean = (shares[n] @ values).clip(*free.bounds)
            sd = np.sqrt(shares[n] @ (values - mean) ** 2)
            known: dict[str, Any] = {
                # Where parameters trade off, their means together can be a point that fits badly.
                "given": (typical := free.named(free.from_logits(shares[n] @ logits))),
                "typical": typical,
                "parameter": dict(zip(free.ranges, mean.tolist(), strict=True)),
                "se": dict(zip(free.ranges, sd.tolist(), strict=True)),
                "log_evidence": float(evidence[n]),
                "log_evidence_se": float(errors[n]),
                "effective_draws": float(effective[n]),
                "converged": bool(settled),
            }
            yield self._request(subject, learner, known, partial(Individual.score, **known))

    def _request(self, subject: Subject, learner: Resolved, how: Any, method: Any) -> Request:
        seed = self.fitter.line.options.seed
        one = Individual(Free.of(learner, subject.largest_reward), subject, seed, self.simulations)
        asked = seed, self.simulations, how
        data = self._digests[subject]
        return Request(subject.name, learner, asked, data, partial(method, one), self.origin)

    @cached_property
    def _digests(self) -> dict[Subject, str]:
        can_reuse = self.fitter.line.can_reuse
        return {subject: digest(subject) if can_reuse else "" for subject in self.subjects}
