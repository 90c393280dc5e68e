"""Everything about the plots but their traits, read from a field book or from new rows."""

import numpy as np
import polars as pl

from regprism.errors import InputError
from regprism.prose import quoted
from regprism.reading import cells
from regprism.reading.source import Source
from regprism.rows.cleaning import Cleaning
from regprism.rows.collecting import CleanRows, read_rows
from regprism.trials.book.roles import BookRoles


def read_plots(source: Source, cleaning: Cleaning, roles: BookRoles) -> CleanRows:
    """Under the keys of `roles`, with `segment`.

    `row` and `col` are numbers; `row_label` and `col_label` are as in the file. Where some
    cells are no position, `row_unread` or `col_unread` holds them.
    """
    peeked = source.peek(list(roles.axes.values()))
    written = [name for name in roles.axes.values() if not peeked[name].dtype.is_numeric()]
    measured = [*roles.covariates, *(name for name in roles.axes.values() if name not in written)]
    by = roles.by.columns if roles.by else ()
    # A column that gives a position may name the blocks too.
    numbers = read_rows(source, cleaning, measured)
    words = read_rows(source, cleaning, [], [*roles.naming.values(), *written, *by])
    positions = max(numbers.positions, words.positions, key=len)
    if not (measured or words.frame.width):
        raise InputError(
            "Name the column of entries in `entry`, or to map the field alone, the plots' places "
            "in `row` and `col`."
        )

    nameless = pl.Series([""]).new_from_index(0, len(positions))
    columns = {"entry": nameless, "segment": nameless}
    columns |= {key: words.frame[name] for key, name in roles.naming.items()}
    if roles.by:
        columns["segment"] = roles.by.read(source, cleaning)[positions]
    for key, name in zip(roles.covariate_keys, roles.covariates, strict=True):
        columns[key] = refusing_times(numbers.frame[name])
    for key in ("row", "col"):
        if key not in roles.axes:
            label = position = pl.Series(np.ones(len(positions)))
        elif roles.axes[key] in written:
            label = words.frame[roles.axes[key]]
            position, unread = _positions(label.alias(""), roles.axes[key], cleaning.decimal)
            if unread.count():
                columns[f"{key}_unread"] = unread
            if cells.numbers(label.alias(""), cleaning.decimal).equals(position):
                label = position
        else:
            label = position = numbers.frame[roles.axes[key]]
        columns |= {key: position, f"{key}_label": _whole_if_all_are(label)}
    return CleanRows(pl.DataFrame(columns), positions, [*numbers.notes, *words.notes])


def refusing_times(column: pl.Series) -> pl.Series:
    if column.dtype.is_temporal():
        raise InputError(
            f'Column "{column.name}" holds dates or times. Give it as a number, such as days from '
            "sowing.",
            column=column.name,
        )
    return column


def _whole_if_all_are(labels: pl.Series) -> pl.Series:
    if not labels.dtype.is_float():
        return labels
    values = np.nan_to_num(labels.to_numpy())
    return labels.cast(pl.Int64) if ((values % 1 == 0) & (abs(values) < 2**53)).all() else labels


def _positions(labels: pl.Series, name: str, decimal: str) -> tuple[pl.Series, pl.Series]:
    """Coordinates as people write them: 7, R07, or a letter as in a spreadsheet.

    The form that reads most cells is taken. With them come the cells that it cannot read.
    """
    gaps = [word for word in labels.drop_nulls().unique() if cells.is_no_answer(word)]
    upper = labels.replace(gaps, None).str.to_uppercase() if gaps else labels.str.to_uppercase()
    numbers = cells.numbers(upper, decimal)
    readings = [numbers.set(~numbers.is_finite(), None)]
    if readings[0].count() < upper.count():
        letters = {
            word: sum((ord(letter) - ord("@")) * 26**k for k, letter in enumerate(word[::-1]))
            for word in upper.filter(upper.str.contains("^[A-Z]{1,2}$")).unique()
        }
        readings.append(upper.replace_strict(letters, default=None, return_dtype=pl.Float64))
        prefixes = upper.str.extract(r"^([^0-9]+)[0-9]{1,15}$")
        usual = prefixes.eq_missing(prefixes.drop_nulls().mode().sort().first())
        numbered = upper.str.extract("([0-9]{1,15})$").cast(pl.Float64)
        readings.append(numbered.set(~usual | prefixes.is_null(), None))
    positions = max(readings, key=pl.Series.count)
    unread = labels.set(upper.is_null() | positions.is_not_null(), None)
    if unread.count() > positions.count():  # short of that, each trial answers for its own
        raise unreadable(name, unread)
    return positions, unread


def unreadable(name: str, unread: pl.Series) -> InputError:
    odd = unread.drop_nulls().unique(maintain_order=True)
    return InputError(
        f'Column "{name}" should give positions in the field, as in 7, R07 or G, but holds '
        f"{quoted(odd, most=4)}. Correct those cells, or give each its number with `recode`.",
        column=name,
    )
