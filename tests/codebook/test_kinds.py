"""Ratings, quantities, tick boxes and lists; and the same kinds from every sort of source."""

import numpy as np
import polars as pl
import pytest
from surveys import assert_same, blanked, ratings

import regprism
from regprism import InputError
from regprism.codebook import profile
from regprism.reading import source

DATA = ratings()
RNG = np.random.default_rng(0)
ROW = pl.int_range(400)


def kinds(data, **options):
    return dict(regprism.columns(data, **options).columns["name", "kind"].rows())


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("z", RNG.integers(0, 11, 400), "rating"),
        ("z", RNG.integers(-3, 4, 400), "rating"),
        ("z", RNG.choice([1, 2, 3, 4, 5, 99], 400), "rating"),
        ("z", RNG.integers(2, 11, 400) / 2, "rating"),
        ("Opening hours", RNG.integers(1, 6, 400), "rating"),
        ("Duration", RNG.integers(1, 6, 400), "rating"),
        ("z", RNG.integers(0, 2, 400), "yes/no"),
        ("z", RNG.integers(18, 90, 400), "quantity"),
        ("z", RNG.normal(size=400), "quantity"),
        ("z", RNG.poisson(1.2, 400), "quantity"),
        ("z", RNG.integers(1, 4, 400), "quantity"),
        ("AgeGroup", RNG.integers(1, 6, 400), "quantity"),
        ("How many times did you call?", RNG.integers(1, 6, 400), "quantity"),
        ("Household size", RNG.integers(1, 8, 400), "quantity"),
        ("z", [*RNG.integers(1, 11, 399), 810], "rating"),
        ("Please rank these - Staff", RNG.integers(1, 7, 400), "quantity"),
        ("EmployeeNumber", RNG.permutation(400), "id"),
        ("Survey year", RNG.integers(2020, 2024, 400), "date"),
        ("z", RNG.choice(["NA", "EU"], 400), "category"),
        ("z", RNG.choice(["Left", "Right"], 400), "category"),
        ("gender", RNG.integers(1, 3, 400), "category"),
        ("Duration", RNG.integers(60, 900, 400), "metadata"),
        ("Postcode", RNG.integers(1000, 9999, 400), "metadata"),
        ("Unnamed: 0", RNG.permutation(400), "id"),
        ("weight", ["#N/A", *map(str, RNG.random(399).round(3))], "weight"),
        ("z", RNG.choice(["Austin, TX", "Dallas, TX", "Reno, NV"], 400), "category"),
        ("z", [f"said {k}, and more" for k in range(400)], "text"),
    ],
)
def test_a_column_beside_a_battery(name, values, kind):
    assert kinds(DATA.with_columns(pl.Series(name, values)))[name] == kind


@pytest.mark.parametrize("tick", [1, 3, "x", "Yes", "App", True])
def test_a_blank_is_not_ticked(tick):
    ticked = pl.col("x1") > 3
    boxes, numbers = (
        DATA.with_columns(x1=each) for each in (pl.when(ticked).then(pl.lit(tick)), ticked)
    )
    result = regprism.split(boxes, "y")
    assert_same(result, regprism.split(numbers, "y"), ["coefficients"])
    assert result.predict(boxes).equals(regprism.split(numbers, "y").predict(numbers))


@pytest.mark.parametrize(
    ("options", "separator"),
    [
        (["Radio", "Email", "Web (ads, posts)"], ", "),
        (["Radio", "Email", "Web"], ";"),
        ("123", ","),
    ],
)
def test_a_list_of_options_is_a_term_for_each(options, separator, tmp_path):
    ticks = np.random.default_rng(1).random((400, 3)) < [0.6, 0.45, 0.3]
    cells = [separator.join(np.array(list(options))[row]) or None for row in ticks]
    DATA.with_columns(heard=pl.Series(cells)).write_csv(path := tmp_path / "a.csv")
    dummies = DATA.with_columns(
        pl.Series(f"heard: {o}", t) for o, t in zip(options, ticks.T, strict=True)
    )
    assert "heard" not in regprism.split(path, "y").roles["term"]
    result, expected = (
        regprism.split(path, "y", ["x1", "heard"]),
        regprism.split(dummies, "y", ["x1", "heard*"]),
    )
    assert result.coefficients["term"].equals(expected.coefficients["term"])
    assert result.coefficients["estimate"].to_list() == pytest.approx(
        expected.coefficients["estimate"]
    )
    assert result.predict(path)["fitted"].to_list() == pytest.approx(
        expected.predict(dummies)["fitted"]
    )
    assert set(regprism.drivers(path, "y", ["x1", "heard"], bootstrap=0).importance["term"]) == {
        "x1",
        "heard",
    }


