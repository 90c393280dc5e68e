"""Numbers straight from the bytes of SPSS and Stata files.

pyreadstat makes a Python object of every cell. It still reads SPSS's text, the rarer forms of these
files, and any file whose size does not agree with its header.
"""

import struct
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

# A column, by its name in the file; None for one that is left to pyreadstat.
Unpack = Callable[[str], pl.Series | None]

_PADDING, _END, _RAW = 0, 252, 253  # codes of SPSS's compression; those above are gaps
# Each type and its largest number. Those above it are Stata's kinds of gap.
_STATA_TYPES = {
    "int8": ("<i1", 100),
    "int16": ("<i2", 32_740),
    "int32": ("<i4", 2_147_483_620),
    "float": ("<f4", np.nextafter(np.float32(2**127), np.float32(0))),
    "double": ("<f8", np.nextafter(2.0**1023, 0)),
}


def spss_places(about: Any) -> dict[str, int]:
    """Where each column starts in a row, in units of 8 bytes; under "", the row's end."""

    def units(width: int) -> int:
        pieces = (width - 1) // 252 if width > 255 else 0  # of 256 bytes; each counts for 252
        return 32 * pieces + (width - 252 * pieces + 7) // 8

    widths = (units(about.variable_storage_width[key]) for key in about.column_names)
    return dict(zip([*about.column_names, ""], accumulate(widths, initial=0), strict=True))


def of_spss(content: bytes, about: Any) -> Unpack | None:
    layout, _, compression, _, _, bias = struct.unpack_from("<5id", content, 64)
    if layout not in (2, 3) or compression > 1 or not about.number_rows:
        return None
    places, start = spss_places(about), _past_dictionary(content)
    shape = (about.number_rows, places[""])
    words = np.frombuffer(content, "<f8", (len(content) - start) // 8, start)
    codes, raw = _decompressed(words) if compression else (np.full(len(words), _RAW, "u1"), words)
    raw_cells = np.flatnonzero(codes == _RAW) if compression else None
    if len(codes) != shape[0] * shape[1] or (raw_cells is not None and len(raw_cells) != len(raw)):
        return None

    def column(key: str) -> pl.Series | None:
        if about.readstat_variable_types[key] == "string":
            return None
        own = codes[places[key] :: shape[1]].copy()
        values = np.where(own > _END, np.nan, own - bias)
        cells = (rows := np.flatnonzero(own == _RAW)) * shape[1] + places[key]
        values[rows] = raw[cells if raw_cells is None else np.searchsorted(raw_cells, cells)]
        values[values == np.finfo(float).min] = np.nan  # the system's own gap
        return pl.Series(values, nan_to_null=True)

    return column


def _past_dictionary(content: bytes) -> int:
    """A record starts with its type: a variable, value labels, their variables, notes, extras."""
    at = 176
    while (record := struct.unpack_from("<2i", content, at))[0] != 999:
        kind, count = record
        if kind == 2:
            labelled, missing = struct.unpack_from("<2i", content, at + 8)
            label = 4 + (struct.unpack_from("<i", content, at + 32)[0] + 3) // 4 * 4
            at += 32 + (label if labelled else 0) + 8 * abs(missing)
        elif kind == 3:
            at += 8
            for _ in range(count):
                at += 8 + (content[at + 8] + 8) // 8 * 8
        elif kind == 7:
            size, count = struct.unpack_from("<2i", content, at + 8)
            at += 16 + size * count
        else:
            at += 8 + count * (4 if kind == 4 else 80)
    return at + 8


def _decompressed(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's code, and the numbers too odd for one. They follow each word of eight codes."""
    odd = np.bitwise_count((words.view("u1") == _RAW).view("u8")).tobytes()
    is_codes, at, end = bytearray(len(words)), 0, len(words)
    while at < end:
        is_codes[at] = True
        at += 1 + odd[at]
    coded = np.frombuffer(is_codes, bool)
    codes = words.view("u8")[coded].view("u1")
    return codes[(codes != _PADDING) & (codes != _END)], words[~coded]


def of_stata(content: bytes, about: Any) -> Unpack | None:
    """For files of Stata 13 and later, whose rows have a fixed size."""
    if b"<byteorder>LSF" not in content[:70] or not about.number_rows:
        return None
    # The map gives each section's start: the types are the third, and the data the tenth.
    starts = struct.unpack_from("<14Q", content, content.index(b"<map>") + len("<map>"))
    types = np.frombuffer(content, "<u2", about.number_columns, starts[2] + len("<variable_types>"))
    sizes = {32768: 8, 65526: 8, 65527: 4, 65528: 4, 65529: 2, 65530: 1}  # others: text, so long
    *places, width = accumulate((sizes.get(kind, kind) for kind in types.tolist()), initial=0)
    start = starts[9] + len("<data>")
    if not content.startswith(b"</data>", start + about.number_rows * width):
        return None
    stored = dict(zip(about.column_names, zip(places, types.tolist(), strict=True), strict=True))
    in_utf8 = b"<release>117" not in content[:70]

    def column(key: str) -> pl.Series | None:
        place, code = stored[key]

        def cells(kind: str) -> np.ndarray:
            return np.ndarray(about.number_rows, kind, content, start + place, (width,))

        if code not in sizes:
            return _text(cells(f"S{code}")) if in_utf8 else None
        if about.readstat_variable_types[key] == "string":  # it is kept outside the rows
            return None
        kind, largest = _STATA_TYPES[about.readstat_variable_types[key]]
        values = cells(kind).astype(int if "i" in kind else float)
        gaps = np.flatnonzero(~(values <= largest))
        return pl.Series(values).scatter(gaps, None) if len(gaps) else pl.Series(values)

    return column


def _text(cells: np.ndarray) -> pl.Series | None:
    """Each ends at its first zero byte. None if they are not UTF-8, as the format says they are."""
    stored = pl.Series(cells.tolist(), dtype=pl.Binary)
    distinct = stored.unique()
    try:
        words = [cell.partition(b"\0")[0].decode() for cell in distinct]
    except UnicodeError:
        return None
    return stored.replace_strict(distinct, words, return_dtype=pl.String)
