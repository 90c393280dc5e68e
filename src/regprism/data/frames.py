"""pandas frames to polars and back, column by column, so that pyarrow is not needed."""

from typing import Any

import polars as pl


def from_pandas(frame: Any) -> pl.DataFrame:
    return pl.DataFrame({str(name): pl.from_pandas(column) for name, column in frame.items()})


def to_pandas(table: pl.DataFrame, like: Any = None) -> Any:
    """`like` lends its index, if it has as many rows."""
    import pandas as pd

    index = like.index if isinstance(like, pd.DataFrame) and len(like) == table.height else None
    return pd.DataFrame({column.name: column.to_numpy() for column in table}, index=index)
