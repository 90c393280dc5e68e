"""What cleaning met, as sentences and problems."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from regprism.errors import Fix, Problem
from regprism.prose import counted, grouped, listed, quoted
from regprism.reading.source import Array

Tally = Counter[tuple[str, str]]  # cells, by column and value


def by_column(tally: Tally) -> dict[str, dict[str, int]]:
    held = grouped((column, (value, count)) for (column, value), count in tally.items())
    return {column: dict(values) for column, values in held.items()}


def blanked_notes(blanked: Tally) -> list[str]:
    return [
        f"Treated as missing: {listed(values)} in {quoted(columns, most=4)} ({cells})."
        for values, columns, cells in _alike(blanked)
    ]


def stray_problems(strays: Tally, drivers: Collection[str] = ()) -> list[Problem]:
    """Words among numbers. Those in a survey's `drivers` have more ways on."""
    problems = []
    for words, columns, cells in _alike(strays):
        codes = {name: list(words) for name in columns}
        fixes = [Fix("No answer", {"na": codes})]
        if all(name in drivers for name in columns):
            fixes.append(Fix("Did not use it", {"not_applicable": codes}))
            fixes.append(Fix("Take the answers as categories", {"categorical": columns}))
        message = (
            f"{columns_named(columns)} should hold numbers, but "
            f"{'has' if len(columns) == 1 else 'have'} {quoted(words, most=4)} in {cells}. A word "
            "gets its number from `recode`."
        )
        problems.append(Problem(message, columns[0], tuple(fixes)))
    return problems


def columns_named(names: Sequence[str]) -> str:
    return f"{'Column' if len(names) == 1 else 'Columns'} {quoted(names, most=6)}"


def _alike(tally: Tally) -> Iterator[tuple[tuple[str, ...], list[str], str]]:
    """Each set of values, the columns that hold just those, and in how many cells."""
    held = by_column(tally)
    for values, columns in grouped((tuple(sorted(held[name])), name) for name in held).items():
        yield values, columns, counted(sum(sum(held[name].values()) for name in columns), "cell")


def counts(names: pl.Series, most: int = 6000) -> Counter[str]:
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
    given = small = numbers
    if numbers.dtype.kind == "i":
        fits = 0 <= np.bitwise_or.reduce(numbers) < 256
    else:
        given = numbers[~np.isnan(numbers)] if numbers.dtype.kind == "f" else numbers
        with np.errstate(invalid="ignore"):
            small = given.astype(np.uint8)
        fits = (small == given).all()
    if not fits:
        return np.unique(given, return_counts=True)
    rows = np.bincount(small)
    (held,) = rows.nonzero()
    return held.astype(given.dtype), rows[held]


def reading_notes(readings: Mapping[str, Iterable[tuple[str, str]]]) -> list[str]:
    """From each column's cells and what each was read as. Columns read alike share a sentence."""
    alike = grouped(
        (listed((f"{old} as {new}" for old, new in pairs), most=12), name)
        for name, pairs in readings.items()
    )
    return [f"Read {pairs} in {quoted(names, most=4)}." for pairs, names in alike.items()]
