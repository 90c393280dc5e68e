"""The pictures of key drivers."""

import numpy as np
import polars as pl

from regprism.analyses.drivers.report import findings, ratings
from regprism.analyses.drivers.report.labels import (
    SCENARIO,
    DriverLabels,
    beats_chance,
    by_cut,
    extremes,
    gains,
    many_unhappy,
    ranked,
    recommended,
)
from regprism.analyses.drivers.report.tables import CUTS_CAPTION, MOST_EXTREMES
from regprism.analyses.survey_report.charts import (
    MOST_ROWS,
    by_segment,
    dots_key,
    foremost,
    role_chart,
    side_by_side,
)
from regprism.analyses.survey_report.findings import clear_differences, named, segments_differ
from regprism.analyses.survey_report.metric import MetricWording
from regprism.analyses.survey_report.ordering import highest_first
from regprism.analyses.survey_report.parts import OutcomeParts, roles_told
from regprism.analyses.survey_report.tables import compared
from regprism.document import Bars, Chart, HeatMap, Scatter, Series
from regprism.prose import counted, part_shown, set_off
from regprism.runner import Part

MOST_LABELLED = 10  # points on the map
SHARE = "Share of what the drivers explain"


def charts(outcome: OutcomeParts[DriverLabels]) -> list[Chart]:
    segments: list[Chart] = []
    if outcome.segments:
        segments = [*_scores(outcome), _shares(outcome), *ratings.chart_by_segment(outcome)]
    part = outcome.everyone
    if not part or not ranked(part)["share"].count():
        return segments
    if not beats_chance(part):
        return [_importance(part), *segments, *ratings.chart(part)]
    return [
        _importance(part),
        *_gains(part),
        *_priorities(part),
        *segments,
        *ratings.chart(part),
        *role_chart(part.labels, roles_told(part)),
        *_cuts(part),
        *_reach(part, "low"),
        *_reach(part, "high"),
    ]


def by_outcome(outcomes: list[OutcomeParts[DriverLabels]]) -> HeatMap:
    mark = pl.when("leads").then(pl.lit("*"))
    tables = {
        o.labels.outcome: ranked(o.first).with_columns(value="share", mark=mark) for o in outcomes
    }
    leaders = {"".join(table.filter("leads")["label"]) for table in tables.values()}
    same = min(leaders) if len(leaders) == 1 else ""
    return side_by_side(
        tables,
        foremost(tables),
        title=f"{set_off(same)} matters most for every outcome"
        if same
        else "What matters for each outcome",
        caption="Each column shares out what the drivers explain of one outcome. * marks a clear "
        f"leader.{_top(max(map(len, tables.values())))}",
        format="percent",
        legend=SHARE,
    )


def _top(rows: int) -> str:
    return part_shown(MOST_ROWS, rows, "drivers")


def _importance(part: Part[DriverLabels]) -> Bars:
    players = ranked(part)
    top = players.head(MOST_ROWS)
    tested = top["share_lower"].count() > 0
    lower, upper = (top[f"share_{end}"].to_numpy() if tested else () for end in ("lower", "upper"))
    margins = f" Lines show the {part.labels.interval}." if tested else ""
    return Bars(
        title=findings.leader(part),
        caption=f"{findings.fit(part)} Their shares of that add up to 100%."
        f"{_top(players.height)}{margins}",
        remark="A Shapley value of R² cannot be negative, so its interval is no test.",
        format="percent",
        categories=top["label"].to_list(),
        marks=["less is better" if end == "low" else "" for end in top["better"]],
        series=[Series("Share", top["share"].to_numpy(), lower=lower, upper=upper)],
        axis=SHARE,
    )


