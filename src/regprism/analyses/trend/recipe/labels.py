"""What a report needs to know of a trial besides its tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from regprism.analyses.trend.recipe.plan import Plan

ONTOLOGY_ID = re.compile(r"\s*\|\s*[A-Za-z]\w*:\d+$")  # as in "plant height|CO_334:0000018"


@dataclass(frozen=True)
class FieldMap:
    """Replicates with coordinates of their own lie one below another."""

    row_axis: str
    col_axis: str
    rows: Sequence[str]
    cols: Sequence[str]
    cells: Sequence[int]  # of each row of `plots`, counted row by row
    shape: tuple[int, int]  # of the field, or of one replicate
    restarts: bool


@dataclass(frozen=True)
class Labels:
    trait: str  # as it should be shown
    treatments: Mapping[str, str]  # likewise, by column; the entries come first
    levels: Sequence[Sequence[str]]  # of each
    doses: Mapping[str, Sequence[float]]  # by column: its levels as numbers
    strata: Sequence[tuple[str, Sequence[str]]]  # why each is there, and its treatments' columns
    plan: Plan
    lower_is_better: bool
    unreplicated: bool
    field: FieldMap | None


def place_of(plot: Mapping[str, Any], restarts: bool) -> str:
    """A row of `plots` in words: its entry, and where it lies."""
    where = [] if plot.get("block") is None else [f"block {plot['block']}"]
    if plot["row"] is not None:
        where = [*(where if restarts else ()), f"row {plot['row']}, column {plot['col']}"]
    return " in ".join(filter(None, [plot.get("treatment") or plot["entry"], ", ".join(where)]))


def without_ontology(name: str) -> str:
    """
    >>> without_ontology("mosaic severity|month 10|COMP:0000260")
    'mosaic severity, month 10'
    """
    short, found = ONTOLOGY_ID.subn("", name)
    return short.replace("|", ", ") if found and short else name
