"""Options that hold something for each of some columns: codes, a scale, a label, an amount."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from regprism.errors import Fix, InputError
from regprism.options.declaring import Option
from regprism.options.lists import PerColumn, as_list, assignments, items
from regprism.options.scalars import is_word
from regprism.prose import quoted
from regprism.reading.codes import number_in
from regprism.reading.names import folded, match

Value = TypeVar("Value")

Cell = Any  # a number, word or date that is yet to be matched with a column's cells
Span = tuple[float, float]  # the lowest and the highest


@dataclass(frozen=True)
class ByColumn(Generic[Value]):
    """Values in the order given, each for a name or pattern, or else bare (None)."""

    pairs: tuple[tuple[str | None, Value], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.pairs)

    @property
    def bare(self) -> list[Value]:
        return [value for name, value in self.pairs if name is None]

    @property
    def named(self) -> list[tuple[str, Value]]:
        return [(name, value) for name, value in self.pairs if name is not None]

    def among(
        self, columns: Sequence[str], bare_for: Collection[str] = ()
    ) -> Iterator[tuple[str, Value]]:
        """Each column that is meant, with its value."""
        for name, value in self.pairs:
            for column in bare_for if name is None else match(name, columns):
                yield column, value


class ByColumnOption(Option[PerColumn | None, ByColumn[Value]]):
    takes, words, empty, needs_columns = "mapping", "some", ByColumn(), True

    def parse(self, raw: Any, columns: Sequence[str]) -> ByColumn[Value]:
        pairs = assignments(raw, columns)
        return ByColumn(tuple((name, self.parse_one(name, each, columns)) for name, each in pairs))

    def parse_one(self, name: str | None, raw: Any, columns: Sequence[str]) -> Value:
        raise NotImplementedError


class CodesOption(ByColumnOption[tuple[Cell, ...]]):
    takes = "mapping or list"

    def parse_one(self, name: str | None, raw: Any, columns: Sequence[str]) -> tuple[Cell, ...]:
        if any(isinstance(code, Mapping | list) for code in items(raw)):
            self.refuse("a list of codes for each column", raw)
        return tuple(items(raw))


class RecodeOption(ByColumnOption[tuple[tuple[Cell, Cell | None], ...]]):
    """Old and new values. None is a gap."""

    def parse(self, raw: Any, columns: Sequence[str]) -> ByColumn[Any]:
        if len({name is None for name, _ in assignments(raw, columns)}) > 1:
            raise InputError("`recode` takes no spaces between pairs: write q4=1:2,2:1.")
        return super().parse(raw, columns)

    def parse_one(self, name: str | None, raw: Any, columns: Sequence[str]) -> Any:
        if isinstance(raw, Mapping):
            if any(isinstance(new, Mapping | list) for new in raw.values()):
                self.refuse("one new value for each old one", raw)
            return tuple((old, new if new == new else None) for old, new in raw.items())
        pairs = [str(item).rpartition(":") for item in items(raw)]
        if not pairs or not all(colon for _, colon, _ in pairs):
            raise InputError(f'`recode` takes old:new pairs, as in q4=1:2,2:1, not "{raw}".')
        return tuple((old, new.strip() or None) for old, _, new in pairs)


class ScaleOption(ByColumnOption[Span]):
    takes = "pair or mapping"

    def parse(self, raw: Any, columns: Sequence[str]) -> ByColumn[Span]:
        """The two bare ends come as two items."""
        pairs = assignments(raw, columns)
        bare = [end for name, each in pairs if name is None for end in items(each)]
        spans = [(name, self._span(items(each))) for name, each in pairs if name is not None]
        return ByColumn(((None, self._span(bare)), *spans) if bare else tuple(spans))

    def _span(self, ends: list[Any]) -> Span:
        try:
            low, high = map(float, ends)
        except (TypeError, ValueError):
            low = high = math.nan
        if not low < high:
            self.refuse("the lowest and the highest rating", ends)
        return low, high


class LabelsOption(ByColumnOption[str]):
    def parse_one(self, name: str | None, raw: Any, columns: Sequence[str]) -> str:
        if name is None or not is_word(raw) or not str(raw).strip():
            self.refuse("a name for each column", raw)
        return str(raw).strip()


@dataclass(eq=False)
class ChoiceByColumnOption(ByColumnOption[Value]):
    choices: Mapping[Value, str]  # each in the user's words

    def parse_one(self, name: str | None, raw: Any, columns: Sequence[str]) -> Value:
        chosen = [choice for choice in self.choices if choice == folded(raw)]
        if name is None or not chosen:
            self.refuse(f"a column with {quoted(self.choices, joiner='or')}", raw)
        return chosen[0]


class AmountsOption(ByColumnOption[float]):
    def parse(self, raw: Any, columns: Sequence[str]) -> ByColumn[float]:
        pairs = assignments(raw, columns)
        amounts = [(name, n) for name, each in pairs if (n := number_in(each)) is not None]
        for _, each in pairs:
            if number_in(each) is None:
                one = {name: n for name, n in amounts if name} | {str(each): 1}
                fixes = [Fix("Give it 1", {self.name: one})] if each in columns else []
                self.refuse("a number for each column", each, *fixes)
        return ByColumn(tuple(amounts))


class GroupsOption(Option[PerColumn | None, tuple[tuple[str, tuple[str, ...]], ...]]):
    """Groups of columns, each under a name of the user's own."""

    takes, words, empty, needs_columns = "mapping", "some", (), True

    def parse(self, raw: Any, columns: Sequence[str]) -> Any:
        groups = []
        for name, members in assignments(raw):
            if name is None or not name.strip():
                self.refuse("a name for each group", members)
            whole = isinstance(members, str) and members in columns
            groups.append((name.strip(), tuple(map(str, (as_list if whole else items)(members)))))
        return tuple(groups)
