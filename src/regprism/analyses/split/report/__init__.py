"""What the split's report shows, and in what order."""

from collections.abc import Mapping

import polars as pl

from regprism.analyses.split.report import charts as display
from regprism.analyses.split.report import findings
from regprism.analyses.split.report import segments as across_segments
from regprism.analyses.split.report.view import View
from regprism.analyses.survey.report.segments import by_segment, for_display
from regprism.analyses.survey.tables.model import scope
from regprism.document import Document
from regprism.recipe.survey import Recipe


def describe(
    recipe: Recipe,
    tables: Mapping[str, pl.DataFrame],
    role_cuts: tuple[int, int] | None,
    confidence: float,
) -> Document:
    tables = for_display(tables)
    heading = {
        "title": f"Where each driver acts on {recipe.outcome_label}",
        "scope": scope(recipe, tables["model"]),
        "main_table": "parts",
    }
    if recipe.segments is None:
        view = View(recipe, tables, role_cuts, confidence)
        return Document(
            findings=findings.findings(view),
            charts=display.charts(view),
            tables=display.tables(view),
            **heading,
        )
    views = {
        name: View(recipe, own, role_cuts, confidence) for name, own in by_segment(tables).items()
    }
    return Document(
        findings=across_segments.findings(views, tables["differences"]),
        charts=across_segments.charts(views, tables["differences"]),
        tables=across_segments.tables(views),
        **heading,
    )
