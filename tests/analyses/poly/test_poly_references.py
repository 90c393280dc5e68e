"""Federer's examples, NIST's certified values, and statsmodels."""

import re

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import regprism
from regprism.numerics.polynomial import fit

NINE = [1, 3, 5, 3, 1, 3, 5, 3, 1]
X = np.arange(1, 8)


def fitted_to(y, degree=None, **options):
    return regprism.poly({"X": range(1, len(y) + 1), "Y": list(y)}, "Y", "X", degree, **options)


def estimates(result, form):
    return result.coefficients.filter(form=form)["estimate"].to_list()


def test_example_1():
    result = fitted_to(NINE[:5], 2)
    assert estimates(result, "raw") == [-17 / 5, 36 / 7, -6 / 7]
    assert estimates(result, "centered") == [151 / 35, 0, -6 / 7]
    assert estimates(result, "orthogonal") == [13 / 5, 0, -6 / 7]
    assert result.fitted["fitted"].round(3).to_list() == [0.886, 3.457, 4.314, 3.457, 0.886]


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (X[:5] ** 2, [[0, 0, 1], [9, 6, 1], [11, 6, 1]]),
        ((X[:5] - 3) ** 2, [[9, -6, 1], [0, 0, 1], [2, 0, 1]]),
    ],
)
def test_example_2(y, expected):
    result = fitted_to(y, 2)
    assert [estimates(result, form) for form in ("raw", "centered", "orthogonal")] == expected


@pytest.mark.parametrize(
    ("form", "expected"),
    {
        "raw": [[-43 / 7, 592 / 63, -8 / 3, 2 / 9], [0, 0, 0, 1], [-64, 48, -12, 1]],
        "centered": [[3, -80 / 63, 0, 2 / 9], [64, 48, 12, 1], [0, 0, 0, 1]],
        "orthogonal": [[3, 2 / 7, 0, 2 / 9], [112, 55, 12, 1], [0, 7, 0, 1]],
        "orthogonal_integer": [[3, 2 / 7, 0, 4 / 3], [112, 55, 12, 6], [0, 7, 0, 6]],
        "raw_demeaned": [[3, 592 / 63, -8 / 3, 2 / 9], [112, 0, 0, 1], [0, 48, -12, 1]],
        "centered_demeaned": [[3, -80 / 63, 0, 2 / 9], [112, 48, 12, 1], [0, 0, 0, 1]],
    }.items(),
)
def test_example_3(form, expected):
    assert [estimates(fitted_to(y, 3), form) for y in (NINE[:7], X**3, (X - 4) ** 3)] == expected


def test_the_nine_points_have_only_even_terms():
    result = fitted_to(NINE, 8)
    squares = result.anova["sum_sq"].to_numpy()[:8]
    assert squares[1::2].round(4).tolist() == [3.9019, 9.2388, 6.3354, 0.0796]
    assert not squares[::2].any()
    assert result.selection.filter(form="orthogonal", hierarchical=False)["powers"][0] == "2 4 6 8"


def test_the_fewest_terms_depend_on_the_form():
    centered, raw = fitted_to((X - 4) ** 3, 5), fitted_to(X**3, 5)
    free = centered.selection.filter(hierarchical=False)
    assert free["powers"].to_list() == ["1 2 3", "3", "1 3"]
    assert free["rss"].to_list() == [0, 0, 0]
    assert centered.selection.filter(hierarchical=True)["n_terms"].to_list() == [3, 3, 3]
    assert raw.selection.filter(form="raw")["shift_invariant"].to_list() == [True, False]
    assert re.search("centered form tells.* survives a shift", " ".join(centered.document.findings))
    assert re.search("raw form tells.* not survive a shift", " ".join(raw.document.findings))


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", ["Norris", "Pontius", "Filip", *(f"Wampler{k}" for k in "12345")])
def test_nist(shared, name, large, monkeypatch):
    monkeypatch.setattr(fit, "MOST_EXACT_WORK", 0 if large else np.inf)
    monkeypatch.setattr(fit, "FEW_ROWS", 2)
    path = shared / "data" / "nist" / f"{name}.dat"
    certified = np.array(re.findall(r"(?m)^ +B\d+ +(\S+) +(\S+)", path.read_text()), float)
    y, x = np.loadtxt(path, skiprows=60).T
    raw = regprism.poly({"x": x, "y": y}, "y", "x", len(certified) - 1).coefficients.filter(
        form="raw"
    )
    assert_allclose(raw["estimate"], certified[:, 0], rtol=1e-13)
    assert_allclose(raw["std_error"].fill_null(0), certified[:, 1], rtol=1e-12)


