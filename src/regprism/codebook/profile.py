"""The frequencies of each column: the same values and rows, however the source is stored."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from regprism.codebook.meaning import Recode
from regprism.reading.cells import is_no_answer
from regprism.reading.codes import BLANK, StoredCells
from regprism.reading.names import folded
from regprism.reading.source import Array, Source, unnamed
from regprism.reading.streams import joined
from regprism.rows.distinct import ROWS, Distinct, numbers_in
from regprism.rows.tallies import by_usual_spelling, counts, distinct_numbers

EVIDENCE_ROWS = 1000  # for how columns go together: a correlation is then within 0.06
MOST_WORDS = 100  # the commonest in a column, by which it is judged
MOST_TALLIED = 1000  # in each batch, so that those are surely among them
FEW = 15  # distinct values on anything that passes for a rating scale
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Frequencies:
    """One column. Its answers are numbers or words."""

    name: str
    cells: pl.Series  # of some rows, as stored
    values: Array  # the distinct numbers, in order
    counts: Array  # the rows of each
    words: Counter[str] = field(default_factory=Counter)  # the cells that are no number
    read: Mapping[str, float] = field(default_factory=dict)  # the number in each cell of text
    unanswered: Counter[str] = field(default_factory=Counter)  # blanks, "N/A" and the like
    many: bool = False  # there are more words than these
    texts: Sequence[str] = ()  # where `cells` are text, each is `texts[place]`
    places: Array | None = None

    @property
    def whole(self) -> bool:
        return not np.count_nonzero(self.values != np.rint(self.values))

    def rows_with(self, values: Collection[float]) -> int:
        return int(self.counts[np.isin(self.values, [*values])].sum()) if values else 0

    def scored(self, changes: Recode) -> Array:
        """The rows that serve as evidence, as numbers once changed. NaN for a gap."""
        step = -(-len(self.cells) // EVIDENCE_ROWS) or 1
        if self.places is None:
            stored = self.cells
            stored = stored if stored.dtype.is_integer() else StoredCells(stored, ".").numbers
            numbers = stored.to_numpy()[::step]
            scores = numbers.astype(float)
            for old, new in changes.items():
                scores[np.isnan(numbers) if old == BLANK else numbers == old] = new
            return scores
        given, places = {folded(old): new for old, new in changes.items()}, self.places[::step]
        scores = np.empty(len(self.texts))
        for place in distinct_numbers(places)[0].tolist():
            text = self.texts[place]
            code = self.read.get(text, text)
            score = given.get(folded(code), code)
            scores[place] = score if isinstance(score, float) else np.nan
        return np.asarray(scores[places])

    @property
    def unsure(self) -> bool:
        """Whether later rows may well hold other answers than the first ones do."""
        if self.words or len(self.values) < 2:
            return True
        if len(self.values) > FEW or not self.cells.dtype.is_numeric():
            return False
        return self.cells.drop_nulls().rle().len() <= len(self.values)  # the rows are sorted by it


def all_rows(
    source: Source, names: Sequence[str], counted: Sequence[str]
) -> dict[str, Frequencies]:
    """From rows spread over the whole source, and from every row of the `counted` columns."""
    rows, _, tallies = source.reduce(names, partial(_spread, counted), _merged)
    return frequencies(Distinct.of(rows, source.decimal), tallies, source.decimal)


Spread = tuple[pl.DataFrame, Array, dict[str, Counter[str]]]


def _spread(counted: Sequence[str], frame: pl.DataFrame, start: int) -> Spread:
    keys = np.arange(start, start + frame.height, dtype=np.uint64) * _GOLDEN
    spelled = {name: StoredCells(frame[name], ".").spelled.fill_null(BLANK) for name in counted}
    return *_lowest(frame, keys), {n: counts(own, MOST_TALLIED) for n, own in spelled.items()}


def _merged(earlier: Spread, later: Spread) -> Spread:
    rows = _lowest(joined([earlier[0], later[0]]), np.concatenate([earlier[1], later[1]]))
    both = {name: tally + later[2][name] for name, tally in earlier[2].items()}
    return *rows, {name: Counter(dict(own.most_common(MOST_TALLIED))) for name, own in both.items()}


def _lowest(frame: pl.DataFrame, keys: Array) -> tuple[pl.DataFrame, Array]:
    if len(keys) <= ROWS:
        return frame, keys
    kept = np.sort(np.argpartition(keys, ROWS)[:ROWS])
    return frame[kept], keys[kept]


def frequencies(
    rows: Distinct, tallies: Mapping[str, Counter[str]], decimal: str
) -> dict[str, Frequencies]:
    """`tallies` count the cells of some columns in more rows than these."""
    more = pl.Series(list({text for tally in tallies.values() for text in tally}), dtype=pl.String)
    read = dict(zip(more, numbers_in(more, decimal).tolist(), strict=True))
    seen = {}
    for column in rows.frame:
        name = column.name
        tally = tallies.get(name)
        if name in rows.places:
            held, cells = rows.counted[name]
            commonest = np.argsort(-cells, kind="stable")[: MOST_WORDS + 1]
            texts = [rows.texts[place] for place in held[commonest].tolist()]
            read.update(zip(texts, rows.numbers[held[commonest]].tolist(), strict=True))
            tally = tally or Counter(dict(zip(texts, cells[commonest].tolist(), strict=True)))
        seen[name] = (
            _of_numbers(column, rows) if tally is None else _of_text(column, rows, tally, read)
        )
    return seen


def _of_numbers(column: pl.Series, rows: Distinct) -> Frequencies:
    if column.name in rows.counted:
        values, cells = rows.counted[column.name]
    elif column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Duration):
        values, cells = distinct_numbers(StoredCells(column, ".").numbers.to_numpy())
    else:
        return Frequencies(column.name, unnamed(column), np.empty(0), np.empty(0, int))
    blanks = Counter({BLANK: len(column) - int(cells.sum())})
    return Frequencies(column.name, unnamed(column), values.astype(float), cells, unanswered=blanks)


def _of_text(
    column: pl.Series,
    distinct: Distinct,
    tally: Counter[str],
    read: Mapping[str, float],
) -> Frequencies:
    numbers, words, own = Counter[float](), Counter[str](), dict[str, float]()
    blanks, many = Counter[str](), len(tally) > MOST_WORDS
    for at, (text, rows) in enumerate(sorted(tally.items(), key=lambda each: (-each[1], each[0]))):
        if not text.strip():
            blanks[BLANK] += rows
        elif not math.isnan(read[text]):
            own[text] = read[text]
            numbers[read[text]] += rows
        elif (many and at > FEW) or not is_no_answer(text):
            words[" ".join(text.split())] += rows
        else:
            blanks[" ".join(text.split())] += rows
    values, cells = in_order(numbers)
    return Frequencies(
        column.name,
        unnamed(column),
        values,
        cells,
        by_usual_spelling(words),
        own,
        by_usual_spelling(blanks),
        many,
        distinct.texts,
        distinct.places.get(column.name),
    )


def in_order(rows: Counter[float]) -> tuple[Array, Array]:
    values = sorted(rows)
    return np.array(values, float), np.array([rows[value] for value in values], int)
