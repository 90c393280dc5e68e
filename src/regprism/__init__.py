"""Takes a regression apart until its coefficients can be read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from regprism.errors import Fix, InputError, Problem

if TYPE_CHECKING:
    from regprism.analyses.change import ChangeResult, change
    from regprism.analyses.columns import ColumnsResult, columns
    from regprism.analyses.drivers import DriversResult, drivers
    from regprism.analyses.poly import PolyResult, poly
    from regprism.analyses.replay import run
    from regprism.analyses.series import SeriesResult, series
    from regprism.analyses.split import SplitResult, split
    from regprism.analyses.trend import TrendResult, trend
    from regprism.result import Result

    __version__: str

__all__ = [
    "ChangeResult",
    "ColumnsResult",
    "DriversResult",
    "Fix",
    "InputError",
    "PolyResult",
    "Problem",
    "Result",
    "SeriesResult",
    "SplitResult",
    "TrendResult",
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


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Loaded on first use, so that no command pays for another's imports.
        if name == "__version__":
            return import_module("importlib.metadata").version("regprism")
        if name not in __all__:
            raise AttributeError(f"module 'regprism' has no attribute {name!r}")
        analysis = name.removesuffix("Result").lower()
        return getattr(import_module(_HOMES.get(name, f"regprism.analyses.{analysis}")), name)


def __dir__() -> list[str]:
    return __all__
