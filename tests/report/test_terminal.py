import subprocess
import sys
from dataclasses import replace

from regprism.document import Column, Document, Table
from regprism.notes import aside
from regprism.report.terminal import harmless, to_text


def shown(*columns, **table):
    return to_text(
        Document(title="T", scope="", findings=[], tables=[Table("A", columns, **table)])
    )


def test_the_parts_come_in_order_and_text_is_as_typed(awkward):
    text = to_text(awkward)
    places = [text.index(part) for part in ("Synthetic data.", "matters", "Ranking", "was kept")]
    assert places == sorted(places)
    assert all(name in text for name in awkward.tables[0].columns[0].values)


def test_eleven_levels_and_a_total_stand_side_by_side(make_document):
    names = [f"Satisfaction with the coverage of network {number}" for number in range(6)]
    document = make_document(names, [str(level) for level in range(11)])
    lines = to_text(document, appendix=True).splitlines()
    assert ["Driver", *map(str, range(11)), "Total"] in [line.split() for line in lines]
    assert max(map(len, lines)) <= 100


def test_a_wide_table_is_folded_and_loses_no_column():
    numbers = [Column(f"s{index}", [index + 1000], "integer") for index in range(100)]
    text = shown(Column("Driver", ["price"], "text"), *numbers)
    rows = [line.split()[1:] for line in text.splitlines() if line.startswith("price")]
    assert [cell for row in rows for cell in row] == [f"{n:,}" for n in range(1000, 1100)]
    assert max(map(len, text.splitlines())) <= 100


def test_a_crowded_report_fits_100_columns(crowded):
    assert max(map(len, to_text(crowded, appendix=True).splitlines())) <= 100


def test_wide_and_combining_characters_align():
    names = ["满意度", "cafe\u0301", "plain", "価格 ｶﾅ"]
    lines = shown(
        Column("Driver", names, "text"), Column("n", [1, 2, 3, 4], "integer")
    ).splitlines()
    assert lines[-4:] == ["满意度   1", "cafe\u0301     2", "plain    3", "価格 ｶﾅ  4"]


def test_control_codes_are_spelled_out(make_document):
    name = "a\x1b]0;title\x07\x9b2J\r\u202eb"
    text = to_text(replace(make_document([name], [name]), scope=name))
    assert text.replace("\n", "").isprintable()
    assert r"a\x1b]0;title\x07\x9b2J \u202eb" in text
    assert harmless("one\x1b[2J\ntwo") == "one\\x1b[2J\ntwo"


def test_a_long_table_says_what_it_left_out():
    text = shown(Column("Entry", [f"G{n}" for n in range(2000)], "text"), terminal_rows=3)
    assert "G2\n... and 1,997 more rows" in text


def test_printing_and_saving_load_no_renderer():
    heavy = "{'matplotlib', 'jinja2', 'pptx', 'xlsxwriter', 'rich', 'scipy'}"
    imports = "import sys, regprism.report.terminal, regprism.report.saving"
    code = f"{imports}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_answer_is_five_findings_and_the_appendix_keeps_its_tables(awkward):
    silent = replace(awkward.tables[0], title="Repeated", terminal_rows=0)
    text = to_text(replace(awkward, tables=[*awkward.tables, silent]), appendix=True)
    answer, further = text.split("\n\n")[1:3]
    assert answer.splitlines() == [
        f"- {each}" for each in [*awkward.findings[:5], *awkward.caveats]
    ]
    assert further.splitlines()[1:] == [
        "- {=1+1} matters.",
        *["- twin matters."] * 2,
        "- There is more to say.",
    ]
    assert [title in text for title in ("Parts", "Key to the labels", "Repeated")] == [1, 1, 0]


def test_the_body_fits_sixty_lines_and_says_what_it_leaves_to_the_appendix(make_document):
    document = make_document([f"Driver {number}" for number in range(200)], ["1", "2"])
    names = ", ".join(f'"a long name {number}"' for number in range(39))
    notes = [f'Took {names} and "z" as drivers. `x` names others.', aside("Routine.")]
    text = to_text(replace(document, notes=notes), option="--appendix")
    assert len(text.splitlines()) <= 60
    assert "... and 180 more rows" in text
    assert "Ranking" in text
    assert '"a long name 2" and 37 more as drivers. `x` names others.' in " ".join(text.split())
    assert not [said for said in ("Parts", "Routine", "more to say") if said in text]
    assert text.endswith(
        "--appendix gives 4 more findings, 1 more table, 1 more note and the method."
    )


def test_a_note_on_a_table_stands_under_it_and_nowhere_else(awkward):
    ranking, parts = awkward.tables
    notes = [aside("A part is null.", "parts"), aside("Of no table.", "gone")]
    document = replace(awkward, tables=[ranking, replace(parts, tidy="parts")], notes=notes)
    text = to_text(document, appendix=True)
    assert "* p < 0.05 A part is null." in text
    assert text.endswith("Notes\n- Of no table.")


def test_tables_that_are_the_answer_are_printed_whole(make_document):
    document = make_document([f"Column {number}" for number in range(200)], ["1", "2"])
    assert "Column 199" in to_text(replace(document, whole=True))


def test_many_notes_cost_names_and_spare_tables_but_none_is_lost(make_document):
    document = make_document([f"Driver {number}" for number in range(200)], ["1", "2"])
    tables = [replace(table, printed=True, appendix=True) for table in document.tables]
    names = ", ".join(f'"a rather long name of a column {number}" (91%)' for number in range(5))
    notes = [f'Left out {names} and "z" (90%). Cause {number}.' for number in range(28)]
    text = to_text(replace(document, tables=tables, notes=notes))
    assert len(text.splitlines()) <= 60
    assert all(f"(91%) and 5 more. Cause {number}." in text for number in range(28))
    assert "1 more table" in text
