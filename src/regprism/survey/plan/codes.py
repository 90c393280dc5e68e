"""No-answer codes that would be averaged in as ratings: found, and refused all at once."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from regprism.codebook.scale_ends import End, weigh_ends
from regprism.codebook.stray_codes import TOP_RATING, standing_apart
from regprism.errors import InputError
from regprism.options.surveys import SurveyOptions
from regprism.prose import grouped
from regprism.reading.source import Array
from regprism.rows.tallies import distinct_numbers
from regprism.survey.plan.ambiguities import ambiguities
from regprism.survey.plan.profile import Profile, Range
from regprism.survey.plan.reader import Answers, Reader
from regprism.survey.plan.remedies import Doubt, problems_of

FARTHEST_POINT = 14  # of any rating
EVIDENCE_ROWS = 5000  # enough to convict a code, and too few to convict a harmless wobble
# The evidence that stops a run: most for an end that is seldom a code.
OUTCOME_Z, LIKELY_CODE_Z, ANY_END_Z = 3.0, 4.0, 7.0
# Log odds, set by benchmarks/codes.py. A top value under CLIFF times as common as a heap just below
# it adds some, and more if other ratings end at that heap.
CODE_ODDS, CLIFF, CLIFF_ODDS, BATTERY_ODDS = 5.5, 0.4, 3.0, 1.5


@dataclass(eq=False)
class Ratings:
    """One numeric column, less the codes doubted so far."""

    name: str
    values: Array
    counts: Counter[float]  # in the sample, and at least 1 for any value known to occur
    whole: bool
    points: list[float]  # in order
    doubted: list[float] = field(default_factory=list)
    reorder: dict[float, float] = field(default_factory=dict)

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

    def as_doubt(self) -> Doubt:
        codes, rest = tuple(sorted(self.doubted)), (self.points[0], self.points[-1])
        return Doubt(self.name, codes, sum(self.counts[code] for code in codes), rest, self.reorder)

    def doubt(self, codes: list[float]) -> None:
        for code in codes:
            self.points.remove(code)
            self.doubted.append(code)
            self.values[self.values == code] = np.nan


def check_codes(reader: Reader, profile: Profile, sample: Answers, options: SurveyOptions) -> None:
    """Stop, with every problem at once, on stray words and on values that are plainly no rating."""
    step = max(len(sample) // EVIDENCE_ROWS, 1)
    every = [_ratings(n, sample.values(n), profile.ranges[n], step) for n in reader.numeric]
    every = [column for column in every if len(column.counts) > 1]
    vouched = {*reader.scale, *(name for name in reader.numeric if reader.meanings[name].worded)}
    unsettled = [column for column in every if column.name not in vouched]
    tens = [10 in column.counts for column in every if column.is_scale]
    among_tens = 2 * sum(tens) >= len(tens) > 1
    for column in unsettled:
        column.doubt(standing_apart(column.counts, column.whole, among_tens))
        meaning = reader.meanings[column.name]
        if meaning.kind == "rating" and not meaning.declared:  # slips such as 810, among any values
            column.doubt([p for p in column.points if abs(p) > FARTHEST_POINT])
    # A rating passes for a quantity while it holds a far code.
    facts = {name for name in reader.drivers if reader.meanings[name].kind == "quantity"}
    rated = [column for column in unsettled if column.doubted or column.name not in facts]
    cluster = sample.part("cluster")
    _doubt_ends(every, rated, reader, None if cluster is None else cluster.to_numpy()[::step])
    doubts = [column.as_doubt() for column in unsettled if column.doubted or column.reorder]
    problems = ambiguities(reader, profile, options)
    if problems := problems + problems_of(doubts, reader, profile, len(sample)):
        raise InputError.of(problems)


def _ratings(name: str, values: Array, extent: Range, step: int) -> Ratings:
    first = np.unique(values[:200])
    # Where there is plainly no scale, only the values next to a usual code matter.
    scale = len(first) <= 3 * TOP_RATING
    distinct, rows = distinct_numbers(values if scale or extent.codes else first)
    outer = np.r_[:20, -20:0] if len(distinct) > 40 else slice(None)
    counts = Counter(dict(zip(map(float, distinct[outer]), rows[outer].tolist(), strict=True)))
    counts |= Counter([*extent.codes, *filter(np.isfinite, (extent.low, extent.high))])
    whole = all(value.is_integer() for value in counts)
    return Ratings(name, values[::step].astype(float), counts, whole, sorted(counts))


def _doubt_ends(
    every: list[Ratings], unsettled: list[Ratings], reader: Reader, cluster: Array | None
) -> None:
    """Doubt the ends that break the order, until none does: one code can hide another."""
    while open_ := [c for c in unsettled if c.is_scale and len(c.points) > 3 and not c.reorder]:
        scales = {every.index(column): column.points for column in open_}
        values = np.array([column.values for column in every])
        ends = weigh_ends(values, [column.suspects for column in every], scales, cluster)
        odds = _odds_of_codes(ends, every)
        verdicts = [_verdict(every[e.column], e, odds.get(e, 0), reader) for e in ends]
        if not any(verdicts):
            return
        for end, verdict in zip(ends, verdicts, strict=True):
            if verdict == "code":
                every[end.column].doubt([end.value])
            elif verdict and end.swaps_with is not None:
                every[end.column].reorder = {end.swaps_with: end.value, end.value: end.swaps_with}
        _spread_doubts(open_, every)


def _odds_of_codes(ends: list[End], every: list[Ratings]) -> dict[End, float]:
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


def _verdict(
    column: Ratings, end: End, odds: float, reader: Reader
) -> Literal["code", "swap"] | None:
    if end.value in column.suspects:
        return "code" if end.z > LIKELY_CODE_Z or odds > CODE_ODDS else None
    labels = reader.cleaning.value_labels.get(column.name, {})
    balanced = column.points[0] == -column.points[-1]
    if end.swaps_with is not None and (balanced or end.value in labels):
        enough = OUTCOME_Z if column.name == reader.outcome else LIKELY_CODE_Z
        return "swap" if end.z > enough else None
    return "code" if end.z > ANY_END_Z else None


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
