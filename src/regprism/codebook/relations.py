"""Columns that are worked out from others, or whose respondents others select."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from regprism.codebook.draft import Draft
from regprism.reading.source import Array

LEAST_ROWS = 30  # among fewer, anything may fit by chance
LEAST_SKIPPERS = 10  # to tell that they were not asked
GLANCE = 200  # rows, which rule out nearly every column
MOST_PARTS = 100
LEAST_LINK = 0.3  # the correlation of a composite with the nearest of its parts
RECODE_LINK = 0.55  # even the top box of a scale, ticked by one in ten, correlates so with it
ROUNDING = 0.051
AT_ONCE = 500  # columns that are correlated with all the ratings


def follows_from(column: Array, outcome: Array) -> bool:
    """Whether one of the two is a function of the other, as a top-2 box or a copy is."""
    both = ~(np.isnan(column) | np.isnan(outcome))
    x, y = column[both], outcome[both]
    if len(x) < LEAST_ROWS or not _either_way(x[:GLANCE], y[:GLANCE]):
        return False
    # One rare value, in a row whose other value is rare too, shows nothing.
    if any(np.unique(each, return_counts=True)[1].max() > len(x) - 3 for each in (x, y)):
        return False
    if np.ptp(y) > np.ptp(x) and abs(np.corrcoef(x, y)[0, 1]) > 1 - 1e-12:
        return False  # the outcome is this driver in other units, which the exact fit will show
    return _either_way(x, y)


def coarser_copies(draft: Draft, names: Sequence[str]) -> set[str]:
    """Those that merge the answers of a rating, as its top-2 box does. A full copy is not one."""
    rated, found = draft.of_kind("rating"), set[str]()
    points = {
        name: len(draft.columns[name].numbers[0]) or len(draft.columns[name].seen.words)
        for name in {*names, *rated}
    }
    longest = max((points[name] for name in rated), default=0)
    shorter = [name for name in names if 1 < points[name] < longest]
    for start in range(0, len(shorter), AT_ONCE):
        links, _ = draft.correlations(shorter[start : start + AT_ONCE], rated)
        for row, at in np.argwhere(np.abs(links) > RECODE_LINK).tolist():
            name, source = shorter[start + row], rated[at]
            if name not in found and points[name] < points[source]:
                found.update([name] if _merges(draft.values(source), draft.values(name)) else ())
    return found


def _merges(rating: Array, copy: Array) -> bool:
    both = ~np.isnan(rating + copy)
    x, y = rating[both], copy[both]
    if len(x) < LEAST_ROWS or not (_is_function(x[:GLANCE], y[:GLANCE]) and _is_function(x, y)):
        return False
    rows = np.unique(y, return_counts=True)[1]
    return bool(len(rows) < len(np.unique(x)) and rows.max() <= len(y) - 3)


def routes(draft: Draft, outcome: str, used: Sequence[str]) -> dict[str, str]:
    """Columns that were asked only after some answers to a closed question, and which.

    Not to a rating: being asked would then stand in for that rating, and take its credit.
    """
    rows, found = ~np.isnan(draft.values(outcome)), dict[str, str]()
    gappy = [n for n in used if np.isnan(_answer_codes(draft, n)[rows]).sum() >= LEAST_SKIPPERS]
    closed = draft.of_kind("yes/no") + [n for n in draft.of_kind("category") if n in used]
    answered = np.array([~np.isnan(_answer_codes(draft, name)[rows]) for name in gappy], float)
    for question in (name for name in closed if gappy and name != outcome):
        codes = _answer_codes(draft, question)[rows]
        gave = np.array([np.isnan(codes), *(codes == c for c in np.unique(codes[codes == codes]))])
        people, answers = gave.sum(axis=1), answered @ gave.T
        skipped = (answers <= 0.02 * people) & (people >= LEAST_SKIPPERS)
        asked = (answers * ~skipped).sum(axis=1) >= 0.9 * (people * ~skipped).sum(axis=1)
        for at in np.flatnonzero(skipped[:, 1:].any(axis=1) & asked):
            found.setdefault(gappy[at], question)
    return found


def _answer_codes(draft: Draft, name: str) -> Array:
    column = draft.columns[name]
    if draft.meanings[name].kind != "category":
        return draft.values(name)
    return column.scores({word: float(-at) for at, word in enumerate(column.seen.words, 1)})


def composites(draft: Draft) -> set[str]:
    """Each sum or mean of two or more ratings."""
    meanings = draft.meanings
    tops = {name: e.ends[1] for name, e in meanings.items() if e.kind == "rating" and e.ends}
    shared = Counter(each.ends for each in meanings.values())
    longest: dict[str, float] = {}  # by suspect, the longest scale that its parts may have
    for name in draft.of_kind("rating", "quantity"):
        each, column = meanings[name], draft.columns[name]
        held = column.seen.values
        if each.worded or len(held) < 3:
            continue
        if not column.seen.whole or column.named("summed"):
            longest[name] = np.inf
        elif not each.ends or shared[each.ends] < 3 or held[0] > 1:
            longest[name] = held[-1] - 1  # a sum has a longer range than its parts
    parts = [n for n in tops if longest.get(n, 0) < np.inf or draft.columns[n].seen.whole]
    if len(parts) < 2 or not longest or (rows := len(draft.values(parts[0]))) < LEAST_ROWS:
        return set()
    links, lengths = (
        np.abs(draft.correlations([*longest], parts)[0]),
        np.array([*map(tops.get, parts)]),
    )
    found = set()
    for name, own in zip(longest, links, strict=True):
        link = np.where((lengths <= longest[name]) & (np.array(parts) != name), own, 0)
        nearest = np.argsort(-link)[: min(np.count_nonzero(link), rows // 3, MOST_PARTS)]
        if len(nearest) > 1 and link.max() > LEAST_LINK:
            near = [parts[at] for at in nearest]
            taken, signs = _proposed(draft.scores(near).T, draft.scores([name])[0])
            values = np.array([draft.values(near[at]) for at in taken]).T
            if len(taken) > 1 and _matches(draft.values(name), values, signs):
                found.add(name)
    return found


def _either_way(x: Array, y: Array) -> bool:
    return _is_function(y, x) or _is_function(x, y)


def _is_function(x: Array, y: Array) -> bool:
    """Whether y follows from x: monotone in it, or any function of an x with few values."""
    order = np.lexsort([y, x])
    new, steps = np.diff(x[order]) > 0, np.diff(y[order])
    monotone = (steps >= 0).all() or (steps <= 0).all()
    return bool(not steps[~new].any() and (monotone or new.sum() < len(x) / 5))


def _proposed(parts: Array, column: Array) -> tuple[Array, Array]:
    """The parts that least squares gives a sizeable slope, and its sign."""
    cross = (parts.T @ parts).astype(float) + 1e-5 * len(parts) * np.eye(parts.shape[1])
    slopes = np.linalg.solve(cross, parts.T @ column)
    taken = np.flatnonzero(np.abs(slopes) > 0.3 * np.abs(slopes).max())
    return taken, np.sign(slopes[taken])


def _matches(column: Array, parts: Array, signs: Array) -> bool:
    """Up to rounding, a rescaling and parts that were reversed."""
    rows = ~np.isnan(column) & ~np.isnan(parts).any(axis=1)
    if rows.sum() < LEAST_ROWS // 2:
        return False
    column, mean = column[rows], parts[rows] @ signs / len(signs)
    if np.ptp(mean) == 0:
        return False
    if (column == np.round(column)).all() and (np.abs(column - mean) <= 0.5).all():
        return (
            len(signs) > 2
            or np.array_equal(column, np.floor(mean + 0.5))
            or np.array_equal(column, np.round(mean))
        )
    missed = column - np.polyval(np.polyfit(mean, column, 1), mean)
    return bool(
        np.quantile(np.abs(missed), 0.95) <= ROUNDING * max(np.ptp(column) / 4, 1)
        and missed.std() < 0.1 * column.std()
    )
