"""Columns that are worked out from others: composites, and functions of the outcome."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from regprism.codebook.meaning import Meaning
from regprism.codebook.seen import Seen
from regprism.codebook.wording import words_of
from regprism.reading.source import Array

LEAST_ROWS = 30  # among fewer, anything may fit by chance
GLANCE = 200  # rows, which rule out nearly every column
MOST_ROWS = 1000
MOST_PARTS = 100
LEAST_LINK = 0.3  # the correlation of a composite with the nearest of its parts
ROUNDING = 0.051
_SUMMED = re.compile(r"\b(mean|avg|average|index|total|sum|composite|score)\b")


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


def composites(
    meanings: Mapping[str, Meaning], seen: Mapping[str, Seen], values: Callable[[str], Array]
) -> dict[str, list[str]]:
    """Each sum or mean of two or more ratings, and those ratings."""
    tops = {
        name: each.ends[1] for name, each in meanings.items() if each.kind == "rating" and each.ends
    }
    shared = Counter(each.ends for each in meanings.values())
    longest: dict[str, float] = {}  # by suspect, the longest scale that its parts may have
    for name, each in meanings.items():
        held = seen[name].values
        if each.kind not in ("rating", "quantity") or each.worded or len(held) < 3:
            continue
        if not seen[name].whole or _SUMMED.search(" ".join(words_of(each.label))):
            longest[name] = np.inf
        elif not each.ends or shared[each.ends] < 3 or held[0] > 1:
            longest[name] = held[-1] - 1  # a sum has a longer range than its parts
    parts = [name for name in tops if longest.get(name, 0) < np.inf or seen[name].whole]
    if len(parts) < 2 or not longest or len(seen[parts[0]].cells) < LEAST_ROWS:
        return {}
    x, y = (np.array([values(name)[:MOST_ROWS] for name in each]).T for each in (parts, longest))
    centred, targets = _standardised(x), _standardised(y)
    links, lengths = np.abs(centred.T @ targets), np.array([tops[name] for name in parts])
    found = {}
    for at, name in enumerate(longest):
        link = np.where((lengths <= longest[name]) & (np.array(parts) != name), links[:, at], 0)
        near = np.argsort(-link)[: min(np.count_nonzero(link), len(x) // 3, MOST_PARTS)]
        if len(near) > 1 and link.max() > LEAST_LINK:
            taken, signs = _proposed(centred[:, near], targets[:, at])
            if len(taken) > 1 and _matches(y[:, at], x[:, near[taken]], signs):
                found[name] = [parts[k] for k in np.sort(near[taken])]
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
    slopes = np.linalg.solve(parts.T @ parts + 1e-6 * np.eye(parts.shape[1]), parts.T @ column)
    taken = np.flatnonzero(np.abs(slopes) > 0.3 * np.abs(slopes).max())
    return taken, np.sign(slopes[taken])


def _standardised(x: Array) -> Array:
    """Columns of length 1, with gaps at the mean."""
    given = np.isfinite(x)
    means = np.where(given, x, 0).sum(axis=0) / np.maximum(given.sum(axis=0), 1)
    centred = np.where(given, x - means, 0)
    return np.asarray(centred / (np.linalg.norm(centred, axis=0) + 1e-300))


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
