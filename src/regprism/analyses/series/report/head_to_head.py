"""The entries against one named variety."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import polars as pl

from regprism.analyses.series.report.labels import SeriesLabels, SeriesView
from regprism.document import Columns, Document, Table
from regprism.prose import listed, part_shown, set_off
from regprism.runner import Parts

NAMED, ROWS = 3, 12
SHOWN: Columns = {
    "entry": ("Entry", "text"),
    "n_shared": ("Trials shared", "integer"),
    "wins": ("Won", "integer"),
    "estimate": ("Difference", "number"),
    "ci_lower": ("From", "number"),
    "ci_upper": ("To", "number"),
    "standing": ("Verdict", "text"),
}


def with_head_to_head(
    describe: Callable[[Parts[SeriesLabels]], Document], parts: Parts[SeriesLabels]
) -> Document:
    """The report that `describe` gives, led by the first trait against the named entry."""
    document, whole = describe(parts), parts.overall or parts
    if "head_to_head" not in whole.first.tables:
        return document
    first, *others = map(SeriesView, whole.done.values())
    return replace(
        document,
        findings=[*_findings(first), *document.findings],
        further=[*document.further, *(said for view in others for said in _findings(view))],
        tables=[
            *_tables(first, appendix=False),
            *document.tables,
            *(table for view in others for table in _tables(view, appendix=True)),
        ],
        about={**document.about, "head_to_head": "Each entry against the one that was named."},
    )


def _findings(view: SeriesView) -> Iterator[str]:
    table = view.part.table("head_to_head")
    versus, trait = set_off(table["versus"][0]), set_off(view.labels.trait)
    ahead = table.filter(standing="ahead")
    if not table["n_shared"].max():
        yield f"{versus} has no result in {trait}, so nothing can be set against it."
    elif ahead.is_empty():
        furthest = (
            table.drop_nulls("standing").head(1).filter(pl.col("wins") * 2 > pl.col("n_shared"))
        )
        lead = f" Furthest ahead is {_leads(view, furthest)}." if furthest.height else ""
        yield f"From the shared trials alone, no entry is shown to beat {versus} in {trait}.{lead}"
    else:
        leaders = _leads(view, ahead.head(NAMED))
        who = "1 entry beats" if ahead.height == 1 else f"{ahead.height:,} entries beat"
        led = ", led by" if ahead.height > NAMED else ":"
        yield f"In the trials that they shared, {who} {versus} in {trait}{led} {leaders}."


def _leads(view: SeriesView, rows: pl.DataFrame) -> str:
    return listed(
        f"{set_off(row['entry'])} (by {view.number(abs(row['estimate']))}, winning "
        f"{row['wins']:,} of {row['n_shared']:,})"
        for row in rows.to_dicts()
    )


def _tables(view: SeriesView, appendix: bool) -> Iterator[Table]:
    table = view.part.table("head_to_head").drop_nulls("standing")
    table = table.sort(pl.col("standing") != "ahead", maintain_order=True)
    if table.height:
        yield Table.of(
            f"Head to head with {set_off(table['versus'][0])} in {set_off(view.labels.trait)}",
            table.head(ROWS),
            SHOWN,
            f"In the trials that both were in; {view.better} is better. A verdict allows for the "
            f"number of entries.{part_shown(min(ROWS, table.height), table.height, 'entries')}",
            appendix=appendix,
            tidy="head_to_head",
        )
