"""Which columns are taken, and how words become numbers."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from surveys import assert_same, blanked, ratings, weights

import regprism
from regprism.reading import source

DATA = ratings()
ROW = pl.int_range(400)
WORDS = {1: "Awful", 2: "Poor", 3: "Fair", 4: "Good", 5: "Excellent"}


def terms(result):
    return result.coefficients["term"].to_list()[1:]


def test_by_default_bookkeeping_is_left_out_and_pointed_out():
    data = DATA.with_columns(
        n=ROW + 1,
        RespondentID=1000 + ROW // 2 * 7,
        final_weight=weights(400),
        psu=ROW % 17,
        region=ROW % 4,
        store_id=ROW % 5,
        hhid=ROW // 3,
        WTFINAL=weights(400, 1),
        comment=pl.format("note {}x", ROW),
        **{"weight of bags": pl.col("x1").shuffle(1), "ID check": pl.col("x1").shuffle(2)},
    )
    result = regprism.split(data, "y", exclude="x4")
    assert terms(result) == ["x1", "x2", "x3"]
    assert result.codebook.columns.filter(role="offered")["name"].to_list() == data.columns[-2:]
    notes = " ".join(result.notes)
    assert '"final_weight" looks like a weight' in notes
    assert '"RespondentID" looks like an id, and it repeats' in notes


def test_names_ignore_case_and_an_exact_name_wins_over_a_pattern():
    data = DATA.rename({"x1": "Q*", "x2": "Q2", "x3": "Q [3]", "y": "Q all"})
    assert terms(regprism.split(data, " q  ALL", "Q*")) == ["Q*"]
    assert terms(regprism.split(data, "Q all", ["q?", "Q [*"])) == ["Q*", "Q2", "Q [3]"]
    assert terms(regprism.split(data, "Q all", "*")) == ["Q*", "Q2", "Q [3]", "x4"]


def test_ratings_in_words_equal_their_numbers():
    words = DATA.with_columns(pl.col("y").replace_strict(WORDS))
    numbers, tables = regprism.split(DATA, "y"), ["parts", "steps", "roles"]
    assert_same(regprism.split(words, "y"), numbers, tables)
    recode = "y=" + ",".join(f"{word}:{rank}" for rank, word in WORDS.items())
    assert_same(regprism.split(words, "y", recode=recode), numbers, tables)
    ordered = regprism.split(words.cast({"y": pl.Enum(list(WORDS.values()))}), "y")
    assert_same(ordered, numbers, tables)
    assert ordered.levels["label"].to_list() == list(WORDS.values())


@pytest.mark.parametrize(
    ("no", "yes"),
    [("No", "Yes"), ("Dissatisfied", "Satisfied"), ("Negative", "Positive"), ("stayed", "left")],
)
def test_two_valued_text_is_an_outcome(no, yes):
    binary = DATA.with_columns(y=pl.col("y") == 5)
    text = binary.with_columns(pl.col("y").replace_strict({False: no, True: yes}))
    assert_same(regprism.split(text, "y"), regprism.split(binary, "y"), ["parts"])


def test_words_that_first_appear_in_a_late_batch_count(monkeypatch):
    late = pl.when(ROW < 390).then(pl.Series(["Yes", "No"] * 200)).otherwise(pl.lit("Maybe"))
    data = DATA.sort("y").with_columns(
        y=(pl.col("y") > 3).replace_strict({0: "No", 1: "Yes"}), g=late
    )
    whole = regprism.split(data, "y", ["x1", "g"])
    monkeypatch.setattr(source, "BATCH_ROWS", 50)
    assert_same(regprism.split(data.lazy(), "y", ["x1", "g"]), whole)
    assert any("No as 1, Maybe as 2 and Yes as 3" in note for note in whole.notes)


def test_a_text_driver_equals_its_dummies():
    data = DATA.with_columns(g=pl.Series(["north", "south", "east", "north"] * 100))
    dummies = data.with_columns(**{f"g: {k}": pl.col("g") == k for k in ("east", "south")})
    expected = regprism.split(dummies, "y", ["x1", "g: *"])
    assert_same(regprism.split(data, "y", ["x1", "g"]), expected, ["parts", "coefficients"])


def test_labels_reach_the_output_and_name_codes(tmp_path):
    data = blanked(DATA, ["x1"], 0.05, value=3.5).with_columns(carrier=ROW % 3 + 1)
    pyreadstat.write_sav(
        pd.DataFrame({column.name: column.to_numpy().astype(float) for column in data}),
        tmp_path / "survey.sav",
        column_labels={"x1": "How was the service?"},
        variable_value_labels={
            "x1": {3.5: "Don't know"},
            "carrier": {1: "Red", 2: "Green", 3: "Blue"},
            "y": WORDS,
        },
    )
    result = regprism.split(tmp_path / "survey.sav", "y")
    assert result.coefficients["label"].to_list()[1:] == ["How was the service?", "x2", "x3", "x4"]
    assert result.model["n_dropped"][0] == (data["x1"] == 3.5).sum()
    assert any("3.5 (Don't know)" in note for note in result.notes)
    call = {"by": "carrier", "where": "y!=awful", "recode": "carrier=Blue:Red"}
    merged = regprism.split(tmp_path / "survey.sav", "y", **call)
    assert merged.model["segment"].to_list() == ["Green", "Red"]
    assert np.array_equal(merged.levels["label"][:4], ["Poor", "Fair", "Good", "Excellent"])
    assert "carrier: Blue" in terms(regprism.split(tmp_path / "survey.sav", "y", ["x2", "carrier"]))


@pytest.mark.parametrize(
    "column",
    [
        (pl.col("y") > 3).alias("top2"),
        (pl.col("y") == 3).alias("passive"),
        pl.col("y").replace_strict(WORDS).alias("in words"),
        ((pl.col("y") + 1) // 2).alias("group"),
        pl.mean_horizontal("x1", "x2", "x3").round(2).alias("z"),
        pl.mean_horizontal("x1", "x2", "y").round(1).alias("z"),
        pl.sum_horizontal("x1", "x4").alias("z"),
        (pl.col("x1") + pl.col("x2") + 6 - pl.col("x3")).alias("z"),
        pl.mean_horizontal("^x.*$").round().alias("service index"),
        pl.col("x1").shuffle(1).alias("How likely are you to recommend us to a friend?"),
        pl.col("x1").shuffle(1).alias("Overall, how satisfied are you with Acme?"),
        (pl.col("x1").shuffle(1) > 3).alias("Would you buy from us again?"),
        pl.lit(None).alias("unasked"),
    ],
)
def test_what_restates_other_columns_is_named_and_left_out(column):
    data = blanked(DATA, ["x2"], 0.03).with_columns(column)
    result, name = regprism.split(data, "y"), data.columns[-1]
    assert terms(result) == ["x1", "x2", "x3", "x4"]
    assert any(note.startswith(f'Left out "{name}"') for note in result.notes)
    if data[name].count():
        assert terms(regprism.split(data, "y", ["x1", name])) == ["x1", name]


def test_what_only_resembles_that_is_not_left_out():
    rng = np.random.default_rng(0)
    data = DATA.with_columns(
        copy="x1",
        complement=6 - pl.col("x2"),
        constant=3,
        near=(pl.col("x1") + pl.col("x2")) / 2 + rng.normal(0, 0.3, 400),
        rare=ROW == 7,
        **{
            "Overall speed": pl.col("x1").shuffle(1),
            "Product recommendations": pl.col("x1").shuffle(2),
        },
    )
    assert "left out" not in regprism.columns(data, "y").columns["role"]
    assert terms(regprism.split(data, "y"))[4:] == ["copy", "complement"]


@pytest.mark.parametrize(
    "names",
    [
        "Status|Progress|Duration (in "
        "seconds)|Finished|LocationLatitude|Q_RecaptchaScore|Q3_Page Submit",
        "Collector ID|Custom Data 1|IP Address",
        "lastpage|seed|interviewtime|groupTime12|Q1Time",
        "Start time|Completion time|Total points|Points - Rate us|Name",
    ],
)
def test_a_survey_tools_own_columns_are_left_out(names):
    data = DATA.with_columns(
        (20 * pl.col("x1")).shuffle(k).alias(n) for k, n in enumerate(names.split("|"))
    )
    assert terms(regprism.split(data, "y")) == ["x1", "x2", "x3", "x4"]


@pytest.mark.parametrize(
    ("name", "real", "preview"),
    [
        ("Status", 0, 1),
        ("Status", "IP Address", "Survey Preview"),
        ("DistributionChannel", "email", "preview"),
    ],
)
def test_previews_go(name, real, preview):
    marks = (ROW < 10).replace_strict({True: preview, False: real}).alias(name)
    data = DATA.with_columns(marks, ResponseId=pl.format("R_{}", ROW))
    assert_same(regprism.split(data, "y", "x*"), regprism.split(DATA[10:], "y"), ["coefficients"])
    assert "Only where" not in regprism.split(data, "y", "x*").document.scope
    assert (
        regprism.split(data, "y", "x*", where="x1!=1").model["n"][0] == (DATA[10:]["x1"] > 1).sum()
    )
    assert (
        regprism.split(data, "y", "x*", where={name: preview}, missing="drop").model["n"][0] == 10
    )


def test_the_weight_that_a_file_names_is_applied_unless_refused(tmp_path):
    data, path = DATA.with_columns(rake=weights(400)), tmp_path / "a.sav"
    pyreadstat.write_sav(data.cast(pl.Float64), path)
    content = path.read_bytes()
    path.write_bytes(content[:76] + (6).to_bytes(4, "little") + content[80:])
    assert_same(regprism.split(path, "y"), regprism.split(data, "y", weights="rake"))
    assert_same(regprism.split(path, "y", weights=False), regprism.split(DATA, "y"))
