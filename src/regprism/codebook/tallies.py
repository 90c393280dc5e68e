"""What cleaning met, as sentences and problems."""

from collections import Counter

import numpy as np
import polars as pl

from regprism.errors import Fix, Problem
from regprism.prose import counted, listed, quoted
from regprism.reading.source import Array

Tally = Counter[tuple[str, str]]  # cells, by column and value


def by_column(tally: Tally) -> dict[str, dict[str, int]]:
    grouped: dict[str, dict[str, int]] = {}
    for (column, value), count in tally.items():
        grouped.setdefault(column, {})[value] = count
    return grouped


def blanked_notes(blanked: Tally) -> list[str]:
    """One sentence for each set of columns that lost the same codes."""
    alike: dict[tuple[str, ...], dict[str, int]] = {}
    for column, values in by_column(blanked).items():
        alike.setdefault(tuple(sorted(values)), {})[column] = sum(values.values())
    return [
        f"Treated as missing: {listed(values)} in {quoted(columns, most=4)} "
        f"({counted(sum(columns.values()), 'cell')})."
        for values, columns in alike.items()
    ]


def stray_problems(strays: Tally) -> list[Problem]:
    return [
        Problem(
            f'Column "{column}" should hold numbers, but has {quoted(words, most=4)} in '
            f"{counted(sum(words.values()), 'row')}. `recode` can give a word its number.",
            column,
            (Fix("They are no answer", {"na": {column: list(words)}}),),
        )
        for column, words in by_column(strays).items()
    ]


def counts(names: pl.Series, most: int = 2000) -> Counter[str]:
    """Rows by name. `most` lies past every limit, so that an id is refused and not tallied."""
    rows = names.alias("name").drop_nulls().value_counts()
    return Counter(dict(rows.top_k(most, by=["count", "name"]).iter_rows()))


def by_usual_spelling(seen: Counter[str]) -> Counter[str]:
    """Spellings that differ only in case are one word, under its commonest spelling."""
    usual: dict[str, str] = {}
    rows: Counter[str] = Counter()
    for spelling in sorted(seen, key=lambda spelling: (-seen[spelling], spelling)):
        rows[usual.setdefault(spelling.lower(), spelling)] += seen[spelling]
    return rows


def distinct_numbers(numbers: Array) -> tuple[Array, Array]:
    """The values in order, without NaN, and the rows of each. Ratings need no sorting."""
    given = numbers[~np.isnan(numbers)] if numbers.dtype.kind == "f" else numbers
    with np.errstate(invalid="ignore"):
        small = given.astype(np.uint8)
    if not (small == given).all():
        return np.unique(given, return_counts=True)
    rows = np.bincount(small)
    return np.flatnonzero(rows).astype(given.dtype), rows[rows > 0]
