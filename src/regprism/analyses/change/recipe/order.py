"""Whether the values of `between` are waves or groups, and their order. A doubt is asked about."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import polars as pl

from regprism.analyses.change.recipe.periods import in_order_of_time, speak_of_time
from regprism.errors import Fix, InputError
from regprism.prose import plain, quoted
from regprism.reading.dates import dating_of
from regprism.reading.names import folded, in_natural_order


@dataclass(frozen=True)
class WaveOrder:
    names: Sequence[str]
    in_time: bool  # they follow each other, and are not groups side by side
    sure: bool = True  # false only where `compare` spared the question
    absent: Sequence[str] = ()  # named in `order`, and not in the file


@dataclass(frozen=True)
class Between:
    """The column of waves or groups, with all that shows their order."""

    column: str
    titles: Sequence[str]  # as typed, and the file's own label
    rows: Mapping[str, tuple[int, int]]  # each value's first and last row
    value_labels: Mapping[float, str]
    categories: Sequence[str]  # of an ordered category
    date_format: str | None
    timed: bool  # it names files, or a date's periods

    def found(self, typed: Sequence[str]) -> list[str | None]:
        """The values that some names or codes stand for."""
        names = {_key(name): name for name in self.rows}
        codes = {plain(c): names.get(_key(label)) for c, label in self.value_labels.items()}
        return [names.get(_key(each)) or codes.get(_key(each)) for each in typed]

    def ordered(self, names: Sequence[str], order: Sequence[str], pair: Sequence[str]) -> WaveOrder:
        """Those of its values, given the user's `order` and the `pair` to compare, if any."""
        found = self.found(order)
        given = [name for name in dict.fromkeys(found) if name and name in names]
        absent = [typed for typed, name in zip(order, found, strict=True) if not name]
        return replace(self._ordered(names, given, pair), absent=absent)

    def _ordered(self, names: Sequence[str], given: list[str], pair: Sequence[str]) -> WaveOrder:
        if len(given) == len(names):
            return WaveOrder(given, in_time=True)
        dated = self._by_date(names)
        if not (given or dated or self.timed or speak_of_time(self.titles, names)):
            return WaveOrder(self._declared(names) or in_natural_order(names), in_time=False)
        likeliest, sure = (dated, True) if dated else self._likeliest(names)
        if _among(likeliest, given) == given and sure:
            return WaveOrder(likeliest, in_time=True)
        if len(given) > 1:
            likeliest = given + [name for name in likeliest if name not in given]
            if self._as_met(names) == likeliest:  # new waves were added below the others
                return WaveOrder(likeliest, in_time=True)
        if pair:
            forward = _among(likeliest, pair) == list(pair)
            return WaveOrder(likeliest if forward else likeliest[::-1], in_time=True, sure=False)
        raise self._question(likeliest, given)

    def compared(self, compare: Sequence[str]) -> tuple[str, ...]:
        """None, or two different values."""
        if not compare:
            return ()
        found, names = self.found(compare), list(self.rows)
        names = self._by_date(names) or self._likeliest(names)[0]
        latest = Fix(f"Compare {quoted(names[-2:])}", {"compare": names[-2:]})
        if unknown := [each for each, name in zip(compare, found, strict=True) if not name]:
            known = {_key(name): name for name in names}
            near = [difflib.get_close_matches(_key(each), known, n=1) for each in compare]
            meant = list(dict.fromkeys(known[each[0]] for each in near if each))
            raise InputError(
                f'"{self.titles[0]}" has no rows of {quoted(unknown, joiner="or")} to analyse. It '
                f"has {quoted(names, most=12)}.",
                Fix(f"Compare {quoted(meant)}", {"compare": meant}) if len(meant) == 2 else latest,
                column=self.column,
            )
        if not len(found) == len(set(found)) == 2:
            raise InputError(
                f"`compare` takes two different waves or groups, not {quoted(compare)}.", latest
            )
        return tuple(filter(None, found))

    def _likeliest(self, names: Sequence[str]) -> tuple[list[str], bool]:
        """And whether it is sure. The alphabet says nothing of time."""
        as_met = self._as_met(names)
        by_name = in_order_of_time(names, self.titles[-1], as_met)
        if by_name and by_name[1]:
            return by_name
        if declared := self._declared(names):
            return declared, True
        if by_name and (not as_met or as_met == in_natural_order(names)):
            return by_name
        return sorted(names, key=self.rows.__getitem__), False

    def _by_date(self, names: Sequence[str]) -> list[str] | None:
        dating = dating_of(pl.Series(names), self.date_format)
        if not (dating and dating.strays.is_empty()):
            return None
        first, *others = ([names[k] for k in days.arg_sort()] for days in dating.readings)
        if any(order != first for order in others) and (doubt := dating.doubt(self.column)):
            raise InputError.of([doubt])
        return first

    @cached_property
    def _places(self) -> dict[str, int]:
        declared = self.categories or [label for _, label in sorted(self.value_labels.items())]
        return {folded(name): k for k, name in enumerate(declared)}

    def _declared(self, names: Sequence[str]) -> list[str] | None:
        if any(folded(name) not in self._places for name in names):
            return None
        return sorted(names, key=lambda name: self._places[folded(name)])

    def _as_met(self, names: Sequence[str]) -> list[str] | None:
        """Their order in the file, unless their rows are mixed."""
        order = sorted(names, key=self.rows.__getitem__)
        apart = all(self.rows[one][1] < self.rows[later][0] for one, later in pairwise(order))
        return order if apart else None

    def _question(self, likeliest: list[str], given: list[str]) -> InputError:
        if len(given) > 1:
            new = [name for name in likeliest if name not in given]
            doubt = f'`order` does not say when {quoted(new, most=12)} of "{self.titles[0]}" came'
            other = new + given
        else:
            doubt = (
                f'The waves of "{self.titles[0]}" do not show their order in time, and a wrong one '
                "would turn a rise into a fall"
            )
            other = likeliest[::-1]
        fixes = (
            Fix(f'From "{each[0]}" to "{each[-1]}"', {"order": each}) for each in (likeliest, other)
        )
        return InputError(
            f"{doubt}. Give them all in `order`, the earliest first.", *fixes, column=self.column
        )


def _key(name: str) -> str:
    return folded(name).replace(" ", "")


def _among(order: Sequence[str], some: Sequence[str]) -> list[str]:
    return [name for name in order if name in some]
