"""Other people's surveys, from the outcome's name alone."""

import pytest

import regprism


@pytest.mark.parametrize(
    ("file", "y", "ratings", "better"),
    [
        ("dete_exit.csv", "Job dissatisfaction", 21, "low"),
        ("starbucks_forms.csv", "Will you continue buying at Starbucks?", 8, "high"),
        ("displayr_mobiles_nps.sav", "Q8", 10, "high"),
        ("displayr_colas_stacked.sav", "q4", 1, "high"),
        ("austin_airport.csv", "Overall satisfaction", 34, "high"),
    ],
)
def test_the_ratings_and_the_good_end(shared, file, y, ratings, better):
    table = regprism.columns(shared / "data/surveys" / file).columns
    assert table.filter(kind="rating").height == ratings
    assert table.filter(name=y)["better"].item() == better


def test_love_is_scored_above_like(shared):
    levels = regprism.split(shared / "data/surveys/displayr_colas_stacked.sav", "q4").levels
    assert levels["label"].to_list()[-2:] == ["Like", "Love"]
