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
from regprism.rows.cleaning import Cleaning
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


def contents(source: Source, first: Distinct | None) -> dict[str, Contents]:
    """The `first` rows, if they are all, are not counted again."""
    if first and first.whole:
        held = _see_all(source.declared, first)
    else:
        see = partial(_see_batch, source.decimal, source.declared)
        held = source.reduce(source.names, see, _merge_all)
    return dict(zip(source.names, held, strict=True))


def contents_kept(source: Source, cleaning: Cleaning) -> dict[str, Contents]:
    """Of the rows that meet `where`."""
    see = partial(_see_kept, cleaning, source.declared)
    return dict(zip(source.names, source.reduce(source.names, see, _merge_all), strict=True))


def _see_kept(
    cleaning: Cleaning, declared: Mapping[str, Sequence[float]], rows: pl.DataFrame, start: int
) -> list[Contents]:
    kept = rows.filter(pl.Series(cleaning.kept(rows)))
    return _see_batch(cleaning.decimal, declared, kept, start)


def _see_batch(
    decimal: str, declared: Mapping[str, Sequence[float]], rows: pl.DataFrame, start: int
) -> list[Contents]:
    return _see_all(declared, Distinct.of(rows, decimal))


def _see_all(declared: Mapping[str, Sequence[float]], distinct: Distinct) -> list[Contents]:
    return [
        _see_text(distinct, column.name)
        if column.dtype == pl.String
        else _see(distinct, column, declared.get(column.name, ()))
        for column in distinct.frame
    ]


def _see(distinct: Distinct, column: pl.Series, declared: Sequence[float]) -> Contents:
    if column.dtype == pl.Duration:
        held, rows = distinct_numbers(StoredCells(column, ".").numbers.to_numpy())
    elif column.dtype.is_integer() or column.dtype.is_float():
        held, rows = distinct.counted[column.name]
    else:
        return _see_other(column)
    gaps: dict[Any, int] = {BLANK: len(column) - int(rows.sum())}
    if declared:
        answered = ~np.isin(held, declared)
        gaps = _first(held[~answered], rows[~answered]) | gaps
        held, rows = held[answered], rows[answered]
    ends = {"number": (held[0].item(), held[-1].item())} if len(held) else {}
    kinds = Counter({"number": int(rows.sum())})
    return Contents(len(column), kinds, ends, _first(held, rows), {}, gaps)


def _see_other(column: pl.Series) -> Contents:
    held, rows = unnamed(column).drop_nulls().value_counts().sort("")
    kind = _kind(column.dtype)
    ends = {kind: (held[0], held[-1])} if len(held) else {}
    return Contents(len(column), Counter({kind: int(rows.sum())}), ends, _first(held, rows), {}, {})


def _first(values: Array | pl.Series, rows: Array | pl.Series) -> dict[Any, int]:
    heads = (each[: MOST_COUNTED + 1] for each in (values, rows))
    lists = (each.to_list() if isinstance(each, pl.Series) else each.tolist() for each in heads)
    return dict(zip(*lists, strict=True))


def _see_text(distinct: Distinct, name: str) -> Contents:
    texts, places = distinct.texts, distinct.places[name]
    held, rows = distinct.counted[name]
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
