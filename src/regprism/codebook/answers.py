"""Where an answer in words stands on its scale, from its stem and its modifier."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from regprism.codebook import vocabulary
from regprism.codebook.vocabulary import Family
from regprism.codebook.wording import plainly

PLAIN = 2.0  # the place of a word with no modifier
MIDDLE = 0.6  # a place this near 0 may be the middle of its scale
MOST_WORDS = 12
_LONGEST_PHRASE = 4
_SHORTEST_STEM = 3
_NEITHER = re.compile(r"\b(neither|nor|ni|weder|nem)\b")
_TIMES = {"once": 1, "twice": 2, "two": 2, "other": 2, "couple": 2, "three": 3, "few": 3, "six": 6}
_TIMES |= {"several": 4, "multiple": 4, "many": 6}
_A_YEAR = {
    "da": 365,
    "fortnight": 26,
    "week": 52,
    "month": 12,
    "quarter": 4,
    "year": 1,
    "annual": 1,
}
_CALENDAR = re.compile(
    r"(?P<times>.*?)(?:\b(?:a|per|every(?P<apart>(?: \w+){0,3}?)) ?(?P<unit>day|week|month|year)s?"
    r"|\b(?P<adverb>dai|week|fortnight|month|quarter|year|annual)ly)\b"
)


@dataclass(frozen=True)
class Word:
    part: Literal["stem", "degree", "denial", "middle", "filler"]
    size: float = 0
    family: Family = "amount"
    stem: str = ""


@dataclass(frozen=True)
class Answer:
    """An answer taken apart. With no known stem, the words that are left stand for one."""

    stem: Word | None = None
    degree: float | None = None
    denied: bool = False
    middle: bool = False
    rest: str = ""

    @property
    def modified(self) -> bool:
        return self.degree is not None or self.denied

    @property
    def family(self) -> Family:
        return self.stem.family if self.stem else "amount"

    @property
    def side(self) -> int:
        """Of its stem, whatever is said of it."""
        return -1 if self.stem and self.stem.size < 0 else 1

    @property
    def place(self) -> float:
        if self.middle:
            return 0
        size = abs(self.stem.size) if self.stem else PLAIN
        if self.degree is not None:
            size = max(size, self.degree) if size > PLAIN and self.degree > 0 else self.degree
        elif self.denied:
            size = PLAIN
        return self.side * (-abs(size) if self.denied else size)


def understood(answers: Iterable[str]) -> dict[str, Answer]:
    """Those of one question's answers that are points of a scale.

    >>> found = understood(["Not very modern", "Extremely modern", "Modern", "Paris"])
    >>> {words: answer.place for words, answer in found.items()}
    {'Not very modern': -1, 'Extremely modern': 4, 'Modern': 2.0}
    """
    answers = list(answers)
    spelled = _unabbreviated(answers)
    parsed = {a: found for a in answers if (found := _parse(spelled.get(a.upper(), a)))}
    parsed = _with_own_stems(parsed)
    shared = Counter(answer.rest for answer in parsed.values())
    known = {
        words: answer
        for words, answer in parsed.items()
        if (answer.stem or answer.middle or (answer.modified and not answer.rest))
        and (not answer.rest or shared[answer.rest] > 1)
    }
    return _with_one_middle(known)


def sounds_graded(answer: str) -> bool:
    """Whether any of its words belongs on a scale."""
    parts = {word.part for _, word in _tokens(plainly(answer)) if word}
    return bool(parts & {"stem", "degree", "middle"})


def side_of(answer: str) -> int:
    """-1, 0 or 1, from all of its stems, as in "neutral or dissatisfied"."""
    words = [word for _, word in _tokens(plainly(answer)) if word]
    total = sum(word.size for word in words if word.part == "stem" and abs(word.size) > MIDDLE)
    turn = -1 if any(word.part == "denial" for word in words) else 1
    return turn * ((total > 0) - (total < 0))


@cache
def _lexicon() -> dict[str, Word]:
    groups = [(vocabulary.FILLERS, Word("filler")), (vocabulary.DENIALS, Word("denial"))]
    groups += [(vocabulary.MIDDLES, Word("middle"))]
    groups += [(words, Word("degree", size)) for size, words in vocabulary.DEGREES.items()]
    lexicon = {each: word for words, word in groups for each in words.split()}
    for family, places in vocabulary.STEMS.items():
        for size, words in places.items():
            lexicon |= {each: Word("stem", size, family, each) for each in words.split()}
    return lexicon


def _look_up(text: str) -> Word | None:
    lexicon = _lexicon()
    endings = (f"{text[:length]}*" for length in range(len(text), _SHORTEST_STEM, -1))
    return lexicon.get(text) or next((lexicon[each] for each in endings if each in lexicon), None)


@lru_cache(maxsize=1 << 14)
def _word(text: str) -> Word | None:
    if word := _look_up(text):
        return word
    for prefix in filter(text.startswith, vocabulary.OPPOSITES):
        word = _look_up(text.removeprefix(prefix))
        if word and word.part == "stem" and -MIDDLE < word.size <= PLAIN:
            return replace(word, size=-PLAIN)
    return None


def _tokens(text: str) -> Iterator[tuple[str, Word | None]]:
    """Each word or phrase, the longest first, and what it is if it is known."""
    left, lexicon = text.split(), _lexicon()
    while left:
        sizes = range(min(_LONGEST_PHRASE, len(left)), 1, -1)
        size = next((size for size in sizes if "_".join(left[:size]) in lexicon), 1)
        phrase, left = "_".join(left[:size]), left[size:]
        yield phrase, _word(phrase)


@lru_cache(maxsize=1 << 12)
def _parse(answer: str) -> Answer | None:
    text = plainly(answer)
    if not 0 < len(text.split()) <= MOST_WORDS:
        return None
    if (calendar := _CALENDAR.match(text)) and not re.search("[$£€]", answer):
        return Answer(Word("stem", _how_often(calendar), "calendar"))
    if _NEITHER.search(text):
        return Answer(middle=True)
    tokens = list(_tokens(re.sub(r"\d+", " ", text)))
    words = [word for _, word in tokens if word]
    stems = [word for word in words if word.part == "stem"]
    # "Would" only leads up to another stem, as in "would be very happy".
    stems = [word for word in stems if word.family != "likelihood"] or stems
    middle = any(word.part == "middle" for word in words)
    if len({word.size > 0 for word in stems}) > 1 or (middle and stems and " or " in text):
        return None
    degree = next((word.size for word in words if word.part == "degree"), None)
    return Answer(
        stems[0] if stems else None,
        degree,
        denied=any(word.part == "denial" for word in words),
        middle=middle
        and (not stems or stems[0].family in ("importance", "agreement", "likelihood")),
        rest=" ".join(phrase[:7] for phrase, word in tokens if not word),
    )


def _how_often(said: re.Match[str]) -> float:
    """A place above every other word's, that rises with the times a year."""

    def count(words: str) -> int:
        numbers = (w for w in words.split() if w in _TIMES or w.isdecimal())
        return max(next((_TIMES.get(word) or int(word) for word in numbers), 1), 1)

    units = next(
        n for unit, n in _A_YEAR.items() if (said["unit"] or said["adverb"]).startswith(unit)
    )
    rate, text = units * count(said["times"]) / count(said["apart"] or ""), said.string
    return 10 + math.log(rate) + 0.3 * ("more than" in text) - 0.3 * ("less" in text)


