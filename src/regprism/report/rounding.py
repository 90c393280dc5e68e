"""How many digits a number is shown with, decided once for every format."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from regprism.document import Column, Format
from regprism.report.text import visible

SMALLEST_P = 0.001
MOST_DECIMALS = 7  # past these two, a number is written with an exponent
LARGEST_PLAIN = 1e15


def floats(values: Any) -> np.ndarray[Any, Any]:
    """The values as an array, with NaN for every gap."""
    array = np.asarray(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)


def is_gap(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))


@dataclass(frozen=True)
class Rounding:
    """Call it to write one value. `excel` says the same as an Office number format."""

    format: Format
    decimals: int = 0

    @classmethod
    def of(cls, values: Any, format: Format, digits: int = 3) -> "Rounding":
        """So many digits of the largest value; more if the rest would vanish or look alike."""
        if format not in ("number", "percent"):
            return cls(format, 2 if format == "ratio" else 0)
        known = floats(values).ravel()
        known = known[~np.isnan(known)]
        sizes = np.abs(known[known != 0])
        if not sizes.size:
            return cls(format)
        if format == "percent":
            return cls(format, digits - 2 if sizes.max() >= 0.01 else digits - 1)
        decimals = digits - 1 - _power(sizes.max())
        if decimals > 3 and digits > 2:
            decimals -= 1  # 0.068 says enough, and keeps a long scale on one line
        typical = float(np.median(sizes))
        for_typical = min(digits - 2 - _power(typical), decimals + 2, 3)
        finest = min(typical, 0.2 * float(np.ptp(known)) or math.inf)
        for_finest = min(digits - 3 - _power(finest), decimals + 3)
        return cls(format, max(0, decimals, for_typical, for_finest))

    def __call__(self, value: Any) -> str:
        if is_gap(value):
            return ""
        if self.format == "text" or isinstance(value, str):
            return visible(value)
        if self.format == "p_value":
            return f"<{SMALLEST_P}" if value < SMALLEST_P else f"{value:.3f}"
        if self.format == "precise":
            return f"{value:z.6g}"
        if self.format == "percent":
            return f"{value:z,.{self.decimals}%}"
        tiny = self.decimals > MOST_DECIMALS and abs(value) < 10.0 ** (3 - self.decimals)
        if tiny or abs(value) >= LARGEST_PLAIN:
            return f"{value:z.2e}"
        return f"{value:z,.{self.decimals}f}"

    @property
    def excel(self) -> str:
        if self.format in ("text", "precise"):
            return "General"
        if self.format == "p_value":
            return f'[<{SMALLEST_P}]"<{SMALLEST_P}";0.000'
        if self.decimals > MOST_DECIMALS:
            return "0.00E+00"
        fraction = "." + "0" * self.decimals if self.decimals else ""
        return f"0{fraction}%" if self.format == "percent" else f"#,##0{fraction}"


def roundings(columns: Sequence[Column]) -> list[Rounding]:
    """One for each column. Neighbours share their decimals, unless far apart in size."""
    chosen: list[Rounding] = []
    for (format, decimals), members in groupby(columns, lambda one: (one.format, one.decimals)):
        run = list(members)
        if decimals is not None:
            chosen += [Rounding(format, decimals)] * len(run)
            continue
        if format not in ("number", "percent"):
            chosen += [Rounding.of((), format)] * len(run)
            continue
        parts = [list(part) for _, part in groupby(run, lambda column: column.group)]
        pooled = [_pooled(part) for part in parts]
        finest = max(pooled, key=lambda rounding: rounding.decimals)
        for part, shared in zip(parts, pooled, strict=True):
            shared = finest if finest.decimals - shared.decimals <= 1 else shared
            for column in part:
                own = Rounding.of(column.values, format, digits=2 if shared.decimals else 3)
                chosen.append(shared if column.group or own.decimals <= shared.decimals else own)
    return chosen


def _pooled(columns: Sequence[Column]) -> Rounding:
    return Rounding.of(np.concatenate([floats(one.values) for one in columns]), columns[0].format)


def without_zero(number: str) -> str:
    """-.05 for -0.05, where room is short."""
    return re.sub(r"^([-<]?)0\.", r"\1.", number)


def _power(size: float) -> int:
    return math.floor(math.log10(size) + 1e-9)
