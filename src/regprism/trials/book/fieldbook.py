"""The user's file, read once for all its traits and trials."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from regprism import words
from regprism.errors import InputError
from regprism.numerics import Bools, Floats, Ints
from regprism.options.columns import Grouper
from regprism.options.trials import FieldOptions
from regprism.prose import counted, quoted
from regprism.reading import cells
from regprism.reading.names import in_natural_order
from regprism.reading.source import InMemory, Source, unnamed
from regprism.rows.cleaning import Cleaning
from regprism.rows.collecting import read_rows
from regprism.rows.segments import JOINER, Segmenting
from regprism.trials.book.by_trait import ByTrait, directions_of, with_implied_directions
from regprism.trials.book.names import fillers_among, look_alikes
from regprism.trials.book.plots import read_plots
from regprism.trials.book.roles import BookRoles
from regprism.trials.book.values import read_trait, refuse_lost_plot_codes

ONTOLOGY_ID = re.compile(r"\s*\|\s*[A-Za-z]\w*:\d+$")  # as in "plant height|CO_334:0000018"
MOST_GROUPS = 100  # of a column that is offered as `by` or `block`


@dataclass(frozen=True, kw_only=True)
class FieldBook:
    source: Source
    options: FieldOptions
    roles: BookRoles
    cleaning: Cleaning
    plots: pl.DataFrame  # as from `read_plots`
    positions: Ints  # of its rows in the source
    names: Mapping[str, list[str]]  # of the entries, factors and blocks, by key, in natural order
    doses: Mapping[str, Floats]  # the names as numbers, of the factors that are all numbers
    traits: Mapping[str, Floats | InputError]  # one that cannot be read spoils no other
    notes: list[str]
    checks: list[str] = field(default_factory=list)
    families: Mapping[str, str] = field(default_factory=dict)  # by entry, if it has one
    inspected: dict[tuple[str, str], Any] = field(default_factory=dict, init=False)  # `Trait.of`

    @classmethod
    def read(
        cls, source: Source, options: FieldOptions, places: Sequence[Grouper] = ()
    ) -> "FieldBook":
        """`places` tell trials apart, as `by` does. `read_field_book` completes it."""
        roles = BookRoles.of(source, options.but(by=(*places, *options.by)))
        cleaning = Cleaning.of(source, options, [*roles.traits, *roles.covariates])
        read = read_plots(source, cleaning, roles)
        plots, notes = read.frame, read.notes
        traits: dict[str, Floats | InputError] = {}
        for name in roles.traits:
            try:
                traits[name], said = read_trait(source, cleaning, name)
                notes += said
            except InputError as error:
                traits[name] = error
        keys = dict.fromkeys(["entry", *roles.naming])
        names = {key: in_natural_order(set(plots[key].to_list()) - {None}) for key in keys}
        doses = {}
        for key, column in zip(roles.treatment_keys, roles.treatments, strict=False):
            amounts = _amounts(names[key], cleaning.decimal) if column in roles.factors else {}
            if amounts:
                names[key], doses[key] = list(amounts), np.array(list(amounts.values()))
            if alike := look_alikes(names[key]):
                notes.append(
                    f'In "{column}", {quoted(alike)} differ only in case or punctuation, and are '
                    "kept apart. If they are the same, spell them one way, or use `recode`."
                )
        if unplaced := plots["segment"].null_count():
            notes.append(f'Left out {counted(unplaced, "plot")} without "{roles.by}".')
        return cls(
            source=source,
            options=options,
            roles=roles,
            cleaning=cleaning,
            plots=plots,
            positions=read.positions,
            names=names,
            doses=doses,
            traits=traits,
            notes=notes,
        )

    @property
    def entries(self) -> list[str]:
        return self.names["entry"]

    @cached_property
    def fillers(self) -> list[str]:
        return [] if self.roles.factors else fillers_among(self.entries, self.checks, self.lexicon)

    def is_filler(self, entry: Floats) -> Bools:
        """By the entries' `numbers`."""
        return np.isin(entry, [self.entries.index(name) for name in self.fillers])

    @cached_property
    def labels(self) -> dict[str, str]:
        """What a report calls each trait and treatment."""
        columns = [*self.roles.traits, *self.roles.treatments]
        full = {name: self.source.labels.get(name) or name for name in columns}
        short = {name: _without_ontology(label) for name, label in full.items()}
        counts = Counter(short.values())
        return {name: label if counts[label] == 1 else full[name] for name, label in short.items()}

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """By key, with NaN for a gap. A name is its place in `names`."""
        measured = ("row", "col", *self.roles.covariate_keys)
        numbers: dict[str, Floats] = {key: self.plots[key].to_numpy() for key in measured}
        for key, names in self.names.items():
            places = {name: place for place, name in enumerate(names)}
            numbers[key] = np.array(list(map(places.get, self.plots[key].to_list())), float)
        return numbers

    @cached_property
    def trials(self) -> dict[str, pl.Series]:
        """The rows of `plots` in each segment, or all of them under an empty name."""
        by = self.roles.by
        trials = by.rows(self.plots["segment"]) if by else {"": self.every_row}
        if not any(map(len, trials.values())):
            lacking = f'has a value in "{by}"' if self.plots.height else "is in the data"
            raise InputError(f"No plot {lacking}.")
        return trials

    @property
    def every_row(self) -> pl.Series:
        return pl.Series(np.arange(self.plots.height))

    @cached_property
    def is_one_field(self) -> bool:
        """Whether the segments lie side by side, with no position in two of them."""
        places = self.plots.select("segment", "row", "col").unique()
        return not places.null_count().sum_horizontal().item() and (
            places.height == places.n_unique(["row", "col"])
        )

    def values(self, trait: str, rows: Ints) -> Floats:
        """In a long field book each segment is a trait, so words in one spoil no other."""
        whole = self.traits[trait]
        if not isinstance(whole, InputError):
            refuse_lost_plot_codes(trait, whole[rows], self.cleaning)
            return whole[rows]
        raw = self.source.collect([trait])
        if len(rows) == self.plots.height or raw[trait].dtype != pl.String:
            raise whole
        own = InMemory(names=(trait,), frame=raw[self.positions[rows]])
        return read_trait(own, replace(self.cleaning, where=()), trait, self.positions[rows] + 1)[0]

    def text(self, column: str) -> pl.Series:
        """Any column of the source, by plot."""
        return unnamed(read_rows(self.source, self.cleaning, [], [column]).frame[column])

    @property
    def unused(self) -> list[str]:
        """The columns that no option names."""
        roles = self.roles
        used = {*roles.traits, *roles.described.values(), *(roles.by.columns if roles.by else ())}
        return [name for name in self.source.names if name not in used]

    @cached_property
    def lexicon(self) -> words.Lexicon:
        return words.of(self.source.names)

    @property
    def is_long(self) -> bool:
        """Whether each row holds one of several traits, which `by` names."""
        return self.long_traits is not None

    @cached_property
    def directions(self) -> ByTrait[int]:
        options = self.options
        said = directions_of(options.lower_is_better, options.higher_is_better, self.trait_names)
        return with_implied_directions(said, options, self.trait_names)

    def is_lower_better(self, trait: str, row: int) -> bool:
        segment = (self.plots["segment"][int(row)] or "").split(JOINER)
        return self.directions.get(*segment, trait) == -1

    def sets_aside(self, row: int, impossible: bool) -> bool:
        """Whether `set_aside` takes a doubtful value."""
        asked = self.options.set_aside
        if asked.level == "suspect" or (asked.level == "impossible" and impossible):
            return True
        return int(self.positions[row]) + 1 in asked.records

    @property
    def inferred(self) -> dict[str, str | None]:
        """For a job: records mean nothing in another file."""
        asked = self.options.set_aside
        level = None if asked.level == "none" else asked.level
        return {"set_aside": level} if asked.records else {}

    def separating(self, rows: Ints, groups: Ints) -> list[str]:
        """The unused columns of a few values that tell apart the rows within each group."""
        free = self.source.peek(self.unused)
        if free.height <= self.positions[rows].max():
            return []
        counts = {}
        for column in free[self.positions[rows]]:
            values = column.alias("value")
            parted = pl.DataFrame([values, pl.Series(groups)]).n_unique() == len(rows)
            if parted and values.n_unique() <= min(MOST_GROUPS, len(rows) / 2):
                counts[column.name] = values.n_unique()
        return sorted(counts, key=counts.__getitem__)

    @cached_property
    def long_traits(self) -> pl.Series | None:
        """In a long field book, the trait that each row holds, as `by` names it."""
        by, says = Segmenting.of(self.options.by, self.source), self.lexicon.mentions
        if not by:
            return None
        traits = [grouper for grouper in self.options.by if says(grouper.column, "trait")]
        if not (traits or any(says(name, "value") for name in self.roles.traits)):
            return None
        naming = Segmenting.of(traits, self.source) or by
        return naming.read(self.source, self.cleaning)[self.positions].fill_null("")

    @cached_property
    def trait_names(self) -> list[str]:
        """All that an option may call a trait, be it one that `where` leaves out."""
        by = self.roles.by
        segments = by.read(self.source, self.cleaning).drop_nulls().unique() if by else ()
        parts = {part for segment in segments for part in segment.split(JOINER)} - {""}
        return list(dict.fromkeys([*self.source.names, *sorted(parts)]))

    def said_of(self, column: str) -> str:
        """What the file says of it. A label that the user gives changes no number."""
        label = "" if column in self.source.renamed else self.source.labels.get(column, "")
        return f"{column} {label or ''}"

    def long_name(self, row: int) -> str:
        return "" if self.long_traits is None else str(self.long_traits[int(row)]).lower()


def _amounts(levels: list[str], decimal: str) -> dict[str, float]:
    """Least first, if they are all different numbers."""
    values = cells.numbers(pl.Series(levels, dtype=pl.String), decimal).to_numpy()
    if not np.isfinite(values).all() or len(set(values)) < len(values):
        return {}
    return {levels[k]: values[k] for k in np.argsort(values)}


def _without_ontology(name: str) -> str:
    """
    >>> _without_ontology("mosaic severity|month 10|COMP:0000260")
    'mosaic severity, month 10'
    """
    short, found = ONTOLOGY_ID.subn("", name)
    return short.replace("|", ", ") if found and short else name
