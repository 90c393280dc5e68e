"""The report of `poly`, as a Document."""

from regprism.analyses.poly.report.charts import charts
from regprism.analyses.poly.report.findings import findings, segment_findings
from regprism.analyses.poly.report.labels import Labels
from regprism.analyses.poly.report.tables import tables
from regprism.analyses.runner import Parts
from regprism.document import Document
from regprism.prose import counted


def describe(parts: Parts[Labels]) -> Document:
    labels, model = parts.first.labels, parts.table("model")
    low, high = min(model["x_min"]), max(model["x_max"])
    scope = f"{counted(sum(model['n']), 'row')}, with {labels.x} from {low:.10g} to {high:.10g}"
    scope += f" {labels.unit}" if labels.unit else ""
    scope += f", weighted by {labels.weights}" if labels.weights else ""
    scope += f", in {counted(model.height, 'segment')} of {labels.by}" if parts.keys else ""
    return Document(
        title=f"Polynomial of {labels.y} on {labels.x}",
        scope=f"{scope}.",
        findings=list(segment_findings(parts) if parts.keys else findings(parts.first)),
        charts=list(charts(parts)),
        tables=list(tables(parts)),
        row_tables=["fitted"],
        main_table="coefficients",
    )
