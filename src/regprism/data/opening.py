"""Whatever the user passed as `data`, as a Source."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from regprism.data.files.file import find_files
from regprism.data.files.statistical import read_statistical
from regprism.data.frames import from_columns
from regprism.data.source import Source

Data = Any  # a path or glob, a pandas, polars or Dask frame, or a mapping of columns


def open_source(
    data: Data,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> Source:
    if isinstance(data, str | PathLike):
        file = find_files(data)[0]
        if file.kind in ("sav", "dta", "sas7bdat"):
            return replace(read_statistical(file, encoding), paths=(Path(data),))
        if file.kind == "parquet":
            frame = pl.read_parquet(file.content, glob=False)
        else:
            frame = pl.read_csv(file.content, glob=False, infer_schema_length=None)
        return replace(from_columns(list(frame.to_dict().items())), paths=(Path(data),))
    if isinstance(data, pl.DataFrame):
        data = data.to_dict()
    return from_columns(list(data.items()), type(data).__module__.startswith("pandas"))
