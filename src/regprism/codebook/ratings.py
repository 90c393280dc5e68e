"""Ratings in words or in labelled codes: their scores, and what is in doubt."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

from regprism import words
from regprism.codebook.column import ColumnEvidence
from regprism.codebook.directions import oriented
from regprism.codebook.meaning import Doubt, KindReason, Meaning, Recode, amended
from regprism.codebook.scales import MOST_POINTS, WordedScale
from regprism.codebook.wording import is_off_scale, sounds_graded, unnumbered
from regprism.reading.codes import Code

FAR = 2  # codes past a scale's end, beyond which a label that is not known is no point of it


def in_words(column: ColumnEvidence, scale: WordedScale) -> Meaning:
    """On a scale that is known in whole, in part or not at all. The rows place what is unsure."""
    stock = scale.stock
    own = set(map(str.lower, column.seen.words))
    doubted = scale.unsure if not own.isdisjoint(map(str.lower, scale.unsure)) else []
    entry = amended(
        rating(column, KindReason.STOCK_WORDS if stock else KindReason.SHARED_WORDS, stock),
        recode={**dict.fromkeys(w for w in scale.gaps if w.lower() in own), **scale.scores},
        answers={score: word for word, score in reversed(scale.scores.items())},
        ends=(1.0, float(stock.points)) if stock else None,
        doubt=Doubt.ORDER if doubted else None,
        doubted=tuple(doubted),
    )
    return oriented(entry, column.lexicon, 1, stock.good if stock else 0)


def beside_numbers(column: ColumnEvidence, scale: WordedScale, numbers: list[float]) -> Meaning:
    """Poor, 2, 3, 4, Excellent, where nothing says which end 2 is next to. Or words and codes."""
    entry, said = in_words(column, scale), [*scale.scores, *scale.unsure]
    entry = amended(entry, why=KindReason.WORDS_AND_NUMBERS, doubt=Doubt.NUMBERS)
    gaps = {code: None for code, new in entry.recode.items() if new is None}
    if not (free := free_points(numbers, len(said))):
        inside = all(number in scale.scores.values() for number in numbers)
        recode: Recode = {**entry.recode, **{n: n if inside else None for n in numbers}}
        return amended(entry, recode=recode, doubted=tuple(numbers))
    scores: dict[Code, float] = dict(zip(said, free, strict=True)) if not scale.unsure else {}
    return amended(
        entry,
        recode={**gaps, **scores, **{number: number for number in numbers}},
        answers={score: str(word) for word, score in scores.items()},
        ends=(min(*free, *numbers), max(*free, *numbers)),
        doubted=tuple(said),
    )


def free_points(numbers: list[float], count: int) -> list[float]:
    """The points that so many words must stand for, to make one scale with the numbers."""
    if len(numbers) < 2 or not 0 < numbers[0] < numbers[-1] < MOST_POINTS:
        return []
    around = map(float, range(int(numbers[0]) - 1, int(numbers[-1]) + 2))
    free = [point for point in around if point not in numbers]
    if count == 1 and len(free) == 2:
        return free[:1] if numbers[0] == 2 else free[1:] if numbers[-1] in (4, 6, 9) else []
    return free if len(free) == count else []


def by_labels(column: ColumnEvidence) -> Meaning | None:
    """Codes whose labels are a known scale. They keep their numbers if those are in order."""
    labels, values = column.labels, column.seen.values.tolist()
    stock, places = labelled_order(labels, column.lexicon)
    if not stock:
        return None
    rising = direction_of(places)
    # A number in the cell outranks the words beside it.
    fixed = not (column.value_labels or column.ordered)
    others = (code for code in labels if code not in places and unnumbered(labels[code]))
    outside = [code for code in others if _is_outside(column, code, places, stock, rising)]
    points = [code for code in labels if code not in outside]
    worded = not any(points[0] < value < points[-1] and value not in labels for value in values)
    entry = rating(column, KindReason.STOCK_LABELS, stock)
    scores = {code: code for code in points}
    if not fixed and not rising and (unplaced := [c for c in points if c not in places]):
        recode: Recode = {**dict.fromkeys(outside), **places}
        return amended(entry, recode=recode, doubt=Doubt.ORDER, doubted=tuple(unplaced))
    if not fixed:
        steps = [high - low for low, high in pairwise(points)]
        uneven = worded and steps != steps[::-1] and (len(points) > 3 or not rising)
        order = points if rising else sorted(points, key=places.__getitem__)
        numbers = map(float, range(1, len(points) + 1)) if uneven else points
        scores = dict(zip(order, numbers, strict=True))
    moved = any(code != score for code, score in scores.items())
    entry = amended(
        entry,
        why=KindReason.RESCORED if moved else entry.why,
        recode={**dict.fromkeys(outside), **(scores if moved else {})},
        answers={score: labels[code] for code, score in scores.items()},
        ends=(min(scores.values()), max(scores.values())),
        worded=worded and len(points) > 2 and set(values) <= set(labels),
    )
    return oriented(entry, column.lexicon, rising or 1, stock.good if rising or not fixed else 0)


def labelled_order(
    labels: Mapping[float, str], lexicon: words.Lexicon
) -> tuple[words.StockScale | None, dict[float, float]]:
    """The scale of all the labels, or of all but one, or of the two ends; and each code's place."""
    said = {code: unnumbered(text) for code, text in sorted(labels.items()) if unnumbered(text)}
    texts = list(said.values())
    points = [text for text in texts if not is_off_scale(text, lexicon)]
    tries: list[Sequence[str]] = [texts, points]
    if len(points) > 2 and 2 * sum(sounds_graded(text, lexicon) for text in points) >= len(points):
        all_but_one = combinations(points, len(points) - 1) if len(points) <= MOST_POINTS else ()
        tries += [*all_but_one, (points[0], points[-1])]
    if not (stock := next(filter(None, map(words.scale, tries)), None)):
        return None, {}
    return stock, {code: float(stock.scores[t]) for code, t in said.items() if t in stock.scores}


def direction_of(places: Mapping[float, float]) -> int:
    """1 if the places rise with their codes, -1 if they fall, and otherwise 0."""
    steps = {(b > a) - (b < a) for a, b in pairwise(places[code] for code in sorted(places))} - {0}
    return steps.pop() if len(steps) == 1 else 0


def rating(column: ColumnEvidence, why: KindReason, stock: words.StockScale | None) -> Meaning:
    """How often a week someone comes is nothing that could be rated better."""
    subject = stock.subject if stock else ""
    entry = column.meaning("rating", why)
    return amended(entry, subject=subject, worded=True, priority=subject != "calendar")


def _is_outside(
    column: ColumnEvidence,
    code: float,
    places: Mapping[float, float],
    stock: words.StockScale,
    rising: int,
) -> bool:
    """Whether a label that the scale does not place is no point of it."""
    text, low, high = unnumbered(column.labels[code]), min(places), max(places)
    if text in stock.no_answer or is_off_scale(text, column.lexicon):
        return True
    if low < code < high:
        return False
    last = stock.points if (code > high) == (rising >= 0) else 1
    closed = stock.points >= 5 and last in places.values() and len(places) >= stock.points
    return max(code - high, low - code) > FAR or (
        closed and not sounds_graded(text, column.lexicon)
    )
