"""What each column is, as far as its own name, labels and cells say. The first rule that fits."""

from collections import Counter
from collections.abc import Sequence
from itertools import starmap

import polars as pl

from regprism import words
from regprism.codebook import ratings, two_answers
from regprism.codebook.bookkeeping import bookkeeping, metadata_in
from regprism.codebook.column import ColumnEvidence
from regprism.codebook.directions import oriented
from regprism.codebook.meaning import KindReason, Meaning, amended
from regprism.codebook.profile import FEW
from regprism.codebook.recoded import as_recoded
from regprism.codebook.scales import WordedScale, shared_scales
from regprism.codebook.stray_codes import TOP_RATING, USUAL_CODES
from regprism.codebook.wording import (
    are_bands,
    is_off_scale,
    sounds_graded,
    unnumbered,
    without_digits,
)
from regprism.prose import plain
from regprism.reading.codes import Code
from regprism.reading.dates import resembles_a_date
from regprism.reading.source import Source
from regprism.rows.free_text import is_free_text
from regprism.rows.lists import options_in

MOST_CATEGORIES = 50  # more words than this are free text
LEAST_BATTERY = 3
LONGEST_LABELLED = 7  # points that all have labels; a longer list names things
COVERED = 0.9  # of the rows have a label, where the labels are the answers


def first_reading(
    columns: Sequence[ColumnEvidence], source: Source
) -> tuple[dict[str, Meaning], dict[str, WordedScale]]:
    """Each meaning, and the scale of each column in words. Bare numbers are left unjudged."""
    metadata = metadata_in(source, columns[0].lexicon) if columns else set()
    unasked = {each.name: _no_question(each, source, each.name in metadata) for each in columns}
    scales = shared_scales([each for each in columns if not unasked[each.name]])
    sharing = Counter(tuple(labels.values()) for labels in source.value_labels.values())
    meanings = {
        each.name: unasked[each.name]
        or _answers(each, scales.get(each.name), sharing[tuple(each.value_labels.values())])
        for each in columns
    }
    return meanings, scales


def _no_question(column: ColumnEvidence, source: Source, metadata: bool) -> Meaning | None:
    seen, dtype = column.answered, column.stored.cells.dtype
    free = not (column.needed or column.declared)
    if column.declared == "category" or any(isinstance(new, str) for new in column.given.values()):
        return column.meaning("category", KindReason.DECLARED)
    if dtype.is_temporal() and dtype != pl.Duration:
        return column.meaning("date", KindReason.DATES)
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return column.meaning("text", KindReason.NESTED)
    if free and metadata and not _may_be_an_item(column):
        return column.meaning("metadata", KindReason.TOOL)
    if not (seen.words or len(seen.values) or column.declared):
        return column.meaning("empty", KindReason.EMPTY)
    found = bookkeeping(seen, source, column.lexicon) if free else None
    return column.meaning(*found) if found else None


def _may_be_an_item(column: ColumnEvidence) -> bool:
    """People also rate, or tick, things called Duration and Email."""
    seen = column.answered
    if seen.words:
        stock = words.scale(seen.words)
        return list(seen.words) == [column.name] or bool(stock and len(stock.scores) > 2)
    short = len(seen.values) > 2 and 0 <= seen.values[0] <= seen.values[-1] <= TOP_RATING
    return short and seen.whole


def _answers(column: ColumnEvidence, scale: WordedScale | None, sharing: int) -> Meaning:
    """`sharing` counts the columns that have its value labels."""
    if column.declared == "multi":
        options, separator = options_in(_cells(column), surely=True)
        entry = column.meaning("multi", KindReason.DECLARED)
        return amended(entry, options=options, separator=separator)
    if column.given:
        return as_recoded(column)
    if column.seen.words and (found := _in_words(column, scale)):
        return found
    entry = _in_codes(column, sharing)
    if entry.kind == "category" or not (column.numbered or entry.doubted):
        return entry
    doubted = tuple(column.labels[float(c)] if column.ordered else c for c in entry.doubted)
    recode = {k: v for k, v in column.in_cells(entry.recode).items() if k not in doubted}
    return amended(entry, recode=recode, doubted=doubted)


def _in_words(column: ColumnEvidence, scale: WordedScale | None) -> Meaning | None:
    """None for numbers with a few stray words."""
    seen, said = column.seen, list(column.seen.words)
    # Beside words, a number is a code for no answer, or a point that has no words of its own.
    codes = [v for v in seen.values.tolist() if v in USUAL_CODES and abs(v) > TOP_RATING]
    numbers = [value for value in seen.values.tolist() if value not in codes]
    answers = [w for w in said if len(said) < 3 or not is_off_scale(w, column.lexicon)]
    entry = None
    if scale and 0 < len(numbers) < FEW and _are_points(column, scale, numbers):
        entry = ratings.beside_numbers(column, scale, numbers)
    elif scale and scale.stock and not numbers and scale.stock.points > 2:
        entry = ratings.in_words(column, scale)
    elif (listed := options_in(_cells(column)))[0]:
        entry = column.meaning("multi", KindReason.LISTS)
        return amended(entry, options=listed[0], separator=listed[1])
    elif ticked := two_answers.tick_box(column):
        return ticked
    elif len(numbers) >= len(said) or seen.rows_with(numbers) >= seen.words.total():
        return None
    elif len(answers) == 2 and not numbers:
        entry = two_answers.yes_or_no(column, {word: word for word in answers})
        codes += [w for w in said if w not in answers and not is_free_text(w, seen.words[w])]
    if entry:
        return amended(entry, recode={**dict.fromkeys(codes), **entry.recode})
    if all(map(resembles_a_date, said[:5])):
        return column.meaning("date", KindReason.DATES)
    many = len(said) > min(MOST_CATEGORIES, max(FEW, seen.words.total() / 2))
    if many or all(starmap(is_free_text, seen.words.items())):
        return column.meaning("text", KindReason.MANY_WORDS)
    if column.is_a_fact or are_bands(said):
        return column.meaning("category", KindReason.NAMED_CATEGORY)
    return column.meaning("category", KindReason.UNKNOWN_WORDS)


