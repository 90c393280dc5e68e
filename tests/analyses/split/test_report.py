"""What the reader of a split is told."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests

import regprism


def survey(n=1200, seed=0):
    """`staff` helps, `wait` harms and `logo` does nothing. `staff` counts double in the north."""
    rng = np.random.default_rng(seed)
    staff, wait, logo = rng.integers(1, 6, (3, n))
    region = rng.choice(["north", "south", "west"], n)
    y = 2.7 + np.where(region == "north", 0.6, 0.3) * (staff - 3) - 0.2 * (wait - 3)
    y = np.clip(np.round(y + 0.7 * rng.normal(size=n)), 1, 5)
    return pl.DataFrame({"y": y, "logo": logo, "wait": wait, "staff": staff, "region": region})


def finding(result, words):
    (found,) = (
        said for said in (*result.document.findings, *result.document.further) if words in said
    )
    return found


@pytest.mark.parametrize("seed", range(3))
def test_the_verdicts_are_columns(seed):
    data = survey(70, seed).drop("region")
    slopes = regprism.split(data, "y").coefficients[1:]
    fit = sm.OLS(data["y"].to_numpy(), sm.add_constant(data.drop("y").to_numpy()))
    fit = fit.fit(cov_type="HC3", use_t=True)
    clear, adjusted, *_ = multipletests(fit.pvalues[1:], method="fdr_bh")
    np.testing.assert_allclose(slopes["p_adjusted"], adjusted, rtol=1e-6)
    assert slopes["clear"].to_list() == clear.tolist()
    assert slopes["significant"].to_list() == (fit.pvalues[1:] < 0.05).tolist()
    assert slopes["rank"].arg_sort().to_list() == np.argsort(fit.pvalues[1:]).tolist()


def test_only_real_links_are_called_clear_and_starred():
    result = regprism.split(survey(), "y")
    assert finding(result, "clear link") == "“staff” and “wait” have clear links of their own."
    assert finding(result, "one point") == (
        "People who rate “staff” one point higher score 0.39 higher on “y”, all else "
        "equal. That compares people; it is not what a fix would gain."
    )
    assert "lower on “y”" in finding(regprism.split(survey(), "y", "wait"), "one point")
    (table,) = (each for each in result.document.tables if each.title == "Coefficients")
    stars = dict(zip(table.columns[0].values, table.columns[1].marks, strict=True))
    assert (stars["staff"], stars["wait"], stars["logo"]) == ("*", "*", "")


def test_noise_is_said_to_have_no_clear_link():
    result = regprism.split(survey(), "y", "logo")
    assert "none was shown to have a link" in " ".join(result.document.findings)


def test_a_segments_difference_is_told_the_right_way_round():
    result = regprism.split(survey(), "y", ["staff", "wait"], by="region")
    assert "higher" in finding(result, "In “north”")
    assert finding(result, "by “region”") == "How much “staff” matters differs by “region”."
    alike = regprism.split(
        survey().filter(pl.col("region") != "north"), "y", ["staff", "wait"], by="region"
    )
    assert "not shown to differ" in finding(alike, "by “region”")


def test_the_answer_leads_with_where_each_driver_acts():
    result = regprism.split(survey(), "y")
    staff, wait = (finding(result, f"of the effect of “{name}”") for name in ("staff", "wait"))
    assert set(result.document.findings[:2]) == {staff, wait}
    assert "from turning 2s into 3s (at least 41%)" in staff
    assert staff.endswith("clearly more than from any other step.")
    assert "turning 3s into 2s" in wait
    assert result.steps.filter("leads", term="staff")["cut"].to_list() == ["2"]
    assert "any other step" not in " ".join(regprism.split(survey(60), "y").document.findings)


@pytest.mark.parametrize(("shift", "levels"), [(0, None), (-3, None), (0, "1-2,3,4-5")])
def test_a_shares_limit_is_fiellers(shift, levels):
    data = survey(400).drop("region").with_columns(y=pl.col("y") + shift)
    result = regprism.split(data, "y", levels=levels)
    x, y = sm.add_constant(data.drop("y").to_numpy()), data["y"].to_numpy()
    tops = [float(name[-1] if levels else name) for name in result.levels["level"][:-1]]
    steps = np.diff(result.levels["value"].to_numpy()) * (y[:, None] > tops)
    limits = result.steps.filter(term="staff")["share_at_least"]
    for step, limit in zip(steps.T, limits, strict=True):
        fit = sm.OLS(step - limit * steps.sum(axis=1), x).fit(cov_type="HC3", use_t=True)
        assert fit.tvalues[-1] > 0
        assert fit.pvalues[-1] / 2 == pytest.approx(0.05 / len(tops), rel=1e-6)


def test_under_noise_no_step_is_named_and_a_limit_is_seldom_too_high():
    """Segments are the replicates. `even` moves a uniform outcome, so each step has a quarter."""
    rng, replicates, n = np.random.default_rng(0), 200, 300
    even, noise = rng.integers(0, 2, (2, replicates * n))
    y = np.where(rng.random(len(even)) < 0.3, 1 + 4 * even, rng.integers(1, 6, len(even)))
    data = {"y": y, "even": even, "noise": noise, "run": np.arange(len(y)) // n}
    named = regprism.split(data, "y", ["even", "noise"], by="run").steps.filter("largest")
    real = named.filter(term="even")
    assert named.height - real.height <= 0.08 * replicates
    assert real.height > 0.9 * replicates
    assert (real["share_at_least"] > 0.25).mean() <= 0.08
    assert real["leads"].mean() <= 0.02


def test_the_papers_three_tables_are_in_the_appendix():
    tables = regprism.split(survey(), "y", by="region").document.tables
    titles = {each.title.split()[0] for each in tables if each.appendix}
    assert titles > {"Chance", "Parts:", "Cuts:"}


def test_the_nps_slope_cannot_be_taken_for_a_gain():
    data = survey().with_columns(y=2 * pl.col("y") - pl.int_range(1200) % 2)
    document = regprism.split(data, "y", levels="nps").document
    assert "not what a fix would gain" in document.tables[1].caption
    assert not any("points" in said for said in document.findings)
