"""What the report on key drivers shows, and in what order."""

from regprism.analyses.drivers.report.charts import charts, segment_chart
from regprism.analyses.drivers.report.findings import findings, segment_findings
from regprism.analyses.drivers.report.tables import segment_tables, tables
from regprism.analyses.drivers.report.view import Setting, View
from regprism.analyses.runner import Parts
from regprism.analyses.survey.report import Outcome, one_after_another
from regprism.document import Chart, Document, Table


def describe(parts: Parts[Setting]) -> Document:
    return one_after_another(parts, _describe)


def _describe(outcome: Outcome[Setting]) -> Document:
    said, drawn, shown = list[str](), list[Chart](), list[Table]()
    if outcome.everyone:
        view = View.of(outcome.everyone)
        said, drawn, shown = findings(view), charts(view), tables(view)
    if outcome.segments:
        said += segment_findings(outcome)
        drawn.insert(0, segment_chart(outcome))
        shown += segment_tables(outcome)
    return Document(
        title=f"Key drivers of {outcome.labels.recipe.outcome_label}",
        scope=outcome.scope,
        findings=said,
        charts=drawn,
        tables=shown,
        main_table="importance",
    )
