"""A long field book: one column names each row's trait, and another holds its value."""

from collections.abc import Sequence

from regprism import words
from regprism.app.questions import TRIALS
from regprism.app.study import Study

# In a long field book these name values of a column, and not columns.
BY_TRAIT = ("index", "require", "transform", "lower_is_better", "higher_is_better")


def long_traits(study: Study) -> list[str]:
    """Those that the run will find among the segments. None, unless the field book is long."""
    return [
        value
        for column in (_naming_columns(study) if study.domain == TRIALS else ())
        for value in study.data.values(column)
        if value and _passes(value, column, study)
    ]


def _naming_columns(study: Study) -> Sequence[str]:
    mentions = words.of(study.data.names).mentions
    by = [name for name in study.value("by") or () if name in study.data.names]
    holds_values = any(mentions(name, "value") for name in study.value("y") or ())
    return [name for name in by if mentions(name, "trait")] or (by if holds_values else [])


def _passes(value: str, column: str, study: Study) -> bool:
    filters = (rule for rule in study.value("where") or () if rule["column"] == column)
    return all(
        value in conditions.get("=", [value]) and value not in conditions.get("!=", ())
        for conditions in (rule["conditions"] for rule in filters)
    )
