"""All the evidence on one column: its cells, its labels, and what the options say of it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from regprism import words
from regprism.codebook.labels import Heading
from regprism.codebook.meaning import Kind, KindReason, Meaning, Recode
from regprism.codebook.profile import FEW, Frequencies, in_order
from regprism.codebook.stray_codes import TOP_RATING
from regprism.codebook.wording import is_off_scale, unnumbered
from regprism.prose import grouped
from regprism.reading.cells import is_no_answer
from regprism.reading.codes import Code
from regprism.reading.names import folded
from regprism.reading.source import Array

SHORT_NAME = 5  # words; a longer one mentions age or income in passing
_LEADING_NUMBER = re.compile(r"[(\[]?(\d{1,2})(?:\+|[\W_]+[^\d]*[^\W\d_][^\d]*)")


@dataclass(frozen=True)
class ColumnEvidence:
    stored: Frequencies
    heading: Heading
    lexicon: words.Lexicon  # of the file's languages
    value_labels: Mapping[float, str]
    na: Sequence[Code]
    bare: Sequence[Code]  # those of `na` that came with no column's name
    unused: Sequence[Code]  # `not_applicable`
    given: Recode
    by_words: bool  # `recode` named words, which may since have been matched with labels
    scale: tuple[float, float] | None
    declared: Kind | None
    needed: bool  # it was asked for by name, so that its name does not rule it out
    numeric: bool  # it is the outcome, or has a `scale`

    @property
    def name(self) -> str:
        return self.stored.name

    @property
    def ordered(self) -> bool:
        return isinstance(self.stored.cells.dtype, pl.Enum) and not len(self.stored.values)

    @property
    def must_be_numbers(self) -> bool:
        return self.numeric or self.declared in ("rating", "yes/no", "quantity")

    @property
    def is_a_fact(self) -> bool:
        """By its name, something about the person or the occasion, which nobody rated."""
        short = len(self.heading.topic.split()) <= SHORT_NAME and not self.heading.stem
        return self.named("how_many") or (short and self.named("demographic", "count", "year"))

    def named(self, *keys: str) -> bool:
        return self.lexicon.mentions(self.heading.topic, *keys)

    def meaning(self, kind: Kind, why: KindReason) -> Meaning:
        return Meaning(
            name=self.name,
            kind=kind,
            why=why,
            declared=self.declared is not None,
            pinned=self.declared in ("rating", "yes/no") and self.scale is not None,
            label=self.heading.topic,
            question=self.heading.question,
            code_labels=self.code_labels,
            recode=self.recode,
        )

    @cached_property
    def answered(self) -> Frequencies:
        """Less its gaps. A bare 0 does not take the No from a column of 0 and 1."""
        stored = self.stored
        if not self.na and not self.scale:
            return stored
        named = [code for code in self.na if code not in self.bare and isinstance(code, float)]
        kept = ~np.isin(stored.values, named)
        if stored.values[kept].tolist() != [0, 1]:
            kept &= ~np.isin(stored.values, [code for code in self.bare if isinstance(code, float)])
        if self.scale and not self.given:
            kept &= (stored.values >= self.scale[0]) & (stored.values <= self.scale[1])
        unwanted = set(map(folded, self.na))
        said = Counter({w: n for w, n in stored.words.items() if folded(w) not in unwanted})
        return replace(stored, values=stored.values[kept], counts=stored.counts[kept], words=said)

    @cached_property
    def numbered(self) -> dict[str, float]:
        """Words that carry their own number: ordered categories, "2___not_very" or "5+"."""
        if self.given:
            return {}
        if self.ordered:
            unwanted, dtype = set(map(folded, self.na)), self.stored.cells.dtype
            answers = (w for w in dtype.categories if not is_no_answer(w))  # type: ignore[attr-defined]
            kept = (word for word in answers if folded(word) not in unwanted)
            return {word: float(rank) for rank, word in enumerate(kept, 1)}
        said, values = self.answered.words, self.answered.values
        leads = {word: _LEADING_NUMBER.fullmatch(word) for word in said} if len(said) <= FEW else {}
        found = {word: float(lead[1]) for word, lead in leads.items() if lead}
        points = {*found.values(), *values[:FEW].tolist()}
        if not found or len(points) < 3 or max(points) > max(TOP_RATING, *found.values()):
            return {}
        others = (w for w in said if w not in found and not is_off_scale(w, self.lexicon))
        whole = max(points) - min(points) <= len(points) and min(points) <= 2
        return found if whole and not any(others) else {}

    @cached_property
    def seen(self) -> Frequencies:
        """Its answers, with numbered words as their numbers."""
        seen = self.answered
        if not self.numbered:
            return seen
        rows = Counter(dict(zip(seen.values.tolist(), seen.counts.tolist(), strict=True)))
        for word, count in seen.words.items():
            if word in self.numbered:
                rows[self.numbered[word]] += count
        values, counts = in_order(rows)
        return replace(seen, values=values, counts=counts, words=Counter())

    def in_cells(self, recode: Recode) -> Recode:
        """A recoding of `seen`, as one of the cells."""
        if not self.numbered:
            return recode
        own = {word: recode.get(number, number) for word, number in self.numbered.items()}
        held = {code: new for code, new in recode.items() if code in self.stored.values}
        gaps = dict.fromkeys(word for word in self.answered.words if word not in own)
        return {**held, **own, **gaps}

    @cached_property
    def code_labels(self) -> Mapping[float, str]:
        """The file's, or the words in cells such as "5 - Very satisfied"."""
        read = self.stored.read if len(self.stored.values) <= FEW else {}
        own = {number: text for text, number in reversed([*read.items()]) if unnumbered(text)}
        return self.value_labels or own

    @cached_property
    def labels(self) -> dict[float, str]:
        """The words of the numbers in `seen`."""
        if self.stored.cells.dtype == pl.Boolean:
            return {0.0: "No", 1.0: "Yes"}
        own = {at: word for word, at in reversed(self.numbered.items())}
        every = {**self.code_labels, **own}
        return {code: every[code] for code in sorted(every) if code not in self.na}

    @cached_property
    def recode(self) -> dict[Code, Code | None]:
        """As given. A word that the file lacks finds the answer that only adds a number to it."""
        if not self.by_words:
            return dict(self.given)
        held: list[tuple[str, Code]] = [(text, code) for code, text in self.code_labels.items()]
        held += [(word, word) for word in self.stored.words]
        exact = {folded(text): code for text, code in held}
        loose = grouped((folded(unnumbered(text)), code) for text, code in held)
        asked = Counter(folded(unnumbered(old)) for old in self.given if isinstance(old, str))

        def matched(old: Code) -> Code:
            if isinstance(old, float) or isinstance(exact.get(folded(old)), str):
                return old
            key = folded(unnumbered(old))
            alone = key and asked[key] == 1 == len(loose.get(key, ()))
            return exact.get(folded(old), loose[key][0] if alone else old)

        return {matched(old): new for old, new in self.given.items()}

    @cached_property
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
        return in_order(rows)

    def scores(self, recode: Recode) -> Array:
        """The rows that serve as evidence."""
        spared = self.answered.values.tolist() if self.bare else ()
        gaps: Iterable[Code] = (code for code in self.na if code not in spared)
        return self.stored.scored({**recode, **dict.fromkeys(gaps)})
