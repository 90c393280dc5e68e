"""One pass over every row: the types, extremes and distinct values of each column."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, compress
from typing import Any

import numpy as np
import polars as pl

from regprism.codebook.seen import is_no_answer, numbers_in
from regprism.reading.codes import Cells
from regprism.reading.files.kinds import CODE
from regprism.reading.source import Source, unnamed

MOST_COUNTED = 1000  # distinct values in a column


@dataclass(frozen=True)
class Contents:
    """What some rows show of one column."""

    rows: int
    kinds: Counter[str]  # the answers, by type
    ends: Mapping[str, tuple[Any, Any]]  # the least and greatest of each type that has an order
    values: Mapping[Any, None]  # the first distinct answers, one more than are counted
    words: Mapping[str, None]  # those of them that are no number


def contents(source: Source) -> list[Contents]:
    return source.reduce(
        source.names, partial(_see_all, source.decimal, source.declared), _merge_all
    )


def _see_all(
    decimal: str, declared: Mapping[str, Sequence[float]], rows: pl.DataFrame, start: int
) -> list[Contents]:
    text = {column.name: _tallied(column) for column in rows if column.dtype == pl.String}
    if text:  # read all at once, which for many columns is far quicker
        distinct = pl.concat([tally["cell"] for tally in text.values()])
        read = pl.DataFrame(
            [numbers_in(distinct, decimal), distinct.str.contains(CODE).alias("code")]
        )
        starts = accumulate((tally.height for tally in text.values()), initial=0)
        text = {
            n: t.hstack(read.slice(at, t.height))
            for (n, t), at in zip(text.items(), starts, strict=False)
        }
    return [
        _see_text(text[column.name], len(column))
        if column.name in text
        else _see(unnamed(column), declared.get(column.name, ()))
        for column in rows
    ]


def _tallied(column: pl.Series) -> pl.DataFrame:
    cells = column.alias("cell").drop_nulls()
    return pl.DataFrame([cells.unique(maintain_order=True), cells.unique_counts().alias("rows")])


def _see(column: pl.Series, declared: Sequence[float]) -> Contents:
    if column.dtype == pl.Duration:
        column = Cells(column, ".").numbers
    answers = column.drop_nans() if column.dtype.is_float() else column
    answers = answers.drop_nulls()
    if declared and column.dtype.is_numeric():
        answers = answers.filter(~answers.cast(pl.Float64).is_in(declared))
    kind, distinct = _kind(column.dtype), answers.unique().sort()
    ends = {kind: (distinct[0], distinct[-1])} if len(answers) else {}
    values = dict.fromkeys(distinct.head(MOST_COUNTED + 1).to_list())
    return Contents(len(column), Counter({kind: len(answers)}), ends, values, {})


def _see_text(tally: pl.DataFrame, height: int) -> Contents:
    """`tally` has each distinct cell, its rows, its number, and whether it is a code like 007."""
    rows, numbers = tally["rows"].to_numpy(), tally["number"].to_numpy()
    is_word = np.isnan(numbers) | tally["code"].any()
    first = np.flatnonzero(is_word)[: MOST_COUNTED + 1]
    cells = tally["cell"].gather(first).to_list()
    gaps = np.array([is_no_answer(cell) for cell in cells], bool)
    words = dict.fromkeys(compress(cells, ~gaps))
    read = np.unique(numbers[~is_word]).tolist()
    kinds = {"number": rows[~is_word].sum(), "text": rows[is_word].sum() - rows[first[gaps]].sum()}
    ends = {"number": (read[0], read[-1])} if read else {}
    values = dict.fromkeys(read[: MOST_COUNTED + 1]) | words
    return Contents(height, Counter({k: int(n) for k, n in kinds.items()}), ends, values, words)


def _kind(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "number"
    names = {pl.Boolean: "true/false", pl.Enum: "ordered", pl.Date: "date", pl.Time: "time"}
    return names.get(dtype.base_type(), "timestamp")


def _merge_all(earlier: list[Contents], later: list[Contents]) -> list[Contents]:
    return list(map(_merge, earlier, later))


def _merge(earlier: Contents, later: Contents) -> Contents:
    ends = dict(earlier.ends)
    for kind, (least, greatest) in later.ends.items():
        low, high = ends.get(kind, (least, greatest))
        ends[kind] = min(low, least), max(high, greatest)
    values, words = (
        dict.fromkeys(list({**first, **second})[: MOST_COUNTED + 1])
        for first, second in [(earlier.values, later.values), (earlier.words, later.words)]
    )
    return Contents(earlier.rows + later.rows, earlier.kinds + later.kinds, ends, values, words)
