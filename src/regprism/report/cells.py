"""Cells whose text stays text."""

from typing import Any

from regprism.report.text import visible

LONGEST_TEXT = 32_767  # that a cell holds


def write_text(sheet: Any, row: int, column: int, text: object, style: Any = None) -> None:
    """On one line, with control characters spelled out."""
    write_verbatim(sheet, row, column, visible(text), style)


def write_verbatim(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Never a formula, a link or a number, whatever it looks like."""
    text = text[:LONGEST_TEXT]
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, *text[:2], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)
