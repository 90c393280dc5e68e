"""What the report on key drivers shows, and in what order."""

from collections.abc import Mapping

import polars as pl

from regprism.analyses.drivers import across_segments, display, findings
from regprism.analyses.drivers.view import Setting, View, with_distinct_labels
from regprism.analyses.survey.shared_tables import scope
from regprism.document import Document


def describe(setting: Setting, tidy: Mapping[str, pl.DataFrame]) -> Document:
    recipe = setting.recipe
    tables = {name: with_distinct_labels(table) for name, table in tidy.items()}
    heading = {
        "title": f"Key drivers of {recipe.outcome_label}",
        "scope": scope(recipe, tables["model"]),
        "main_table": "importance",
    }
    if recipe.segments is None:
        view = View(setting, tables)
        return Document(
            findings=findings.findings(view),
            charts=display.charts(view),
            tables=display.tables(view),
            **heading,
        )
    apart = {name: table.partition_by("segment", as_dict=True) for name, table in tables.items()}
    views = {
        segment: View(setting, {name: parts[segment,] for name, parts in apart.items()})
        for segment in tables["model"]["segment"]
    }
    return Document(
        findings=across_segments.findings(views),
        charts=across_segments.charts(views),
        tables=across_segments.tables(views),
        **heading,
    )
