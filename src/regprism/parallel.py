"""Work on every core."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Out = TypeVar("Out")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _thread_pools(scipy_loaded: bool) -> Any:
    """Finding the loaded libraries takes milliseconds. SciPy brings a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS's own threads out of the way: on small matrices they only add waiting."""
    with _thread_pools("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
        yield


def on_all_cores(work: Callable[[Item], Out], items: Sequence[Item]) -> Iterator[Out]:
    """`map` over threads, in order. An error or Ctrl-C cancels what has not started."""
    if len(items) < 2 or CORES < 2:
        yield from map(work, items)
        return
    with one_blas_thread(), ThreadPoolExecutor(CORES) as pool:
        context = copy_context()  # so that the threads report to the caller's progress
        yield from pool.map(lambda item: context.copy().run(work, item), items)
