"""What the split's report shows, and in what order."""

from collections.abc import Mapping

import polars as pl

from regprism.analyses.runner import Parts
from regprism.analyses.split.report import charts as display
from regprism.analyses.split.report import findings
from regprism.analyses.split.report import segments as across_segments
from regprism.analyses.split.report.view import Setting, View
from regprism.analyses.survey.report import for_every_outcome, scope
from regprism.analyses.survey.report.segments import by_segment, for_display
from regprism.document import Document


def describe(parts: Parts[Setting]) -> Document:
    return for_every_outcome(_describe, parts)


def _describe(setting: Setting, tables: Mapping[str, pl.DataFrame]) -> Document:
    recipe, role_cuts, confidence = setting.recipe, setting.role_cuts, setting.confidence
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
