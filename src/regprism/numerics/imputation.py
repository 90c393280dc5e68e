"""Proper multiple imputation under a joint normal model, and Rubin's rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from regprism.numerics import Bools, Floats, Ints

SOLVED_AT_ONCE = 1 << 19  # matrix cells


@dataclass(frozen=True)
class Draw:
    """One draw of the model: values | known ~ Normal(known @ coefficients, precision^-1)."""

    coefficients: Floats
    precision: Floats


class Gaps:
    """The gaps of a (rows x columns) array, listed row by row."""

    def __init__(self, missing: Bools) -> None:
        self.rows, self.columns = np.nonzero(missing)
        counts = np.bincount(self.rows)
        firsts = np.cumsum(counts) - counts
        self._groups: list[Ints] = []  # positions in the list (rows x gaps), for rows with as many
        for count in np.unique(counts[counts > 0]):
            alike, step = firsts[counts == count], SOLVED_AT_ONCE // count**2 + 1
            for some in np.split(alike, range(step, len(alike), step)):
                self._groups.append(some[:, None] + np.arange(count))

    def drawn(self, values: Floats, known: Any, draw: Draw, noise: Floats) -> Floats:
        """Each gap, drawn given the rest of its row by way of one standard normal in `noise`."""
        residuals = known @ draw.coefficients
        drawn: Floats = residuals[self.rows, self.columns]
        np.subtract(values, residuals, out=residuals)
        residuals[self.rows, self.columns] = 0
        pull = -(residuals @ draw.precision)[self.rows, self.columns]
        for gaps in self._groups:
            columns = self.columns[gaps]
            within = draw.precision.take(
                columns[..., None] * len(draw.precision) + columns[:, None]
            )
            drawn[gaps] += _normal(within, pull[gaps], noise[gaps])
        return drawn


def _normal(precision: Floats, pull: Floats, noise: Floats) -> Floats:
    """Draws from Normal(P^-1 b, P^-1), for many small systems along the first axis.

    With P = LL' a draw is L'^-1 (L^-1 b + z).
    """
    root, solved = np.linalg.cholesky(precision).T, pull.T.copy()  # L', with the systems last
    for j in range(len(solved)):
        solved[j] /= root[j, j]
        solved[j + 1 :] -= root[j, j + 1 :] * solved[j]
    solved += noise.T
    for j in reversed(range(len(solved))):
        solved[j] /= root[j, j]
        solved[:j] -= root[:j, j] * solved[j]
    return solved.T


def posterior_draws(values: Floats, known: Any, count: int, seed: int) -> Iterator[Draw]:
    """Data augmentation on standardised `values` (NaN for gaps) and a sparse matrix `known`.

    A prior worth one row keeps a level with one respondent, or two drivers that were seldom
    answered together, from wandering.
    """
    rng = np.random.default_rng(seed)
    n, width = values.shape
    missing = np.isnan(values)
    incomplete = np.flatnonzero(missing.any(axis=1))
    gaps, open_values, open_known = Gaps(missing[incomplete]), values[incomplete], known[incomplete]
    transposed = known.T.tocsr()
    inverse = np.linalg.inv((transposed @ known).toarray() + np.eye(known.shape[1]))
    inverse_root = np.linalg.cholesky(inverse)
    # The chain forgets at about the rate of the largest share of gaps in any sizeable group.
    member = (transposed != 0).astype(float)
    rate = np.clip((member @ missing / (member.sum(axis=1)[:, None] + 30)).max(initial=0), 0.1, 0.9)
    spacing = int(np.ceil(np.log(0.05) / np.log(rate)))
    current = np.where(missing, 0, values)
    for step in range(-3 * spacing, (count - 1) * spacing + 1):
        moment = transposed @ current
        centre = inverse @ moment
        scatter = current.T @ current - moment.T @ centre + np.eye(width)
        # Bartlett's decomposition of a Wishart draw.
        bartlett = np.tril(rng.standard_normal((width, width)), -1)
        np.fill_diagonal(bartlett, np.sqrt(rng.chisquare(max(n, width + 1) - np.arange(width))))
        root = np.linalg.inv(np.linalg.cholesky(scatter)).T @ bartlett
        noise = inverse_root @ rng.standard_normal(centre.shape) @ np.linalg.inv(root)
        draw = Draw(centre + noise, root @ root.T)
        if step >= 0 and step % spacing == 0:
            yield draw
        white = rng.standard_normal(len(gaps.rows))
        current[incomplete[gaps.rows], gaps.columns] = gaps.drawn(
            open_values, open_known, draw, white
        )


@dataclass(frozen=True)
class Pooled:
    estimate: Floats
    variance: Floats
    df: Floats | float


def pool(estimates: Floats, variances: Floats, df: float) -> Pooled:
    """Rubin's rules over the first axis, with Barnard and Rubin's degrees of freedom."""
    sets = len(estimates)
    if sets == 1:
        return Pooled(estimates[0], variances[0], df)
    between = (1 + 1 / sets) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    lost = np.divide(between, total, out=np.zeros_like(total), where=total > 0)
    observed = np.maximum((df + 1) / (df + 3) * df * (1 - lost), 1e-3)
    return Pooled(estimates.mean(axis=0), total, 1 / (lost**2 / (sets - 1) + 1 / observed))
