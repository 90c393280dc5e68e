"""Short labels: a question less its number, and less what its battery shares at either end."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from regprism.codebook.wording import asks_overall_satisfaction
from regprism.prose import grouped
from regprism.reading.source import Source
from regprism.words import ENGLISH, Lexicon, unspaced

LONG = 40
SHORTEST_STEM = 6  # letters that are worth taking off, where a mark parts them from the rest
LEAST_WORDS = 3  # that are worth taking off within a sentence
UNSPACED_LETTER = 0.75  # of a word, in Chinese or Thai
MOST_OF_A_BATTERY = 0.6  # share a stem; what fewer share is a topic of their own
_NUMBER = re.compile(
    r"(?:[A-Za-z]{0,3} ?\d{1,3}[a-z]?(?:[._-]\d{1,3})*(?:[.):]| [-\u2013])\s+"
    r"|\w+\[\w+\]\.\s+|[Qq]\d+[a-z]?(?:[._]\d+)*\s+|\d{1,2}(?:[.-]\d{1,2})*[.\u3001])(?=[^\W\d]|[¿\[(\"'])"
)
_BRACKETED = re.compile(r"(.*\s.*?)\s*\[(.+)\][^\[\]]*")
_SEPARATOR = re.compile(
    r"(?: [-\u2013\u2014|] |[.?], |[?\u2026] |:(?!\d\d\b(?!\.))|\. (?=[A-Z])|\.\.\. ?|\?-|\.-"
    r"|[\u3002\uff1a\uff1f]\u2014*)\s*"
)
_ASIDE = re.compile(r"\s*\([^()]*\)\W*$")
# A letter of Thai, Chinese, Japanese or Korean; a word; or any other one character.
_TOKEN = re.compile(r"[\u0e00-\u0e7f][\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]*|[\u3040-\ud7ff]|[^\W_]+|.")


@dataclass(frozen=True)
class Heading:
    question: str
    unnumbered: str
    stem: str  # that a mark parts from its item, and that other columns share
    item: str
    topic: str  # its item, or what its sentence is about


def headings_of(source: Source, lexicon: Lexicon) -> dict[str, Heading]:
    names = set(source.names)
    questions = {name: _question(source, name, names) for name in source.names}
    bare = {name: _unnumbered(text, name) for name, text in questions.items()}
    cuts = {name: _cuts(text) for name, text in bare.items()}
    items = grouped(cut for own in cuts.values() for cut in own)
    shared = {stem for stem, own in items.items() if len(set(own)) > 1}
    topics = {name: topic for name, text in bare.items() if (topic := _topic(text, lexicon))}
    brand, headings = _named_throughout(bare.values()), {}
    for name, question in questions.items():
        found = [cut for cut in cuts[name] if cut[0] in shared]
        stem, item = found[-1] if found else ("", bare[name])
        framed = not stem and len(topics) > 1 and name in topics
        topic = brand.sub("", topics[name]).strip() or topics[name] if framed else item
        headings[name] = Heading(
            question, bare[name], stem, item, _tidied(topic, framed or bool(stem))
        )
    return headings


def short_labels(
    headings: Mapping[str, Heading],
    batteries: Iterable[Sequence[str]],
    lexicon: Lexicon,
    outcome: str | None,
) -> dict[str, str]:
    short = {name: each.topic for name, each in headings.items()}
    whole = {name: each.item for name, each in headings.items()}
    for battery in batteries:
        ends = _without_shared({name: whole[name] for name in battery}, lexicon, -1)
        items = _without_shared({n: text for n, text in ends.items() if n != outcome}, lexicon, 1)
        for name in battery:
            item = items.get(name, ends[name])
            if item != whole[name] and (len(item) < len(short[name]) or short[name] == whole[name]):
                short[name] = _tidied(
                    _topic(item, lexicon) or _without_article(item, lexicon), True
                )
        whole |= ends
    if outcome and not _cuts(text := whole[outcome]) and not headings[outcome].stem:
        short[outcome] = _usual_name(text) if len(text) > LONG else text
    return short


def distinct(
    short: Mapping[str, str], headings: Mapping[str, Heading], lexicon: Lexicon
) -> dict[str, str]:
    """Labels that are alike get what tells them apart: their stem, their number, or their name."""
    labels = dict(short)
    for names in grouped((label.lower(), name) for name, label in short.items()).values():
        if len(names) > 1:
            questions = [headings[name].question for name in names]
            numbered = [f"{short[name]} ({at})" for at, name in enumerate(names, 1)]
            named = [f"{short[name]} ({name})" for name in names]
            ways = [_told_apart(names, short, headings, lexicon), questions]
            ways += [named if max(map(len, names)) <= LONG / 2 else numbered]
            way = next(way for way in ways if len({*map(str.lower, way)}) == len(names))
            labels.update(zip(names, way, strict=True))
    return labels


def _told_apart(
    names: list[str], short: Mapping[str, str], headings: Mapping[str, Heading], lexicon: Lexicon
) -> list[str]:
    """One item in several batteries: a long stem gives way to the first word that is its own."""
    stems = {name: re.findall(r"[^\W\d_]+", headings[name].unnumbered.lower()) for name in names}
    met, found = Counter(word for own in stems.values() for word in {*own}), []
    for name in names:
        own = (
            w for w in stems[name] if met[w] == 1 and len(w) > 3 and not lexicon.says(w, "common")
        )
        word, text = next(own, ""), headings[name].unnumbered
        found.append(f"{short[name]} ({word})" if word and len(text) > LONG else text)
    return found


def differing(texts: Iterable[str]) -> list[str]:
    """Each text without the words that all of them start or end with.

    >>> differing(["Would you buy Alpha again?", "Would you buy Beta Max again?"])
    ['Alpha', 'Beta Max']
    """
    split = [text.split() for text in texts]
    start = len(_common(split)) if len(split) > 1 else 0
    end = len(_common([each[start:][::-1] for each in split])) if len(split) > 1 else 0
    return [" ".join(each[start : len(each) - end]).strip(" ?:,.-[]") for each in split]


def _common(sequences: Sequence[list[str]]) -> list[str]:
    return list(commonprefix(sequences))  # noqa: RUF071 (words, not paths)


def _without_shared(texts: Mapping[str, str], lexicon: Lexicon, way: int) -> dict[str, str]:
    """Less what most of a battery starts with; or, if `way` is -1, ends with."""
    tokens = {name: _TOKEN.findall(text)[::way] for name, text in texts.items()}
    ordered = sorted(map(list, {tuple(each) for each in tokens.values()}))
    most = max(2, math.ceil(MOST_OF_A_BATTERY * len(ordered)))
    pairs = zip(ordered, ordered[most - 1 :], strict=False)
    shared = max(map(_common, pairs), key=len, default=list[str]())
    text = "".join(shared[::way])
    size = sum(UNSPACED_LETTER if unspaced(t[0]) else t.isalnum() for t in shared)
    marked = way > 0 and text.endswith(("/", "_")) and len(text) >= SHORTEST_STEM
    denies = way > 0 and lexicon.mentions(text, "negation")
    if denies or not (size >= LEAST_WORDS or marked):
        return dict(texts)
    rest = {
        name: "".join(own[len(shared) :][::way]).strip(" ,;:-_/")
        for name, own in tokens.items()
        if own[: len(shared)] == shared
    }
    telling = all(re.search(r"[^\W\d_]{3}|[^\0-\u0dff]", each) for each in rest.values())
    return {**texts, **(rest if telling else {})}


def _question(source: Source, name: str, names: set[str]) -> str:
    first, _, repeat = name.rpartition("_")  # as a heading that repeats is named
    text = source.labels.get(name) or (
        first if repeat.isdecimal() and " " in first and first in names else name
    )
    above = source.questions.get(name, "")
    if " " not in text and text.count(".") > 3:  # as R spells a question
        text = re.sub(r"\.+", lambda dots: ". " if len(dots[0]) > 1 else " ", text)
    return " ".join((f"{above} - {text}" if above and above not in text else text).split())


def _unnumbered(text: str, name: str) -> str:
    for added in ENGLISH.phrases("tool_suffix"):
        text = text.replace(f" - {added}", "")
    if text.startswith(name) and (own := re.match(r"\W*[.:)-]\s+", text[len(name) :])):
        return text[len(name) + own.end() :] or text
    number = _NUMBER.match(text)
    return text[number.end() :] if number else text


def _cuts(text: str) -> list[tuple[str, str]]:
    """(stem, item), at each place where a survey tool may have joined the two."""
    if bracketed := _BRACKETED.fullmatch(text):
        return [(bracketed[1].strip(), bracketed[2])]
    cuts = ((text[: at.start()], text[at.end() :].lstrip("- ")) for at in _SEPARATOR.finditer(text))
    return [
        (stem, item)
        for stem, item in cuts
        if len(stem) >= SHORTEST_STEM and re.match(r"[^\W\d]|\d+\W*\w", item)
    ]


def _topic(question: str, lexicon: Lexicon) -> str:
    """
    >>> _topic("How would you rate the food (taste, heat) compared to elsewhere?", ENGLISH)
    'food'
    """
    text = re.sub(r"\s*\([^()]*\)", "", question).rstrip("?.: ")
    for frame in lexicon.phrases("frames") if " " in text else ():
        opening, _, name = frame.partition("=")
        if text.lower().startswith(opening.strip() + " "):
            keys = ("afterthought", "addressee") if name else ("afterthought",)
            after = "|".join(phrase for key in keys for phrase in lexicon.phrases(key))
            rest = re.sub(rf"(?i) ({after})\b.*| as$", "", text[len(opening.strip()) + 1 :])
            return f"{name.strip()} {_without_article(rest, lexicon)}".strip()
    return ""


def _without_article(text: str, lexicon: Lexicon) -> str:
    first, _, rest = text.partition(" ")
    return rest if rest and lexicon.says(first, "article") else text


def _usual_name(question: str) -> str:
    """What analysts call the question, if it is one of the two that every survey asks."""
    if ENGLISH.mentions(question, "recommend") and ENGLISH.mentions(question, "likelihood_asked"):
        return "Likelihood to recommend"
    return "Overall satisfaction" if asks_overall_satisfaction(question, ENGLISH) else question


def _named_throughout(questions: Iterable[str]) -> re.Pattern[str]:
    """The company whose name many questions repeat, as in "at Acme"."""
    sentences = [text.split()[1:] for text in questions if text.count(" ") > 3]
    met = Counter(word for own in sentences for word in {each.strip("?.,") for each in own})
    often = max(2, len(sentences) / 3)
    names = "|".join(
        re.escape(w) for w, n in met.items() if w.istitle() and len(w) > 2 and n > often
    )
    return re.compile(rf"( (at|of|in|from))? ?\b({names})\b('s)?" if names else "^$")


def _tidied(item: str, cut: bool) -> str:
    number = _NUMBER.match(item)
    item = item[number.end() :] if number else item
    item = _ASIDE.sub("", item) or item if len(item) > LONG else item
    if not cut:
        return item
    item = item.rstrip("?.: ") or item
    return item[0].upper() + item[1:] if item.split()[0].islower() else item
