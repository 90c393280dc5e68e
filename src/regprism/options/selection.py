"""The options that choose which entries advance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from regprism.errors import Fix, InputError
from regprism.options.by_column import AmountsOption
from regprism.options.declaring import Option, Options
from regprism.options.lists import PerColumn
from regprism.options.scalars import ChoiceOption, WholeOption, is_word
from regprism.options.values import BOUNDS, FiltersOption
from regprism.reading.codes import number_in


@dataclass(frozen=True)
class Limit:
    trait: str
    sign: str  # a key of BOUNDS
    bound: float

    @property
    def direction(self) -> int:
        """-1 for a ceiling, which says that lower is better."""
        return -1 if "<" in self.sign else 1


class LimitsOption(Option[PerColumn | None, tuple[Limit, ...]]):
    """Written as filters are."""

    takes, words, empty, needs_columns = "mapping or list", "some", (), True

    def parse(self, raw: Any, columns: Sequence[str]) -> tuple[Limit, ...]:
        filters = FiltersOption(self.title, self.description)
        filters.name, limits = self.name, []
        for asked in filters.parse(raw, columns):
            text = f"{asked.sign.removeprefix('=')}{asked.values[0]}"  # also {"lodging": "<5"}
            sign = next((sign for sign in BOUNDS if text.startswith(sign)), None)
            bound = number_in(text.removeprefix(sign or ""))
            if sign is None or bound is None or len(asked.values) > 1:
                self.refuse("a highest or lowest value for each trait", raw)
            limits.append(Limit(asked.column, sign, bound))
        return tuple(limits)


@dataclass(frozen=True)
class Quota:
    """A count of entries, or a share of them."""

    amount: float
    is_share: bool

    def of(self, candidates: int) -> int:
        """
        >>> [Quota(0.1, True).of(count) for count in (3, 24, 25)], Quota(8, False).of(5)
        ([1, 2, 3], 8)
        """
        count = self.amount * candidates if self.is_share else self.amount
        return max(math.floor(count + 0.5 + 1e-9), 1)


class QuotaOption(Option[int | float | str | None, Quota | None]):
    takes = "int or str"

    def parse(self, raw: Any, columns: Sequence[str]) -> Quota:
        text = str(raw).strip()
        amount = (number_in(text.removesuffix("%")) if is_word(raw) else None) or 0
        if text.endswith("%") and 0 < amount <= 100:
            return Quota(amount / 100, is_share=True)
        if text.endswith("%") or amount <= 0 or (amount > 1 and amount % 1):
            self.refuse("a count of entries, or a percentage", raw)
        return Quota(amount, is_share=amount < 1)

    def read(self, words: Sequence[str]) -> Any:
        word = super().read(words)
        return int(word) if isinstance(word, str) and word.isdecimal() else word


class SelectionOptions(Options):
    index: AmountsOption = AmountsOption(
        "Weights of the traits",
        "Rank the entries on several traits at once, by these signed weights. A trait with a "
        "negative weight is one in which less is better.",
        example={"yield": 2, "moisture": -1},
    )
    index_units: ChoiceOption[Literal["sd", "trait"]] = ChoiceOption(
        "A weight is for",
        "Whether a weight is for a genetic standard deviation of its trait, or for one of the "
        "trait's own units, as a price is.",
        {"sd": "A genetic standard deviation", "trait": "One unit of the trait"},
        default="sd",
    )
    require: LimitsOption = LimitsOption(
        "Limits",
        "Limits that an entry's estimates must meet, for it to advance.",
        example=["lodging<5", "protein>=12"],
    )
    keep: QuotaOption = QuotaOption(
        "How many advance",
        "How many entries advance, as a count or a percentage. With an index, a tenth by default.",
        example="10%",
    )
    min_trials: WholeOption[int | None] = WholeOption(
        "Fewest trials", "The fewest trials that an entry needs, for it to advance."
    )

    @property
    def selects(self) -> bool:
        return bool(self.index or self.require or self.keep)

    def check(self) -> None:
        super().check()
        if self.index.bare:
            raise InputError(f"`index` needs each weight's trait, as in {_example('index')}.")
        if self.index and not any(weight for _, weight in self.index.pairs):
            raise InputError("`index` needs a weight that is not 0.")
        asked = any(self._raw.get(name) for name in ("index", "require", "keep"))
        if self.min_trials and not asked:
            raise InputError(
                "`min_trials` says who may advance, so it goes with `index`, `require` or `keep`.",
                Fix("Advance a tenth", {"keep": "10%"}),
            )


def _example(name: str) -> str:
    return SelectionOptions.declared[name].exemplified
