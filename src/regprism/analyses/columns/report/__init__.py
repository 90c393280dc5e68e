"""The report of `columns`: what each column holds, and what it is taken to mean."""

import polars as pl

from regprism.document import Columns, Document, Table
from regprism.prose import counted

HELD: Columns = {
    "name": ("Column", "text"),
    "label": ("Label", "text"),
    "type": ("Type", "text"),
    "values": ("Values", "text"),
    "n_missing": ("Gaps", "integer"),
}
MEANT: Columns = {
    "name": ("Column", "text"),
    "short_label": ("Short label", "text"),
    "kind": ("Kind", "text"),
    "scale": ("Scale", "text"),
    "better": ("Better", "text"),
    "why": ("Why", "text"),
}


def describe(table: pl.DataFrame) -> Document:
    rows = table["n"][0] + table["n_missing"][0]
    shortened = table.with_columns(
        short_label=pl.when(pl.col("short_label") != pl.col("name")).then("short_label")
    )
    caption = "By default the drivers are the ratings, the yes/no columns and the quantities."
    return Document(
        title="Columns",
        scope=f"{counted(rows, 'row')} and {counted(table.height, 'column')}.",
        findings=(),
        tables=[
            Table.of("What each column holds", table, HELD, appendix=False),
            Table.of(
                "What each column is taken to mean", shortened, MEANT, caption, appendix=False
            ),
        ],
        main_table="columns",
    )
