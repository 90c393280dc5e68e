"""What one trial hands to an analysis of several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from regprism.errors import Fix, InputError
from regprism.numerics import Floats, Ints
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.spec import ModelSpec
from regprism.trials.book.traits import Trait
from regprism.trials.fit.analysis import TrialAnalysis
from regprism.trials.fit.suspects import Doubts, Suspect, notes_on_suspects


@dataclass(frozen=True, kw_only=True)
class TrialMeans:
    """NaN where the design cannot tell."""

    entries: list[str]
    n: Ints  # plots
    raw_means: Floats  # in the trait's units, as is `sed`
    estimates: Floats  # unshrunk, on the scale of the analysis
    variances: Floats  # that of a difference is about the sum of two
    df: float
    sed: float
    cv: float = math.nan
    heritability: float = math.nan
    notes: list[str] = field(default_factory=list)
    suspects: Sequence[Suspect] = ()

    @classmethod
    def of(
        cls,
        book: FieldBook,
        spec: ModelSpec,
        trial: pl.Series,
        trait: str,
        weights: pl.Series | None,
        reversed_row: int | None = None,
    ) -> "TrialMeans":
        """From the book's rows in `trial`: plots, or means, which `weights` may go with.

        `reversed_row` is treated the other way than `set_aside` says.
        """
        rows = trial.to_numpy()
        y, entry = book.values(trait, rows), book.numbers["entry"][rows]
        usable = ~np.isnan(y + entry) & ~book.is_filler(entry)
        rows, y, entry = rows[usable], y[usable], entry[usable].astype(int)
        if not len(y):
            raise InputError("It has no value.")
        if not (np.ptp(y) and np.ptp(entry)):
            raise InputError("It has only one entry or one value, so it compares nothing.")
        repeated = len(np.unique(entry)) < len(entry)
        layout = (book.numbers[key][rows] for key in book.roles.described if key != "entry")
        if weights is None and (repeated or any(len(np.unique(each)) > 1 for each in layout)):
            return cls._of_plots(TrialAnalysis.of(book, spec, trial, trait, reversed_row))
        if repeated:
            raise InputError(
                "`weights` is for a table of means, but an entry has several rows in one trial.",
                Fix("Analyse the rows as plots", {"weights": None}),
            )
        doubts = Doubts.before_fit(book, rows, trait)
        aside = doubts.aside ^ (set() if reversed_row is None else {reversed_row})
        suspects, kept = doubts.suspects(aside), ~np.isin(rows, list(aside))
        if kept.sum() < 2:
            raise InputError("Too few of its values are left after `set_aside`.")
        rows, y, entry = rows[kept], y[kept], entry[kept]
        transformation = Trait.of(book, trait, int(rows[0])).transformation
        estimates = transformation.forward(y)
        variances = np.full(len(y), np.nan) if weights is None else _variances(weights[rows])
        slopes = transformation.slope_at(estimates)
        slopes = slopes.clip(min=slopes.mean() / 10)  # or a 0 would seem to be known exactly
        return cls(
            entries=[book.entries[code] for code in entry.tolist()],
            n=np.ones(len(y), int),
            raw_means=y,
            estimates=estimates,
            variances=variances / slopes**2,
            df=0.0 if weights is None else math.inf,
            sed=math.sqrt(2 * variances.mean()),
            notes=list(notes_on_suspects(suspects)),
            suspects=suspects,
        )

    @classmethod
    def _of_plots(cls, analysis: TrialAnalysis) -> "TrialMeans":
        trial, unshrunk = analysis.trial, analysis.unshrunk
        if np.isfinite(unshrunk.estimates).sum() < 2:
            raise InputError("Its design cannot separate the entries from the blocks.")
        return cls(
            entries=trial.entries,
            n=trial.replication,
            raw_means=trial.raw_means,
            estimates=unshrunk.estimates,
            variances=unshrunk.own_variances,
            df=analysis.fit.df,
            sed=unshrunk.sed * analysis.transformation.slope,
            cv=analysis.cv,
            heritability=analysis.shrunken.heritability,
            notes=analysis.notes,
            suspects=analysis.suspects,
        )


def _variances(weights: pl.Series) -> Floats:
    if ((given := weights.to_numpy()) <= 0).any():
        raise InputError(
            f'"{weights.name}" must be positive: it is 1 / the variance of a mean.',
            Fix("Give every mean the same weight", {"weights": None}),
            column=weights.name,
        )
    return np.asarray(1 / given)
