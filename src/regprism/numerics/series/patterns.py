"""Plain descriptions of a table of entries x trials. NaN where there are too few values."""

import numpy as np
from scipy import special

from regprism.numerics import Bools, Floats, Ints, ratio
from regprism.numerics.series import TwoWay

FEWEST = 3


def stability(means: TwoWay, trial_effects: Floats) -> tuple[Floats, Floats]:
    """By entry: Finlay and Wilkinson's slope, and the standard deviation of its interaction."""
    levels = _centred(np.broadcast_to(trial_effects, means.values.shape), means.sown)
    values = _centred(means.values, means.sown)
    enough, spread = means.n_trials >= FEWEST, (levels**2).sum(axis=1)
    varied = spread > 1e-12 * (values**2).sum(axis=1)
    slope = ratio((levels * values).sum(axis=1), spread * (enough & varied), np.nan)
    squares = ((values - levels) ** 2).sum(axis=1)
    return slope, np.sqrt(ratio(squares, (means.n_trials - 1) * enough, np.nan))


def equal_swings(instability: Floats, df: Ints) -> float:
    """The p-value of the greatest ratio of two entries' variances, adjusted for all their pairs."""
    least, most = instability.argmin(), instability.argmax()
    with np.errstate(divide="ignore"):
        p_value = special.fdtrc(df[most], df[least], (instability[most] / instability[least]) ** 2)
    return float(p_value * len(df) * (len(df) - 1))


def agreement(means: TwoWay, trial_effects: Floats) -> tuple[Floats, Floats]:
    """By trial: the correlation with its entries' average elsewhere, and its p-value."""
    own = np.where(means.sown, means.values - trial_effects, 0).T
    shared = means.sown.T & (means.n_trials > 1)
    elsewhere = (own.sum(axis=0) - own) / np.maximum(means.n_trials - 1, 1)
    a, b, count = _centred(own, shared), _centred(elsewhere, shared), shared.sum(axis=1)
    size = np.sqrt((a**2).sum(axis=1) * (b**2).sum(axis=1))
    correlation = ratio((a * b).sum(axis=1), size * (count >= FEWEST), np.nan).clip(-1, 1)
    return correlation, special.betainc(np.maximum(count - 2, 1) / 2, 0.5, 1 - correlation**2)


def observed_correlations(means: TwoWay) -> tuple[Ints, Floats]:
    """For each pair of trials: the entries that they share, and the correlation over those."""
    sown, y = means.sown.astype(float), means.centred
    count, totals = sown.T @ sown, y.T @ sown
    squares = (count * ((y**2).T @ sown) - totals**2).clip(min=0)
    products = count * (y.T @ y) - totals * totals.T
    correlations = ratio(products, np.sqrt(squares * squares.T) * (count >= FEWEST), np.nan)
    return count.astype(int), correlations.clip(-1, 1)


def biplot(cells: Floats) -> tuple[Floats, Floats]:
    """Entries and then trials on the first two components, and those components' shares.

    The cells are centred on each trial's mean. Entries that do well lie to the right.
    """
    centred = cells - cells.mean(axis=0)
    squares, trials = np.linalg.eigh(centred.T @ centred)
    squares, trials = squares[::-1].clip(min=0), trials[:, :-3:-1]
    trials = trials * np.where([trials[:, 0].sum(), trials[0, 1]] < np.zeros(2), -1, 1)
    entries = centred @ trials
    # One factor for both axes keeps the entries' distances, and brings the trials to their size.
    reach = np.linalg.norm(entries, axis=1).max() / np.linalg.norm(trials, axis=1).max()
    return np.vstack([entries, trials * reach]), squares[:2] / squares.sum()


def _centred(values: Floats, present: Bools) -> Floats:
    """Each row less its mean over what is present; 0 elsewhere."""
    totals = np.where(present, values, 0).sum(axis=1, keepdims=True)
    return np.where(present, values - totals / present.sum(axis=1, keepdims=True).clip(min=1), 0)
