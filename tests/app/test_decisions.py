"""What the app proposes, and what its controls do to the result, without a browser."""

import numpy as np
import polars as pl
import pytest
from app_data import RATED, WORDED, WORDS, long_book, survey, trial, worded_survey

import regprism

pytestmark = pytest.mark.usefixtures("no_pictures")

DOSES = pl.DataFrame({"nitrogen": [0, 50, 100, 150] * 3, "yield": np.linspace(3, 9, 12)})


@pytest.mark.parametrize(
    ("table", "question"),
    [
        (survey(), "drivers"),
        (survey().rename({"region": "site", "age": "How would you rate the app?"}), "drivers"),
        (trial(), "trend"),
        (trial().drop("site"), "trend"),
        (trial(sites=["North", "South"]), "series"),
        (trial(years=[2023, 2024]), "series"),
        (DOSES, "poly"),
        (DOSES.with_columns(block=np.repeat([1, 2, 3], 4)), "poly"),
    ],
)
def test_the_question_that_a_file_suggests(app, table, question):
    assert app.open(table).study["analysis"] == question


def test_each_column_is_proposed_for_its_own_role(app):
    roles = {"y": "yield", "entry": "entry", "block": "rep"}
    app.open(trial(["North", "South"], [2023, 2024]))
    assert app.options == roles | {"site": "site", "year": "year"}
    assert app.open(DOSES).options == {"y": "yield", "x": "nitrogen"}
    empty = survey().insert_column(0, pl.lit(None).alias("overall remarks"))
    assert app.open(empty).options == {"y": "overall"}
    assert app.do("ask", analysis="change").options == {"y": "overall", "between": "wave"}


def test_doses_and_the_marks_of_checks_are_offered_and_years_are_kept_apart(app):
    plots = pl.concat(trial().with_columns(nitrogen=dose) for dose in (0, 60, 120))
    marks = pl.when(entry="A").then(pl.lit("check")).otherwise(pl.lit("line"))
    app.open(plots.with_columns(type=marks))
    assert (app.options["factors"], app.options["checks"]) == ("nitrogen", {"type": ["check"]})
    assert "checks" not in app.correct("assign", ["type"], None).options
    assert app.correct("assign", ["type"], "checks").options["checks"] == {"type": ["check"]}
    app.open(trial(years=[2023, 2024])).do("afresh")
    assert app.do("ask", analysis="trend").options["by"] == "year"


def test_each_file_is_a_wave_though_their_columns_differ(app):
    first, second = survey().drop("wave"), survey(1).drop("wave", "age")
    app.send("data", {"2024.csv": first.write_csv(), "2025.csv": second.write_csv()})
    assert (app.study["analysis"], app.options["between"]) == ("change", "file")
    assert app.client.get("/values?column=file").json == [["2024", 240], ["2025", 240]]
    change = second["overall"].mean() - first["overall"].mean()
    assert app.do("run").result.changes["estimate"][0] == pytest.approx(change)


def test_the_control_for_the_good_end_decides_which_entry_leads(app):
    app.open(trial())
    for end, other, leader in [("low", "high", "A"), ("high", "low", "C"), ("low", "high", "A")]:
        app.correct("turn", ["yield"], end).do("run")
        assert app.result.means.sort("rank")["entry"][0] == leader
        assert f"{other}er_is_better" not in app.options
        assert [trait["better"] for trait in app.study["review"]["traits"]] == [end]


@pytest.mark.parametrize("end", ["low", "high"])
def test_a_card_shows_the_good_end_that_was_chosen(app, end):
    app.open(survey()).correct("turn", ["price"], end)
    ends = {item["name"]: item["better"] for item in app.card("price")["items"]}
    used = regprism.columns(survey(), **app.options).columns
    assert ends["price"] == end
    assert ends.items() <= dict(used["name", "better"].rows()).items()


def test_a_card_counts_its_answers_and_ticks_what_the_run_uses(app):
    data = survey()
    card = app.open(data).card("staff")
    cells = data.select(item["name"] for item in card["items"]).to_numpy()
    assert [(row["score"], row["n"]) for row in card["answers"]] == [
        (score, (cells == score).sum()) for score in range(1, 6)
    ]
    for columns, used in [([], True), (["price"], False), (["age"], True)]:
        review = app.correct("use", columns, used).do("run").study["review"]
        items = [*(i for card in review["cards"] for i in card["items"]), *review["columns"]]
        terms = app.result.importance["term"].to_list()
        assert [item["name"] for item in items if item["used"]] == terms
    assert terms == ["staff", "speed", "age"]
    assert "needs a driver" in app.refusal("correct", how="use", columns=terms, value=False)


