"""Values that stand apart from the rest of their column, as codes do and real answers do not."""

from collections import Counter
from itertools import groupby

TOP_RATING = 11
_LONG = [
    int(digit * n + last) for n in range(1, 10) for digit, last in ("99", "98", "97", "88", "77")
]
USUAL_CODES = frozenset([-9, -8, -7, -1, 8, 9, 96, *_LONG, *(-code for code in _LONG)])


def standing_apart(rows: Counter[float], whole: bool, among_tens: bool) -> list[float]:
    """`rows` counts each value. `among_tens`: most other columns are on a ten-point scale."""
    points = sorted(rows)
    low = _low_codes(points, whole)
    high = _high_codes(points[len(low) :], rows, whole, among_tens)
    return sorted({*low, *high, *(_off_a_short_scale(rows) if whole else ())})


def _off_a_short_scale(rows: Counter[float]) -> list[float]:
    """Any few values beyond a scale that is in full use up to its end."""
    runs = groupby(enumerate(sorted(rows)), key=lambda pair: pair[1] - pair[0])
    scale = max(
        ([v for _, v in run] for _, run in runs), key=lambda run: sum(map(rows.__getitem__, run))
    )
    beyond = [value for value in rows if value not in scale]
    starts_well = scale[0] in (0, 1, -scale[-1])
    if len(scale) < 4 or scale[-1] > TOP_RATING or not starts_well or len(beyond) > 5:
        return []
    # Counts fall away from their start, and may then jump to a round number.
    firm = rows[scale[-1]] >= max(10, rows[scale[0]] / 2, rows[scale[1]] / 2) and 10 not in beyond
    return [v for v in beyond if (firm if v > 0 else scale[0] >= 0 or v <= -7)]


def _low_codes(points: list[float], whole: bool) -> list[float]:
    negative = [point for point in points if point < 0]
    rest = points[len(negative) :]
    if not USUAL_CODES.issuperset(negative):
        lowest_real = min(set(negative) - USUAL_CODES)
        return [p for p in negative if p in USUAL_CODES and p <= -77 and p < 5 * lowest_real]
    if not negative or len(rest) < 2:
        return []
    # -1 beside 0 is also how the scales -1 to 1 and -3 to 3 begin.
    clear = rest[0] - negative[-1] > 1 or rest[-1] > 3
    return negative if negative[0] <= -77 or (whole and clear) else []


def _high_codes(
    points: list[float], rows: Counter[float], whole: bool, among_tens: bool
) -> list[float]:
    first = len(points)
    while first > 2 and points[first - 1] in USUAL_CODES:
        first -= 1
    for start in range(first, len(points)):
        low, top, code = points[0], points[start - 1], points[start]
        if code > TOP_RATING:
            heap = whole and rows[code] >= 5 and code - top > 0.3 * (top - low)
            apart = top < code / 4 or heap
        else:
            # A count trails off, and its last values are as rare as the ones before.
            trails = rows[top] < 0.05 * rows.total() and rows[code] <= rows[top] + 2
            # But it does not skip two values and then come back in several rows.
            trails &= code - top < 3 or sum(rows[point] for point in points[start:]) < 5
            honest = (trails and (low == 0 or top > 5)) or (among_tens and top > 5)
            apart = whole and not honest and code - top >= (2 if 9 in rows else 3)
        if apart:
            return points[start:]
    return []
