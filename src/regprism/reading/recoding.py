"""Files that code the same answers differently are matched by the answers' words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from regprism import words
from regprism.reading import cells
from regprism.reading.names import folded
from regprism.reading.source import Source, unnamed

Coding = Mapping[float, str]  # each code's label


@dataclass
class SharedCoding:
    """One column's codes in several files: the first file's, and any that the others add."""

    name: str
    labels: dict[float, str] = field(default_factory=dict)
    moves: list[dict[float, float]] = field(default_factory=list)  # each file's own code to ours
    reworded: bool = False  # a code has other words in some file, and is taken to mean the same
    unmatched: int | None = None  # the first file with an answer that has no sure place

    @classmethod
    def of(cls, name: str, parts: Sequence[Source]) -> "SharedCoding":
        coding = cls(name)
        for part in parts:
            coding.moves.append(coding._moves_of(part))
            for code, label in part.value_labels.get(name, {}).items():
                ours = coding.labels.setdefault(coding.moves[-1].get(code, code), label)
                coding.reworded |= folded(ours) != folded(label)
        return coding

    def recoded(self, column: pl.Series, file: int) -> pl.Series:
        """A file's cells in the shared codes, also if it was saved with words in their place."""
        column = unnamed(column)
        if self.moves[file] and column.dtype.is_numeric():
            return column.cast(pl.Float64).replace(self.moves[file])
        if column.dtype != pl.String:
            return column
        codes = {word: self._code_of(word) for word in column.drop_nulls().unique()}
        text = column.replace({word: str(code) for word, code in codes.items() if code is not None})
        numbers = text.cast(pl.Float64, strict=False)
        return numbers if numbers.count() == text.count() else text

    def _code_of(self, label: str) -> float | None:
        same = [code for code, ours in self.labels.items() if folded(ours) == folded(label)]
        return same[0] if len(same) == 1 else None

    def _moves_of(self, part: Source) -> dict[float, float]:
        own = part.value_labels.get(self.name, {})
        if own.items() <= self.labels.items():
            return {}
        found = {code: self._code_of(label) for code, label in own.items()}
        matched = {code: ours for code, ours in found.items() if ours is not None}
        in_place = all(code == ours for code, ours in matched.items())
        if in_place and not _opposed(own, self.labels):
            return {}
        gaps = {code for code, label in own.items() if cells.is_no_answer(label)}
        gaps |= set(part.declared.get(self.name, ()))
        points = {code: ours for code, ours in matched.items() if code not in gaps}
        moves = dict(matched)
        for code in sorted({*own, *_values(part, self.name)} - matched.keys()):
            # A point of a scale may be bare or reworded. Any other label is an answer of its own.
            is_point = code not in gaps and (code not in own or _direction(own))
            place = _in_line(code, points) if is_point else None
            if place is None:
                place = self._free_code(code, moves.values())
                between = bool(points) and min(points) < code < max(points)
                if code not in gaps and (place != code or between) and self.unmatched is None:
                    self.unmatched = len(self.moves)
            moves[code] = place
        return {code: ours for code, ours in moves.items() if code != ours}

    def _free_code(self, code: float, given: Iterable[float]) -> float:
        taken = {*self.labels, *given}
        return max(taken) + 1 if code in taken else code


def _values(part: Source, name: str) -> list[float]:
    column = unnamed(part.peek([name])[name])
    return column.drop_nulls().drop_nans().unique().to_list() if column.dtype.is_numeric() else []


def _opposed(coding: Coding, other: Coding) -> bool:
    return bool(other) and _direction(coding) * _direction(other) < 0


def _direction(coding: Coding) -> int:
    """1 if the codes rise with a known scale, -1 if they fall, and otherwise 0."""
    scale = words.scale(coding.values())
    scores = scale.scores if scale else {}
    rising = [scores[label] for _, label in sorted(coding.items()) if label in scores]
    return (rising[-1] > rising[0]) - (rising[-1] < rising[0]) if rising else 0


def _in_line(code: float, points: Mapping[float, float]) -> float | None:
    """Its place, if the scale was only shifted or turned round."""
    for slope in (1, -1) if len(points) > 1 else ():
        shifts = {ours - slope * own for own, ours in points.items()}
        if len(shifts) == 1 and min(points) - 1 <= code <= max(points) + 1:
            return shifts.pop() + slope * code
    return None
