"""No work is lost, and what is shown is what runs."""

import threading

import polars as pl
import pytest
from app_data import RATED, survey, trial, workbook

import regprism
from regprism.progress import progress

pytestmark = pytest.mark.usefixtures("no_pictures")

CHOSEN = {"y": "overall", "x": RATED, "by": "region", "labels": {"staff": "People"}}


@pytest.fixture
def worked(app):
    app.open(survey()).set(x=RATED, by=["region"]).correct("rename", ["staff"], "People")
    assert app.do("run").options == CHOSEN
    return app


def job_of(app):
    return {"job.toml": app.client.get("/download/toml").data}


def test_a_file_that_cannot_be_read_replaces_nothing(worked):
    before = worked.study
    worked.send("data", {"photo.png": b"\x89PNG\r\n\x1a\n" + bytes(99)})
    assert worked.state["opening"]["stopped"]
    assert worked.study == before
    assert worked.do("give-up").state["opening"] is None


def test_an_unrelated_file_starts_afresh_and_can_be_taken_back(worked):
    before = worked.study
    assert worked.open(trial(), "trial.csv").study["analysis"] == "trend"
    assert (worked.state["earlier"], "labels" in worked.options) == ("data.csv", False)
    assert worked.do("back").study == before


def test_the_next_wave_keeps_the_choices_that_still_apply(worked):
    assert worked.open(survey(1), "wave2.csv").options == CHOSEN
    assert worked.study["report"] is None
    worked.open(survey(2).drop("staff", "region"), "wave3.csv")
    assert worked.options == {"y": "overall", "x": RATED[1:]}
    assert 'lacks "staff" and "region"' in worked.state["notice"]


def test_a_cancelled_run_keeps_the_finished_report(worked, monkeypatch):
    key, cancelled = worked.study["report"]["key"], threading.Event()

    def slow(call):
        cancelled.wait(60)
        with progress("Fitting"):
            raise AssertionError("it went on")

    monkeypatch.setattr("regprism.app.study.Report.of", slow)
    assert worked.refusal("run") is None
    assert worked.refusal("cancel") is None
    cancelled.set()
    assert worked.study["cancelled"]
    assert (worked.study["report"]["key"], worked.study["report"]["current"]) == (key, True)


def test_a_job_repeats_on_the_next_file_and_can_be_closed(worked, tmp_path):
    job = job_of(worked)
    worked.open(trial()).send("job", job)
    assert worked.study["analysis"] == "trend"  # until a file fits the job
    worked.open(survey(1)).do("run")
    assert worked.result.importance.equals(regprism.drivers(survey(1), **CHOSEN).importance)
    assert worked.study["job"] == "job.toml"
    assert (worked.do("afresh").options, worked.study["job"]) == ({"y": "overall"}, None)


def test_a_job_that_lacks_a_column_offers_to_go_on_without_it(worked):
    worked.send("job", job_of(worked)).open(survey(1).drop("price"), "next.csv")
    (problem,) = worked.state["opening"]["stopped"]["problems"]
    assert ('"price"' in problem["message"], problem["fixes"]) == (True, ["Go on without it"])
    assert worked.study["files"] == ["data.csv"]
    assert set(worked.go_on().do("run").result.importance["term"]) == {"staff", "speed"}


def test_rows_that_were_set_aside_stay_with_their_own_file(app):
    app.send("job", {"job.toml": 'format = 1\nanalysis = "trend"\ny = "yield"'}).open(trial())
    app.set(set_aside={"level": "suspect", "records": [5]})
    assert app.open(trial(), "next.csv").options["set_aside"] == "suspect"


def test_a_job_that_waits_can_be_closed_and_a_senseless_one_is_not_opened(app):
    job = 'format = 1\nanalysis = "split"\ny = "a"\n'
    assert app.send("job", {"old.toml": job}).state["job"] == "old.toml"
    assert app.do("afresh").open(survey()).options == {"y": "overall"}
    key = app.client.put("/upload?name=bad.toml", data=job + "confidence = 95").json["key"]
    assert "Confidence" in app.refusal("job", keys=[key])


def test_a_page_that_missed_a_change_can_neither_set_nor_run(worked):
    seen = worked.state["version"]
    worked.set(metric="top2")
    assert "had changed" in worked.refusal(f"run?version={seen}")
    assert "had changed" in worked.refusal(f"set?version={seen}", values={"x": ["age"]})
    assert worked.refusal(f"run?version={worked.state['version']}") is None


def test_another_sheet_brings_its_own_columns_and_a_wrong_one_changes_nothing(app):
    app.send("data", {"book.xlsx": workbook(Answers=survey(), Plots=trial())})
    sheets = app.client.get(f"/sheets/{app.study['key']}").json
    assert [(name, rows[0][0], is_read) for name, rows, is_read in sheets] == [
        ("Answers", "overall", True),
        ("Plots", "site", False),
    ]
    app.set(x=RATED).set(sheet="Plots")
    assert [column["name"] for column in app.study["columns"]] == trial().columns
    assert (app.study["analysis"], app.options["sheet"], "x" in app.options) == (
        "trend",
        "Plots",
        False,
    )
    assert app.set(sheet="Gone").state["opening"]["stopped"]
    assert app.options["sheet"] == "Plots"


def test_an_encoding_is_asked_for_once_and_never_garbles_the_next_file(app):
    text = survey().rename({"staff": "Qualité"}).write_csv()
    app.send("data", {"old.csv": text.encode("cp1252")}).go_on().set(x=["Qualité", "price"])
    assert app.send("data", {"next.csv": text.encode("cp1252")}).state["opening"] is None
    assert app.send("data", {"new.csv": text.encode()}).options == {
        "y": "overall",
        "x": ["Qualité", "price"],
    }


def test_a_question_about_earlier_choices_runs_nothing(app):
    key = (
        app.open(survey())
        .do("ask", analysis="change")
        .set(min_n=100)
        .do("run")
        .study["stopped"]["key"]
    )
    app.set(x=["price"]).do("fix", key=key, choices=[0])
    assert (app.study["report"], app.options["min_n"]) == (None, 100)


def test_going_on_twice_is_going_on_once(app):
    data = survey().with_columns(price=pl.when(pl.col("age") < 22).then(99).otherwise("price"))
    key = app.open(data).do("run").study["stopped"]["key"]
    report = app.go_on().study["report"]
    assert app.do("fix", key=key, choices=[0]).study["report"] == report
