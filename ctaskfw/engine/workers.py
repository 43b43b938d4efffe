"""Running work in processes of its own, so that a crash, or Ctrl-C, costs only that work.

A thread of this process, or of a Dask worker, hands each call to an idle child process. That is
one code path for laptop and cluster, with one BLAS thread for each core on both.
"""

import atexit
import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from ctaskfw.provenance import digests as provenance
from ctaskfw.provenance.digests import Code

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_IDLE_SECONDS = 300


class Crashed(Exception):
    """The child process died."""


class OtherCode(Exception):
    """The child process would not run the code that the results are filed under."""


_lock = threading.Lock()
_idle: list[tuple[Any, object]] = []
_busy: set[Any] = set()
atexit.register(_idle.clear)  # Any later, and loky's own clean-up finds its modules gone.


def isolated(payload: bytes, code: Code, *arguments: Any) -> Any:
    """Call the pickled function in a child process."""
    from loky import BrokenProcessPool

    try:
        try:
            with _child() as child:
                return child.submit(_call, payload, code, *arguments).result()
        except OtherCode:  # It may have imported the code before an edit.
            with _child(fresh=True) as child:
                return child.submit(_call, payload, code, *arguments).result()
    except BrokenProcessPool as error:
        raise Crashed("its process died: it crashed, exited or ran out of memory") from error


def kill_busy() -> None:
    with _lock:
        children = list(_busy)
    for child in children:
        child.shutdown(wait=False, kill_workers=True)


@contextmanager
def _child(fresh: bool = False) -> Iterator[Any]:
    surroundings = list(sys.path), os.getcwd(), dict(os.environ)  # noqa: PTH109
    with _lock:
        child, started_in = _idle.pop() if _idle else (None, None)
        if child and (fresh or started_in != surroundings):
            child.shutdown(wait=False)
            child = None
        child = child or _start()
        _busy.add(child)
    try:
        yield child
    except BaseException:
        child.shutdown(wait=False, kill_workers=True)
        raise
    else:
        _idle.append((child, surroundings))
    finally:
        with _lock:
            _busy.discard(child)


def _start() -> Any:
    import multiprocessing
    from multiprocessing import resource_tracker

    from loky import ProcessPoolExecutor

    # Dask's workers are daemons, which may not have children. Ours end with their parent.
    multiprocessing.current_process().daemon = False
    single = dict.fromkeys(_THREAD_LIMITS, "1")
    child = ProcessPoolExecutor(
        1, timeout=_IDLE_SECONDS, env=single, initializer=_serve, initargs=[os.getpid()]
    )
    if os.name == "posix":
        # The child inherits this thread's mask, so Ctrl-C cannot catch it while it starts.
        # The tracker would clear the mask if it started later.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    return child


def spare_the_collector() -> None:
    """For a process that is ours. Looking for garbage while libraries load, and again at exit,
    took a fifth of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _serve(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    spare_the_collector()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Elsewhere it ends once it has been idle for a while.
        threading.Thread(target=end_with_parent, daemon=True).start()


_digest_at_first_use = cache(provenance.installed)
_unpickle = lru_cache(maxsize=4)(pickle.loads)


def _call(payload: bytes, code: Code, *arguments: Any) -> Any:
    sys.path += [folder for folder in code.folders if folder not in sys.path]
    for name, digest in code.imported.items():
        if _digest_at_first_use(name) not in (digest, None):
            raise OtherCode(
                f"the worker has other code for '{name}': it was edited during the run, or "
                "another version is installed there"
            )
    return _unpickle(payload)(*arguments)
