"""`min_group`: no report gives a small group away, outright or by subtraction."""

import io
import itertools
import json
import pickle
import re
import zipfile

import numpy as np
import polars as pl
import pytest
from openpyxl import load_workbook

import regprism
from regprism import InputError
from regprism.disclosure import Census, Screen, Suppression
from regprism.reading import source
from regprism.survey.plan import profile

X = ["staff", "price", "app"]
QUICK = {"drivers": {"bootstrap": 20}, "split": {}}


def staff(**groups):
    """A synthetic survey. Each keyword is a column, with the people in each of its groups."""
    columns = {n: [g for g, size in own.items() for _ in range(size)] for n, own in groups.items()}
    rng, rows = np.random.default_rng(1), len(next(iter(columns.values())))
    ratings = rng.integers(1, 6, (3, rows))
    overall = np.clip(np.round([0.5, 0.3, 0.2] @ ratings + rng.normal(0, 0.7, rows)), 1, 5)
    return pl.DataFrame({"overall": overall, **dict(zip(X, ratings, strict=True)), **columns})


def unpacked(blob):
    """All the text of a file, and of any archive within it."""
    if not zipfile.is_zipfile(io.BytesIO(blob)):
        return blob.decode(errors="ignore")
    with zipfile.ZipFile(io.BytesIO(blob)) as archive:
        return "".join(unpacked(archive.read(name)) for name in archive.namelist())


def everything_shown(result, folder, formats=("html", "xlsx", "pptx")):
    saved = (result.save(folder / f"report.{suffix}", appendix=True) for suffix in formats)
    return result.to_text(appendix=True) + "".join(unpacked(path.read_bytes()) for path in saved)


def shown(result, column, prefix=""):
    """The values of that column in the tables that a workbook holds."""
    tables = result.document.tidy().items()
    own = (t for n, t in tables if n.startswith("overall_") == bool(prefix) and column in t.columns)
    return {value for table in own for value in table[column]}


TEAMS = {"Legal": 1, "Ops": 70, "Sales": 60, "Works": 50}


@pytest.mark.parametrize("analysis", QUICK)
def test_a_lone_person_is_not_everyone_less_the_other_segments(analysis, tmp_path):
    data = staff(team=TEAMS)
    result = getattr(regprism, analysis)(data, "overall", X, by="team", **QUICK[analysis])
    assert shown(result, "segment") == {"Ops", "Sales"}
    assert result.document.tidy()["overall_model"]["n"][0] == 181
    assert "withholds 1 small segment and “Works”" in result.document.caveats[-1]
    text = everything_shown(result, tmp_path)
    assert "Legal" not in text
    assert f"{data.filter(team='Works')['overall'].mean():.6f}"[:-1] not in text
    sheet = load_workbook(tmp_path / "report.xlsx")["model"]
    assert {cell.value for cell in sheet["A"]} & set(TEAMS) == {"Ops", "Sales"}


def test_the_tables_in_python_json_and_csv_are_whole(tmp_path):
    data = staff(team=TEAMS)
    result = pickle.loads(pickle.dumps(regprism.split(data, "overall", X, by="team")))
    off = regprism.split(data, "overall", X, by="team", min_group=0)
    assert "Works" not in shown(result, "segment")
    assert shown(off, "segment") == {"Ops", "Sales", "Works"}
    assert json.loads(result.to_json()) == json.loads(off.to_json())
    assert "Works" in (result.save(tmp_path / "tables") / "model.csv").read_text()


@pytest.mark.parametrize(
    ("teams", "options", "expected"),
    [
        ({"A": 5, "B": 40, "C": 50}, {}, {"B", "C"}),
        ({"A": 2, "D": 3, "B": 40, "C": 50}, {}, {"B", "C"}),
        ({"A": 1, "D": 20, "B": 40, "C": 50}, {}, {"B", "C"}),
        ({"A": 4, "B": 90}, {}, set()),
        ({"A": 8, "B": 40, "C": 50}, {"min_n": 8, "min_group": 10}, {"C"}),
        ({None: 2, "B": 40, "C": 50}, {}, {"C"}),
        ({None: 9, "A": 1, "B": 40, "C": 50}, {}, {"C"}),
    ],
)
def test_the_next_smallest_goes_only_where_it_must(teams, options, expected):
    result = regprism.split(staff(team=teams), "overall", X, by="team", **options)
    assert shown(result, "segment") == expected
    assert "“overall” averages" in str(result)


