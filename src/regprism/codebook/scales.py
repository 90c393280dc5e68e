"""Answers in words as a scale: their order, the levels that nobody chose, and the good end."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache

from regprism.codebook import vocabulary
from regprism.codebook.answers import PLAIN, sounds_graded, understood
from regprism.codebook.vocabulary import EVALUATIVE, Family
from regprism.codebook.wording import plainly
from regprism.prose import grouped

MOST_POINTS = 15
STRONG = 3  # a place this far out may end a scale
FEW_ANSWERS = 100  # among which a level may go unchosen in several questions


@dataclass(frozen=True)
class Scale:
    places: Mapping[str, float]  # of the words that are understood, from the low end up
    rungs: tuple[float, ...]  # every place, chosen or not
    families: frozenset[Family]
    good: int  # 1 if the words make the top good, -1 if the bottom, and 0 if they do not say
    borrowed: bool = False  # from other columns, whose answers show more of it

    @cached_property
    def scores(self) -> dict[str, float]:
        return {word: self.rungs.index(place) + 1.0 for word, place in self.places.items()}

    @property
    def subject(self) -> str:
        family = min(self.families, default="amount")
        return {"calendar": "frequency", "trait": "degree", "amount": "degree"}.get(family, family)

    @cached_property
    def tied(self) -> list[str]:
        """Words that the modifiers cannot put in order. Two words for the middle are one level."""
        spellings = Counter(
            place for place, _ in {(p, _letters(w)) for w, p in self.places.items()}
        )
        return [word for word, place in self.places.items() if place and spellings[place] > 1]

    def closed(self, top: bool) -> bool:
        """Whether no further point is to be expected beyond that end."""
        low, high = min(self.places.values()), max(self.places.values())
        near, far = (high, -low) if top else (-low, high)
        return near >= STRONG or near >= far >= PLAIN

    def misspelled(self, word: str) -> float | None:
        """Its place, if it is understood once spelled like the words of the other answers."""
        known = {part for each in self.places for part in plainly(each).split()}
        near = (get_close_matches(part, known, 1, cutoff=0.7) for part in plainly(word).split())
        mended = " ".join(next(iter(each), "?") for each in near)
        answer = understood([mended]).get(mended) if "?" not in mended else None
        return answer.place if answer else None

    def excludes(self, word: str) -> bool:
        """Whether a word that is not understood is surely none of its points."""
        if is_off_scale(word):
            return True
        whole = set(self.places.values()) == set(self.rungs) and len(self.rungs) >= 5
        if not (whole and self.closed(top=True) and self.closed(top=False)):
            return False
        one_sided = self.rungs[0] == -4 and -PLAIN not in self.rungs
        lacks_a_middle = 0 not in self.rungs and not one_sided
        return not (lacks_a_middle or sounds_graded(word) or self.misspelled(word) is not None)


def is_off_scale(word: str) -> bool:
    return bool(re.search(vocabulary.OFF_SCALE, plainly(word)))


@lru_cache(maxsize=1 << 10)
def scale_of(words: frozenset[str]) -> Scale:
    """
    >>> scale_of(frozenset(["Neutral", "Agree", "Strongly agree"])).scores
    {'Neutral': 3.0, 'Agree': 4.0, 'Strongly agree': 5.0}
    """
    answers = understood(sorted(word for word in words if not is_off_scale(word)))
    stemmed = [answer for answer in answers.values() if answer.stem and not answer.middle]
    families = frozenset(answer.family for answer in stemmed)
    sides = {answer.side for answer in stemmed}
    # "Not at all concerned" to "very concerned" counts up, as any one-sided scale does.
    denied = any(a.denied or (a.degree or 0) < 0 for a in answers.values())
    turn = -1 if sides == {-1} and denied else 1
    places = {w: a.place * turn if a.stem else a.place for w, a in answers.items()}
    if -1 not in sides or turn < 0:
        places = _with_a_central_middle(places)
    two_sided = (-1 in sides and turn > 0) or not denied or families <= {"agreement", "likelihood"}
    rungs = _rungs(sorted(set(places.values())), families, two_sided and bool(stemmed))
    good = turn if families & EVALUATIVE else 0
    return Scale(dict(sorted(places.items(), key=lambda each: each[1])), rungs, families, good)


def shared_scales(answers: Mapping[str, tuple[Counter[str], str]]) -> dict[str, Scale]:
    """Each column's scale, from its words and its battery. Like columns lend it missing levels."""
    alike = grouped(
        ((frozenset(words), battery), name)
        for name, (words, battery) in answers.items()
        if 0 < len(words) <= MOST_POINTS
    )
    wider: list[tuple[Scale, str]] = []
    scales: dict[str, Scale] = {}
    for (own, battery), names in sorted(alike.items(), key=lambda each: -len(each[0][0])):
        scale = scale_of(own)
        by_chance = len(names) == 1 or sum(answers[n][0].total() for n in names) < FEW_ANSWERS
        for other, its_battery in sorted(wider, key=lambda each: each[1] != battery):
            most = MOST_POINTS if battery and battery == its_battery else int(by_chance)
            if within := _within(own, other, most):
                scale = within
                break
        else:
            if len(scale.places) > 2:
                wider.append((scale, battery))
        scales |= dict.fromkeys(names, scale)
    return scales


