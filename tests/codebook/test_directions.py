"""Which end is the good one, and that the advice follows it."""

import polars as pl
import pytest
from surveys import assert_same, ratings

import regprism
from regprism import InputError

# The strongest driver is also rated the lowest, so it is the one to fix.
DATA = ratings(600).with_columns((pl.col("x1") - 1).clip(1))
HAPPY = pl.col("y") > 3
SATISFIED = dict(enumerate(["Very poor", "Poor", "Fair", "Good", "Very good"], 1))


def analysed(data, y="y", **options):
    return regprism.drivers(data, y, bootstrap=0, **options)


def asked(data, y="y", **options):
    """The one question that stops the run."""
    with pytest.raises(InputError) as raised:
        analysed(data, y, **options)
    (problem,) = raised.value.problems
    return problem


def advice(result):
    return dict(result.importance["term", "priority"].rows())


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Churned", "No", "Yes"),
        ("Attrition", 0, 1),
        ("Would return", "Yes", "No"),
        ("status", "Retained", "Churned"),
        ("status", "Existing Customer", "Attrited Customer"),
        ("result", "satisfied", "neutral or dissatisfied"),
        ("flag", "No", "Yes"),
    ],
)
def test_advice_follows_the_good_answer_of_two(name, good, bad):
    two = DATA.select(pl.exclude("y"), HAPPY.replace_strict({True: good, False: bad}).alias(name))
    expected = advice(analysed(DATA.with_columns(y=HAPPY)))
    assert advice(analysed(two, name)) == expected
    assert expected["x1"] == "fix first"


@pytest.mark.parametrize(("good", "bad"), [("Alpha", "Beta"), ("Beta", "Alpha")])
def test_an_outcome_in_two_unknown_words_is_asked_about_unless_worded_ratings_tell(good, bad):
    two = DATA.with_columns(y=HAPPY.replace_strict({True: good, False: bad}))
    expected, first = advice(analysed(DATA.with_columns(y=HAPPY))), asked(two).fixes[0]
    assert f'"{good}" is better' in first.label
    assert advice(analysed(two, **first.options)) == expected
    assert advice(analysed(two.with_columns(pl.col("^x.*$").replace_strict(SATISFIED)))) == expected


@pytest.mark.parametrize("words", [("Stayed", "Left"), ("Alpha", "Beta")])
def test_two_words_are_coded_alike_whichever_is_commoner(words):
    for cut in (1, 4):
        two = DATA.with_columns(y=(pl.col("y") > cut).replace_strict([False, True], words))
        assert regprism.split(two, "y", higher_is_better=True).levels["label"].to_list() == [*words]


def test_labelled_drivers_show_which_way_a_bare_outcome_runs():
    worded = DATA.with_columns(pl.col("^x.*$").replace_strict(SATISFIED))
    turned = analysed(worded.with_columns(y=6 - pl.col("y")))
    assert advice(turned) == advice(analysed(worded))
    assert any("the low end" in note and "as the ratings show" in note for note in turned.notes)


def test_a_statement_that_it_is_bad_to_agree_with_runs_downwards():
    agree = ["Strongly agree", "Agree", "Neutral", "Disagree", "Strongly disagree"]
    result = analysed(DATA.with_columns(pl.col("x1").replace_strict(range(1, 6), agree)))
    assert result.importance.filter(term="x1")["better", "priority"].row(0) == ("low", "fix first")


@pytest.mark.parametrize(("name", "turned"), [("y", True), ("Likelihood to cancel", False)])
def test_an_outcome_that_runs_against_the_ratings_is_asked_about(name, turned):
    data = DATA.select(pl.exclude("y"), (6 - pl.col("y") if turned else pl.col("y")).alias(name))
    option = {"lower_is_better" if turned else "higher_is_better": [name]}
    assert option in [fix.options for fix in asked(data, name).fixes]
    assert advice(analysed(data, name, **option)) == advice(analysed(DATA))


def test_a_battery_that_starts_at_its_best_is_turned_by_the_first_fix():
    upright = DATA.with_columns(y=ratings(600, points=10)["y"])
    data = upright.with_columns((6 - pl.col(name)).alias(name) for name in DATA.columns[1:])
    result = analysed(data, **asked(data).fixes[0].options)
    assert set(result.importance["better"]) == {"low"}
    assert advice(result) == advice(analysed(upright))


def test_a_driver_whose_labels_contradict_its_link_is_asked_about():
    data = DATA.with_columns(x4=(6 - pl.col("x4")).replace_strict(SATISFIED))
    data = data.with_columns(pl.col("y").replace_strict(SATISFIED))
    ends = [
        analysed(data, **fix.options).importance.filter(term="x4")["better"].item()
        for fix in asked(data).fixes
    ]
    assert ends == ["high", "low"]


def test_a_fix_keeps_the_good_ends_that_were_given():
    data = DATA.with_columns(y=6 - pl.col("y"), wait=pl.col("x1").shuffle(0))
    for fix in asked(data, lower_is_better="wait").fixes:
        assert "wait" in fix.options["lower_is_better"]


def test_the_option_turns_the_advice_and_not_the_numbers():
    turned = DATA.with_columns(y=6 - pl.col("y"))
    said = regprism.split(turned, "y", lower_is_better=True)
    assert_same(said, regprism.split(turned, "y", higher_is_better=True), ["coefficients"])


def test_a_column_cannot_have_two_good_ends():
    options = {"lower_is_better": ["x1"], "higher_is_better": ["x*"]}
    with pytest.raises(InputError, match="both") as raised:
        analysed(DATA, **options)
    result = analysed(DATA, **options | raised.value.options)
    assert result.importance.filter(term="x1")["better"][0] == "low"


def test_bare_ratings_do_not_outvote_worded_ones():
    agree = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    data = DATA.with_columns(
        pl.col("x1", "x2").replace_strict(range(1, 6), agree),
        *((6 - pl.col(n)).alias(n) for n in ("y", "x3", "x4")),
    )
    assert asked(data).column == "y"
    assert advice(analysed(data, lower_is_better=True)) == advice(analysed(DATA))