@pytest.fixture
def doses():
    rng = np.random.default_rng(0)
    x = np.repeat([0, 1, 2.5, 4, 7, 11], [3, 2, 4, 1, 3, 5])
    w = rng.uniform(0.5, 3, len(x))
    return pl.DataFrame({"x": x, "w": w, "y": 5 * np.log1p(x) + rng.normal(size=len(x)) / w**0.5})


def wls(doses, design):
    return sm.WLS(doses["y"].to_numpy(), design, doses["w"].to_numpy()).fit()


@pytest.mark.parametrize("terms", [[0, 1, 2, 3], [0, 1, 3], [1, 2]])
@pytest.mark.parametrize("form", ["raw", "centered"])
def test_inference_matches_statsmodels(doses, form, terms):
    origin = np.average(doses["x"], weights=doses["w"]) if form == "centered" else 0
    theirs = wls(doses, (doses["x"].to_numpy()[:, None] - origin) ** terms)
    ours = regprism.poly(doses, "y", "x", terms=terms, form=form, weights="w", confidence=0.9)
    table = ours.coefficients.filter(form=form)
    assert table["power"].to_list() == terms
    expected = np.c_[theirs.params, theirs.bse, theirs.pvalues, theirs.conf_int(0.1)]
    assert_allclose(table[:, "estimate":"ci_upper"].to_numpy(), expected, rtol=1e-9)
    assert_allclose(
        ours.model.select("r_squared", "adj_r_squared", "f_value", "p_value", "residual_sd").row(0),
        [theirs.rsquared, theirs.rsquared_adj, theirs.fvalue, theirs.f_pvalue, theirs.scale**0.5],
        rtol=1e-9,
    )
    assert_allclose(
        ours.fitted["ci_lower"], theirs.get_prediction().conf_int(alpha=0.1)[:, 0], atol=1e-9
    )
    new = {"x": np.array([-2, 0, 3.3, 11, 15]), "w": np.array([1, 2, 0.5, 1, 4])}
    wanted = theirs.get_prediction((new["x"][:, None] - origin) ** terms, weights=new["w"])
    predicted = ours.predict(new)
    assert_allclose(predicted[:, 1:7].to_numpy(), wanted.summary_frame(0.1), atol=1e-9)
    assert predicted["extrapolated"].to_list() == [True, False, False, False, True]


def test_anova_matches_nested_fits(doses):
    x = doses["x"].to_numpy()[:, None]
    nested = [wls(doses, x ** np.arange(degree + 1)) for degree in range(3)]
    means = wls(doses, 1.0 * (x == np.unique(x)))
    table = regprism.poly(doses, "y", "x", 2, weights="w").anova
    rows = {source: rest for source, *rest in table.drop("significant").iter_rows()}
    for degree in (1, 2):
        gain = nested[degree - 1].ssr - nested[degree].ssr
        assert rows[f"degree {degree}"][:3] == pytest.approx([1, gain, gain / nested[2].scale])
    assert rows["degree 2"][3] == pytest.approx(nested[2].pvalues[2])
    f_value, p_value, df = means.compare_f_test(nested[2])
    assert rows["lack of fit"] == pytest.approx([df, nested[2].ssr - means.ssr, f_value, p_value])
    assert rows["pure error"][:2] == pytest.approx([12, means.ssr])
    assert rows["total"][:2] == pytest.approx([17, nested[0].ssr])
