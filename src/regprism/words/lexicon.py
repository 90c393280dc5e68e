"""The lists of words of the languages that a file is written in."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from regprism.words.folding import fold, letters, scripts_of, unspaced
from regprism.words.language import EN, Language, languages, latin_words

SHORTEST_SIGN = 3  # shorter words are met in every language, and in codes
ENOUGH_LETTERS = 8  # one long word or two short ones, which English seldom has by chance
BESIDE_ENGLISH = 0.25  # of English's letters: above its loanwords, below a bilingual file


class Lexicon(NamedTuple):
    """A key that `en.toml` lacks is a `KeyError`."""

    spoken: tuple[Language, ...] | None  # None for every language

    def says(self, text: str, *keys: str) -> bool:
        """Whether the whole text is a phrase of one of the keys."""
        return letters(text) in _wholes(self, keys)

    def mentions(self, text: str, *keys: str) -> bool:
        """Whether a phrase of one of the keys stands anywhere in the text, as whole words."""
        folded, (single_words, others) = fold(text), _needles(self, keys)
        if not single_words.isdisjoint(folded.split()):
            return True
        return any(map(f" {folded} ".__contains__, others))

    def step(self, text: str, key: str) -> int | None:
        """Which step of a sequence the text mentions, from 1. None if none, or if in doubt.

        >>> ENGLISH.step("Sept 2024", "months")
        9
        """
        padded = f" {fold(text)} "
        found = {(needle.strip(), at) for needle, at in _steps(self, key) if needle in padded}
        # In Chinese, "November" holds "January".
        steps = {at for own, at in found if not any(own in o and own != o for o, _ in found)}
        return steps.pop() if len(steps) == 1 else None

    def phrases(self, key: str) -> tuple[str, ...]:
        """As they are written in the files."""
        return _phrases(self, key)


ANY = Lexicon(None)
ENGLISH = Lexicon((EN,))


def of(texts: Iterable[str]) -> Lexicon:
    """English, and the languages that the texts show: pass all of a file's names and labels."""
    text = " ".join(texts)
    other_scripts = scripts_of(fold(text)) - {"latin"}
    found = [each for each in languages() if each.scripts & other_scripts] if other_scripts else []
    return Lexicon(tuple(dict.fromkeys([EN, *found, *_in_latin_letters(text)])))


def _in_latin_letters(text: str) -> list[Language]:
    said = {word for word in latin_words(text) if len(word) >= SHORTEST_SIGN}
    english, foreign = _length(said & EN.vocabulary), said - EN.vocabulary
    least = max(min(ENOUGH_LETTERS, _length(said) / 2), english * BESIDE_ENGLISH)
    if not foreign or _length(foreign) < max(least, english / 2):
        return []
    shown = {
        each: _length(foreign & each.vocabulary) for each in languages() if "latin" in each.scripts
    }
    least = max(least, max(shown.values()) * 2 / 3)
    return [each for each, length in shown.items() if length >= least]


def _length(words: Iterable[bytes]) -> int:
    return sum(map(len, words))


@cache
def _phrases(lexicon: Lexicon, key: str) -> tuple[str, ...]:
    if not EN.steps(key):
        raise KeyError(key)
    spoken = lexicon.spoken or languages()
    return tuple(dict.fromkeys(phrase for each in spoken for phrase in each.phrases(key)))


@cache
def _wholes(lexicon: Lexicon, keys: tuple[str, ...]) -> frozenset[str]:
    return frozenset(letters(phrase) for key in keys for phrase in lexicon.phrases(key))


@cache
def _needles(lexicon: Lexicon, keys: tuple[str, ...]) -> tuple[set[str], set[str]]:
    """The phrases that are one whole word, and so can be looked up; and the others."""
    needles = {_needle(phrase) for key in keys for phrase in lexicon.phrases(key)}
    single = {each for each in needles if each == f" {each.replace(' ', '')} "}
    return set(map(str.strip, single)), needles - single


@cache
def _steps(lexicon: Lexicon, key: str) -> frozenset[tuple[str, int]]:
    lexicon.phrases(key)
    return frozenset(
        (_needle(phrase), at)
        for language in lexicon.spoken or languages()
        for at, step in enumerate(language.steps(key), 1)
        for phrase in step
    )


def _needle(phrase: str) -> str:
    """With a space on each side where a word must end."""
    folded = fold(phrase)
    before = "" if phrase.startswith("-") or unspaced(folded[0]) else " "
    after = "" if phrase.endswith("-") or unspaced(folded[-1]) else " "
    return before + folded + after
