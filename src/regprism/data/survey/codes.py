"""No-answer codes that would be averaged in as ratings: found, and refused all at once."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regprism.data.cleaning import Code, by_column, flag, shown, stray_sentences
from regprism.data.names import assignments, items
from regprism.data.survey.ends import Broken, broken_ends
from regprism.data.survey.profile import USUAL_CODES, Profile, Range
from regprism.data.survey.reader import Answers, Array, Reader, outside_of
from regprism.errors import InputError
from regprism.prose import counted, listed, plain, quoted

EVIDENCE_ROWS = 5000  # enough to convict a code, and too few to convict a harmless wobble
TOP_RATING = 11
END_CODES = {"low": (-1, 0), "high": (6, 8, 9, 11)}  # one step off a scale that people use


@dataclass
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
        raise InputError(_message(doubtful, reader, profile, len(sample)))


def _ratings(name: str, values: Array, extent: Range, step: int) -> Ratings:
    known = values[~np.isnan(values)]
    whole = bool((known[:EVIDENCE_ROWS] % 1 == 0).all())
    if len(np.unique(known[:200])) > 3 * TOP_RATING:  # no scale: only its extremes matter
        known = np.append(*_extremes(known)) if extent.codes else known[:200]
    distinct, rows = np.unique(known, return_counts=True)
    counts = Counter(dict(zip(distinct.astype(float).tolist(), rows.tolist(), strict=True)))
    counts |= Counter(
        [*extent.codes, *(end for end in (extent.low, extent.high) if np.isfinite(end))]
    )
    return Ratings(name, values[::step].astype(float), counts, whole, [])


def _extremes(values: Array) -> tuple[Array, Array]:
    distinct = np.unique(values)
    return distinct[:20], distinct[-20:]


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
        broken = broken_ends(
            np.array([c.values for c in every]), [_suspects(c) for c in every], scales
        )
        if not broken:
            return
        for end in broken:
            _doubt_end(every[end.column], end, reader)
        # A battery shares its codes, though few people may have used one in a given question.
        for column in open_:
            for other in every:
                extra = [point for point in column.points if point in other.doubted]
                rest = [point for point in column.points if point not in extra]
                if (
                    extra
                    and rest
                    and other.is_scale
                    and rest[-1] == other.points[-1]
                    and rest[0] >= other.points[0]
                ):
                    column.doubt(extra)


def _suspects(column: Ratings) -> list[float]:
    """The ends that might be codes, and so cannot vouch for another column's."""
    points = column.points
    if not column.is_scale or len(points) < 4:
        return []
    return [p for p, end in ((points[0], "low"), (points[-1], "high")) if p in END_CODES[end]]


def _doubt_end(column: Ratings, end: Broken, reader: Reader) -> None:
    points = column.points
    labelled = end.value in reader.cleaning.value_labels.get(column.name, {})
    rating = (labelled or points[0] == -points[-1]) and end.value not in _suspects(column)
    if rating and end.swaps_with is not None:
        column.swap = (end.swaps_with, end.value)
    else:
        column.doubt([end.value])


def _message(doubtful: list[Ratings], reader: Reader, profile: Profile, sampled: int) -> str:
    strays = by_column(profile.found.strays)
    lines = stray_sentences(profile.found.strays)
    alike: dict[tuple[tuple[float, ...], str], list[Ratings]] = {}
    for column in doubtful:
        if column.doubted:
            span = f"{plain(column.points[0])} to {plain(column.points[-1])}"
            alike.setdefault((tuple(sorted(column.doubted)), span), []).append(column)
        if column.swap:
            labels = reader.cleaning.value_labels.get(column.name, {})
            inner, outer = (
                plain(v) + (f" ({labels[v]})" if v in labels else "") for v in column.swap
            )
            lines.append(
                f'Column "{column.name}" looks out of order. By their other answers, those at '
                f"{inner} belong at the end of the scale, not those at {outer}."
            )
    for (codes, span), columns in alike.items():
        rows = sum(column.counts[code] for column in columns for code in codes)
        names = quoted((column.name for column in columns), most=6)
        subject = f"Column {names} holds" if len(columns) == 1 else f"Columns {names} hold"
        among = f" of a sample of {sampled:,} rows" if sampled < profile.n else ""
        lines.append(
            f"{subject} {listed(map(plain, codes))} in {counted(rows, 'cell')}{among}, which "
            f"{'does' if len(codes) == 1 else 'do'} not behave like the other values ({span})."
        )
    na: dict[str, list[Code]] = {name: list(words) for name, words in strays.items()}
    for column in doubtful:
        if column.doubted:
            na.setdefault(column.name, []).extend(sorted(column.doubted))
    swaps = [
        (c.name, [f"{plain(a)}:{plain(b)}" for a, b in (c.swap, c.swap[::-1])])
        for c in doubtful
        if c.swap
    ]
    fixes = [
        flag(name, each) for name, each in (("na", list(na.items())), ("recode", swaps)) if each
    ]
    lines += [
        f"To {'treat these as no answer' if na else 'put that right'}, add:",
        f"  {' '.join(fixes)}",
    ]
    if doubtful:
        ends = [(c.name, [min(c.counts), max(c.counts)]) for c in doubtful]
        lines += ["To keep the numbers as they are, add:", f"  {flag('scale', ends)}"]
    if strays:
        lines.append("Words can also be given numbers by --recode, or be kept by --categorical.")
    return "\n".join(lines)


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