def _are_points(column: ColumnEvidence, scale: WordedScale, numbers: list[float]) -> bool:
    """Whether words among numbers belong to the scale."""
    if scale.stock and len(column.seen.words) > 1:
        return True
    said = scale.unsure
    graded = len(said) > 1 or all(sounds_graded(word, column.lexicon) for word in said)
    return bool(said and (graded or numbers[0] == 2) and ratings.free_points(numbers, len(said)))


def _cells(column: ColumnEvidence) -> Counter[str]:
    """Words and numbers alike, as text."""
    values, counts = column.seen.values[:100].tolist(), column.seen.counts[:100].tolist()
    return column.seen.words + Counter(dict(zip(map(plain, values), counts, strict=True)))


def _in_codes(column: ColumnEvidence, sharing: int) -> Meaning:
    labels, seen = column.labels, column.seen
    if len(labels) < 3 and not column.numbered and (ticked := two_answers.tick_box(column)):
        return ticked
    if not labels and _is_a_code(column):
        return column.meaning("category", KindReason.NAMED_CATEGORY)
    if not labels:
        return column.meaning("quantity", KindReason.UNJUDGED)
    unjudged = amended(column.meaning("quantity", KindReason.UNJUDGED), answers=labels)
    points = {
        c: t for c, t in labels.items() if len(labels) < 3 or not is_off_scale(t, column.lexicon)
    }
    unlabelled = [value for value in seen.values.tolist() if value not in labels]
    strays = [value for value in unlabelled if value and value not in USUAL_CODES]
    covered = seen.rows_with(labels) >= COVERED * seen.rows_with([*labels, *strays])
    two = len(points) == 2 and (not unlabelled or (covered and max(points) - min(points) == 1))
    if two and (found := two_answers.yes_or_no(column, dict(points.items()))):
        recode: dict[Code, Code | None] = {c: found.recode.get(c) for c in (*labels, *unlabelled)}
        return amended(found, recode={} if recode == {0: 0, 1: 1} else recode)
    if column.declared != "quantity" and (found := ratings.by_labels(column)):
        return found
    if column.ordered:
        return _ordered(column, unjudged)
    if column.declared or column.numeric:
        return unjudged
    if are_bands(points.values()) or any(text.endswith("+") for text in points.values()):
        return amended(unjudged, why=KindReason.BANDS)
    if (
        len(points) < 2
        or not covered
        or not column.value_labels
        or _may_be_points(column, points, sharing)
    ):
        return unjudged
    return column.meaning("category", KindReason.UNKNOWN_LABELS)


def _may_be_points(column: ColumnEvidence, points: dict[float, str], sharing: int) -> bool:
    """A battery shares its labels, in whatever language. So do questions on one list of brands."""
    graded = (sounds_graded(t, column.lexicon) or unnumbered(t) != t for t in points.values())
    if sum(graded) >= max(2, len(points) / 2):
        return True
    listing = len(points) < len(column.labels) and any(
        column.lexicon.says(text, "other") for text in column.labels.values()
    )
    choosing = column.lexicon.mentions(column.heading.question, "choice")
    return (
        sharing >= LEAST_BATTERY and len(points) <= LONGEST_LABELLED and not (listing or choosing)
    )


def _ordered(column: ColumnEvidence, entry: Meaning) -> Meaning:
    if column.named("category") and not column.needed:
        return column.meaning("category", KindReason.NAMED_CATEGORY)
    fact = column.is_a_fact or are_bands(column.labels.values())
    kind = column.declared or ("quantity" if fact else "rating")
    entry = amended(entry, kind=kind, why=KindReason.ORDERED)
    if kind != "rating":
        return entry
    ends = (1.0, float(len(column.labels)))
    return oriented(amended(entry, ends=ends, worded=True, priority=True), column.lexicon, 1)


def _is_a_code(column: ColumnEvidence) -> bool:
    """Whole numbers under a name such as "region" or "store id"."""
    said = without_digits(column.heading.topic).split()
    if column.needed or column.declared or not 0 < len(said) <= 2 or len(column.seen.values) < 2:
        return False
    named = column.lexicon.says(said[-1], "category")
    return named and column.seen.whole and not column.named("rated")
