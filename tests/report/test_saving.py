import csv
import json
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import openpyxl
import polars as pl
import pptx
import pytest
from PIL import Image

from regprism.document import Document
from regprism.errors import InputError
from regprism.report import exports, saving
from regprism.report.exports import Export
from regprism.report.saving import check_destination, save

POSIX = pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes for any user")
DOCUMENT = Document(title="T", scope="", findings=[])
TABLES = {
    "model": pl.DataFrame({"n": [3]}),
    "means": pl.DataFrame({"entry": ["a", "b"], "estimate": [1 / 3, None]}),
    "plots": pl.DataFrame({"row": [1]}),
}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_json_is_strict_ascii_and_unrounded():
    table = pl.DataFrame({"满": [1 / 3, float("inf"), float("nan")], "t": ["😀\x9b", '"', None]})
    text = exports.to_json(Export("split", {"parts": table}, ["é"]))
    assert text.isascii()
    rows = [{"满": 1 / 3, "t": "😀\x9b"}, {"满": None, "t": '"'}, {"满": None, "t": None}]
    assert json.loads(text) == {"analysis": "split", "tables": {"parts": rows}, "notes": ["é"]}


def test_no_text_in_a_csv_can_run_as_a_formula(tmp_path):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "-2-1"]
    harmless = ["-2", "+0.5", "a=b", "1-2"]
    text = pl.Series("=x", formulas + harmless)
    table = pl.DataFrame([text, text.cast(pl.Categorical).alias("kind")]).with_columns(value=-1.5)
    header, *rows = rows_of(save(tmp_path / "x.csv", DOCUMENT, Export("a", {"t": table})))
    assert header == ["'=x", "kind", "value"]
    assert rows == [[cell, cell, "-1.5"] for cell in [f"'{f}" for f in formulas] + harmless]


def test_a_csv_is_marked_as_utf8_only_if_it_needs_to_be(tmp_path):
    for text, start in [("cafe", b"t\n"), ("café", b"\xef\xbb\xbft\n")]:
        path = save(tmp_path / "x.csv", DOCUMENT, Export("a", {"t": pl.DataFrame({"t": [text]})}))
        assert path.read_bytes().startswith(start)


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir() if file.name[0] != "."}


def test_a_folder_gets_every_table_everyones_too_and_the_notes(tmp_path):
    everyone = Export("trend", {"means": TABLES["means"].head(1)})
    export = Export("trend", TABLES, ["One note."], everyone)
    folder = save(tmp_path / "out", DOCUMENT, export)
    assert set(contents(folder)) == {*(f"{t}.csv" for t in [*TABLES, "overall_means"]), "notes.txt"}
    assert pl.read_csv(folder / "means.csv").equals(TABLES["means"])
    assert list(tmp_path.iterdir()) == [folder]
    for path in (
        folder / "overall_means.csv",
        save(tmp_path / "overall_means.csv", DOCUMENT, export),
    ):
        assert pl.read_csv(path).equals(everyone.tables["means"])
    book = save(tmp_path / "a.xlsx", replace(DOCUMENT, tidy=export.every_table), export)
    assert pl.read_excel(book, sheet_name="overall_means").equals(everyone.tables["means"])


def test_saving_again_removes_our_old_files_and_no_others(tmp_path):
    mine = {"notes.txt": "my notes", "budget.csv": "my table"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    save(tmp_path, DOCUMENT, Export("trend", TABLES, ["Old."]))
    assert contents(tmp_path)["regprism-notes.txt"] == "Old.\n"
    save(tmp_path, DOCUMENT, Export("poly", {"model": pl.DataFrame({"n": [4]})}))
    assert contents(tmp_path) == {**mine, "model.csv": "n\n4\n"}


@pytest.mark.parametrize("name", ["model.csv", "plots.csv", "new.csv"])
def test_a_table_that_the_user_wrote_or_edited_stops_the_save(tmp_path, name):
    save(tmp_path, DOCUMENT, Export("trend", TABLES))
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f'changed since: "{name}"'):
        save(tmp_path, DOCUMENT, Export("poly", dict.fromkeys(["model", "new"], TABLES["plots"])))
    assert contents(tmp_path) == before


