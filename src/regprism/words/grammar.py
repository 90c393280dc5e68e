"""One answer, taken apart into a word of a scale, a degree and a negation, and given a place."""

import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from regprism.words.folding import fold, letters, unspaced
from regprism.words.language import Language

PLAIN = 2  # the place of a word that has no degree, such as "satisfied"
LONGEST_ANSWER = 70  # letters; "neither ... nor" in the wordiest language takes some 60
MOST_WORDS = 14  # or letters, in a script without spaces
LIKENESS = 0.85  # lets one letter of four be missing, or two of seven be swapped
SHORTEST_ROOT = 3  # to which endings are added

# Where each key stands. Only the order matters. Words at PLAIN or -PLAIN take a degree.
SUBJECTS: dict[str, dict[str, float]] = {
    "agreement": {"disagree": -2, "agree": 2},
    "satisfaction": {"dissatisfied": -2, "satisfied": 2, "delighted": 4},
    "quality": {
        "terrible": -4,
        "bad": -2,
        "below_average": -1,
        "fair": -0.3,
        "average": 0,
        "satisfactory": 0.5,
        "above_average": 1,
        "good": 2,
        "great": 3,
        "excellent": 4,
        "outstanding": 5,
    },
    "ease": {"difficult": -2, "easy": 2},
    "liking": {"hate": -4, "dislike": -2, "like": 2, "love": 4},
    "comparison": {"worse": -2, "better": 2},
    "trait": {"negative": -2, "positive": 2},
    "likelihood": {"unlikely": -2, "likely": 2, "almost_certain": 4.5, "certain": 5},
    "certainty": {"no": -2, "yes": 2},
    "importance": {"unimportant": -2, "important": 2, "essential": 5},
    "level": {"low": -2, "high": 2},
    "frequency": {
        "never": -4,
        "almost_never": -3.5,
        "rarely": -2,
        "occasionally": -1,
        "sometimes": 0,
        "half_the_time": 0.5,
        "often": 2,
        "usually": 2.5,
        "almost_always": 3.5,
        "always": 4,
    },
    "calendar": {
        "yearly": -3,
        "several_times_a_year": -2.5,
        "monthly": -1,
        "several_times_a_month": 0.5,
        "weekly": 1,
        "several_times_a_week": 3,
        "daily": 4,
    },
}
DEGREES: dict[str, float] = {
    "not_at_all": -4,
    "very_little": -2.5,
    "not_very": -1,
    "slightly": 0.7,
    "somewhat": 1.2,
    "moderately": 1.5,
    "quite": 2,
    "very": 3,
    "extremely": 4,
}
# How far either way people may mean a key. Answers that overlap have no sure order.
LEEWAY = {
    "fair": 0.2,
    "below_average": 0.6,
    "satisfactory": 0.5,
    "above_average": 0.4,
    "usually": 0.5,
    "quite": 0.4,
    "very_little": 0.5,
}
# Here many languages double the negative: Turkish says "not at all I-disagree".
DOUBLE_NEGATIVES = {"agreement", "satisfaction", "likelihood", "certainty", "importance", "liking"}
STEMS = {key: (subject, at) for subject, keys in SUBJECTS.items() for key, at in keys.items()}
KEYS = (*STEMS, *DEGREES, "neutral", "neither", "not")
_SHARED = "shared"  # the key of a word that no file has, but that a set of answers shares
_OTHER_GENDER = r"(?<=[^\W\d]{4})(?: ?\([-/]?[^\W\dA-Z]{1,3}\)|(?:/-?|[·.*])[^\W\dA-Z]{1,2}\b)"


class Piece(NamedTuple):
    key: str
    root: str  # the same for every form of one word


@dataclass(frozen=True)
class Answer:
    place: float
    subject: str = ""  # none for a bare degree, or the middle
    side: int = 0  # of its word before any negation: 1 for "not easy", -1 for "not difficult"
    leeway: float = 0
    denied: bool = False
    roots: frozenset[str] = frozenset()


