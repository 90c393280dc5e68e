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


DOSES = np.repeat(np.linspace(0, 240, 6), 4)
# Each curve, with its optimum at a slope of 0.005.
RESPONSES = {
    "linear-plateau": (lambda x: 0.035 * np.minimum(x, 100), 100),
    "quadratic-plateau": (lambda x: -3.5 * (1 - np.minimum(x, 140) / 140) ** 2, 126),
    "Mitscherlich": (lambda x: -3.8 * np.exp(-x / 55), 55 * np.log(3.8 / 55 / 0.005)),
    "quadratic": (lambda x: -3.5 * (1 - x / 160) ** 2, 160 - 0.005 * 160**2 / 7),
}


def trials(curve, count, sd=0.3, x=DOSES, **options):
    """One result, with a segment for each of `count` synthetic trials."""
    x, trial = np.tile(x, count), np.repeat(np.arange(count), len(x))
    y = 8 + curve(x) + sd * np.random.default_rng(1).normal(size=len(x))
    return regprism.poly({"x": x, "y": y, "trial": trial}, "y", "x", by="trial", **options)


@pytest.mark.parametrize("name", RESPONSES)
def test_each_response_curve_is_recovered_without_noise(name):
    curve, truth = RESPONSES[name]
    (row,) = fit(curve(DOSES), None, DOSES, slope=0.005).optimum.to_dicts()
    assert (row["x"], row["y"]) == pytest.approx((truth, curve(truth)), abs=0.01)
    assert row["clear"] and row["curve"] == ("polynomial" if name == "quadratic" else name)


@pytest.mark.parametrize("name", RESPONSES)
def test_the_limits_cover_the_optimum_of_each_curve(name):
    curve, truth = RESPONSES[name]
    table = trials(curve, 100, slope=0.005).optimum
    covered = (table["x_lower"] <= truth) & (table["x_upper"].fill_null(np.inf) >= truth)
    assert min(covered.sum(), table["clear"].sum()) >= 88
    assert table["x"].median() == pytest.approx(truth, abs=8)


def test_the_limits_are_those_of_a_search_by_brute_force():
    y = RESPONSES["quadratic-plateau"][0](DOSES) + 0.3 * NOISE
    theta, b = np.meshgrid(np.arange(10, 330, 0.5), np.linspace(0.005, 0.12, 400), indexing="ij")
    t, rate, x = theta[..., None], b[..., None], DOSES
    shapes = [  # each with the slope b at 0
        (np.minimum(x, t), theta),
        (-((t - np.minimum(x, t)) ** 2) / (2 * t), theta * (1 - 0.005 / b)),
        (-((t - x) ** 2) / (2 * t), theta * (1 - 0.005 / b)),
        (-t * np.exp(-x / t), theta * np.log(b / 0.005)),
    ]
    rss = np.array([(y - rate * f).var(axis=2) for f, _ in shapes])
    optima = np.array([optimum for _, optimum in shapes])
    plausible = optima[rss <= rss.min() * (1 + stats.f.ppf(0.975, 1, 21) / 21)]
    found = fit(y, None, DOSES, slope=0.005).optimum.select("x", "x_lower", "x_upper").row(0)
    assert found == pytest.approx(
        [optima.flat[rss.argmin()], *np.sort(plausible)[[0, -1]]], abs=1.5
    )


@pytest.mark.parametrize("x", [DOSES, np.linspace(0, 240, 60)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_plateau_is_no_peak(x, sign):
    def curve(x):
        return sign * RESPONSES["linear-plateau"][0](x)

    result = trials(curve, 30, x=x)
    assert result.optimum.filter("clear")["segment"].n_unique() <= 3
    assert (result.model["verdict"] == "plateau").sum() >= 25
    assert result.document.findings[0].startswith("Overall: “y” levels off at about")


def test_nor_is_the_top_of_an_s_shaped_response():
    x = np.repeat(np.linspace(0, 240, 8), 4)
    result = trials(lambda x: 4 / (1 + np.exp((100 - x) / 12)), 30, 0.15, x)
    assert (result.optimum["curve"] == "polynomial").all()
    assert result.optimum.filter("clear")["segment"].n_unique() <= 3


@pytest.mark.parametrize(
    "curve", [RESPONSES["quadratic"][0], lambda x: np.minimum(x / 12, 4 - (x - 48) / 80)]
)
def test_a_response_that_falls_has_a_peak(curve):
    assert (trials(curve, 20, 0.2).model["verdict"] == "optimum").sum() >= 19


@pytest.mark.parametrize("degree", [None, 2])
@pytest.mark.parametrize(
    ("gain", "verdict", "words"),
    [(0.03, "still gains", "still pays at 240"), (0.001, "never gains", "above 0 pays for itself")],
)
def test_a_dose_that_pays_throughout_or_never(degree, gain, verdict, words):
    result = fit(gain * DOSES + 0.1 * NOISE, degree, DOSES, slope=0.01)
    assert result.model["verdict"][0] == verdict and not result.optimum["clear"].any()
    assert words in result.document.findings[0]


def test_a_dose_that_just_breaks_even_gets_no_verdict():
    verdicts = trials(lambda x: 0.005 * x, 60, slope=0.005).model["verdict"]
    assert (verdicts == "uncertain").sum() >= 52


def test_the_body_gives_each_groups_optimum():
    curves = [lambda x: 0.03 * x, lambda x: 0 * x, *(curve for curve, _ in RESPONSES.values())]
    y = np.hstack([curve(DOSES) + 0.1 * NOISE for curve in curves])
    data = {"x": np.tile(DOSES, 6), "y": y, "field": np.repeat(list("ABCDEF"), len(DOSES))}
    document = regprism.poly(data, "y", "x", by="field", slope=0.005).document
    (table,) = [table for table in document.tables if not table.appendix]
    shown = {column.header: column.values for column in table.columns}
    assert shown["Finding"] == ["still pays at the top", "never pays", *["clear optimum"] * 4]
    assert shown["x"][:2] == [None, None]
    assert shown["x"][2:] == pytest.approx([truth for _, truth in RESPONSES.values()], abs=10)
    assert "In “A”: still pays at the top." in document.findings


def test_many_distinct_doses_have_a_plateau_or_the_polynomials_own_peak():
    x = np.linspace(0, 240, 1000)
    noise = 0.3 * np.random.default_rng(0).normal(size=len(x))
    (row,) = fit(RESPONSES["linear-plateau"][0](x) + noise, None, x).optimum.to_dicts()
    assert row["x_lower"] < 100 < row["x_upper"] < 110 and not row["clear"]
    y = RESPONSES["quadratic"][0](x) + noise
    assert fit(y, None, x).optimum.equals(fit(y, 2, x).optimum)


def test_a_slipped_decimal_is_named_before_any_other_finding():
    y = (4 + RESPONSES["linear-plateau"][0](DOSES) + 0.2 * NOISE).round(1)
    clean = fit(y, None, DOSES)
    assert clean.model["outlier_y"][0] is None
    assert clean.document.findings[1].startswith("That comes from a linear-plateau curve")
    y[-3] = 75
    result = fit(y, None, DOSES)
    assert result.model["outlier_x", "outlier_y"].row(0) == (240, 75)
    assert "“yield” is 75 where “dose” is 240" in result.document.findings[0]
    assert trials(RESPONSES["quadratic"][0], 30, degree=2).model["outlier_y"].count() == 0
