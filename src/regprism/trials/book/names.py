"""What entries' names say: which are checks, which are fillers, and which may be slips."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches

from regprism import words
from regprism.errors import Fix, InputError
from regprism.options.values import Filter, Mention
from regprism.prose import grouped, quoted
from regprism.reading.names import folded

NOT_LETTERS = re.compile(r"[\W_]|\d+$")  # a filler may be numbered
# Between digits and at either end, a mark means something.
IDLE_MARKS = re.compile(r"(?<=[^\W\d_])[\W_]+(?=[^\W_])|(?<=\d)[\W_]+(?=[^\W\d_])|\.$")
DIGIT_MARKS = re.compile(r"(?<=\d)[-_/ ]+(?=\d)")
TYPED_FOR_DIGITS = re.compile(r"(?<=\d)[ol]|(?<=[^\W\d])o(?=\d)")


def checks_among(
    entries: Sequence[str], checks: Sequence[Mention], marked: Callable[[Filter], list[str]]
) -> list[str]:
    """The entries meant, whatever their case; "a,b" is two unless an entry has that name.

    `marked` gives the entries that have one of some values in a column, for `entryType=check`.
    """
    spelled, names = _spellings(entries), []
    for mention in checks:
        if mention.text is not None and folded(mention.text) in spelled:
            names.append(mention.text)
        elif mention.column is None:
            names += mention.values
        else:
            names += marked(Filter(mention.column, "=", mention.values))
    found = {name: spelled.get(name) or spelled.get(folded(name)) for name in names}
    if unknown := [name for name, entry in found.items() if entry is None]:
        near = [get_close_matches(folded(name), spelled, n=1) for name in found]
        meant = list(dict.fromkeys(spelled[each[0]] for each in near if each))
        raise InputError(
            f'The check "{unknown[0]}" is not an entry. The entries are {quoted(entries)}.',
            Fix(f"Take {quoted(meant)}" if meant else "Go without checks", {"checks": meant}),
        )
    return list(dict.fromkeys(filter(None, found.values())))


def entry_called(versus: str, entries: Sequence[str]) -> str:
    """Whatever its case."""
    spelled = _spellings(entries)
    if found := spelled.get(versus) or spelled.get(folded(versus)):
        return found
    near = dict.fromkeys(spelled[name] for name in get_close_matches(folded(versus), spelled))
    raise InputError(
        f'`versus` names "{versus}", which is not an entry. The entries are {quoted(entries)}.',
        *(Fix(f'It is "{name}"', {"versus": name}) for name in near),
    )


def fillers_among(
    entries: Sequence[str], checks: Sequence[str], lexicon: words.Lexicon
) -> list[str]:
    """Plots that only fill the field may be harvested, but are no candidates.

    >>> entries = ["FILL", "Filler 2", "Fillmore", "guard-row", "Border", "G1"]
    >>> fillers_among(entries, ["Border"], words.ENGLISH)
    ['FILL', 'Filler 2', 'guard-row']
    """

    def letters(text: str) -> str:
        return NOT_LETTERS.sub("", text.casefold())

    units = ["", *lexicon.phrases("plot"), *lexicon.phrases("row")]
    known = {letters(word + unit) for word in lexicon.phrases("filler") for unit in units}
    fillers = [name for name in entries if letters(name) in known and name not in checks]
    return fillers if len(fillers) < len(entries) - 1 else []


def look_alikes(names: Sequence[str]) -> list[str]:
    """Those that differ from another only in case, spaces or punctuation.

    >>> look_alikes(["TMS 30572", "tms-30572", "1-11", "11-1", "-1", "1", "N+", "N-"])
    ['TMS 30572', 'tms-30572']
    """
    keys = list(map(_without_marks, names))
    counts = Counter(keys)
    return [name for name, key in zip(names, keys, strict=True) if counts[key] > 1]


def slips_among(plots: Mapping[str, int]) -> dict[str, str]:
    """Names that look like one with more plots, and that one. O may be typed for 0, and l for 1.

    >>> slips_among({"L40": 7, "L4O": 1, "L 25": 1, "L25": 7, "L11": 8, "111": 8, "L26": 1})
    {'L4O': 'L40', 'L 25': 'L25'}
    """
    alike = grouped((TYPED_FOR_DIGITS.sub(_digit, _without_marks(name)), name) for name in plots)
    slips: dict[str, str] = {}
    for names in alike.values():
        usual = max(names, key=plots.__getitem__)
        slips |= {name: usual for name in names if plots[name] < plots[usual]}
    return slips


def _spellings(entries: Sequence[str]) -> dict[str, str]:
    """Each entry under its own name, and under that name folded."""
    return {folded(name): name for name in entries} | {name: name for name in entries}


def _without_marks(name: str) -> str:
    return DIGIT_MARKS.sub("-", IDLE_MARKS.sub("", name.lower()))


def _digit(letter: re.Match[str]) -> str:
    return "0" if letter[0] == "o" else "1"
