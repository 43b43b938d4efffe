"""The likelihood of what someone did, for many values of a learner's parameters at once."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ctaskfw.contracts.abilities import is_one_trial, offers, require_feedback
from ctaskfw.contracts.errors import Diverged
from ctaskfw.contracts.trials import Array
from ctaskfw.fitting.methods.free import Free
from ctaskfw.simulation import loops, onetrial, wholephase
from ctaskfw.simulation.agents import agent_of, driving
from ctaskfw.simulation.batches import Batch
from ctaskfw.simulation.compiled.calling import explained
from ctaskfw.simulation.log import Log
from ctaskfw.simulation.randomness import Role, Streams


class Likelihood:
    """Learning starts afresh in each block, and every candidate meets the same random streams."""

    def __init__(self, free: Free, blocks: Sequence[Log], streams: Streams) -> None:
        for feedback in sorted({kind for block in blocks for kind in block.feedback}):
            require_feedback(free.learner, feedback)
        kind = _OneTrialBlock if is_one_trial(type(free.learner)) else _WholePhaseBlock
        self._free = free
        self._blocks = [kind(free, block, streams, n) for n, block in enumerate(blocks)]
        self._starts = np.cumsum([0, *map(len, blocks)])
        self.trials = int(self._starts[-1])

    def __call__(self, values: Array, lengths: Array | None = None) -> Array:
        """For each row of values, the negative log-likelihood of the first so many trials. It is
        infinite where the learner diverges, or refuses the values."""
        values, total = np.ascontiguousarray(values), np.zeros(len(values))
        lengths = np.full(len(values), self.trials) if lengths is None else lengths
        for block, start in zip(self._blocks, self._starts, strict=False):
            total += block.surprises(values, np.minimum(lengths - start, len(block.log)))
        return total

    def logs(self, values: Array, verify: bool = True) -> list[Log]:
        """The blocks, with the probabilities and latents at these values, until the next call.

        With `verify`, it skips a learner that would be another model when taken trial by trial.
        """
        for block in self._blocks:
            block.fill(values, verify)
        return [block.log for block in self._blocks]

    def is_stable(self, values: Array) -> bool:
        """Would a run accept these values? One given sequence may have a likelihood even if not."""
        try:
            learner = self._free.at(values)
            for block in self._blocks:
                block.require_stable(learner)
        except (Diverged, ValueError):
            return False
        return True


class _Block:
    def __init__(self, free: Free, log: Log, streams: Streams, number: int) -> None:
        self._free = free
        latents = onetrial.latents_of(free.learner) if is_one_trial(type(free.learner)) else ()
        self.log = log.for_learner(latents)
        self._init = onetrial.from_here(streams(Role.INIT, number))
        self._learn = onetrial.from_here(streams(Role.LEARN, number))

    def surprises(self, values: Array, lengths: Array) -> Array:
        found = np.zeros(len(values))
        for n in np.flatnonzero(lengths > 0):
            try:
                learner = self._free.at(values[n])
            except ValueError:  # The values are each valid, but not together.
                found[n] = np.inf
                continue
            try:
                found[n] = self._surprise(learner, lengths[n : n + 1])
            except Diverged:
                found[n] = np.inf
        return found

    def fill(self, values: Array, verify: bool) -> None:
        self._surprise(self._free.at(values), np.array([len(self.log)]))

    def require_stable(self, learner: Any) -> None:
        if offers(learner, "require_stable"):
            learner.require_stable(self.log.space)

    def _surprise(self, learner: Any, length: Array) -> float:
        raise NotImplementedError


class _OneTrialBlock(_Block):
    def __init__(self, free: Free, log: Log, streams: Streams, number: int) -> None:
        super().__init__(free, log, streams, number)
        self._batch = Batch.of(free.learner, free.named(free.middle), self.log, self._init)

    def surprises(self, values: Array, lengths: Array) -> Array:
        found = self._batch(values, lengths) if self._batch else None
        if found is None:  # One by one, which also shows an error with its line.
            self._batch = None
            return super().surprises(values, lengths)
        return found

    def fill(self, values: Array, verify: bool) -> None:
        if np.isinf(self.surprises(values[None], np.array([len(self.log)]))[0]):
            super().fill(values, verify)  # It raises the cause.

    def _surprise(self, learner: Any, length: Array) -> float:
        def work() -> float:
            state = onetrial.first_state(learner, self.log.space, self._init())
            columns = self.log.columns
            agent = agent_of(learner, state, columns, self._learn)
            chosen = columns.responses, columns.probabilities
            return float(driving(loops.surprise, agent)(*chosen, int(length[0])))

        return explained(work)


class _WholePhaseBlock(_Block):
    def __init__(self, free: Free, log: Log, streams: Streams, number: int) -> None:
        super().__init__(free, log, streams, number)
        self._retracers: dict[int, tuple[Callable[..., None], Array]] = {}

    def fill(self, values: Array, verify: bool) -> None:
        self._retrace(self._free.at(values), len(self.log), verify)

    def require_stable(self, learner: Any) -> None:
        super().require_stable(learner)
        state = learner.init(self.log.space, self._init())
        for _, trials in wholephase.stretches(self.log):
            state = learner.learn(state, trials, self._learn()) if trials else state

    def _surprise(self, learner: Any, length: Array) -> float:
        places = self._retrace(learner, int(length[0]), verify=False)
        chances = self.log.columns.probabilities.take(places)
        return -float(np.log(np.maximum(chances, loops.FLOOR)).sum())

    def _retrace(self, learner: Any, length: int, verify: bool) -> Array:
        """Returns the places of the choices among the probabilities."""
        if length not in self._retracers:
            head = self.log[:length]
            made = np.flatnonzero(head.responses >= 0)
            places = made * head.space.n_responses + head.responses[made]
            self._retracers[length] = wholephase.Retracer(head), places
        retrace, places = self._retracers[length]
        retrace(learner, learner.init(self.log.space, self._init()), self._learn(), verify)
        return places
