"""Running work in processes of its own, so that a crash, or Ctrl-C, costs only that work.

A thread of this process, or of a Dask worker, hands each call to an idle child process. That is
one code path for laptop and cluster, with one BLAS thread for each core on both. A child serves
plugins of one origin, so all that it has ever read is theirs.
"""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ctaskfw.engine import serving
from ctaskfw.provenance.origins import Origin
from ctaskfw.provenance.reads import Reads

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_ENVIRONMENT = dict.fromkeys(_THREAD_LIMITS, "1") | {"JOBLIB_MULTIPROCESSING": "0"}
_IDLE_SECONDS = 300
_SPARE_CHILDREN = 3  # Of other origins.


class Crashed(Exception):
    """The child process died."""


_lock = threading.Lock()
_idle: list[tuple[Any, object]] = []
_busy: dict[Any, str] = {}
atexit.register(_idle.clear)  # Any later, and loky's own clean-up finds its modules gone.


def isolated(command: str, payload: bytes, origin: Origin, *arguments: Any) -> tuple[Any, Reads]:
    """Call the pickled function in a child process. Returns its result, and all that the child
    has read."""
    from loky import BrokenProcessPool

    try:
        try:
            with _child(command, origin) as child:
                return child.submit(serving.call, payload, *arguments).result()  # type: ignore[no-any-return]
        except serving.Outdated:
            with _child(command, origin, fresh=True) as child:
                return child.submit(serving.call, payload, *arguments).result()  # type: ignore[no-any-return]
    except BrokenProcessPool as error:
        raise Crashed("its process died: it crashed, exited or ran out of memory") from error


def kill_busy(command: str) -> None:
    with _lock:
        children = [child for child, owner in _busy.items() if owner == command]
    for child in children:
        child.shutdown(wait=False, kill_workers=True)


@contextmanager
def _child(command: str, origin: Origin, fresh: bool = False) -> Iterator[Any]:
    surroundings = origin, list(sys.path), os.getcwd(), dict(os.environ)  # noqa: PTH109
    with _lock:
        fitting = [pair for pair in _idle if pair[1] == surroundings and not fresh]
        if fitting:
            _idle.remove(fitting[-1])
        elif len(_idle) >= _SPARE_CHILDREN:
            _idle.pop(0)[0].shutdown(wait=False)
        child = fitting[-1][0] if fitting else _start(origin)
        _busy[child] = command
    try:
        yield child
    except BaseException:
        child.shutdown(wait=False, kill_workers=True)
        raise
    else:
        _idle.append((child, surroundings))
    finally:
        with _lock:
            del _busy[child]


def _start(origin: Origin) -> Any:
    import multiprocessing
    from multiprocessing import resource_tracker

    from loky import ProcessPoolExecutor

    # Dask's workers are daemons, which may not have children. Ours end with their parent.
    multiprocessing.current_process().daemon = False
    child = ProcessPoolExecutor(
        1,
        timeout=_IDLE_SECONDS,
        env=_ENVIRONMENT,
        initializer=serving.begin,
        initargs=[os.getpid(), origin],
    )
    if os.name == "posix":
        # The child inherits this thread's mask, so Ctrl-C cannot catch it while it starts.
        # The tracker would clear the mask if it started later.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    return child
