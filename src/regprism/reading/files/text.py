"""CSV and its kin: read in blocks of lines, which are joined if the file is small."""

import codecs
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TextIO

import polars as pl

from regprism.errors import Fix, InputError
from regprism.prose import counted
from regprism.reading.files.blocks import (
    BlockParser,
    ParsedBlock,
    TextBlock,
    blocks,
    left_open,
    split_lines,
)
from regprism.reading.files.distinct import DistinctCells
from regprism.reading.files.file import File, FileSettings, no_data_file
from regprism.reading.files.header import HEAD_ROWS, Header, find_header
from regprism.reading.files.kinds import WHOLE, ColumnTypes, in_memory, number_shape
from regprism.reading.files.totals import MAX_FOOTER_ROWS
from regprism.reading.source import InMemory
from regprism.reading.streams import Stream, a_little_ahead, joined

BLOCK_CHARACTERS = 1 << 22
_HEAD_CHARACTERS = 1 << 24
_SEPARATORS = "\t;|,"  # of two that fit equally well the earlier wins, as commas are also decimal
_BINARY = re.compile(rb"\0{4}|[\1-\6]")  # which random bytes hold often, and text by accident
ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "mac_roman": "Western European, from a Mac",
    "cp850": "Western European, from MS-DOS",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}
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
    parser: BlockParser

    def blocks(self) -> Iterator[TextBlock]:
        with _decoded(self.file, self.encoding) as text:
            for _ in range(self.header_lines):
                text.readline()
            yield from blocks(text, self.header_lines + 1, BLOCK_CHARACTERS)

    def parsed(self, columns: Sequence[str], notes: list[str]) -> Iterator[ParsedBlock]:
        """The rows, block by block. After the last, `notes` has what was found on the way."""
        short, first_short = 0, 0
        for parsed in a_little_ahead(partial(self.parser.parse, columns), self.blocks()):
            short += len(parsed.short_lines)
            first_short = first_short or min(parsed.short_lines, default=0)
            yield parsed
        found = list(parsed.notes)
        if short:
            found.append(
                f"{counted(short, 'row')} of {self.file} had fewer cells than the header (first, "
                f"line {first_short:,}). The cells that they lack at the end count as gaps."
            )
        notes.extend(note for note in found if note not in notes)

    def naming(self, columns: Iterable[str]) -> "TextTable":
        """Whole numbers are spelled one way only, so they need not become text."""
        shapes = self.parser.shapes
        text = {name: None for name in columns if shapes[name] != WHOLE}
        return replace(self, parser=replace(self.parser, shapes={**shapes, **text}))

    def spelled(self, rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        """Those columns of all the `rows`, with fractions read again as text."""
        kept = {name: rows[name] for name in columns}
        if fractions := [name for name in columns if rows[name].dtype.is_float()]:
            parsed = self.naming(fractions).parsed(fractions, [])
            kept |= joined([each.rows for each in parsed]).to_dict()
        return pl.DataFrame(kept)


@dataclass(frozen=True, kw_only=True)
class TextStream(Stream):
    table: TextTable
    kinds: ColumnTypes
    named: frozenset[str] = frozenset()

    def naming(self, columns: Iterable[str]) -> "TextStream":
        named = self.named.union(columns)
        return replace(self, table=self.table.naming(named), named=named)

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for parsed in self.table.parsed(columns, self.notes):
            yield self.kinds.typed(parsed.rows, parsed.distinct, self.named)


def read_text(file: File, settings: FileSettings) -> InMemory:
    table = _study(file, settings)
    notes: list[str] = []
    parsed = list(table.parsed(table.header.names, notes))
    rows, separator = joined([each.rows for each in parsed]), table.parser.separator
    alike = all(each.rows.dtypes == rows.dtypes for each in parsed)
    distinct = (
        DistinctCells.joined(each.distinct for each in parsed) if alike else DistinctCells.of(rows)
    )
    spelled, header = partial(table.spelled, rows), table.header
    held = in_memory(rows, distinct, spelled, header, notes, settings.decimal, separator, str(file))
    return replace(held, na_for_gaps=held.na_for_gaps or any(each.na_for_gaps for each in parsed))


def stream_text(file: File, settings: FileSettings) -> TextStream:
    table = _study(file, settings)
    header, block = table.header, next(table.blocks())
    parsed = table.parser.parse(header.names, block)
    kinds = ColumnTypes.of(
        parsed.rows, parsed.distinct, settings.decimal, table.parser.separator, str(file)
    )
    return TextStream(
        names=header.in_use(parsed.rows),
        decimal=kinds.decimal,
        doubts=kinds.doubts,
        na_for_gaps=kinds.na_for_gaps or parsed.na_for_gaps,
        notes=[*header.notes, *kinds.notes],
        rows=parsed.rows.height * file.plain_size // max(len(block.text), 1),
        table=table,
        kinds=kinds,
        **header.described,
    )


def _study(file: File, settings: FileSettings) -> TextTable:
    """Find the separator, the header and the likely types in a file's first lines."""
    above = (settings.header_row or 1) - 1
    lines = _first_lines(file, settings.encoding, above + 5 * HEAD_ROWS)
    if any("\0\0" in line.rstrip("\0\n") or line.count("\0") > 8 for line in lines[:2]):
        raise no_data_file(str(file), "it holds no text", *_unmarked_utf16(lines[0]))
    separator = _separator(lines[above:] or lines)
    numbered = split_lines(lines, separator, most=above + HEAD_ROWS)
    rows = [list(map(str.strip, row)) for _, row in numbered]
    if rows and lines[0].strip('"\n') == f"sep={separator}":
        rows[0] = []
    header = find_header(rows, str(file), settings.header_row)
    sample = [row for row in rows[header.body :] if any(row)]
    if _has_row_names(sample, len(header.names)):
        rows[header.body - 1].insert(0, "")
        header = replace(find_header(rows, str(file), settings.header_row), body=header.body)
    if not sample and "".join(lines).count('"') % 2:
        raise left_open(str(file), numbered[-2][0] + 1 if len(numbered) > 1 else 1)
    # Only full rows, and not the last few: totals would hide that a column is numeric.
    full = [row for row in sample[: max(len(sample) - 3, 3)] if len(row) >= len(header.names)]
    columns = list(zip(*full, strict=False)) or [()] * len(header.names)
    shapes = {
        name: number_shape(column, settings.decimal)
        for name, column in zip(header.names, columns, strict=False)
    }
    parser = BlockParser(str(file), separator, shapes, sample[: 2 * MAX_FOOTER_ROWS])
    return TextTable(file, settings.encoding, header, numbered[header.body - 1][0], parser)


def _first_lines(file: File, encoding: str | None, most: int) -> list[str]:
    lines: list[str] = []
    size = 0
    with _decoded(file, encoding) as text:
        while len(lines) < most and (line := text.readline(_HEAD_CHARACTERS - size)):
            lines.append(line)
            size += len(line)
    return lines


def _separator(lines: list[str]) -> str:
    """The character that parts the most lines into the same number of cells."""

    def agreement(separator: str) -> int:
        if not any(separator in line for line in lines):
            return 0
        rows = split_lines(lines, separator, most=HEAD_ROWS)
        widths = Counter(len(row) for _, row in rows if len(row) > 1)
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
        if not encoding and len(_BINARY.findall(getattr(error, "object", b"")[:4096])) > 8:
            raise no_data_file(str(file), "it holds no text") from error
        raise InputError(
            f"{file} is not {encoding or 'UTF-8'} text. Name its encoding.", *_encodings(error)
        ) from error
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"{file} is cut short or damaged ({error}).") from error


def _encodings(error: UnicodeError) -> list[Fix]:
    """The usual encodings that can read on from the offending word, with how it then reads."""
    if not isinstance(error, UnicodeDecodeError):
        return []
    before, after = error.object[: error.start][-20:], error.object[error.start :]
    rest = re.split(rb"[^A-Za-z]", before)[-1] + after
    words: dict[str, str] = {}
    for encoding in ENCODINGS:
        with suppress(UnicodeError):
            text = codecs.getincrementaldecoder(encoding)().decode(rest)
            words.setdefault(re.split(r'[\s,;|"]', text, maxsplit=1)[0][:30] or text[:30], encoding)
    likeliest = sorted(words, key=lambda word: not word.isprintable())
    return [
        Fix(f'It reads "{word}" ({ENCODINGS[words[word]]})', {"encoding": words[word]})
        for word in likeliest
    ]


def _unmarked_utf16(line: str) -> list[Fix]:
    if "\0\0" in line:
        return []
    encoding = "utf-16-be" if line.startswith("\0") else "utf-16-le"
    return [Fix("It is UTF-16 text", {"encoding": encoding})]
