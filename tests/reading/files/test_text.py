import csv
import gzip
import io
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regprism import InputError
from regprism.reading.files.blocks import BlockParser, TextBlock
from regprism.reading.files.kinds import WHOLE
from regprism.reading.opening import open_source

ROWS = [
    ("Ann", 1, 12.5, 1200),
    ("Bo", 2, 0.25, 950),
    ("Cy", 3, None, 31000),
    ("Di", 5, -7.125, 4),
    ("Ed", 4, 3.0, 77),
]
NAMES = ("name", "rating", "score", "spend")
HEAD = "name,rating,score,spend\n"
BODY = "Ann,1,12.5,1200\nBo,2,0.25,950\nCy,3,,31000\nDi,5,-7.125,4\nEd,4,3.0,77\n"
CLEAN = HEAD + BODY
QUESTIONS = 'Your name,"How good,\nall told?",Score,Spend in $\n'
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(4)) + "\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "  "),
    "padded": CLEAN.replace(",", " , "),
    "space before quote": CLEAN.replace("Bo,2", 'Bo, "2"'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "decimal commas": EUROPEAN,
    "points for thousands": EUROPEAN.replace("1200", "1.200").replace("31000", "31.000"),
    "commas for thousands": CLEAN.replace("1200", '"1,200"').replace("31000", '"31,000"'),
    "currency": CLEAN.replace("1200", '"$1,200.00"').replace("950", "$950"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Survey, 2024\n\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN,
    "export details": "Exported:,2024-01-31\nRows,5\n" + CLEAN,
    "details of three cells": "Site,Ames,Iowa\nYear,2024\n\n" + CLEAN,
    "comments": "# made by a, b, c, d\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "group names": "Who,Answers,,\n" + CLEAN,
    "repeated group names": "Who,Answers,Answers,Answers\n" + CLEAN,
    "units": HEAD + ",stars,t/ha,$\n" + BODY,
    "no units": HEAD + ",-,-,\n" + BODY,
    "qualtrics": HEAD + QUESTIONS + IMPORT_IDS + BODY,
    "blank rows": CLEAN.replace("Bo", "\n,,,\n  \nBo") + "\n,,,\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after data only": HEAD + BODY.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "total": CLEAN + "Total,15,8.625,33231\n",
    "total on top": HEAD + "Total,15,8.625,33231\n" + BODY,
    "unlabelled sums": CLEAN + ",15,8.625,33231\n",
    "statistics": CLEAN + "Mean,3,2.2,6646\nSD,1.6,8,13000\nLSD (5%),1,2,3\n",
    "more statistics": CLEAN + "Mean,3,2.2,6646\nCV %,,12,\nPr>F,,0.01,\n",
    "a worded total": CLEAN + "\nAverage of all,3,2.2,6646\n",
    "subtotals": CLEAN.replace("Cy", "Bo Total,3,12.75,2150\nCy") + "Subtotal,12,,\nTotal,15,,\n",
    "footnotes": CLEAN + "\nSource: our survey\n* provisional,,,\n",
    "gaps as NA": CLEAN.replace(",,", ",NA,"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "wave [1].csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_source(path, **options)

    return read


def column(source, name="a"):
    return source.collect([name])[name].to_list()


@pytest.mark.parametrize("way", SAME)
def test_the_same_table_however_saved(read, way):
    source = read(SAME[way])
    assert source.names == NAMES
    assert source.collect(NAMES).rows() == ROWS


def test_only_what_was_left_out_gets_a_note(read):
    assert not read(CLEAN).notes
    assert "Survey 2024" in read(SAME["title"]).notes[0]
    assert "Total 15" in read(SAME["total"]).notes[0]
    assert read(CLEAN + "\nCall me on 555 0100,,,\n").notes == [
        "Left out below the data: 1 row of notes, counts or stray cells."
    ]
    assert "sums" in read(SAME["unlabelled sums"]).notes[0]


def test_question_text_becomes_labels(read):
    assert read(SAME["qualtrics"]).labels["rating"] == "How good, all told?"
    words = "Q1,Q2\nHow good?,How dear?\n" + IMPORT_IDS.split(",")[0] + ",x\nGood,Dear\nBad,Cheap\n"
    assert column(read(words), "Q1") == ["Good", "Bad"]
    assert column(read("a,b\nHow good?,How dear?\nGood,Dear\nBad,Cheap\n")) == ["Good", "Bad"]


def test_a_two_row_header_completes_the_names(read):
    source = read(
        "ID,Overall,Rate us,,Rate them,\n,Response,Price,Taste,Price,Speed\n" + "1,2,3,4,5,6\n" * 3
    )
    assert source.names == ("ID", "Overall", "Rate us, Price", "Taste", "Rate them, Price", "Speed")
    assert (source.questions["Taste"], source.questions["Speed"]) == ("Rate us", "Rate them")
    assert not read(SAME["export details"]).questions


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nDon't know,Don't know\n1,2\n3,4\n5,6\n",
        "a,b\nExtremely likely10,Not at all likely 0\n1,2\n3,4\n5,6\n",
        "a,b\nG1,dead\nG2,2\nG3,4\nG4,6\n",
        "a,b\nShell,1\nTotal,2\nEsso,4\nTotal,6\n",
        "a,b\nTotal,2\nShell,1\nTotal,2\nTotal,2\n",
        "a,b\nAnn,1\nBo,2\nCy,4\nMax,6\n",
        "a,b\nAldi,1\nLidl,2\nSpar,4\nTotal Wine,6\n",
        "a,b\nM,1\nM,2\nM,4\nF,6\n",
        "a,b\nR_1,1\nR_2,2\nR_3,4\nR_4,\n",
        "a,b\nNew York,1\nSan Jose,2\nLos Gatos,4\nSan Diego,\n",
        'a,b\n1,x\n2,y\n3,z\n4,"one\nmore line"\n',
        'a,b\n5" tall,1\n6" tall,2\nx,3\ny,4\n',
        "a,2023,2024\nx,1,2\ny,3,4\nz,5,6\nw,7,8\n",
        "a,,,\n1,2,3,4\n1,2,3,5\n1,2,3,6\n1,2,3,7\n",
        "a,b\n1,1\n1,2\n2,3\n4,6\n",
    ],
)
def test_real_rows_are_never_taken_for_headers_or_footers(read, text):
    assert len(column(read(text))) == 4


def test_codes_and_long_ids_stay_text(read):
    late = "1,1,EU\n" * 300 + "007,12345678901234567,NA\n"
    assert read("a,b,c\n007,12345678901234567,NA\n8,1,EU\n").collect("abc").row(0) == (
        "007",
        "12345678901234567",
        "NA",
    )
    assert read("a,b,c\n" + late).collect("abc").row(-1) == ("007", "12345678901234567", "NA")


@pytest.mark.parametrize("last", ["1,007", '1,"007"', "1, 007", "\n1,007"])
@pytest.mark.parametrize("block", [500, 1 << 22])
def test_a_late_code_does_not_merge_with_its_number(read, monkeypatch, last, block):
    monkeypatch.setattr("regprism.reading.files.text.BLOCK_CHARACTERS", block)
    rows = read("a,b\n" + "10,7\n" * 900 + last + "\n").collect("ab")
    assert (rows.row(0), rows.row(-1)) == ((10, "7"), (1, "007"))


def test_codes_that_would_merge_as_numbers_stay_text(read):
    assert read("a,b\n12.1,3.20\n12.10,3.5\n").collect("ab").rows() == [
        ("12.1", 3.2),
        ("12.10", 3.5),
    ]


def test_late_fractions_and_words(read):
    rows = read("a,b,c\n" + "1,1,TRUE\n" * 500 + "1.5,oops,false\n").collect("abc")
    assert rows.row(0) == (1, "1", True)
    assert rows.row(-1) == (1.5, "oops", False)


def test_row_names_from_r(read):
    source = read('"a" "b"\n"1" 5 6\n"2" 7 8\n"3" 9 1\n')
    assert column(source) == [5, 7, 9]


@pytest.mark.parametrize(
    ("cell", "as_point", "as_comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_an_ambiguous_mark_stops_only_those_who_use_it(read, cell, as_point, as_comma):
    text = f"a;b\n{cell};1\n950;2\n"
    assert column(read(text), "b") == [1, 2]
    with pytest.raises(InputError, match=r'"a".*could be 1\.234 or 1234.*\n.*decimal='):
        column(read(text))
    assert column(read(text, decimal=".")) == [as_point, 950]
    assert column(read(text, decimal=",")) == [as_comma, 950]


@pytest.mark.parametrize("other", ["1,826", "1,8265"])
def test_three_decimals_after_a_zero_are_no_thousands(read, other):
    expected = [0.826, float(other.replace(",", "."))]
    assert column(read(f"a;b\n0,826;1\n{other};2\n")) == expected


def test_ticked_boxes_are_not_decimals(read):
    assert column(read('a,b\n"1,3",1\n"2,4",2\n"1,2",3\n2,4\n'))[0] == "1,3"
    assert column(read('a,b\n"1,3",0.5\n2,1.5\n'))[0] == "1,3"
    assert column(read('a,b\n"1,3",1\n"2,3",2\n1,3\n'))[0] == "1,3"
    assert column(read("a;b\n1,3;0,5\n1,2,3;2\n2;3\n"))[0] == "1,3"
    assert column(read('a,b\n"1,5",1\n"2,5",2\n3,3\n')) == [1.5, 2.5, 3]
    assert column(read('a,b\n"1,25",1\n"2,5",2\n"3,75",3\n')) == [1.25, 2.5, 3.75]
    assert column(read('a,b\n"7,25",1\n"2,5",2\n')) == [7.25, 2.5]


def test_short_rows_are_filled_out(read):
    source = read("a,b,c\n1,2,3\n4,5\n7,8,9\n")
    assert column(source, "c") == [3, None, 9]
    assert "line 3" in source.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,c\n1,2,3\n1,2\n4,5,6,7\n1,2,3\n", "Line 4 .* has 4 cells, but the header has 3"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "cut short: its last line, 4"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 .* never closed"),
        ("1,2,2\n4,5,6\n", "Add a row of names"),
        ("a,b\n1,caf\u00e9\n".encode("cp1252"), "reads \"caf\u00e9\" .*encoding='cp1252'"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        (bytes(20), "no data file|is empty"),
        (b"ab\0\0\0\1c", "no data file"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_options(read):
    assert column(read("a,b\ncaf\u00e9,1\n".encode("cp1252"), encoding="cp1252")) == ["caf\u00e9"]
    with pytest.raises(InputError, match="sheet"):
        read(CLEAN, sheet=1)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("qualité", "cp1252"), ("Łódź", "cp1250"), ("Привет", "cp1251"), ("満足度", "cp932")],
)
def test_each_likely_encoding_shows_how_the_word_would_read(read, word, encoding):
    content = f"a,b\n{word},1\nx,2\n".encode(encoding)
    with pytest.raises(InputError) as refusal:
        read(content)
    (problem,) = refusal.value.problems
    for fix in problem.fixes:
        assert f'"{content[4:].decode(fix.options["encoding"]).split(",")[0]}"' in fix.label
    (right,) = (fix for fix in problem.fixes if f'"{word}"' in fix.label)
    assert column(read(content, **right.options)) == [word, "x"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_its_mark_is_offered(read, encoding):
    with pytest.raises(InputError) as refusal:
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), **refusal.value.options).names == NAMES


def test_the_header_row_can_be_named(read):
    source = read("Site,Ames,Iowa,USA\n" * 300 + "\n" + CLEAN, header_row=302)
    assert source.collect(NAMES).rows() == ROWS
    with pytest.raises(InputError) as refusal:
        read("0.5,1.5\n1,2\n3,4\n")
    assert read("0.5,1.5\n1,2\n3,4\n", **refusal.value.options).names == ("0.5", "1.5")
    for row in (2, 99):
        with pytest.raises(InputError, match="`header_row`"):
            read("Title\n\n" + CLEAN, header_row=row)


@pytest.mark.parametrize("at", [0, 150, 299])
@pytest.mark.parametrize("irregular", ["", "\n"])
def test_a_very_long_cell_is_a_cell(read, at, irregular):
    limit, essay = csv.field_size_limit(), "word, " * 12_000 + "\n" * (at > 0) + "x" * 70_000
    lines = ["1,ok\n"] * 300
    lines[at] = f'{irregular}2,"{essay}"\n'
    assert column(read("n,a\n" + "".join(lines)))[at] == essay
    assert csv.field_size_limit() == limit


@given(st.data())
def test_any_slip_is_read_as_the_csv_module_reads_it_or_is_refused(data):
    cell = st.sampled_from(["", "1", "20", "07", "0.5", "x", '"a,b"', '"say ""no""\nmore"'])
    rows = data.draw(st.lists(st.tuples(st.just("7"), cell, cell), min_size=1, max_size=6))
    text = "".join(",".join(row) + "\n" for row in rows)
    for character in data.draw(st.lists(st.sampled_from('",\nx'), max_size=2)):
        at = data.draw(st.integers(0, len(text) - 1))
        text = text[:at] + character + text[at:]
    expected = [row for row in csv.reader(io.StringIO(text)) if "".join(row).strip()]
    parser = BlockParser("file", ",", {"a": WHOLE, "b": None, "c": WHOLE}, [])
    try:
        parsed = parser.parse("ac", TextBlock(text, 1, last=False)).rows.cast(pl.String)
    except InputError:
        assert text.count('"') or max(map(len, expected)) > 3
    else:
        wanted = [tuple(each.strip() or None for each in [*row, "", ""][:3:2]) for row in expected]
        assert parsed.rows() == wanted


def test_no_note_or_message_holds_a_folder(tmp_path):
    for wave in ("w1", "w2"):
        (tmp_path / wave).mkdir()
        (tmp_path / wave / "a.csv").write_text("a,b,c\n1,2,3\n4,5\n7,8,9\n")
    source = open_source(tmp_path / "*" / "a.csv")
    source.collect("a")
    assert [note.split('"')[1] for note in source.notes] == ["w1/a.csv", "w1/a.csv", "w2/a.csv"]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(EUROPEAN.encode())))
    assert open_source("-").collect(NAMES).rows() == ROWS


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "survey.csv").write_text(CLEAN)
    with pytest.raises(InputError, match=r'Did you mean "survey\.csv"'):
        open_source(tmp_path / "survy.csv")


@pytest.mark.parametrize(
    ("below", "labels"),
    [
        ("t/ha,-,%", {"a": "a (t/ha)", "c": "c (%)"}),
        ("(kg per plot),[cm],", {"a": "a (kg per plot)", "b": "b (cm)"}),
        (
            "1-9 score,days after sowing,kg ha-1",
            {"a": "a (1-9 score)", "b": "b (days after sowing)", "c": "c (kg ha-1)"},
        ),
        ("服务,价格,", {"a": "服务", "b": "价格"}),
        ("Staff,Value for money,App", {"a": "Staff", "b": "Value for money", "c": "App"}),
    ],
)
def test_a_unit_joins_its_name_and_a_question_replaces_it(read, below, labels):
    assert read(f"a,b,c\n{below}\n" + "1,2,3\n4,5,6\n" * 5).labels == labels
