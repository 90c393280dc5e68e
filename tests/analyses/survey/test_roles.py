import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from simulations import role_rates, worst_false_role
from surveys import ratings

import regprism
from regprism.numerics import roles
from regprism.numerics.response import Sampling


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n", [300, 3000])
def test_false_roles_are_rare(n, weighted):
    assert worst_false_role(role_rates(n, 60, weighted)) <= 0.10


def test_planted_roles_are_found_and_bystanders_stay_steady():
    rates = role_rates(3000, 60, planted=True)
    assert rates.pop("first")["must-have"] >= 0.85
    assert rates.pop("second")["delighter"] >= 0.85
    assert min(each["steady"] for each in rates.values()) >= 0.85


def test_the_end_slopes_are_logistic_regressions(monkeypatch):
    monkeypatch.setattr(roles, "PRIOR_SD", 1e9)
    data = ratings(800)
    x, y = data.drop("y").to_numpy().T.astype(float), data["y"].to_numpy()
    above = np.array([y > 2, y > 4])
    ends = roles.end_slopes([x], above, Sampling(np.ones(800), None), [0, 1, 2, 3])
    design = sm.add_constant((x.T - x.mean(axis=1)) / x.std(axis=1))
    for end in (0, 1):
        fits = [sm.Logit(above[end], design).fit(disp=0, cov_type=t) for t in ("nonrobust", "HC0")]
        assert_allclose(ends.slopes[:, end], fits[0].params[1:], atol=1e-6)
        errors = np.maximum(fits[0].bse, fits[1].bse)[1:]
        assert_allclose(np.sqrt(ends.covariance[:, end, end]), errors, rtol=1e-3)


@pytest.mark.parametrize(
    ("data", "why"),
    [(ratings(points=2), "two levels"), (ratings(drivers=2), "takes 3 numeric")],
)
def test_roles_are_null_with_a_reason(data, why):
    result = regprism.split(data, "y")
    assert result.roles["role"].count() == 0
    assert any(why in note for note in result.notes)


def test_a_categorical_has_no_role_but_the_others_do():
    result = regprism.split(ratings().with_columns(g=pl.int_range(400) % 3), "y", categorical="g")
    assert result.roles["role"].is_null().to_list() == [False] * 4 + [True]
