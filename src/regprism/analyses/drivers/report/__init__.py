"""What the report on key drivers shows, and in what order."""

from regprism.analyses.drivers.report import charts, findings, tables
from regprism.analyses.drivers.report.labels import DriverLabels, gains
from regprism.analyses.runner import Parts
from regprism.analyses.survey.report import document, over_outcomes
from regprism.analyses.survey.report.findings import NO_PROOF
from regprism.analyses.survey.report.labels import Outcome
from regprism.document import Chart, Document

TITLE = "{}: the key drivers"
IMPORTANCE = "Importance is a driver's fair share of what all of them explain (its Shapley value)."
GAIN = "A gain is what goes with everyone who has room answering one point better."


def describe(parts: Parts[DriverLabels]) -> Document:
    return over_outcomes(parts, _describe, TITLE, _summary)


def _describe(outcome: Outcome[DriverLabels]) -> Document:
    return document(
        outcome,
        findings.answer(outcome),
        [IMPORTANCE, GAIN, NO_PROOF] if gains(outcome.first).height else [IMPORTANCE, NO_PROOF],
        title=TITLE.format(outcome.labels.outcome),
        highlights=findings.highlights(outcome),
        caveats=findings.cautions(outcome),
        further=findings.further(outcome),
        charts=charts.charts(outcome),
        tables=tables.tables(outcome),
        main_table="importance",
    )


def _summary(outcomes: list[Outcome[DriverLabels]]) -> tuple[list[list[str]], list[Chart]]:
    said = [
        [f"{findings.leader(o.first)}.", findings.advice(o.first, "fix first")] for o in outcomes
    ]
    return said, [charts.by_outcome(outcomes)]