def test_people_without_a_segment_are_not_found_through_the_rest():
    data = staff(team={None: 1, "A": 40, "B": 50, "C": 60})
    tidy = regprism.drivers(data, "overall", X, by="team", bootstrap=0).document.tidy()
    assert "differences" not in tidy
    assert not {"topline_difference", "topline_p_value"} & set(tidy["model"].columns)
    assert not {"difference", "p_value", "p_adjusted"} & set(tidy["ratings"].columns)
    assert "p_value" in tidy["model"].columns


def test_a_person_whom_only_the_topline_counts_is_protected_too():
    data = staff(team=TEAMS).with_columns(app=pl.when(pl.col("team") != "Legal").then("app"))
    result = regprism.split(data, "overall", X, by="team")
    assert result.overall.model["n", "n_topline"].row(0) == (180, 181)
    assert shown(result, "segment") == {"Ops", "Sales"}


def test_a_rating_that_few_outside_the_segments_gave_cannot_be_worked_out():
    data = staff(team={"A": 10, "B": 50, "C": 200})
    data = data.with_columns(app=pl.when(pl.int_range(260) >= 8).then("app"))
    result = regprism.drivers(data, "overall", X, by="team", missing="impute", bootstrap=0)
    tidy = result.document.tidy()
    assert tidy["ratings"].filter(term="app")["segment"].to_list() == ["C"]
    assert tidy["ratings"].height == 5


@pytest.mark.parametrize("analysis", ["drivers", "split", "change"])
def test_a_filter_that_keeps_too_few_is_refused(analysis):
    data = staff(unit={"Board": 4, "Rest": 96}).with_columns(wave=np.arange(100) % 2)
    data = data.with_columns(overall=np.arange(100) % 5 + 1)
    options = {"between": "wave", "min_n": 2} if analysis == "change" else {}
    call = getattr(regprism, analysis)
    with pytest.raises(InputError, match=r"keeps only 4 people.*min_group") as refused:
        call(data, "overall", "staff", where="unit=Board", **options)
    assert call(data, "overall", "staff", **options, **refused.value.options).model["n"][0] == 100
    assert call(data, "overall", "staff", where="unit=Board", min_group=0, **options).model["n"][0]


def test_a_grid_counts_people_and_not_rows():
    rng = np.random.default_rng(0)
    grid = {f"{d}, {i}": rng.integers(1, 6, 40) for d in ("like", "fun") for i in "ABCDEFGHIJ"}
    data = pl.DataFrame(grid).with_columns(unit=pl.Series(["Board"] * 4 + ["Rest"] * 36))
    with pytest.raises(InputError, match="keeps only 4 people"):
        regprism.split(data, "like, {item}", stack="{driver}, {item}", where="unit=Board")


@pytest.mark.parametrize("analysis", QUICK)
def test_a_small_category_has_no_figure(analysis, tmp_path):
    call = getattr(regprism, analysis)
    result = call(staff(team=TEAMS), "overall", [*X, "team"], **QUICK[analysis])
    assert "team: Legal" in result.coefficients["term"]
    assert shown(result, "term") == {*X, "team", "team: Sales"}
    assert "Legal" not in everything_shown(result, tmp_path, ["html", "xlsx"])


@pytest.mark.parametrize("analysis", QUICK)
@pytest.mark.parametrize("answers", [("Board", "Rest"), ("Yes", "No")])
def test_a_driver_that_only_marks_out_a_few_has_no_figure(analysis, answers):
    data = staff(chief=dict(zip(answers, (3, 97), strict=True)))
    result = getattr(regprism, analysis)(data, "overall", [*X, "chief"], **QUICK[analysis])
    assert shown(result, "term") == set(X)
    assert "some figures on “chief”" in result.document.caveats[-1]


def test_a_rare_answer_of_a_rating_is_no_group():
    data = staff(team={"A": 100}).with_columns(overall=pl.col("overall").clip(2))
    data[0, "overall"] = 1
    document = regprism.split(data, "overall", X).document
    assert document.tidy()["levels"]["n"][0] == 1
    assert "withholds" not in " ".join(document.caveats)


