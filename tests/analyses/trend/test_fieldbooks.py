"""Field books as breeders keep them, and what is worked out for selection."""

import json

import numpy as np
import polars as pl
import pytest
from trials import analyse, augmented, by_entry, trial

from regprism import InputError

PLOTS = trial()
Y, ENTRY = pl.col("y"), pl.col("entry")
NOWHERE = {"row": None, "col": None}


def said(result, text):
    return any(text in note for note in result.notes)


def long_book(**traits):
    return pl.concat(
        PLOTS.select("row", "col", "rep", "entry", trait=pl.lit(name), value=value.cast(str))
        for name, value in traits.items()
    )


@pytest.mark.parametrize("block", [None, "rep", ["rep", "iblock"]])
def test_without_coordinates_blocks_alone_are_fitted(block):
    result, expected = (
        analyse(PLOTS, block=block, **NOWHERE),
        analyse(PLOTS, block=block, method="none"),
    )
    assert result.model.equals(expected.model) and result.means.equals(expected.means)
    assert result.predict(PLOTS.drop("row", "col"))[:, 0].to_numpy() == pytest.approx(
        expected.plots["fitted"].to_numpy()
    )
    assert result.variogram.is_empty() and len(result.document.charts) == 1


def test_a_trial_whose_coordinates_are_blank_is_analysed_without_them():
    blank = PLOTS.with_columns(row=pl.lit(None, int), site=pl.lit("B"))
    result = analyse(pl.concat([PLOTS.with_columns(site=pl.lit("A")), blank]), by="site")
    assert result.model["method"].to_list() == ["shrink", "none"]
    assert "ranks first" in str(result)


def test_several_plants_of_a_plot_are_averaged():
    plants = pl.concat(
        PLOTS.with_columns(y=Y + shift * pl.col("stand") / 300) for shift in (-1, 0, 1)
    )
    result = analyse(plants.sample(fraction=1, shuffle=True, seed=0), block="rep")
    assert by_entry(result) == pytest.approx(by_entry(analyse(PLOTS, block="rep")))
    assert result.model["n"][0] == 96 and said(result, "Averaged 288 rows into 96 plots")


def test_different_traits_of_a_plot_are_not_averaged():
    book = long_book(grain=Y, stand=pl.col("stand"))
    with pytest.raises(InputError, match="differ too much") as refusal:
        analyse(book, "value")
    assert refusal.value.options == {"by": ["trait"]}


def test_a_text_trait_in_a_long_field_book_stops_no_other():
    book = long_book(grain=Y, remark=pl.lit("lodged"), rust=Y)
    result = analyse(book, "value", by="trait", lower_is_better="rust")
    grain, rust = (result.means.filter(segment=name) for name in ("grain", "rust"))
    assert grain["estimate"].to_numpy() == pytest.approx(
        analyse(PLOTS).means["estimate"].to_numpy()
    )
    assert rust["entry"].to_list() == grain["entry"].to_list()[::-1]
    assert said(result, 'Not analysed: "remark"')


@pytest.mark.parametrize(
    ("plots", "fix"),
    [
        (pl.concat(trial(seed=k).with_columns(site=k) for k in (1, 2)), {"by": ["site"]}),
        (PLOTS.with_columns(row=(pl.col("row") - 1) % 3), {"block": ["rep"]}),
    ],
)
def test_shared_positions_are_traced_to_their_column(plots, fix):
    with pytest.raises(InputError, match=r"share a position|are from 2 sites") as refusal:
        analyse(plots)
    assert refusal.value.options == fix


def test_a_harvested_filler_is_no_candidate():
    plots = PLOTS.with_columns(entry=ENTRY.replace("G5", "Filler"), y=Y + 50 * (ENTRY == "G5"))
    result = analyse(plots)
    assert "Filler" not in result.means["entry"] and said(result, "4 plots of fillers")
    assert analyse(plots, checks="filler").means["entry"][0] == "Filler"


def test_names_that_differ_only_in_punctuation_are_remarked():
    plots = PLOTS.with_columns(
        entry=pl.when(row=1, entry=PLOTS["entry"][0])
        .then(ENTRY.str.replace("G", "g-"))
        .otherwise(ENTRY)
    )
    assert said(analyse(plots, method="none"), "differ only in case or punctuation")
    assert not said(analyse(PLOTS, method="none"), "punctuation")


