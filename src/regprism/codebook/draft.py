"""The codebook in the making: each column's meaning so far, and how the columns go together."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regprism.codebook.column import ColumnEvidence
from regprism.codebook.meaning import Meaning
from regprism.codebook.scales import WordedScale
from regprism.codebook.stray_codes import TOP_RATING, USUAL_CODES
from regprism.reading.source import Array

LINK_Z = 2.5  # of a correlation that is more than chance


@dataclass(frozen=True)
class BareNumbers:
    """A column's values, less any that may be slips or codes for no answer beside a short scale."""

    values: Array
    shares: Array
    rows: int
    ends: tuple[float, float]

    @classmethod
    def of(cls, column: ColumnEvidence) -> "BareNumbers":
        values, counts = column.numbers
        if column.unused:
            used = ~np.isin(values, [code for code in column.unused if isinstance(code, float)])
            values, counts = (values[used], counts[used]) if used.sum() > 2 else (values, counts)
        if len(values) and not -5 <= values[0] <= values[-1] <= TOP_RATING:
            near = _without_codes_and_slips(values, counts)
            values, counts = values[near], counts[near]
        rest = values[values < 8] if len(values) and values[-1] == 9 else values[:0]
        if len(rest) > 1 and rest[0] <= 2 and rest[-1] <= 6:  # as 8 and 9 stand beside 1 to 5
            values, counts = rest, counts[: len(rest)]
        rows = int(counts.sum())
        ends = (float(values[0]), float(values[-1])) if rows else (0, 0)
        return cls(values, counts / max(rows, 1), rows, ends)

    @cached_property
    def top(self) -> float:
        """But for a slip or two."""
        return float(self.values[self.shares.cumsum().searchsorted(0.997)])

    @property
    def short(self) -> bool:
        return self.rows > 0 and self.ends[0] >= -5 and self.ends[1] <= TOP_RATING

    @cached_property
    def stepped(self) -> bool:
        """Whole or half points on a short scale."""
        return self.short and not np.count_nonzero(self.values % 0.5)

    @property
    def trails_off(self) -> bool:
        """As a count does: heaped near 0, and ever rarer towards its greatest value."""
        low, high = self.ends
        thin = self.shares[-1] < (0.005 if high == 10 else 0.06) and self.shares[-2] < 0.12
        return bool(low == 0 and high > 2 and thin and self.values @ self.shares < 0.45 * high)


def _without_codes_and_slips(values: Array, counts: Array) -> Array | slice:
    """Those on a short scale, if the rest are no real answers; or else all."""
    far = (values < -5) | (values > TOP_RATING)
    if far.sum() <= min(4, len(values) - 2) and USUAL_CODES.issuperset(values[far].tolist()):
        return ~far
    rare = counts[far].sum() <= counts.sum() / 100
    own_code = far.sum() == 1 and len(values) > 4 and values[0] == 1
    # A count goes on through 11, where slips of the keyboard stand apart.
    apart = TOP_RATING not in values and values[far].min() > 14
    return ~far if (rare or own_code) and apart else slice(None)


@dataclass
class Draft:
    columns: Mapping[str, ColumnEvidence]
    meanings: dict[str, Meaning]
    scales: Mapping[str, WordedScale]
    spans: dict[str, BareNumbers] = field(default_factory=dict)  # of the bare numbers
    _values: dict[str, Array] = field(default_factory=dict)
    _scores: dict[str, Array] = field(default_factory=dict)

    def put(self, meaning: Meaning) -> None:
        if meaning.recode is not self.meanings[meaning.name].recode:
            self._values.pop(meaning.name, None)
            self._scores.pop(meaning.name, None)
        self.meanings[meaning.name] = meaning

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, each in self.meanings.items() if each.kind in kinds]

    def answer_set(self, name: str) -> Hashable:
        """The same for columns that have the same words. None for bare numbers."""
        if name in self.spans:
            return None
        labels = tuple(text.lower() for text in self.meanings[name].answers.values())
        return self.scales.get(name) or labels

    def values(self, name: str) -> Array:
        """The rows that serve as evidence, as the numbers that are analysed. NaN for a gap."""
        if name not in self._values:
            values = self.columns[name].scores(self.meanings[name].recode)
            if (span := self.spans.get(name)) and span.short:
                values[(values < span.ends[0]) | (values > span.ends[1])] = np.nan
            self._values[name] = values
        return self._values[name]

    def scores(self, names: Sequence[str]) -> Array:
        """Columns x rows, standardised, with gaps at 0."""
        for name in (name for name in names if name not in self._scores):
            self._scores[name] = standardised(self.values(name))
        return np.array([self._scores[name] for name in names])

    def correlations(self, these: Sequence[str], those: Sequence[str]) -> tuple[Array, Array]:
        """Each correlation, and the rows that it rests on."""
        one, other = self.scores(these), self.scores(those)
        rows = (one != 0).astype(np.float32) @ (other != 0).astype(np.float32).T
        return one @ other.T / np.maximum(rows, 1), rows

    def linked(self, name: str, others: Sequence[str], least: float = 0) -> bool:
        """Whether it correlates with the others, on average, beyond chance and by `least`."""
        if not others:
            return False
        correlations, rows = self.correlations([name], others)
        size = np.abs(correlations[0])
        return bool(size.mean() >= least and (size * np.sqrt(rows[0])).mean() > LINK_Z)


def standardised(values: Array) -> Array:
    given = np.abs(values.astype(float)) < 1e100
    rows = max(np.count_nonzero(given), 1)
    centred = np.where(given, values - values[given].sum() / rows, 0)
    spread = np.sqrt(centred @ centred / rows)
    # A hair above the mean, so that 0 is only ever a gap.
    return np.asarray(centred / (spread or 1) + 1e-9 * given, np.float32)
