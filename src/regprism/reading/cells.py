"""What a cell of text means: a number, no answer, or a word.

Each cell is judged alone, so the answer cannot depend on how rows fall into batches.
"""

import re
import unicodedata
from functools import cache, lru_cache

import polars as pl

from regprism import words
from regprism.reading.source import unnamed
from regprism.words.folding import unspaced

# Patterns here run in polars, whose engine takes time linear in the text.
_CURRENCY = r"(?:(?:US|[ACR]|AU|NZ|CA|HK)?\p{Sc}|USD|EUR|GBP|CHF)"
_RATING = r"([+-]?[0-9]{1,3})"
_NO_LETTERS = r"[^\p{L}\p{M}]+"
_WORDS = r"\p{L}[^0-9]*"
# Their words tell "Muy probable 10" from "Ola 10". English has a list of its own, `anchor`.
_ANCHORING = (
    "not_at_all",
    "very",
    "agree",
    "disagree",
    "satisfied",
    "dissatisfied",
    "likely",
    "unlikely",
)
_MARKED_RATINGS = (
    rf"^{_RATING} ?(?:[=:)]|[-.] |- ?\p{{Lu}}\p{{Ll}}) ?{_WORDS}$",  # 5 - Very satisfied
    rf"^[(\[]{_RATING}[)\]] ?{_WORDS}$",  # (5) Very satisfied
    rf"^{_RATING} ?\({_WORDS}\)$",  # 5 (Very satisfied)
    rf"^{_WORDS}[(\[]{_RATING}[)\]]$",  # Very satisfied (5)
    rf"^{_WORDS}= ?{_RATING}$",  # Very satisfied = 5
)
_BARE_RATINGS = (
    rf"^{_RATING}[ .-]*{_WORDS}$",  # 10 Extremely likely
    r"^\p{L}[^0-9]*? (-[0-9])$",  # Very bad -2
    rf"^{_WORDS}([0-9]{{1,2}}|100)$",  # Extremely likely10
)

_SPREADSHEET_ERROR = re.compile(r"#(?:[^\W\d]+(?:/0)?[!?]|n/?[abdv]|#+)|err:\d{3}|[.?*-]{0,3}")
_CODE = re.compile(r"^[(\[]?-?\d{1,4}[)\]]? ?[-=:.)]? ?(?=[^\W\d])| ?[(\[]-?\d{1,4}[)\]]$")
_LONGEST_PHRASE = 120
_DAY_AND_MONTH = re.compile(r"\d\d?[-.] ?(\w{3,4})\.?")  # what Excel makes of the range 3-4
NA = "NA"  # a gap as R writes it, and also North America


def numbers(text: pl.Series, decimal: str = ".") -> pl.Series:
    """The number in each cell as Float64, null where there is none.

    A percentage keeps its printed number. A code that is labelled as no answer is null.

    >>> numbers(pl.Series(["5 - Very satisfied", "$1,200.50", "12%", "Wave 2", "18-24"])).to_list()
    [5.0, 1200.5, 12.0, None, None]
    """
    name, text = text.name, unnamed(text)
    values = plain_numbers(text, decimal)
    unread = ~values.is_finite().fill_null(False) & text.is_not_null()
    if not unread.any():
        return values.alias(name)
    rest = text.filter(unread)
    distinct = rest.unique()
    read = _amounts(distinct, decimal)
    if read.has_nulls():
        worded = read.is_null().arg_true()
        read = read.scatter(worded, _ratings(distinct.gather(worded)))
    found = rest.replace_strict(distinct, read, return_dtype=pl.Float64)
    return values.scatter(unread.arg_true(), found).alias(name)