@pytest.mark.parametrize("checks", ["kind=Check", {"kind": "check"}, ["G1", "g2"]])
def test_checks_by_name_or_by_a_column(checks):
    plots = PLOTS.with_columns(
        kind=ENTRY.replace_strict({"G1": "check", "G2": "check"}, default="test")
    )
    means = analyse(plots, checks=checks, method="none").means
    assert set(means.filter("check")["entry"]) == {"G1", "G2"}
    expected = 100 * means["estimate"] / plots.filter(kind="check")["y"].mean()
    assert means["percent_of_checks"].to_numpy() == pytest.approx(expected.to_numpy())
    with pytest.raises(InputError, match='holds "test" and "check"'):
        analyse(plots, checks="kind=control")


@pytest.mark.parametrize("seed", range(3))
def test_entries_share_a_letter_exactly_if_they_are_not_shown_to_differ(seed):
    result = analyse(trial(seed=seed).sample(fraction=0.7, seed=seed), block="rep")
    letters = dict(result.means["entry", "letters"].rows())
    assert result.means["letters"][0].startswith("a")
    for entry, other, p_value in result.comparisons["entry", "other", "p_value"].rows():
        assert set(letters[entry]).isdisjoint(letters[other]) == (p_value < 0.05)


def test_no_letters_differ_unless_the_entries_do():
    result = analyse(trial(effect=0), block="rep")
    assert result.comparisons["p_value"].min() < 0.05 < result.model["p_value"][0]
    assert set(result.means["letters"]) == {"a"}


@pytest.mark.parametrize(("method", "near"), [("none", 1e-3), ("shrink", 0.05)])
def test_one_run_gives_the_blups_and_heritability_of_random_entries(method, near):
    plots, options = trial(soil=0.3, effect=0.5), {"block": "rep", "method": method, "checks": "G1"}
    fixed, random = analyse(plots, **options), analyse(plots, random_entries=True, **options)
    assert by_entry(fixed, "blup") == pytest.approx(by_entry(random), abs=near)
    assert fixed.model["heritability"][0] == pytest.approx(
        random.model["heritability"][0], abs=near
    )


def test_the_cv_is_that_of_blocks_with_the_same_precision():
    blocks, shrunk = (analyse(PLOTS, block="rep", method=m).model for m in ("none", "shrink"))
    assert blocks["cv"][0] == pytest.approx(
        100 * blocks["residual_variance"][0] ** 0.5 / PLOTS["y"].mean()
    )
    assert shrunk["cv"][0] == pytest.approx(blocks["cv"][0] / shrunk["efficiency"][0] ** 0.5)


def test_white_noise_is_not_taken_for_trend():
    noise = pl.DataFrame(np.random.default_rng(0).normal(size=(72, 30)))
    model = analyse(trial(1, 72, 24).hstack(noise), noise.columns, row=None).model
    assert 0.8 < model["residual_variance"].mean() < 1.1


def test_blups_keep_honest_intervals_when_the_genetic_variance_is_small():
    layout, count, random = augmented(9, 9, effect=0, soil=0.5), 60, np.random.default_rng(0)
    names, code = np.unique(layout["entry"], return_inverse=True)
    effects = np.sqrt(0.3) * random.normal(size=(len(names), count))
    ground = layout["ground"].to_numpy()[:, None]
    traits = pl.DataFrame(ground + effects[code] + random.normal(size=(len(code), count)))
    result = analyse(layout.hstack(traits), traits.columns, checks=["C0", "C1"])
    truth = pl.DataFrame(effects + ground.mean()).with_columns(entry=pl.Series(names.tolist()))
    means = result.means.join(
        truth.unpivot(index="entry", variable_name="trait"), ["entry", "trait"]
    )
    assert (
        0.9 < means.select(pl.col("value").is_between("ci_lower", "ci_upper")).mean().item() < 0.995
    )
    assert (result.model["lsd"] / result.model["sed"]).max() < 2.1
    assert result.model["heritability"].min() < 0.05


def test_an_alpha_design_matches_lme4(shared):
    theirs = json.loads((shared / "reference/trials.json").read_text())["alpha"]
    options = {"y": "yield", "entry": "gen", "block": ["rep", "block"], **NOWHERE}
    fixed, random = (
        analyse(shared / "data/trials/john.alpha.csv", **options, random_entries=each)
        for each in (False, True)
    )
    assert by_entry(fixed) == pytest.approx(list(theirs["means"].values()), abs=1e-4)
    assert fixed.variances["variance"][1:].to_list() == pytest.approx(
        list(theirs["variances"].values()), rel=1e-3
    )
    theirs = theirs["random_entries"]
    assert random.variances["variance"].to_list() == pytest.approx(
        list(theirs["variances"].values()), rel=1e-3
    )
    assert random.model["heritability"][0] == pytest.approx(theirs["heritability"], abs=1e-4)
