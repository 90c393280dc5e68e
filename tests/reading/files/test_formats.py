import datetime as dt
import io
import struct
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from PIL import Image

import regprism
from regprism import InputError
from regprism.reading.opening import open_source, preview_sheets

SURVEY = pd.DataFrame({"q1": [1.0, 2, 9, 98, None], "city": ["Oslo", "", "Lima", "Oslo", "x"]})
SPACES = ("table", "office", "text")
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


@pytest.mark.parametrize("width", [5, 255, 256, 700])
def test_the_weight_in_an_spss_header(tmp_path, width):
    survey = pd.DataFrame({"q": [1.0], "comment": ["x" * width], "rake": [1.5]})
    pyreadstat.write_sav(survey, path := tmp_path / "a.sav")
    assert open_source(path).weight is None
    content = path.read_bytes()
    (slots,) = struct.unpack("<i", content[68:72])  # of a row; the last is the weight's
    path.write_bytes(content[:76] + struct.pack("<i", slots) + content[80:])
    assert open_source(path).weight == "rake"


def test_spss_dates_times_and_their_declared_codes(tmp_path):
    day = (dt.date(2024, 1, 31) - dt.date(1582, 10, 14)).days * 86_400
    stored = {
        "day": [day, -99, 999999999999],
        "stamp": [day + 90, None, 0],
        "start": [3600, 60, 99999],
        "length": [55 * 3600, 60, None],
    }
    pyreadstat.write_sav(
        pd.DataFrame(stored, dtype=float),
        tmp_path / "a.sav",
        variable_format=dict(zip(stored, ["DATE11", "DATETIME20", "TIME8", "TIME8"], strict=True)),
        missing_ranges={"day": [-99, 999999999999], "start": [99999]},
    )
    assert rows_of(open_source(tmp_path / "a.sav")) == [
        (
            dt.date(2024, 1, 31),
            dt.datetime(2024, 1, 31, 0, 1, 30),
            dt.time(1),
            dt.timedelta(0, 198e3),
        ),
        (None, None, dt.time(0, 1), dt.timedelta(minutes=1)),
        (None, None, None, None),
    ]


@pytest.mark.parametrize("kind", ["sav", "por", "dta", "xport"])
def test_statistical_files_by_their_first_bytes(tmp_path, kind):
    row = (1.5, "Oslo", dt.date(1959, 1, 31), dt.datetime(2024, 1, 31, 9, 30), dt.time(9, 30))
    frame = pd.DataFrame([row] * 2, columns=["Q", "CITY", "DAY", "STAMP", "START"])
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "export")
    assert rows_of(open_source(tmp_path / "export")) == [row] * 2


def test_statas_months_and_quarters(tmp_path):
    frame = pd.DataFrame({"m": [769.0, None], "q": [257.0, -1]})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_format={"m": "%tm", "q": "%tq"})
    assert rows_of(open_source(tmp_path / "a.dta")) == [
        (dt.date(2024, 2, 1), dt.date(2024, 4, 1)),
        (None, dt.date(1959, 10, 1)),
    ]


def test_a_frame_from_read_spss_is_like_its_file(tmp_path):
    pyreadstat.write_sav(SURVEY, path := tmp_path / "a.sav", **LABELLED)
    frame, file = open_source(pd.read_spss(path)), open_source(path)
    assert (frame.labels, frame.value_labels) == (file.labels, file.value_labels)
    assert rows_of(frame) == rows_of(file)


def test_a_saved_index_is_known(tmp_path):
    SURVEY.iloc[[3, 0, 1]].to_parquet(tmp_path / "a.parquet")
    SURVEY.to_csv(tmp_path / "a.csv")
    assert open_source(tmp_path / "a.parquet").index == {"__index_level_0__"}
    assert open_source(tmp_path / "a.csv").index == {"column_1"}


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


def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("About").merge_range("C3:C7", "Read me")
        sheet = book.add_worksheet("Plots & more")
        sheet.write_row("B2", ["rep", "yield", "dose"])
        sheet.write_column("C3", [5, 6, None, 8, 9])
        sheet.write("D5", 1)
        sheet.write_column("D6", [0.25])
        sheet.merge_range("B3:B5", "R1")
        sheet.merge_range("B6:B7", "R2")
        sheet.merge_range("D3:D4", 0.5)
        sheet.merge_range("B9:D10", "Source: our field book")
    sheet = open_source(tmp_path / "a.xlsx")
    assert rows_of(sheet) == [
        ("R1", 5, 0.5),
        ("R1", 6, 0.5),
        ("R1", None, 1),
        ("R2", 8, 0.25),
        ("R2", 9, None),
    ]
    assert any('"rep" and "dose"' in note for note in sheet.notes)


