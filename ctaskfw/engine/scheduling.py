"""Computes what the store lacks, in pieces that are saved as they finish. Runs and fits use it."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any

import attrs
import numpy as np

from ctaskfw.contracts.errors import Skip, explain
from ctaskfw.contracts.trials import Array
from ctaskfw.engine.executors import Executor
from ctaskfw.engine.progress import progress_bar
from ctaskfw.engine.scores import Found, Scores, Stop
from ctaskfw.engine.store import Store
from ctaskfw.provenance.digests import Code, digest

Compute = Callable[[range], Mapping[str, Scores | Stop]]
_PIECE_SECONDS = 0.25
_MOST_RUNS = 2048


@attrs.frozen(eq=False)
class Work:
    """`only(keys)` gives the function that computes runs for any of `keys`, which share labour."""

    keys: tuple[str, ...]
    only: Callable[[Sequence[str]], Compute]
    code: Code

    @classmethod
    def single(cls, key: str, compute: Callable[[int], Found], code: Code) -> "Work":
        """From a function that gives one run's numbers."""
        return cls((key,), lambda _: partial(_each_run, key, compute), code)


def _each_run(key: str, compute: Callable[[int], Found], runs: range) -> dict[str, Scores | Stop]:
    try:
        return {key: Scores.of(runs.start, list(map(compute, runs)))}
    except (Exception, SystemExit) as error:
        return {key: stop_for(error)}


def key_for(executor: Executor, *parts: Any) -> str:
    """This process may hold code older than its files, so what it computes is never reused."""
    return digest(parts) if executor.submit else secrets.token_hex(32)


def stop_for(error: BaseException) -> Stop:
    return Stop("skipped" if isinstance(error, Skip) else "failed", explain(error))


@attrs.define(eq=False)
class _Progress:
    """`missing` is keys × runs. After a mishap the keys go `alone`, to find the one to blame."""

    work: Work
    missing: Array
    size: int = 1
    alone: bool = False
    pickled: tuple[Sequence[str], bytes] = (), b""

    def payload(self, keys: Sequence[str]) -> bytes:
        import cloudpickle

        if self.pickled[0] != keys:
            self.pickled = keys, cloudpickle.dumps(partial(_timed, self.work.only(keys)))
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
    def keys(self) -> list[str]:
        return [self.of.work.keys[row] for row in self.rows]


def _timed(compute: Compute, runs: range) -> tuple[Any, float]:
    start = time.perf_counter()
    return compute(runs), time.perf_counter() - start


@attrs.define
class Engine:
    """After `complete`, `stops` says why any key is unfinished, and `reused` how many of each
    key's runs were in the store already."""

    store: Store
    executor: Executor
    stops: dict[str, Stop] = attrs.field(factory=dict)
    reused: dict[str, int] = attrs.field(factory=dict)
    _waiting: deque[_Progress] = attrs.field(factory=deque)
    _running: dict[Future[Any], _Piece] = attrs.field(factory=dict)
    _settled: int = 0

    def complete(self, works: Sequence[Work], runs: int) -> None:
        self._waiting.extend(_Progress(work, self._missing(work, runs)) for work in works)
        total = sum(int(progress.missing.sum()) for progress in self._waiting)
        with progress_bar(total) as show:
            self._fill()
            while self._running:
                done, _ = wait(self._running, timeout=0.5, return_when=FIRST_COMPLETED)
                finished = [pair for future in done for pair in self._collect(future)]
                self._fill()
                self.store.add(finished)
                show(self._settled)

    def _missing(self, work: Work, runs: int) -> Array:
        missing = np.ones((len(work.keys), runs), bool)
        for key, row in zip(work.keys, missing, strict=True):
            for first, count in self.store.finished(key):
                row[first : first + count] = False
            self.reused[key] = runs - int(row.sum())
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
                return self.executor.submit(piece.of.payload(piece.keys), work.code, piece.runs)
            future.set_result(_timed(work.only(piece.keys), piece.runs))
        except Exception as error:
            future.set_exception(error)
        return future

    def _collect(self, future: Future[Any]) -> Iterator[tuple[str, Scores]]:
        piece = self._running.pop(future)
        progress = piece.of
        try:
            outcomes, seconds = future.result()
        except Exception as error:
            # The worker may have been killed from outside, or one key may have spoilt it for all.
            if not piece.alone:
                self._retry(piece)
                return
            outcomes, seconds = dict.fromkeys(piece.keys, stop_for(error)), _PIECE_SECONDS
        progress.size = max(1, int(_PIECE_SECONDS * len(piece.runs) / max(seconds, 1e-6)))
        for row, key in zip(piece.rows, piece.keys, strict=True):
            self._settled += len(piece.runs)
            if isinstance(outcomes[key], Stop):
                self.stops.setdefault(key, outcomes[key])
                self._settled += int(progress.missing[row].sum())
                progress.missing[row] = False
            else:
                yield key, outcomes[key]

    def _retry(self, piece: _Piece) -> None:
        for row, key in zip(piece.rows, piece.keys, strict=True):
            piece.of.missing[row, piece.runs.start : piece.runs.stop] = key not in self.stops
        piece.of.alone = True
        self._waiting.appendleft(piece.of)
