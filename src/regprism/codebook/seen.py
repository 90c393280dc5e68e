"""What the codebook sees of a source: the same values and rows, however it is stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import polars as pl

from regprism.codebook.tallies import by_usual_spelling
from regprism.reading import cells
from regprism.reading.codes import BLANK, Cells
from regprism.reading.source import Source, unnamed
from regprism.reading.streams import joined

Array = np.ndarray[Any, Any]

ROWS = 5000
MOST_WORDS = 100  # the commonest in a column, by which it is judged
FEW = 15  # distinct values on anything that passes for a rating scale
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)

is_no_answer = lru_cache(maxsize=1 << 12)(cells.is_no_answer)


@dataclass(frozen=True)
class Seen:
    """One column. Its answers are numbers or words."""

    name: str
    cells: pl.Series  # of some rows, as stored
    values: Array  # the distinct numbers, in order
    counts: Array  # the rows of each
    words: Counter[str] = field(default_factory=Counter)  # the cells that are no number
    read: Mapping[str, float] = field(default_factory=dict)  # the number in each cell of text
    unanswered: Counter[str] = field(default_factory=Counter)  # blanks, "N/A" and the like
    many: bool = False  # there are more words than these

    @property
    def unsure(self) -> bool:
        """Whether later rows may well hold other answers than the first ones do."""
        if self.words or len(self.values) < 2:
            return True
        if len(self.values) > FEW or not self.cells.dtype.is_numeric():
            return False
        return self.cells.drop_nulls().rle().len() <= len(self.values)  # the rows are sorted by it


def first_rows(source: Source, names: Sequence[str]) -> tuple[dict[str, Seen], bool]:
    """From the first rows, and whether those are all. A long stream is not read for them."""
    rows = source.peek(names)
    if rows.height <= ROWS:  # a first batch may be short
        rows = replace(source, doubts={}).reduce(names, _head, _longer)
    return _seen(rows.head(ROWS), {}, source.decimal), rows.height <= ROWS


def all_rows(source: Source, names: Sequence[str], counted: Sequence[str]) -> dict[str, Seen]:
    """From rows spread over the whole source, and from every row of the `counted` columns."""
    rows, _, tallies = source.reduce(names, partial(_spread, counted), _merged)
    return _seen(rows, tallies, source.decimal)


def numbers_in(texts: pl.Series, decimal: str) -> pl.Series:
    """`cells.numbers`, without its cost for words that have no digit."""
    numbers = pl.Series("number", dtype=pl.Float64).clear(len(texts))
    hopeful = texts.str.contains(r"\d").arg_true()
    return (
        numbers.scatter(hopeful, cells.numbers(texts.gather(hopeful), decimal))
        if len(hopeful)
        else numbers
    )


def _head(frame: pl.DataFrame, start: int) -> pl.DataFrame:
    return frame.head(max(ROWS + 1 - start, 0))


def _longer(earlier: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    return joined([earlier, later])


Spread = tuple[pl.DataFrame, Array, dict[str, Counter[str | None]]]


def _spread(counted: Sequence[str], frame: pl.DataFrame, start: int) -> Spread:
    keys = np.arange(start, start + frame.height, dtype=np.uint64) * _GOLDEN
    tallies = {name: _tally(Cells(frame[name], ".").spelled, 10 * MOST_WORDS) for name in counted}
    return (*_lowest(frame, keys), tallies)


def _merged(earlier: Spread, later: Spread) -> Spread:
    rows = _lowest(joined([earlier[0], later[0]]), np.concatenate([earlier[1], later[1]]))
    both = ((name, tally + later[2][name]) for name, tally in earlier[2].items())
    return (
        *rows,
        {name: Counter(dict(tally.most_common(10 * MOST_WORDS))) for name, tally in both},
    )


def _lowest(frame: pl.DataFrame, keys: Array) -> tuple[pl.DataFrame, Array]:
    if len(keys) <= ROWS:
        return frame, keys
    kept = np.sort(np.argpartition(keys, ROWS)[:ROWS])
    return frame[kept], keys[kept]


def _tally(text: pl.Series, most: int) -> Counter[str | None]:
    rows = text.alias("word").value_counts()
    if rows.height > most:
        rows = rows.top_k(most, by=["count", "word"])
    return Counter(dict(rows.iter_rows()))


def _seen(
    rows: pl.DataFrame, counted: Mapping[str, Counter[str | None]], decimal: str
) -> dict[str, Seen]:
    tallies = {
        column.name: _tally(column, MOST_WORDS + 2)
        for column in rows
        if column.dtype in (pl.String, pl.Enum)
    } | dict(counted)
    texts = pl.Series(list({text for tally in tallies.values() for text in tally}), dtype=pl.String)
    numbers = zip(texts, numbers_in(texts, decimal), strict=True)
    read = {text: number for text, number in numbers if number is not None}
    return {
        column.name: _of_text(column, tallies[column.name], read)
        if column.name in tallies
        else _of_numbers(column)
        for column in rows
    }


def _of_numbers(column: pl.Series) -> Seen:
    plain = column.dtype.is_integer() or column.dtype.is_float()
    if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Duration)):
        return Seen(column.name, unnamed(column), np.empty(0), np.empty(0, int))
    numbers = (column if plain else Cells(column, ".").numbers).to_numpy().astype(float)
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    blanks = Counter({BLANK: len(column) - int(counts.sum())})
    return Seen(column.name, unnamed(column), values, counts, unanswered=blanks)


def _of_text(column: pl.Series, tally: Counter[str | None], read: Mapping[str, float]) -> Seen:
    numbers, words, own = Counter[float](), Counter[str](), dict[str, float]()
    blanks, many = Counter[str](), len(tally) > MOST_WORDS
    for at, (text, rows) in enumerate(
        sorted(tally.items(), key=lambda each: (-each[1], each[0] or ""))
    ):
        if text is None or not text.strip():
            blanks[BLANK] += rows
        elif text in read:
            own[text] = read[text]
            numbers[read[text]] += rows
        elif (many and at > FEW) or not is_no_answer(text):
            words[" ".join(text.split())] += rows
        else:
            blanks[" ".join(text.split())] += rows
    values = np.array(sorted(numbers), float)
    counts = np.array([numbers[value] for value in values.tolist()], int)
    return Seen(
        column.name,
        unnamed(column),
        values,
        counts,
        by_usual_spelling(words),
        own,
        by_usual_spelling(blanks),
        many,
    )
