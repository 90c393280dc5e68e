"""The distinct cells of many columns of text, found and read in one go."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from regprism.reading import cells
from regprism.reading.files.kinds import CODE
from regprism.reading.source import Array


@dataclass(frozen=True)
class Distinct:
    """A call to polars for each of a thousand columns would cost more than all of this."""

    texts: pl.Series  # the last is null
    numbers: Array  # in each text, or NaN
    coded: Array  # whether it is a code, such as 007
    places: dict[str, Array]  # by column, each row's place in `texts`

    @classmethod
    def of(cls, frame: pl.DataFrame, decimal: str) -> "Distinct":
        names = [name for name, dtype in frame.schema.items() if dtype in (pl.String, pl.Enum)]
        if not names:
            return cls(pl.Series([None], dtype=pl.String), np.empty(0), np.empty(0), {})
        joined = pl.concat([frame[name].cast(pl.String).alias("") for name in names])
        texts = joined.unique().drop_nulls().sort()
        places = joined.cast(pl.Enum(texts)).to_physical().cast(pl.UInt32).fill_null(len(texts))
        texts = texts.extend_constant(None, 1)
        rows = places.to_numpy().reshape(len(names), frame.height)
        coded = texts.str.contains(CODE).fill_null(False).to_numpy()
        return cls(texts, numbers_in(texts, decimal), coded, dict(zip(names, rows, strict=True)))


def numbers_in(texts: pl.Series, decimal: str) -> Array:
    """`cells.numbers`, without its cost for words that have no digit."""
    numbers = np.full(len(texts), np.nan)
    if len(hopeful := texts.str.contains(r"\d").arg_true()):
        numbers[hopeful] = cells.numbers(texts.gather(hopeful), decimal)
    return numbers
