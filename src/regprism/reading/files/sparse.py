"""Close up the empty rows and columns between a sheet's table and a stray cell.

The workbook library holds the whole rectangle around a sheet's cells, at 32 bytes each, and aborts
the process if it cannot: 550 GB for one cell in the far corner. So the cells are moved first, in a
copy of the file. Nothing is dropped, and sheets that are not sparse are left as they are.
"""

import io
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, reduce
from zipfile import ZipFile

import numpy as np

from regprism.reading.files.totals import STRAY_GAP
from regprism.reading.source import Array

KEPT_ROWS = 1000  # keep their numbers, by which `header_row` and the notes go
KEPT_COLUMNS = 26
SMALL_AREA = 1 << 20  # cells that cost 32 MB, and need no thought
LEAST_FILLED = 0.01  # of a larger sheet, once closed up; a routed questionnaire has over 0.05

Renumbering = Callable[[int], int]

_LARGE_SHEET = 1 << 21  # bytes of XML, which unpack in 10 ms
_REFERENCE = re.compile(rb"""(\sr=["']|\sref=["']|(?<=\d):)([A-Z]{0,3})(\d+)(?=["':])""")
_FILLED = rb"<(?:\w+:)?%b(?=\s)[^>]*?\sr=.([A-Z]*)(\d+)[^>]*(?<!/)>"
_TAG = re.compile(rb"<table:(?:covered-)?table-(row|cell)(?=[\s/>])[^>]*>")
_REPEATED = re.compile(rb"(?<=-repeated=.)\d+")
_XLS_SIZE = re.compile(rb"\x00\x02\x0e\x00(.{12})", re.DOTALL)
_XLS_CELLS = {0x06, 0xBD, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E}


class ScatteredError(ValueError):
    """A sheet's cells share so few rows and columns that closing up does not help."""


def closed_up(content: bytes) -> bytes:
    if content.startswith(b"\xd0\xcf"):
        return _of_xls(content)
    closers = {r"xl/worksheets/[^/]*\.xml": _of_xlsx, r"xl/worksheets/[^/]*\.bin": _of_xlsb}
    for names, closer in (closers | {r"content\.xml": _of_ods}).items():
        content = rewritten(content, names, closer)
    return content


def rewritten(content: bytes, names: str, change: Callable[[bytes], bytes]) -> bytes:
    """A zip archive in which the parts with such names are changed."""
    with ZipFile(io.BytesIO(content)) as book:
        chosen = (name for name in book.namelist() if re.fullmatch(names, name))
        parts = ((name, book.read(name)) for name in chosen if not _is_large_and_full(book, name))
        changed = {name: new for name, old in parts if (new := change(old)) != old}
        if not changed:
            return content
        with ZipFile(copied := io.BytesIO(), "w") as copy:
            for name in book.namelist():
                copy.writestr(name, changed.get(name) or book.read(name))
    return copied.getvalue()


def _is_large_and_full(book: ZipFile, name: str) -> bool:
    """Unpacking a sheet adds a tenth to the time, so a large one is believed if its size fits."""
    size = book.getinfo(name).file_size
    with book.open(name) as part:
        declared = re.search(rb"dimension ref=.\w+:([A-Z]{1,3})(\d+)", part.read(4096))
    area = (column_number(declared[1]) + 1) * int(declared[2]) if declared else 0
    return size > _LARGE_SHEET and size / 100 < area < size / 4


def column_number(letters: bytes) -> int:
    """Counted from 0."""
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters, 0) - 1


