"""What every report on a survey owes its reader."""

import re

import numpy as np
import polars as pl
import pytest
from surveys import blanked, ratings, weights

import regprism
from regprism.document import HeatMap

STEM = "Thinking about your last visit, how satisfied were you with "
TOPICS = ["the staff", "the prices", "the choice", "the parking"]
ROW = pl.int_range(600)
SURVEY = (
    blanked(ratings(600), ["x1", "x2"], 0.15)
    .rename({f"x{k + 1}": f"{STEM}{topic}?" for k, topic in enumerate(TOPICS)})
    .with_columns(
        w=weights(600), year=2023 + ROW % 2, shop=pl.Series(["town", "web", "mall"] * 200)
    )
)
CALLS = {"split": {}, "drivers": {"bootstrap": 100}, "change": {"between": "year"}}
AGREEMENT = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"]
SATISFACTION = ["Very dissatisfied", "Dissatisfied", "Neutral", "Satisfied", "Very satisfied"]


@pytest.mark.parametrize("by", [None, "shop"])
@pytest.mark.parametrize("analysis", CALLS)
def test_the_body_is_short_and_for_the_client(analysis, by):
    run = getattr(regprism, analysis)
    document = run(SURVEY, "y", "Thinking*", weights="w", by=by, **CALLS[analysis]).document
    pictures = [each for each in (*document.charts, *document.tables) if not each.appendix]
    assert 1 <= len(document.findings) <= 5
    assert len(" ".join([*document.findings, *document.caveats]).split()) <= 120
    assert len(" ".join(document.method).split()) <= 110
    told = [document.title, document.scope, *document.findings, *document.caveats, *document.method]
    told += [text for each in pictures for text in (each.title, each.caption)]
    assert not [text for text in told if re.search(rf'"|`|--|null|Pratt|ridge|{STEM}', text)]
    assert f"{STEM}the staff?" in document.key.values()


@pytest.mark.parametrize(
    ("question", "words", "metric", "said"),
    [
        ("Overall", SATISFACTION, "top2", "are satisfied"),
        ("Overall", SATISFACTION, "top1", "answer “Very satisfied” for “Overall”"),
        ("Satisfaction", [1, 2, 3, 4, 5], "top2", "are satisfied"),
        ("I like it", AGREEMENT, "top2", "agree"),
        ("Would you return?", ["No"] * 3 + ["Yes"] * 2, "mean", "say yes to “Would you return”"),
        ("7. Do you own a car?", ["No"] * 3 + ["Yes"] * 2, "mean", "say yes to “Do you own a car”"),
        ("Job dissatisfaction", [False] * 3 + [True] * 2, "mean", "report job dissatisfaction"),
        ("Churned", ["No"] * 3 + ["Yes"] * 2, "mean", "have churned"),
    ],
)
def test_the_score_is_in_the_outcomes_own_words(question, words, metric, said):
    data = ratings()
    share = (data["y"] >= (5 if metric == "top1" else 4)).mean()
    data = data.with_columns(pl.Series(words).gather(data["y"] - 1).alias(question)).drop("y")
    call = {"metric": metric, "bootstrap": 0, "higher_is_better": True}
    document = regprism.drivers(data, question, **call).document
    assert f"{share:.0%} {said}." in document.findings


def test_the_body_names_a_driver_that_was_asked_for_and_is_left_out():
    data = blanked(ratings(300), ["x1"], 0.8).rename({"x1": "Parking"})
    asked = regprism.split(data, "y", ["Parking", "x2"]).document
    assert "Left out: “Parking” (too few answers)." in asked.caveats
    assert not any("Parking" in said for said in regprism.split(data, "y").document.caveats)


def test_outcomes_of_one_label_are_told_apart():
    data = ratings(300).with_columns(z=pl.col("y").reverse())
    document = regprism.split(
        data, ["y", "z"], "x*", labels={"y": "Liking", "z": "Liking"}
    ).document
    assert document.charts[0].columns == ["Liking (1)", "Liking (2)"]


@pytest.mark.parametrize(
    "groups",
    [
        ["Under 18", "18-24", "25-64", "65+"],
        ["bis 999", "1.000 bis 9.999", "10.000 und mehr"],
        ["Never", "Sometimes", "Always"],
        ["Low", "Medium", "High"],
        ["Class 2", "Class 10", "Class 11"],
    ],
)
def test_segments_with_an_order_of_their_own_keep_it(groups):
    data = ratings(600).with_columns(group=pl.Series(groups).gather(np.arange(600) % len(groups)))
    charts = regprism.drivers(data, "y", "x*", by="group", bootstrap=0).document.charts
    (dots,) = (chart.categories for chart in charts if getattr(chart, "dots", False))
    columns = next(chart.columns for chart in charts if isinstance(chart, HeatMap))
    for names in (dots, columns):
        assert [name.partition(" (n")[0] for name in names] == groups


def test_other_segments_are_drawn_from_the_highest_score_down():
    data = ratings(600)
    mood = data["y"].to_numpy() + np.random.default_rng(0).normal(size=600)
    data = data.with_columns(
        shop=np.array(["mall", "web", "town"])[mood.argsort().argsort() // 200]
    )
    charts = regprism.drivers(data, "y", "x*", by="shop", bootstrap=0).document.charts
    (dots,) = (chart.categories for chart in charts if getattr(chart, "dots", False))
    assert [name.split()[0] for name in dots] == ["town", "web", "mall"]


def test_a_segment_that_is_a_yes_is_named_with_its_question_in_any_language():
    data = ratings(600)
    lucky = data["y"].to_numpy() + np.random.default_rng(0).normal(size=600) > data["y"].mean()
    data = data.with_columns(Stammkunde=np.where(lucky, "Ja", "Nein"))
    document = regprism.drivers(data, "y", "x*", by="Stammkunde", bootstrap=0).document
    told = " ".join([*document.findings, *document.further])
    assert "higher in “Stammkunde” Ja than in “Stammkunde” Nein" in told
