"""A Document as plain text. Every command ends here, so nothing heavy is imported."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from regprism.document import Document, Table
from regprism.notes import marked
from regprism.prose import counted, listed
from regprism.report import outline
from regprism.report.grid import Written, folds, row_count, spans, written
from regprism.report.rounding import without_zero
from regprism.report.text import fit, fit_apart, visible, width, wrap

WIDTH = 100
LINES = 60  # of the body: about two screens
ROWS = (20, 15, 12, 10, 8, 6, 5)  # to which its tables are cut in turn, until it fits
MOST_TABLES, MOST_NOTE_LINES, MOST_IN_A_LIST = 4, 4, 3  # in the body
_NAME = r'"[^"]*"(?: \([\d.,]+%?\))?'  # with any figure that follows it
_LIST = re.compile(rf"(?:{_NAME}, )+{_NAME} and (?:{_NAME}|([\d,]+) more)")
# A column of names is wrapped to each of these widths in turn, before the table is folded.
WIDE_TEXT, NARROW_TEXT, NARROWEST_TEXT = 32, 22, 14


def to_text(document: Document, appendix: bool = False, option: str = "The appendix") -> str:
    """The body within `WIDTH` columns and, if asked, the rest. `option` says how to ask."""
    opening = [
        [*_paragraph(document.title), *_paragraph(document.scope)],
        list(_bullets([*document.findings, *document.caveats])),
    ]
    if appendix or not (document.findings or document.whole):
        return _joined([*opening, *_everything(outline.annotated(document))])
    tables = [table for table in document.tables if _prints(table)]
    body = [t for t in tables if t is tables[0] or t.printed or not t.appendix][:MOST_TABLES]
    notes = [note for note in document.notes if not marked(note).aside]

    def closing(shown: int, names: int) -> list[list[str]]:
        rest = _rest(document, len(tables) - shown, option)
        return [_section("Notes", [_brief(note, names) for note in notes]), _paragraph(rest)]

    if document.whole:
        whole = map(list, map(_table, body))
        return _joined([*opening, *whole, *closing(len(body), MOST_IN_A_LIST)])
    # Rows give way first, then the names in the notes, and last the tables after the first.
    squeezes = [(body, rows, MOST_IN_A_LIST) for rows in ROWS]
    squeezes += [(body, ROWS[-1], 1)]
    squeezes += [(body[:1], rows, 1) for rows in ROWS if _are_spare(body[1:])]
    for kept, rows, names in squeezes:
        cut = (list(_table(_at_most(rows, table), brief=True)) for table in kept)
        text = _joined([*opening, *cut, *closing(len(kept), names)])
        if text.count("\n") < LINES:
            break
    return text


def _are_spare(tables: Sequence[Table]) -> bool:
    """Whether they are printed only in place of pictures."""
    return bool(tables) and all(table.appendix for table in tables)


def _everything(document: Document) -> list[list[str]]:
    tables = filter(_prints, [*document.tables, *outline.key(document)])
    return [
        _section("Further findings", document.further),
        *(list(_table(table)) for table in tables),
        _section("Base and method", document.method),
        _section("Notes", document.notes),
    ]


def _at_most(rows: int, table: Table) -> Table:
    if row_count(table) == rows + 1:  # the line that counts the rest could show it
        rows += 1
    return replace(table, terminal_rows=min(table.terminal_rows or rows, rows), remark="")


def _prints(table: Table) -> bool:
    return bool(row_count(table)) and table.terminal_rows != 0


def _joined(blocks: Sequence[Sequence[str]]) -> str:
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks if block)


def _brief(note: str, most: int = MOST_IN_A_LIST) -> str:
    """With long lists of names cut short, so that what it says of them stays.

    >>> _brief('Took "a", "b", "c", "d", "e" and 9 more as drivers.')
    'Took "a", "b", "c" and 11 more as drivers.'
    """

    def shortened(found: re.Match[str]) -> str:
        names = re.findall(_NAME, found[0])
        more = len(names) - most + int((found[1] or "0").replace(",", ""))
        is_long = len(names) > most and more > 1
        return f"{', '.join(names[:most])} and {more:,} more" if is_long else found[0]

    text = _LIST.sub(shortened, visible(note))
    if width(text) > 2 * WIDTH:
        names = re.findall('"([^"]*)"', text)
        short = dict(zip(names, fit_apart(names, WIDE_TEXT, 1, width), strict=True))
        text = re.sub('"([^"]*)"', lambda name: f'"{short[name[1]][0]}"', text)
    lines = fit(text, WIDTH - 2, MOST_NOTE_LINES)
    if not lines[-1].endswith("…"):
        return text
    return _brief(note, 1) if most > 1 else " ".join(lines)


def _rest(document: Document, tables: int, option: str) -> str:
    notes = sum(marked(note).aside for note in document.notes)
    counts = {"more finding": len(document.further), "more table": tables, "more note": notes}
    rest = [counted(count, noun) for noun, count in counts.items() if count]
    rest += ["the method"] if document.method else []
    return f"{option} gives {listed(rest)}." if rest else ""


def harmless(message: str) -> str:
    """A message with its control characters spelled out and its line breaks kept."""
    return "\n".join(map(visible, message.split("\n")))


def _paragraph(text: str) -> list[str]:
    return wrap(visible(text), WIDTH) if text else []


def _section(heading: str, sentences: Sequence[str]) -> list[str]:
    return [heading, *_bullets(sentences)] if sentences else []


def _bullets(sentences: Sequence[str]) -> Iterator[str]:
    for sentence in sentences:
        first, *rest = wrap(visible(sentence), WIDTH - 2)
        yield f"- {first}"
        yield from (f"  {line}" for line in rest)


def _table(table: Table, brief: bool = False) -> Iterator[str]:
    """If `brief`, only the columns that fit beside each other."""
    columns = [_with_marks(column) for column in written(table, table.terminal_rows)]
    parts = _arranged(columns)
    shown = [_on_single_lines(*parts[0])] if brief else parts
    yield from _paragraph(table.title)
    for index, (part, widths, gap) in enumerate(shown):
        if index:
            yield ""
        yield from _lines(part, widths, gap)
    more = {
        "more row": row_count(table) - len(columns[0].cells),
        "more column": len(columns) - len(shown[0][0]) if brief else 0,
    }
    if hidden := [counted(count, noun) for noun, count in more.items() if count]:
        yield f"... and {listed(hidden)}; a saved report has them all."
    yield from _paragraph(f"{table.caption} {table.remark}".strip())


def _on_single_lines(
    columns: list[Written], widths: list[int], gap: int
) -> tuple[list[Written], list[int], int]:
    """Long names are shortened, where that leaves enough of them."""
    first, *others = columns
    if widths[0] < NARROW_TEXT:
        return columns, widths, gap
    names = [line for (line,) in fit_apart(first.cells, widths[0], 1, width)]
    return [replace(first, cells=names), *others], widths, gap


def _with_marks(column: Written) -> Written:
    room = 0 if column.is_text else max(map(width, column.marks), default=0)
    pairs = zip(column.cells, column.marks, strict=True)
    return replace(column, cells=[cell + _padded(mark, room, left=True) for cell, mark in pairs])


def _arranged(columns: list[Written]) -> list[tuple[list[Written], list[int], int]]:
    """Columns, widths and gap of each part: one part if any squeeze allows it."""
    bare = [_without_zeros(column) for column in columns]
    squeezes = [(columns, 2, WIDE_TEXT), (columns, 1, NARROW_TEXT), (bare, 1, NARROWEST_TEXT)]
    for squeezed, gap, text in squeezes:
        if sum(column.least_width(text) + gap for column in squeezed) - gap <= WIDTH:
            return [(squeezed, _widths(squeezed, gap, text), gap)]
    least = [column.least_width(WIDE_TEXT) + 2 for column in columns]
    parts = [[columns[position] for position in part] for part in folds(least, WIDTH + 2)]
    return [(part, _widths(part, 2, WIDE_TEXT), 2) for part in parts]


def _without_zeros(column: Written) -> Written:
    if column.is_text:
        return column
    return replace(column, cells=list(map(without_zero, column.cells)))


def _widths(columns: list[Written], gap: int, text: int) -> list[int]:
    """Each column's least width, with what is spare given to text cells and then to headers."""
    widths = [column.least_width(text) for column in columns]
    spare = WIDTH + gap - sum(widths) - gap * len(widths)
    for_cells = [max(map(width, column.cells), default=0) for column in columns]
    for_headers = [width(column.header) for column in columns]
    for_groups = [-(-width(group) // len(span)) for group, span in spans(columns) for _ in span]
    for wanted in ([min(room, 7) for room in for_groups], for_cells, for_headers, for_groups):
        while spare > 0 and (short := [i for i, has in enumerate(widths) if has < wanted[i]]):
            widths[min(short, key=widths.__getitem__)] += 1
            spare -= 1
    return widths


def _lines(columns: list[Written], widths: list[int], gap: int) -> Iterator[str]:
    lefts = [column.is_text for column in columns]
    if any(column.group for column in columns):
        groups, places = zip(*spans(columns), strict=True)
        rooms = [sum(widths[position] + gap for position in span) - gap for span in places]
        yield from _row(
            list(map(_ruled, groups, rooms)), rooms, [True] * len(rooms), gap, heading=True
        )
    yield from _row([column.header for column in columns], widths, lefts, gap, heading=True)
    yield (" " * gap).join("-" * room for room in widths)
    for cells in zip(*(column.cells for column in columns), strict=True):
        yield from _row(cells, widths, lefts, gap)


def _row(
    cells: Sequence[str], widths: list[int], lefts: list[bool], gap: int, heading: bool = False
) -> Iterator[str]:
    stacks = [wrap(cell, room) for cell, room in zip(cells, widths, strict=True)]
    if heading:  # sits on the rule below it
        height = max(map(len, stacks))
        stacks = [[""] * (height - len(stack)) + stack for stack in stacks]
    for line in zip_longest(*stacks, fillvalue=""):
        yield (" " * gap).join(map(_padded, line, widths, lefts))


def _ruled(group: str, room: int) -> str:
    dashes = room - width(group) - 2
    if not group or dashes < 2:
        return group
    return f"{'-' * (dashes // 2)} {group} {'-' * (dashes - dashes // 2)}"


def _padded(text: str, room: int, left: bool) -> str:
    padding = " " * (room - width(text))
    return text + padding if left else padding + text