def _is_sparse(rows: int, columns: int, size: int) -> bool:
    """Whether there are more cells than `size` bytes could fill; in no format does one take 4."""
    return rows * columns > max(SMALL_AREA, size // 4)


def _renumberings(rows: Sequence[int], columns: Sequence[int]) -> tuple[Renumbering, Renumbering]:
    """New numbers for rows and for columns, given those of each filled cell."""
    row, column = _closing(rows, KEPT_ROWS, STRAY_GAP), _closing(columns, KEPT_COLUMNS, 1)
    area = row(max(rows, default=0)) * column(max(columns, default=0))
    if area > SMALL_AREA + max(len(rows), len(columns)) / LEAST_FILLED:
        raise ScatteredError
    return row, column


def _closing(filled: Iterable[int], kept: int, gap: int) -> Renumbering:
    """Past the first `kept`, no more than `gap` empty lines stay between two that are filled."""
    old = np.array(sorted({kept, *(line for line in filled if line > kept)}))
    new = kept + np.minimum(np.diff(old, prepend=kept), gap + 1).cumsum()

    @cache
    def renumbered(line: int) -> int:
        before = int(np.searchsorted(old, line, "right")) - 1
        return line if before < 0 else int(new[before] + min(line - old[before], 1))

    return renumbered


def _of_xlsx(xml: bytes) -> bytes:
    # The size that a sheet declares may be missing or wrong. Each row's last cell shows it.
    starts = (xml.rfind(b" r=", 0, end.start()) for end in re.finditer(b"row>", xml))
    ends = _REFERENCE.findall(b"".join(xml[start : start + 16] for start in starts))
    height = max((int(digits) for _, _, digits in ends), default=0)
    width = max(map(column_number, {letters for _, letters, _ in ends}), default=0) + 1
    if not _is_sparse(height, width or 1 << 14, len(xml)):
        return xml
    filled = re.findall(_FILLED % b"c", xml)
    if re.search(rb"<(?:\w+:)?(?:c|row)(?=[\s>])(?![^>]*\sr=)", xml):  # each follows the last
        widths = [len(re.findall(rb"<(?:\w+:)?c[\s/>]", row)) for row in xml.split(b"row>")]
        filled += re.findall(_FILLED % b"row", xml)
        filled += [(b"", b"%d" % at) for at in range(len(widths))]
        filled += [(_letters(at), b"0") for at in range(max(widths))]
    number = cache(column_number)
    row, column = _renumberings([int(at) for _, at in filled], [number(at) for at, _ in filled])

    def moved(reference: re.Match[bytes]) -> bytes:
        lead, letters, digits = reference.groups()
        return b"%b%b%d" % (lead, _letters(column(number(letters))), row(int(digits)))

    tags = rb"<(?:\w+:)?(?:c|row|mergeCell|dimension)\s[^>]*>"
    return re.sub(tags, lambda tag: _REFERENCE.sub(moved, tag[0]), xml)


def _letters(column: int) -> bytes:
    return b"" if column < 0 else _letters(column // 26 - 1) + bytes([ord("A") + column % 26])


def _of_ods(xml: bytes) -> bytes:
    return b"</table:table>".join(map(_of_ods_table, xml.split(b"</table:table>")))


def _of_ods_table(xml: bytes) -> bytes:
    """Here a cell has no number: rows and cells say how often they repeat."""
    last = max(xml.rfind(b"value-type="), 0)
    long_run = rb"rows-repeated=.\d{3}|columns-repeated=.\d{3}[^>]*>(?!\s*</table:table-row>)"
    if not re.search(long_run, xml[:last]):
        return xml
    rows, columns = list[int](), list[int]()
    for tag, lines, across in ods_cells(xml):
        if b"value-type=" in tag[0]:
            rows += lines
            columns += across
    row, column = _renumberings(rows, columns)
    pieces, done = [], 0
    for tag, lines, across in ods_cells(xml):
        span, new = (across, column) if across else (lines, row)
        if (repeats := new(span.stop) - new(span.start)) != len(span):
            pieces += [xml[done : tag.start()], _REPEATED.sub(b"%d" % repeats, tag[0])]
            done = tag.end()
    return b"".join([*pieces, xml[done:]])


def ods_cells(table: bytes) -> Iterator[tuple[re.Match[bytes], range, range]]:
    """Each tag of a row or a cell, with the rows and the columns that it covers."""
    rows = columns = range(0)
    for tag in _TAG.finditer(table):
        repeats = min(int(found[0]), 1 << 20) if (found := _REPEATED.search(tag[0])) else 1
        if tag[1] == b"row":
            rows, columns = range(rows.stop, rows.stop + repeats), range(0)
        else:
            columns = range(columns.stop, columns.stop + repeats)
        yield tag, rows, columns


def _of_xlsb(sheet: bytes) -> bytes:
    """A record has a type, a length and a body. Only Excel writes these, and declares the size."""
    rows, columns = list[int](), list[int]()
    for kind, at in _xlsb_records(sheet):
        if kind == 148:  # the size
            last_row, last_column = struct.unpack_from("<4xI4xI", sheet, at)
            if not _is_sparse(last_row + 1, last_column + 1, len(sheet)):
                return sheet
        elif kind == 0:  # a row, which may hold only formats
            row_at = at
        elif 2 <= kind <= 11:  # a filled cell
            rows.append(row_at)
            columns.append(at)
        elif kind == 176:  # merged cells
            rows += [at, at + 4]
            columns += [at + 8, at + 12]
    _renumber(moved := bytearray(sheet), "<I", rows, columns)
    return bytes(moved)


def _xlsb_records(sheet: bytes) -> Iterator[tuple[int, int]]:
    """Each one's type, and where its body starts."""

    def number(at: int) -> tuple[int, int]:
        if sheet[at] < 128:
            return sheet[at], at + 1
        rest, end = number(at + 1)
        return sheet[at] - 128 + 128 * rest, end

    at = 0
    while at < len(sheet):
        kind, at = number(at)
        length, at = number(at)
        yield kind, at
        at += length


def _of_xls(content: bytes) -> bytes:
    sectors, chain = _xls_sectors(content)
    book = bytearray(sectors[chain].tobytes())
    sizes = (struct.unpack("<4xI2xH", size) for size in _XLS_SIZE.findall(book))
    if not any(_is_sparse(height, width, len(book)) for height, width in sizes):
        return content
    rows, columns, inner, at = list[int](), list[int](), set[int](), 0
    while at + 4 <= len(book):
        kind, length = struct.unpack_from("<2H", book, at)
        body, at = at + 4, at + 4 + length
        if kind == 0x2F:  # a password, which the library refuses
            return content
        if kind in _XLS_CELLS:
            rows.append(body)
            columns.append(body + 2)
        if kind == 0xBD:  # a run of numbers, which ends with its last column
            columns.append(at - 2)
            inner.update(range(book[body + 2], book[at - 2]))
        elif kind == 0xE5:  # merged cells
            rows += [each + end for each in range(body + 2, at, 8) for end in (0, 2)]
            columns += [each + end for each in range(body + 2, at, 8) for end in (4, 6)]
        elif kind == 0x200:  # the size, for which the library would reserve memory
            book[body:at] = bytes(length)
        elif kind == 0x0A:  # the end of a sheet
            _renumber(book, "<H", rows, columns, inner)
            rows, columns, inner = [], [], set()
    sectors[chain] = np.frombuffer(book, "<u4").reshape(len(chain), -1)
    return content[: sectors[0].nbytes] + sectors.tobytes()


def _xls_sectors(content: bytes) -> tuple[Array, list[int]]:
    """A compound file's sectors, and those that hold the workbook, in order."""
    size = 4096 if content[30] == 12 else 512
    sectors = np.frombuffer(content + bytes(-len(content) % size), "<u4").reshape(-1, size // 4)
    header, sectors = sectors[0].tolist(), sectors[1:].copy()
    tables, more = header[19:128], header[17]  # the sectors that say which sector follows which
    for _ in range(min(header[18], len(sectors))):
        *listed, more = sectors[more].tolist()
        tables += listed
    following = sectors[tables[: header[11]]].ravel().tolist()

    def chain(first: int) -> list[int]:
        found = [first]
        while following[found[-1]] < len(sectors) > len(found):
            found.append(following[found[-1]])
        return found

    for entry in sectors[chain(header[12])].reshape(-1, 32):
        # A stream of under 4,096 bytes is kept elsewhere. Spreadsheets pad theirs to that.
        if entry.tobytes().startswith("Workbook\0".encode("utf-16-le")) and entry[30] >= 4096:
            return sectors, chain(entry[29])
    return sectors, []


def _renumber(
    book: bytearray,
    form: str,
    rows: Sequence[int],
    columns: Sequence[int],
    inner: Iterable[int] = (),
) -> None:
    """In place, given where the numbers of rows and columns stand, and other filled columns."""
    old = [[struct.unpack_from(form, book, at)[0] for at in places] for places in (rows, columns)]
    new = _renumberings(old[0], [*old[1], *inner])
    for places, lines, renumbered in zip((rows, columns), old, new, strict=True):
        for at, line in zip(places, lines, strict=True):
            struct.pack_into(form, book, at, renumbered(line))
