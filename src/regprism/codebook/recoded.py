"""Columns that `recode` scores, as a job does: by their words, and stopping at any other."""

from collections.abc import Mapping

import numpy as np

from regprism import words
from regprism.codebook import ratings, two_answers
from regprism.codebook.column import ColumnEvidence
from regprism.codebook.directions import oriented
from regprism.codebook.meaning import Doubt, KindReason, Meaning, amended
from regprism.codebook.scales import MOST_POINTS
from regprism.codebook.wording import is_off_scale, resembles, unnumbered
from regprism.reading.cells import is_no_answer
from regprism.reading.codes import Code
from regprism.reading.names import folded
from regprism.rows.free_text import LEAST_FOR_AN_ANSWER


def as_recoded(column: ColumnEvidence) -> Meaning:
    recode, labels = column.recode, column.labels
    untick = [old for old, new in recode.items() if new == 0]
    if untick and len(recode) == len(untick) + 1 and all(_is_blank(code) for code in untick):
        return two_answers.ticked(column, recode)
    texts = {old: labels.get(old) if isinstance(old, float) else old for old in recode}
    placed = {t: at for old, at in recode.items() if (t := texts[old]) and isinstance(at, float)}
    new = _new_answers(column, placed) if len(placed) > 1 else {}
    gaps = [code for code, text in new.items() if is_off_scale(text, column.lexicon)]
    guesses, sure = _places(column, placed, {c: t for c, t in new.items() if c not in gaps})
    doubted = tuple(code for code in new if code not in gaps and not sure)
    answers = {code: text for code, text in labels.items() if code not in (*recode, *new)}
    answers |= {score: new[code] for code, score in guesses.items() if new[code]}
    answers |= {score: text for text, score in reversed(placed.items())}
    return amended(
        _with_answers(column, answers),
        recode={**recode, **dict.fromkeys(gaps), **guesses},
        doubt=Doubt.NEW_ANSWER if doubted else None,
        doubted=doubted,
    )


def _is_blank(code: Code) -> bool:
    return code == two_answers.SEEN_AND_SKIPPED or (isinstance(code, str) and is_no_answer(code))


def _with_answers(column: ColumnEvidence, answers: Mapping[float, str]) -> Meaning:
    values = {*column.numbers[0].tolist()}
    if (
        len(answers) == 2
        and column.declared != "rating"
        and (column.declared or values <= {*answers})
    ):
        return two_answers.as_numbered(column, answers)
    stock, places = ratings.labelled_order(answers, column.lexicon)
    points = len(answers) > 2 and all(abs(score) <= MOST_POINTS for score in answers)
    if column.declared == "quantity" or not (stock or (points and not column.value_labels)):
        return amended(column.meaning("quantity", KindReason.UNJUDGED), answers=answers)
    entry = amended(
        ratings.rating(column, KindReason.STOCK_WORDS if stock else KindReason.RECODED, stock),
        answers=answers,
        ends=(min(answers), max(answers)),
        worded=len(answers) > 2 and values <= {*answers},
    )
    rising = ratings.direction_of(places)
    return oriented(entry, column.lexicon, rising or 1, stock.good if stock and rising else 0)


def _new_answers(column: ColumnEvidence, placed: Mapping[str, float]) -> dict[Code, str]:
    """What the file holds and `recode` does not name, each with its words. Not stray text."""
    recode, seen = column.recode, column.seen
    named = set(map(folded, recode))
    new: dict[Code, str] = {
        word: word
        for word, cells in seen.words.items()
        if folded(word) not in named
        and (
            cells >= LEAST_FOR_AN_ANSWER or resembles(word, placed) or words.scale([*placed, word])
        )
        and (cells >= LEAST_FOR_AN_ANSWER or not is_off_scale(word, column.lexicon))
    }
    if not (column.by_words and column.declared and column.scale):
        return new
    codes = {old: score for old, score in recode.items() if isinstance(old, float)}
    held = set(map(folded, seen.words))
    lacking = [old for old in recode if isinstance(old, str) and folded(old) not in held]
    # Two labels that change places say nothing of the others.
    swap = not lacking and sorted(codes) == sorted(filter(None, codes.values()))
    moved = any(old != score for old, score in codes.items() if score is not None)
    wordless = len(lacking) == len(recode)
    for code in (value for value in seen.values.tolist() if value not in recode):
        if code in column.labels:
            new |= {} if swap else {code: column.labels[code]}
        elif column.scale[0] <= code <= column.scale[1] and (moved or wordless):
            new[code] = ""
    return new


def _places(
    column: ColumnEvidence, placed: Mapping[str, float], new: Mapping[Code, str]
) -> tuple[dict[Code, float], bool]:
    """Where the words put new answers, and whether those are surely unchosen points."""
    if not new:
        return {}, True
    low, high = column.scale or (min(1, *placed.values()), MOST_POINTS)
    said = [text for text in new.values() if text]
    own = [*column.labels.values(), *column.seen.words]
    stock = words.scale([*placed, *said]) or words.scale(own)
    shared = [text for text in placed if stock and text in stock.scores]
    if stock and said and len({stock.scores[text] for text in shared}) > 1:
        scores, theirs = [placed[t] for t in shared], [stock.scores[t] for t in shared]
        line = np.polyfit(theirs, scores, 1)
        exact = np.allclose(np.polyval(line, theirs), scores) and np.isclose(abs(line[0]), 1)
        fitted = {
            code: float(np.clip(np.round(np.polyval(line, stock.scores[text])), low, high))
            for code, text in new.items()
            if text in stock.scores
        }
        same_length = not column.scale or stock.points == high - low + 1
        free = len({*fitted.values()} - {*placed.values()}) == len(new)
        return fitted, bool(exact and same_length and free)
    codes = {code: placed[text] for code, text in column.labels.items() if text in placed}
    turned = ratings.direction_of(codes) < 0
    bare = (code for code, text in new.items() if isinstance(code, float) and not unnumbered(text))
    return {code: low + high - code if turned else code for code in bare}, False
