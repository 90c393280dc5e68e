"""What the reader of a report on key drivers is told."""

import numpy as np
import polars as pl
import pytest

import regprism
from regprism.document import Bars, HeatMap

MEANS = {"staff": 2.5, "price": 3.9, "decor": 2.6, "music": 3.8}
SLOPES = {"staff": 0.6, "price": 0.52, "decor": 0.1, "music": 0.1}


def survey(n=1500, seed=0, means=MEANS, slopes=SLOPES):
    rng = np.random.default_rng(seed)
    x = {name: np.clip(np.round(rng.normal(mean, 1, n)), 1, 5) for name, mean in means.items()}
    y = 3.3 + sum(slope * (x[name] - means[name]) for name, slope in slopes.items())
    return pl.DataFrame({"y": np.clip(np.round(y + 0.7 * rng.normal(size=n)), 1, 5), **x})


def drivers(data, y="y", **options):
    return regprism.drivers(data, y, **{"bootstrap": 200, **options})


def finding(document, words):
    (found,) = (said for said in (*document.findings, *document.further) if words in said)
    return found


def body(document):
    return [chart for chart in document.charts if not chart.appendix]


def test_the_answer_names_the_leader_the_fix_and_the_gain_in_the_metric():
    data = survey()
    result = drivers(data, metric="top2")
    document = result.document
    assert document.findings[0] == f"{(data['y'] >= 4).mean():.0%} give 4 or 5 for “y”."
    assert document.findings[1].startswith("“staff” matters most")
    assert document.findings[2].startswith("Fix first: “staff”,")
    gain = result.gains.filter(term="staff", metric="top2")["expected"][0]
    assert document.findings[3].endswith(
        f"raise the share who give 4 or 5 by about {gain:.0f} points."
    )
    assert finding(document, "Keep up").startswith("Keep up: “price”,")
    bars, ranked = document.charts[0], result.importance.sort("rank")
    assert list(bars.categories) == ranked["term"].to_list()
    assert list(bars.series[0].upper) == ranked["share_upper"].to_list()


def test_a_bottom_box_is_lowered():
    assert "would lower the share who give 1 or 2" in " ".join(
        drivers(survey(), metric="bottom2").document.findings
    )


def test_twins_are_not_told_apart():
    twins = survey(400, means=dict.fromkeys("abcd", 3.2), slopes={"a": 0.4, "b": 0.4})
    document = drivers(twins).document
    assert "no clear leader" in document.findings[1]
    assert finding(document, "Fix ").startswith(
        ("Fix first: “a” and “b”,", "Fix first: “b” and “a”,")
    )


@pytest.mark.parametrize(("usual_wait", "fix"), [(4.1, "wait"), (1.9, "staff")])
def test_advice_is_the_right_way_round_for_a_driver_that_does_harm(usual_wait, fix):
    means = {"staff": 3.2, "wait": usual_wait, "decor": 3.6, "music": 3.6}
    data = survey(means=means, slopes={"staff": 0.5, "wait": -0.5, "decor": 0.1})
    document = drivers(data).document
    assert finding(document, "Fix ").startswith(f"Fix first: “{fix}”")
    assert "wait" in finding(document, "a lower value counts as better")


def test_noise_earns_no_advice():
    noise = pl.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 7)))
    document = drivers(noise, "column_0").document
    assert "no more than chance" in document.findings[1]
    told = [*document.findings, *document.further, *(chart.title for chart in document.charts)]
    assert not any("Fix" in text or "would raise" in text for text in told)


def test_everyone_comes_first_and_then_the_segments_with_their_differences_marked():
    odd = survey(600, 1, slopes=SLOPES | {"music": 0.7})
    data = pl.concat([survey(1200), odd]).with_columns(
        shop=pl.Series(np.repeat(["high", "low", "web"], 600))
    )
    document = drivers(data, by="shop").document
    assert document.findings[:3] == drivers(data).document.findings[:3]
    assert finding(document, "“music” matters more").startswith("“music” matters more in “web”")
    shares, ratings = (chart for chart in body(document) if isinstance(chart, HeatMap))
    assert shares.marks[shares.rows.index("music")][2] == "▲"
    assert shares.marks[shares.rows.index("decor")] == ["", "", ""]
    assert shares.columns == ratings.columns == ["high (n=600)", "low (n=600)", "web (n=600)"]

    result = drivers(data[:1200], by="shop")
    assert "What matters was not shown to differ by “shop”." in result.document.findings
    maps = [chart for chart in body(result.document) if isinstance(chart, HeatMap)]
    assert [("within chance" in m.caption, np.any(np.array(m.marks) != "")) for m in maps] == [
        (True, False)
    ] * 2
    assert "Importance by segment" in str(result)
    assert "Good ratings by segment" in str(result)


