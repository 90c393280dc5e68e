"""What traits, plots and the lines of a field are called, in notes and in reports."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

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
