"""The codebook: what the columns of a source mean, with the options that override that."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from regprism import words
from regprism.codebook import orders
from regprism.codebook.batteries import find_batteries
from regprism.codebook.bookkeeping import may_keep_books
from regprism.codebook.codes import with_doubted_codes
from regprism.codebook.column import Column
from regprism.codebook.directions import with_good_ends
from regprism.codebook.draft import Draft
from regprism.codebook.fieldbook import field_roles
from regprism.codebook.kinds import first_reading
from regprism.codebook.labels import distinct, headings_of, short_labels
from regprism.codebook.meaning import NUMERIC, Doubt, KindReason, Meaning, Responses, RoleReason
from regprism.codebook.numbers import judge_numbers
from regprism.codebook.overrides import Overrides
from regprism.codebook.profile import Frequencies, all_rows, first_rows
from regprism.codebook.relations import routes
from regprism.codebook.roles import Wanted as Wanted
from regprism.codebook.roles import likeliest_outcome, nearest_batteries, roles_in
from regprism.codebook.wording import resembles
from regprism.options.surveys import SurveyOptions
from regprism.prose import grouped
from regprism.reading.codes import Code
from regprism.reading.names import folded
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning
from regprism.rows.free_text import is_free_text, is_stray
from regprism.rows.tallies import Tally, by_column
from regprism.words import FieldRole, good_end

MOST_STRAY = 0.1  # of a rating's cells may be text that people wrote in


@dataclass(frozen=True, kw_only=True)
class Codebook:
    meanings: Mapping[str, Meaning]  # in the order of the file
    outcome: str | None  # without one, there are no roles
    drivers: tuple[str, ...]
    controls: tuple[str, ...]
    by_default: bool
    cleaning: Cleaning  # `na` and `recode` as they apply, inferred or given
    not_applicable: Mapping[str, Sequence[Code]]
    scale: Mapping[str, tuple[float, float]]  # as given, outside which values are gaps
    given: Mapping[str, Mapping[Code, Code | None]]  # the user's own `recode`
    spared: Sequence[str]  # quantities that hold a bare code, which stays a value there
    repeating_ids: Sequence[str]
    proposed_outcome: str | None
    # What `checked` finds.
    strays: Tally = field(default_factory=Counter)  # words among numbers, which stop the run
    fewer_drivers: Sequence[str] = ()  # to go on with, where the default ones are too many

    @classmethod
    def of(cls, source: Source, options: SurveyOptions, wanted: Wanted) -> "Codebook":
        """`source` has the file's own labels. With drivers named, other columns are not read."""
        named = [*filter(None, [wanted.outcome]), *(wanted.drivers or ()), *wanted.controls]
        asked, everything = set(named), wanted.drivers is None
        names = [n for n in source.names if everything or n in asked or may_keep_books(n)]
        labels = (text for own in source.value_labels.values() for text in own.values())
        lexicon = words.of([*source.names, *source.labels.values(), *dict.fromkeys(labels)])
        headings, overrides = (
            headings_of(source, lexicon),
            Overrides.of(source, options, names, wanted.outcome),
        )

        def drafted(seen: Mapping[str, Frequencies]) -> Draft:
            columns = [
                overrides.column(seen[n], headings[n], lexicon, n in asked, n == wanted.outcome)
                for n in names
            ]
            return _drafted(columns, source, wanted.outcome)

        seen, whole = first_rows(source, names)
        draft = drafted(seen)
        open_ = [
            n
            for n in names
            if n in {*draft.of_kind(*NUMERIC, "multi", "empty")} or n == wanted.outcome
        ]
        if not whole and (unsure := [name for name in open_ if seen[name].unsure]):
            draft = drafted(seen | all_rows(replace(source, doubts={}), names, unsure))
        is_survey = wanted.outcome or not _read_as_field_book(draft, lexicon)
        proposed = likeliest_outcome(draft) if is_survey and not wanted.outcome else None
        scale = overrides.apply(draft, wanted)
        parts = roles_in(draft, wanted, wanted.outcome) if wanted.outcome else {}
        taken = (name for name in names if name in parts and parts[name][0] == "driver")
        drivers = tuple(taken if wanted.drivers is None else wanted.drivers)
        used = [wanted.outcome, *drivers, *wanted.controls] if wanted.outcome else names
        short = _labels(draft, lexicon, wanted.outcome, used) | overrides.labels
        routed = routes(draft, used[0], used[1:]) if wanted.outcome else {}
        meanings = {
            name: replace(
                each,
                label=short[name],
                question=overrides.labels.get(name, each.question),
                routed_by=routed.get(name),
                role=parts[name][0] if parts else None,
                role_reason=parts[name][1] if parts else None,
            )
            for name, each in draft.meanings.items()
        }
        cleaning, not_applicable, spared = overrides.cleaning_of(draft, used, wanted.outcome)
        ids = (name for name, each in meanings.items() if each.why is KindReason.NAMED_ID)
        return cls(
            meanings=meanings,
            outcome=wanted.outcome,
            drivers=drivers,
            controls=tuple(wanted.controls),
            by_default=everything,
            cleaning=cleaning,
            not_applicable=not_applicable,
            scale={name: scale[name] for name in used if name in scale},
            given={
                name: own
                for name, own in overrides.everywhere.recode.items()
                if name in cleaning.recode
            },
            spared=spared,
            repeating_ids=[n for n in ids if seen[n].cells.drop_nulls().is_duplicated().any()],
            proposed_outcome=proposed,
        )

    @property
    def used(self) -> list[str]:
        return [*filter(None, [self.outcome]), *self.drivers, *self.controls]

    def scores_of(self, name: str, cells: Sequence[Code]) -> list[float | None]:
        """What each of a column's cells counts as. None for no answer."""
        changes = {folded(old): new for old, new in self.meanings[name].recode.items()}
        gaps = [*self.cleaning.na.get(name, ()), *self.not_applicable.get(name, ())]
        changes |= dict.fromkeys(map(folded, gaps))
        low, high = self.scale.get(name, (-math.inf, math.inf))
        scores = (changes.get(folded(cell), cell) for cell in cells)
        return [s if isinstance(s, float) and low <= s <= high else None for s in scores]

    def checked(self, responses: Responses) -> "Codebook":
        """With what only the rows that are analysed can show: codes, good ends and stray text."""
        assert self.outcome
        meanings, strays = dict(self.meanings), Counter(responses.strays)
        for name, said in by_column(responses.strays).items():
            if name in self.used and (text := _stray_text(meanings[name], said, responses.rows)):
                meanings[name] = replace(
                    meanings[name], stray_cells=sum(map(said.__getitem__, text))
                )
                strays -= Counter({(name, word): said[word] for word in text})
        for name, values in responses.off_scale.items():
            new = tuple(value for value in values if value not in meanings[name].recode.values())
            if meanings[name].pinned and new and not meanings[name].doubt:
                meanings[name] = replace(meanings[name], doubt=Doubt.NEW_VALUE, doubted=new)
        meanings |= {n: _widened(meanings[n], e) for n, e in responses.extremes.items() if e}
        meanings |= with_doubted_codes(meanings, responses, self.scale)
        meanings |= with_good_ends(meanings, self.outcome, self.controls, responses)
        drivers = [name for name in self.drivers if name in responses.sample]
        rated = any(meanings[name].kind == "rating" for name in drivers)
        for name in self.used[1:]:
            entry = meanings[name]
            advised = not rated if entry.kind == "yes/no" else entry.priority
            meanings[name] = replace(entry, priority=advised and name not in self.controls)
        fewer = nearest_batteries(meanings, self.outcome, drivers, responses.rows)
        book = replace(self, meanings=meanings, strays=strays)
        book = replace(book, fewer_drivers=fewer if self.by_default else ())
        return book.without([name for name in self.used if name not in responses.sample])

    def without(self, gappy: Sequence[str]) -> "Codebook":
        """Less the drivers and controls that too few people answered."""
        gone = {
            name: replace(self.meanings[name], role="left out", role_reason=RoleReason.GAPS)
            for name in gappy
        }
        return replace(
            self,
            meanings={**self.meanings, **gone},
            drivers=tuple(name for name in self.drivers if name not in gone),
            controls=tuple(name for name in self.controls if name not in gone),
        )


