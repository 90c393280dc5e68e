"""Against the normal equations in exact fractions."""

import decimal
import math
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from regprism.numerics.polynomial import fit as fitting
from regprism.numerics.polynomial import subsets, sums
from regprism.numerics.polynomial.curve import LagrangeCurve
from regprism.numerics.polynomial.expansion import whole_number_multiplier
from regprism.numerics.polynomial.fit import fit_polynomial
from regprism.numerics.polynomial.points import Points
from regprism.numerics.polynomial.subsets import best_hierarchical, best_subset

DESIGNS = {
    "years": lambda rng, n: 1990.0 + rng.permutation(n) % 24,
    "unix": lambda rng, n: 1.7e9 + rng.uniform(0, 1e4, n),
    "doses": lambda rng, n: 0.1 * 2.0 ** (np.arange(n) % 16),
    "outlier": lambda rng, n: np.append(rng.uniform(0, 1, n - 1), 1e9),
    "clusters": lambda rng, n: rng.normal(size=n) + 1e6 * (np.arange(n) % 2),
    "skewed": lambda rng, n: rng.lognormal(0, 3, n),
}
FORMS = ["raw", "centered", "orthogonal", "raw_demeaned", "centered_demeaned"]
seeds = st.integers(0, 2**32)


def sample(design, seed, n=24, weighted=False):
    rng = np.random.default_rng(seed)
    x = DESIGNS[design](rng, n)
    y = 50 + 3 * np.sin(5 * x.argsort().argsort() / n) + rng.normal(size=n)
    return Points(x, y, rng.uniform(0.1, 5, n) if weighted else np.ones(n))


def fractions(values):
    return np.array([Fraction(value) for value in values])


def columns(points, degree, form):
    """A form's terms at the data, from their definitions."""
    x, w = fractions(points.x), fractions(points.weights)
    base = x if form.startswith("raw") else x - w @ x / w.sum()
    terms = [base**power for power in range(degree + 1)]
    for k in range(1, degree + 1):
        lower = terms[:k] if form == "orthogonal" else terms[: form.endswith("demeaned")]
        terms[k] = terms[k] - sum(each * (w * each @ terms[k] / (w @ each**2)) for each in lower)
    return np.array(terms)


def least_squares(terms, points):
    """Coefficients, the inverse of the cross-products, and the residual sum of squares."""
    y, w, size = fractions(points.y), fractions(points.weights), len(terms)
    products = terms * w @ y
    rows = np.hstack([terms * w @ terms.T, np.eye(size, dtype=int).astype(object)])
    for k in range(size):
        pivot = rows[k] / rows[k, k]
        rows -= np.outer(rows[:, k], pivot)
        rows[k] = pivot
    inverse = rows[:, size:]
    estimates = inverse @ products
    return estimates, inverse, w @ y**2 - estimates @ products


@pytest.fixture(params=["small", "large"])
def route(request, monkeypatch):
    """Send even a few rows the way that a million would go."""
    if request.param == "large":
        monkeypatch.setattr(fitting, "MOST_EXACT_WORK", 0)
        monkeypatch.setattr(fitting, "FEW_ROWS", 2)


def assert_right(fit, points, form):
    estimates, inverse, rss = least_squares(columns(points, fit.degree, form), points)
    assert_allclose(fit.estimates[form], estimates.astype(float), rtol=1e-14)
    assert_allclose(fit.unit_errors[form] ** 2, inverse.diagonal().astype(float), rtol=1e-11)
    assert fit.rss == pytest.approx(float(rss), rel=1e-11)


@pytest.mark.parametrize("design", DESIGNS)
def test_raw_coefficients_have_fourteen_digits_on_hard_designs(design, route):
    points = sample(design, 1)
    assert_right(fit_polynomial(points, 10), points, "raw")


def test_degree_twenty_in_years(route):
    points = sample("years", 2)
    assert_right(fit_polynomial(points, 20), points, "raw")


@given(
    st.sampled_from(list(DESIGNS)), st.sampled_from(FORMS), st.integers(1, 6), seeds, st.booleans()
)
def test_every_form_by_either_route(design, form, degree, seed, large):
    points = sample(design, seed, n=12, weighted=seed % 2 and form != "orthogonal")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "MOST_EXACT_WORK", 0 if large else math.inf)
        patch.setattr(fitting, "FEW_ROWS", 2)
        assert_right(fit_polynomial(points, degree), points, form)


