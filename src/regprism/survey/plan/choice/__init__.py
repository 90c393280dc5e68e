"""Which column plays which part, and how each is to be read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from regprism.codebook.book import Codebook
from regprism.codebook.bookkeeping import may_keep_books, previews
from regprism.codebook.labels import short_labels
from regprism.codebook.meaning import NUMERIC
from regprism.errors import Fix, InputError
from regprism.options.columns import Grouper
from regprism.options.surveys import SurveyOptions
from regprism.options.values import Filter
from regprism.prose import quoted
from regprism.reading.names import find, folded, match
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning, codes_by_column
from regprism.rows.segments import Segmenting
from regprism.survey.plan.choice.defaults import by_default, unused_design
from regprism.survey.plan.choice.doubts import refuse_doubts
from regprism.survey.plan.choice.notes import coding_notes
from regprism.survey.plan.grid import RESPONDENT, Stacked
from regprism.survey.plan.reader import Reader

MAX_TERMS = 1000


def choose(
    source: Source,
    y: str,
    options: SurveyOptions,
    controls: Sequence[str],
    between: Grouper | None,
    outcomes: Sequence[str] = (),
) -> tuple[Reader, list[str]]:
    """The reader for `y`, one of a call's `outcomes`, and notes on what it decided."""
    names, x = source.names, options.x
    outcome = source.grid.outcome if isinstance(source, Stacked) else find(y, names)
    options, notes = _with_the_files_own(source, options, [outcome, *x])
    parts, taken = _design(source, options), parts_played(source, options, between)
    if outcome in taken:
        raise InputError(f'"{outcome}" cannot be both the outcome and {taken[outcome]}.')
    taken[outcome] = "the outcome"
    if isinstance(source, Stacked):
        parts.setdefault("cluster", RESPONDENT)
    held, excluded = match(controls, names, taken), match(options.exclude, names)
    passed_over = {*taken, *held, *excluded, *outcomes}
    if x:
        drivers = [name for name in match(x, names, passed_over) if name not in excluded]
    else:
        offered = source.grid.drivers if isinstance(source, Stacked) else names
        drivers = [name for name in offered if name not in passed_over]
    chosen = bool(x) or isinstance(source, Stacked)
    needed = [outcome, *held, *(drivers if chosen else ())]
    unused = [name for name in names if may_keep_books(name) and name not in taken]
    looked_at = list(dict.fromkeys([*needed, *drivers, *unused]))
    book = Codebook.of(source, looked_at, options, needed, outcome, held, options.levels == "nps")
    if not chosen:
        asked = match(options.categorical, names, taken)
        drivers = by_default(book, drivers, outcome, asked, notes)
    if not drivers and book.meanings[outcome].kind == "empty":
        raise InputError(f'There are no rows with an outcome in "{outcome}".', column=outcome)
    _check_drivers(drivers, held, taken, parts)
    measured = [outcome, *drivers, *held]
    refuse_doubts(book, outcome, drivers, held)

    short = short_labels({name: book.labels[name] for name in measured}, outcome)
    meanings = {name: replace(book.meanings[name], label=short[name]) for name in measured}
    given = Cleaning.of(source, options, measured)
    counted = [name for name in measured[1:] if not book.spares(name)]
    not_used = codes_by_column(options.not_applicable, source, counted)
    na = {**given.na, **{name: book.cleaning.na.get(name, ()) for name in measured}}
    na[outcome] = [*na[outcome], *not_used.pop(outcome, ())]
    recode = {
        **given.recode,
        **{name: each.recode for name, each in meanings.items() if each.recode},
    }
    typed = set(map(folded, [*x, *controls]))
    reader = Reader(
        cleaning=replace(given, na=na, recode=recode),
        meanings=meanings,
        outcome=outcome,
        drivers=(*drivers, *held),
        controls=frozenset(held),
        named=frozenset(name for name in measured if folded(name) in typed),
        categorical=frozenset(
            name for name in measured[1:] if meanings[name].kind not in (*NUMERIC, "multi", "empty")
        ),
        not_applicable={name: codes for name, codes in not_used.items() if name in meanings},
        scale={name: ends for name, ends in book.scale.items() if name in meanings},
        weights=parts.get("weights") or parts.get("probability"),
        inverse_weights="probability" in parts,
        cluster=parts.get("cluster"),
        strata=parts.get("strata"),
        by=Segmenting.of(options.by, source, between),
    )
    return reader, [*notes, *coding_notes(book, reader, given), *unused_design(book, reader)]


def parts_played(source: Source, options: SurveyOptions, between: Grouper | None) -> dict[str, str]:
    """The columns of the design and of the segments, each with the option that names it."""
    by = Segmenting.of(options.by, source, between)
    parts = {name: f"`{part}`" for part, name in _design(source, options).items()}
    parts |= dict.fromkeys(by.columns if by else (), "`by`")
    return parts | ({by.columns[-1]: "`between`"} if by and by.waves else {})


def _design(source: Source, options: SurveyOptions) -> dict[str, str]:
    asked = {
        "weights": options.weights,
        "probability": options.probability,
        "cluster": options.cluster,
        "strata": options.strata,
    }
    return {part: find(name, source.names) for part, name in asked.items() if isinstance(name, str)}


def _with_the_files_own(
    source: Source, options: SurveyOptions, asked: Sequence[str]
) -> tuple[SurveyOptions, list[str]]:
    """The options, with the weight that the file names and without a survey tool's previews."""
    notes = []
    if options.weights is True and not source.weight:
        raise InputError("`weights` takes the name of a column: this file names none itself.")
    unweighted = options.weights in (None, True) and options.probability is None
    if source.weight and unweighted and folded(source.weight) not in map(folded, asked):
        options = options.but(weights=source.weight)
        notes.append(f'Weighted by "{source.weight}", as the file is; `weights=False` does not.')
    for name, values in previews(source).items():
        if all(folded(name) != folded(each.column) for each in options.where):
            options = options.but(where=(*options.where, Filter(name, "!=", tuple(values))))
            notes.append(
                f'Left out the previews of the survey, whose "{name}" is {quoted(values)}.'
            )
    return options, notes


def _check_drivers(
    drivers: list[str], controls: list[str], taken: Mapping[str, str], parts: Mapping[str, str]
) -> None:
    if not drivers:
        raise InputError("There is no driver to analyse. Name the drivers' columns with `x`.")
    if len(drivers) + len(controls) > MAX_TERMS:
        raise InputError(
            f"There are {len(drivers):,} drivers; at most {MAX_TERMS:,} can be fitted."
        )
    roles = {n: part for n, part in taken.items() if n != parts.get("strata")}
    for name in filter(roles.__contains__, controls):
        raise InputError(f'"{name}" is {roles[name]}, so it cannot also be a control.')
    roles |= dict.fromkeys(controls, "a control")
    for name in filter(roles.__contains__, drivers):
        raise InputError(
            f'"{name}" is {roles[name]}, so it cannot also be a driver.',
            Fix("Leave it out of the drivers", {"exclude": [name]}),
            column=name,
        )
