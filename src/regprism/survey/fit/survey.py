"""From a call's arguments to a Survey: the recipe, each segment's moments, and the sample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np
import polars as pl

from regprism.errors import Fix, InputError
from regprism.numerics import Floats, Ints, least_squares
from regprism.parallel import one_blas_thread
from regprism.progress import tracked
from regprism.prose import counted, listed
from regprism.reading.source import Source, Sum
from regprism.rows.segments import TOGETHER
from regprism.rows.tallies import by_usual_spelling
from regprism.runner import EVERYONE
from regprism.survey.fit.gaps import SETS, Imputations, Imputer, fit_imputer
from regprism.survey.fit.sums import EarlySums, SegmentSums, add_pairwise, sums_by_segment
from regprism.survey.plan.planning import Plan
from regprism.survey.plan.recipe import Batch, Recipe
from regprism.survey.request import Request

MAX_MOMENT_CELLS = 100_000_000  # segments x imputations x columns squared
MAX_PAIRS_OF_GAPS = 200_000_000  # within rows, over the sample


@dataclass(frozen=True)
class Respondents:
    source: Source
    recipe: Recipe
    imputer: Imputer | None
    sample: Imputations  # a bounded random sample
    whole: bool  # the sample is every row
    metric: Floats | None  # the combination of [levels, y] that stands in for y

    @property
    def imputations(self) -> int:
        """0 if no gap was filled."""
        return len(self.sample) if self.imputer else 0

    def reduce(
        self, per_batch: Callable[[Imputations], Sum], merge: Callable[[Sum, Sum], Sum]
    ) -> Sum:
        """Like Source.reduce, over numeric batches. A gap gets the same values in every pass."""
        on_frame = partial(_on_frame, self.recipe, self.imputer, self.metric, per_batch)
        with one_blas_thread():
            if self.whole:
                return per_batch(self.sample)
            return self.source.reduce(self.recipe.reader.columns, on_frame, merge)


def _on_frame(
    recipe: Recipe,
    imputer: Imputer | None,
    metric: Floats | None,
    per_batch: Callable[[Imputations], Sum],
    frame: pl.DataFrame,
    start: int,
) -> Sum:
    batch = recipe.batch(recipe.reader.read(frame, start)[0])
    sets = imputer.complete(batch) if imputer else Imputations(batch)
    return per_batch(sets if metric is None else _with_metric(sets, metric))


def _with_metric(sets: Imputations, metric: Floats) -> Imputations:
    rows = sets.base
    return replace(sets, base=replace(rows, y=metric[rows.level] + metric[-1] * rows.y))


@dataclass(frozen=True)
class Segment:
    name: str  # "" without `by`
    index: int  # in Batch.segment
    sums: SegmentSums
    rest: SegmentSums | None  # everyone else, if they can be fitted
    n_dropped: int


@dataclass(frozen=True)
class Survey(Respondents):
    """The rows, with their sums."""

    base: Respondents  # all who gave the outcome, with their gaps: the base of a topline
    everyone: SegmentSums  # fixes the levels' values, the cuts and the signs for every segment
    level_values: Floats  # for a band, the weighted mean of the outcome in it
    sums: list[SegmentSums]  # of every segment, by its index
    dropped: list[int]  # rows that each lost
    min_group: int  # the fewest people that a report may show
    segments: tuple[Segment, ...]  # those that can be fitted; without `by`, one for everyone
    unfit: Mapping[str, InputError]  # the other segments
    notes: list[str]

    def sample_of(self, segment: Segment) -> Imputations:
        return self.sample.take(self.sample.base.span(segment.index))

    def rows_of(self, segment: Segment | None = None) -> Batch:
        """The sampled rows of a segment, or of everyone, as answered: NaN where imputed."""
        rows = self.sample.base
        return rows if segment is None else rows.take(rows.span(segment.index))

    def explaining(self, metric: Floats) -> "Survey":
        """The same survey with `metric @ [levels, y]` for y. The imputations stay as they are."""
        sums = [segment.explaining(metric) for segment in self.sums]
        segments = (
            replace(
                segment,
                sums=sums[segment.index],
                rest=segment.rest and segment.rest.explaining(metric),
            )
            for segment in self.segments
        )
        return replace(
            self,
            metric=metric,
            sample=_with_metric(self.sample, metric),
            everyone=self.everyone.explaining(metric),
            sums=sums,
            segments=tuple(segments),
        )


def fit_survey(request: Request, outcome: str, segmented: bool) -> Survey:
    options, unfit = request.options, dict[str, InputError]()
    complete = options.missing == "drop"
    with one_blas_thread():
        source, planned = request.plan(outcome, segmented, EarlySums.of)
        recipe, notes = planned.recipe, list(planned.notes)
        _check_size(planned)
        rows, sums = _summed(source, planned, recipe, options.seed)
        everyone = sum(sums[1:], sums[0])
        if not everyone.level_rows.all():
            recipe = _without_empty_levels(recipe, everyone.level_rows, notes)
            rows, sums = _summed(source, planned, recipe, options.seed)
            everyone = sum(sums[1:], sums[0])
        if problem := _why_not(everyone, 0):
            raise InputError(f"This cannot be fitted: {problem}. Use fewer drivers, or more rows.")
        dropped, segments = _dropped(planned, sums), []
        if recipe.segments is None:
            segments = [Segment(EVERYONE, 0, everyone, None, dropped[0])]
        elif recipe.reader.by and not recipe.reader.by.waves:  # which `change` judges itself
            segments, unfit = _segments(recipe.segments.names, sums, dropped, options.min_n)
    return Survey(
        **vars(rows),
        base=_base(planned, rows, complete),
        everyone=everyone,
        level_values=_level_values(recipe, everyone),
        sums=sums,
        dropped=dropped,
        min_group=options.min_group,
        segments=tuple(segments),
        unfit=unfit,
        notes=notes + _gap_notes(planned, rows, everyone, complete),
    )


def _base(planned: Plan, rows: Respondents, complete: bool) -> Respondents:
    """Rows that the fit could do without still count, unless `complete` ones were asked for."""
    if complete or not rows.recipe.drops:
        return replace(rows, imputer=None, sample=Imputations(rows.sample.base))
    recipe = replace(rows.recipe, drops=())
    return replace(rows, recipe=recipe, sample=Imputations(recipe.batch(planned.sample)))


def _level_values(recipe: Recipe, everyone: SegmentSums) -> Floats:
    moments, levels = everyone.moments[0], recipe.levels.each
    deviations = moments.cross[-1, -1 - len(levels) : -1] / moments.weight / everyone.shares
    means = moments.mean[-1] + deviations
    return np.array([k.low if k.low == k.high else m for k, m in zip(levels, means, strict=True)])


def _dropped(planned: Plan, sums: list[SegmentSums]) -> list[int]:
    if planned.recipe.segments is None:
        return [planned.profile.kept - sums[0].n]
    rows = by_usual_spelling(planned.profile.found.segments)
    return [rows[n] - own.n for n, own in zip(planned.recipe.segments.names, sums, strict=True)]


def _check_size(planned: Plan) -> None:
    recipe = planned.recipe
    if recipe.segments and recipe.reader.by:
        recipe.reader.by.check_count(len(recipe.segments.names))
        cells = (len(recipe.terms) + len(recipe.levels)) ** 2 * (SETS if planned.imputes else 1)
        if cells * len(recipe.segments.names) > MAX_MOMENT_CELLS:
            raise InputError(
                f"{len(recipe.segments.names):,} segments of {len(recipe.terms):,} terms are more "
                f"than can be held; {MAX_MOMENT_CELLS // cells:,} can. Choose some with `where`.",
                TOGETHER,
            )
    if planned.imputes and planned.profile.n <= len(recipe.terms) + 1:
        raise InputError(
            f"This cannot be fitted: {_too_few(planned.profile.n, len(recipe.terms))}."
        )


def _check_gaps(sample: Batch) -> None:
    """A row's gaps are drawn together, so the work grows with their number squared."""
    gaps = np.sum([np.isnan(term) for term in sample.x], axis=0)
    if (pairs := gaps @ gaps) > MAX_PAIRS_OF_GAPS:
        raise InputError(
            f"With about {gaps.mean():,.0f} gaps in a row, filling them would take too long; "
            f"{gaps.mean() * np.sqrt(MAX_PAIRS_OF_GAPS / pairs):,.0f} could be filled. Choose "
            "fewer drivers with `x`, or leave out the emptiest with `max_missing`."
        )


