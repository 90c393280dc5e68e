"""The part that each column plays: take only what is sure, and offer the rest."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from regprism.codebook.draft import Draft
from regprism.codebook.meaning import (
    NUMERIC,
    Doubt,
    KindReason,
    Meaning,
    Role,
    RoleReason,
    amended,
)
from regprism.codebook.relations import coarser_copies, composites, follows_from
from regprism.codebook.scales import MOST_POINTS
from regprism.codebook.wording import asks_overall_satisfaction, is_verdict
from regprism.prose import grouped
from regprism.words import ANY

# Beyond these a default `x` asks which batteries.
MOST_DRIVERS, FEW_DRIVERS, ROWS_FOR_EACH = 40, 15, 5
Parts = dict[str, tuple[Role, RoleReason]]


@dataclass(frozen=True)
class Wanted:
    """The columns that a call names."""

    outcome: str | None = None
    drivers: Sequence[str] | None = None  # None for the default
    controls: Sequence[str] = ()
    categories: Collection[str] = ()  # drivers beside the default ones
    passed_over: Mapping[str, RoleReason] = field(default_factory=dict)

    @cached_property
    def named(self) -> set[str | None]:
        return {self.outcome, *(self.drivers or ()), *self.controls}


def give_roles(draft: Draft, wanted: Wanted, outcome: str) -> Sequence[str]:
    """Returns the drivers."""
    for name, (role, reason) in _roles(draft, wanted, outcome).items():
        draft.put(amended(draft.meanings[name], role=role, role_reason=reason))
    taken = [name for name, each in draft.meanings.items() if each.role == "driver"]
    return taken if wanted.drivers is None else wanted.drivers


def _roles(draft: Draft, wanted: Wanted, outcome: str) -> Parts:
    parts: Parts = {outcome: ("outcome", RoleReason.NAMED)}
    for name in wanted.categories if wanted.drivers is None else wanted.drivers:
        parts[name] = "driver", RoleReason.NAMED
    for name in (name for name in draft.meanings if name not in parts):
        if name in wanted.passed_over:
            parts[name] = "left out", wanted.passed_over[name]
        elif wanted.drivers is not None:
            parts[name] = "offered", RoleReason.NOT_NAMED
        elif _may_be_a_scale(draft, name):
            parts[name] = "offered", RoleReason.UNSURE_WORDS
        elif (kind := draft.meanings[name].kind) not in NUMERIC:
            parts[name] = "left out", RoleReason[kind.upper()]
    numeric = [name for name in draft.meanings if name not in parts]
    restated = _restating(draft, numeric, outcome)
    if len(restated) < len(numeric):
        parts |= {name: ("left out", reason) for name, reason in restated.items()}
    own = {name: _on_its_own(draft, name, outcome) for name in numeric if name not in parts}
    return parts | own | dict.fromkeys(_instead(draft, own), ("driver", RoleReason.NO_BATTERY))


def _may_be_a_scale(draft: Draft, name: str) -> bool:
    column, why = draft.columns[name], draft.meanings[name].why
    unknown = why in (KindReason.UNKNOWN_WORDS, KindReason.UNKNOWN_LABELS)
    common = sum(cells > 1 for cells in column.seen.words.values()) or len(column.labels)
    return unknown and 2 < common <= len(column.seen.words or column.labels) <= MOST_POINTS


def _on_its_own(draft: Draft, name: str, outcome: str) -> tuple[Role, RoleReason]:
    entry, column = draft.meanings[name], draft.columns[name]
    if column.declared == "rating" or column.scale or entry.why is KindReason.RECODED:
        return "driver", RoleReason.NAMED
    if entry.kind == "yes/no":
        return "offered", RoleReason.YES_NO
    if entry.kind == "quantity" and not entry.battery:
        return "offered", RoleReason.QUANTITY
    if entry.battery:
        return "driver", RoleReason.BATTERY
    if name not in draft.spans and draft.answer_set(name) == draft.answer_set(outcome):
        return "driver", RoleReason.OUTCOME_SCALE
    if entry.doubt:
        return "offered", RoleReason.UNSURE_WORDS
    if entry.subject == "calendar" or (column.is_a_fact and entry.subject in ("level", "")):
        return "offered", RoleReason.HABIT
    if entry.subject or entry.why is KindReason.ORDERED:
        return "driver", RoleReason.KNOWN_WORDS
    # A site's code may run from 1 to 5 as well, but then it goes with no rating.
    if _same_top(entry, draft.meanings[outcome]) and draft.linked(name, [outcome]):
        return "driver", RoleReason.OUTCOME_SCALE
    return "offered", RoleReason.BARE_CODES


def _same_top(one: Meaning, other: Meaning) -> bool:
    return bool(one.ends and other.ends and one.ends[1] == other.ends[1])


def _instead(draft: Draft, parts: Parts) -> list[str]:
    """What is taken where there is no battery of ratings. Two ratings in words stand for one."""
    reasons = [reason for _, reason in parts.values()]
    worded = [n for n, (role, _) in parts.items() if role == "driver" and n not in draft.spans]
    if RoleReason.BATTERY in reasons or len(worded) > 1:
        return []
    offered = [name for name, (role, _) in parts.items() if role == "offered"]
    sure = [name for name in offered if not draft.meanings[name].doubt]
    return [name for name in sure if draft.meanings[name].battery] or sure


def _restating(draft: Draft, names: Sequence[str], outcome: str) -> dict[str, RoleReason]:
    """Columns that repeat what the outcome or other columns say, and would explain it away."""
    if not names:
        return {}
    lexicon, entries = draft.columns[outcome].lexicon, draft.meanings
    overall = [
        n for n in (outcome, *names) if asks_overall_satisfaction(entries[n].question, lexicon)
    ]
    summed, coarser, found = composites(draft), coarser_copies(draft, names), {}
    for name in names:
        entry, stem = entries[name], draft.columns[name].heading.stem
        if entries[outcome].kind in NUMERIC and follows_from(
            draft.values(name), draft.values(outcome)
        ):
            found[name] = RoleReason.FROM_OUTCOME
        elif name in summed:
            found[name] = RoleReason.COMPOSITE
        elif name in coarser:
            found[name] = RoleReason.COARSER
        elif lexicon.says(entry.label, "none_of_these"):
            found[name] = RoleReason.FROM_TICKS
        elif is_verdict(entry.label, lexicon, stem) or (
            not stem and (overall == [name] or is_verdict(entry.question, lexicon))
        ):
            found[name] = RoleReason.VERDICT
    return found


def nearest_batteries(
    meanings: Mapping[str, Meaning], outcome: str, drivers: Sequence[str], rows: int
) -> list[str]:
    """Of too many drivers, those that fit, nearest first. Else none.

    They are on the outcome's scale or, if no battery is, raise no further question.
    """
    most = min(MOST_DRIVERS, max(FEW_DRIVERS, rows // ROWS_FOR_EACH))
    taken = [name for name in drivers if meanings[name].role_reason is RoleReason.NAMED]
    chosen = {name: meanings[name].battery for name in drivers if name not in taken}
    if len(drivers) <= most or len({*chosen.values()} - {None}) < 2:
        return []
    place, target = {name: at for at, name in enumerate(meanings)}, meanings[outcome]
    units = grouped((battery or (name,), name) for name, battery in chosen.items()).values()
    alike = [unit for unit in units if any(_on_one_scale(meanings[n], target) for n in unit)]
    sure = [unit for unit in units if not any(meanings[name].doubt for name in unit)]
    best = next((each for each in (alike, sure) if any(len(unit) > 1 for unit in each)), units)
    nearest = sorted(best, key=lambda unit: min(abs(place[n] - place[outcome]) for n in unit))
    for unit in nearest:
        taken += unit if len(taken) + len(unit) <= most or unit is nearest[0] else []
    return sorted(taken, key=place.__getitem__)


def _on_one_scale(one: Meaning, other: Meaning) -> bool:
    said, theirs = ({text.lower() for text in e.answers.values() if e.worded} for e in (one, other))
    return _same_top(one, other) and (len(said & theirs) > 1 or not (said or theirs))


def likeliest_outcome(draft: Draft) -> str | None:
    """Overall satisfaction, or else another verdict, or else a question that says "overall"."""

    def standing(name: str) -> tuple[bool, ...]:
        entry, lexicon = draft.meanings[name], draft.columns[name].lexicon
        return (
            asks_overall_satisfaction(entry.label, lexicon)
            or ANY.says(entry.label, "overall", "whole"),
            is_verdict(entry.label, lexicon),
            asks_overall_satisfaction(entry.question, lexicon),
            lexicon.mentions(entry.label, "overall"),
            lexicon.mentions(entry.label, "satisfaction") and not entry.battery,
        )

    usable = (
        n for n in draft.of_kind("rating", "yes/no") if draft.meanings[n].doubt != Doubt.UNUSABLE
    )
    hopeful = {name: marks for name in usable if any(marks := standing(name))}
    return max(
        hopeful,
        key=lambda name: (hopeful[name], draft.meanings[name].kind == "rating"),
        default=None,
    )
