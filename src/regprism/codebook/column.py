"""All the evidence on one column: its cells, its labels, and what the options say of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regprism.codebook.answers import sounds_graded
from regprism.codebook.labels import Labelled
from regprism.codebook.meaning import Kind, Meaning
from regprism.codebook.seen import FEW, Seen
from regprism.prose import plain
from regprism.reading.codes import BLANK, Code
from regprism.reading.names import folded
from regprism.reading.source import Array


@dataclass(frozen=True)
class Column:
    stored: Seen
    label: Labelled
    value_labels: Mapping[float, str]
    na: Sequence[Code]
    bare: Sequence[Code]  # those of `na` that came with no column's name
    recode: Mapping[Code, Code | None]
    scale: tuple[float, float] | None
    declared: Kind | None
    needed: bool  # it was asked for by name, so that its name does not rule it out
    numeric: bool  # it is the outcome, or has a `scale`

    @property
    def name(self) -> str:
        return self.stored.name

    @cached_property
    def entry(self) -> Meaning:
        """A quantity with no `why` has yet to be judged by its numbers."""
        return Meaning(
            name=self.name,
            kind="quantity",
            declared=self.declared is not None,
            label=self.label.short,
            question=self.label.question,
            recode=self.recode,
        )

    def of_kind(self, kind: Kind, why: str) -> Meaning:
        return replace(self.entry, kind=kind, why=why)

    @cached_property
    def seen(self) -> Seen:
        """Less its gaps. A bare 0 does not take the No from a column of 0 and 1."""
        stored = self.stored
        if not self.na and not self.scale:
            return stored
        kept = ~np.isin(
            stored.values, [c for c in self.na if c not in self.bare and not isinstance(c, str)]
        )
        if stored.values[kept].tolist() != [0, 1]:
            kept &= ~np.isin(stored.values, [code for code in self.bare if isinstance(code, float)])
        if self.scale and not self.recode:
            kept &= (stored.values >= self.scale[0]) & (stored.values <= self.scale[1])
        unwanted = set(map(folded, self.na))
        words = Counter({w: n for w, n in stored.words.items() if folded(w) not in unwanted})
        return replace(stored, values=stored.values[kept], counts=stored.counts[kept], words=words)

    @property
    def words(self) -> Counter[str]:
        """With those that `recode` names, though nobody gave them."""
        met = set(map(folded, self.seen.words))
        named = (
            old for old in self.recode if isinstance(old, str) and folded(old) not in {*met, BLANK}
        )
        return self.seen.words + Counter(named) if self.recode else self.seen.words

    @cached_property
    def labels(self) -> dict[float, str]:
        """Of its answers: the file's, or the words in cells such as "5 - Very satisfied"."""
        read = self.seen.read if len(self.seen.values) <= FEW else {}
        own = {number: text for text, number in read.items() if sounds_graded(text)}
        return {
            code: text for code, text in (self.value_labels or own).items() if code not in self.na
        }

    @property
    def cells(self) -> Counter[str]:
        """Words and numbers alike, as text."""
        values, counts = self.seen.values[:100].tolist(), self.seen.counts[:100].tolist()
        return self.seen.words + Counter(dict(zip(map(plain, values), counts, strict=True)))

    @property
    def numbers(self) -> tuple[Array, Array]:
        """The distinct values after the user's `recode`, and the rows of each."""
        seen = self.seen
        if not self.recode:
            return seen.values, seen.counts
        given, rows = {folded(old): new for old, new in self.recode.items()}, Counter[float]()
        held = [*zip(seen.values.tolist(), seen.counts.tolist(), strict=True), *seen.words.items()]
        for code, count in [*held, *seen.unanswered.items()]:
            if isinstance(new := given.get(folded(code), code), float) and count:
                rows[new] += count
        return np.array(sorted(rows), float), np.array([rows[value] for value in sorted(rows)], int)
