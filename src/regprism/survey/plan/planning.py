"""From the profile to the recipe: which drivers stay, what becomes of gaps, and the levels."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from regprism.codebook import Codebook, Doubt, Responses, notes_on, problems_of
from regprism.errors import Fix, InputError
from regprism.notes import aside, discreet
from regprism.options.surveys import Banding, SurveyOptions
from regprism.outline import Levels
from regprism.prose import counted, listed, plain, quoted
from regprism.reading.codes import as_typed
from regprism.reading.source import Source
from regprism.rows.collecting import where_note
from regprism.rows.free_text import is_personal
from regprism.rows.tallies import blanked_notes, by_column, counts
from regprism.survey.plan.ambiguities import ambiguities
from regprism.survey.plan.gaps import Gaps
from regprism.survey.plan.levels import choose_levels
from regprism.survey.plan.profile import Also, Profile, check_category_count, profile_of
from regprism.survey.plan.reader import Answers, Reader
from regprism.survey.plan.recipe import Design, Driver, Groups, Recipe, complete

MAX_TERMS = 1000


@dataclass(frozen=True)
class FirstPass:
    codebook: Codebook  # checked against the rows
    reader: Reader
    profile: Profile
    sample: Answers


@dataclass(frozen=True)
class Plan:
    codebook: Codebook
    recipe: Recipe
    profile: Profile
    sample: Answers
    imputes: bool
    notes: list[str]

    @property
    def whole(self) -> bool:
        """Whether the sample is every row."""
        return len(self.sample) == self.profile.n


def first_pass(
    source: Source, book: Codebook, reader: Reader, options: SurveyOptions, also: Also | None
) -> FirstPass:
    _refuse_to_start(book)
    profile, sample = profile_of(source, reader, options.seed, also)
    reader.cleaning.refuse_unmet(profile.unmet, source)
    sparse = Gaps(reader, profile, sample, options).sparse if profile.n else {}
    cluster, outside = sample.part("cluster"), by_column(profile.found.outside)
    responses = Responses(
        {name: sample.values(name) for name in book.used if name not in sparse},
        {name: extent.extremes for name, extent in profile.ranges.items()},
        None if cluster is None else cluster.to_numpy(),
        profile.found.strays,
        {name: sorted(map(float, values)) for name, values in outside.items()},
        profile.n,
    )
    book = book.checked(responses)
    meanings = {name: book.meanings[name] for name in reader.meanings}
    return FirstPass(book, replace(reader, meanings=meanings), profile, sample)


def _refuse_to_start(book: Codebook) -> None:
    outcome = book.meanings[book.used[0]]
    if any(book.meanings[name].doubt is Doubt.UNUSABLE for name in book.used):
        raise InputError.of(problems_of(book))
    if outcome.kind == "empty" and not book.drivers:
        raise InputError(
            f'There are no rows with an outcome in "{outcome.name}".', column=outcome.name
        )
    if not book.drivers:
        raise InputError("There is no driver to analyse. Name the drivers' columns with `x`.")
    if len(book.used) - 1 > MAX_TERMS and not book.by_default:
        raise InputError(
            f"There are {len(book.drivers):,} drivers; at most {MAX_TERMS:,} can be fitted."
        )


def plan(source: Source, first: FirstPass, options: SurveyOptions) -> Plan:
    book, reader, profile, sample = first.codebook, first.reader, first.profile, first.sample
    notes = _reading_notes(reader, profile, filtered=bool(options.where))
    problems = ambiguities(reader, profile, options) + problems_of(book)
    if problems and (profile.n or profile.found.strays):
        raise InputError.of(problems)
    if not profile.n:
        lacking = listed(f"{n:,} have {reason}" for reason, n in profile.found.dropped.items())
        raise InputError(f"There are no rows to analyse{': ' + lacking if lacking else ''}.")
    gaps = Gaps(reader, profile, sample, options).settled()
    reader, notes = gaps.reader, [*notes, *gaps.notes]
    if routed := gaps.routed():
        unused = {name: gaps.codes(name) for name in routed}
        reader = replace(reader, not_applicable={**reader.not_applicable, **unused})
        profile, sample = profile_of(source, reader, options.seed)
        gaps = Gaps(reader, profile, sample, options)
        notes.append(
            f"Whether people were asked {quoted(routed)} follows from "
            f"{quoted(dict.fromkeys(routed.values()))}, so those gaps mean not applicable."
        )
    drops, why = gaps.dropped()
    dropping = tuple(gaps.gappy) if drops else ()
    analysed, exact = complete(sample, dropping), len(sample) == profile.n
    drivers: list[Driver] = []
    for name in reader.drivers:
        start = drivers[-1].terms.stop if drivers else 0
        drivers.append(_driver(name, start, reader, profile, analysed, exact))
    if drivers[-1].terms.stop > MAX_TERMS:
        raise _too_many_terms(drivers)
    offered = (e.label for e in book.meanings.values() if e.role == "offered" and book.by_default)
    recipe = Recipe(
        reader=reader,
        drivers=tuple(drivers),
        levels=_levels(reader, profile, analysed, exact, options.levels, notes),
        segments=Groups.seen(profile.found.segments) if reader.by else None,
        design=_design(reader, profile),
        drops=dropping,
        offered=tuple(offered),
    )
    book = book.without([name for name in book.used[1:] if name not in reader.drivers])
    decided = notes_on(book, weighted=bool(reader.weights), clustered=bool(reader.cluster))
    notes = [*decided, *notes, *why, *_driver_notes(recipe)]
    return Plan(book, recipe, profile, sample, not drops, notes)


def _too_many_terms(drivers: list[Driver]) -> InputError:
    terms, widest = drivers[-1].terms.stop, sorted(drivers, key=lambda each: -len(each.terms))
    spared = np.cumsum([len(driver.terms) for driver in widest])
    names = [driver.name for driver in widest[: np.searchsorted(spared, terms - MAX_TERMS) + 1]]
    return InputError(
        f"The drivers and their categories make {terms:,} terms; at most {MAX_TERMS:,} can be "
        "fitted. `recode` merges categories.",
        Fix("Leave out the drivers with the most categories", {"exclude": names}),
    )


def _reading_notes(reader: Reader, profile: Profile, filtered: bool) -> list[str]:
    cleaning, blanked = reader.cleaning, profile.found.blanked
    notes = (
        [where_note(cleaning, profile.kept, profile.rows, of_people=True)] if cleaning.where else []
    )
    if notes and not filtered:  # only previews were left out, which is nothing for the cover
        notes = [aside(notes[0])]
    # A fix may have had the user name, in `na`, what one person wrote.
    typed = (cell for cell in blanked if cell[1] in cleaning.na.get(cell[0], ()))
    own = Counter({cell: blanked[cell] for cell in typed if is_personal(cell[1], blanked[cell])})
    notes += blanked_notes(blanked - own)
    if own:
        where = f"{quoted(by_column(own))} ({counted(own.total(), 'cell')})"
        notes.append(discreet(f"Treated as missing: text in {where}.", (word for _, word in own)))
    if profile.found.dropped:
        lacking = (f"{counted(n, 'row')} with {why}" for why, n in profile.found.dropped.items())
        notes.append(f"Left out {listed(lacking)}.")
    return notes


def _driver(
    name: str, first: int, reader: Reader, profile: Profile, analysed: Answers, exact: bool
) -> Driver:
    meaning, control = reader.meanings[name], name in reader.controls
    driver = Driver(name=name, meaning=meaning, kind="numeric", control=control, terms=range(0))
    if meaning.options:
        driver = replace(driver, kind="multi", categories=Groups(("", *meaning.options)))
    elif name in reader.categorical:
        seen = counts(analysed.values(name)) if exact else profile.categories[name]
        check_category_count(name, len(seen))
        driver = replace(
            driver, kind="categorical", categories=Groups.seen(seen, commonest_first=True)
        )
    else:
        driver = replace(driver, low=profile.ranges[name].low, high=profile.ranges[name].high)
        if name in reader.not_applicable and analysed.columns["unused", name].any():
            values, weight = analysed.values(name), reader.weights_of(analysed)
            users = ~np.isnan(values)
            mean = np.average(values[users], weights=weight[users]) if users.any() else 0.0
            driver = replace(driver, kind="optional", users_mean=float(mean))
    return replace(driver, terms=range(first, first + len(driver.term_names(name))))


def _levels(
    reader: Reader,
    profile: Profile,
    analysed: Answers,
    exact: bool,
    spec: Banding | None,
    notes: list[str],
) -> Levels:
    name, extent = reader.outcome, profile.ranges[reader.outcome]
    y = analysed.values(name).astype(float)
    known = np.unique(y) if exact or profile.values is None else np.array(sorted(profile.values))
    ends = (known[0], known[-1]) if exact else (extent.low, extent.high)
    if ends[0] == ends[1]:
        raise InputError(
            f'The outcome "{name}" has only one value, {plain(ends[0])}, in the '
            f"{counted(len(y), 'row')} that can be analysed. There is nothing to explain.",
            column=name,
        )
    meaning = reader.meanings[name]
    values = known.tolist() if exact or profile.values is not None else None
    levels, said = choose_levels(spec, y, values, ends, meaning.answers, downwards=meaning.sign < 0)
    if spec is not None and len(lost := levels.outside(np.union1d(known, ends))):
        raise InputError(
            f'"{name}" holds {listed(map(plain, lost), most=5)}, which no band of `levels` covers.',
            Fix("They mean no answer", {"na": {name: as_typed(lost.tolist())}}),
            Fix("Take the levels from the outcome's own values", {"levels": None}),
            column=name,
        )
    notes += said
    return levels


def _design(reader: Reader, profile: Profile) -> Design | None:
    if not (reader.cluster or reader.strata):
        return None
    table = profile.units.table().sort("cluster")
    strata = table["stratum"].unique().sort()
    stratum_of = strata.search_sorted(table["stratum"]).to_numpy().astype(int)
    rows = None if reader.cluster else table["rows"].to_numpy()
    units = np.bincount(stratum_of, rows).astype(int)
    return Design(
        strata, units, table["cluster"].to_numpy() if reader.cluster else None, stratum_of
    )


def _driver_notes(recipe: Recipe) -> list[str]:
    notes = [
        f'"{driver.name}" is taken as categories, each compared with the commonest, '
        f'"{driver.categories.names[0]}".'
        for driver in recipe.drivers
        if driver.categories and driver.kind == "categorical"
    ]
    if optional := [driver.name for driver in recipe.drivers if driver.kind == "optional"]:
        notes.append(
            f"Not everyone used {quoted(optional, most=4)}. Each enters twice: as the rating among "
            'users, and as "used", a user at the average rating against a non-user.'
        )
    return notes
