"""The pictures of a change."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from regprism.analyses.change.report import findings
from regprism.analyses.change.report.labels import ChangeLabels, Comparison
from regprism.analyses.survey_report.charts import MOST_ROWS, dots_key, foremost, side_by_side
from regprism.analyses.survey_report.ordering import highest_first
from regprism.analyses.survey_report.parts import OutcomeParts
from regprism.document import Bars, Chart, Lines, Series, Waterfall
from regprism.prose import part_shown, set_off

MOST_STEPS = 8  # drivers in a waterfall
MOST_EARLIER = 3  # waterfalls in the appendix


def charts(outcome: OutcomeParts[ChangeLabels]) -> list[Chart]:
    if not outcome.everyone:
        return []
    latest, *earlier = Comparison.each(outcome.everyone)
    drawn = [_scores(latest)]
    if latest.row["clear"]:
        drawn += [_waterfall(latest), *_ratings(latest), *_shifts(latest)]
    if outcome.segments:
        drawn += _by_segment(outcome, latest)
    clear = [step for step in earlier if step.row["clear"]][:MOST_EARLIER]
    return drawn + [_waterfall(step, appendix=True) for step in clear]


def by_outcome(latest: Mapping[str, Comparison]) -> list[Chart]:
    """Only the outcomes that clearly moved."""
    tables = {
        name: step.drivers.with_row_index("rank").with_columns(
            value="along", mark=pl.when("clear").then(pl.lit("*"))
        )
        for name, step in latest.items()
        if step.row["clear"] and step.drivers.height
    }
    if not tables:
        return []
    noun = next(iter(latest.values())).part.labels.noun
    return [
        side_by_side(
            tables,
            foremost(tables),
            title=f"What accounts for each clear {noun}",
            caption=f"Each driver's part of the {noun} in each outcome. * marks a clear one."
            + part_shown(MOST_ROWS, max(map(len, tables.values())), "drivers"),
            format="percent",
            legend=f"Part of the {noun}",
            diverging=True,
        )
    ]


def _with_interval(
    step: Comparison, rows: pl.DataFrame, scores: bool, pale: Sequence[bool] = ()
) -> Series:
    wording, values = step.wording, rows["estimate", "ci_lower", "ci_upper"].to_numpy().T
    values = wording.points(values) if scores else values * wording.unit
    lower, upper = np.sort(values[1:], axis=0)
    return Series(wording.name, values[0], lower=lower, upper=upper, pale=pale)


def _scores(step: Comparison) -> Chart:
    labels, scores = step.part.labels, step.part.table("scores")
    series, title = [_with_interval(step, scores, scores=True)], findings.verdict(step)
    if not labels.in_time:
        names = [f"{labels.wave(wave, str)} (n = {n:,})" for wave, n in scores["wave", "n"].rows()]
        caption = f"Each dot has its {labels.interval}."
        return Bars(
            title=title,
            caption=caption,
            categories=names,
            series=series,
            axis=step.wording.axis,
            dots=True,
        )
    marks = {
        each.row["after"]: " ▲" if each.rose else " ▼"
        for each in Comparison.each(step.part)
        if each.row["clear"]
    }
    return Lines(
        title=title,
        caption=f"Each score has its {labels.interval}. ▲ ▼ mark a clear rise or fall.",
        categories=[wave + marks.get(wave, "") for wave in scores["wave"]],
        series=series,
        x_axis=labels.between,
        y_axis=step.wording.axis,
        zero=False,
    )


def _waterfall(step: Comparison, appendix: bool = False) -> Waterfall:
    wording, drivers = step.wording, step.drivers
    drivers = drivers.sort("clear", descending=True, maintain_order=True)
    most = MOST_STEPS if drivers.height > MOST_STEPS + 1 else drivers.height
    steps = drivers.head(most).sort("along", descending=True)["label", "estimate", "clear"].rows()
    if others := drivers[most:].height:
        steps.append((f"{others} other drivers", drivers[most:]["estimate"].sum(), False))
    together, told = step.source("drivers"), float(drivers["estimate"].sum())
    if together and not np.isclose(together["estimate"], told):
        steps.append(("Withheld", together["estimate"] - told, False))
    if make_up := step.source("make-up"):
        steps.insert(0, ("Sample make-up", make_up["estimate"], make_up["clear"]))
    if rest := step.source("unexplained"):
        steps.append(("Unexplained", rest["estimate"], rest["clear"]))
    names, values, clear = zip(*steps, strict=True)
    key = "Pale ones are not clear by themselves."
    if not any(clear):
        key = "No single one is clear by itself, so read their sizes as a guide."
    (before, after), (old, new) = step.waves, step.scores
    return Waterfall(
        title=f"{before} to {after}: {findings.cause(step)}" if appendix else findings.cause(step),
        caption=f"The bars lead from {before} to {after}. {key}",
        remark="The tests of single drivers allow for their number.",
        appendix=appendix,
        start=(step.headings[0], wording.points(old)),
        end=(step.headings[1], wording.points(new)),
        categories=names,
        steps=Series(
            "Contribution",
            np.array(values) * wording.unit,
            pale=[any(clear) and not each for each in clear],
        ),
        axis=wording.axis,
    )


def _ratings(step: Comparison) -> list[Bars]:
    moved = step.drivers.filter("moved").head(MOST_ROWS)
    if moved.is_empty():
        return []
    (before, after), earlier = step.waves, moved["mean_before"].to_numpy()
    caption = f"Only drivers with a clear {step.part.labels.noun} are shown."
    caption += part_shown(moved.height, int(step.drivers["moved"].sum()), "such drivers")
    if step.at_one_mix:
        caption += f" The ratings of {after} are adjusted to the mix of people in {before}."
    return [
        Bars(
            title=findings.ratings(step),
            caption=caption,
            categories=moved["label"].to_list(),
            series=[
                Series(step.headings[0], earlier, muted=True),
                Series(step.headings[1], earlier + moved["net_change"].to_numpy()),
            ],
            axis="Mean rating",
            dots=True,
        )
    ]


def _shifts(step: Comparison) -> list[Bars]:
    labels, levels = step.part.labels, step.part.table("levels")
    count = len(labels.outline.levels)
    if count < 3:
        return []
    return [
        Bars(
            title=findings.shift(step),
            caption="The share of people who gave each answer.",
            appendix=not step.table("shifts")["clear"].any(),
            format="percent",
            categories=[labels.answers(k, k) for k in reversed(range(count))],
            series=[
                Series(
                    name,
                    levels.filter(wave=step.row[wave])["share"].reverse().to_numpy(),
                    muted=wave == "before",
                )
                for name, wave in zip(step.headings, ("before", "after"), strict=True)
            ],
            axis=f"Share of answers to {set_off(labels.outcome)}",
        )
    ]


def _by_segment(outcome: OutcomeParts[ChangeLabels], step: Comparison) -> list[Chart]:
    rows = highest_first(findings.differing(outcome, step), pl.col("estimate") * step.wording.unit)
    if rows.is_empty():
        return []
    return [
        Bars(
            title=findings.segments_differ(outcome, step),
            caption=dots_key(outcome.labels),
            categories=[outcome.segment(name, spell=str) for name in rows["segment"]],
            series=[_with_interval(step, rows, scores=False, pale=(~rows["differs"]).to_list())],
            axis=f"{step.wording.change}, {' to '.join(step.waves)}",
            dots=True,
            guide=step.row["estimate"] * step.wording.unit,
        )
    ]