@given(
    st.sampled_from(list(DESIGNS)),
    st.sampled_from(FORMS),
    st.sets(st.integers(0, 5), min_size=1),
    seeds,
)
def test_terms_of_any_form(design, form, terms, seed):
    points, powers = sample(design, seed, n=12), sorted(terms)
    fit = fit_polynomial(points, powers[-1], terms, form)
    design = columns(points, powers[-1], form)[powers]
    estimates, inverse, rss = least_squares(design, points)
    assert_allclose(fit.estimates[form][powers], estimates.astype(float), rtol=1e-14)
    assert not np.delete(fit.estimates[form], powers).any()
    assert_allclose(
        fit.unit_errors[form][powers] ** 2, inverse.diagonal().astype(float), rtol=1e-12
    )
    assert fit.rss == pytest.approx(float(rss), rel=1e-13)
    same_curve = Points(points.x, estimates @ design, points.weights)
    raw, _, _ = least_squares(columns(points, powers[-1], "raw"), same_curve)
    assert_allclose(fit.estimates["raw"], raw.astype(float), rtol=1e-14)


def test_true_zeros_are_exact(route):
    x = np.arange(1990.0, 2021)
    fit = fit_polynomial(Points(x, (x - 2005) ** 4, np.ones(31)), 6)
    assert fit.estimates["centered"].tolist() == [0, 0, 0, 0, 1, 0, 0]
    assert fit.rss == 0


def assert_quick_and_right(points, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "exact_sums", lambda *_: pytest.fail("took the slow sums"))
        fast = fit_polynomial(points, 10)
    monkeypatch.setattr(fitting, "MOST_EXACT_WORK", math.inf)
    exact = fit_polynomial(points, 10)
    for form, estimates in exact.estimates.items():
        assert_allclose(fast.estimates[form], estimates, rtol=1e-14)
    assert fast.rss == pytest.approx(exact.rss, rel=1e-12, abs=0)


@pytest.mark.parametrize("design", DESIGNS)
def test_large_inputs_do_not_need_the_slow_sums(design, monkeypatch):
    assert_quick_and_right(sample(design, 3, n=30_001, weighted=True), monkeypatch)


@pytest.mark.parametrize(
    ("x", "curve"),
    [
        (np.random.default_rng(0).uniform(0, 10, 30_000), np.square),
        (np.random.default_rng(0).uniform(0, 10, 30_000), lambda x: 2 * x),
        (np.linspace(0, 3, 30_000), lambda x: 1 + x - 2 * x**3),
        (np.linspace(0, 1, 30_000), np.exp),
        (np.arange(30_000.0), lambda x: 3 + x**2),
        (1.7e9 + np.arange(30_000.0), lambda x: 0.1 * x),
    ],
)
def test_nor_do_those_without_noise(x, curve, monkeypatch):
    assert_quick_and_right(Points(x, curve(x), np.ones(len(x))), monkeypatch)


@pytest.mark.parametrize(
    ("curve", "odd"), [(np.cos, 1), (np.abs, 1), (np.square, 1), (lambda x: np.sin(9 * x), 0)]
)
def test_nor_do_symmetric_ones_whose_zeros_stay_exact(curve, odd, monkeypatch):
    x = np.arange(-15_000, 15_001) / 2**14
    assert_quick_and_right(points := Points(x, curve(x), np.ones(len(x))), monkeypatch)
    monkeypatch.undo()
    fit = fit_polynomial(points, 10)
    assert not fit.estimates["centered"][odd::2].any() and not fit.sums_of_squares[odd::2].any()


