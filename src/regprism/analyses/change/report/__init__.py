"""What the report on a change shows, and in what order."""

from regprism.analyses.change.report import charts, findings, tables
from regprism.analyses.change.report.labels import ChangeLabels, Comparison
from regprism.analyses.survey_report import document, over_outcomes
from regprism.analyses.survey_report.parts import OutcomeParts
from regprism.document import Chart, Document
from regprism.runner import Parts

METHOD = (
    "A driver contributes the change in its rating, times how much the outcome moves with it, the "
    "other drivers held equal. With what is unexplained, the contributions add up exactly."
)
MAKE_UP = "The mix of people in the sample is allowed for first, and the drivers share the rest."


def describe(parts: Parts[ChangeLabels]) -> Document:
    return over_outcomes(parts, _describe, _title(parts.first.labels), _summary)


def _title(labels: ChangeLabels) -> str:
    return "{}: what changed, and why" if labels.in_time else "{}: what lies behind the gap"


def _describe(outcome: OutcomeParts[ChangeLabels]) -> Document:
    controlled = any(driver.control for driver in outcome.labels.outline.drivers)
    return document(
        outcome,
        findings.answer(outcome),
        [*findings.bases(outcome), f"{MAKE_UP} {METHOD}" if controlled else METHOD],
        title=_title(outcome.labels).format(outcome.labels.outcome),
        highlights=findings.highlights(outcome),
        caveats=findings.cautions(outcome),
        further=findings.further(outcome),
        charts=charts.charts(outcome),
        tables=tables.tables(outcome),
        main_table="contributions",
        about=tables.ABOUT,
    )


def _summary(outcomes: list[OutcomeParts[ChangeLabels]]) -> tuple[list[list[str]], list[Chart]]:
    latest = {each.labels.outcome: Comparison.each(each.first)[0] for each in outcomes}
    return [findings.answer(each)[:2] for each in outcomes], charts.by_outcome(latest)
