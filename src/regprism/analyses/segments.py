"""`by`: one analysis for each segment, and their tables stacked."""

from collections.abc import Mapping

import polars as pl

from regprism.errors import InputError
from regprism.reading.names import in_natural_order

MAX_SEGMENTS = 1000


def check_segment_count(by: str, count: int) -> None:
    if count > MAX_SEGMENTS:
        raise InputError(
            f'Column "{by}" has more than {MAX_SEGMENTS:,} different values, the most that --by '
            "takes. Is it an id? Choose a column that names groups."
        )


def segment_rows(by: pl.Series) -> dict[str, pl.Series]:
    """The row numbers of each segment of a text column. Rows with a gap there are in none."""
    groups = pl.DataFrame({"segment": by}).with_row_index().drop_nulls().group_by("segment")
    rows = groups.agg("index")
    check_segment_count(by.name, rows.height)
    found = dict(zip(rows["segment"], rows["index"], strict=True))
    return {name: found[name] for name in in_natural_order(found)}


def stacked(tables: Mapping[str, pl.DataFrame], column: str = "segment") -> pl.DataFrame:
    """One table from each segment's, led by a column that names the segment."""
    names = [name for name, table in tables.items() for _ in range(table.height)]
    joined = pl.concat(tables.values(), how="diagonal_relaxed")
    return joined.insert_column(0, pl.Series(column, names, pl.String))