def test_a_segment_that_scores_lower_is_named():
    data = pl.concat([survey(), survey(500, 1).with_columns(y=(pl.col("y") - 1).clip(1, 5))])
    document = drivers(
        data.with_columns(shop=pl.Series(np.repeat(["town", "web"], [1500, 500]))), by="shop"
    ).document
    assert finding(document, " than in ").startswith("“y” is higher in “town” than in “web”")
    assert any(isinstance(chart, Bars) and chart.dots for chart in body(document))


def test_several_outcomes_share_one_picture():
    data = survey().with_columns(again=survey(slopes={"price": 0.7})["y"])
    document = drivers(data, ["y", "again"], x=list(MEANS)).document
    assert [said.split(" matters")[0] for said in document.findings[:2]] == [
        "“y”: “staff”",
        "“again”: “price”",
    ]
    (picture,) = body(document)
    assert list(picture.columns) == ["y", "again"]
    assert picture.marks[picture.rows.index("price")] == ["", "*"]


def test_bands_of_nps_bring_it_into_the_answer():
    data = survey().with_columns(y=2 * pl.col("y") - pl.int_range(pl.len()) % 2)
    result = drivers(data, levels="nps")
    nps = 100 * ((data["y"] >= 9).mean() - (data["y"] <= 6).mean())
    assert result.document.findings[0].endswith(f"NPS is {round(nps)}.")
    gain = result.gains.filter(term="staff", metric="nps")["expected"][0]
    assert f"(+{gain:.0f} points of NPS)" in finding(result.document, "“staff” one point better")


@pytest.mark.parametrize(("unhappy", "told"), [(6, False), (40, True)])
def test_shares_of_a_handful_of_unhappy_people_stay_out_of_the_body(unhappy, told):
    rng = np.random.default_rng(0)
    y = np.append(np.ones(unhappy), rng.choice([4, 5], 200 - unhappy))
    failed = np.where(y == 1, rng.integers(0, 3, 200), rng.integers(2, 12, 200))
    data = {"y": y, "age": failed + 20, "days": rng.integers(0, 40, 200)}
    document = drivers(data, x=["age", "days"], scale={"y": (1, 5)}, bootstrap=0).document
    assert finding(document, "Of those who give 1,")
    assert any("Of those who give 1," in said for said in document.findings) == told


@pytest.fixture(scope="module")
def many():
    """Six poorly rated drivers that matter, the first most, and twelve that do not."""
    slopes = {f"a{k}": 0.28 for k in range(6)} | {"a0": 0.5}
    means = dict.fromkeys(slopes, 2.6) | {f"b{k}": 3.0 + k / 10 for k in range(12)}
    return survey(3000, means=means, slopes=slopes)


def test_more_to_fix_than_can_be_named_is_counted_in_words(many):
    document = drivers(many).document
    said = finding(document, "Fix first")
    assert said.startswith("Fix first: a0, ")
    assert said.endswith("3 other drivers also matter and would bring a clear gain.")
    assert body(document)[2].title.startswith("Of 6 drivers worth fixing, a0, ")


def test_a_whole_question_is_spelled_out_once_in_the_findings(many):
    labels = {
        name: f"Question {name} " + "is very long indeed, " * 4 + name for name in many.columns
    }
    document = drivers(many, labels=labels).document
    assert [labels["a0"] in said for said in document.findings[:4]] == [False, True, False, False]
    assert document.findings[2].startswith("Fix first: that same driver, with the most to gain.")


def test_among_many_drivers_the_pictures_keep_to_those_that_matter(many):
    result = drivers(many)
    importance, gains, _, ratings = body(result.document)[:4]
    assert f"explain {result.model['r_squared'][0]:.0%} of why" in importance.caption
    assert sorted(gains.categories) == [f"a{k}" for k in range(6)]
    assert "minor drivers with no clear gain" in gains.caption
    assert sorted(ratings.categories) == sorted(importance.categories)


def test_two_drivers_are_not_called_the_top_ones_when_others_may_be():
    alike = dict.fromkeys("abcdef", 0.25)
    result = drivers(survey(200, means=dict.fromkeys(alike, 3.2), slopes=alike))
    assert (result.importance["rank_lower"] == 1).sum() > 3
    assert result.document.findings[1].endswith("ranks highest, but its lead is not clear.")
