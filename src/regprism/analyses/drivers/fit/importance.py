"""Each driver's importance: its Shapley value, that value's resamples, and other measures."""

from dataclasses import dataclass

import numpy as np

from regprism.analyses.drivers.fit.resampling import Draws, Resampling, ResamplingPlan
from regprism.analyses.drivers.fit.shapley import ShapleyPlan, ShapleyValues
from regprism.analyses.drivers.fit.units import choose_units
from regprism.analyses.drivers.options import NO_INTERVALS, DriversOptions
from regprism.analyses.drivers.recipe import Players
from regprism.errors import InputError
from regprism.notes import aside
from regprism.numerics import Floats
from regprism.numerics.importance import measures
from regprism.parallel import on_all_cores
from regprism.progress import progress, tracked
from regprism.prose import counted, quoted
from regprism.survey import Segment, Survey, joint_p_values

SOUND_RESAMPLES = 200
MAX_DRAWS = 200_000_000  # resamples x drivers x segments, held at once
MAX_WORK = 3e12  # ten minutes or so
FEW_UNITS, LEAST_FIRM_UNITS = 20, 5


@dataclass(frozen=True)
class Importance:
    """How one segment's R^2 is shared out, and how surely."""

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

    def measures(self) -> dict[str, Floats]:
        """The other measures of importance. Johnson's is NaN where it is not defined."""
        game = self.shapley.game
        defined = not (self.players.controls or self.players.has_blocks)
        by_imputation = {
            "johnson": measures.johnson(game) if defined else np.full((1, game.players), np.nan),
            "pratt": measures.pratt(game),
            "first": measures.first(game),
            "last": measures.last(game),
        }
        return {name: values.mean(axis=0) for name, values in by_imputation.items()}


def fit_importance(
    survey: Survey, players: Players, options: DriversOptions
) -> tuple[list[Importance], list[str]]:
    """Each segment's fit, and notes on how they were made."""
    seed, confidence, segments = options.seed, options.confidence, survey.segments
    resamples, plan = options.bootstrap, ShapleyPlan.of(survey, players, options.max_error)
    resampled = ResamplingPlan.of(survey, players, resamples)
    work = plan.work + resampled.work
    _check_size(survey, players, resamples, work)
    units = choose_units(survey, players, resampled.cut_resamples > 0, seed) if resamples else None
    draws = [Draws()] * len(segments)
    with progress("Scoring the drivers", work) as advance:
        values = list(on_all_cores(lambda segment: plan.values(segment, seed, advance), segments))
        resampling = Resampling(resampled, survey, players, units).run(advance) if units else None
    if resampling:
        scored = zip(tracked("Finding the intervals", segments), values, strict=True)
        draws = [resampling.draws(segment, found, confidence) for segment, found in scored]
    fits = [
        Importance(survey, segment, players, shapley, drawn, p_value, confidence)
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
    error = max(max(segment.cuts.error.max(), segment.outcome.error.max()) for segment in values)
    which = "The Shapley values at the cuts" if plan.exact else "The Shapley values"
    note = (
        f"{which} come from sampled orderings of the drivers. Each is within its `error` (at most "
        f"{error:.2g}) of the exact value, with 95% confidence."
    )
    if error > plan.max_error:
        note += f" Reaching `max_error={plan.max_error:g}` would have taken too long."
    return [aside(note, "importance")]


def _interval_notes(fits: list[Importance], resamples: int) -> list[str]:
    by_segment = fits[0].survey.recipe.segments is not None
    what = "Intervals and the tests of differences" if by_segment else "Intervals"
    if not resamples:
        return [f"{what} are null, as there was no bootstrap. So are the chances: nothing is firm."]
    notes: list[str] = [f"{what} come from {resamples:,} bootstrap resamples."]
    if resamples < SOUND_RESAMPLES:
        notes[0] += f" Fewer than {SOUND_RESAMPLES} make them rough."
    else:
        notes[0] = aside(notes[0], "importance")
    freedom = np.array([fit.draws.own.df if fit.draws.own else 0 for fit in fits])
    names = np.array([fit.segment.name for fit in fits])
    for affected, state, why in (
        (freedom == 0, "null", "all the rows are in one cluster"),
        ((freedom > 0) & (freedom < FEW_UNITS), "rough", "there are few rows or clusters"),
    ):
        if affected.any():
            where = f" in {quoted(names[affected])}" if by_segment else ""
            notes.append(f"{what} are {state}{where}: {why}.")
    if lonely := [fit.segment.name for fit in fits if fit.shapley.rest and not fit.draws.rest]:
        notes.append(
            f"Everyone outside {quoted(lonely)} is in one cluster, so those tests are null."
        )
    return notes
