"""What a cell of text means: a number, no answer, or a word.

Each cell is judged alone, so the answer cannot depend on how rows fall into batches.
"""

import re
import unicodedata

import polars as pl

from regprism.reading.source import unnamed

# Patterns here run in polars, whose engine takes time linear in the text.
_CURRENCY = r"(?:(?:US|[ACR]|AU|NZ|CA|HK)?\p{Sc}|USD|EUR|GBP|CHF)"
_RATING = r"([+-]?[0-9]{1,3})"
_WORDS = r"\p{L}[^0-9]*"
# Without punctuation between them, only such words tell "Very likely 10" from "Wave 10".
_SCALE_WORD = (
    r"(?i)\b(?:very|extremely|not at all|somewhat|slightly|fairly|quite|moderately|strongly"
    r"|completely|totally|definitely|probably|neither|neutral|(?:un)?likely|(?:dis|un)?satisfied"
    r"|(?:dis)?agree|(?:un)?important|(?:un)?happy|(?:dis)?like|love|hate|excellent|outstanding"
    r"|good|fair|average|poor|bad|terrible|(?:un)?acceptable|best|worst|highest|lowest|easy"
    r"|difficult|never|rarely|sometimes|often|always"
    r"|sehr|äußerst|überhaupt|(?:un)?zufrieden|(?:un)?wahrscheinlich|très|pas du tout|tout à fait"
    r"|(?:in)?satisfait|(?:im)?probable|muy|nada|totalmente|(?:in)?satisfecho|muito|molto|zeer)\b"
)
_MARKED_RATINGS = (
    rf"^{_RATING} ?(?:[=:)]|[-.] |- ?\p{{Lu}}\p{{Ll}}) ?{_WORDS}$",  # 5 - Very satisfied
    rf"^[(\[]{_RATING}[)\]] ?{_WORDS}$",  # (5) Very satisfied
    rf"^{_RATING} ?\({_WORDS}\)$",  # 5 (Very satisfied)
    rf"^{_WORDS}[(\[]{_RATING}[)\]]$",  # Very satisfied (5)
    rf"^{_WORDS}= ?{_RATING}$",  # Very satisfied = 5
    rf"(?i)^{_RATING} ?(?:stars?|points?|out of (?:5|7|10|100))$",
)
_BARE_RATINGS = (
    rf"^{_RATING}[ .-]*{_WORDS}$",  # 10 Extremely likely
    r"^\p{L}[^0-9]*? (-[0-9])$",  # Very bad -2
    rf"^{_WORDS}([0-9]{{1,2}}|100)$",  # Extremely likely10
)

_NO_ANSWER = (
    r"n/?a|n\.a|nan|null|<na>|nat|dk|dk ?/? ?(?:na|ref)|blank|missing(?: data| values?)?|sysmis"
    r"|system missing|skipped|unanswered|unsure|refus(?:ed|al)(?: to (?:answer|say))?"
    r"|declined? to (?:answer|say|state)|no (?:answer|response|reply|opinion|data)"
    r"|not (?:applicable|answered|asked|stated|sure|specified|recorded|ascertained|available)"
    r"|(?:do not|don't|dont) (?:know|remember|recall)|(?:does not|doesn't) (?:apply|know)"
    r"|(?:can't|cannot|can not|unable to) (?:say|choose|rate|remember|recall)"
    r"|(?:prefer|rather) not(?: to)? (?:say|answer|disclose|respond)|inapplicable"
    r"|wei(?:ss|ß) nicht|keine angabe|k\.a|ne sai[st] pas|nsp|sans réponse|no sabe|no contesta"
    r"|ns/nc|não sabe|non so|weet niet"
)
# These say "no answer" only beside one of the above: "Never used" alone is a real category.
_NO_EXPERIENCE = (
    r"(?:did not|didn't|do not|don't|have not|haven't|never|not) (?:used?|visit(?:ed)?)"
)
_ONE_PHRASE = rf"(?:i am |i'm |i'd |i would |i )?(?:{_NO_ANSWER})\.?"
_ANY_PHRASE = re.compile(rf"{_ONE_PHRASE}|(?:i )?(?:have )?{_NO_EXPERIENCE}(?: \w+){{0,3}}")
_SAYS_NO_ANSWER = re.compile(_ONE_PHRASE)
_SPREADSHEET_ERROR = re.compile(
    r"#(?:n/a|nv|div/0!|value!|wert!|valeur!|ref!|name\?|num!|null!|spill!|calc!|error!|#+)"
    r"|err:\d{3}|[.?*-]{0,3}"
)
_CODE = re.compile(r"^[(\[]?-?\d{1,4}[)\]]? ?[-=:.)]? ?(?=[^\W\d])| ?[(\[]-?\d{1,4}[)\]]$")
_LONGEST_PHRASE = 120
_MONTH = "jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sept?|o[ck]t|nov|de[cz]"
_DAY_AND_MONTH = rf"(?i)^[0-9]{{1,2}}[-.] ?(?:{_MONTH})\.?$"  # what Excel makes of the range 3-4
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


def is_no_answer(text: str) -> bool:
    """Whether a word or a value label says that the respondent gave no answer.

    >>> [is_no_answer(word) for word in ("99 - Don't know / Refused", "#DIV/0!", "None", "Other")]
    [True, True, False, False]
    """
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if len(words) > _LONGEST_PHRASE:
        return False
    words = re.sub("[\u2010-\u2015\u2212]", "-", re.sub("[\u2018\u2019`]| \u0301", "'", words))
    if _SPREADSHEET_ERROR.fullmatch(words):
        return True
    words = re.sub(r"\((?:do not read(?: out)?|vol\.?|volunteered|spontaneous)\)", "", words)
    words = re.sub(r"\bn/a\b", "na", _CODE.sub("", words.strip()).replace("_", " "))
    if _SAYS_NO_ANSWER.fullmatch(words):
        return True
    phrases = [part for raw in re.split(r"[/,;()\[\]]| or | - ", words) if (part := raw.strip())]
    return all(map(_ANY_PHRASE.fullmatch, phrases)) and any(map(_SAYS_NO_ANSWER.fullmatch, phrases))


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
    cell = pl.first()
    worded = cell.str.replace_all("[0-9]+", " ").str.contains(_SCALE_WORD)
    rating = pl.coalesce(
        *(cell.str.extract(pattern) for pattern in _MARKED_RATINGS),
        *(pl.when(worded).then(cell.str.extract(pattern)) for pattern in _BARE_RATINGS),
    )
    values = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    hopeful = (text.str.contains(r"\d") & ~text.str.contains(_DAY_AND_MONTH)).arg_true()
    tidy = text.gather(hopeful).to_frame("cell").select(_tidied(cell))
    values = values.scatter(hopeful, tidy.select(rating.cast(pl.Float64)).to_series())
    rated = values.is_not_null().arg_true()
    unanswered = pl.Series([is_no_answer(label) for label in text.gather(rated)], dtype=pl.Boolean)
    return values.scatter(rated.filter(unanswered), None)


def _tidied(cell: pl.Expr) -> pl.Expr:
    """One kind of digit, space, dash and apostrophe. (NFKC would turn 10² into 102.)"""
    plain = {chr(0xFF01 + offset): chr(0x21 + offset) for offset in range(32)}
    plain |= dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-") | {"\u2019": "'"}
    return cell.str.replace_many(plain).str.replace_all(r"\s+", " ").str.strip_chars(" \0\u200b")
