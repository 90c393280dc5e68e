"""What the codebook cannot settle about the columns of a run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from regprism.codebook.book import Codebook
from regprism.codebook.meaning import NUMERIC
from regprism.codebook.seen import FEW, all_rows
from regprism.errors import Fix, InputError, Problem
from regprism.options.surveys import SurveyOptions
from regprism.prose import listed, plain, quoted
from regprism.reading.names import folded, in_natural_order, match
from regprism.reading.source import Source
from regprism.rows.free_text import is_personal
from regprism.rows.tallies import Tally
from regprism.survey.plan.reader import Reader, outside_of
from regprism.survey.plan.remedies import as_typed


def refuse_lost_columns(source: Source, options: SurveyOptions) -> None:
    """Drivers that were spelled out with their kinds, as a job does, and that the file lacks."""
    spelled = {*dict(options.kinds.named), *options.categorical}
    lost = {n: why for n in options.x if n in spelled and (why := _unknown(n, source.names))}
    if not lost:
        return
    rest = options.without_columns(lost)
    raise InputError(
        " ".join(list(lost.values())[:3]),
        *([Fix("Go on without", rest, replaces=True)] if rest.get("x") else []),
        column=next(iter(lost)),
    )


def _unknown(name: str, names: Sequence[str]) -> str:
    try:
        match(name, names)
    except InputError as error:
        return str(error)
    return ""


def refuse_doubts(
    book: Codebook, outcome: str, drivers: Sequence[str], controls: Sequence[str]
) -> None:
    problems = []
    for name in (outcome, *drivers, *controls):
        entry = book.meanings[name]
        declared = book.declared.get(name) in NUMERIC
        if entry.kind not in (*NUMERIC, "empty") and (name == outcome or declared):
            problems.append(
                _without_an_order(book, name, "The outcome" if name == outcome else "Column")
            )
        elif entry.doubt and name in drivers:
            out = Fix("Leave it out", {"exclude": [name]})
            problems.append(replace(entry.doubt, fixes=(*entry.doubt.fixes, out)))
        elif entry.doubt:
            problems.append(entry.doubt)
    if problems:
        raise InputError.of(problems)


def refuse_new_answers(source: Source, reader: Reader, blanked: Tally) -> None:
    """A column that was declared a rating on a scale, as a job does, holds nothing else."""
    strict = [n for n, each in reader.meanings.items() if each.declared and each.kind != "quantity"]
    names = [n for n in strict if n in reader.scale and blanked[n, outside_of(*reader.scale[n])]]
    problems = []
    for name, seen in all_rows(source, names, names).items() if names else ():
        (low, high), known = reader.scale[name], [*reader.cleaning.na.get(name, ())]
        known += [*reader.cleaning.recode.get(name, ()), *reader.not_applicable.get(name, ())]
        new = [v for v in seen.values.tolist() if not low <= v <= high and v not in known]
        if not new:  # `recode` itself puts them outside
            continue
        wider = as_typed([min([low, *new]), max([high, *new])])
        fixes = [
            Fix("They are no answer", {"na": {name: as_typed(new)}}),
            Fix("The scale has changed", {"scale": {name: wider}}),
        ]
        # A code stands apart or alone. A longer scale goes on step by step.
        longer = len(new) > 1 and wider[1] - wider[0] <= high - low + len(new)
        message = (
            f'"{name}" is declared to run from {plain(low)} to {plain(high)}, but holds '
            f"{listed(map(plain, new), most=5)}."
        )
        problems.append(Problem(message, name, tuple(fixes[::-1] if longer else fixes)))
    if problems:
        raise InputError.of(problems)


def _without_an_order(book: Codebook, name: str, noun: str) -> Problem:
    words = in_natural_order(book.seen[name].words)
    if len(words) == 1:
        return Problem(f'{noun} "{name}" has only one value, "{words[0]}".', name)
    if not 0 < len(words) <= FEW:
        held = "many different texts" if words else f"values {book.meanings[name].why}"
        return Problem(f'{noun} "{name}" holds no numbers or ratings, but {held}.', name)
    if all(is_personal(word, rows) for word, rows in book.seen[name].words.items()):
        return Problem(f'{noun} "{name}" holds no numbers or ratings, but free text.', name)
    order = _by_other_ratings(book, name, words)
    fixes = (
        Fix(f'"{each[0]}" is the lowest', {"recode": {name: {w: k for k, w in enumerate(each, 1)}}})
        for each in (order, order[::-1])
    )
    message = (
        f'{noun} "{name}" holds {quoted(order, most=FEW)}, whose order is not clear '
        "from their words."
    )
    return Problem(message, name, tuple(fixes))


def _by_other_ratings(book: Codebook, name: str, words: list[str]) -> list[str]:
    """The likeliest order: by how those who gave each answer rated everything else."""
    cells = [folded(cell) for cell in book.seen[name].cells.cast(pl.String)]
    mood = np.zeros(len(cells))
    for other, entry in book.meanings.items():
        if entry.kind == "rating" and len(np.unique(values := book.values(other))) > 2:
            mood += np.nan_to_num(entry.sign * (values - np.nanmean(values)) / np.nanstd(values))
    means = dict(pl.DataFrame({"word": cells, "mood": mood}).group_by("word").mean().iter_rows())
    return sorted(words, key=lambda word: means.get(folded(word), 0))