@pytest.mark.parametrize("noise", [0.1, 0])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_search_in_floats_finds_what_decimals_do(design, noise, monkeypatch):
    rng = np.random.default_rng(7)
    x = DESIGNS[design](rng, 40)
    points = Points(
        x, np.sin(6 * (x - x.min()) / np.ptp(x)) + noise * rng.normal(size=40), np.ones(40)
    )
    expansion = fit_polynomial(points, 11).expansion
    quick = [best_subset(expansion, points, form) for form in ("raw", "centered")]
    monkeypatch.setattr(subsets, "CANCELLED", decimal.Decimal(2))
    monkeypatch.setattr(subsets, "ALL_BUT_EXACT", math.inf)
    for found, form in zip(quick, ("raw", "centered"), strict=True):
        slow = best_subset(expansion, points, form)
        assert len(found.powers) == len(slow.powers)
        assert found.rss == pytest.approx(slow.rss, rel=1e-9, abs=0)


def test_a_tiny_coefficient_is_not_taken_for_zero():
    points = Points(np.array([-2, -1, 1e-80, 1, 2]), np.array([4.0, 1, 0, 1, 4]), np.ones(5))
    assert_right(fit_polynomial(points, 2), points, "centered")


def test_the_twin_is_further_off_than_the_kernel():
    rng, n = np.random.default_rng(0), sums.BATCH_ROWS + 77
    points = Points(
        rng.choice(rng.uniform(-1, 1, 500), n), rng.normal(5, 1, n), rng.uniform(1, 2, n)
    )
    (rounded, twin), exact = sums.rounded_sums(points, 20), sums.exact_sums(points, 20)
    assert (8 * np.abs(rounded - exact) < np.abs(twin - exact)).all()


@pytest.mark.parametrize("form", ["raw", "centered", "orthogonal"])
@pytest.mark.parametrize("design", ["years", "unix", "doses", "outlier"])
def test_best_subsets_match_brute_force(design, form):
    points = sample(design, 4, n=14)
    terms, criteria = columns(points, 5, form), {}
    for powers in (each for size in range(6) for each in combinations(range(1, 6), size)):
        rss = least_squares(terms[[0, *powers]], points)[2]
        criteria[powers] = 14 * math.log(rss / 14) + (len(powers) + 1) * math.log(14)
    expansion = fit_polynomial(points, 5).expansion
    best = best_subset(expansion, points, form)
    assert best.criterion == pytest.approx(min(criteria.values()), abs=1e-11)
    assert best.criterion == pytest.approx(criteria[best.powers], abs=1e-11)
    nested = [tuple(range(1, size + 1)) for size in range(6)]
    assert best_hierarchical(expansion, points).powers == min(nested, key=criteria.get)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_curve_and_its_errors_at_the_data(design):
    points = sample(design, 5, n=16, weighted=True)
    terms = columns(points, 8, "raw")
    estimates, inverse, _ = least_squares(terms, points)
    values, errors = LagrangeCurve.of(fit_polynomial(points, 8), points).at(points.x, np.eye(9))
    assert_allclose(values, (estimates @ terms).astype(float), rtol=1e-14)
    assert_allclose(errors**2, (inverse @ terms * terms).sum(axis=0).astype(float), rtol=1e-12)


@pytest.mark.parametrize("levels", range(2, 14))
def test_whole_number_polynomials_are_the_smallest(levels):
    points = Points(np.arange(float(levels)), np.zeros(levels), np.ones(levels))
    for degree, monic in enumerate(columns(points, levels - 1, "orthogonal")):
        values = monic * whole_number_multiplier(levels, degree)
        assert {value.denominator for value in values} == {1}
        assert math.gcd(*map(int, values)) == 1


@pytest.mark.parametrize(("n", "degree"), [(7, 0), (7, 3), (12, 2), (60, 4)])
def test_the_chosen_degree_is_usually_the_true_one(n, degree):
    rng, x = np.random.default_rng(0), np.linspace(-1, 1, n)
    curve = 10 * np.polynomial.Legendre.basis(degree)(x)
    fits = [
        fit_polynomial(Points(x, curve + rng.normal(size=n), np.ones(n)), None) for _ in range(40)
    ]
    assert sum(fit.degree == degree for fit in fits) >= 28
    assert max(fit.degree for fit in fits) < n - 1


def test_the_callers_decimal_settings_do_not_matter():
    points = sample("years", 6)
    with decimal.localcontext(prec=3, traps=[decimal.Inexact]):
        fit = fit_polynomial(points, 3)
        assert best_subset(fit.expansion, points, "raw").rss >= fit.rss
    assert_right(fit, points, "raw")
