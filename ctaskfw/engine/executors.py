"""Where calls run: on this machine's cores, on a Dask cluster, or in this process."""

import os
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.engine import workers

_CONNECT_SECONDS = 4


@attrs.frozen
class Executor:
    """`submit` takes the arguments of `workers.isolated`; it is None for work in this process."""

    submit: Callable[..., Future[Any]] | None
    cores: Callable[[], int]


def executor(jobs: int | None, scheduler: Any) -> AbstractContextManager[Executor]:
    if scheduler is not None:
        return _cluster(scheduler)
    if jobs is None:
        jobs = (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
    Parameter("jobs", 1, int, 0, 1024).check(jobs)
    return _local(jobs) if jobs else nullcontext(Executor(None, lambda: 1))


@contextmanager
def _local(jobs: int) -> Iterator[Executor]:
    threads = ThreadPoolExecutor(jobs)
    try:
        yield Executor(lambda *call: threads.submit(workers.isolated, *call), lambda: jobs)
    except BaseException:
        threads.shutdown(wait=False, cancel_futures=True)
        workers.kill_busy()
        raise
    threads.shutdown()


@contextmanager
def _cluster(scheduler: Any) -> Iterator[Executor]:
    with ExitStack() as stack:
        client = (
            stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
        )
        pool = client.get_executor(pure=False)
        stack.callback(pool.shutdown, wait=False)

        def cores() -> int:
            if client.status != "running":
                raise UsageError("The Dask scheduler went away. Finished work is kept; run again.")
            return sum(client.nthreads().values())

        if not cores():
            warnings.warn("The Dask cluster has no workers yet; waiting for one.", stacklevel=1)
        yield Executor(lambda *call: pool.submit(workers.isolated, *call), cores)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError(
            "A scheduler needs Dask. Install ctaskfw with its extra 'dask'."
        ) from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
