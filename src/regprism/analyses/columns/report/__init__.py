"""The report of `columns`: what each column holds, and what it is taken to mean."""

from collections.abc import Callable

import polars as pl

from regprism.document import Columns, Document, Table
from regprism.prose import counted, named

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
    "role": ("Role", "text"),
    "field_role": ("Role", "text"),
    "battery": ("Battery", "text"),
    "kind": ("Kind", "text"),
    "scale": ("Scale", "text"),
    "better": ("Better", "text"),
    "why": ("Why", "text"),
}
ANSWERS: Columns = {
    "name": ("Column", "text"),
    "answer": ("Answer", "text"),
    "score": ("Score", "number"),
    "n": ("Rows", "integer"),
}


def describe(table: pl.DataFrame, answers_table: Callable[[], pl.DataFrame]) -> Document:
    answers = answers_table()
    rows = table["n"][0] + table["n_missing"][0]
    shortened = table.with_columns(
        short_label=pl.when(pl.col("short_label") != pl.col("name")).then("short_label")
    )
    meant = {name: shown for name, shown in MEANT.items() if shortened[name].count()}
    scored = Table.of("How each answer is scored", answers, ANSWERS, "No score means no answer.")
    return Document(
        title="Columns",
        scope=f"{counted(rows, 'row')} and {counted(table.height, 'column')}.",
        findings=_findings(table),
        tables=[
            Table.of("What each column holds", table, HELD, appendix=False),
            Table.of("What each column is taken to mean", shortened, meant, appendix=False),
            *([scored] if answers.height else []),
        ],
        whole=True,
        main_table="columns",
    )


def _findings(table: pl.DataFrame) -> list[str]:
    if proposed := table.filter("likely_outcome")["name"].to_list():
        return [f'The outcome is probably "{proposed[0]}".']
    if not table["role"].count():
        return []
    taken, offered = (table.filter(role=role)["short_label"] for role in ("driver", "offered"))
    said = [f"{counted(len(taken), 'column')} would be taken as drivers."]
    return said + ([f"Offered, but not taken: {named(offered, 12)}."] if len(offered) else [])
