"""Which cells are a respondent's own words or details, and so stay out of reports and jobs."""

import re

from regprism.reading import cells

LEAST_FOR_AN_ANSWER = 5  # cells: what so many people gave alike was offered to them
LEAST_WORDS = 4  # of a sentence
_CONTACT = re.compile(r"\S@\S+\.\w|https?://|www\.|^\+?(?:[ ()./-]{0,2}\d){7,}$")
_SPAN = re.compile(r"\d+ ?- ?\d+|\d{4}-\d\d-\d\d")  # a band or a date, and no phone number
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{2}")  # about a word


def is_contact(text: str) -> bool:
    """
    >>> [is_contact(text) for text in ("a@example.com", "+44 (20) 7946 0000", "25000-50000")]
    [True, True, False]
    """
    return bool(_CONTACT.search(text)) and not _SPAN.fullmatch(text)


def is_stray(text: str, count: int) -> bool:
    """Whether a word that is none of a rating's answers, met in so many cells, was written in."""
    return is_contact(text) or (count < LEAST_FOR_AN_ANSWER and not cells.is_no_answer(text))


def is_free_text(text: str, count: int) -> bool:
    """A stray that cannot be meant as an answer: a sentence, an address or a phone number."""
    words = len(text.split()) + len(_UNSPACED.findall(text))
    return is_stray(text, count) and (words >= LEAST_WORDS or is_contact(text))


def is_personal(text: str, count: int) -> bool:
    """Among categories. A short name that recurs is one of them, as an entry of three plots is."""
    return is_free_text(text, count) or (count < 2 and is_stray(text, count))
