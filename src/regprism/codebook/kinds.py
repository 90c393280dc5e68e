"""What each column is, from its name, its labels and its cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from regprism.codebook import ratings, two_answers, vocabulary
from regprism.codebook.answers import sounds_graded
from regprism.codebook.bookkeeping import bookkeeping, metadata_in
from regprism.codebook.column import Column
from regprism.codebook.directions import oriented
from regprism.codebook.meaning import Meaning
from regprism.codebook.ranges import LEAST_BATTERY, Span, batteries_of, in_numbers
from regprism.codebook.scales import Scale, is_off_scale, scale_of, shared_scales
from regprism.codebook.seen import FEW, is_no_answer
from regprism.codebook.stray_codes import USUAL_CODES
from regprism.codebook.ticks import options_in
from regprism.codebook.wording import plainly, words_of
from regprism.reading.codes import Code
from regprism.reading.dates import resembles_a_date
from regprism.reading.names import folded
from regprism.reading.source import Source
from regprism.rows.free_text import is_free_text

MOST_CATEGORIES = 50  # more words than this are free text
_CATEGORIES = {*vocabulary.CATEGORIES.split(), "id"}
_BAND = re.compile(r"\d\D{0,2}(-|\u2013| to | and )\D{0,4}\d")


def meanings_of(columns: Sequence[Column], source: Source) -> dict[str, Meaning]:
    """First whatever names and words settle. Then bare numbers, beside one another."""
    metadata = metadata_in(source)
    worded = [each for each in columns if each.seen.words and each.seen.cells.dtype != pl.Enum]
    scales = shared_scales({each.name: (each.words, each.label.battery) for each in worded})
    sharing = Counter(tuple(labels.values()) for labels in source.value_labels.values())
    found = {
        each.name: _no_answers(each, source, each.name in metadata)
        or _answers(each, scales.get(each.name), sharing[tuple(each.value_labels.values())])
        for each in columns
    }
    spans = {each.name: Span.of(*each.numbers) for each in columns if not found[each.name].why}
    rated = [each.ends for each in found.values() if each.kind == "rating" and each.ends]
    batteries = batteries_of(spans.values(), rated)
    for each in (each for each in columns if each.name in spans):
        found[each.name] = in_numbers(found[each.name], each, spans[each.name], batteries)
    return found


def _no_answers(column: Column, source: Source, metadata: bool) -> Meaning | None:
    seen, dtype = column.seen, column.seen.cells.dtype
    if column.declared == "category" or any(isinstance(new, str) for new in column.recode.values()):
        return column.of_kind("category", "declared as categories")
    if dtype.is_temporal() and dtype != pl.Duration:
        return column.of_kind("date", "dates or times")
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return column.of_kind("text", "neither numbers nor words")
    free = not (column.needed or column.declared)
    if free and metadata and not _may_be_an_item(column):
        return column.of_kind("metadata", "named as a survey tool names its own records")
    if not (seen.words or len(seen.values) or column.declared):
        return column.of_kind("empty", "no answers")
    found = bookkeeping(seen, source) if free else None
    return column.of_kind(*found) if found else None


def _may_be_an_item(column: Column) -> bool:
    """People also rate, or tick, things called Duration and Email."""
    seen = column.seen
    if " ".join(words_of(column.name)) not in vocabulary.ALSO_ITEMS.split():
        return False
    if seen.words:
        return list(seen.words) == [column.name] or len(scale_of(frozenset(seen.words)).places) > 2
    return len(seen.values) > 0 and seen.values[-1] <= 11


def _answers(column: Column, scale: Scale | None, sharing: int) -> Meaning:
    """`sharing` counts the columns that have its value labels."""
    seen = column.seen
    if column.declared == "multi":
        options, separator = options_in(column.cells, surely=True)
        return replace(column.of_kind("multi", "declared"), options=options, separator=separator)
    if column.recode:
        return _recoded(column, scale)
    if isinstance(seen.cells.dtype, pl.Enum) and not len(seen.values):
        return _ordered(column, seen.cells.dtype)
    return (_in_words(column, scale) if seen.words else None) or _in_codes(column, sharing)


def _recoded(column: Column, scale: Scale | None) -> Meaning:
    """The user's numbers. If they are the scale's own, it places the words that they omit."""
    entry, given = column.entry, {folded(old): new for old, new in column.recode.items()}
    if scale and len(scale.places) > 2 and not scale.tied:
        named = {word: score for word, score in scale.scores.items() if folded(word) in given}
        points = column.scale[1] if column.scale else len(scale_of(frozenset(named)).rungs)
        agree = all(given[folded(word)] == score for word, score in named.items())
        if len(named) > 1 and agree and len(scale.rungs) == points:
            rating = ratings.in_words(entry, scale, ())
            more = {word: score for word, score in rating.recode.items() if word not in named}
            return replace(rating, recode={**column.recode, **more})
    answers = {code: text for code, text in column.labels.items() if code not in column.recode}
    for old, new in column.recode.items():
        text = column.labels.get(old) if isinstance(old, float) else old
        if isinstance(new, float) and text:
            answers[new] = text
    untick = [old for old, new in given.items() if new == 0]
    if untick and len(given) == len(untick) + 1 and all(map(is_no_answer, untick)):
        return two_answers.ticked(entry, column.recode)
    values = column.numbers[0].tolist()
    if len(answers) == 2 and set(values) <= set(answers):
        return two_answers.as_numbered(entry, answers)
    labelled = ratings.by_labels(entry, answers, values, fixed=True)
    return labelled or replace(entry, answers=answers)


def _ordered(column: Column, dtype: pl.Enum) -> Meaning:
    """Ordered categories are the labels of 1, 2, 3..."""
    unwanted = set(map(folded, column.na))
    words = [w for w in dtype.categories if not is_no_answer(w) and folded(w) not in unwanted]
    labels, named = (
        dict(zip(np.arange(1.0, len(words) + 1).tolist(), words, strict=True)),
        {*words_of(column.name)},
    )
    found = two_answers.yes_or_no(column.entry, labels.items()) if len(labels) == 2 else None
    found = found or ratings.by_labels(column.entry, labels, list(labels), fixed=False)
    if not found and named & _CATEGORIES and not column.needed:
        return column.of_kind("category", "named as categories")
    if not found:
        fact = named & {*vocabulary.FACTS.split()} or _are_bands(words)
        kind = column.declared or ("quantity" if fact else "rating")
        found = replace(column.of_kind(kind, "ordered categories"), answers=labels)
        if kind == "rating":
            found = oriented(replace(found, ends=(1.0, len(words)), worded=True, priority=True), 1)
    return replace(found, recode={word: found.recode.get(at, at) for at, word in labels.items()})


def _in_words(column: Column, scale: Scale | None) -> Meaning | None:
    """None for numbers with a few stray words."""
    seen, entry, words = column.seen, column.entry, list(column.seen.words)
    understood = bool(scale and len(scale.places) == len(words))
    # Beside words, a number is a code for no answer, or a point that has no words of its own.
    codes = [value for value in seen.values.tolist() if value in USUAL_CODES and abs(value) > 11]
    numbers = [value for value in seen.values.tolist() if value not in codes]
    if scale and understood and len(words) > 1 and 0 < len(numbers) < FEW:
        return ratings.beside_numbers(entry, numbers, scale)
    options, separator = ((), "") if understood else options_in(column.cells)
    if options:
        multi = column.of_kind("multi", "lists of options")
        return replace(multi, options=options, separator=separator)
    if scale and not numbers and _is_a_rating(seen.words, scale):
        answers = [w for w in words if w in scale.places or not is_free_text(w, seen.words[w])]
        rating = ratings.in_words(entry, scale, answers)
        return replace(rating, recode={**dict.fromkeys(codes), **rating.recode})
    if ticked := two_answers.tick_box(entry, seen):
        return ticked
    if len(numbers) >= len(words) or seen.rows_with(numbers) >= seen.words.total():
        return None
    if scale and _is_a_rating(seen.words, scale):
        return ratings.beside_numbers(entry, numbers, scale)
    answers = [word for word in words if len(words) < 3 or not is_off_scale(word)]
    if len(answers) == 2 and not numbers:
        wanted = column.numeric or column.declared == "yes/no"
        two = two_answers.yes_or_no(entry, [(word, word) for word in answers], wanted)
        if two := two or (two_answers.by_alphabet(entry, answers) if wanted else None):
            return replace(two, recode={**dict.fromkeys([*words, *codes]), **two.recode})
    if all(map(resembles_a_date, words[:5])):
        return column.of_kind("date", "dates or times")
    if len(words) > min(MOST_CATEGORIES, max(FEW, seen.words.total() / 2)):
        return column.of_kind("text", "many different words")
    return column.of_kind("category", "words that are no scale")


def _is_a_rating(words: Counter[str], scale: Scale) -> bool:
    """Most answers are on the scale. Fewer than three need a battery, or degrees, to show it."""
    placed = [word for word in words if word in scale.places]
    others = [word for word in words if word not in placed and not is_off_scale(word)]
    if 2 * sum(words[word] for word in placed) < words.total() or 3 * len(others) > 2 * len(placed):
        return False
    if len(placed) > 2 or (scale.borrowed and not two_answers.are_plain(placed)):
        return True
    return len(placed) == 2 < len(scale.rungs) and not others and not two_answers.affirmed(*placed)


def _in_codes(column: Column, sharing: int) -> Meaning:
    seen, entry = column.seen, column.entry
    labels = {0.0: "No", 1.0: "Yes"} if seen.cells.dtype == pl.Boolean else column.labels
    if len(labels) < 3 and (ticked := two_answers.tick_box(entry, seen)):
        return ticked
    points = {c: text for c, text in labels.items() if len(labels) < 3 or not is_off_scale(text)}
    values = seen.values.tolist() if labels else []
    unlabelled = [value for value in values if value not in labels]
    strays = [value for value in unlabelled if value and value not in USUAL_CODES]
    covered = seen.rows_with(labels) >= 9 * seen.rows_with(strays)
    two = len(points) == 2 and (not unlabelled or (covered and max(points) - min(points) == 1))
    if two and (found := two_answers.yes_or_no(entry, points.items(), column.numeric)):
        recode: dict[Code, Code | None] = {
            code: found.recode.get(code) for code in (*labels, *unlabelled)
        }
        return replace(found, recode={} if recode == {0: 0, 1: 1} else recode)
    if column.declared != "quantity" and (
        rating := ratings.by_labels(entry, labels, values, fixed=False)
    ):
        return rating
    entry = replace(entry, answers=labels)
    if column.declared or column.numeric:
        return entry
    if len(points) < 2 or not covered:
        return (
            column.of_kind("category", "named as a code for categories")
            if _is_named_a_code(column)
            else entry
        )
    if _are_bands(points.values()):
        return replace(entry, why="bands of a quantity")
    graded = sum(sounds_graded(text) or bool(re.match(r"\W*\d", text)) for text in points.values())
    # A battery shares its scale, in whatever language. So do questions with one list of brands.
    listing = len(points) < len(labels) or re.search(vocabulary.CHOICES, plainly(entry.question))
    if graded < max(2, len(points) / 2) and (sharing < LEAST_BATTERY or len(points) > 7 or listing):
        return column.of_kind("category", "its labels are no scale")
    return entry


def _is_named_a_code(column: Column) -> bool:
    *before, last = words_of(column.label.short) or ("",)
    if column.needed or last not in _CATEGORIES or len(before) > 1 or len(column.seen.values) < 2:
        return False
    return column.seen.whole and not re.search(vocabulary.RATED, "".join(before))


def _are_bands(labels: Iterable[str]) -> bool:
    return sum(bool(_BAND.search(text)) for text in labels) > 1
