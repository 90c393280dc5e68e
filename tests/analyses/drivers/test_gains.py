"""Metrics, toplines and gains."""

import pickle

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from polars.testing import assert_frame_equal
from simulations import BENT, CEILING, ELEVEN, World, gain_errors, net_promoter
from statsmodels.stats.proportion import proportion_confint
from surveys import blanked

import regprism
from regprism import InputError
from regprism.numerics.response import Probit

WORLD = World(CEILING, ELEVEN, bent=BENT)


@pytest.fixture(scope="module")
def survey():
    return WORLD.survey(800).with_columns(w=np.random.default_rng(0).lognormal(0, 0.5, 800))


@pytest.mark.parametrize(
    ("metric", "score"),
    [
        ("top1", lambda y: 100 * (y == 10)),
        ("top2", lambda y: 100 * (y >= 9)),
        ("bottom2", lambda y: 100 * (y <= 1)),
        ("nps", net_promoter),
    ],
)
def test_importance_explains_the_metric(survey, metric, score):
    options = {"x": "x*", "weights": "w", "bootstrap": 20}
    result = regprism.drivers(survey, "y", metric=metric, **options)
    scores = score(survey["y"].to_numpy())
    by_hand = regprism.drivers(survey.with_columns(y=scores), "y", **options)
    shown = ["shapley", "share_lower", "share_upper", "johnson"]
    assert_frame_equal(result.importance[shown], by_hand.importance[shown])
    assert_frame_equal(result.model["r_squared", "p_value"], by_hand.model["r_squared", "p_value"])
    model = result.model.row(0, named=True)
    assert model["metric"] == metric
    assert model["topline"] == pytest.approx(np.average(scores, weights=survey["w"]))
    assert model["mean"] == pytest.approx(np.average(survey["y"], weights=survey["w"]))


def test_nps_bands_bring_the_score_with_them(survey):
    model = regprism.drivers(survey, "y", "x*", levels="nps", bootstrap=0).model
    assert model["nps"][0] == pytest.approx(net_promoter(survey["y"].to_numpy()).mean())


def test_toplines_have_the_textbook_intervals(survey):
    def limits(**options):
        model = regprism.drivers(survey, "y", "x*", bootstrap=0, **options).model
        return model["topline_lower", "topline_upper"].row(0)

    y = survey["y"].to_numpy()
    assert limits() == pytest.approx(sm.stats.DescrStatsW(y).tconfint_mean())
    wilson = proportion_confint((y <= 1).sum(), len(y), method="wilson")
    assert limits(metric="bottom2") == pytest.approx(100 * np.array(wilson), abs=0.02)


def test_a_segments_topline_differs_only_where_that_is_shown(survey):
    part = np.where(np.arange(800) % 8, np.arange(800) % 3, 3)
    lowered = survey.with_columns(part=part, y=(survey["y"] - 3 * (part == 3)).clip(0))
    for frame, clear in ((lowered, True), (survey.with_columns(part=part), False)):
        model = regprism.drivers(frame, "y", "x*", by="part", metric="nps", bootstrap=0).model
        score = net_promoter(frame["y"].to_numpy())
        apart = score[part == 3].mean() - score[part != 3].mean()
        assert model["topline_difference"][3] == pytest.approx(apart)
        assert model["topline_clear"][3] == clear


def test_gains_find_the_truth_of_another_world():
    errors, covered = gain_errors(WORLD, rows=1500, runs=40)
    assert np.abs(errors.mean(axis=0)).max() < 0.8
    assert 0.9 <= covered.mean() <= 0.99


def test_nobody_is_lifted_past_the_top(survey):
    def scenario(**lift):
        gains = regprism.drivers(survey, "y", "x*", lift=lift, bootstrap=0).gains
        return gains.filter(metric="nps", term="scenario").row(0, named=True), gains

    (one, gains), (four, _), (nine, _) = (scenario(x1=points) for points in (1, 4, 9))
    alone = gains.filter(metric="nps", term="x1").row(0, named=True)
    assert (one["estimate"], one["std_error"]) == (alone["estimate"], alone["std_error"])
    assert one["estimate"] < four["estimate"] == nine["estimate"]
    assert nine["share_lifted"] == pytest.approx((survey["x1"] < 5).mean())
    assert scenario(x1=-1)[0]["estimate"] < 0 < scenario(x1=0.5)[0]["estimate"] < one["estimate"]
    assert scenario(x1=1, x2=1)[0]["estimate"] > one["estimate"]
    assert scenario(**{"x*": 4})[0]["estimate"] < 100 - net_promoter(survey["y"].to_numpy()).mean()


def test_a_rating_whose_low_end_is_good_is_lifted_downwards(survey):
    turned = survey.with_columns(x1=6 - pl.col("x1"))
    gains = [regprism.drivers(each, "y", "x*", bootstrap=0).gains for each in (survey, turned)]
    assert_frame_equal(*gains, abs_tol=1e-6)


def test_those_who_did_not_use_it_gain_nothing(survey):
    unused = np.arange(800) % 2 == 0
    coded = survey.with_columns(survey["x1"].clone().set(pl.Series(unused), 9))
    gains = regprism.drivers(coded, "y", "x*", not_applicable={"x1": 9}, bootstrap=0).gains
    assert gains["share_lifted"][0] == pytest.approx((coded["x1"] < 5).mean())


