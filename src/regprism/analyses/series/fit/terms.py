"""What is expected of an entry before its trials: as a check, by its first year, by its family."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from regprism.errors import Fix, InputError
from regprism.numerics import Bools, Floats, Ints
from regprism.numerics.series import TwoWay
from regprism.numerics.series.equations import EntryTerms

# With fewer outside the largest intake, the progress would be those entries' own luck, unshrunk.
FEWEST_OTHER_YEARS = 5
MAX_FAMILIES = 2000  # each adds a row to the dense equations
PIVOT_YEAR = 50  # where years in two digits span more, the century has turned


def first_years(table: TwoWay, years: Sequence[str | None], checks: Bools) -> Floats | None:
    """Each entry's first year in the series, if that can show progress."""
    numbers = _numbered(years)
    if numbers is None or checks.all():
        return None
    first: Floats = np.where(table.sown, numbers, np.inf).min(axis=1)
    intakes = np.unique(first[~checks], return_counts=True)[1]
    return first if intakes.sum() - intakes.max() >= FEWEST_OTHER_YEARS else None


def entry_terms(checks: Bools, first: Floats | None, families: Sequence[str | None]) -> EntryTerms:
    """Checks were chosen, and not drawn from the candidates, so they have a mean of their own.

    The last covariate is the first year, if that is given.
    """
    columns = [checks.astype(float)] if 0 < checks.sum() < len(checks) else []
    if first is not None:
        columns.append(np.where(checks, 0, first - first[~checks].mean()))
    covariates = np.reshape(columns, (len(columns), len(checks))).T
    # Centred, so that a trial's effect is what the average entry gives.
    return EntryTerms(covariates - covariates.mean(axis=0), _family_codes(families, checks))


def _numbered(years: Sequence[str | None]) -> Floats | None:
    """The year in each name, as in 2023, 2023/24, 2023B or Y1."""
    found = [re.search(r"\d{4}", name or "") or re.search(r"\d+", name or "") for name in years]
    if not all(found):
        return None
    numbers = np.array([float(match[0]) for match in found if match])
    if numbers.max() < 100 and np.diff(np.sort(numbers)).max() > PIVOT_YEAR:
        numbers[numbers < PIVOT_YEAR] += 100
    return numbers


def _family_codes(families: Sequence[str | None], checks: Bools) -> Ints:
    own = [None if check else name for name, check in zip(families, checks, strict=True)]
    shared = [name for name, size in Counter(own).items() if name is not None and size > 1]
    if len(shared) > MAX_FAMILIES:
        raise InputError(
            f"`family` has {len(shared):,} families of two or more entries, and the limit is "
            f"{MAX_FAMILIES:,}.",
            Fix("Take the entries as unrelated", {"family": None}),
        )
    codes: dict[str | None, int] = {name: k for k, name in enumerate(shared) if len(shared) > 1}
    return np.array([codes.get(name, -1) for name in own])