def together(books: Sequence[Codebook], rest: bool) -> Codebook:
    """For several outcomes, as one. With `rest` the last is a default one, for unnamed columns."""
    first, meanings = books[0], dict(books[-1].meanings)
    if rest:
        unnamed = (each for each in meanings.values() if each.role == "driver")
        meanings |= {
            e.name: replace(e, role="offered", role_reason=RoleReason.NOT_NAMED) for e in unnamed
        }
    runs = books[: len(books) - rest][::-1]
    for used in (
        (name, book)
        for part in (slice(1, None), slice(1))
        for book in runs
        for name in book.used[part]
    ):
        name, book = used
        meanings[name] = replace(book.meanings[name], battery=meanings[name].battery)
    na = {name: codes for book in books[::-1] for name, codes in book.cleaning.na.items()}
    return replace(first, meanings=meanings, cleaning=replace(first.cleaning, na=na))


def _read_as_field_book(draft: Draft, lexicon: words.Lexicon) -> bool:
    """There a replicate is no rating, and test weight is no sampling weight."""
    roles = field_roles(pl.DataFrame({n: each.stored.cells for n, each in draft.columns.items()}))
    for name, role in roles.items():
        entry = draft.columns[name].meaning("category", KindReason.FIELD)
        if role in (FieldRole.TRAIT, FieldRole.DOSE):
            entry = replace(entry, kind="quantity")
        if role is FieldRole.TRAIT:
            end = good_end(name, lexicon)
            entry = replace(entry, better=end or "high", evidence="wording" if end else "assumed")
        draft.put(replace(draft.meanings[name] if entry.declared else entry, field_role=role.value))
    return bool(roles)


