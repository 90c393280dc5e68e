"""Ratings in words or in labelled codes: their scores, and the order that is in doubt."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from regprism.codebook.answers import side_of, sounds_graded
from regprism.codebook.directions import oriented
from regprism.codebook.meaning import Meaning
from regprism.codebook.scales import Scale, is_off_scale, scale_of
from regprism.errors import Fix, Problem
from regprism.prose import listed, plain, quoted
from regprism.reading.codes import Code

NEAR = 0.9  # places this close, as Fair and Average are, may come either way round


def in_words(entry: Meaning, scale: Scale, words: Iterable[str]) -> Meaning:
    """Cells that hold the words of `scale`, and perhaps others."""
    scores = scale.scores
    others = [word for word in words if word not in scores]
    outside = [word for word in others if scale.excludes(word)]
    entry = replace(
        _rating(entry, scale, f"a scale of {scale.subject} in words"),
        recode={word: scores.get(word) for word in (*outside, *scores)},
        answers={score: word for word, score in reversed(scores.items())},
        ends=(1.0, float(len(scale.rungs))),
        doubt=_in_doubt(entry.name, scale, [w for w in others if w not in outside], outside),
    )
    return oriented(entry, 1, scale.good)


def by_labels(
    entry: Meaning, labels: Mapping[float, str], values: Sequence[float], fixed: bool
) -> Meaning | None:
    """Codes whose labels are a scale. Unless `fixed`, they are scored in the labels' order."""
    said = {code: text for code, text in sorted(labels.items()) if re.search(r"[^\W\d]", text)}
    scale = scale_of(frozenset(said.values()))
    places = {code: scale.places[text] for code, text in said.items() if text in scale.places}
    unknown = [code for code in said if code not in places and not is_off_scale(said[code])]
    if len(set(places.values())) < 2 or len(unknown) > len(places):
        return None
    rising = next((way for way in (1, -1) if _in_order(list(places.values())[::way])), 0)
    others = (code for code in said if code not in places and not fixed)
    outside = [code for code in others if _is_outside(code, said[code], places, scale, rising)]
    points = [code for code in sorted(labels) if code not in outside]
    worded = not any(points[0] < value < points[-1] and value not in labels for value in values)
    entry = _rating(entry, scale, f"labelled as a scale of {scale.subject}")
    order = points
    if not rising and not fixed:
        unplaced = [labels[code] for code in points if code not in places]
        if doubt := _in_doubt(entry.name, scale, unplaced, [labels[code] for code in outside]):
            return replace(entry, doubt=doubt)
        order = sorted(points, key=places.__getitem__)
    steps = [high - low for low, high in pairwise(points)]
    uneven = worded and not fixed and steps != steps[::-1] and (len(points) > 3 or not rising)
    scores = dict(
        zip(order, map(float, range(1, len(points) + 1)) if uneven else points, strict=True)
    )
    recode: dict[Code, Code | None] = dict.fromkeys(outside)
    if any(code != score for code, score in scores.items()):
        recode.update(scores.items())
        entry = replace(entry, why=f"{entry.why}, and scored by those labels")
    entry = replace(
        entry,
        recode=entry.recode if fixed else recode,
        answers={score: labels[code] for code, score in scores.items()},
        ends=(min(scores.values()), max(scores.values())),
        worded=worded and len(points) > 2 and set(values) <= set(labels),
    )
    return oriented(entry, rising or 1, scale.good if rising or not fixed else 0)


def beside_numbers(entry: Meaning, numbers: Sequence[float], scale: Scale) -> Meaning:
    """Poor, 2, 3, 4, Excellent, where nothing says which end 2 is next to. Or words and codes."""
    name, words = entry.name, list(scale.places)
    around = range(int(numbers[0]) - 1, int(min(numbers[-1], numbers[0] + 99)) + 2)
    if len(free := [k for k in around if k not in numbers]) == len(words):
        fixes = [
            Fix(f'"{each[0]}" is {free[0]}', {"recode": {name: dict(zip(each, free, strict=True))}})
            for each in (words, words[::-1])
        ]
    else:
        scores = {"recode": {name: {word: int(score) for word, score in scale.scores.items()}}}
        points = Fix("The numbers are points of the same scale", scores)
        gaps = Fix("The numbers are no answer", {**scores, "na": {name: list(numbers)}})
        inside = all(1 <= number <= len(scale.rungs) for number in numbers)
        fixes = [points, gaps] if inside else [gaps, points]
    message = f'"{name}" holds {quoted(words)}, and also {listed(map(plain, numbers))}.'
    rating = _rating(entry, scale, "the words of a scale, and numbers")
    return replace(rating, doubt=Problem(message, name, tuple(fixes)))


def _rating(entry: Meaning, scale: Scale, why: str) -> Meaning:
    """How often a week someone comes is nothing that could be rated better."""
    habit = "calendar" in scale.families
    return replace(entry, kind="rating", why=why, worded=True, priority=not habit)


def _in_order(places: Sequence[float]) -> bool:
    return all(place > max(places[:at]) - NEAR for at, place in enumerate(places) if at)


def _is_outside(
    code: float, text: str, places: Mapping[float, float], scale: Scale, rising: int
) -> bool:
    """Whether a label that is not understood is no point of the scale."""
    low, high = min(places), max(places)
    if is_off_scale(text) or low < code < high:
        return is_off_scale(text)
    beyond = code - high if code > high else low - code
    at_the_top = (code > high) == (rising >= 0)
    return beyond > 2 or (scale.closed(at_the_top) and not sounds_graded(text))


def _in_doubt(name: str, scale: Scale, unplaced: list[str], outside: list[str]) -> Problem | None:
    if not unplaced and not scale.tied:
        return None
    guessed = {word: place for word in unplaced if (place := _guess(word, scale)) is not None}
    orders = [guessed, {}] if guessed else [{}, dict.fromkeys(unplaced, 0.0)] if unplaced else [{}]
    fixes = []
    for order in orders:
        places, gaps = {**scale.places, **order}, [w for w in unplaced if w not in order]
        rungs = sorted({*places.values()})
        ranked = enumerate(sorted(places, key=places.__getitem__), 1)
        scores = {word: k if scale.tied else rungs.index(places[word]) + 1 for k, word in ranked}
        label = f"This order, and {quoted(gaps)} as no rating" if gaps else "This order"
        na = {"na": {name: [*gaps, *outside]}} if gaps or outside else {}
        fixes.append(Fix(label, {"recode": {name: scores}, **na}))
    unsure = quoted(unplaced or scale.tied)
    message = f'"{name}" is a rating in words, but it is not clear where to place {unsure}.'
    return Problem(message, name, tuple(fixes))


def _guess(word: str, scale: Scale) -> float | None:
    if (place := scale.misspelled(word)) is not None:
        return place
    if side_of(word) or 0 not in scale.rungs:
        return side_of(word)
    return None
