"""How each driver is rated now, and which way round that is good."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from regprism.analyses.drivers.recipe import Player
from regprism.analyses.survey.fit.sums import Segment, Survey
from regprism.numerics import Floats
from regprism.numerics.importance.game import SINGULAR, partial_out, standardised
from regprism.recipe.survey import Driver, Recipe

NO_CORRELATION = 1e-12
FIGURES = ("sign", "correlation", "mean", "score", "n_answered")


def signs(survey: Survey) -> Floats:
    """For each term, its correlation's sign among everyone. 0 for a constant or a category."""
    correlations = np.nan_to_num(survey.everyone.correlations)
    signed = np.sign(correlations) * (np.abs(correlations) > NO_CORRELATION)
    for driver in survey.recipe.drivers:
        signed[list(driver.terms[0 if driver.categories else 1 :])] = 0
    return np.asarray(signed)


def scale_ends(recipe: Recipe) -> dict[str, tuple[float, float]]:
    """Each numeric driver's scale. One on which nobody gave the lowest rating takes the others'."""
    numeric = [d for d in recipe.drivers if not d.categories and not d.control]
    ends = {d.name: recipe.reader.scale.get(d.name, (d.low, d.high)) for d in numeric}
    ranges = Counter(ends.values())
    usual = max(ranges, key=lambda each: (ranges[each], each[1] - each[0]), default=(0.0, 0.0))
    for name, (low, high) in ends.items():
        if name not in recipe.reader.scale and high == usual[1] and low > usual[0]:
            ends[name] = usual
    return ends


def ratings(driver: Driver, x: Sequence[Floats]) -> Floats:
    """A numeric driver's values, with NaN for those who did not use it."""
    values = np.asarray(x[driver.terms[0]], float)
    return np.where(x[driver.terms[1]] > 0.5, values, np.nan) if len(driver.terms) > 1 else values


def standings(survey: Survey, segment: Segment, players: Sequence[Player]) -> dict[str, Floats]:
    """NaN where a figure has no meaning, as for a categorical or a group of mixed signs.

    A score runs from 0 at the bad end of the scale to 1 at the good end.
    """
    sign, ends = signs(survey), scale_ends(survey.recipe)
    correlations, means = _held_equal(survey, segment), _means(survey, segment)
    found = {name: np.full(len(players), np.nan) for name in FIGURES}
    for at, player in enumerate(players):
        terms = [driver.terms[0] for driver in player.drivers]
        found["n_answered"][at] = segment.sums.answered[terms].min()
        if any(driver.categories for driver in player.drivers):
            continue
        scales = [ends[driver.name] for driver in player.drivers]
        scores = [
            (means[term] - (low if sign[term] > 0 else high)) * sign[term] / (high - low)
            for term, (low, high) in zip(terms, scales, strict=True)
            if sign[term]
        ]
        if len(ways := set(sign[terms]) - {0}) == 1:
            found["sign"][at] = ways.pop()
        if len(terms) == 1:
            found["correlation"][at] = correlations[terms[0]]
        if len(set(scales)) == 1:
            found["mean"][at] = means[terms].mean()
        if scores:
            found["score"][at] = sum(scores) / len(scores)
    return found


def _held_equal(survey: Survey, segment: Segment) -> Floats:
    """Each term's correlation with the outcome, once the controls are taken out of both."""
    held = [term for driver in survey.recipe.drivers if driver.control for term in driver.terms]
    if not held:
        return segment.sums.correlations
    terms = len(survey.recipe.terms)
    order = [*held, *range(terms), -1]
    cross = np.mean([each.cross[np.ix_(order, order)] for each in segment.sums.moments], axis=0)
    left = partial_out(standardised(cross), len(held))
    partial = standardised(left)[:-1, -1]
    return np.where(np.diag(left)[:-1] > SINGULAR, partial, np.nan)


def _means(survey: Survey, segment: Segment) -> Floats:
    """For each term. A rating's is among those who gave one, as in a table of the raw answers."""
    means, rows = segment.sums.moments[0].mean.copy(), survey.rows_of(segment)
    for driver in survey.recipe.drivers:
        term = driver.terms[0]
        if driver.kind == "optional" or segment.sums.answered[term] < segment.sums.n:
            values = ratings(driver, rows.x)
            given = ~np.isnan(values)
            means[term] = (
                np.average(values[given], weights=rows.weight[given]) if given.any() else np.nan
            )
    return means
