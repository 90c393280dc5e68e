"""The tables of key drivers. They are the report's appendix."""

import polars as pl

from regprism.analyses.drivers.report import ratings
from regprism.analyses.drivers.report.labels import DriverLabels, by_cut, extremes, gains, ranked
from regprism.analyses.survey_report.metric import MetricWording
from regprism.analyses.survey_report.parts import OutcomeParts, shown
from regprism.analyses.survey_report.tables import across_segments, compared, interval, role_table
from regprism.document import Column, Columns, Table
from regprism.runner import Part

MOST_EXTREMES = 10
CUTS_CAPTION = "Each column shares out what explains reaching that part of the scale."
MEASURES: Columns = {
    "label": ("Driver", "text"),
    **{
        m: (m.capitalize(), "number", "R²")
        for m in ("shapley", "johnson", "pratt", "first", "last")
    },
    "error": ("Shapley's error", "number"),
}
EXTREMES: Columns = {
    "label": ("Driver", "text"),
    "key": ("Key", "text"),
    "rated": ("Rated", "text"),
    "shapley": ("Shapley", "number"),
    "reach": ("Reach", "percent", "Alone"),
    "noise": ("Noise", "percent", "Alone"),
    "cumulative_reach": ("Reach", "percent", "With those above"),
    "cumulative_noise": ("Noise", "percent", "With those above"),
}
ABOUT = {
    "model": "The base, the score and how much the drivers explain.",
    "importance": "Each driver's share of what is explained, and its priority.",
    "gains": "What everyone rating a driver one point better would bring.",
    "ratings": "How each driver is rated.",
    "importance_by_cut": "What matters for reaching each part of the scale.",
    "coefficients": "The regression's coefficients, by four methods.",
    "dissatisfiers": "Which ratings mark out the unhappy, and the delighted.",
    "roles": "Which drivers are must-haves, and which delighters.",
    "differences": "Each segment's importance against everyone else's.",
}
METHODS = {"ols": "Least squares", "ridge": "Ridge", "signed": "Signed", "shapley": "Shapley"}


def tables(outcome: OutcomeParts[DriverLabels]) -> list[Table]:
    made = []
    if part := outcome.everyone:
        made += [
            _importance(part),
            *_gains(part, printed=not outcome.segments),
            *ratings.table(part),
            _measures(part),
            *_cuts(part),
        ]
        made += role_table(part.labels, shown(part, "roles"))
        made += [*_extremes(part, "low"), *_extremes(part, "high"), _coefficients(part)]
    if outcome.segments:
        shares = compared(outcome, "importance", "share")
        order = ranked(outcome.first)["term"]
        made += across_segments(outcome, "Importance by segment", shares, "percent", order)
        made += ratings.tables_by_segment(outcome)
        made += [_importance(p, f"Importance in {name}", 5) for name, p in outcome.largest.items()]
    return made


def _importance(
    part: Part[DriverLabels], title: str = "Importance", brief: int | None = None
) -> Table:
    low, high = pl.col("rank_lower"), pl.col("rank_upper")
    players = ranked(part).with_columns(
        label=pl.when(better="low").then(pl.format("{} (-)", "label")).otherwise("label"),
        ranks=pl.when(low == high).then(low.cast(str)).otherwise(pl.format("{} to {}", low, high)),
        priority=pl.when(pl.col("priority_firm") | (pl.col("priority") == "uncertain"))
        .then("priority")
        .otherwise(pl.format("{}?", "priority")),
    )
    columns: Columns = {
        "label": ("Driver", "text"),
        "rank": ("Rank", "integer"),
        "share": ("Share", "percent"),
        **interval(part.labels, "share_lower", "share_upper", "percent"),
        "ranks": ("ranks", "text", part.labels.interval),
        "mean": ("Mean", "number"),
        "n_answered": ("Answers", "integer"),
        "priority": ("Priority", "text"),
    }
    caption = (
        "A share is the driver's part of R². Priority follows from that, the rating and the gain; "
        "? marks one that is not firm."
    )
    if (players["better"] == "low").any():
        caption += " (-) Here a lower value is better."
    table = Table.of(title, players, columns, caption, terminal_rows=brief, tidy="importance")
    # A salary among the drivers must not round every rating's mean to a whole number.
    return table.rounded(2, "Mean") if (players["mean"].abs() >= 10).any() else table


