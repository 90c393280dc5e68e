"""CSV and its kin: read in blocks of lines, which are joined if the file is small."""

import codecs
import csv
import io
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TextIO

import polars as pl

from regprism.errors import InputError
from regprism.prose import counted
from regprism.reading.files.blocks import Block, Parser, blocks, split_lines
from regprism.reading.files.file import File
from regprism.reading.files.header import HEAD_ROWS, Header, find_header
from regprism.reading.files.kinds import Kinds, in_memory, likely_type
from regprism.reading.files.totals import MAX_FOOTER_ROWS
from regprism.reading.source import InMemory
from regprism.reading.streams import Stream, a_little_ahead, joined

BLOCK_CHARACTERS = 1 << 22
_HEAD_CHARACTERS = 1 << 24
_SEPARATORS = "\t;|,"  # of two that fit equally well the earlier wins, as commas are also decimal
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


@dataclass(frozen=True)
class TextTable:
    file: File
    encoding: str | None
    header: Header
    header_lines: int
    parser: Parser

    def blocks(self) -> Iterator[Block]:
        with _decoded(self.file, self.encoding) as text:
            for _ in range(self.header_lines):
                text.readline()
            yield from blocks(text, self.header_lines + 1, BLOCK_CHARACTERS)

    def frames(self, columns: Sequence[str], notes: list[str]) -> Iterator[pl.DataFrame]:
        """The rows, block by block. After the last, `notes` has what was found on the way."""
        short, first_short = 0, 0
        for parsed in a_little_ahead(partial(self.parser.parse, columns), self.blocks()):
            short += len(parsed.short_lines)
            first_short = first_short or min(parsed.short_lines, default=0)
            yield parsed.rows
        if short:
            parsed.notes.append(
                f"{counted(short, 'row')} of {self.file} had fewer cells than the header (first, "
                f"line {first_short:,}). The cells that they lack at the end count as gaps."
            )
        notes.extend(note for note in parsed.notes if note not in notes)


@dataclass(frozen=True, kw_only=True)
class TextStream(Stream):
    table: TextTable
    kinds: Kinds
    notes: list[str]

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return map(self.kinds.typed, self.table.frames(columns, self.notes))


def read_text(file: File, decimal: str | None, encoding: str | None) -> InMemory:
    table = _study(file, encoding, decimal)
    notes: list[str] = []
    rows = joined(list(table.frames(table.header.names, notes)))
    return in_memory(rows, table.header, notes, decimal, table.parser.separator, str(file))


def stream_text(file: File, decimal: str | None, encoding: str | None) -> TextStream:
    table = _study(file, encoding, decimal)
    header, block = table.header, next(table.blocks())
    rows = table.parser.parse(header.names, block).rows
    kinds = Kinds.of(rows, decimal, table.parser.separator, str(file))
    return TextStream(
        names=header.in_use(rows),
        labels=header.labels,
        decimal=kinds.decimal,
        doubts=kinds.doubts,
        notes=[*header.notes, *kinds.notes],
        rows=rows.height * file.plain_size // max(len(block.text), 1),
        table=table,
        kinds=kinds,
    )


def _study(file: File, encoding: str | None, decimal: str | None) -> TextTable:
    """Find the separator, the header and the likely types in a file's first lines."""
    lines = _first_lines(file, encoding)
    if any("\0\0" in line.rstrip("\0\n") or line.count("\0") > 8 for line in lines[:2]):
        raise InputError(
            f"{file} is not a table in a known format (CSV, Excel, OpenDocument, SPSS, Stata, SAS "
            "or Parquet). If it is UTF-16 text, pass --encoding utf-16-le."
        )
    separator = _separator(lines)
    numbered = list(islice(split_lines(lines, separator, str(file)), HEAD_ROWS))
    rows = [list(map(str.strip, row)) for _, row in numbered]
    if rows and lines[0].strip('"\n') == f"sep={separator}":
        rows[0] = []
    header = find_header(rows, str(file))
    sample = [row for row in rows[header.body :] if any(row)]
    if _has_row_names(sample, len(header.names)):
        rows[header.body - 1].insert(0, "")
        header = replace(find_header(rows, str(file)), body=header.body)
    # Only full rows, and not the last few: totals would hide that a column is numeric.
    full = [row for row in sample[: max(len(sample) - 3, 3)] if len(row) >= len(header.names)]
    columns = list(zip(*full, strict=False)) or [()] * len(header.names)
    schema = {
        name: likely_type(column, decimal)
        for name, column in zip(header.names, columns, strict=False)
    }
    parser = Parser(str(file), separator, schema, sample[: 2 * MAX_FOOTER_ROWS])
    return TextTable(file, encoding, header, numbered[header.body - 1][0], parser)


def _first_lines(file: File, encoding: str | None) -> list[str]:
    lines: list[str] = []
    size = 0
    with _decoded(file, encoding) as text:
        while len(lines) < 5 * HEAD_ROWS and (line := text.readline(_HEAD_CHARACTERS - size)):
            lines.append(line)
            size += len(line)
    return lines


def _separator(lines: list[str]) -> str:
    """The character that parts the most lines into the same number of cells."""

    def agreement(separator: str) -> int:
        if not any(separator in line for line in lines):
            return 0
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            widths = Counter(len(row) for row in islice(rows, HEAD_ROWS) if len(row) > 1)
        except csv.Error:
            return 0
        return max(widths.values(), default=0)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    filled = [line for line in lines[:HEAD_ROWS] if line.strip()]
    if scores[best] < len(filled) / 2 and agreement(" ") >= max(len(filled) - 1, 2):
        return " "
    return best if scores[best] else ","


def _has_row_names(sample: list[list[str]], width: int) -> bool:
    """R's write.table numbers the rows, and gives that column no place in the header."""
    return (
        len(sample) > 2
        and all(
            len(row) == width + 1 and row[0] == str(number) for number, row in enumerate(sample, 1)
        )
        and any(row[-1] for row in sample)
    )


@contextmanager
def _decoded(file: File, encoding: str | None) -> Iterator[TextIO]:
    try:
        with file.open() as stream:
            start = stream.read(4)
            stream.seek(0)
            marked = (name for mark, name in _MARKED_ENCODINGS.items() if start.startswith(mark))
            yield io.TextIOWrapper(stream, next(marked, encoding or "utf-8"))
    except UnicodeError as error:
        raise InputError(
            f"{file} is not {encoding or 'UTF-8'} text. Pass its encoding: for a file saved by "
            "Excel on Windows in Western Europe or the Americas, --encoding cp1252."
        ) from error
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"{file} is cut short or damaged ({error}).") from error