def test_a_cards_counts_follow_the_filter_and_its_answers_stay(app):
    def counts(**conditions):
        app.set(where=[{"column": c, "conditions": own} for c, own in conditions.items()])
        return [(row["answer"], row["n"]) for row in app.card("fit_1")["answers"]]

    data = worded_survey()
    app.open(data).correct("reorder", WORDED, WORDS)
    kept = data.filter(pl.col("age") >= 30, region="West").select(WORDED).to_numpy()
    expected = [(word, (kept == word).sum()) for word in WORDS]
    assert counts(age={">=": ["30"]}, region={"=": ["West"]}) == expected
    assert counts(**{name: {"!=": WORDS[:1]} for name in WORDED})[0] == (WORDS[0], 0)
    a_few_people = {"age": {"=": [str(data["age"][0])]}, "wave": {"=": ["2023"]}}
    for too_few in (a_few_people, {"age": {">=": ["200"]}}):
        assert counts(**too_few) == counts()


@pytest.mark.parametrize("order", [WORDS, WORDS[::-1], [WORDS[1], WORDS[0], WORDS[2]]])
def test_answers_are_scored_in_the_order_that_they_were_put(app, order):
    data = worded_survey()
    app.open(data).correct("reorder", WORDED, order)
    assert [row["answer"] for row in app.card("fit_1")["answers"]] == order
    app.do("ask", analysis="split").set(x=["fit_1"]).correct("turn", ["overall", "fit_1"], "high")
    slope = np.polyfit(data["fit_1"].replace_strict(order, [1, 2, 3]), data["overall"], 1)[0]
    assert app.do("run").result.coefficients["estimate"][1] == pytest.approx(slope)


def test_an_answer_with_a_comma_can_be_marked_and_taken_back(app):
    def scores():
        return {row["answer"]: row["score"] for row in app.card("fit_1")["answers"]}

    app.open(worded_survey()).correct("reorder", WORDED, WORDS).correct("mark", WORDED, WORDS[1])
    assert scores() == dict(zip(WORDS, [1, None, 3], strict=True))
    app.correct("unmark", WORDED, WORDS[1])
    assert scores() == dict(zip(WORDS, [1, 2, 3], strict=True))
    app.correct("mark", WORDED, WORDS[1]).correct("reorder", WORDED, WORDS[::-2])
    app.correct("unmark", WORDED, WORDS[1])
    assert scores() == dict(zip(WORDS, [3, 4, 1], strict=True))


def test_what_the_codebook_takes_for_no_answer_can_be_given_a_score(app):
    agree = np.array(["Disagree", "Neutral", "Agree", "Don't know"])
    data = survey().with_columns(**{n: agree[np.minimum(survey()[n] - 1, 3)] for n in RATED})
    assert app.open(data).card("staff")["answers"][-1]["score"] is None
    app.correct("reorder", RATED, list(agree[2::-1]))
    assert [row["score"] for row in app.card("staff")["answers"]] == [1, 2, 3, None]
    app.correct("unmark", RATED, "Don't know")
    assert [row["score"] for row in app.card("staff")["answers"]] == [1, 2, 3, 4]


def test_a_code_for_no_answer_touches_its_own_battery_alone(app):
    random = np.random.default_rng(0)
    data = survey().with_columns(likely=random.integers(0, 11, 240))
    data = data.with_columns(
        pl.when(pl.col("age") < 22).then(6).otherwise(n).alias(n) for n in RATED
    )
    app.open(data).correct("mark", RATED, "6").correct("use", ["likely"], True).set(missing="drop")
    assert app.options["na"] == {name: ["6"] for name in RATED}
    assert app.do("run").result.model["n"][0] == (data["age"] >= 22).sum()


def test_a_kind_that_cannot_be_is_kept_and_explained(app):
    app.open(survey()).correct("declare", ["region"], "yes/no")
    review = app.study["review"]
    items = [*(item for card in review["cards"] for item in card["items"]), *review["columns"]]
    (region,) = (item for item in items if item["name"] == "region")
    assert region["declared"] == "yes/no"
    assert region["refusal"]
    assert len(app.correct("declare", ["region"], "rating").card("region")["answers"]) == 3


def test_a_filter_by_ticks_and_range_keeps_those_rows(app):
    data = survey()
    ticked = {"column": "region", "conditions": {"=": ["South, far", "West"]}}
    aged = {"column": "age", "conditions": {">=": ["30"], "<=": ["60"]}}
    app.open(data).set(where=[ticked, aged, {"column": "wave", "conditions": {}}]).do("run")
    kept = data.filter(pl.col("region") != "North", pl.col("age").is_between(30, 60))
    assert app.result.model["n"][0] == kept.height
    assert "`" not in str(app.set(exclude=["price"]).study["review"])


def test_an_outcome_is_never_its_own_driver_and_waves_go_with_their_column(app):
    app.open(survey()).set(x=RATED).set(y=["staff"])
    assert app.options["x"] == ["price", "speed"]
    app.do("ask", analysis="change").set(compare=["2023", "2025"]).set(between=["region"])
    assert "compare" not in app.options


def test_a_column_has_one_role_in_a_field_book(app):
    app.open(trial()).correct("assign", ["moisture"], "y").correct(
        "assign", ["yield"], "covariates"
    )
    assert (app.options["y"], app.options["covariates"]) == ("moisture", "yield")


