"""Fields as they really come, and field books with mistakes."""

import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trials import analyse, augmented, by_entry, trial, without

from regprism import InputError
from regprism.options.trials import FieldOptions

PLOTS = trial()
ROW, COL, NUMBER = pl.col("row"), pl.col("col"), pl.int_range(pl.len())
RESTARTING = PLOTS.with_columns(row=(ROW - 1) % 3 + 1)
LAYOUTS = {
    "missing plots": (without(PLOTS, 0, 9, 40), {"block": "rep", "covariates": "stand"}),
    "an L": (PLOTS.filter((ROW > 4) | (COL > 3)), {"block": ["rep", "iblock"]}),
    "gaps in the numbering": (PLOTS.with_columns(row=ROW + 100 * pl.col("rep")), {}),
    "restarting": (without(RESTARTING, 5), {"block": "rep"}),
    "one row": (trial(1, 48, 12), {"row": None}),
    "one column": (trial(48, 1, 12), {"block": "rep"}),
    "augmented": (augmented(), {"checks": "C0,C1"}),
}


def said(result, text):
    return any(text in note for note in result.notes)


@pytest.mark.parametrize("method", ["shrink", "federer", "none"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_plot_is_the_sum_of_its_parts(layout, method):
    plots, options = LAYOUTS[layout]
    result = pickle.loads(pickle.dumps(analyse(plots, method=method, **options)))
    table = result.plots.join(result.means, on="entry", maintain_order="left")
    parts = {"estimate", "trend", "covariate_effect", "residual"} & set(table.columns)
    assert table.select(parts).sum_horizontal().to_numpy() == pytest.approx(table["y"].to_numpy())
    predicted = result.predict(plots.drop_nulls())["prediction"]
    assert predicted.to_numpy() == pytest.approx(table["fitted"].to_numpy())
    assert method == "none" or result.model["efficiency"][0] > 1.5
    flat = method == "none" and "block" not in options  # so there is no trend to map
    assert len(result.document.charts) >= (4 if flat else 5)


@pytest.mark.parametrize(
    "changed",
    [
        PLOTS.reverse(),
        PLOTS.with_columns(row=COL, col=ROW),
        PLOTS.with_columns(row=4_500_000 - 1.5 * ROW, col=COL * 120),
        PLOTS.with_columns(
            row=pl.format("R{}", ROW),
            col=COL.replace_strict(
                dict(enumerate(" WXYZ", 0)) | {5: "AA", 6: "ab", 7: "AC", 8: "AD"}
            ),
        ),
        PLOTS.with_columns(pl.col("row", "y").cast(str), entry=" " + pl.col("entry")),
        pl.concat([PLOTS, pl.DataFrame({"row": [13, 1], "col": [1, 1]})], how="diagonal"),
    ],
)
def test_how_the_field_is_written_down_changes_nothing(changed):
    expected, result = analyse(PLOTS, block="rep"), analyse(changed, block="rep")
    for column in ("estimate", "std_error"):
        assert by_entry(result, column) == pytest.approx(by_entry(expected, column), rel=1e-6)


def test_units_change_nothing():
    expected = analyse(PLOTS, covariates="stand")
    scaled = PLOTS.with_columns(y=pl.col("y") * 1e-6 + 1, stand=pl.col("stand") + 1e9)
    result = analyse(scaled, covariates="stand")
    assert (by_entry(result) - 1) * 1e6 == pytest.approx(by_entry(expected), rel=1e-6)
    assert result.model["p_value"][0] == pytest.approx(expected.model["p_value"][0], rel=1e-4)


def test_restarting_coordinates_give_a_surface_per_replicate():
    result = analyse(RESTARTING, block="rep")
    assert said(result, "Coordinates restart")
    assert result.terms["block"].value_counts()["count"].to_list() == [23] * 4


def test_numeric_entries_and_ranking_from_the_bottom():
    plots = PLOTS.with_columns(entry=pl.col("entry").str.slice(1).cast(float) * 250)
    means = analyse(plots, checks=[250.0, "500"], lower_is_better=True).means
    assert set(means.filter("check")["entry"]) == {"250", "500"}
    assert means["estimate"].is_sorted()
    assert means["rank"].to_list() == list(range(1, 25))


def test_a_code_for_a_lost_plot_is_not_averaged_in():
    plots, lost = (
        PLOTS.with_columns(pl.col("y").abs()),
        pl.when(pl.int_range(pl.len()) != 3).then("y"),
    )
    coded = plots.with_columns(y=lost.otherwise(-9))
    with pytest.raises(InputError, match="never negative otherwise") as refusal:
        analyse(coded)
    lost_plot, real = (fix.options for fix in refusal.value.problems[0].fixes)
    assert analyse(coded, **lost_plot).means.equals(analyse(plots.with_columns(y=lost)).means)
    assert analyse(coded, **real).model["n"][0] == plots.height


def test_an_outlier_is_flagged_and_kept():
    result = analyse(PLOTS.with_columns(y=pl.col("y") + 8 * (NUMBER == 20)), block="rep")
    assert result.plots.filter("outlier").select("row", "col").rows() == [(3, 5)]
    assert result.model["n"][0] == 96
    assert said(result, "row 3, column 5")
    assert not analyse(PLOTS, block="rep").plots["outlier"].any()


def test_the_variogram_matches_a_loop_over_pairs():
    result = analyse(without(PLOTS, 3, 30).filter(COL != 5))
    row, col, residual = result.plots.select("row", "col", "residual").to_numpy().T
    i, j = np.triu_indices(len(row), 1)
    lags = {"row_lag": abs(row[i] - row[j]), "col_lag": abs(col[i] - col[j])}
    pairs = pl.DataFrame({**lags, "half": (residual[i] - residual[j]) ** 2 / 2})
    expected = pairs.filter(pl.col("row_lag") <= 10).group_by(*lags).agg(pl.len(), pl.mean("half"))
    assert result.variogram[:, :4].to_numpy() == pytest.approx(expected.sort(*lags).to_numpy())


def test_many_entries_are_compared_with_the_best_and_the_checks():
    plots = augmented(15, 12)
    assert analyse(plots, method="none", checks="C0").comparisons.height == 2 * 121 - 1
    assert analyse(plots, method="none", all_pairs=True).comparisons.height == 122 * 121 / 2


def test_prediction_fills_a_missing_plot_but_not_an_unknown_one():
    result = analyse(without(PLOTS, 20), block="rep")
    new = pl.concat([PLOTS[20], PLOTS[20].with_columns(row=ROW + 99, entry=pl.lit("new"))])
    known, unknown = result.predict(new)["prediction"]
    # A plot that yields just what is predicted for it adds nothing.
    filled = PLOTS.with_columns(y=pl.when(NUMBER == 20).then(known).otherwise("y"))
    assert analyse(filled, block="rep").plots["residual"][20] == pytest.approx(0, abs=0.01)
    assert unknown is None


def test_traits_and_trials_go_on_past_a_failure():
    plots = pl.concat([trial(seed=k).with_columns(site=pl.lit(s)) for k, s in enumerate("AB")])
    flat_in_b = pl.when(site="A").then("stand").otherwise(1)
    plots = plots.with_columns(flat_in_b.alias("t | 2"), pl.lit("tall").alias("t 3"))
    result = analyse(plots.rename({"y": "t 1"}), "t *", by="site")
    assert result.model.select("segment", "trait").rows() == [
        ("A", "t 1"),
        ("A", "t | 2"),
        ("B", "t 1"),
    ]
    alone = analyse(trial(seed=1)).means["estimate"].to_numpy()
    assert result.means.filter(segment="B")["estimate"].to_numpy() == pytest.approx(alone)
    assert said(result, 'Not analysed: "B, t | 2". "t | 2" is the same in every plot')
    assert said(result, '"tall"')
    assert "B, t | 2" in result.document.caveats[-1]
    assert result.predict(plots)["t | 2"].null_count() == 96


def test_segments_fold_case_and_are_pooled_only_if_they_share_a_field():
    halves = pl.when(COL > 4).then(pl.lit("South")).when(ROW > 2).then(pl.lit("North"))
    plots = PLOTS.with_columns(side=halves.otherwise(pl.lit("north")), year=2024)
    result = analyse(plots, by=["side", "year"])
    assert result.model["segment", "n"].rows() == [("North / 2024", 48), ("South / 2024", 48)]
    assert result.predict(plots)["prediction"].null_count() == 0
    assert result.overall.means.equals(analyse(plots).means)
    assert result.overall.predict(plots).equals(analyse(plots).predict(plots))
    apart = analyse(plots.with_columns(col=(COL - 1) % 4), by="side")
    assert apart.overall is None
    assert said(apart, "separate trials")


def test_without_entries_the_field_is_mapped():
    result = analyse(trial(effect=0), entry=None)
    assert result.means.is_empty()
    assert np.corrcoef(result.plots["trend"], PLOTS["ground"])[0, 1] > 0.98


def test_without_replication_the_trend_is_still_taken_out():
    plots = trial(12, 8, 96)
    result = analyse(plots)
    truth = plots.sort("entry")["truth"]
    assert np.corrcoef(by_entry(result), truth)[0, 1] > 0.75
    assert result.means["std_error"].null_count() == 96
    assert said(result, "No entry is replicated")
    assert "chance" in str(result)


def test_a_disconnected_design_has_no_means():
    result = analyse(augmented(), method="fixed", terms="r1-r11 c1-c8")
    assert result.means["estimate"].null_count() == result.means.height
    assert said(result, "disconnected")
    assert "cannot be ranked" in str(result)


@pytest.mark.parametrize("method", ["shrink", "federer", "none"])
def test_only_the_entries_that_are_cut_off_lose_their_means(method):
    alone = NUMBER >= 94
    plots = without(PLOTS, 0).with_columns(
        entry=pl.when(alone)
        .then(pl.lit("A"))
        .when(NUMBER == 0)
        .then(pl.lit("B"))
        .otherwise("entry"),
        rep=pl.when(alone).then(9).otherwise("rep"),
    )
    result = analyse(plots, block="rep", method=method)
    assert result.means.filter(pl.col("estimate").is_null())["entry"].to_list() == ["A", "B"]
    assert said(result, '"A" cannot be estimated') and said(result, 'null for "B"')
    if method == "none":
        expected = by_entry(analyse(plots[1:94], block="rep", method=method))
        assert by_entry(result)[2:] == pytest.approx(expected)


def test_terms_and_covariates_that_blocks_explain_are_null_and_harmless():
    plots = PLOTS.with_columns(constant=0.1)
    result = analyse(plots, block="row", covariates="constant", method="fixed", terms="r1 c1")
    assert result.terms["estimate"][0] is None and result.covariates["estimate"][0] is None
    expected = analyse(plots, block="row", method="fixed", terms="c1")
    assert by_entry(result) == pytest.approx(by_entry(expected))


@pytest.mark.parametrize("method", ["shrink", "federer"])
def test_a_field_without_noise_gives_the_true_effects(method):
    plots = PLOTS.with_columns(y=pl.col("truth") + ROW * COL / 10 + COL**2 / 7)
    truth = plots.unique("entry").sort("entry")["truth"].to_numpy()
    assert np.ptp(by_entry(analyse(plots, method=method)) - truth) < 1e-3


def field(row, col):
    plots = {"row": row, "col": col, "y": np.sin(np.arange(len(row)))}
    return pl.DataFrame(plots).with_columns(entry=NUMBER % 7, plot=NUMBER)


@pytest.mark.parametrize(
    ("plots", "options", "message"),
    [
        (RESTARTING, {}, "`by`.*`block`"),
        (
            PLOTS.with_columns(row=pl.col("row").replace(12, 10**6)),
            {},
            '"row" jumps from 11 to 1000000',
        ),
        (PLOTS.with_columns(row=pl.format("edge {} of", "row")), {}, 'holds "edge 1 of"'),
        (field(np.arange(2001), 1), {}, "2,001 different values"),
        (field(np.arange(200), np.arange(200)), {}, "40,000 positions"),
        (field(*np.indices((40, 30)).reshape(2, -1)), {"block": "plot"}, "1,200 blocks"),
        (trial(12, 8, 96), {"random_entries": False}, "has a single plot"),
        (trial(12, 8, 96), {"method": "none"}, "has a single plot"),
        (PLOTS[:3], {}, "Only 3 plots"),
        (PLOTS.with_columns(y="truth"), {}, "explain the trait exactly"),
        (PLOTS, {"method": "fixed"}, "needs the `terms`"),
        (PLOTS, {"terms": "r1"}, "takes no `terms`"),
        (PLOTS, {"method": "fixed", "terms": "c8"}, "8 columns, too few for c8"),
        (PLOTS, {"method": "fixed", "terms": "r1-r11 r0c1-r11c7"}, "use up all 96 plots"),
        (PLOTS, {"method": "fixed", "terms": "x2"}, "not a trend term"),
        (PLOTS, {"method": "fixed", "terms": "r1c1-r9999c9999"}, "at most 500"),
        (PLOTS, {"method": "federer", "random_entries": True}, "entries fixed"),
        (PLOTS, {"checks": "G99"}, '"G99" is not an entry'),
        (PLOTS, {"row": None, "col": None, "entry": None}, "`row` and `col`"),
        (PLOTS, {"row": None, "col": None, "method": "federer"}, "needs the plots' places"),
        (PLOTS, {"col": "row", "block": "col"}, "name the same column"),
        (PLOTS, {"covariates": "y"}, "cannot be the trait"),
        (PLOTS, {"block": "entry"}, "cannot name the entries"),
    ],
)
def test_mistakes_are_named(plots, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        analyse(plots, **options)
    assert "--" not in str(refusal.value)
    if refusal.value.options:
        assert analyse(plots, **{**options, **refusal.value.options}).model.height


@given(st.text("rc019-, ²", max_size=12))
def test_any_terms_are_read_or_refused(text):
    try:
        degrees = FieldOptions.declared["terms"].parse(text, ())
    except InputError:
        return
    assert all(min(pair) >= 0 < max(pair) for pair in degrees)


def test_any_tiny_trial_is_analysed_or_refused():
    random, analysed = np.random.default_rng(0), 0
    for _ in range(120):
        rows, cols = random.integers(1, 6, 2)
        plots = field(*np.indices((rows, cols)).reshape(2, -1))
        most = {"y": 4, "entry": random.integers(1, 20), "a": 2, "b": 3, "x": 2}
        plots = plots.with_columns(
            **{k: random.integers(0, n, len(plots)) for k, n in most.items()}
        )
        method = str(random.choice(["shrink", "federer", "fixed", "none"]))
        try:
            result = analyse(
                plots.filter(random.random(len(plots)) < 0.9),
                block=["a", "b"][: random.integers(3)],
                covariates=["x"][: random.integers(2)],
                checks=plots["entry"][: random.integers(3)].to_list(),
                method=method,
                terms="r1" if method == "fixed" else None,
                random_entries=["auto", True, False][random.integers(3)],
            )
        except InputError:
            continue
        assert "nan" not in str(result).replace("covariance", "") + result.to_json().lower()
        analysed += 1
    assert analysed > 30
