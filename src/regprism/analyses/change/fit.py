"""Each wave's score, each change and its split, with errors that follow the design."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

import numpy as np

from regprism.analyses.change.recipe import Pair, Tracker, Waves
from regprism.numerics import Bools, Floats, ratio
from regprism.numerics.imputation import Pooled, pool
from regprism.numerics.oaxaca import Decomposition, MeanContrast, RestContrast, rough_means
from regprism.prose import grouped
from regprism.reading.codes import BLANK
from regprism.survey import Batch, Survey, linearised

LEAST_ANSWERS, LEAST_ANSWERED = 5, 0.1  # for a driver to have been asked in a wave
SOURCES = ("drivers", "make-up", "explained")  # sums of contributions
MOST_EXPLAINED = 45  # gaps among groups: every pair of ten
# Among many groups, a small one in which all agree would be the clearest by luck. So a group's
# variance is at least this share of the usual. At 0.5, skewed ratings gave 7% of false gaps.
LEAST_SPREAD = 0.7
SEGMENTS_AT_ONCE = 50  # whose differences share a job; more would widen every job's totals

Subject = tuple[str, str | tuple[str, ...], str | Pair]  # what, in which segments, of which waves


@dataclass(frozen=True)
class OnCells:
    """Statistics on some cells, each of which is one wave of one segment."""

    statistic: MeanContrast | RestContrast | Decomposition
    segments: Sequence[int]  # the cells, which are the statistic's groups
    imputation: int = 0

    @property
    def size(self) -> int:
        return len(self.statistic.estimates)

    def scores(self, rows: Batch, segment: int) -> Floats:
        return self.statistic.scores(rows, self.segments.index(segment))


@dataclass(frozen=True)
class Change:
    total: Pooled  # of the metric, then of each level's share
    split: Pooled  # as Decomposition orders its statistics
    fits: Sequence[Decomposition]  # for each imputation
    asked: tuple[Bools, Bools]  # each term, in each wave
    difference: Pooled | None  # from everyone else's change


@dataclass(frozen=True)
class ChangeFit:
    """One segment."""

    waves: Waves
    scores: Mapping[str, Pooled]
    changes: Mapping[Pair, Change]  # among many groups, only the clearest
    allowances: Floats  # for each wave, what its gaps' variances gain from LEAST_SPREAD


def fit(
    survey: Survey, tracker: Tracker, segments: Mapping[str, Waves], metric: Floats
) -> dict[str, ChangeFit]:
    """All segments share the passes over the rows. The outcome is never imputed."""
    pairs, asked = _pairs(survey, tracker, segments, metric), cache(partial(_asked, survey))
    with_shares = np.vstack([metric, np.eye(len(metric))[:-1]])
    jobs: dict[Subject, list[OnCells]] = {}
    for segment, waves in segments.items():
        for wave, cell in waves.cells.items():
            jobs["score", segment, wave] = [_means(survey, [cell], [1], metric[None])]
        for pair in pairs[segment]:
            cells = [waves.cells[wave] for wave in pair]
            used = asked(cells[0]) & asked(cells[1])
            jobs["total", segment, pair] = [_means(survey, cells, [-1, 1], with_shares)]
            jobs["split", segment, pair] = _splits(survey, cells, used, metric)
    contrasted = list(_differences(survey, tracker, pairs, metric))
    jobs |= {("differences", names, pair): [job] for names, pair, job in contrasted}
    pooled, lone = _pooled(survey, jobs)
    differences = {}
    for names, pair, job in contrasted:
        found = pooled["differences", names, pair]
        for at, name in enumerate(names):
            own = {tracker.cells[name][wave] for wave in pair}
            untested = lone & (own if len(job.segments) > 4 else {*job.segments})
            variance = found.variance[[at]] * (np.nan if untested else 1)
            differences[name, pair] = Pooled(found.estimate[[at]], variance, found.df)

    def change(segment: str, pair: Pair) -> Change:
        fits = [job.statistic for job in jobs["split", segment, pair]]
        before, after = (asked(segments[segment].cells[wave]) for wave in pair)
        return Change(
            pooled["total", segment, pair],
            pooled["split", segment, pair],
            [statistic for statistic in fits if isinstance(statistic, Decomposition)],
            (before, after),
            differences.get((segment, pair)),
        )

    return {
        segment: ChangeFit(
            waves,
            {wave: pooled["score", segment, wave] for wave in waves.cells},
            {pair: change(segment, pair) for pair in pairs[segment]},
            _allowances(survey, waves, metric) * (tracker.every_pair and len(waves.cells) > 2),
        )
        for segment, waves in segments.items()
    }


def _pairs(
    survey: Survey, tracker: Tracker, segments: Mapping[str, Waves], metric: Floats
) -> dict[str, Sequence[Pair]]:
    """Those to explain in each segment. Of groups: its own clearest, and everyone's."""
    if not tracker.every_pair:
        return {segment: waves.steps for segment, waves in segments.items()}
    everyones, pairs = _clearest(survey, tracker.order.names, tracker.cells.values(), metric), {}
    for segment, waves in segments.items():
        chosen = everyones | _clearest(survey, list(waves.cells), [waves.cells], metric)
        pairs[segment] = [pair for pair in combinations(waves.cells, 2) if pair in chosen]
    return dict(pairs)


