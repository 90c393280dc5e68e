"""Each driver's importance: its Shapley value, that value's resamples, and other measures."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regprism.analyses.drivers.fit.resampling import Draws, Resampling, ResamplingPlan
from regprism.analyses.drivers.fit.shapley import ShapleyPlan, ShapleyValues
from regprism.analyses.drivers.fit.units import ResamplingUnits, choose_units
from regprism.analyses.drivers.options import NO_INTERVALS, DriversOptions
from regprism.analyses.drivers.recipe import Players
from regprism.errors import InputError
from regprism.notes import aside
from regprism.numerics import Floats
from regprism.numerics.importance import measures
from regprism.numerics.importance.pieces import Advance
from regprism.parallel import both, on_all_cores
from regprism.progress import progress, tracked
from regprism.prose import counted, quoted
from regprism.survey import Segment, Survey, joint_p_values

SOUND_RESAMPLES = 200
MAX_DRAWS = 200_000_000  # resamples x drivers x segments, held at once
MAX_WORK = 3e12  # ten minutes or so
MOST_TERMS_IN_TURN = 40  # with fewer, threads mostly wait for the interpreter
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


@dataclass(frozen=True)
class ImportancePlan:
    """A job that is known to be within the limits."""

    survey: Survey
    players: Players
    options: DriversOptions
    shapley: ShapleyPlan
    resampling: ResamplingPlan
    units: ResamplingUnits | None

    @classmethod
    def of(cls, survey: Survey, players: Players, options: DriversOptions) -> "ImportancePlan":
        shapley = ShapleyPlan.of(survey, players, options.max_error)
        resampling = ResamplingPlan.of(survey, players, options.bootstrap)
        _check_size(survey, players, options.bootstrap, shapley.work + resampling.work)
        units = None
        if options.bootstrap:
            units = choose_units(survey, players, resampling.cut_resamples > 0, options.seed)
        return cls(survey, players, options, shapley, resampling, units)

    @property
    def wide(self) -> bool:
        """Whether the fits spend their time in large products, so that threads can overlap."""
        return len(self.players.terms) > MOST_TERMS_IN_TURN

    def fit(self) -> tuple[list[Importance], list[str]]:
        """Each segment's, and notes on how they were made."""
        survey, segments, confidence = self.survey, self.survey.segments, self.options.confidence
        with progress("Scoring the drivers", self.shapley.work + self.resampling.work) as advance:
            jobs = partial(self._values, advance), partial(self._resampled, advance)
            values, resampling = both(*jobs, at_once=self.wide)
        draws = [Draws()] * len(segments)
        if resampling:
            scored = zip(tracked("Finding the intervals", segments), values, strict=True)
            draws = [resampling.draws(segment, found, confidence) for segment, found in scored]
        fits = [
            Importance(survey, segment, self.players, shapley, drawn, p_value, confidence)
            for segment, shapley, drawn, p_value in zip(
                segments, values, draws, joint_p_values(survey), strict=True
            )
        ]
        notes = _sampling_notes(self.shapley, values) + _interval_notes(
            fits, self.options.bootstrap
        )
        return fits, notes + (self.units.notes if self.units else [])

    def _values(self, advance: Advance) -> list[ShapleyValues]:
        score = partial(self.shapley.values, seed=self.options.seed, advance=advance)
        return list(on_all_cores(score, self.survey.segments))

    def _resampled(self, advance: Advance) -> Resampling | None:
        if not self.units:
            return None
        return Resampling(self.resampling, self.survey, self.players, self.units).run(advance)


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
    exact = not any(segment.outcome.error.any() for segment in values)
    which = "The Shapley values at the cuts" if exact else "The Shapley values"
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
