"""What was asked for, checked before any data are read."""

import re
from dataclasses import dataclass
from typing import Literal

from regprism.errors import Fix, InputError
from regprism.options.groups import FieldOptions
from regprism.reading.names import Names, as_list

Degrees = tuple[int, int]  # in the rows, and in the columns

MAX_TERMS = 500
_TERM = r"(?=[rc])(?:r([0-9]{1,4}))?(?:c([0-9]{1,4}))?"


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
        method, degrees = options["method"], parse_terms(options["terms"])
        if method == "fixed" and not degrees:
            raise InputError(
                "`method='fixed'` needs the `terms` to fit, such as r1 c2 r1c1.",
                Fix("Keep every term, and shrink them", {"method": "shrink"}),
                Fix("Fit a slope each way", {"terms": ["r1", "c1"]}),
            )
        if degrees and method in ("shrink", "none"):
            raise InputError(
                f"`method={method!r}` takes no `terms`.",
                Fix("Fit just those terms", {"method": "fixed"}),
                Fix("Select among them", {"method": "federer"}),
            )
        if method == "federer" and random_entries != "auto" and random_entries:
            raise InputError(
                "`method='federer'` selects its terms with the entries fixed.",
                Fix("BLUPs, with a shrunken trend", {"method": "shrink", "terms": None}),
                Fix("Keep the entries fixed", {"random_entries": False}),
            )
        all_pairs, confidence, seed = options["all_pairs"], options["confidence"], options["seed"]
        return cls(method, degrees, random_entries, all_pairs, confidence, seed)


def term_name(row_degree: int, col_degree: int) -> str:
    return (f"r{row_degree}" if row_degree else "") + (f"c{col_degree}" if col_degree else "")


def parse_terms(terms: Names | None) -> tuple[Degrees, ...]:
    """Names, and ranges of names, as degrees.

    >>> parse_terms(["r2, c1", "r1c1-r1c3"])
    ((2, 0), (0, 1), (1, 1), (1, 2), (1, 3))
    """
    degrees: dict[Degrees, None] = {}
    for word in " ".join(map(str, as_list(terms))).replace(",", " ").split():
        found = re.fullmatch(f"{_TERM}(?:-{_TERM})?", word.lower())
        i, j, last_i, last_j = (int(n or 0) for n in found.groups()) if found else (0, 0, 0, 0)
        if "-" not in word:
            last_i, last_j = i, j
        if not (i or j) or last_i < i or last_j < j:
            raise InputError(
                f'"{word}" is not a trend term. Write r2 for the quadratic in rows, c1 for the '
                "line in columns, r1c3 for a product, or c1-c10 for a range."
            )
        if len(degrees) + (last_i - i + 1) * (last_j - j + 1) > MAX_TERMS:
            raise InputError(
                f"`terms` takes at most {MAX_TERMS} terms.",
                Fix("Keep every term, and shrink them", {"method": "shrink", "terms": None}),
            )
        degrees |= {(a, b): None for a in range(i, last_i + 1) for b in range(j, last_j + 1)}
    return tuple(degrees)
