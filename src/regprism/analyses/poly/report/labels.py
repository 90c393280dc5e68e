"""What the report needs besides the result's tables."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class PolyLabels:
    y: str
    x: str
    unit: str  # in which dates or times are counted, such as "days since 2024-01-01"
    weights: str
    by: str
    form: str
    powers: tuple[int, ...]
    slope: float
    chosen: bool  # the degree came from the data
    confidence: float
    drawn: Mapping[str, pl.DataFrame]  # "curve" and "points", as in the table `fitted`

    @property
    def x_axis(self) -> str:
        return f"{self.x} ({self.unit})" if self.unit else self.x
