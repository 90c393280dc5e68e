"""One pass over every row: the types, extremes and distinct values of each column."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from regprism.codebook.distinct import Distinct
from regprism.codebook.seen import is_no_answer
from regprism.reading.codes import StoredCells
from regprism.reading.source import Source, unnamed
from regprism.rows.tallies import distinct_numbers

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
    distinct = Distinct.of(rows, decimal)
    texts = distinct.texts.to_list()
    return [
        _see_text(distinct, texts, column.name)
        if column.dtype == pl.String
        else _see(column, declared.get(column.name, ()))
        for column in rows
    ]


def _see(column: pl.Series, declared: Sequence[float]) -> Contents:
    dtype = column.dtype
    if dtype.is_integer() or dtype.is_float() or dtype == pl.Duration:
        numbers = StoredCells(column, ".").numbers if dtype == pl.Duration else column
        held, rows = distinct_numbers(numbers.to_numpy())
        answered = ~np.isin(held, declared)
        kind, distinct, count = "number", held[answered], int(rows[answered].sum())
        ends, values = (
            distinct[[0, -1]].tolist() if count else [],
            distinct[: MOST_COUNTED + 1].tolist(),
        )
    else:
        answers = unnamed(column).drop_nulls().unique().sort()
        kind, count, values = _kind(dtype), column.count(), answers.head(MOST_COUNTED + 1).to_list()
        ends = [answers[0], answers[-1]] if count else []
    extremes = {kind: (ends[0], ends[1])} if count else {}
    return Contents(len(column), Counter({kind: count}), extremes, dict.fromkeys(values), {})


def _see_text(distinct: Distinct, texts: list[str], name: str) -> Contents:
    places = distinct.places[name]
    held, rows = distinct_numbers(places)
    held, rows = held[held < len(texts) - 1], rows[held < len(texts) - 1]
    numbers = distinct.numbers[held]
    is_word = np.isnan(numbers) | distinct.coded[held].any()
    first_row = np.empty(len(texts), int)
    first_row[places[::-1]] = np.arange(len(places))[::-1]
    first = np.flatnonzero(is_word)[np.argsort(first_row[held[is_word]])][: MOST_COUNTED + 1]
    cells = [texts[place] for place in held[first].tolist()]
    gaps = np.array([is_no_answer(cell) for cell in cells], bool)
    words, read = dict.fromkeys(compress(cells, ~gaps)), np.unique(numbers[~is_word]).tolist()
    kinds = {"number": rows[~is_word].sum(), "text": rows[is_word].sum() - rows[first[gaps]].sum()}
    ends = {"number": (read[0], read[-1])} if read else {}
    values = dict.fromkeys(read[: MOST_COUNTED + 1]) | words
    return Contents(
        len(places), Counter({k: int(n) for k, n in kinds.items()}), ends, values, words
    )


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
