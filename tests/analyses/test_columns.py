import datetime as dt
import json
import pickle

import polars as pl
import pyreadstat

import regprism
from regprism.reading import source

SURVEY = pl.DataFrame(
    {
        "rating": ["5 - Very good", "3", "Don't know", "oops"] * 5,
        "spend": [*map(float, range(19)), float("nan")],
        "city": ["Oslo", "Lima", None, "Oslo"] * 5,
        "id": [f"{number:03}" for number in range(20)],
        "size": pl.Series(["big", "small"] * 10, dtype=pl.Enum(["small", "big"])),
        "day": [dt.date(2024, 1, day) for day in range(1, 21)],
        "member": [True, False] * 10,
        "*": [None] * 20,
    }
)


def test_each_kind_of_column():
    table = regprism.columns(SURVEY).columns
    assert table.select("name", "type", "values", "n_missing", "n_distinct").rows() == [
        ("rating", "number", "3, 5; also oops", 5, 3),
        ("spend", "number", "0 to 18", 1, 19),
        ("city", "text", "Oslo, Lima", 5, 2),
        ("id", "text", "20 different values", 0, 20),
        ("size", "ordered", "small, big", 0, 2),
        ("day", "date", "2024-01-01 to 2024-01-20", 0, 20),
        ("member", "true/false", "False, True", 0, 2),
        ("*", "empty", "", 20, 0),
    ]
    assert table.select("min", "max").row(1) == (0, 18)


def test_batches_make_no_difference(monkeypatch):
    whole = regprism.columns(SURVEY).columns
    monkeypatch.setattr(source, "BATCH_ROWS", 3)
    assert regprism.columns(SURVEY.lazy()).columns.equals(whole)


def test_labels_reach_the_report(tmp_path):
    pyreadstat.write_sav(
        pl.DataFrame({"q1": [1.0, 2.0]}),
        tmp_path / "a.sav",
        column_labels={"q1": "How good?"},
        variable_value_labels={"q1": {1: "Poor", 2: "2 Good"}},
    )
    result = pickle.loads(pickle.dumps(regprism.columns(tmp_path / "a.sav")))
    assert "1 = Poor, 2 Good" in repr(result)
    assert json.loads(result.to_json())["tables"]["columns"][0]["label"] == "How good?"


def test_a_doubtful_column_is_listed_with_its_remedy(tmp_path):
    (tmp_path / "a.csv").write_text("a;b\n1,234;1\n")
    assert "decimal" in regprism.columns(tmp_path / "a.csv").notes[0]


def test_values_are_counted_only_so_far():
    table = regprism.columns({"a": range(1999, -1, -1)}).columns
    assert table.select("n_distinct", "max").row(0) == (None, 1999)


def test_the_codebook_is_shown_with_its_reasons_and_takes_corrections():
    data = {
        "Please rate - Staff": ["Good", "Poor", "Fair", "IAP"] * 10,
        "Please rate - Prices": [1, 2, 3, 5] * 10,
        "Churned": ["Yes", "No"] * 20,
        "heard": ["Radio;Web", "Web", "Radio", "Web"] * 10,
    }
    table = regprism.columns(data).columns
    assert table.select("kind", "short_label", "scale", "better").rows() == [
        ("rating", "Staff", "Poor, Fair, Good", "high"),
        ("rating", "Prices", "1, 2, 3, 4, 5", "high"),
        ("yes/no", "Churned", "No, Yes", "low"),
        ("multi", "heard", "Web, Radio", None),
    ]
    assert "no rating: IAP" in table["why"][0]
    assert table["why"][1].endswith("good end assumed")
    options = {"lower_is_better": "*Prices", "na": {"*Prices": 5}, "labels": {"heard": "Source"}}
    table = regprism.columns(data, **options).columns
    assert table.select("scale", "better").row(1) == ("1, 2, 3", "low")
    assert table["short_label"][3] == "Source"


def test_what_is_about_one_person_is_counted_and_never_shown():
    people = range(60)
    data = {
        "respondent_id": [70123 + 7 * k for k in people],
        "reach me": [f"someone{k % 6}@example.com" for k in people],
        "cell": [f"+44 7700 900{k % 10:03}" for k in people],
        "dial": [7700900111 + 3 * (k * 7 % 60) for k in people],
        "remark": [f"shouting {k}" for k in people],
        "other": ["Night shift"] * 57 + ["Jo Bloggs", *2 * ["I am the only cook here"]],
        "staff": ["Very poor", *["Poor", "Fair", "Good", "Very good"] * 14, *3 * ["Jo Bloggs"]],
        "hours": [str(k % 9) for k in range(59)] + ["ask Jo Bloggs"],
    }
    result = regprism.columns(data)
    for private in ("70123", "example.com", "7700", "shouting", "Bloggs", "cook"):
        assert private not in repr(result) + result.to_json()
    values = dict(result.columns["name", "values"].rows())
    assert values["remark"] == "60 different values"
    assert values["other"] == "Night shift, 2 rare texts"
    assert values["staff"] == "Very poor, Poor, Fair, Good, Very good, 1 rare text"


def test_a_pickle_holds_the_answers_and_not_what_people_wrote():
    rated = ["Poor", "Fair", "Good"] * 20 + ["ring ann@example.com"]
    result = regprism.columns({"rating": rated, "note": [f"Ann Lee {k} called" for k in range(61)]})
    stored = pickle.dumps(result)
    assert b"ann@example" not in stored and b"Ann Lee" not in stored
    assert pickle.loads(stored).answers.select("answer", "score", "n").rows() == [
        ("Poor", 1, 20),
        ("Fair", 2, 20),
        ("Good", 3, 20),
        ("(stray text)", None, 1),
    ]
