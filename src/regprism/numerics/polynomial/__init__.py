"""One polynomial, fitted in extended precision and written in several forms.

The rows are read once, into power sums (`sums`). Everything after that is small, and is done in
decimal arithmetic with as many digits as the sums call for (`expansion`, `fit`, `subsets`).
"""

from typing import Any, Literal

from numpy.typing import NDArray

Form = Literal[
    "raw", "centered", "orthogonal", "orthogonal_integer", "raw_demeaned", "centered_demeaned"
]
Exact = NDArray[Any]  # of Python integers, Fractions or Decimals
