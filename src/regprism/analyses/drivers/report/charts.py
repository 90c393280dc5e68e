"""The pictures of key drivers."""

import numpy as np
import polars as pl

from regprism.analyses.drivers.report.findings import (
    extremes_headline,
    leader_headline,
    priority_headline,
    segment_headline,
)
from regprism.analyses.drivers.report.tables import cuts_caption, harm_key, marked, shown_extremes
from regprism.analyses.drivers.report.view import Setting, View
from regprism.analyses.survey.report import Outcome, shown
from regprism.analyses.survey.report.charts import role_chart
from regprism.analyses.survey.report.findings import DIFFERENCE_KEY
from regprism.analyses.survey.report.tables import (
    arrows,
)
from regprism.document import Bars, Chart, HeatMap, Scatter, Series

MOST_LABELLED = 12  # points on the map
LOWEST_LABELLED = 3
SHARE = "Share of what the drivers explain"


def charts(view: View) -> list[Chart]:
    if not view.ranked["share"].count():
        return []
    return [
        importance_chart(view),
        *priority_map(view),
        *_cuts_chart(view),
        *_reach_chart(view, "low"),
        *_reach_chart(view, "high"),
        *role_chart(view.setting, view.tables["roles"]),
    ]


def importance_chart(view: View) -> Bars:
    ranked = view.ranked
    limits = [
        ranked[f"share_{end}"].to_numpy() if view.has_intervals else ()
        for end in ("lower", "upper")
    ]
    return Bars(
        title=leader_headline(view),
        caption="Each driver's share of R², by its Shapley value"
        + f", with its {view.setting.interval}" * view.has_intervals
        + "."
        + harm_key(ranked),
        format="percent",
        categories=marked(ranked),
        series=[Series("Share", ranked["share"].to_numpy(), lower=limits[0], upper=limits[1])],
        axis=SHARE,
    )


def priority_map(view: View) -> list[Scatter]:
    scored = view.scored
    if scored.height < 2 or not scored["share"].count():
        return []
    across = pl.col("mean") if view.on_one_scale else 100 * pl.col("score")
    crowded = scored.height > MOST_LABELLED
    leading = (pl.col("rank") <= MOST_LABELLED) & (pl.col("share") >= 1 / view.ranked.height)
    labelled = leading | (pl.col("score").rank("ordinal") <= LOWEST_LABELLED) | (not crowded)
    scored = scored.with_columns(
        across=across,
        label=pl.when(labelled).then(pl.Series(marked(scored))).otherwise(pl.lit("")),
    )
    first = pl.col("priority").eq_missing("fix first")
    parts = {"Fix first": scored.filter(first), "Other drivers": scored.filter(~first)}
    return [
        Scatter(
            title=priority_headline(view),
            caption="The lines mark the average share and the middle score. Drivers at the top "
            "left matter much and score poorly."
            + " The most important and the lowest scoring are named." * crowded
            + harm_key(scored),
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


def _cuts_chart(view: View) -> list[HeatMap]:
    if len(view.shown_cuts) < 2:
        return []
    return [
        HeatMap(
            title=_cuts_headline(view),
            caption=cuts_caption(view),
            format="percent",
            rows=view.ranked["label"].to_list(),
            columns=list(view.shown_cuts),
            values=np.column_stack(list(view.shown_cuts.values())),
            legend=SHARE,
            x_axis=f"Reaching this on {view.setting.recipe.outcome_label}",
        )
    ]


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


def _reach_chart(view: View, end: str) -> list[Bars]:
    shown, people = shown_extremes(view, end), view.setting.people(end)
    if shown.is_empty():
        return []
    verb, extreme = ("poorly", "worst") if end == "low" else ("highly", "best")
    return [
        Bars(
            title=extremes_headline(view, end),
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


def segment_chart(outcome: Outcome[Setting]) -> HeatMap:
    parts = list(outcome.segments.values())
    return HeatMap(
        title=segment_headline(outcome),
        caption=f"Each column adds up to 100%. {DIFFERENCE_KEY}",
        format="percent",
        rows=shown(parts[0], "importance")["label"].to_list(),
        columns=list(outcome.segments),
        values=np.column_stack([part.table("importance")["share"] for part in parts]),
        legend=SHARE,
        marks=np.transpose([arrows(part.table("differences")) for part in parts]).tolist(),
    )
