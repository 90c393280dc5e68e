"""How entries, checks and figures are written."""

import math
from collections.abc import Iterable, Sequence

import polars as pl

from regprism.prose import named

MOST_DECIMALS = 8


def decimals_for(spread: float) -> int:
    """Enough to give the spread two digits.

    >>> [decimals_for(spread) for spread in (250, 2.5, 0.025)]
    [0, 1, 3]
    """
    return min(max(1 - math.floor(math.log10(spread)), 0), MOST_DECIMALS)


def named_checks(checks: Sequence[str], most: int) -> str:
    """A sentence, or nothing without checks."""
    subject = "checks are" if len(checks) > 1 else "check is"
    return f"The {subject} {named(sorted(checks), most)}." if checks else ""


def entries_in(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Each once, in the order in which they are met."""
    return pl.concat(table.select("entry") for table in tables).unique(maintain_order=True)
