"""What the codebook decided, in sentences. They never quote what somebody wrote in."""

from dataclasses import replace

from regprism.codebook.book import Codebook
from regprism.codebook.meaning import Doubt, KindReason, Meaning, RoleReason
from regprism.notes import aside
from regprism.prose import counted, grouped, listed, plain, quoted
from regprism.reading.codes import shown
from regprism.rows.tallies import reading_notes
from regprism.words import ENGLISH

_BY = {
    "option": "as given",
    "labels": "by its answers",
    "wording": "by its wording",
    "answers": "as the ratings show",
    "assumed": "assumed",
}
_UNTOLD = (RoleReason.OTHER_PART, RoleReason.EXCLUDED, RoleReason.GAPS)  # the user's, or the plan's
_SUBJECTS = {"calendar": "frequency", "trait": "degree", "certainty": "yes and no"}


def explained(entry: Meaning) -> str:
    """Why it is of its kind, has its good end and plays its part."""
    low, high = map(plain, entry.ends or (0, 0))
    subject = _SUBJECTS.get(entry.subject, entry.subject)
    said = [entry.why.value.format(low=low, high=high, subject=subject)]
    if gaps := [
        shown(c) for c, new in entry.recode.items() if new is None and c not in entry.doubted
    ]:
        said.append(f"no rating: {listed(gaps)}")
    if entry.doubt in (Doubt.CODE, Doubt.ODD_END, Doubt.NEW_VALUE):
        said.append(f"in doubt: {listed(map(shown, entry.doubted))} may be no answer")
    elif entry.doubt and entry.doubt is not Doubt.UNUSABLE:
        said.append("its order is in doubt")
    if entry.end_in_doubt or entry.better:
        said.append(f"good end {'in doubt' if entry.end_in_doubt else _BY[entry.evidence]}")
    if entry.role_reason and entry.role != "outcome":
        said.append(f"{entry.role}: {entry.role_reason.value}")
    return "; ".join(said)


def notes_on(book: Codebook, weighted: bool, clustered: bool) -> list[str]:
    return [
        *(_choice(book) if book.by_default else ()),
        *_coding(book),
        *_unused_design(book, weighted, clustered),
        *_good_ends(book),
    ]


def _choice(book: Codebook) -> list[str]:
    """Those that are offered are named in the report's base."""
    drivers = book.drivers
    notes = [f"Took {counted(len(drivers), 'column')} as drivers: {quoted(drivers, most=40)}."]
    left = (
        e for e in book.meanings.values() if e.role == "left out" and e.role_reason not in _UNTOLD
    )
    if alike := grouped((each.role_reason, each.name) for each in left):
        reasons = (f"{quoted(names, most=20)} ({why.value})" for why, names in alike.items() if why)
        notes.append(f"Left out {'; '.join(reasons)}. To take one, name it in `x`.")
    return notes


def _coding(book: Codebook) -> list[str]:
    used = [book.meanings[name] for name in book.used]
    changed = {n: own for n, own in book.given.items() if any(a != b for a, b in own.items())}
    inferred = {
        each.name: [(word, plain(at)) for at, word in sorted(each.answers.items())]
        for each in used
        if each.name not in book.given and any(new is not None for new in each.recode.values())
    }
    scored = [*replace(book.cleaning, recode=changed).notes, *reading_notes(inferred)]
    notes: list[str] = list(map(aside, scored))
    if strays := {each.name: each.stray_cells for each in used if each.stray_cells}:
        cells = counted(sum(strays.values()), "cell")
        notes.append(f"Treated as missing: stray text in {quoted(strays)} ({cells}).")
    if spared := [name for name in book.spared if name in book.used]:
        notes.append(
            "Codes in `na` that name no column are for ratings, so they stay values in "
            f"{quoted(spared)}."
        )
    outcome = used[0]
    if len(outcome.answers) > 2 and outcome.why is KindReason.POINTS and not outcome.subject:
        notes.append(f'The labels of "{outcome.name}" are no known scale, but it is taken as one.')
    return notes


def _unused_design(book: Codebook, weighted: bool, clustered: bool) -> list[str]:
    notes = []
    for each in book.meanings.values():
        if each.role in ("outcome", "driver") or each.role_reason is RoleReason.OTHER_PART:
            continue
        if each.kind == "weight" and not weighted:
            option = "probability" if ENGLISH.mentions(each.name, "probability") else "weights"
            notes.append(
                f'"{each.name}" looks like a weight, but was not used; `{option}` uses it.'
            )
        elif each.name in book.repeating_ids and not clustered:
            notes.append(
                f'"{each.name}" looks like an id, and it repeats. If one person gave several '
                "rows, pass it as `cluster`: the errors are too small without it."
            )
    return notes


def _good_ends(book: Codebook) -> list[str]:
    outcome, *drivers = (book.meanings[name] for name in book.used)
    notes = []
    if outcome.conflict:
        notes.append(f"{outcome.conflict} `lower_is_better` or `higher_is_better` settles it.")
    elif outcome.evidence != "option":
        best = (outcome.ends or (0, 0))[outcome.sign > 0]
        end = f'"{word}"' if (word := outcome.answers.get(best)) else f"the {outcome.better} end"
        why = "" if outcome.evidence == "assumed" else f", {_BY[outcome.evidence]}"
        other = "lower_is_better" if outcome.sign > 0 else "higher_is_better"
        notes.append(
            f'Took {end} of "{outcome.name}" to be the good one{why}; `{other}` turns that round.'
        )
    if low := [each.name for each in drivers if each.sign < 0 and each.priority]:
        notes.append(f"Took lower to be better in {quoted(low)}.")
    if torn := [each.name for each in drivers if each.conflict]:
        notes.append(
            f"Better ratings of {quoted(torn)} go with a worse outcome, so there is no advice on "
            "that. If the labels mislead, `lower_is_better` or `higher_is_better` can name "
            "the column."
        )
    return notes
