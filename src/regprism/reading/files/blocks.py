"""Lines of delimited text as columns. polars parses them, once they are known to be regular."""

import csv
import io
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TextIO

import polars as pl

from regprism.errors import InputError
from regprism.prose import quoted
from regprism.reading.cells import NA
from regprism.reading.files.distinct import DistinctCells, with_distinct
from regprism.reading.files.kinds import LARGEST_EXACT, WHOLE
from regprism.reading.files.totals import MAX_FOOTER_ROWS, Row, find_footer

_END = "\x1e"  # a line after the last, which a quotation left open would swallow
_LONGEST_CELL = 2**31 - 1
_csv_limit = threading.Lock()


@dataclass(frozen=True)
class TextBlock:
    text: str  # whole rows
    line: int  # the number of its first line in the file
    last: bool


@dataclass(frozen=True)
class ParsedBlock:
    rows: pl.DataFrame
    distinct: DistinctCells
    na_for_gaps: bool  # NA stood among the numbers
    short_lines: Sequence[int] = ()
    notes: Sequence[str] = ()


def blocks(text: TextIO, line: int, size: int) -> Iterator[TextBlock]:
    """Blocks of about `size` characters. The last is long enough to hold any footer."""
    held = text.read(size) + text.readline(size)  # one that ends with a row is not copied again
    while len(more := text.read(size) + text.readline(size)) >= size:
        end = _last_row_end(held)
        if end:
            yield TextBlock(held[:end], line, last=False)
        line += held.count("\n", 0, end)
        held = held[end:] + more
    yield TextBlock(held + more, line, last=True)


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
    lines: Iterable[str], separator: str, first: int = 1, most: int | None = None
) -> list[tuple[int, list[str]]]:
    """Each row's last line number and its cells, read as leniently as a spreadsheet does."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with _csv_limit:  # the limit belongs to the whole process, so it is put back
        usual = csv.field_size_limit(_LONGEST_CELL)
        try:
            return [(first + reader.line_num - 1, row) for row in islice(reader, most)]
        finally:
            csv.field_size_limit(usual)


@dataclass(frozen=True)
class BlockParser:
    """polars misreads irregular lines in silence, so a pattern checks each block first."""

    file: str
    separator: str
    shapes: Mapping[str, str | None]  # of each column's numbers in the first rows; None for text
    first_rows: Sequence[Row]

    def parse(self, columns: Sequence[str], block: TextBlock) -> ParsedBlock:
        text, notes = self._without_footer(block.text) if block.last else (block.text, [])
        whole = text if text.endswith("\n") else f"{text}\n"
        read = self._read(whole, columns)
        if read and not self._has_blank_rows(read.rows, text):
            return replace(read, notes=notes)
        mended, short = self._mended(text, block.line)
        read = self._read(mended, columns) or self._parsed(mended, columns, {})
        return replace(read, short_lines=short, notes=notes)

    def _read(self, text: str, columns: Sequence[str]) -> ParsedBlock | None:
        """None if the lines are irregular."""
        shapes = {name: shape for name in columns if (shape := self.shapes[name])}
        plain = pl.Series([text if text.isascii() else text.encode("ascii", "replace").decode()])
        in_quotes = re.search(r'"[-0-9.]+"', text[:10_000])
        for gap in ("", NA) if shapes else ():
            cell = f'{{0}}|{gap}||"(?:{{0}}|)"' if in_quotes else f"{{0}}|{gap}|"
            cells = {name: cell.format(shape) for name, shape in shapes.items()}
            if self._fits(plain, cells):
                with suppress(pl.exceptions.ComputeError):  # a whole number past 64 bits
                    return self._parsed(text, columns, shapes, bool(gap))
        return self._parsed(text, columns, {}) if self._fits(plain, {}) else None

    def _fits(self, text: pl.Series, cells: Mapping[str, str]) -> bool:
        """Whether every line has all its cells, of those patterns, and quotes only around them."""
        separator = f"\\x{ord(self.separator):02x}"
        any_cell = rf'"(?:[[:ascii:]--"]|"")*"|[[:ascii:]--["\n{separator}]]*'
        line = separator.join(f"(?:{cells.get(name, any_cell)})" for name in self.shapes)
        with suppress(pl.exceptions.ComputeError):  # too many columns for one pattern
            return bool(text.str.contains(rf"^(?:{line}\n)*$")[0])
        return False

    def _without_footer(self, text: str) -> tuple[str, list[str]]:
        starts: list[int] = []
        rows: list[Row] = []
        end = len(text.rstrip(f" \t\n\x1a{self.separator}"))
        end = stop = text.find("\n", end) + 1 or len(text) if end else 0
        while end and len(rows) < MAX_FOOTER_ROWS:
            start = text.rfind("\n", 0, end - 1) + 1
            if text.count('"', start, end) % 2:
                break  # part of a cell that spans lines
            ((_, row),) = split_lines([text[start:end]], self.separator)
            rows.insert(0, list(map(str.strip, row)))
            starts.insert(0, end := start)
        count, notes = find_footer(rows, self.first_rows)
        return text[: starts[-count] if count else stop], notes

    def _has_blank_rows(self, rows: pl.DataFrame, text: str) -> bool:
        """Asked of the text, so that which rows count does not depend on the columns read."""
        if not all(column.has_nulls() for column in rows):
            return False
        blank = rf'[ \t"{self.separator}]*\n'
        return bool(re.match(blank, text) or re.search(rf"\n{blank}", text))

    def _mended(self, text: str, first: int) -> tuple[str, list[int]]:
        """The same rows, regular: no blank ones, short ones filled out, and quotes in order."""
        width, mended, short = len(self.shapes), io.StringIO(), []
        writer = csv.writer(mended, delimiter=self.separator, lineterminator="\n")
        finished = text.endswith("\n") or not text
        lines = io.StringIO(text + ("" if finished else "\n") + _END)
        *rows, (_, end) = split_lines(lines, self.separator, first)
        if end != [_END]:
            raise left_open(self.file, rows[-1][0] + 1 if rows else first)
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
        return mended.getvalue(), short

    def _parsed(
        self, text: str, columns: Sequence[str], shapes: Mapping[str, str], gaps: bool = False
    ) -> ParsedBlock:
        """The columns that have `shapes` as numbers, and the others as text."""
        # By position: polars would take some names for patterns.
        keys = {name: str(position) for position, name in enumerate(self.shapes)}
        types = {keys[n]: pl.Int64 if shape == WHOLE else pl.Float64 for n, shape in shapes.items()}
        scan = pl.scan_csv(
            f"\n{text}".encode(),  # so that no first bytes can pass for a compressed file's
            skip_lines=1,
            has_header=False,
            separator=self.separator,
            schema={key: types.get(key, pl.String) for key in keys.values()},
            null_values=dict.fromkeys(types, NA) if gaps else None,
        )
        rows = scan.select(pl.col([keys[name] for name in columns])).collect()
        rows = _with_long_ids_as_text(rows)
        rows.columns = list(columns)
        return ParsedBlock(*with_distinct(rows), na_for_gaps=gaps)


def _with_long_ids_as_text(rows: pl.DataFrame) -> pl.DataFrame:
    largest = rows.select(pl.col(pl.Int64).max()).to_dicts()
    ids = [name for each in largest for name, top in each.items() if (top or 0) >= LARGEST_EXACT]
    return rows.cast(dict.fromkeys(ids, pl.String)) if ids else rows


def left_open(file: str, line: int) -> InputError:
    return InputError(
        f"A quotation mark on line {line:,} of {file} is never closed. If the file was cut short, "
        "export it again; otherwise close the quotation or remove the mark."
    )
