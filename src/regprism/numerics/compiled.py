"""Keep numba's machine code between runs, where that can be done."""

# mypy: allow-untyped-calls

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache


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
