"""Each entry's value in each trial, borrowing from the trials that behave alike.

An entry's values have a free covariance, which an inverse-Wishart prior draws towards that of the
variance components. EM follows a path of ever weaker priors, and entries that were kept out of the
fit decide how the path's covariances are mixed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints
from regprism.numerics.series import TwoWay
from regprism.numerics.series.components import Components
from regprism.progress import progress

PRIOR_ENTRIES = (160, 40, 10)  # what the prior is worth, along the path
STEPS = 4  # of EM, at each prior
FOLDS = 5
RESAMPLES = 200
ENOUGH_CELLS = 1200  # kept out in all, after which no further fold is tried
MOST_WORK = 3e9  # the sum of each entry's trials cubed; past it, a sample of entries is learnt from
BATCH_NUMBERS = 1 << 21
PADDING = 1.3


@dataclass(frozen=True)
class CellPredictions:
    estimates: Floats  # entries x trials
    variances: Floats
    covariance: Floats  # trials x trials, of an entry's values without their known errors


@dataclass(frozen=True)
class _Batch:
    """Entries with about as many trials, padded with a trial that stands apart from all."""

    entries: Ints
    trials: Ints  # entries x places
    values: Floats
    errors: Floats
    pairs: Ints  # entries x places x places, into a flat matrix of trials and the padding

    @progress("Predicting each entry in each trial")
    def solved(self, covariance: Floats, levels: Floats) -> tuple[Floats, Floats]:
        """Each entry's inverse covariance, and that times its residuals."""
        own = np.pad(covariance, (0, 1)).take(self.pairs)
        np.einsum("eii->ei", own)[:] += self.errors
        inverse = np.linalg.inv(own)
        residuals = self.values - np.append(levels, 0)[self.trials]
        return inverse, (inverse @ residuals[..., None])[..., 0]

    def by_trial(self, values: Floats, size: int) -> Floats:
        spread = np.zeros((len(values), size))
        np.put_along_axis(spread, self.trials, values, axis=1)
        return spread


def predict_cells(means: TwoWay, components: Components, seed: int = 0) -> CellPredictions:
    rng = np.random.default_rng(seed)
    plain, scales = _of_components(means, components), _scales(means)
    centre = plain * np.outer(scales, scales)
    levels = components.trial_effects - means.levels

    def candidates(entries: Ints) -> list[Floats]:
        return [plain, centre, *_path(list(_batches(means, entries)), centre, levels)]

    # An entry in one trial says nothing of how trials go together.
    learnt = rng.permutation(np.flatnonzero(means.n_trials > 1))
    learnt = learnt[np.cumsum(means.n_trials[learnt] ** 3.0) <= MOST_WORK]
    scores, scored = [], 0
    for fold in (np.s_[k::FOLDS] for k in range(min(FOLDS, len(learnt)))):
        kept_out = list(_batches(means, learnt[fold]))
        scores.append([_misses(kept_out, c, levels) for c in candidates(np.delete(learnt, fold))])
        if (scored := scored + means.n_trials[learnt[fold]].sum()) >= ENOUGH_CELLS:
            break
    misses, standardised = np.concatenate(scores, axis=2).transpose(1, 0, 2)
    # Each covariance counts as often as it wins, over resamples of half the entries kept out.
    winners = (misses @ rng.gamma(0.5, size=(misses.shape[1], RESAMPLES))).argmin(axis=0)
    shares = np.bincount(winners, minlength=len(misses)) / RESAMPLES
    covariance = np.tensordot(shares, candidates(learnt), 1)
    estimates, variances = _conditional(means, covariance, levels)
    variances[~means.sown] *= max(shares @ standardised.sum(axis=1) / scored, 1)
    return CellPredictions(estimates + means.levels, variances, covariance)


def _of_components(means: TwoWay, components: Components) -> Floats:
    entry, *others, trial = components.assumed
    covariance: Floats = entry + trial * np.eye(means.values.shape[1])
    for name, variance in zip(components.sources[1:-1], others, strict=True):
        covariance += variance * np.equal.outer(means.groupings[name], means.groupings[name])
    return covariance


