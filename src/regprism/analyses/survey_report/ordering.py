"""The order in which a reader expects segments."""

import re
from collections.abc import Collection
from itertools import pairwise

import polars as pl

from regprism import words

_THOUSANDS = re.compile(r"(?<=\d)[,.'\s](?=\d{3}(?!\d))")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


def own_order(names: Collection[str]) -> list[str] | None:
    """Bands of numbers, or the answers of a stock scale, from low to high. None for others.

    >>> own_order(["18-24", "25-64", "65+", "Refused", "Under 18"])
    ['Under 18', '18-24', '25-64', '65+', 'Refused']
    >>> own_order(["Always", "Never", "Often"]), own_order(["North", "South"])
    (['Never', 'Often', 'Always'], None)
    """
    ordered = _bands(names)
    if not ordered and (scale := words.scale(names)):
        ordered = sorted(scale.scores, key=scale.scores.__getitem__)
    return list(dict.fromkeys([*ordered, *names])) if ordered else None


def highest_first(rows: pl.DataFrame, score: pl.Expr) -> pl.DataFrame:
    """A row for each `segment`. Those that are numbered or have an order of their own keep it."""
    if rows["segment"].str.contains(r"\d").all() or own_order(rows["segment"].to_list()):
        return rows
    return rows.sort(score, descending=True, nulls_last=True, maintain_order=True)


def _bands(names: Collection[str]) -> list[str]:
    """An open band has one number, which puts it beyond its neighbour whatever its words."""
    found = {name: _NUMBER.findall(_THOUSANDS.sub("", name)) for name in names}
    ends = {name: [float(n.replace(",", ".")) for n in own] for name, own in found.items() if own}
    if len(ends) < 2 or max(map(len, ends.values())) != 2:
        return []
    ordered = sorted(ends, key=lambda name: (ends[name][0], ends[name][-1]))
    rising = all(low <= high for low, high in pairwise(n for name in ordered for n in ends[name]))
    return ordered if rising else []
