"""Against the same models, written out with one dense matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from regprism.numerics.series import TwoWay, batches, equations, patterns
from regprism.numerics.series.cells import predict_cells
from regprism.numerics.series.components import estimate_components
from regprism.numerics.series.equations import EntryTerms

SITE, YEAR = np.arange(9) // 3, np.arange(9) % 3


def table(seed=0, entries=25, known=True):
    rng = np.random.default_rng(seed)
    errors = known * rng.uniform(0.1, 1.5, (entries, 9))
    values = 5 * rng.normal(size=9) + 1.5 * rng.normal(size=(entries, 1))
    values += rng.normal(size=(entries, 3))[:, SITE] + rng.normal(size=(entries, 3))[:, YEAR]
    values += rng.normal(size=errors.shape) * np.sqrt(0.7 + errors)
    values[1:][rng.random((entries - 1, 9)) < 0.3] = np.nan
    return TwoWay(values, errors * ~np.isnan(values), {"site": SITE, "year": YEAR})


def dense(means, variances):
    """The covariance of the cells that were sown, and the trials' design."""
    entry, trial = np.nonzero(means.sown)
    same = [np.equal.outer(each, each) for each in (entry, SITE[trial], YEAR[trial], trial)]
    v = same[0] * sum(variance * each for variance, each in zip(variances, same, strict=True))
    return v + np.diag(means.errors[means.sown]), np.eye(9)[trial]


def deviance(variances, means):
    (v, x), y = dense(means, variances), means.values[means.sown]
    w = np.linalg.inv(v)
    residuals = y - x @ np.linalg.solve(x.T @ w @ x, x.T @ w @ y)
    return np.linalg.slogdet(v)[1] + np.linalg.slogdet(x.T @ w @ x)[1] + residuals @ w @ residuals


@pytest.mark.parametrize(
    ("seed", "entries", "known"), [(0, 20, True), (1, 20, False), (3, 5, True)]
)
def test_the_variances_maximise_the_restricted_likelihood(seed, entries, known):
    means = table(seed, entries, known)
    best = optimize.minimize(deviance, np.ones(4), (means,), bounds=[(1e-8, None)] * 4)
    assert_allclose(estimate_components(means).variances, best.x, rtol=0.01, atol=0.005)


@pytest.mark.parametrize("seed", range(16))
def test_so_they_do_in_small_series_where_some_are_zero(seed):
    rng = np.random.default_rng(seed)
    entries, sd = rng.integers(4, 12), rng.choice([0, 0.3, 1, 5], 4)
    errors = rng.lognormal(-1, 1, (entries, 9))
    values = sd[0] * rng.normal(size=(entries, 1)) + sd[1] * rng.normal(size=(entries, 3))[:, SITE]
    values += sd[2] * rng.normal(size=(entries, 3))[:, YEAR]
    values += rng.normal(size=errors.shape) * np.sqrt(sd[3] ** 2 + errors)
    means = TwoWay(values, errors, {"site": SITE, "year": YEAR})
    found = estimate_components(means).variances
    best = optimize.minimize(deviance, found + 0.01, (means,), bounds=[(0, None)] * 4)
    assert deviance(found, means) < best.fun + 0.01


