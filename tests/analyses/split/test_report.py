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
    assert finding(result, "clear link") == "staff and wait have clear links of their own."
    assert finding(result, "One point").startswith(
        "One point more on staff goes with a rise of 0.39"
    )
    assert "a fall of" in finding(regprism.split(survey(), "y", "wait"), "One point")
    (table,) = (each for each in result.document.tables if each.title == "Coefficients")
    stars = dict(zip(table.columns[0].values, table.columns[1].marks, strict=True))
    assert (stars["staff"], stars["wait"], stars["logo"]) == ("*", "*", "")


def test_noise_is_said_to_have_no_clear_link():
    result = regprism.split(survey(), "y", "logo")
    assert "none was shown to have a link" in " ".join(result.document.findings)


def test_a_segments_difference_is_told_the_right_way_round():
    result = regprism.split(survey(), "y", ["staff", "wait"], by="region")
    assert "higher" in finding(result, "In north")
    assert finding(result, "by region") == "How much staff matters differs by region."
    alike = regprism.split(
        survey().filter(pl.col("region") != "north"), "y", ["staff", "wait"], by="region"
    )
    assert "not shown to differ" in finding(alike, "by region")


def test_a_step_is_singled_out_only_if_it_clearly_leads():
    result = regprism.split(survey(), "y")
    assert finding(result, "step") == "staff acts most on the step from 2 to 3."
    assert result.steps.filter("leads", term="staff")["cut"].to_list() == ["2"]
    assert "step" not in " ".join(regprism.split(survey(60), "y").document.findings)


def test_the_papers_three_tables_are_in_the_appendix():
    tables = regprism.split(survey(), "y", by="region").document.tables
    titles = {each.title.split()[0] for each in tables if each.appendix}
    assert titles > {"Chance", "Parts:", "Cuts:"}


def test_the_nps_slope_cannot_be_taken_for_a_gain():
    data = survey().with_columns(y=2 * pl.col("y") - pl.int_range(1200) % 2)
    document = regprism.split(data, "y", levels="nps").document
    assert "not what a fix would gain" in document.tables[1].caption
    assert not any("points" in said for said in document.findings)