def test_an_old_table_that_is_now_the_input_is_not_removed(tmp_path):
    save(tmp_path, DOCUMENT, Export("trend", TABLES))
    with pytest.raises(InputError, match="overwrite the input"):
        save(tmp_path, DOCUMENT, Export("a", {"model": TABLES["model"]}), [tmp_path / "means.csv"])
    assert (tmp_path / "means.csv").exists()


def test_a_damaged_ledger_claims_no_file(tmp_path):
    folder = save(tmp_path / "out", DOCUMENT, Export("trend", TABLES))
    (folder / ".regprism.json").write_text("[1")
    save(folder, DOCUMENT, Export("trend", {"model": TABLES["model"]}))
    assert len(contents(folder)) == len(TABLES)


def test_a_job_is_written_only_for_its_suffix(tmp_path):
    path = save(tmp_path / "a.toml", DOCUMENT, Export("a", TABLES), job=lambda: "analysis = 1")
    assert path.read_text() == "analysis = 1"
    with pytest.raises(InputError, match="cannot be saved as a job"):
        save(path, DOCUMENT, Export("a", TABLES))
    assert contents(tmp_path) == {"a.toml": "analysis = 1"}


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (usual := tmp_path / "usual").touch()
    path = save(tmp_path / "a.json", DOCUMENT, Export("a", TABLES))
    assert path.stat().st_mode == usual.stat().st_mode


@pytest.mark.parametrize(
    ("name", "main", "header"),
    [("x.CSV", "", "entry"), ("x.csv", "plots", "row"), ("model.csv", "plots", "n")],
)
def test_a_lone_csv_holds_the_table_it_is_named_after_or_the_main_one(tmp_path, name, main, header):
    path = save(tmp_path / name, replace(DOCUMENT, main_table=main), Export("trend", TABLES))
    assert rows_of(path)[0][0] == header


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("report.pdf", "Cannot tell a format"),
        (".html", "Cannot tell a format"),
        ("absent/report.html", "no folder"),
        ("data.csv/report.html", "no folder"),
        ("folder.html", "it is a folder"),
        ("plain", "a file has that name"),
        ("x" * 300 + ".html", "Cannot save"),
        ("data.csv", "overwrite the input"),
        ("folder.html/../data.csv", "overwrite the input"),
        pytest.param("link.csv", "overwrite the input", marks=POSIX),
    ],
)
def test_a_bad_destination_is_refused_and_nothing_is_touched(tmp_path, name, message):
    data = tmp_path / "data.csv"
    data.write_text("mine")
    (tmp_path / "plain").touch()
    (tmp_path / "folder.html").mkdir()
    if name == "link.csv":
        (tmp_path / name).symlink_to(data)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match=message):
        check_destination(tmp_path / name, [data])
    with pytest.raises(InputError, match=message):
        save(tmp_path / name, DOCUMENT, Export("trend", TABLES), [data])
    assert (sorted(tmp_path.rglob("*")), data.read_text()) == (before, "mine")


def test_a_folder_of_csvs_never_overwrites_an_input_inside_it(tmp_path):
    data = tmp_path / "plots.csv"
    data.write_text("mine")
    with pytest.raises(InputError, match="overwrite the input"):
        save(tmp_path, DOCUMENT, Export("trend", TABLES), [data])
    assert (list(tmp_path.iterdir()), data.read_text()) == ([data], "mine")


@pytest.mark.parametrize("name", ["means.csv", "."])
def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch, name):
    def run_out_of_disk(table, path):
        path.write_text("half")
        if "n" not in table:
            raise OSError(28, "No space left on device")

    old = tmp_path / "means.csv"
    old.write_text("entry,estimate")
    monkeypatch.setattr(exports, "write_csv", run_out_of_disk)
    with pytest.raises(InputError, match="No space left"):
        save(tmp_path / name, DOCUMENT, Export("trend", TABLES))
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "entry,estimate")


def everything_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("locked", ["model.csv", "means.csv", "plots.csv", "new.csv", "notes.txt"])
def test_a_folder_is_saved_whole_or_not_at_all(tmp_path, monkeypatch, locked):
    def as_on_windows(file, target):
        if locked in (file.name, target.name):
            raise PermissionError(13, "The file is being used by another process.")
        return rename(file, target)

    save(tmp_path, DOCUMENT, Export("trend", TABLES, ["Old."]))
    before, rename = everything_in(tmp_path), Path.replace
    later = Export("trend", dict.fromkeys(["model", "means", "new"], TABLES["plots"]), ["New."])
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.raises(InputError, match=f'{locked}": .*process. Close the file'):
            save(tmp_path, DOCUMENT, later)
    assert everything_in(tmp_path) == before
    save(tmp_path, DOCUMENT, later)
    assert len(everything_in(tmp_path)) == 5
    assert set(contents(tmp_path).values()) == {"row\n1\n", "New.\n"}


