"""The pictures of one trait in one trial. Each title is a finding."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from regprism.analyses.trend.report.findings import effect, first_place
from regprism.analyses.trend.report.labels import TrialView
from regprism.document import Bars, Chart, HeatMap, Lines, Scatter, Series
from regprism.prose import counted, part_shown, set_off

SHOWN_ENTRIES, SHOWN_CHECKS, SHOWN_CURVES = 18, 6, 6
LONGEST_LETTERS = 6  # on a chart
LABELLED_MOVES = 4


def leading(view: TrialView) -> Iterator[Chart]:
    """Those that give the answer: what was shown comes first."""
    if not view.has_entries:
        yield from trend(view)
        return
    columns = sorted(view.labels.treatments, key=lambda name: view.tests[name]["p_value"] or 0)
    for column in columns:
        if column in view.labels.doses:
            yield _curves(view, column)
        else:
            yield _profiles(view, column) if column in view.factors else _means(view)


def supporting(view: TrialView) -> Iterator[Chart]:
    if view.has_entries:
        yield from trend(view)
        yield from _ranks(view)
    if view.labels.field:
        yield from (_residuals(view), _raw(view), *_variogram(view))


def trend(view: TrialView) -> Iterator[Chart]:
    if view.labels.field and (reach := np.ptp(view.plots["trend"].to_numpy())):
        yield _map(
            view,
            "trend",
            legend=f"Trend in {view.trait}",
            title=f"The best and the worst ground differ by {view.number(reach)} in {view.subject}",
            caption="What each place adds or takes away, by its block and the trend. It is "
            "taken out of the means.",
        )


def efficiencies(views: Sequence[TrialView]) -> Iterator[Chart]:
    gains = {view.name: view.model["efficiency"] for view in views if view.has_trend}
    gains = dict(sorted(((k, v) for k, v in gains.items() if v), key=lambda each: -each[1]))
    if gains:
        yield Bars(
            title=f"The trend matters most in {set_off(next(iter(gains)))}",
            caption="At 2, blocks alone would need twice the plots to be as precise. Left of the "
            "line, fitting the trend cost precision.",
            categories=list(gains),
            series=[Series("Efficiency", list(gains.values()))],
            axis="Efficiency over blocks alone",
            guide=1,
        )


def _means(view: TrialView) -> Chart:
    ranked, model, place = view.ranked, view.model, pl.int_range(pl.len())
    check = pl.col("check") if view.has_checks else pl.lit(False)
    name = pl.when(check).then(pl.col("entry") + " (check)").otherwise("entry")
    shown = ranked.with_columns(name=name).filter(
        (place < SHOWN_ENTRIES) | (check & (check.cum_sum() <= SHOWN_CHECKS))
    )
    caption = "Every entry"
    if shown.height < ranked.height:
        more = shown.height - SHOWN_ENTRIES
        caption = f"The {SHOWN_ENTRIES} {view.best_end} of {ranked.height:,} entries"
        caption += f" and {counted(more, 'check')} from further down" if more else ""
    if not view.labels.unreplicated:
        caption += f", with {view.labels.confidence * 100:g}% intervals"
    title = f"{set_off(shown['entry'][0])} ranks first in {view.subject}, {first_place(view)}"
    marks, pale = [], []
    if model["entries_differ"] is False:
        title = f"The {view.tested} are not shown to differ in {view.subject}"
    elif model["entries_differ"] and all(
        0 < len(x or "") <= LONGEST_LETTERS for x in shown["letters"]
    ):
        marks = shown["letters"].to_list()
        caption += ". Two that share a letter are not shown to differ"
    elif model["entries_differ"] and not shown["near_best"].all():
        pale = (~shown["near_best"]).to_list()
        caption += ". Pale: behind the best by more than the least significant difference"
    guide = None
    if view.has_checks:
        guide = (
            shown["estimate"][0] - shown["difference"][0] if shown["difference"].count() else None
        )
        caption += ". The line is the checks' average"
    kind = "BLUP" if model["random_entries"] else "adjusted mean"
    estimate, lower, upper = (shown[n].to_numpy() for n in ("estimate", "ci_lower", "ci_upper"))
    return Bars(
        title=title,
        caption=f"{caption}.",
        categories=shown["name"].to_list(),
        series=[Series(view.trait, estimate, lower=lower, upper=upper, pale=pale)],
        axis=f"{view.trait} ({kind})",
        dots=True,
        marks=marks,
        guide=guide,
    )


def _by_entry(view: TrialView, column: str) -> tuple[dict[str, Any], str]:
    """The best entries' means at each level of a treatment, and a sentence if those are a part."""
    first, entries = next(iter(view.labels.treatments)), view.labels.levels[0]
    if column == first:
        return {"": view.means_of(column)["estimate"].to_numpy()}, ""
    means = view.means_of(first, column)["estimate"].to_numpy().reshape(len(entries), -1)
    ranked = [name for name in view.ranked["entry"] if name in entries]
    # In their own order, so that each keeps its colour from trait to trait.
    best = {
        name: own for name, own in zip(entries, means, strict=True) if name in ranked[:SHOWN_CURVES]
    }
    return best, part_shown(len(best), len(entries), view.levels_of(first), view.best_end)


