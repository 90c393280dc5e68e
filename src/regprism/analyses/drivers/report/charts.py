"""The pictures and tables of key drivers."""

import numpy as np
import polars as pl

from regprism.analyses.drivers.report import findings
from regprism.analyses.drivers.report.view import LEAST_PER_SIDE, View
from regprism.analyses.survey.report.roles import role_chart, role_table
from regprism.document import Bars, Chart, Column, HeatMap, Scatter, Series, Table
from regprism.prose import plain

MOST_LABELLED = 12  # points on the map
LOWEST_LABELLED = 3
MOST_EXTREMES = 10
SHARE = "Share of what the drivers explain"


def charts(view: View) -> list[Chart]:
    if not view.ranked["share"].count():
        return []
    setting = view.setting
    return [
        importance_chart(view),
        *priority_map(view),
        *_cuts_chart(view),
        *_reach_chart(view, "low"),
        *_reach_chart(view, "high"),
        *role_chart(setting.recipe, view.tables["roles"], setting.role_cuts),
    ]


def tables(view: View) -> list[Table]:
    setting = view.setting
    return [
        importance_table(view),
        _measures(view),
        *_cuts_table(view),
        *role_table(setting.recipe, view.tables["roles"], setting.role_cuts),
        *_extremes_table(view, "low"),
        *_extremes_table(view, "high"),
        _coefficients(view),
    ]


def importance_chart(view: View, where: str = "") -> Bars:
    ranked = view.ranked
    limits = [
        ranked[f"share_{end}"].to_numpy() if view.has_intervals else ()
        for end in ("lower", "upper")
    ]
    return Bars(
        title=where + findings.leader_headline(view),
        caption="Each driver's share of R², by its Shapley value"
        + f", with its {view.setting.interval}" * view.has_intervals
        + "."
        + _harm_key(ranked),
        format="percent",
        categories=_marked(ranked),
        series=[Series("Share", ranked["share"].to_numpy(), lower=limits[0], upper=limits[1])],
        axis=SHARE,
    )


def priority_map(view: View, where: str = "") -> list[Scatter]:
    scored = view.scored
    if scored.height < 2 or not scored["share"].count():
        return []
    across = pl.col("mean") if view.on_one_scale else 100 * pl.col("score")
    crowded = scored.height > MOST_LABELLED
    leading = (pl.col("rank") <= MOST_LABELLED) & (pl.col("share") >= 1 / view.ranked.height)
    labelled = leading | (pl.col("score").rank("ordinal") <= LOWEST_LABELLED) | (not crowded)
    scored = scored.with_columns(
        across=across,
        label=pl.when(labelled).then(pl.Series(_marked(scored))).otherwise(pl.lit("")),
    )
    first = pl.col("priority").eq_missing("fix first")
    parts = {"Fix first": scored.filter(first), "Other drivers": scored.filter(~first)}
    return [
        Scatter(
            title=where + findings.priority_headline(view),
            caption="The lines mark the average share and the middle score. Drivers at the top "
            "left matter much and score poorly."
            + " The most important and the lowest scoring are named." * crowded
            + _harm_key(scored),
            format="percent",
            series=[
                Series(
                    name,
                    some["share"].to_numpy(),
                    some["across"].to_numpy(),
                    labels=some["label"].to_list(),
                    muted=name != "Fix first",
                )
                for name, some in parts.items()
                if some.height
            ],
            x_axis="Mean rating" if view.on_one_scale else "Score, from 0 (worst) to 100 (best)",
            y_axis=SHARE,
            x_guide=float(np.median(scored["across"].to_numpy())),
            y_guide=1 / view.ranked.height,
            corners=("Fix first", "Keep up", "Fix later", "Fine as it is"),
        )
    ]


def importance_table(view: View, title: str = "Importance", brief: int | None = None) -> Table:
    ranked, interval = view.ranked, view.setting.interval
    columns = [
        Column("Driver", _marked(ranked), "text"),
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
    return Table(title, columns, caption + _harm_key(ranked), terminal_rows=brief)


def _marked(importance: pl.DataFrame) -> list[str]:
    return [label + " (-)" * (sign == -1) for label, sign in importance["label", "sign"].rows()]


def _harm_key(importance: pl.DataFrame) -> str:
    return " (-) Higher values go with a lower outcome." * bool((importance["sign"] == -1).any())


def _cuts_chart(view: View) -> list[HeatMap]:
    if len(view.shown_cuts) < 2:
        return []
    return [
        HeatMap(
            title=_cuts_headline(view),
            caption=_cuts_caption(view),
            format="percent",
            rows=view.ranked["label"].to_list(),
            columns=list(view.shown_cuts),
            values=np.column_stack(list(view.shown_cuts.values())),
            legend=SHARE,
            x_axis=f"Reaching this on {view.setting.recipe.outcome_label}",
        )
    ]


def _cuts_caption(view: View) -> str:
    thin = f" A cut with under {LEAST_PER_SIDE} rows on one side is not shown."
    said = "Each column shares out what explains reaching that part of the scale."
    return said + thin if len(view.shown_cuts) < view.cut_shares.shape[1] else said


def _cuts_headline(view: View) -> str:
    """Compares the two cuts that roles do, which have people enough on each side."""
    cuts, levels = view.setting.role_cuts, view.setting.recipe.levels
    if cuts is None or not view.beats_chance or np.isnan(view.cut_shares[:, cuts]).any():
        return "Importance at each cut of the scale"
    leaders = view.tables["importance_by_cut"].filter("leads")
    low, high = (leaders.filter(cut=levels.names[cut])["label"][0] for cut in cuts)
    nearer, further = (levels.span(cut + 1, -1) for cut in cuts)
    if low == high:
        return f'"{low}" leads both for reaching {nearer} and for reaching {further}'
    return f'"{low}" leads for reaching {nearer}, and "{high}" for reaching {further}'


def _cuts_table(view: View) -> list[Table]:
    if len(view.shown_cuts) < 2:
        return []
    columns = [
        Column(side, shares, "percent", group="Share in reaching")
        for side, shares in view.shown_cuts.items()
    ]
    drivers = Column("Driver", view.ranked["label"].to_list(), "text")
    return [Table("Importance at each cut", [drivers, *columns], _cuts_caption(view))]


def _shown_extremes(view: View, end: str) -> pl.DataFrame:
    """Every key driver, and a few that follow."""
    ranked = view.extremes(end)
    return ranked.head(max(MOST_EXTREMES, int(ranked["key"].sum())))


def _reach_chart(view: View, end: str) -> list[Bars]:
    shown, people = _shown_extremes(view, end), view.setting.people(end)
    if shown.is_empty():
        return []
    verb, extreme = ("poorly", "worst") if end == "low" else ("highly", "best")
    return [
        Bars(
            title=findings.extremes_headline(view, end),
            caption=f"* marks the key drivers: together they best tell {people} from the rest. "
            f"{verb.capitalize()} means in about the driver's {extreme} "
            "15% of ratings, or as near to that as its scale allows.",
            format="percent",
            categories=[label + " *" * key for label, key in shown["label", "key"].rows()],
            series=[
                Series(people.capitalize(), shown["reach"].to_numpy()),
                Series("The rest", shown["noise"].to_numpy(), muted=True),
            ],
            axis=f"Share who rate the driver {verb}",
        )
    ]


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
    return [Table(title, columns, caption, _shown_extremes(view, end).height)]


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
