"""Where calls run: on this machine's cores, on a Dask cluster, or in this process."""

import secrets
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import attrs

from ctaskfw.contracts.errors import UsageError
from ctaskfw.contracts.parameters import Parameter
from ctaskfw.engine import workers

_CONNECT_SECONDS = 4


@attrs.frozen
class Executor:
    """`submit` takes a payload, its origin and its arguments, as `workers.isolated` does. It is
    None for work in this process."""

    submit: Callable[..., Future[Any]] | None
    cores: Callable[[], int]


def executor(jobs: int | None, scheduler: Any) -> AbstractContextManager[Executor]:
    if scheduler is not None:
        return _cluster(scheduler)
    if jobs is None:
        from loky import cpu_count  # It knows of a container's quota.

        jobs = int(cpu_count())
    Parameter("jobs", 1, int, 0, 1024).check(jobs)
    return _local(jobs) if jobs else nullcontext(Executor(None, lambda: 1))


@contextmanager
def _local(jobs: int) -> Iterator[Executor]:
    threads, command = ThreadPoolExecutor(jobs), secrets.token_hex()
    try:
        yield Executor(lambda *call: threads.submit(workers.isolated, command, *call), lambda: jobs)
    except BaseException:
        threads.shutdown(wait=False, cancel_futures=True)
        workers.kill_busy(command)
        raise
    threads.shutdown()


@contextmanager
def _cluster(scheduler: Any) -> Iterator[Executor]:
    with ExitStack() as stack:
        is_client = hasattr(scheduler, "get_executor")
        client = scheduler if is_client else stack.enter_context(_connect(scheduler))
        pool, command = client.get_executor(pure=False), secrets.token_hex()

        def cores() -> int:
            if client.status != "running":
                raise UsageError("The Dask scheduler went away. Finished work is kept; run again.")
            return sum(client.nthreads().values())

        if not cores():
            warnings.warn("The Dask cluster has no workers yet; waiting for one.", stacklevel=1)
        try:
            yield Executor(partial(pool.submit, workers.isolated, command), cores)
        except BaseException:
            with suppress(Exception):  # The cluster may be gone.
                pool.shutdown(wait=False)
                client.run(workers.kill_busy, command, on_error="ignore")
            raise
        pool.shutdown(wait=False)


def _connect(cluster: Any) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError(
            "A scheduler needs Dask. Install ctaskfw with its extra 'dask'."
        ) from error
    try:
        return Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise UsageError(f"Cannot reach a Dask scheduler at {cluster}: {error}") from error
