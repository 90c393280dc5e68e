"""The tables of key drivers."""

import polars as pl

from regprism.analyses.drivers.report.view import LEAST_PER_SIDE, Setting, View
from regprism.analyses.survey.report import Outcome, shown
from regprism.analyses.survey.report.findings import DIFFERENCE_KEY
from regprism.analyses.survey.report.tables import (
    arrows,
    role_table,
    roles_by_segment,
    segment_table,
)
from regprism.document import Column, Table
from regprism.prose import plain

MOST_EXTREMES = 10


def tables(view: View) -> list[Table]:
    return [
        importance_table(view),
        _measures(view),
        *_cuts_table(view),
        *role_table(view.setting, view.tables["roles"]),
        *_extremes_table(view, "low"),
        *_extremes_table(view, "high"),
        _coefficients(view),
    ]


def importance_table(view: View, title: str = "Importance", brief: int | None = None) -> Table:
    ranked, interval = view.ranked, view.setting.interval
    columns = [
        Column("Driver", marked(ranked), "text"),
        Column("Rank", ranked["rank"].to_list(), "integer"),
        Column("Share", ranked["share"].to_numpy(), "percent"),
    ]
    if view.has_intervals:
        spans = ranked["rank_lower", "rank_upper"].rows()
        columns += [
            Column("from", ranked["share_lower"].to_numpy(), "percent", group=interval),
            Column("to", ranked["share_upper"].to_numpy(), "percent", group=interval),
            Column(
                "ranks",
                [f"{a}" if a == b else f"{a} to {b}" for a, b in spans],
                "text",
                group=interval,
            ),
        ]
    columns += [
        Column("Mean", ranked["mean"].to_numpy()),
        Column("Answers", ranked["n_answered"].to_list(), "integer"),
        Column("Priority", ranked["priority"].fill_null("").to_list(), "text"),
    ]
    caption = (
        "A share is the driver's part of R². It cannot be negative, so its interval is no test. "
        "Priority sets the share against the average share, and the score against the middle one."
    )
    return Table(title, columns, caption + harm_key(ranked), terminal_rows=brief)


def marked(importance: pl.DataFrame) -> list[str]:
    return [label + " (-)" * (sign == -1) for label, sign in importance["label", "sign"].rows()]


def harm_key(importance: pl.DataFrame) -> str:
    return " (-) Higher values go with a lower outcome." * bool((importance["sign"] == -1).any())


def cuts_caption(view: View) -> str:
    thin = f" A cut with under {LEAST_PER_SIDE} rows on one side is not shown."
    said = "Each column shares out what explains reaching that part of the scale."
    return said + thin if len(view.shown_cuts) < view.cut_shares.shape[1] else said


def _cuts_table(view: View) -> list[Table]:
    if len(view.shown_cuts) < 2:
        return []
    columns = [
        Column(side, shares, "percent", group="Share in reaching")
        for side, shares in view.shown_cuts.items()
    ]
    drivers = Column("Driver", view.ranked["label"].to_list(), "text")
    return [Table("Importance at each cut", [drivers, *columns], cuts_caption(view))]


def shown_extremes(view: View, end: str) -> pl.DataFrame:
    """Every key driver, and a few that follow."""
    ranked = view.extremes(end)
    return ranked.head(max(MOST_EXTREMES, int(ranked["key"].sum())))


def _extremes_table(view: View, end: str) -> list[Table]:
    ranked, people = view.extremes(end), view.setting.people(end)
    if ranked.is_empty():
        return []
    ratings = [
        "" if edge is None else f"{plain(float(f'{edge:.6g}'))} {direction}"
        for edge, direction in ranked["threshold", "direction"].rows()
    ]
    columns = [
        Column("Driver", ranked["label"].to_list(), "text"),
        Column("Key", ["key" * key for key in ranked["key"]], "text"),
        Column("Rated", ratings, "text"),
        Column("Shapley", ranked["shapley"].to_numpy()),
        Column("Reach", ranked["reach"].to_numpy(), "percent", group="Alone"),
        Column("Noise", ranked["noise"].to_numpy(), "percent", group="Alone"),
        Column("Reach", ranked["cumulative_reach"].to_numpy(), "percent", group="With those above"),
        Column("Noise", ranked["cumulative_noise"].to_numpy(), "percent", group="With those above"),
    ]
    caption = (
        f"Reach is the share of {people} who gave such a rating, and noise the share of the rest. "
        "The key drivers run down to where reach less noise peaks."
    )
    title = "Dissatisfiers" if end == "low" else "Enhancers"
    return [Table(title, columns, caption, shown_extremes(view, end).height)]


def _measures(view: View) -> Table:
    ranked = view.ranked
    shown = [
        name for name in ("shapley", "johnson", "pratt", "first", "last") if ranked[name].count()
    ]
    columns = [Column(name.capitalize(), ranked[name].to_numpy(), group="R²") for name in shown]
    if (ranked["error"] > 0).any():
        columns.append(Column("Shapley's error", ranked["error"].to_numpy()))
    caption = (
        "First is the R² that a driver adds before the others, and last what it adds after them "
        "all. Each other measure adds up to the drivers' R²."
    )
    drivers = Column("Driver", ranked["label"].to_list(), "text")
    return Table("Measures of importance", [drivers, *columns], caption, MOST_EXTREMES)


def _coefficients(view: View) -> Table:
    table = view.tables["coefficients"]
    by_method = {
        method: table.filter(method=method)
        for method in table["method"].unique(maintain_order=True)
    }
    headers = {"ols": "Least squares", "ridge": "Ridge", "signed": "Signed", "shapley": "Shapley"}
    columns = [
        Column(
            f"{headers[method]} (R² {fit:.1%})", rows["estimate"].to_numpy(), group="Coefficient"
        )
        for method, rows in by_method.items()
        if (fit := rows["r_squared"][0]) is not None
    ]
    caption = (
        "The change in the outcome per unit of the driver. The later columns give up a little R² "
        "to be easier to read: ridge shrinks the coefficients, signed keeps each on the side of "
        "its correlation, and Shapley makes them follow importance."
    )
    terms = Column("Term", by_method["ols"]["label"].to_list(), "text")
    return Table("Coefficients", [terms, *columns], caption)


def segment_tables(outcome: Outcome[Setting]) -> list[Table]:
    columns = [
        Column(
            name,
            part.table("importance")["share"].to_list(),
            "percent",
            arrows(part.table("differences")),
            "Share in",
        )
        for name, part in outcome.segments.items()
    ]
    drivers = shown(next(iter(outcome.segments.values())), "importance")["label"].to_list()
    return [
        segment_table(outcome),
        Table(
            "Importance by segment",
            [Column("Driver", drivers, "text"), *columns],
            f"{DIFFERENCE_KEY} Each segment's full results are in the saved tables.",
        ),
        *roles_by_segment(outcome),
        *(
            importance_table(View.of(part), f"Importance in {name}", 5)
            for name, part in outcome.largest.items()
        ),
    ]
