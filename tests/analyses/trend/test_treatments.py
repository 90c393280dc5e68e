"""Factors and strata, against the classical analysis of variance."""

import json
from itertools import product

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm
from trials import analyse, split_plot, trial, without

from regprism import InputError
from regprism.reading.frames import to_pandas

NOWHERE = {"row": None, "col": None}
SPLIT = split_plot()
DOSE = pl.col("dose")


def classical(plots, errors, **options):
    """Each source's F and both its degrees of freedom, against the pooled `errors[source]`."""
    terms = dict.fromkeys(["rep", *errors, *(term for each in errors.values() for term in each)])
    formula = " + ".join(term for term in terms if term != "Residual")
    frame = to_pandas(plots.with_columns(pl.exclude("y").cast(str)))
    table = anova_lm(smf.ols(f"y ~ {formula}", frame).fit(), **options)
    table.index = [frozenset(name.split(":")) for name in table.index]

    def pooled(names):
        rows = table.loc[[frozenset(name.split(":")) for name in names]]
        return rows["sum_sq"].sum() / rows["df"].sum(), rows["df"].sum()

    found = {name: (pooled([name]), pooled(error)) for name, error in errors.items()}
    return {name: (own[0] / error[0], own[1], error[1]) for name, (own, error) in found.items()}


def assert_tests(result, expected):
    found = {
        row[0]: row[1:] for row in result.anova["source", "f_value", "df", "df_residual"].rows()
    }
    for source, figures in expected.items():
        assert found[source] == pytest.approx(figures, rel=1e-3), source


def crossed(errors, **levels):
    """Every combination in three replicates, with an error for each of those strata."""
    plots = pl.DataFrame(list(product(range(3), *levels.values())), ["rep", *levels], orient="row")
    random = np.random.default_rng(2)
    y = 20 + random.normal(size=plots.height)
    for columns in errors:
        unit = plots.select(pl.struct("rep", *columns).rank("dense"))[:, 0].to_numpy()
        y += 2 * random.normal(size=unit.max() + 1)[unit]
    return plots.with_columns(y=y)


@pytest.mark.parametrize("options", [{"main_plot": "entry"}, {}, {"main_plot": "entry", **NOWHERE}])
def test_a_split_plot_declared_or_seen_in_the_layout(options):
    result = analyse(SPLIT, block="rep", factors="dose", method="none", **options)
    errors = {"entry": ["rep:entry"], "dose": ["Residual"], "entry:dose": ["Residual"]}
    assert_tests(result, classical(SPLIT, errors))
    assert result.model["p_value"][0] == result.anova["p_value"][0]
    whole = result.variances["variance"].to_numpy() @ [4, 1]
    assert result.means["std_error"].to_numpy() == pytest.approx(np.sqrt(whole / 16))
    doses = result.factor_means.filter(source="dose")
    assert doses["level"].to_list() == ["0", "30", "60", "120"]
    means = SPLIT.group_by("dose").agg(pl.mean("y")).sort("dose")["y"]
    assert doses["estimate"].to_numpy() == pytest.approx(means.to_numpy())
    assert doses["sed"][0] ** 2 == pytest.approx(2 * result.model["residual_variance"][0] / 12)


@pytest.mark.parametrize(("entry", "factor"), ["ab", "ba"])
def test_whole_plots_that_only_the_trait_shows(entry, factor):
    plots = crossed([["a"]], a="wxyz", b="pqr")
    result = analyse(plots, entry=entry, factors=factor, block="rep", **NOWHERE)
    assert_tests(
        result,
        classical(plots, {"a": ["rep:a"], "b": ["Residual"], f"{entry}:{factor}": ["Residual"]}),
    )


def test_a_split_split_plot():
    plots = crossed([["a"], ["a", "b"]], a="xyz", b="pq", c="uvw")
    result = analyse(
        plots, entry="c", factors=["a", "b"], main_plot=["a", "b"], block="rep", **NOWHERE
    )
    second, third = ["rep:b", "rep:a:b"], ["Residual"]
    errors = {"a": ["rep:a"], "b": second, "a:b": second}
    errors |= dict.fromkeys(["c", "c:a", "c:b", "c:a:b"], third)
    assert_tests(result, classical(plots, errors))


@pytest.mark.parametrize("whole", [0.02, 3])
def test_a_large_split_plot_keeps_its_few_whole_plots(whole):
    plots = crossed([], a="xy", b=[f"G{k}" for k in range(80)])
    error = pl.col("y").mean().over("rep", "a")
    plots = plots.with_columns(y=pl.col("y") + (whole - 1) * error + (pl.col("a") == "x"))
    result = analyse(plots, entry="b", factors="a", main_plot="a", block="rep", **NOWHERE)
    assert result.anova.filter(source="a")["df_residual"][0] == pytest.approx(2, rel=0.02)


