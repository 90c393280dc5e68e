"""Proper multiple imputation under a joint normal model, and Rubin's rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.grouping import adding_matrix
from regprism.progress import tracked

SOLVED_AT_ONCE = 1 << 19  # matrix cells
# NumPy takes a step for each gap of each count of gaps. Past so many, a whole chain of draws takes
# longer than loading numba does.
WORTH_COMPILING = 300
WORTH_SHARING = 2000  # cells, among rows with the same gaps, that one factorisation would save


@dataclass(frozen=True)
class Draw:
    """One draw of the model: values | known ~ Normal(known @ coefficients, precision^-1)."""

    coefficients: Floats
    precision: Floats
    shared: Floats | None = None  # for each column, the correlation of errors within a cluster


class EmptyCells:
    """The gaps of a (rows x columns) array, listed row by row."""

    def __init__(self, missing: Bools) -> None:
        self.rows, self.columns = map(np.ascontiguousarray, np.nonzero(missing))
        counts = missing.sum(axis=1)
        firsts = np.cumsum(counts) - counts
        # Positions in the list (rows x gaps): of rows with the same gaps, or else with as many.
        self._same: list[Ints] = []
        self._groups: list[Ints] = []
        pattern = missing @ np.random.default_rng(0).integers(2**63, size=missing.shape[1])
        _, pattern, sharing = np.unique(pattern, return_inverse=True, return_counts=True)
        shared = (sharing[pattern] > 3) & (sharing[pattern] * counts**2 > WORTH_SHARING)
        for code in np.unique(pattern[shared]):
            rows = np.flatnonzero(pattern == code)
            self._same.append(firsts[rows, None] + np.arange(counts[rows[0]]))
        counts[shared] = 0
        distinct = np.unique(counts[counts > 0])
        self._compiled = (firsts, counts) if distinct.sum() > WORTH_COMPILING else None
        for count in () if self._compiled else distinct:
            alike, step = firsts[counts == count], SOLVED_AT_ONCE // count**2 + 1
            for some in np.split(alike, range(step, len(alike), step)):
                self._groups.append(some[:, None] + np.arange(count))

    def clustered(self, draw: Draw, own: Floats, common: Floats) -> Floats:
        """Standard normals that are as alike within a cluster as the model's errors are."""
        share = 0 if draw.shared is None else draw.shared[self.columns]
        return np.asarray(np.sqrt(1 - share) * own + np.sqrt(share) * common)

    def drawn(self, values: Floats, known: Any, draw: Draw, noise: Floats) -> Floats:
        """Each gap, drawn given the rest of its row by way of one standard normal in `noise`."""
        residuals = known @ draw.coefficients
        drawn: Floats = residuals[self.rows, self.columns]
        np.subtract(values, residuals, out=residuals)
        residuals[self.rows, self.columns] = 0
        pull = -(residuals @ draw.precision)[self.rows, self.columns]
        for gaps in self._same:
            columns = self.columns[gaps[0]]
            root = np.linalg.inv(np.linalg.cholesky(draw.precision[np.ix_(columns, columns)]))
            drawn[gaps] += (pull[gaps] @ root.T + noise[gaps]) @ root
        if self._compiled:
            from regprism.numerics.gap_kernel import add_draws

            add_draws(draw.precision, self.columns, *self._compiled, pull, noise, drawn)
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


def posterior_draws(
    values: Floats, known: Any, cluster: Ints | None, count: int, seed: int
) -> Iterator[Draw]:
    """Data augmentation on standardised `values` (NaN for gaps) and a sparse matrix `known`."""
    rng = np.random.default_rng(seed)
    missing = np.isnan(values)
    model = _Model(known, missing, cluster)
    incomplete = np.flatnonzero(missing.any(axis=1))
    gaps, open_values, open_known = (
        EmptyCells(missing[incomplete]),
        values[incomplete],
        known[incomplete],
    )
    rows, spacing = incomplete[gaps.rows], model.memory()
    current = np.where(missing, 0, values)
    for step in tracked("Modelling the gaps", range(-3 * spacing, (count - 1) * spacing + 1)):
        draw = model.draw(current, rng)
        if step >= 0 and step % spacing == 0:
            yield draw
        noise: Floats = rng.standard_normal(len(rows))
        if model.member is not None:
            common = rng.standard_normal((model.adding.shape[0], values.shape[1]))
            noise = gaps.clustered(draw, noise, common[model.member[rows], gaps.columns])
        current[rows, gaps.columns] = gaps.drawn(open_values, open_known, draw, noise)


class _Model:
    """The regression of the values on what is known.

    A prior worth one row keeps a level with one respondent, or two drivers that were seldom
    answered together, from wandering.
    """

    def __init__(self, known: Any, missing: Bools, cluster: Ints | None) -> None:
        self.known, self.transposed, self.missing = known, known.T.tocsr(), missing
        self.inverse = np.linalg.inv((self.transposed @ known).toarray() + np.eye(known.shape[1]))
        self.inverse_root = np.linalg.cholesky(self.inverse)
        self.member = None if cluster is None else np.unique(cluster, return_inverse=True)[1]
        if self.member is not None:
            self.adding = adding_matrix(self.member)
            answers = self.adding @ ~missing
            self.neighbours = np.sum(answers * (answers - 1), axis=0) / answers.sum(axis=0)

    def memory(self) -> int:
        """Steps for the chain to forget, at the largest share of gaps in any sizeable group.

        Those who answered one question are such a group, for another question.
        """
        groups = (self.transposed != 0).astype(float)
        shares = groups @ self.missing / (groups.sum(axis=1)[:, None] + 30)
        answered = (~self.missing).astype(np.float32)
        both = answered.T @ answered
        alone = 1 - both / np.maximum(np.minimum.outer(np.diag(both), np.diag(both)), 1)
        most = max(shares.max(initial=0), alone.max(initial=0))
        return int(np.ceil(np.log(0.05) / np.log(np.clip(most, 0.1, 0.9))))

    def draw(self, values: Floats, rng: np.random.Generator) -> Draw:
        n, width = values.shape
        moment = self.transposed @ values
        centre = self.inverse @ moment
        scatter = values.T @ values - moment.T @ centre + np.eye(width)
        # Bartlett's decomposition of a Wishart draw.
        bartlett = np.tril(rng.standard_normal((width, width)), -1)
        np.fill_diagonal(bartlett, np.sqrt(rng.chisquare(max(n, width + 1) - np.arange(width))))
        root = np.linalg.inv(np.linalg.cholesky(scatter)).T @ bartlett
        noise, precision = rng.standard_normal(centre.shape) @ np.linalg.inv(root), root @ root.T
        if self.member is None:
            return Draw(centre + self.inverse_root @ noise, precision)
        # A random multiple of each cluster's residuals gives the coefficients a sandwich's spread.
        residuals = values - self.known @ centre
        multiples = rng.standard_normal(self.adding.shape[0])[self.member, None]
        noise += self.transposed @ (residuals * multiples)
        errors = np.where(self.missing, 0, residuals @ precision)
        alike = np.sum((self.adding @ errors) ** 2, axis=0) / np.sum(errors**2, axis=0) - 1
        shared = np.clip(alike / np.maximum(self.neighbours, 1e-9), 0, 1)
        return Draw(centre + self.inverse @ noise, precision, shared)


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
