"""Short labels: a question without its number, and without the stem that its battery shares."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from os.path import commonprefix

from regprism.codebook import vocabulary
from regprism.codebook.wording import usual_name, words_of
from regprism.prose import grouped
from regprism.reading.source import Source

LONG = 40
SHORTEST_STEM = 6  # that is worth taking off
_NUMBER = re.compile(
    r"(?:[A-Za-z]{0,3} ?\d{1,3}[a-z]?(?:[._]\d{1,3})*(?:[.):]| [-\u2013])"
    r"|[Qq]\d+[a-z]?(?:[._]\d+)*)"
    r"\s+(?=[^\W\d]|[¿\[(\"'])"
)
_BRACKETED = re.compile(r"(.*\s.*?)\s*\[(.+)\]")
_SEPARATOR = re.compile(
    r"(?: [-\u2013\u2014|] |[.?], |[?\u2026] |:(?!\d\d\b(?!\.))|\. (?=[A-Z])|\.\.\. ?|\?-|\.-)\s*"
)
_LEADS_IN = frozenset(vocabulary.LEADS_IN.split())
_ASIDE = re.compile(r"\s*\([^()]*\)\W*$")


@dataclass(frozen=True)
class Labelled:
    question: str
    unnumbered: str
    short: str
    battery: str = ""  # the stem that it shares
    given: bool = False  # by the user


def labels_of(source: Source) -> dict[str, Labelled]:
    questions = {name: _question(source, name) for name in source.names}
    bare = {name: _unnumbered(text, name) for name, text in questions.items()}
    cuts = {name: _cuts(text) for name, text in bare.items()}
    shared = Counter(stem for own in cuts.values() for stem in dict(own))
    leads = {name: _lead_ins(text) for name, text in bare.items()}
    leading = Counter(stem for own in leads.values() for stem, _ in own)
    topics = {name: topic for name, text in bare.items() if (topic := _topic(text))}
    brand = _named_throughout(bare.values())
    labels = {}
    for name, question in questions.items():
        found = [each for each in cuts[name] if shared[each[0]] > 1]
        framed = not found and len(topics) > 1 and name in topics
        found = found or [each for each in leads[name] if leading[each[0]] > 2]
        stem, item = found[-1] if found else ("", bare[name])
        if framed:
            item = brand.sub("", topics[name]).strip() or topics[name]
        if name in source.renamed:
            labels[name] = Labelled(question, question, question, stem, given=True)
        else:
            labels[name] = Labelled(question, bare[name], _tidied(item, framed or bool(stem)), stem)
    return labels


def short_labels(labels: Mapping[str, Labelled], outcome: str | None = None) -> dict[str, str]:
    """The short label of each of those columns, or a longer one where two would be alike."""
    short = {name: each.short for name, each in labels.items()}
    if outcome and not labels[outcome].given and not _cuts(whole := labels[outcome].unnumbered):
        short[outcome] = usual_name(whole) or whole if len(whole) > LONG else whole
    for longer in (partial(_told_apart, labels), lambda names: names):
        alike = grouped((label.lower(), name) for name, label in short.items())
        for names in (names for names in alike.values() if len(names) > 1):
            changed = zip(names, longer(names), strict=True)
            short |= {name: label for name, label in changed if not labels[name].given}
    return short


def _told_apart(labels: Mapping[str, Labelled], names: list[str]) -> list[str]:
    """One item in several batteries: a long stem gives way to the first word that is its own."""
    stems = {name: words_of(labels[name].battery) for name in names}
    met = Counter([*vocabulary.COMMON.split(), *(w for words in stems.values() for w in {*words})])
    found = []
    for name, each in ((name, labels[name]) for name in names):
        own = next((word for word in stems[name] if met[word] == 1 and len(word) > 3), "")
        found.append(
            f"{each.short} ({own})" if own and len(each.unnumbered) > LONG else each.unnumbered
        )
    return found


def differing(texts: Iterable[str]) -> list[str]:
    """Each text without the words that all of them start or end with.

    >>> differing(["Would you buy Alpha again?", "Would you buy Beta Max again?"])
    ['Alpha', 'Beta Max']
    """
    words = [text.split() for text in texts]
    start = len(commonprefix(words)) if len(words) > 1 else 0  # noqa: RUF071 (words, not paths)
    end = len(commonprefix([each[start:][::-1] for each in words])) if len(words) > 1 else 0  # noqa: RUF071
    return [" ".join(each[start : len(each) - end]).strip(" ?:,.-[]") for each in words]


def _question(source: Source, name: str) -> str:
    text, above = source.labels.get(name) or name, source.questions.get(name, "")
    if name in source.renamed:
        return text
    if " " not in text and text.count(".") > 3:  # as R spells a question
        text = re.sub(r"\.+", lambda dots: ". " if len(dots[0]) > 1 else " ", text)
    if above and above not in text:
        return f"{above} - {text}"
    return " ".join(text.split())


def _unnumbered(text: str, name: str) -> str:
    text = re.sub(r" - Selected Choice\b", "", text)
    if text.startswith(name) and (own := re.match(r"\W*[.:)-]\s+", text[len(name) :])):
        return text[len(name) + own.end() :] or text
    number = _NUMBER.match(text)
    return text[number.end() :] if number else text


def _cuts(text: str) -> list[tuple[str, str]]:
    """(stem, item), at each place where a survey tool may have joined the two."""
    if bracketed := _BRACKETED.fullmatch(text):
        return [(bracketed[1], bracketed[2])]
    cuts = ((text[: at.start()], text[at.end() :].lstrip("- ")) for at in _SEPARATOR.finditer(text))
    return [
        (stem, item)
        for stem, item in cuts
        if len(stem) >= SHORTEST_STEM and re.match(r"[^\W\d]|\d+\W*\w", item)
    ]


def _lead_ins(text: str) -> list[tuple[str, str]]:
    """(stem, item) within a sentence, as in "How would you rate the" and "staff?"."""
    words = text.split()
    ends = [at for at in range(3, len(words)) if words[at - 1].lower() in _LEADS_IN]
    cuts = ((" ".join(words[:at]), " ".join(words[at:])) for at in ends)
    return [
        (stem, item) for stem, item in cuts if not re.search(r"(?i)\b(not|never)\b|n.t\b", stem)
    ]


def _topic(question: str) -> str:
    """
    >>> _topic("How would you rate the food (taste, heat) compared to elsewhere?")
    'food'
    """
    text = re.sub(r"\s*\([^()]*\)", "", question).rstrip("?.: ")
    for frame, name in vocabulary.FRAMES.items():
        if found := re.fullmatch(frame, text, re.IGNORECASE):
            topic = re.sub(
                rf"(?i)^(the|our|your|an?) | ({vocabulary.AFTERTHOUGHTS})\b.*", "", found["it"]
            )
            return name.format(topic)
    return ""


def _named_throughout(questions: Iterable[str]) -> re.Pattern[str]:
    """The company whose name many questions repeat, as in "at Acme"."""
    sentences = [text.split()[1:] for text in questions if text.count(" ") > 3]
    met = Counter(word for own in sentences for word in {each.strip("?.,") for each in own})
    names = [
        w for w, n in met.items() if w.istitle() and len(w) > 2 and n > max(2, len(sentences) / 3)
    ]
    return re.compile(
        rf"( (at|of|in|from))? ?\b({'|'.join(map(re.escape, names))})\b('s)?" if names else "^$"
    )


def _tidied(item: str, cut: bool) -> str:
    number = _NUMBER.match(item)
    item = item[number.end() :] if number else item
    item = _ASIDE.sub("", item) or item if len(item) > LONG else item
    if not cut:
        return item
    item = item.rstrip("?.: ") or item
    return item[0].upper() + item[1:] if item.split()[0].islower() else item