def edited(path, **properties):
    deck = pptx.Presentation(save(path, DOCUMENT, Export("trend", TABLES)))
    for name, value in properties.items():
        setattr(deck.core_properties, name, value)
    deck.save(path)


def with_a_remark(path):
    document = replace(DOCUMENT, tidy=TABLES.copy)
    book = openpyxl.load_workbook(save(path, document, Export("trend", TABLES)))
    book["means"]["E1"] = "my remark"
    book.properties.lastModifiedBy = "analyst"
    book.save(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("wave1.csv", pl.DataFrame({"id": [1], "overall": [5]}).write_csv),
        ("means.csv", TABLES["means"].with_columns(my_remark=1).write_csv),
        ("means.csv", TABLES["means"].select("entry").write_csv),
        ("wave1.xlsx", lambda path: TABLES["means"].write_excel(path, "Summary")),
        ("wave1.xlsx", TABLES["means"].write_csv),
        ("wave1.json", TABLES["means"].write_json),
        ("project.toml", lambda path: path.write_text("name = 1")),
        ("client.pptx", lambda path: pptx.Presentation().save(path)),
        ("client.pptx", partial(edited, last_modified_by="analyst")),
        ("client.pptx", partial(edited, modified=datetime(2100, 1, 1, tzinfo=UTC))),
        ("client.xlsx", with_a_remark),
        ("index.html", lambda path: path.write_text("<p>Made with regprism</p>")),
        ("logo.svg", lambda path: path.write_text("<svg/>")),
        ("logo.png", lambda path: Image.new("RGB", (2, 2)).save(path)),
    ],
)
def test_a_file_that_may_hold_the_users_data_is_not_replaced(tmp_path, name, write):
    write(tmp_path / name)
    before = everything_in(tmp_path)
    with pytest.raises(InputError, match="may be your own"):
        save(tmp_path / name, DOCUMENT, Export("trend", TABLES), job=lambda: "analysis = 1")
    assert everything_in(tmp_path) == before


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.json"])
def test_a_file_of_ours_is_replaced_even_by_one_with_segments(tmp_path, name):
    def saved(tables):
        document = replace(DOCUMENT, tidy=tables.copy)
        return save(tmp_path / name, document, Export("trend", tables)).read_bytes()

    split = {name: table.with_columns(segment=pl.lit("é")) for name, table in TABLES.items()}
    assert saved(TABLES) != saved(split)
    saved(TABLES)


@pytest.mark.parametrize("name", ["a.html", "a.pptx", "a.png", "a.svg", "a.xlsx"])
def test_a_report_of_ours_is_replaced_even_if_it_had_no_tables(tmp_path, name):
    def saved(title):
        document = replace(DOCUMENT, title=title)
        return save(tmp_path / name, document, Export("trend", TABLES)).read_bytes()

    assert saved("First") != saved("Second")


@pytest.mark.parametrize(("name", "cause"), [("what?.html", r"hold \?"), ("Con.csv", "device")])
def test_a_name_that_windows_forbids_is_refused_as_such(tmp_path, monkeypatch, name, cause):
    monkeypatch.setattr(saving, "ON_WINDOWS", True)
    with pytest.raises(InputError, match=cause):
        check_destination(tmp_path / name)
    check_destination(tmp_path / "control.csv")


@POSIX
def test_saving_again_keeps_a_link_and_the_permissions(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o600)
    link.symlink_to(real)
    save(link, DOCUMENT, Export("trend", TABLES))
    assert link.is_symlink()
    assert json.loads(real.read_text())["analysis"] == "trend"
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_file_on_standard_input_is_not_overwritten(tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("mine")
    code = "import sys, regprism.report.saving as s; s.check_destination(sys.argv[1])"
    with data.open() as piped:
        run = subprocess.run([sys.executable, "-c", code, data], stdin=piped, capture_output=True)
    assert b"overwrite the input" in run.stderr
