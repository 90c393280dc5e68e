"""What the report on key drivers shows, and in what order."""

from regprism.analyses.drivers.report import charts, findings, tables
from regprism.analyses.drivers.report.labels import DriverLabels, recommended
from regprism.analyses.survey_report import document, over_outcomes
from regprism.analyses.survey_report.parts import OutcomeParts
from regprism.document import Chart, Document
from regprism.runner import Parts

TITLE = "{}: the key drivers"
IMPORTANCE = (
    "Importance is a driver's fair share of what all of them explain (its Shapley value). A "
    "priority is named only if it holds in most resamples of the answers."
)
GAIN = "A gain supposes that everyone answers one point better, unless already at the top."


def describe(parts: Parts[DriverLabels]) -> Document:
    return over_outcomes(parts, _describe, TITLE, _summary)


def _describe(outcome: OutcomeParts[DriverLabels]) -> Document:
    gain = [GAIN] if recommended(outcome.first).height else []
    return document(
        outcome,
        findings.answer(outcome),
        [IMPORTANCE, *gain],
        title=TITLE.format(outcome.labels.outcome),
        highlights=findings.highlights(outcome),
        caveats=findings.cautions(outcome),
        further=findings.further(outcome),
        charts=charts.charts(outcome),
        tables=tables.tables(outcome),
        main_table="importance",
        about=tables.ABOUT,
    )


def _summary(outcomes: list[OutcomeParts[DriverLabels]]) -> tuple[list[list[str]], list[Chart]]:
    said = [
        [f"{findings.leader(o.first)}.", "".join(findings.first_advice(o.first)[:1])]
        for o in outcomes
    ]
    return said, [charts.by_outcome(outcomes)]