def _within(words: Iterable[str], wider: Scale, most_skipped: int) -> Scale | None:
    """Those words on a wider scale, if they skip no more of its inner levels than is allowed."""
    known = {word.lower(): place for word, place in wider.places.items()}
    places = {word: known[word.lower()] for word in words if word.lower() in known}
    if others := [word for word in words if word not in places]:
        both = scale_of(frozenset([*wider.places, *others]))
        unlike = scale_of(frozenset(others)).families - wider.families
        if both.rungs != wider.rungs or unlike:
            return None
        places |= {word: both.places[word] for word in others if word in both.places}
    if not places or len(places) < sum(not is_off_scale(word) for word in words) - 1:
        return None
    at = sorted({wider.rungs.index(place) for place in places.values()})
    if at[-1] - at[0] + 1 - len(at) > most_skipped:
        return None
    return replace(
        wider, borrowed=True, places=dict(sorted(places.items(), key=lambda each: each[1]))
    )


def _with_a_central_middle(places: dict[str, float]) -> dict[str, float]:
    """In "not at all, slightly, neutral, very, extremely", slightly comes before neutral."""
    above = sorted(place for place in set(places.values()) if place > 0)
    below = {place for place in places.values() if place < 0}
    if 0 in places.values() and below and len(above) > len(below) + 1 and above[0] < PLAIN:
        return {word: -0.1 if place == above[0] else place for word, place in places.items()}
    return places


def _rungs(chosen: list[float], families: frozenset[Family], two_sided: bool) -> tuple[float, ...]:
    uneven = families & {"quality", "frequency", "calendar"}
    for ladder, family in _ladders() if uneven or not two_sided else ():
        if set(chosen) <= set(ladder) and (
            family in families or (family == "amount" and not uneven)
        ):
            inner = ladder.index(chosen[-1]) - ladder.index(chosen[0]) + 1 if chosen else 0
            if chosen and (inner == len(chosen) or len(chosen) > 3):
                return ladder
    if uneven or not two_sided:
        return tuple(chosen)
    mirrored = {*chosen, *(-place for place in chosen)}
    if chosen[0] >= 0 or chosen[-1] <= 0:
        mirrored.add(0)
    rungs = sorted(mirrored)
    added = [place for place in rungs if place not in chosen]
    lopsided = len({place > 0 for place in added if place}) > 1
    skipped = sum(chosen[0] < place < chosen[-1] for place in added)
    return tuple(chosen if lopsided or (skipped and len(added) > 1) else rungs)


@cache
def _ladders() -> list[tuple[tuple[float, ...], Family]]:
    ladders = (list(understood(each.split(", ")).values()) for each in vocabulary.LADDERS)
    return [(tuple(answer.place for answer in each), each[0].family) for each in ladders]


def _letters(word: str) -> str:
    """Without what differs between spellings of one answer: satisfait, satisfait(e)."""
    return "".join(
        sorted(part[:7].rstrip("aeo") for part in plainly(word).split() if len(part) > 1)
    )