def test_strips():
    plots = crossed([["a"], ["b"]], a="wxyz", b="pqr")
    result = analyse(plots, entry="a", factors="b", strips=["a", "b"], block="rep", **NOWHERE)
    assert_tests(result, classical(plots, {"a": ["rep:a"], "b": ["rep:b"], "a:b": ["Residual"]}))


def test_a_factorial_in_blocks_has_one_error_and_allows_for_lost_plots():
    number = pl.col("entry").str.slice(1).cast(int)
    plots = without(
        trial(8, 6, 12, soil=0).select("row", "col", "rep", "y", a=number % 3, b=number % 4), 5
    )
    frame = to_pandas(plots.drop_nulls())
    theirs = anova_lm(smf.ols("y ~ C(rep) + C(a, Sum) * C(b, Sum)", frame).fit(), typ=3)
    expected = [(row["F"], row["df"], 32) for _, row in theirs[2:5].iterrows()]
    for places in ({}, NOWHERE):
        result = analyse(plots, entry="a", factors="b", block="rep", method="none", **places)
        assert_tests(result, dict(zip(["a", "b", "a:b"], expected, strict=True)))


def test_unevenly_spaced_doses_split_into_orthogonal_polynomials():
    plots = SPLIT.with_columns(y=pl.col("y") + DOSE / 10 - DOSE**2 / 2000)
    result = analyse(plots, block="rep", factors="dose", method="none")
    formula = "y ~ C(row) + dose + I(dose**2) + I(dose**3)"
    squares = anova_lm(smf.ols(formula, to_pandas(plots)).fit())["sum_sq"][1:4].to_numpy()
    degrees = result.anova.filter(pl.col("source").str.starts_with("dose: degree"))
    error = result.model["residual_variance"][0]
    assert degrees["f_value"].to_numpy() == pytest.approx(squares / error, rel=1e-4)
    assert degrees["significant"].to_list() == [True, True, False]
    own, curve = plots.filter(entry="G2"), result.curves.filter(entry="G2")
    expected = np.polyval(np.polyfit(own["dose"], own["y"], 2), curve["dose"])
    assert curve["estimate"].to_numpy() == pytest.approx(expected)


def test_a_combination_without_a_plot_is_the_sum_of_its_main_effects():
    gap = (pl.col("entry") == "G1") & (DOSE == 120)
    plots = SPLIT.with_columns(y=pl.col("y") / 1000 + DOSE + (pl.col("entry") == "G1")).filter(~gap)
    result = analyse(plots, block="rep", factors="dose", method="none")
    assert result.means["estimate"].to_numpy() == pytest.approx([53.52, 52.52, 52.52], abs=0.01)
    assert result.anova.filter(source="entry:dose")["df"][0] == 5


def test_with_factors_the_trend_is_taken_out_and_each_plot_is_the_sum_of_its_parts():
    plots = split_plot(6, whole=0.3).with_columns(y=pl.col("y") + 3 * pl.col("col") + DOSE / 50)
    result = analyse(plots, block="rep", factors="dose", main_plot="entry")
    assert (
        result.model["residual_variance"][0]
        < 1.5
        < 8
        < result.model["blocks_only_residual_variance"][0]
    )
    table = result.plots.join(result.means, on="entry", maintain_order="left")
    parts = table.select("estimate", "factor_effect", "trend", "residual").sum_horizontal()
    assert parts.to_numpy() == pytest.approx(plots["y"].to_numpy())
    assert result.predict(plots)["prediction"].to_numpy() == pytest.approx(
        table["fitted"].to_numpy()
    )


@pytest.mark.parametrize("options", [{"block": "rep"}, {"block": "rep", **NOWHERE}, {}])
def test_an_undeclared_split_plot_is_tested_on_its_whole_plots(options):
    plots = (
        SPLIT.filter(pl.col("entry") != pl.col("entry").shift(4).fill_null(""))
        if not options
        else SPLIT
    )
    result = analyse(plots, method="none", **options)
    wholes = to_pandas(plots.group_by("row", "rep", "entry").agg(pl.mean("y")))
    theirs = anova_lm(smf.ols("y ~ entry + C(rep)" if options else "y ~ entry", wholes).fit())
    assert result.model["p_value"][0] == pytest.approx(theirs["PR(>F)"]["entry"], rel=1e-3)


def test_plots_that_were_randomised_apart_stay_replicates():
    result = analyse(
        trial(12, 8, 8).with_columns(half=pl.col("row") > 6), block="half", method="none"
    )
    assert result.model["df_residual"][0] == 96 - 8 - 1


