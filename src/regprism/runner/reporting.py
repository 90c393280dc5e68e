"""The one way from the parts to every report: who is in, what is missing, what is withheld."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from regprism.disclosure import Screen, Suppression, waves_in, without_the_rest
from regprism.document import Document
from regprism.notes import marked
from regprism.prose import grouped, listed, named, set_off
from regprism.runner.parts import EVERYONE, Key, Labels, Part, Parts

MOST_NAMED, MOST_REASONS = 6, 4  # in a sentence on what is missing


def report(
    describe: Callable[[Parts[Labels]], Document],
    parts: Parts[Labels],
    first_notes: Sequence[str],
    last_notes: Sequence[str],
) -> Document:
    """`describe` sees only what may be shown, so no analysis's report can give a group away."""
    shown, withheld, hides_rest = _screened(parts)
    told = shown if shown.done else shown.overall
    if told and told.done:
        document, notes = describe(shown), [*first_notes, *told.notes, *last_notes]
    else:
        document, notes = Document(title="Too few people to report on", scope="", findings=()), []
    who = [note.base for note in map(marked, notes) if note.base][:1]
    caveats = [*document.caveats, *_missing(notes)]
    if withheld:
        least = next(iter(parts.censuses.values())).least
        caveats.append(
            f"So that no group of fewer than {least} people can be told or worked out, this "
            f"report withholds {listed(withheld)}."
        )
        notes.append(
            "`min_group` sets the fewest people that a report shows. The tables in Python, JSON "
            "and CSV withhold nothing."
        )
    return replace(
        document,
        scope=" ".join([document.scope, *who]),
        method=[*who, *document.method],
        caveats=caveats,
        notes=list(dict.fromkeys(notes)),
        tidy=partial(_workbook_tables, shown, hides_rest),
    )


def _missing(notes: Iterable[str]) -> list[str]:
    """A sentence on all that was asked for and is not there, if anything."""
    alike = grouped((note.why, name) for note in map(marked, notes) for name in note.missing)
    said = [f"{named(dict.fromkeys(names), MOST_NAMED)} ({why})" for why, names in alike.items()]
    if len(said) > MOST_REASONS:
        said[MOST_REASONS - 1 :] = ["others, which the notes name"]
    return [f"Left out: {'; '.join(said)}."] if said else []


def _workbook_tables(parts: Parts[Labels], hides_rest: bool) -> dict[str, pl.DataFrame]:
    own = {name: parts.table(name) for name in parts.tables}
    everyone = _workbook_tables(parts.overall, False) if parts.overall else {}
    own = without_the_rest(own) if hides_rest else own
    return own | {f"overall_{name}": table for name, table in everyone.items()}


def _screened(parts: Parts[Labels]) -> tuple[Parts[Labels], list[str], bool]:
    """What a report may show; what it withholds, as nouns; and `Suppression.hides_rest`."""
    overall, withheld, hides_rest = _screened(parts.overall) if parts.overall else (None, [], False)
    done, failed, common_notes = dict(parts.done), dict(parts.failed), dict(parts.common_notes)
    for outcome, census in parts.censuses.items():
        segments = parts.segments_of(outcome)
        fitted = {name: waves_in(map(part.stored, part.tables)) for name, part in segments.items()}
        found = Suppression.of(census, fitted, overall.censuses.get(outcome) if overall else None)
        drivers: list[str] = []
        for name, part in segments.items():
            if name in found.screens and (kept := _through(found.screens[name], part)):
                done[Key(outcome, name)] = kept
                drivers += found.screens[name].drivers_in(list(map(part.stored, part.tables)))
                common_notes[outcome] = found.screens[name].notes(common_notes[outcome])
            else:
                del done[Key(outcome, name)]
        for name in census.small_segments:  # even its name may be one person's words
            failed.pop(Key(outcome, name), None)
        lost = [name for name in segments if Key(outcome, name) not in done]
        nothing_left = lost == [EVERYONE]
        withheld += [f"all on {set_off(outcome)}"] if nothing_left else found.told(lost, drivers)
        hides_rest |= found.hides_rest
    shown = replace(parts, done=done, failed=failed, common_notes=common_notes, overall=overall)
    return shown, list(dict.fromkeys(withheld)), hides_rest


def _through(screen: Screen, part: Part[Labels]) -> Part[Labels] | None:
    """None if one of its tables would be left with nothing to tell."""
    if not (screen.waves or screen.categories):
        return part
    tables = {name: screen.table(part.stored(name)) for name in part.tables}
    if any(table.is_empty() and part.stored(name).height for name, table in tables.items()):
        return None
    return replace(part, tables=tables, notes=screen.notes(part.all_notes), late_notes=tuple)
