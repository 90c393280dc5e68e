"""Names of waves that are no dates, read as periods: whether they are, and in what order."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from regprism import words
from regprism.reading.names import in_natural_order

_YEAR = re.compile(r"(?:19|20)\d\d")
_SPAN = re.compile(r"((?:19|20)\d\d)[/\u2013-](?:19|20)?\d\d(?!\d)")  # 2023/24
MARKS = ("quarter_mark", "fiscal_mark", "period_mark")
CYCLES = {"months": 12, "seasons": 4}
WINTER = ("seasons", 1)
LAST_OF_A_YEAR = (4, 12, 52, 53)  # after such a quarter, month or week, numbers start again
YEARS_APART = 3  # two-digit numbers that lie further apart may be days
LONGEST_NAME = 5  # words; a longer one is a question, in which "time" means something else


@dataclass(frozen=True)
class Period:
    year: int  # 0 if it has none
    kind: str  # "months", "seasons", "stages" or ""
    step: int  # which of those, from 1
    numbers: tuple[int, ...]  # any others, as in "Wave 3"
    lead: str  # the word before the first of those
    rest: tuple[str, ...]  # its other words
    short_year: bool
    fiscal: bool  # its year does not start in January

    @classmethod
    def of(cls, name: str, lexicon: words.Lexicon) -> "Period":
        """A range, such as "Dec-Jan 2024", counts by its end."""
        text, spans = _SPAN.subn(r"\1", name)
        tokens = words.fold(text).split()
        steps = {
            token: (kind, step)
            for token in tokens
            for kind in ("stages", "seasons", "months")
            if (step := lexicon.step(token, kind))
        }
        kind, step = list(steps.values())[-1] if steps else ("", 0)
        if spans and (kind, step) == WINTER:  # it ends the first of its two years
            step += CYCLES[kind]
        numbers = [token for token in tokens if token.isdecimal()]
        years = list(filter(_YEAR.fullmatch, numbers))
        short = [token for token in numbers if len(token) == 2]
        if not years and len(short) == 1 and len(numbers) + (kind in CYCLES) == 2:
            years = short
        numbers = [token for token in numbers if token not in years]
        at = tokens.index(numbers[0]) if numbers else 0
        return cls(
            _in_full(years[-1]) if years else 0,
            kind,
            step,
            tuple(map(int, numbers)),
            tokens[at - 1] if at else "",
            tuple(sorted({t for t in tokens if not t.isdecimal() and t not in steps})),
            short_year=years is short,
            fiscal=bool(spans) or lexicon.mentions(text, "fiscal_mark"),
        )

    @property
    def key(self) -> tuple[int, ...]:
        return self.year, self.step, *self.numbers


def _in_full(year: str) -> int:
    return int(year) + (0 if len(year) == 4 else 1900 if int(year) > 68 else 2000)


def speak_of_time(titles: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a column holds waves, by its name and label or by most of its values.

    >>> speak_of_time(["Welle"], ["A", "B"]), speak_of_time(["q2"], ["4Q24", "1Q25"])
    (True, True)
    >>> speak_of_time(["Job"], ["Full time", "Part time"]), speak_of_time(["Team"], ["T1", "T2"])
    (False, False)
    """
    lexicon = words.of([*titles, *names])
    short = [t for t in titles if len(words.fold(t).split()) <= LONGEST_NAME and "?" not in t]
    if any(words.of([title]).mentions(title, "time", "year") for title in short):
        return not words.yes_no(names)
    periods = [Period.of(name, lexicon) for name in names]
    alike, initial = Counter(period.rest for period in periods), words.fold(titles[0])[:1]

    def is_period(period: Period) -> bool:
        timed = [word for word in period.rest if lexicon.mentions(word, "time")]
        if period.kind or period.year:
            return alike[period.rest] > 1 or len(timed) == len(period.rest) or bool(period.numbers)
        marked = len(period.rest) == 1 and lexicon.says(period.rest[0], *MARKS)
        return bool(period.numbers and (timed or (marked and period.rest[0] != initial)))

    keys = [period.key for period in periods if is_period(period)]
    return len(set(keys)) == len(keys) > len(names) / 2


def in_order_of_time(
    names: Sequence[str], title: str, as_met: Sequence[str] | None
) -> tuple[list[str], bool] | None:
    """The order that the names suggest, if any, and whether it is sure.

    `as_met` is their order in the file, if each one's rows follow those of the last.

    >>> in_order_of_time(["H1 2024", "H2 2023"], "wave", None)
    (['H2 2023', 'H1 2024'], True)
    >>> in_order_of_time(["Jan", "Nov", "Dec"], "wave", None)
    (['Nov', 'Dec', 'Jan'], False)
    """
    lexicon = words.of([title, *names])
    read = {name: Period.of(name, lexicon) for name in names}
    order = sorted(names, key=lambda name: read[name].key)
    periods = [read[name] for name in order]
    if not _comparable(periods):
        return None
    # Rows and files are often sorted by name, which bears out a count, but no part of a year.
    counts_up = not (periods[0].kind or lexicon.mentions(order[0], "quarter_mark"))
    if order == as_met and (counts_up or order != in_natural_order(names)):
        return order, True
    if periods[0].year:
        return order, not _calendar_in_doubt(periods)
    if not (cycle := _cycle(periods)):
        return order, True
    # Without years, the longest pause is the likeliest to come before the first wave.
    places = [period.step or period.numbers[0] for period in periods]
    pauses = [(place - places[k - 1]) % cycle for k, place in enumerate(places)]
    starts = [k for k, pause in enumerate(pauses) if pause == max(pauses)]
    turns = [order[k:] + order[:k] for k in starts]
    return turns[0], starts[0] == 0 and as_met not in turns[1:]


def _comparable(periods: Sequence[Period]) -> bool:
    """Whether they are all told apart by their years, or by the same kind of thing."""
    if len({period.key for period in periods}) < len(periods):
        return False
    if all(p.year for p in periods) and len({p.year for p in periods}) == len(periods):
        return True
    if len({(bool(p.year), p.kind, len(p.numbers)) for p in periods}) > 1:
        return False
    if sum(len(set(place)) > 1 for place in zip(*(p.numbers for p in periods), strict=True)) > 1:
        return False
    leads = {period.lead for period in periods}
    return len({period.rest for period in periods}) == 1 or (len(leads) == 1 and leads != {""})


def _calendar_in_doubt(periods: Sequence[Period]) -> bool:
    """A year may start in any month, and winter lies at both of its ends."""
    for one, later in pairwise(periods):
        if one.kind not in CYCLES:
            continue
        if one.year == later.year and (one.fiscal or (one.kind, one.step) == WINTER):
            return True
        if one.short_year and later.year - one.year > YEARS_APART:
            return True
    return False


def _cycle(periods: Sequence[Period]) -> int:
    """How many such periods make a year; 0 if they only count up."""
    first, last = periods[0], periods[-1]
    if first.kind:
        return CYCLES.get(first.kind, 0)
    return last.numbers[0] if first.numbers == (1,) and last.numbers[0] in LAST_OF_A_YEAR else 0
