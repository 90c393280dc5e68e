"""What only the user can say of a field book. All of it is asked at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from regprism import words
from regprism.errors import Fix, InputError, Problem
from regprism.numerics import Bools, Floats
from regprism.options.columns import Grouper
from regprism.options.trials import FieldOptions
from regprism.options.values import Filter
from regprism.prose import counted, grouped, listed, quoted
from regprism.reading.names import find, folded, in_natural_order
from regprism.reading.source import Source, unnamed
from regprism.rows.segments import JOINER
from regprism.rows.where import condition_of
from regprism.trials.book.by_trait import ByTrait, traits_called
from regprism.trials.book.fieldbook import FieldBook
from regprism.trials.book.names import checks_among, slips_among
from regprism.words import good_end

MANY_BLANKS, FEWEST_BLANKS = 0.1, 5  # of the plots: more than are usually lost


def read_field_book(
    source: Source, options: FieldOptions, places: Sequence[Grouper] = ()
) -> FieldBook:
    """With its checks, families and zeros. `places` tell trials apart, as `by` does."""
    book = FieldBook.read(source, options, places)
    _refuse_unknown_records(book)
    _refuse_unknown_traits(book)
    checks, about_checks = _checks(book)
    traits, about_blanks = _with_zeros(book)
    if questions := [*_good_ends(book), *about_blanks, *about_checks, *_mistyped_names(book)]:
        raise InputError.of(questions)
    families = {}
    if options.family is not None:
        families = _families(book, find(options.family, source.names))
    return replace(book, checks=checks, families=families, traits=traits)


def _good_ends(book: FieldBook) -> Iterator[Problem]:
    traits = {
        name: book.said_of(name)
        for name in book.roles.traits
        if book.is_long or not isinstance(book.traits[name], InputError)
    }
    directions = book.directions  # a contradiction is refused even where nothing is ranked
    if book.long_traits is not None and not any(map(directions.get, traits)):
        segments = book.long_traits.unique(maintain_order=True)
        traits |= {part: part for segment in segments for part in segment.split(JOINER)}
    if book.roles.treatments:
        yield from _ask_good_ends(traits, directions, book.lexicon)


def _with_zeros(book: FieldBook) -> tuple[dict[str, Floats | InputError], list[Problem]]:
    """The traits, with 0 for the blanks that mean it. A trial with no value has no zeros."""
    blanks = ByTrait.of(book.options.blanks, book.source.names)
    traits, doubtful = dict(book.traits), {}
    for name, values in book.traits.items():
        if isinstance(values, InputError) or not np.isnan(values).any():
            continue
        blank = unnamed(book.source.collect([name])[name]).is_null().to_numpy()[book.positions]
        blank = blank & ~np.isnan(book.numbers["entry"])
        for rows in (own.to_numpy() for own in book.trials.values()):
            blank[rows] &= not np.isnan(values[rows]).all()
        if blanks.get(name) == "zero":
            traits[name] = np.where(blank, 0.0, values)
            book.notes.append(f'Took {counted(blank.sum(), "blank")} in "{name}" as 0.')
        elif not blanks.get(name) and _may_hide_zeros(name, values, blank, book.lexicon):
            doubtful[name] = int(blank.sum())
    return traits, list(_ask_blanks(doubtful, blanks))


def _checks(book: FieldBook) -> tuple[list[str], list[Problem]]:
    if not book.options.checks:
        return [], []
    doubtful: list[str] = []

    def marked(mark: Filter) -> list[str]:
        name = find(mark.column, book.source.names)
        asked = replace(book.cleaning, where=[condition_of(mark, book.source)])
        held, text = asked.kept(book.source.collect([name])), book.text(name)
        if not held.any():
            raise InputError(
                f'`checks` names {quoted(mark.values, joiner="or")} in "{name}", which holds '
                f"{quoted(text.drop_nulls().unique(maintain_order=True))}.",
                column=name,
            )
        is_marked = pl.Series(held[book.positions]).set(text.is_null(), None)
        doubtful.extend(_marked_in_part(book.plots, is_marked))
        return in_natural_order(book.plots["entry"].filter(is_marked).drop_nulls().unique())

    checks = checks_among(book.entries, book.options.checks, marked)
    named = checks_among(book.entries, book.options.checks, lambda _: [])
    return checks, list(_ask_checks(checks, [name for name in doubtful if name not in named]))


def _mistyped_names(book: FieldBook) -> Iterator[Problem]:
    """A slip would compete as an entry of its own, on the luck of one plot."""
    if not book.options.selects:
        return
    column, plots = book.roles.treatments[0], book.plots["entry"].drop_nulls()
    vouched = {folded(name) for name in book.cleaning.recode.get(column, {}).values()}
    slips = slips_among(dict(plots.value_counts().sort("entry").iter_rows()))
    doubtful = (pair for pair in slips.items() if folded(pair[0]) not in vouched)
    # `recode` ignores case, so it cannot keep apart names that differ in nothing else.
    by_kind = grouped((folded(slip) == folded(meant), (slip, meant)) for slip, meant in doubtful)
    for only_case, pairs in by_kind.items():
        alike = listed(f'"{slip}" like "{meant}"' for slip, meant in pairs)
        same = Fix("They are the same entries", {"recode": {column: dict(pairs)}})
        apart = Fix("They are other entries", {"recode": {column: {s: s for s, _ in pairs}}})
        yield Problem(
            f'In "{column}", some names look like others that have more plots: {alike}. Each would '
            "compete as an entry of its own."
            + " If they are other entries, rename them in the file."
            * only_case,
            column,
            (same,) if only_case else (same, apart),
        )


def _refuse_unknown_records(book: FieldBook) -> None:
    records = book.options.set_aside.records
    if unknown := records and sorted(records - set((book.positions + 1).tolist())):
        raise InputError(
            f"`set_aside` names the record {listed(unknown)}, which is not among the rows that "
            "are analysed. Records count the rows of the data from 1.",
            Fix("Set aside the impossible values", {"set_aside": "impossible"}),
        )


def _refuse_unknown_traits(book: FieldBook) -> None:
    """In `index` and `require`. A column that is not among the traits can join them."""
    traits = book.roles.traits if book.long_traits is None else book.trait_names
    for name, _ in book.options.index.named:
        traits_called(name, traits, "index", book.unused)
    for limit in book.options.require:
        traits_called(limit.trait, traits, "require", book.unused)


def _ask_good_ends(
    traits: Mapping[str, str], directions: ByTrait[int], lexicon: words.Lexicon
) -> Iterator[Problem]:
    """`traits` has what the file says of each. Some score a disease with 9 for clean."""
    harms = [
        name
        for name, said in traits.items()
        if directions.get(name) is None and good_end(said, lexicon) == "low"
    ]
    if not harms:
        return
    low, high = ([n for n, own in directions.named.items() if own == side] for side in (-1, 1))
    yield Problem(
        f"{quoted(harms)} {'speaks' if len(harms) == 1 else 'speak'} of harm. Which end is good?",
        harms[0],
        (
            Fix("Lower is better", {"lower_is_better": [*low, *harms]}),
            Fix("Higher is better", {"higher_is_better": [*high, *harms]}),
        ),
    )


def _may_hide_zeros(name: str, values: Floats, blank: Bools, lexicon: words.Lexicon) -> bool:
    """People who count lodged plants write nothing where there are none. Scores start at 1."""
    counts = values[~np.isnan(values)]
    if blank.sum() < max(FEWEST_BLANKS, MANY_BLANKS * (len(counts) + blank.sum())):
        return False
    return bool(counts.min() == 1 and not (counts % 1).any()) and not lexicon.mentions(
        name, "score"
    )


def _ask_blanks(
    counts: Mapping[str, int], blanks: ByTrait[Literal["zero", "missing"]]
) -> Iterator[Problem]:
    """`counts` has the blanks of each trait that `may_hide_zeros`."""
    if not counts:
        return
    found = listed(
        f'"{name}" is blank in {counted(count, "plot")}' for name, count in counts.items()
    )
    yield Problem(
        f"{found}, and is otherwise a count from 1. Does a blank mean 0?",
        next(iter(counts)),
        (
            Fix("A blank is 0", {"blanks": {**blanks.named, **dict.fromkeys(counts, "zero")}}),
            Fix(
                "A blank was not recorded",
                {"blanks": {**blanks.named, **dict.fromkeys(counts, "missing")}},
            ),
        ),
    )


def _marked_in_part(plots: pl.DataFrame, marked: pl.Series) -> list[str]:
    """The entries that are marked on some plots of a trial, and in no trial on all of them.

    `marked` is by plot, and null where the cell is blank: a mark may be written only once.
    """
    trial = pl.col("segment").str.to_lowercase()
    by_trial = plots.select("entry", trial, marked=marked).drop_nulls(["entry", "marked"])
    shares = by_trial.group_by("entry", "segment").agg(pl.col("marked").mean())
    most = shares.group_by("entry").agg(pl.col("marked").max())
    return in_natural_order(most.filter(pl.col("marked").is_between(0, 1, "none"))["entry"])


def _ask_checks(checks: Sequence[str], doubtful: Sequence[str]) -> Iterator[Problem]:
    if doubtful:
        sure = [name for name in checks if name not in doubtful]
        yield Problem(
            f"{counted(len(doubtful), 'entry is', 'entries are')} marked as a check on only some "
            f"plots of a trial: {quoted(doubtful)}. That changes what the others must beat.",
            fixes=(
                Fix("Take only those marked on all their plots", {"checks": sure}),
                Fix("These are checks too", {"checks": list(checks)}),
            ),
        )


def _families(book: FieldBook, column: str) -> dict[str, str]:
    """By entry, for those that have one."""
    pairs = pl.DataFrame({"entry": book.plots["entry"], "family": book.text(column)}).drop_nulls()
    pairs = pairs.unique(maintain_order=True)
    if (twice := pairs.filter(pl.col("entry").is_duplicated())).height:
        entry = twice["entry"][0]
        raise InputError(
            f'"{entry}" has more than one "{column}": '
            f"{quoted(twice.filter(entry=entry)['family'])}. Give each entry one family.",
            Fix("Go without families", {"family": None}),
            column=column,
        )
    return dict(pairs.iter_rows())
