"""The columns that a call names, and a reader that follows the codebook."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from regprism.codebook import NUMERIC, Codebook, RoleReason, Wanted, previews
from regprism.errors import Fix, InputError
from regprism.options.columns import Grouper
from regprism.options.surveys import SurveyOptions
from regprism.options.values import Filter
from regprism.prose import quoted
from regprism.reading.names import find, folded, match
from regprism.reading.source import Source
from regprism.rows.grid import RESPONDENT, Stacked
from regprism.rows.segments import Segmenting
from regprism.survey.plan.reader import Reader


def wanted_in(
    source: Source,
    outcome: str,
    options: SurveyOptions,
    controls: Sequence[str],
    between: Grouper | None,
    outcomes: Sequence[str],
) -> Wanted:
    """For `outcome`, one of a call's `outcomes`."""
    names, taken = source.names, parts_played(source, options, between)
    if outcome in taken:
        raise InputError(f'"{outcome}" cannot be both the outcome and {taken[outcome]}.')
    taken[outcome] = "the outcome"
    held, excluded = match(controls, names, taken), match(options.exclude, names)
    passed_over = dict.fromkeys(excluded, RoleReason.EXCLUDED)
    passed_over |= dict.fromkeys([*taken, *held, *outcomes], RoleReason.OTHER_PART)
    drivers = None
    if options.x:
        drivers = [name for name in match(options.x, names, passed_over) if name not in excluded]
    elif isinstance(source, Stacked):
        drivers = [name for name in source.grid.drivers if name not in passed_over]
    strata = _design(source, options).get("strata")
    _refuse_two_parts(drivers or [], held, {n: part for n, part in taken.items() if n != strata})
    categories = [name for name in match(options.categorical, names) if name not in passed_over]
    fixed = (each.column for each in options.where if each.sign == "=" and len(each.values) == 1)
    passed_over |= {find(name, names): RoleReason.FIXED for name in fixed}
    return Wanted(outcome, drivers, held, categories, passed_over)


def reader_of(
    book: Codebook,
    source: Source,
    options: SurveyOptions,
    controls: Sequence[str],
    between: Grouper | None,
) -> Reader:
    parts, typed = _design(source, options), set(map(folded, [*options.x, *controls]))
    outcome, *drivers = book.used
    return Reader(
        cleaning=book.cleaning,
        meanings={name: book.meanings[name] for name in book.used},
        outcome=outcome,
        drivers=tuple(drivers),
        controls=frozenset(book.controls),
        named=frozenset(name for name in drivers if folded(name) in typed),
        categorical=frozenset(
            name for name in drivers if book.meanings[name].kind not in (*NUMERIC, "multi", "empty")
        ),
        not_applicable=book.not_applicable,
        scale=book.scale,
        weights=parts.get("weights") or parts.get("probability"),
        inverse_weights="probability" in parts,
        cluster=parts.get("cluster", RESPONDENT if isinstance(source, Stacked) else None),
        strata=parts.get("strata"),
        by=Segmenting.of(options.by, source, between),
    )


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


def with_the_files_own(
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


def _refuse_two_parts(drivers: list[str], controls: list[str], taken: Mapping[str, str]) -> None:
    for name in filter(taken.__contains__, controls):
        raise InputError(f'"{name}" is {taken[name]}, so it cannot also be a control.')
    roles = {**taken, **dict.fromkeys(controls, "a control")}
    for name in filter(roles.__contains__, drivers):
        raise InputError(
            f'"{name}" is {roles[name]}, so it cannot also be a driver.',
            Fix("Leave it out of the drivers", {"exclude": [name]}),
            column=name,
        )


def refuse_lost_columns(source: Source, options: SurveyOptions) -> None:
    """Drivers that were spelled out with their kinds, as a job does, and that the file lacks."""
    spelled = {*dict(options.kinds.named), *options.categorical}
    lost = {n: why for n in options.x if n in spelled and (why := _unknown(n, source.names))}
    if not lost:
        return
    rest = options.with_columns(dict.fromkeys(lost))
    fixes = [Fix("Go on without", rest, replaces=True)] if rest.get("x") else []
    free = [name for name in source.names if name not in (*options.x, *options.y)]
    near = {name: found[0] for name in lost if (found := get_close_matches(name, free, 1))}
    if near:
        renamed = options.with_columns(dict.fromkeys(lost) | near)
        # A question that was made longer or shorter. Q7_4 is no new name for Q7_3.
        sure = all(" " in old and (old in new or new in old) for old, new in near.items())
        fixes.insert(0 if sure else 1, Fix(f"Take {quoted(near.values())}", renamed, replaces=True))
    raise InputError(" ".join(list(lost.values())[:3]), *fixes, column=next(iter(lost)))


def _unknown(name: str, names: Sequence[str]) -> str:
    try:
        match(name, names)
    except InputError as error:
        return str(error)
    return ""
