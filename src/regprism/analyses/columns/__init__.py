"""What a file holds, a line for each column."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import polars as pl

from regprism.analyses.entry import public
from regprism.analyses.options import ReadingOptions, source_of
from regprism.document import Column, Document, Table
from regprism.prose import counted, listed, plain
from regprism.reading import cells
from regprism.reading.files.kinds import CODE
from regprism.reading.opening import Data
from regprism.reading.source import unnamed
from regprism.result import Result

MOST_COUNTED = 1000  # distinct values in a column
MOST_LISTED = 15

_SCHEMA = {
    "name": pl.String,
    "label": pl.String,
    "type": pl.String,
    "values": pl.String,
    "n": pl.Int64,
    "n_missing": pl.Int64,
    "n_distinct": pl.Int64,
    "min": pl.Float64,
    "max": pl.Float64,
}


@public
def columns(data: Data, **options: Unpack[ReadingOptions]) -> Result:
    """List what a file holds: each column's name, label, type, range or levels, and gaps.

    Parameters
    ----------
    data : path, frame or mapping
        A CSV, Excel, OpenDocument, SPSS, Stata, SAS or Parquet file, or - for standard input.

    Returns
    -------
    Result
        With the table `columns`. `n_distinct` is null past 1,000 values.

    Examples
    --------
    >>> import regprism
    >>> survey = {"rating": ["5 - Very good", "3", "Don't know"], "city": ["Oslo", "Lima", None]}
    >>> regprism.columns(survey).columns.select("name", "type", "n_missing").rows()
    [('rating', 'number', 1), ('city', 'text', 1)]

    In the shell::

        regprism columns survey.sav
    """
    source = source_of(data, options)
    # Here a doubt is worth a note, not a refusal: this is where users come to look into it.
    doubts, source = list(source.doubts.values()), replace(source, doubts={})
    seen = source.reduce(
        source.names, partial(_see_all, source.decimal, source.declared), _merge_all
    )
    rows = [
        _row(name, source.labels.get(name), column, source.value_labels.get(name, {}))
        for name, column in zip(source.names, seen, strict=True)
    ]
    table = pl.DataFrame(rows, schema=_SCHEMA, orient="row")
    return Result.of("columns", source, {"columns": table}, doubts, partial(_describe, table))


@dataclass(frozen=True)
class _Seen:
    """What some rows show of one column."""

    rows: int
    kinds: Counter[str]  # the answers, by type
    ends: Mapping[str, tuple[Any, Any]]  # the least and greatest of each type that has an order
    values: Mapping[Any, None]  # the first distinct answers, one more than are counted
    words: Mapping[str, None]  # those of them that are no number


def _see_all(
    decimal: str, declared: Mapping[str, Sequence[float]], rows: pl.DataFrame, start: int
) -> list[_Seen]:
    return [_see(unnamed(column), decimal, declared.get(column.name, ())) for column in rows]


def _see(column: pl.Series, decimal: str, declared: Sequence[float]) -> _Seen:
    answers = column.drop_nulls()
    if declared and column.dtype.is_numeric():
        answers = answers.filter(~answers.cast(pl.Float64).is_in(declared))
    if column.dtype == pl.String:
        return _see_text(column, decimal)
    kind = _kind(column.dtype)
    answers = answers.drop_nans() if column.dtype.is_float() else answers
    ends = {kind: (answers.min(), answers.max())} if len(answers) else {}
    values = dict.fromkeys(answers.unique().sort().head(MOST_COUNTED + 1))
    return _Seen(len(column), Counter({kind: len(answers)}), ends, values, {})


def _see_text(column: pl.Series, decimal: str) -> _Seen:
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
    return _Seen(len(column), kinds, ends, values, named)


def _kind(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "number"
    names = {pl.Boolean: "true/false", pl.Enum: "ordered", pl.Date: "date", pl.Time: "time"}
    return names.get(dtype.base_type(), "timestamp")


def _merge_all(earlier: list[_Seen], later: list[_Seen]) -> list[_Seen]:
    return list(map(_merge, earlier, later))


def _merge(earlier: _Seen, later: _Seen) -> _Seen:
    ends = dict(earlier.ends)
    for kind, (least, greatest) in later.ends.items():
        low, high = ends.get(kind, (least, greatest))
        ends[kind] = min(low, least), max(high, greatest)
    values, words = (
        dict.fromkeys(list({**first, **second})[: MOST_COUNTED + 1])
        for first, second in [(earlier.values, later.values), (earlier.words, later.words)]
    )
    return _Seen(earlier.rows + later.rows, earlier.kinds + later.kinds, ends, values, words)


def _row(name: str, label: str | None, seen: _Seen, codes: Mapping[float, str]) -> tuple[Any, ...]:
    answered = seen.kinds.total()
    kind = seen.kinds.most_common(1)[0][0] if answered else "empty"
    least, greatest = seen.ends["number"] if kind == "number" else (None, None)
    distinct = len(seen.values) if len(seen.values) <= MOST_COUNTED else None
    values = _values(kind, seen, codes)
    return name, label, kind, values, answered, seen.rows - answered, distinct, least, greatest


def _values(kind: str, seen: _Seen, codes: Mapping[float, str]) -> str:
    """A few values in full, with their labels; many as a range."""

    def shown(value: Any) -> str:
        if not isinstance(value, float | int) or isinstance(value, bool):
            return str(value) if len(str(value)) <= 40 else f"{str(value)[:37]}..."
        number = plain(value if float(value).is_integer() else float(f"{value:.6g}"))
        label = codes.get(value, number)
        return label if label.split()[:1] == [number] else f"{number} = {label}"

    if kind not in seen.ends or kind in ("ordered", "true/false"):
        more = ", ..." if len(seen.values) > MOST_LISTED else ""
        return ", ".join(map(shown, list(seen.values)[: 5 if more else MOST_LISTED])) + more
    numbers = sorted(value for value in seen.values if isinstance(value, float | int))
    if kind == "number" and len(seen.values) <= MOST_LISTED:
        text = ", ".join(map(shown, numbers))
    else:
        text = " to ".join(map(shown, seen.ends[kind]))
    return f"{text}; also {listed(map(shown, seen.words), 3)}" if seen.words else text


def _describe(table: pl.DataFrame) -> Document:
    rows = table["n"][0] + table["n_missing"][0]
    shown = [
        Column("Column", table["name"].to_list(), "text"),
        Column("Label", table["label"].fill_null("").to_list(), "text"),
        Column("Type", table["type"].to_list(), "text"),
        Column("Values", table["values"].to_list(), "text"),
        Column("Gaps", table["n_missing"].to_list(), "integer"),
    ]
    if not table["label"].count():
        del shown[1]
    return Document(
        title="Columns",
        scope=f"{counted(rows, 'row')} and {counted(table.height, 'column')}.",
        findings=(),
        tables=[Table("What each column holds", shown)],
        main_table="columns",
    )
