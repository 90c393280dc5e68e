"""The one message that names every doubtful value, and the shortest flags that settle them."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from regprism.codebook.cleaning import Code
from regprism.codebook.tallies import by_column, flag, stray_sentences
from regprism.prose import counted, listed, plain, quoted
from regprism.reading.names import match
from regprism.recipe.profile import Profile
from regprism.recipe.reader import Reader


@dataclass(frozen=True)
class Doubt:
    column: str
    codes: tuple[float, ...]
    cells: int  # that hold them, in the sample
    rest: tuple[float, float]  # the lowest and highest other values
    reorder: Mapping[float, float]  # new values that would put it in order


def message(doubts: Sequence[Doubt], reader: Reader, profile: Profile, sampled: int) -> str:
    strays = by_column(profile.found.strays)
    among = f" of {sampled:,} sampled rows" * (sampled < profile.n)
    lines = stray_sentences(profile.found.strays)
    alike: dict[tuple[float, ...], list[Doubt]] = {}
    for doubt in doubts:
        if doubt.codes:
            alike.setdefault(doubt.codes, []).append(doubt)
    lines += [_coded(each, among) for each in alike.values()]
    disordered = [doubt for doubt in doubts if doubt.reorder]
    lines += [_out_of_order(doubt, reader.cleaning.value_labels) for doubt in disordered]

    def lacks(codes: tuple[float, ...]) -> Callable[[str], bool]:
        extent = profile.ranges
        return lambda name: not any(extent[name].low <= c <= extent[name].high for c in codes)

    def fits(low: float, high: float) -> Callable[[str], bool]:
        return lambda name: low <= profile.ranges[name].low and profile.ranges[name].high <= high

    na: list[tuple[str | None, Sequence[Code]]] = [(n, list(words)) for n, words in strays.items()]
    for codes, each in alike.items():
        # Bare codes are refused as ambiguous where the outcome has a scale of its own.
        bare = len({doubt.rest[1] for doubt in each}) == 1
        na += [(n, codes) for n in _shortest([d.column for d in each], lacks(codes), reader, bare)]
    recode = [
        (d.column, [f"{plain(a)}:{plain(b)}" for a, b in d.reorder.items()]) for d in disordered
    ]
    fixes = [flag("na", na)] * bool(na) + [flag("recode", recode)] * bool(recode)
    lines += [f"To {'treat these as no answer' if na else 'put that right'}, add:"]
    lines += [f"  {' '.join(fixes)}"]
    spans: dict[tuple[float, float], list[str]] = {}
    for doubt in doubts:
        extent = profile.ranges[doubt.column]
        spans.setdefault((extent.low, extent.high), []).append(doubt.column)
    scale = [
        (name, span)
        for span, names in spans.items()
        for name in _shortest(names, fits(*span), reader, len(spans) == 1 and not reader.controls)
    ]
    if scale:
        lines += ["To keep the numbers as they are, add:", f"  {flag('scale', scale)}"]
    if alike:
        lines.append('A code for "did not use it" belongs in --not-applicable, not in --na.')
    if strays:
        names = shlex.join(strays)
        lines.append(f"Or give the words numbers with --recode, or pass --categorical {names}.")
    return "\n".join(lines)


def _shortest(
    columns: list[str], harmless: Callable[[str], bool], reader: Reader, bare: bool
) -> Sequence[str | None]:
    """No name, a pattern or every name: the shortest that harms no other column."""
    if len(columns) < 3:
        return columns

    def safe(names: Sequence[str]) -> bool:
        return all(n in columns or (n in reader.numeric and harmless(n)) for n in names)

    if bare and safe([reader.outcome, *reader.drivers]):
        return [None]
    prefix = commonprefix(columns)  # noqa: RUF071 (names, not paths)
    return [f"{prefix}*"] if prefix and safe(match(f"{prefix}*", reader.columns)) else columns


def _coded(doubts: list[Doubt], among: str) -> str:
    names, codes = quoted((doubt.column for doubt in doubts), most=6), doubts[0].codes
    low, high = min(d.rest[0] for d in doubts), max(d.rest[1] for d in doubts)
    return (
        f"{f'Column {names} holds' if len(doubts) == 1 else f'Columns {names} hold'} "
        f"{listed(map(plain, codes))} in {counted(sum(d.cells for d in doubts), 'cell')}{among}, "
        f"which {'does' if len(codes) == 1 else 'do'} not behave like the other values "
        f"({plain(low)} to {plain(high)})."
    )


def _out_of_order(doubt: Doubt, value_labels: Mapping[str, Mapping[float, str]]) -> str:
    labels, values = value_labels.get(doubt.column, {}), list(doubt.reorder)
    first, last = (
        plain(v) + f" ({labels.get(v)})" * (v in labels) for v in (values[0], values[-1])
    )
    if (values[0], values[-1]) == doubt.rest:
        return (
            f'The outcome "{doubt.column}" runs from {first} to {last}, but higher must be better.'
        )
    return (
        f'Column "{doubt.column}" looks out of order. By their other answers, those who gave '
        f"{first} belong at the end of the scale, not those who gave {last}."
    )
