"""What a column plainly is, from its name, its labels and its first values."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from regprism.codebook.cleaning import Cleaning, Code
from regprism.codebook.tallies import by_usual_spelling, counts
from regprism.codebook.wording import YES, denies, is_unordered
from regprism.reading import cells
from regprism.reading.names import folded
from regprism.reading.source import Source, unnamed

Bookkeeping = Literal["an id", "a weight", "a design column", "a code for categories", "metadata"]

MOST_RATINGS = 15  # distinct values on anything that passes for a rating scale
OVERVIEW_ROWS = 10_000
_PEOPLE = "resp respondent case customer user client person hh household member participant subject"
_IDS = {"id", "uid", "idno", "record", "serial", "resp", "respondent", "case"}
_IDS |= {who + what for who in _PEOPLE.split() for what in ("id", "no", "nr", "num", "number")}
_ROW_NUMBERS = {"index", "row", "rownames", "obs", "observation", "unnamed", "no", "nr", "number"}
_WEIGHT = re.compile(r"\w*(weight|wght|wgt)\w*|wt\w*|\w*wt|pw|prob|probability")
_DESIGN = {"psu", "stratum", "strata", "cluster", "fpc"}
_PLACES = "region country state province county city district zip zipcode postcode"
_CATEGORIES = {*_PLACES.split(), "carrier", "segment", "ethnicity", "race", "religion", "code"}
_QUALTRICS = {"status", "progress", "duration (in seconds)", "finished"}
_QUALTRICS |= {"locationlatitude", "locationlongitude"}


def overview(source: Source, names: Sequence[str]) -> dict[str, pl.Series]:
    """Enough of each column to tell what it is. Words are gathered from every batch."""
    columns = {column.name: column for column in source.peek(names)}
    unsure = [n for n, column in columns.items() if column.dtype == pl.String or not column.count()]
    for name, seen in source.reduce(unsure, _words_in, _more_words).items() if unsure else ():
        thinning = max(seen.total() / OVERVIEW_ROWS, 1)
        words = [word for word, rows in seen.items() for _ in range(math.ceil(rows / thinning))]
        columns[name] = pl.Series(name, words, pl.String)
    return columns


def _words_in(frame: pl.DataFrame, start: int) -> dict[str, Counter[str]]:
    return {column.name: counts(column.cast(pl.String)) for column in frame}


def _more_words(
    left: dict[str, Counter[str]], right: dict[str, Counter[str]]
) -> dict[str, Counter[str]]:
    return {n: Counter(dict((left[n] + right[n]).most_common(OVERVIEW_ROWS))) for n in left}


def holds_numbers(column: pl.Series, cleaning: Cleaning) -> bool:
    """Whether a column is numbers, perhaps with stray words, and not words with stray numbers."""
    if column.dtype.is_temporal() or column.dtype.is_nested() or column.dtype == pl.Object:
        return False
    if any(isinstance(new, str) for new in cleaning.recode.get(column.name, {}).values()):
        return False
    if column.dtype.is_numeric():
        return True
    read = cleaning.numbers(column)
    numbers = read.values[~np.isnan(read.values)]
    words = column.count() - len(numbers) - read.blanked.total() if read.strays else 0
    return bool(len(numbers) >= words or len(np.unique(numbers)) >= len(read.strays))


def answers_in(column: pl.Series, cleaning: Cleaning) -> Counter[str]:
    """How often each word occurs, in any case, leaving out those that mean no answer."""
    seen = counts(cleaning.text(column))
    return by_usual_spelling(Counter({w: n for w, n in seen.items() if not cells.is_no_answer(w)}))


def as_zero_and_one(rows: Counter[str], plainly: bool) -> dict[Code, Code | None]:
    """Two words as 0 and 1: no and yes or, unless `plainly`, the commoner and the rarer."""
    if len(rows) != 2:
        return {}
    first, second = sorted(rows, key=lambda word: (-rows[word], word))
    for no, yes in ((first, second), (second, first)):
        opposed = denies(no) and not denies(yes)
        if opposed and (yes.lower() in YES or no.lower().endswith(yes.lower()) or not plainly):
            return {no: 0.0, yes: 1.0}
    return {} if plainly else {first: 0.0, second: 1.0}


def is_yes_or_no(column: pl.Series, cleaning: Cleaning) -> bool:
    few = column.head(2000).n_unique() <= MOST_RATINGS
    return few and bool(as_zero_and_one(answers_in(column, cleaning), plainly=True))


def suspect_name(name: str) -> bool:
    """Whether the name alone makes the column worth a look as a weight or an id."""
    return any(word in _IDS or _WEIGHT.fullmatch(word) for word in _words(name))


def bookkeeping(
    column: pl.Series, names: tuple[str, ...], cleaning: Cleaning
) -> Bookkeeping | None:
    """What a column is, if it is plainly no answer to a question."""
    words = _words(column.name)
    whole, first = set(words), unnamed(column).head(2000)
    if not column.dtype.is_numeric():
        return "an id" if whole & _IDS and first.n_unique() > MOST_RATINGS else None
    numbers = (
        (first.cast(pl.Float64) if first.dtype.is_decimal() else first).to_numpy().astype(float)
    )
    numbers = numbers[np.isfinite(numbers)]
    distinct = np.count_nonzero(np.diff(np.sort(numbers))) + 1
    varied = distinct > MOST_RATINGS
    integers = bool((numbers == np.round(numbers)).all())
    if whole <= _IDS | _ROW_NUMBERS or (whole & _IDS and varied and integers):
        return "an id"
    steps = np.diff(numbers)
    if varied and integers and (steps > 0).all() and np.median(steps) == 1:
        return "an id"
    if words in (["weight"], ["wt"], ["wgt"]) or (
        any(map(_WEIGHT.fullmatch, words)) and not integers
    ):
        return "a weight"
    if words[-1] in _DESIGN or (words[0] in _DESIGN and whole - _DESIGN <= _IDS | _ROW_NUMBERS):
        return "a design column"
    if folded(column.name) in _QUALTRICS and "ResponseId" in names:
        return "metadata"
    rated = re.search(r"sat|rat|score|qual|like|image|trust", "".join(words[:-1]))
    coded = words[-1] in {*_CATEGORIES, "id"} and len(words) <= 2 and not rated
    if (coded and integers and distinct > 2) or is_unordered(column.name, cleaning.value_labels):
        return "a code for categories"
    return None


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower()) or [name]
