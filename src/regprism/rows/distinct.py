"""The distinct cells of many columns, found, counted and read in one go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from regprism.reading.cells import numbers as read_numbers
from regprism.reading.codes import BLANK
from regprism.reading.files.kinds import CODE
from regprism.reading.source import Array, Source
from regprism.reading.streams import joined
from regprism.rows.tallies import distinct_numbers

ROWS = 5000  # from which the codebook is drafted


@dataclass(frozen=True)
class Distinct:
    """A call to polars for each of a thousand columns would cost more than all of this."""

    frame: pl.DataFrame
    texts: list[str]  # the last is a blank
    numbers: Array  # in each text, or NaN
    coded: Array  # whether it is a code, such as 007
    places: dict[str, Array]  # by column, each row's place in `texts`
    counted: dict[str, tuple[Array, Array]]  # a column's numbers, or places; and the rows of each
    whole: bool  # the frame is every row of its source

    @classmethod
    def of(cls, frame: pl.DataFrame, decimal: str, whole: bool = False) -> "Distinct":
        worded = [each for each in frame if each.dtype in (pl.String, pl.Enum)]
        cells = pl.concat([pl.Series(dtype=pl.String), *(each.cast(pl.String) for each in worded)])
        texts = cells.unique().drop_nulls().sort()
        found = cells.cast(pl.Enum(texts)).to_physical().cast(pl.UInt32).fill_null(len(texts))
        rows = found.to_numpy().reshape(len(worded), frame.height)
        places = {column.name: own for column, own in zip(worded, rows, strict=True)}
        numeric = {each.name: each.to_numpy() for each in frame if _is_plain_number(each.dtype)}
        texts = texts.extend_constant(BLANK, 1)
        return cls(
            frame,
            texts.to_list(),
            numbers_in(texts, decimal),
            texts.str.contains(CODE).to_numpy(),
            places,
            {name: distinct_numbers(own) for name, own in (places | numeric).items()},
            whole,
        )


def first_rows(source: Source, names: Sequence[str]) -> Distinct:
    """A long stream is not read to its end for them."""
    rows = source.peek(names)
    if rows.height <= ROWS:  # a first batch may be short
        rows = replace(source, doubts={}).reduce(names, _head, _longer)
    return Distinct.of(rows.head(ROWS), source.decimal, whole=rows.height <= ROWS)


def _head(frame: pl.DataFrame, start: int) -> pl.DataFrame:
    return frame.head(max(ROWS + 1 - start, 0))


def _longer(earlier: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    return joined([earlier, later])


def _is_plain_number(dtype: pl.DataType) -> bool:
    return dtype.is_integer() or dtype.is_float()


def numbers_in(texts: pl.Series, decimal: str) -> Array:
    """`cells.numbers`, without its cost for words that have no digit."""
    numbers = np.full(len(texts), np.nan)
    if len(hopeful := texts.str.contains(r"\d").arg_true()):
        numbers[hopeful] = read_numbers(texts.gather(hopeful), decimal)
    return numbers
