"""Rows of trimmed text, with "" for an empty cell: the form in which a file's edges are studied."""

import re
from collections.abc import Sequence

from regprism.prose import quoted

Row = Sequence[str]

NUMBER = re.compile(r"[-+\u2212]?[.,]?\d(?:[\d.,]|[\s'\u2019]\d{3})*(?:[eE][-+]?\d+)?")


def filled(row: Row) -> int:
    return len(row) - row.count("")


def shown(rows: Sequence[Row]) -> str:
    lines = (" ".join(" ".join(row).split()) for row in rows)
    return quoted((line if len(line) <= 40 else f"{line[:37]}..." for line in lines), 3)
