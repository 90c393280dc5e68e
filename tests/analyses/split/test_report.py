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
    (found,) = (said for said in result.document.findings if words in said)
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
    said = finding(result, "clearest")
    assert said.index("staff") < said.index("(+0.") < said.index("wait") < said.index("(-0.")
    assert "logo" not in said
    (table,) = (each for each in result.document.tables if each.title == "Coefficients")
    stars = dict(zip(table.columns[0].values, table.columns[1].marks, strict=True))
    assert (stars["staff"], stars["wait"], stars["logo"]) == ("*", "*", "")


def test_noise_is_said_to_have_no_clear_link():
    result = regprism.split(survey(), "y", "logo")
    assert "none has a clear link" in " ".join(result.document.findings)


def test_a_segments_difference_is_told_the_right_way_round():
    result = regprism.split(survey(), "y", ["staff", "wait"], by="region")
    assert "higher" in finding(result, 'In "north"')
    assert "link of 1 driver differs" in finding(result, "between the segments")
    alike = regprism.split(
        survey().filter(pl.col("region") != "north"), "y", ["staff", "wait"], by="region"
    )
    assert finding(alike, "between the segments").startswith("No driver")
