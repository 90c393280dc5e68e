import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from simulations import BENT, CEILING, EVEN, MIXED, World, false_roles, found_roles, planted_roles
from surveys import ratings

import regprism
from regprism.numerics import roles
from regprism.numerics.response import Sampling


@pytest.mark.parametrize(
    ("world", "rows", "weighted"),
    [(World(MIXED), 6000, False), (World(CEILING, printed=True), 1500, True)],
)
def test_false_roles_are_rare(world, rows, weighted):
    assert false_roles(world, rows, 40, weighted) <= 0.10


def test_bent_drivers_are_found():
    assert found_roles(World(bent=BENT), 1500, 40) >= 0.75


def test_ends_that_differ_are_found_and_bystanders_stay_steady():
    assert min(planted_roles(1500, 40)) >= 0.85


@pytest.mark.parametrize("turned", ["x1", "x2", "y"])
def test_a_role_is_the_same_whichever_way_a_scale_runs(turned):
    survey = World(printed=True, bent=BENT).survey(3000)
    survey = survey.with_columns((6 - pl.col(turned)).alias(turned))
    roles = regprism.split(survey, "y", lower_is_better=[turned]).roles
    assert roles["role"][:3].to_list() == ["must-have", "delighter", "steady"]
    assert roles["bend"][0] < 0 < roles["bend"][1]


def test_a_crowded_end_is_said_to_hide_a_bend():
    roles = regprism.split(World(MIXED).survey(600), "y").roles
    assert roles["bend_visible"].to_list() == [shares == EVEN for shares in MIXED]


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
