"""Series beside lme4, and beside the paired t test."""

import json
import runpy

import numpy as np
import polars as pl
import pytest
from conftest import ROOT
from scipy import stats

import regprism


def reference(shared, name):
    return json.loads((shared / "reference" / "trials.json").read_text())[name]["variances"]


def variances(result):
    return dict(result.variances.select("source", "variance").iter_rows())


def test_a_table_of_means_has_lme4s_variances(shared):
    table = pl.read_csv(shared / "data" / "series" / "george.wheat.csv", infer_schema_length=None)
    table = table.with_columns(year=pl.col("trial").str.head(4), site=pl.col("trial").str.slice(5))
    wanted = reference(shared, "series_of_means")
    wanted["entry:trial"] = wanted.pop("Residual")
    found = regprism.series(table, "y", entry="entry", site="site", year="year", set_aside="none")
    assert variances(found) == pytest.approx(wanted, rel=1e-3)


def test_plots_come_near_the_one_stage_model(shared):
    file, wanted = (
        shared / "data" / "trials" / "besag.met.csv",
        reference(shared, "series_of_plots"),
    )
    found = variances(
        regprism.series(file, "yield", entry="gen", site="county", block=["rep", "block"])
    )
    assert found["entry"] == pytest.approx(wanted["gen"], rel=0.15)
    assert found["error"] == pytest.approx(wanted["Residual"], rel=0.15)
    assert found["entry:trial"] == pytest.approx(wanted["gen:county"], abs=6)  # its standard error


@pytest.mark.parametrize(("name", "most"), [("australia.soybean", 0.88), ("omer.sorghum", 1.08)])
def test_cells_are_predicted_better_than_by_main_effects(shared, name, most, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    held_back = runpy.run_path(str(ROOT / "benchmarks" / "series.py"))["held_back_error"]
    theirs = pl.read_csv(shared / "reference" / "series_lme4.csv").filter(series=name)["lme4"][0]
    assert held_back(shared / "data" / "series" / f"{name}.csv") < most * theirs


@pytest.mark.parametrize("seed", range(12))
def test_one_candidate_beside_one_check_is_a_paired_t_test(seed):
    rng, farms = np.random.default_rng(seed), (3, 8, 30)[seed % 3]
    old, new = rng.normal(50, 5, farms) + rng.normal([[0], [1.5]], 1, (2, farms))
    strips = {"farm": [*range(farms)] * 2, "entry": ["Old"] * farms + ["New"] * farms}
    result = regprism.series(
        strips | {"y": np.append(old, new)}, "y", entry="entry", site="farm", checks=["Old"]
    )
    found = result.means.filter(entry="New").row(0, named=True)
    assert found["difference"] == pytest.approx((new - old).mean())
    assert variances(result)["entry:trial"] == pytest.approx((new - old).var(ddof=1) / 2, rel=0.01)
    # A variance from few farms is taken at its mean given that it is positive, which is higher.
    assert 0.995 < found["difference_std_error"] / stats.sem(new - old) < 1 + 0.5 / farms
    # Two entries with a mean each say nothing of the variance among entries.
    assert variances(result)["entry"] is None
    assert result.model["heritability"][0] is None
    assert "New" in str(result)
