import numpy as np
import pytest
from scipy import special, stats

from regprism.numerics import shrinkage


def rivals(effects, correlation):
    return correlation + (1 - correlation) * np.eye(effects)


def by_quadrature(estimates, errors):
    def moment(shape, estimate, error, power):
        def side(sign):
            def density(share):  # over the prior's quantiles, where it has no pole
                u = sign * special.gammaincinv(shape, share) * estimates.mean() / shape
                return u**power * np.exp(-(((estimate - u) / error) ** 2) / 2)

            return density((np.arange(4000) + 0.5) / 4000).mean()

        return (1 - shrinkage.HARMFUL) * side(1) + shrinkage.HARMFUL * side(-1)

    pairs = list(zip(estimates, errors, strict=True))
    mass, first = (
        np.array([[moment(shape, *pair, power) for pair in pairs] for shape in shrinkage.SHAPES])
        for power in (0, 1)
    )
    return np.average(first / mass, axis=0, weights=mass.prod(axis=1))


def test_the_means_are_the_integrals():
    estimates, errors = np.array([1.4, 0.5, 0.1, -0.3]), np.array([0.3, 0.5, 0.2, 0.3])
    found = shrinkage.posterior_means(estimates[:, None], errors[:, None], np.eye(4))[:, 0]
    assert found == pytest.approx(by_quadrature(estimates, errors), abs=0.01)


@pytest.mark.parametrize("estimates", [[3, 1, 0.5, -2], [-3, -1, -2, -2], [1e-9, 2e-9, 5e-9, 3e-9]])
def test_what_is_known_well_stays_whatever_its_sign_or_unit(estimates):
    estimates = np.array(estimates, float)[:, None]
    errors = np.full((4, 1), np.abs(estimates).min() / 1000)
    for correlation in (np.eye(4), rivals(4, -0.3)):
        found = shrinkage.posterior_means(estimates, errors, correlation)
        assert found == pytest.approx(estimates, rel=0.01)


@pytest.mark.parametrize("shape", [0.3, 1, 5])
def test_the_winner_is_about_its_truth(shape):
    rng = np.random.default_rng(0)
    truth = rng.gamma(shape, 1 / shape, (14, 300))
    estimates = truth + rng.normal(size=truth.shape)
    means = shrinkage.posterior_means(estimates, np.ones_like(truth), np.eye(14))
    winner = means.argmax(axis=0), np.arange(300)
    assert 0.75 < means[winner].sum() / truth[winner].sum() < 1.45
    assert np.mean((means - truth) ** 2) < 0.7


def by_sampling(estimates, errors, correlation):
    rng, shapes = np.random.default_rng(0), np.repeat(shrinkage.SHAPES, 100_000)[:, None]
    effects = rng.gamma(shapes, estimates.mean() / shapes, (len(shapes), len(estimates)))
    effects[rng.random(effects.shape) < shrinkage.HARMFUL] *= -1
    likelihood = stats.multivariate_normal(cov=correlation).pdf((effects - estimates) / errors)
    return np.average(effects, axis=0, weights=likelihood)


@pytest.mark.parametrize("estimates", [[1.4, 0.5, 0.1, -0.3], [1.0, -0.5, 0.6, 0.3]])
def test_with_correlated_errors_the_means_are_near_the_joint_integrals(estimates):
    estimates, errors = np.array(estimates), np.array([0.4, 0.5, 0.3, 0.4])
    correlation = np.kron(np.eye(2), rivals(2, -0.7))
    exact = by_sampling(estimates, errors, correlation)
    found, if_independent = (
        shrinkage.posterior_means(estimates[:, None], errors[:, None], assumed)[:, 0]
        for assumed in (correlation, np.eye(4))
    )
    assert found == pytest.approx(exact, abs=0.04)
    assert if_independent != pytest.approx(exact, abs=0.08)


@pytest.mark.parametrize("correlation", [-0.999999, 0.999999])
def test_two_effects_that_cannot_be_told_apart_keep_what_is_known_of_both(correlation):
    estimates, known = np.array([[3.0], [1.0]]), np.array([1, -np.sign(correlation)])
    found = shrinkage.posterior_means(estimates, np.ones((2, 1)), rivals(2, correlation))
    assert known @ found == pytest.approx(known @ estimates, rel=0.15)
