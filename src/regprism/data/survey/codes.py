"""No-answer codes that would be averaged in as ratings: found, and refused all at once."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from regprism.data.cleaning import by_column, flag, shown
from regprism.data.names import assignments, items
from regprism.data.survey.ends import End, weigh_ends
from regprism.data.survey.profile import USUAL_CODES, Profile, Range
from regprism.data.survey.reader import Answers, Array, Reader, outside_of
from regprism.data.survey.remedies import Doubt, message
from regprism.errors import InputError
from regprism.prose import counted, plain

EVIDENCE_ROWS = 5000  # enough to convict a code, and too few to convict a harmless wobble
TOP_RATING = 11
# The evidence that stops a run: least if the labels agree, most for an end that is seldom a code.
MISLABELLED_Z, OUTCOME_Z, LIKELY_CODE_Z, ANY_END_Z = 1.5, 3.0, 4.0, 7.0
_EXTREME = re.compile(r"(?i)\b(love|hate|strongly|extremely|completely|excellent|always|never)\b")


@dataclass(eq=False)
class Ratings:
    """One numeric column, less the codes doubted so far."""

    name: str
    values: Array
    counts: Counter[float]  # in the sample, and at least 1 for any value known to occur
    whole: bool
    doubted: list[float]
    swap: tuple[float, float] | None = None

    @property
    def points(self) -> list[float]:
        return sorted(value for value in self.counts if value not in self.doubted)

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
        low = points[0] == -1 or (points[0] == 0 and points[-1] < 9)
        return [points[0]] * low + [points[-1]] * (points[-1] in (6, 8, 11))

    def as_doubt(self) -> Doubt:
        codes, rest = tuple(sorted(self.doubted)), (self.points[0], self.points[-1])
        return Doubt(self.name, codes, sum(self.counts[code] for code in codes), rest, self.swap)

    def doubt(self, codes: list[float]) -> None:
        self.doubted += codes
        self.values = np.where(np.isin(self.values, codes), np.nan, self.values)


def check_codes(
    reader: Reader, profile: Profile, sample: Answers, options: Mapping[str, Any]
) -> None:
    """Stop, with the flags to paste, on stray words and on values that are plainly no rating."""
    _check_bare_codes(reader, profile, options["na"])
    _check_nps(reader, profile, options["levels"])
    step = max(len(sample) // EVIDENCE_ROWS, 1)
    every = [_ratings(n, sample.values(n), profile.ranges[n], step) for n in reader.numeric]
    every = [column for column in every if len(column.counts) > 1]
    unsettled = [column for column in every if column.name not in reader.scale]
    apart = [(column, _standing_apart(column, every)) for column in unsettled]
    for column, codes in apart:
        if codes:
            column.doubt(codes)
    _doubt_ends(every, unsettled, reader)
    doubtful = [column for column in unsettled if column.doubted or column.swap]
    if doubtful or profile.found.strays:
        raise InputError(message([c.as_doubt() for c in doubtful], reader, profile, len(sample)))


def _ratings(name: str, values: Array, extent: Range, step: int) -> Ratings:
    first = np.unique(values[:200])
    # Where there is plainly no scale, only the values next to a usual code matter.
    scale = len(first) <= 3 * TOP_RATING
    distinct, rows = np.unique(values if scale or extent.codes else first, return_counts=True)
    known = np.flatnonzero(~np.isnan(distinct))
    known = np.union1d(known[:20], known[-20:])
    counts = Counter(
        dict(zip(distinct[known].astype(float).tolist(), rows[known].tolist(), strict=True))
    )
    counts |= Counter([*extent.codes, *filter(np.isfinite, (extent.low, extent.high))])
    whole = all(value.is_integer() for value in counts)
    return Ratings(name, values[::step].astype(float), counts, whole, [])


def _standing_apart(column: Ratings, every: list[Ratings]) -> list[float]:
    """Usual codes with a clear gap between them and the real values."""
    points = column.points
    below = [p for p in points if p < 0]
    if not USUAL_CODES.issuperset(below):
        below = [
            p
            for p in below
            if p <= -97 and p in USUAL_CODES and p < 5 * min(set(below) - USUAL_CODES)
        ]
    body = points[len(below) :]
    top = len(body)
    while top > 1 and body[top - 1] in USUAL_CODES and body[top - 1] > 0:
        top -= 1
    starts = (k for k in range(top, len(body)) if _is_apart(column, body[:k], body[k:], every))
    above = body[next(starts, len(body)) :]
    body = body[: len(body) - len(above)]
    if not below or len(body) < 2:
        return above
    rated = body[-1] <= TOP_RATING and column.whole
    # -1 beside 0 is also how the scales -1 to 1 and -3 to 3 begin.
    plain_code = below[0] <= -97 or (column.whole and below[-1] == -9)
    return (
        below + above
        if plain_code or (rated and (body[0] - below[-1] > 1 or body[-1] > 3))
        else above
    )


def _is_apart(column: Ratings, body: list[float], codes: list[float], every: list[Ratings]) -> bool:
    top, first = body[-1], codes[0]
    if first > TOP_RATING:
        return len(body) > 1 and (top <= TOP_RATING or (first >= 888 and top < first / 5))
    if not column.whole or len(body) < 2 or first - top < (2 if 9 in codes else 3):
        return False
    others = [each for each in every if each is not column and each.is_scale]
    if top > 5 and 2 * sum(10 in each.counts for each in others) > len(others):
        return False  # a few answers on a ten-point scale
    # A count trails off, and its last values are as rare as the ones before.
    rows, tail = column.counts, max(column.counts[top], 1)
    trails = rows[top] < 0.05 * rows.total() and rows[first] <= tail + 2
    return not (trails and (body[0] == 0 or top > 5))


def _doubt_ends(every: list[Ratings], unsettled: list[Ratings], reader: Reader) -> None:
    """Doubt the ends that break the order, until none does: one code can hide another."""
    while open_ := [c for c in unsettled if c.is_scale and len(c.points) > 3 and not c.swap]:
        scales = {every.index(column): column.points for column in open_}
        ends = weigh_ends(np.array([c.values for c in every]), [c.suspects for c in every], scales)
        verdicts = [_verdict(every[end.column], end, reader) for end in ends]
        if not any(verdicts):
            return
        for end, verdict in zip(ends, verdicts, strict=True):
            if verdict == "code":
                every[end.column].doubt([end.value])
            elif verdict and end.swaps_with is not None:
                every[end.column].swap = (end.swaps_with, end.value)
        _spread_doubts(open_, every)


def _verdict(column: Ratings, end: End, reader: Reader) -> Literal["code", "swap"] | None:
    if end.value in column.suspects:
        return "code" if end.z > LIKELY_CODE_Z else None
    labels = reader.cleaning.value_labels.get(column.name, {})
    balanced = column.points[0] == -column.points[-1]
    if end.swaps_with is not None and (balanced or end.value in labels):
        enough = OUTCOME_Z if column.name == reader.outcome else LIKELY_CODE_Z
        inner, outer = (_EXTREME.search(labels.get(v, "")) for v in (end.swaps_with, end.value))
        if inner and not outer and column.name not in reader.cleaning.recode:
            enough = MISLABELLED_Z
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


def _check_bare_codes(reader: Reader, profile: Profile, na: Any) -> None:
    """`--na 0` is meant for drivers on 1-5, and must not take the zeros from an outcome on 0-10."""
    outcome = profile.ranges[reader.outcome]
    drivers = [profile.ranges[name] for name in reader.numeric[1:]]
    drivers = [each for each in drivers if each.low <= each.high]
    if not drivers or outcome.low > outcome.high:
        return
    low, high = (
        np.median([each.low for each in drivers]),
        np.median([each.high for each in drivers]),
    )
    blanked = by_column(profile.found.blanked)
    bare = [v for name, values in assignments(na) if name is None for v in items(values)]
    for code in (c for c in reader.cleaning.na.get(reader.outcome, ()) if isinstance(c, float)):
        typed = any(str(value) in (plain(code), str(code)) for value in bare)
        present = any(v.split()[0] == plain(code) for v in blanked.get(reader.outcome, ()))
        inside = outcome.low < code < outcome.high and not low < code < high
        bottom = code == 0 and outcome.low > 0 and (outcome.high > high + 1 or outcome.high == 1)
        if typed and present and (inside or bottom) and outcome.high <= 100:
            raise InputError(
                f'--na {shown(code)} is ambiguous: the outcome "{reader.outcome}" is on another '
                f"scale than the drivers, and {shown(code)} may be a real answer there. Name the "
                f"columns: {flag('na', ((name, [code]) for name in reader.numeric[1:]))}"
            )


def _check_nps(reader: Reader, profile: Profile, levels: Any) -> None:
    """A 0-10 question is often stored as 1 to 11, and would lose its top answer."""
    lost = profile.found.blanked[reader.outcome, outside_of(0, 10)]
    if (
        str(levels).lower() == "nps"
        and profile.ranges[reader.outcome].low > 0
        and lost > 0.15 * profile.n
    ):
        shifted = flag("recode", [(reader.outcome, (f"{k}:{k - 1}" for k in range(1, 12)))])
        raise InputError(
            f'"{reader.outcome}" has no 0, and {counted(lost, "value")} outside 0 to 10. If it is '
            f"stored as 1 to 11, add {shifted}. If those values mean no answer, pass them to --na."
        )
