"""How each driver is rated: its mean, and the share who give its best answers."""

from collections.abc import Iterator, Sequence

import numpy as np

from regprism.analyses.drivers.fit.performance import scale_of
from regprism.numerics import Floats
from regprism.outline import MOST_UNBANDED
from regprism.survey import Batch, Driver

LEAST_FOR_TWO = 4  # points, as for a metric's box; on a shorter scale the best answer stands alone


def tabulated(drivers: Sequence[Driver]) -> list[Driver]:
    """Also a rating that gets no advice, such as one of habit."""
    numeric = (driver for driver in drivers if not (driver.control or driver.categories))
    return [d for d in numeric if d.meaning.priority or d.meaning.kind == "rating"]


def box_size(driver: Driver) -> int:
    """How many answers count as its best. None of a measurement's."""
    low, high = scale_of(driver)
    if low % 1 or high % 1 or not high - low < MOST_UNBANDED:
        return 0
    return 2 if high - low + 1 >= LEAST_FOR_TWO else 1


def rating_scores(drivers: Sequence[Driver], rows: Batch) -> Iterator[Floats]:
    """For each driver: its values, and then 100 for those in its top box and 0 for the rest."""
    for driver in drivers:
        values, (low, high) = driver.ratings(rows.x), scale_of(driver)
        from_best = values - low if driver.meaning.sign < 0 else high - values
        size = box_size(driver)
        yield values
        yield values * 0 + (100.0 * (from_best <= size - 1) if size else np.nan)
