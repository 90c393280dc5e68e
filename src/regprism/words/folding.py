"""Text without what does not change its meaning: case, accents, width and punctuation."""

import re
import unicodedata
from functools import lru_cache

# Accents of Latin, Greek and Cyrillic, the vowel points of Hebrew and Arabic, and the nukta.
# The marks of Thai, Devanagari and kana make other words, so they stay.
_ACCENTS = r"[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u093c]"
_WORD = r"\d+|(?:[^\W\d_]|[\u0900-\u0963\u0e31-\u0e4e])+"
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ASCII_WORD = re.compile(r"[0-9]+|[a-z]+")
# Letters that keyboards and habits exchange, and that Unicode does not take apart.
_ALIKE = str.maketrans(
    "øłđ\u0131\u0649\u06cc\u06a9\u0629\u0901", "oldi\u064a\u064a\u0643\u0647\u0902"
) | {ord("æ"): "ae", ord("œ"): "oe"}


@lru_cache(maxsize=1 << 14)
def fold(text: str) -> str:
    """The words of a text, with one space between them.

    >>> fold("Très_satisfait!"), fold("LeafRust2")
    ('tres satisfait', 'leaf rust 2')
    """
    text = _CAMEL.sub(" ", text)
    if text.isascii():
        return " ".join(_ASCII_WORD.findall(text.lower()))
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text).casefold())
    return " ".join(re.findall(_WORD, unicodedata.normalize("NFC", bare).translate(_ALIKE)))


def letters(text: str) -> str:
    return fold(text).replace(" ", "")


def unspaced(letter: str) -> bool:
    """Whether a word may end at this letter without a space: Thai, Chinese, Japanese, Korean."""
    return "\u0e00" <= letter <= "\u0e7f" or "\u3000" <= letter <= "\ud7ff"


def scripts_of(text: str) -> set[str]:
    """As Unicode names them, in lower case: latin, cyrillic, cjk."""
    found = {letter for letter in set(text) if unicodedata.category(letter) in ("Ll", "Lu", "Lo")}
    return {unicodedata.name(letter, "?").split()[0].lower() for letter in found}
