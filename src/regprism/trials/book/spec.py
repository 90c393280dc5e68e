"""How a trial is to be analysed."""

from dataclasses import dataclass
from typing import Literal

from regprism.options.trials import Degrees, FieldOptions


@dataclass(frozen=True)
class ModelSpec:
    method: str
    terms: tuple[Degrees, ...]
    random_entries: bool | Literal["auto"]
    all_pairs: bool
    confidence: float
    seed: int

    @classmethod
    def of(
        cls, options: FieldOptions, random_entries: bool | Literal["auto"] = "auto"
    ) -> "ModelSpec":
        method, terms, all_pairs = options.method, options.terms, options.all_pairs
        return cls(method, terms, random_entries, all_pairs, options.confidence, options.seed)


def term_name(row_degree: int, col_degree: int) -> str:
    return (f"r{row_degree}" if row_degree else "") + (f"c{col_degree}" if col_degree else "")
