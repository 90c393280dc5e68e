"""Work on every core."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from operator import call
from typing import Any, TypeVar

from regprism.errors import InputError

Item = TypeVar("Item")
Out = TypeVar("Out")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _thread_pools(scipy_loaded: bool) -> Any:
    """Finding the loaded libraries takes milliseconds. SciPy brings a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


_limiting = threading.RLock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS's own threads out of the way: on small matrices they only add waiting.

    The count belongs to the process, so only one thread at a time sets it and restores it.
    """
    with ExitStack() as undo:
        if _limiting.acquire(blocking=False):
            undo.callback(_limiting.release)
            pools = _thread_pools("scipy.linalg" in sys.modules)
            undo.enter_context(pools.limit(limits=1, user_api="blas"))
        yield


def blas_threads(worth_it: bool) -> AbstractContextManager[None]:
    return nullcontext() if worth_it else one_blas_thread()


@cache
def _first_process() -> int:
    return os.getpid()


def refuse_fork() -> None:
    """A forked process inherits polars' thread pool without its threads, and would hang."""
    if _first_process() != os.getpid():
        raise InputError(
            "This process was forked from one that had already used regprism, and would hang. "
            'Start workers with spawn, as in multiprocessing.get_context("spawn").'
        )


# Inside a worker that has many siblings, more threads would only wait for each other.
_cores_are_busy = ContextVar("cores_are_busy", default=False)


def on_all_cores(work: Callable[[Item], Out], items: Sequence[Item]) -> Iterator[Out]:
    """`map` over threads, in order. An error or Ctrl-C cancels what has not started."""
    if len(items) < 2 or CORES < 2 or _cores_are_busy.get():
        yield from map(work, items)
        return
    with one_blas_thread(), ThreadPoolExecutor(CORES) as pool:
        context = copy_context()  # so that the threads report to the caller's progress
        context.run(_cores_are_busy.set, len(items) >= 4 * CORES)
        yield from pool.map(lambda item: context.copy().run(work, item), items)


def both(first: Callable[[], Item], second: Callable[[], Out], at_once: bool) -> tuple[Item, Out]:
    """Two jobs' results, from a thread each if `at_once`."""
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = (on_all_cores if at_once else map)(call, jobs)
    return one, other
