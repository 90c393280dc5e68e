"""Whatever the user passed as `data`, as a Source."""

from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from regprism.data.frames import from_pandas
from regprism.data.source import InMemory, Source

Data = Any  # a path or glob, a pandas, polars or Dask frame, or a mapping of columns


def open_source(
    data: Data,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> Source:
    paths: tuple[Path, ...] = ()
    pandas = type(data).__module__.startswith("pandas")
    if isinstance(data, str | PathLike):
        paths = (Path(data),)
        if paths[0].suffix == ".parquet":
            frame = pl.read_parquet(paths[0], glob=False)
        else:
            frame = pl.read_csv(paths[0], glob=False, infer_schema_length=None)
    else:
        frame = from_pandas(data) if pandas else pl.DataFrame(data)
    frame = frame.rename(str.strip)
    return InMemory(names=tuple(frame.columns), frame=frame, paths=paths, pandas=pandas)
