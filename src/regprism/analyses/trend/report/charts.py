"""The pictures of one analysis. Each title is a finding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from regprism.analyses.trend import tables
from regprism.analyses.trend.analysis import Analysis
from regprism.document import Bars, Chart, HeatMap, Lines, Scatter, Series
from regprism.numerics import Floats
from regprism.prose import counted

SHOWN_ENTRIES = 20
LABELLED_MOVES = 4


@dataclass(frozen=True)
class Pictures:
    analysis: Analysis
    trait: str  # as it should be shown

    @cached_property
    def ranked(self) -> pl.DataFrame:
        return tables.means(self.analysis).drop_nulls("rank").fill_nan(None)

    @cached_property
    def moves(self) -> pl.DataFrame:
        """Entries by how far the trend moves their rank, farthest first."""
        move = (pl.col("blocks_only_rank") - pl.col("rank")).abs().alias("move")
        moves = self.ranked.with_columns(move).drop_nulls("move")
        return moves.sort("move", descending=True, maintain_order=True)

    @property
    def has_entries(self) -> bool:
        return self.ranked.height > 1

    def number(self, value: float) -> str:
        """To the precision that the trait's spread warrants."""
        decimals = 1 - int(np.floor(np.log10(self.analysis.trial.design.y.std() / 3)))
        return f"{value:,.{max(decimals, 0)}f}" if -7 < decimals < 7 else f"{value:.4g}"

    def every(self) -> list[Chart]:
        charts = [self.means(), self.raw(), self.trend(), self.residuals()]
        return [chart for chart in (*charts, self.ranks(), self.variogram()) if chart]

    def means(self) -> Chart | None:
        if not self.has_entries:
            return None
        leading = pl.int_range(pl.len()) < SHOWN_ENTRIES
        checks = "check" in self.ranked.columns
        shown = self.ranked.filter(leading | pl.col("check") if checks else leading)
        which = "Every entry"
        if shown.height < self.ranked.height:
            which = f"The best {SHOWN_ENTRIES} of {self.ranked.height:,} entries"
            which += ", and the checks" * checks
        kind = "BLUP" if self.analysis.fitted.random.any() else "Adjusted mean"
        intervals = f", with {self.analysis.plan.confidence * 100:g}% intervals"
        marks = shown["check"] if checks else [False] * shown.height
        lower, upper = shown["ci_lower"].to_numpy(), shown["ci_upper"].to_numpy()
        best = self.number(shown["estimate"][0])
        return Bars(
            title=f"{shown['entry'][0]} ranks first for {self.trait}, at {best}",
            caption=f"{which}{intervals * (not self.analysis.fitted.unreplicated)}.",
            categories=[n + " (check)" * c for n, c in zip(shown["entry"], marks, strict=True)],
            series=[Series(kind, shown["estimate"].to_numpy(), lower=lower, upper=upper)],
            axis=f"{self.trait} ({kind if kind.isupper() else kind.lower()})",
            dots=True,
        )

    def raw(self) -> Chart:
        y = self.analysis.trial.design.y
        return self._map(
            y,
            f"{self.trait}, as recorded",
            f"As recorded, {self.trait} runs from {self.number(y.min())} to {self.number(y.max())}",
            "Each cell is a plot, where it lies in the field.",
            diverging=False,
        )

    def trend(self) -> Chart:
        trend = self.analysis.ground - self.analysis.offset[0]
        return self._map(
            trend,
            f"Trend in {self.trait}",
            f"The field itself changes {self.trait} by up to {self.number(np.ptp(trend))}",
            "What each place adds or takes away, blocks included. This is taken out of the means.",
        )

    def residuals(self) -> Chart:
        flagged = int(self.analysis.outliers.sum())
        verdict = f"{counted(flagged, 'plot')} flagged" if flagged else "no plot stands out"
        return self._map(
            self.analysis.fit.residuals,
            f"Residual {self.trait}",
            f"What is left of {self.trait} after entries and trend: {verdict}",
            "This should look like noise. Patches or stripes are trend that was missed."
            + " A star marks an outlier." * bool(flagged),
            starred=True,
        )

    def ranks(self) -> Chart | None:
        moves = self.moves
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

    def variogram(self) -> Chart | None:
        lag = pl.max_horizontal("row_lag", "col_lag").alias("lag")
        averages = (
            (pl.col(name) * pl.col("n_pairs")).sum() / pl.col("n_pairs").sum()
            for name in ("semivariance", "semivariance_with_trend")
        )
        table = tables.variogram(self.analysis).group_by(lag).agg(*averages).sort("lag")
        if table.height < 2:
            return None
        left, whole = (table[name].to_numpy() for name in table.columns[1:])
        flat = left[0] >= 0.8 * left[1:].mean()
        series = [Series("Residuals", left), Series("With the trend left in", whole, muted=True)]
        return Lines(
            title="Neighbouring residuals are "
            + (
                "about as different as distant ones"
                if flat
                else "still more alike than distant ones"
            ),
            caption="A line that climbs means that nearby plots are alike. A flat one is the aim.",
            categories=[str(each) for each in table["lag"]],
            series=series[:1] if np.array_equal(left, whole) else series,
            x_axis="Plots apart",
            y_axis="Half the mean squared difference",
        )

    def _map(
        self,
        values: Floats,
        legend: str,
        title: str,
        caption: str,
        diverging: bool = True,
        starred: bool = False,
    ) -> HeatMap:
        """Replicates with coordinates of their own lie one below another."""
        trial, roles = self.analysis.trial, self.analysis.roles
        replicate = trial.design.blocks[0] * trial.restarts
        row, col = trial.plots["row"].to_numpy(), trial.plots["col"].to_numpy()
        _, in_row, i = np.unique([replicate, row], True, True, axis=1)
        _, in_col, j = np.unique(col, True, True)
        rows = [str(label) for label in trial.plots["row_label"][in_row]]
        if trial.restarts:
            rows = [f"{b}: {r}" for b, r in zip(trial.plots["block0"][in_row], rows, strict=True)]
        laid_out = np.full((len(in_row), len(in_col)), np.nan)
        laid_out[i.ravel(), j] = values
        stars = np.full(laid_out.shape, "")
        stars[i.ravel(), j] = np.where(self.analysis.outliers, "*", "")
        return HeatMap(
            title=title,
            caption=caption + " Hatched: no plot." * bool(np.isnan(laid_out).any()),
            rows=rows,
            columns=[str(label) for label in trial.plots["col_label"][in_col]],
            values=laid_out,
            legend=legend,
            x_axis=roles.col or "",
            y_axis=roles.row or "",
            diverging=diverging,
            numbers=False,
            marks=stars.tolist() if starred and self.analysis.outliers.any() else (),
        )
