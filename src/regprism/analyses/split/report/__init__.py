"""What the split's report shows, and in what order."""

from regprism.analyses.split.report import charts, findings, tables
from regprism.analyses.survey_report import document, over_outcomes
from regprism.analyses.survey_report.findings import caveats, role_findings
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.parts import OutcomeParts, roles_told
from regprism.document import MOST_FINDINGS, Chart, Document, Table
from regprism.runner import Part, Parts

TITLE = "{}: where each driver acts"
METHOD = (
    "A driver's effect is the gap between people one point apart on it, with the other drivers "
    "held equal. It is split exactly by the levels of the outcome (Lipovetsky, 2012)."
)
AT_LEAST = "“At least” is a share's lower limit. It allows for having picked the largest step."


def describe(parts: Parts[SurveyLabels]) -> Document:
    return over_outcomes(parts, _describe, TITLE, _summary)


def _describe(outcome: OutcomeParts[SurveyLabels]) -> Document:
    said, further, drawn, listed = list[str](), list[str](), list[Chart](), list[Table]()
    headline, *details = findings.by_segment(outcome) if outcome.segments else [""]
    cautions = caveats(outcome) + findings.overlap(outcome)
    if everyone := outcome.everyone:
        said, further = _answer(everyone, headline), findings.further(everyone)
        drawn, listed = charts.charts(everyone), tables.tables(everyone)
        cautions += findings.close_calls(everyone)
    if outcome.segments:
        drawn.insert(2, charts.segments(outcome))
        listed += tables.by_segment(outcome)
    return document(
        outcome,
        said or [headline],
        [METHOD, *([AT_LEAST] if findings.placed(outcome.first).height else [])],
        title=TITLE.format(outcome.labels.outcome),
        caveats=cautions,
        further=[*details, *further],
        charts=drawn,
        tables=listed,
        main_table="parts",
        about=tables.ABOUT,
    )


def _answer(part: Part[SurveyLabels], on_segments: str) -> list[str]:
    """Where the drivers act comes first, and fills what the other findings leave."""
    roles = role_findings(roles_told(part))
    others = [*roles[:1], on_segments, findings.effect(part), findings.topline(part)]
    where = findings.places(part, MOST_FINDINGS - sum(map(bool, others)))
    return [*(where or [findings.clearest(part), findings.unplaced(part)]), *others, *roles[1:]]


def _summary(outcomes: list[OutcomeParts[SurveyLabels]]) -> tuple[list[list[str]], list[Chart]]:
    said = [
        [*findings.places(each.first, 1), findings.clearest(each.first), ""][:2]
        for each in outcomes
    ]
    return said, charts.by_outcome(outcomes)
