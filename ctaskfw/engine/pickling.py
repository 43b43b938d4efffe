"""Work as bytes for a worker, with any code that the worker could not import."""

import io
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import Any

import cloudpickle

from ctaskfw.provenance.digests import can_be_imported

_MEMOISED = type(cache(print))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if type(value) is _MEMOISED and not can_be_imported(value):
            return _memoised, (value.__wrapped__, value.cache_parameters())
        if type(value) is cached_property:  # It holds a lock.
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


def _memoised(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def dumps(value: Any) -> bytes:
    with io.BytesIO() as file:
        _Pickler(file).dump(value)
        return file.getvalue()