def _curves(view: TrialView, column: str) -> Chart:
    curves, (means, part) = (
        view.part.table("curves").filter(source=column),
        _by_entry(view, column),
    )
    series = []
    for entry, values in means.items():
        curve, name = curves.filter(entry=entry), entry or view.trait
        series.append(Series(name, values, view.labels.doses[column]))
        series.append(
            Series(name, curve["estimate"].to_numpy(), curve["dose"].to_numpy(), line=True)
        )
    shape = {1: "straight line", 2: "parabola", 3: "cubic curve"}[curves["degree"][0]]
    scale = " on the scale of the analysis" if view.model["transform"] else ""
    return Scatter(
        title=effect(view, column),
        caption=f"Adjusted means, with the {shape} that fits them best{scale}.{part}",
        series=series,
        x_axis=view.labels.treatments[column],
        y_axis=view.trait,
    )


def _profiles(view: TrialView, column: str) -> Chart:
    means, part = _by_entry(view, column)
    return Lines(
        title=effect(view, column),
        caption=f"Adjusted means. Lines that run parallel respond alike.{part}",
        categories=view.means_of(column)["level"].to_list(),
        series=[Series(entry, values) for entry, values in means.items()],
        x_axis=view.labels.treatments[column],
        y_axis=view.trait,
        zero=False,
    )


def _raw(view: TrialView) -> Chart:
    y = view.plots["y"].to_numpy()
    least, most = view.number(y.min()), view.number(y.max())
    return _map(
        view,
        "y",
        legend=f"{view.trait}, as recorded",
        title=f"As recorded, {view.subject} runs from {least} to {most}",
        caption="Each cell is a plot, where it lies in the field.",
        appendix=view.has_entries,
    )


def _residuals(view: TrialView) -> Chart:
    flagged, caption = view.plots["outlier"].to_list(), "What is left after entries and trend."
    title = f"No plot stands out in {view.subject}"
    if count := sum(flagged):
        title = (
            f"{counted(count, 'plot')} {'stand' if count > 1 else 'stands'} out in {view.subject}"
        )
        caption += " A star marks an outlier, which was kept."
    return _map(
        view,
        "residual",
        legend=f"Residual {view.trait}",
        title=title,
        caption=caption,
        remark="This should look like noise. Patches or stripes are trend that was missed.",
        appendix=not count,
    )


def _ranks(view: TrialView) -> Iterator[Chart]:
    move = (pl.col("blocks_only_rank") - pl.col("rank")).abs().alias("move")
    moves = view.ranked.with_columns(move).drop_nulls("move")
    moves = moves.sort("move", descending=True, maintain_order=True)
    if moves.height < 2 or not moves["move"][0]:
        return
    names = [
        name if place < LABELLED_MOVES or rank == 1 else ""
        for place, (name, rank) in enumerate(moves["entry", "rank"].iter_rows())
    ]
    top = moves.row(0, named=True)
    before, after = moves["blocks_only_rank"].to_numpy(), moves["rank"].to_numpy()
    yield Scatter(
        title=f"{set_off(top['entry'])} moves most: from rank {before[0]} to {after[0]}",
        caption="Entries below the line do better once they are adjusted. The winner and the "
        "largest movers are named.",
        series=[Series("Entries", after, x=before, labels=names)],
        x_axis="Rank by blocks alone",
        y_axis="Adjusted rank",
        diagonal=True,
        format="integer",
        appendix=view.model["precision"] != "gained" or not view.model["entries_differ"],
    )


def _variogram(view: TrialView) -> Iterator[Chart]:
    table = view.part.table("distances")
    if table.height < 2:
        return
    left, whole = (table[name].to_numpy() for name in ("semivariance", "semivariance_with_trend"))
    series = [Series("Residuals", left), Series("With the trend left in", whole, muted=True)]
    verdict = "still more alike than" if table["alike"][0] else "about as different as"
    yield Lines(
        title=f"Neighbouring residuals are {verdict} distant ones",
        caption="A line that climbs means that nearby plots are alike. A flat one is the aim.",
        categories=[str(each) for each in table["lag"]],
        series=series if view.has_trend else series[:1],
        x_axis="Plots apart",
        y_axis="Half the mean squared difference",
        appendix=True,
    )


def _map(view: TrialView, column: str, caption: str, **fields: Any) -> HeatMap:
    field = view.labels.field
    assert field
    values = np.full((len(field.rows), len(field.cols)), np.nan)
    values.flat[field.cells] = view.plots[column].to_numpy()
    stars = np.full(values.shape, "")
    stars.flat[field.cells] = np.where(view.plots["outlier"], "*", "")
    return HeatMap(
        caption=f"{caption} Hatched: no plot." if np.isnan(values).any() else caption,
        rows=field.rows,
        columns=field.cols,
        values=values,
        x_axis=field.col_axis,
        y_axis=field.row_axis,
        diverging=column != "y",
        numbers=False,
        marks=stars.tolist() if column == "residual" and view.model["n_outliers"] else (),
        **fields,
    )
