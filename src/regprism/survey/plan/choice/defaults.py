"""The drivers of a call that names none."""

from collections.abc import Sequence

from regprism.codebook.book import Codebook
from regprism.codebook.bookkeeping import AN_ID
from regprism.codebook.meaning import NUMERIC, Kind
from regprism.codebook.relations import follows_from
from regprism.codebook.wording import OVERALL_SATISFACTION, is_verdict, plainly, usual_name
from regprism.prose import counted, grouped, quoted
from regprism.survey.plan.reader import Reader

REASONS: dict[Kind, str] = {
    "multi": "several answers in a cell",
    "category": "categories",
    "weight": "a weight",
    "id": "an id or a part of the design",
    "metadata": "metadata",
    "date": "dates",
    "text": "free text",
    "empty": "empty",
}


def by_default(
    book: Codebook, offered: Sequence[str], outcome: str, asked: Sequence[str], notes: list[str]
) -> list[str]:
    """Ratings, yes or no, quantities, and the categories `asked` for."""
    left = {n: REASONS[kind] for n in offered if (kind := book.meanings[n].kind) in REASONS}
    where = (each for each in book.cleaning.where if len(each.codes) == 1 and each.sign == "=")
    left |= {each.column: "fixed by `where`" for each in where if each.column in offered}
    numeric = [name for name in offered if name not in left]
    restated = _restating(book, numeric, outcome)
    if len(restated) < len(numeric):
        left |= restated
    drivers = [name for name in offered if name not in left or name in asked]
    notes.append(f"Took {counted(len(drivers), 'column')} as drivers: {quoted(drivers, most=40)}.")
    if alike := grouped((left[name], name) for name in offered if name not in drivers):
        reasons = (f"{quoted(names, most=20)} ({reason})" for reason, names in alike.items())
        notes.append(f"Left out {'; '.join(reasons)}. To take one, name it in `x`.")
    return drivers


def unused_design(book: Codebook, reader: Reader) -> list[str]:
    notes = []
    for name in (name for name in book.meanings if name not in reader.columns):
        entry, cells = book.meanings[name], book.seen[name].cells.drop_nulls()
        if entry.kind == "weight" and not reader.weights:
            option = "probability" if "prob" in name.lower() else "weights"
            notes.append(f'"{name}" looks like a weight, but was not used; `{option}` uses it.')
        elif entry.why == AN_ID and not reader.cluster and cells.is_duplicated().any():
            notes.append(
                f'"{name}" looks like an id, and it repeats. If one person gave several '
                "rows, pass it as `cluster`: the errors are too small without it."
            )
    return notes


def _restating(book: Codebook, names: Sequence[str], outcome: str) -> dict[str, str]:
    """Columns that repeat what the outcome or other columns say, and would explain it away."""
    overall = [
        name
        for name in (outcome, *names)
        if usual_name(book.meanings[name].question) == OVERALL_SATISFACTION
    ]
    found = {}
    for name in names:
        entry, alone = book.meanings[name], not book.labels[name].battery
        if book.meanings[outcome].kind in NUMERIC and follows_from(
            book.values(name), book.values(outcome)
        ):
            found[name] = "follows from the outcome"
        elif name in book.composites:
            found[name] = "a sum or mean of other ratings"
        elif plainly(entry.label) in ("none of the above", "none of these"):
            found[name] = "follows from other ticks"
        elif is_verdict(entry.label) or (
            alone and (overall == [name] or is_verdict(entry.question))
        ):
            found[name] = "another overall verdict"
    return found