def test_the_mean_of_a_measurement_gains_its_slope():
    rng = np.random.default_rng(0)
    x = rng.integers(1, 6, (2, 20_000))
    data = {"y": 50 + 4 * x[0] + x[1] + 8 * rng.normal(size=20_000), "a": x[0], "b": x[1]}
    gains = regprism.drivers(data, "y", bootstrap=0).gains
    assert gains["metric"].to_list() == ["mean", "mean"]
    assert gains["estimate"].to_list() == pytest.approx([4 * 0.8, 0.8], abs=0.15)


@pytest.mark.parametrize(
    ("outcome", "options", "message"),
    [
        ("x8", {"metric": "nps"}, "x8"),
        ("w", {"metric": "top2"}, "needs a rating scale"),
        ("y", {"metric": "top1", "levels": "nps"}, "cuts through"),
        ("y", {"lift": {"x1": 1, "w": 1}}, 'and not "w"'),
        ("y", {"lift": {"x1": 1, "x7": 1}, "controls": "x7"}, 'and not "x7"'),
        ("y", {"lift": ["x1"]}, "a number for each column"),
    ],
)
def test_what_cannot_be_had_is_refused_with_a_fix(survey, outcome, options, message):
    options = {"x": ["x1", "x2"], "bootstrap": 0, **options}
    with pytest.raises(InputError, match=message) as refusal:
        regprism.drivers(survey, outcome, **options)
    assert regprism.drivers(survey, outcome, **{**options, **refusal.value.options}).gains.height


def test_the_largest_of_equal_gains_is_expected_to_be_near_their_truth(ratings):
    def gains(rows, seed):
        frame = ratings(rows, [0.1] * 10, seed)
        return regprism.drivers(frame, "y", scale=(1, 5), bootstrap=0).gains.filter(metric="mean")

    truth, runs = gains(20_000, 99)["estimate"].mean(), [gains(150, seed) for seed in range(15)]
    measured, expected = (np.mean([g[c].max() for g in runs]) for c in ("estimate", "expected"))
    assert 0.9 < expected / truth < 1.6 < 2 < measured / truth


def test_shrinking_knows_the_correlation_that_a_joint_lift_implies(survey, monkeypatch):
    given = []

    def unshrunk(estimates, errors, correlation):
        given.append(correlation)
        return estimates

    monkeypatch.setattr("regprism.analyses.drivers.fit.gains.posterior_means", unshrunk)
    like_x1 = np.where(np.arange(800) % 5, survey["x1"], survey["x3"])
    frame = survey.select("y", "x1", like_x1=like_x1, x2="x2")
    result = regprism.drivers(frame, "y", ["x1", "like_x1", "x2"], bootstrap=0)
    errors = dict(result.gains.filter(metric="mean")["term", "std_error"].rows())
    for place, other in ((1, "like_x1"), (2, "x2")):
        both = result.scenario({"x1": 1, other: 1}).filter(metric="mean")["std_error"][0]
        covariance = (both**2 - errors["x1"] ** 2 - errors[other] ** 2) / 2
        implied = covariance / errors["x1"] / errors[other]
        assert given[0][0, place] == pytest.approx(implied, abs=0.15)
    assert given[0][0, 1] < -0.6


def test_a_true_leader_keeps_its_gain_and_reports_show_what_is_expected(ratings):
    result = regprism.drivers(ratings(600, [0.7, 0, 0, 0, 0, 0]), "y", bootstrap=0)
    gains = result.gains.filter(metric="mean")
    assert 0.95 < gains["expected"][0] / gains["estimate"][0] < 1
    assert gains["expected"].is_between(gains["ci_lower"], gains["ci_upper"]).all()
    (bars,) = (chart for chart in result.document.charts if "one point better" in chart.title)
    assert sorted(bars.series[0].values) == sorted(gains["expected"])
    assert f"about {gains['expected'][0]:.2f}: the largest" in " ".join(result.document.findings)


@pytest.mark.parametrize("options", [{}, {"by": "half", "weights": "w", "missing": "impute"}])
def test_another_scenario_needs_no_fit_and_equals_one(survey, monkeypatch, options):
    frame = blanked(survey, ["x1"], 0.2).with_columns(half=np.arange(800) % 2)
    lift, call = {"x1": 0.5, "x2": 1}, {"y": "y", "x": "x*", "bootstrap": 0, **options}
    asked = regprism.drivers(frame, lift=lift, **call).gains.filter(term="scenario")
    result = pickle.loads(pickle.dumps(regprism.drivers(frame, **call)))
    monkeypatch.delattr(Probit, "fit")
    assert_frame_equal(result.scenario(lift), asked)
    figures = ["estimate", "std_error", "expected"]
    assert_frame_equal(result.scenario({"x3": 1})[figures], result.gains.filter(term="x3")[figures])
    assert (result.scenario(0)["expected"] == 0).all()
    assert result.scenario({}).is_empty()
    with pytest.raises(InputError, match='and not "w"'):
        result.scenario({"w": 1})
