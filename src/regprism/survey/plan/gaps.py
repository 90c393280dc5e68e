"""What becomes of the drivers' gaps: not applicable, left out, dropped or imputed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from regprism.errors import Fix, InputError
from regprism.notes import left_out
from regprism.options.surveys import SurveyOptions
from regprism.prose import listed, quoted
from regprism.reading.cells import is_no_answer
from regprism.reading.codes import as_typed
from regprism.reading.names import folded
from regprism.reading.source import Array
from regprism.rows.segments import TOGETHER
from regprism.spelling import mentioned
from regprism.survey.plan.profile import Profile
from regprism.survey.plan.reader import BLANKS, Answers, Reader
from regprism.survey.plan.recipe import Groups

AFFORDABLE_LOSS = 0.10
MAX_MISSING = 0.5
LEAST_ANSWERS = 5  # in a segment
LEAST_GROUP = 10  # rows, to tell that they were not asked
BALLOT_MARGIN = 0.1  # the two halves of a split sample fall either side of `max_missing` by chance


@dataclass(frozen=True)
class Gaps:
    """The gaps of the drivers that `reader` still has."""

    reader: Reader
    profile: Profile
    sample: Answers
    options: SurveyOptions
    notes: tuple[str, ...] = ()

    @property
    def gappy(self) -> list[str]:
        return list(filter(self.profile.gaps, self.reader.drivers))

    @property
    def most(self) -> float:
        return MAX_MISSING if self.options.max_missing is None else self.options.max_missing

    @property
    def waves(self) -> bool:
        """Waves are compared on the questions that they share, and on every row."""
        return bool(self.reader.by and self.reader.by.waves)

    def settled(self) -> "Gaps":
        """Without the drivers that have too few answers, overall or in some segment."""
        gaps = self._without_sparse()
        if self.reader.by and not self.waves and self.options.missing != "drop":
            gaps = gaps._without_unasked()
        if not self.waves:
            near = [
                n for n in self.gappy if self.most < self._share(n) <= self.most + BALLOT_MARGIN
            ]
            gaps._refuse_apart([name for name in near if name not in gaps.reader.drivers])
        return gaps

    def routed(self) -> dict[str, str]:
        """Drivers that were asked only after some answers to a closed question, and which."""
        if self.waves or self.options.missing != "auto":
            return {}
        gappy = (name for name in self.gappy if self.profile.gaps(name) >= LEAST_GROUP)
        return {name: by for name in gappy if (by := self.reader.meanings[name].routed_by)}

    def dropped(self) -> tuple[bool, list[str]]:
        """Whether rows with a gap are dropped, and not imputed; and why."""
        missing, gappy = self.options.missing, self.gappy
        if not gappy:
            return True, []
        lost = np.logical_or.reduce([self.sample.gaps(name) for name in gappy])
        if missing == "drop" and lost.all():
            raise InputError(
                "No row has an answer for every driver.",
                Fix("Fill the gaps", {"missing": "impute"}),
            )
        if missing != "auto" or self.waves:
            return missing == "drop", []
        if lost.mean() > AFFORDABLE_LOSS + 1e-12:
            why = f"Dropping the rows with gaps would have lost {lost.mean():.0%}"
        elif _unlike(self.sample.values(self.reader.outcome), lost, self.profile.n):
            why = "The rows with gaps differ from the rest in their outcome"
        else:
            return True, []
        return False, [f"{why}, so they are kept."]

    def codes(self, name: str) -> list[Any]:
        """What `not_applicable` takes for all of a driver's gaps: blanks, and codes for none."""
        cleaning = self.reader.cleaning
        dropped = [old for old, new in cleaning.recode.get(name, {}).items() if new is None]
        met = (word for column, word in self.profile.found.blanked if column == name)
        words = (word for word in met if word[0].isalpha() and is_no_answer(word))
        codes = [*self.reader.not_applicable.get(name, ()), *cleaning.na.get(name, ()), *dropped]
        return list({folded(code): code for code in [*codes, *words, BLANKS]}.values())

    def _unused(self, names: Iterable[str]) -> dict[str, Any]:
        return {"not_applicable": {name: as_typed(self.codes(name)) for name in names}}

    def _share(self, name: str) -> float:
        return self.profile.gaps(name) / self.profile.n

    def _answers_by_segment(self) -> tuple[Sequence[str], Array, dict[str, Array]]:
        groups = Groups.seen(self.profile.found.segments)
        segment = groups.of(self.sample.part("segment"))
        known, count = segment >= 0, len(groups.names)
        answers = {
            name: np.bincount(segment[known], ~self.sample.gaps(name)[known], count)
            for name in self.gappy
        }
        return groups.names, np.bincount(segment[known], minlength=count), answers

    @property
    def sparse(self) -> dict[str, float]:
        """The drivers with too many gaps, and their share."""
        shares = {name: self._share(name) for name in self.gappy}
        if self.waves:
            _, rows, answers = self._answers_by_segment()
            for name, each in answers.items():
                asked = each >= np.maximum(1, rows / 10)
                shares[name] = 1 - each[asked].sum() / max(rows[asked].sum(), 1)
        # Whoever names the drivers and asks for complete rows has said which model they want.
        chosen = self.options.max_missing is None and self.options.missing == "drop"
        spared = self.reader.named if chosen else ()
        return {n: s for n, s in shares.items() if (s > self.most and n not in spared) or s == 1}

    def _without_sparse(self) -> "Gaps":
        if not (shares := self.sparse):
            return self
        sparse = list(shares)
        named = listed((f'"{name}" ({shares[name]:.0%})' for name in sparse), most=len(sparse))
        why = f"Left out for having more than {self.most:.0%} gaps (`max_missing`): {named}."
        y = self.sample.values(self.reader.outcome)
        # Who was asked "why so low?" is known from the outcome, and must not explain it.
        keepable = [n for n in sparse if shares[n] < 1 and not _decides(y, self.sample.gaps(n))]
        if not keepable:
            return self._without(sparse, why)
        fixes = (
            Fix("Only some people were asked", self._unused(keepable)),
            Fix("Fill the gaps", {"max_missing": 1.0}),
        )
        some = self._unused(keepable[:5])
        offer = f"If only some people were asked a question, {mentioned(some)} keeps it."
        return self._without(sparse, why, *fixes, offer=offer)

    def _without_unasked(self) -> "Gaps":
        """Imputing a question that a whole segment was not asked would invent its results."""
        names, rows, answers = self._answers_by_segment()
        sizeable, unasked = rows >= max(self.options.min_n, LEAST_GROUP), {}
        for name, each in answers.items():
            if (silent := sizeable & (each < np.maximum(LEAST_ANSWERS, rows / 10))).any():
                unasked[name] = quoted(compress(names, silent), most=3)
        if not unasked:
            return self
        named = "; ".join(f'"{name}" (in {segments})' for name, segments in unasked.items())
        return self._without(
            list(unasked),
            f"Left out of every segment, to keep them comparable, as unanswered in some: {named}.",
            TOGETHER,
            offer="To bring one back, leave those segments out with `where`.",
            briefly="unanswered in some segments",
        )

    def _without(
        self,
        drivers: list[str],
        why: str,
        *fixes: Fix,
        offer: str = "",
        briefly: str = "too few answers",
    ) -> "Gaps":
        reader = self.reader
        kept = tuple(name for name in reader.drivers if name not in drivers)
        if reader.controls.issuperset(kept):
            raise InputError(f"No driver is left. {why}", *fixes)
        reader = replace(reader, drivers=kept, categorical=reader.categorical.intersection(kept))
        asked = [name for name in drivers if self.options.x or name in reader.controls]
        labels = (reader.meanings[name].label for name in asked)
        note = left_out(f"{why} {offer}".strip(), labels, briefly)
        return replace(self, reader=reader, notes=(*self.notes, note))

    def _refuse_apart(self, nearly_kept: list[str]) -> None:
        """Nothing says how much two drivers overlap if nobody was asked both."""
        held = self.reader.controls
        kept = sorted(self.gappy, key=lambda name: (name not in held, self._share(name)))
        names = kept + nearly_kept
        if not kept or len(names) < 2:
            return
        answered = np.array([~self.sample.gaps(name) for name in names], np.float32)
        both = answered @ answered.T
        by_chance = np.outer(np.diag(both), np.diag(both)) / len(self.sample)
        apart = (both < by_chance / 10) & (by_chance >= LEAST_ANSWERS)
        apart[len(kept) :, len(kept) :] = False
        if not apart.any():
            return
        involved = np.flatnonzero(apart.any(axis=1)).tolist()
        out = _to_leave_out(involved, apart)
        sides = [[names[k] for k in ks] for ks in (out, _to_leave_out(out + involved, apart))]
        fixes = []
        for side in sides:
            staying = max(self._share(names[k]) for k in involved if names[k] not in side)
            room = {"max_missing": self.most + BALLOT_MARGIN} if staying > self.most else {}
            fixes.append(Fix(f"Leave out {quoted(side, most=3)}", {"exclude": side, **room}))
        raise InputError(
            f"Hardly anyone who answered {quoted(sides[0], most=4)} also answered "
            f"{quoted(sides[1], most=4)}, so their effects cannot be told apart. Analyse them in "
            "turn.",
            *fixes,
            Fix(
                "Each applies only to those who were asked",
                self._unused(names[k] for k in involved),
            ),
            column=sides[0][0],
        )


def _to_leave_out(preferred: list[int], apart: Array) -> list[int]:
    kept: list[int] = []
    for driver in preferred:
        if not apart[driver, kept].any():
            kept.append(driver)
    return sorted(set(preferred) - set(kept))


def _unlike(y: Array, lost: Array, rows: int) -> bool:
    """Whether dropping would move the outcome's mean or spread: clearly, and by half an error."""
    if not lost.any() or not np.ptp(y):
        return False
    standard = (y - y.mean()) / y.std()
    z = max(
        abs(each[lost].sum())
        / np.sqrt(lost.sum() * (1 - lost.mean()) * (each @ each) / len(y) + 1e-9)
        for each in (standard, standard**2 - 1)
    )
    return bool(z > 1.65 and z * np.sqrt(lost.mean() * rows / len(y)) > 0.5)


def _decides(y: Array, gaps: Array) -> bool:
    """Whether nearly all who answered lie to one side of nearly all who did not."""
    if gaps.all() or not gaps.any():
        return False
    (low, high), (least, most) = (np.quantile(y[each], [0.05, 0.95]) for each in (gaps, ~gaps))
    return bool(most <= low or high <= least)
