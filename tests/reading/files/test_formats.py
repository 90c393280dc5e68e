import datetime as dt
import io
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

import regprism
from regprism import InputError
from regprism.reading.opening import open_source

SURVEY = pd.DataFrame({"q1": [1.0, 2, 9, 98, None], "city": ["Oslo", "", "Lima", "Oslo", "x"]})
LABELLED = {
    "column_labels": {"q1": "How good?"},
    "variable_value_labels": {"q1": {1: "Poor", 2: "Good", 9: "Refused"}},
}


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return path


def rows_of(source):
    return source.collect(source.names).rows()


@pytest.mark.parametrize("name", ["a.sav", "a.zsav"])
def test_spss(tmp_path, name):
    declared = {"q1": [9, {"lo": 97, "hi": 99}], "city": ["x"]}
    packed = name.endswith("zsav")
    pyreadstat.write_sav(
        SURVEY, tmp_path / name, missing_ranges=declared, compress=packed, **LABELLED
    )
    source = open_source(tmp_path / name)
    assert rows_of(source) == [(1, "Oslo"), (2, None), (9, "Lima"), (None, "Oslo"), (None, None)]
    assert source.labels == {"q1": "How good?"}
    assert source.value_labels["q1"][2] == "Good"
    assert source.declared == {"q1": [9]}
    assert '"q1" (1 row) and "city" (1 row)' in source.notes[0]
    assert regprism.columns(tmp_path / name).columns["n_missing"].to_list() == [3, 2]


def test_declared_codes_are_missing_in_every_analysis(tmp_path):
    random = np.random.default_rng(0)
    ratings = pd.DataFrame(random.integers(1, 7, (300, 4)), columns=["A", "B", "q_A", "q_B"])
    declared = {name: [6] for name in ratings}
    for wave in "12":
        pyreadstat.write_sav(ratings, tmp_path / f"{wave}.sav", missing_ranges=declared)
    blanked = ratings.where(ratings != 6)
    for run in (
        lambda data: regprism.poly(data, "A", "B", degree=1),
        lambda data: regprism.split(data, "A", ["B", "q_A"], missing="drop"),
        lambda data: regprism.split(data, "{item}", stack="{driver}_{item}", missing="drop"),
    ):
        expected = run(pd.concat([blanked, blanked])).coefficients["estimate"]
        assert list(run(tmp_path / "*.sav").coefficients["estimate"]) == pytest.approx(
            list(expected)
        )


def test_waves_whose_labels_differ_get_a_note(tmp_path):
    for label in ("Poor", "Good"):
        labels = {"q1": {1: label}}
        pyreadstat.write_sav(SURVEY, tmp_path / f"{label}.sav", variable_value_labels=labels)
    assert '"q1" differently' in open_source(tmp_path / "*.sav").notes[1]


def test_stata(tmp_path):
    survey = SURVEY.assign(q1=[1, 2, "a", 2, 1], day=[dt.date(2024, 1, 31)] * 5)
    pyreadstat.write_dta(survey, tmp_path / "a.dta", missing_user_values={"q1": ["a"]}, **LABELLED)
    source = open_source(tmp_path / "a.dta")
    assert rows_of(source)[2] == (None, "Lima", dt.date(2024, 1, 31))
    assert source.value_labels["q1"][1] == "Poor"


def test_real_spss_files(shared):
    source = open_source(shared / "data/surveys/displayr_mobiles_nps.sav")
    expected, _ = pyreadstat.read_sav(source.paths[0], user_missing=True)
    assert source.collect(source.names).equals(pl.from_pandas(expected))
    assert source.declared["Q12_1"] == [6]
    assert source.labels["Q8"] == "Likelihood to recommend"


def test_a_workbook_as_people_lay_it_out(tmp_path):
    day = dt.date(2024, 1, 31)
    table = [
        ["Trial of 2024"],
        [],
        ["entry ", 2024, "dose", "sown", "note"],
        ["007", 1 / 3, 1e-12, day, 1.234],
        [],
        ["8", 2, 2e-12, day, "2,5"],
        ["9", 4, 3e-12, None, 7],
        ["Total", 6.33],
        ["Source: field book"],
    ]
    source = open_source(workbook(tmp_path / "a.xlsx", About=[["Read me"]], Data=table))
    assert source.names == ("entry", "2024", "dose", "sown", "note")
    assert rows_of(source) == [
        ("007", 1 / 3, 1e-12, day, 1.234),
        ("8", 2, 2e-12, day, 2.5),
        ("9", 4, 3e-12, None, 7),
    ]
    assert "row 4" in source.notes[0]
    assert 'Sheet "Data" was read' in source.notes[1]


def test_a_late_word_in_a_workbook_costs_no_digits(tmp_path):
    table = [["a", "b"], *[[1 / 3, 1]] * 1500, ["lost", 2]]
    rows = rows_of(open_source(workbook(tmp_path / "a.xlsx", Data=table)))
    assert (float(rows[0][0]), rows[-1][0]) == (1 / 3, "lost")


def test_typed_thousands_are_told_from_stored_fractions(tmp_path):
    table = [["stored", "typed"], [1.234, "1.234"], [950, "950"]]
    source = open_source(path := workbook(tmp_path / "a.xlsx", Data=table))
    assert list(source.doubts) == ["typed"]
    assert rows_of(open_source(path, decimal=",")) == [(1.234, 1234), (950, 950)]


def test_choosing_a_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", One=[["a"], [1]], Two=[["b"], [2]], Empty=[])
    assert [open_source(path, sheet=sheet).names for sheet in ("two", 2, "2")] == [("b",)] * 3
    with pytest.raises(InputError, match='Counting from 1, it has "One", "Two"'):
        open_source(path, sheet=0)
    with pytest.raises(InputError, match="is empty"):
        open_source(path, sheet="Empty")


def test_opendocument(tmp_path):
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = row(*map(word.format, "ab")) + row(*map(number.format, (1, 2.5)))
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert rows_of(open_source(tmp_path / "a.ods")) == [(1, 2.5)]


def test_text_that_calls_itself_excel(tmp_path):
    (tmp_path / "a.xls").write_text("a\tb\n1\t2\n")
    assert rows_of(open_source(tmp_path / "a.xls")) == [(1, 2)]


WRITERS = {
    "a.sav": lambda path: pyreadstat.write_sav(SURVEY, path),
    "a.dta": lambda path: pyreadstat.write_dta(SURVEY, path),
    "a.xlsx": lambda path: SURVEY.to_excel(path, index=False),
    "a.parquet": lambda path: SURVEY.to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_any_format_can_be_piped(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((tmp_path / name).read_bytes())))
    assert rows_of(open_source("-"))[:3] == [(1, "Oslo"), (2, None), (9, "Lima")]


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("share", [0, 0.5, 0.9])
def test_a_truncated_file_is_named(tmp_path, name, share):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name}.*cut short"):
        rows_of(open_source(path))


def test_a_damaged_sas_file_is_named(tmp_path):
    (tmp_path / "a.sas7bdat").write_bytes(bytes(12) + b"\xc2\xea\x81\x60")
    with pytest.raises(InputError, match=r"a\.sas7bdat.*cut short"):
        open_source(tmp_path / "a.sas7bdat")
