"""The distinct cells of a table's columns of text, in which a search is far quicker."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from regprism.reading.frames import conformed, trimmed, with_changed


@dataclass(frozen=True)
class DistinctCells:
    """
    >>> frame = pl.DataFrame({"a": ["x", "x"], "b": ["x", "y"], "c": [1, 2]})
    >>> DistinctCells.of(frame).holding("y|1")
    ['b']
    """

    cells: pl.DataFrame  # each "cell", with the "name" of its column

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "DistinctCells":
        each = frame.select(pl.col(pl.String).unique().implode())
        cells = pl.concat([pl.Series(dtype=pl.List(pl.String)), *each.get_columns()])
        names = pl.Series(each.columns, dtype=pl.String)
        return cls(pl.DataFrame({"name": names, "cell": cells}).explode("cell"))

    @classmethod
    def joined(cls, parts: Iterable["DistinctCells"]) -> "DistinctCells":
        return cls(pl.concat(part.cells for part in parts))

    def holding(self, pattern: str) -> list[str]:
        """The columns in which some cell matches."""
        return self.columns_of(self.cells["cell"].str.contains(pattern))

    def columns_of(self, found: pl.Series) -> list[str]:
        return self.cells["name"].filter(found).unique(maintain_order=True).to_list()


def with_distinct(frame: pl.DataFrame) -> tuple[pl.DataFrame, DistinctCells]:
    """The frame with its text trimmed, and its distinct cells. Few columns need any trimming."""
    distinct = DistinctCells.of(frame)
    tidy = conformed(distinct.cells["cell"])
    untidy = distinct.columns_of(tidy.ne_missing(distinct.cells["cell"]))
    changed = trimmed(pl.DataFrame([frame[name] for name in untidy])).to_dict()
    return with_changed(frame, changed), DistinctCells(distinct.cells.with_columns(cell=tidy))