def _unabbreviated(answers: list[str]) -> dict[str, str]:
    short = {answer.upper() for answer in answers if len(answer) <= 4}
    if not short or 2 * len(short) < len(answers):
        return {}
    tables = [
        dict(each.split(" ", 1) for each in table.split(", ")) for table in vocabulary.ABBREVIATIONS
    ]
    table = max(tables, key=lambda each: len(short & each.keys()))
    known = short & table.keys()
    # Single letters are also grades and gates.
    return table if any(len(each) > 1 for each in known) and len(short - known) <= 2 else {}


def _with_own_stems(parsed: dict[str, Answer]) -> dict[str, Answer]:
    """A word that comes in degrees is a stem, known or not: very modern, somewhat modern.

    So is a lukewarm one that has degrees or an opposite: fair, beside very fair and unfair.
    """
    graded = Counter(a.rest for a in parsed.values() if a.degree is not None and not a.stem)
    bare = Counter(a.rest for a in parsed.values() if not a.stem and not a.middle)
    own = sorted(rest for rest in graded if rest and bare[rest] > 1)
    sides = {a.side for a in parsed.values() if a.stem and abs(a.stem.size) > MIDDLE}
    signs = {}
    for rest in sorted(own, key=lambda rest: rest.startswith(vocabulary.OPPOSITES)):
        if len(sides) < 2:
            signs[rest] = -1 if 1 in sides else 1
            sides.add(signs[rest])
    poles = {a.stem.stem for a in parsed.values() if a.stem and (a.degree or a.stem.size == -PLAIN)}

    def with_stem(answer: Answer) -> Answer:
        stem = answer.stem
        if not stem and not answer.middle and answer.rest in signs:
            return replace(answer, stem=Word("stem", signs[answer.rest] * PLAIN), rest="")
        if stem and -MIDDLE < stem.size <= 0.2 and stem.stem in poles:
            return replace(answer, stem=replace(stem, size=PLAIN))
        return answer

    return {words: with_stem(answer) for words, answer in parsed.items()}


def _with_one_middle(known: dict[str, Answer]) -> dict[str, Answer]:
    """Fair, OK and Average are each the middle of a scale that has no other."""
    near = [words for words, answer in known.items() if abs(answer.place) < MIDDLE]
    return known | {near[0]: replace(known[near[0]], middle=True)} if len(near) == 1 else known
