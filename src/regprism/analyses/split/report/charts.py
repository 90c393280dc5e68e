"""The split's pictures."""

import numpy as np
import polars as pl

from regprism.analyses.split.report.findings import leading_step, more_of, ranked, step_names
from regprism.analyses.split.report.tables import star_key, stars
from regprism.analyses.survey_report.charts import MOST_ROWS, foremost, role_chart, side_by_side
from regprism.analyses.survey_report.findings import ARROW_KEY, clear_differences, segments_differ
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.metric import MetricWording
from regprism.analyses.survey_report.parts import OutcomeParts, grid, roles_told
from regprism.analyses.survey_report.tables import compared
from regprism.document import Bars, Chart, HeatMap, Lines, Series
from regprism.runner import Part

MOST_PANELS = 8
PER_POINT = "Change in the outcome per point"


def charts(part: Part[SurveyLabels]) -> list[Chart]:
    if ranked(part).is_empty():
        return []
    steps = [_steps(part)] if len(part.labels.outline.levels) > 2 else []
    return [_shares(part), *steps, *role_chart(part.labels, roles_told(part)), _parts(part)]


def by_segment(outcome: OutcomeParts[SurveyLabels]) -> list[Chart]:
    """Only the drivers that were shown to differ."""
    terms = clear_differences(outcome)["term"].unique(maintain_order=True)
    if terms.is_empty():
        return []
    return [
        side_by_side(
            compared(outcome, "coefficients", "estimate"),
            terms.head(MOST_ROWS),
            title=segments_differ(outcome),
            caption=f"What goes with one point more on the driver, other things equal. {ARROW_KEY}",
            legend=PER_POINT,
            diverging=True,
        )
    ]


def by_outcome(outcomes: list[OutcomeParts[SurveyLabels]]) -> list[Chart]:
    mark = pl.when("clear").then(pl.lit("*"))
    tables = {
        each.labels.outcome: ranked(each.first).with_columns(value="estimate", mark=mark)
        for each in outcomes
    }
    return [
        side_by_side(
            tables,
            foremost(tables),
            title="How each outcome moves with each driver",
            caption="What goes with one point more on the driver, other things equal, on each "
            "outcome's own scale. * marks a clear link.",
            legend=PER_POINT,
            diverging=True,
        )
    ]


def _steps(part: Part[SurveyLabels]) -> Lines:
    terms, labels = ranked(part), part.labels
    estimate, lower, upper = (grid(part, "steps", c) for c in ("estimate", "ci_lower", "ci_upper"))
    some = f" The {MOST_PANELS} clearest drivers are shown." if terms.height > MOST_PANELS else ""
    return Lines(
        title=leading_step(part) or "Where on the scale each driver acts",
        caption="Each point is the part of a driver's effect that comes from people crossing that "
        f"step, with its {labels.interval}. Steps are larger where more people stand.{some}",
        categories=step_names(labels),
        series=[
            Series(label, estimate[row], lower=lower[row], upper=upper[row])
            for row, label in terms.head(MOST_PANELS)["row", "label"].rows()
        ],
        x_axis=f"Step of {labels.outcome}",
        y_axis=PER_POINT,
        panels=True,
    )


def _parts(part: Part[SurveyLabels]) -> Bars:
    terms = ranked(part).sort("estimate", descending=True, maintain_order=True)
    parts = grid(part, "parts")[terms["row"].to_numpy()]
    names = part.table("parts")["level"].unique(maintain_order=True)
    return Bars(
        title="The parts from each level add up to each coefficient",
        caption="Each level's part is stacked to the left or the right of 0.",
        appendix=True,
        categories=terms["label"].to_list(),
        series=[Series(f"Level {name}", parts[:, k]) for k, name in enumerate(names)],
        axis=PER_POINT,
        stacked=True,
    )


def _shares(part: Part[SurveyLabels]) -> HeatMap:
    terms, labels = ranked(part), part.labels
    shares, marks = grid(part, "indicators"), stars(part, "indicators")
    rows = terms.head(MOST_ROWS)["row"].to_numpy()
    title = "How the share of people at each level moves with each driver"
    for row, term, label in terms.filter("clear").head(1)["row", "term", "label"].rows():
        level = box[0] if (box := MetricWording.of(part).box) else int(np.argmax(shares[row]))
        if marks[row, level]:
            way = "more" if shares[row, level] > 0 else "fewer"
            title = f"{more_of(part, term, label)}: {way} people {labels.saying(level, level)}"
    some = f" The {MOST_ROWS} clearest drivers are shown." if terms.height > MOST_ROWS else ""
    return HeatMap(
        title=title,
        caption="How many more or fewer give each answer where the driver is one "
        f"point higher, other things equal. {star_key(labels)}{some}",
        rows=terms.head(MOST_ROWS)["label"].to_list(),
        columns=[labels.answers(k, k) for k in range(shares.shape[1])],
        values=100 * shares[rows],
        legend="People in 100",
        x_axis=labels.outcome,
        diverging=True,
        marks=marks[rows].tolist(),
    )
