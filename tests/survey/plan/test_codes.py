"""A no-answer code is never averaged in, and honest data never stops a run."""

import shlex

import numpy as np
import polars as pl
import pytest
from coded import HONEST, caught, doubted, falsely_stopped
from surveys import assert_same, blanked, ratings

import regprism
from regprism import InputError
from regprism.cli import main

DATA = ratings(1200)


def stop(data, y="y", **options):
    with pytest.raises(InputError) as raised:
        regprism.split(data, y, **options)
    return raised.value


def after_one_stop(data, y="y", **options):
    """The result of a call that must stop, run again with every first fix."""
    return regprism.split(data, y, **options | stop(data, y, **options).options)


@pytest.mark.parametrize("code", [0, 6, 7, 9, 55, 99, 999, 999999, -1, -2, -9, -99])
@pytest.mark.parametrize("columns", [["x2"], ["y", "x1", "x2", "x3", "x4"]])
def test_a_code_stops_the_run_once_and_each_fix_settles_it(code, columns):
    data = blanked(DATA, columns, 0.1, value=code)
    error = stop(data)
    (problem,) = error.problems
    assert f" {code} in " in problem.message
    blank, kept, unused = (regprism.split(data, "y", **fix.options) for fix in problem.fixes)
    assert_same(blank, regprism.split(blanked(DATA, columns, 0.1), "y"))
    assert kept.model["n", "imputations"].row(0) == (1200, 0)
    assert "x2: used" in unused.coefficients["term"]


def test_the_shell_offers_flags_that_settle_every_cause_at_once(tmp_path, capsys):
    data = blanked(blanked(DATA, ["x1"], 0.1, value=99), ["x2"], 0.02, value=pl.lit("five"))
    data.write_csv(tmp_path / "coded.csv")
    arguments = ["split", str(tmp_path / "coded.csv"), "--y", "y"]
    assert main(arguments) == 2
    flags = shlex.split(capsys.readouterr().err.splitlines()[-1])
    assert flags == ["--na", "x2=five", "x1=99"]
    assert main([*arguments, *flags]) == 0


def test_a_single_99_and_a_999_among_ages_are_caught():
    once = pl.when(pl.int_range(1200) == 700)
    ages = np.random.default_rng(0).integers(18, 90, 1200)
    data = DATA.with_columns(x1=once.then(99).otherwise("x1"), age=once.then(999).otherwise(ages))
    assert stop(data, x="*").options == {"na": {"x1": [99], "age": [999]}}


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (DATA["x1"] - 3, [-9]),
        (DATA["x1"], [7, 8, 9]),
        (np.random.default_rng(0).poisson(5, 1200), [99]),
        (np.random.default_rng(0).integers(18, 66, 1200), [-1, 99]),
    ],
)
def test_codes_beside_other_kinds_of_values(values, codes):
    coded = np.r_[np.repeat(codes, 10), values][:1200]
    assert stop(DATA.with_columns(z=coded), x="*").options == {"na": {"z": codes}}


def test_a_bare_scale_does_not_cut_an_outcome_on_a_longer_one():
    data = DATA.with_columns(y=ratings(1200, points=11)["y"] - 1)
    assert_same(after_one_stop(data, scale=(1, 5)), regprism.split(data, "y"))
    assert regprism.split(data, "y", scale=(1, 5), levels="nps").model["n"][0] == 1200


def test_a_code_in_new_rows_is_not_predicted_from():
    with pytest.raises(InputError, match='"x1" holds 99'):
        regprism.split(DATA, "y").predict(DATA.with_columns(x1=99))


def test_swapped_ends_are_caught_and_recode_mends_them():
    centred = DATA.with_columns(pl.col("y") - 3)
    swapped = centred.with_columns(pl.col("y").replace({1: 2, 2: 1}))
    assert_same(after_one_stop(swapped), regprism.split(centred, "y"))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("n", [40, 300, 4000])
def test_honest_scales_counts_and_ages_run_through(n, seed):
    rng = np.random.default_rng(seed)
    points, start = [(5, 1), (11, 0), (7, -3), (6, 0), (10, 1), (4, 0), (6, 1), (3, -1)][seed]
    data = ratings(n, points=points, seed=seed).with_columns(pl.all() + start - 1)
    mood = np.exp(0.3 * (data["y"] - data["y"].mean()).to_numpy() / data["y"].std())
    data = data.with_columns(
        visits=rng.poisson(2 * mood),
        complaints=rng.negative_binomial(1, 0.45, n),
        household=1 + rng.poisson(1.7, n),
        age=rng.integers(18, 100, n),
        change=rng.integers(-9, 10, n),
        bought=rng.random(n) < 0.3,
    )
    assert regprism.split(data, "y", "*").model["n"][0] == n


