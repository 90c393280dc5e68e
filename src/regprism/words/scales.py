"""The order of a set of answers, where their words leave no doubt of it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from regprism.words.folding import fold, letters, scripts_of, unspaced
from regprism.words.grammar import (
    DEGREES,
    DOUBLE_NEGATIVES,
    PLAIN,
    Answer,
    Grammar,
    grammar,
    runs,
    words_of,
)
from regprism.words.language import EN, Language, languages, latin_words
from regprism.words.lexicon import Lexicon

MOST_ANSWERS = 24  # eleven points in two genders, and a few ways not to answer
LEAST_ALIKE = 3  # answers that show a pattern; two might be "College" and "Some college"
CENTRAL = 0.5  # places no further out are some kind of middle, such as "fair"
# These say by themselves which end is good. To agree is good only if the statement is.
EVALUATIVE = {"satisfaction", "quality", "ease", "liking", "comparison", "trait"}
# Scales that are not symmetrical, so that a point which nobody chose still has its place.
LADDERS = {
    "quality": (
        (-2, -0.3, 2, 4),
        (-2, -0.3, 2, 3, 4),
        (-3, -2, -0.3, 2, 3),
        (-3, -2, -0.3, 2, 4),
        (-4, -2, -0.3, 2, 4),
        (-3, -2, 0, 2, 3),
        (-3, -2, 0, 2, 4),
        (-4, -2, 0, 2, 4),
        (-3, -2, -0.3, 2, 3, 4),
    ),
    "frequency": ((-4, -2, 0, 2, 4), (-4, -2, 0, 2, 3), (-4, 0, 2.5, 4)),
    "degree": (
        (-4, 0.7, 1.5, 3, 4),
        (-4, 0.7, 1.2, 3, 4),
        (-4, -1, 1.2, 3),
        (-4, -1, 1.2, 3, 4),
    ),
}
_CODE = r"^\W*(?:\d+|[A-Za-z][.)])\W*|\W*\d+\W*$"
_INTO_LATIN = r"(?<=[^\0-\u036f\u1e00-\u206f])\s*(?=[A-Z])"
_GLOSS = rf"[/|(\[\n:;=\uff08\uff0f]|\s[-\u2013\u2014]\s|{_INTO_LATIN}"


@dataclass(frozen=True)
class StockScale:
    scores: Mapping[str, int]  # from the low end up, leaving room for points that nobody chose
    points: int
    no_answer: tuple[str, ...]  # the answers that are not on the scale
    subject: str  # a key of grammar.SUBJECTS, or "degree"
    good: int  # 1 if the words make the top good, -1 if the bottom, and 0 if they do not say
    language: str


def scale(answers: Iterable[str]) -> StockScale | None:
    """The scale, if one language explains every answer and none gives another order.

    >>> scale(["Agree", "Neutral", "Strongly agree"]).scores
    {'Neutral': 3, 'Agree': 4, 'Strongly agree': 5}
    >>> scale(["Satisfied", "Quite satisfied", "Dissatisfied"]) is None
    True
    """
    distinct = frozenset(answers)
    return _scale(distinct) if 1 < len(distinct) <= MOST_ANSWERS else None


def yes_no(answers: Iterable[str]) -> dict[str, bool] | None:
    """Which answers say yes or are ticked, if all the others say no, or are no answer."""
    distinct = list(dict.fromkeys(answers))
    if len(distinct) > MOST_ANSWERS:
        return None
    found: list[dict[str, bool]] = []
    for language in _candidates(distinct):
        lexicon = Lexicon((EN, language))
        own = Lexicon((language,))
        said = {each: own.says(each, "yes", "ticked") for each in distinct}
        said = {each: yes for each, yes in said.items() if yes or own.says(each, "no", "unticked")}
        if said and all(each in said or _is_off_scale(each, lexicon) for each in distinct):
            if language == EN:
                return said
            found.append(said)
    return found[0] if found and all(each == found[0] for each in found) else None


@lru_cache(maxsize=1 << 10)
def _scale(answers: frozenset[str]) -> StockScale | None:
    for wording in _wordings(sorted(answers)):
        found = []
        for language in _candidates(wording.values()):
            if read := _read(wording, language):
                found.append(_ordered(read, wording, language))
                if language == EN:
                    break
        if found:
            orders = {each and tuple(each.scores) for each in found}
            return (
                max(found, key=lambda each: bool(each and each.good)) if len(orders) == 1 else None
            )
    return None


def _wordings(answers: list[str]) -> Iterator[dict[str, str]]:
    """As written, without codes, and then each side of "Setuju / Agree" or "Rarely (1 day)"."""
    ways: list[Callable[[str], str]] = [
        lambda text: text,
        lambda text: re.sub(_CODE, "", text),
        lambda text: re.split(_GLOSS, re.sub(_CODE, "", text), maxsplit=1)[0],
        lambda text: re.split(_GLOSS, re.sub(_CODE, "", text), maxsplit=1)[-1],
    ]
    tried = []
    for way in ways:
        wording = {answer: way(answer) for answer in answers}
        if wording not in tried:
            tried.append(wording)
            yield wording
    yield from _spelled_out(answers)


def _spelled_out(answers: list[str]) -> Iterator[dict[str, str]]:
    """Abbreviations. Single letters alone might be grades or groups."""
    short = {letters(answer) for answer in answers}
    if len(short) < LEAST_ALIKE or not 1 < max(map(len, short)) <= 4:
        return
    lines = [
        {letters(a): b for a, _, b in (each.partition("=") for each in step)}
        for language in languages()
        for step in language.steps("abbreviations")
    ]
    *_, second, best = sorted(lines, key=lambda line: len(short & line.keys()))
    if len(short & best.keys()) > max(len(short & second.keys()), LEAST_ALIKE - 1):
        yield {answer: best.get(letters(answer), answer) for answer in answers}


def _candidates(answers: Iterable[str]) -> Iterator[Language]:
    """English, and then the languages that are worth loading."""
    yield EN
    texts = list(answers)
    other_scripts = scripts_of(fold(" ".join(texts))) - {"latin"}
    said = [{*latin_words(text)} for text in texts]
    for language in languages()[1:]:
        if language.scripts & other_scripts:
            yield language
        elif "latin" in language.scripts:
            known = sum(not language.vocabulary.isdisjoint(each) for each in said)
            if known >= min(2, len(texts)) and 3 * known >= len(texts):
                yield language


def _is_off_scale(answer: str, lexicon: Lexicon) -> bool:
    parts = re.split(r"[/,;]", answer)
    return (
        lexicon.says(answer, "no_answer", "other")
        or lexicon.mentions(answer, "off_scale")
        or all(lexicon.says(part, "no_answer") for part in parts)
    )


def _read(wording: Mapping[str, str], language: Language) -> dict[str, Answer] | None:
    """The answers that are on the scale, if the language explains every one."""
    lexicon = Lexicon((EN, language))
    rules = grammar(language)
    read = {
        answer: rules.read(text)
        for answer, text in wording.items()
        if not lexicon.says(answer, "no_answer") and not lexicon.says(text, "no_answer")
    }
    known = {answer: found for answer, found in read.items() if found}
    unread = [a for a in read if a not in known and not _is_off_scale(a, lexicon)]
    if not unread:
        return known if len(known) > 1 else None
    texts = {answer: wording[answer] for answer in [*known, *unread]}
    for reading in _looser_readings(texts, unread, rules):
        if all(reading.values()):
            return {answer: found for answer, found in reading.items() if found}
    return None


def _looser_readings(
    texts: Mapping[str, str], unread: list[str], rules: Grammar
) -> Iterator[dict[str, Answer | None]]:
    """Ways to explain words that no file has. Each needs the other answers to bear it out."""
    spelled = {answer: "".join(words_of(text)) for answer, text in texts.items()}
    for shared in _shared_words([words_of(texts[answer]) for answer in unread], rules):
        sharing = [answer for answer in texts if shared in spelled[answer]]
        if len(sharing) < min(LEAST_ALIKE, len(texts)) or not rules.read(texts[unread[0]], shared):
            continue
        reading = {answer: rules.read(text, shared) for answer, text in texts.items()}
        # Were it in only some of the graded words, it might be a negation that no file has.
        others = (found for answer, found in reading.items() if found and answer not in sharing)
        if any(found.side and found.subject != "certainty" for found in others):
            continue
        if len(sharing) >= LEAST_ALIKE or _spans_a_scale(reading.values()):
            yield reading
    if len(texts) - len(unread) >= max(LEAST_ALIKE, len(unread)):
        yield {a: (rules.respelled if a in unread else rules.read)(t) for a, t in texts.items()}
    if len(texts) >= LEAST_ALIKE and rules.how_often(texts[unread[0]]):
        yield {answer: rules.how_often(text) for answer, text in texts.items()}


def _shared_words(answers: list[list[str]], rules: Grammar) -> list[str]:
    """The runs of words in one answer that all the others hold too, from the longest down."""
    texts = ["".join(words) for words in answers]
    shortest = min(answers, key=lambda words: len("".join(words)))
    units = [part for word in shortest for part in (word if unspaced(word[0]) else [word])]
    found = ["".join(units[start:end]) for start, end in runs(len(units))]
    found += [run.removeprefix(each) for run in found for each in rules.prefixes if run != each]
    return [
        run
        for run in sorted({*found} - rules.negations, key=lambda run: (-len(run), run))
        if all(run in text for text in texts) and not run.isdigit()
    ]


def _spans_a_scale(answers: Iterable[Answer | None]) -> bool:
    places = [answer.place for answer in answers if answer]
    return bool(places) and min(places) < -PLAIN and max(places) > PLAIN


def _ordered(
    read: dict[str, Answer], wording: Mapping[str, str], language: Language
) -> StockScale | None:
    subject = _subject(read.values())
    sides = {answer.side for answer in read.values()} - {0}
    turned = [a for a in read.values() if a.side < 0 and a.denied and a.subject != "certainty"]
    # Beside "easy", "not difficult" has no sure place. Without "agree", nor has a double negative.
    if subject is None or any((a.subject in DOUBLE_NEGATIVES) != (1 in sides) for a in turned):
        return None
    # "Not at all worried" to "very worried" counts up, as any one-sided scale does.
    graded = any(a.place and not a.subject for a in read.values())
    turn = -1 if sides == {-1} and subject in EVALUATIVE and (turned or graded) else 1
    read = {k: replace(a, place=a.place * turn) if a.subject else a for k, a in read.items()}
    if subject != "certainty":
        read = {text: _beside_other_words(answer) for text, answer in read.items()}
    denied = any(answer.denied for answer in read.values())
    two_sided = turn > 0 and (
        not denied or subject == "agreement" or any(a.side < 0 for a in read.values())
    )
    centred = _with_a_central_middle(read, two_sided)
    if centred is None:
        return None
    ranked = sorted(centred.items(), key=lambda each: each[1].place)
    if not all(_sure(low, high) for (_, low), (_, high) in pairwise(ranked)):
        return None
    chosen = sorted({answer.place for _, answer in ranked})
    if len(chosen) < 2 or max(map(abs, chosen)) <= CENTRAL:
        return None
    rungs = _rungs(chosen, subject, two_sided and bool(sides))
    return StockScale(
        scores={text: rungs.index(answer.place) + 1 for text, answer in ranked},
        points=len(rungs),
        no_answer=tuple(answer for answer in wording if answer not in read),
        subject=subject,
        good=turn if subject in EVALUATIVE else 0,
        language=language.code,
    )


def _subject(answers: Iterable[Answer]) -> str | None:
    """None if the answers are not about one thing."""
    answers = list(answers)
    named = [answer.subject for answer in answers if answer.subject]
    # "Average" and "sometimes" serve as the middle of other scales.
    outer = [answer.subject for answer in answers if answer.subject and abs(answer.place) > CENTRAL]
    if not outer:
        return "degree"
    subjects = {*outer} - {"certainty"}
    if "calendar" in named:
        # "Never" is below all of them, and "rarely" is if none is rarer than monthly.
        least = min(a.place for a in answers if a.subject == "calendar")
        vague = [a for a in answers if a.subject != "calendar" and a.place != -4]
        return "calendar" if all(a.place <= -PLAIN < least for a in vague) else None
    if len(subjects) > 1 and not subjects <= EVALUATIVE:
        return None
    return max(sorted(subjects), key=named.count, default="certainty")


def _beside_other_words(answer: Answer) -> Answer:
    """A bare yes or no may be meant as strongly as "always" or "never"."""
    if answer.subject == "certainty" and abs(answer.place) == PLAIN:
        return replace(answer, place=3 * answer.side, leeway=1)
    return answer


def _with_a_central_middle(read: dict[str, Answer], two_sided: bool) -> dict[str, Answer] | None:
    """In "not at all, slightly, neutral, very, extremely", slightly comes before neutral."""
    places = {answer.place for answer in read.values()}
    above = sorted(place for place in places if place > CENTRAL)
    below = sorted(place for place in places if place < -CENTRAL)
    if 0 not in places or not above or any(place > -PLAIN for place in below):
        return read
    if above[0] > DEGREES["somewhat"]:
        return read
    if above[0] == DEGREES["somewhat"]:
        return read if two_sided or len(above) <= len(below) else None
    if not below or len(above) != len(below) + 2:
        return None
    return {k: replace(a, place=-0.1) if a.place == above[0] else a for k, a in read.items()}


def _sure(low: Answer, high: Answer) -> bool:
    """Whether one is clearly above the other, or both are the same answer."""
    if low.place == high.place:
        return low.roots == high.roots or (low.place == 0 and not (low.subject or high.subject))
    return round(high.place - low.place - high.leeway - low.leeway, 6) > 0


def _rungs(chosen: list[float], subject: str, two_sided: bool) -> list[float]:
    """With the points that nobody chose, where a stock scale or symmetry shows them."""
    uneven = subject in ("quality", "frequency", "calendar")
    if uneven or not two_sided:
        for ladder in LADDERS.get(subject if uneven else "degree", ()):
            if {*chosen} <= {*ladder}:
                spanned = ladder.index(chosen[-1]) - ladder.index(chosen[0]) + 1
                if spanned == len(chosen) or len(chosen) > 3:
                    return list(ladder)
        return chosen
    mirrored = {*chosen, *(-place for place in chosen)}
    if chosen[0] >= 0 or chosen[-1] <= 0:
        mirrored.add(0)
    added = mirrored - {*chosen}
    lopsided = len({place > 0 for place in added if place}) > 1
    skipped = any(chosen[0] < place < chosen[-1] for place in added)
    # Five answers are more often a whole scale than six with a hole. "Essential" has no mirror.
    if lopsided or (skipped and (len(added) > 1 or len(chosen) == 5)):
        return chosen
    return chosen if chosen[-1] > DEGREES["extremely"] else sorted(mirrored)
