"""The pictures of one analysis. Each title is a finding."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from regprism.analyses.trend.report.view import TrialView
from regprism.document import Bars, Chart, HeatMap, Lines, Scatter, Series
from regprism.prose import counted

SHOWN_ENTRIES = 20
LABELLED_MOVES = 4


def every(view: TrialView) -> list[Chart]:
    charts = [means(view), raw(view), trend(view), residuals(view)]
    return [chart for chart in (*charts, ranks(view), variogram(view)) if chart]


def means(view: TrialView) -> Chart | None:
    if not view.has_entries:
        return None
    leading = pl.int_range(pl.len()) < SHOWN_ENTRIES
    checks = view.has_checks
    shown = view.ranked.filter(leading | pl.col("check") if checks else leading)
    which = "Every entry"
    if shown.height < view.ranked.height:
        which = f"The best {SHOWN_ENTRIES} of {view.ranked.height:,} entries"
        which += ", and the checks" if checks else ""
    kind = "BLUP" if view.model["random_entries"] else "Adjusted mean"
    if not view.labels.unreplicated:
        which += f", with {view.labels.plan.confidence * 100:g}% intervals"
    marks = shown["check"] if checks else [False] * shown.height
    lower, upper = shown["ci_lower"].to_numpy(), shown["ci_upper"].to_numpy()
    best = view.number(shown["estimate"][0])
    return Bars(
        title=f"{shown['entry'][0]} ranks first for {view.trait}, at {best}",
        caption=f"{which}.",
        categories=[f"{n} (check)" if c else n for n, c in zip(shown["entry"], marks, strict=True)],
        series=[Series(kind, shown["estimate"].to_numpy(), lower=lower, upper=upper)],
        axis=f"{view.trait} ({kind if kind.isupper() else kind.lower()})",
        dots=True,
    )


def raw(view: TrialView) -> Chart:
    y = view.plots["y"].to_numpy()
    return _map(
        view,
        y,
        f"{view.trait}, as recorded",
        f"As recorded, {view.trait} runs from {view.number(y.min())} to {view.number(y.max())}",
        "Each cell is a plot, where it lies in the field.",
        diverging=False,
    )


def trend(view: TrialView) -> Chart:
    trend = view.plots["trend"].to_numpy()
    return _map(
        view,
        trend,
        f"Trend in {view.trait}",
        f"The field itself changes {view.trait} by up to {view.number(np.ptp(trend))}",
        "What each place adds or takes away, blocks included. This is taken out of the means.",
    )


def residuals(view: TrialView) -> Chart:
    flagged = view.model["n_outliers"]
    verdict = f"{counted(flagged, 'plot')} flagged" if flagged else "no plot stands out"
    return _map(
        view,
        view.plots["residual"].to_numpy(),
        f"Residual {view.trait}",
        f"What is left of {view.trait} after entries and trend: {verdict}",
        "This should look like noise. Patches or stripes are trend that was missed."
        + (" A star marks an outlier." if flagged else ""),
        starred=True,
    )


def ranks(view: TrialView) -> Chart | None:
    move = (pl.col("blocks_only_rank") - pl.col("rank")).abs().alias("move")
    moves = view.ranked.with_columns(move).drop_nulls("move")
    moves = moves.sort("move", descending=True, maintain_order=True)
    if moves.height < 2 or not moves["move"][0]:
        return None
    names = [
        name if place < LABELLED_MOVES or rank == 1 else ""
        for place, (name, rank) in enumerate(moves["entry", "rank"].iter_rows())
    ]
    top = moves.row(0, named=True)
    before, after = moves["blocks_only_rank"].to_numpy(), moves["rank"].to_numpy()
    return Scatter(
        title=f"{top['entry']} moves most: rank {top['blocks_only_rank']} to {top['rank']}",
        caption="Entries below the line do better once they are adjusted. The winner and the "
        "largest movers are named.",
        series=[Series("Entries", after, x=before, labels=names)],
        x_axis="Rank by blocks alone",
        y_axis="Adjusted rank",
        diagonal=True,
        format="integer",
    )


def variogram(view: TrialView) -> Chart | None:
    table = view.part.table("distances")
    if table.height < 2:
        return None
    left, whole = (table[name].to_numpy() for name in ("semivariance", "semivariance_with_trend"))
    flat = not table["alike"][0]
    series = [Series("Residuals", left), Series("With the trend left in", whole, muted=True)]
    return Lines(
        title="Neighbouring residuals are "
        + ("about as different as distant ones" if flat else "still more alike than distant ones"),
        caption="A line that climbs means that nearby plots are alike. A flat one is the aim.",
        categories=[str(each) for each in table["lag"]],
        series=series[:1] if np.array_equal(left, whole) else series,
        x_axis="Plots apart",
        y_axis="Half the mean squared difference",
    )


def _map(
    view: TrialView,
    values: np.ndarray,
    legend: str,
    title: str,
    caption: str,
    diverging: bool = True,
    starred: bool = False,
) -> HeatMap:
    field = view.labels.field
    laid_out = np.full((len(field.rows), len(field.cols)), np.nan)
    laid_out.flat[field.cells] = values
    stars = np.full(laid_out.shape, "")
    stars.flat[field.cells] = np.where(view.plots["outlier"], "*", "")
    return HeatMap(
        title=title,
        caption=f"{caption} Hatched: no plot." if np.isnan(laid_out).any() else caption,
        rows=field.rows,
        columns=field.cols,
        values=laid_out,
        legend=legend,
        x_axis=field.col_axis,
        y_axis=field.row_axis,
        diverging=diverging,
        numbers=False,
        marks=stars.tolist() if starred and view.model["n_outliers"] else (),
    )


def efficiencies(views: Mapping[str, TrialView]) -> list[Chart]:
    gains = np.array([view.model["efficiency"] for view in views.values()], float)
    if np.isnan(gains).all() or next(iter(views.values())).labels.plan.method == "none":
        return []
    return [
        Bars(
            title=f"The trend matters most in {list(views)[int(np.nanargmax(gains))]}",
            caption="At 2, blocks alone would need twice the plots to be as precise. At 1 or less, "
            "taking out the trend gained nothing.",
            categories=list(views),
            series=[Series("Efficiency", gains)],
            axis="Efficiency over blocks alone",
        )
    ]
