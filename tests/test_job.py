"""Jobs: saved with every inference spelled out, and repeated on another file."""

import json
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from surveys import assert_same, blanked, ratings

import regprism
from regprism import InputError
from regprism.analyses.replay import opened
from regprism.cli import main

STORED = Path(__file__).parent / "jobs"
WORDS = dict(enumerate(["Very poor", "Poor", "Fair", "Good", "Very good"], 1))
FIELD = {"row": "row", "col": "col", "entry": "entry", "block": "rep"}


def wave(seed):
    survey = ratings(300, seed=seed).with_columns(pl.col("x1").replace_strict(WORDS))
    return blanked(survey, ["x2"], 0.05, value=99).with_columns(id=pl.int_range(300) + 1)


@pytest.fixture
def job(tmp_path):
    return regprism.split(wave(0), "y", na={"x2": 99}).save(tmp_path / "job.toml")


@pytest.mark.parametrize(
    ("analysis", "file", "options"),
    [
        ("split", "bank.csv", {"y": ["overall", "service"], "where": "atms>=2", "levels": 3}),
        ("drivers", "bank.csv", {"y": "overall", "recode": {"atms": {1: None, 2.0: 3}}}),
        ("drivers", "bank.csv", {"y": "overall", "by": "atms", "scale": (1, 5), "bootstrap": 20}),
        ("change", "tracker.csv", {"y": "Overall satisfaction", "between": "quarter"}),
        ("poly", "federer.csv", {"y": "Y", "x": "X", "terms": np.arange(3), "title": 'A "curve"'}),
        ("trend", "trial.csv", {"y": "yield", **FIELD, "lower_is_better": True}),
        ("series", "series.csv", {"y": "yield", "entry": "entry", "site": "site", "year": "year"}),
    ],
)
def test_a_job_gives_the_same_result_on_the_same_file(analysis, file, options, examples, tmp_path):
    result = getattr(regprism, analysis)(examples / file, **options)
    text = result.save(tmp_path / "job.toml").read_text(encoding="utf-8")
    assert tomllib.loads(text)["format"] == 1
    assert file not in text
    again = regprism.run(tmp_path / "job.toml", examples / file)
    assert_same(result, again)
    assert again.document.title == result.document.title
    assert again.call == f"regprism.run('job.toml', '{file}')"


def test_a_job_spells_out_what_was_inferred(job):
    stored = tomllib.loads(job.read_text())
    assert stored["x"] == ["x1", "x2", "x3", "x4"]
    assert stored["recode"]["x1"] == {word: score for score, word in WORDS.items()}
    later = wave(1).with_columns(x5=pl.col("x3").reverse())
    assert_same(regprism.run(job, later), regprism.split(wave(1), "y", na=99))


def test_an_override_takes_the_place_of_the_jobs_option(job, tmp_path, capsys):
    wave(1).write_csv(tmp_path / "wave.csv")
    result = regprism.run(job, tmp_path / "wave.csv", x=["x1", "x3"])
    assert result.coefficients["term"].to_list() == ["Intercept", "x1", "x3"]
    assert main(["run", str(job), str(tmp_path / "wave.csv"), "--x", "x1", "x3", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tables"] == json.loads(result.to_json())["tables"]


def test_a_file_that_no_longer_fits_is_a_problem(job):
    with pytest.raises(InputError, match='no column "x3"'):
        regprism.run(job, wave(1).drop("x3"))
    changed = blanked(wave(1), ["x1"], 0.1, value=pl.lit("Superb"))
    with pytest.raises(InputError, match="Superb") as stopped:
        regprism.run(job, changed)
    assert stopped.value.problems[0].column == "x1"
    assert regprism.run(job, changed, **stopped.value.options).model["n"][0] > 200


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 1", "format = 2", "has format 2"),
        ("format = 1", "format = true", "has format True"),
        ("format = 1", "", 'no line "format = 1"'),
        ('"split"', '"os.system"', '"os.system"'),
        ("seed = 0", "sead = 0", '"sead".*Did you mean "seed"'),
        ("seed = 0", 'data = "other.csv"', '"data"'),
        ("seed = 0", "seed = [", "cannot be read as a job"),
        ("seed = 0", 'seed = "one"', "`seed` must be a whole number"),
        ('y = "y"', "", 'no "y"'),
    ],
)
def test_a_job_that_is_wrong_is_refused_by_name(job, old, new, cause):
    assert old in job.read_text()
    job.write_text(job.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        regprism.run(job, wave(1))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_job_saved_by_notepad_opens(job, encoding):
    before = regprism.run(job, wave(1))
    job.write_text("\ufeff" + job.read_text("utf-8"), encoding, newline="\r\n")
    assert_same(regprism.run(job, wave(1)), before)


def test_a_job_in_a_code_page_is_to_be_saved_again(job):
    job.write_text('title = "Qualité"\n' + job.read_text("utf-8"), "cp1252")
    with pytest.raises(InputError, match="not text in UTF-8"):
        regprism.run(job, wave(1))


TOP = 'format = 1\nanalysis = "split"\ny = "y"\nx = ["x1", "levels"]\n'
TABLES = ["[recode.x1]\nPoor = 1\nGood = 2", '[labels]\nx1 = "Staff"', "[scale]\ny = [1, 5]"]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("line", ['title = "Wave 2"', "min_n = 10", 'where = [\n  "x1>1",\n]'])
def test_an_option_added_at_the_end_is_sent_above_the_tables(tmp_path, table, line):
    (tmp_path / "job.toml").write_text(f"{TOP}{table}\n{line}\n")
    with pytest.raises(InputError, match=f'"{line.split()[0]}" must stand above the first table'):
        opened(tmp_path / "job.toml")


@pytest.mark.parametrize(
    ("table", "line"),
    [(0, 'missing = ""'), (0, "seed = 3"), (1, 'levels = "Floors"'), (1, '"title" = "Job title"')],
)
def test_an_answer_or_a_column_may_be_named_like_an_option(tmp_path, table, line):
    (tmp_path / "job.toml").write_text(f"{TOP}{TABLES[table]}\n{line}\n")
    assert opened(tmp_path / "job.toml")[0] is regprism.split


def test_a_run_never_saves_over_its_own_job(job):
    before = job.read_bytes()
    with pytest.raises(InputError, match="overwrite the input"):
        regprism.run(job, wave(1), x=["x1", "x3"]).save(job)
    assert job.read_bytes() == before


def test_a_stored_job_of_format_1_still_opens():
    result = regprism.run(STORED / "format-1.toml", wave(1))
    options = {"recode": {"x3": {1: None}}, "labels": "x1=Staff", "missing": "impute"}
    direct = regprism.drivers(wave(1), "y", na=99, bootstrap=0, **options)
    assert_same(result, direct)
    assert result.importance["label"][0] == "Staff"
