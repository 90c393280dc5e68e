"""Measures of importance other than Shapley's, for a game's first response: (sets, players)."""

import numpy as np

from regprism.numerics import Floats, ratio
from regprism.numerics.importance.game import SINGULAR, Game, diagonal


def first(game: Game) -> Floats:
    """The R^2 that each player adds when it enters first."""
    variances = diagonal(game.correlations)[:, : game.columns]
    added = ratio(_with_response(game) ** 2, variances, above=SINGULAR)[:, game.starts]
    for player in np.flatnonzero(game.widths > 1):
        added[:, player] = game.with_players(np.array([player])).explained()[:, 0]
    return added


def last(game: Game) -> Floats:
    """The R^2 that each player adds when it enters last."""
    if game.columns == game.players:
        values, vectors = game.spectrum
        # A column with a part in any exact relation can be made from the others.
        redundant = _times(vectors**2, 1.0 * (values <= SINGULAR)) > SINGULAR
        inverse = _power(game, -1.0)
        return ratio(_times(inverse, _with_response(game)) ** 2, diagonal(inverse)) * ~redundant
    if game.players == 1:
        return game.explained()[:, :1]
    # Players of several columns have no such formula when collinear: halve the game instead.
    half = game.players // 2
    swapped = game.with_players(np.roll(np.arange(game.players), -half))
    return np.hstack([last(swapped.given(game.players - half)), last(game.given(half))])


def pratt(game: Game) -> Floats:
    """Standardised slope x correlation, summed over each player's columns."""
    slopes = _times(_power(game, -1.0), _with_response(game))
    return np.add.reduceat(slopes * _with_response(game), game.starts, axis=1)


def johnson(game: Game) -> Floats:
    """Relative weights of one-column players: sum_k L_jk^2 (L^-1 r)_k^2, where L L = C."""
    return _times(_power(game, 0.5) ** 2, _times(_power(game, -0.5), _with_response(game)) ** 2)


def _with_response(game: Game) -> Floats:
    return game.correlations[:, : game.columns, game.columns]


def _power(game: Game, exponent: float) -> Floats:
    """A power of the columns' correlation matrix, within its range: copies share equally."""
    values, vectors = game.spectrum
    powers = np.power(values, exponent, out=np.zeros_like(values), where=values > SINGULAR)
    return np.asarray(vectors * powers[:, None] @ vectors.swapaxes(1, 2))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]
