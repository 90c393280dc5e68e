"""The heavy part of a call, under one progress bar: Shapley values, then their resamples."""

import numpy as np

from regprism.analyses.drivers.fit.resampling import Resampling
from regprism.analyses.drivers.fit.shapley import Scores, Scoring
from regprism.analyses.drivers.fit.units import choose_units
from regprism.analyses.drivers.recipe import Lineup
from regprism.analyses.drivers.tables.importance import Importance
from regprism.analyses.options import SurveyOptions
from regprism.analyses.survey.fit.sums import Survey
from regprism.errors import InputError
from regprism.numerics.importance.comparing import Resampled
from regprism.numerics.importance.game import part_of
from regprism.progress import progress
from regprism.prose import counted, quoted

LEAST_RESAMPLES, MAX_RESAMPLES = 2, 100_000
SOUND_RESAMPLES = 200
MAX_DRAWS = 200_000_000  # resamples x drivers x segments, held at once
MAX_WORK = 3e12  # a quarter of an hour or so
FEW_UNITS = 20


def check_options(bootstrap: int, max_error: float) -> None:
    if bootstrap and not LEAST_RESAMPLES <= bootstrap <= MAX_RESAMPLES:
        raise InputError(
            f"bootstrap must be 0 for no intervals, or from {LEAST_RESAMPLES} to "
            f"{MAX_RESAMPLES:,} resamples, not {bootstrap}."
        )
    if not 0 < max_error < 1:
        raise InputError(f"max_error must be between 0 and 1, such as 0.001, not {max_error}.")


def run(
    survey: Survey, lineup: Lineup, resamples: int, max_error: float, options: SurveyOptions
) -> tuple[list[Importance], list[str]]:
    """What was found in each segment, and notes on how."""
    seed, confidence, segments = options["seed"], options["confidence"], survey.segments
    scoring = Scoring.plan(survey, lineup, max_error)
    resampling = Resampling.plan(survey, lineup, resamples)
    work = scoring.work * len(segments) + resampling.work
    _check_size(survey, lineup, resamples, work)
    units = choose_units(survey, lineup, seed) if resamples else None
    draws: dict[tuple[int, bool], Resampled] = {}
    with progress("Scoring the drivers", work) as advance:
        scores = [scoring.score(each, seed, part_of(advance, scoring.work)) for each in segments]
        if units:
            draws = resampling.draw(units, scores, confidence, part_of(advance, resampling.work))
    found = [
        Importance(
            survey,
            segment,
            lineup,
            scored,
            draws.get((segment.index, False)),
            draws.get((segment.index, True)),
            confidence,
        )
        for segment, scored in zip(segments, scores, strict=True)
    ]
    notes = _sampling_notes(scoring, scores) + _interval_notes(found, resamples)
    return found, notes + (units.notes if units else [])


def _check_size(survey: Survey, lineup: Lineup, resamples: int, work: float) -> None:
    segments, players = len(survey.segments), len(lineup.players)
    if work > MAX_WORK or resamples * players * segments > MAX_DRAWS:
        raise InputError(
            f"{counted(players, 'driver')} ({counted(len(lineup.terms), 'term')}) in "
            f"{counted(segments, 'segment')} with {counted(resamples, 'resample')} are too large a "
            "job. Pass a smaller --bootstrap, or 0; or use --groups, or fewer drivers or segments."
        )


def _sampling_notes(scoring: Scoring, scores: list[Scores]) -> list[str]:
    if scoring.exact_cuts:
        return []
    error = max(max(each.cuts.error.max(), each.outcome.error.max()) for each in scores)
    which = "The Shapley values at the cuts" if scoring.exact else "The Shapley values"
    note = (
        f"{which} come from sampled orderings of the drivers. Each is within its `error` (at most "
        f"{error:.2g}) of the exact value, with 95% confidence."
    )
    short = f" Reaching --max-error {scoring.max_error:g} would have taken too long."
    return [note + short * bool(error > scoring.max_error)]


def _interval_notes(found: list[Importance], resamples: int) -> list[str]:
    by_segment = found[0].survey.recipe.segments is not None
    what = "Intervals and the tests of differences" if by_segment else "Intervals"
    if not resamples:
        return [f"{what} are null, as there was no bootstrap."]
    notes = [f"{what} come from {resamples:,} bootstrap resamples."]
    if resamples < SOUND_RESAMPLES:
        notes[0] += f" Fewer than {SOUND_RESAMPLES} make them rough."
    freedom = np.array([each.own.df if each.own else 0 for each in found])
    names = np.array([each.segment.name for each in found])
    for affected, consequence in (
        (freedom == 0, "are null{}: all the rows are in one cluster"),
        ((freedom > 0) & (freedom < FEW_UNITS), "are rough{}: there are few rows or clusters"),
    ):
        if affected.any():
            notes.append(
                f"{what} {consequence.format(f' in {quoted(names[affected])}' * by_segment)}."
            )
    if lonely := [e.segment.name for e in found if e.scores.rest and not e.rest]:
        notes.append(
            f"Everyone outside {quoted(lonely)} is in one cluster, so those tests are null."
        )
    return notes
