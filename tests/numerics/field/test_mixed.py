"""The rotated, augmented fit against the textbook formulas on a dense covariance matrix."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from scipy import optimize
from trials import trial

from regprism.numerics.field.columns import Columns, Sparse
from regprism.numerics.field.design import TrialDesign
from regprism.numerics.field.estimates import fit_mixed
from regprism.numerics.field.grid import Axis, FieldGrids, PlotGrid
from regprism.numerics.field.kenward_roger import Averaged, Exact
from regprism.numerics.field.mixed import MixedModel

ROWS, COLS, ENTRIES = 9, 8, 24
LAYOUTS = {"full": [], "missing plots": [0, 1, 8, 30, 47, 71]}


def dummies(codes):
    return np.eye(codes.max() + 1)[codes]


@cache
def cosines(count):
    waves = np.cos(np.pi * np.outer(np.arange(count) + 0.5, np.arange(count)) / count)
    return waves / np.linalg.norm(waves, axis=0)


@cache
def powers(count):
    return np.linalg.qr(np.vander(np.arange(count), 3, increasing=True))[0]


@dataclass
class Dense:
    design: TrialDesign
    random: np.ndarray

    def spectrum(self, parameters):
        s1, s2, s3, s4, s5, p1, q1, p2, q2 = np.exp(parameters[:9])
        a = np.sin(np.pi * np.arange(ROWS) / 2 / ROWS)[:, None] ** 2
        b = np.sin(np.pi * np.arange(COLS) / 2 / COLS) ** 2
        spectrum = s1 / (1 + p1 * a) / (1 + q1 * b) + s2 / (1 + p2 * a) + s3 / (1 + q2 * b)
        return spectrum + s4 * (b == 0) + s5 * (a == 0)

    def covariance(self, parameters):
        """Of the plots, over the error variance."""
        spectrum, (bowl, blocks, *genetic) = self.spectrum(parameters), np.exp(parameters[9:])
        waves = np.kron(cosines(ROWS), cosines(COLS))
        field = waves * spectrum.ravel() @ waves.T + np.eye(ROWS * COLS)
        for i, j in [(1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]:
            term = np.kron(powers(ROWS)[:, i], powers(COLS)[:, j])
            field += bowl / (i + j) ** 2 * np.outer(term, term)
        cells, inner = self.design.field.cells, dummies(self.design.blocks[1])
        entries = dummies(self.design.entry)[:, self.random]
        total = field[np.ix_(cells, cells)] + blocks * inner @ inner.T
        return total + sum(genetic) * entries @ entries.T

    @property
    def x(self):
        entries = dummies(self.design.entry)[:, ~self.random]
        fixed = entries if self.random.any() else entries[:, 1:]
        return np.hstack([dummies(self.design.blocks[0]), self.design.covariates, fixed])

    def solve(self, parameters):
        inverse, x = np.linalg.inv(self.covariance(parameters)), self.x
        phi = np.linalg.inv(x.T @ inverse @ x)
        projection = inverse - inverse @ x @ phi @ x.T @ inverse
        variance = self.design.y @ projection @ self.design.y / (len(x) - x.shape[1])
        return inverse, phi, projection, variance

    def deviance(self, parameters, prior):
        inverse, phi, _, variance = self.solve(parameters)
        determinants = -np.linalg.slogdet(inverse)[1] - np.linalg.slogdet(phi)[1]
        penalty = (((parameters - prior[:, 0]) / prior[:, 1]) ** 2).sum()
        return determinants + (len(inverse) - len(phi)) * np.log(variance) + penalty


def models(lost, random):
    plots = trial(ROWS, COLS, ENTRIES)[np.setdiff1d(np.arange(ROWS * COLS), lost)]
    row, col = (plots[name].to_numpy().astype(float) for name in ("row", "col"))
    design = TrialDesign(
        plots["y"].to_numpy(),
        np.unique(plots["entry"], return_inverse=True)[1],
        [plots["rep"].to_numpy() - 1, plots["row"].to_numpy() - 1],
        (plots["stand"] - plots["stand"].mean()).to_numpy()[:, None],
        FieldGrids([PlotGrid.of(row, col, np.arange(len(row)))]),
    )
    chosen = (np.arange(ENTRIES) >= 2) & random
    return MixedModel(design, True, chosen), Dense(design, chosen)


@pytest.mark.parametrize("random", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_search_finds_the_dense_optimum(layout, random):
    model, dense = models(LAYOUTS[layout], random)
    prior, found = model.variances.prior, model.maximize(1e-9)
    starts = (prior[:, 0], prior[:, 0] + 8 * np.eye(len(prior))[9])  # without a bowl, and with
    searches = (optimize.minimize(dense.deviance, x, args=(prior,), tol=1e-4) for x in starts)
    best = min(searches, key=lambda search: search.fun)
    assert found.deviance == pytest.approx(dense.deviance(found.parameters, prior), abs=1e-8)
    assert found.parameters == pytest.approx(best.x, abs=0.005)
    assert dense.deviance(fit_mixed(model).parameters, prior) < best.fun + 0.3


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fixed_entries_match_generalized_least_squares_and_kenward_roger(layout):
    model, dense = models(LAYOUTS[layout], False)
    mixed = fit_mixed(model)
    fit, parameters, x, y = mixed.fit, mixed.parameters, dense.x, dense.design.y
    inverse, phi, projection, variance = dense.solve(parameters)
    beta = phi @ x.T @ inverse @ y
    assert fit.effects[1:] == pytest.approx(beta[4:], abs=1e-9)
    assert fit.slopes == pytest.approx(beta[3:4])
    floor = 1 + dense.spectrum(parameters).min()
    assert fit.residual_variance == pytest.approx(floor * variance)
    assert fit.residuals == pytest.approx(floor * projection @ y, abs=1e-9)
    assert fit.standardized == pytest.approx(
        projection @ y / np.sqrt(variance * projection.diagonal())
    )

    steps = 1e-5 * np.eye(len(parameters))
    changes = [dense.covariance(parameters)] + [
        (dense.covariance(parameters + h) - dense.covariance(parameters - h)) / 2e-5 for h in steps
    ]
    information = [[np.sum(projection @ k * (m @ projection)) for k in changes] for m in changes]
    priors = [0, *[1 / 9] * 10, (10 + 10 * np.exp(-parameters[10])) ** -2]
    w = np.linalg.inv(np.array(information) / 2 + np.diag(priors))
    inner = np.einsum("kl,kab,lbc->ac", w, np.array(changes) @ projection, changes, optimize=True)
    adjusted = variance * (phi + 2 * phi @ x.T @ inverse @ inner @ inverse @ x @ phi)
    assert fit.covariance[1:, 1:] == pytest.approx(adjusted[4:, 4:], rel=1e-4, abs=1e-8)
    assert fit.slope_errors == pytest.approx(np.sqrt(adjusted[3, 3:4]), rel=1e-5)
    assert (adjusted.diagonal() > variance * phi.diagonal()).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_random_entries_match_the_dense_predictor(layout):
    model, dense = models(LAYOUTS[layout], True)
    mixed = fit_mixed(model)
    _, _, projection, variance = dense.solve(mixed.parameters)
    ratio, z = np.exp(mixed.parameters[-1]), dummies(dense.design.entry)[:, 2:]
    assert mixed.fit.effects[2:] == pytest.approx(ratio * z.T @ projection @ dense.design.y)
    assert mixed.genetic_variance == pytest.approx(ratio * variance)

    errors = variance * (ratio * np.eye(ENTRIES - 2) - ratio**2 * z.T @ projection @ z)
    apart = 2 * (errors.trace() - errors.sum() / len(errors)) / (len(errors) - 1)
    assert mixed.heritability == pytest.approx(1 - apart / (2 * ratio * variance))
    assert np.linalg.eigvalsh(mixed.fit.covariance[2:, 2:] - errors).min() > -1e-9


@pytest.mark.parametrize("rotated", [False, True])
def test_sparse_columns_give_the_products_of_the_dense_table(rotated):
    random, cells, width = np.random.default_rng(0), 2400, 500
    row, col = np.indices((60, 40)).reshape(2, -1) ** 1.1
    field = FieldGrids([PlotGrid.of(row, col, np.arange(cells))]) if rotated else None
    values, ones = random.normal(size=(cells, 3)), (np.arange(cells), np.arange(cells) % 497 + 3)
    table = np.hstack([values, dummies(ones[1] - 3)])
    if rotated:
        table = np.kron(field.grids[0].rows.waves, field.grids[0].cols.waves).T @ table
    weights, triangle = random.random(cells), np.triu(random.normal(size=(width, width)))
    columns = Sparse(values, ones, width, field)
    assert isinstance(Columns.of(values, ones, width, None), Sparse) and len(columns.chunks) > 2
    assert np.allclose(columns.gram(weights), table.T * weights**2 @ table)
    assert np.allclose(columns.against(weights), weights @ table)
    assert np.allclose(columns.times(triangle[0]), table @ triangle[0])
    assert np.allclose(np.hstack(columns.in_chunks(triangle)), table @ triangle)


def test_the_averaged_correction_is_near_the_exact_one():
    plots = trial(20, 15, 100, effect=0.1)
    row, col = (plots[name].to_numpy().astype(float) for name in ("row", "col"))
    entry = np.unique(plots["entry"], return_inverse=True)[1]
    field = FieldGrids([PlotGrid.of(row, col, np.arange(300))])
    design = TrialDesign(plots["y"].to_numpy(), entry, [entry * 0], np.empty((300, 0)), field)
    solution = MixedModel(design, True, np.zeros(100, bool)).maximize()
    exact, averaged = Exact(solution, 99, None), Averaged(solution, 99, None)
    assert averaged.covariance().diagonal() == pytest.approx(
        exact.covariance().diagonal(), rel=0.02
    )
    for directions in (None, np.eye(99)[:, :5]):
        ours, theirs = averaged.test(directions), exact.test(directions)
        assert ours.f_value == pytest.approx(theirs.f_value, rel=0.02)
        assert ours.denominator_df == pytest.approx(theirs.denominator_df, rel=0.1)


@pytest.mark.parametrize("positions", [np.arange(300), np.r_[101:131, 201:231, 301:331]])
def test_both_bases_are_orthonormal_to_full_degree(positions):
    axis = Axis(positions.astype(float))
    for basis in (axis.polynomials(len(axis)), axis.waves):
        assert np.abs(basis.T @ basis - np.eye(len(positions))).max() < 1e-10
