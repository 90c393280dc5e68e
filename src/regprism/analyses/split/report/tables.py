"""The split's tables, side by side as the paper lays them out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from regprism.analyses.split.report.findings import ranked, sides, step_names
from regprism.analyses.survey_report.labels import SurveyLabels
from regprism.analyses.survey_report.parts import OutcomeParts, grid, shown
from regprism.analyses.survey_report.tables import across_segments, compared, interval, role_table
from regprism.document import Column, Columns, Table
from regprism.runner import Part

MOST_UNSORTED = 10  # terms; a terminal may show only the top of a longer table
MOST_HEADING = 50  # letters, over all the levels
ABOUT = {
    "model": "The base, the score and how much the drivers explain.",
    "coefficients": "The ordinary regression: each driver's whole effect.",
    "levels": "How many gave each answer.",
    "indicators": "How the share who give each answer moves with each driver (Table 1).",
    "parts": "Each coefficient split by level (Table 2 of the paper).",
    "cuts": "The parts summed below and above each level (Table 3).",
    "steps": "Where on the scale each driver acts, and each step's share of its effect.",
    "roles": "Which drivers are must-haves, and which delighters.",
    "nps": "The gap in NPS between people one point apart on a driver.",
    "differences": "Each segment's coefficients against everyone else's.",
}
LEVELS: Columns = {
    "level": ("Level", "text"),
    "label": ("Answer", "text"),
    "value": ("Mean", "number"),
    "n": ("Responses", "integer"),
    "share": ("Share", "percent"),
}


def tables(part: Part[SurveyLabels]) -> list[Table]:
    return [
        replace(_steps(part, "Steps: where on the scale each coefficient arises"), tidy="steps"),
        _coefficients(part),
        *role_table(part.labels, shown(part, "roles")),
        _levels(part),
        _indicators(part),
        _parts(part),
        _cuts(part),
    ]


def by_segment(outcome: OutcomeParts[SurveyLabels]) -> list[Table]:
    coefficients = compared(outcome, "coefficients", "estimate")
    order = ranked(outcome.first)["term"]
    return [
        *across_segments(outcome, "Coefficients by segment", coefficients, "number", order),
        *(_steps(part, f"Steps in {name}") for name, part in outcome.largest.items()),
    ]


def stars(part: Part[SurveyLabels], table: str) -> np.ndarray:
    return np.where(grid(part, table, "significant") == 1, "*", "")


def star_key(labels: SurveyLabels) -> str:
    return f"A star marks what differs from 0 with {100 * labels.confidence:g}% confidence."


def _order(part: Part[SurveyLabels], intercept: bool = True) -> np.ndarray:
    """The terms' rows: as they were given, or the clearest first if there are many."""
    terms = part.table("coefficients").with_row_index("row")
    is_intercept = pl.col("clear").is_null()  # it has no verdicts
    if terms.remove(is_intercept).height > MOST_UNSORTED:
        terms = terms.sort(~is_intercept, "rank", nulls_last=True, maintain_order=True)
    return (terms if intercept else terms.remove(is_intercept))["row"].to_numpy()


def _drivers(part: Part[SurveyLabels], intercept: bool = True) -> Column:
    labels = shown(part, "coefficients")["label"]
    return Column("Driver", labels[_order(part, intercept)].to_list(), "text")


def _starred(
    part: Part[SurveyLabels], table: str, headers: Sequence[str], group: str, intercept: bool = True
) -> list[Column]:
    rows = _order(part, intercept)
    values, marks = grid(part, table)[rows], stars(part, table)[rows]
    return [
        Column(name, values[:, k], marks=marks[:, k].tolist(), group=group)
        for k, name in enumerate(headers)
    ]


def _level_names(labels: SurveyLabels) -> list[str]:
    """With their words, where there is room."""
    levels = labels.outline.levels
    worded = [f"{each.name} {each.label}".strip() for each in levels.each]
    return worded if sum(map(len, worded)) <= MOST_HEADING else levels.names


