"""What the report on key drivers shows, and in what order."""

from collections.abc import Mapping

import polars as pl

from regprism.analyses.drivers.report import charts as display
from regprism.analyses.drivers.report import findings
from regprism.analyses.drivers.report import segments as across_segments
from regprism.analyses.drivers.report.view import Setting, View
from regprism.analyses.runner import Parts
from regprism.analyses.survey.report import for_every_outcome, scope
from regprism.analyses.survey.report.segments import by_segment, for_display
from regprism.document import Document


def describe(parts: Parts[Setting]) -> Document:
    return for_every_outcome(_describe, parts)


def _describe(setting: Setting, tidy: Mapping[str, pl.DataFrame]) -> Document:
    recipe = setting.recipe
    tables = for_display(tidy)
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
    views = {name: View(setting, own) for name, own in by_segment(tables).items()}
    return Document(
        findings=across_segments.findings(views),
        charts=across_segments.charts(views),
        tables=across_segments.tables(views),
        **heading,
    )
