import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_fprime

from regprism.numerics.response import Halo, Marginal, Moves, Probit, Sampling


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(3, 600))
    return design, np.digitize([0.7, -0.4, 0.1] @ design + rng.normal(size=600), [-1.2, 0, 0.8])


def fitted(design, level, weight=None, cluster=None):
    sampling = Sampling.of(np.ones(len(level)) if weight is None else weight, cluster)
    no_prior = np.full(len(design), 1e-9)
    first = Probit.fit(design, no_prior, level, sampling, None)
    return Probit.fit(design, no_prior, level, sampling, first.parameters)


def test_the_fit_is_statsmodels_ordered_probit(people):
    design, level = people
    ours, model = fitted(design, level), OrderedModel(level, design.T, distr="probit")
    theirs = model.fit(method="newton", disp=0)
    cuts = model.transform_threshold_params(theirs.params)[1:-1]
    assert_allclose(ours.parameters, [*theirs.params[:3], *cuts], atol=1e-5)
    bread, scores = theirs.cov_params(), model.score_obs(theirs.params)
    both = np.array([bread, bread @ scores.T @ scores @ bread]) * 600 / (600 - 6)
    assert_allclose(ours.covariances[:, :3, :3], both[:, :3, :3], atol=1e-5)


def test_weights_count_as_copies_and_copies_in_a_cluster_add_nothing(people):
    design, level = people
    copies = np.repeat(np.arange(600), np.arange(600) % 3 + 1)
    weighted = fitted(design, level, np.bincount(copies) * 1.0)
    copied = fitted(design[:, copies], level[copies], cluster=copies)
    assert_allclose(weighted.parameters, copied.parameters, atol=1e-5)
    assert_allclose(*(np.diag(each.covariances[1]) for each in (weighted, copied)), rtol=0.01)


def test_a_gain_and_its_variance_by_numerical_derivatives(people):
    def with_halo(x):
        return np.vstack([x, *(x[k] * np.delete(x, k, axis=0).mean(axis=0) for k in range(3))])

    ratings, level = people
    design, moved = with_halo(ratings), np.array([ratings[0] < 0.5, -0.3 * ratings[2]])
    probit, scores = fitted(design, level), np.array([-100.0, 0, 0, 100])
    after = with_halo(ratings + np.insert(moved, 1, 0, axis=0))

    def each_gain(parameters):
        cuts = np.r_[-np.inf, parameters[6:], np.inf][:, None]
        below = [stats.norm.cdf(cuts - parameters[:6] @ x) for x in (design, after)]
        return scores @ np.diff(below[1] - below[0], axis=0)

    gradient = approx_fprime(probit.parameters, lambda at: each_gain(at).mean(), centered=True)
    own = each_gain(probit.parameters)
    variance = max(gradient @ each @ gradient for each in probit.covariances) + own.var() / 600
    common, more = Halo(ratings).moves([0, 2], moved)
    amounts = np.vstack([moved, more])[None]
    moves = Moves(np.array([[0, 2, 3, 5]]), amounts, Halo(ratings), common[None])
    found = probit.gains(moves, scores[None])
    assert_allclose(found.ravel(), [own.mean(), variance], rtol=1e-6)


def test_a_perfect_split_gives_finite_figures():
    design = np.linspace(-2, 2, 40)[None]
    sampling = Sampling.of(np.ones(40), None)
    probit = Probit.fit(design, np.ones(1), np.digitize(design[0], [-1, 1]), sampling, None)
    assert probit.parameters[0] > 2
    assert np.all((probit.variances > 0.01) & (probit.variances < 10))


def test_normal_scores_are_the_means_behind_the_answers():
    latent = np.random.default_rng(0).normal(size=200_000)
    given = np.digitize(latent, [-1.9, -1.4, -0.8, 0.1]) + 1.0
    answers = Marginal.of(given, np.ones(len(given)))
    assert_allclose(answers.normal, [latent[given == v].mean() for v in range(1, 6)], atol=0.02)
    imputed = answers.codes(given.mean() + given.std() * latent, imputed=True)
    assert_allclose(np.bincount(imputed) / len(given), answers.shares, atol=0.005)