def _less_within(labels: SurveyLabels) -> str:
    return ", less what arises within the bands" if labels.outline.levels.banded else ""


def _coefficients(part: Part[SurveyLabels]) -> Table:
    columns: Columns = {
        "label": ("Driver", "text"),
        "estimate": ("Estimate", "number"),
        "std_error": ("Std. error", "number"),
        **interval(part.labels),
        "p_value": ("p", "p_value"),
        "correlation": ("Correlation", "number"),
        "vif": ("VIF", "number"),
        "nps": ("NPS slope", "number"),
    }
    table = shown(part, "coefficients").with_columns(
        estimate_mark=stars(part, "coefficients")[:, 0]
    )
    caption = (
        "The ordinary regression. Correlation is the driver's own with the outcome; VIF grows from "
        f"1 as a driver overlaps with the others. {star_key(part.labels)}"
    )
    if "nps" in part.tables:
        table = table.with_columns(nps=grid(part, "nps")[:, 0], nps_mark=stars(part, "nps")[:, 0])
        caption += (
            " The NPS slope compares people one unit apart. It is not what a fix would gain: "
            "those at the top of the scale cannot rise."
        )
    return Table.of("Coefficients", table[_order(part)], columns, caption, tidy="coefficients")


def _steps(part: Part[SurveyLabels], title: str) -> Table:
    headers = step_names(part.labels)
    if len(headers) > 6:
        headers = [name.replace(" to ", "→") for name in headers]
    return Table(
        title,
        [
            _drivers(part, intercept=False),
            *_starred(part, "steps", headers, "Step", intercept=False),
            *_starred(part, "coefficients", ["Total"], "Step", intercept=False),
        ],
        "The part of the coefficient that comes from people crossing each step. A row adds up to "
        f"the total{_less_within(part.labels)}. {star_key(part.labels)}",
    )


def _levels(part: Part[SurveyLabels]) -> Table:
    levels = part.table("levels").with_columns(
        label=pl.when((pl.col("label") != pl.col("level")).any()).then("label"),
        value=pl.when(part.labels.outline.levels.banded).then("value"),
    )
    return Table.of("Levels of the outcome", levels, LEVELS, tidy="levels")


def _indicators(part: Part[SurveyLabels]) -> Table:
    return Table(
        "Chance of giving each level",
        [_drivers(part), *_starred(part, "indicators", _level_names(part.labels), "Level")],
        "The change in the share of people at each level, per point of the driver. A negative "
        f"figure means that fewer people end up there. {star_key(part.labels)}",
    )


def _parts(part: Part[SurveyLabels]) -> Table:
    names = _level_names(part.labels)
    names += part.table("parts")["level"].unique(maintain_order=True)[len(names) :].to_list()
    within = (
        ' "within" is what arises inside the bands.' if part.labels.outline.levels.banded else ""
    )
    return Table(
        "Parts: each coefficient split by level",
        [
            _drivers(part),
            *_starred(part, "parts", names, "Level"),
            *_starred(part, "coefficients", ["Total"], "Level"),
        ],
        "The figures of the table before, each times its level's value. A row adds up to the "
        f"coefficient.{within} {star_key(part.labels)}",
        tidy="parts",
    )


def _cuts(part: Part[SurveyLabels]) -> Table:
    cuts = part.table("cuts")
    columns = [
        replace(each, values=[*each.values, fit], marks=[*each.marks, ""], group=f"Cut at {cut}")
        for each, (cut, fit) in zip(
            _starred(part, "cuts", sides(part.labels), ""),
            cuts["cut", "r_squared"].iter_rows(),
            strict=False,
        )
    ]
    return Table(
        "Cuts: the parts summed below and above each level",
        [Column("Driver", [*_drivers(part).values, "R²"], "text"), *columns],
        f"Each pair adds up to the coefficient{_less_within(part.labels)}. R² is how well the "
        f"drivers account for that side's share of the outcome. {star_key(part.labels)}",
    )
