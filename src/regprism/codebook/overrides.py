"""What the options say of each column. One that names no column is meant for the ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from regprism.codebook.column import ColumnEvidence
from regprism.codebook.draft import Draft
from regprism.codebook.labels import Heading
from regprism.codebook.meaning import NUMERIC, End, Kind, KindReason, amended
from regprism.codebook.profile import Frequencies
from regprism.codebook.roles import Wanted
from regprism.errors import Fix, InputError
from regprism.options.columns import Flagged
from regprism.options.surveys import SurveyOptions
from regprism.prose import quoted
from regprism.reading.codes import Code, number_in
from regprism.reading.names import match
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning, codes_by_column
from regprism.rows.labelling import given_labels
from regprism.words import Lexicon

Ends = tuple[float, float]
Codes = dict[str, Sequence[Code]]
INSIDE = 0.75  # of a quantity lies between bare ends, if those are meant for it too


@dataclass(frozen=True)
class Overrides:
    source: Source
    options: SurveyOptions
    everywhere: Cleaning  # with bare codes in every column that is read
    named: Cleaning  # without them
    declared: Mapping[str, Kind]
    scale: Mapping[str, Ends]  # of the columns that it names
    unused: Mapping[str, Sequence[Code]]
    by_words: set[str]
    labels: dict[str, str]

    @classmethod
    def of(
        cls, source: Source, options: SurveyOptions, names: Sequence[str], outcome: str | None
    ) -> "Overrides":
        declared: dict[str, Kind] = dict(options.kinds.among(source.names))
        named = Cleaning.of(source, options, ())
        bare = options.na.bare or options.recode.bare
        return cls(
            source,
            options,
            Cleaning.of(source, options, names) if bare else named,
            named,
            declared | dict.fromkeys(match(options.categorical, source.names), "category"),
            dict(options.scale.among(source.names)),
            codes_by_column(options.not_applicable, source, [n for n in names if n != outcome]),
            {
                name
                for name, pairs in options.recode.among(source.names, names)
                if any(old != "" and number_in(old) is None for old, _ in pairs)
            },
            given_labels(source, options.labels, stacked=options.stack is not None),
        )

    def column(
        self, seen: Frequencies, heading: Heading, lexicon: Lexicon, wanted: Wanted
    ) -> ColumnEvidence:
        name, na = seen.name, self.everywhere.na.get(seen.name, ())
        return ColumnEvidence(
            stored=seen,
            heading=heading,
            lexicon=lexicon,
            value_labels=self.source.value_labels.get(name, {}),
            na=na,
            bare=[code for code in na if code not in self.named.na.get(name, ())],
            unused=self.unused.get(name, ()),
            given=self.everywhere.recode.get(name, {}),
            by_words=name in self.by_words,
            scale=self.scale.get(name),
            declared=self.declared.get(name),
            needed=name in wanted.named or name in self.scale,
            numeric=name == wanted.outcome or name in self.scale,
        )

    def apply(self, draft: Draft, wanted: Wanted) -> dict[str, Ends]:
        """Put the given scales and good ends into the draft, and return those scales."""
        scale = self._scales(draft, wanted)
        for name in filter(scale.__contains__, draft.of_kind(*NUMERIC)):
            entry = draft.meanings[name]
            if entry.kind == "quantity":
                entry = amended(entry, priority=True, better=entry.better or "high")
            pinned = entry.declared and entry.kind != "quantity"
            draft.put(amended(entry, ends=scale[name], pinned=pinned))
        for name, end in self._good_ends(wanted.outcome).items():
            if name in draft.meanings:
                draft.put(amended(draft.meanings[name], better=end, evidence="option"))
        return scale

    def _scales(self, draft: Draft, wanted: Wanted) -> dict[str, Ends]:
        """Bare ends are for the ratings, and for quantities that mostly lie between them."""
        nps = wanted.outcome if self.options.levels == "nps" else None
        scale = {nps: (0.0, 10.0)} if nps else {}
        for low, high in self.options.scale.bare:
            for name in draft.of_kind("rating", "quantity"):
                seen, entry = draft.columns[name].stored, draft.meanings[name]
                within = seen.counts[(seen.values >= low) & (seen.values <= high)].sum()
                inside = (
                    within > INSIDE * seen.counts.sum() and entry.why is not KindReason.NAMED_FACT
                )
                if name not in wanted.controls and (entry.kind == "rating" or inside):
                    scale.setdefault(name, (low, high))
        return {**scale, **self.scale}

    def _good_ends(self, outcome: str | None) -> dict[str, End]:
        def named(given: Flagged) -> list[str]:
            if given.outcomes and outcome:
                return [outcome]
            return match(given.columns, self.source.names)

        low, high = named(self.options.lower_is_better), named(self.options.higher_is_better)
        if both := [name for name in low if name in high]:
            raise InputError(
                f"{quoted(both)} cannot be in both `lower_is_better` and `higher_is_better`.",
                Fix("Lower is better", {"higher_is_better": [n for n in high if n not in both]}),
                Fix("Higher is better", {"lower_is_better": [n for n in low if n not in both]}),
                column=both[0],
            )
        return {**dict.fromkeys(low, "low"), **dict.fromkeys(high, "high")}

    def cleaning_of(
        self, draft: Draft, used: Sequence[str], outcome: str | None
    ) -> tuple[Cleaning, Codes, list[str]]:
        """How those columns are read, their codes for "did not use it", and who is spared `na`.

        A bare number is a code on the ratings' scale: 0 minutes late is a value. With no rating
        at all, it can only be meant for the quantities.
        """
        quantities = set(draft.of_kind("quantity") if draft.of_kind("rating") else ())
        na, recode, spared = dict(self.named.na), dict(self.named.recode), []
        for name in used:
            entry, column = draft.meanings[name], draft.columns[name]
            values = [code for code in column.bare if isinstance(code, float)]
            if entry.kind == "yes/no":
                values = [code for code in values if code in (entry.recode or entry.ends or ())]
            elif name not in quantities:
                values = []
            na[name] = [code for code in column.na if code not in values]
            recode |= {name: entry.recode} if entry.recode else {}
            spared += [name] if column.stored.rows_with(values) else []
        rated = [name for name in used if name not in quantities and name != outcome]
        unused: Codes = {**codes_by_column(self.options.not_applicable, self.source, rated)}
        if outcome:
            na[outcome] = [*na[outcome], *unused.pop(outcome, ())]
        unused = {name: codes for name, codes in unused.items() if name in used}
        return replace(self.everywhere, na=na, recode=recode), unused, spared
