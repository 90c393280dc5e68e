"""What a cell of text means: a number, no answer, or a word."""

import polars as pl


def numbers(text: pl.Series, decimal: str = ".") -> pl.Series:
    """The number in each cell as Float64, null where there is none."""
    return text.str.strip_chars().str.replace(decimal, ".", literal=True).cast(float, strict=False)


def is_no_answer(text: str) -> bool:
    """Whether a word or a value label says that the respondent gave no answer."""
    return text.strip().casefold() in {"", "na", "n/a", "blank", "don't know", "refused"}
