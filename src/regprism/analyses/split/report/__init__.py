"""What the split's report shows, and in what order."""

from regprism.analyses.split.report import charts, findings, tables
from regprism.analyses.survey_report import document, over_outcomes
from regprism.analyses.survey_report.findings import NO_PROOF, caveats
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.parts import OutcomeParts
from regprism.document import Chart, Document, Table
from regprism.runner import Parts

TITLE = "{}: where each driver acts"
METHOD = (
    "Each driver's effect comes from one regression, with the other drivers held equal, and is "
    "split exactly by the levels of the outcome (Lipovetsky, 2012)."
)


def describe(parts: Parts[SurveyLabels]) -> Document:
    return over_outcomes(parts, _describe, TITLE, _summary)


def _describe(outcome: OutcomeParts[SurveyLabels]) -> Document:
    said, further, drawn, listed = list[str](), list[str](), list[Chart](), list[Table]()
    if everyone := outcome.everyone:
        said = [findings.topline(everyone), findings.clearest(everyone), findings.effect(everyone)]
        further, drawn, listed = (
            findings.further(everyone),
            charts.charts(everyone),
            tables.tables(everyone),
        )
    if outcome.segments:
        headline, *details = findings.by_segment(outcome)
        said, further = [*said, headline], details + further
        drawn[2:2] = charts.by_segment(outcome)
        listed += tables.by_segment(outcome)
    if everyone:
        said += findings.closing(everyone)
    return document(
        outcome,
        said,
        [METHOD, NO_PROOF],
        title=TITLE.format(outcome.labels.outcome),
        caveats=caveats(outcome) + findings.overlap(outcome),
        further=further,
        charts=drawn,
        tables=listed,
        main_table="parts",
    )


def _summary(outcomes: list[OutcomeParts[SurveyLabels]]) -> tuple[list[list[str]], list[Chart]]:
    said = [[findings.clearest(each.first), findings.effect(each.first)] for each in outcomes]
    return said, charts.by_outcome(outcomes)