def _clearest(
    survey: Survey, groups: Sequence[str], segments: Collection[Mapping[str, int]], metric: Floats
) -> set[Pair]:
    parts = ([survey.sums[s[name]].moments[0] for s in segments if name in s] for name in groups)
    mean, variance, usual = rough_means([sum(each[1:], each[0]) for each in parts], metric)
    variance = np.maximum(variance, LEAST_SPREAD * usual)
    one, other = np.triu_indices(len(groups), 1)
    clarity = ratio((mean[one] - mean[other]) ** 2, variance[one] + variance[other])
    chosen = np.argsort(-clarity, kind="stable")[:MOST_EXPLAINED]
    return {(groups[one[k]], groups[other[k]]) for k in chosen}


def _allowances(survey: Survey, waves: Waves, metric: Floats) -> Floats:
    groups = [survey.sums[cell].moments[0] for cell in waves.cells.values()]
    _, variance, usual = rough_means(groups, metric)
    return np.maximum(LEAST_SPREAD * usual - variance, 0)


def _means(survey: Survey, cells: list[int], signs: list[int], contrasts: Floats) -> OnCells:
    groups = [survey.sums[cell].moments[0] for cell in cells]
    return OnCells(MeanContrast(groups, signs, contrasts, not survey.recipe.design), cells)


def _splits(survey: Survey, cells: list[int], used: Bools, metric: Floats) -> list[OnCells]:
    recipe, (before, after) = survey.recipe, cells
    control = np.array([driver.control for driver in recipe.drivers for _ in driver.terms])
    imputations = zip(survey.sums[before].moments, survey.sums[after].moments, strict=True)
    return [
        OnCells(Decomposition.of(two, metric, used, control, not recipe.design), cells, m)
        for m, two in enumerate(imputations)
    ]


def _differences(
    survey: Survey, tracker: Tracker, pairs: Mapping[str, Iterable[Pair]], metric: Floats
) -> Iterator[tuple[tuple[str, ...], Pair, OnCells]]:
    """For each pair, the segments whose change can be set against everyone else's."""
    for pair, having in grouped((pair, name) for name in pairs for pair in pairs[name]).items():
        places = [
            (name, wave == pair[1], own[wave])
            for wave in pair
            for name, own in tracker.cells.items()
            if wave in own and survey.sums[own[wave]].n
        ]
        segment, later, cells = (np.array(each) for each in zip(*places, strict=True))
        moments = [survey.sums[cell].moments[0] for cell in cells]
        rows = np.array([later, ~later]) * [each.n for each in moments]
        names = [name for name in having if (rows @ (segment != name)).min() > 1]
        for start in range(0, len(names), SEGMENTS_AT_ONCE):
            some = tuple(names[start : start + SEGMENTS_AT_ONCE])
            own = segment[:, None] == np.array(some)
            contrast = RestContrast.of(moments, later, own, metric, not survey.recipe.design)
            yield some, pair, OnCells(contrast, cells.tolist())


def _asked(survey: Survey, cell: int) -> Bools:
    """Imputing a question that a wave was not asked would invent its change."""
    sums = survey.sums[cell]
    asked = sums.answered >= max(min(LEAST_ANSWERS, sums.n), LEAST_ANSWERED * sums.n)
    for driver in survey.recipe.drivers:
        # Where a blank is an answer there are no gaps, and a wave of blanks was not asked.
        blank = survey.recipe.reader.cleaning.recode.get(driver.name, {}).get(BLANK)
        if driver.kind == "multi" or isinstance(blank, float):
            means = sums.moments[0].mean[driver.terms]
            asked[driver.terms] &= not np.allclose(means, blank or 0.0, rtol=0, atol=1e-12)
    return asked


def _pooled(
    survey: Survey, jobs: Mapping[Subject, list[OnCells]]
) -> tuple[dict[Subject, Pooled], set[int]]:
    """And the cells that lie within one sampling unit, which seem to have no error at all."""
    flat = [(key, job) for key, imputed in jobs.items() for job in imputed]
    flat.sort(key=lambda item: item[1].imputation)
    found = linearised(survey, [job for _, job in flat]) if flat else []
    done = list(zip(flat, found, strict=True))
    lone = {job.segments[0] for (key, job), (_, df) in done if key[0] == "score" and df < 1}
    variances: dict[Subject, list[Floats]] = {key: [] for key in jobs}
    freedom = {}
    for (key, job), (variance, df) in done:
        tested = key[0] == "differences" or lone.isdisjoint(job.segments)
        variances[key].append(variance if tested else variance * np.nan)
        slopes = (
            len(job.statistic.within.estimable) if isinstance(job.statistic, Decomposition) else 0
        )
        freedom[key] = max(df - slopes if df > slopes else df, 1)
    estimates = {key: [job.statistic.estimates for job in imputed] for key, imputed in jobs.items()}
    pooled = {k: pool(np.array(estimates[k]), np.array(variances[k]), freedom[k]) for k in jobs}
    return pooled, lone
