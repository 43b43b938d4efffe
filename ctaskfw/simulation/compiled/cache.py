"""Machine code on disk. A cache that is damaged, full or missing costs only time."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

_PATIENCE = 300  # Seconds to wait for another process's compiling.


def cached_jit(function: Callable[..., Any], version: str, title: str = "", **options: Any) -> Any:
    """`numba.njit` with a disk cache that cannot go stale or fail.

    numba notices edits to a function's own file only, so `version` must change with all else that
    the function uses. One process compiles it, and says so under its `title`; others wait.
    """
    import numba

    if numba.config.DISABLE_JIT:
        return function
    function.__qualname__ += f"_{version}"  # The cache is named after the function.
    compiled = numba.njit(function, **options)
    try:
        compiled._cache = stored = _forgiving_cache()(function)
    except RuntimeError:  # No cache folder is writable.
        return compiled
    compile_alone, stored.title = compiled.compile, title

    def compile_in_turn(signature: Any) -> Any:
        with ExitStack() as stored.turn:
            return compile_alone(signature)

    compiled.compile = compile_in_turn
    return compiled


@cache
def _announce(title: str) -> None:
    if title and sys.stderr.isatty():
        print(
            f"\r\x1b[KCompiling {title}; this is kept for next time.", file=sys.stderr, flush=True
        )


@cache
def _forgiving_cache() -> Any:
    from numba.core.caching import FunctionCache

    class ForgivingCache(FunctionCache):  # type: ignore[misc]
        def load_overload(self, signature: Any, context: Any) -> Any:
            if found := self._load(signature, context):
                return found
            from filelock import FileLock

            with suppress(Exception):  # Not every file system has locks.
                lock = FileLock(f"{self._cache_file._index_path}.lock", _PATIENCE)
                self.turn.enter_context(lock)
            if not (found := self._load(signature, context)):
                _announce(self.title)
            return found

        def _load(self, signature: Any, context: Any) -> Any:
            try:
                return super().load_overload(signature, context)
            except Exception:
                with suppress(OSError):
                    self.flush()
                return None

        def save_overload(self, signature: Any, compiled: Any) -> None:
            with suppress(Exception):
                super().save_overload(signature, compiled)

    return ForgivingCache
