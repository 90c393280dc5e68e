"""What the user reads."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest
from trials import analyse, augmented, split_plot, trial

import regprism

PLANTED = {"G7": 9.0, "G3": -9.0}
PLOTS = trial().with_columns(y=pl.col("y") + pl.col("entry").replace_strict(PLANTED, default=0))


@pytest.mark.parametrize(("lower", "best", "worst"), [(False, "G7", "G3"), (True, "G3", "G7")])
def test_the_best_entry_is_named_and_the_worst_is_not(lower, best, worst):
    document = analyse(PLOTS, block="rep", lower_is_better=lower).document
    assert document.findings[0].startswith(f"{best} has the {'lowest' if lower else 'highest'}")
    assert worst not in document.findings[0]
    assert document.charts[0].title.startswith(f"{best} ranks first")
    assert document.charts[0].categories[0] == document.tables[0].columns[0].values[0] == best
    assert document.highlights[0][0] == best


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


@pytest.mark.parametrize(
    ("soil", "options", "verdict", "words"),
    [
        (1, {}, "gained", "more plots"),
        (0, {"method": "fixed", "terms": "r1c1-r6c6"}, "lost", "cost precision"),
        (0, {"method": "fixed", "terms": "c1"}, "same", "little difference"),
    ],
)
def test_what_the_trend_gained_or_cost_is_called_so(soil, options, verdict, words):
    result = analyse(trial(soil=soil), block="rep", **options)
    assert result.model["precision"][0] == verdict
    assert (result.model["efficiency"][0] < 0.9) == (verdict == "lost")
    assert words in " ".join(result.document.findings)


def test_an_outlier_is_starred_and_its_entry_named():
    plots = trial().with_columns(y=pl.col("y") + 15 * (pl.int_range(pl.len()) == 20))
    result, place = analyse(plots, block="rep"), f"{plots['entry'][20]} in block 1, row 3, column 5"
    (chart,) = (each for each in result.document.charts if "star" in each.caption)
    assert chart.marks[2][4] == "*" and sum(row.count("*") for row in chart.marks) == 1
    assert place in " ".join(result.document.further) and place in " ".join(result.notes)
    assert result.document.caveats[0].startswith("First place rests on a doubtful value")


@pytest.mark.parametrize(("sign", "verb"), [(1, "rises"), (-1, "falls")])
def test_a_dose_leads_the_findings_and_is_drawn_for_each_entry(sign, verb):
    plots = split_plot().with_columns(y=pl.col("y") + sign * pl.col("dose") / 10)
    document = analyse(plots, block="rep", factors="dose", labels={"dose": "Nitrogen"}).document
    assert document.findings[0].startswith(f"As “Nitrogen” goes from 0 to 120, “y” {verb}")
    assert "“entry” are not shown to differ" in " ".join(document.findings)
    curves = [series for series in document.charts[0].series if series.line]
    assert sorted(series.name for series in curves) == ["G1", "G2", "G3"]
    assert all(sign * (each.values[-1] - each.values[0]) > 9 for each in curves)


def test_the_selection_sheet_gives_each_trait_its_direction_and_a_short_name():
    plots = PLOTS.select("row", "col", "entry", "y", pl.col("y").alias("rust|CO_321:0000692"))
    document = analyse(plots, ["y", "rust*"], checks="G1", lower_is_better="rust*").document
    (sheet,) = (table for table in document.tables if table.title == "Selection sheet")
    cells = {(each.group, each.header): each.values for each in sheet.columns}
    assert (cells["", "Entry"][0], cells["", "Entry"][-1]) == ("G7", "G3")
    assert (cells["y", "Rank"][0], cells["rust (lower is better)", "Rank"][-1]) == (1, 1)
    assert {"Adjusted mean", "BLUP", "% of checks", "Letters"} < {header for _, header in cells}
    assert "CO_321" not in str(replace(document, call="", tidy={}))


@pytest.mark.parametrize("analysis", [regprism.trend, partial(regprism.series, site="rep")])
def test_a_trait_that_is_left_out_goes_by_its_label(analysis):
    plots = PLOTS.select("entry", "rep", "y", pl.lit(1).alias("height|CO_321:0000020"))
    document = analysis(plots, ["y", "height*"], entry="entry").document
    assert "Left out: “height” (could not be analysed)." in document.caveats


@pytest.mark.parametrize(
    ("plots", "options"),
    [
        (PLOTS, {"block": "rep", "checks": "G1"}),
        (PLOTS, {"entry": None}),
        (PLOTS, {"y": ["y", "stand"], "row": None, "col": None, "by": "iblock"}),
        (augmented(), {"checks": "C0"}),
        (split_plot(), {"block": "rep", "factors": "dose"}),
    ],
)
def test_the_body_is_short_and_says_nothing_to_the_analyst(plots, options):
    document = analyse(plots, **options).document
    assert 1 <= len(document.findings) <= 5
    assert max(len(sentence.split()) for sentence in document.findings) <= 26
    shown = [each for each in (*document.charts, *document.tables) if not each.appendix]
    assert 1 <= len(shown) <= 6
    said = [*document.findings, *document.caveats, *document.method, document.scope]
    said += [f"{each.title} {each.caption}" for each in shown]
    assert not re.search(r'[`"]|--|null|REML|notes', " ".join(said))


def body(document):
    return {table.title: table for table in document.tables if not table.appendix}


def cells(table):
    return {column.header: column for column in table.columns}


def test_with_factors_each_traits_tests_and_means_are_in_the_body():
    plots = split_plot().with_columns(b=1000 * pl.col("y") + 50 * pl.col("dose"))
    result = analyse(plots, ["y", "b"], block="rep", factors="dose", method="none")
    tables = body(result.document)
    tests, wanted = cells(tables["Which effects are shown"]), result.anova.filter(source="dose")
    assert tests["dose"].values == wanted["p_value"].to_list() and tests["dose"].marks == ["", "*"]
    assert {"entry", "entry x dose", "dose, line"} < tests.keys()
    means = cells(tables["Adjusted means of each treatment"])
    assert (means["y"].decimals, means["b"].decimals) == (2, 0)
    assert result.document.findings[0].startswith("No effect of “entry” or “dose” on “y”")


def test_the_body_names_the_checks_and_who_beats_them():
    plots, options = PLOTS.with_columns(b=-pl.col("y")), {"checks": ["G1", "G2"], "block": "rep"}
    several = analyse(plots, ["y", "b"], **options)
    assert several.document.scope.endswith("The checks are G1 and G2.")
    listed = cells(body(several.document)["The entries that clearly beat the checks"])
    for trait, names in zip("yb", listed["Entries, best first"].values, strict=True):
        wanted = several.means.filter("beats_checks", trait=trait, check=False)["entry"]
        assert re.findall(r"G\d+", names) == wanted.to_list() != []
    alone = analyse(plots, checks="G3", block="rep")
    (table,) = (t for title, t in body(alone.document).items() if "beat the checks" in title)
    assert table.columns[0].values == alone.means.filter("beats_checks")["entry"].to_list()


@pytest.mark.parametrize(("lower", "words"), [(False, "highe(st|r)"), (True, "lowe(st|r)")])
def test_every_finding_on_entries_shows_which_way_it_counts(lower, words):
    options = {"checks": "G1", "lower_is_better": lower, "method": "none"}
    alone, several = (analyse(PLOTS, y, **options).document for y in ("y", ["y", "stand"]))
    said = [*alone.findings[:3], *several.findings, alone.charts[0].title, alone.highlights[0][1]]
    assert all(re.search(words, sentence) for sentence in said)


def test_a_tables_seds_are_all_of_unshrunk_means():
    result = analyse(augmented(), checks=["C0", "C1"])
    (table,) = (table for table in result.document.tables if table.title == "What the trend gained")
    after, before = cells(table)["SED"].values
    assert (before / after) ** 2 == pytest.approx(result.model["efficiency"][0])


def test_a_chart_of_some_entries_says_how_many():
    worst = analyse(PLOTS, method="none").means["entry"][-1]
    chart = analyse(PLOTS, method="none", checks=worst).document.charts[0]
    assert chart.caption.startswith("The 18 highest of 24 entries and 1 check from further down")
    assert len(chart.categories) == 19


def test_several_traits_tell_of_a_treatment_that_is_not_shown_to_matter():
    rng = np.random.default_rng(1)
    rep, variety, dose = np.indices((4, 3, 4)).reshape(3, -1)
    a, b = 10 + 2 * dose + rng.normal(size=(2, len(dose)))
    plots = pl.DataFrame({"rep": rep, "variety": variety, "dose": dose, "a": a, "b": b})
    plots = plots.with_columns(variety=pl.format("V{}", "variety"))
    document = regprism.trend(
        plots, ["a", "b"], entry="variety", factors="dose", block="rep"
    ).document
    assert all(
        said.endswith("No overall effect of “variety” is shown.") for said in document.findings
    )
    (overview,) = (
        table for table in document.tables if table.tidy == "model" and not table.appendix
    )
    assert "Efficiency" not in overview.caption
