"""Work on every core."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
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


class _BlasLimit:
    """The thread count belongs to the process, so the last of any callers to leave restores it."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0
        self._limits: dict[Any, Any] = {}

    def __enter__(self) -> None:
        with self._lock:
            pools = _thread_pools("scipy.linalg" in sys.modules)
            if pools not in self._limits:
                self._limits[pools] = pools.limit(limits=1, user_api="blas")
            self._holders += 1

    def __exit__(self, *raised: object) -> None:
        with self._lock:
            self._holders -= 1
            while self._limits and not self._holders:
                self._limits.popitem()[1].restore_original_limits()


_blas_limit = _BlasLimit()


def one_blas_thread() -> _BlasLimit:
    """Keep BLAS's own threads out of the way: on small matrices they only add waiting."""
    return _blas_limit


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


def on_all_cores(work: Callable[[Item], Out], items: Sequence[Item]) -> Iterator[Out]:
    """`map` over threads, in order. An error or Ctrl-C cancels what has not started."""
    if len(items) < 2 or CORES < 2:
        yield from map(work, items)
        return
    with one_blas_thread(), ThreadPoolExecutor(CORES) as pool:
        context = copy_context()  # so that the threads report to the caller's progress
        yield from pool.map(lambda item: context.copy().run(work, item), items)
