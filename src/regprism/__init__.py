"""Takes a regression apart until its coefficients can be read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from regprism.errors import InputError

if TYPE_CHECKING:
    from regprism.analyses.columns import columns
    from regprism.analyses.drivers import drivers
    from regprism.analyses.poly import poly
    from regprism.analyses.split import split
    from regprism.analyses.trend import trend
    from regprism.result import Result

__all__ = ["InputError", "Result", "columns", "drivers", "poly", "split", "trend"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that no command pays for another's imports.
    if name not in __all__:
        raise AttributeError(f"module 'regprism' has no attribute {name!r}")
    home = "regprism.result" if name == "Result" else f"regprism.analyses.{name}"
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    return __all__
