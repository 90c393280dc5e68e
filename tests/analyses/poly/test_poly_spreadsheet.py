"""The equations, worked out by a real spreadsheet."""

import shutil
import subprocess
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

import regprism

Y = [2.0, 4.5, 5.5, 7.5, 7.0, 8.5, 7.5, 6.0]
OLD = [date(1860 + 11 * k, 6, 30) for k in range(8)]
OLD_MOMENTS = [datetime(1850, 1, 2, 3) + timedelta(hours=5 * k) for k in range(8)]
# x, and what the spreadsheet's cell holds if that differs.
AXES = [
    ([-3.5 + k for k in range(8)], None),
    ([date(2024, 2, 26) + timedelta(k) for k in range(8)], None),
    ([datetime(2024, 2, 26, 5, 30) + timedelta(minutes=50 * k) for k in range(8)], None),
    ([time(2 + 3 * k, 15) for k in range(8)], None),
    ([timedelta(hours=9 * k + 1) for k in range(8)], None),
    (OLD, [str(day) if day.year < 1900 else day for day in OLD]),  # as Excel keeps them
    (OLD, [(day - date(1899, 12, 30)).days for day in OLD]),  # as LibreOffice does
    (OLD_MOMENTS, list(map(str, OLD_MOMENTS))),
]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_gets_the_fitted_values(tmp_path):
    book, wanted = openpyxl.Workbook(), []
    for x, cells in AXES:
        result = regprism.poly({"x": x, "y": Y}, "y", "x", 3)
        equations = result.equations["equation"].drop_nulls()
        assert len(equations) >= 5 and "DATE(18" not in "".join(equations)
        for cell, value in zip(cells or x, result.fitted["fitted"], strict=True):
            wanted.append([value] * len(equations))
            book.active.append([cell, *(e.replace("A2", f"A{len(wanted)}") for e in equations)])
    book.save(tmp_path / "pasted.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    subprocess.run([*command, "pasted.xlsx"], cwd=tmp_path, check=True, capture_output=True)
    sheet = openpyxl.load_workbook(tmp_path / "out" / "pasted.xlsx", data_only=True).active
    for row, values in zip(sheet.iter_rows(min_col=2, values_only=True), wanted, strict=True):
        assert row[: len(values)] == pytest.approx(values, rel=1e-7)


def test_the_workbook_says_that_it_holds_the_rows(tmp_path):
    saved = regprism.poly({"x": range(8), "y": Y}, "y", "x", 2).save(tmp_path / "curve.xlsx")
    first = openpyxl.load_workbook(saved).worksheets[0]
    said = [cell for row in first.iter_rows(values_only=True) for cell in row if cell]
    assert any("fitted" in str(cell) and "rows of the data" in str(cell) for cell in said)
