"""Wide grids, paired by their names and their labels."""

import polars as pl
import pyreadstat
import pytest
from surveys import assert_same, ratings

import regprism
from regprism import InputError

BRANDS = {
    "Coke": ratings(80, 2, seed=1),
    "Coke Zero": ratings(80, 2, seed=2),
    "Fanta": ratings(80, 2, seed=3),
}
NAMED = {"y": "Q2_{item}", "stack": "Q9_{item}_{driver}"}


def slopes(brands=BRANDS):
    return regprism.split(pl.concat(BRANDS[each] for each in brands), "y").coefficients["estimate"]


@pytest.fixture
def saved(tmp_path):
    def save(outcomes, codes=None):
        """`outcomes` gives each outcome column's label, and the brand that it really is about."""
        columns, labels = {}, {}
        for item, (brand, frame) in enumerate(BRANDS.items(), 1):
            for driver, trait in enumerate(["Tasty", "Cheap"], 1):
                name = f"Q9_{item}_{driver}"
                columns[name], labels[name] = frame[f"x{driver}"], f"{trait} - {brand}"
        for item, (label, brand) in enumerate(outcomes.items(), 1):
            columns[f"Q2_{item}"], labels[f"Q2_{item}"] = BRANDS[brand]["y"], f"Liking of {label}"
        path, frame = tmp_path / "grid.sav", pl.DataFrame(columns).cast(pl.Float64)
        pyreadstat.write_sav(frame, path, column_labels=labels, variable_value_labels=codes)
        return path

    return save


def test_items_are_paired_by_label_whatever_their_numbers(saved):
    path = saved({"Fanta": "Fanta", "Sprite": "Coke", "Coke Zero": "Coke Zero", "Coke": "Coke"})
    result = regprism.split(path, **NAMED)
    assert result.coefficients["estimate"].to_list() == pytest.approx(slopes())
    assert result.coefficients["label"].to_list()[1:] == ["Tasty", "Cheap"]
    assert regprism.split(path, **NAMED, by="item").model["segment"].to_list() == list(BRANDS)
    by_labels = regprism.split(path, "Liking of {item}", stack="{driver} - {item}")
    assert by_labels.coefficients["estimate"].to_list() == pytest.approx(slopes())


def test_an_item_with_no_outcome_is_left_out(saved):
    result = regprism.split(saved({"Coke": "Coke", "Fanta": "Fanta"}), **NAMED)
    assert result.coefficients["estimate"].to_list() == pytest.approx(slopes(["Coke", "Fanta"]))
    assert any('no outcome: "Coke Zero"' in note for note in result.notes)


def test_labels_that_contradict_each_other_stop_the_run(saved):
    path = saved({"Coke": "Coke", "Coke Zero": "Coke Zero", "Orange": "Fanta"})
    with pytest.raises(InputError, match='"Fanta" and "Orange"') as raised:
        regprism.split(path, **NAMED)
    for fix, brands in zip(
        raised.value.problems[0].fixes, (["Coke", "Coke Zero"], BRANDS), strict=True
    ):
        found = regprism.split(path, **NAMED, **fix.options).coefficients["estimate"]
        assert found.to_list() == pytest.approx(slopes(brands))


def test_an_answer_with_two_codes_stops_the_run(saved):
    codes = {"Q2_1": {1: "Poor", 5: "Good"}, "Q2_3": {1: "Good", 5: "Poor"}}
    path = saved({each: each for each in BRANDS}, codes)
    with pytest.raises(InputError, match="cannot be stacked") as raised:
        regprism.split(path, **NAMED)
    assert regprism.split(path, **NAMED, **raised.value.options).model["n"][0] == 160


def test_a_worded_grid_equals_its_numbers_and_takes_labels():
    wide = pl.DataFrame(
        {
            f"{name}, {brand}".removeprefix("y, "): frame[name]
            for brand, frame in BRANDS.items()
            for name in frame.columns
        }
    )
    words = dict(enumerate(["Poor", "Fair", "Good", "Very good", "Excellent"], 1))
    call = {"y": "{item}", "stack": "{driver}, {item}", "labels": {"x1": "Taste"}}
    result = regprism.split(wide.select(pl.all().replace_strict(words)), **call)
    assert_same(result, regprism.split(wide, **call), ["coefficients"])
    assert result.coefficients["label"][1] == "Taste"
