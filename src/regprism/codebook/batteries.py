"""Batteries: runs of neighbouring columns that share one set of answers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from regprism.codebook.draft import Draft
from regprism.codebook.kinds import LEAST_BATTERY
from regprism.codebook.meaning import KindReason, amended
from regprism.codebook.scales import REACH, SHARED
from regprism.prose import grouped

LEAST_LINK = 0.15  # between neighbours in bare numbers; coded facts about people seldom reach it
YES_NO_REFUSED = 3  # so few codes correlate by who refuses, whatever was asked
_NAME_STEM = re.compile(r"([^\W_]+)[_./\[]\S+|([^\W\d_]{3,})\d+[a-z]?")


def runs_of(draft: Draft, names: Sequence[str]) -> list[list[str]]:
    """Those columns, in runs long enough to be batteries. Comments between them do not count."""
    asked = (name for name, each in draft.meanings.items() if each.kind not in ("text", "empty"))
    wanted, run_of = set(names), dict[str, list[str]]()
    behind: list[str] = []
    for name in asked:
        if name in wanted:
            near = (other for other in behind[: -REACH - 1 : -1] if other in wanted)
            mate = next((other for other in near if _share_answers(draft, name, other)), None)
            run_of[name] = run_of[mate] if mate else []
            run_of[name].append(name)
        behind.append(name)
    return [run for name, run in run_of.items() if name == run[0] and len(run) >= LEAST_BATTERY]


def find_batteries(draft: Draft, outcome: str | None) -> None:
    """Name each column's battery. A run that holds several questions is a battery for each."""
    taken = Counter[str]()
    sliders = [name for name, each in draft.meanings.items() if each.why is KindReason.SLIDER]
    for run in runs_of(draft, draft.of_kind("rating", "yes/no") + sliders):
        bare = run[0] in draft.spans and draft.meanings[run[0]].kind == "rating"
        stems = {name: _stem(draft, name) for name in run}
        if bare and outcome not in run and not _hangs_together(draft, run, stems):
            continue
        for stem, members in _by_question(stems).items():
            first, last = (draft.meanings[name].label for name in (members[0], members[-1]))
            title = stem or f"{_clipped(first)} to {_clipped(last)}"
            taken[title] += 1
            title += f" ({taken[title]})" if taken[title] > 1 else ""
            for name in members:
                draft.put(amended(draft.meanings[name], battery=title))


def _share_answers(draft: Draft, one: str, other: str) -> bool:
    kind = draft.meanings[one].kind
    if kind != draft.meanings[other].kind or kind in ("yes/no", "quantity"):
        return kind == draft.meanings[other].kind
    if one not in draft.spans or other not in draft.spans:
        return draft.answer_set(one) == draft.answer_set(other)
    shorter, longer = sorted((draft.spans[one], draft.spans[other]), key=lambda span: span.top)
    if shorter.top == longer.top:
        return True
    # A top that nobody chose, or a code beyond it. A short list of codes has neither stem nor link.
    stem = _stem(draft, one)
    return bool(longer.shares[longer.values <= shorter.top].sum() >= SHARED) and (
        (bool(stem) and stem == _stem(draft, other)) or draft.linked(one, [other], LEAST_LINK)
    )


def _hangs_together(draft: Draft, run: Sequence[str], stems: dict[str, str]) -> bool:
    if max(Counter(filter(None, stems.values())).values(), default=0) >= LEAST_BATTERY:
        return True
    if draft.spans[run[0]].top <= YES_NO_REFUSED:
        return False
    links = [draft.linked(one, [other], LEAST_LINK) for one, other in pairwise(run[:20])]
    return 2 * sum(links) >= len(links)


def _stem(draft: Draft, name: str) -> str:
    """What its question starts with, or else its name, as in q3_01 or IMAG2."""
    named = _NAME_STEM.fullmatch(name)
    return draft.columns[name].heading.stem or (named[1] or named[2] if named else "")


def _by_question(stems: dict[str, str]) -> dict[str, list[str]]:
    """A column whose stem is its own stays with the question before it."""
    shared = Counter(stems.values())
    current = next((stem for stem in stems.values() if shared[stem] > 1), "")
    return grouped(
        (current := stem if shared[stem] > 1 else current, name) for name, stem in stems.items()
    )


def _clipped(label: str) -> str:
    return label if len(label) <= 40 else f"{label[:37].rstrip()}..."
