"""The user's file, read once for all its traits and trials."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from regprism.errors import Fix, InputError
from regprism.numerics import Bools, Floats, Ints
from regprism.options.by_column import Cell
from regprism.options.columns import Flagged
from regprism.options.trials import FieldOptions
from regprism.options.values import Filter
from regprism.prose import counted, listed, quoted
from regprism.reading import cells
from regprism.reading.names import find, folded, in_natural_order, match
from regprism.reading.source import InMemory, Source
from regprism.rows.cleaning import Cleaning
from regprism.rows.collecting import CleanRows, read_rows
from regprism.rows.segments import JOINER
from regprism.rows.where import condition_of
from regprism.trials.book.names import checks_among, fillers_among, look_alikes
from regprism.trials.book.plots import read_plots, refusing_times
from regprism.trials.book.roles import Roles

LOST_PLOT_CODES = frozenset({-9, -99, -999, -9999})
ONTOLOGY_ID = re.compile(r"\s*\|\s*[A-Za-z]\w*:\d+$")  # as in "plant height|CO_334:0000018"
MOST_GROUPS = 100  # of a column that is offered as `by` or `block`


@dataclass(frozen=True)
class FieldBook:
    source: Source
    roles: Roles
    cleaning: Cleaning
    plots: pl.DataFrame  # as from `read_plots`
    positions: Ints  # of its rows in the source
    names: Mapping[str, list[str]]  # of the entries, factors and blocks, by key, in natural order
    doses: Mapping[str, Floats]  # the names as numbers, of the factors that are all numbers
    traits: Mapping[str, Floats | InputError]  # one that cannot be read spoils no other
    checks: list[str]
    lower_is_better: list[str]  # traits; in a long field book, segments
    notes: list[str]

    @classmethod
    def read(cls, source: Source, options: FieldOptions) -> "FieldBook":
        roles = Roles.of(source, options)
        cleaning = Cleaning.of(source, options, [*roles.traits, *roles.covariates])
        read = read_plots(source, cleaning, roles)
        plots, notes = read.frame, read.notes
        traits: dict[str, Floats | InputError] = {}
        for name in roles.traits:
            try:
                traits[name], said = _trait(source, cleaning, name)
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
        marked = partial(_marked, source, cleaning, read)
        checks = checks_among(names["entry"], options.checks, marked)
        lower = _lower_is_better(options.lower_is_better, source, roles, plots["segment"])
        return cls(
            source,
            roles,
            cleaning,
            plots,
            read.positions,
            names,
            doses,
            traits,
            checks,
            lower,
            notes,
        )

    @property
    def entries(self) -> list[str]:
        return self.names["entry"]

    @cached_property
    def fillers(self) -> list[str]:
        return [] if self.roles.factors else fillers_among(self.entries, self.checks)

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
            _refuse_lost_plot_codes(trait, whole[rows], self.cleaning)
            return whole[rows]
        raw = self.source.collect([trait])
        if len(rows) == self.plots.height or raw[trait].dtype != pl.String:
            raise whole
        own = InMemory(names=(trait,), frame=raw[self.positions[rows]])
        return _trait(own, replace(self.cleaning, where=()), trait)[0]

    def sown(self, rows: pl.Series, trait: str) -> pl.DataFrame:
        """Those rows of `plots`, with the trait in `y`."""
        y = pl.Series(self.values(trait, rows.to_numpy()), nan_to_null=True)
        return self.plots[rows].with_columns(y=y)

    def is_lower_better(self, trait: str, row: int) -> bool:
        segment = (self.plots["segment"][row] or "").split(JOINER)
        return not {*map(folded, self.lower_is_better)}.isdisjoint(map(folded, [trait, *segment]))

    def separating(self, rows: Ints, groups: Ints) -> list[str]:
        """The unused columns of a few values that tell apart the rows within each group."""
        roles = self.roles
        used = {*roles.traits, *roles.described.values(), *(roles.by.columns if roles.by else ())}
        free = self.source.peek([name for name in self.source.names if name not in used])
        if free.height <= self.positions[rows].max():
            return []
        counts = {}
        for column in free[self.positions[rows]]:
            values = column.alias("value")
            parted = pl.DataFrame([values, pl.Series(groups)]).n_unique() == len(rows)
            if parted and values.n_unique() <= min(MOST_GROUPS, len(rows) / 2):
                counts[column.name] = values.n_unique()
        return sorted(counts, key=counts.__getitem__)


def _amounts(levels: list[str], decimal: str) -> dict[str, float]:
    """Least first, if they are all different numbers."""
    values = cells.numbers(pl.Series(levels, dtype=pl.String), decimal).to_numpy()
    if not np.isfinite(values).all() or len(set(values)) < len(values):
        return {}
    return {levels[k]: values[k] for k in np.argsort(values)}


def _trait(source: Source, cleaning: Cleaning, name: str) -> tuple[Floats, list[str]]:
    read = read_rows(source, cleaning, [name])
    values = refusing_times(read.frame[name]).to_numpy()
    _refuse_lost_plot_codes(name, values, cleaning)
    return values, read.notes


def _refuse_lost_plot_codes(name: str, values: Floats, cleaning: Cleaning) -> None:
    """Field books mark a lost plot with -9, which must not be averaged in."""
    negative = set(values[values < 0].tolist())
    if negative and negative <= LOST_PLOT_CODES and name not in cleaning.recode:
        codes = sorted(map(int, negative))
        raise InputError(
            f'"{name}" is {listed(codes, joiner="or")} in '
            f"{counted(int(np.sum(values < 0)), 'plot')}, and never negative otherwise.",
            Fix("That marks a lost plot", {"na": {name: codes}}),
            Fix("That is a real value", {"recode": {name: {code: code for code in codes}}}),
            column=name,
        )


def _marked(
    source: Source, cleaning: Cleaning, plots: CleanRows, column: str, values: Sequence[Cell]
) -> list[str]:
    """The entries that have one of `values` in that column."""
    name = find(column, source.names)
    asked = replace(cleaning, where=[condition_of(Filter(name, "=", tuple(values)), source)])
    raw = source.collect([name])
    if not (held := asked.kept(raw)).any():
        present = cleaning.text(raw[name]).drop_nulls().unique(maintain_order=True)
        raise InputError(
            f'`checks` names {quoted(values, joiner="or")} in "{name}", which holds '
            f"{quoted(present)}.",
            column=name,
        )
    return in_natural_order(
        plots.frame["entry"].filter(held[plots.positions]).drop_nulls().unique()
    )


def _lower_is_better(
    given: Flagged, source: Source, roles: Roles, segments: pl.Series
) -> list[str]:
    if given.outcomes:
        return roles.traits
    if not given.columns:
        return []
    named = {part for segment in segments.drop_nulls().unique() for part in segment.split(JOINER)}
    return match(given.columns, list(dict.fromkeys([*source.names, *sorted(named)])))


def _without_ontology(name: str) -> str:
    """
    >>> _without_ontology("mosaic severity|month 10|COMP:0000260")
    'mosaic severity, month 10'
    """
    short, found = ONTOLOGY_ID.subn("", name)
    return short.replace("|", ", ") if found and short else name
