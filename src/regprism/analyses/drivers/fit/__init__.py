"""The heavy part of a call: Shapley values, then their resamples."""

from dataclasses import dataclass

import numpy as np

from regprism.analyses.drivers.fit.resampling import Draws, Resampling, ResamplingPlan
from regprism.analyses.drivers.fit.shapley import ShapleyPlan, ShapleyValues
from regprism.analyses.drivers.fit.units import choose_units
from regprism.analyses.drivers.options import NO_INTERVALS, DriversOptions
from regprism.analyses.drivers.recipe import Players
from regprism.errors import InputError
from regprism.parallel import on_all_cores
from regprism.progress import progress, tracked
from regprism.prose import counted, quoted
from regprism.survey.fit.joint import joint_p_values
from regprism.survey.fit.sums import Segment, Survey

SOUND_RESAMPLES = 200
MAX_DRAWS = 200_000_000  # resamples x drivers x segments, held at once
MAX_WORK = 3e12  # ten minutes or so
FEW_UNITS, LEAST_FIRM_UNITS = 20, 5


@dataclass(frozen=True)
class Fitted:
    """What was found in one segment."""

    survey: Survey
    segment: Segment
    players: Players
    shapley: ShapleyValues
    draws: Draws
    p_value: float  # of all the drivers together
    confidence: float

    @property
    def beats_chance(self) -> bool:
        return bool(self.p_value < 1 - self.confidence)

    @property
    def can_be_firm(self) -> bool:
        """Resamples of a handful of clusters agree with each other, whatever the truth."""
        return self.beats_chance and bool(self.draws.own and self.draws.own.df >= LEAST_FIRM_UNITS)


def fit_drivers(
    survey: Survey, players: Players, options: DriversOptions
) -> tuple[list[Fitted], list[str]]:
    """Each segment's fit, and notes on how they were made."""
    resamples, max_error = options.bootstrap, options.max_error
    seed, confidence, segments = options.seed, options.confidence, survey.segments
    plan = ShapleyPlan.of(survey, players, max_error)
    resampled = ResamplingPlan.of(survey, players, resamples)
    work = plan.work + resampled.work
    _check_size(survey, players, resamples, work)
    units = choose_units(survey, players, resampled.cut_resamples > 0, seed) if resamples else None
    draws = [Draws()] * len(segments)
    with progress("Scoring the drivers", work) as advance:
        values = list(on_all_cores(lambda each: plan.values(each, seed, advance), segments))
        resampling = Resampling(resampled, survey, players, units).run(advance) if units else None
    if resampling:
        each = zip(tracked("Finding the intervals", segments), values, strict=True)
        draws = [resampling.draws(segment, found, confidence) for segment, found in each]
    fits = [
        Fitted(survey, segment, players, shapley, drawn, p_value, confidence)
        for segment, shapley, drawn, p_value in zip(
            segments, values, draws, joint_p_values(survey), strict=True
        )
    ]
    notes = _sampling_notes(plan, values) + _interval_notes(fits, resamples)
    return fits, notes + (units.notes if units else [])


def _check_size(survey: Survey, players: Players, resamples: int, work: float) -> None:
    segments, count = len(survey.segments), len(players.each)
    if work > MAX_WORK or resamples * count * segments > MAX_DRAWS:
        raise InputError(
            f"{counted(count, 'driver')} ({counted(len(players.terms), 'term')}) in "
            f"{counted(segments, 'segment')} with {counted(resamples, 'resample')} are too large a "
            "job. Use a smaller `bootstrap`, or `groups`, or fewer drivers or segments.",
            *([NO_INTERVALS] if resamples else []),
        )


def _sampling_notes(plan: ShapleyPlan, values: list[ShapleyValues]) -> list[str]:
    if plan.exact_cuts:
        return []
    error = max(max(each.cuts.error.max(), each.outcome.error.max()) for each in values)
    which = "The Shapley values at the cuts" if plan.exact else "The Shapley values"
    note = (
        f"{which} come from sampled orderings of the drivers. Each is within its `error` (at most "
        f"{error:.2g}) of the exact value, with 95% confidence."
    )
    if error > plan.max_error:
        note += f" Reaching `max_error={plan.max_error:g}` would have taken too long."
    return [note]


def _interval_notes(fits: list[Fitted], resamples: int) -> list[str]:
    by_segment = fits[0].survey.recipe.segments is not None
    what = "Intervals and the tests of differences" if by_segment else "Intervals"
    if not resamples:
        return [f"{what} are null, as there was no bootstrap. So are the chances: nothing is firm."]
    notes = [f"{what} come from {resamples:,} bootstrap resamples."]
    if resamples < SOUND_RESAMPLES:
        notes[0] += f" Fewer than {SOUND_RESAMPLES} make them rough."
    freedom = np.array([each.draws.own.df if each.draws.own else 0 for each in fits])
    names = np.array([each.segment.name for each in fits])
    for affected, state, why in (
        (freedom == 0, "null", "all the rows are in one cluster"),
        ((freedom > 0) & (freedom < FEW_UNITS), "rough", "there are few rows or clusters"),
    ):
        if affected.any():
            where = f" in {quoted(names[affected])}" if by_segment else ""
            notes.append(f"{what} are {state}{where}: {why}.")
    if lonely := [each.segment.name for each in fits if each.shapley.rest and not each.draws.rest]:
        notes.append(
            f"Everyone outside {quoted(lonely)} is in one cluster, so those tests are null."
        )
    return notes
