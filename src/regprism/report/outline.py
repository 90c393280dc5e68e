"""What stands in a report's body, for the client, and what in its appendix."""

import re
from dataclasses import replace
from datetime import date

from regprism.document import Chart, Column, Document, Table
from regprism.notes import marked
from regprism.report.grid import row_count
from regprism.report.trimming import pictures

MOST_HIGHLIGHTS = 3
MOST_EXHIBITS = 6  # with the cover, the answer, the method and the key, ten slides

Exhibit = Chart | Table


def key(document: Document) -> list[Table]:
    """The table of short labels and their full questions, if any label is short for one."""
    pairs = shortened(document)
    columns = [Column("Label", [*pairs], "text"), Column("In full", [*pairs.values()], "text")]
    return [Table("Key to the labels", columns)] if pairs else []


def shortened(document: Document) -> dict[str, str]:
    """The labels whose full question says more than a number or a question mark would."""

    def words(text: str) -> list[str]:
        return re.findall(r"[^\W\d_]+", text.casefold())

    return {label: full for label, full in document.key.items() if words(label) != words(full)}


def exhibits(document: Document) -> tuple[list[Exhibit], list[Exhibit]]:
    """The body's charts and tables, and the appendix's. Tables may take half of a full body."""
    charts, tables = pictures(document), list(filter(row_count, document.tables))
    drawn = [chart for chart in charts if not chart.appendix]
    listed = [table for table in tables if not table.appendix]
    listed = listed[: max(MOST_EXHIBITS // 2, MOST_EXHIBITS - len(drawn))]
    body: list[Exhibit] = [*drawn[: MOST_EXHIBITS - len(listed)], *listed]
    every: list[Exhibit] = [*charts, *tables]
    return body, [each for each in every if not any(each is shown for shown in body)]


def annotated(document: Document) -> Document:
    """With each note on a table moved to the first that shows it."""
    notes, tables = list(document.notes), []
    for table in document.tables:
        shows = row_count(table) and table.tidy
        own = [note for note in notes if shows and marked(note).table == table.tidy]
        notes = [note for note in notes if note not in own]
        tables.append(replace(table, remark=" ".join([table.remark, *own]).strip()))
    return replace(document, tables=tables, notes=notes)


def today() -> str:
    day = date.today()
    return f"{day.day} {day:%B %Y}"
