"""Frames and mappings as the columns that a Source promises, and tables back to pandas.

pandas goes column by column, so that pyarrow is not needed and numbers are not copied.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.prose import listed, plain
from regprism.reading.source import OnDemand, unnamed

_PADDING = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"


def from_pandas(frame: Any) -> OnDemand:
    """With the labels that `pandas.read_spss` leaves in `attrs`, and the codes behind them."""
    bare = from_columns(list(frame.items()))
    labels, value_labels = labelling(dict(zip(bare.names, frame.columns, strict=True)), frame.attrs)
    load = partial(_as_codes, bare.load, value_labels)
    return replace(bare, load=load, labels=labels, value_labels=value_labels, pandas=True)


def labelling(
    keys: Mapping[str, Any], about: Mapping[str, Any]
) -> tuple[dict[str, str], dict[str, dict[float, str]]]:
    """Question text and value labels by name, from pyreadstat's metadata, which goes by key."""
    labels, value_labels = {}, {}
    for name, key in keys.items() if about else ():
        label = (about.get("column_names_to_labels", {}).get(key) or "").strip()
        if label not in ("", name):
            labels[name] = label
        codes = about.get("variable_value_labels", {}).get(key, {}).items()
        if numbered := {float(c): text.strip() for c, text in codes if not isinstance(c, str)}:
            value_labels[name] = numbered
    return labels, value_labels


def _as_codes(
    load: Callable[[Sequence[str]], Iterable[pl.Series]],
    value_labels: Mapping[str, Mapping[float, str]],
    names: Sequence[str],
) -> Iterator[pl.Series]:
    for name, column in zip(names, load(names), strict=True):
        codes = {label: str(code) for code, label in value_labels.get(name, {}).items()}
        if codes and column.dtype == pl.String:
            numbers = column.replace(codes).cast(pl.Float64, strict=False)
            column = numbers if numbers.count() == column.count() else column
        yield column


def from_columns(columns: Sequence[tuple[Any, Any]]) -> OnDemand:
    """A source of (name, values) pairs."""
    if not columns:
        raise InputError("The data has no columns.")
    names, notes = distinct_names([name for name, _ in columns])
    values = dict(zip(names, (cells for _, cells in columns), strict=True))
    for name, cells in values.items():
        flat = hasattr(cells, "__len__") and getattr(cells, "ndim", 1) == 1
        if not flat or isinstance(cells, str | bytes | Mapping | set):
            raise InputError(f'Column "{name}" must be a list or a one-dimensional array.')
        if len(cells) != len(values[names[0]]):
            raise InputError(
                f'Column "{name}" has {len(cells):,} values, but "{names[0]}" has '
                f"{len(values[names[0]]):,}. Every column needs one value for each row."
            )
    return OnDemand(names=names, load=partial(_converted, values), notes=notes)


def _converted(values: Mapping[str, Any], names: Sequence[str]) -> list[pl.Series]:
    given = {name: values[name] for name in names}
    words = {n: v for n, v in given.items() if isinstance(v, pl.Series) and v.dtype == pl.String}
    tidy = trimmed(pl.DataFrame(words)).to_dict()
    return [tidy[name] if name in tidy else to_series(given[name]) for name in names]


def distinct_names(headers: Sequence[Any]) -> tuple[tuple[str, ...], list[str]]:
    """Trimmed, distinct names, and a note on any repeat. The first of a name keeps it."""
    given = [_name(header) for header in headers]
    taken, seen = set(given), Counter[str]()
    names, repeats = [], []
    for position, header in enumerate(given, 1):
        name = stem = header or f"column_{position}"
        seen[stem] += bool(header)
        if seen[stem] > 1 or (not header and name in taken):
            numbered = (f"{stem}_{number}" for number in count(max(seen[stem], 2)))
            name = next(free for free in numbered if free not in taken)
            repeats.append(f'"{stem}" in column {position} is called "{name}"')
        taken.add(name)
        names.append(name)
    return tuple(names), [f"Some names are repeated: {listed(repeats, 4)}."] if repeats else []


def _name(header: Any) -> str:
    if isinstance(header, tuple):
        return ", ".join(filter(None, map(_name, header)))
    text = unicodedata.normalize("NFC", "" if header is None else str(header))
    return " ".join(text.replace("\ufeff", "").replace("\u200b", "").replace("\0", "").split())


def conformed(column: pl.Series) -> pl.Series:
    """Any polars column as one of the types that a Source holds, unnamed; text is trimmed."""
    kind, column = column.dtype, unnamed(column)
    if kind == pl.String or kind == pl.Categorical:
        return _trimmed(column.cast(pl.String))
    if kind.is_decimal() or kind == pl.Null or kind == pl.Float16:
        return column.cast(pl.Float64)
    if kind == pl.Duration:
        return column.cast(pl.Duration("us"))
    if kind.is_numeric() or kind.is_temporal() or kind in (pl.Boolean, pl.Enum):
        return column
    return _as_text(column.to_list())


def _trimmed(text: pl.Series) -> pl.Series:
    if len(text) > 1000 and text.head(200).n_unique() < 50:  # answers, which are seldom padded
        distinct = text.unique()
        if len(distinct) < len(text) / 20 and all(map(_is_tidy, distinct.to_list())):
            return text
    text = text.str.strip_chars(_PADDING)
    size = text.str.len_bytes()
    if (size != text.str.len_chars()).any():
        text = text.str.normalize("NFC")
    return text.set(size == 0, None) if size.min() == 0 else text


