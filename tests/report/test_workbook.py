import re
from dataclasses import replace
from random import Random
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from openpyxl import load_workbook

from regprism.document import Document, Scatter, Series
from regprism.notes import aside
from regprism.report.workbook import tidy, write_workbook

EMPTY = Document(title="T", scope="", findings=[])
TEXTS = ["=1+1", "{=1+1}", "<r>a & b</r>", "https://example.com", "007", " 满 ", "_x0041_", "\x1b"]


@pytest.fixture(scope="module")
def path(awkward, tmp_path_factory):
    path = tmp_path_factory.mktemp("workbook") / "report.xlsx"
    table = pl.DataFrame({"=term": TEXTS, "estimate": [1 / 3, *[None] * 6, float("inf")]})
    tables = {"parts": table.with_columns(key=True, n=7), "none": table.clear()}
    write_workbook(replace(awkward, charts=awkward.charts[:2]), tables, path)
    return path


def test_the_summary_leads_to_each_table_once_under_its_name(path, awkward):
    book = load_workbook(path)
    assert book.sheetnames == ["Summary", "Pictures", "parts", "none", "Chart data"]
    cells = [cell for row in book["Summary"] for cell in row]
    told = {*awkward.findings, *awkward.notes, awkward.call, awkward.key["=1+1"]}
    assert {cell.value for cell in cells} >= told
    links = [cell.hyperlink.location for cell in cells if cell.hyperlink]
    assert links == [f"'{name}'!A1" for name in book.sheetnames[1:]]


def test_a_note_on_a_table_stands_beside_its_link(tmp_path):
    notes = [aside("A bend is null.", "roles"), aside("Of no sheet.", "gone"), "Weighted."]
    document = replace(EMPTY, notes=notes, about={"roles": "Who is what."})
    write_workbook(document, {"roles": pl.DataFrame({"x": [1]})}, tmp_path / "a.xlsx")
    rows = list(load_workbook(tmp_path / "a.xlsx")["Summary"].values)
    assert ("roles", "Who is what. A bend is null.") in rows
    assert [row[0] for row in rows[-3:]] == ["Notes", "Of no sheet.", "Weighted."]


def test_no_text_becomes_a_formula(path):
    with ZipFile(path) as book:
        assert not any(b"<f>" in book.read(name) for name in book.namelist() if ".xml" in name)
    assert load_workbook(path)["parts"]["A2"].value == "=1+1"


def test_a_tidy_table_reads_back_whole_in_two_readers(path):
    sheet = load_workbook(path, read_only=True)["parts"]
    assert list(sheet.values)[:2] == [("=term", "estimate", "key", "n"), ("=1+1", 1 / 3, True, 7)]
    table = pl.read_excel(path, sheet_name="parts")
    assert table["=term"].to_list() == TEXTS
    assert table["estimate"].to_list() == [1 / 3, *[None] * 7]


def test_any_cells_read_back_with_their_types_formats_and_gaps(tmp_path):
    random, pieces = Random(0), [*"<>&\"'= {}$1é满😀\n\t", "]]>", "&amp;", "</c>"]
    draws = {
        "text": lambda: f"a{''.join(random.choices(pieces, k=6))}z",
        "any": lambda: float(f"{random.uniform(-1, 1):.15f}e{random.randint(-300, 300)}"),
        "share": lambda: round(random.uniform(0.1, 0.9), 15),  # all the digits that Excel keeps
        "flag": lambda: random.random() < 0.5,
        **{f"n{place}": lambda: random.randint(-(10**15), 10**15) for place in range(30)},
    }
    cells = {n: [random.choice([draw(), None]) for _ in range(50)] for n, draw in draws.items()}
    table = pl.DataFrame(cells)
    write_workbook(EMPTY, {"cells": table}, tmp_path / "a.xlsx")
    sheet = load_workbook(tmp_path / "a.xlsx", read_only=True)["cells"]
    assert list(sheet.values) == [tuple(draws), *table.rows()]
    shares = [row[2] for row in sheet.iter_rows(min_row=2) if row[2].value]
    assert {cell.number_format for cell in shares} == {"#,##0.000"}


def test_a_table_past_the_row_limit_goes_on_to_more_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(tidy, "MOST_ROWS", 10)
    table = pl.DataFrame({"x": range(25)})
    write_workbook(EMPTY, {"fitted": table}, tmp_path / "a.xlsx")
    sheets = pl.read_excel(tmp_path / "a.xlsx", sheet_name=["fitted", "fitted 2", "fitted 3"])
    assert pl.concat(sheets.values()).equals(table)


def test_charts_are_excels_own_and_point_at_their_values(path, awkward):
    book = load_workbook(path)
    bars, stacked = book["Pictures"]._charts
    assert not book["Pictures"]._images

    def values(reference):
        sheet, cells = reference.split("!")
        return [cell.value for (cell,) in book[sheet.strip("'")][cells.replace("$", "")]]

    first = bars.series[0]
    assert values((first.cat.strRef or first.cat.numRef).f) == awkward.charts[0].categories
    for native, chart in [(bars, awkward.charts[0]), (stacked, awkward.charts[1])]:
        for drawn, series in zip(native.series, chart.series, strict=False):
            assert values(drawn.val.numRef.f) == pytest.approx(list(series.values))


def test_text_in_a_chart_never_becomes_a_reference(tmp_path):
    series = [Series("=A1", [1, 2], [1, 2], labels=["Wow!A1", "=1+1"])]
    chart = Scatter(title="=1+1", series=series, x_axis="Summary!A1", y_axis="=Summary!A1")
    write_workbook(replace(EMPTY, charts=[chart]), {}, tmp_path / "a.xlsx")
    with ZipFile(tmp_path / "a.xlsx") as book:
        xml = book.read("xl/charts/chart1.xml").decode().replace("\N{WORD JOINER}", "")
    assert {each.split("!")[0] for each in re.findall("<c:f>(.*?)<", xml)} == {"'Chart data'"}
    assert set(re.findall("<a:t>(.*?)<", xml)) == {"Wow!A1", "=1+1", "Summary!A1", "=Summary!A1"}


def test_a_heat_map_is_shaded_numbers_and_a_predicted_cell_is_bracketed(awkward, tmp_path):
    (heat,) = [chart for chart in awkward.charts if chart.title == "Heat"]
    predicted = np.eye(*heat.values.shape, dtype=bool)
    heat = replace(heat, rows=["<r>a & b</r>", *heat.rows[1:]], predicted=predicted)
    write_workbook(replace(EMPTY, charts=[heat]), {}, tmp_path / "a.xlsx")
    sheet = load_workbook(tmp_path / "a.xlsx")["Pictures"]
    cells = [cell for row in sheet["B4:E11"] for cell in row]
    assert [cell.value for cell in cells] == pytest.approx(heat.values.ravel())
    assert ["*" in cell.number_format for cell in cells] == list(np.ravel(heat.marks) == "*")
    assert ["[" in cell.number_format for cell in cells] == list(predicted.ravel())
    assert [not cell.fill.fill_type for cell in cells] == list(predicted.ravel())
    assert sheet["A4"].value == "<r>a & b</r>"
    assert "predicted" in sheet["A2"].value


def test_a_workbook_says_when_it_holds_the_datas_rows(path, tmp_path):
    def summary(path):
        return " ".join(str(row[0].value) for row in load_workbook(path)["Summary"])

    write_workbook(replace(EMPTY, row_tables=["fitted"]), {}, tmp_path / "a.xlsx")
    assert 'holds the rows of the data themselves, in "fitted"' in summary(tmp_path / "a.xlsx")
    assert "rows of the data" not in summary(path)