def _priorities(part: Part[DriverLabels]) -> list[Scatter]:
    players = ranked(part)
    placed = players.drop_nulls("priority")
    if placed.height < 2:
        return []
    scales = {ends for term in placed["term"] for ends in part.labels.scales[term]}
    alike = len(scales) == 1 and (placed["better"] == "high").all()
    model, (low, high) = part.table("model").row(0, named=True), min(scales) if alike else (0, 100)
    first = pl.col("priority_firm") & (pl.col("priority") == "fix first")
    crowded = placed.height > MOST_ROWS
    matters = (pl.col("share") >= model["average_share"]) & (pl.int_range(pl.len()) < MOST_LABELLED)
    labelled = first | matters | (not crowded)
    placed = placed.with_columns(
        across=low + (high - low) * pl.col("score"),
        label=pl.when(labelled).then("label").otherwise(pl.lit("")),
        group=pl.when(first)
        .then(pl.lit("Fix first"))
        .when(pl.col("priority_firm") & (pl.col("priority") == "keep up"))
        .then(pl.lit("Keep up"))
        .otherwise(pl.lit("Others")),
    )
    groups = {name: placed.filter(group=name) for name in ("Fix first", "Keep up", "Others")}
    caption = "The lines mark the average importance, and where a rating counts as good."
    if groups["Others"].height < placed.height:
        caption += " Coloured drivers have a firm priority."
    caption += (
        " To be fixed first, a driver must bring a clear gain; the largest gain counts however "
        "well the driver is rated."
    )
    if crowded:
        caption += " The most important are named."
    return [
        Scatter(
            title=findings.priority(part),
            caption=caption,
            remark="priority_chance gives the share of resamples in which each priority holds.",
            format="percent",
            series=[
                Series(
                    name,
                    own["share"].to_numpy(),
                    own["across"].to_numpy(),
                    labels=own["label"].to_list(),
                    muted=name == "Others",
                )
                for name, own in groups.items()
            ],
            x_axis="Mean rating" if alike else "Rating, from 0 (worst) to 100 (best)",
            y_axis=SHARE,
            x_guide=low + (high - low) * model["good_score"],
            y_guide=model["average_share"],
            corners=(
                "Matters, rated lower",
                "Matters, rated higher",
                "Minor, rated lower",
                "Minor, rated higher",
            ),
        )
    ]


def _gains(part: Part[DriverLabels]) -> list[Bars]:
    players, wording = ranked(part), MetricWording.of(part)
    withheld = players.drop_nulls("no_advice")["term"].to_list()
    rows = gains(part).filter(~pl.col("term").is_in(withheld))
    if rows.is_empty():
        return []
    top, some = _worth_drawing(part, rows)
    lower, upper = np.sort(top["ci_lower", "ci_upper"].to_numpy() * wording.unit).T
    if unadvised := gains(part).filter(pl.col("term").is_in(withheld))["label"].to_list():
        some += f" Left out, as no advice can be given: {named(unadvised)}."
    pale = "" if top["clear"].all() else " Pale bars are within chance."
    names = pl.when(term=SCENARIO).then(pl.format("Scenario: {}", "label")).otherwise("label")
    return [
        Bars(
            title=findings.best_gain(part),
            caption=f"With {part.labels.lift} on one driver, the others staying as they "
            f"are, less the luck of this sample. Lines show the {part.labels.interval}.{pale}"
            f"{some}",
            appendix=not top["clear"].any(),
            categories=top.select(names).to_series().to_list(),
            series=[
                Series(
                    "Gain",
                    top["expected"].to_numpy() * wording.unit,
                    lower=lower,
                    upper=upper,
                    pale=(~top["clear"]).to_list(),
                )
            ],
            axis=wording.change,
        )
    ]


