"""Each entry's value in each trial, borrowing from the trials that behave alike.

About what is expected of its kind, an entry's values have a free covariance, which an
inverse-Wishart prior draws towards that of the variance components. EM follows a path of ever
weaker priors, and entries that were kept out of the fit decide how its covariances are mixed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from regprism.numerics import Floats, Ints
from regprism.numerics.series import TwoWay
from regprism.numerics.series.batches import EntryBatch, entry_batches, over_batches
from regprism.numerics.series.components import Components
from regprism.progress import progress

PRIOR_ENTRIES = (160, 40, 10)  # what the prior is worth, along the path
STEPS = 4  # of EM, at each prior
FOLDS = 5
RESAMPLES = 200
ENOUGH_CELLS = 1200  # kept out in all, after which no further fold is tried
MOST_WORK = 3e9  # the sum of each entry's trials cubed; past it, a sample of entries is learnt from


@dataclass(frozen=True)
class CellPredictions:
    estimates: Floats  # entries x trials
    variances: Floats
    covariance: Floats  # trials x trials, of an entry's values without their known errors


def predict_cells(means: TwoWay, components: Components, seed: int = 0) -> CellPredictions:
    rng, expectations = np.random.default_rng(seed), components.expectations[:, None]
    means = replace(means, values=means.values - expectations)
    plain, scales = _of_components(means, components), _scales(means)
    centre = plain * np.outer(scales, scales)
    levels = components.trial_effects - means.levels

    def candidates(entries: Ints) -> list[Floats]:
        return [plain, centre, *_path(list(entry_batches(means, entries)), centre, levels)]

    # An entry in one trial says nothing of how trials go together.
    learnt = rng.permutation(np.flatnonzero(means.n_trials > 1))
    learnt = learnt[np.cumsum(means.n_trials[learnt] ** 3.0) <= MOST_WORK]
    scores, scored = [], 0
    for fold in (np.s_[k::FOLDS] for k in range(min(FOLDS, len(learnt)))):
        kept_out = list(entry_batches(means, learnt[fold]))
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
    return CellPredictions(estimates + means.levels + expectations, variances, covariance)


def _of_components(means: TwoWay, components: Components) -> Floats:
    variances = dict(zip(components.sources, components.assumed, strict=True))
    covariance: Floats = variances["entry"] + variances["trial"] * np.eye(means.values.shape[1])
    for name, group in means.groupings.items():
        covariance += variances.get(name, 0) * np.equal.outer(group, group)
    return covariance


def _scales(means: TwoWay) -> Floats:
    """How widely the entries spread in each trial, beside the others.

    Spread tends to grow with a trial's mean, so each log variance is drawn towards that line.
    """
    counts, levels = means.sown.sum(axis=0), means.levels
    total = (means.centred**2).sum(axis=0) / np.maximum(counts - 1, 1)
    if not total.any():
        return np.ones(len(total))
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


def _path(batches: list[EntryBatch], centre: Floats, levels: Floats) -> Iterator[Floats]:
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


@progress("Predicting each entry in each trial")
def _solved(batch: EntryBatch, covariance: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """Each entry's inverse covariance, and that times its residuals."""
    own = batch.own_pairs(covariance)
    np.einsum("eii->ei", own)[:] += batch.errors
    inverse = np.linalg.inv(own)
    return inverse, (inverse @ (batch.values - batch.own(levels))[..., None])[..., 0]


def _sums(batches: list[EntryBatch], covariance: Floats, levels: Floats) -> tuple[Floats, ...]:
    """Over entries: the inverse covariance, that times the residuals, and its square."""

    def of_batch(batch: EntryBatch) -> tuple[Floats, ...]:
        inverse, weighted = _solved(batch, covariance, levels)
        spread = batch.by_trial(weighted)
        return batch.total_of_pairs(inverse), spread.sum(axis=0), spread.T @ spread

    sums = np.zeros(covariance.shape), np.zeros(len(levels)), np.zeros(covariance.shape)
    for parts in over_batches(of_batch, batches):
        for total, part in zip(sums, parts, strict=True):
            total += part
    return sums


def _misses(batches: list[EntryBatch], covariance: Floats, levels: Floats) -> Floats:
    """Predicting each cell from its entry's others: the squared misses, plain and standardised."""

    def of_batch(batch: EntryBatch) -> list[Floats]:
        inverse, weighted = _solved(batch, covariance, levels)
        precision = inverse.diagonal(axis1=1, axis2=2)
        squares = (weighted / precision) ** 2
        return [squares.sum(axis=1), (squares * precision).sum(axis=1)]

    return np.hstack(list(over_batches(of_batch, batches)))


def _conditional(means: TwoWay, covariance: Floats, levels: Floats) -> tuple[Floats, Floats]:
    batches = list(entry_batches(means, np.arange(len(means.values))))
    precision, totals, _ = _sums(batches, covariance, levels)
    levels = levels + np.linalg.solve(precision, totals)
    padded, errors_known = np.pad(covariance, ((0, 1), (0, 0))), means.errors.any()

    def of_batch(batch: EntryBatch) -> tuple[Floats, Floats]:
        inverse, weighted = _solved(batch, covariance, levels)
        shared = padded[batch.trials]
        estimates = (weighted[:, None] @ shared)[:, 0]
        variances = covariance.diagonal() - np.einsum("ept,ept->et", inverse @ shared, shared)
        if errors_known:
            return estimates, variances
        # Nothing divides a cell's own part into real and error, so half is taken for each.
        own = 1 / inverse.diagonal(axis1=1, axis2=2)
        return estimates - batch.by_trial(own * weighted / 2), variances + batch.by_trial(own / 4)

    estimates, variances = np.empty((2, *means.values.shape))
    for batch, found in zip(batches, over_batches(of_batch, batches), strict=True):
        estimates[batch.entries], variances[batch.entries] = found
    return estimates + levels, variances.clip(min=0) + ~means.sown / precision.diagonal()
