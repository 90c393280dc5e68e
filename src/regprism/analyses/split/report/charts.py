"""The split's pictures, and its tables side by side as the paper lays them out."""

from collections.abc import Sequence

import numpy as np

from regprism.analyses.split.report.findings import clear_terms, where
from regprism.analyses.split.report.view import View
from regprism.analyses.survey.report.roles import role_chart, role_table
from regprism.document import Bars, Chart, Column, HeatMap, Lines, Series, Table
from regprism.numerics import Bools

MOST_PANELS = 12


def charts(view: View) -> list[Chart]:
    if not len(view.strongest):
        return []
    roles = role_chart(view.recipe, view.tables["roles"], view.role_cuts)
    return [
        *([steps_chart(view)] if len(view.levels) > 2 else []),
        _parts_chart(view),
        _heat_map(view),
        *roles,
    ]


def tables(view: View) -> list[Table]:
    return [
        _coefficients(view),
        steps_table(view),
        *role_table(view.recipe, view.tables["roles"], view.role_cuts),
        _levels(view),
        _by_level(
            view,
            "indicators",
            "Chance of giving each level",
            "The change in the share of people at each level, per unit of the driver. A row adds "
            "up to 0, so a negative figure at a low level is good news: fewer people end up there.",
        ),
        _by_level(
            view,
            "parts",
            "Parts: each coefficient split by level",
            "The figures of the table before, each times its level's value. A row adds up to the "
            "coefficient."
            + ' "within" is what arises inside the bands.'
            * view.recipe.levels.banded,
        ),
        _cuts(view),
    ]


def stars(clear: Bools) -> list[str]:
    return ["*" if each else "" for each in clear]


def steps_chart(view: View) -> Lines:
    shown = view.strongest[:MOST_PANELS]
    estimate, lower, upper = (view.grid("steps", c) for c in ("estimate", "ci_lower", "ci_upper"))
    some = f" The {len(shown)} clearest drivers are shown." * (len(shown) < len(view.strongest))
    return Lines(
        title=where(view).rstrip(".") or "No driver has a clear link to the outcome",
        caption="Each point is the part of a driver's coefficient that comes from people crossing "
        f"that step of the scale, with its {100 * view.confidence:g}% interval. Steps are larger "
        f"where more people are near them.{some}",
        categories=view.steps,
        series=[Series(view.labels[r], estimate[r], lower=lower[r], upper=upper[r]) for r in shown],
        x_axis=f"Step of {view.recipe.outcome_label}",
        y_axis="Change in the outcome per unit",
        panels=True,
    )


def steps_table(
    view: View, title: str = "Steps: where on the scale each coefficient arises"
) -> Table:
    headers = [s.replace(" to ", "→") for s in view.steps] if len(view.steps) > 6 else view.steps
    columns = _estimate_columns(view, "steps", headers, "Step", first=1)
    return Table(
        title,
        [
            Column("Driver", view.labels[1:], "text"),
            *columns,
            *_estimate_columns(view, "coefficients", ["Total"], "Step", 1),
        ],
        "The part of the coefficient that comes from people crossing each step. A row adds up to "
        f"the total{_less_within(view)}. {view.star_key}",
    )


def _less_within(view: View) -> str:
    return ", less what arises within the bands" * view.recipe.levels.banded


def _parts_chart(view: View) -> Bars:
    rows = view.strongest[np.argsort(-view.total[view.strongest], kind="stable")]
    parts, clear = view.grid("parts"), clear_terms(view)
    names = view.tables["parts"]["level"][: parts.shape[1]].to_list()
    title = "The parts from each level add up to each coefficient"
    if clear:
        level = names[int(np.argmax(parts[clear[0]] * np.sign(view.total[clear[0]])))]
        title = (
            f'Level {level} gives the largest part of the coefficient of "{view.labels[clear[0]]}"'
        )
    return Bars(
        title=title,
        caption="Each level's part is stacked to the left or the right of 0. Together they "
        "make the total, the ordinary coefficient.",
        categories=[view.labels[row] for row in rows],
        series=[Series(f"Level {name}", parts[rows, k]) for k, name in enumerate(names)],
        axis="Change in the outcome per unit of the driver",
        stacked=True,
    )


