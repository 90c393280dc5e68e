"""What the split's report shows, and in what order."""

from regprism.analyses.runner import Parts
from regprism.analyses.split.report.charts import charts, segment_charts
from regprism.analyses.split.report.findings import findings, segment_findings
from regprism.analyses.split.report.tables import segment_tables, tables
from regprism.analyses.survey.report import Labels, Outcome, one_after_another
from regprism.document import Chart, Document, Table


def describe(parts: Parts[Labels]) -> Document:
    return one_after_another(parts, _describe)


def _describe(outcome: Outcome[Labels]) -> Document:
    said, drawn, shown = list[str](), list[Chart](), list[Table]()
    if everyone := outcome.everyone:
        said, drawn, shown = findings(everyone), charts(everyone), tables(everyone)
    if outcome.segments:
        said += segment_findings(outcome)
        drawn += segment_charts(outcome)
        shown += segment_tables(outcome)
    return Document(
        title=f"Where each driver acts on {outcome.labels.recipe.outcome_label}",
        scope=outcome.scope,
        findings=said,
        charts=drawn,
        tables=shown,
        main_table="parts",
    )
