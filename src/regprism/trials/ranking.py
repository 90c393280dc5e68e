"""The entries in order, and the tables of their means and differences, for one trial or many."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.letters import letters
from regprism.numerics.field.transformation import Transformation
from regprism.numerics.inference import benjamini_hochberg, t_quantile, t_statistics
from regprism.trials.book.spec import ModelSpec

MOST_PAIRED = 100  # entries: past it, letters are unreadable and pairs are too many


class EntryCovariance(Protocol):
    """The errors of the estimates. A series has too many entries for a whole matrix."""

    def contrast_variance(self, against: Floats) -> Floats:
        """Of each entry less a weighted sum of the entries."""

    def pair_variance(self, first: Ints, second: Ints) -> Floats:
        """Of each difference."""


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """One trait's estimates. Every array is by entry, in the order of `entries`.

    Estimates and verdicts are on the scale of the analysis. The tables are in the trait's units.
    """

    entries: list[str]
    estimates: Floats  # NaN where the design cannot tell
    covariance: EntryCovariance
    df: float
    checks: Bools
    direction: int  # -1 where lower is better
    spread: float  # of the trait, beside which a difference may be mere rounding
    spec: ModelSpec
    transformation: Transformation = field(default_factory=Transformation)
    alike: Bools | None = None  # those among which a test of them all showed no difference

    @cached_property
    def order(self) -> Ints:
        """Best first, and the unknown last."""
        return np.argsort(self._scores(self.estimates), kind="stable")

    @cached_property
    def known(self) -> Bools:
        return ~np.isnan(self.estimates)

    @cached_property
    def errors(self) -> Floats:
        return np.sqrt(self.covariance.contrast_variance(np.zeros(len(self.entries))))

    @cached_property
    def benchmark(self) -> Floats:
        """Each entry's weight in what they are measured against: the checks, or else all."""
        members = (self.checks if self.checks.any() else ~self.checks) & self.known
        return np.asarray(members / (members.sum() or np.nan))

    @cached_property
    def against_benchmark(self) -> dict[str, Floats]:
        """The statistics of each entry's difference from it."""
        errors = np.sqrt(self.covariance.contrast_variance(self.benchmark))
        return self._differences(self.estimates, self._level, errors)

    @property
    def is_ahead(self) -> Bools:
        """Whether that difference is clear, and on the good side."""
        difference = self.against_benchmark
        clear = difference["p_value"] < 1 - self.spec.confidence
        return np.asarray(clear & (self.direction * difference["estimate"] > 0))

    def ranks(self, values: Floats) -> pl.Series:
        scores = self._scores(values)
        ranks = np.where(np.isnan(scores), np.nan, np.searchsorted(np.sort(scores), scores) + 1)
        return pl.Series(ranks, nan_to_null=True).cast(pl.Int64)

    def differ(self, first: Ints, second: Ints) -> Bools:
        """By each pair's own least significant difference, protected by the test of them all."""
        gaps = np.abs(self.estimates[first] - self.estimates[second])
        errors = np.sqrt(self.covariance.pair_variance(first, second))
        apart = gaps > errors * t_quantile(self.df, self.spec.confidence)
        if self.alike is not None:
            apart &= ~(self.alike[first] & self.alike[second])
        return np.asarray(apart)

    def changes_leader(self, entry: str, shift: float, shares: Floats) -> bool | None:
        """Whether another would rank first if that share of a shift were added to the entry."""
        if np.isnan(shift) or self.known.sum() < 2:
            return None
        leader, second = self.order[:2]
        place = self._places.get(entry)
        if place is None:
            moved = np.nanmean(self.estimates) + np.median(shares) * shift
        else:
            moved = self.estimates[place] + shares[place] * shift
        if place == leader:
            return bool(self.direction * (moved - self.estimates[second]) < 0)
        return bool(self.direction * (moved - self.estimates[leader]) > 0)

    def means(self, **own: Any) -> pl.DataFrame:
        """A row for each entry, best first, with an analysis's `own` columns last."""
        difference, confidence = dict(self.against_benchmark), self.spec.confidence
        back = self.transformation.back
        level = float(back(self._level)) if self.checks.any() else np.nan
        columns = {
            "entry": self.entries,
            **self.transformation.statistics(self.estimates, self.errors, self.df, confidence),
            "rank": self.ranks(self.estimates),
            "letters": self._letters(),
            "check": self.checks,
            "difference": difference.pop("estimate"),
            **{f"difference_{name}": values for name, values in difference.items()},
            "percent_of_checks": 100 * back(self.estimates) / (level if level > 0 else np.nan),
        }
        return pl.DataFrame(columns | own)[self.order]

    def comparisons(self, better_first: bool = False) -> pl.DataFrame:
        """Every pair or, of many entries, those with the best or a check.

        That one is the `entry`, or with `better_first` the one of higher rank is.
        """
        order = self.order[: self.known.sum()]
        leading = self.checks[order] | (np.arange(len(order)) == 0)
        if self.spec.all_pairs or len(order) <= MOST_PAIRED:
            leading[:] = True
        later = np.arange(len(order)) > np.flatnonzero(leading)[:, None]
        rows, others = np.nonzero(~leading | later)
        rows = np.flatnonzero(leading)[rows]
        if better_first:
            rows, others = np.minimum(rows, others), np.maximum(rows, others)
            rows, others = np.divmod(np.sort(rows * len(order) + others), max(len(order), 1))
        first, second = order[rows], order[others]
        errors = np.sqrt(self.covariance.pair_variance(first, second))
        statistics = self._differences(self.estimates[first], self.estimates[second], errors)
        names, adjusted = pl.Series(self.entries), benjamini_hochberg(statistics["p_value"])
        return pl.DataFrame(
            {"entry": names[first], "other": names[second], **statistics, "p_adjusted": adjusted}
        )

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.entries)}

    @property
    def _level(self) -> float:
        return float(self.benchmark @ np.nan_to_num(self.estimates))

    def _differences(
        self, first: Floats, second: Floats | float, errors: Floats
    ) -> dict[str, Floats]:
        slope = self.transformation.slope_between(first, second)
        return t_statistics(slope * (first - second), slope * errors, self.df, self.spec.confidence)

    def _scores(self, values: Floats) -> Floats:
        """Least is best. Means that differ only by rounding tie."""
        centre = np.nan_to_num(self.estimates).sum() / max(self.known.sum(), 1)
        return np.asarray(np.round(-self.direction * (values - centre) / self.spread, 9))

    def _letters(self) -> pl.Series:
        order, found = self.order[: self.known.sum()], dict[int, str]()
        if 1 < len(order) <= MOST_PAIRED and not np.isnan(self.errors[order]).any():
            first, second = np.meshgrid(order, order)
            apart = self.differ(first.ravel(), second.ravel()).reshape(first.shape)
            found = dict(zip(order.tolist(), letters(apart), strict=True))
        return pl.Series([found.get(code) for code in range(len(self.entries))], dtype=pl.String)