def _scales(means: TwoWay) -> Floats:
    """How widely the entries spread in each trial, beside the others.

    Spread tends to grow with a trial's mean, so each log variance is drawn towards that line.
    """
    counts, levels = means.sown.sum(axis=0), means.levels
    total = (means.centred**2).sum(axis=0) / np.maximum(counts - 1, 1)
    total = np.maximum(total, 1e-3 * total.mean())
    real = np.maximum(total - means.errors.sum(axis=0) / counts, total / 4)
    half = np.maximum(counts - 1, 0.5) / 2
    logs = np.log(real * half) - special.digamma(half)
    noise = special.polygamma(1, half) * (total / real) ** 2
    size = np.log(levels) if levels.min() > 0 else levels
    design = np.vander(size - size.mean(), 2 if len(logs) >= 5 else 1)
    root = 1 / np.sqrt(noise + np.median(noise))
    line = design @ np.linalg.lstsq(design * root[:, None], logs * root)[0]
    scatter = np.average((logs - line) ** 2, weights=root**2) / (1 - design.shape[1] / len(logs))
    beyond = max(scatter - np.average(noise, weights=root**2), 0)
    variances = np.exp(line + (logs - line) * beyond / (beyond + noise))
    scales: Floats = np.sqrt(variances / np.average(variances, weights=counts))
    return scales


def _path(batches: list[_Batch], centre: Floats, levels: Floats) -> Iterator[Floats]:
    """The covariance under each prior in turn."""
    entries, covariance = sum(len(batch.entries) for batch in batches), centre
    least = np.linalg.inv(centre)  # steadies the level of a trial that these entries miss
    for prior in PRIOR_ENTRIES:
        for _ in range(STEPS):
            precision, totals, squares = _sums(batches, covariance, levels)
            levels = levels + np.linalg.solve(precision + least, totals)
            expected = entries * covariance + covariance @ (squares - precision) @ covariance
            covariance = ((expected + expected.T) / 2 + prior * centre) / (entries + prior)
        yield covariance


def _sums(batches: Iterable[_Batch], covariance: Floats, levels: Floats) -> tuple[Floats, ...]:
    """Over entries: the inverse covariance, that times the residuals, and its square."""
    size = len(levels) + 1
    precision, totals, squares = np.zeros(size * size), np.zeros(size), np.zeros((size, size))
    for batch in batches:
        inverse, weighted = batch.solved(covariance, levels)
        precision += np.bincount(batch.pairs.ravel(), inverse.ravel(), size * size)
        spread = batch.by_trial(weighted, size)
        totals += spread.sum(axis=0)
        squares += spread.T @ spread
    return precision.reshape(size, size)[:-1, :-1], totals[:-1], squares[:-1, :-1]


def _misses(batches: list[_Batch], covariance: Floats, levels: Floats) -> Floats:
    """Predicting each cell from its entry's others: the squared misses, plain and standardised."""
    sums = []
    for batch in batches:
        inverse, weighted = batch.solved(covariance, levels)
        precision = inverse.diagonal(axis1=1, axis2=2)
        squares = (weighted / precision) ** 2
        sums.append([squares.sum(axis=1), (squares * precision).sum(axis=1)])
    return np.hstack(sums)


def _conditional(means: TwoWay, covariance: Floats, levels: Floats) -> tuple[Floats, Floats]:
    everyone = np.arange(len(means.values))
    precision, totals, _ = _sums(_batches(means, everyone), covariance, levels)
    levels = levels + np.linalg.solve(precision, totals)
    estimates, variances = np.empty((2, *means.values.shape))
    padded = np.pad(covariance, ((0, 1), (0, 0)))
    for batch in _batches(means, everyone):
        inverse, weighted = batch.solved(covariance, levels)
        shared = padded[batch.trials]
        estimates[batch.entries] = (weighted[:, None] @ shared)[:, 0]
        variances[batch.entries] = covariance.diagonal() - (inverse @ shared * shared).sum(axis=1)
        if not means.errors.any():
            # Nothing divides a cell's own part into real and error, so half is taken for each.
            own = 1 / inverse.diagonal(axis1=1, axis2=2)
            estimates[batch.entries] -= batch.by_trial(own * weighted / 2, len(padded))[:, :-1]
            variances[batch.entries] += batch.by_trial(own / 4, len(padded))[:, :-1]
    return estimates + levels, variances.clip(min=0) + ~means.sown / precision.diagonal()


def _batches(means: TwoWay, entries: Ints) -> Iterator[_Batch]:
    trials = means.values.shape[1]
    counts = means.n_trials[entries]
    entries, counts = entries[np.argsort(counts, kind="stable")], np.sort(counts)
    start = 0
    while start < len(entries):
        alike = int(np.searchsorted(counts, PADDING * counts[start] + 2, "right"))
        end = min(alike, start + max(BATCH_NUMBERS // (counts[alike - 1] * trials), 1))
        rows = entries[start:end, None]
        places = np.argsort(~means.sown[rows[:, 0]], axis=1, kind="stable")[:, : counts[end - 1]]
        real = means.sown[rows, places]
        index = np.where(real, places, trials)
        values, errors = means.centred[rows, places], np.where(real, means.errors[rows, places], 1)
        pairs = index[:, :, None] * (trials + 1) + index[:, None, :]
        yield _Batch(rows[:, 0], index, values, errors, pairs)
        start = end
