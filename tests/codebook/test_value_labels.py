"""Codes with labels, from a file and from a frame."""

import pandas as pd
import polars as pl
import pyreadstat
import pytest
from surveys import assert_same, blanked, ratings

import regprism
from regprism import InputError

DATA = ratings()
WORDS = ["Very dissatisfied", "Dissatisfied", "Neither", "Satisfied", "Very satisfied"]
ADVICE = ["term", "share", "priority"]


@pytest.fixture
def saved(tmp_path):
    def save(frame, **labels):
        path = tmp_path / "survey.sav"
        pyreadstat.write_sav(frame.cast(pl.Float64), path, variable_value_labels=labels)
        return path

    return save


def advice(data, **options):
    table = regprism.drivers(data, "y", bootstrap=0, **options).tables.as_polars()["importance"]
    return table[ADVICE].with_columns(pl.col("share").round(9)).rows()


@pytest.mark.parametrize(
    "codes", [[1, 6, 2, 7, 3], [1, 2, 5, 3, 4], [1, 2, 3, 5, 4], [1, 2, 3, 8, 9]]
)
def test_codes_are_scored_by_their_labels(saved, codes):
    stored = DATA.with_columns(pl.col("x1").replace_strict(range(1, 6), codes))
    path = saved(stored, x1=dict(zip(codes, WORDS, strict=True)))
    assert_same(regprism.split(path, "y"), regprism.split(DATA, "y"), ["coefficients"])


@pytest.mark.parametrize(("code", "label"), [(6, "IAP"), (0, "Did not use"), (6, "Shop was shut")])
def test_a_label_outside_the_scale_is_no_rating(saved, code, label):
    path = saved(
        blanked(DATA, ["x1"], 0.05, value=code), x1={**dict(enumerate(WORDS, 1)), code: label}
    )
    gaps = regprism.split(blanked(DATA, ["x1"], 0.05), "y")
    assert_same(regprism.split(path, "y"), gaps, ["coefficients"])


@pytest.mark.parametrize(
    "labels",
    [
        {1: "Poor", 2: "Fair", 3: "Good", 4: "Very good", 5: "Tip-top"}.items(),
        {
            1: "Very dissatisfied",
            2: "Dissatisfied",
            3: "Meh",
            4: "Satisfied",
            5: "Very satisfied",
        }.items(),
        {1: "Poor", 5: "Excellent"}.items(),
    ],
)
def test_an_unknown_label_in_its_place_is_not_lost_unasked(saved, labels):
    assert regprism.split(saved(DATA, x1=dict(labels)), "y").model["n"][0] == 400


@pytest.mark.parametrize("column", ["y", "x1"])
@pytest.mark.parametrize("only_ends", [False, True])
def test_a_scale_that_starts_at_its_best_gives_the_same_advice(saved, column, only_ends):
    labels = {k: word for k, word in enumerate(WORDS[::-1], 1) if k in (1, 5) or not only_ends}
    turned = DATA.with_columns((6 - pl.col(column)).alias(column))
    path = saved(turned, **{column: labels})
    assert advice(path) == advice(DATA)
    bare = regprism.split(turned, "y", lower_is_better=column)
    assert_same(regprism.split(path, "y"), bare, ["coefficients"])


@pytest.mark.parametrize("order", [WORDS, WORDS[::-1], sorted(WORDS)])
def test_ordered_categories_are_read_like_labels(order):
    frame = DATA.to_pandas()
    frame["y"] = pd.Categorical([WORDS[k - 1] for k in DATA["y"]], order, ordered=True)
    assert advice(frame) == advice(DATA)


def test_numbered_words_give_their_direction():
    cells = {k: f"{6 - k} - {word}" for k, word in enumerate(WORDS, 1)}
    assert advice(DATA.with_columns(pl.col("y").replace_strict(cells))) == advice(DATA)


def test_yes_is_one_whatever_its_code(saved):
    binary = DATA.with_columns(y=(pl.col("y") > 3).cast(int))
    path = saved(binary.with_columns(y=2 - pl.col("y")), y={1: "Yes", 2: "No"})
    assert_same(regprism.split(path, "y"), regprism.split(binary, "y"), ["coefficients"])


def test_codes_out_of_order_with_an_unknown_label_stop(saved):
    labels = {
        1: "Very dissatisfied",
        2: "Very satisfied",
        3: "Meh",
        4: "Satisfied",
        5: "Dissatisfied",
    }
    path = saved(DATA.with_columns(pl.col("x1").replace({5: 2, 2: 5})), x1=labels)
    with pytest.raises(InputError, match="Meh") as raised:
        regprism.split(path, "y", "x*")
    mended = regprism.split(path, "y", "x*", **raised.value.options)
    assert_same(mended, regprism.split(DATA, "y"), ["coefficients"])


def test_labels_that_name_things_are_categories(saved):
    path = saved(
        DATA.with_columns(q7=pl.int_range(400) % 3, q8=pl.int_range(400) % 2 + 1, q9=pl.col("x1")),
        q7={0: "Red", 1: "Green", 2: "Blue"},
        q8={1: "Male", 2: "Female"},
        q9={1: "18-24", 2: "25-34", 3: "35-44", 4: "45-54", 5: "55+"},
    )
    assert regprism.columns(path).columns["kind"][-3:].to_list() == [
        "category",
        "category",
        "quantity",
    ]


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (["Per niente", "Poco", "Abbastanza", "Molto", "Moltissimo"], "rating"),
        (["Acme", "Bolt", "Crest", "Delta", "Other"], "category"),
    ],
)
def test_labels_that_several_questions_share(saved, labels, kind):
    path = saved(DATA, **{name: dict(enumerate(labels, 1)) for name in ("x1", "x2", "x3")})
    assert regprism.columns(path).columns["kind"][1] == kind


def test_a_stray_code_beside_yes_and_no_is_a_gap(saved):
    answers = DATA.with_columns(x1=(pl.col("x1") > 3).cast(int))
    stored = blanked(answers.with_columns(x1=2 - pl.col("x1")), ["x1"], 0.02, value=5)
    result = regprism.split(saved(stored, x1={1: "Yes", 2: "No"}), "y")
    assert_same(result, regprism.split(blanked(answers, ["x1"], 0.02), "y"), ["coefficients"])
