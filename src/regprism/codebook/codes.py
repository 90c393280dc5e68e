"""No-answer codes that would be averaged in as ratings."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from regprism.codebook.meaning import NUMERIC, Doubt, Meaning, Responses, amended
from regprism.codebook.scale_ends import WeighedEnd, weigh_ends
from regprism.codebook.stray_codes import TOP_RATING, USUAL_CODES, standing_apart
from regprism.prose import grouped
from regprism.reading.codes import Code
from regprism.reading.source import Array
from regprism.rows.tallies import distinct_numbers

FARTHEST_POINT = 14  # of any rating
LEAST_UNASKED, SAME_PEOPLE = 10, 0.9  # rows, and the correlation of their zeros
SLIP_SHARE = 0.001  # of the answers, where the point below has a twentieth or more
EVIDENCE_ROWS = 5000  # enough to convict a code, and too few to convict a harmless wobble
# The evidence that stops a run: most for an end that is seldom a code.
OUTCOME_Z, LIKELY_CODE_Z, ANY_END_Z = 3.0, 4.0, 7.0
# Log odds, set by benchmarks/codes.py. A top value under CLIFF times as common as a heap just below
# it adds some, and more if other ratings end at that heap.
CODE_ODDS, CLIFF, CLIFF_ODDS, BATTERY_ODDS = 5.5, 0.4, 3.0, 1.5


@dataclass(eq=False)
class Ratings:
    """One numeric column, less the codes doubted so far."""

    meaning: Meaning
    values: Array
    counts: Counter[float]  # in the sample, and at least 1 for any value known to occur
    whole: bool
    points: list[float]  # in order
    doubted: list[float] = field(default_factory=list)
    reorder: dict[float, float] = field(default_factory=dict)
    odd_end: float | None = None

    @property
    def is_scale(self) -> bool:
        points = self.points
        return self.whole and len(points) > 1 and points[0] >= -5 and points[-1] <= TOP_RATING

    @property
    def suspects(self) -> list[float]:
        """Ends that lie one step off a scale that people use, as 0 and 6 do off 1-5."""
        points = self.points
        if not self.is_scale or len(points) < 4:
            return []
        low, high = points[0], points[-1]
        odd = {low: low == -1 or (low == 0 and high < 9), high: high in (6, 8, 11)}
        return [end for end in odd if odd[end]]

    @property
    def reaches_its_top(self) -> bool:
        return self.counts[self.points[-1]] >= 0.15 * max(self.counts.values())

    @property
    def judged(self) -> Meaning:
        held = sum(self.counts[code] for code in self.doubted or [self.odd_end or 0])
        entry = amended(self.meaning, doubted_cells=held)
        if self.doubted:
            # `na` names cells, which may be words that stand for these numbers.
            cells = {new: old for old, new in entry.recode.items() if new in self.doubted}
            codes: tuple[Code, ...] = tuple(cells.get(code, code) for code in sorted(self.doubted))
            low, high = entry.ends or (np.inf, -np.inf)
            low = self.points[0] if min(self.doubted) <= low else low
            high = self.points[-1] if max(self.doubted) >= high else high
            recode = {**entry.recode, **dict.fromkeys(codes)}
            return amended(entry, doubt=Doubt.CODE, doubted=codes, recode=recode, ends=(low, high))
        if self.reorder:
            recode = {**entry.recode, **self.reorder}
            return amended(entry, doubt=Doubt.SWAPPED, doubted=tuple(self.reorder), recode=recode)
        if self.odd_end is not None:
            return amended(entry, doubt=Doubt.ODD_END, doubted=(self.odd_end,))
        return self.meaning

    def doubt(self, codes: list[float]) -> None:
        for code in codes:
            self.points.remove(code)
            self.doubted.append(code)
            self.values[self.values == code] = np.nan


def with_doubted_codes(
    meanings: Mapping[str, Meaning], responses: Responses, scaled: Collection[str]
) -> dict[str, Meaning]:
    """Values that are plainly no rating. Words vouch for a scale, and so does `scale`."""
    numeric = [name for name in responses.sample if meanings[name].kind in NUMERIC]
    every = [_ratings(meanings[name], responses) for name in numeric]
    every = [column for column in every if len(column.counts) > 1]
    unsettled = [c for c in every if not (c.meaning.name in scaled or c.meaning.worded)]
    tens = [10 in column.counts for column in every if column.is_scale]
    among_tens = 2 * sum(tens) >= len(tens) > 1
    for column in unsettled:
        column.doubt(standing_apart(column.counts, column.whole, among_tens))
        if column.meaning.kind == "rating" and not column.meaning.declared:
            column.doubt(_slips(column))
    # A rating passes for a quantity while it holds a far code.
    rated = [
        column
        for column in unsettled
        if column.doubted or column.meaning.kind != "quantity" or column.meaning.role == "outcome"
    ]
    for column in _unasked([column for column in rated if column.is_scale and 0 in column.points]):
        column.doubt([0])
    cluster = responses.cluster
    _doubt_ends(every, rated, None if cluster is None else cluster[:: _step(cluster)])
    return {column.meaning.name: column.judged for column in unsettled}


def _step(rows: Array) -> int:
    return max(len(rows) // EVIDENCE_ROWS, 1)


def _ratings(meaning: Meaning, responses: Responses) -> Ratings:
    values, extremes = np.asarray(responses.sample[meaning.name]), responses.extremes[meaning.name]
    first = np.unique(values[:200])
    # Where there is plainly no scale, only the values next to a usual code matter.
    telling = len(first) <= 3 * TOP_RATING or not USUAL_CODES.isdisjoint(extremes)
    distinct, rows = distinct_numbers(values if telling else first)
    outer = np.r_[:20, -20:0] if len(distinct) > 40 else slice(None)
    counts = Counter(dict(zip(map(float, distinct[outer]), rows[outer].tolist(), strict=True)))
    counts |= Counter(extremes)
    whole = all(value.is_integer() for value in counts)
    return Ratings(meaning, values[:: _step(values)].astype(float), counts, whole, sorted(counts))


def _slips(column: Ratings) -> list[float]:
    """Such as 810, or a lone 7 among thousands of answers up to 5."""
    total, beyond = column.counts.total(), []
    for point in reversed(column.points):
        if column.counts[point] > total * SLIP_SHARE and abs(point) <= FARTHEST_POINT:
            break
        beyond.append(point)
    top = column.points[-len(beyond) - 1] if len(beyond) < len(column.points) else 0
    heaped = top in (5, 7, 10) and column.counts[top] > total / 20
    return [p for p in column.points if abs(p) > FARTHEST_POINT or (heaped and p in beyond)]


def _unasked(columns: list[Ratings]) -> list[Ratings]:
    """Where the same people have 0 in three ratings, and nobody else has, they were not asked."""
    zeros = [(c, c.values == 0) for c in columns if len(c.points) > 3]
    zeros = [(c, own) for c, own in zeros if LEAST_UNASKED <= own.sum() <= len(own) - LEAST_UNASKED]
    if len(zeros) < 3:
        return []
    alike = np.corrcoef([own for _, own in zeros]) > SAME_PEOPLE
    return [column for (column, _), mates in zip(zeros, alike, strict=True) if mates.sum() > 2]


def _doubt_ends(every: list[Ratings], unsettled: list[Ratings], cluster: Array | None) -> None:
    """Doubt the ends that break the order, until none does: one code can hide another."""
    while open_ := [c for c in unsettled if c.is_scale and len(c.points) > 3 and not c.reorder]:
        scales = {every.index(column): column.points for column in open_}
        values = np.array([column.values for column in every])
        ends = weigh_ends(values, [column.suspects for column in every], scales, cluster)
        odds, changed = _odds_of_codes(ends, every), False
        verdicts = [_verdict(every[end.column], end, odds.get(end, 0), every) for end in ends]
        for end, verdict in zip(ends, verdicts, strict=True):
            column = every[end.column]
            if verdict is Doubt.CODE:
                column.doubt([end.value])
            elif verdict is Doubt.SWAPPED and end.swaps_with is not None:
                column.reorder = {end.swaps_with: end.value, end.value: end.swaps_with}
            elif verdict is Doubt.ODD_END:
                column.odd_end = end.value
            changed |= verdict in (Doubt.CODE, Doubt.SWAPPED)
        if not changed:
            break
        _spread_doubts(open_, every)
    # An end that is a point of the scale in most of a battery is one in all of it.
    for battery in grouped((c.meaning.battery or c.meaning.name, c) for c in unsettled).values():
        odd = Counter(column.odd_end for column in battery)
        most = next((e for e, n in odd.items() if e is not None and 2 * n > len(battery)), None)
        for column in battery:
            column.odd_end = most if most in column.points else None


def _odds_of_codes(ends: list[WeighedEnd], every: list[Ratings]) -> dict[WeighedEnd, float]:
    """For each suspect end, the log odds of a code: by its people, its count, and its battery."""
    tops = Counter(c.points[-1] for c in every if c.is_scale and c.reaches_its_top)
    suspect = (end for end in ends if end.value in every[end.column].suspects)
    batteries = grouped(((end.value, every[end.column].points[-1]), end) for end in suspect)
    odds = {}
    for battery in batteries.values():
        by_count = [_odds_by_count(every[end.column], end.value, tops) for end in battery]
        together = np.median(by_count) + np.median([e.odds for e in battery]) * min(len(battery), 3)
        for end, own in zip(battery, by_count, strict=True):
            # Among many items, one will look odd by chance.
            odds[end] = max(own + end.odds - 2 * np.log(len(battery)), float(together))
    return odds


def _odds_by_count(column: Ratings, end: float, tops: Counter[float]) -> float:
    """A scale seldom drops off a cliff at its top, or runs one point past its neighbours."""
    below = column.points[-2]
    if end < below:
        return 0
    ceiling = column.counts[below] * len(column.points) >= 1.8 * column.counts.total()
    fall = CLIFF * column.counts[below] / column.counts[end] if ceiling else 1
    cliff = float(np.clip(2.5 * np.log(fall), 0, CLIFF_ODDS))
    return cliff + (BATTERY_ODDS + cliff / 2 if tops[below] >= max(2, tops[end] + 1) else 0)


def _verdict(column: Ratings, end: WeighedEnd, odds: float, every: list[Ratings]) -> Doubt | None:
    if end.value in column.suspects:
        return Doubt.CODE if end.z > LIKELY_CODE_Z or odds > CODE_ODDS else None
    balanced = column.points[0] == -column.points[-1]
    if end.swaps_with is not None and (balanced or end.value in column.meaning.code_labels):
        enough = OUTCOME_Z if column.meaning.role == "outcome" else LIKELY_CODE_Z
        return Doubt.SWAPPED if end.z > enough else None
    if end.z <= ANY_END_Z:
        return None
    mates = [c for c in every if c.meaning.battery and c.meaning.battery == column.meaning.battery]
    foreign = 2 * sum(end.value in mate.counts for mate in mates) < len(mates)
    return Doubt.CODE if foreign and end.value not in (1, 5) else Doubt.ODD_END


def _spread_doubts(columns: list[Ratings], every: list[Ratings]) -> None:
    """A battery shares its codes, though few people may have used one in a given question."""
    patterns = {
        (frozenset(c.doubted), c.points[0], c.points[-1]) for c in every if c.doubted and c.is_scale
    }
    for codes, low, high in sorted(patterns, key=lambda pattern: sorted(pattern[0])):
        for column in columns:
            extra = [point for point in column.points if point in codes]
            rest = [point for point in column.points if point not in codes]
            if extra and rest and rest[0] >= low and rest[-1] == high:
                column.doubt(extra)
