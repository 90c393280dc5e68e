"""Noise that is autocorrelated or unevenly spread."""

import runpy

import numpy as np
import pytest
import statsmodels.api as sm
from conftest import ROOT
from numpy.testing import assert_allclose

import regprism

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "poly_noise.py"))
rates, drifting, fanning = (BENCHMARK[name] for name in ("rates", "drifting", "fanning"))


def fitted(world, degree, **options):
    x, truth, noise = world(np.random.default_rng(1))
    data = {"x": x, "y": truth + noise}
    return x, truth + noise, regprism.poly(data, "y", "x", degree, **options)


@pytest.mark.parametrize(("rho", "most"), [(0.5, 0.1), (0.8, 0.2)])
def test_drifting_noise_is_seldom_a_trend(rho, most):
    assert rates(0, drifting(60, rho), 60)[1] <= most


def test_a_real_trend_is_still_found():
    assert rates(1, drifting(60, 0.5, slope=5), 30)[0] >= 0.85


def test_a_funnel_is_not_a_curve():
    _, _, wiggly, covered = rates(1, fanning(40), 60)
    assert wiggly <= 0.1 and covered >= 0.85


@pytest.mark.parametrize("n", [300, 20_000])
def test_errors_under_autocorrelation_are_the_sandwich_of_its_matrix(n):
    x, y, result = fitted(drifting(n, 0.7, slope=3), 2)
    design, rho = np.vander(x, 3, increasing=True), result.model["autocorrelation"][0]
    ols = sm.OLS(y, design).fit()
    assert rho == pytest.approx(np.corrcoef(ols.resid[1:], ols.resid[:-1])[0, 1], abs=0.04)
    kernel, solver = rho ** np.abs(np.arange(-100, 101)), np.linalg.pinv(design)
    variances = [row @ np.convolve(row, kernel, "same") for row in solver]
    scale = np.var(ols.resid[1:] - rho * ols.resid[:-1]) / (1 - rho**2)
    raw = result.coefficients.filter(form="raw")
    assert_allclose(raw["estimate"], ols.params)
    assert_allclose(raw["std_error"], np.sqrt(scale * np.array(variances)), rtol=0.02)
    assert result.anova["p_value"][1] == pytest.approx(raw["p_value"][2])
    assert "move together" in result.document.caveats[0]


@pytest.mark.parametrize("terms", [[0, 1, 2], [0, 2]])
def test_errors_under_uneven_spread_are_near_whites(terms):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, 30_000)
    y = x**2 + x * rng.normal(size=len(x))
    result = regprism.poly({"x": x, "y": y}, "y", "x", terms=terms, form="raw")
    white = sm.OLS(y, x[:, None] ** terms).fit(cov_type="HC2")
    assert_allclose(result.coefficients.filter(form="raw")["std_error"], white.bse, rtol=1e-3)
    assert result.model["f_value"][0] == pytest.approx(white.fvalue, rel=1e-3)
    new = result.predict({"x": [2, 9]})
    assert_allclose(new["pi_upper"] - new["fitted"], [2 * 1.96, 9 * 1.96], rtol=0.08)


def test_weights_that_explain_the_spread_leave_classical_errors():
    x, y, plain = fitted(fanning(200), 1)
    weighted = regprism.poly({"x": x, "y": y, "w": x**-2}, "y", "x", 1, weights="w")
    assert plain.model["uneven_spread"][0] and not weighted.model["uneven_spread"][0]


def test_the_order_of_the_rows_does_not_matter():
    x, y, result = fitted(drifting(40, 0.8, repeats=3), 1)
    order = np.random.default_rng(0).permutation(len(x))
    shuffled = regprism.poly({"x": x[order], "y": y[order]}, "y", "x", 1)
    assert result.model["autocorrelation"][0] > 0.4
    assert_allclose(shuffled.coefficients["std_error"], result.coefficients["std_error"])
