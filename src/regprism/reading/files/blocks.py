"""Lines of delimited text as columns. polars parses them, once they are known to be regular."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TextIO, cast

import polars as pl

from regprism.errors import InputError
from regprism.prose import quoted
from regprism.reading.files.kinds import GAP, LARGEST_EXACT
from regprism.reading.files.regularity import zero_led_columns
from regprism.reading.files.rows import Row
from regprism.reading.files.totals import MAX_FOOTER_ROWS, find_footer
from regprism.reading.frames import conformed, with_changed

_END = "\x1e"  # a line after the last, which a quotation left open would swallow


@dataclass(frozen=True)
class Block:
    text: str  # whole rows
    line: int  # the number of its first line in the file
    last: bool


@dataclass(frozen=True)
class Parsed:
    rows: pl.DataFrame
    short_lines: list[int]
    notes: list[str]


def blocks(text: TextIO, line: int, size: int) -> Iterator[Block]:
    """Blocks of about `size` characters. The last is long enough to hold any footer."""
    held = text.read(size) + text.readline(size)  # one that ends with a row is not copied again
    while len(more := text.read(size) + text.readline(size)) >= size:
        end = _last_row_end(held)
        if end:
            yield Block(held[:end], line, last=False)
        line += held.count("\n", 0, end)
        held = held[end:] + more
    yield Block(held + more, line, last=True)


def _last_row_end(text: str) -> int:
    """Just past the last line end that is outside quotes, or failing that the last of all."""
    end = last = text.rfind("\n") + 1
    inside = '"' in text and text.count('"', 0, end) % 2
    while inside and end:
        start = text.rfind("\n", 0, end - 1) + 1
        inside ^= text.count('"', start, end) % 2
        end = start
    return end or last


def split_lines(
    lines: Iterable[str], separator: str, file: str, first: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each row's last line number and its cells, read as leniently as a spreadsheet does."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = first
    try:
        for row in reader:
            yield first + reader.line_num - 1, row
            start = first + reader.line_num
    except csv.Error as error:
        raise _left_open(file, start) from error


@dataclass(frozen=True)
class Parser:
    file: str
    separator: str
    schema: Mapping[str, type[pl.DataType]]  # a guess, from the first rows
    first_rows: Sequence[Row]

    def parse(self, columns: Sequence[str], block: Block) -> Parsed:
        text, notes = self._without_footer(block.text) if block.last else (block.text, [])
        content = text.encode() + (b"" if text.endswith("\n") else b"\n")
        find_codes = partial(zero_led_columns, separator=self.separator, width=len(self.schema))
        if (codes := find_codes(content)) is not None:
            rows = self._read(content, columns, codes)
            if not self._has_blank_rows(rows, text):
                return Parsed(rows, [], notes)
        content, short = self._mended(text, block.line)
        return Parsed(self._read(content, columns, find_codes(content) or ()), short, notes)

    def _without_footer(self, text: str) -> tuple[str, list[str]]:
        starts: list[int] = []
        rows: list[Row] = []
        end = len(text.rstrip(f" \t\n\x1a{self.separator}"))
        end = stop = text.find("\n", end) + 1 or len(text) if end else 0
        while end and len(rows) < MAX_FOOTER_ROWS:
            start = text.rfind("\n", 0, end - 1) + 1
            if text.count('"', start, end) % 2 or end - start > csv.field_size_limit():
                break  # part of a cell that spans lines
            ((_, row),) = split_lines([text[start:end]], self.separator, self.file)
            rows.insert(0, [cell.strip() for cell in row])
            starts.insert(0, end := start)
        count, notes = find_footer(rows, self.first_rows)
        return text[: starts[-count] if count else stop], notes

    def _has_blank_rows(self, rows: pl.DataFrame, text: str) -> bool:
        """Asked of the text, so that which rows count does not depend on the columns read."""
        if not all(column.has_nulls() for column in rows):
            return False
        blank = rf'[ \t"{self.separator}]*\n'
        return bool(re.match(blank, text) or re.search(rf"\n{blank}", text))

    def _mended(self, text: str, first: int) -> tuple[bytes, list[int]]:
        """The same rows, regular: no blank ones, short ones filled out, and quotes in order."""
        width, mended, short = len(self.schema), io.StringIO(), []
        writer = csv.writer(mended, delimiter=self.separator, lineterminator="\n")
        finished = text.endswith("\n") or not text
        lines = io.StringIO(text + ("" if finished else "\n") + _END)
        *rows, (_, end) = split_lines(lines, self.separator, self.file, first)
        if end != [_END]:
            raise _left_open(self.file, rows[-1][0] + 1 if rows else first)
        for line, row in rows:
            if not "".join(row).strip():
                continue
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"Line {line:,} of {self.file} has {len(row)} cells, but the header has "
                    f"{width}; the extra is {quoted(filter(None, row[width:]), 2)}. Put quotes "
                    f"around any cell that holds {self.separator!r}, or name the extra column."
                )
            if len(row) < width:
                short.append(line)
            writer.writerow(row[:width] + [""] * (width - len(row)))
        if not finished and short == [rows[-1][0]]:
            raise InputError(
                f"{self.file} is cut short: its last line, {short[0]:,}, stops after "
                f"{len(rows[-1][1])} of {width} cells. Export it again, or delete that line."
            )
        return mended.getvalue().encode(), short

    def _read(self, content: bytes, columns: Sequence[str], codes: Iterable[int]) -> pl.DataFrame:
        """With the guessed types if they hold throughout, and otherwise as text, as `codes` are."""
        # By position: polars would take some names for patterns.
        keys = {name: str(position) for position, name in enumerate(self.schema)}
        wanted = [keys[name] for name in columns]
        as_text = dict.fromkeys(keys.values(), pl.String)
        guessed = {keys[name]: kind for name, kind in self.schema.items()}
        guessed |= {str(position): pl.String for position in codes}
        gaps = {key: GAP for key in wanted if guessed[key] is not pl.String}

        def read(schema: Mapping[str, type[pl.DataType]], gaps: dict[str, str]) -> pl.DataFrame:
            scan = pl.scan_csv(
                b"\n" + content,  # so that no first bytes can pass for a compressed file's
                skip_lines=1,
                has_header=False,
                separator=self.separator,
                schema=schema,
                null_values=gaps or None,
            )
            rows = scan.select(pl.col(wanted)).collect()
            rows = with_changed(rows, _as_text(rows))
            rows.columns = list(columns)
            return rows

        if not any(GAP in row for row in self.first_rows):  # looking for it costs a quarter more
            with suppress(pl.exceptions.ComputeError):
                return read(guessed, {})
        with suppress(pl.exceptions.ComputeError):
            return read(guessed, gaps)
        return read(as_text, {})


def _as_text(rows: pl.DataFrame) -> dict[str, pl.Series]:
    """Trimmed text, and whole numbers so long that they must be ids."""
    return {
        column.name: conformed(column.cast(pl.String))
        for column in rows
        if column.dtype == pl.String
        or (column.dtype == pl.Int64 and cast(int, column.max() or 0) >= LARGEST_EXACT)
    }


def _left_open(file: str, line: int) -> InputError:
    return InputError(
        f"A quotation mark on line {line:,} of {file} is never closed. If the file was cut short, "
        "export it again; otherwise close the quotation or remove the mark."
    )
