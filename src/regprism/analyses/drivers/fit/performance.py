"""How each driver is rated now, and how it goes with the outcome."""

from dataclasses import dataclass, replace

import numpy as np

from regprism.analyses.drivers.recipe import Players
from regprism.numerics import Bools, Floats, ratio
from regprism.numerics.importance.game import SINGULAR, partial_out, standardised
from regprism.numerics.inference import two_sided
from regprism.survey import Driver, Segment, Survey, estimate

NO_CORRELATION = 1e-12


def signs(survey: Survey) -> Floats:
    """For each term, its correlation's sign among everyone. 0 for a constant or a category."""
    correlations = np.nan_to_num(survey.everyone.correlations)
    signed = np.sign(correlations) * (np.abs(correlations) > NO_CORRELATION)
    for driver in survey.recipe.drivers:
        signed[list(driver.terms[0 if driver.categories else 1 :])] = 0
    return np.asarray(signed)


def scale_of(driver: Driver) -> tuple[float, float]:
    return driver.meaning.ends or (driver.low, driver.high)


@dataclass(frozen=True)
class Performance:
    """For each player. NaN where a figure has no meaning, as for a categorical or a mixed group."""

    sign: Floats
    better: Floats  # 1 for its high end, -1 for its low
    correlation: Floats
    mean: Floats
    n_answered: Floats
    score: Floats  # from 0 at the bad end of the scale to 1 at the good end
    score_slopes: Floats  # (terms, players): how the scores move with the terms' means

    @classmethod
    def of(cls, survey: Survey, segment: Segment, players: Players, sign: Floats) -> "Performance":
        correlations, means = partial_correlations(survey, segment), _means(survey, segment)
        figures = np.full((6, len(players.each)), np.nan)
        found = cls(*figures, score_slopes=np.zeros((len(sign), len(players.each))))  # type: ignore[misc]
        for at, player in enumerate(players.each):
            terms = [driver.terms[0] for driver in player.drivers]
            found.n_answered[at] = min(segment.sums.answered[term] for term in terms)
            if any(driver.categories for driver in player.drivers):
                continue
            found.sign[at] = _shared({sign[term] for term in terms})
            found.better[at] = _shared({driver.meaning.sign for driver in player.drivers})
            if len(terms) == 1:
                found.correlation[at] = correlations[terms[0]]
            if len({scale_of(driver) for driver in player.drivers}) == 1:
                found.mean[at] = sum(means[term] for term in terms) / len(terms)
            placed = [d for d in player.drivers if d.meaning.sign and d.low < d.high]
            scores = []
            for driver in placed:
                worst, best = scale_of(driver)[:: driver.meaning.sign]
                scores.append((means[driver.terms[0]] - worst) / (best - worst))
                slope = 1 / (best - worst) / len(placed)
                if driver.kind == "optional":  # only those who used it move its term
                    slope *= ratio(np.ones(1), means[driver.terms[1:]])[0]
                found.score_slopes[driver.terms[0], at] = slope
            if scores:
                found.score[at] = sum(scores) / len(scores)
        return found


def _shared(signs: set[float]) -> float:
    return (signs - {0}).pop() if len(signs - {0}) == 1 else np.nan


def partial_correlations(survey: Survey, segment: Segment) -> Floats:
    """Each term's correlation with the outcome, once the controls are taken out of both."""
    held = survey.recipe.control_terms
    if not held:
        return segment.sums.correlations
    terms = len(survey.recipe.terms)
    order = [*held, *range(terms), -1]
    cross = np.mean(
        [moments.cross[np.ix_(order, order)] for moments in segment.sums.moments], axis=0
    )
    left = partial_out(standardised(cross), len(held))
    partial = standardised(left)[:-1, -1]
    return np.where(np.diag(left)[:-1] > SINGULAR, partial, np.nan)


def contradictions(survey: Survey, confidence: float) -> list[Bools]:
    """For each segment and term: its coefficient is clearly on the other side of zero from its
    correlation, as when it only corrects for a stronger driver.
    """
    against, suspects = {}, []
    for segment in survey.segments:
        fit, correlations = segment.sums.fits[0], partial_correlations(survey, segment)
        slopes = np.mean([imputed.slopes[:, -1] for imputed in segment.sums.fits], axis=0)
        against[segment.index] = np.zeros(len(slopes), bool)
        # Errors by the design take a pass over the rows, which only a near case is worth.
        noise = (
            fit.moments.cross[-1, -1] - fit.slopes[:, -1] @ fit.moments.cross[: len(slopes), -1]
        ) / fit.df
        if np.any((slopes * correlations < 0) & (slopes**2 > noise * np.diag(fit.inverse))):
            suspects.append(replace(segment, rest=None))
    if suspects:
        only_y = np.eye(len(survey.recipe.levels) + 1)[-1:]
        found = estimate(replace(survey, segments=tuple(suspects)), only_y)
        for segment, estimates in zip(suspects, found, strict=True):
            opposed = estimates.own.estimate[1:, 0] * partial_correlations(survey, segment) < 0
            against[segment.index] = opposed & (two_sided(estimates.own)[1:, 0] < 1 - confidence)
    return list(against.values())


def _means(survey: Survey, segment: Segment) -> Floats:
    """For each term. A rating's is among those who gave one, as in a table of the raw answers."""
    means, rows = segment.sums.moments[0].mean.copy(), survey.rows_of(segment)
    for driver in survey.recipe.drivers:
        term = driver.terms[0]
        if driver.kind == "optional" or segment.sums.answered[term] < segment.sums.n:
            values = driver.ratings(rows.x)
            given = ~np.isnan(values)
            means[term] = (
                np.average(values[given], weights=rows.weight[given]) if given.any() else np.nan
            )
    return means