def _summed(
    source: Source, planned: Plan, recipe: Recipe, seed: int
) -> tuple[Respondents, list[SegmentSums]]:
    sample, imputer = recipe.batch(planned.sample), None
    count = recipe.segment_count
    if planned.imputes:
        _check_gaps(sample)
        whole = (d for d in recipe.drivers if d.categories and not planned.profile.gaps(d.name))
        dummies = [term for driver in whole for term in driver.terms]
        imputer = fit_imputer(sample, dummies, len(recipe.levels), count, planned.profile.n, seed)
    sets = imputer.complete(sample) if imputer else Imputations(sample)
    rows = Respondents(source, recipe, imputer, sets, planned.whole, None)
    if (early := planned.profile.also) and early.serves(planned, recipe):
        answered = np.full(len(recipe.terms), early.moments.n)
        return rows, [SegmentSums((early.moments,), early.level_rows, answered)]
    return rows, rows.reduce(partial(sums_by_segment, count, len(recipe.levels)), add_pairwise)


def _without_empty_levels(recipe: Recipe, rows: Ints, notes: list[str]) -> Recipe:
    empty = listed(name for name, n in zip(recipe.levels.names, rows, strict=True) if not n)
    if recipe.levels.nps or np.count_nonzero(rows) < 2:
        raise InputError(
            f'No value of "{recipe.reader.outcome}" falls in {empty}.',
            Fix("Take the levels from the outcome's own values", {"levels": None}),
            column=recipe.reader.outcome,
        )
    notes.append(f"No row that is analysed falls in level {empty}, so it is left out.")
    return replace(recipe, levels=recipe.levels.only(rows > 0))


