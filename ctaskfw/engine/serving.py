"""The life of a child process: it takes calls, and notes what they read."""

import atexit
import gc
import os
import pickle
import signal
import sys
import threading
import time
from functools import lru_cache
from typing import Any

from ctaskfw.provenance.origins import Origin
from ctaskfw.provenance.reads import Reads
from ctaskfw.provenance.watching import Watcher, watch, watch_variables

_watcher: Watcher
_unpickle = lru_cache(maxsize=4)(pickle.loads)


class Outdated(Exception):
    """The process holds code or data that have changed since it read them."""


def spare_the_collector() -> None:
    """For a process that is ours. Looking for garbage while libraries load, and again at exit,
    took a fifth of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def begin(parent: int, origin: Origin) -> None:
    from multiprocessing.util import Finalize

    from loky import process_executor

    global _watcher
    spare_the_collector()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Elsewhere it ends once it has been idle for a while.
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    Finalize(None, _end, exitpriority=100)
    process_executor._USE_PSUTIL = False  # It would take compiled code for a leak, and restart.
    sys.path += [str(file.parent) for file in origin.files]
    _watcher = Watcher(origin.packages)
    watch_variables()


def call(payload: bytes, *arguments: Any) -> tuple[Any, Reads]:
    if _watcher.is_outdated:
        raise Outdated
    with watch(_watcher):
        result = _unpickle(payload)(*arguments)
    _watcher.note_modules()
    return result, _watcher.reads


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    _end()


def _end() -> None:
    """Without waiting for any threads or processes that a plugin has left running."""
    from multiprocessing import active_children

    try:
        for child in active_children():
            child.terminate()
        sys.stdout.flush()
    finally:
        os._exit(0)
