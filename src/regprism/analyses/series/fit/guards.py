"""Trials that cannot be combined."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regprism.errors import Fix, InputError
from regprism.numerics import Bools, Floats
from regprism.numerics.field.screening import MAD_TO_SD
from regprism.numerics.series import TwoWay
from regprism.prose import counted, quoted

# A failed crop can yield a twentieth of the usual, and a change of unit is a factor of 100 or more.
OTHER_UNITS = 30
DOUBTFUL_UNITS = 7
# A smaller change, such as inches for centimetres, shows only where the other trials are alike.
FEWEST_TO_COMPARE = 4  # trials
LEAST_FOLD = 1.8  # pounds for kilograms are 2.2
ROBUST_SDS = 4
WIDEST = 1.5  # relative spread, over the usual: a poor site spreads its entries more
ROUNDING = 1e-12  # of the largest value


@dataclass(frozen=True)
class TrialScales:
    """By trial: how large its values are beside the usual, and whether that looks like a unit."""

    times_usual: Floats
    is_doubtful: Bools

    @classmethod
    def of(cls, values: Floats, is_skewed: bool = False) -> "TrialScales":
        """From entries x trials. A skewed trait, such as a disease, varies manyfold by nature."""
        sizes, (medians, stands_apart) = _size_ratios(values), _median_ratios(values)
        least = OTHER_UNITS if is_skewed else DOUBTFUL_UNITS
        is_extreme = (sizes >= least) | (sizes <= 1 / OTHER_UNITS)
        is_doubtful = is_extreme if is_skewed else is_extreme | stands_apart
        return cls(np.where(is_extreme, sizes, medians), is_doubtful)


def _size_ratios(values: Floats) -> Floats:
    """Of the root mean squares; 1 unless the trial's spread says the same."""
    varies, ratios = _entries_differ(values), np.ones(values.shape[1])
    values = values[:, varies]
    sizes = np.sqrt([np.nanmean(values**2, axis=0), np.nanvar(values, axis=0)])
    middle = np.argsort(sizes[0])[(sizes.shape[1] - 1) // 2]
    level, spread = sizes[0] / sizes[0, middle], sizes[1] / np.median(sizes[1])
    if sizes.shape[1] == 2:
        spread = sizes[1] / sizes[1, middle]
    ratios[varies] = np.where(np.log(spread) * np.log(level) >= np.log(level) ** 2 / 2, level, 1)
    return ratios


def _entries_differ(values: Floats) -> Bools:
    """By trial, and by more than rounding."""
    return np.asarray(np.nanstd(values, axis=0) > ROUNDING * np.nanmax(np.abs(values)))


def _median_ratios(values: Floats) -> tuple[Floats, Bools]:
    """Each trial's median over the other trials', and whether it stands apart from them."""
    low, median, high = np.nanquantile(values, [0.1, 0.5, 0.9], axis=0)
    if (median <= 0).any():
        return np.full(len(median), np.nan), np.zeros(len(median), bool)
    logs, width = np.log(median), (high - low) / median
    others = np.where(np.eye(len(logs), dtype=bool), np.nan, logs)
    usual = np.nanmedian(others, axis=1)
    scatter = MAD_TO_SD * np.nanmedian(np.abs(others - usual[:, None]), axis=1)
    is_far = np.abs(logs - usual) > np.maximum(np.log(LEAST_FOLD), ROBUST_SDS * scatter)
    stands_apart = is_far & (width < WIDEST * np.median(width)) & (len(logs) >= FEWEST_TO_COMPARE)
    return np.exp(logs - usual), stands_apart


def check_spread(table: TwoWay) -> None:
    if not _entries_differ(table.values).any():
        raise InputError(
            "In each trial every entry has the same mean, so there is nothing to compare. "
            "Check that this is a trait, and not a treatment such as a dose."
        )


def check_units(scales: TrialScales, names: Sequence[str]) -> None:
    ratios = scales.times_usual
    is_refused = scales.is_doubtful & (np.abs(np.log(ratios)) >= np.log(OTHER_UNITS))
    if len(odd := np.flatnonzero(is_refused)):
        ratio, strays = ratios[odd[0]], [names[k] for k in odd.tolist()]
        factor = float(f"{max(ratio, 1 / ratio):.2g}")
        times = f"{factor:,.0f} times {'larger' if ratio > 1 else 'smaller'}"
        fixes = [Fix("The units are the same", {"same_units": True})]
        if len(names) - len(odd) > 1:
            fixes.insert(0, Fix("Leave out what is in other units", {"leave_out": strays}))
        raise InputError(
            f"The values in {quoted(strays)} are about {times} than in the other trials, "
            "as if in other units. If so, convert them in the file.",
            *fixes,
        )


def check_links(table: TwoWay, names: Sequence[str]) -> None:
    from scipy.sparse.csgraph import connected_components

    sown = table.sown.astype(float)
    count, group = connected_components(sown.T @ sown)
    if count > 1:
        trials = np.bincount(group)
        main = np.argmax(np.bincount(group, sown.sum(axis=0)) * (trials > 1))
        apart = [name for name, own in zip(names, group, strict=True) if own != main]
        fixes = [Fix("Keep the largest group", {"leave_out": apart})] if trials[main] > 1 else []
        raise InputError(
            f"The trials fall into {count} groups that share no entry, so entries cannot be "
            f"compared between them. Outside the largest: {quoted(apart)}. Check that entries are "
            "spelled alike in every trial.",
            *fixes,
        )
    if table.df < 1:
        raise InputError(
            f"The {counted(len(names), 'trial')} share too few entries to tell an entry's worth "
            "from its luck in one trial. Two trials need at least two in common."
        )