def test_effects_and_their_errors_solve_hendersons_equations(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_NUMBERS", 200)
    monkeypatch.setattr(batches, "FEWEST_SHARED", 0)
    monkeypatch.setattr(equations, "MOST_HELD", 0)
    means = table()
    found, (entry, _) = estimate_components(means), np.nonzero(means.sown)
    rest, x = dense(means, [0, *found.assumed[1:]])
    design, w = np.hstack([x, np.eye(25)[entry]]), np.linalg.inv(rest)
    inverse = np.linalg.inv(design.T @ w @ design + np.diag([0] * 9 + [1 / found.assumed[0]] * 25))
    solution = inverse @ design.T @ w @ means.values[means.sown]
    assert_allclose(np.append(found.trial_effects, found.entry_effects), solution, atol=1e-9)
    overall = np.hstack([np.full((25, 9), 1 / 9), np.eye(25)])
    for against in (np.zeros(25), np.eye(25)[[2, 7]].mean(axis=0)):
        contrasts = overall - against @ overall
        assert_allclose(
            found.contrast_variance(against), np.diag(contrasts @ inverse @ contrasts.T)
        )
    pair = overall[3] - overall[4]
    assert found.pair_variance(np.array([3]), np.array([4])) == pytest.approx(pair @ inverse @ pair)


def related():
    """Two covariates, five families and five entries that stand alone; their dense model."""
    rng, plain = np.random.default_rng(4), table()
    terms = EntryTerms(rng.normal(size=(25, 2)), np.arange(25) % 6 - 1)
    family = np.where(terms.families < 0, 5 + np.arange(25), terms.families)
    worth = terms.covariates @ [2, -1] + 2 * np.cos(2 * family)
    means = TwoWay(plain.values + worth[:, None], plain.errors, plain.groupings)
    entry = np.nonzero(means.sown)[0]

    def model(variances):
        genetic = variances[0] * np.eye(25) + variances[1] * np.equal.outer(family, family)
        rest, x = dense(means, [0, *variances[2:]])
        return genetic, rest, np.hstack([x, terms.covariates[entry]]), np.eye(25)[entry]

    return means, terms, model


def test_with_covariates_and_families_the_variances_maximise_the_likelihood():
    means, terms, model = related()

    def deviance(variances):
        (genetic, rest, x, z), y = model(variances), means.values[means.sown]
        w = np.linalg.inv(rest + z @ genetic @ z.T)
        left = y - x @ np.linalg.solve(x.T @ w @ x, x.T @ w @ y)
        return np.linalg.slogdet(x.T @ w @ x)[1] - np.linalg.slogdet(w)[1] + left @ w @ left

    found = estimate_components(means, terms)
    best = optimize.minimize(deviance, np.ones(5), bounds=[(1e-8, None)] * 5)
    assert found.sources == ["entry", "family", "site", "year", "trial"]
    assert_allclose(found.variances, best.x, rtol=0.01, atol=0.005)


@pytest.mark.parametrize("whole", [True, False])
def test_and_their_effects_solve_hendersons_equations(whole, monkeypatch):
    monkeypatch.setattr(batches.EntryBatch, "_is_mostly_sown", whole)
    means, terms, model = related()
    found = estimate_components(means, terms)
    genetic, rest, x, z = model(found.assumed)
    design, w = np.hstack([x, z]), np.linalg.inv(rest)
    inverse = np.linalg.inv(design.T @ w @ design + np.pad(np.linalg.inv(genetic), (11, 0)))
    solution = inverse @ design.T @ w @ means.values[means.sown]
    overall = np.hstack([np.full((25, 9), 1 / 9), terms.covariates, np.eye(25)])
    assert_allclose(found.trial_effects.mean() + found.entry_effects, overall @ solution)
    assert_allclose(found.slopes, solution[9:11])
    assert_allclose(found.slope_errors**2, inverse.diagonal()[9:11])
    assert_allclose(
        np.diag(found.own) + found.shared @ found.shared.T, overall @ inverse @ overall.T
    )


def test_a_grouping_that_the_trials_cannot_separate_is_left_out():
    means = table()
    groupings = {"site": np.arange(9), "year": np.zeros(9, int), "zone": SITE, "same": SITE}
    found = estimate_components(TwoWay(means.values, means.errors, groupings))
    assert found.sources == ["entry", "zone", "trial"]


def test_cells_are_the_conditional_means_under_their_covariance(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_NUMBERS", 200)
    means = table()
    found = predict_cells(means, estimate_components(means))
    (entry, trial), y = np.nonzero(means.sown), means.values[means.sown]
    everything = np.kron(np.eye(25), found.covariance)
    with_sown, x = everything[:, entry * 9 + trial], np.eye(9)[trial]
    w = np.linalg.inv(with_sown[entry * 9 + trial] + np.diag(means.errors[means.sown]))
    levels = np.linalg.solve(x.T @ w @ x, x.T @ w @ y)
    assert_allclose(found.estimates, levels + (with_sown @ w @ (y - x @ levels)).reshape(25, 9))
    variances = np.diag(everything - with_sown @ w @ with_sown.T).reshape(25, 9)
    assert_allclose(found.variances[means.sown], variances[means.sown])
    assert (found.variances >= variances - 1e-12).all()


@pytest.mark.parametrize(("pattern", "most"), [(0, 1.06), (1.5, 0.6)])
def test_cells_gain_from_trials_that_behave_alike_and_lose_little_if_none_do(pattern, most):
    rng = np.random.default_rng(0)
    full = rng.normal(size=(80, 1)) + rng.normal(size=(80, 12))
    full += pattern * np.outer(rng.normal(size=80), np.tile([1, -1], 6))
    hidden = rng.random(full.shape) < 0.25
    means = TwoWay(np.where(hidden, np.nan, full), np.zeros(full.shape), {})
    parts = estimate_components(means)
    plain = parts.trial_effects + parts.entry_effects[:, None]
    errors = [
        np.mean((each - full)[hidden] ** 2)
        for each in (predict_cells(means, parts).estimates, plain)
    ]
    assert errors[0] < most * errors[1]


def test_patterns_match_their_definitions():
    means = table(known=False)
    effects, y = estimate_components(means).trial_effects, means.values
    slope, instability = patterns.stability(means, effects)
    sown = means.sown[4]
    assert slope[4] == pytest.approx(np.polyfit(effects[sown], y[4, sown], 1)[0])
    assert instability[4] == pytest.approx(np.std((y[4] - effects)[sown], ddof=1))
    both = means.sown[:, 2] & means.sown[:, 5]
    shared, observed = patterns.observed_correlations(means)
    assert shared[2, 5] == both.sum()
    assert observed[2, 5] == pytest.approx(np.corrcoef(y[both, 2], y[both, 5])[0, 1])
    sown, elsewhere = means.sown[:, 0], np.nanmean((y - effects)[:, 1:], axis=1)
    wanted = np.corrcoef(y[sown, 0], elsewhere[sown])[0, 1]
    assert patterns.agreement(means, effects)[0][0] == pytest.approx(wanted)


def test_the_biplot_is_the_best_picture_in_two_dimensions():
    values = np.random.default_rng(0).normal(size=(12, 5))
    points, shares = patterns.biplot(values)
    left, sizes, right = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    drawn, wanted = points[:12] @ points[12:].T, left[:, :2] * sizes[:2] @ right[:2]
    assert_allclose(drawn / np.linalg.norm(drawn), wanted / np.linalg.norm(wanted), atol=1e-12)
    assert_allclose(shares, sizes[:2] ** 2 / (sizes @ sizes))
