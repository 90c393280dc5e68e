"""A form's terms spelled out in powers of x, as an equation needs them."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from regprism.numerics import Floats
from regprism.numerics.polynomial import Form
from regprism.numerics.polynomial.expansion import Expansion, precision
from regprism.numerics.polynomial.points import Points

UNSEEN = Decimal("1e-17")  # a part this small beside the rest of its term cannot change a float


@dataclass(frozen=True)
class Terms:
    origin: Decimal
    coefficients: Floats  # a row per term, a column per power of (x - origin)
    sizes: Floats  # the most that each term could reach on the data, were nothing to cancel


def terms_of(expansion: Expansion, points: Points, form: Form) -> Terms:
    is_raw = form.startswith("raw")
    origin = Decimal(0) if is_raw else expansion.mean
    orthonormal = expansion.conversions["raw" if is_raw else "centered"]
    rows = np.eye(len(orthonormal), dtype=int).astype(object)
    with precision(expansion.digits):
        if form.startswith("orthogonal"):
            rows = (orthonormal / expansion.conversions[form].diagonal()).T
        elif form.endswith("demeaned"):
            means = [Decimal(1)]
            for k in range(1, len(rows)):  # each orthonormal polynomial has a mean of zero
                means.append(-(orthonormal[:k, k] @ means) / orthonormal[k, k])
            rows[1:, 0] = -np.array(means[1:])
    with precision(20):
        reach = max(abs(Decimal(end) - origin) for end in points.ends)
        parts = np.abs(rows) * [reach**power for power in range(len(rows))]
        sizes = parts.sum(axis=1)
        rows[parts < UNSEEN * sizes[:, None]] = 0
    return Terms(origin, rows.astype(float), sizes.astype(float))
