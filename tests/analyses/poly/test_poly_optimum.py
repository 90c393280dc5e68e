import json
from datetime import date, timedelta

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import regprism

X = np.repeat(np.arange(0.0, 300, 40), 3)
NOISE = np.random.default_rng(3).normal(size=len(X))


def fit(y, degree=2, x=X, **options):
    return regprism.poly({"dose": x, "yield": y}, "yield", "dose", degree, **options)


def test_bachmaiers_economic_optimum(shared):
    wanted = json.loads((shared / "reference" / "trials.json").read_text())["optimum"]
    file = shared / "data" / "trials" / wanted["file"]
    result = regprism.poly(file, "yield", "nitro", 2, slope=0.005454, where="zone=low")
    found = result.optimum.select("x", "x_lower", "x_upper").row(0)
    assert found == pytest.approx([wanted["estimate"], *wanted["limits"]], rel=1e-6)
    assert result.document.findings[0].startswith("The optimum is at nitro = 199 (95% limits 173")


@pytest.mark.parametrize("slope", [0, 0.02])
@pytest.mark.parametrize(
    ("sign", "kind", "words"), [(1, "maximum", "peaks"), (-1, "minimum", "lowest")]
)
def test_a_quadratic_has_fiellers_limits(slope, sign, kind, words):
    y = sign * (0.1 * X - 0.0003 * X**2) + NOISE
    result, ols = fit(y, slope=slope), sm.OLS(y, np.vander(X, 3, increasing=True)).fit()
    a, b = ols.params[1] - slope, 2 * ols.params[2]
    v = ols.cov_params() * stats.t.ppf(0.975, ols.df_resid) ** 2
    limits = sorted(np.roots([b**2 - 4 * v[2, 2], 2 * a * b - 4 * v[1, 2], a**2 - v[1, 1]]))
    (row,) = result.optimum.iter_rows(named=True)
    assert_allclose([row["x"], row["x_lower"], row["x_upper"]], [-a / b, *limits], rtol=1e-9)
    assert row["y"] == pytest.approx(np.polyval(ols.params[::-1], row["x"]))
    assert (row["kind"], row["clear"], row["local"]) == (kind, True, False)
    assert slope or words in result.document.findings[0]


def test_a_turn_in_noise_has_no_limits_and_is_not_claimed():
    result = fit(np.tile([-1, 0, 1], 8) - 1e-5 * (X - 140) ** 2)
    assert result.optimum.select("x_lower", "x_upper", "clear").rows() == [(None, None, False)]
    assert "may be chance" in result.document.findings[0]


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_every_turn_of_an_exact_curve(origin):
    x = np.arange(-8.0, 9) / 2
    result = fit(x**3 - 3 * x, 5, x + origin)
    assert_allclose(result.optimum["x"] - origin, [-1, 1], atol=1e-6)
    assert result.optimum.select("kind", "local").rows() == [("maximum", True), ("minimum", True)]
    assert "local peak" in result.document.findings[0]


@pytest.mark.parametrize(
    ("y", "degree", "slope"),
    [(X, 1, 0), (X, 3, 1), (0 * X + 0.1, 2, 0), ((X - 120) ** 3, 3, 0), (np.sqrt(X + 500), 2, 0)],
)
def test_a_curve_that_does_not_turn_within_the_data_has_no_optimum(y, degree, slope):
    result = fit(y, degree, slope=slope)
    assert result.optimum.is_empty() and "kind" in result.optimum.columns


def test_a_peak_in_time_is_given_as_a_date():
    days = [date(2024, 1, 1) + timedelta(each) for each in X]
    result = fit(-((X - 60) ** 2) + NOISE, 2, days)
    assert result.optimum["time"][0] == "2024-03-01"
    assert "peaks at dose = 2024-03-01" in result.document.findings[0]