def test_so_it_does_in_the_old_format(tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("Plots")
    for row, cell in enumerate(["yield", 5, 6, 7, 8], 1):
        sheet.write(row, 2, cell)
    sheet.write(1, 1, "rep")
    sheet.write_merge(2, 4, 1, 1, "R1")
    sheet.write(5, 1, "R2")
    book.save(tmp_path / "a.xls")
    assert rows_of(open_source(tmp_path / "a.xls")) == [("R1", 5), ("R1", 6), ("R1", 7), ("R2", 8)]


@pytest.mark.parametrize("mac", [False, True])
def test_a_workbooks_times_and_durations(tmp_path, mac):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": mac}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["start", "length"])
        sheet.write_column("A2", [0, 1 / 24, 0.75], book.add_format({"num_format": "h:mm"}))
        sheet.write_column("B2", [0.25, 2.5, 70.5], book.add_format({"num_format": "[h]:mm"}))
    assert rows_of(open_source(tmp_path / "a.xlsx")) == [
        (dt.time(hour), dt.timedelta(days)) for hour, days in [(0, 0.25), (1, 2.5), (18, 70.5)]
    ]


@pytest.mark.parametrize(
    ("stored", "read"), [([0.3, 0.35, 0.45], 0.4), ([30, 35, 45], 40), ([0.5, 12, 35], 40)]
)
def test_a_typed_percentage_is_on_the_scale_of_the_stored_ones(tmp_path, stored, read):
    table = [["a", "b"], *([value, 1] for value in [*stored, "40%"])]
    source = open_source(workbook(tmp_path / "a.xlsx", Data=table))
    assert source.collect(["a"])["a"].to_list() == [*stored, read]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_dates_that_excel_swapped_stop_and_can_be_swapped_back(tmp_path, form):
    days = [dt.date(2023, 3, 1) + dt.timedelta(3 * step) for step in range(15)]
    cells = [f"{d:{form}}" if d.day > 12 else dt.date(d.year, d.day, d.month) for d in days]
    path = workbook(tmp_path / "a.xlsx", Data=[["day", "y"], *([cell, 1] for cell in cells)])
    with pytest.raises(InputError, match="swapped the day and the month") as refusal:
        rows_of(open_source(path))
    assert refusal.value.options == {"date_format": form}
    assert open_source(path, date_format=form).collect(["day"])["day"].to_list() == days


def test_stored_and_typed_dates_that_agree_are_read_together(tmp_path):
    days = [dt.date(2023, 3, day) for day in (2, 20, 25, 4)]
    table = [["day", "y"], [days[0], 1], [days[1], 1], ["25/03/2023", 1], ["04/03/2023", 1]]
    assert [day for day, _ in rows_of(open_source(workbook(tmp_path / "a.xlsx", D=table)))] == days


def test_a_workbooks_header_row(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Data=[["a", "b"], [1.5, 2.5], [1, 2], [3, 4]])
    assert open_source(path).names == ("a", "b")
    assert rows_of(source := open_source(path, header_row=3)) == [(1, 2), (3, 4)]
    assert source.names == ("1.5", "2.5")


def test_choosing_a_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", One=[["a"], [1]], Two=[["b"], [2]], Empty=[])
    assert [open_source(path, sheet=sheet).names for sheet in ("two", 2, "2")] == [("b",)] * 3
    with pytest.raises(InputError, match='Counting from 1, it has "One", "Two"'):
        open_source(path, sheet=0)
    with pytest.raises(InputError, match="is empty"):
        open_source(path, sheet="Empty")


def people(rows, start=0):
    return [["id", "overall", "staff"], *([start + n, "Good", "Poor"] for n in range(rows))]


def test_the_largest_table_is_read_and_named(tmp_path):
    summary = [["region", "n", "mean"], *(["North", 150, 3.2] for _ in range(4))]
    path = workbook(tmp_path / "a.xlsx", Summary=summary, Answers=people(90), North=people(40))
    source = open_source(path)
    assert (source.sheet, source.names) == ("Answers", ("id", "overall", "staff"))
    assert open_source(workbook(tmp_path / "b.xlsx", Only=people(9))).sheet is None


@pytest.mark.parametrize("other", [people(12, 500), [["a", "b"], *[[1, 2]] * 40]])
def test_two_likely_sheets_ask(tmp_path, other):
    path = workbook(tmp_path / "a.xlsx", First=other, Second=people(90))
    with pytest.raises(InputError, match='"Second" and "First"') as refusal:
        open_source(path)
    assert [open_source(path, **fix.options).sheet for fix in refusal.value.problems[0].fixes] == [
        "Second",
        "First",
    ]


def test_waves_whose_rows_agree_by_chance_are_no_copies(tmp_path):
    wave = [["a", "b"], *([n % 3, n % 2] for n in range(30))]
    with pytest.raises(InputError, match="several sheets"):
        open_source(workbook(tmp_path / "a.xlsx", Spring=wave, Autumn=wave[:-5]))


def test_hidden_sheets_and_charts_are_no_rivals(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Shown!A2:A5"})
        book.add_chartsheet("Chart").set_chart(chart)
        for name, rows in (("Shown", people(20)), ("Hidden", people(90, 500))):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        sheet.hide()
    assert open_source(path).sheet == "Shown"
    assert preview_sheets(path, 2) == {
        "Chart": [],
        "Shown": [["id", "overall", "staff"], ["0", "Good", "Poor"]],
    }


def test_opendocument(tmp_path):
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    merged = number.format('1" table:number-rows-spanned="2')
    time = '<table:table-cell office:value-type="time" office:time-value="PT55H12M00S"/>'
    rows = row(*map(word.format, "abc")) + row(merged, number.format(2.5), time)
    rows += row("<table:covered-table-cell/>", number.format(3), time)
    spaces = (f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in SPACES)
    table = f'<table:table {" ".join(spaces)} table:name="S">{rows}</table:table>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", table)
    assert rows_of(open_source(tmp_path / "a.ods")) == [
        (1, b, dt.timedelta(hours=55.2)) for b in (2.5, 3)
    ]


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


@pytest.mark.parametrize(
    "names",
    [
        ["05.2", "5.2", "5.20", "1.5"],
        ["5.123", "5.1230", "G1", "5.1"],
        ["+5", "5", "5.0", "6"],
        ["1e2", "100", ".5", "0.5"],
    ],
)
def test_names_typed_in_a_workbook_keep_their_spelling(tmp_path, names):
    path = workbook(tmp_path / "a.xlsx", Data=[["entry", "y"], *([name, 1] for name in names)])
    assert open_source(path).naming(["entry"]).collect(["entry"])["entry"].to_list() == names


@pytest.mark.parametrize(
    "pattern", ["Survey [2024]/w*.csv", "S*[2024]/w*", "Survey [2024]/w[12].*"]
)
def test_brackets_in_a_folders_name_are_no_pattern(tmp_path, pattern):
    for folder, value in (("Survey [2024]", 1), ("Survey 2", 9)):
        (tmp_path / folder).mkdir()
        for wave in "12":
            (tmp_path / folder / f"w{wave}.csv").write_text(f"a,b\n{value},{wave}\n")
    assert rows_of(open_source(tmp_path / pattern)) == [(1, 1), (1, 2)]


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "tiff", "bmp", "webp", "pdf"])
def test_a_picture_or_a_pdf_is_no_data_file(tmp_path, kind):
    Image.new("RGB", (9, 9), "red").save(tmp_path / "a.csv", kind)
    with pytest.raises(InputError, match=r"no data file: it is a (picture|PDF)") as refusal:
        open_source(tmp_path / "a.csv")
    assert not refusal.value.options


def test_nor_are_other_bytes(tmp_path):
    (tmp_path / "a.mp3").write_bytes(np.random.default_rng(0).bytes(5000))
    with pytest.raises(InputError, match="no data file"):
        open_source(tmp_path / "a.mp3")


def test_columns_that_pyreadstat_reads_apart_keep_their_rows(tmp_path):
    survey = pd.DataFrame({"long": ["x" * 600, "é"], "q": [None, 2.0], "empty": [np.nan] * 2})
    pyreadstat.write_sav(survey, tmp_path / "a.sav", row_compress=True)
    source = open_source(tmp_path / "a.sav")
    assert source.collect(["q", "empty"]).cast(pl.Float64).rows() == [(None, None), (2, None)]
    assert source.collect(["empty"]).dtypes == [pl.Float64]
    assert source.collect(["long"])["long"].to_list() == ["x" * 600, "é"]
