"""A stray cell, however far from the table, costs no memory and changes no row."""

import re
import struct
import subprocess
import sys
import zipfile
from functools import partial

import pytest
import xlsxwriter
import xlwt

from regprism import InputError
from regprism.reading.files import sparse
from regprism.reading.opening import open_source

# A wide table with a long run of gaps in one row. The first column is merged in pairs.
NAMES = [f"q{number}" for number in range(60)]
ROWS = [[row // 2, *(float((row + at) % 5) for at in range(59))] for row in range(20)]
ROWS[3][2:50] = [None] * 48
CELLS = {
    (row, column): cell
    for row, cells in enumerate([NAMES, *ROWS])
    for column, cell in enumerate(cells)
    if cell is not None and (column or row % 2 or not row)
}


def xlsx(path, cells):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row in range(1, 20, 2):
            sheet.merge_range(row, 0, row + 1, 0, "")
        for place, cell in cells.items():
            sheet.write(*place, cell)


def undeclared(path, cells):
    xlsx(path, cells)
    lie = partial(re.sub, rb'dimension ref="[^"]*', b'dimension ref="A1:B2')
    path.write_bytes(sparse.rewritten(path.read_bytes(), ".*sheet1.xml", lie))


def xls(path, cells):
    sheet = (book := xlwt.Workbook()).add_sheet("S", cell_overwrite_ok=True)
    for row in range(1, 20, 2):
        sheet.merge(row, row + 1, 0, 0)
    for (row, column), cell in cells.items():
        sheet.write(min(row, 65_535), min(column, 255), cell)
    book.save(path)


def ods(path, cells):
    def empty(what, count):
        repeated = f'table:number-{"rows" if what == "row" else "columns"}-repeated="{count}"'
        return f"<table:table-{what} {repeated}></table:table-{what}>" if count else ""

    xml, next_row = "", 0
    for row in sorted({row for row, _ in cells}):
        xml += empty("row", row - next_row) + "<table:table-row>"
        next_row, next_column = row + 1, 0
        for column in sorted(column for at, column in cells if at == row):
            cell = cells[row, column]
            value = (
                'string" office:string-value' if isinstance(cell, str) else 'float" office:value'
            )
            merged = ' table:number-rows-spanned="2"' if 0 == column < row < 20 else ""
            xml += empty("cell", column - next_column)
            xml += f'<table:table-cell office:value-type="{value}="{cell}"{merged}/>'
            next_column = column + 1
        xml += "</table:table-row>"
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{xml}</table:table>')


def xlsb(path, cells):
    def record(kind, body=b""):
        head = [[n] if n < 128 else [n % 128 + 128, n // 128] for n in (kind, len(body))]
        return bytes(head[0] + head[1]) + body

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    last_row, last_column = map(max, zip(*cells, strict=True))
    sheet = record(129) + record(148, struct.pack("<4I", 0, last_row, 0, last_column)) + record(145)
    for (row, column), cell in sorted(cells.items()):
        kind, value = (6, text(cell)) if isinstance(cell, str) else (5, struct.pack("<d", cell))
        sheet += record(0, struct.pack("<I13x", row))
        sheet += record(kind, struct.pack("<I4x", column) + value)
    merges = b"".join(record(176, struct.pack("<4I", at, at + 1, 0, 0)) for at in range(1, 20, 2))
    sheet += record(146) + record(177, struct.pack("<I", 10)) + merges + record(178) + record(130)
    listed = record(156, struct.pack("<2I", 0, 1) + text("rId1") + text("S"))
    link = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", link.format(f"{kinds}/officeDocument", "xl/workbook.bin"))
        book.writestr("xl/workbook.bin", record(131) + listed + record(144) + record(132))
        book.writestr(
            "xl/_rels/workbook.bin.rels", link.format(f"{kinds}/worksheet", "worksheets/sheet1.bin")
        )
        book.writestr("xl/worksheets/sheet1.bin", sheet)


WRITERS = [xlsx, undeclared, xls, ods, xlsb]
STRAYS = [{(1_048_575, 0): " "}, {(1_048_575, 16_383): "x"}, {(50_000, 5): 3, (900_000, 900): 4}]


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_a_stray_cell_costs_no_memory(tmp_path):
    for write in WRITERS:
        write(tmp_path / f"clean_{write.__name__}", CELLS)
        for number, strays in enumerate(STRAYS):
            write(tmp_path / f"stray_{write.__name__}{number}", CELLS | strays)
    script = f"""
import pathlib, resource
from regprism.reading.opening import open_source

def check(files):
    for path in pathlib.Path({str(tmp_path)!r}).glob(files):
        source = open_source(path)
        assert list(source.names) == {NAMES}, path
        assert [list(row) for row in source.collect(source.names).rows()] == {ROWS}, path

check("clean*")
resource.setrlimit(resource.RLIMIT_AS, [8 << 30] * 2)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
check("stray*")
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1024)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) < 80  # MB; the smallest of these rectangles takes 126


@pytest.mark.parametrize("write", WRITERS)
def test_rows_far_below_are_still_data(tmp_path, write):
    far = {(60_000 + row, column): 9 for row in (0, 5000) for column in range(60)}
    write(tmp_path / "a", CELLS | far)
    source = open_source(tmp_path / "a")
    assert [list(row) for row in source.collect(NAMES).rows()] == [*ROWS, [9] * 60, [9] * 60]


def test_cells_all_over_a_sheet_are_refused(tmp_path):
    xlsx(tmp_path / "a.xlsx", CELLS | {(100 + 9 * at, at): 1 for at in range(3000)})
    with pytest.raises(InputError, match="scattered"):
        open_source(tmp_path / "a.xlsx")
