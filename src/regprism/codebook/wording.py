"""What the wording of a question or an answer says. The words themselves are in `words/`."""

import re
from collections.abc import Iterable
from functools import lru_cache

from regprism import words
from regprism.words import Lexicon

_NUMBER = re.compile(r"^[(\[]?[+-]?\d+(?:[.,]\d+)?[\W_]*|\W*\d+\W*$")
_BAND = re.compile(r"\d\D{0,2}(?:[-\u2013~_]|\s[^\W\d]{1,3}\s)\D{0,4}\d")
_GRADES = (
    *("not_at_all", "not_very", "slightly", "somewhat", "moderately", "very", "extremely"),
    *("neutral", "neither", "agree", "disagree", "satisfied", "dissatisfied", "good", "bad"),
    *("excellent", "never", "sometimes", "often", "always", "high", "low", "important"),
)
SENTENCE = 4  # words


@lru_cache(maxsize=1 << 12)
def without_digits(name: str) -> str:
    return " ".join(word for word in words.fold(name).split() if not word.isdecimal())


def unnumbered(answer: str) -> str:
    """The words of an answer without its code, if it has any.

    >>> [unnumbered(each) for each in ("5 - Very good", "2___not_very", "Poor (1)", "12%")]
    ['Very good', 'not_very', 'Poor', '']
    """
    text = _NUMBER.sub("", answer, count=1)
    return text if any(map(str.isalpha, text)) else ""


@lru_cache(maxsize=1 << 12)
def is_off_scale(answer: str, lexicon: Lexicon) -> bool:
    """Whether, beside a scale, it is no point of it."""
    return lexicon.says(answer, "other", "no_answer", "blank_mark") or lexicon.mentions(
        answer, "off_scale"
    )


def sounds_graded(answer: str, lexicon: Lexicon) -> bool:
    return lexicon.mentions(answer, *_GRADES)


def are_bands(answers: Iterable[str]) -> bool:
    return sum(bool(_BAND.search(text)) for text in answers) > 1


def resembles(answer: str, known: Iterable[str]) -> bool:
    """Whether it is made of the words of a scale, as a point of that scale would be."""
    own = words.fold(answer).split()
    theirs = {word for text in known for word in words.fold(text).split() if len(word) > 3}
    return len(own) <= SENTENCE and not theirs.isdisjoint(own)


@lru_cache(maxsize=1 << 14)
def news(text: str, lexicon: Lexicon) -> int:
    """1 if more of it is good, -1 if more is bad, and 0 if the words do not say.

    >>> said = ("Would return", "Churned", "Not churned", "Complaint handling")
    >>> [news(text, words.ENGLISH) for text in said]
    [1, -1, 1, 0]
    """
    bad = lexicon.mentions(text, "bad_news")
    if lexicon.mentions(text, "remedy") if bad else not lexicon.mentions(text, "good_news"):
        return 0
    denied = lexicon.mentions(text, "negation") and not lexicon.mentions(text, "not_at_all")
    return -1 if bad != denied else 1


def is_verdict(label: str, lexicon: Lexicon, stem: str = "") -> bool:
    """Whether a question asks for a verdict on the whole, and not about a part.

    >>> asked = ("Overall satisfaction", "Would you come again?", "Overall speed")
    >>> [is_verdict(question, words.ENGLISH) for question in asked]
    [True, True, False]
    >>> is_verdict("Buy again", words.ENGLISH, stem="How likely are you to")
    True
    """
    said = without_digits(label).split()
    # One such question may be all that a file shows of its language.
    if (len(said) > 2 or not label.isascii()) and words.ANY.mentions(label, "recommend"):
        return True
    if lexicon.mentions(label, "stay_or_go"):
        return True
    if not lexicon.mentions(label, "recommend", "come_back", "overall", "satisfaction", "whole"):
        return False
    intends = lexicon.mentions(label, "intent") or lexicon.mentions(stem, "likelihood_asked")
    if intends and lexicon.mentions(label, "come_back"):
        return True
    general = ("common", "general", "whole", "overall")
    return lexicon.says(label, "overall") or all(
        lexicon.says(word, *general) or lexicon.mentions(word, "satisfaction", "recommend")
        for word in said
    )


def asks_overall_satisfaction(question: str, lexicon: Lexicon) -> bool:
    return lexicon.mentions(question, "overall") and lexicon.mentions(question, "satisfaction")
