"""What the codebook decided, in sentences."""

from collections.abc import Iterable
from dataclasses import replace

from regprism.codebook.answers import sounds_graded
from regprism.codebook.book import Codebook
from regprism.codebook.meaning import Meaning
from regprism.prose import plain, quoted
from regprism.rows.cleaning import Cleaning
from regprism.rows.tallies import reading_notes
from regprism.survey.plan.reader import Reader

_BY = {"labels": "by its answers", "wording": "by its wording", "answers": "as the ratings show"}


def coding_notes(book: Codebook, reader: Reader, given: Cleaning) -> list[str]:
    """`given` holds the user's own recoding."""
    changed = {n: each for n, each in given.recode.items() if any(a != b for a, b in each.items())}
    notes = replace(given, recode=changed).notes
    inferred = {
        name: [(word, plain(at)) for at, word in sorted(entry.answers.items())]
        for name, entry in reader.meanings.items()
        if name not in given.recode and any(new is not None for new in entry.recode.values())
    }
    notes += reading_notes(inferred)
    if spared := [name for name in book.spared if name in reader.meanings]:
        notes.append(
            "Codes in `na` that name no column are for ratings, so they stay values in "
            f"{quoted(spared)}."
        )
    outcome = reader.meanings[reader.outcome]
    words = [word for word in outcome.answers.values() if not word[:1].isdecimal()]
    if len(words) > 2 and not outcome.worded and not any(map(sounds_graded, words)):
        notes.append(
            f'The labels of "{outcome.name}" read like categories, but it is taken as a scale.'
        )
    return notes


def direction_notes(outcome: Meaning, drivers: Iterable[Meaning]) -> list[str]:
    drivers = list(drivers)
    if outcome.conflict:
        notes = [f"{outcome.conflict} `lower_is_better` or `higher_is_better` settles it."]
    elif outcome.evidence == "option":
        notes = []
    else:
        best = (outcome.ends or (0, 0))[outcome.sign > 0]
        end = f'"{word}"' if (word := outcome.answers.get(best)) else f"the {outcome.better} end"
        why = f", {_BY[outcome.evidence]}" if outcome.evidence in _BY else ""
        other = "lower_is_better" if outcome.sign > 0 else "higher_is_better"
        notes = [
            f'Took {end} of "{outcome.name}" to be the good one{why}; `{other}` turns that round.'
        ]
    if low := [each.name for each in drivers if each.sign < 0 and each.priority]:
        notes.append(f"Took lower to be better in {quoted(low)}.")
    if torn := [each.name for each in drivers if each.conflict]:
        notes.append(
            f"Better ratings of {quoted(torn)} go with a worse outcome, so there is no advice on "
            "that. If the labels mislead, `lower_is_better` or `higher_is_better` can name "
            "the column."
        )
    return notes