class Grammar:
    def __init__(self, language: Language) -> None:
        self.idle = {*map(letters, language.phrases("idle"))}
        self.prefixes = {*map(letters, language.phrases("opposite"))}
        self.negations = {*map(letters, language.phrases("not"))}
        self.pieces = {
            spelled: Piece(key, spelled)
            for key in KEYS
            for spelled in map(letters, language.phrases(key))
        }
        endings = sorted(map(letters, language.phrases("endings")), key=len, reverse=True)
        for spelled, piece in list(self.pieces.items()) if endings else ():
            root = spelled.removesuffix(next(filter(spelled.endswith, endings), ""))
            if piece.key in (*STEMS, "neutral") and len(root) >= SHORTEST_ROOT:
                self.pieces[spelled] = Piece(piece.key, root)
                for ending in endings:
                    self.pieces.setdefault(root + ending, Piece(piece.key, root))

    def read(self, text: str, shared: str = "") -> Answer | None:
        """`shared` is one more word to be graded, of which nothing else is known."""
        said = words_of(text)
        # "Neither satisfied nor dissatis" is the middle, however a tool has cut it short.
        pieces = self._split(said, shared) or [
            piece for piece in self._split(said[:-1][:2], shared) if piece.key == "neither"
        ]
        answer = _placed([piece.key for piece in pieces]) if pieces else None
        return answer and replace(answer, roots=frozenset(piece.root for piece in pieces))

    def respelled(self, text: str) -> Answer | None:
        """With each unknown word taken for a slip in typing a known one."""
        mended = []
        for word in words_of(text):
            # Another first letter may make the opposite word.
            alike = [known for known in self.pieces if known[0] == word[0]]
            near = len(word) > SHORTEST_ROOT and get_close_matches(word, alike, 1, LIKENESS)
            mended.append(near[0] if near and word not in self.idle else word)
        return self.read(" ".join(mended))

    def how_often(self, text: str) -> Answer | None:
        """The frequency in a sentence, such as "I often walk", if no other word could alter it."""
        words = words_of(text)
        for start, end in runs(len(words)):
            answer = self.read(" ".join(words[start:end]))
            if answer and answer.subject == "frequency":
                rest = {self.pieces[w].key for w in words[:start] + words[end:] if w in self.pieces}
                return answer if rest <= {"yes"} else None
        return None

    def _split(self, words: list[str], shared: str) -> list[Piece]:
        """The fewest pieces that spell it all, wherever its spaces are."""
        text = "".join(words)
        if len(text) > LONGEST_ANSWER:
            return []
        breaks = {0, *accumulate(map(len, words))}
        breaks |= {at + side for at, each in enumerate(text) if unspaced(each) for side in (0, 1)}
        best: dict[int, list[Piece]] = {0: []}
        for start in range(len(text)):
            for end in range(start + 1, len(text) + 1) if start in best else ():
                part = text[start:end]
                # The "in" of "in agreement" is idle, and that of "insatisfied" is not.
                if part in self.prefixes and start in breaks and end not in breaks:
                    piece = Piece("opposite", "opposite")
                elif part == shared:
                    piece = Piece(_SHARED, part)
                elif part in self.pieces and not (shared and shared in part):
                    piece = self.pieces[part]
                elif part in self.idle and {start, end} <= breaks:
                    piece = Piece("idle", "")
                else:
                    continue
                if end not in best or len(best[start]) + 1 < len(best[end]):
                    best[end] = [*best[start], piece]
        return [piece for piece in best.get(len(text), []) if piece.key != "idle"]


@cache
def grammar(language: Language) -> Grammar:
    return Grammar(language)


def runs(length: int) -> list[tuple[int, int]]:
    """Where each run of words starts and ends, from the longest down. None in long texts."""
    sizes = range(length, 0, -1) if length <= MOST_WORDS else ()
    return [(start, start + size) for size in sizes for start in range(length - size + 1)]


def words_of(answer: str) -> list[str]:
    """
    >>> words_of("Très satisfait(e)"), words_of("satisfecho/a")
    (['tres', 'satisfait'], ['satisfecho'])
    """
    marked = any(mark in answer for mark in "(/·.*")
    return fold(re.sub(_OTHER_GENDER, "", answer) if marked else answer).split()


def _placed(keys: list[str]) -> Answer | None:
    keys = _without_yes_or_no(keys)
    if _SHARED in keys and STEMS.keys() & keys:  # "good value" is "good"
        keys = [key for key in keys if key != _SHARED]
    stems = _stems(keys)
    degrees = list(dict.fromkeys(key for key in keys if key in DEGREES))
    if stems is None or len(degrees) > 1:
        return None
    if "neither" in keys or ("neutral" in keys and not degrees and "not" not in keys):
        return Answer(0)
    if len(stems) > 1:
        one, other, *more = stems
        both_ways = one.subject == other.subject and one.place == -other.place
        return Answer(0) if both_ways and not more else None
    if "neutral" in keys or keys.count("not") > 1:
        return None
    stem = stems[0] if stems else Answer(PLAIN)
    if keys == ["not"]:  # in many languages also the word for "no"
        return Answer(-PLAIN, "certainty", -1)
    if not degrees and "not" not in keys:
        return stem
    if abs(stem.place) != PLAIN:
        return None
    degree, leeway = (DEGREES[degrees[0]], LEEWAY.get(degrees[0], 0)) if degrees else (PLAIN, 0)
    if ("not", "very") in pairwise(keys):
        degree = DEGREES["not_very"]
    elif "not" in keys and degree > 0:
        if degrees and keys.index("not") < keys.index(degrees[0]):
            return None  # "Not completely" is no mirror of "completely".
        degree = -degree
    if degree < 0 and stem.side < 0 and stem.subject in DOUBLE_NEGATIVES:
        return None if "not" in keys else replace(stem, place=degree, leeway=leeway, denied=True)
    return replace(stem, place=degree * (stem.side or 1), leeway=leeway, denied=degree < 0)


def _without_yes_or_no(keys: list[str]) -> list[str]:
    """Reads "Yes, often" as "often", and "No, never" as "never"."""
    if keys[0] in ("no", "not") and {"not", "never", "almost_never"} & {*keys[1:]}:
        return keys[1:]
    if not any(key in STEMS.keys() - {"yes", "no"} or key == _SHARED for key in keys):
        return keys
    return ["not" if key == "no" else key for key in keys if key != "yes"]


def _stems(keys: list[str]) -> list[Answer] | None:
    """None if a prefix stands before something that has no opposite."""
    stems = []
    for before, key in zip(["", *keys], [*keys, ""], strict=True):
        subject, place = ("degree", PLAIN) if key == _SHARED else STEMS.get(key, ("", 0))
        if before == "opposite":
            if place != PLAIN and key != "satisfactory":
                return None
            place = -PLAIN
        if subject:
            stems.append(Answer(place, subject, (place > 0) - (place < 0), LEEWAY.get(key, 0)))
    return stems
