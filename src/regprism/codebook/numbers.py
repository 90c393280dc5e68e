"""Bare numbers: a rating, a yes or no, or a quantity, by their range and the company they keep."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from regprism.codebook.column import ColumnEvidence
from regprism.codebook.directions import oriented
from regprism.codebook.draft import BareNumbers, Draft
from regprism.codebook.kinds import LEAST_BATTERY
from regprism.codebook.meaning import Kind, KindReason, Meaning, amended
from regprism.codebook.wording import news
from regprism.reading.source import Array

USUAL_TOPS = (5, 7, 10)
SLIDER_TOP = 100.0
RATED_LINK = 0.25  # a column named Salary that goes so well with the ratings is one of them
LEAST_TIES = 15  # that chance would give two ratings, before none at all shows them to be picks

Ranges = Counter[tuple[float, float]]  # how many columns have each


def judge_numbers(draft: Draft) -> None:
    bare = [name for name, each in draft.meanings.items() if each.why is KindReason.UNJUDGED]
    draft.spans = {name: BareNumbers.of(draft.columns[name]) for name in bare}
    stepped = [
        name for name in bare if draft.spans[name].stepped and len(draft.spans[name].values) > 2
    ]
    ranges = Counter(e.ends for e in draft.meanings.values() if e.kind == "rating" and e.ends)
    ranges.update(draft.spans[name].ends for name in stepped)
    picks, sliders = _picks(draft, bare), _sliders(draft, bare)
    for name in bare:
        column, span = draft.columns[name], draft.spans[name]
        kind, why = _kind(draft, column, span, ranges, name in picks)
        if column.declared:
            kind, why = column.declared, KindReason.DECLARED
        entry = amended(draft.meanings[name], kind=kind, why=why, priority=kind == "rating")
        if kind != "quantity":
            entry = amended(entry, ends=span.ends if kind == "yes/no" else _ends(span, ranges))
        elif name in sliders and not column.declared:
            entry = amended(entry, why=KindReason.SLIDER, ends=(0.0, SLIDER_TOP), priority=True)
        draft.put(_with_its_good_end(entry, column))


def _kind(
    draft: Draft, column: ColumnEvidence, span: BareNumbers, ranges: Ranges, picked: bool
) -> tuple[Kind, KindReason]:
    (low, high), question = span.ends, column.heading.question
    company = sum(count for (_, top), count in ranges.items() if top == high)
    if len(span.values) < 2:
        return "quantity", KindReason.CONSTANT
    if len(span.values) == 2 and span.ends in ((0, 1), (1, 2)):
        return "yes/no", KindReason.TWO_NUMBERS
    if picked:
        return "quantity", KindReason.RANKS
    if not span.short:
        return "quantity", KindReason.LONG_RANGE
    if column.lexicon.mentions(question, "rated") and (span.stepped or 1 <= low < high <= 10):
        return "rating", KindReason.POINTS
    if not span.stepped:
        return "quantity", KindReason.LONG_RANGE
    if column.lexicon.mentions(question, "rank"):
        return "quantity", KindReason.RANKS
    if column.is_a_fact and not draft.linked(column.name, _alike(draft, column.name), RATED_LINK):
        return "quantity", KindReason.NAMED_FACT
    if column.named("measure") and (company < LEAST_BATTERY or (low == 0 and span.shares[0] > 0.3)):
        return "quantity", KindReason.NAMED_FACT
    if ranges[low, high] < LEAST_BATTERY and span.trails_off:
        return "quantity", KindReason.COUNT
    if company == 1 and low >= 0 and high < 5 and _usual_top(ranges) >= high + 2:
        return "quantity", KindReason.FEW_CODES
    return "rating", KindReason.POINTS


def _alike(draft: Draft, name: str) -> list[str]:
    top = draft.spans[name].ends[1]
    return [n for n, span in draft.spans.items() if n != name and span.ends[1] == top][:20]


def _sliders(draft: Draft, names: Sequence[str]) -> set[str]:
    """Columns that reach 100 and rise together. Shares of a whole would fall against each other."""
    spans = [(name, draft.spans[name]) for name in names]
    full = [n for n, s in spans if s.ends[0] >= 0 and s.ends[1] == SLIDER_TOP and len(s.values) > 5]
    if len(full) < LEAST_BATTERY:
        return set()
    mates = (draft.correlations(full, full)[0] > RATED_LINK).sum(axis=1)
    return {name for name, count in zip(full, mates, strict=True) if count >= LEAST_BATTERY}


def _picks(draft: Draft, names: Sequence[str]) -> set[str]:
    short = [
        n for n in names if draft.spans[n].ends[0] >= 1 and 2 < len(draft.spans[n].values) < 40
    ]
    return {
        name for pair in pairwise(short) if _never_tie(*map(draft.values, pair)) for name in pair
    }


def _never_tie(first: Array, second: Array) -> bool:
    """Neighbours in which nobody gives the same number twice hold first and second choices."""
    above, below = np.count_nonzero(first > second), np.count_nonzero(first < second)
    if min(above, below) < LEAST_TIES or np.count_nonzero(first == second) > (above + below) / 100:
        return False
    both = np.array([first, second])[:, ~np.isnan(first + second)]
    values, at = np.unique(both, return_inverse=True)
    one, other = (np.bincount(each, None, len(values)) for each in at.reshape(2, -1))
    return bool(one @ other >= LEAST_TIES * both.shape[1] and np.ptp(both.sum(axis=0)))


def _usual_top(ranges: Ranges) -> float:
    tops = Counter[float]()
    for (_, top), count in ranges.items():
        tops[top] += count
    shared = (top for top in tops if tops[top] >= LEAST_BATTERY)
    return max(shared, key=lambda top: (tops[top], top), default=0)


def _ends(span: BareNumbers, ranges: Ranges) -> tuple[float, float]:
    """An end that nobody chose is taken from the other ratings, or from the usual scales."""
    low, high = float(np.floor(span.ends[0])), float(np.ceil(span.ends[1]))
    if low < 0:
        return min(low, -high), max(high, -low)
    thin = span.rows < 50 or span.shares[-1] < 0.15
    wider = [top for _, top in ranges if high < top <= high + (2 if top >= 10 else 1)]
    wider = [top for top in wider if top in USUAL_TOPS or top == _usual_top(ranges)]
    if thin and wider and high not in USUAL_TOPS:
        high = max(wider, key=lambda top: (top in USUAL_TOPS, top))
    starts = Counter({start: n for (start, top), n in ranges.items() if top == high})
    return 0.0 if low == 0 or starts[0] > starts[1] else 1.0, high


def _with_its_good_end(entry: Meaning, column: ColumnEvidence) -> Meaning:
    if entry.kind == "yes/no" and entry.ends == (0, 1):
        return oriented(entry, column.lexicon, 1)
    if entry.kind == "rating" and len(entry.answers) > 1:
        # From "not at all this" to "that", more is said, whatever this and that are.
        ends = (entry.answers[end(entry.answers)] for end in (min, max))
        first, last = (column.lexicon.mentions(text, "not_at_all", "negation") for text in ends)
        if first != last:
            return oriented(amended(entry, subject="degree"), column.lexicon, 1 if first else -1)
    # Nothing says which way bare codes run, so only bad news counts as evidence.
    said = news(entry.label, column.lexicon)
    if said < 0:
        return amended(entry, better="low", evidence="wording")
    return amended(entry, better="high" if entry.priority or said else None)