def _worth_drawing(part: Part[DriverLabels], rows: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """Which gains, and a caption on the rest. The wide margins of minor ones would dwarf them."""
    minor = ranked(part).filter(pl.col("share") < part.table("model")["average_share"][0])["term"]
    is_gain = pl.col("clear") & (pl.col("better") > 0)
    kept = rows.filter(is_gain | ~pl.col("term").is_in(minor.implode()))
    if rows.height > MOST_ROWS >= kept.height > 0:
        rest = counted(rows.height - kept.height, "minor driver")
        return kept, f" Not shown: {rest} with no clear gain."
    return rows.head(MOST_ROWS), _top(rows.height)


def _shares(outcome: OutcomeParts[DriverLabels]) -> HeatMap:
    return by_segment(
        outcome,
        compared(outcome, "importance", "share"),
        ranked(outcome.first)["term"],
        clear_differences(outcome),
        title=segments_differ(outcome),
        format="percent",
        legend=SHARE,
    )


def _scores(outcome: OutcomeParts[DriverLabels]) -> list[Bars]:
    wording, title = MetricWording.of(outcome.first), findings.scores_differ(outcome)
    model = highest_first(outcome.across("model"), pl.col("topline") * wording.unit)
    values, *limits = (
        wording.points(model[f"topline{end}"].to_numpy()) for end in ("", "_lower", "_upper")
    )
    lower, upper = np.sort(limits, axis=0)
    everyone = outcome.everyone.table("model")["topline"][0] if outcome.everyone else None
    return [
        Bars(
            title=title or f"{wording.subject} was not shown to differ between the segments",
            caption=dots_key(outcome.labels),
            categories=[
                f"{outcome.segment(name, spell=str)} (n = {n:,})"
                for name, n in model["segment", "n_topline"].rows()
            ],
            series=[
                Series(
                    wording.name,
                    values,
                    lower=lower,
                    upper=upper,
                    pale=(~model["topline_clear"]).to_list(),
                )
            ],
            axis=wording.axis,
            dots=True,
            guide=None if everyone is None else wording.points(everyone),
        )
    ]


def _cuts(part: Part[DriverLabels]) -> list[HeatMap]:
    mark = pl.when("leads").then(pl.lit("*"))
    tables = {side: t.with_columns(value="share", mark=mark) for side, t in by_cut(part).items()}
    if len(tables) < 2:
        return []
    leaders = {side: "".join(table.filter("leads")["label"]) for side, table in tables.items()}
    firm = [(label, side) for side, label in leaders.items() if label]
    title = "No driver clearly leads at any cut of the scale"
    if firm:
        (low, nearer), (high, further) = firm[0], firm[-1]
        title = f"{set_off(low)} leads for reaching {nearer}"
        title += f", and {set_off(high)} for reaching {further}" if high != low else ""
    return [
        side_by_side(
            tables,
            ranked(part)["term"].head(MOST_ROWS),
            title=title,
            caption=f"{CUTS_CAPTION} * marks a clear leader.{_top(ranked(part).height)}",
            appendix=True,
            format="percent",
            legend=SHARE,
            x_axis=f"Reaching this on {set_off(part.labels.outcome)}",
        )
    ]


def _reach(part: Part[DriverLabels], end: str) -> list[Bars]:
    rows, people = extremes(part, end), part.labels.people(end)
    if rows.is_empty():
        return []
    count, rows = rows.height, rows.head(max(MOST_EXTREMES, int(rows["key"].sum())))
    how, extreme = ("poorly", "worst") if end == "low" else ("highly", "best")
    return [
        Bars(
            title=findings.reach(part, end),
            caption=f"* marks the drivers that together best tell {people} from the rest. "
            f"{how.capitalize()} means in about the driver's {extreme} 15% of answers."
            + part_shown(rows.height, count, "drivers"),
            # Where no gain is clear, what marks out the unhappy is the best that can be offered.
            appendix=end == "high" or recommended(part).height > 0 or not many_unhappy(part),
            format="percent",
            categories=[
                f"{label} *" if key else label for label, key in rows["label", "key"].rows()
            ],
            series=[
                Series(people[0].upper() + people[1:], rows["reach"].to_numpy()),
                Series("The rest", rows["noise"].to_numpy(), muted=True),
            ],
            axis=f"Share who rate the driver {how}",
        )
    ]
