"""The split's pictures."""

import numpy as np
import polars as pl

from regprism.analyses.split.report.findings import (
    NO_GAIN,
    clearest,
    comparing,
    placed,
    ranked,
    step_names,
    told,
    where,
)
from regprism.analyses.split.report.tables import star_key, stars
from regprism.analyses.survey_report.charts import (
    MOST_ROWS,
    by_segment,
    foremost,
    role_chart,
    side_by_side,
)
from regprism.analyses.survey_report.findings import clear_differences, segments_differ
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.metric import MetricWording
from regprism.analyses.survey_report.parts import OutcomeParts, grid, roles_told
from regprism.analyses.survey_report.tables import compared
from regprism.document import Bars, Chart, HeatMap, Lines, Series
from regprism.prose import part_shown, set_off
from regprism.runner import Part

MOST_PANELS = 8
PER_POINT = "Gap in the outcome between people one point apart"


def charts(part: Part[SurveyLabels]) -> list[Chart]:
    if ranked(part).is_empty():
        return []
    roles = role_chart(part.labels, roles_told(part))
    if len(part.labels.outline.levels) < 3:
        return [_effects(part), *roles, _parts(part)]
    return [*_step_shares(part), _steps(part), _effects(part), *roles, _levels(part), _parts(part)]


def segments(outcome: OutcomeParts[SurveyLabels]) -> HeatMap:
    return by_segment(
        outcome,
        compared(outcome, "coefficients", "estimate"),
        ranked(outcome.first)["term"],
        clear_differences(outcome),
        title=segments_differ(outcome),
        legend=PER_POINT,
        diverging=True,
    )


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
            caption="All else equal, on each outcome's own scale. * marks a clear link."
            + part_shown(MOST_ROWS, max(map(len, tables.values())), "drivers", "clearest"),
            legend=PER_POINT,
            diverging=True,
        )
    ]


def _step_shares(part: Part[SurveyLabels]) -> list[HeatMap]:
    """Only where the errors allow: a share of an effect that may be 0 could be anything."""
    terms = placed(part)
    if terms.is_empty():
        return []
    rows, count = terms.head(MOST_ROWS)["row"].to_numpy(), ranked(part).height
    marks = np.where(grid(part, "steps", "leads")[rows] == 1, "*", "")
    starred = " * marks a step that clearly leads." if marks.any() else ""
    return [
        HeatMap(
            title=where(part.labels, told(part)[0]),
            caption="Each row shares out one driver's effect by the step that people cross."
            + starred
            + part_shown(len(rows), count, "drivers", "clearest"),
            rows=terms.head(MOST_ROWS)["label"].to_list(),
            columns=step_names(part.labels),
            values=grid(part, "steps", "share")[rows],
            marks=marks.tolist(),
            format="percent",
            legend="Share of the driver's effect",
            x_axis=f"Step of {set_off(part.labels.outcome)}",
        )
    ]


def _steps(part: Part[SurveyLabels]) -> Lines:
    terms, labels = ranked(part), part.labels
    estimate, lower, upper = (grid(part, "steps", c) for c in ("estimate", "ci_lower", "ci_upper"))
    return Lines(
        title="Where on the scale each driver acts, and how surely",
        caption="Each point is the part of a driver's effect that comes from people crossing that "
        f"step, with its {labels.interval}. Steps are larger where more people stand."
        + part_shown(MOST_PANELS, terms.height, "drivers", "clearest"),
        categories=step_names(labels),
        series=[
            Series(label, estimate[row], lower=lower[row], upper=upper[row])
            for row, label in terms.head(MOST_PANELS)["row", "label"].rows()
        ],
        x_axis=f"Step of {set_off(labels.outcome)}",
        y_axis="Part of the effect",
        panels=True,
    )


def _effects(part: Part[SurveyLabels]) -> Bars:
    terms, wording = ranked(part), MetricWording.of(part)
    top = terms.head(MOST_ROWS).sort(pl.col("estimate") * wording.unit, descending=True)
    lower, upper = np.sort(top["ci_lower", "ci_upper"].to_numpy() * wording.unit).T
    values, pale = top["estimate"].to_numpy() * wording.unit, (~top["clear"]).to_list()
    return Bars(
        title=clearest(part).rstrip("."),
        caption=f"Each driver's whole effect, all else equal, with its {part.labels.interval}."
        + (" Pale bars are within chance." if any(pale) else "")
        + f" {NO_GAIN}"
        + part_shown(MOST_ROWS, terms.height, "drivers", "clearest"),
        categories=top["label"].to_list(),
        series=[Series("Effect", values, lower=lower, upper=upper, pale=pale)],
        axis=f"Gap in {wording.object} between people one point apart",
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


def _levels(part: Part[SurveyLabels]) -> HeatMap:
    terms, labels = ranked(part), part.labels
    shares, marks = grid(part, "indicators"), stars(part, "indicators")
    rows = terms.head(MOST_ROWS)["row"].to_numpy()
    title = "How the share of people at each level moves with each driver"
    for row, term, label in terms.filter("clear").head(1)["row", "term", "label"].rows():
        level = box[0] if (box := MetricWording.of(part).box) else int(np.argmax(shares[row]))
        if marks[row, level]:
            way = "more" if shares[row, level] > 0 else "less"
            answer = labels.saying(level, level)
            title = f"{comparing(part, term, label)} are {way} likely to {_infinitive(answer)}"
    some = part_shown(MOST_ROWS, terms.height, "drivers", "clearest")
    return HeatMap(
        title=title,
        caption="How many more or fewer give each answer where the driver is one "
        f"point higher, all else equal. {star_key(labels)}{some}",
        rows=terms.head(MOST_ROWS)["label"].to_list(),
        columns=[labels.answers(k, k) for k in range(shares.shape[1])],
        values=100 * shares[rows],
        legend="People in 100",
        x_axis=labels.outcome,
        diverging=True,
        marks=marks[rows].tolist(),
    )


def _infinitive(saying: str) -> str:
    return f"be {saying.removeprefix('are ')}" if saying.startswith("are ") else saying