def _gains(part: Part[DriverLabels], printed: bool) -> list[Table]:
    rows, wording = gains(part), MetricWording.of(part)
    if rows.is_empty():
        return []
    ends = pl.col("ci_lower") * wording.unit, pl.col("ci_upper") * wording.unit
    rows = rows.with_columns(
        expected=pl.col("expected") * wording.unit,
        estimate=pl.col("estimate") * wording.unit,
        expected_mark=pl.when("clear").then(pl.lit("*")),
        ci_lower=pl.min_horizontal(ends),
        ci_upper=pl.max_horizontal(ends),
    )
    columns: Columns = {
        "label": ("Driver", "text"),
        "expected": ("Gain", "number"),
        "estimate": ("As measured", "number"),
        **interval(part.labels),
        "share_lifted": ("With room to improve", "percent"),
    }
    caption = (
        f"{wording.change} with {part.labels.lift} on the driver. * marks a clear gain. The gain "
        "is what was measured, less the luck of this sample."
    )
    return [
        Table.of(
            "Gains",
            rows,
            columns,
            caption,
            printed=printed and rows["clear"].any(),
            tidy="gains",
            terminal_rows=MOST_EXTREMES,
        )
    ]


def _cuts(part: Part[DriverLabels]) -> list[Table]:
    cuts, players = by_cut(part), ranked(part)
    if len(cuts) < 2:
        return []
    columns = [
        Column(
            side,
            players.select("term").join(rows, "term", maintain_order="left")["share"].to_list(),
            "percent",
            group="Share in reaching",
        )
        for side, rows in cuts.items()
    ]
    drivers = Column("Driver", players["label"].to_list(), "text")
    return [
        Table("Importance at each cut", [drivers, *columns], CUTS_CAPTION, tidy="importance_by_cut")
    ]


def _extremes(part: Part[DriverLabels], end: str) -> list[Table]:
    rows = extremes(part, end)
    if rows.is_empty():
        return []
    rated = [
        "" if edge is None else f"{edge:.6g} {way}"
        for edge, way in rows["threshold", "direction"].rows()
    ]
    caption = (
        f"Reach is the share of {part.labels.people(end)} who gave such a rating, and noise the "
        "share of the rest. The key drivers run down to where reach less noise peaks."
    )
    title, brief = (
        "Dissatisfiers" if end == "low" else "Enhancers",
        max(MOST_EXTREMES, int(rows["key"].sum())),
    )
    return [
        Table.of(
            title,
            rows.with_columns(rated=pl.Series(rated)),
            EXTREMES,
            caption,
            terminal_rows=brief,
            tidy="dissatisfiers",
        )
    ]


def _measures(part: Part[DriverLabels]) -> Table:
    players = ranked(part).with_columns(error=pl.when((pl.col("error") > 0).any()).then("error"))
    caption = (
        "First is the R² that a driver adds before the others, and last what it adds after them "
        "all. Each other measure adds up to the drivers' R²."
    )
    return Table.of(
        "Measures of importance", players, MEASURES, caption, terminal_rows=MOST_EXTREMES
    )


def _coefficients(part: Part[DriverLabels]) -> Table:
    table = shown(part, "coefficients")
    columns = [
        Column(
            f"{METHODS[str(method)]} (R² {fit:.1%})",
            rows["estimate"].to_list(),
            group="Coefficient",
        )
        for (method,), rows in table.group_by("method", maintain_order=True)
        if (fit := rows["r_squared"][0]) is not None
    ]
    caption = (
        "The change in the outcome per unit of the driver. The later columns give up a little R² "
        "to be easier to read: ridge shrinks the coefficients, signed keeps each on the side of "
        "its correlation, and Shapley makes them follow importance."
    )
    terms = Column("Term", table.filter(method="ols")["label"].to_list(), "text")
    return Table("Coefficients", [terms, *columns], caption, tidy="coefficients")
