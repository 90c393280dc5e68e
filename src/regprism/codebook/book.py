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
from regprism.codebook.column import ColumnEvidence
from regprism.codebook.directions import with_good_ends
from regprism.codebook.draft import Draft
from regprism.codebook.fieldbook import field_roles
from regprism.codebook.kinds import first_reading
from regprism.codebook.labels import distinct, headings_of, short_labels
from regprism.codebook.meaning import (
    NUMERIC,
    Doubt,
    KindReason,
    Meaning,
    Responses,
    RoleReason,
    amended,
)
from regprism.codebook.numbers import judge_numbers
from regprism.codebook.overrides import Overrides
from regprism.codebook.profile import Frequencies, all_rows, frequencies
from regprism.codebook.relations import routes
from regprism.codebook.roles import Wanted as Wanted
from regprism.codebook.roles import give_roles, likeliest_outcome, nearest_batteries
from regprism.codebook.wording import resembles
from regprism.options.surveys import SurveyOptions
from regprism.prose import grouped
from regprism.reading.codes import Code
from regprism.reading.names import folded
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning
from regprism.rows.distinct import Distinct, first_rows
from regprism.rows.free_text import LEAST_FOR_AN_ANSWER, is_free_text, is_stray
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
    def of(
        cls, source: Source, options: SurveyOptions, wanted: Wanted, first: Distinct | None = None
    ) -> "Codebook":
        """`source` has the file's own labels. With drivers named, other columns are not read.

        `first` is its `first_rows`, if the caller has them.
        """
        outcome, by_default = wanted.outcome, wanted.drivers is None
        names = [n for n in source.names if by_default or n in wanted.named or may_keep_books(n)]
        overrides = Overrides.of(source, options, names, outcome)
        draft = _read(source, first or first_rows(source, names), wanted, overrides)
        is_field_book = not outcome and _read_as_field_book(draft)
        scale = overrides.apply(draft, wanted)
        drivers = give_roles(draft, wanted, outcome) if outcome else []
        used = [outcome, *drivers, *wanted.controls] if outcome else names
        for name, question in routes(draft, outcome, used[1:]).items() if outcome else ():
            draft.put(amended(draft.meanings[name], routed_by=question))
        cleaning, not_applicable, spared = overrides.cleaning_of(draft, used, outcome)
        ids = (draft.columns[n] for n, e in draft.meanings.items() if e.why is KindReason.NAMED_ID)
        return cls(
            meanings=_labelled(draft, outcome, used, overrides.labels),
            outcome=outcome,
            drivers=tuple(drivers),
            controls=tuple(wanted.controls),
            by_default=by_default,
            cleaning=cleaning,
            not_applicable=not_applicable,
            scale={name: scale[name] for name in used if name in scale},
            given={
                n: own for n, own in overrides.everywhere.recode.items() if n in cleaning.recode
            },
            spared=spared,
            repeating_ids=[
                c.name for c in ids if c.stored.cells.drop_nulls().is_duplicated().any()
            ],
            proposed_outcome=None if outcome or is_field_book else likeliest_outcome(draft),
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
                cells = Counter({(name, word): said[word] for word in text})
                meanings[name] = amended(meanings[name], stray_cells=cells.total())
                strays -= cells
        for name, values in responses.off_scale.items():
            new = tuple(value for value in values if value not in meanings[name].recode.values())
            if meanings[name].pinned and new and not meanings[name].doubt:
                meanings[name] = amended(meanings[name], doubt=Doubt.NEW_VALUE, doubted=new)
        meanings |= {n: _widened(meanings[n], e) for n, e in responses.extremes.items() if e}
        meanings |= with_doubted_codes(meanings, responses, self.scale)
        meanings |= with_good_ends(meanings, self.outcome, self.controls, responses)
        drivers = [name for name in self.drivers if name in responses.sample]
        rated = any(meanings[name].kind == "rating" for name in drivers)
        for name in self.used[1:]:
            entry = meanings[name]
            advised = not rated if entry.kind == "yes/no" else entry.priority
            meanings[name] = amended(entry, priority=advised and name not in self.controls)
        fewer = nearest_batteries(meanings, self.outcome, drivers, responses.rows)
        book = replace(self, meanings=meanings, strays=strays, fewer_drivers=fewer)
        return book.without([name for name in self.used if name not in responses.sample])

    def without(self, gappy: Sequence[str]) -> "Codebook":
        """Less the drivers and controls that too few people answered."""
        gone = {
            name: amended(self.meanings[name], role="left out", role_reason=RoleReason.GAPS)
            for name in gappy
        }
        return replace(
            self,
            meanings={**self.meanings, **gone},
            drivers=tuple(name for name in self.drivers if name not in gone),
            controls=tuple(name for name in self.controls if name not in gone),
        )


def together(books: Sequence[Codebook], default: Codebook | None) -> Codebook:
    """Those of several outcomes, as one. If `x` was given, `default` has the other columns."""
    meanings = {
        name: amended(each, role="offered", role_reason=RoleReason.NOT_NAMED)
        if default and each.role == "driver"
        else each
        for name, each in (default or books[0]).meanings.items()
    }
    read = [each for book in reversed(books) for each in book.meanings.values()]
    named = [each for each in read if each.role_reason in (RoleReason.GAPS, RoleReason.OTHER_PART)]
    named += [each for role in ("driver", "outcome") for each in read if each.role == role]
    meanings |= {each.name: amended(each, battery=meanings[each.name].battery) for each in named}
    every = filter(None, (default, *reversed(books)))
    na = {name: codes for book in every for name, codes in book.cleaning.na.items()}
    return replace(books[0], meanings=meanings, cleaning=replace(books[0].cleaning, na=na))


def _read(source: Source, first: Distinct, wanted: Wanted, overrides: Overrides) -> Draft:
    """From the first rows; and again from all of them, if those may hold other answers."""
    labels = (text for own in source.value_labels.values() for text in own.values())
    lexicon = words.of([*source.names, *source.labels.values(), *dict.fromkeys(labels)])
    headings, names = headings_of(source, lexicon), first.frame.columns

    def drafted(seen: Mapping[str, Frequencies]) -> Draft:
        columns = [overrides.column(seen[name], headings[name], lexicon, wanted) for name in names]
        return _drafted(columns, source, wanted.outcome)

    seen = frequencies(first, {}, source.decimal)
    draft = drafted(seen)
    usable = {wanted.outcome, *draft.of_kind(*NUMERIC, "multi", "empty")}
    if first.whole or not (
        unsure := [name for name in names if name in usable and seen[name].unsure]
    ):
        return draft
    # A field book is known by all its columns together, so those must have the same rows.
    again = [name for name in names if name in usable or name in wanted.named or not wanted.outcome]
    return drafted(seen | all_rows(replace(source, doubts={}), again, unsure))


def _read_as_field_book(draft: Draft) -> bool:
    """There a replicate is no rating, and test weight is no sampling weight."""
    roles = field_roles(pl.DataFrame({n: each.stored.cells for n, each in draft.columns.items()}))
    for name, role in roles.items():
        entry = draft.columns[name].meaning("category", KindReason.FIELD)
        if role in (FieldRole.TRAIT, FieldRole.DOSE):
            entry = amended(entry, kind="quantity")
        if role is FieldRole.TRAIT:
            end = good_end(name, draft.columns[name].lexicon)
            entry = amended(entry, better=end or "high", evidence="wording" if end else "assumed")
        draft.put(amended(draft.meanings[name] if entry.declared else entry, field_role=role.value))
    return bool(roles)


def _drafted(columns: Sequence[ColumnEvidence], source: Source, outcome: str | None) -> Draft:
    draft = Draft({each.name: each for each in columns}, *first_reading(columns, source))
    judge_numbers(draft)
    orders.take_unknown_scales(draft)
    orders.propose_orders(draft)
    orders.veto_orders(draft)
    for column in (each for each in columns if each.must_be_numbers):
        if (entry := draft.meanings[column.name]).kind not in (*NUMERIC, "empty"):
            draft.put(amended(entry, doubt=Doubt.UNUSABLE, doubted=(*column.seen.words,)[:2]))
    find_batteries(draft, outcome)
    return draft


def _labelled(
    draft: Draft, outcome: str | None, used: Sequence[str], given: Mapping[str, str]
) -> dict[str, Meaning]:
    """A column that is used need differ only from the others that are."""
    headings = {name: column.heading for name, column in draft.columns.items()}
    lexicon = next(iter(draft.columns.values())).lexicon
    batteries = grouped((e.battery, name) for name, e in draft.meanings.items() if e.battery)
    short = short_labels(headings, batteries.values(), lexicon, outcome)
    labels = distinct(short, headings, lexicon)
    labels |= distinct({name: short[name] for name in used}, headings, lexicon) | {**given}
    return {
        name: amended(each, label=labels[name], question=given.get(name, each.question))
        for name, each in draft.meanings.items()
    }


def _stray_text(entry: Meaning, said: Mapping[str, int], rows: int) -> list[str]:
    """What people wrote in. A few words may be a mistyped answer, unless all answers are known."""
    written = [word for word, cells in said.items() if is_free_text(word, cells)]
    rare = [word for word, cells in said.items() if is_stray(word, cells) and word not in written]
    if sum(said[word] for word in rare) >= LEAST_FOR_AN_ANSWER + MOST_STRAY * rows:
        return written
    if not (entry.worded or entry.declared):  # among amounts, a phrase with no figure is no amount
        phrases = [word for word in rare if " " in word and not any(map(str.isdecimal, word))]
        return written + (phrases if entry.kind == "quantity" else [])
    answers = entry.answers.values()
    return written + [w for w in rare if any(map(str.isalpha, w)) and not resembles(w, answers)]


def _widened(entry: Meaning, extremes: Sequence[float]) -> Meaning:
    """The codebook may not have seen every row."""
    if entry.ends is None:
        return entry
    return amended(entry, ends=(min(*entry.ends, *extremes), max(*entry.ends, *extremes)))