@pytest.mark.parametrize("sites", [["North"], ["North", "South"]])
def test_a_long_field_book_is_taken_by_its_traits(app, sites):
    def offered():
        return {field["name"]: field["traits"] for field in app.study["fields"] if field["traits"]}

    assert app.open(long_book(sites)).options["by"] == "trait"
    options = ["index", "require", "transform", "lower_is_better", "higher_is_better"]
    assert offered() == {name: ["moisture", "yield"] for name in options}
    app.correct("turn", ["moisture"], "low").do("select")
    assert app.options["index"] == {"moisture": -1, "yield": 1}
    assert [trait["name"] for trait in app.study["play"]["traits"]] == ["moisture", "yield"]
    app.do("afresh").set(where=[{"column": "trait", "conditions": {"!=": ["moisture"]}}])
    assert app.do("select").result.response["trait"].to_list() == ["yield"]


def test_a_wide_field_books_segments_are_no_traits(app):
    app.open(trial(["North", "South"]).with_columns(trait=pl.lit("Bt"))).do("ask", analysis="trend")
    assert app.options["by"] == "site"
    assert not any(field["traits"] for field in app.study["fields"])


def test_a_suspect_is_set_aside_or_kept_by_its_tick(app):
    data = trial(entries="ABCDEFGH")
    data[4, "yield"] *= 10

    def ticks():
        return [(row["record"], row["set_aside"]) for row in app.study["review"]["suspects"]]

    assert app.open(data).do("run") and ticks() == [(5, True)]
    for aside in (False, True):
        app.do("correct", how="set_aside", record=5, value=aside)
        assert ticks() == [(5, aside)]
        assert app.do("run").result.suspects.filter(record=5)["set_aside"].to_list() == [aside]
    assert app.open(data, "next.csv").options["set_aside"] == "none"  # without the record


def test_a_report_is_withheld_once_a_choice_has_changed(app):
    app.open(trial()).do("run")
    assert app.client.get("/download/json").status_code == 200
    assert app.client.get("/download/json?report=another").status_code == 422
    app.correct("turn", ["yield"], "low")
    assert app.client.get("/download/json").status_code == 422


def test_the_command_names_the_users_file_for_each_shell(app):
    app.open(trial(), "Trial #2 [final]: it's.csv").set(title="At $25").do("run")
    lines = dict(app.study["report"]["commands"])
    assert lines["cmd"].startswith('regprism trend "Trial #2 [final]: it\'s.csv" ')
    assert '--title "At $25"' in lines.pop("cmd")
    assert all("--title 'At $25'" in line for line in lines.values())
    assert all(shell in "".join(lines) for shell in ("PowerShell", "bash"))


def test_messages_name_controls_and_the_users_own_files(app):
    app.send("data", {"what?.csv": b"\x89PNG\r\n\x1a\n" + bytes(99)})
    (problem,) = app.state["opening"]["stopped"]["problems"]
    assert "what?.csv" in problem["message"]
    assert str(app.workspace.folder) not in problem["message"]
    app.open(survey())
    assert app.refusal("set", values={"confidence": 95}).startswith("“Confidence” must be between")
    app.do("ask", analysis="change").set(min_n=100).do("run")
    (problem,) = app.study["stopped"]["problems"]
    assert "(“Smallest segment”)" in problem["message"]
    assert "`" not in "".join(app.go_on().result.notes)


def test_sliders_give_the_gain_of_a_new_run_without_one(app, monkeypatch):
    key = app.open(survey()).do("run").study["report"]["key"]
    lift = {"staff": 0.5, "price": 1}
    gains = regprism.drivers(survey(), "overall", lift=lift).gains.filter(term="scenario")
    monkeypatch.setattr("regprism.app.tasks.Call.run", None)
    rules = [{"columns": [name], "value": points} for name, points in lift.items()]
    assert app.client.post(f"/play/{key}", json={"lift": rules}).json["gains"] == gains.to_dicts()
    assert app.study["play"]["values"] == {"lift": rules}


def test_sliders_change_who_advances(app):
    app.open(trial(entries="ABCDEFGHIJ")).set(y=["yield", "moisture"]).correct(
        "turn", ["moisture"], "low"
    )
    key = app.do("select").study["report"]["key"]
    assert app.options["index"] == {"yield": 1, "moisture": -1}

    def advancing(weight, require=None):
        values = {"index": [{"columns": ["yield"], "value": weight}], "require": require}
        values["keep"] = {"amount": 2, "percent": False}
        entries = app.client.post(f"/play/{key}", json=values).json["entries"]
        return [row["entry"] for row in entries if row["decision"] == "advance"]

    assert (advancing(1), advancing(-1)) == (["J", "I"], ["A", "B"])
    assert advancing(1, [{"column": "moisture", "conditions": {"<=": [17.25]}}]) == ["E", "D"]
