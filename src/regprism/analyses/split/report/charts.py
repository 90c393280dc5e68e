"""The split's pictures."""

import numpy as np

from regprism.analyses.runner import Part
from regprism.analyses.split.report.findings import (
    largest_step,
    ranked,
    segment_headline,
    step_names,
)
from regprism.analyses.split.report.tables import star_key, stars
from regprism.analyses.survey.report import Labels, Outcome, grid, shown
from regprism.analyses.survey.report.charts import role_chart
from regprism.analyses.survey.report.findings import DIFFERENCE_KEY
from regprism.analyses.survey.report.tables import arrows
from regprism.document import Bars, Chart, HeatMap, Lines, Series

MOST_PANELS = 12


def charts(part: Part[Labels]) -> list[Chart]:
    if ranked(part).is_empty():
        return []
    steps = [_steps(part)] if len(part.labels.recipe.levels) > 2 else []
    return [*steps, _parts(part), _shares(part), *role_chart(part.labels, shown(part, "roles"))]


def segment_charts(outcome: Outcome[Labels]) -> list[Chart]:
    parts = list(outcome.segments.values())
    return [
        HeatMap(
            title=segment_headline(outcome),
            caption=f"The change in the outcome per unit of the driver. {DIFFERENCE_KEY}",
            rows=shown(parts[0], "differences")["label"].to_list(),
            columns=list(outcome.segments),
            values=np.hstack([grid(part, "coefficients")[1:] for part in parts]),
            legend="Coefficient",
            diverging=True,
            marks=np.transpose([arrows(part.table("differences")) for part in parts]).tolist(),
        )
    ]


def _steps(part: Part[Labels]) -> Lines:
    terms, labels = ranked(part), part.labels
    estimate, lower, upper = (grid(part, "steps", c) for c in ("estimate", "ci_lower", "ci_upper"))
    some = f" The {MOST_PANELS} clearest drivers are shown." if terms.height > MOST_PANELS else ""
    return Lines(
        title=largest_step(part).rstrip(".") or "No driver has a clear link to the outcome",
        caption="Each point is the part of a driver's coefficient that comes from people crossing "
        f"that step of the scale, with its {labels.interval}. Steps are larger where more people "
        f"are near them.{some}",
        categories=step_names(labels),
        series=[
            Series(label, estimate[row], lower=lower[row], upper=upper[row])
            for row, label in terms.head(MOST_PANELS)["row", "label"].rows()
        ],
        x_axis=f"Step of {labels.recipe.outcome_label}",
        y_axis="Change in the outcome per unit",
        panels=True,
    )


def _parts(part: Part[Labels]) -> Bars:
    terms, parts = ranked(part), grid(part, "parts")
    names = part.table("parts")["level"][: parts.shape[1]].to_list()
    title = "The parts from each level add up to each coefficient"
    for row, label, total in terms.filter("clear").head(1)["row", "label", "estimate"].rows():
        level = names[int(np.argmax(parts[row] * total))]
        title = f'Level {level} gives the largest part of the coefficient of "{label}"'
    terms = terms.sort("estimate", descending=True, maintain_order=True)
    return Bars(
        title=title,
        caption="Each level's part is stacked to the left or the right of 0. Together they "
        "make the total, the ordinary coefficient.",
        categories=terms["label"].to_list(),
        series=[
            Series(f"Level {name}", parts[terms["row"].to_numpy(), k])
            for k, name in enumerate(names)
        ],
        axis="Change in the outcome per unit of the driver",
        stacked=True,
    )


def _shares(part: Part[Labels]) -> HeatMap:
    terms, shares, recipe = ranked(part), grid(part, "indicators"), part.labels.recipe
    rows, levels = terms["row"].to_numpy(), recipe.levels.names
    title = "How the share of people at each level moves with each driver"
    for row, label in terms.filter("clear").head(1)["row", "label"].rows():
        fewer, more = levels[np.argmin(shares[row])], levels[np.argmax(shares[row])]
        title = f'More of "{label}": fewer people at {fewer}, more at {more}'
    return HeatMap(
        title=title,
        caption="Percentage points per unit of the driver. A negative figure at a low level is "
        f"good news: fewer people end up there. {star_key(part.labels)}",
        rows=terms["label"].to_list(),
        columns=levels,
        values=100 * shares[rows],
        legend="Change in share (points)",
        x_axis=f"Level of {recipe.outcome_label}",
        diverging=True,
        marks=stars(part, "indicators")[rows].tolist(),
    )