def test_scale_makes_what_is_outside_missing_and_counts_it():
    data = blanked(DATA, ["x1"], 0.05, value=7)
    result = regprism.split(data, "y", scale=(1, 5))
    assert_same(result, regprism.split(data, "y", na={"x1": 7}))
    assert any(f'1 to 5 in "x1" ({(data["x1"] == 7).sum()} cells)' in note for note in result.notes)


def test_a_bare_code_that_the_outcomes_own_scale_holds_is_refused():
    data = blanked(DATA, ["x1", "x2"], 0.04, value=0).with_columns(
        y=ratings(1200, points=11)["y"] - 1
    )
    data = blanked(data, ["x3"], 0.02, value=99)
    assert len(stop(data, na=0).problems) == 2
    result = after_one_stop(data, na=0)
    assert_same(result, regprism.split(data, "y", na="x*=0,99"))
    assert result.levels["level"][0] == "0"


def test_nps_stored_as_1_to_11_is_refused():
    data = ratings(600, points=11).with_columns(pl.col("y").replace({10: 11}))
    meant = regprism.split(data.with_columns(pl.col("y") - 1), "y", levels="nps")
    assert_same(after_one_stop(data, levels="nps"), meant)


def test_an_outcome_outside_the_bands_and_a_negative_weight_have_fixes():
    assert after_one_stop(DATA, levels="1-2,3-4").model["n"][0] == (DATA["y"] < 5).sum()
    weighted = DATA.with_columns(w=pl.when(pl.int_range(1200) < 7).then(-9).otherwise(1.5))
    assert after_one_stop(weighted, weights="w").model["n"][0] == 1193


def test_a_stray_word_never_makes_a_categorical():
    text = DATA.with_columns(pl.col("x1").cast(str))
    with pytest.raises(InputError, match=r'"x1" should hold numbers, but has "five"'):
        regprism.split(blanked(text, ["x1"], 0.01, value=pl.lit("five")), "y")
    result = regprism.split(blanked(text, ["x1"], 0.01, value=pl.lit("Don't know")), "y")
    assert_same(result, regprism.split(blanked(DATA, ["x1"], 0.01), "y"))


@pytest.mark.parametrize(
    ("file", "options", "n"),
    [
        ("sfo_2018_weighted.csv", {"y": "Q7ALL", "x": "Q7*", "weights": "WEIGHT"}, 2625),
        ("sfo_2018_weighted.csv", {"y": "NETPRO", "x": "Q7*"}, 2650),
        ("austin_airport.csv", {"y": "Overall satisfaction"}, 1382),
    ],
)
def test_real_files_with_codes_stop_once(shared, file, options, n):
    assert after_one_stop(shared / "data/surveys" / file, **options).model["n"][0] == n


@pytest.mark.parametrize(
    ("file", "y", "options", "drivers"),
    [
        ("ecsi_mobi.csv", "CUSA1", {}, 23),
        ("ess7_spain_design.csv", "stflife", {}, 10),
        ("displayr_bank.sav", "Overall", {}, 5),
        ("displayr_mobiles_nps.sav", "Q8", {}, 9),
        ("displayr_technology_wide.csv", "{item}", {"stack": "{driver}, {item}"}, 9),
    ],
)
def test_clean_real_files_run_straight_through(shared, file, y, options, drivers):
    assert regprism.split(shared / "data/surveys" / file, y, **options).roles.height == drivers


@pytest.mark.parametrize("columns", [["x8"], [f"x{k}" for k in range(1, 9)]])
def test_a_6_under_a_ceiling_is_caught(columns):
    assert caught(300, 30, columns) >= 0.9


def test_honest_surveys_that_look_alike_are_seldom_stopped():
    assert np.mean([falsely_stopped(name, 300, 10) for name in HONEST]) <= 0.02


def test_repeated_people_are_no_evidence_of_a_code():
    for seed in range(20):
        people = np.random.default_rng(seed).integers(1, 6, (7, 100)).repeat(10, axis=1)
        data = dict(zip(["y", *(f"x{k}" for k in range(6))], people, strict=True))
        assert not doubted(data | {"person": np.arange(1000) // 10}, cluster="person")


def test_typing_slips_are_caught_among_half_points():
    slips = {3: 7.5, 10: 8.5, 50: 810, 300: 110, 500: 62, 900: 33}
    data = ratings(1200, points=10).cast(float)
    data = data.with_columns(
        pl.int_range(1200).replace_strict(slips, default=pl.col("x1")).alias("x1")
    )
    assert stop(data).options == {"na": {"x1": [33, 62, 110, 810]}}