@pytest.mark.parametrize("analysis", QUICK)
def test_a_category_is_counted_within_each_segment(analysis):
    sites = {"North": 60, "South": 60, "West": 60}
    grades = [*"a" * 30, *"b" * 28, *"cc", *"aaabbc" * 10, *"aaaaabbbcccc" * 5]
    data = staff(site=sites).with_columns(grade=pl.Series(grades))
    call = getattr(regprism, analysis)
    result = call(data, "overall", [*X, "grade"], by="site", **QUICK[analysis])
    terms = result.document.tidy()["coefficients"].filter(pl.col("term").str.contains(":"))
    # North's two take North's next smallest with them, and the next smallest of their own grade.
    told = {("South", "grade: b"), ("West", "grade: b"), ("West", "grade: c")}
    assert set(terms["segment", "term"].rows()) == told
    assert {"grade: b", "grade: c"} <= shown(result, "term", "overall_")
    assert repr(result)


def test_a_rare_category_is_not_even_named_where_nobody_is_in_it():
    data = staff(site={"North": 90, "South": 90})
    data = data.with_columns(job=pl.Series(["I run the post room", *("abc" * 60)[1:]]))
    result = regprism.split(data, "overall", [*X, "job"], by="site")
    assert "post room" not in result.to_text(appendix=True) + str(shown(result, "term"))


def test_rows_past_the_sample_are_counted_too(monkeypatch):
    monkeypatch.setattr(profile, "SAMPLE_ROWS", 100)
    monkeypatch.setattr(source, "BATCH_ROWS", 300)
    data = staff(team={"Desk": 6, "Ops": 500, "Sales": 400}, unit={"Board": 4, "Rest": 902})
    terms = shown(regprism.split(data.lazy(), "overall", [*X, "team", "unit"]), "term")
    assert "team: Desk" in terms
    assert "unit: Board" not in terms


def tracker(cells):
    data = staff(cell=cells)
    parts = pl.col("cell").str.split(" ").list
    return data.with_columns(team=parts.first(), wave=parts.last())


def test_a_small_wave_has_no_score():
    data = tracker({"A 2021": 40, "A 2022": 40, "A 2023": 4})
    result = regprism.change(data, "overall", X, between="wave", min_n=3)
    assert result.scores.height == 3
    assert shown(result, "wave") | shown(result, "after") == {"2021", "2022"}
    assert "2023" not in " ".join(result.document.findings)


def test_a_few_people_in_one_wave_of_a_segment_cannot_be_worked_out():
    cells = {f"{team} {wave}": 40 for team in "ABC" for wave in (2021, 2022, 2023)}
    data = tracker(cells | {"A 2023": 2, "B 2023": 35})
    result = regprism.change(data, "overall", X, between="wave", by="team")
    scores = result.document.tidy()["scores"]
    assert scores.filter(wave="2023")["segment"].to_list() == ["C"]
    assert scores.height == 7
    assert "2023 in “B”" in result.document.caveats[-1]


def test_where_nothing_is_left_the_report_says_so(tmp_path):
    data = tracker({"A 2021": 40, "A 2022": 4})
    result = regprism.change(data, "overall", X, between="wave", min_n=3)
    assert not result.document.tidy()
    assert not re.search(r"\d\.\d", repr(result))
    assert "Too few people" in everything_shown(result, tmp_path)


def test_a_table_that_nobody_foresaw_is_screened():
    table = pl.DataFrame({"before": [*"aab"], "after": [*"bcc"], "term": ["t", "u", "u"]})
    assert Screen(waves=["c"]).table(table).rows() == [("a", "b", "t")]
    assert Screen(terms={"a": ["u"]}).table(table)["before"].to_list() == ["a", "b"]


def test_no_total_less_what_is_shown_leaves_a_few():
    rng = np.random.default_rng(0)
    segments, waves = [*"ABCD"], [*"xyz"]
    for _ in range(300):
        people = rng.choice([0, 1, 3, 5, 8, 40], (4, 3))
        unplaced = rng.choice([0, 0, 2, 9], 3)
        census = Census(5, segments, waves, people[None], [], np.zeros((1, 4, 3, 0), int))
        whole = Census(5, [""], waves, (people.sum(0) + unplaced)[None, None], [], None)
        fitted = {s: [w for w in waves if rng.random() < 0.8] for s in segments}
        screens = Suppression.of(census, fitted, whole).screens
        told = np.zeros((4, 3), bool)
        for (i, s), (j, w) in itertools.product(enumerate(segments), enumerate(waves)):
            told[i, j] = s in screens and w in fitted[s] and w not in screens[s].waves
        assert not np.isin(people[told], [1, 3]).any()
        for others in (0, unplaced):
            left = (people * ~told).sum(0) + others
            assert ((left == 0) | (left >= 5) | ~(told & (people > 0)).any(0)).all()