def _is_tidy(cell: str | None) -> bool:
    return cell is None or "" != cell == unicodedata.normalize("NFC", cell.strip(_PADDING))


def trimmed(text: pl.DataFrame) -> pl.DataFrame:
    """Columns of text, trimmed. Many short ones go as one, since each call has a fixed cost."""
    if text.height > 10_000 or text.width < 4:
        return pl.DataFrame({column.name: conformed(column) for column in text})
    whole = _trimmed(pl.concat([unnamed(column) for column in text]))
    return pl.DataFrame(
        {name: whole.slice(at * text.height, text.height) for at, name in enumerate(text.columns)}
    )


def with_changed(frame: pl.DataFrame, changed: Mapping[str, pl.Series]) -> pl.DataFrame:
    if not changed:
        return frame
    return frame.with_columns(column.alias(name) for name, column in changed.items())


def unmistakable(numbers: pl.Series) -> pl.Series:
    """Numbers as text: 5, not 5.0; and 1.2340, which no decimal comma can turn into a thousand."""
    text = numbers.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return text.str.replace(r"\.[0-9]{3}$", "${0}0")


def to_series(values: Any) -> pl.Series:
    """A pandas or polars column, an array or a list."""
    if isinstance(values, pl.Series):
        return conformed(values)
    if type(values).__module__.startswith("pandas"):
        import pandas as pd

        return _from_series(pd.Series(values, copy=False))
    if isinstance(values, np.ma.MaskedArray):
        return _from_objects(values.tolist())
    if isinstance(values, np.ndarray) and values.dtype.kind in "biufMm":
        return conformed(pl.Series(_in_polars_terms(values)))
    return _from_objects(values.tolist() if isinstance(values, np.ndarray) else list(values))


def _in_polars_terms(values: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    kind = values.dtype
    if kind.kind in "Mm" and np.datetime_data(kind)[0] not in ("ms", "us", "ns"):
        return values.astype(f"{kind.kind}8[us]")
    if kind.kind == "f" and kind.itemsize > 8:
        return values.astype(float)
    return values.astype(kind.newbyteorder("="), copy=False)


def _from_series(column: Any) -> pl.Series:
    kind = column.dtype
    if isinstance(kind, np.dtype) and kind.kind != "O":
        return to_series(column.to_numpy())
    if kind.name == "category":
        return _from_categorical(column)
    if getattr(kind, "storage", None) == "pyarrow":
        return conformed(pl.Series(column.array.__arrow_array__()))
    if getattr(kind, "tz", None) is not None:
        return _from_zoned(column)
    if hasattr(kind, "numpy_dtype"):  # the nullable numbers and booleans
        values = pl.Series(column.to_numpy(kind.numpy_dtype, na_value=kind.numpy_dtype.type(0)))
        return values.set(pl.Series(column.isna().to_numpy()), None)
    return _from_objects(column.to_numpy(object, na_value=None).tolist())


def _from_zoned(column: Any) -> pl.Series:
    instants = to_series(column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
    try:
        return instants.dt.convert_time_zone(str(column.dt.tz))
    except pl.exceptions.PolarsError:  # a bare offset, or a zone without a standard name
        return instants


def _from_categorical(column: Any) -> pl.Series:
    categories = to_series(column.cat.categories)
    codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
    words = _as_text(categories.to_list())
    if column.cat.ordered:
        words = words.cast(pl.Enum(words.drop_nulls().unique(maintain_order=True)))
    return words.gather(codes)


def _from_objects(values: list[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return _trimmed(pl.Series(values, dtype=pl.String))
    if kinds and all(issubclass(kind, float | int | np.floating | np.integer) for kind in kinds):
        if kinds == {bool}:
            return pl.Series(values)
        numbers = np.array(values, dtype=float)
        if not any(issubclass(kind, float | np.floating) for kind in kinds):
            exact = not (np.abs(numbers) >= 2**53).any()  # a longer id must keep every digit
            return pl.Series(numbers, nan_to_null=True).cast(int) if exact else _as_text(values)
        return pl.Series(numbers)
    if not kinds or (len(kinds) == 1 and kinds.pop().__name__ in _TYPES_THAT_POLARS_KNOWS):
        return conformed(pl.Series(values, strict=False))
    return _as_text(values)


_TYPES_THAT_POLARS_KNOWS = {"date", "datetime", "Timestamp", "time", "timedelta", "Decimal", "bool"}


def _as_text(values: list[Any]) -> pl.Series:
    return _trimmed(pl.Series([_cell(value) for value in values], dtype=pl.String))


def _cell(value: Any) -> str | None:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else plain(float(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def to_pandas(table: pl.DataFrame, like: Any = None) -> Any:
    """`like` lends its index, if it has as many rows."""
    import pandas as pd

    index = like.index if isinstance(like, pd.DataFrame) and len(like) == table.height else None
    columns = {column.name: column.to_numpy(writable=True) for column in table}
    return pd.DataFrame(columns, index=index, copy=False)