def _too_few(rows: int, terms: int) -> str:
    return f"too few rows ({rows:,}) for {counted(terms, 'term')}, which take {terms + 2:,} or more"


def _why_not(sums: SegmentSums, min_n: int) -> str:
    if sums.n < max(min_n, 1):
        return counted(sums.n, "row")
    terms = int(np.sum(least_squares.varying(sums.moments[0]) < len(sums.answered)))
    if sums.n < 3 or sums.fits[0].df < 1:
        return _too_few(sums.n, max(terms, 1))
    return (
        "everyone is at one level of the outcome" if np.count_nonzero(sums.level_rows) < 2 else ""
    )


def _segments(
    names: Sequence[str], sums: list[SegmentSums], dropped: list[int], min_n: int
) -> tuple[list[Segment], dict[str, InputError]]:
    # Everyone else, by adding up and not by subtracting, which would lose digits.
    before, after = [None, *accumulate(sums)], [*list(accumulate(sums[::-1]))[::-1], None]
    segments, problems = [], {}
    for index, (name, own) in enumerate(zip(tracked("Fitting", names), sums, strict=True)):
        if problem := _why_not(own, min_n):
            problems[name] = problem
            continue
        others = [side for side in (before[index], after[index + 1]) if side is not None]
        rest = sum(others[1:], others[0]) if others else None
        rest = None if rest is None or _why_not(rest, 0) else rest
        segments.append(Segment(name, index, own, rest, dropped[index]))
    least = f"segment needs {min_n:,} rows (`min_n`)"
    if not segments:
        named = listed(f'"{name}" ({problem})' for name, problem in problems.items())
        raise InputError(
            f"No segment can be fitted; a {least}: {named}.",
            TOGETHER,
        )
    return segments, {
        name: InputError(f"Not fitted, but kept for comparison: {problem}. A {least}.")
        for name, problem in problems.items()
    }


def _gap_notes(
    planned: Plan, rows: Respondents, everyone: SegmentSums, complete: bool
) -> list[str]:
    if lost := planned.profile.n - everyone.n:
        share = lost / planned.profile.n
        left = f"Left out {counted(lost, 'row')} ({share:.1%}) with a gap in some driver."
        return [left if complete else f"{left} They still count in the topline."]
    if not rows.imputer:
        return []
    share = 1 - everyone.answered.mean() / everyone.n
    sampled = "" if rows.whole else f", from a model of {len(planned.sample):,} random rows"
    return [
        f"Filled the drivers' gaps ({share:.1%} of their answers) by multiple imputation, "
        f"{len(rows.sample)} times over{sampled}. The errors include the doubt that this leaves."
    ]
