"""Proper multiple imputation under a joint normal model, and Rubin's rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from regprism.numerics import Bools, Floats, Ints

SOLVED_AT_ONCE = 1 << 20  # matrix cells


@dataclass(frozen=True)
class Draw:
    """One draw of the model: values | known ~ Normal(known @ coefficients, precision^-1)."""

    coefficients: Floats
    precision: Floats


class Gaps:
    """Where the gaps are in a (rows x columns) array, grouped by how many a row has."""

    def __init__(self, missing: Bools) -> None:
        self.missing = missing
        counts = missing.sum(axis=1)
        self.groups: list[tuple[Ints, Ints]] = []
        for count in np.unique(counts[counts > 0]):
            alike, step = np.flatnonzero(counts == count), SOLVED_AT_ONCE // count**2 + 1
            for rows in np.split(alike, range(step, len(alike), step)):
                self.groups.append((rows[:, None], np.nonzero(missing[rows])[1].reshape(-1, count)))

    def filled(self, values: Floats, known: Any, draw: Draw, rng: np.random.Generator) -> Floats:
        """`values` with each row's gaps drawn given the rest of that row.

        With precision P = LL', the gaps' residuals solve P_mm r_m = (L z - P r)_m for white z.
        """
        expected = known @ draw.coefficients
        residuals = np.where(self.missing, 0, values - expected)
        pull = rng.standard_normal(values.shape) @ np.linalg.cholesky(draw.precision).T
        pull -= residuals @ draw.precision
        for rows, columns in self.groups:
            within = draw.precision[columns[:, :, None], columns[:, None, :]]
            residuals[rows, columns] = np.linalg.solve(within, pull[rows, columns, None])[..., 0]
        residuals += expected
        return residuals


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
    # The chain forgets at about the rate of the largest share of gaps.
    rate = np.clip(missing.mean(axis=0).max(initial=0), 0.1, 0.9)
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
        current[incomplete] = gaps.filled(open_values, open_known, draw, rng)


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
