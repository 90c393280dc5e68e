"""One pass over every row: the types, extremes and distinct values of each column."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from regprism.reading.cells import is_no_answer
from regprism.reading.codes import BLANK, StoredCells
from regprism.reading.source import Array, Source, unnamed
from regprism.rows.distinct import Distinct
from regprism.rows.tallies import distinct_numbers

MOST_COUNTED = 1000  # distinct values in a column


@dataclass(frozen=True)
class Contents:
    """What some rows show of one column."""

    rows: int
    kinds: Counter[str]  # the answers, by type
    ends: Mapping[str, tuple[Any, Any]]  # the least and greatest of each type that has an order
    values: Mapping[Any, int]  # rows of the first distinct answers, one more than are counted
    words: Mapping[str, int]  # those of them that are no number
    gaps: Mapping[Any, int]  # rows of blanks, "N/A" and declared codes


def contents(source: Source) -> dict[str, Contents]:
    see = partial(_see_all, source.decimal, source.declared)
    return dict(zip(source.names, source.reduce(source.names, see, _merge_all), strict=True))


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
    held: Array | pl.Series
    rows: Array | pl.Series
    dtype = column.dtype
    if dtype.is_integer() or dtype.is_float() or dtype == pl.Duration:
        numbers = StoredCells(column, ".").numbers if dtype == pl.Duration else column
        held, rows = distinct_numbers(numbers.to_numpy())
        answered = ~np.isin(held, declared)
        gaps = _first(held[~answered], rows[~answered]) | {BLANK: len(column) - int(rows.sum())}
        kind, held, rows = "number", held[answered], rows[answered]
        ends = held[[0, -1]].tolist() if len(held) else []
    else:
        table = unnamed(column).drop_nulls().value_counts().sort("")
        kind, held, rows, gaps = _kind(dtype), table[""], table["count"], {}
        ends = [held[0], held[-1]] if len(held) else []
    extremes = {kind: (ends[0], ends[1])} if ends else {}
    kinds = Counter({kind: int(rows.sum())})
    return Contents(len(column), kinds, extremes, _first(held, rows), {}, gaps)


def _first(values: Array | pl.Series, rows: Array | pl.Series) -> dict[Any, int]:
    heads = (each[: MOST_COUNTED + 1] for each in (values, rows))
    lists = (each.to_list() if isinstance(each, pl.Series) else each.tolist() for each in heads)
    return dict(zip(*lists, strict=True))


def _see_text(distinct: Distinct, texts: list[str], name: str) -> Contents:
    places = distinct.places[name]
    held, rows = distinct_numbers(places)
    held, rows = held[held < len(texts) - 1], rows[held < len(texts) - 1]
    numbers = distinct.numbers[held]
    is_word = np.isnan(numbers) | distinct.coded[held].any()
    first_row = np.empty(len(texts), int)
    first_row[places[::-1]] = np.arange(len(places))[::-1]
    first = np.flatnonzero(is_word)[np.argsort(first_row[held[is_word]])][: MOST_COUNTED + 1]
    cells = {texts[place]: n for place, n in zip(held[first], rows[first].tolist(), strict=True)}
    gaps = {cell: count for cell, count in cells.items() if is_no_answer(cell)}
    words = {cell: count for cell, count in cells.items() if cell not in gaps}
    read, at = np.unique(numbers[~is_word], return_inverse=True)
    kinds = {"number": rows[~is_word].sum(), "text": rows[is_word].sum() - sum(gaps.values())}
    return Contents(
        len(places),
        Counter({kind: int(count) for kind, count in kinds.items()}),
        {"number": (read[0].item(), read[-1].item())} if len(read) else {},
        _first(read, np.bincount(at, rows[~is_word]).astype(int)) | words,
        words,
        gaps | {BLANK: len(places) - int(rows.sum())},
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
    values, words, gaps = (
        dict(
            islice(
                (Counter(vars(earlier)[part]) + Counter(vars(later)[part])).items(),
                MOST_COUNTED + 1,
            )
        )
        for part in ("values", "words", "gaps")
    )
    rows, kinds = earlier.rows + later.rows, earlier.kinds + later.kinds
    return Contents(rows, kinds, ends, values, words, gaps)
