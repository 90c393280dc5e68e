"""Doubtful values as problems, one for each cause, with the shortest options that settle them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from os.path import commonprefix
from typing import Any

from regprism.errors import Fix, Problem
from regprism.prose import counted, grouped, listed, plain
from regprism.reading.codes import Code
from regprism.reading.names import match
from regprism.rows.tallies import columns_named, stray_problems
from regprism.survey.plan.profile import Profile
from regprism.survey.plan.reader import Reader


@dataclass(frozen=True)
class Doubt:
    column: str
    codes: tuple[float, ...]
    cells: int  # that hold them, in the sample
    rest: tuple[float, float]  # the lowest and highest other values
    reorder: Mapping[float, float]  # new values that would put it in order


def as_typed(codes: Iterable[Code]) -> list[Any]:
    """Codes as people type them: 6, not 6.0."""
    return [int(c) if isinstance(c, float) and c.is_integer() else c for c in codes]


def problems_of(
    doubts: Sequence[Doubt], reader: Reader, profile: Profile, sampled: int
) -> list[Problem]:
    """Columns that hold the same words, or the same codes, share a problem."""
    coded = grouped((doubt.codes, doubt) for doubt in doubts if doubt.codes)
    return [
        *stray_problems(profile.found.strays, reader.drivers),
        *(_stray_codes(alike, reader, profile, sampled) for alike in coded.values()),
        *(_out_of_order(doubt, reader, profile) for doubt in doubts if doubt.reorder),
    ]


def _stray_codes(doubts: list[Doubt], reader: Reader, profile: Profile, sampled: int) -> Problem:
    names, codes, extent = [doubt.column for doubt in doubts], doubts[0].codes, profile.ranges

    def lacks_them(name: str) -> bool:
        return not any(extent[name].low <= code <= extent[name].high for code in codes)

    # Bare codes are refused as ambiguous where the outcome has a scale of its own.
    bare = len({doubt.rest[1] for doubt in doubts}) == 1 and len(names) > 2
    ratings = [name for name in reader.numeric if reader.meanings[name].kind == "rating"]
    bare = bare and set(names) <= set(ratings)
    bare = bare and _harmless([reader.outcome, *reader.drivers], names, lacks_them, reader)
    named = {name: as_typed(codes) for name in _shortest(names, lacks_them, reader)}
    fixes = [
        Fix("No answer", {"na": as_typed(codes) if bare else named}),
        _keeping(names, reader, profile),
    ]
    if names != [reader.outcome]:
        unused: dict[str, Any] = {"not_applicable": as_typed(codes) if bare else named}
        if bare and reader.outcome in names:
            unused["na"] = {reader.outcome: as_typed(codes)}
        fixes.append(Fix("Did not use it", unused))
    low, high = min(d.rest[0] for d in doubts), max(d.rest[1] for d in doubts)
    among = f" of {sampled:,} sampled rows" if sampled < profile.n else ""
    cells = counted(sum(doubt.cells for doubt in doubts), "cell")
    hold, do = "holds" if len(names) == 1 else "hold", "does" if len(codes) == 1 else "do"
    return Problem(
        f"{columns_named(names)} {hold} {listed(map(plain, codes))} in {cells}{among}, which {do} "
        f"not behave like the other values ({plain(low)} to {plain(high)}).",
        names[0],
        tuple(fixes),
    )


def _out_of_order(doubt: Doubt, reader: Reader, profile: Profile) -> Problem:
    labels, values = reader.cleaning.value_labels.get(doubt.column, {}), list(doubt.reorder)
    first, last = (
        f"{plain(v)} ({labels[v]})" if v in labels else plain(v) for v in (values[0], values[-1])
    )
    message = (
        f'Column "{doubt.column}" looks out of order. By their other answers, those who gave '
        f"{first} belong at the end of the scale, not those who gave {last}."
    )
    pairs = dict(zip(as_typed(values), as_typed(doubt.reorder.values()), strict=True))
    fix = Fix("Put it in order", {"recode": {doubt.column: pairs}})
    return Problem(message, doubt.column, (fix, _keeping([doubt.column], reader, profile)))


def _keeping(names: Sequence[str], reader: Reader, profile: Profile) -> Fix:
    """A `scale` that holds every value, so that none is doubted."""
    extent = profile.ranges
    spans = grouped(((extent[name].low, extent[name].high), name) for name in names)

    def spans_just(low: float, high: float) -> Callable[[str], bool]:
        return lambda name: (extent[name].low, extent[name].high) == (low, high)

    span, everything = next(iter(spans)), [reader.outcome, *reader.drivers]
    scale: Any = {
        name: as_typed(span)
        for span, alike in spans.items()
        for name in _shortest(alike, spans_just(*span), reader)
    }
    if len(spans) == 1 and len(scale) > 2 and not (reader.scale or reader.controls):
        scale = as_typed(span) if _harmless(everything, names, spans_just(*span), reader) else scale
    return Fix("Keep the numbers as they are", {"scale": scale})


def _shortest(columns: list[str], unharmed: Callable[[str], bool], reader: Reader) -> list[str]:
    """A pattern for each battery, such as Q7*, if it harms no other column; else their names."""
    shortest = []
    for _, battery in groupby(columns, key=lambda name: name[:2]):
        names = list(battery)
        pattern = f"{commonprefix(names)}*"  # noqa: RUF071 (names, not paths)
        safe = len(names) > 2 and _harmless(
            match(pattern, reader.columns), columns, unharmed, reader
        )
        shortest += [pattern] if safe else names
    return list(dict.fromkeys(shortest))


def _harmless(
    reached: Sequence[str], meant: Sequence[str], unharmed: Callable[[str], bool], reader: Reader
) -> bool:
    numeric = set(reader.numeric)
    return all(name in numeric and unharmed(name) for name in set(reached) - set(meant))