def _drafted(columns: Sequence[Column], source: Source, outcome: str | None) -> Draft:
    draft = Draft({each.name: each for each in columns}, *first_reading(columns, source))
    judge_numbers(draft)
    orders.take_unknown_scales(draft)
    orders.propose_orders(draft)
    orders.veto_orders(draft)
    for column in (each for each in columns if each.must_be_numbers):
        if (entry := draft.meanings[column.name]).kind not in (*NUMERIC, "empty"):
            draft.put(replace(entry, doubt=Doubt.UNUSABLE, doubted=(*column.seen.words,)[:2]))
    find_batteries(draft, outcome)
    return draft


def _labels(
    draft: Draft, lexicon: words.Lexicon, outcome: str | None, used: Sequence[str]
) -> dict[str, str]:
    """A column that is used need differ only from the others that are."""
    headings = {name: column.heading for name, column in draft.columns.items()}
    batteries = grouped((e.battery, name) for name, e in draft.meanings.items() if e.battery)
    short = short_labels(headings, batteries.values(), lexicon, outcome)
    return distinct(short, headings, lexicon) | distinct(
        {n: short[n] for n in used}, headings, lexicon
    )


def _stray_text(entry: Meaning, said: Mapping[str, int], rows: int) -> list[str]:
    """What people wrote in. A few words may be a mistyped answer, unless all answers are known."""
    written = [word for word, cells in said.items() if is_free_text(word, cells)]
    rare = [word for word, cells in said.items() if is_stray(word, cells) and word not in written]
    if (
        not (entry.worded or entry.declared)
        or sum(map(said.__getitem__, rare)) > 4 + MOST_STRAY * rows
    ):
        return written
    answers = entry.answers.values()
    return written + [w for w in rare if any(map(str.isalpha, w)) and not resembles(w, answers)]


def _widened(entry: Meaning, extremes: Sequence[float]) -> Meaning:
    """The codebook may not have seen every row."""
    if entry.ends is None:
        return entry
    return replace(entry, ends=(min(*entry.ends, *extremes), max(*entry.ends, *extremes)))
