"""The plain columns of a Stata file, straight from its records, which all have one length.

pyreadstat makes a Python object of every cell, and takes many times as long.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from regprism.data.files.file import File

_HEADER = re.compile(
    rb"(?s)<stata_dta><header><release>11[789]</release><byteorder>LSF.*?</header><map>(.{112})"
)
_LONG_TEXT = 32768  # any lower type is text of that many bytes
# Each type's layout, and its first missing value.
_NUMBERS = {
    65526: ("<f8", 2.0**1023),
    65527: ("<f4", 2.0**127),
    65528: ("<i4", 2_147_483_621),
    65529: ("<i2", 32_741),
    65530: ("i1", 101),
}


def plain_columns(file: File, about: Any, keys: list[str]) -> dict[str, pl.Series]:
    """Those that are numbers or short ASCII text. None before Stata 13, or if it is damaged."""
    content = np.frombuffer(
        np.memmap(file.content, mode="r") if isinstance(file.content, Path) else file.content, "B"
    )
    if not (header := _HEADER.match(content[:1024].tobytes())):
        return {}
    starts, names = np.frombuffer(header[1], "<u8").tolist(), about.column_names
    tag, _, listed = content[starts[2] :][: 16 + 2 * len(names)].tobytes().partition(b">")
    if tag != b"<variable_types":
        return {}
    types = np.frombuffer(listed, "<u2").tolist()
    layouts = [
        _NUMBERS[t][0] if t in _NUMBERS else f"S{8 if t == _LONG_TEXT else t}" for t in types
    ]
    record = np.dtype({"names": names, "formats": layouts})
    data = content[starts[9] + len("<data>") : starts[10] - len("</data>")]
    if len(data) != record.itemsize * (about.number_rows or 0):
        return {}
    rows, type_of, columns = data.view(record), dict(zip(names, types, strict=True)), {}
    for key in keys:
        is_date = re.match("%-?[td]", about.original_variable_types[key] or "")
        if type_of[key] in _NUMBERS and not is_date:
            values = np.array(rows[key], float if rows[key].dtype.kind == "f" else np.int64)
            gaps = np.flatnonzero(~(values < _NUMBERS[type_of[key]][1]))
            columns[key] = pl.Series(values).scatter(gaps, None)
        elif type_of[key] < _LONG_TEXT and (text := rows[key].copy()).tobytes().isascii():
            columns[key] = pl.Series(text).cast(pl.String).str.splitn("\0", 2).struct[0]
    return columns
