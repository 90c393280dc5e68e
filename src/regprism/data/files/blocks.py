"""Lines of delimited text as columns. polars parses them, once they are known to be regular."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TextIO

import numpy as np
import polars as pl

from regprism.data.files.kinds import GAP, LARGEST_EXACT
from regprism.data.files.layout import MAX_FOOTER_ROWS, Row, find_footer
from regprism.data.frames import conformed
from regprism.errors import InputError
from regprism.prose import counted, quoted

_QUOTE, _NEWLINE = b'"\n'
_END = "\x1e"  # a line after the last, which a quotation left open would swallow


@dataclass(frozen=True)
class Block:
    text: str  # whole rows
    line: int  # the number of its first line in the file
    last: bool


def blocks(text: TextIO, line: int, size: int) -> Iterator[Block]:
    """Blocks of about `size` characters (-1: all). The last is long enough to hold any footer."""
    held = text.read(size)
    while size > 0 and len(more := text.read(size)) == size:
        end = _last_row_end(held)
        if end:
            yield Block(held[:end], line, last=False)
        line += held.count("\n", 0, end)
        held = held[end:] + more
    yield Block(held + more if size > 0 else held, line, last=True)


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

    def parse(
        self, block: Block, columns: Sequence[str], short: list[int]
    ) -> tuple[pl.DataFrame, list[str]]:
        """The block's rows and notes. `short` gathers the lines that lack cells, over blocks."""
        text, notes = self._without_footer(block.text) if block.last else (block.text, [])
        content = text.encode()
        rows = self._read(content, columns) if self._is_regular(content) else None
        if rows is None or self._has_blank_rows(rows, text):
            rows = self._read(self._mended(text, block.line, short), columns)
        if short and block.last:
            notes.append(
                f"{counted(len(short), 'row')} of {self.file} had fewer cells than the header "
                f"(first, line {short[0]:,}). The cells that they lack at the end count as gaps."
            )
        return rows, notes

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

    def _is_regular(self, content: bytes) -> bool:
        """Whether quotes only open cells, and every row has the header's number of cells."""
        codes = np.frombuffer(content, np.uint8)
        separators, ends = codes == ord(self.separator), codes == _NEWLINE
        if _QUOTE in content:
            quotes = codes == _QUOTE
            inside = np.logical_xor.accumulate(quotes)
            edge = separators | ends | quotes
            stray_opening = quotes[1:] & inside[1:] & ~edge[:-1]
            stray_closing = quotes[:-1] & ~inside[:-1] & ~edge[1:]
            if inside[-1] or stray_opening.any() or stray_closing.any():
                return False
            separators, ends = separators & ~inside, ends & ~inside
        starts, wanted = np.append(0, np.flatnonzero(ends[:-1]) + 1), len(self.schema) - 1
        if not content or np.count_nonzero(separators) != len(starts) * wanted:
            return False
        # Counting in bytes is far quicker, and the total has ruled out a wrap past 255.
        counts = np.add.reduceat(separators.view(np.uint8), starts, dtype=np.uint8)
        return bool((counts == wanted % 256).all())

    def _has_blank_rows(self, rows: pl.DataFrame, text: str) -> bool:
        """Asked of the text, so that which rows count does not depend on the columns read."""
        if not all(column.has_nulls() for column in rows):
            return False
        blank = rf'[ \t"{self.separator}]*\n'
        return bool(re.match(blank, text) or re.search(rf"\n{blank}", text))

    def _mended(self, text: str, first: int, short: list[int]) -> bytes:
        """The same rows, regular: no blank ones, short ones filled out, and quotes in order."""
        width, mended = len(self.schema), io.StringIO()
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
        return mended.getvalue().encode()

    def _read(self, content: bytes, columns: Sequence[str]) -> pl.DataFrame:
        """With the guessed types if they hold throughout, and otherwise as text."""
        positions = {name: position for position, name in enumerate(self.schema)}
        wanted = sorted(positions[name] for name in columns)

        def read(types: Iterable[type[pl.DataType]]) -> pl.DataFrame:
            # By position: polars would take some names for patterns.
            schema = {str(position): kind for position, kind in enumerate(types)}
            return pl.read_csv(
                b"\n" + content,  # so that no first bytes can pass for a compressed file's
                skip_lines=1,
                has_header=False,
                separator=self.separator,
                schema=schema,
                columns=wanted,
                null_values={key: GAP for key, kind in schema.items() if kind != pl.String},
                truncate_ragged_lines=True,
            )

        try:
            rows = read(self.schema.values())
        except pl.exceptions.ComputeError:
            rows = read([pl.String] * len(self.schema))
        return pl.DataFrame({name: _exact(rows[str(positions[name])]) for name in columns})


def _exact(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Int64 and (column >= LARGEST_EXACT).any():
        return column.cast(pl.String)
    return conformed(column)


def _left_open(file: str, line: int) -> InputError:
    return InputError(
        f"A quotation mark on line {line:,} of {file} is never closed. If the file was cut short, "
        "export it again; otherwise close the quotation or remove the mark."
    )
