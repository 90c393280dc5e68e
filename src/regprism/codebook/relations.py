"""Columns that are worked out from others: composites, and functions of the outcome."""

import re
from collections.abc import Callable, Mapping

import numpy as np

from regprism.codebook.meaning import Meaning
from regprism.codebook.seen import Array
from regprism.codebook.wording import words_of

LEAST_ROWS = 30  # among fewer, anything may fit by chance
MOST_ROWS = 1000
ROUNDING = 0.051
_SUMMED = re.compile(r"\b(mean|avg|average|index|total|sum|composite|score)\b")


def follows_from(column: Array, outcome: Array) -> bool:
    """Whether one of the two is a function of the other, as a top-2 box or a copy is."""
    both = ~(np.isnan(column) | np.isnan(outcome))
    x, y = column[both], outcome[both]
    if len(x) < LEAST_ROWS or np.ptp(x) == 0 or np.ptp(y) == 0:
        return False
    if np.ptp(y) > np.ptp(x) and abs(np.corrcoef(x, y)[0, 1]) > 1 - 1e-12:
        return False  # the outcome is this driver in other units, which the exact fit will show
    return _is_function(y, x) or _is_function(x, y)


def composites(
    meanings: Mapping[str, Meaning], values: Callable[[str], Array]
) -> dict[str, list[str]]:
    """Each sum or mean of two or more ratings, and those ratings."""
    items = [name for name, each in meanings.items() if each.kind == "rating"]
    bare = [n for n, e in meanings.items() if e.kind in ("rating", "quantity") and not e.worded]
    suspects: dict[tuple[float, str], list[str]] = {}
    for name in bare if len(items) > 1 else ():
        known = values(name)[~np.isnan(values(name))]
        if len(known) < LEAST_ROWS or known.max() > 11 * len(items):
            continue
        if (known != np.round(known)).any():
            suspects.setdefault((np.inf, ""), []).append(name)
        elif _SUMMED.search(" ".join(words_of(meanings[name].label))) and known.max() <= 11:
            suspects.setdefault((known.max() + 1, name), []).append(name)
        else:
            suspects.setdefault((min(known.max(), 12), ""), []).append(name)
    found: dict[str, list[str]] = {}
    for (top, _), names in suspects.items():
        # A sum has a longer range than its parts.
        parts = [n for n in items if n not in names and (meanings[n].ends or (0, 0))[1] < top]
        parts = [n for n in parts if n not in suspects.get((np.inf, ""), ())]
        if len(parts) > 1:
            found |= _among(names, parts, lambda name: values(name)[:MOST_ROWS])
    return found


def _is_function(x: Array, y: Array) -> bool:
    """Whether y follows from x: monotone in it, or any function of an x with few values."""
    order = np.lexsort([y, x])
    new, steps = np.diff(x[order]) > 0, np.diff(y[order])
    if steps[~new].any():
        return False
    # One rare value, in a row whose x is rare too, shows nothing.
    varied = np.unique(y, return_counts=True)[1].max() <= len(y) - 3
    return bool(varied and ((steps >= 0).all() or (steps <= 0).all() or new.sum() < len(x) / 5))


def _among(
    names: list[str], parts: list[str], values: Callable[[str], Array]
) -> dict[str, list[str]]:
    """Least squares proposes each column's parts, and their sum or mean must then match it."""
    x, y = (np.column_stack([values(name) for name in each]) for each in (parts, names))
    centred, targets = _centred(x), _centred(y)
    gram = centred.T @ centred
    slopes = np.linalg.solve(gram + 1e-6 * len(x) * np.eye(len(parts)), centred.T @ targets)
    unexplained = ((targets - centred @ slopes) ** 2).sum(axis=0) / (
        (targets**2).sum(axis=0) + 1e-300
    )
    found = {}
    for at in np.flatnonzero(unexplained < 0.3):
        taken = np.flatnonzero(np.abs(slopes[:, at]) > 0.4 * np.abs(slopes[:, at]).max())
        if len(taken) > 1 and _matches(y[:, at], x[:, taken], np.sign(slopes[taken, at])):
            found[names[at]] = [parts[k] for k in taken]
    return found


def _centred(x: Array) -> Array:
    given = ~np.isnan(x)
    means = np.where(given, x, 0).sum(axis=0) / np.maximum(given.sum(axis=0), 1)
    return np.where(given, x - means, 0)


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
