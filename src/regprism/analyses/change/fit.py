"""Each wave's score, each change and its split, with errors that follow the design."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regprism.analyses.change.recipe import Tracker, Waves
from regprism.numerics import Bools, Floats
from regprism.numerics.imputation import Pooled, pool
from regprism.numerics.oaxaca import Decomposition, MeanContrast
from regprism.reading.codes import BLANK
from regprism.survey import Batch, Survey, linearised

LEAST_ANSWERS, LEAST_ANSWERED = 5, 0.1  # for a driver to have been asked in a wave
SOURCES = ("drivers", "make-up", "explained")  # sums of contributions

Pair = tuple[str, str]
Subject = tuple[str, str, str | Pair]  # the segment, what is estimated, and the wave or waves


@dataclass(frozen=True)
class OnCells:
    """Statistics on some cells, each of which is one wave of one segment."""

    statistic: MeanContrast | Decomposition
    cells: Sequence[Sequence[int]]  # those of each of the statistic's groups
    imputation: int = 0

    @property
    def segments(self) -> list[int]:
        return [cell for group in self.cells for cell in group]

    @property
    def size(self) -> int:
        return len(self.statistic.estimates)

    def scores(self, rows: Batch, segment: int) -> Floats:
        group = next(k for k, cells in enumerate(self.cells) if segment in cells)
        return self.statistic.scores(rows, group)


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
    changes: Mapping[Pair, Change]


def fit(
    survey: Survey, tracker: Tracker, segments: Mapping[str, Waves], metric: Floats
) -> dict[str, ChangeFit]:
    """All segments share the passes over the rows."""
    jobs = {
        (segment, *key): imputed
        for segment, waves in segments.items()
        for key, imputed in _jobs(survey, tracker, segment, waves, metric)
    }
    pooled = _pooled(survey, jobs)

    def change(segment: str, pair: Pair) -> Change:
        fits = [job.statistic for job in jobs[segment, "split", pair]]
        before, after = (_asked(survey, segments[segment].cells[wave]) for wave in pair)
        return Change(
            pooled[segment, "total", pair],
            pooled[segment, "split", pair],
            [statistic for statistic in fits if isinstance(statistic, Decomposition)],
            (before, after),
            pooled.get((segment, "difference", pair)),
        )

    return {
        segment: ChangeFit(
            waves,
            {wave: pooled[segment, "score", wave] for wave in waves.cells},
            {pair: change(segment, pair) for pair in waves.pairs},
        )
        for segment, waves in segments.items()
    }


def _jobs(
    survey: Survey, tracker: Tracker, segment: str, waves: Waves, metric: Floats
) -> Iterator[tuple[tuple[str, str | Pair], list[OnCells]]]:
    """By what they estimate. The outcome is never imputed, so its means take one job."""
    for wave, cell in waves.cells.items():
        yield ("score", wave), [_means(survey, [[cell]], [1], metric[None])]
    with_shares = np.vstack([metric, np.eye(len(metric))[:-1]])
    others = [cells for name, cells in tracker.cells.items() if name != segment]
    for pair in waves.pairs:
        own = [[waves.cells[wave]] for wave in pair]
        yield ("total", pair), [_means(survey, own, [-1, 1], with_shares)]
        yield ("split", pair), _splits(survey, own[0][0], own[1][0], metric)
        rest = [[cells[wave] for cells in others if wave in cells] for wave in pair]
        rest = [[cell for cell in group if survey.sums[cell].n] for group in rest]
        if all(sum(survey.sums[cell].n for cell in group) > 1 for group in rest):
            yield ("difference", pair), [_means(survey, own + rest, [-1, 1, 1, -1], metric[None])]


def _means(survey: Survey, cells: list[list[int]], signs: list[int], contrasts: Floats) -> OnCells:
    groups = [[survey.sums[cell].moments[0] for cell in group] for group in cells]
    joined = [sum(group[1:], group[0]) for group in groups]
    return OnCells(MeanContrast(joined, signs, contrasts, survey.recipe.design is None), cells)


def _splits(survey: Survey, before: int, after: int, metric: Floats) -> list[OnCells]:
    recipe, used = survey.recipe, _asked(survey, before) & _asked(survey, after)
    control = np.array([driver.control for driver in recipe.drivers for _ in driver.terms])
    blocks = np.array([~control, control, np.ones_like(control)], float)
    imputations = zip(survey.sums[before].moments, survey.sums[after].moments, strict=True)
    return [
        OnCells(
            Decomposition.of(two, metric, used, blocks, not recipe.design), [[before], [after]], m
        )
        for m, two in enumerate(imputations)
    ]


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


def _pooled(survey: Survey, jobs: Mapping[Subject, list[OnCells]]) -> dict[Subject, Pooled]:
    flat = [(key, job) for key, imputed in jobs.items() for job in imputed]
    flat.sort(key=lambda item: item[1].imputation)
    found = linearised(survey, [job for _, job in flat]) if flat else []
    done = list(zip(flat, found, strict=True))
    # A wave within one sampling unit seems to have no error at all, in whatever it enters.
    lone = [job.cells[0] for (key, job), (_, df) in done if key[1] == "score" and df < 1]
    variances: dict[Subject, list[Floats]] = {key: [] for key in jobs}
    freedom = {}
    for (key, job), (variance, df) in done:
        variances[key].append(variance * np.nan if any(c in lone for c in job.cells) else variance)
        slopes = (
            len(job.statistic.within.estimable) if isinstance(job.statistic, Decomposition) else 0
        )
        freedom[key] = max(df - slopes if df > slopes else df, 1)
    estimates = {key: [job.statistic.estimates for job in imputed] for key, imputed in jobs.items()}
    return {k: pool(np.array(estimates[k]), np.array(variances[k]), freedom[k]) for k in jobs}
