"""Takes a regression apart until its coefficients can be read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from regprism.errors import Fix, InputError, Problem

if TYPE_CHECKING:
    from regprism.analyses.change import change
    from regprism.analyses.columns import columns
    from regprism.analyses.drivers import drivers
    from regprism.analyses.poly import poly
    from regprism.analyses.replay import run
    from regprism.analyses.series import series
    from regprism.analyses.split import split
    from regprism.analyses.trend import trend
    from regprism.result import Result

__all__ = [
    "Fix",
    "InputError",
    "Problem",
    "Result",
    "change",
    "columns",
    "drivers",
    "poly",
    "run",
    "series",
    "split",
    "trend",
]
_HOMES = {"Result": "regprism.result", "run": "regprism.analyses.replay"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that no command pays for another's imports.
    if name not in __all__:
        raise AttributeError(f"module 'regprism' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, f"regprism.analyses.{name}")), name)


def __dir__() -> list[str]:
    return __all__
