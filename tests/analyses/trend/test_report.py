"""What the user reads."""

import polars as pl
import pytest
from trials import analyse, trial

PLANTED = {"G7": 9.0, "G3": -9.0}
PLOTS = trial().with_columns(y=pl.col("y") + pl.col("entry").replace_strict(PLANTED, default=0))


@pytest.mark.parametrize(("lower", "best", "worst"), [(False, "G7", "G3"), (True, "G3", "G7")])
def test_the_best_entry_is_named_and_the_worst_is_not(lower, best, worst):
    document = analyse(PLOTS, block="rep", lower_is_better=lower).document
    assert document.findings[0].startswith(f"{best} has the {'lowest' if lower else 'highest'}")
    assert worst not in document.findings[0]
    assert document.charts[0].title.startswith(f"{best} ranks first")
    assert document.charts[0].categories[0] == document.tables[0].columns[0].values[0] == best


def test_the_overview_names_each_winner():
    plots = PLOTS.with_columns(b=-pl.col("y"), c=trial(effect=0)["y"])
    first, second, third = analyse(plots, ["y", "b", "c"]).document.findings[:3]
    assert first.startswith("y: G7 ranks first") and "not shown" not in first
    assert second.startswith("b: G3 ranks first")
    assert "not shown to differ" in third


@pytest.mark.parametrize("effect", [0, 2])
def test_the_sentence_on_significance_follows_the_test(effect):
    result = analyse(trial(effect=effect), block="rep")
    text = " ".join(result.document.findings)
    assert (result.model["p_value"][0] < 0.05) == result.model["entries_differ"][0] == bool(effect)
    assert ("entries differ" in text) == bool(effect)
    assert ("not shown to differ" in text) != bool(effect)


@pytest.mark.parametrize(("lower", "winner"), [(False, "G7"), (True, "G3")])
def test_only_an_entry_on_the_good_side_beats_the_checks(lower, winner):
    plots = PLOTS.with_columns(y=pl.col("y") - pl.col("truth"))
    result = analyse(plots, checks=["G1", "G2"], lower_is_better=lower, confidence=0.999)
    assert result.means.filter("beats_checks")["entry"].to_list() == [winner]
    assert result.means.filter("near_best")["entry"].to_list() == [winner]
    assert "1 of 22" in " ".join(result.document.findings)
