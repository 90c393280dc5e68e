"""What the wording of a name or a question says."""

import re
import unicodedata
from functools import lru_cache

from regprism.codebook import vocabulary

OVERALL_SATISFACTION = "Overall satisfaction"
_OVERALL = (
    r"\b(overall|in general|on the whole|all in all|all things considered"
    r"|taking (everything|all things) (into \w+|together))\b"
)
_SATISFIED = r"\b(satisf\w*|sat|csat|osat)\b"
_RECOMMENDS = r"\b(would|will|likel\w+|willing\w*)\b.*\brecommend\b|\bnps\b|\bnet ?pro(moter)?\b"
_COMES_BACK = (
    r"\b(would|will|likel\w+|inten\w+|plan\w*)\b.*\b(again|return|renew|come back|continue)\b"
    r"|\blikel\w+\b.*\b(choose|buy|purchase)\b"
    r"|\brepurchase\b|\bpurchase inten|\binten\w+ to (buy|purchase)"
)
_GENERAL = frozenset(vocabulary.GENERAL.split())
_VERDICTS = re.compile(rf"{_SATISFIED}|\b(overall|all|recommend|loyalty)\b")


@lru_cache(maxsize=1 << 14)
def plainly(text: str) -> str:
    """Words and numbers in lower case, without accents or punctuation.

    >>> plainly("Didn't  like it: très mal!")
    'did not like it tres mal'
    """
    letters = unicodedata.normalize("NFKD", text.casefold().replace("\u2019", "'"))
    bare = re.sub("[\u0300-\u036f]", "", letters).replace("won't", "will not")
    return " ".join(re.findall(r"[^\W_]+", bare.replace("can't", "cannot").replace("n't", " not")))


@lru_cache(maxsize=1 << 14)
def words_of(name: str) -> tuple[str, ...]:
    """
    >>> words_of("Q7_JobSatisfaction2")
    ('q', 'job', 'satisfaction')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"[^\W\d]+", plainly(spaced)))


@lru_cache(maxsize=1 << 14)
def news(text: str) -> int:
    """1 if more of it is good, -1 if more is bad, and 0 if the words do not say.

    >>> [news(text) for text in ("Would return", "Churned", "Not churned", "Complaint handling")]
    [1, -1, 1, 0]
    """
    words = " ".join(words_of(text))
    turn = -1 if re.search(r"\b(not|no|non|never)\b(?! at all)", words) else 1
    if re.search(vocabulary.BAD_NEWS, words):
        return 0 if re.search(vocabulary.REMEDIES, words) else -turn
    return turn if re.search(vocabulary.GOOD_NEWS, words) else 0


def is_verdict(question: str) -> bool:
    """Whether a question asks for a verdict on the whole, and not about a part.

    >>> list(map(is_verdict, ["Overall satisfaction", "Would you come again?", "Overall speed"]))
    [True, True, False]
    """
    words = words_of(question)
    text = " ".join(words)
    general = _GENERAL.issuperset(words_of(re.sub(_OVERALL, "overall", text)))
    return bool(
        re.search(f"{_RECOMMENDS}|{_COMES_BACK}", text) or (general and _VERDICTS.search(text))
    )


def usual_name(question: str) -> str:
    """What analysts call the question, if it is one of the two that every survey asks."""
    text = " ".join(words_of(question))
    if re.search(r"\blikel\w+\b.*\brecommend\b", text):
        return "Likelihood to recommend"
    if re.search(_OVERALL, text) and re.search(r"\bsatisf", text):
        return OVERALL_SATISFACTION
    return ""