def plain_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Those that need no closer look, as a mark that parts thousands does."""
    if decimal == ",":
        text = text.set(text.str.contains(".", literal=True).fill_null(False), None)
        text = text.str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def _amounts(text: pl.Series, decimal: str) -> pl.Series:
    """Numbers with separators, a currency or a percent sign."""
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    cell = (
        _tidied(pl.first())
        .str.replace(r"^\(([^()]*[.,\p{Sc}][^()]*)\)$", "-${1}")  # an accountant's minus
        .str.replace(r"^([0-9.,]*[.,][0-9]+)-$", "-${1}")
        .str.replace(rf"^([+-]?) ?{_CURRENCY} ?", "${1}")
        .str.replace(rf" ?(?:%|{_CURRENCY})$", "")
    )
    bare = text.to_frame("cell").select(cell)
    in_threes = rf"[1-9][0-9]{{0,2}}(?:(?:{group}|[ '])[0-9]{{3}})+"
    in_lakhs = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    grouped = pl.first().str.contains(rf"^[+-]?(?:{in_threes}|{in_lakhs})(?:{mark}[0-9]*)?$")
    digits = pl.when(grouped).then(pl.first().str.replace_all(rf"{group}|[ ']", ""))
    value = (
        digits.otherwise(pl.first())
        .str.replace(decimal, ".", literal=True)
        .cast(pl.Float64, strict=False)
    )
    return bare.select(pl.when(value.is_finite()).then(value)).to_series()


@lru_cache(maxsize=1 << 12)
def is_no_answer(text: str) -> bool:
    """Whether a word or a value label says that the respondent gave no answer.

    >>> [is_no_answer(word) for word in ("99 - Don't know / Refused", "#DIV/0!", "None", "Other")]
    [True, True, False, False]
    """
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if len(plain) > _LONGEST_PHRASE:
        return False
    plain = re.sub("[\u2010-\u2015\u2212]", "-", plain)
    if _SPREADSHEET_ERROR.fullmatch(plain):
        return True
    plain = _CODE.sub("", re.sub(r"\([^()]*\)", _unless_unprompted, plain).strip())
    if _is_stock_gap(plain):
        return True
    parts = re.split(r"(?<!\bn)/|[,;()\[\]]| or | - ", plain.replace("_", " "))
    others = [part for part in parts if part.strip() and not _is_stock_gap(part)]
    # "Never used" alone is a real category.
    return any(map(_is_stock_gap, parts)) and all(
        words.ANY.mentions(part, "no_experience") for part in others
    )


def _unless_unprompted(aside: re.Match[str]) -> str:
    return "" if words.ANY.says(aside[0], "unprompted") else aside[0]


def _is_stock_gap(text: str) -> bool:
    """Beyond English the spaces must be right too: a wine's "nose" is not "no sé"."""
    if words.ENGLISH.says(text, "no_answer"):
        return True
    return words.ANY.says(text, "no_answer") and words.ANY.mentions(text, "no_answer")


def names_nothing(word: str) -> bool:
    """Whether a cell of a column of names is no answer. `Source.naming` has settled NA."""
    return word != NA and is_no_answer(word)


def has_na_for_gaps(column: pl.Series) -> bool:
    """Whether a column is numbers but for NA."""
    if column.dtype != pl.String or not (gaps := unnamed(column) == NA).any():
        return False
    others = unnamed(column).filter(~gaps).head(1000)
    return not (numbers(others).has_nulls() and numbers(others, ",").has_nulls())


def _ratings(text: pl.Series) -> pl.Series:
    """The number in each labelled point of a scale."""
    cell, values = pl.first(), pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    hopeful = (text.str.contains(r"\d") & text.str.contains(r"\p{L}")).arg_true()
    if hopeful.is_empty():
        return values
    tidy = text.gather(hopeful).to_frame("cell").select(_tidied(cell))
    points = "|".join(map(pl.escape_regex, words.ANY.phrases("points")))
    marked = (*_MARKED_RATINGS, rf"(?i)^{_RATING} ?(?:{points})$")
    found, bare = tidy.select(
        pl.coalesce(cell.str.extract(pattern) for pattern in patterns).alias(name)
        for name, patterns in {"marked": marked, "bare": _BARE_RATINGS}.items()
    )
    if (found.is_null() & bare.is_not_null()).any():
        padded = " " + tidy["cell"].str.to_lowercase().str.replace_all(_NO_LETTERS, " ") + " "
        found = bare.zip_with(found.is_null() & padded.str.contains_any(_anchors()), found)
    values = values.scatter(hopeful, found.cast(pl.Float64))
    rated = values.is_not_null().arg_true()
    others = [is_no_answer(label) or _is_day_and_month(label) for label in text.gather(rated)]
    return values.scatter(rated.filter(pl.Series(others, dtype=pl.Boolean)), None)


@cache
def _anchors() -> list[str]:
    """With a space on each side, but in the scripts that have none between words."""
    foreign = {phrase for key in _ANCHORING for phrase in words.ANY.phrases(key)}
    foreign -= {phrase for key in _ANCHORING for phrase in words.ENGLISH.phrases(key)}
    phrases = pl.Series([*foreign, *words.ANY.phrases("anchor")]).str.to_lowercase()
    spaced = phrases.str.replace_all(_NO_LETTERS, " ")
    return [phrase if unspaced(phrase[0]) else f" {phrase} " for phrase in spaced]


def _is_day_and_month(text: str) -> bool:
    return bool((date := _DAY_AND_MONTH.fullmatch(text)) and words.ANY.says(date[1], "months"))


def _tidied(cell: pl.Expr) -> pl.Expr:
    """One kind of digit, space, dash and apostrophe. (NFKC would turn 10² into 102.)"""
    plain = {chr(0xFF01 + offset): chr(0x21 + offset) for offset in range(32)}
    plain |= dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-") | {"\u2019": "'"}
    return cell.str.replace_many(plain).str.replace_all(r"\s+", " ").str.strip_chars(" \0\u200b")
