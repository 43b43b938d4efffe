"""Computes what the store lacks, in pieces that are saved as they finish."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.trials import Array
from ctaskfw.engine.executors import Executor
from ctaskfw.engine.progress import progress_bar
from ctaskfw.engine.reuse import Reuse
from ctaskfw.engine.scores import Scores, Stop
from ctaskfw.engine.store import Store, Version
from ctaskfw.engine.work import Work, timed
from ctaskfw.provenance.reads import Reads

_PIECE_SECONDS = 0.25
_MOST_RUNS = 2048


@attrs.frozen(eq=False)
class Done:
    """How one named part of the work ended. `reused` counts runs that were in the store."""

    key: str
    scores: Scores | None
    stop: Stop
    reused: int


@attrs.define(eq=False)
class _Progress:
    """`missing` is names × runs. After a mishap the names go `alone`, to find the one to blame."""

    work: Work
    missing: Array
    size: int = 1
    alone: bool = False
    pickled: tuple[Sequence[str], bytes] = (), b""

    def payload(self, names: Sequence[str]) -> bytes:
        from ctaskfw.engine.pickling import dumps

        if self.pickled[0] != names:
            self.pickled = names, dumps(partial(timed, self.work.only(names)))
        return self.pickled[1]

    def take(self) -> "_Piece":
        first = int(self.missing.any(axis=0).argmax())
        rows = np.flatnonzero(self.missing[:, first])[: 1 if self.alone else None]
        alike: Any = self.missing[rows, first : first + min(self.size, _MOST_RUNS)].all(axis=0)
        runs = range(first, first + (len(alike) if alike.all() else int(alike.argmin())))
        self.missing[rows, runs.start : runs.stop] = False
        return _Piece(self, rows, runs, self.alone)


@attrs.frozen(eq=False)
class _Piece:
    of: _Progress
    rows: Array
    runs: range
    alone: bool

    @property
    def names(self) -> list[str]:
        names = list(self.of.work.given)
        return [names[row] for row in self.rows]


@attrs.define
class Engine:
    store: Store
    executor: Executor
    reuse: Reuse
    notices: dict[str, None] = attrs.field(factory=dict)
    _versions: dict[str, Version] = attrs.field(factory=dict)
    _stops: dict[str, Stop] = attrs.field(factory=dict)
    _reused: dict[str, int] = attrs.field(factory=dict)
    _waiting: deque[_Progress] = attrs.field(factory=deque)
    _running: dict[Future[Any], _Piece] = attrs.field(factory=dict)
    _settled: int = 0

    def complete(self, works: Sequence[Work], runs: int) -> dict[str, Done]:
        """Compute so many runs of each work, and say by name how every part ended."""
        # Work of one origin goes together, so that its processes are not started over and over.
        order = {origin: n for n, origin in enumerate(dict.fromkeys(w.origin for w in works))}
        for work in sorted(works, key=lambda work: order[work.origin]):
            self._waiting.append(_Progress(work, self._missing(work, runs)))
        total = sum(int(progress.missing.sum()) for progress in self._waiting)
        self._settled = 0
        with progress_bar(total) as show:
            self._fill()
            while self._running:
                done, _ = wait(self._running, timeout=0.5, return_when=FIRST_COMPLETED)
                for future in done:
                    self._collect(future)
                self._fill()
                self.store.save()
                show(self._settled)
        return {name: self._done(name, runs) for work in works for name in work.given}

    def _done(self, name: str, runs: int) -> Done:
        key, stop = self._versions[name].key, self._stops.get(name)
        scores = None if stop else self.store.scores(key, runs)
        return Done(key, scores, stop or Stop("done", ""), self._reused[name])

    def _missing(self, work: Work, runs: int) -> Array:
        missing = np.ones((len(work.given), runs), bool)
        for (name, given), row in zip(work.given.items(), missing, strict=True):
            version = self._versions[name] = self.reuse.version(name, given)
            for first, count in self.store.finished(version.key):
                row[first : first + count] = False
            self._reused[name] = runs - int(row.sum())
        return missing

    def _fill(self) -> None:
        cores = max(1, self.executor.cores())
        # One piece more for each core, so that none waits while we save.
        while self._waiting and len(self._running) < (2 * cores if self.executor.submit else 1):
            progress = self._waiting[0]
            if not progress.missing.any():
                self._waiting.popleft()
                continue
            piece = progress.take()
            self._running[self._submit(piece)] = piece
            if progress.size == 1 and len(self._waiting) > 1:
                # Its speed is not known yet; start on the next meanwhile.
                self._waiting.insert(2 * cores, self._waiting.popleft())

    def _submit(self, piece: _Piece) -> Future[Any]:
        work = piece.of.work
        future: Future[Any] = Future()
        try:
            if self.executor.submit:
                return self.executor.submit(piece.of.payload(piece.names), work.origin, piece.runs)
            future.set_result((timed(work.only(piece.names), piece.runs), Reads()))
        except Exception as error:
            future.set_exception(error)
        return future

    def _collect(self, future: Future[Any]) -> None:
        piece = self._running.pop(future)
        progress = piece.of
        try:
            (outcomes, seconds, notices), reads = future.result()
            self.notices |= dict.fromkeys(notices)
        except Exception as error:
            # The worker may have been killed from outside, or one name may have spoilt it for all.
            if not piece.alone:
                self._retry(piece)
                return
            outcomes, seconds = dict.fromkeys(piece.names, Stop.of(error)), _PIECE_SECONDS
            reads = Reads()
        if conflict := self.reuse.conflict(reads):
            outcomes = dict.fromkeys(piece.names, Stop("failed", conflict))
        progress.size = max(1, int(_PIECE_SECONDS * len(piece.runs) / max(seconds, 1e-6)))
        finished = []
        for row, name in zip(piece.rows, piece.names, strict=True):
            self._settled += len(piece.runs)
            if isinstance(outcomes[name], Stop):
                self._stops.setdefault(name, outcomes[name])
                self._settled += int(progress.missing[row].sum())
                progress.missing[row] = False
            else:
                finished.append((self._versions[name], outcomes[name]))
        self.store.add(finished, progress.work.origin.reads | reads)

    def _retry(self, piece: _Piece) -> None:
        for row, name in zip(piece.rows, piece.names, strict=True):
            piece.of.missing[row, piece.runs.start : piece.runs.stop] = name not in self._stops
        piece.of.alone = True
        self._waiting.appendleft(piece.of)
