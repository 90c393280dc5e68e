"""Tidy tables made ready for a report, and taken apart by segment."""

from collections.abc import Mapping
from typing import Protocol, TypeVar

import polars as pl

from regprism.document import Column, Table

MOST_IN_DETAIL = 12  # segments that get sentences and tables of their own
Tidy = Mapping[str, pl.DataFrame]


class HasTables(Protocol):
    @property
    def tables(self) -> Tidy: ...


View = TypeVar("View", bound=HasTables)


def for_display(tables: Tidy) -> Tidy:
    """Gaps as nulls, and names added where two terms share their question text."""
    shared = pl.col("term").n_unique().over("label") > 1
    label = pl.when(shared).then(pl.format("{} ({})", "label", "term")).otherwise("label")
    return {
        name: table.fill_nan(None).with_columns(label=label) if "term" in table.columns else table
        for name, table in tables.items()
    }


def by_segment(tables: Tidy) -> dict[str, Tidy]:
    apart = {name: table.partition_by("segment", as_dict=True) for name, table in tables.items()}
    return {
        segment: {name: parts[segment,] for name, parts in apart.items()}
        for segment in tables["model"]["segment"]
    }


def largest(views: Mapping[str, View], most: int = MOST_IN_DETAIL) -> dict[str, View]:
    """The segments with the most rows, in their usual order."""
    kept = sorted(views, key=lambda name: -views[name].tables["model"]["n"][0])[:most]
    return {name: view for name, view in views.items() if name in kept}


def segment_table(model: pl.DataFrame) -> Table:
    """The segments' sizes and fits, for a report."""
    columns = [
        Column("Segment", model["segment"].to_list(), "text"),
        Column("Rows", model["n"].to_numpy(), "integer"),
        Column("Mean outcome", model["mean"].to_numpy()),
        Column("R²", model["r_squared"].to_numpy(), "percent"),
    ]
    return Table("Segments", columns)
