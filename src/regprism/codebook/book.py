"""The codebook: what some columns of a source mean, with the options that override that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from regprism.codebook.column import Column
from regprism.codebook.kinds import meanings_of
from regprism.codebook.labels import Labelled, labels_of
from regprism.codebook.meaning import NUMERIC, End, Kind, Meaning
from regprism.codebook.ranges import A_FACT
from regprism.codebook.relations import composites
from regprism.codebook.seen import Seen, all_rows, first_rows
from regprism.errors import Fix, InputError
from regprism.options.columns import Flagged
from regprism.options.surveys import CodebookOptions
from regprism.prose import quoted
from regprism.reading.codes import Code
from regprism.reading.names import match
from regprism.reading.source import Array, Source
from regprism.rows.cleaning import Cleaning

Ends = tuple[float, float]


@dataclass(frozen=True)
class Codebook:
    meanings: Mapping[str, Meaning]
    seen: Mapping[str, Seen]
    labels: Mapping[str, Labelled]
    cleaning: Cleaning  # as the options give it, with bare codes applied only where they belong
    scale: Mapping[str, Ends]  # likewise
    declared: Mapping[str, Kind]
    spared: Sequence[str]  # quantities that hold a bare code, which stays a value there
    _values: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        source: Source,
        names: Sequence[str],
        options: CodebookOptions,
        needed: Collection[str] = (),
        outcome: str | None = None,
        controls: Collection[str] = (),
        nps: bool = False,
    ) -> "Codebook":
        """`needed` are the columns that were asked for by name, as outcome or drivers."""
        cleaning, labels = Cleaning.of(source, options, names), labels_of(source)
        named = Cleaning.of(source, options.but(where=()), ()).na
        bare = {n: [c for c in cleaning.na.get(n, ()) if c not in named.get(n, ())] for n in names}
        declared = _declared(options, source.names)
        own_scale = dict(options.scale.among(source.names))

        def judged(seen: Mapping[str, Seen]) -> dict[str, Meaning]:
            columns = [
                Column(
                    stored=seen[name],
                    label=labels[name],
                    value_labels=source.value_labels.get(name, {}),
                    na=cleaning.na.get(name, ()),
                    bare=bare[name],
                    recode=cleaning.recode.get(name, {}),
                    scale=own_scale.get(name),
                    declared=declared.get(name),
                    needed=name in needed or name in own_scale,
                    numeric=name == outcome or name in own_scale,
                )
                for name in names
            ]
            return meanings_of(columns, source)

        seen, whole = first_rows(source, names)
        meanings = judged(seen)
        if not whole:
            open_ = [
                n for n in names if meanings[n].kind in (*NUMERIC, "multi", "empty") or n == outcome
            ]
            if unsure := [name for name in open_ if seen[name].unsure]:
                seen |= all_rows(source, open_, unsure)
                meanings = judged(seen)
        na, spared = _na_where_it_belongs(cleaning.na, bare, meanings, seen)
        scale = _scale_where_it_belongs(
            options, source, meanings, seen, outcome if nps else None, controls
        )
        for name, ends in scale.items():
            if name in meanings:
                meanings[name] = _on_scale(meanings[name], ends)
        for name, end in _directions(options, source.names, outcome).items():
            if name in meanings:
                meanings[name] = replace(meanings[name], better=end, evidence="option")
        return cls(meanings, seen, labels, replace(cleaning, na=na), scale, declared, spared)

    def values(self, name: str) -> Array:
        """The rows that were seen, as the numbers that are analysed. NaN for a gap."""
        if name not in self._values:
            seen, recode = self.seen[name], self.meanings[name].recode
            changes = {**recode, **dict.fromkeys(self.cleaning.na.get(name, ()))}
            self._values[name] = seen.scored(changes)
        return self._values[name]

    def spares(self, name: str) -> bool:
        """Whether bare codes leave the column alone."""
        return _spares(self.meanings, name)

    @cached_property
    def composites(self) -> dict[str, list[str]]:
        return composites(self.meanings, self.seen, self.values)


def _na_where_it_belongs(
    everywhere: Mapping[str, Sequence[Code]],
    unnamed: Mapping[str, Sequence[Code]],
    meanings: Mapping[str, Meaning],
    seen: Mapping[str, Seen],
) -> tuple[dict[str, Sequence[Code]], list[str]]:
    """A bare number is a code on the ratings' scale: 0 minutes late is a value."""
    na, spared = dict(everywhere), []
    for name, each in meanings.items():
        bare = [code for code in unnamed[name] if isinstance(code, float)]
        if each.kind == "yes/no":
            bare = [code for code in bare if code in (each.recode or each.ends or ())]
        if bare and (each.kind == "yes/no" or _spares(meanings, name)):
            na[name] = [code for code in na[name] if code not in bare]
            if seen[name].rows_with(bare):
                spared.append(name)
    return na, spared


def _spares(meanings: Mapping[str, Meaning], name: str) -> bool:
    """With no rating at all, bare codes can only be meant for the quantities."""
    return meanings[name].kind == "quantity" and any(e.kind == "rating" for e in meanings.values())


def _scale_where_it_belongs(
    options: CodebookOptions,
    source: Source,
    meanings: Mapping[str, Meaning],
    seen: Mapping[str, Seen],
    nps_outcome: str | None,
    controls: Collection[str],
) -> dict[str, Ends]:
    """Bare ends are for the ratings, and for quantities that mostly lie between them."""
    named = dict(options.scale.among(source.names))
    bare = dict(options.scale.among(source.names, [n for n in meanings if n not in controls]))
    scale = {nps_outcome: (0.0, 10.0)} if nps_outcome else {}
    for name, (low, high) in bare.items():
        if name in named or name in scale:
            continue
        values, counts, kind = seen[name].values, seen[name].counts, meanings[name].kind
        inside = counts[(values >= low) & (values <= high)].sum() > 0.75 * counts.sum()
        fact = meanings[name].why == A_FACT
        if kind == "rating" or (kind == "quantity" and inside and not fact):
            scale[name] = low, high
    return scale | named


def _on_scale(entry: Meaning, ends: Ends) -> Meaning:
    if entry.kind not in NUMERIC:
        return entry
    if entry.kind == "quantity":
        entry = replace(entry, priority=True, better=entry.better or "high")
    return replace(entry, ends=ends)


def _declared(options: CodebookOptions, names: Sequence[str]) -> dict[str, Kind]:
    declared: dict[str, Kind] = dict(options.kinds.among(names))
    return declared | dict.fromkeys(match(options.categorical, names), "category")


def _directions(
    options: CodebookOptions, names: Sequence[str], outcome: str | None
) -> dict[str, End]:
    """A bare option is about the outcome."""

    def named(given: Flagged) -> list[str]:
        return [outcome] if given.outcomes and outcome else match(given.columns, names)

    low, high = named(options.lower_is_better), named(options.higher_is_better)
    if both := [name for name in low if name in high]:
        raise InputError(
            f"{quoted(both)} cannot be in both `lower_is_better` and `higher_is_better`.",
            Fix("Lower is better", {"higher_is_better": [n for n in high if n not in both]}),
            Fix("Higher is better", {"lower_is_better": [n for n in low if n not in both]}),
            column=both[0],
        )
    return {**dict.fromkeys(low, "low"), **dict.fromkeys(high, "high")}
