"""What the options say of each trait."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from regprism.errors import Fix, InputError
from regprism.options.by_column import ByColumn
from regprism.options.columns import Flagged
from regprism.options.selection import SelectionOptions
from regprism.prose import grouped, quoted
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


def with_implied_directions(
    said: ByTrait[int], options: SelectionOptions, names: Sequence[str]
) -> ByTrait[int]:
    """A weight's sign settles a good end. So does a limit on one side, if nothing else does."""
    weighted = {name: 1 if w > 0 else -1 for name, w in options.index.among(names) if w}
    if against := [name for name, side in weighted.items() if said.named.get(name, side) != side]:
        rest = {name: side for name, side in said.named.items() if name not in against}
        low, high = ([name for name in rest if rest[name] == side] or None for side in (-1, 1))
        raise InputError(
            f"The sign in `index` contradicts the good end that is given for {quoted(against)}.",
            Fix("Go by the sign", {"lower_is_better": low, "higher_is_better": high}),
        )
    sides = grouped(
        (name, limit.direction) for limit in options.require for name in match(limit.trait, names)
    )
    limited = {
        name: own[0] for name, own in sides.items() if len(set(own)) == 1 and not said.get(name)
    }
    return ByTrait({**limited, **said.named, **weighted}, said.rest)


def traits_called(
    pattern: str, traits: Sequence[str], option: str, unused: Sequence[str] = ()
) -> list[str]:
    """Those that an option means. One of the `unused` columns is offered as a further trait."""
    with suppress(InputError):
        return match(pattern, traits)
    fixes = []
    with suppress(InputError):
        fixes.append(Fix("Analyse it too", {"y": [*traits, *match(pattern, unused)]}))
    raise InputError(
        f'`{option}` names "{pattern}", which is not among the traits that have results: '
        f"{quoted(traits)}.",
        *fixes,
    )
