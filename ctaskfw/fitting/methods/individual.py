"""One learner and one subject: the best parameters, or given ones, and what follows from them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.abilities import is_one_trial
from ctaskfw.contracts.errors import Diverged, Skip
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Found, as_found
from ctaskfw.fitting.methods import freerun
from ctaskfw.fitting.methods.free import Free
from ctaskfw.fitting.methods.likelihood import Likelihood
from ctaskfw.fitting.methods.search import (
    RIVAL,
    STARTS,
    Minima,
    hessian,
    minimise,
    sample_size,
    thorough,
)
from ctaskfw.fitting.people.subject import Subject
from ctaskfw.simulation.log import miss
from ctaskfw.simulation.loops import FLOOR
from ctaskfw.simulation.randomness import Role, Streams
from ctaskfw.simulation.runs import naming_the_rate

_NEAR = 1e-3  # On the search scale.


@attrs.frozen(eq=False)
class Individual:
    free: Free
    subject: Subject
    seed: int
    simulations: int

    @np.errstate(all="ignore")
    def fit(self, starts: int) -> Found:
        """To all the choices, and to the earlier half, which is then tested on the later half."""
        free, likelihood = self.free, self.likelihood()
        half = self._half()
        best, early = self._search(likelihood, [likelihood.trials, half], starts)
        if not likelihood.is_stable(free.values(*early[:2])):  # It would be no use as a forecast.
            (early,) = self._search(likelihood, [half], starts, stable=True)
        point, whole, converged = best
        values, forecast = free.values(point, whole), free.values(*early[:2])
        edges = self._edges(likelihood, point, whole)
        return self._described(likelihood, values, forecast) | as_found(
            on_bound=dict(zip(free.ranges, edges, strict=True)),
            se=self._standard_errors(likelihood, values, edges),
            converged=converged,
        )

    @np.errstate(all="ignore")
    def score(self, given: Mapping[str, Any], **known: Any) -> Found:
        """At the given values, which may also set parameters that are not free."""
        others = {name: value for name, value in given.items() if name not in self.free.ranges}
        free = attrs.evolve(self.free, learner=attrs.evolve(self.free.learner, **others))
        scorer = attrs.evolve(self, free=free)
        values = np.array([given[n] for n in free.ranges], float)
        numbers = {name: v for name, v in others.items() if isinstance(v, int | float)}
        found = scorer._described(scorer.likelihood(), values, values)
        return found | as_found(**{"converged": True, "given": numbers} | known)

    def evidence(self) -> Found:
        """With no free parameter, the evidence is the likelihood."""
        found = self.score({})
        return found | as_found(log_evidence=-found["", "nll"], log_evidence_se=0)

    def likelihood(self) -> Likelihood:
        if not (self.subject.column("responses") >= 0).any():
            raise Skip("the subject made no choice")
        likelihood = Likelihood(self.free, self.subject.blocks, Streams(self.seed, 0))
        # Now, so that a learner of whole phases is skipped without a long wait. If it diverges
        # there, and that is a fault, we meet it again.
        if not is_one_trial(type(self.free.learner)):
            with suppress(Diverged, ValueError):
                likelihood.logs(self.free.middle)
        return likelihood

    def _half(self) -> int:
        """The trials up to the middle choice."""
        made = np.flatnonzero(self.subject.column("responses") >= 0)
        return int(made[(len(made) - 1) // 2]) + 1

    def _search(
        self, likelihood: Likelihood, lengths: list[int], starts: int, stable: bool = False
    ) -> list[tuple[Array, int, bool]]:
        """For each length of the data: the best point, its whole numbers, and its convergence."""
        free, wholes = self.free, len(self.free.whole_values)
        by_problem = np.repeat(lengths, wholes)

        def loss(points: Array, problems: Array) -> Array:
            values = free.values(points, problems % wholes)
            found = likelihood(values, by_problem[problems])
            if stable:
                found[[not likelihood.is_stable(each) for each in values]] = np.inf
            return found

        rng, size = Streams(self.seed, 0)(Role.SEARCH), int((~free.is_whole).sum())

        def search(problems: Array, starts: int) -> Minima:
            return minimise(
                loss, problems, free.sample(sample_size(starts, size), rng), starts, rng
            )

        found = search(np.arange(len(by_problem)), min(starts, STARTS.default))
        # Fewer starts than usual get no more. A forecast need not be from the very best fit.
        if starts >= STARTS.default and lengths[0] == likelihood.trials:
            wanted = np.where(found.doubtful[:wholes], max(starts, thorough(size)), starts)
            is_close = found.losses[:wholes] <= found.losses[:wholes].min() + RIVAL
            if len(again := np.flatnonzero(is_close & (wanted > STARTS.default))):
                found = found.best_with(search(again, wanted[again].max() - STARTS.default), again)
        best = found.losses.reshape(-1, wholes).argmin(axis=1) + wholes * np.arange(len(lengths))
        return [(found.points[n], int(n % wholes), bool(found.converged[n])) for n in best]

    def _edges(self, likelihood: Likelihood, point: Array, whole: int) -> Array:
        """Which parameters ended on a bound, or at the edge of divergence."""
        free, (low, high) = self.free, self.free.bounds
        values = free.values(point, whole)
        edges = (values == low) | (values == high)
        sides = point + _NEAR * np.concatenate([np.eye(len(point)), -np.eye(len(point))])
        beyond = ((sides < 0) | (sides > 1)).any(axis=1)
        beyond |= np.isinf(likelihood(free.values(sides.clip(0, 1), whole)))
        edges[~free.is_whole] = beyond.reshape(2, -1).any(axis=0)
        return np.asarray(edges)

    def _standard_errors(
        self, likelihood: Likelihood, values: Array, edges: Array
    ) -> dict[str, float]:
        """From the curvature of the likelihood, for the parameters that lie inside their ranges."""
        inside, (low, high) = ~edges & ~self.free.is_whole, self.free.bounds
        room = np.minimum(values - low, high - values)[inside]

        def loss(points: Array) -> Array:
            candidates = np.tile(values, (len(points), 1))
            candidates[:, inside] = points
            return likelihood(candidates)

        if not inside.any():
            return {}
        curvature = hessian(loss, values[inside], 0.005 * room)
        scaled = curvature * np.outer(room, room)
        if not np.isfinite(scaled).all() or np.linalg.eigvalsh(scaled)[0] < 1e-7:
            return {}  # The data do not pin them down.
        errors = room * np.sqrt(np.diag(np.linalg.inv(scaled)))
        return dict(zip(np.array(list(self.free.ranges))[inside], errors, strict=True))

    def _described(self, likelihood: Likelihood, values: Array, forecast: Array) -> Found:
        free, subject, half = self.free, self.subject, self._half()
        choices, best = subject.column("responses"), subject.column("best")
        made, later = choices >= 0, int((choices[half:] >= 0).sum())
        ends = likelihood(
            np.array([values, forecast, forecast]), np.array([likelihood.trials] * 2 + [half])
        )
        with naming_the_rate(free.learner):
            logs = likelihood.logs(values)
        probabilities = np.concatenate([log.probabilities for log in logs])
        latents = {
            f"latent[{name}]": np.concatenate([log.latents[name] for log in logs])
            for name in logs[0].latent_names
        }
        errors = np.where(made & (best >= 0), [choices != best, miss(probabilities, best)], np.nan)
        return as_found(
            parameter=free.named(values),
            n=made.sum(),
            nll=ends[0],
            later_n=later,
            # Parameters that diverge on the later trials predict none of them.
            later_nll=ends[1] - ends[2] if np.isfinite(ends[1]) else -later * np.log(FLOOR),
            stable=likelihood.is_stable(values),
            errors=errors.astype(np.float32),
            probabilities=probabilities,
            **latents,
            **freerun.summary(free.at(values), subject, self.seed, self.simulations),
        )
