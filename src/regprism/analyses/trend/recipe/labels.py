"""What a report needs to know of a trial besides its tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from regprism.analyses.trend.recipe.plan import Plan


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
    plan: Plan
    lower_is_better: bool
    names_entries: bool
    unreplicated: bool
    field: FieldMap
