"""The report of `poly`, as a Document."""

from collections.abc import Iterator

from regprism.analyses.poly.report.charts import charts
from regprism.analyses.poly.report.findings import caveats, findings, highlights, segment_findings
from regprism.analyses.poly.report.labels import PolyLabels
from regprism.analyses.poly.report.tables import tables
from regprism.document import Document
from regprism.prose import counted, set_off
from regprism.runner import Parts

ABOUT = {
    "model": "The degree, how well the curve fits, and the verdict on its optimum.",
    "coefficients": "The same polynomial in every form, with tests.",
    "anova": "What each degree adds, and any lack of fit.",
    "optimum": "Where the curve turns or levels off, with limits.",
    "selection": "The fewest powers that each form needs.",
    "equations": "Formulas to paste into a spreadsheet.",
    "fitted": "Each row, with its fitted value and residual.",
}


def describe(parts: Parts[PolyLabels]) -> Document:
    labels, model = parts.first.labels, parts.table("model")
    low, high = min(model["x_min"]), max(model["x_max"])
    scope = f"{counted(sum(model['n']), 'row')}, with {set_off(labels.x)}"
    scope += f" from {low:.10g} to {high:.10g}"
    scope += f" {labels.unit}" if labels.unit else ""
    scope += f", weighted by {set_off(labels.weights)}" if labels.weights else ""
    scope += (
        f", in {counted(model.height, 'segment')} of {set_off(labels.by)}" if parts.keys else ""
    )
    return Document(
        title=f"Polynomial of {labels.y} on {labels.x}",
        scope=f"{scope}.",
        findings=list(segment_findings(parts) if parts.keys else findings(parts.first)),
        highlights=() if parts.keys else list(highlights(parts.first)),
        caveats=list(caveats(parts)),
        method=list(_method(parts)),
        charts=list(charts(parts)),
        tables=list(tables(parts)),
        row_tables=["fitted"],
        main_table="coefficients",
        about=ABOUT,
    )


def _method(parts: Parts[PolyLabels]) -> Iterator[str]:
    labels, model = parts.first.labels, parts.table("model")
    yield f"A polynomial was fitted to {counted(sum(model['n']), 'row')} by least squares."
    if labels.chosen:
        yield "Its degree was chosen from the same data, so the intervals are a little narrow."
    if (parts.table("optimum")["curve"] != "polynomial").any():
        yield (
            "A response may level off, which a polynomial cannot. So the optimum comes from the "
            "best of four response curves, and its limits allow for any of them that fits."
        )
    if model["uneven_spread"].any() or model["autocorrelation"].count():
        yield "The intervals allow for scatter that is uneven, or that runs on between neighbours."
    yield f"The curve says little about values of {set_off(labels.x)} beyond those observed."
