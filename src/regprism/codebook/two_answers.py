"""Columns of two answers, coded by what they mean: yes and no, opposites, a tick or a blank."""

from collections.abc import Mapping

from regprism import words
from regprism.codebook.column import ColumnEvidence
from regprism.codebook.directions import oriented
from regprism.codebook.meaning import KindReason, Meaning, Recode, amended
from regprism.codebook.wording import news, unnumbered
from regprism.reading.codes import BLANK, Code
from regprism.words import Lexicon, fold

SEEN_AND_SKIPPED = -99.0  # as Qualtrics marks it
LEAST_TICKS = 3  # fewer of one word may be something written in


def yes_or_no(column: ColumnEvidence, answers: Mapping[Code, str]) -> Meaning | None:
    """Two codes as 0 and 1. Words that are no opposites go by alphabet, if numbers are needed."""
    no, yes = sorted(answers, key=lambda code: answers[code].lower())
    found = affirmed(answers[no], answers[yes], column.lexicon, hinted=column.numeric)
    if found is None and not (column.must_be_numbers and isinstance(no, str)):
        return None
    no, yes = (yes, no) if found == answers[no] else (no, yes)
    entry = as_numbered(column, {0.0: answers[no], 1.0: answers[yes]})
    return amended(entry, recode={no: 0.0, yes: 1.0})


def as_numbered(column: ColumnEvidence, answers: Mapping[float, str]) -> Meaning:
    """Two answers that have their numbers."""
    low, high = sorted(answers)
    yes = affirmed(answers[low], answers[high], column.lexicon, hinted=True)
    entry = column.meaning("yes/no", KindReason.OPPOSITES if yes else KindReason.TWO_WORDS)
    entry = amended(entry, answers=answers, ends=(low, high), worded=True)
    if yes is None:
        return entry
    scale = words.scale(answers.values())
    good = news(yes, column.lexicon) or (scale.good if scale else 0)
    return oriented(entry, column.lexicon, 1 if yes == answers[high] else -1, good)


def tick_box(column: ColumnEvidence) -> Meaning | None:
    """One value, or a blank."""
    seen, lexicon = column.seen, column.lexicon
    if len(seen.words) + len(seen.values) > 2:
        return None
    held: dict[Code, int] = dict(zip(seen.values.tolist(), seen.counts.tolist(), strict=True))
    held.update(seen.words.items())
    # Where a mark stands for no tick, a blank is someone who was not asked.
    marks: dict[Code, int] = {w: n for w, n in seen.unanswered.items() if w and not w.strip("-.")}
    if SEEN_AND_SKIPPED in held:
        marks[SEEN_AND_SKIPPED] = held.pop(SEEN_AND_SKIPPED)
    unticked = marks or {BLANK: seen.unanswered[BLANK]}
    na = [word for word in seen.unanswered if fold(word) in ("na", "n a") and not marks]
    if len(held) != 1 or not (any(unticked.values()) or na):
        return None
    ((tick, ticks),) = held.items()
    often_blank = ticks < 10 * sum(unticked.values())  # NA is not counted, as it may be a place
    if isinstance(tick, str):
        question = f"{column.heading.question} {column.name}"
        written_in = lexicon.mentions(question, "comment", "other")
        repeated = often_blank and ticks >= LEAST_TICKS and not written_in
        plausible = (words.yes_no([tick]) or {}).get(tick, fold(tick) in fold(question) or repeated)
    else:  # some tools write the option's number
        plausible = tick == 1 or (tick in range(2, 100) and often_blank)
    recode = {**dict.fromkeys([*unticked, *na], 0.0), tick: 1.0}
    return ticked(column, recode) if plausible else None


def ticked(column: ColumnEvidence, recode: Recode) -> Meaning:
    entry = as_numbered(column, {0.0: "Not ticked", 1.0: "Ticked"})
    return amended(entry, why=KindReason.TICK, recode=recode)


def affirmed(one: str, other: str, lexicon: Lexicon, hinted: bool = False) -> str | None:
    """Which of two answers says yes, or names the event. None if they are not opposites.

    With `hinted` it is enough that one is good or bad news, as in Churned and Customer.

    >>> pairs = [("Yes", "No"), ("disloyal", "loyal"), ("stayed", "left")]
    >>> [affirmed(*pair, words.ENGLISH) for pair in pairs]
    ['Yes', 'loyal', 'left']
    """
    bare = {unnumbered(text) or text: text for text in (one, other)}
    if (said := words.yes_no(bare)) and sorted(said.values()) == [False, True]:
        return bare[max(said, key=said.__getitem__)]
    if (scale := words.scale(bare)) and scale.points == 2:
        return bare[list(scale.scores)[-1]]
    for yes, no in ((one, other), (other, one)):
        if _denies(fold(unnumbered(no)), fold(unnumbered(yes)), lexicon):
            return yes
    told = {text: news(text, lexicon) for text in (one, other)}
    if told[one] * told[other] < 0 or (hinted and told[one] != told[other]):
        good, bad = sorted(told, key=told.__getitem__, reverse=True)
        return bad if told[bad] < 0 and not lexicon.says(good, "satisfied") else good
    return None


def _denies(no: str, yes: str, lexicon: Lexicon) -> bool:
    """As "No, I didn't" does, or "disloyal" beside "loyal"."""
    denials = [
        any(lexicon.says(" ".join(text.split()[:size]), "negation") for size in (1, 2))
        for text in (no, yes)
    ]
    prefixed = bool(yes) and no.endswith(yes) and lexicon.says(no.removesuffix(yes), "opposite")
    return prefixed or denials == [True, False]