@pytest.mark.parametrize("untick", ["-", "NA", "-99"])
def test_a_placeholder_is_not_ticked(untick):
    boxes = DATA.with_columns(x1=(pl.col("x1") > 3).replace_strict({True: "Yes", False: untick}))
    expected = regprism.split(DATA.with_columns(pl.col("x1") > 3), "y")
    assert_same(regprism.split(boxes, "y"), expected, ["coefficients"])


def test_yes_and_no_take_no_middle_from_another_question():
    data = {"a": ["Yes", "No", "Maybe"] * 20, "b": ["Yes", "No"] * 30}
    assert kinds(data) == {"a": "rating", "b": "yes/no"}


def test_priorities_are_for_what_can_be_rated():
    data = DATA.with_columns(km=pl.col("y") * 90 + ROW % 97, member=pl.col("x4") + ROW % 3 > 4)

    def advised(x, **options):
        table = regprism.drivers(data, "y", x, bootstrap=0, **options).importance
        return set(table.drop_nulls("priority")["term"])

    assert advised(["x1", "x2", "km", "member"]) == {"x1", "x2"}
    assert "km" in advised(["x1", "x2", "km"], scale={"km": (0, 600)})
    data = data.with_columns(pl.col("x1", "x2") > 3)
    assert advised(["x1", "x2", "km"]) == {"x1", "x2"}


def test_bare_codes_and_ends_leave_quantities_and_noes_alone():
    facts = {"late": ROW % 7 * 13, "member": ROW % 2}
    coded = blanked(DATA, ["x1"], 0.05, value=0).with_columns(**facts)
    expected = regprism.split(blanked(DATA, ["x1"], 0.05).with_columns(**facts), "y")
    assert_same(regprism.split(coded, "y", na=0), expected)
    assert_same(regprism.split(coded, "y", scale=(1, 5)), expected)


def test_kinds_overrides_the_codebook():
    data = DATA.with_columns(age=ROW % 5 + 1)
    assert kinds(data, kinds={"age": "rating", "x1": "quantity"}) == kinds(data) | {
        "age": "rating",
        "x1": "quantity",
    }
    with pytest.raises(InputError, match="yes/no"):
        kinds(data, kinds="age=number")


@pytest.mark.parametrize("how", ["csv", "lazy", "dask"])
def test_every_source_of_a_sorted_file_is_read_alike(how, monkeypatch, tmp_path):
    monkeypatch.setattr(profile, "ROWS", 60)
    words = {1: "Never", 2: "Rarely", 3: "Sometimes", 4: "Often", 5: "Always"}
    data = DATA.sort("y", "x1").with_columns(
        pl.col("x1").replace_strict(words),
        top=pl.col("y") > 3,
        late=pl.when((ROW > 200) & (ROW % 3 == 0)).then(1),
    )
    expected = regprism.split(data, "y", ["x*", "late"])
    assert regprism.columns(data, "y").columns["role"][-2:].to_list() == ["left out", "offered"]
    assert expected.roles["term"].to_list() == ["x1", "x2", "x3", "x4", "late"]
    monkeypatch.setattr(source, "BATCH_ROWS", 40)
    if how == "csv":
        data.write_csv(other := tmp_path / "a.csv")
    elif how == "dask":
        other = pytest.importorskip("dask.dataframe").from_pandas(data.to_pandas(), npartitions=9)
    else:
        other = data.lazy()
    found = regprism.split(other, "y", ["x*", "late"]).tables.as_polars()["coefficients"]
    assert found["estimate"].to_list() == pytest.approx(expected.coefficients["estimate"])
