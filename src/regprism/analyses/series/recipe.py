"""What is analysed: a field book, and the site and year of each of its trials."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from regprism import words
from regprism.analyses.series.options import SeriesOptions
from regprism.errors import Fix, InputError
from regprism.options.columns import Grouper
from regprism.prose import quoted
from regprism.reading.names import find, folded, in_natural_order
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning
from regprism.rows.collecting import read_rows
from regprism.rows.segments import JOINER, Segmenting
from regprism.runner import EVERYONE
from regprism.trials import FieldBook, read_field_book

ROLES = ("site", "year", "trial")
SHORT_NAME = 8  # a trial's own name, if longer, stands without its site and year
MAX_ENTRIES = 20_000
MAX_TRIALS = 500
MAX_CELLS = 2_500_000


@dataclass(frozen=True)
class Environment:
    key: str  # the values of the columns that name it, joined and in lower case
    name: str
    site: str | None
    year: str | None
    segment: str
    rows: pl.Series  # of the book's plots


@dataclass(frozen=True)
class Naming:
    """The columns that name an entry and a trial. `predict` replays it."""

    entry: str
    places: Mapping[str, Segmenting]  # those of "site", "year" and "trial" that are in use
    cleaning: Cleaning


@dataclass(frozen=True)
class Season:
    book: FieldBook
    naming: Naming
    trials: list[Environment]
    weights: pl.Series | None  # of a table of means, row by row
    by: Segmenting | None
    notes: list[str]

    @classmethod
    def read(cls, source: Source, options: SeriesOptions) -> "Season":
        asked = zip(ROLES, (options.site, options.year, options.trial), strict=True)
        roles = {role: Segmenting.of(groupers, source) for role, groupers in asked}
        places = {role: each for role, each in roles.items() if each}
        if not places:
            raise InputError("Name the columns that tell the trials apart, with `site` and `year`.")
        entry, cleaning = find(options.entry, source.names), Cleaning.of(source, options, [])
        positions = read_rows(source, cleaning, [], [entry]).positions
        names = {role: each.read(source, cleaning)[positions] for role, each in places.items()}
        notes = []
        for column in _trial_columns(source.names):
            if "trial" not in places and (found := Segmenting.of([Grouper(column)], source)):
                own = found.read(source, cleaning)[positions]
                if _divides(own, pl.DataFrame(names)):
                    places["trial"], names["trial"] = found, own
                    notes.append(f'"{column}" tells apart trials that share a place and time.')
        by = Segmenting.of(options.by, source)
        groupers = [grouper for each in places.values() for grouper in each.groupers]
        book = read_field_book(source, options, groupers)
        segments = by.read(source, cleaning)[positions] if by else None
        trials = _without(_trials(book, names, segments), options.leave_out, notes)
        trials = _without_copies(book, trials, notes)
        _check_size(len(book.entries), len({trial.name for trial in trials}))
        weight = None
        if options.weights is not None:
            name = find(options.weights, source.names)
            weight = read_rows(source, cleaning, [name]).frame[name]
        return cls(book, Naming(entry, places, cleaning), trials, weight, by, book.notes + notes)

    def trials_by_segment(self, segmented: bool) -> dict[str, list[Environment]]:
        if segmented:
            names = in_natural_order({trial.segment for trial in self.trials})
            return {name: [each for each in self.trials if each.segment == name] for name in names}
        if len({trial.key for trial in self.trials}) < len(self.trials):
            raise InputError(f'"{self.by}" divides the trials themselves, as traits would.')
        return {EVERYONE: self.trials}


def _trial_columns(names: Sequence[str]) -> list[str]:
    """Those that are called as trial, studyName or expt_id are."""
    nouns = "|".join(map(re.escape, words.ENGLISH.phrases("trial")))
    return [name for name in names if re.fullmatch(f"(?i)({nouns})[ _.]?(name|id)?", name)]


def _divides(trial: pl.Series, places: pl.DataFrame) -> bool:
    both = places.with_columns(trial=trial).select(pl.all().str.to_lowercase())
    return not trial.has_nulls() and both.n_unique() > both.drop("trial").n_unique()


def _trials(
    book: FieldBook, names: Mapping[str, pl.Series], segments: pl.Series | None
) -> list[Environment]:
    """Each is called by its site and year or, where those are shared, by its own name."""
    firsts = [rows[0] for rows in book.trials.values()]

    def spelled(column: pl.Series | None) -> list[str]:
        first: dict[str, str] = {}
        if column is None:
            return [""] * len(firsts)
        return [first.setdefault(name.lower(), name) for name in column[firsts]]

    named = list(zip(*(spelled(names.get(role)) for role in ROLES), strict=True))
    places = Counter((site, year) for site, year, _ in set(named))
    owners = Counter(own for _, _, own in set(named))
    trials = []
    for parts, segment, rows in zip(named, spelled(segments), book.trials.values(), strict=True):
        site, year, own = parts
        name = " ".join(filter(None, parts if places[site, year] > 1 else (site, year))) or own
        if places[site, year] > 1 and owners[own] == 1 and len(own) > SHORT_NAME:
            name = own
        key = JOINER.join(filter(None, parts)).lower()
        trials.append(Environment(key, name, site or None, year or None, segment, rows))
    return trials


def _without(
    trials: list[Environment], unwanted: Sequence[str], notes: list[str]
) -> list[Environment]:
    known = {folded(trial.name): trial.name for trial in trials}
    if unknown := [name for name in unwanted if folded(name) not in known]:
        raise InputError(
            f"`leave_out` names {quoted(unknown)}, but the trials are {quoted(known.values())}.",
            Fix(
                "Leave out the others alone",
                {"leave_out": [name for name in unwanted if name not in unknown] or None},
                replaces=True,
            ),
        )
    if gone := [known[folded(name)] for name in unwanted]:
        notes.append(f"Left out as asked: {quoted(gone, most=50)}.")
    return [trial for trial in trials if trial.name not in gone]


def _without_copies(
    book: FieldBook, trials: list[Environment], notes: list[str]
) -> list[Environment]:
    """A trial whose every row stands twice was pasted twice. Copies would pass for precision."""
    traits = [values for values in book.traits.values() if not isinstance(values, InputError)]
    columns = [*book.numbers.values(), *traits]
    rows = pl.DataFrame({str(k): column for k, column in enumerate(columns)})
    hashes, kept, copied = rows.hash_rows(), [], []
    for trial in trials:
        own = hashes[trial.rows]
        has_values = any(not np.isnan(values[trial.rows.to_numpy()]).all() for values in traits)
        if has_values and own.is_duplicated().all():
            copied.append(trial.name)
            trial = replace(trial, rows=trial.rows.filter(own.is_first_distinct()))
        kept.append(trial)
    if copied:
        notes.append(f"Every row of {quoted(copied)} is repeated exactly, so each is counted once.")
    return kept


def _check_size(entries: int, trials: int) -> None:
    if entries > MAX_ENTRIES or trials > MAX_TRIALS or entries * trials > MAX_CELLS:
        raise InputError(
            f"The series has {entries:,} entries in {trials:,} trials. The limits are "
            f"{MAX_ENTRIES:,} entries, {MAX_TRIALS} trials, and {MAX_CELLS:,} for their product. "
            "Keep fewer years or entries with `where`."
        )
