"""The report of `columns`: one table."""

import polars as pl

from regprism.document import Columns, Document, Table
from regprism.prose import counted

SHOWN: Columns = {
    "name": ("Column", "text"),
    "label": ("Label", "text"),
    "type": ("Type", "text"),
    "values": ("Values", "text"),
    "n_missing": ("Gaps", "integer"),
}


def describe(table: pl.DataFrame) -> Document:
    rows = table["n"][0] + table["n_missing"][0]
    return Document(
        title="Columns",
        scope=f"{counted(rows, 'row')} and {counted(table.height, 'column')}.",
        findings=(),
        tables=[Table.of("What each column holds", table, SHOWN, appendix=False)],
        main_table="columns",
    )
