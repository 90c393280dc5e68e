"""What one trait hands to a selection."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.field.heritability import Shrunken
from regprism.rows.segments import JOINER
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.fit.analysis import TrialAnalysis
from regprism.trials.ranking import Ranking

LEAST_GENETIC_SHARE = 1e-4  # of the error: where REML finds none, the means still break the ties


@dataclass(frozen=True, kw_only=True)
class TraitValues:
    """Each entry's BLUP in the trait's units, and its error against the average candidate."""

    name: str  # as an option calls it
    label: str
    in_segments: Sequence[str]  # in a long field book, the parts of a segment's name that name it
    direction: int
    entries: Sequence[str]
    checks: Bools
    n_trials: Ints
    n_plots: Ints
    blups: Floats
    errors: Floats

    @classmethod
    def of(
        cls,
        book: FieldBook,
        trait: str,
        row: int,
        ranking: Ranking,
        plots: Ints,  # entries x trials
        shrunken: tuple[Floats, Floats] | None = None,
    ) -> "TraitValues":
        """Of the trait in that row of the book. `shrunken` stands in for a ranking of means."""
        levels, errors = shrunken or (ranking.estimates, _errors_among_candidates(ranking))
        long = "" if book.long_traits is None else str(book.long_traits[int(row)])
        name = long if long and len(book.roles.traits) == 1 else f"{long} {trait}".strip()
        return cls(
            name=name,
            label=name if long else book.labels[trait],
            in_segments=long.lower().split(JOINER) if long else [],
            direction=ranking.direction,
            entries=ranking.entries,
            checks=ranking.checks,
            n_trials=(plots > 0).sum(axis=1),
            n_plots=plots.sum(axis=1),
            blups=ranking.transformation.back(levels),
            errors=ranking.transformation.slope_at(levels) * errors,
        )

    @classmethod
    def of_trial(cls, book: FieldBook, trait: str, analysis: TrialAnalysis) -> "TraitValues":
        ranking = analysis.ranking
        shrunken = None if analysis.fitted.random.any() else _shrunken(analysis)
        row = int(analysis.trial.rows[0])
        return cls.of(
            book,
            trait,
            row,
            ranking,
            (analysis.trial.replication * ranking.known)[:, None],
            shrunken,
        )

    def group_in(self, segment: str) -> str:
        """The segment, less what names the trait."""
        parts = segment.split(JOINER)
        return JOINER.join(part for part in parts if part.lower() not in self.in_segments)


def _errors_among_candidates(ranking: Ranking) -> Floats:
    members = ranking.known & ~ranking.checks
    return np.sqrt(ranking.covariance.contrast_variance(members / max(members.sum(), 1)))


def _shrunken(analysis: TrialAnalysis) -> tuple[Floats, Floats] | None:
    """BLUPs and their errors for fixed entries. None if the design gives no errors."""
    means, shrunken = analysis.means, analysis.shrunken
    if analysis.trial.factorial:  # its own tables shrink nothing
        shrunken = Shrunken.of(means, ~analysis.checks)
    if np.isnan(shrunken.genetic_variance):
        return None
    errors = means.own_variances
    least = LEAST_GENETIC_SHARE * np.nanmean(errors)
    reliability = 1 / (1 + errors / max(shrunken.genetic_variance, least))
    blups = shrunken.blups
    if shrunken.genetic_variance < least:
        luck = reliability * (means.estimates - np.nanmean(means.estimates))
        blups = blups + np.where(analysis.checks, 0, luck)
    return blups, np.sqrt(reliability * errors)
