"""Compile loops with numba, and keep the machine code between runs where that can be done."""

# mypy: allow-untyped-calls

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


class _ForgivingCache(FunctionCache):
    """A damaged pickle can raise anything, and compiling again always gives the same code."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(*arguments)
        with suppress(OSError):
            self.flush()  # so that the next save mends it
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def cached(dispatcher: Any) -> Any:
    """As numba's `cache=True`, but a cache that is damaged or cannot be written is done without."""
    # There may be nowhere to keep it, or with NUMBA_DISABLE_JIT nothing to keep.
    with suppress(RuntimeError, AttributeError):
        dispatcher._cache = _ForgivingCache(dispatcher.py_func)
    return dispatcher


njit: Callable[..., Any] = partial(
    cast(Any, numba.njit), error_model="numpy", fastmath={"contract"}, no_cfunc_wrapper=True
)


def kernel(function: Kernel) -> Kernel:
    """Compile on first use, and keep the machine code if there is anywhere to keep it."""
    return cast(Kernel, cached(njit(nogil=True)(function)))


def step(function: Kernel) -> Kernel:
    """A part of a kernel. Having no entry from Python shortens compilation."""
    return cast(Kernel, njit(no_cpython_wrapper=True)(function))


def formula(function: Kernel) -> Kernel:
    """Arithmetic inside a loop over lanes, which vectorises only if the call is inlined."""
    return cast(Kernel, njit(no_cpython_wrapper=True, forceinline=True)(function))
