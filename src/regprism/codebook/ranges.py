"""Bare numbers: a rating, a yes or no, or a quantity, by their range and the company they keep."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from regprism.codebook import vocabulary
from regprism.codebook.column import Column
from regprism.codebook.directions import oriented
from regprism.codebook.meaning import Kind, Meaning
from regprism.codebook.stray_codes import TOP_RATING, USUAL_CODES
from regprism.codebook.wording import news, words_of
from regprism.prose import plain
from regprism.reading.source import Array

LEAST_BATTERY = 3
A_FACT = "named as a count or a fact"
USUAL_TOPS = (5, 7, 10)
_FACTS, _MEASURES = ({*words.split()} for words in (vocabulary.FACTS, vocabulary.MEASURES))

Batteries = Counter[tuple[float, float]]  # how many columns have each range


@dataclass(frozen=True)
class Span:
    """A column's values, less any that may be slips or codes for no answer beside a short scale."""

    values: Array
    shares: Array
    rows: int

    @classmethod
    def of(cls, values: Array, counts: Array) -> "Span":
        far = (values < -5) | (values > TOP_RATING)
        codes = 0 < far.sum() <= min(4, len(values) - 2) and USUAL_CODES.issuperset(
            values[far].tolist()
        )
        # A count goes on through 11, where slips of the keyboard stand apart.
        slips = (
            0 < counts[far].sum() <= counts.sum() / 100
            and TOP_RATING not in values
            and values[far].min() > 14
        )
        if codes or slips:
            values, counts = values[~far], counts[~far]
        return cls(values, counts / max(counts.sum(), 1), int(counts.sum()))

    @property
    def ends(self) -> tuple[float, float]:
        return (float(self.values[0]), float(self.values[-1])) if self.rows else (0, 0)

    @property
    def short(self) -> bool:
        return self.rows > 0 and self.ends[0] >= -5 and self.ends[1] <= TOP_RATING

    @property
    def stepped(self) -> bool:
        """Whole or half points on a short scale."""
        return self.short and bool((2 * self.values == np.round(2 * self.values)).all())

    @property
    def trails_off(self) -> bool:
        """As a count does: heaped near 0, and ever rarer towards its greatest value."""
        low, high = self.ends
        thin = self.shares[-1] < (0.005 if high == 10 else 0.06) and self.shares[-2] < 0.12
        return bool(low == 0 and high > 2 and thin and self.values @ self.shares < 0.45 * high)


def batteries_of(spans: Iterable[Span], rated: Iterable[tuple[float, float]]) -> Batteries:
    return Counter([*rated, *(s.ends for s in spans if s.stepped and len(s.values) > 2)])


def in_numbers(entry: Meaning, column: Column, span: Span, batteries: Batteries) -> Meaning:
    kind, why = _kind(entry, span, batteries, bool(column.label.battery))
    if column.declared:
        kind, why = column.declared, "declared"
    entry = replace(entry, kind=kind, why=why, priority=kind == "rating")
    if kind == "yes/no" and span.ends == (0, 1):
        return oriented(replace(entry, ends=span.ends), 1)
    if kind != "quantity":
        entry = replace(entry, ends=span.ends if kind == "yes/no" else _ends(span, batteries))
    # Nothing says which way bare codes run, so only bad news counts as evidence.
    if news(entry.label) < 0:
        return replace(entry, better="low", evidence="wording")
    return replace(entry, better="high" if kind == "rating" or news(entry.label) else None)


def _kind(
    entry: Meaning, span: Span, batteries: Batteries, shares_a_stem: bool
) -> tuple[Kind, str]:
    words, (low, high) = words_of(entry.label), span.ends
    rated = bool(re.search(vocabulary.RATED, " ".join(words_of(entry.question))))
    company = sum(count for (_, top), count in batteries.items() if top == high)
    if len(span.values) < 2:
        return "quantity", "the same number throughout"
    if len(span.values) == 2 and span.ends in ((0, 1), (1, 2)):
        return "yes/no", f"just {plain(low)} and {plain(high)}"
    if re.search(r"\brank(ing)?\b", entry.question, re.IGNORECASE) and not rated:
        return "quantity", "a place in a ranking"
    if not span.stepped:
        if span.short and low >= 1 and rated and high <= 10:
            return "rating", "named as a rating, and in the range of one"
        return "quantity", "numbers that are no short scale"
    fact = _FACTS & {*words} and (len(words) <= 4 or "how" in words) and not shares_a_stem
    measure = _MEASURES & {*words} and (
        company < LEAST_BATTERY or (low == 0 and span.shares[0] > 0.3)
    )
    if not rated and (fact or measure):
        return "quantity", A_FACT
    if not rated and batteries[low, high] < LEAST_BATTERY and span.trails_off:
        return "quantity", "trails off as a count does"
    if not rated and company == 1 and low >= 0 and high < 5 and _usual_top(batteries) >= high + 2:
        return "quantity", "a few codes, unlike the ratings beside it"
    return "rating", f"points from {plain(low)} to {plain(high)}"


def _usual_top(batteries: Batteries) -> float:
    tops = Counter[float]()
    for (_, top), count in batteries.items():
        tops[top] += count
    return max(
        (top for top in tops if tops[top] >= LEAST_BATTERY),
        key=lambda top: (tops[top], top),
        default=0,
    )


def _ends(span: Span, batteries: Batteries) -> tuple[float, float]:
    """An end that nobody chose is taken from the other ratings, or from the usual scales."""
    low, high = float(np.floor(span.ends[0])), float(np.ceil(span.ends[1]))
    if low < 0:
        return min(low, -high), max(high, -low)
    thin = span.rows < 50 or span.shares[-1] < 0.15
    wider = [top for _, top in batteries if high < top <= high + (2 if top >= 10 else 1)]
    wider = [top for top in wider if top in USUAL_TOPS or top == _usual_top(batteries)]
    if thin and wider and high not in USUAL_TOPS:
        high = max(wider, key=lambda top: (top in USUAL_TOPS, top))
    starts = Counter({start: n for (start, top), n in batteries.items() if top == high})
    return 0.0 if low == 0 or starts[0] > starts[1] else 1.0, high