@pytest.mark.parametrize("options", [{"block": ["site", "rep"], **NOWHERE}, {"block": "site"}])
def test_sites_as_blocks_are_tested_against_entry_by_site(options):
    plots = pl.concat(trial(4, 6, 8, k, soil=0).with_columns(site=k) for k in range(4))
    result = analyse(plots, method="none", **options)
    means = to_pandas(plots.group_by("site", "entry").agg(pl.mean("y")))
    theirs = anova_lm(smf.ols("y ~ entry + C(site)", means).fit())
    assert result.model["p_value"][0] == pytest.approx(theirs["PR(>F)"]["entry"], rel=1e-3)


def test_entries_in_one_patch_each_are_ranked_but_not_tested():
    result = analyse(trial(8, 6, 8).with_columns(entry=pl.col("row") // 3))
    assert result.means["rank"].count() == 3
    assert result.model["p_value"][0] is None and not result.means["std_error"].count()
    assert "one patch" in " ".join(result.notes) and "replication" in result.document.caveats[0]


@pytest.mark.parametrize("options", [{}, {"factors": "dose", "main_plot": "entry"}])
def test_split_plots_seldom_give_a_false_winner(options):
    count, random = 60, np.random.default_rng(0)
    y = random.normal(size=(12, count))[SPLIT["row"] - 1] + random.normal(size=(48, count))
    traits = pl.DataFrame(y + SPLIT["col"].to_numpy()[:, None])
    p_values = analyse(SPLIT.hstack(traits), traits.columns, block="rep", **options).model[
        "p_value"
    ]
    assert (p_values < 0.05).mean() <= 0.1 and (p_values < 0.5).mean() > 0.3


@pytest.mark.parametrize(
    ("plots", "options", "message"),
    [
        (SPLIT, {"main_plot": "dose"}, "do not lie together"),
        (SPLIT, {"strips": ["entry", "dose"]}, "do not lie together"),
        (SPLIT, {"strips": "entry"}, "takes the two"),
        (SPLIT, {"factors": None, "main_plot": "dose", **NOWHERE}, "not in `entry` or `factors`"),
        (SPLIT.with_columns(dose=pl.col("rep") % 2), {}, "confounded"),
        (SPLIT.with_columns(dose=1), {}, "single level"),
        (SPLIT.with_columns(dose=pl.col("entry") + DOSE.cast(str)), {}, "not crossed"),
        (SPLIT, {"random_entries": True}, "cannot be random"),
        (SPLIT, {"method": "federer"}, "one error"),
    ],
)
def test_a_mistaken_design_is_named_and_its_first_fix_works(plots, options, message):
    options = {"block": "rep", "factors": "dose", **options}
    with pytest.raises(InputError, match=message) as refusal:
        analyse(plots, **options)
    assert analyse(plots, **options | refusal.value.options).model["p_value"][0] > 0


def test_whole_plots_without_replicates_are_refused():
    with pytest.raises(InputError, match="no degrees of freedom"):
        analyse(SPLIT, factors="dose", main_plot="entry", **NOWHERE)


def test_any_small_factorial_is_analysed_or_refused():
    random, analysed = np.random.default_rng(0), 0
    for _ in range(30):
        row, col = np.indices(random.integers(3, 9, 2)).reshape(2, -1)
        ways = [row, col, row // 2, row + col, random.permutation(len(row))]
        labels = {name: ways[random.integers(5)] % random.integers(2, 4) for name in "abc"}
        plots = pl.DataFrame({"row": row, "col": col, "rep": row // 4, **labels})
        plots = plots.with_columns(y=random.normal(size=len(row))).sample(fraction=0.9, seed=0)
        options = {"entry": "a", "factors": ["b", "c"][: random.integers(1, 3)], "block": "rep"}
        try:
            result = analyse(plots, **options, **(NOWHERE if random.integers(2) else {}))
        except InputError:
            continue
        assert "nan" not in str(result) + result.to_json().lower()
        assert not (result.model["lsd"] > 13 * result.model["sed"]).any()
        analysed += 1
    assert analysed > 10


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("split_plot", {"block": "block", "factors": "nitro", "main_plot": "gen"}),
        ("strip_plot", {"block": "rep", "factors": "nitro", "strips": ["gen", "nitro"]}),
        (
            "subsamples",
            {"y": "height", "entry": "manage", "factors": "time", "main_plot": "manage"}
            | {"block": "rep", **NOWHERE},
        ),
    ],
)
def test_published_trials_match_r(shared, name, options):
    theirs = json.loads((shared / "reference/trials.json").read_text())[name]
    options = {"y": "yield", "entry": "gen", "method": "none", **options}
    result = analyse(shared / "data/trials" / theirs["file"], **options)
    expected = {
        {"n": "nitro", "gen:n": "gen:nitro"}.get(source, source): tuple(
            test[figure] for figure in ("f_value", "df", "df_residual")
        )
        for source, test in theirs["anova"].items()
    }
    for degree, f_value in enumerate(theirs.get("nitro_degrees", {}).get("f_value", []), 1):
        expected[f"nitro: degree {degree}"] = (f_value, 1, 45)
    assert_tests(result, expected)
