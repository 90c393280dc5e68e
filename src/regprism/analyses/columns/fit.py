"""One pass over every row: the types, extremes and distinct values of each column."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from regprism.reading import cells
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
    return [_see(unnamed(column), decimal, declared.get(column.name, ())) for column in rows]


def _see(column: pl.Series, decimal: str, declared: Sequence[float]) -> Contents:
    answers = column.drop_nulls()
    if declared and column.dtype.is_numeric():
        answers = answers.filter(~answers.cast(pl.Float64).is_in(declared))
    if column.dtype == pl.String:
        return _see_text(column, decimal)
    kind = _kind(column.dtype)
    answers = answers.drop_nans() if column.dtype.is_float() else answers
    ends = {kind: (answers.min(), answers.max())} if len(answers) else {}
    values = dict.fromkeys(answers.unique().sort().head(MOST_COUNTED + 1))
    return Contents(len(column), Counter({kind: len(answers)}), ends, values, {})


def _see_text(column: pl.Series, decimal: str) -> Contents:
    distinct = column.drop_nulls().unique(maintain_order=True)
    numbers = cells.numbers(distinct, decimal)
    words = distinct.filter(numbers.is_null()).head(MOST_COUNTED + 1)
    unanswered = pl.Series([cells.is_no_answer(word) for word in words], dtype=pl.Boolean)
    gaps = column.is_in(words.filter(unanswered).to_list()).sum()
    if distinct.str.contains(CODE).any():
        numbers = numbers.clear(len(numbers))
    read = int(column.is_in(distinct.filter(numbers.is_not_null()).implode()).sum())
    kinds = Counter({"number": read, "text": column.count() - read - int(gaps)})
    ends = {"number": (numbers.min(), numbers.max())} if read else {}
    others = distinct.filter(
        numbers.is_null() & ~distinct.is_in(words.filter(unanswered).to_list())
    )
    named = dict.fromkeys(others.head(MOST_COUNTED + 1))
    values = dict.fromkeys(numbers.drop_nulls().unique().sort().head(MOST_COUNTED + 1)) | named
    return Contents(len(column), kinds, ends, values, named)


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
