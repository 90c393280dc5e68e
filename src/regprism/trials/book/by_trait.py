"""What the options say of each trait."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from regprism.errors import Fix, InputError
from regprism.options.by_column import ByColumn
from regprism.options.columns import Flagged
from regprism.prose import quoted
from regprism.reading.names import folded, match

Value = TypeVar("Value")


@dataclass(frozen=True)
class ByTrait(Generic[Value]):
    """What an option says of each trait. In a long field book, a trait is a segment."""

    named: Mapping[str, Value]
    rest: Value | None = None

    @classmethod
    def of(cls, given: ByColumn[Value], names: Sequence[str]) -> "ByTrait[Value]":
        return cls(dict(given.among(names)), next(iter(given.bare), None))

    def get(self, *names: str) -> Value | None:
        """For the first of a trait's names that it holds."""
        known = {folded(name): value for name, value in self.named.items()}
        return next((known[folded(name)] for name in names if folded(name) in known), self.rest)


def directions_of(lower: Flagged, higher: Flagged, names: Sequence[str]) -> ByTrait[int]:
    """A trait that is named outranks what is said of them all."""
    low, high = match(lower.columns, names), match(higher.columns, names)
    if lower.outcomes and higher.outcomes:
        raise InputError(
            "`lower_is_better` and `higher_is_better` cannot both be for every trait.",
            Fix("Lower is better", {"higher_is_better": None}),
            Fix("Higher is better", {"lower_is_better": None}),
        )
    if both := [name for name in low if name in high]:
        raise InputError(
            f"{quoted(both)} cannot be in both `lower_is_better` and `higher_is_better`.",
            Fix("Lower is better", {"higher_is_better": [n for n in high if n not in both]}),
            Fix("Higher is better", {"lower_is_better": [n for n in low if n not in both]}),
        )
    rest = -1 if lower.outcomes else 1 if higher.outcomes else None
    return ByTrait(dict.fromkeys(low, -1) | dict.fromkeys(high, 1), rest)
