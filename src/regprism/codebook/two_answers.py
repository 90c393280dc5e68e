"""Columns of two answers, coded by what they mean: yes and no, opposites, a tick or a blank."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from regprism.codebook import vocabulary
from regprism.codebook.answers import side_of
from regprism.codebook.directions import oriented
from regprism.codebook.meaning import Meaning
from regprism.codebook.scales import scale_of
from regprism.codebook.seen import Seen
from regprism.codebook.wording import news, plainly
from regprism.reading.codes import BLANK, Code

SEEN_AND_SKIPPED = -99.0  # as Qualtrics marks it
LEAST_TICKS = 3  # fewer of one word may be something written in
_YES, _NO = vocabulary.YES.split(), vocabulary.NO.split()
_DENIAL = re.compile(r"(not|no|non|never|did not|do not|nicht|pas|nao)\b")
_WRITTEN_IN = re.compile(r"specify|comment|\b(text|other)\b")


def yes_or_no(
    entry: Meaning, answers: Iterable[tuple[Code, str]], outcome: bool = False
) -> Meaning | None:
    """Two codes, with their words, as 0 and 1. None unless they are opposites."""
    no, yes = sorted(answers, key=lambda each: each[1].lower())
    found = affirmed(no[1], yes[1], hinted=outcome)
    if found is None:
        return None
    no, yes = (yes, no) if found == no[1] else (no, yes)
    entry = as_numbered(entry, {0.0: no[1], 1.0: yes[1]})
    return replace(entry, recode={no[0]: 0.0, yes[0]: 1.0})


def by_alphabet(entry: Meaning, words: Iterable[str]) -> Meaning:
    """Any two words, in an order that does not change from wave to wave."""
    first, second = sorted(words, key=str.lower)
    return replace(as_numbered(entry, {0.0: first, 1.0: second}), recode={first: 0.0, second: 1.0})


def as_numbered(entry: Meaning, answers: Mapping[float, str]) -> Meaning:
    """Two answers that have their numbers."""
    low, high = sorted(answers)
    entry = replace(entry, kind="yes/no", answers=answers, ends=(low, high), worded=True)
    yes = affirmed(answers[low], answers[high], hinted=True)
    if yes is None:
        return replace(entry, why="two answers that are no opposites")
    good = news(yes) or scale_of(frozenset(answers.values())).good
    return oriented(
        replace(entry, why="two opposite answers"), 1 if yes == answers[high] else -1, good
    )


def tick_box(entry: Meaning, seen: Seen) -> Meaning | None:
    """One value, or a blank."""
    if len(seen.words) + len(seen.values) > 2:
        return None
    held: dict[Code, int] = dict(zip(seen.values.tolist(), seen.counts.tolist(), strict=True))
    held.update(seen.words.items())
    # Where a mark stands for no tick, a blank is someone who was not asked.
    marks: dict[Code, int] = {w: n for w, n in seen.unanswered.items() if w and not w.strip("-.")}
    if SEEN_AND_SKIPPED in held:
        marks[SEEN_AND_SKIPPED] = held.pop(SEEN_AND_SKIPPED)
    unticked = marks or {BLANK: seen.unanswered[BLANK]}
    na = [word for word in seen.unanswered if plainly(word) in ("na", "n a") and not marks]
    if len(held) != 1 or not (any(unticked.values()) or na):
        return None
    ((tick, ticks),) = held.items()
    often_blank = ticks < 10 * sum(unticked.values())  # NA is not counted, as it may be a place
    if isinstance(tick, str):
        said, question = plainly(tick), plainly(f"{entry.question} {entry.name}")
        repeated = often_blank and ticks >= LEAST_TICKS and not _WRITTEN_IN.search(question)
        plausible = said not in _NO and (said in _YES or said in question or repeated)
    else:  # some tools write the option's number
        plausible = tick == 1 or (tick in range(2, 100) and often_blank)
    return ticked(entry, {**dict.fromkeys([*unticked, *na], 0.0), tick: 1.0}) if plausible else None


def ticked(entry: Meaning, recode: Mapping[Code, Code | None]) -> Meaning:
    answers = {0.0: "Not ticked", 1.0: "Ticked"}
    return replace(as_numbered(entry, answers), why="a tick or a blank", recode=recode)


def are_plain(words: Iterable[str]) -> bool:
    return all(plainly(word) in ("yes", "no") for word in words)


def affirmed(*two: str, hinted: bool = False) -> str | None:
    """Which of two answers says yes, or names the event. None if they are not opposites.

    With `hinted` it is enough that one is good or bad news, as in Churned and Customer.

    >>> affirmed("Yes", "No"), affirmed("disloyal", "loyal"), affirmed("stayed", "left")
    ('Yes', 'loyal', 'left')
    """
    for yes, no in (two, two[::-1]):
        said, other = plainly(yes), plainly(no)
        denied = other in _NO or (_DENIAL.match(other) and not _DENIAL.match(said))
        prefix = other.removesuffix(said).strip() if said and other.endswith(said) else None
        # F and T, N and Y are pairs; F and M are not.
        if (denied and (len(other) > 1 or said in _YES)) or prefix in vocabulary.OPPOSITES:
            return yes
    sides, told = [side_of(each) for each in two], [news(each) for each in two]
    if sorted(sides) == [-1, 1]:
        return two[sides.index(1)]
    if told[0] * told[1] < 0 or (hinted and told[0] != told[1]):
        return two[told.index(-1 if -1 in told else 1)]
    return None
