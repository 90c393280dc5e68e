"""`stack`: which column holds each driver for each item, by their names and by their labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from regprism.codebook.labels import differing
from regprism.errors import Fix, InputError, Problem
from regprism.prose import counted, plain, quoted
from regprism.reading.names import folded
from regprism.reading.source import Source
from regprism.rows.grid import Grid
from regprism.words import ENGLISH, fold


@dataclass(frozen=True)
class GridCell:
    column: str
    driver: str
    item: str
    outcome: str | None  # the column of its item's outcome


def find_grid(
    source: Source, pattern: str, outcome: str, excluded: Sequence[str]
) -> tuple[Grid, list[str]]:
    """The grid whose columns are named, or else labelled, like `pattern`; and its notes."""
    if (
        pattern.count("{driver}") != 1
        or pattern.count("{item}") != 1
        or outcome.count("{item}") != 1
    ):
        raise InputError(
            "`stack` needs {driver} and {item} once each, and `y` needs {item}, as in "
            "`stack='{driver}, {item}'` `y='{item}'`."
        )
    names = {name: name for name in source.names if name not in excluded}
    labels = {name: source.labels[name] for name in names if name in source.labels}
    cells = _cells(names, names, pattern, outcome)
    if any(cell.outcome for cell in cells):
        rated = [name for name in labels if _readings(outcome, name) and outcome != "{item}"]
        cells = _paired_by_label(cells, labels, rated)
    else:
        cells = _cells(labels, {**names, **labels}, pattern, outcome)
        labels = {}
    kept = [c for c in cells if c.outcome and not any(map(_is_summary, (c.driver, c.item)))]
    if not kept:
        raise InputError(
            f'No column is named or labelled like "{pattern}" with an outcome column like '
            f'"{outcome}". The columns are {quoted(source.names)}.'
        )
    grid = _grid(kept, outcome.replace("{item}", "").strip(" ,:;_-.") or "outcome", labels)
    _refuse_unlike_codes(grid, source)
    notes = [
        f"Stacked {counted(len(grid.items), 'item')} by "
        f"{counted(len(grid.drivers), 'driver')}: a row "
        "is one respondent's view of one item, and the errors allow for a respondent's "
        "rows being alike."
    ]
    lost = (c.driver if _is_summary(c.driver) else c.item for c in cells if c not in kept)
    if left_out := [part for part in dict.fromkeys(lost) if part not in grid.items]:
        notes.append(f"Left out of the grid, as a summary or with no outcome: {quoted(left_out)}.")
    return grid, notes


def _is_summary(part: str) -> bool:
    return ENGLISH.says(part, "net", "none_of_these")


def _cells(
    texts: Mapping[str, str], outcomes: Mapping[str, str], pattern: str, outcome: str
) -> list[GridCell]:
    """`texts` and `outcomes` give what each column is called."""
    called, cells = {folded(text): name for name, text in outcomes.items()}, []
    for name, text in texts.items():
        readings = [
            GridCell(
                name,
                each["driver"],
                each["item"],
                called.get(folded(outcome.replace("{item}", each["item"]))),
            )
            for each in _readings(pattern, text)
        ]
        cells += [each for each in readings if each.outcome not in (None, name)][:1] or [
            replace(each, outcome=None) for each in readings[:1]
        ]
    return cells


def _readings(pattern: str, text: str) -> list[dict[str, str]]:
    """Its parts, cut at the first and at the last separator: either may hold one."""
    readings = []
    for repeat in (".+", ".+?"):
        regex = re.sub(r"\\\{(driver|item)\\\}", rf"(?P<\1>{repeat})", re.escape(pattern))
        if found := re.fullmatch(regex, text, re.IGNORECASE):
            readings.append({part: each.strip() for part, each in found.groupdict().items()})
    return readings


def _paired_by_label(
    cells: list[GridCell], labels: Mapping[str, str], rated: Sequence[str]
) -> list[GridCell]:
    """Numbers in names need not agree from one question to the next. Labels decide."""
    in_grid = {cell.column for cell in cells}
    outcomes = [
        n for n in labels if any(n == c.outcome for c in cells) or (n in rated and n not in in_grid)
    ]
    items = dict(zip(outcomes, differing(labels[name] for name in outcomes), strict=True))
    if len(set(items.values()) - {""}) < max(len(items), 2):
        return cells
    paired: list[GridCell] = []
    problems: dict[str, Problem] = {}
    for driver in dict.fromkeys(cell.driver for cell in cells):
        row = [cell for cell in cells if cell.driver == driver]
        told = [cell for cell in row if cell.column in labels]
        own = dict(zip(told, differing(labels[cell.column] for cell in told), strict=True))
        named = {
            cell: _item_in(text, items, cell.outcome)
            for cell, text in own.items()
            if text and len(told) > 1
        }
        claimed = Counter(named.values())
        for cell in row:
            found = named.get(cell)
            if found and claimed[found] == 1:
                paired.append(replace(cell, item=items[found], outcome=found))
            elif cell not in named or (not found and cell.outcome not in items):
                paired.append(
                    replace(cell, item=items.get(cell.outcome or "", own.get(cell) or cell.item))
                )
            elif not found and claimed[cell.outcome]:
                paired.append(replace(cell, item=own[cell], outcome=None))
            else:
                problems.setdefault(
                    found or str(cell.outcome),
                    _contradiction(cell, own[cell], found, labels, items),
                )
    if problems:
        raise InputError.of(problems.values())
    return paired


def _item_in(text: str, items: Mapping[str, str], by_name: str | None) -> str | None:
    """The outcome whose item the text is. Where the names agree, it may be a part of the text."""
    said = fold(text)
    if exact := [name for name, item in items.items() if fold(item) == said]:
        return exact[0]
    own = fold(items.get(by_name or "", ""))
    return by_name if own and f" {own} " in f" {said} " else None


def _contradiction(
    cell: GridCell,
    item: str,
    twice: str | None,
    labels: Mapping[str, str],
    items: Mapping[str, str],
) -> Problem:
    if twice:
        message = (
            f'Two columns of the driver "{cell.driver}" are labelled as being about '
            f'"{items[twice]}".'
        )
        return Problem(message, cell.column, (Fix("Leave that item out", {"exclude": [twice]}),))
    outcome = str(cell.outcome)
    return Problem(
        f'By their names "{cell.column}" and "{outcome}" are about one item, but their labels say '
        f'"{item}" and "{items[outcome]}".',
        cell.column,
        (
            Fix("They differ: leave both out", {"exclude": [outcome]}),
            Fix(
                "They are the same",
                {"labels": {outcome: labels[outcome].replace(items[outcome], item)}},
            ),
        ),
    )


def _grid(cells: list[GridCell], name: str, labels: Mapping[str, str]) -> Grid:
    items = {str(cell.outcome): cell.item for cell in reversed(cells)}
    outcomes = list(dict.fromkeys(str(cell.outcome) for cell in cells))
    # Where the outcome is a row of the grid itself, it is no driver.
    own = {cell.driver for cell in cells if cell.column in items}
    rows: dict[str, dict[str | None, str]] = {}
    for cell in (cell for cell in cells if cell.driver not in own):
        rows.setdefault(cell.driver, {})[cell.outcome] = cell.column
    rows[name] = {outcome: outcome for outcome in outcomes}
    shared = {
        d: _shared([labels.get(column, "") for column in row.values()]) for d, row in rows.items()
    }
    return Grid(
        [items[outcome] for outcome in outcomes],
        name,
        {driver: [row.get(outcome) for outcome in outcomes] for driver, row in rows.items()},
        {driver: label for driver, label in shared.items() if label},
    )


def _shared(labels: list[str]) -> str:
    """What a row's labels have in common: its question, without the item."""
    item = differing(labels)[0] if len(labels) > 1 else ""
    return " ".join((labels[0].replace(item, "", 1) if item else labels[0]).split()).strip(
        " ,:;-[]"
    )


def _refuse_unlike_codes(grid: Grid, source: Source) -> None:
    """An answer must have one code for every item."""
    for row in grid.cells.values():
        first: dict[str, tuple[float, str]] = {}
        for at, column in enumerate(row):
            for code, text in source.value_labels.get(column or "", {}).items():
                known, where = first.setdefault(folded(text), (code, str(column)))
                if known != code and where != column:
                    raise InputError(
                        f'"{text}" is {plain(known)} in "{where}" but {plain(code)} in "{column}", '
                        "so they cannot be stacked.",
                        Fix("Leave that item out", {"exclude": [grid.cells[grid.outcome][at]]}),
                        column=column,
                    )
