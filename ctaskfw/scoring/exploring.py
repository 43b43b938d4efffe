"""An effect across a learner's parameter space."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.abilities import declared_names
from ctaskfw.contracts.effect import Effect
from ctaskfw.contracts.errors import Diverged, NotFinite
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.scores import Found, Scores, Stop, as_found
from ctaskfw.fitting.methods.free import Free
from ctaskfw.fitting.methods.search import latin_hypercube
from ctaskfw.matrix.job import Job, Part
from ctaskfw.registry.discovery import Registry
from ctaskfw.registry.resolve import Resolved, resolve, tasks_of
from ctaskfw.scoring.verdicts import SURE, Finding, finding
from ctaskfw.simulation.randomness import Role, Streams

DRAWS = 100
_FIRST_RUNS = 8
_DIVERGED = f"{Diverged.__name__}:", f"{NotFinite.__name__}:"


@attrs.frozen(eq=False)
class Trier:
    """Runs an effect's tasks in this process, with the same runs as a scorecard has."""

    effect: Effect
    tasks: Mapping[str, Any]
    evaluators: Mapping[str, Mapping[str, Any]]
    seed: int

    @classmethod
    def of(cls, effect: Resolved, registry: Registry, seed: int) -> "Trier":
        tasks = {group: task.plugin for group, task in tasks_of(effect, registry).items()}

        def evaluators(task: Any) -> dict[str, Any]:
            named = (
                "error",
                *declared_names(effect.plugin, "evaluators"),
                *declared_names(task, "measures"),
            )
            return {str(x.label): x.plugin for x in resolve("evaluator", named, registry)}

        return cls(effect.plugin, tasks, {g: evaluators(task) for g, task in tasks.items()}, seed)

    def __call__(self, learner: Any, runs: int, hasty: bool = False) -> Finding:
        """If it is `hasty`, it stops as soon as the size is plainly on one side of the least."""
        jobs = {
            group: Job(task, self.seed, [Part(learner, self.evaluators[group])])
            for group, task in self.tasks.items()
        }
        pieces: dict[tuple[str, str], list[Any]] = {}
        done, wanted = 0, min(runs, _FIRST_RUNS) if hasty else runs
        while True:
            for group, job in jobs.items():
                for key, piece in job(range(done, wanted)).items():
                    pieces.setdefault((group, key), []).append(piece)
            ends: dict[str, list[Scores | Stop]] = {group: [] for group in jobs}
            for (group, _), own in pieces.items():
                ends[group].append(
                    own[-1] if isinstance(own[-1], Stop) else Scores.join(own, wanted)
                )
            found = finding(self.effect, ends)
            if wanted == runs or self._is_plain(found):
                return found
            done, wanted = wanted, min(runs, 3 * wanted)

    def _is_plain(self, found: Finding) -> bool:
        margins = [(each.size - self.effect.least, SURE * each.sem) for each in found.differences]
        return all(gap >= doubt for gap, doubt in margins) or any(
            -gap > doubt for gap, doubt in margins
        )


def has_diverged(found: Finding) -> bool:
    return found.verdict == "failed" and found.reason.startswith(_DIVERGED)


@attrs.frozen(eq=False, slots=False)
class Exploration:
    """Work for the engine, in which each run is a draw of the parameters. A draw at which the
    learner diverges, or that it refuses, has no `shows`."""

    name: str
    trier: Trier
    free: Free
    runs: int

    def only(self, names: object) -> "Exploration":
        return self

    def __call__(self, draws: range) -> dict[str, Scores | Stop]:
        found: list[Found] = []
        for values in self._values[draws.start : draws.stop]:
            named = self.free.named(values)
            try:
                learner = self.free.at(values)
            except ValueError:  # The values are each valid, but not together.
                found.append(as_found(parameter=named))
                continue
            each = self.trier(learner, self.runs, hasty=True)
            if each.verdict == "failed" and not has_diverged(each):
                return {self.name: Stop("failed", f"at {learner!r}: {each.reason}")}
            shows = {"shows": bool(each)} if each.differences else {}
            found.append(as_found(parameter=named, **shows))
        return {self.name: Scores.of(draws.start, found)}

    @cached_property
    def _values(self) -> Array:
        """A Latin hypercube over the ranges, the same for every effect."""
        places = latin_hypercube(DRAWS, len(self.free), Streams(self.trier.seed, 0)(Role.SEARCH))
        return self.free.from_logits(np.log(places / (1 - places)))
