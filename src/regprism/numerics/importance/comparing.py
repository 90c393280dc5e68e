"""Does a driver's share differ between two sets of people?"""

from dataclasses import dataclass

import numpy as np

from regprism.numerics import Floats, ratio
from regprism.numerics.inference import t_statistics

MOST_NOISE = 0.9


@dataclass(frozen=True)
class Resampled:
    shares: Floats  # (players,)
    draws: Floats  # (resamples, players); NaN where a resample explains nothing
    noise: Floats  # what sampling noise adds to each Shapley value, as a share of their total
    df: int
    precision: float  # the variances of the shares' roots go as one over it

    def with_noise_of(self, other: "Resampled") -> Floats:
        """The shares, evened out by as much noise as the other's are."""
        kept = 1 - min(other.noise.sum(), MOST_NOISE)
        return np.asarray(np.maximum(self.shares * kept + other.noise, 0.0))


def compare(own: Resampled, rest: Resampled, confidence: float) -> dict[str, Floats]:
    """The statistics of `own` less `rest`, whose draws come from the same resamples.

    The plain bootstrap test raises false alarms in a small segment: noise evens its shares out,
    and a share that is low by chance has a low error too. So a difference must also show between
    square roots, once both sides carry the same noise, and the rougher side's variance is at
    least what the other's implies. The p-value is the larger of the two; the interval spans both.
    """
    defined = ~np.isnan(own.draws + rest.draws).any(axis=1)

    def spread(differences: Floats) -> Floats:
        kept = differences if defined.all() else differences[defined]
        return kept.std(axis=0, ddof=1) if len(kept) > 1 else own.shares * np.nan

    # The draws are already stretched for their degrees of freedom.
    plain = t_statistics(
        own.shares - rest.shares, spread(own.draws - rest.draws), np.inf, confidence
    )
    ours, theirs = own.with_noise_of(rest), rest.with_noise_of(own)
    error = spread(np.sqrt(own.draws) - np.sqrt(rest.draws)) * (np.sqrt(ours) + np.sqrt(theirs))
    rough, fine = sorted((own, rest), key=lambda side: side.precision)
    rough_variance, fine_variance = (spread(np.sqrt(side.draws)) ** 2 for side in (rough, fine))
    implied = fine_variance * fine.precision / rough.precision
    error *= np.sqrt(np.maximum(ratio(implied + fine_variance, rough_variance + fine_variance), 1))
    evened = t_statistics(ours - theirs, error, np.inf, confidence)
    agree = plain["estimate"] * evened["estimate"] > 0
    return plain | {
        "p_value": np.maximum(plain["p_value"], np.where(agree, evened["p_value"], 1.0)),
        "ci_lower": np.minimum(plain["ci_lower"], evened["ci_lower"]),
        "ci_upper": np.maximum(plain["ci_upper"], evened["ci_upper"]),
    }
