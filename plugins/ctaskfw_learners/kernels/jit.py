"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from ctaskfw import cached_jit
from ctaskfw_learners import aligned

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
# Kernels freeze constants from elsewhere in the package too.
_FILES = *sorted(Path(__file__).parent.glob("*.py")), Path(aligned.__file__)
_SOURCES = b"".join(path.read_bytes() for path in _FILES)
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:12]


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep its machine code on disk."""
    return cast(F, cached_jit(function, _VERSION, "the networks' kernels", **_OPTIONS))


def helper(function: F, inline: bool = False) -> F:
    """Compile a function that only kernels call. It cannot allocate, so counts no references."""
    function.__qualname__ += f"_{_VERSION}"
    options = {"no_cpython_wrapper": True, "_nrt": False, "forceinline": inline}
    return cast(F, numba.njit(function, **options, **_OPTIONS))


def inlined(function: F) -> F:
    """A helper that is small enough to be copied into its callers."""
    return helper(function, inline=True)