def _heat_map(view: View) -> HeatMap:
    rows, clear = view.strongest, clear_terms(view)
    chance, title = (
        view.grid("indicators"),
        "How the share of people at each level moves with each driver",
    )
    if clear:
        gains, loses = (view.levels[int(pick(chance[clear[0]]))] for pick in (np.argmax, np.argmin))
        title = f'More of "{view.labels[clear[0]]}": fewer people at {loses}, more at {gains}'
    return HeatMap(
        title=title,
        caption="Percentage points per unit of the driver. A negative figure at a low level is "
        f"good news: fewer people end up there. {view.star_key}",
        rows=[view.labels[row] for row in rows],
        columns=view.levels,
        values=100 * chance[rows],
        legend="Change in share (points)",
        x_axis=f"Level of {view.recipe.outcome_label}",
        diverging=True,
        marks=[stars(each) for each in view.clear("indicators")[rows]],
    )


def _estimate_columns(
    view: View, table: str, headers: Sequence[str], group: str, first: int = 0
) -> list[Column]:
    values, clear = view.grid(table)[first:], view.clear(table)[first:]
    return [
        Column(name, values[:, k], marks=stars(clear[:, k]), group=group)
        for k, name in enumerate(headers)
    ]


def _coefficients(view: View) -> Table:
    def column(name: str) -> np.ndarray:
        return view.grid("coefficients", name)[:, 0]

    interval = f"{100 * view.confidence:g}% interval"
    nps = _estimate_columns(view, "nps", ["NPS points"], "") if "nps" in view.tables else []
    return Table(
        "Coefficients",
        [
            Column("Driver", view.labels, "text"),
            *_estimate_columns(view, "coefficients", ["Estimate"], ""),
            Column("Std. error", column("std_error")),
            Column("from", column("ci_lower"), group=interval),
            Column("to", column("ci_upper"), group=interval),
            Column("p", column("p_value"), "p_value"),
            Column("Correlation", column("correlation")),
            Column("VIF", column("vif")),
            *nps,
        ],
        "The ordinary regression. Correlation is the driver's own with the outcome; VIF grows from "
        f"1 as a driver overlaps with the others. {view.star_key}",
    )


def _levels(view: View) -> Table:
    levels = view.tables["levels"]
    labelled = (levels["label"] != levels["level"]).any()
    return Table(
        "Levels of the outcome",
        [
            Column("Level", view.levels, "text"),
            *[Column("Answer", levels["label"].to_list(), "text")] * labelled,
            *[Column("Mean", levels["value"].to_numpy())] * view.recipe.levels.banded,
            Column("Rows", levels["n"].to_numpy(), "integer"),
            Column("Share", levels["share"].to_numpy(), "percent"),
        ],
    )


def _by_level(view: View, table: str, title: str, caption: str) -> Table:
    names = view.tables[table]["level"][: view.grid(table).shape[1]].to_list()
    columns = _estimate_columns(view, table, names, "Level")
    if table == "parts":
        columns += _estimate_columns(view, "coefficients", ["Total"], "Level")
    return Table(
        title, [Column("Driver", view.labels, "text"), *columns], f"{caption} {view.star_key}"
    )


def _cuts(view: View) -> Table:
    values = np.vstack([view.grid("cuts"), view.grid("cuts", "r_squared")[:1]])
    clear = np.vstack([view.clear("cuts"), np.zeros(values.shape[1], bool)])
    columns = [
        Column(
            side,
            values[:, 2 * cut + k],
            marks=stars(clear[:, 2 * cut + k]),
            group=f"Cut at {view.levels[cut]}",
        )
        for cut in range(len(view.steps))
        for k, side in enumerate(view.sides(cut))
    ]
    return Table(
        "Cuts: the parts summed below and above each level",
        [Column("Driver", [*view.labels, "R²"], "text"), *columns],
        f"Each pair adds up to the coefficient{_less_within(view)}. R² is how well the drivers "
        f"account for that side's share of the outcome. {view.star_key}",
    )
